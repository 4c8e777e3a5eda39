"""Reading the sheets of an Excel workbook into tables."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.header import TOP_ROWS, table_start, with_header
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.table import Table
from cfcore.errors import InputError

ZIP = b"PK\x03\x04"
# The column letters and the row number of a cell that has content, in a sheet's XML.
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)([0-9]+)["'][^>/]*>""")
# How many times its size a workbook takes while it is parsed, as a file and once unzipped.
_COPIES_OF_FILE = 20
_COPIES_OF_XML = 8
_CELL_BYTES = 100  # The parser and Python both hold each cell.
# A sheet may span this many cells, or else this many for each one that is filled.
_HARMLESS_SPAN = 20_000_000
_SPAN_PER_FILLED_CELL = 1000


def read_workbook(name: str, content: bytes, options: ReadOptions) -> list[Table]:
    """Read a table from each sheet of a workbook that has at least two columns.

    A hidden sheet is read only if the option `sheet` names it.
    """
    check_size(name, len(content), copies=_COPIES_OF_FILE)
    if content.startswith(ZIP):
        _check_extent(name, zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    tables = []
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible and about.name != options.sheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        if sheet.height:
            tables.append(with_header(_sheet_table(name, sheet), options.header))
    # Beside tables, a single column holds remarks. By itself it may be a list of items.
    tables = [table for table in tables if len(table.columns) > 1] or tables
    if not tables:
        raise InputError(f"{name} has no ratings: every visible sheet is empty.")
    sheets = tuple(str(table.form.sheet) for table in tables)
    return [replace(table, sheets=sheets) for table in tables]


def _sheet_table(name: str, sheet: Any) -> Table:
    """Convert a sheet into a table of text, without titles above or empty columns to the left."""
    last_row, last_column = sheet.end
    check_shape(name, last_row + 1, last_column + 1, cell_bytes=_CELL_BYTES)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    top_rows = [list(map(_text, row)) for row in rows[:TOP_ROWS]]
    start, notes = table_start(top_rows)
    # A cell below the header that is merged with those under it stands in each of them.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if left == right and top > start:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    columns = [Column.of(map(_text, cells)) for cells in zip(*rows[start:], strict=True)]
    while columns[0].sample.is_empty and len(columns) > 1:
        del columns[0]
    lines = np.arange(start, len(rows)) + 1
    table = Table.of(name, columns, lines).noting(*notes)
    return replace(table, form=ReadOptions(sheet=sheet.name))


def _check_extent(name: str, archive: zipfile.ZipFile) -> None:
    """Refuse a zip that is no .xlsx workbook, or has a sheet that spans too many cells.

    The parser fills the whole rectangle around a sheet's cells, and two far cells make that vast.
    """
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is not a table that can be read. Save it as .xlsx or CSV.")
    unzipped_size = sum(entry.file_size for entry in archive.infolist())
    check_size(name, unzipped_size, copies=_COPIES_OF_XML)
    for entry in archive.infolist():
        cells = _FILLED_CELL.findall(archive.open(entry).read(entry.file_size + 1))
        column_letters = {letters for letters, _ in cells}
        width = max(map(_column_number, column_letters), default=0)
        height = max((int(number) for _, number in cells), default=0)
        if height * width > max(_HARMLESS_SPAN, _SPAN_PER_FILLED_CELL * len(cells)):
            raise InputError(
                f"A sheet of {name} spans {height:,} by {width:,} cells. "
                "Delete the far stray cells."
            )
        check_shape(name, height, width, cell_bytes=_CELL_BYTES)


def _column_number(letters: bytes) -> int:
    """Return the number of a sheet's column from its letters: A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _text(cell: object) -> str:
    """Return a cell as text, with 17.0 as "17": Excel keeps every number as a float, ids too."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
