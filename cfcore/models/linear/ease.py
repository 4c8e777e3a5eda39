"""EASE: a weight from each item to each other item, learned by ridge regression.

    G = XᵀX,   P = (G + λI)⁻¹,   B_ij = −P_ij / P_jj,   B_jj = 0,   scores = X B

That needs a number for each pair of items. So on a large catalogue, each item i is predicted from
only the k items J with the largest G[j, i] / √(G[j, j] + λ):

    B[J, i] = (G[J, J] + λI)⁻¹ G[J, i]

Harald Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019. The normalization is
that of Park et al., "Why is Normalization Necessary for Linear Recommenders?", SIGIR 2025.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import rating_counts
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Model, Weights, learned
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.cost import pair_count, seconds_on_all_cores
from cfcore.models.decay import HistorySum
from cfcore.models.knn.neighbor_graph import largest_products, search_nanoseconds
from cfcore.models.knn.weighing import DOT
from cfcore.models.linalg.gram_inverse import RegularizedGram, inversion_nanoseconds
from cfcore.models.linalg.local_ridge import BATCH_BYTES, local_ridge
from cfcore.models.linear.weights import StoredWeightsModel, rows_at
from cfcore.models.penalty import RankerSettings
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved

# The dense inverse grows with the cube of the items, and takes about ten seconds at this many.
MOST_ITEMS_FOR_ALL = 12_000
_AUTO_NEIGHBORS = 300
_AUTO_REGULARIZATION = 500  # λ for an X whose entries are all 1. It grows with their square.
# A large catalogue is normalized if its items have fewer ratings than this on average.
_SPARSE_BELOW = 100
# The values for such data, which were chosen on validation data from Gowalla and Yelp.
_NORMALIZED = {"dropout": 0.6, "beta": 0.3, "alpha": 0.2}
_NORMALIZED_REGULARIZATION = 20

_FEWER_NEIGHBORS = f"{SMALLER_DATA}, or use fewer neighbors."
_BYTES_PER_RATING = 60
_BYTES_PER_WEIGHT = 50
# The nanoseconds on one core for an item's regression, per k³, and for one batch's pass over G,
# per product.
_SOLVING_NANOSECONDS = 0.015
_PASS_NANOSECONDS = 0.5


def _normalization_param(label: str, help: str, steps: tuple[float, ...]) -> Any:
    """Declare one of the three parameters of the normalization, which is off where all are 0."""
    auto_help = "Auto is 0, except on a large and sparse catalogue."
    return param(
        None,
        label,
        f"{help} {auto_help}",
        limits=(0.0, 0.99),
        steps=steps,
        unset="auto",
        is_extra=True,
    )


@dataclass(frozen=True, kw_only=True)
class Ease(HistorySum, RankerSettings):
    """The settings of EASE: λ, how ratings become the entries of X, and how many weights it has."""

    capabilities = ITEM_TO_ITEM

    regularization: float | None = param(
        None,
        "Regularization",
        "Keeps the item-to-item weights small. Auto is 500 times the mean square of the values, "
        "or 20 times on a large and sparse catalogue.",
        limits=(1e-40, 1e40),
        steps=(10, 30, 100, 300, 1000, 3000, 10000, 30000, 100000),
        unset="auto",
        is_prominent=True,
    )
    binary: bool = param(
        False, "Ignore rating values", "Count every rating as 1.", on_implicit=(False, True)
    )
    emphasis: float = param(
        1.0,
        "Emphasis on high ratings",
        "Raises the ratings to this power, so that favourites count for more. 1 is plain EASE.",
        limits=(0.1, 10.0),
        steps=(1, 1.5, 2, 3),
        when=lambda settings: not settings.binary,
        on_implicit=(1.0,),
    )
    neighbors: int | None = param(
        None,
        "Neighbors",
        "How many items each item is predicted from. "
        "Auto is all of them up to 12,000 items, and 300 beyond.",
        limits=(1, 10**9),
        steps=(10, 20, 50, 100, 200, 300, 500),
        unset="auto",
        is_extra=True,
    )
    dropout: float | None = _normalization_param(
        "Dropout (p)", "Regularizes popular items more.", (0, 0.2, 0.4, 0.6, 0.8)
    )
    beta: float | None = _normalization_param(
        "Activity power (β)", "Lets users with many items count less.", (0, 0.1, 0.2, 0.3, 0.5)
    )
    alpha: float | None = _normalization_param(
        "Popularity power (α)", "Shifts weight toward rare items.", (0, 0.1, 0.2, 0.3, 0.5)
    )

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """Return what λ comes to and, on a large catalogue, the other settings left at `auto`."""
        return self._auto_values(data, is_large=len(data.items) > MOST_ITEMS_FOR_ALL)

    def as_on_large_catalogue(self, data: Dataset) -> "Ease":
        """Return these settings with the values that `auto` would have if the data were large."""
        values: dict[str, Any] = dict.fromkeys(_NORMALIZED, 0.0)
        values |= self._auto_values(data, is_large=True)
        return replace(self, **values)

    def _auto_values(self, data: Dataset, is_large: bool) -> dict[str, float]:
        """Return the values of the settings left at `auto`, except those of plain dense EASE."""
        values: dict[str, float] = {}
        regularization = _AUTO_REGULARIZATION
        if is_large:
            values["neighbors"] = _AUTO_NEIGHBORS
        if is_large and _is_sparse(data):
            values |= _NORMALIZED
            regularization = _NORMALIZED_REGULARIZATION
        if self.regularization is None:
            scaled = regularization * self._mean_square(data)
            values["regularization"] = scaled or 1.0  # λ must be positive, even if all of X is 0.
        return {name: value for name, value in values.items() if getattr(self, name) is None}

    def _mean_square(self, data: Dataset) -> float:
        """Return the mean square of the entries of X."""
        if self.binary:
            return 1.0
        return (
            data.mean_square if self.emphasis == 1 else _emphasized_mean_square(data, self.emphasis)
        )

    def neighbors_on(self, data: Dataset) -> int | None:
        """Return how many items each item is predicted from, or None if that is all the others."""
        neighbors = self.neighbors
        if neighbors is None and len(data.items) > MOST_ITEMS_FOR_ALL:
            neighbors = _AUTO_NEIGHBORS
        return neighbors if neighbors and neighbors < len(data.items) - 1 else None

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the inverse takes, or else the regressions of all items."""
        k = self.neighbors_on(data)
        if k is None:
            return seconds_on_all_cores(inversion_nanoseconds(data.by_user))
        item_count = len(data.items)
        products = pair_count(data, "item")
        usual_k = min(k, products / item_count)  # On sparse data, few items have k neighbors.
        bytes_per_item = 2 * k**2  # One triangle of a k × k matrix in float32.
        batch_count = 1 + bytes_per_item * item_count / BATCH_BYTES
        solving = _SOLVING_NANOSECONDS * item_count * usual_k**3
        passes = _PASS_NANOSECONDS * batch_count * products
        return seconds_on_all_cores(search_nanoseconds(data, "item", DOT) + solving + passes)

    def fit(self, data: Dataset) -> Model:
        """Learn the weights, and return the model."""
        return _EaseModel(data, self)

    def inputs(self, data: Dataset, ratings: Rows) -> Rows:
        """Return ratings as the regression's inputs X. Emphasis keeps the largest as it is."""
        if self.binary:
            return ratings.with_values(np.ones(len(ratings.values)))
        if self.emphasis == 1:
            return ratings
        distinct_ratings = rating_counts(data)[0]
        largest = float(np.abs(distinct_ratings).max()) or 1.0
        values = ratings.values
        return ratings.with_values(
            np.sign(values) * largest * np.abs(values / largest) ** self.emphasis
        )


