"""Tests of a column's name and values that several steps of planning share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cfcore.data.reading.column import Sample, count_pairs
from cfcore.data.reading.names import is_persons_id
from cfcore.data.reading.table import Table

ENOUGH_ROWS = 20  # In fewer rows, much happens by chance.
HANDFUL = 5  # So few rows or values tell nothing.
HIGHEST_RATING = 100  # No usual scale goes higher.
ROLE_NAMES = "user", "item", "title", "rating", "count"
_NEARLY_ALL = 0.99  # A few duplicated rows do not make a column repeat.
_ROLE_COUNT = 3  # These are the user, the item and the rating.


class Pick(NamedTuple):
    """The column that is chosen for a role, and how sure that choice is.

    Attributes:
        column: The column, or None if the table has none for the role.
        reason: Why it was chosen, as a clause.
        doubt: Why the user must confirm it, as a sentence. It is empty if there is evidence.
        rivals: The other columns that could take the role.
        is_guess: Whether a column of ids was guessed, because no header or option identifies it.
    """

    column: Sample | None
    reason: str = ""
    doubt: str = ""
    rivals: Sequence[Sample] = ()
    is_guess: bool = False


def without(columns: Iterable[Sample], others: Iterable[Sample | None]) -> list[Sample]:
    """Return the columns that are not among `others`, in their order."""
    excluded = set(others)
    return [column for column in columns if column not in excluded]


def is_constant(column: Sample) -> bool:
    """Return whether a column has one value throughout, in more than a handful of rows."""
    return column.distinct == 1 and len(column) > HANDFUL


def never_repeats(column: Sample) -> bool:
    """Return whether nearly all of a column's values differ, in enough rows to rule out chance."""
    return (column.is_unique or column.distinct_share > _NEARLY_ALL) and len(column) >= ENOUGH_ROWS


def is_mostly_empty(column: Sample) -> bool:
    """Return whether over half of a column's cells are empty, in enough rows to matter."""
    return len(column) > ENOUGH_ROWS and len(column.rows_with("")) > len(column) / 2


def is_explained(column: Sample, ids: Iterable[Sample]) -> bool:
    """Return whether a column is constant, or is determined by one of the `ids` columns.

    An age is determined by the user and a price by the item, so neither can be a rating.
    """
    return is_constant(column) or any(column.describes(owner) for owner in ids)


def is_permanent_id(column: Sample, users: Sample) -> bool:
    """Return whether a column is a second id of people, with fewer distinct values than `users`.

    Some shops give a customer a new customer_id with each order, and keep a permanent
    customer_unique_id beside it.
    """
    if column is users or not is_persons_id(column.name):
        return False
    id_count = np.count_nonzero(~column.whole.blank)
    return bool(HANDFUL < id_count < np.count_nonzero(~users.whole.blank))


def pair_count(first: Sample, second: Sample) -> int:
    """Return how many distinct pairs of values two columns have."""
    return count_pairs(first.codes, second.codes)


def row_numbers(table: Table, columns: Sequence[Sample]) -> list[Sample]:
    """Return those of the `columns` that only number the rows.

    Such a column has a name like "index", or comes first in a table without a header. None is
    returned if the table needs all its columns for the user, the item and the rating.
    """
    varied = [column for column in columns if not is_constant(column)]
    if table.has_header:
        likely = [column for column in varied if column.is_named("row number")]
        needed = _ROLE_COUNT - bool(table.named("user"))
    else:
        likely = varied[:1] if len(table) >= HANDFUL else []
        needed = _ROLE_COUNT
    if len(varied) <= needed:
        return []
    return [column for column in likely if _numbers_rows(column)]


def _numbers_rows(column: Sample) -> bool:
    """Return whether a column has whole numbers that all differ, or that mostly count up by one.

    The second kind starts again wherever several tables were pasted together.
    """
    steps = np.diff(column.numbers[column.codes])
    counts_up = np.count_nonzero(steps == 1) > len(steps) / 2
    are_whole = column.is_numeric and not column.has_fractions
    return are_whole and (column.is_unique or bool(counts_up))
