"""Finding where a table starts, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

import numpy as np

from cfcore.data.reading.column import MOST, Column, Sample
from cfcore.data.reading.formats.surveys import MOST_HEADER_ROWS, SurveyHeader, survey_header
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.table import Table, listed

Rows = Sequence[Sequence[str]]

TOP_ROWS = 60  # A table is taken to start within this many rows.
REMARK = "# ", "% ", "%%"  # A line of comment starts with one of these.
# Files that are shipped beside ratings, and hold neither ratings nor details. Some are huge, so
# they stay closed.
SIDE_FILES = re.compile(
    r"(tags|links|trust|user_friends)\.\w+|(genome-|user_tagged).*|.*\.(info|genre|occupation|kg)"
)
_NUMBER = re.compile(r" *[-+]?[.,]?[0-9][0-9.,]*([eE][-+][0-9]+)? *")
# One row proves little, so this many in succession must be full, or must hold numbers.
_FULL_ROWS = 3
_NUMERIC_ROWS = 4
_JUDGED_COLUMNS = 50  # These are enough to tell a header from data.
_LONG_COLUMNS = 4  # A table of at most this many columns is taken to have one rating a row.
_WIDE_COLUMNS = 5  # A table of more columns than this may be a pivot table.
# In a table of more rows than this, a first row of 0, 1, 2 is unlikely to be data.
_FEW_ROWS = 10
_SMALLEST_SCALE = 5  # Even if the cells are all smaller, a rating could be this large.
_NOT_RATED = 99  # This large number is a usual marker for "not rated", and so no sign of an id.
_ID_FACTOR = 2  # A number over this many times the size of the ratings is taken for an item's id.


def table_start(rows: Rows) -> tuple[int, list[str]]:
    """Return how many of a file's first rows stand above its table, and any note on them."""
    if survey_header(rows):
        return 0, []
    start = _row_of_known_names(rows)
    if start is None:
        width = median_high([len(row) for row in rows if len(_filled(row)) > 1] or [1])
        in_table = (at for at in range(len(rows)) if not _is_above_table(rows[at:], width))
        start = next(in_table, 0)
    # This format gives its size in a row that looks like a rating.
    if "".join(rows[0]).startswith("%%MatrixMarket"):
        start += 1
    texts = [" ".join(_filled(row)) for row in rows[:start] if _filled(row)]
    if not texts:
        return start, []
    return start, [f"Skipped what stands above the table: {listed(texts, 3)}."]


def _row_of_known_names(rows: Rows) -> int | None:
    """Return the index of a full row of usual column names above the data, or None."""
    sizes = [len(_filled(row)) for row in rows]
    usual_size = median_high([size for size in sizes if size > 1] or [1])
    for at, row in enumerate(rows):
        if not _has_number(row):
            if sizes[at] >= usual_size and is_header(row):
                return at
        elif min(sizes[at : at + _FULL_ROWS]) >= usual_size:
            break
    return None


def _is_above_table(rows: Rows, width: int) -> bool:
    """Return whether the first row is a title or a comment above a table of `width` columns."""
    cells = _filled(rows[0])
    if not cells or cells[0].startswith(REMARK):
        return True
    if len(rows[0]) < width:
        is_short_data = len(cells) > 1 and all(map(_has_number, rows[:_NUMERIC_ROWS]))
        return not (is_short_data or is_header(cells) or lacks_corner(rows))
    if len(rows) == 1 or _has_number(cells) or survey_header(rows):
        return False
    below = _filled(rows[1])
    if len(set(cells)) == len(below):
        return False
    is_title = len(cells) == 1 < width
    # Names of groups of columns leave gaps, or come again, above a row of names.
    heads_a_pivot = len(cells) == 2 and len(below) == width > _WIDE_COLUMNS
    has_gaps = not rows[0][-1] and (heads_a_pivot or not _has_number(below))
    has_repeats = width > 2 and len(set(cells)) <= len(cells) / 2
    return is_title or has_gaps or has_repeats


def lacks_corner(rows: Rows) -> bool:
    """Return whether the header lacks a name for a first column of row names, as R writes it."""
    body = [row for row in rows[1:] if row]
    if len(body) < 2 or any(len(row) != len(rows[0]) + 1 for row in body):
        return False
    # Rows that merely end with a separator are longer too.
    fills_last_column = any(row[-1].strip() for row in body)
    has_row_names = len({row[0] for row in body}) == len(body)
    return fills_last_column and has_row_names and _has_number(body[0])


def _filled(row: Sequence[str]) -> list[str]:
    """Return the cells of a row that are not blank, without their padding."""
    return [cell.strip() for cell in row if cell.strip()]


