"""Turning a column whose cells list records into a column of arrays for each of their fields.

The cell `[{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}]` of a column `items` becomes `[a, b]` in
a column `items[].sku`, and `[1, 2]` in `items[].qty`. Planning decides whether they become rows.
"""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from cfcore.data.reading.cells import TEXT_LISTS, as_text, lists_like
from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.objects import FIELD_MARK, column_of_objects, flattened
from cfcore.data.reading.limits import check_memory, check_shape
from cfcore.runtime.progress import checkpoint

LIST_TYPES = pa.ListType | pa.LargeListType | pa.FixedSizeListType

_WRITTEN_RECORDS = r"""(?s)\[?\s*\{\s*['"][^'"]*['"]\s*:.*"""
_DECODED_COPIES = 20  # Python's objects take about this many times the size of their text.


def is_record_list(kind: Any) -> bool:
    """Return whether an Arrow type is that of lists of records."""
    return isinstance(kind, LIST_TYPES) and pa.types.is_struct(kind.value_type)


def leaves(cells: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path of keys and the Arrow cells of each field, at any depth, that is no record."""
    if not pa.types.is_struct(cells.type):
        yield path, cells
        return
    for field, inner in zip(cells.type, cells.flatten(), strict=True):
        yield from leaves(inner, (*path, field.name))


def fields_of_arrow(name: str, cells: Any) -> list[Column]:
    """Return a column for each field of the chunked Arrow lists of records in the column `name`."""
    chunks_by_field: dict[str, list[Any]] = {}
    for lists in cells.chunks:
        for path, entries in leaves(lists.flatten()):
            chunks = chunks_by_field.setdefault(".".join(path), [])
            chunks.append(lists_like(lists, _entry_texts(entries)))
    return [
        Column.of_arrays(pa.chunked_array(chunks, TEXT_LISTS), f"{name}{FIELD_MARK}{field}")
        for field, chunks in chunks_by_field.items()
    ]


def _entry_texts(entries: Any) -> Any:
    """Return the Arrow values of one field as text, in the words that Python has for them."""
    if not (pa.types.is_nested(entries.type) or pa.types.is_boolean(entries.type)):
        # Bytes may be no text.
        with suppress(pa.ArrowException):
            return as_text(entries).fill_null("")
    return column_of_objects(entries.to_pylist()).cells.combine_chunks()


def holds_written_records(column: Column) -> bool:
    """Return whether most of a column's cells are records, or lists of them, written as text."""
    sample = column.sample
    return sample.share_like(_WRITTEN_RECORDS) > sample.share(~sample.like(r"\[\]")) / 2


def fields_of_text(file_name: str, column: Column) -> list[Column]:
    """Return a column for each field of the records that a column holds as JSON or Python text.

    A cell that holds no records is empty in all of them.
    """
    check_memory(file_name, _DECODED_COPIES * column.cells.nbytes)
    rows = []
    for text in column.texts:
        checkpoint()
        value = _decoded(text)
        records = [value] if isinstance(value, dict) else value
        rows.append(flattened({column.name: records}))
    names = list(dict.fromkeys(name for row in rows for name in row if name != column.name))
    check_shape(file_name, len(column), len(names))
    fields = [column_of_objects([row.get(name) for row in rows], name) for name in names]
    return [field.take(column.codes) for field in fields]


def _decoded(text: str) -> Any:
    """Return the value of a text in JSON or in Python's notation, or None if it is neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_int=str, parse_float=str)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(text)
    return None
