"""Building a data set and its cleaning report from a table and a plan. Nothing here guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.data.ordering import sort_entries
from cfcore.data.reading.column import NO, Column
from cfcore.data.reading.limits import check_shape
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ROLES, ReadOptions, split_conditions, split_values
from cfcore.data.scales import Scale
from cfcore.runtime.arrays import Bools, Ints

# What becomes of an entry. Those before KEPT are the reasons in the cleaning report.
REASONS = "repeated", "blank", "unreadable", "marked", "filtered", "stray"
REPEATED, BLANK, UNREADABLE, MARKED, FILTERED, STRAY, KEPT, EMPTY_ROW = range(8)


class Wide(NamedTuple):
    """The parts of a wide table, which has a matrix of ratings in its cells.

    Attributes:
        down: Whether each row is a "user" or an "item".
        row_ids: The id of each row.
        column_ids: The id of each column of ratings.
        cells: The columns of ratings.
        others: The columns that describe the rows, as an age does.
    """

    down: str
    row_ids: Column
    column_ids: Column
    cells: Sequence[Column]
    others: Sequence[Column]


@dataclass(frozen=True, eq=False)
class Plan:
    """Every decision about how to read a table, as far as planning has come.

    Attributes:
        given: The options that a person set.
        options: Those options with the rest filled in, which give the same data again.
        notes: Sentences that tell the user about the guesses.
        reasons: For each role, why its column was taken.
        wide: The parts of a wide table, or None for any other layout.
        clock: The column with the time of day, if that stands apart from the date.
        real_ratings: The range outside which a value is a stray.
        totals: The indices of the entries that sum up others.
        details: For each detail, its name, its column, and the column of the ids that it describes.
    """

    given: ReadOptions
    options: ReadOptions
    notes: tuple[str, ...] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    wide: Wide | None = None
    clock: Column | None = None
    real_ratings: Scale = (-np.inf, np.inf)
    totals: Sequence[int] = ()
    details: Sequence[tuple[str, Column, Column]] = ()

    def settle(self, **options: Any) -> "Plan":
        """Return the plan with these reading options decided."""
        return replace(self, options=replace(self.options, **options))

    def noting(self, note: str, when: object = True) -> "Plan":
        """Return the plan with one more note for the user, or unchanged if `when` is false."""
        return replace(self, notes=(*self.notes, note)) if when else self


class Entries(NamedTuple):
    """A table with one possible rating in each row, and the columns that have a role in it.

    Every layout is brought into this form. The option `swap` has not been applied yet.
    """

    table: Table
    users: Column
    items: Column
    values: Column | None
    times: Column | None = None
    titles: Column | None = None

    @property
    def spare(self) -> list[Column]:
        """The columns, among the table's first hundred, that have no role."""
        used = {
            each.label
            for each in (self.users, self.items, self.values, self.times, self.titles)
            if each
        }
        return [column for column in self.table.columns[:100] if column.label not in used]


def entries_of(table: Table, plan: Plan) -> Entries:
    """Return the table as one possible rating a row, with the columns that the plan chose."""
    if plan.wide:
        return _unpivoted(table, plan.wide)
    users, items, values, times, titles = (
        table.find(getattr(plan.options, role)) for role in ROLES
    )
    assert users and items
    times = Column.joined([times, plan.clock], " ") if times and plan.clock else times
    return Entries(table, users, items, values, times, titles)


def _unpivoted(table: Table, wide: Wide) -> Entries:
    """Turn a wide table into a long one, with an entry for each cell that has a value."""
    check_shape(table.name, len(table), len(wide.cells), cell_bytes=24)
    cells = Column.stacked(wide.cells)
    is_empty = cells.blank | (cells.like(NO) & cells.sample.holds_answers)
    rows, places = np.nonzero((~is_empty)[cells.codes].reshape(len(wide.cells), -1).T)
    check_shape(table.name, len(rows), 3 + len(wide.others), cell_bytes=24)
    ids = [wide.row_ids.take(rows), wide.column_ids.take(places)][
        :: 1 if wide.down == "user" else -1
    ]
    columns = [
        *ids,
        cells.take(places * len(table) + rows),
        *(column.take(rows) for column in wide.others),
    ]
    long = table.take(rows, []).with_columns(
        columns, ["", "", "", *(column.name for column in wide.others)]
    )
    users, items, values = long.columns[:3]
    return Entries(
        long,
        users,
        items,
        None if values.sample.holds_ticks or values.sample.holds_answers else values,
    )


