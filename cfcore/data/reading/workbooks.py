"""Excel workbooks, to a table."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.files import ZIP
from cfcore.data.reading.header import TOP_ROWS, skipped_notes, table_start, with_header
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.names import named
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import ReadOptions, Unclear
from cfcore.errors import InputError

_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)([0-9]+)["'][^>/]*>""")


def read_workbook(name: str, content: bytes, options: ReadOptions) -> Table:
    from python_calamine import CalamineWorkbook

    if content.startswith(ZIP):
        _check_extent(name, zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {sheet: book.get_sheet_by_name(sheet, load_merged_cells=True) for sheet in book.sheet_names}
    tops = {
        title: [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=TOP_ROWS)]
        for title, sheet in sheets.items()
        if sheet.height > 0 and sheet.width > 1
    }
    if not tops:
        raise InputError(f"{name} has no ratings: no sheet holds a table of two or more columns.")
    chosen = _choose_sheet(name, tops, options.sheet)
    start = table_start(tops[chosen])
    rows = _filled_down(sheets[chosen], start)[start:]
    columns = [Column.of(map(_text, cells)) for cells in zip(*rows, strict=True)]
    while columns[0].is_empty and len(columns) > 1:
        del columns[0]
    table = Table.of(name, columns, None, np.arange(len(rows)) + start + 1)
    table = replace(table, form=ReadOptions(sheet=chosen), sheets=tuple(tops))
    if len(tops) > 1:
        table = table.noting(f"Read the sheet '{chosen}', of {listed(list(tops))}.")
    return with_header(table.noting(*skipped_notes(tops[chosen][:start])), options.header)


def _filled_down(sheet: Any, header: int) -> list[list[Any]]:
    """The rows, where a cell under the header that is merged with those below it stands in each of them."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1] if left == right and top > header else []:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _check_extent(name: str, archive: zipfile.ZipFile) -> None:
    """The parser fills the whole rectangle around a sheet's cells, and two far cells make that vast."""
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is not a table that can be read. Save it as .xlsx or CSV.")
    check_size(name, sum(entry.file_size for entry in archive.infolist()), copies=8)
    for entry in archive.infolist():
        with archive.open(entry) as stream:
            cells = _FILLED_CELL.findall(stream.read(entry.file_size + 1))
        if cells:
            letters, numbers = map(set, zip(*cells, strict=True))
            width = max(reduce(lambda n, letter: 26 * n + letter - 64, each.upper(), 0) for each in letters)
            height = max(map(int, numbers))
            if height * width > max(20_000_000, 1000 * len(cells)):
                raise InputError(
                    f"A sheet of {name} spans {height:,} rows by {width:,} columns, nearly all empty. "
                    "Delete the stray cells far from the table."
                )
            check_shape(name, height, width, cell_bytes=100)


def _choose_sheet(name: str, tops: dict[str, list[list[str]]], wanted: str | None) -> str:
    choices = {sheet: sheet for sheet in tops}
    if wanted is not None:
        if wanted not in tops:
            raise Unclear(f"{name} has no table on a sheet '{wanted}'.", "sheet", choices)
        return wanted
    likely = [sheet for sheet, rows in tops.items() if _names_ratings(rows[table_start(rows)])] or list(tops)
    if len(likely) > 1:
        raise Unclear(f"{name} has several sheets that could hold the ratings.", "sheet", choices)
    return likely[0]


def _names_ratings(row: Sequence[str]) -> bool:
    return bool(named(row, "user") and (named(row, "item") or named(row, "rating")))


def _text(cell: object) -> str:
    """Excel keeps every number as a float, ids too."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
