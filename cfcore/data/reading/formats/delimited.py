"""Reading text with a separator, such as CSV, into a table."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from statistics import median_high
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cfcore.data.reading.cell_lists import separator_of_ids
from cfcore.data.reading.column import Column
from cfcore.data.reading.formats import header, known
from cfcore.data.reading.formats.dialects import (
    PYTHON_CELL_BYTES,
    TOP_BYTES,
    Dialect,
    as_strict_csv,
    separator_of,
)
from cfcore.data.reading.limits import MEGABYTE, check_shape
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.options import LIST_LAYOUTS, ReadOptions
from cfcore.data.reading.table import Table
from cfcore.runtime.arrays import Bools, Ints
from cfcore.runtime.threads import THREADS

ITEM_AND_RATING = r"([^:]+):([0-9]+(?:\.[0-9]+)?)"  # An example is Heat:4.5.
# What parts the items of a line that has them in one cell, as in Up|Heat, ['a', 'b'] or 1 2 3.
_BETWEEN_ITEMS = r"""['"]?[|;,] *['"]?|(?<=\d) +(?=\d)"""
# Small blocks share out well among the cores. But a row must fit in a block, and each block has
# a cost for every column, so tables of more columns than this get large ones.
_MANY_COLUMNS = 100
_SMALL_BLOCK = MEGABYTE
_LARGE_BLOCK = 16 * MEGABYTE


def read_delimited(name: str, text: bytes, options: ReadOptions) -> Table:
    """Parse UTF-8 text into a table, and work out its separator, first row and header."""
    if not text.endswith(b"\n"):
        text += b"\n"
    line_count = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
    check_shape(name, line_count, 1)
    holds_lists = options.layout in LIST_LAYOUTS
    separator = options.separator or separator_of(text, is_ragged=holds_lists)
    text, dialect = as_strict_csv(name, text, separator)
    if holds_lists:
        return _read_lists(name, text, dialect, options)

    top = islice(dialect.rows(text[:TOP_BYTES]), header.TOP_ROWS)
    rows, last_lines = zip(*top, strict=True)
    is_netflix = re.match(known.BLOCK_START, separator.join(rows[0]))
    start, notes = (0, []) if is_netflix else header.table_start(rows)
    skipped_lines = last_lines[start - 1] if start else 0
    text = text.split(b"\n", skipped_lines)[-1]
    rows = rows[start:]
    width = median_high([len(row) for row in rows if len(row) > 1] or [1])
    if not is_netflix:
        if header.lacks_corner(rows):
            text = dialect.delimiter.encode() + text
        elif is_header(rows[0]) or len(rows[0]) > width:
            width = len(rows[0])
    check_shape(name, line_count, width)

    columns, broken = _split(name, text, width, dialect)
    lines = _lines_of_rows(columns, skipped_lines + 1, line_count)
    table = Table.of(name, columns, lines)
    table = replace(table, broken=broken, form=ReadOptions(separator=separator))
    return known.repaired(table) or header.with_header(table.noting(*notes), options.header)


def _lines_of_rows(columns: list[Column], first_line: int, last_line: int) -> Ints:
    """Return the line that each row starts on, given that cells may hold line breaks."""
    lines = np.arange(len(columns[0]), dtype=np.int32) + first_line
    if lines[-1] == last_line:
        return lines
    breaks = np.zeros_like(lines)
    for column in columns:
        breaks += np.asarray(pc.count_substring(column.cells, "\n").fill_null(0))
    lines += np.cumsum(breaks) - breaks
    return lines


def _split(name: str, text: bytes, width: int, dialect: Dialect) -> tuple[list[Column], Bools]:
    """Parse text into `width` columns. Return them, and which rows have too many fields.

    The excess fields of a long row are joined into its last column. A short row is padded with
    null.
    """
    with suppress(pa.ArrowInvalid):
        columns = _columns(text, width, dialect)
        return columns, np.zeros(len(columns[0]), np.bool_)
    # Rows of another width are split one by one, so they are counted before any is kept.
    ragged_rows: list[int] = []
    _columns(text, width, dialect, lambda row: ragged_rows.append(row.number - 1))
    # Each such row's text and its list take about as much as a cell does.
    check_shape(name, len(ragged_rows), width + 2, PYTHON_CELL_BYTES)
    texts: list[str] = []
    even_columns = _columns(text, width, dialect, lambda row: texts.append(row.text))
    ragged_columns, are_too_long = _split_ragged(texts, width, dialect)

    even_count = len(even_columns[0])
    is_ragged = np.zeros(even_count + len(ragged_rows), np.bool_)
    is_ragged[ragged_rows] = True
    broken = np.zeros_like(is_ragged)
    broken[ragged_rows] = are_too_long
    # The ragged rows are stacked below the others, and then taken back to their places.
    order = np.where(is_ragged, even_count + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
    pairs = zip(even_columns, ragged_columns, strict=True)
    return [Column.stacked(pair).take(order) for pair in pairs], broken


def _split_ragged(
    texts: list[str], width: int, dialect: Dialect
) -> tuple[list[Column], list[bool]]:
    """Fit rows of other widths into `width` columns, and tell which had too many filled fields."""
    rows = [row for row, _ in dialect.rows("\n".join(texts).encode())]
    are_too_long = [bool("".join(row[width:]).strip()) for row in rows]
    for row, is_too_long in zip(rows, are_too_long, strict=True):
        if is_too_long:
            row[width - 1] = dialect.separator.join(row[width - 1 :])
    columns = []
    for at in range(width):
        columns.append(Column.of(row[at] if at < len(row) else None for row in rows))
    return columns, are_too_long


def _columns(
    text: bytes, width: int, dialect: Dialect, set_aside: Callable[[Any], None] | None = None
) -> list[Column]:
    """Parse text into `width` columns of strings with Arrow.

    A row of another width raises an error, unless there is a function `set_aside`: the row is then
    passed to that, and skipped. In that case parsing uses one core, since only then are rows
    numbered.
    """
    names = [str(at) for at in range(width)]
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        use_threads=THREADS > 1 and not set_aside,
        block_size=_LARGE_BLOCK if set_aside or width > _MANY_COLUMNS else _SMALL_BLOCK,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char='"' if dialect.quoted else False,
        newlines_in_values=dialect.quoted,
        ignore_empty_lines=False,
    )
    if set_aside:
        parsing.invalid_row_handler = lambda row: set_aside(row) or "skip"
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), check_utf8=False
    )
    parsed = pyarrow.csv.read_csv(pa.BufferReader(text), reading, parsing, converting)
    return [Column(cells) for cells in parsed.columns]