def _is_sparse(data: Dataset) -> bool:
    """Return whether the items have so few ratings that EASE gains from normalization."""
    return bool(len(data) < _SPARSE_BELOW * np.count_nonzero(data.popularity))


@cached
def _emphasized_mean_square(data: Dataset, emphasis: float) -> float:
    """Return the mean square of the ratings, as EASE takes them under this emphasis."""
    return float(np.square(Ease(emphasis=emphasis).inputs(data, data.by_user).values).mean())


@learned
def _weights(data: Dataset, settings: Ease) -> Weights:
    """Return EASE's items × items weights B, dense or sparse.

    The normalization weights each user by n_u^−β in G, adds p/(1−p) · n_j to item j's ridge, and
    multiplies B[j, i] by (n_j / n_i)^α. A larger ridge is the same as a smaller column of X.
    """
    regularization = cast(float, settings.regularization)
    dropout = settings.dropout or 0
    item_counts = np.maximum(data.popularity, 1.0)
    item_scales = (1 + dropout / (1 - dropout) * item_counts / regularization) ** -0.5
    user_scales = np.maximum(data.by_user.lengths, 1.0) ** (-(settings.beta or 0) / 2)
    gram = RegularizedGram(
        by_row=_scaled(settings.inputs(data, data.by_user), user_scales, item_scales),
        by_column=_scaled(settings.inputs(data, data.by_item), item_scales, user_scales),
        regularization=regularization,
    )
    source_scales = item_scales * item_counts ** (settings.alpha or 0)
    k = settings.neighbors_on(data)
    try:
        if k is None:
            return _from_all_items(gram, source_scales)
        return _scaled(_from_neighbors(gram, k), source_scales, 1 / source_scales)
    except np.linalg.LinAlgError:
        message = "EASE's regularization is too small for these ratings. Raise it."
        raise InputError(message) from None


