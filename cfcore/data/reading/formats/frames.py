"""Parquet and DataFrames, to a table. Numbers and time stamps keep their types."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.names import names_pairs
from cfcore.data.reading.table import Column, Table
from cfcore.errors import InputError


def read_parquet(name: str, content: bytes) -> Table:
    import pyarrow.parquet

    if not content.endswith(b"PAR1"):
        raise InputError(f"{name} is a damaged Parquet file. It is cut off, so copy or download it again.")
    about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
    check_shape(name, about.num_rows, about.num_columns, cell_bytes=30)
    check_size(name, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
    # A text that comes in many rows is stored once, so its true size shows only when it is counted out.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=range(about.num_columns))
    # Arrow cannot read dictionaries inside lists across row groups.
    groups = [file.read_row_group(at, use_threads=False) for at in range(about.num_row_groups)]
    table = pa.concat_tables(groups or [file.read()])
    check_size(name, sum(_written_out(chunk) for column in table.columns for chunk in column.chunks))
    # Integers with gaps must not turn into floats.
    kinds = {kind: pd.ArrowDtype(kind) for kind in table.schema.types if not isinstance(kind, pa.BaseExtensionType)}
    return frame_table(name, table.to_pandas(types_mapper=kinds.get))


def _written_out(cells: Any) -> int:
    """About the bytes that Arrow cells take as text."""
    if pa.types.is_struct(cells.type):
        return sum(map(_written_out, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _written_out(cells.values)
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    return int(cells.nbytes)


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    check_shape(name, *frame.shape, cell_bytes=20)
    header = [str(label[-1] if isinstance(label, tuple) else label) for label in frame.columns]
    is_numbered = header == [str(at) for at in range(len(header))]
    columns = [cells for _, cells in frame.items()]
    index = frame.index
    # An unnamed index of integers may be ids, or row numbers that a filter or a shuffle has left behind.
    is_long = len(header) <= (4 if is_numbered else 2) or names_pairs(header)
    is_row_numbers = index.dtype.kind in "iu" and (is_long or index.sort_values().equals(pd.RangeIndex(len(index))))
    if any(index.names) or not is_row_numbers:
        levels = [at for at, level in enumerate(index.names) if level is None or level not in header]
        header = [str(index.names[at] or "") for at in levels] + header
        columns = [pd.Series(index.get_level_values(at)) for at in levels] + columns
    elif is_numbered:
        header = [""] * len(header)
    return Table.of(name, [], np.arange(len(frame)) + 1).with_columns(list(map(_column, columns)), header)


def _column(series: "pd.Series[Any]") -> Column:
    try:
        cells = pa.table({"cells": pa.array(series, from_pandas=True)})["cells"]
        kind = cells.type
        if pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
            return Column(cells)
        if pa.types.is_floating(kind):  # By way of text, a float32 of 4.1 becomes 4.1 and not 4.0999999.
            cells = cells if kind == pa.float64() else cells.cast(pa.string()).cast(pa.float64())
            return Column(pc.if_else(pc.is_nan(cells), None, cells))
        if not isinstance(kind, pa.BaseExtensionType):  # Arrow would write a UUID or a period as it is stored.
            return Column(cells.cast(pa.string()).fill_null(""))
    except (pa.ArrowException, TypeError, OverflowError):
        pass  # Mixed types, lists and the like are written out one by one.
    return Column.of("" if cell is None else str(cell) for cell in series.astype(object).where(series.notna(), None))
