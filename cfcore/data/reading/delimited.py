"""Text with a separator, to a table."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cfcore.data.reading.column import Column
from cfcore.data.reading.dialect import BLOCK_START, Dialect, as_strict_csv, separator_of
from cfcore.data.reading.encoding import with_newlines
from cfcore.data.reading.header import TOP_ROWS, lacks_corner, skipped_notes, table_start, with_header
from cfcore.data.reading.limits import MEGABYTE, check_shape
from cfcore.data.reading.names import is_header
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ReadOptions
from cfcore.runtime.threads import THREADS, in_blocks


def read_delimited(name: str, text: bytes, options: ReadOptions) -> Table:
    line_count = _count_lines(text)
    check_shape(name, line_count, 1)
    separator = options.separator or separator_of(_top(text))
    text, dialect = as_strict_csv(text, separator)

    rows, ends = zip(*islice(dialect.rows(_top(text)), TOP_ROWS), strict=True)
    check_shape(name, 1, max(map(len, rows[:3])))
    is_blocks = len(rows[0]) == 1 and re.match(BLOCK_START, rows[0][0])
    start = 0 if is_blocks else table_start(rows)
    first_line = ends[start - 1] + 1 if start else 1
    text = re.split(rb"\r\n?|\n", text, maxsplit=first_line - 1)[-1] if start else text
    width = median_high([len(row) for row in rows[start:] if len(row) > 1] or [1])
    if not is_blocks and lacks_corner(rows[start:]):
        text = dialect.separator.encode() + text
    elif not is_blocks:
        width = len(rows[start]) if is_header(rows[start]) else max(len(rows[start]), width)
    check_shape(name, line_count, width)

    table = _parsed(name, text, width, dialect, first_line, line_count)
    table = replace(table, form=ReadOptions(separator=separator)).noting(*skipped_notes(rows[:start]))
    return _from_blocks(table) if is_blocks else with_header(table, options.header)


def _count_lines(text: bytes) -> int:
    end = ord("\n" if b"\n" in text else "\r")
    codes = np.frombuffer(text, np.uint8)[:-1]
    return 1 + sum(in_blocks(lambda first, last: int(np.count_nonzero(codes[first:last] == end)), len(codes), 2**19))


def _top(text: bytes) -> str:
    """The first lines that hold something."""
    lines = rb"(?:[\r\n]*[^\r\n]{1,4000000}[\r\n]?){1,%d}" % (2 * TOP_ROWS)
    top = re.match(lines, memoryview(text)[: 8 * MEGABYTE])
    return with_newlines(bytes(top[0])).decode(errors="ignore") if top else "\n"


def _split(text: bytes, width: int, dialect: Dialect) -> tuple[list[Column], dict[int, str]]:
    """The columns of the rows that have `width` fields, and the other rows by their places."""
    if dialect == Dialect("::") and (columns := _split_at_two_colons(text, width)):
        return columns, {}
    text = dialect.delimited(text)
    with suppress(pa.ArrowInvalid):
        return _columns(text, width, dialect), {}
    ragged: dict[int, str] = {}
    return _columns(text, width, dialect, ragged=ragged), ragged


def _split_at_two_colons(text: bytes, width: int) -> list[Column] | None:
    """Spares MovieLens a copy with one-byte separators: split at each colon, every other field is empty."""
    try:
        columns = _columns(text, 2 * width - 1, Dialect(":"), step=2)
    except pa.ArrowInvalid:
        return None
    between = len(columns[0]) * (2 * (width - 1) + 1 + text.endswith(b"\r\n"))
    return columns if sum(column.size for column in columns) + between == len(text) else None


def _columns(
    text: bytes, width: int, dialect: Dialect, step: int = 1, ragged: dict[int, str] | None = None
) -> list[Column]:
    """A row of another width fails, unless there is `ragged` to put it in. Only a serial parser knows its place."""
    names = [str(at) for at in range(width)]

    def set_aside(row: Any) -> str:
        assert ragged is not None
        ragged[row.number - 1] = row.text
        return "skip"

    parsed = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(
            column_names=names,
            use_threads=THREADS > 1 and ragged is None,
            block_size=(1 if ragged is None and width <= 100 else 16) * MEGABYTE,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=dialect.quoted,
            ignore_empty_lines=False,
            invalid_row_handler=None if ragged is None else set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=names[::step], check_utf8=False
        ),
    )
    return [Column(cells) for cells in parsed.columns]


def _parsed(name: str, text: bytes, width: int, dialect: Dialect, first_line: int, last_line: int) -> Table:
    columns, ragged = _split(text if text.endswith(b"\n") else text + b"\n", width, dialect)
    count = len(columns[0]) + len(ragged)
    broken = np.zeros(count, np.bool_)
    if ragged:
        check_shape(name, len(ragged), width, cell_bytes=100)
        rows = [next(dialect.rows(row))[0] for row in ragged.values()]
        for at, row in zip(ragged, rows, strict=True):
            if "".join(row[width:]).strip():
                broken[at] = True
                row[width - 1] = dialect.separator.join(row[width - 1 :])
        is_ragged = np.zeros(count, np.bool_)
        is_ragged[list(ragged)] = True
        order = np.where(is_ragged, len(columns[0]) + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
        columns = [
            Column.joined([column, Column.of(row[at] if at < len(row) else None for row in rows)]).take(order)
            for at, column in enumerate(columns)
        ]
    lines = np.arange(first_line, first_line + count, dtype=np.int32)
    if lines[-1] != last_line:
        breaks = sum(np.asarray(pc.count_substring(each.cells, "\n").fill_null(0)) for each in columns)
        lines += np.cumsum(breaks) - breaks
    return replace(Table.of(name, columns, None, lines), broken=broken)


def _from_blocks(table: Table) -> Table:
    """The Netflix Prize form: a line `item:`, then that item's rows of `user,rating,date`."""
    first = table.columns[0]
    starts = first.texts.str.match(BLOCK_START).to_numpy()[first.codes]
    items = Column(pc.utf8_rtrim(first.cells.filter(starts), ":"))
    rows = np.flatnonzero(~starts)
    columns = [column.take(rows) for column in table.columns[:3]]
    others = ["rating", "date"] if len(columns) > 2 or not columns[-1].is_date else ["date"]
    return replace(
        table,
        columns=[items.take(np.cumsum(starts)[rows] - 1), *columns],
        header=["item", "user", *others][: len(columns) + 1],
        lines=table.lines[rows],
        broken=table.broken[rows],
        files=[(table.name, len(rows))],
    )