def row_statuses(entries: Entries, plan: Plan) -> Ints:
    """Return each entry's status, such as KEPT or BLANK, without regard to its rating's value.

    If several reasons to leave an entry out apply, the one that is set last counts.
    """
    table, ids = entries.table, (entries.users, entries.items)
    statuses = np.full(len(table), KEPT, np.int8)
    for column in ids:
        statuses[column.rows_where(column.among(["", *split_values(plan.options.missing_ids)]))] = (
            BLANK
        )
    statuses[list(plan.totals)] = MARKED
    for option in "keep", "drop":
        for label, values in split_conditions(getattr(plan.options, option)):
            if tested := table.find(label, option):
                statuses[tested.rows_where(tested.among(values) == (option == "drop"))] = FILTERED
    for column in filter(None, (*ids, entries.values)):
        if (
            column.cells.type == pa.string() and column.cells.null_count
        ):  # Some rows ended before this column.
            statuses[np.asarray(column.cells.is_null())] = UNREADABLE
    statuses[table.broken] = UNREADABLE
    if all(
        column.name for column in ids
    ):  # Files that were pasted together bring their headers along.
        statuses[np.intersect1d(ids[0].rows_with(ids[0].name), ids[1].rows_with(ids[1].name))] = (
            UNREADABLE
        )
    empty = entries.users.rows_with("")
    for column in table.columns:
        empty = empty[column.take(empty).rows_with("")] if len(empty) else empty
    statuses[empty] = EMPTY_ROW
    return statuses


def with_value_statuses(statuses: Ints, values: Column | None, plan: Plan) -> Ints:
    """Return the statuses, with kept entries left out if their value is no usable rating.

    Such a value means "not rated", or is blank, unreadable or a stray.
    """
    if values is None:
        return statuses
    options = plan.options
    markers = split_values(options.not_rated)
    marked = np.isin(values.numbers, Column.of(markers).numbers) | (
        values.among(markers) if markers else False
    )
    marked |= (values.numbers <= 0) & (options.values == "counts")
    marked |= (values.numbers == 0) & (options.zeros == "unrated")
    low, high = plan.real_ratings
    is_stray = (values.numbers < low) | (values.numbers > high)
    causes = [marked, values.blank, np.isnan(values.numbers), is_stray]
    by_value = np.select(causes, [MARKED, BLANK, UNREADABLE, STRAY], KEPT).astype(np.int8)
    return np.where(statuses == KEPT, by_value[values.codes], statuses)


def build(entries: Entries, plan: Plan, statuses: Ints) -> tuple[Dataset, pd.DataFrame]:
    """Return the data set of the kept entries, and a report on those left out or repeated."""
    check_shape(entries.table.name, len(statuses), 0)
    options, kept = plan.options, statuses == KEPT
    users, rows = _axis("user", entries.items if options.swap else entries.users, plan, kept)
    items, columns = _axis("item", entries.users if options.swap else entries.items, plan, kept)
    times = entries.times.seconds(options.dates)[kept] if entries.times else None
    times = None if times is None or np.isnan(times).all() else times
    order = sort_entries(rows, columns, times, len(users), len(items))
    numbers = entries.values.numbers[entries.values.codes[kept]] if entries.values else None
    ratings, counts = (numbers, None) if options.values == "ratings" else (None, numbers)
    data = Dataset.from_ordering(users, items, order, ratings, times, counts)
    if ratings is not None and options.scale:
        data = replace(data, scale=plan.real_ratings, has_stated_scale=True)
    if entries.times:
        data = replace(data, utc_offset=entries.times.utc_offset)
    statuses = statuses.copy()
    statuses[np.flatnonzero(kept)[order.entries[~order.is_latest]]] = REPEATED
    return data, report(entries.table, statuses, np.flatnonzero(statuses < KEPT))


def _axis(kind: Kind, column: Column, plan: Plan, kept: Bools) -> tuple[Axis, Ints]:
    """Return the users or items of a column, with their details, and each kept entry's position."""
    codes = column.codes[kept]
    used = np.bincount(codes, minlength=column.distinct) > 0
    axis, places = Axis.of_distinct(kind, pd.Index(column.ids.array[used]))
    positions = np.zeros(len(used), np.int32)
    positions[used] = places
    details = {
        name: _most_frequent(values, owners)
        for name, values, owners in plan.details
        if owners is column
    }
    return axis.described(pd.DataFrame(details)) if details else axis, positions[codes]


def _most_frequent(values: Column, owners: Column) -> "pd.Series[str]":
    """Return, for each id in `owners`, the value that its rows most often have in `values`.

    Empty values do not count, and a tie goes to the first in the alphabet.
    """
    pairs, rows = np.unique(owners.codes.astype(np.int64) << 32 | values.codes, return_counts=True)
    found = pd.DataFrame(
        {
            "id": owners.ids.array[pairs >> 32],
            "value": values.ids.array[pairs % 2**32],
            "rows": rows,
        }
    )
    found = found[found["value"] != ""].sort_values(["rows", "value"], ascending=[False, True])
    return found.drop_duplicates("id").set_index("id")["value"]


def report(table: Table, statuses: Ints, rows: Ints) -> pd.DataFrame:
    """Return a frame with the file, line, reason and content of the given left-out rows."""
    cell_bytes = sum(column.cells.nbytes for column in table.columns) // (
        len(table) * len(table.columns)
    )
    check_shape(table.name, len(rows), len(table.columns), cell_bytes=3 * cell_bytes)
    content = Column.joined([column.take(rows) for column in table.columns], ", ")
    names, sizes = zip(*table.files, strict=True)
    files = pd.Index(names, dtype="str")[np.searchsorted(np.cumsum(sizes), rows, side="right")]
    reasons, lines = pd.Index(REASONS, dtype="str")[statuses[rows]], table.lines[rows].astype(int)
    return pd.DataFrame(
        {"file": files, "line": lines, "reason": reasons, "content": content.cells.to_pandas()}
    )
