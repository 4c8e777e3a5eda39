"""Finding the items that a person names by id or title, such as those to leave out of lists."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.reading.names import is_named, plain
from cfcore.errors import InputError
from cfcore.runtime.arrays import Bools

# A spreadsheet puts quotes around a whole line that has a comma.
_QUOTED_LINE = re.compile(r'"([^"]|"")*"')


class NamedItems(NamedTuple):
    """The result of looking items up by name.

    Attributes:
        found: For each item of the data, whether it was named.
        unknown: The names that fit no item.
    """

    found: Bools
    unknown: list[str]


def items_named(items: Axis, names: Iterable[object]) -> NamedItems:
    """Find items by their exact id or, failing that, by title or id in any case and spacing.

    A title that several items share names them all.
    """
    texts = pd.Index([str(name).strip() for name in names], dtype="str")
    texts = texts[texts != ""].str.normalize("NFC")
    positions = items.positions_of(texts)
    is_item_named = np.zeros(len(items), bool)
    is_item_named[positions[positions >= 0]] = True

    other_names = texts[positions < 0]
    is_name_known = np.zeros(len(other_names), bool)
    if len(other_names):
        wanted = _folded(other_names)
        for spellings in items.titles, items.labels, items.names, items.ids:
            known = _folded(spellings)
            is_item_named |= known.isin(wanted)
            is_name_known |= wanted.isin(known)
    return NamedItems(is_item_named, other_names[~is_name_known].tolist())


def _folded(texts: "pd.Index[str]") -> "pd.Index[str]":
    """Return texts in lower case and with single spaces, so that they compare loosely."""
    return texts.str.casefold().str.replace(r"\s+", " ", regex=True).str.strip()


def names_in(text: str) -> list[str]:
    """Return the name of an item from each line of a text, commas included.

    A header such as `item` or `sku` is passed over. If it has several columns, the text is a CSV
    table, and the names are in its first.
    """
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines:
        return []
    header = _csv_cells(lines[0])
    if is_named(header[0], "item", "title") or plain(header[0]) == "id":
        lines = lines[1:]
        if len(header) > 1:
            return [_csv_cells(line)[0] for line in lines]
    return [_csv_cells(line)[0] if _QUOTED_LINE.fullmatch(line) else line for line in lines]


def _csv_cells(line: str) -> list[str]:
    """Return the cells of one line of CSV, without their quotes."""
    return next(csv.reader([line]))


def names_in_file(file: Path) -> list[str]:
    """Return the name on each line of a UTF-8 file."""
    try:
        return names_in(file.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(
            f"Cannot read {file}: {cause}. Give a text file with an id or a title on each line."
        ) from None
