"""Turning Python's objects, such as decoded JSON, into flat rows and columns of text."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from cfcore.data.reading.cells import TEXT_LISTS
from cfcore.data.reading.column import Column

# This stands between the name of a list of records and that of a field, as in "items[].sku".
FIELD_MARK = "[]."

_ARRAY_TYPES = list, tuple, set, frozenset, np.ndarray


def flattened(record: Any, prefix: str = "") -> dict[str, Any]:
    """Return a record without inner objects: {"user": {"id": 7}} gives the key "user.id".

    The keys of a record that is a list are its positions. A list of objects gives a list for each
    of their keys: {"items": [{"id": 7}]} gives "items[].id".
    """
    flat: dict[str, Any] = {}
    pairs = record.items() if isinstance(record, dict) else enumerate(record)
    for key, value in pairs:
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        elif _are_records(value):
            flat |= _fields_of(value, f"{prefix}{key}{FIELD_MARK}")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _fields_of(records: list[Any], prefix: str) -> dict[str, list[str]]:
    """Turn records into columns: [{"id": 7}, {"id": 8}] gives {prefix + "id": ["7", "8"]}."""
    rows = [flattened(record or {}, prefix) for record in records]
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: [_text(row.get(key)) for row in rows] for key in keys}


def _are_records(value: Any) -> bool:
    """Return whether a value is a list of objects, among which some may be null."""
    if not isinstance(value, list) or not any(value):
        return False
    return all(entry is None or isinstance(entry, dict) for entry in value)


def column_of_objects(values: list[Any], name: str = "") -> Column:
    """Return a column with the text of Python's objects, which keeps the entries of any arrays."""
    if not any(issubclass(kind, _ARRAY_TYPES) for kind in set(map(type, values))):
        return Column.of(map(_text, values), name)
    texts = []
    arrays: list[list[str] | None] = []
    for value in values:
        if not isinstance(value, _ARRAY_TYPES):
            texts.append(_text(value))
            arrays.append(None)
            continue
        # The text of an object or of an inner array is no value to make a row of.
        if any(isinstance(entry, (dict, *_ARRAY_TYPES)) for entry in value):
            texts.append(json.dumps(list(value), ensure_ascii=False, skipkeys=True, default=str))
            arrays.append(None)
            continue
        entries = [_text(entry) for entry in value]
        texts.append("|".join(entries))
        arrays.append(entries)
    column = Column.of(texts, name)
    if any(arrays):
        column.arrays = pa.chunked_array([pa.array(arrays, TEXT_LISTS)])
    return column


def _text(value: object) -> str:
    """Return the text of a Python object, which is empty for None."""
    return "" if value is None else str(value)
