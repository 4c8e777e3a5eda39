"""Tables with a row for each user and a column for each item, or the other way round."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.column import Column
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
    chosen = [name for name in (options.user, options.item) if name not in (None, NONE)]
    if len(chosen) == 2 or options.rating or options.time or len(table.columns) < 3:
        return "long"
    header = table.written[:_FIRST_COLUMNS]
    user, item, rating = (bool(named(header, role)) for role in ("user", "item", "rating"))
    item, rating = item or (user and bool(named(header, "title"))), rating or bool(named(header, "count"))
    is_narrow = len(table.columns) <= _LONG_WIDTH
    if user + item + rating >= (2 if is_narrow else 3) or (rating and is_narrow):
        return "long"
    if not table.header and len(table.columns) <= 4 and table.columns[1].integers is not None:
        return "long"

    first, *others = table.columns[:_FIRST_COLUMNS]
    cells = [column for column in others if _holds_cells(column)]
    labels = [
        column for column in table.columns[:_FIRST_COLUMNS] if column not in cells and not column.is_date
    ]
    if len(cells) < 2:
        return "long"
    joined = Column.joined(cells)
    gaps = joined.counts[joined.blank | np.isin(joined.numbers, (0, *USUAL_MARKERS))].sum() / len(joined)
    filled = [column for column in cells if not column.blank.all()]
    is_gappy = gaps > 0.05 and sum(bool(column.blank.any()) for column in filled) > 1
    on_one_scale = all(is_scale(column, largest=100) for column in filled)
    has_row_labels = any(len(column.texts) > 0.8 * len(column) for column in labels)
    if len(labels) > 1:
        return (
            "wide" if has_row_labels and len(cells) > 2 and on_one_scale and not (item or rating) else "long"
        )
    if (
        len(filled) > _LONG_WIDTH
        and (on_one_scale or gaps > 0.3)
        or is_gappy
        and (has_row_labels or on_one_scale)
    ):
        return "wide"
    if has_row_labels and table.header:
        if on_one_scale and not (is_row_number(header[0]) and first.is_numeric and len(cells) <= 3):
            return "wide"
    elif not (all(map(is_scale, filled)) and (has_row_labels or is_scale(first)) and len(filled) > 2):
        return "long"
    if not on_one_scale and is_row_number(header[0]) and first.is_numeric:
        return "long"
    raise Unclear(
        "The table could hold one rating a row, or a row for each user and a column for each item.",
        "layout",
        {"long": "One rating a row", "wide": "Users down, items across"},
    )


def _holds_cells(column: Column) -> bool:
    if column.is_numeric:
        return not column.is_epoch
    return (
        bool(column.blank.all())
        or column.share_like(_TICK) == 1
        or column.share(np.isfinite(column.numbers)) >= 0.5
    )


def wide_entries(table: Table, decisions: Decisions) -> Entries:
    label, role = _label_column(table, decisions.options)
    decisions.settle(
        **dict.fromkeys(["user", "item", "rating", "time", "title"]) | {role: table.name_of(label)}
    )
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
    texts = [at for at, column in enumerate(columns) if not _holds_cells(column) and not column.is_date]
    for at in sorted({0, *texts}):
        if is_named(table.written[at], "user") or plain(table.written[at]) in ("name", "이름"):
            return at, "user"
        if is_named(table.written[at], "item", "title"):
            return at, "item"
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
    def is_other(at: int) -> bool:
        name, column = table.written[at], table.columns[at]
        if is_named(name, "total") or plain(name) in ("count", "age", "year", "timestamp"):
            return True
        if at == 0 and (_counts_ratings(table) or (table.header and is_row_number(name))):
            return True
        return at < _FIRST_COLUMNS and not _holds_cells(column) and not np.isfinite(column.numbers).any()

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
