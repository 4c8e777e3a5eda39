"""Parsing JSON Lines with Arrow, wherever that gives the same cells as Python's decoder."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from cfcore.data.reading.cells import TEXT_LISTS, as_text, lists_like
from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.record_lists import fields_of_arrow, is_record_list, leaves
from cfcore.data.reading.limits import check_shape
from cfcore.data.reading.names import is_named
from cfcore.runtime.threads import THREADS

# Arrow makes a full column for each key, which is ruinous where the keys are ids.
_MOST_KEYS = 300
_KEY = re.compile(rb'"([^"]*)"\s*:')
_FIRST_LINES = 500  # Learning types is slow, and so many lines show all but the rare keys.
_EXACT_INTEGERS = 2.0**53  # A float holds every integer below this.


class _NeedsPythonError(Exception):
    """Raised for lines that Arrow would read differently from Python's decoder."""


class LinesParser:
    """A parser for the successive batches of lines of the file `name`.

    It learns the records' types from the first lines, and again from a batch that does not fit.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._schema = pa.schema([])

    def columns(self, text: bytes, lines: Any) -> dict[str, Column] | None:
        """Return the columns of a batch by their keys, or None if Python has to decode it.

        `lines` is an Arrow array of the lines of `text` that are not empty.
        """
        if not pc.all(pc.starts_with(lines, "{")).as_py():
            return None
        with suppress(pa.ArrowException, _NeedsPythonError):
            records = self._records(text, lines)
            if len(records) == len(lines) and not _has_users_with_lists(records):
                return _columns_of(records, lines)
        return None

    def _records(self, text: bytes, lines: Any) -> Any:
        """Parse a batch into an Arrow table, and widen the schema if the batch does not fit it."""
        if not self._schema.names:
            first_lines = lines[:_FIRST_LINES].to_pylist()
            self._learn_types("".join(first_lines).encode(), len(first_lines))
        with suppress(pa.ArrowInvalid):
            return _parsed(text, self._schema)
        self._learn_types(text, len(lines))
        return _parsed(text, self._schema)

    def _learn_types(self, text: bytes, count: int) -> None:
        """Widen the schema, so that it fits the `count` records of a text too."""
        key_count = len(set(_KEY.findall(text)))
        if key_count > _MOST_KEYS:
            raise _NeedsPythonError
        check_shape(self._name, count, key_count)
        inferred = _parsed(text, None).schema
        found = pa.schema(_with_text_for_times(pa.struct(inferred)))
        schema = pa.unify_schemas([self._schema, found], promote_options="permissive")
        fields = list(leaves(pa.nulls(0, pa.struct(schema))))
        if len(fields) > _MOST_KEYS:
            raise _NeedsPythonError
        self._schema = schema


def _parsed(text: bytes, schema: Any) -> Any:
    """Parse JSON Lines that must fit a schema, or infer their types if it is None."""
    is_inferred = schema is None
    # With threads, the order of inferred keys would depend on which block is parsed first.
    reading = pyarrow.json.ReadOptions(use_threads=THREADS > 1 and not is_inferred)
    parsing = pyarrow.json.ParseOptions(
        explicit_schema=schema, unexpected_field_behavior="infer" if is_inferred else "error"
    )
    return pyarrow.json.read_json(pa.BufferReader(text), reading, parsing)


def _with_text_for_times(kind: Any) -> Any:
    """Return a type with text in place of time stamps, in which Arrow would lose the offsets."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _with_text_for_times(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_with_text_for_times(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _has_users_with_lists(records: Any) -> bool:
    """Return whether any record may be just a user and their items, which makes several rows."""
    names_users = any(is_named(name, "user") for name in records.column_names)
    if not names_users or not any(map(pa.types.is_nested, records.schema.types)):
        return False
    key_counts = np.sum([np.asarray(column.is_valid()) for column in records.columns], axis=0)
    return bool((key_counts <= 2).any())


def _columns_of(records: Any, lines: Any) -> dict[str, Column]:
    """Return the columns of an Arrow table that was parsed from `lines`, by their dotted keys."""
    columns = []
    for path, cells in leaves(records.to_struct_array()):
        key = ".".join(path)
        if pa.types.is_list(cells.type):
            _check_exact_entries(cells)
        if is_record_list(cells.type):
            columns += fields_of_arrow(key, cells)
        else:
            columns.append(replace(_column_of(cells, path[-1], lines), name=key))
    by_key = {column.name: column for column in columns}
    if len(by_key) < len(columns):
        raise _NeedsPythonError
    return by_key


def _column_of(cells: Any, key: str, lines: Any) -> Column:
    """Return a column for the Arrow cells that were parsed from one key of `lines`."""
    if pa.types.is_list(cells.type):
        return _column_of_lists(cells)
    if pa.types.is_floating(cells.type):
        return Column(_numbers_as_written(cells, key, lines))
    if pa.types.is_integer(cells.type):
        return Column(cells)
    return Column(_texts(cells))


def _check_exact_entries(lists: Any) -> None:
    """Raise a `_NeedsPythonError` if Arrow lists hold floats so large that they lost digits."""
    for _, entries in leaves(pc.list_flatten(lists)):
        if pa.types.is_floating(entries.type) and (np.abs(entries) >= _EXACT_INTEGERS).any():
            raise _NeedsPythonError


def _texts(cells: Any) -> Any:
    """Return Arrow values as text, in which null is empty and truth values are Python's words."""
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    return as_text(cells).fill_null("")


def _column_of_lists(cells: Any) -> Column:
    """Return a column for chunked Arrow lists of plain values."""
    entries = pc.list_flatten(cells)
    if pa.types.is_nested(entries.type):
        raise _NeedsPythonError
    chunks = [lists_like(chunk, _texts(chunk.flatten())) for chunk in cells.chunks]
    column = Column.of_arrays(pa.chunked_array(chunks, TEXT_LISTS))
    return column if len(entries) else Column(column.cells)


def _numbers_as_written(numbers: Any, key: str, lines: Any) -> Any:
    """Return the text that each line has for a key whose values Arrow parsed as float `numbers`.

    A float would drop the last digits of a long id, and make one id of 1.1 and 1.10.
    """
    spellings = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
    any_spelling = "|".join(rf"\Q{spelling}\E" for spelling in spellings)
    pattern = rf"(?:{any_spelling})\s*:\s*(?P<number>[-0-9NI][^\s,}}]*)"
    texts = pc.struct_field(pc.extract_regex(lines, pattern), "number").cast(pa.string())
    # An inner object may have a key of the same name.
    if not np.array_equal(texts.cast(pa.float64()), numbers, equal_nan=True):
        raise _NeedsPythonError
    return pa.chunked_array([texts.fill_null("")])
