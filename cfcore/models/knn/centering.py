"""The offsets and units that neighborhood models take off ratings before a vote, and put back after it."""

import numpy as np

from cfcore.data.dataset import Dataset, Kind
from cfcore.data.scales import above_middle
from cfcore.models.biases import item_biases, minus, user_biases
from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.cache import cached

# The centers that are put back after the vote. `none` takes nothing off, and `middle` leaves votes as a plain sum.
WITH_OFFSET = "mean", "zscore", "baseline"


def offsets_and_units(
    data: Dataset, kind: Kind, ratings: Rows, center: str
) -> tuple[Floats, Floats]:
    """Each row's own part of the offset, and its unit."""
    offsets, units = np.zeros(ratings.height), np.ones(ratings.height)
    if center == "baseline":
        offsets[:] = data.mean + (
            user_biases(data, ratings) if kind == "user" else item_biases(data)
        )
    elif center in WITH_OFFSET:
        offsets[:] = ratings.means(data.mean)
    if center == "zscore":
        squares = minus(ratings, ratings.repeat_per_entry(offsets)).values ** 2
        spreads = np.sqrt(ratings.with_values(squares).means(0))
        units[:] = np.where(spreads > 0, spreads, data.by_user.values.std() or 1)
    return frozen(offsets), frozen(units)


@cached
def known_offsets_and_units(data: Dataset, kind: Kind, center: str) -> tuple[Floats, Floats]:
    return offsets_and_units(data, kind, data.rows(kind), center)


def column_offsets(data: Dataset, kind: Kind, by_column: Rows, center: str) -> Floats:
    """The columns' part of the offset, which only the baseline has."""
    if center != "baseline":
        return frozen(np.zeros(by_column.height))
    return frozen(item_biases(data) if kind == "user" else user_biases(data, by_column))


def deviations(data: Dataset, kind: Kind, by_column: Rows, center: str) -> Rows:
    """(r − offset) / unit for ratings that are listed by column, and given by known rows."""
    if center == "none":
        return by_column
    if center == "middle":
        return by_column.with_values(above_middle(by_column.values, data.scale))
    offsets, units = known_offsets_and_units(data, kind, center)
    shared = by_column.repeat_per_entry(column_offsets(data, kind, by_column, center))
    centered = minus(by_column, offsets[by_column.columns] + shared)
    return (
        centered.with_values(centered.values / units[by_column.columns])
        if center == "zscore"
        else centered
    )
