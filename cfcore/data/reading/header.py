"""Where a table starts, and whether its first row is names or data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

import numpy as np

from cfcore.data.reading.column import MOST, Column
from cfcore.data.reading.names import is_header, is_named, plain
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Preview, Unclear
from cfcore.data.reading.values import USUAL_MARKERS

TOP_ROWS = 60
_PIVOT_CORNERS = "rowlabels", "행레이블"
_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*([eE][-+][0-9]+)?")


def table_start(rows: Sequence[Sequence[str]]) -> int:
    """How many of a file's first rows are titles, remarks or empty."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    has_number = [any(map(_NUMBER.fullmatch, cells)) for cells in filled]
    usual = median_high([len(cells) for cells in filled if len(cells) > 1] or [1])
    for at, cells in enumerate(filled):
        if len(cells) >= usual and is_header(cells) and not has_number[at]:
            return at
        if len(cells) >= usual and has_number[at] and all(len(each) >= usual for each in filled[at : at + 3]):
            break  # This is data, whatever stands below it.
    width = median_high([len(row) for row, cells in zip(rows, filled, strict=True) if len(cells) > 1] or [1])

    def is_above_table(at: int) -> bool:
        row, cells, below = rows[at], filled[at], filled[at + 1] if at + 1 < len(rows) else None
        if not cells or cells[0].startswith(("# ", "% ", "%%")):
            return True
        if len(row) < width:
            is_short_data = len(cells) > 1 and has_number[at] and below and all(has_number[at : at + 4])
            return not (is_short_data or is_header(cells) or lacks_corner(rows[at:]))
        if all(map(_NUMBER.fullmatch, cells)) or below is None:
            return False
        is_set_off = len(cells) < usual and not below and not has_number[at]
        # Names of groups of columns leave gaps, or come again, above a row of names.
        has_gaps = not has_number[at] and not has_number[at + 1] and len(cells) < len(below) and not row[-1]
        repeats = not has_number[at] and len(row) > 2 and len(set(cells)) <= len(cells) / 2
        heads_a_pivot = not has_number[at] and len(cells) == 2 and not row[-1] and len(below) == width > 5
        return (len(cells) == 1 and width > 1) or heads_a_pivot or is_set_off or has_gaps or repeats

    start = next((at for at in range(len(rows)) if not is_above_table(at)), 0)
    # Matrix Market files give their size in a row that looks like a rating.
    return start + bool(filled[0] and filled[0][0].startswith("%%MatrixMarket"))


def lacks_corner(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the header is one short, with no name for a first column of row names, as R writes it."""
    body = [row for row in rows[1:] if row]
    return (
        len(body) > 1
        and all(len(row) == len(rows[0]) + 1 for row in body)
        and any(row[-1].strip() for row in body)
        and len({row[0] for row in body}) == len(body)
        and any(map(_NUMBER.fullmatch, body[0]))
    )


def skipped_notes(rows: Sequence[Sequence[str]]) -> list[str]:
    texts = [text for row in rows if (text := " ".join(" ".join(row).split()))]
    return [f"Skipped what stands above the table: {listed(texts, 3)}."] if texts else []


def with_header(table: Table, header: bool | None) -> Table:
    """Take the first row as the header, if it is one."""
    first, body = table.first_row(), table.without_first_row()
    if header is None:
        header = is_header(first) or _looks_like_names(first, body, table)
    table = replace(body, header=first) if header else table
    return replace(table, form=replace(table.form, header=header))


def _looks_like_names(first: list[str], body: Table, table: Table) -> bool:
    row = Column.of(first[:50])
    numbers, blank = row.numbers[row.codes], row.blank[row.codes]
    is_number = ~np.isnan(numbers)
    if len(body) == 0 or len(first) == 1:
        return not is_number.any()
    columns = body.columns[:50]
    if _heads_a_matrix(first, body):
        return True
    if is_number.all():
        return False
    typed = np.array([column.is_numeric or column.is_date for column in columns])
    is_value = is_number | [Column.of([cell]).is_date for cell in first[:50]]
    words_above_values = typed & ~is_value & ~blank
    if (typed & is_value).sum() >= max(words_above_values.sum(), 1):
        return False
    # A name may come again in a repeated header, but only an id comes again by itself.
    uses = [len(column.rows_with(cell)) for cell, column in zip(first, columns, strict=False) if cell]
    if len(set(uses)) > 1 or (max(uses, default=0) > 0 and not words_above_values.any()):
        return False
    if words_above_values.any() or any(is_named(cell, "user", "item") for cell in first):
        return True
    with_digits = [column.share_like(".*[0-9].*") >= MOST for column in columns]
    if any(with_digits):
        return not any(re.search("[0-9]", cell) for cell, it in zip(first, with_digits, strict=False) if it)
    raise Unclear(
        f"The first row ({listed(first)}) could be column names or data.",
        "header",
        {"true": "It holds column names", "false": "It is data"},
        Preview(table.head(), table.form, table.sheets),
    )


def _heads_a_matrix(first: list[str], body: Table) -> bool:
    """Whether the row lists the items of a wide table, which may be numbers themselves."""
    corner, *labels = [*first[:1], *filter(None, first[1:50])]
    if len(labels) < 2 or len(set(labels)) < len(labels):
        return False
    if (is_named(corner, "user", "item", "title") or plain(corner) in _PIVOT_CORNERS) and body.columns[0].is_distinct:
        return True
    row = Column.of(labels)
    if np.isnan(row.numbers).all():
        return False
    ids = body.columns[0]
    if corner == "" and ids.is_distinct and not ids.holds(""):
        return True
    if first == [str(at) for at in range(len(first))]:  # What pandas calls columns that have no names.
        return (len(body) > 10 or len(first) > 4 or not ids.is_numeric) and not ids.holds("0")
    if len(labels) < (4 if _NUMBER.fullmatch(corner) else 3):
        return False
    if row.numbers[0] in (0, 1) and (np.diff(row.numbers) == 1).all():
        return ids.is_distinct and not ids.holds(corner)
    cells = Column.joined(body.columns[1:50])
    largest = np.nanmax(cells.numbers, initial=5, where=~np.isin(cells.numbers, USUAL_MARKERS))
    fits = (row.numbers <= 2 * largest) | np.isin(row.numbers, USUAL_MARKERS)
    return cells.share(np.isfinite(cells.numbers)) > 0.9 and row.share(~fits) >= MOST
