"""Finding the items that a person names by id or by title, such as those to leave out of lists."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis
from cfcore.data.reading.names import is_named, plain
from cfcore.errors import InputError
from cfcore.runtime.arrays import Bools


class NamedItems(NamedTuple):
    """`found` marks the items that were named, and `unknown` has the names that fit none."""

    found: Bools
    unknown: list[str]


def items_named(items: Axis, names: Iterable[object]) -> NamedItems:
    """Find items by their exact id or, failing that, by title or id in any case and spacing.

    A title that several items share names them all.
    """
    texts = pd.Index([str(name).strip() for name in names], dtype="str")
    texts = texts[texts != ""].str.normalize("NFC")
    positions = items.positions_of(texts)
    found = np.zeros(len(items), bool)
    found[positions[positions >= 0]] = True

    others = texts[positions < 0]
    is_known = np.zeros(len(others), bool)
    if len(others):
        wanted = _folded(others)
        for known in map(_folded, (items.titles, items.labels, items.names, items.ids)):
            found |= known.isin(wanted)
            is_known |= wanted.isin(known)
    return NamedItems(found, others[~is_known].tolist())


def _folded(texts: "pd.Index[str]") -> "pd.Index[str]":
    return texts.str.casefold().str.replace(r"\s+", " ", regex=True).str.strip()


def names_in(text: str) -> list[str]:
    """Return the name on each line, commas included.

    A header such as `item` or `sku` is passed over. If it has several columns, the text is a CSV
    table, and the names are in its first.
    """
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    rows = [next(csv.reader([line])) for line in lines]
    if rows and (is_named(rows[0][0], "item", "title") or plain(rows[0][0]) == "id"):
        if len(rows[0]) > 1:
            return [row[0] for row in rows[1:]]
        del lines[0], rows[0]
    # A spreadsheet puts quotes around a whole line that has a comma.
    return [
        row[0] if re.fullmatch(r'"([^"]|"")*"', line) else line
        for line, row in zip(lines, rows, strict=True)
    ]


def names_in_file(file: Path) -> list[str]:
    """Return the name on each line of a UTF-8 file."""
    try:
        return names_in(file.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(
            f"Cannot read {file}: {cause}. Give a text file with an id or a title on each line."
        ) from None
