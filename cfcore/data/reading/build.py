"""Building a data set and its cleaning report from a table and a plan. Nothing here guesses."""

from collections.abc import Iterator, Mapping, Sequence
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
from cfcore.data.reading.options import (
    CONDITIONS,
    ROLES,
    ReadOptions,
    Weights,
    missing_ids_of,
    split_conditions,
    split_values,
)
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import Join
from cfcore.data.scales import Scale
from cfcore.runtime.arrays import Bools, Ints

# Each entry gets one of these statuses. Those before KEPT index REASONS, which the cleaning report
# shows. MARKED is a total, a value that means "not rated", or a count of zero or less. UNMATCHED is
# a row that lacks an id because a join found no partner for it.
REASONS = "repeated", "blank", "unreadable", "marked", "filtered", "stray", "unmatched"
REPEATED, BLANK, UNREADABLE, MARKED, FILTERED, STRAY, UNMATCHED, KEPT, EMPTY_ROW = range(9)
_UNPIVOTED_CELL_BYTES = 24  # The memory for a cell on its way from a wide table into a long one.
_CODE_BITS = 32  # The index of any distinct value fits in this many bits.
_REPORT_COPIES = 3  # A left-out row is taken, joined into one text, and converted.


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
        joins: The joins that made the table.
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
    joins: Sequence[Join] = ()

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
        roles = self.users, self.items, self.values, self.times, self.titles
        used = {column.label for column in roles if column}
        return [sample.whole for sample in self.table.samples if sample.label not in used]


def entries_of(table: Table, plan: Plan) -> Entries:
    """Return the table as one possible rating a row, with the columns that the plan chose."""
    options = plan.options
    if plan.wide:
        entries = _unpivoted(table, plan.wide)
    else:
        users, items, values, times, titles = (table.find(getattr(options, role)) for role in ROLES)
        assert users and items
        if times and plan.clock:
            times = Column.joined([times, plan.clock], " ")
        entries = Entries(table, users, items, values, times, titles)
    if weights := options.weights_by_value:
        return entries._replace(values=_weight_of_each_row(entries.table, weights))
    return entries


def _weight_of_each_row(table: Table, weights: Weights) -> Column:
    """Return a column with the weight of each row's event type, or with null if it has none."""
    kinds = table.find(weights.column, "weights") or Column.of([""] * len(table))
    by_kind = np.full(kinds.distinct, np.nan)
    for value, weight in weights.by_value.items():
        by_kind[kinds.among([value])] = weight
    return Column(pa.chunked_array([pa.array(by_kind[kinds.codes], from_pandas=True)]))


def _unpivoted(table: Table, wide: Wide) -> Entries:
    """Turn a wide table into a long one, with an entry for each cell that has a value."""
    check_shape(table.name, len(table), len(wide.cells), cell_bytes=_UNPIVOTED_CELL_BYTES)
    cells = Column.stacked(wide.cells)
    is_empty = cells.blank | (cells.like(NO) & cells.sample.holds_answers)
    is_filled = (~is_empty)[cells.codes].reshape(len(wide.cells), -1).T
    rows, column_indices = np.nonzero(is_filled)
    check_shape(table.name, len(rows), 3 + len(wide.others), cell_bytes=_UNPIVOTED_CELL_BYTES)

    ids = [wide.row_ids.take(rows), wide.column_ids.take(column_indices)]
    if wide.down == "item":
        ids.reverse()
    ratings = cells.take(column_indices * len(table) + rows)
    facts = [column.take(rows) for column in wide.others]
    names = ["", "", "", *(column.name for column in facts)]
    long = table.take(rows, []).with_columns([*ids, ratings, *facts], names)
    users, items, values = long.columns[:3]
    # A tick or a "yes" says only that the item was chosen, so the data is then implicit.
    are_marks = values.sample.holds_ticks or values.sample.holds_answers
    return Entries(long, users, items, None if are_marks else values)


def row_statuses(entries: Entries, plan: Plan) -> Ints:
    """Return each entry's status, such as KEPT or BLANK, without regard to its rating's value.

    If several reasons to leave an entry out apply, the one that is set last counts.
    """
    table = entries.table
    statuses = np.full(len(table), KEPT, np.int8)
    for role, ids in ("user", entries.users), ("item", entries.items):
        missing = missing_ids_of(plan.options.missing_ids, role) or []
        statuses[ids.rows_where(ids.among(["", *missing]))] = BLANK
    for join in plan.joins:
        blank_rows = np.flatnonzero(statuses == BLANK)
        statuses[np.intersect1d(join.lone_lines, blank_rows)] = UNMATCHED
    statuses[list(plan.totals)] = MARKED
    for rows in filtered_rows(table, plan.options):
        statuses[rows] = FILTERED
    for rows in _unreadable_rows(entries):
        statuses[rows] = UNREADABLE
    statuses[_empty_rows(entries)] = EMPTY_ROW
    return statuses


def filtered_rows(table: Table, options: ReadOptions) -> Iterator[Ints]:
    """Yield the indices of the rows that each of `keep`, `drop` and `weights` leaves out."""
    conditions = [
        (option, label, values)
        for option in CONDITIONS
        for label, values in split_conditions(getattr(options, option))
    ]
    if weights := options.weights_by_value:
        conditions.append(("weights", weights.column, list(weights.by_value)))
    for option, label, values in conditions:
        if column := table.find(label, option):
            is_listed = column.among(values)
            yield column.rows_where(is_listed if option == "drop" else ~is_listed)


