"""Reading JSON and JSON Lines into a table."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.header import with_header
from cfcore.data.reading.formats.json_arrow import LinesParser
from cfcore.data.reading.formats.json_records import records_of, unnested
from cfcore.data.reading.formats.objects import column_of_objects, flattened
from cfcore.data.reading.limits import MEGABYTE, check_memory, check_shape
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.table import Table
from cfcore.errors import InputError
from cfcore.runtime.arrays import Bools, Ints
from cfcore.runtime.progress import checkpoint

# Numbers stay text, so that long ids keep every digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
# The bytes that Python needs for what each of these marks starts, and for each byte of the text.
_OBJECT_BYTES = {b"{": 250, b"[": 120, b",": 70, b":": 60}
_TEXT_COPIES = 5
_OPENS_A_DOCUMENT = re.compile(rb"\s*(\[\s*[\[{]|\{.*[\[{]\s*\n)")
_FIRST_COMMENT = re.compile(rb"\A(//|```|#).*")
_LATER_COMMENT = re.compile(rb"\n(//|```|#).*")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_JUDGED_LINES = 100  # These are enough to tell JSON Lines from a document.
# Rows become columns in batches, since as Python's objects they take ten times the memory.
_BATCH_ROWS = 20_000
# A batch without any record keeps its broken lines under this key, for the first column.
_NO_KEY = "\0"


class _Batch(NamedTuple):
    """Some successive rows of a table.

    Attributes:
        columns: The column for each key that the rows have.
        lines: Each row's line, or its record's number in a document.
        broken: Whether each row is something other than a JSON object or list.
    """

    columns: dict[str, Column]
    lines: Ints
    broken: Bools


def read_json(name: str, text: bytes, options: ReadOptions) -> Table:
    """Parse a JSON document, JSON Lines or a stream of objects into a table, without comments."""
    check_shape(name, text.count(b"\n"), 0)
    text = _LATER_COMMENT.sub(b"\n", _FIRST_COMMENT.sub(b"", text))
    if _is_json_lines(name, text):
        batches = _batches_of_lines(name, text)
    else:
        batches = _batches_of_records(name, _records_of_stream(name, text))
    table = _table_of(name, batches)
    # Rows that were lists have positions for keys, and the first may hold the names.
    if table.names == [str(at) for at in range(len(table.names))]:
        unnamed = table.with_columns(table.columns, [""] * len(table.names))
        return with_header(unnamed, options.header)
    return table


def _is_json_lines(name: str, text: bytes) -> bool:
    """Return whether a text has several lines, and most of the first ones are whole records."""
    if _OPENS_A_DOCUMENT.match(text) or b"\n" not in text.strip():
        return False
    top = islice(_records_of_lines(name, text), _JUDGED_LINES)
    are_records = [isinstance(value, dict | list) for _, value in top]
    return sum(are_records) > len(are_records) / 2


def _check_decodable(name: str, text: bytes) -> None:
    """Raise an `InputError` if the Python objects for a JSON text would not fit in memory."""
    if len(text) > MEGABYTE:
        object_bytes = sum(size * text.count(mark) for mark, size in _OBJECT_BYTES.items())
        check_memory(name, _TEXT_COPIES * len(text) + object_bytes)


def _records_of_lines(name: str, text: bytes, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Yield each filled line's number with its JSON value, or its text if it is not valid JSON."""
    for number, line in enumerate(io.BytesIO(text), first_line):
        _check_decodable(name, line)
        try:
            yield number, _DECODER.decode(line.rstrip(b", \n").decode())
        except json.JSONDecodeError:
            if line.strip():
                yield number, line.decode().strip()


def _records_of_stream(name: str, content: bytes) -> Iterator[tuple[int, Any]]:
    """Yield the numbered records of one JSON document, or of several values in a row.

    A document's records are counted, and those of a stream have the line that they start on.
    """
    _check_decodable(name, content)
    values = list(_values_in(name, content.decode()))
    if len(values) == 1:
        _, document = values[0]
        yield from enumerate(records_of(document), 1)
        return
    for line, value in values:
        is_page = isinstance(value, list) and all(isinstance(each, dict | list) for each in value)
        for record in value if is_page else [value]:
            yield line, record


