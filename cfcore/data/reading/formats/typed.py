"""Reading the formats whose cells have types: Parquet, DataFrames and Excel workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.header import TOP_ROWS, table_start, with_header
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.names import names_pairs
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ReadOptions
from cfcore.errors import InputError

ZIP = b"PK\x03\x04"
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)([0-9]+)["'][^>/]*>""")


def read_parquet(name: str, content: bytes) -> Table:
    """Read a Parquet file into a table, after checking that it is not too large once unpacked."""
    if not content.endswith(b"PAR1"):
        raise InputError(
            f"{name} is a damaged Parquet file. It is cut off, so copy or download it again."
        )
    about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
    check_shape(name, about.num_rows, about.num_columns, cell_bytes=30)
    check_size(name, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
    # A text that comes in many rows is stored once, so its true size shows only when it is counted
    # out.
    file = pyarrow.parquet.ParquetFile(
        pa.BufferReader(content), read_dictionary=range(about.num_columns)
    )
    # Arrow cannot read dictionaries inside lists across row groups.
    groups = [file.read_row_group(at, use_threads=False) for at in range(about.num_row_groups)]
    table = pa.concat_tables(groups or [file.read()])
    check_size(
        name, sum(_written_out(chunk) for column in table.columns for chunk in column.chunks)
    )
    # Integers with gaps must not turn into floats.
    kinds = {
        kind: pd.ArrowDtype(kind)
        for kind in table.schema.types
        if not isinstance(kind, pa.BaseExtensionType)
    }
    return frame_table(name, table.to_pandas(types_mapper=kinds.get))


def _written_out(cells: Any) -> int:
    """Return about how many bytes an Arrow array takes once each cell is written out in full."""
    if pa.types.is_struct(cells.type):
        return sum(map(_written_out, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _written_out(cells.values)
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    return int(cells.nbytes)


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """Convert a DataFrame into a table. Its index becomes columns, unless it only numbers rows."""
    check_shape(name, *frame.shape, cell_bytes=20)
    header = [str(label[-1] if isinstance(label, tuple) else label) for label in frame.columns]
    is_numbered = header == [str(at) for at in range(len(header))]
    index, columns = frame.index, [cells for _, cells in frame.items()]
    # An unnamed index of integers may be ids, or row numbers that a filter or a shuffle has left
    # behind.
    is_long = len(header) <= (4 if is_numbered else 2) or names_pairs(header)
    is_row_numbers = index.dtype.kind in "iu" and (
        is_long or index.sort_values().equals(pd.RangeIndex(len(index)))
    )
    if any(index.names) or not is_row_numbers:
        levels = [
            at for at, level in enumerate(index.names) if level is None or level not in header
        ]
        header = [str(index.names[at] or "") for at in levels] + header
        columns = [pd.Series(index.get_level_values(at)) for at in levels] + columns
    elif is_numbered:
        header = [""] * len(header)
    return Table.of(name, [], np.arange(len(frame)) + 1).with_columns(
        list(map(_column, columns)), header
    )


def _column(series: "pd.Series[Any]") -> Column:
    """Convert a Series into a column. Numbers and times keep a type, and the rest becomes text."""
    try:
        cells = pa.table({"cells": pa.array(series, from_pandas=True)})["cells"]
        kind = cells.type
        if pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
            return Column(cells)
        if pa.types.is_floating(
            kind
        ):  # By way of text, a float32 of 4.1 becomes 4.1 and not 4.0999999.
            cells = cells if kind == pa.float64() else cells.cast(pa.string()).cast(pa.float64())
            return Column(pc.if_else(pc.is_nan(cells), None, cells))
        if not isinstance(
            kind, pa.BaseExtensionType
        ):  # Arrow would write a UUID or a period as it is stored.
            return Column(cells.cast(pa.string()).fill_null(""))
    except (pa.ArrowException, TypeError, OverflowError):
        pass  # Mixed types, lists and the like are written out one by one.
    return Column.of(
        "" if cell is None else str(cell)
        for cell in series.astype(object).where(series.notna(), None)
    )


def read_workbook(name: str, content: bytes, options: ReadOptions) -> list[Table]:
    """Read a table from each sheet of a workbook that has at least two columns.

    A hidden sheet is read only if the option `sheet` names it.
    """
    check_size(name, len(content), copies=20)
    if content.startswith(ZIP):
        _check_extent(name, zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [
        s.name
        for s in book.sheets_metadata
        if s.visible == SheetVisibleEnum.Visible or s.name == options.sheet
    ]
    sheets = (book.get_sheet_by_name(sheet, load_merged_cells=True) for sheet in names)
    tables = [
        with_header(_sheet_table(name, s), options.header)
        for s in sheets
        if s.height and s.width > 1
    ]
    if not tables:
        raise InputError(
            f"{name} has no ratings: no visible sheet holds a table of two or more columns."
        )
    held = tuple(str(table.form.sheet) for table in tables)
    return [replace(table, sheets=held) for table in tables]


def _sheet_table(name: str, sheet: Any) -> Table:
    """Convert a sheet into a table of text, without titles above or empty columns to the left."""
    check_shape(name, sheet.end[0] + 1, sheet.end[1] + 1, cell_bytes=100)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    start, notes = table_start([list(map(_text, row)) for row in rows[:TOP_ROWS]])
    # A cell below the header that is merged with those under it stands in each of them.
    for (first, left), (last, right) in sheet.merged_cell_ranges or []:
        for row in rows[first + 1 : last + 1] if left == right and first > start else []:
            row[left : left + 1] = rows[first][left : left + 1]
    columns = [Column.of(map(_text, cells)) for cells in zip(*rows[start:], strict=True)]
    while columns[0].sample.is_empty and len(columns) > 1:
        del columns[0]
    table = Table.of(name, columns, np.arange(start, len(rows)) + 1).noting(*notes)
    return replace(table, form=ReadOptions(sheet=sheet.name))


def _check_extent(name: str, archive: zipfile.ZipFile) -> None:
    """Refuse a zip that is no .xlsx workbook, or has a sheet that spans too many cells.

    The parser fills the whole rectangle around a sheet's cells, and two far cells make that vast.
    """
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is not a table that can be read. Save it as .xlsx or CSV.")
    check_size(name, sum(entry.file_size for entry in archive.infolist()), copies=8)
    for entry in archive.infolist():
        cells = _FILLED_CELL.findall(archive.open(entry).read(entry.file_size + 1))
        letters = {letters.upper() for letters, _ in cells}
        width = max(
            (reduce(lambda n, letter: 26 * n + letter - 64, each, 0) for each in letters), default=0
        )
        height = max((int(number) for _, number in cells), default=0)
        if height * width > max(20_000_000, 1000 * len(cells)):
            raise InputError(
                f"A sheet of {name} spans {height:,} by {width:,} cells. "
                "Delete the far stray cells."
            )
        check_shape(name, height, width, cell_bytes=100)


def _text(cell: object) -> str:
    """Return a cell as text, with 17.0 as "17": Excel keeps every number as a float, ids too."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
