"""The users × items table as a picture, and what a few of PureSVD's factors make of it.

With R the table (0 where a rating is missing) and Q the item factors, the reconstruction is R Q Qᵀ. A table that is
larger than the picture has neighboring rows and columns merged into their mean: A R B, and (A R Q)(Qᵀ B).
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
_ROWS, _COLUMNS = 120, 160
_MOST_GROUPS, _TASTE_FACTORS = 4, 6


@dataclass(frozen=True)
class RatingTable:
    """`users` and `items` are the positions in the picture's order, and `cells` is rows × columns.

    `by_row` (rows × factors) and `by_column` (factors × columns) rebuild the cells. `held` is, for 1, 2, … factors,
    the share of the whole table's sum of squares that they hold. `groups` has each taste group's `name`, and the
    `row` and the `column` at which it ends.
    """

    users: Ints
    items: Ints
    cells: Floats
    filled: float
    by_row: Floats
    by_column: Floats
    held: Floats
    groups: pd.DataFrame

    @property
    def is_merged(self) -> bool:
        return self.cells.shape != (len(self.users), len(self.items))

    def rebuilt(self, factors: int) -> Floats:
        return self.by_row[:, :factors] @ self.by_column[:factors]


def fits_the_picture(data: Dataset) -> bool:
    return len(data.users) <= _ROWS and len(data.items) <= _COLUMNS


def _merging(positions: Ints, size: int, most: int) -> "sparse.csr_array[Any]":
    """Bins × `size`: the matrix that averages `positions`, in their order, into at most `most` bins."""
    count = min(most, len(positions))
    bins = np.arange(len(positions)) * count // len(positions)
    return sparse.csr_array((1 / np.bincount(bins)[bins], (bins, positions)), shape=(count, size))


def _taste_groups(data: Dataset, users: Ints, tastes: Floats) -> tuple[Ints, Ints]:
    """A group for each of `users`, by k-means on the directions of their `tastes`, and one for every item.

    An item joins the group that gives it the largest share of its choices.
    """
    from sklearn.cluster import (
        KMeans,  # It takes a second to load, which no other page should wait for.
    )

    directions = (tastes / np.maximum(np.linalg.norm(tastes, axis=1, keepdims=True), 1e-12)).round(
        5
    )
    count = min(_MOST_GROUPS, round(np.sqrt(len(users))), len(np.unique(directions[:1000], axis=0)))
    groups = pd.factorize(KMeans(count, n_init=3, random_state=0).fit_predict(directions))[0]
    choices = np.array(
        [
            np.bincount(
                data.by_user.take(users[groups == group]).columns, minlength=len(data.items)
            )
            for group in range(groups.max() + 1)
        ]
    )
    return groups, (choices / np.maximum(choices.sum(axis=1, keepdims=True), 1)).argmax(axis=0)


@cached
def rating_table(data: Dataset, by_taste: bool, whole: bool) -> RatingTable:
    """The whole table, or as much as fits the picture: the most-rated items, and users of every level of activity."""
    users = most_active(data, "user")
    if not whole and len(users) > _ROWS:
        users = users[np.linspace(0, len(users) - 1, _ROWS).astype(int)]
    items = most_active(data, "item", len(data.items) if whole else _COLUMNS)
    model = fit(f"puresvd:factors={MOST_FACTORS}", data).model
    item_factors = model.vectors("item")
    user_factors = model.vectors("user")
    ratings = data.by_user.to_scipy()
    ends = []
    if by_taste and user_factors.size:
        of_users, of_items = _taste_groups(data, users, user_factors[users, :_TASTE_FACTORS])
        present, numbered = np.unique(of_items[items], return_inverse=True)
        ends = [
            (name, np.mean(of_users <= group), np.mean(of_items[items] <= group))
            for group, name in zip(present, group_names(data, "item", items, numbered), strict=True)
        ]
        users, items = (
            users[np.argsort(of_users, kind="stable")],
            items[np.argsort(of_items[items], kind="stable")],
        )
    rows, columns = (
        _merging(users, len(data.users), _ROWS),
        _merging(items, len(data.items), _COLUMNS).T,
    )
    cells = (rows @ ratings @ columns).toarray()
    groups = pd.DataFrame(ends, columns=["name", "row", "column"])
    return RatingTable(
        users,
        items,
        cells,
        float(data.by_user.take(users).overlaps(items).sum() / (len(users) * len(items))),
        rows @ user_factors,
        item_factors.T @ columns,
        np.cumsum((user_factors.astype(float) ** 2).sum(axis=0))
        / ((data.by_user.values**2).sum() or 1),
        groups.assign(row=groups["row"] * cells.shape[0], column=groups["column"] * cells.shape[1]),
    )