def _values_in(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Yield each of the JSON values that follow each other in a text, with its first line."""
    line = 1
    previous_start = 0
    start = _next_value_at(text, 0)
    while start < len(text):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            message = f"{name} is not valid JSON: {error}. Mend it, or export it anew."
            raise InputError(message) from None
        line += text.count("\n", previous_start, start)
        yield line, value
        previous_start = start
        start = _next_value_at(text, end)


def _next_value_at(text: str, position: int) -> int:
    """Return the first position from `position` on that holds neither a space nor a comma."""
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _batches_of_lines(name: str, text: bytes) -> Iterator[_Batch]:
    """Yield the rows of JSON Lines in batches. Python decodes only those that Arrow cannot."""
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    bounds = np.concatenate([[0], line_ends, [len(text)]])
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(text)]
    all_lines = pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)
    parser = LinesParser(name)
    for first in range(0, len(all_lines), _BATCH_ROWS):
        starts = bounds[first : first + _BATCH_ROWS + 1]
        piece = text[starts[0] : starts[-1]]
        filled = first + np.flatnonzero(np.diff(starts) > len("\n"))
        columns = parser.columns(piece, all_lines.take(filled))
        if columns:
            yield _Batch(columns, filled + 1, broken=np.zeros(len(filled), np.bool_))
        else:
            yield from _batches_of_records(name, _records_of_lines(name, piece, first + 1))


def _batches_of_records(name: str, records: Iterable[tuple[int, Any]]) -> Iterator[_Batch]:
    """Yield the rows of decoded records in batches. Each record comes with its line."""
    rows = ((line, row) for line, record in records for row in unnested(record))
    while batch := list(islice(rows, _BATCH_ROWS)):
        lines, values = zip(*batch, strict=True)
        broken = np.array([not isinstance(value, dict | list) for value in values])
        cells = [flattened(value) if isinstance(value, dict | list) else {} for value in values]
        keys = list(dict.fromkeys(key for row in cells for key in row))
        check_shape(name, len(batch), len(keys))
        if keys:
            # The report shows what stood in place of a record.
            for at in np.flatnonzero(broken).tolist():
                cells[at] = {keys[0]: str(values[at])}
        columns = {key: column_of_objects([row.get(key) for row in cells]) for key in keys}
        if not keys and broken.any():
            columns[_NO_KEY] = Column.of(map(str, values))
        yield _Batch(columns, np.array(lines), broken)


def _table_of(name: str, batches: Iterable[_Batch]) -> Table:
    """Stack batches of rows into a table, with a column for each key that any of them has."""
    kept: list[_Batch] = []
    keys: dict[str, None] = {}
    row_count = 0
    for batch in batches:
        checkpoint()
        kept.append(batch)
        keys |= dict.fromkeys(key for key in batch.columns if key != _NO_KEY)
        row_count += len(batch.lines)
        check_shape(name, row_count, len(keys))
    if not keys:
        raise InputError(f"{name} has no ratings: it holds no records.")
    pieces_by_batch = [_columns_for(list(keys), batch) for batch in kept]
    columns = [Column.stacked(pieces) for pieces in zip(*pieces_by_batch, strict=True)]
    lines = np.concatenate([batch.lines for batch in kept])
    broken = np.concatenate([batch.broken for batch in kept])
    table = Table.of(name, [], lines).with_columns(columns, keys)
    return replace(table, broken=broken)


def _columns_for(keys: list[str], batch: _Batch) -> list[Column]:
    """Return a batch's column for each of the table's keys, which is empty if it lacks the key."""
    empty = Column(pa.chunked_array([pa.repeat("", len(batch.lines))]))
    columns = [batch.columns.get(key, empty) for key in keys]
    columns[0] = batch.columns.get(_NO_KEY, columns[0])
    return columns
