"""Whether a table is long, with one rating a row, or wide, with a column for each item."""

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.names import is_named, is_remark, is_row_number, named, names_pairs
from cfcore.data.reading.relations import count_pairs
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import NONE, ReadOptions, Unclear
from cfcore.data.reading.values import USUAL_MARKERS, is_scale

# The layout shows in the first columns, and labels never stand further right.
FIRST_COLUMNS = 30
_LONG_WIDTH = 6
TICK = "[xX✓✔]"


def layout_of(table: Table, options: ReadOptions) -> str:
    """By the options, else by the names, else by the content."""
    chosen = [name for name in (options.user, options.item) if name not in (None, NONE)]
    if len(chosen) == 2 or options.rating or options.time or len(table.columns) < 3:
        return "long"
    header = table.written[:FIRST_COLUMNS]
    has_user = bool(named(header, "user"))
    has_item = bool(named(header, "item") or (has_user and named(header, "title")))
    has_rating = bool(named(header, "rating") or named(header, "count"))
    # Among many items, one may well be called "Show" or "Stars".
    if len(table.columns) <= _LONG_WIDTH:
        is_long = has_rating or (has_user and has_item)
    else:
        is_long = has_rating and has_user and has_item
    is_plain = not table.header and len(table.columns) <= 4 and table.columns[1].integers is not None
    if is_long or is_plain:
        return "long"
    if not names_pairs(header) and _is_survey(table):
        return "wide"
    if layout := _layout_by_content(table, names_a_role=has_item or has_rating):
        return layout
    raise Unclear(
        "The table could hold one rating a row, or a row for each user and a column for each item.",
        "layout",
        {"long": "One rating a row", "wide": "Users down, items across"},
    )


def _is_survey(table: Table) -> bool:
    """Many named columns of stars, beside others of which no two could be a user and an item."""
    columns = list(zip(table.written, table.columns[:FIRST_COLUMNS], strict=False))
    if any(is_named(name, "rating", "count") and column.is_numeric for name, column in columns):
        return False
    stars = [column for name, column in columns if name and is_scale(column)]
    others = [
        column
        for name, column in columns
        if column not in stars and not is_remark(name) and not is_time(column, table.columns[0])
    ]
    has_gaps = sum(bool(column.blank.any()) for column in stars) > 1
    is_by_person = any(map(labels_rows, others)) or sum(len(column.texts) > 5 for column in others) < 2
    return is_by_person and len(stars) > (3 if has_gaps else _LONG_WIDTH)


def labels_rows(column: Column) -> bool:
    """Whether most rows have a value of their own."""
    return len(column.texts) > len(column) / 2 and column.blank_rows <= max(len(column) / 10, 1)


def _layout_by_content(table: Table, names_a_role: bool) -> str | None:
    """A wide table has one row a label, and beside it columns that are on one scale or full of gaps."""
    first, *others = table.columns[:FIRST_COLUMNS]
    cells = [column for column in others if holds_cells(column)]
    if len(cells) < 2:
        return "long"
    labels = [column for column in (first, *others) if column not in cells and not is_time(column, first)]
    filled = [column for column in cells if not column.blank.all()]
    joined = Column.joined(cells)
    gaps = joined.counts[joined.blank | np.isin(joined.numbers, (0, *USUAL_MARKERS))].sum() / len(joined)
    is_gappy = gaps > 0.05 and sum(bool(column.blank.any()) for column in filled) > 1
    is_sparse = len(filled) > _LONG_WIDTH and gaps > 0.3
    stars = [is_scale(column) or column.share_like(TICK) == 1 for column in filled]
    on_one_scale = all(stars) or (not any(stars) and all(is_scale(each, largest=100) for each in filled))
    labels_differ = max((len(column.texts) / len(column) for column in labels), default=1)

    if len(labels) > 1:
        is_survey = labels_differ > 0.8 and sum(stars) > 2 and (is_gappy or on_one_scale)
        return "wide" if is_survey and not names_a_role else "long"
    if labels_differ <= 0.5 and not holds_cells(first):
        return "long"
    if is_sparse or (is_gappy and labels_differ > 0.8) or (len(filled) > _LONG_WIDTH and counts_ratings(table)):
        return "wide"
    if on_one_scale and (is_gappy or len(filled) > _LONG_WIDTH):
        return "wide" if labels_differ > 0.5 or is_scale(first, 10 if all(stars) else 100) else None
    if labels_differ > 0.8 and table.header:
        if is_row_number(table.written[0]) and first.is_numeric:  # A long table with an index looks the same.
            return "long" if not on_one_scale else "wide" if len(cells) > 3 else None
        return "wide" if on_one_scale else None
    # What is left is full and narrow: long, unless every column could be stars.
    if not all(stars) or not (labels_differ > 0.8 or is_scale(first)):
        return "long"
    pairs_repeat = bool(table.header) and count_pairs(first, others[0]) < 0.8 * len(table)
    return None if len(filled) > 2 or pairs_repeat else "long"


def is_time(column: Column, first: Column) -> bool:
    """Long numbers in the first column are ids."""
    return column.is_date or (column is not first and column.is_epoch)


def holds_cells(column: Column) -> bool:
    if column.is_numeric:
        return not column.is_epoch
    return bool(column.blank.all()) or column.share_like(TICK) == 1 or column.share(np.isfinite(column.numbers)) >= 0.5


def counts_ratings(table: Table) -> bool:
    """Whether the first column says how many ratings each row has, as in the Jester data."""
    claimed = table.columns[0].integers
    if claimed is None or table.header or claimed.max() >= len(table.columns) or len(table) < 3:
        return False
    top = Column.joined(Column(column.cells[:500]) for column in table.columns[1:])
    rated = (np.isfinite(top.numbers) & ~np.isin(top.numbers, USUAL_MARKERS[1:]))[top.codes]
    return bool(np.mean(rated.reshape(len(table.columns) - 1, -1).sum(axis=0) == claimed[:500]) > 0.9)
