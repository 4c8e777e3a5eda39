"""Tables with a row for each user and a column for each item, or the other way round."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions, Entries
from cfcore.data.reading.layout import FIRST_COLUMNS, TICK, counts_ratings, holds_cells, is_time, labels_rows
from cfcore.data.reading.limits import check_ratings
from cfcore.data.reading.names import is_bare_name, is_named, is_personal, is_remark, is_row_number, name_parts, plain
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import ReadOptions, Unclear
from cfcore.data.reading.values import USUAL_MARKERS, is_scale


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
    if values.share_like(TICK) == 1:
        values = Column.filled("1", len(values))
        decisions.settle(values="counts")
    columns, rows = np.divmod(places, len(table))
    row_ids = Column.of(map(str, range(1, len(table) + 1))) if label is None else _labels(table, label, decisions)
    column_ids = Column.of(table.written[at] if table.header else str(n) for n, at in enumerate(kept, 1))
    ids = row_ids.take(rows), column_ids.take(columns)
    users, items = ids if role == "user" else ids[::-1]
    return Entries(users, items, values, rows=rows)


def _labels(table: Table, at: int, decisions: Decisions) -> Column:
    """The names of the rows. A first and a last name go together."""
    parts = name_parts(table.written[:FIRST_COLUMNS])
    labels = Column.side_by_side(table.columns[each] for each in parts) if at in parts else table.columns[at]
    if len(twice := labels.texts[(labels.counts > 1) & ~labels.blank]):
        decisions.note(f"Rows with the same label count as one: {listed(sorted(twice), 3)}.")
    return labels


def _label_column(table: Table, options: ReadOptions) -> tuple[int | None, str]:
    """The column that names the rows, and whether it names users or items."""
    if options.user is not None:
        return table.find("user", options.user), "user"
    if options.item is not None:
        return table.find("item", options.item), "item"
    columns = table.columns[:FIRST_COLUMNS]
    texts = [at for at, column in enumerate(columns) if not holds_cells(column) and not is_time(column, columns[0])]
    texts = [at for at in texts if not is_remark(table.written[at])]
    ids = [
        at
        for at, column in enumerate(columns)
        if column.integers is not None and column.is_distinct and not is_scale(column)
    ]
    varied = [at for at in sorted({0, *texts, *ids}) if labels_rows(columns[at])]
    for at in varied or [0]:
        if is_named(table.written[at], "user") or is_bare_name(table.written[at]):
            return at, "user"
        if is_named(table.written[at], "item", "title"):
            # pandas can write the name of the columns in the corner, and that of the rows below it.
            return at, "user" if is_named(table.first_row()[at], "user") else "item"
    if texts := [at for at in texts if at in varied or (at == 0 and not is_personal(table.written[0]))]:
        return max(texts, key=lambda at: len(columns[at].texts)), "user"
    first = columns[0]
    if table.header and is_row_number(table.written[0]):
        return 0, "user"
    if not first.is_numeric or first.blank.any() or first.has_fractions or counts_ratings(table):
        return None, "user"
    in_order = np.array_equal(np.sort(first.numbers), np.arange(len(first)) + first.numbers.min())
    return 0 if first.is_distinct and (in_order or not is_scale(first)) else None, "user"


def _cell_columns(table: Table, label: int | None, decisions: Decisions) -> Sequence[int]:
    first_columns = [column for column in table.columns[:FIRST_COLUMNS] if column.is_numeric]
    holds_stars = sum(map(is_scale, first_columns)) > max(len(first_columns) / 2, 1)

    personal = {at for at, name in enumerate(table.written[:FIRST_COLUMNS]) if is_personal(name)}
    # A film may be called "Class" or "No", so such names count only before the first item.
    first_item = next(
        (
            at
            for at, column in enumerate(table.columns[:FIRST_COLUMNS])
            if at not in {label, *personal} and is_scale(column, 10 if holds_stars else 100)
        ),
        0,
    )

    def is_other(at: int) -> bool:
        name, column = table.written[at], table.columns[at]
        if is_named(name, "total") or plain(name) == "count" or (at in personal and at < first_item):
            return True
        if at == 0 and (counts_ratings(table) or (table.header and is_row_number(name))):
            return True
        if FIRST_COLUMNS <= at < len(table.columns) - 3 or column.blank.all():
            return False
        numbers = column.numbers[np.isfinite(column.numbers)]
        # Ages, years and sums stand out beside stars by being in nearly every row, and never small.
        is_full = column.blank_rows <= len(table) / 5
        is_large = holds_stars and is_full and ((numbers > 10) & ~np.isin(numbers, USUAL_MARKERS)).all()
        return not holds_cells(column) if len(numbers) == 0 else bool(is_large and len(table) > 1)

    others = {at for at in range(len(table.columns)) if at != label and is_other(at)}
    if others:
        names = listed([table.names[at] for at in sorted(others)])
        decisions.note(f"Left out the columns that hold totals or other things than ratings: {names}.")
    return [at for at in range(len(table.columns)) if at != label and at not in others]
