"""Reading the formats whose columns have types: Parquet files and DataFrames."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from cfcore.data.reading.cells import TEXT_LISTS, as_text, lists_like
from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.objects import column_of_objects
from cfcore.data.reading.formats.record_lists import LIST_TYPES, fields_of_arrow, is_record_list
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.names import is_named, names_pairs
from cfcore.data.reading.table import Table
from cfcore.errors import InputError

# The memory for a cell on its way from Parquet or from a DataFrame into a table.
_PARQUET_CELL_BYTES = 30
_FRAME_CELL_BYTES = 20
# A frame of at most this many columns has one rating a row, and is no matrix.
_LONG_NAMED_COLUMNS = 2  # For columns with names.
_LONG_NUMBERED_COLUMNS = 4  # For columns that have only pandas' own numbers.
_MISSING_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(name: str, content: bytes) -> Table:
    """Read a Parquet file into a table, after checking that it is not too large once unpacked."""
    if not content.endswith(b"PAR1"):
        raise InputError(
            f"{name} is a damaged Parquet file. It is cut off, so copy or download it again."
        )
    about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
    group_numbers = range(about.num_row_groups)
    check_shape(name, about.num_rows, about.num_columns, cell_bytes=_PARQUET_CELL_BYTES)
    check_size(name, sum(about.row_group(at).total_byte_size for at in group_numbers))
    # A text that many rows have is stored once. It stays so until its true size is checked.
    file = pyarrow.parquet.ParquetFile(
        pa.BufferReader(content), read_dictionary=range(about.num_columns)
    )
    # Arrow cannot read dictionaries inside lists across row groups.
    groups = [file.read_row_group(at, use_threads=False) for at in group_numbers]
    table = pa.concat_tables(groups or [file.read()])
    chunks = [chunk for column in table.columns for chunk in column.chunks]
    check_size(name, sum(map(_full_size, chunks)))
    # Integers with gaps must not turn into floats.
    dtypes = {
        kind: pd.ArrowDtype(kind)
        for kind in table.schema.types
        if not isinstance(kind, pa.BaseExtensionType)
    }
    frame = table.to_pandas(types_mapper=dtypes.get)
    return _with_partitions(frame_table(name, frame))


def _full_size(cells: Any) -> int:
    """Return about how many bytes an Arrow array takes once each cell is written out in full."""
    if pa.types.is_struct(cells.type):
        return sum(map(_full_size, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _full_size(cells.values)
    if pa.types.is_dictionary(cells.type):
        sizes = pc.binary_length(cells.dictionary).take(cells.indices)
        return pc.sum(sizes).as_py() or 0
    return int(cells.nbytes)


def _with_partitions(table: Table) -> Table:
    """Add to a Parquet table the columns that are stored in the names of its folders.

    Spark and Arrow write them so, as in rating=5/part-0.parquet.
    """
    columns = list(table.columns)
    for name, value in re.findall(r"([^/=]+)=([^/]*)/", table.name):
        if name not in table.names and is_named(name, "user", "item", "rating", "count", "time"):
            cell = "" if value == _MISSING_PARTITION else unquote(value)
            columns.append(Column.of([cell] * len(table), name))
    return table.with_columns(columns)


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """Convert a DataFrame into a table. Its index becomes columns, unless it only numbers rows."""
    check_shape(name, *frame.shape, cell_bytes=_FRAME_CELL_BYTES)
    header = [str(label[-1] if isinstance(label, tuple) else label) for label in frame.columns]
    is_numbered = header == [str(at) for at in range(len(header))]
    series = [cells for _, cells in frame.items()]
    index = frame.index
    if not _only_numbers_rows(index, header, is_numbered):
        levels = [at for at, level in enumerate(index.names) if level not in header]
        header = [str(index.names[at] or "") for at in levels] + header
        series = [pd.Series(index.get_level_values(at)) for at in levels] + series
    elif is_numbered:
        header = [""] * len(header)
    table = Table.of(name, [], lines=np.arange(len(frame)) + 1)
    columns = []
    for column_name, cells in zip(header, series, strict=True):
        columns += _columns(column_name, cells)
    return table.with_columns(columns)


def _only_numbers_rows(index: "pd.Index[Any]", header: list[str], is_numbered: bool) -> bool:
    """Return whether a frame's index holds row numbers, and so no ids.

    The row numbers of a long frame may have been filtered or shuffled. `is_numbered` says that
    the `header` has only pandas' own numbers.
    """
    if any(index.names) or index.dtype.kind not in "iu":
        return False
    most_columns = _LONG_NUMBERED_COLUMNS if is_numbered else _LONG_NAMED_COLUMNS
    if len(header) <= most_columns or names_pairs(header):
        return True
    return index.sort_values().equals(pd.RangeIndex(len(index)))


def _columns(name: str, series: "pd.Series[Any]") -> list[Column]:
    """Convert a Series into a column, or into one for each field if it holds lists of records.

    Numbers and times keep a type, and the rest becomes text.
    """
    with suppress(pa.ArrowException, TypeError, OverflowError):
        cells = pa.table({"cells": pa.array(series, from_pandas=True)})["cells"]
        if is_record_list(cells.type):
            return fields_of_arrow(name, cells)
        # Arrow would write a UUID or a period as it is stored.
        if not isinstance(cells.type, pa.BaseExtensionType):
            return [replace(_arrow_column(cells), name=name)]
    # Mixed types and the like are written out one by one.
    values = series.astype(object).where(series.notna(), None)
    return [column_of_objects(values.tolist(), name)]


def _arrow_column(cells: Any) -> Column:
    """Convert a chunked Arrow array into a column, or raise Arrow's error if it has no text."""
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
        return Column(cells)
    if pa.types.is_floating(kind):
        if kind != pa.float64():
            # By way of text, a float32 of 4.1 becomes 4.1 and not 4.0999999.
            cells = cells.cast(pa.string()).cast(pa.float64())
        return Column(pc.if_else(pc.is_nan(cells), None, cells))
    if isinstance(kind, LIST_TYPES):
        chunks = [lists_like(each, as_text(each.flatten()).fill_null("")) for each in cells.chunks]
        return Column.of_arrays(pa.chunked_array(chunks, TEXT_LISTS))
    return Column(cells.cast(pa.string()).fill_null(""))
