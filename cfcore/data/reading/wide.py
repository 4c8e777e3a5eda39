"""Tables with a row for each user and a column for each item, or the other way round."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.column import Column, count_pairs
from cfcore.data.reading.entries import Decisions, Entries
from cfcore.data.reading.limits import check_ratings
from cfcore.data.reading.names import is_named, is_row_number, named, plain
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import NONE, ReadOptions, Unclear
from cfcore.data.reading.values import USUAL_MARKERS, is_scale

# The layout shows in the first columns, and labels never stand further right.
_FIRST_COLUMNS = 30
_LONG_WIDTH = 6
_TICK = "[xX✓✔]"


def layout_of(table: Table, options: ReadOptions) -> str:
    """By the options, else by the names, else by the content."""
    chosen = [name for name in (options.user, options.item) if name not in (None, NONE)]
    if len(chosen) == 2 or options.rating or options.time or len(table.columns) < 3:
        return "long"
    header = table.written[:_FIRST_COLUMNS]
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
    if layout := _layout_by_content(table, names_a_role=has_item or has_rating):
        return layout
    raise Unclear(
        "The table could hold one rating a row, or a row for each user and a column for each item.",
        "layout",
        {"long": "One rating a row", "wide": "Users down, items across"},
    )


def _layout_by_content(table: Table, names_a_role: bool) -> str | None:
    """A wide table has one row a label, and beside it columns that are on one scale or full of gaps."""
    first, *others = table.columns[:_FIRST_COLUMNS]
    cells = [column for column in others if _holds_cells(column)]
    if len(cells) < 2:
        return "long"
    labels = [column for column in (first, *others) if column not in cells and not _is_time(column, first)]
    filled = [column for column in cells if not column.blank.all()]
    joined = Column.joined(cells)
    gaps = joined.counts[joined.blank | np.isin(joined.numbers, (0, *USUAL_MARKERS))].sum() / len(joined)
    is_gappy = gaps > 0.05 and sum(bool(column.blank.any()) for column in filled) > 1
    is_sparse = len(filled) > _LONG_WIDTH and gaps > 0.3
    stars = [is_scale(column) or column.share_like(_TICK) == 1 for column in filled]
    on_one_scale = all(stars) or (not any(stars) and all(is_scale(each, largest=100) for each in filled))
    labels_differ = max((len(column.texts) / len(column) for column in labels), default=1)

    if len(labels) > 1:
        is_survey = labels_differ > 0.8 and sum(stars) > 2 and (is_gappy or on_one_scale)
        return "wide" if is_survey and not names_a_role else "long"
    if labels_differ <= 0.5 and not _holds_cells(first):
        return "long"
    if is_sparse or (is_gappy and labels_differ > 0.8) or (len(filled) > _LONG_WIDTH and _counts_ratings(table)):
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


def _is_time(column: Column, first: Column) -> bool:
    """Long numbers in the first column are ids."""
    return column.is_date or (column is not first and column.is_epoch)


def _holds_cells(column: Column) -> bool:
    if column.is_numeric:
        return not column.is_epoch
    return bool(column.blank.all()) or column.share_like(_TICK) == 1 or column.share(np.isfinite(column.numbers)) >= 0.5


def wide_entries(table: Table, decisions: Decisions) -> Entries:
    label, role = _label_column(table, decisions.options)
    decisions.settle(**dict.fromkeys(["user", "item", "rating", "time", "title"]) | {role: table.name_of(label)})
    kept = _cell_columns(table, label, decisions)
    if not kept:
        raise Unclear("The table has no ratings: no column beside the labels holds numbers.", "layout")
    if label is None:
        decisions.note("No column names the rows, so they are numbered from 1.")
    down, across = ("users", "items") if (role == "user") != decisions.options.swap else ("items", "users")
    decisions.note(f"Read as a wide table, with {down} down and {across} across. Swap them if that is wrong.")

    cells = Column.joined(table.columns[at] for at in kept).cells
    is_filled = pc.not_equal(cells, "").fill_null(False)
    check_ratings(pc.sum(is_filled).as_py() or 0)
    values = Column(cells.filter(is_filled))
    places = np.flatnonzero(np.asarray(is_filled))
    if values.blank.any():
        has_value = np.flatnonzero(~values.blank[values.codes])
        values, places = values.take(has_value), places[has_value]
    if values.share_like(_TICK) == 1:
        values = Column(pa.chunked_array([pa.repeat("1", len(values))]))
        decisions.settle(values="counts")
    columns, rows = np.divmod(places, len(table))
    row_ids = Column.of(map(str, range(1, len(table) + 1))) if label is None else table.columns[label]
    column_ids = Column.of(table.written[at] if table.header else str(n) for n, at in enumerate(kept, 1))
    ids = row_ids.take(rows), column_ids.take(columns)
    users, items = ids if role == "user" else ids[::-1]
    return Entries(users, items, values, rows=rows)


def _label_column(table: Table, options: ReadOptions) -> tuple[int | None, str]:
    """The column that names the rows, and whether it names users or items."""
    if options.user is not None:
        return table.find("user", options.user), "user"
    if options.item is not None:
        return table.find("item", options.item), "item"
    columns = table.columns[:_FIRST_COLUMNS]
    texts = [at for at, column in enumerate(columns) if not _holds_cells(column) and not _is_time(column, columns[0])]
    for at in sorted({0, *texts}):
        if is_named(table.written[at], "user") or plain(table.written[at]) in ("name", "이름"):
            return at, "user"
        if is_named(table.written[at], "item", "title"):
            # pandas can write the name of the columns in the corner, and that of the rows below it.
            return at, "user" if is_named(table.first_row()[at], "user") else "item"
    if texts:
        return max(texts, key=lambda at: len(columns[at].texts)), "user"
    first = columns[0]
    if table.header and is_row_number(table.written[0]):
        return 0, "user"
    if first.blank.any() or (first.numbers % 1 > 0).any() or _counts_ratings(table) or first.is_date:
        return None, "user"
    in_order = np.array_equal(np.sort(first.numbers), np.arange(len(first)) + first.numbers.min())
    return 0 if first.is_distinct and (in_order or not is_scale(first)) else None, "user"


def _cell_columns(table: Table, label: int | None, decisions: Decisions) -> Sequence[int]:
    first_columns = [column for column in table.columns[:_FIRST_COLUMNS] if column.is_numeric]
    holds_stars = sum(map(is_scale, first_columns)) > max(len(first_columns) / 2, 1)

    def is_other(at: int) -> bool:
        name, column = table.written[at], table.columns[at]
        if is_named(name, "total") or plain(name) == "count":
            return True
        if at == 0 and (_counts_ratings(table) or (table.header and is_row_number(name))):
            return True
        if _FIRST_COLUMNS <= at < len(table.columns) - 3 or column.blank.all():
            return False
        numbers = column.numbers[np.isfinite(column.numbers)]
        # Ages, years and sums stand out beside stars by being in every row, and never small.
        is_large = holds_stars and not column.blank.any() and ((numbers > 10) & ~np.isin(numbers, USUAL_MARKERS)).all()
        return not _holds_cells(column) if len(numbers) == 0 else bool(is_large and len(table) > 1)

    others = {at for at in range(len(table.columns)) if at != label and is_other(at)}
    if others:
        names = listed([table.names[at] for at in sorted(others)])
        decisions.note(f"Left out the columns that hold totals or other things than ratings: {names}.")
    return [at for at in range(len(table.columns)) if at != label and at not in others]


def _counts_ratings(table: Table) -> bool:
    """Whether the first column says how many ratings each row has, as in the Jester data."""
    claimed = table.columns[0].integers
    if claimed is None or table.header or claimed.max() >= len(table.columns) or len(table) < 3:
        return False
    top = Column.joined(Column(column.cells[:500]) for column in table.columns[1:])
    rated = (np.isfinite(top.numbers) & ~np.isin(top.numbers, USUAL_MARKERS[1:]))[top.codes]
    return bool(np.mean(rated.reshape(len(table.columns) - 1, -1).sum(axis=0) == claimed[:500]) > 0.9)
