"""The offsets and units that kNN takes off ratings before a vote, and puts back after it.

A row is what has neighbors, a user or an item, and a column is one of the other kind.
"""

import numpy as np

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.scales import above_middle
from cfcore.models.biases import item_biases, minus, user_biases
from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.cache import cached

# The centers that are put back after the vote. Of the others, `none` takes nothing off, and
# `middle` leaves the votes as a plain sum.
WITH_OFFSET = "mean", "zscore", "baseline"


def offsets_and_units(
    data: Dataset, kind: Kind, ratings: Rows, center: str
) -> tuple[Floats, Floats]:
    """Return the offset and the unit of each row of `ratings`, which are users or items by `kind`.

    The offset is the row's mean, or its part of the baseline, or 0, as `center` says. The unit is
    the row's standard deviation for a z-score, and otherwise 1.
    """
    offsets = np.zeros(ratings.height)
    if center == "baseline":
        biases = user_biases(data, ratings) if kind == "user" else item_biases(data)
        offsets[:] = data.mean + biases
    elif center in WITH_OFFSET:
        offsets[:] = ratings.means(data.mean)
    units = np.ones(ratings.height)
    if center == "zscore":
        squares = minus(ratings, ratings.repeat_per_entry(offsets)).values ** 2
        spreads = np.sqrt(ratings.with_values(squares).means(0))
        overall_spread = data.by_user.values.std() or 1  # For rows whose ratings are all alike.
        units[:] = np.where(spreads > 0, spreads, overall_spread)
    return frozen(offsets), frozen(units)


@cached
def known_offsets_and_units(data: Dataset, kind: Kind, center: str) -> tuple[Floats, Floats]:
    """Return the offset and the unit of each of the data's own users, or of each of its items.

    A rating is centered as (rating − offset) / unit, in the way that `center` names.
    """
    return offsets_and_units(data, kind, data.rows(kind), center)


def column_offsets(data: Dataset, kind: Kind, by_column: Rows, center: str) -> Floats:
    """Return each column's part of the offset: its bias for the baseline, and otherwise 0.

    `kind` is that of the rows, and `by_column` has the ratings as columns × rows. The columns are
    items if `kind` is "user", and otherwise users.
    """
    if center != "baseline":
        return frozen(np.zeros(by_column.height))
    return frozen(item_biases(data) if kind == "user" else user_biases(data, by_column))


def deviations(data: Dataset, kind: Kind, by_column: Rows, center: str) -> Rows:
    """Return (rating − offset) / unit for each rating, which is what it votes with.

    `by_column` is columns × rows, where the rows are the data's own users or items, by `kind`.
    """
    if center == "none":
        return by_column
    if center == "middle":
        return by_column.with_values(above_middle(by_column.values, data.scale))
    row_offsets, units = known_offsets_and_units(data, kind, center)
    column_parts = by_column.repeat_per_entry(column_offsets(data, kind, by_column, center))
    centered = minus(by_column, row_offsets[by_column.columns] + column_parts)
    if center == "zscore":
        return centered.with_values(centered.values / units[by_column.columns])
    return centered
