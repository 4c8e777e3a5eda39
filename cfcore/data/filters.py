"""Keeping the part of the data that is dense enough to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.params import Settings, param
from cfcore.runtime.cache import cached

SPARSE_FROM = 0.995  # From this sparsity on, neighborhoods have little to work with.


def _minimum_param(kind: str) -> int:
    label, help = f"Minimum ratings per {kind}", f"{kind.title()}s with fewer are left out."
    return param(
        1, label, help, limits=(1, 10**9), steps=(1, 2, 3, 5, 10, 20, 50, 100), of_one_data_set=True
    )


@dataclass(frozen=True, kw_only=True)
class Filters(Settings):
    min_user_ratings: int = _minimum_param("user")
    min_item_ratings: int = _minimum_param("item")
    liked_from: float | None = param(
        None,
        "Keep only likes, from",
        "Keeps the ratings of at least this value, as implicit data.",
        unset="off",
        on_implicit=(None,),
        of_one_data_set=True,
    )

    def apply(self, data: Dataset) -> Dataset:
        return data if self == Filters() else _filtered(data, self)


@cached
def _filtered(data: Dataset, filters: Filters) -> Dataset:
    ratings = data.by_user
    users, items = ratings.row_indices, ratings.columns
    keep = (
        np.ones(len(data), bool)
        if filters.liked_from is None
        else ratings.values >= filters.liked_from
    )
    if not keep.any():
        raise InputError(
            f"No rating reaches {filters.liked_from:g}: the highest is {data.scale[1]:g}. Lower liked_from."
        )
    # Dropping an item can leave a user short, and the other way round, so repeat until nothing changes.
    while keep.any():
        enough = (
            np.bincount(users[keep], minlength=ratings.height)[users] >= filters.min_user_ratings
        )
        enough &= (
            np.bincount(items[keep], minlength=ratings.width)[items] >= filters.min_item_ratings
        )
        if enough[keep].all():
            return _likes(data.where(keep), filters.liked_from).without_unused()
        keep &= enough
    raise InputError("The filters leave no ratings. Lower their minimums.")


def _likes(data: Dataset, liked_from: float | None) -> Dataset:
    """As implicit data. An earlier, lower rating of a pair that is liked now was no like at its time."""
    if liked_from is None:
        return data
    events = data.events.where(data.events.by_user.values >= liked_from)
    ones = replace(events, by_user=events.by_user.with_values(np.ones(len(events))))
    return replace(data, events=ones, scale=(1.0, 1.0), implicit=True, has_stated_scale=False)