def _has_number(row: Sequence[str]) -> bool:
    """Return whether any cell of a row is a number."""
    return any(map(_NUMBER.fullmatch, row))


def with_header(table: Table, header: bool | None) -> Table:
    """Return the table with its first row as the names of its columns, if that is a header.

    With `header=None` this is guessed. If nothing tells, the result has `header_is_open` set.
    A survey's header may take up several rows.
    """
    top = table.top(MOST_HEADER_ROWS)
    survey = None if header is False else survey_header(top)
    if survey:
        header = True
        table = _with_survey_header(table, survey)
    else:
        if header is None:
            header = is_header(top[0]) or _looks_like_names(top[0], table)
        if header:
            table = _below_header(table, 1, top[0])
    return replace(table, form=replace(table.form, header=header), header_is_open=header is None)


def _below_header(table: Table, height: int, names: list[str]) -> Table:
    """Return a table without its first `height` rows, and with these names for its columns."""
    body = [column.slice(height) for column in table.columns]
    return table.take(np.arange(height, len(table)), []).with_columns(body, names)


def _with_survey_header(table: Table, survey: SurveyHeader) -> Table:
    """Return a survey's answers under the names from its header, without the tool's columns."""
    table = _below_header(table, survey.height, survey.names)
    table = table.noting(f"Read the first {survey.height} rows as the header of a survey.")
    if not survey.bookkeeping:
        return table
    answers = [column for at, column in enumerate(table.columns) if at not in survey.bookkeeping]
    left_out = listed(survey.names[at] for at in survey.bookkeeping)
    return table.with_columns(answers).noting(f"Left out the survey tool's columns: {left_out}.")


def _looks_like_names(first: list[str], table: Table) -> bool | None:
    """Guess whether a table's `first` row names the columns. Return None if nothing tells."""
    first = first[:_JUDGED_COLUMNS]
    if len(table) == 1 or len(first) == 1:
        return not _has_number(first)
    columns = [column.slice(1).sample for column in table.columns[:_JUDGED_COLUMNS]]
    if _heads_a_matrix(first, columns):
        return True
    pairs = list(zip(first, columns, strict=True))
    # Above a column of numbers or dates, a name is a word.
    tops = [Column.of([cell]).sample for cell, column in pairs if not column.is_words]
    word_count = sum(top.is_words for top in tops)
    value_count = sum(top.is_numeric or top.is_date for top in tops)
    if value_count >= max(word_count, 1):
        return False
    # A name may come again in a repeated header, but only an id comes again by itself.
    repeats = {len(column.rows_with(cell)) for cell, column in pairs if cell}
    if len(repeats) > 1 or (any(repeats) and not word_count):
        return False
    if word_count or any(is_named(cell, "user", "item", "personal") for cell in first):
        return True
    # Above a column of codes such as A17, a name has no digit.
    above_codes = [cell for cell, column in pairs if column.share_like(r".*\d.*") >= MOST]
    if not above_codes:
        return None
    return not re.search(r"\d", "".join(above_codes))


def _heads_a_matrix(first: list[str], columns: list[Sample]) -> bool:
    """Return whether a first row lists the items of a wide table, which may be numbers."""
    corner = first[0]
    labels = _filled(first[1:])
    ids = columns[0]
    if len(labels) < 2 or len(set(labels)) < len(labels):
        return False
    # A corner does not come again as an id, though one row, such as the totals, may lack its id.
    allowed_repeats = 1 if corner == "" else 0
    if len(ids.rows_with(corner)) > allowed_repeats:
        return False
    # This is what pandas calls columns that have no names.
    if first == [str(at) for at in range(len(first))]:
        return len(ids) > _FEW_ROWS or len(first) > _LONG_COLUMNS or not ids.is_numeric
    if ids.is_unique and (corner == "" or is_named(corner, "user", "item", "title")):
        return True
    # A row of so few numbers could well be one rating.
    most_labels_of_data = _LONG_COLUMNS - 1 if _has_number([corner]) else _LONG_COLUMNS - 2
    return len(labels) > most_labels_of_data and _are_numbers_of_items(labels, columns)


def _are_numbers_of_items(labels: list[str], columns: list[Sample]) -> bool:
    """Return whether labels are numbers that count up, or are far too large for the cells below."""
    numbers = Column.of(labels).numbers
    counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    if counts_up and columns[0].is_unique:
        return True
    largest_rating = max(_SMALLEST_SCALE, Column.stacked(columns[1:]).sample.magnitude)
    are_large = (numbers > _ID_FACTOR * largest_rating) & (numbers != _NOT_RATED)
    return bool(are_large.mean() >= MOST)
