"""Where a table starts, and whether its first row is names or data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

import numpy as np

from cfcore.data.reading.column import MOST, Column
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Preview, Unclear

TOP_ROWS = 60
_NUMBER = re.compile(r"[-+]?[0-9.,]+")


def table_start(rows: Sequence[Sequence[str]]) -> int:
    """How many of a file's first rows are titles, remarks or empty."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    usual = median_high([len(cells) for cells in filled if len(cells) > 1] or [1])
    for at, cells in enumerate(filled):
        if len(cells) >= usual and is_header(cells):
            return at
        if len(cells) >= usual and all(len(below) >= usual for below in filled[at : at + 3]):
            # Rows of numbers are data, whatever stands below them.
            if _NUMBER.fullmatch(cells[-1]):
                break
    width = median_high([len(row) for row, cells in zip(rows, filled, strict=True) if len(cells) > 1] or [1])
    for at, cells in enumerate(filled):
        numbers = all(map(_NUMBER.fullmatch, cells))
        alone = len(cells) == 1 and width > 1 and not (numbers and len(rows[at]) > 1)
        narrow = len(rows[at]) < width and not lacks_corner(rows[at:])
        set_off = len(cells) < usual and not numbers and filled[at + 1 : at + 2] == [[]] and at < 6
        if cells and not (alone or narrow or set_off or cells[0].startswith(("# ", "% "))):
            return at
    return 0


def lacks_corner(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the header is one short, because it has no name for a first column of row names, as R writes."""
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
    if len(body) == 0:
        return not is_number.any()
    columns = body.columns[:50]
    if _heads_a_matrix(first, body):
        return True
    typed = np.array([column.is_numeric or column.is_date for column in columns])
    is_value = is_number | [Column.of([cell]).is_date for cell in first[:50]]
    words_above_values = typed & ~is_value & ~blank
    if (typed & is_value).sum() >= max(words_above_values.sum(), 1):
        return False
    # A name may come again in a repeated header, but only an id comes again by itself.
    uses = [column.rows_with(cell).sum() for cell, column in zip(first, columns, strict=False) if cell]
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
    if is_named(corner, "user", "item") and body.columns[0].is_distinct:
        return True
    if not all(map(_NUMBER.fullmatch, labels)):
        return False
    if corner == "" and body.columns[0].is_distinct and not body.columns[0].rows_with("").any():
        return True
    numbers = Column.of(labels).numbers
    if len(labels) < 3 and first != ["0", "1", "2"] or body.columns[0].rows_with(corner).any():
        return False
    if numbers[0] in (0, 1) and (np.diff(numbers) == 1).all():
        return True
    cells = Column.joined(body.columns[1:50]).numbers
    return len(labels) > 3 and bool(np.mean(numbers > np.nanmax(cells, initial=0)) >= MOST)
