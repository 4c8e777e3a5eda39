"""Excel workbooks, to a table for each sheet."""

import io
import re
import zipfile
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from cfcore.data.reading.formats.header import TOP_ROWS, table_start, with_header
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.table import Column, Table
from cfcore.data.reading.types import ReadOptions
from cfcore.errors import InputError

ZIP = b"PK\x03\x04"
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)([0-9]+)["'][^>/]*>""")


def read_workbook(name: str, content: bytes, options: ReadOptions) -> list[Table]:
    """A hidden sheet is read only if an option names it."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    check_size(name, len(content), copies=20)
    if content.startswith(ZIP):
        _check_extent(name, zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible or s.name == options.sheet]
    sheets = (book.get_sheet_by_name(sheet, load_merged_cells=True) for sheet in names)
    tables = [with_header(_table(name, each), options.header) for each in sheets if each.height and each.width > 1]
    if not tables:
        raise InputError(f"{name} has no ratings: no visible sheet holds a table of two or more columns.")
    held = tuple(str(table.form.sheet) for table in tables)
    return [replace(table, sheets=held) for table in tables]


def _table(name: str, sheet: Any) -> Table:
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
    """The parser fills the whole rectangle around a sheet's cells, and two far cells make that vast."""
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is not a table that can be read. Save it as .xlsx or CSV.")
    check_size(name, sum(entry.file_size for entry in archive.infolist()), copies=8)
    for entry in archive.infolist():
        with archive.open(entry) as stream:
            cells = _FILLED_CELL.findall(stream.read(entry.file_size + 1))
        letters = {letters.upper() for letters, _ in cells}
        width = max((reduce(lambda n, letter: 26 * n + letter - 64, each, 0) for each in letters), default=0)
        height = max((int(number) for _, number in cells), default=0)
        if height * width > max(20_000_000, 1000 * len(cells)):
            raise InputError(f"A sheet of {name} spans {height:,} by {width:,} cells. Delete the far stray cells.")
        check_shape(name, height, width, cell_bytes=100)


def _text(cell: object) -> str:
    """Excel keeps every number as a float, ids too."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