def _scaled(matrix: Rows, row_scales: Floats, column_scales: Floats) -> Rows:
    """Return a matrix with each entry multiplied by the scales of its row and of its column."""
    if (row_scales == 1).all() and (column_scales == 1).all():
        return matrix
    scales = matrix.repeat_per_entry(row_scales) * column_scales[matrix.columns]
    return matrix.with_values(matrix.values * scales)


def _from_all_items(gram: RegularizedGram, source_scales: Floats) -> Floats:
    """Return the dense B_ji = −P_ji / P_ii, times the `source_scales` of j over those of i."""
    with reserved(gram.bytes_to_invert, "EASE on all items", _FEWER_NEIGHBORS):
        weights = gram.scaled_inverse()  # The scale cancels in the division.
        weights /= -weights.diagonal() * source_scales.astype(weights.dtype)
        if (source_scales != 1).any():
            weights *= source_scales.astype(weights.dtype)[:, None]
        np.fill_diagonal(weights, 0)
        return weights.astype(np.float32, copy=False)


def _from_neighbors(gram: RegularizedGram, k: int) -> Rows:
    """Return the sparse B, in which each item is predicted from up to k co-rated items."""
    by_item = gram.by_column
    lengths = np.sqrt(by_item.with_values(by_item.values**2).sums() + gram.regularization)
    nearest = largest_products(by_item, np.ones(by_item.height), gram.by_row, 1 / lengths, k)
    needed = BATCH_BYTES + _BYTES_PER_RATING * len(by_item.values)
    needed += _BYTES_PER_WEIGHT * len(nearest.values)
    with reserved(needed, "EASE", _FEWER_NEIGHBORS):
        targets = nearest.with_values(nearest.values * lengths[nearest.columns])
        return local_ridge(gram.by_row, targets, gram.regularization).transposed()


class _EaseModel(StoredWeightsModel):
    """Fitted EASE, whose neighbors of an item are those that add most to its score."""

    formula = r"\sum_j x_{uj}\,B_{ji}"

    def __init__(self, data: Dataset, settings: Ease) -> None:
        super().__init__(data, _weights(data, settings))
        self.settings = settings

    def inputs(self, history: Rows) -> Rows:
        """Return histories as the regression's inputs X, which are users × items."""
        return self.settings.inputs(self.data, history)

    @cached_property
    def _by_target(self) -> Weights:
        """The transpose of the weights, which has a row for each item that is scored."""
        if isinstance(self.weights, Rows):
            return _sparse_by_target(self.data, self.settings.for_fit())
        return self.weights.T

    def item_neighbor_weights(self, items: Ints) -> Weights:
        """Return, for each of these items, what one unit of each item adds to its score.

        These are columns of B, whereas `item_weights` returns its rows.
        """
        return rows_at(self._by_target, items)


@cached
def _sparse_by_target(data: Dataset, settings: Ease) -> Rows:
    """Return the transpose of EASE's sparse weights."""
    return cast(Rows, _weights(data, settings)).transposed()
