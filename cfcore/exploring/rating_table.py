"""The users × items table as a picture, and what a few of PureSVD's factors make of it.

With R the table (0 where a rating is missing) and Q the item factors, the reconstruction is R Q Qᵀ.
A table that is larger than the picture has neighboring rows and columns merged into their mean:
with A and B as the matrices that average them, it shows A R B, and rebuilds (A R Q)(Qᵀ B).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.exploring.attributes import group_names
from cfcore.models.registry import fit
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached

MOST_FACTORS = 50
# The size of the picture in cells.
_ROWS = 120
_COLUMNS = 160
_MOST_GROUPS = 4
_TASTE_FACTORS = 6  # The strongest factors, by which users are grouped.
_KMEANS_STARTS = 3
_LEAST_LENGTH = 1e-12  # Avoids a division by 0 for a user whose factors are all 0.
_DIRECTION_DECIMALS = 5  # Directions that differ only by rounding should count as one.
_USERS_CHECKED = 1000  # There are no more groups than distinct directions among this many users.


@dataclass(frozen=True)
class RatingTable:
    """A picture of the ratings, with the factors that rebuild it.

    Attributes:
        users: The positions of the users, in the picture's order.
        items: The positions of the items, in the picture's order.
        cells: Rows × columns, each a rating or a mean of merged ones, in which missing ones are 0.
        filled: The share of these users' and items' pairs that have a rating.
        by_row: Rows × factors, with the user factors of each row of the picture.
        by_column: Factors × columns, with the item factors of each column of the picture.
        explained_shares: For 1, 2, … factors, the share of the whole table's sum of squares
            that they explain.
        groups: Each taste group's `name`, and the `row` and the `column` at which it ends.
    """

    users: Ints
    items: Ints
    cells: Floats
    filled: float
    by_row: Floats
    by_column: Floats
    explained_shares: Floats
    groups: pd.DataFrame

    @property
    def is_merged(self) -> bool:
        """Whether some cells stand for several users or items."""
        return self.cells.shape != (len(self.users), len(self.items))

    def rebuilt(self, factors: int) -> Floats:
        """Return the cells as that many of the strongest `factors` approximate them."""
        return self.by_row[:, :factors] @ self.by_column[:factors]


def fits_the_picture(data: Dataset) -> bool:
    """Return whether the picture has room for a row for each user and a column for each item."""
    return len(data.users) <= _ROWS and len(data.items) <= _COLUMNS


def _averaging_matrix(positions: Ints, size: int, most_bins: int) -> "sparse.csr_array[Any]":
    """Return the matrix, bins × `size`, that averages consecutive `positions` into bins."""
    bin_count = min(most_bins, len(positions))
    bins = np.arange(len(positions)) * bin_count // len(positions)
    weights = 1 / np.bincount(bins)[bins]
    return sparse.csr_array((weights, (bins, positions)), shape=(bin_count, size))


def _taste_groups(data: Dataset, users: Ints, tastes: Floats) -> tuple[Ints, Ints]:
    """Return a group for each of `users`, and one for every item of the data.

    Users are grouped by k-means on the directions of their `tastes`, which is users × factors. An
    item joins the group in whose ratings that item has the largest share.
    """
    # scikit-learn takes a second to load, which no other page should wait for.
    from sklearn.cluster import KMeans

    lengths = np.maximum(np.linalg.norm(tastes, axis=1, keepdims=True), _LEAST_LENGTH)
    directions = (tastes / lengths).round(_DIRECTION_DECIMALS)
    distinct_count = len(np.unique(directions[:_USERS_CHECKED], axis=0))
    group_count = min(_MOST_GROUPS, round(np.sqrt(len(users))), distinct_count)
    clusters = KMeans(group_count, n_init=_KMEANS_STARTS, random_state=0).fit_predict(directions)
    user_groups = pd.factorize(clusters)[0]  # Numbered in the order in which they first occur.
    counts_by_group = []
    for group in range(user_groups.max() + 1):
        chosen_items = data.by_user.take(users[user_groups == group]).columns
        counts_by_group.append(np.bincount(chosen_items, minlength=len(data.items)))
    counts = np.array(counts_by_group)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return user_groups, shares.argmax(axis=0)


def _sorted_by_taste(
    data: Dataset, users: Ints, items: Ints, tastes: Floats
) -> tuple[Ints, Ints, list[tuple[str, float, float]]]:
    """Return `users` and `items` sorted into groups by the users' `tastes`, and where those end.

    Each end has the group's name, and the shares of the users and of the items up to there.
    """
    user_groups, all_item_groups = _taste_groups(data, users, tastes)
    item_groups = all_item_groups[items]
    present_groups, renumbered = np.unique(item_groups, return_inverse=True)
    names = group_names(data, "item", items, renumbered)
    ends = [
        (name, float(np.mean(user_groups <= group)), float(np.mean(item_groups <= group)))
        for group, name in zip(present_groups, names, strict=True)
    ]
    sorted_users = users[np.argsort(user_groups, kind="stable")]
    sorted_items = items[np.argsort(item_groups, kind="stable")]
    return sorted_users, sorted_items, ends


@cached
def rating_table(data: Dataset, by_taste: bool, whole: bool) -> RatingTable:
    """Return a picture of the ratings, sorted by activity or, if `by_taste`, into taste groups.

    With `whole` it shows all users and items, merged where needed. Otherwise it shows as many as
    fit: the most-rated items, and users of every level of activity.
    """
    users = most_active(data, "user")
    if not whole and len(users) > _ROWS:
        users = users[np.linspace(0, len(users) - 1, _ROWS).astype(int)]
    items = most_active(data, "item", len(data.items) if whole else _COLUMNS)
    model = fit(f"puresvd:factors={MOST_FACTORS}", data).model
    item_factors = model.vectors("item")
    user_factors = model.vectors("user")
    ends: list[tuple[str, float, float]] = []
    if by_taste and user_factors.size:
        tastes = user_factors[users, :_TASTE_FACTORS]
        users, items, ends = _sorted_by_taste(data, users, items, tastes)

    merge_rows = _averaging_matrix(users, len(data.users), _ROWS)
    merge_columns = _averaging_matrix(items, len(data.items), _COLUMNS).T
    cells = (merge_rows @ data.by_user.to_scipy() @ merge_columns).toarray()
    groups = pd.DataFrame(ends, columns=["name", "row", "column"])
    groups["row"] *= cells.shape[0]
    groups["column"] *= cells.shape[1]
    rating_count = data.by_user.take(users).overlaps(items).sum()
    squares_by_factor = (user_factors.astype(float) ** 2).sum(axis=0)
    all_squares = (data.by_user.values**2).sum() or 1
    return RatingTable(
        users=users,
        items=items,
        cells=cells,
        filled=float(rating_count / (len(users) * len(items))),
        by_row=merge_rows @ user_factors,
        by_column=item_factors.T @ merge_columns,
        explained_shares=np.cumsum(squares_by_factor) / all_squares,
        groups=groups,
    )
