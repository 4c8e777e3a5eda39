"""Keeping the part of the data that is dense enough to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.params import Settings, param
from cfcore.runtime.cache import cached

SPARSE_FROM = 0.995  # From this sparsity on, neighborhoods have little to work with.


def _minimum_param(kind: str) -> int:
    """Declare the setting for the fewest ratings that a user or an item (the `kind`) may have."""
    return param(
        1,
        f"Minimum ratings per {kind}",
        f"{kind.title()}s with fewer are left out.",
        limits=(1, 10**9),
        steps=(1, 2, 3, 5, 10, 20, 50, 100),
        of_one_data_set=True,
    )


@dataclass(frozen=True, kw_only=True)
class Filters(Settings):
    """The settings that leave out sparse users, sparse items and low ratings.

    Attributes:
        min_user_ratings: Users with fewer ratings are left out.
        min_item_ratings: Items with fewer ratings are left out.
        liked_from: If this is set, only ratings of at least this value are kept, as implicit data.
    """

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
        """Return the filtered data, which is `data` itself if no filter is set."""
        return data if self == Filters() else _filtered(data, self)


@cached
def _filtered(data: Dataset, filters: Filters) -> Dataset:
    """Return the largest part of the data in which all ratings, users and items pass the filters.

    This raises an `InputError` if nothing is left.
    """
    ratings = data.by_user
    users = ratings.row_indices
    items = ratings.columns
    keep = np.ones(len(data), bool)
    if filters.liked_from is not None:
        keep = ratings.values >= filters.liked_from
    if not keep.any():
        raise InputError(
            f"No rating reaches {filters.liked_from:g}: the highest is {data.scale[1]:g}. "
            "Lower liked_from."
        )
    # Dropping an item can leave a user short, and the other way round, so this is repeated until
    # nothing changes.
    while keep.any():
        user_counts = np.bincount(users[keep], minlength=ratings.height)
        item_counts = np.bincount(items[keep], minlength=ratings.width)
        passes = user_counts[users] >= filters.min_user_ratings
        passes &= item_counts[items] >= filters.min_item_ratings
        if passes[keep].all():
            return _as_likes(data.where(keep), filters.liked_from).without_unused()
        keep &= passes
    raise InputError("The filters leave no ratings. Lower their minimums.")


def _as_likes(data: Dataset, liked_from: float | None) -> Dataset:
    """Return the events rated at least `liked_from` as implicit data. None changes nothing.

    An earlier, lower rating of a pair that is liked in the end is dropped, since it was no like.
    """
    if liked_from is None:
        return data
    likes = data.events.where(data.events.by_user.values >= liked_from)
    ones = likes.by_user.with_values(np.ones(len(likes)))
    events = replace(likes, by_user=ones)
    return replace(data, events=events, scale=(1.0, 1.0), implicit=True, has_stated_scale=False)
