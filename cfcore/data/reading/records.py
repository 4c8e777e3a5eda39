"""JSON, Parquet and DataFrames, to a table."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.column import Column
from cfcore.data.reading.encoding import with_newlines
from cfcore.data.reading.header import with_header
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.names import is_header, is_named, named, names_pairs
from cfcore.data.reading.table import Table
from cfcore.data.reading.values import is_scale
from cfcore.errors import InputError

# Numbers stay text, so that long ids keep every digit.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode


def read_parquet(name: str, content: bytes) -> Table:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
    check_shape(name, about.num_rows, about.num_columns, cell_bytes=30)
    check_size(name, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
    # A text that comes in many rows is stored once, so its true size shows only when it is counted out.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=range(about.num_columns))
    # Arrow cannot read dictionaries inside lists across row groups.
    table = pa.concat_tables(
        [file.read_row_group(at, use_threads=False) for at in range(about.num_row_groups)] or [file.read()]
    )
    check_size(name, sum(_written_out(chunk) for column in table.columns for chunk in column.chunks))
    return read_frame(name, table.to_pandas(types_mapper=_as_stored))


def _as_stored(kind: Any) -> pd.ArrowDtype | None:
    """Integers with gaps must not turn into floats. What a UUID or a period means, pandas knows better."""
    return None if isinstance(kind, pa.BaseExtensionType) else pd.ArrowDtype(kind)


def _written_out(cells: Any) -> int:
    """About the bytes that Arrow cells take as text."""
    if pa.types.is_struct(cells.type):
        return sum(map(_written_out, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _written_out(cells.values)
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    return int(cells.nbytes)


def read_frame(name: str, frame: pd.DataFrame) -> Table:
    check_shape(name, *frame.shape, cell_bytes=20)
    header = [str(label[-1] if isinstance(label, tuple) else label) for label in frame.columns]
    is_numbered = header == [str(at) for at in range(len(header))]
    columns = [_column(cells) for _, cells in frame.items()]
    index = frame.index
    # An unnamed index of integers may be ids, or row numbers that a filter or a shuffle has left behind.
    is_row_numbers = pd.api.types.is_integer_dtype(index) and (
        (is_numbered and len(header) <= 4)
        or len(header) <= 2
        or names_pairs(header)
        or index.sort_values().equals(pd.RangeIndex(len(index)))
    )
    if any(index.names) or not is_row_numbers:
        levels = [at for at, level in enumerate(index.names) if level is None or level not in header]
        header = [str(index.names[at] or "") for at in levels] + header
        columns = [_column(pd.Series(index.get_level_values(at))) for at in levels] + columns
        is_numbered = False
    return Table.of(name, columns, None if is_numbered else header, np.arange(len(frame)) + 1)


def _column(cells: "pd.Series[Any]") -> Column:
    try:
        values = pa.chunked_array(pa.table({"cells": pa.array(cells, from_pandas=True)})["cells"])
        if isinstance(values.type, pa.BaseExtensionType):  # Arrow would write a UUID or a period as it is stored.
            return _one_by_one(cells)
        if (
            pa.types.is_floating(values.type)
            and np.abs(np.nan_to_num(np.asarray(values, np.float64))).max(initial=0) > 1e9
        ):
            # Large floats would be written 1e+10, which is no way to write an id.
            return Column.of("" if pd.isna(n) else repr(n).removesuffix(".0") for n in values.to_pylist())
        return Column(values.cast(pa.string()).fill_null(""))
    except (pa.ArrowException, TypeError, OverflowError):  # Mixed types, lists and the like.
        return _one_by_one(cells)


def _one_by_one(cells: "pd.Series[Any]") -> Column:
    return Column.of("" if cell is None else str(cell) for cell in cells.astype(object).where(cells.notna(), None))


def read_json(name: str, text: bytes, header: bool | None) -> Table:
    check_size(name, len(text), copies=15)
    text = re.sub(rb"(?m)^(//|```|#).*", b"", with_newlines(text))
    try:
        records = _records(_decode(text.decode()))
        lines = list(range(1, len(records) + 1))
    except json.JSONDecodeError as error:
        numbered = {at: line for at, line in enumerate(text.decode().split("\n"), 1) if line.strip()}
        lines, records = list(numbered), list(map(_record_or_text, numbered.values()))
        if sum(isinstance(record, str) for record in records) > len(records) / 2:
            raise InputError(f"{name} is not valid JSON: {error}. Mend it, or export it anew.") from None
    if records and all(isinstance(record, list) for record in records):
        table = _table(name, [dict(enumerate(record)) for record in records], lines)
        return with_header(replace(table, header=None), header)
    rows = [(row, line) for record, line in zip(records, lines, strict=True) for row in _unnested(record)]
    return _table(name, [row for row, _ in rows], [line for _, line in rows])


def _unnested(record: Any) -> list[Any]:
    """A row for each item of a record that is a user with a list of items, or with {item: rating}."""
    if not isinstance(record, dict) or len(record) != 2 or not (users := named(list(record), "user")):
        return [record]
    key, other = list(record)[users[0]], list(record)[1 - users[0]]
    user, held = {key: record[key]}, record[other]
    if isinstance(held, dict) and is_named(other, "rating"):
        return [user | {"item": item, "rating": rating} for item, rating in held.items()]
    if isinstance(held, list) and not any(isinstance(each, list) for each in held):
        return [user | (each if isinstance(each, dict) else {other: each}) for each in held]
    return [record]


def _record_or_text(line: str) -> Any:
    try:
        return _decode(line.rstrip(", "))
    except json.JSONDecodeError:
        return line


def _records(document: Any) -> list[Any]:
    """The rows of the usual ways to put a table into one JSON value."""
    if not document or not isinstance(document, dict):
        return document if isinstance(document, list) else []
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if all(isinstance(value, dict) for value in values):
        if is_header(list(document)) or _share_an_index(values):
            rows = dict.fromkeys(row for column in values for row in column)
            return [{key: column.get(row) for key, column in document.items()} for row in rows]
        if is_header(list(values[0])):
            return values
        return [
            {"outer key": user, "inner key": item, "rating": rating}
            for user, ratings in document.items()
            for item, rating in ratings.items()
        ]
    tables = [rows for rows in values if rows and isinstance(rows, list) and isinstance(rows[0], dict | list)]
    kinds = {frozenset(rows[0]) if isinstance(rows[0], dict) else None for rows in tables}
    if len(tables) > 1 and len(kinds) == 1 and None not in kinds:
        # Lists of one kind are parts of one table, and their keys are the users unless the rows name them.
        names_users = named(list(tables[0][0]), "user")
        return [row if names_users else {"user": key, **row} for key, rows in document.items() for row in rows]
    if len(tables) > 1 and kinds == {None} and len(tables) == sum(map(bool, values)):
        return [[user, *row] for user, rows in document.items() for row in rows]
    if tables:
        return max(tables, key=len)
    if all(isinstance(value, list) for value in values):
        if is_header(list(document)):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        return [{"user": user, "item": item} for user, items in document.items() for item in items]
    return [document]


def _share_an_index(columns: list[dict[str, Any]]) -> bool:
    """Whether these are the few columns of a long table, each with a value for every row number."""
    index = list(columns[0])
    is_long = len(index) > 2 * len(columns) and (index[0] == "0" or len(index) >= 50)
    is_full = all(list(column) == index and None not in column.values() for column in columns[:2])
    has_ids = len(columns) <= 6 and not all(is_scale(Column.of(map(str, column.values()))) for column in columns)
    return is_long and is_full and all(map(str.isdecimal, index)) and has_ids


def _table(name: str, records: Sequence[Any], lines: Sequence[int]) -> Table:
    broken = np.array([not isinstance(record, dict) for record in records], np.bool_)
    if broken.all():
        raise InputError(f"{name} has no ratings: it holds no records.")
    rows = [_flat(record) if isinstance(record, dict) else {} for record in records]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_shape(name, len(rows), len(keys))
    for at in np.flatnonzero(broken).tolist():
        rows[at] = dict.fromkeys(keys[:1], str(records[at]))
    columns = [Column.of(row.get(key, "") for row in rows) for key in keys]
    return replace(Table.of(name, columns, keys, np.array(lines)), broken=broken)


def _flat(record: dict[Any, Any], prefix: str = "") -> dict[str, str]:
    """With {"user": {"id": 7}} as "user.id", and a list as "A|B"."""
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[f"{prefix}{key}"] = "|".join(map(str, value)) if isinstance(value, list) else str(value)
    return flat
