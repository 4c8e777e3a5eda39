"""Finding the items that a person names by id or title, such as those to leave out of lists."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.reading import File, ReadOptions
from cfcore.data.reading.formats.files import members_of, tables_in
from cfcore.data.reading.names import best_named, is_named, plain
from cfcore.data.reading.table import Table
from cfcore.errors import InputError
from cfcore.runtime.arrays import Bools, are_among

# A spreadsheet puts quotes around a whole line that has a comma.
_QUOTED_LINE = re.compile(r'"([^"]|"")*"')
# What follows the comma in a title such as "Game, The (1997)", which is therefore no header.
_END_OF_TITLE = re.compile(r"(The|An?)|.*\(\d{4}\)")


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
            is_item_named |= are_among(known, wanted)
            is_name_known |= are_among(wanted, known)
    return NamedItems(is_item_named, other_names[~is_name_known].tolist())


def _folded(texts: "pd.Index[str]") -> "pd.Index[str]":
    """Return texts in lower case and with single spaces, so that they compare loosely."""
    return texts.str.casefold().str.replace(r"\s+", " ", regex=True).str.strip()


def names_in(text: str) -> list[str]:
    """Return the name of an item from each line of a text, commas included.

    A header such as `item` or `sku` is passed over. If it has several columns, the text is a table,
    and the names are in that column.
    """
    pasted = File("the list", text.encode(errors="replace"))
    with suppress(InputError):  # What is no table can still be a list.
        table = tables_in(members_of(pasted)[0], ReadOptions(header=True, encoding="utf-8"))[0]
        if _has_several_named_columns(table):
            return _names_in_table(table)
    return _names_on_lines(text)


def names_in_file(file: Path) -> list[str]:
    """Return the names in a file that has one on each line, or in a table of any readable form."""
    member = members_of(file)[0]
    content = member.content()
    if not content.removeprefix(codecs.BOM_UTF8).strip():
        return []
    table = tables_in(member, ReadOptions(header=True))[0]
    if table.form.encoding and table.form.separator and not _has_several_named_columns(table):
        return _names_on_lines(content.decode(table.form.encoding).removeprefix("\ufeff"))
    return _names_in_table(table)


def _heads_items(name: str) -> bool:
    """Return whether a cell is a heading for items, such as `sku`, `title` or `id`."""
    return is_named(name, "item", "title") or plain(name) == "id"


def _has_several_named_columns(table: Table) -> bool:
    """Return whether text has a header of several columns, and is no list with commas in it."""
    names = [name for name in table.names if name]
    if not table.form.header or len(names) < 2 or _END_OF_TITLE.fullmatch(names[-1]):
        return False
    # Spaces part the words of a title, such as "Movie 43", and not columns.
    return table.form.separator != " " and any(map(_heads_items, names))


def _names_in_table(table: Table) -> list[str]:
    """Return the filled cells of a table's first column, or else of the one that names items.

    If no heading names items, the first row is taken to be no header, and counts too.
    """
    first_name = table.names[0]
    if _heads_items(first_name):
        headings = [first_name]
    else:
        headings = best_named(table.names, "item") or list(filter(_heads_items, table.names))
    if headings:
        cells = table.columns[table.names.index(headings[0])].by_row().tolist()
    else:
        cells = [first_name, *table.columns[0].by_row()]
    return [cell for cell in cells if cell]


def _names_on_lines(text: str) -> list[str]:
    """Return the filled lines of a text, without a header or the quotes around a whole line."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    names = [_unquoted(line) for line in lines]
    return names[1:] if names and _heads_items(names[0]) else names


def _unquoted(line: str) -> str:
    """Return a line without the quotes that a spreadsheet has put around it, if it has any."""
    return line[1:-1].replace('""', '"') if _QUOTED_LINE.fullmatch(line) else line