def _read_lists(name: str, text: bytes, dialect: Dialect, options: ReadOptions) -> Table:
    """Read lines that list several items into a table with one user and item a row.

    Baskets have no user, so they are numbered from 1. Entries like `item:4` also give ratings.
    """
    marks = {dialect.delimiter, *"\n |;,/+"}
    most_items = sum(text.count(mark.encode()) for mark in marks)
    check_shape(name, most_items, 1, PYTHON_CELL_BYTES)
    rows = []
    lines = []
    for row, line in dialect.rows(text):
        if "".join(row).strip() and not row[0].startswith(header.REMARK):
            rows.append(row)
            lines.append(line)
    has_header = options.header
    if has_header is None:
        # The first of a basket's columns may be called item_1.
        has_header = bool(rows) and is_named(rows[0][0].rstrip("_ 1"), "user", "item", "basket")
    if has_header:
        rows = rows[1:]
        lines = lines[1:]
    if options.layout == "baskets":
        rows = [[str(number), *row] for number, row in enumerate(rows, 1)]

    lists = _items_of([row[1:] for row in rows])
    row_indices = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
    users = Column.of((row[0] for row in rows), "user").take(row_indices)
    entries = Column.of(chain.from_iterable(lists), "item")
    table = Table.of(
        name, [users, *_items_and_ratings(entries)], np.array(lines, np.int64)[row_indices]
    )
    form = ReadOptions(layout=options.layout, header=has_header, separator=dialect.separator)
    return replace(table, form=form)


def _items_of(rows: list[list[str]]) -> list[list[str]]:
    """Return each line's items from its cells, and split lists that stand in a single cell.

    A user without items keeps a blank entry, so that the report has every line.
    """
    if all(len(row) <= 1 for row in rows):
        cells = ["".join(row).strip("[]'\" ") for row in rows]
        between = _BETWEEN_ITEMS
        if not any(re.search(between, cell) for cell in cells):
            between = re.escape(separator_of_ids(Column.of(cells)) or "|")
        rows = [re.split(between, cell) for cell in cells]
    return [[item for item in row if item.strip()] or [""] for row in rows]


def _items_and_ratings(entries: Column) -> list[Column]:
    """Return a column of items and one of ratings if all entries are like `item:4`.

    Otherwise the entries are the items, and the only column.
    """
    if entries.share_like(ITEM_AND_RATING) < 1:
        return [entries]
    parts = entries.texts.str.extract(ITEM_AND_RATING).fillna("")
    items = Column.of(entries.by_row(parts[0]), "item")
    ratings = Column.of(entries.by_row(parts[1]), "rating")
    return [items, ratings]
