"""Reading JSON and JSON Lines into a table."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.header import with_header
from cfcore.data.reading.formats.typed import column_of_objects
from cfcore.data.reading.limits import MEGABYTE, check_memory, check_shape
from cfcore.data.reading.names import is_header, is_named, names_pairs
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ReadOptions
from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

# Numbers stay text, so that long ids keep every digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
# The bytes that Python needs for what each of these marks starts.
_OBJECT_BYTES = {b"{": 250, b"[": 120, b",": 70, b":": 60}
_OPENS_A_DOCUMENT = re.compile(rb"\s*(\[\s*[\[{]|\{.*[\[{]\s*\n)")
_BATCH = 20_000


def read_json(name: str, text: bytes, options: ReadOptions) -> Table:
    """Parse one JSON document, or a record on each line, into a table. Comments are skipped."""
    check_shape(name, text.count(b"\n"), 0)
    text = re.sub(rb"(?m)^(//|```|#).*", b"", text)
    # Lines are decoded one at a time, but a document all at once.
    top = [isinstance(record, dict | list) for _, record in islice(_lines(name, text), 100)]
    is_lines = len(top) > 1 and sum(top) > len(top) / 2 and not _OPENS_A_DOCUMENT.match(text)
    try:
        table = _table(
            name, _lines(name, text) if is_lines else enumerate(_records(_decoded(name, text)), 1)
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name} is not valid JSON: {error}. Mend it, or export it anew."
        ) from None
    is_grid = table.names == [
        str(at) for at in range(len(table.names))
    ]  # Its rows were lists, which have no names.
    return (
        with_header(table.with_columns(table.columns, [""] * len(table.names)), options.header)
        if is_grid
        else table
    )


def _decoded(name: str, text: bytes) -> Any:
    """Parse one JSON value, in which numbers stay text, after checking that it fits in memory."""
    if len(text) > MEGABYTE:
        check_memory(
            name,
            5 * len(text) + sum(size * text.count(mark) for mark, size in _OBJECT_BYTES.items()),
        )
    return _DECODER.decode(text.decode())


def _lines(name: str, text: bytes) -> Iterator[tuple[int, Any]]:
    """Yield each line's number with its JSON value, or with its text if it is not valid JSON.

    Blank lines yield nothing, and neither does a text of a single line.
    """
    for number, line in enumerate(io.BytesIO(text) if b"\n" in text.strip() else [], 1):
        try:
            yield number, _decoded(name, line.rstrip(b", \n"))
        except json.JSONDecodeError:
            yield from [(number, line.decode().strip())] if line.strip() else []


def _records(document: Any) -> Iterable[Any]:
    """Return the rows of a table that is stored in one JSON value, in any of the usual ways."""
    if not document or not isinstance(document, dict):
        return document if isinstance(document, list) else []
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _records_of_split(document["columns"], document["data"], document.get("index") or [])
    is_nested = all(isinstance(value, dict) for value in document.values())
    return _records_of_dicts(document) if is_nested else _records_of_lists(document)


def _records_of_split(columns: list[Any], rows: list[Any], index: list[Any]) -> Iterable[Any]:
    """Return the rows of pandas' "split" form as dicts, from its `columns`, `data` and `index`.

    The index of a wide table holds ids. It becomes a first column without a name, as in pandas'
    CSV.
    """
    are_ids = index != list(map(str, range(len(index)))) and (
        len(columns) > 4 or not str(index[0]).isdecimal()
    )
    if are_ids and not names_pairs(list(map(str, columns))):
        columns, rows = (
            ["", *columns],
            [[label, *row] for label, row in zip(index, rows, strict=True)],
        )
    return (dict(zip(columns, row, strict=False)) for row in rows)


def _records_of_lists(document: dict[str, Any]) -> Iterable[Any]:
    """Return the rows of a JSON object with lists as values.

    The object may wrap one list of rows, have a list for each column, or have one for each user.
    Any other object is a single row.
    """
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [rows for rows in lists.values() if rows and isinstance(rows[0], dict | list)]
    kinds = {tuple(sorted(rows[0])) if isinstance(rows[0], dict) else () for rows in tables}
    if len(tables) == 1 or len(kinds) > 1:
        return max(tables, key=len)
    if len(lists) < len(document):
        return [document]
    if not tables and is_header(list(document)):
        return (
            dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)
        )
    # The keys of several lists of one kind are the users, unless the rows name them.
    names_users = any(is_named(key, "user") for kind in kinds for key in kind)
    return (
        chain(*tables)
        if names_users
        else ({"user": user, "item": items} for user, items in document.items())
    )


def _records_of_dicts(document: dict[str, dict[str, Any]]) -> Iterable[Any]:
    """Return the rows of a JSON object whose values are all objects.

    It may be {column: {row: value}}, {row: {column: value}} or {user: {item: rating}}.
    """
    values = list(document.values())
    # The few columns of a long table have a value for every row number, and some of them hold ids.
    is_indexed = len(values) <= 6 < len(values[0]) and all(
        list(each) == list(values[0]) for each in values
    )
    has_ids = is_indexed and not all(
        Column.of(map(str, each.values())).sample.is_scale for each in values
    )
    if is_header(list(document)) or (has_ids and "".join(values[0]).isdecimal()):
        rows = dict.fromkeys(row for column in values for row in column)
        return ({key: column.get(row) for key, column in document.items()} for row in rows)
    if is_header(list(values[0])):
        return values
    triples = ((outer, *pair) for outer, ratings in document.items() for pair in ratings.items())
    return (
        {"outer key": outer, "inner key": inner, "rating": rating}
        for outer, inner, rating in triples
    )


def _unnested(record: Any) -> Iterable[Any]:
    """Return a row for each item, if a record is a user with a list or with {item: rating}.

    Any other record is returned as the only row.
    """
    if (
        not isinstance(record, dict)
        or len(record) != 2
        or not any(is_named(key, "user") for key in record)
    ):
        return [record]
    other, key = sorted(record, key=lambda key: is_named(key, "user"))
    user, held = {key: record[key]}, record[other]
    if isinstance(held, dict) and is_named(other, "rating"):
        return (user | {"item": item, "rating": rating} for item, rating in held.items())
    if isinstance(held, list):
        rows = (each if isinstance(each, dict) else {other: each} for each in held)
        return (
            [*user.values(), *row[other]] if isinstance(row.get(other), list) else user | row
            for row in rows
        )
    return [record]


def _table(name: str, records: Iterable[tuple[int, Any]]) -> Table:
    """Build a table from pairs of a line's number and its record, with a column for each key.

    Rows become columns in batches, since as Python's objects they take ten times the memory.
    """
    rows = ((line, row) for line, record in records for row in _unnested(record))
    keys: dict[str, None] = {}
    parts: list[Table] = []
    while batch := list(islice(rows, _BATCH)):
        checkpoint()
        is_record = np.array([isinstance(row, dict | list) for _, row in batch])
        cells = [_flat(row) if ok else {} for (_, row), ok in zip(batch, is_record, strict=True)]
        keys |= dict.fromkeys(key for row in cells for key in row)
        check_shape(name, len(parts) * _BATCH + len(batch), len(keys))
        for at in np.flatnonzero(~is_record).tolist():  # The report shows what stood there.
            cells[at] = dict.fromkeys(islice(keys, 1), str(batch[at][1]))
        columns = [column_of_objects([row.get(key) for row in cells], key) for key in keys]
        parts.append(
            replace(
                Table.of(name, columns, np.array([line for line, _ in batch])), broken=~is_record
            )
        )
    if not keys:
        raise InputError(f"{name} has no ratings: it holds no records.")
    # Later batches may have brought more keys.
    lacking = (
        [Column.of([""] * len(part), key) for key in list(keys)[len(part.columns) :]]
        for part in parts
    )
    return Table.stacked(
        [
            part.with_columns([*part.columns, *more])
            for part, more in zip(parts, lacking, strict=True)
        ]
    )


def _flat(record: Any, prefix: str = "") -> dict[str, Any]:
    """Flatten a record into text cells: {"user": {"id": 7}} gives "user.id", and a list "A|B"."""
    flat: dict[str, Any] = {}
    for key, value in record.items() if isinstance(record, dict) else enumerate(record):
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