def _unreadable_rows(entries: Entries) -> Iterator[Ints]:
    """Yield the indices of the rows that are too long, end early or repeat the header."""
    users = entries.users
    items = entries.items
    yield np.flatnonzero(entries.table.broken)
    for column in users, items, entries.values:
        if column and column.cells.type == pa.string() and column.cells.null_count:
            yield np.flatnonzero(column.cells.is_null())
    if users.name and items.name:
        yield np.intersect1d(users.rows_with(users.name), items.rows_with(items.name))


def _empty_rows(entries: Entries) -> Ints:
    """Return the indices of the rows in which every cell is empty."""
    rows = entries.users.rows_with("")
    for column in entries.table.columns:
        if len(rows):
            rows = rows[column.take(rows).rows_with("")]
    return rows


def with_value_statuses(statuses: Ints, values: Column | None, plan: Plan) -> Ints:
    """Return the statuses, with kept entries left out if their value is no usable rating.

    Such a value means "not rated", or is blank, unreadable or a stray.
    """
    if values is None:
        return statuses
    options = plan.options
    numbers = values.numbers
    is_marked = np.zeros(values.distinct, bool)
    if markers := split_values(options.not_rated):
        is_marked = np.isin(numbers, Column.of(markers).numbers) | values.among(markers)
    if options.values == "counts":
        is_marked |= numbers <= 0
    if options.zeros == "unrated":
        is_marked |= numbers == 0
    low, high = plan.real_ratings
    is_stray = (numbers < low) | (numbers > high)
    causes = [is_marked, values.blank, np.isnan(numbers), is_stray]
    by_value = np.select(causes, [MARKED, BLANK, UNREADABLE, STRAY], KEPT).astype(np.int8)
    return np.where(statuses == KEPT, by_value[values.codes], statuses)


def build(entries: Entries, plan: Plan, statuses: Ints) -> tuple[Dataset, pd.DataFrame]:
    """Return the data set of the kept entries, and a report on those left out or repeated."""
    check_shape(entries.table.name, len(statuses), 0)
    options = plan.options
    kept = statuses == KEPT
    users, rows = _axis("user", entries.items if options.swap else entries.users, plan, kept)
    items, columns = _axis("item", entries.users if options.swap else entries.items, plan, kept)
    times = entries.times.seconds(options.dates)[kept] if entries.times else None
    if times is not None and np.isnan(times).all():
        times = None
    order = sort_entries(rows, columns, times, len(users), len(items))
    numbers = entries.values.numbers[entries.values.codes[kept]] if entries.values else None
    ratings = numbers if options.values == "ratings" else None
    counts = numbers if options.values == "counts" else None
    data = Dataset.from_ordering(users, items, order, ratings, times, counts)
    if ratings is not None and options.scale:
        data = replace(data, scale=plan.real_ratings, has_stated_scale=True)
    if entries.times:
        data = replace(data, utc_offset=entries.times.utc_offset)
    statuses = statuses.copy()
    earlier_repeats = order.entries[~order.is_latest]  # These index the kept entries.
    statuses[np.flatnonzero(kept)[earlier_repeats]] = REPEATED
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
    if details:
        axis = axis.described(pd.DataFrame(details))
    return axis, positions[codes]


def _most_frequent(values: Column, owners: Column) -> "pd.Series[str]":
    """Return, for each id in `owners`, the value that its rows most often have in `values`.

    Empty values do not count, and a tie goes to the first in the alphabet.
    """
    pair_of_each_row = (owners.codes.astype(np.int64) << _CODE_BITS) | values.codes
    pairs, row_counts = np.unique(pair_of_each_row, return_counts=True)
    found = pd.DataFrame(
        {
            "id": owners.ids.array[pairs >> _CODE_BITS],
            "value": values.ids.array[pairs % 2**_CODE_BITS],
            "rows": row_counts,
        }
    )
    found = found[found["value"] != ""].sort_values(["rows", "value"], ascending=[False, True])
    return found.drop_duplicates("id").set_index("id")["value"]


def report(table: Table, statuses: Ints, rows: Ints) -> pd.DataFrame:
    """Return a frame with the file, line, reason and content of the given left-out rows."""
    table_bytes = sum(column.cells.nbytes for column in table.columns)
    cell_bytes = table_bytes // (len(table) * len(table.columns))
    check_shape(table.name, len(rows), len(table.columns), cell_bytes=_REPORT_COPIES * cell_bytes)
    content = Column.joined([column.take(rows) for column in table.columns], ", ")
    names, sizes = zip(*table.files, strict=True)
    file_indices = np.searchsorted(np.cumsum(sizes), rows, side="right")
    return pd.DataFrame(
        {
            "file": pd.Index(names, dtype="str")[file_indices],
            "line": table.lines[rows].astype(int),
            "reason": pd.Index(REASONS, dtype="str")[statuses[rows]],
            "content": content.cells.to_pandas(),
        }
    )
