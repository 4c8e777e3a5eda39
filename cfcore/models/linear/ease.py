"""EASE (Steck 2019): P = (XᵀX + λI)⁻¹, B_ij = −P_ij / P_jj with a zero diagonal, and scores = X B."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from cfcore.data.dataset import Dataset, Kind
from cfcore.data.statistics import rating_counts
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Model, Queries, learned
from cfcore.models.cost import Cost, pair_count
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.linalg.inverse import invert_in_place
from cfcore.models.linalg.products import dense_product, gram_matrix
from cfcore.models.penalty import RankerSettings
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks

MAX_ITEMS = 20_000
_ALTERNATIVES = f"{SMALLER_DATA}, or use graph, puresvd, ials or rp3beta."


@dataclass(frozen=True, kw_only=True)
class Ease(RankerSettings):
    regularization: float | None = param(
        None,
        "Regularization",
        "Keeps the item-to-item weights small. Auto is 500 times the mean square of the values.",
        limits=(1e-40, 1e40),
        steps=(10, 30, 100, 300, 1000, 3000, 10000, 30000, 100000),
        unset="auto",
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

    def auto_values(self, data: Dataset) -> dict[str, float]:
        return (
            {}
            if self.regularization
            else {"regularization": 500 * _squares(data, self) / len(data) or 1.0}
        )

    def cost(self, data: Dataset) -> Cost:
        items = len(data.items) if len(data.items) <= MAX_ITEMS else 0  # A refusal is quick.
        inverting = 0.4 * items * len(data) if _has_few_users(data) else 0.02 * items**3
        fit = inverting + 15 * items**2 + 2 * pair_count(data, "item") * (items > 0)
        return Cost.of(data, fit, 0.25 * items * len(data) / len(data.users))

    def fit(self, data: Dataset) -> Model:
        if len(data.items) > MAX_ITEMS:
            raise InputError(
                f"EASE holds a weight for every pair of items, and takes at most {MAX_ITEMS:,} items; "
                f"this data has {len(data.items):,}. {_ALTERNATIVES}"
            )
        return self.penalized(_EaseModel(data, self))

    def inputs(self, data: Dataset, ratings: Rows) -> Rows:
        """The rows of X for some ratings. Emphasis leaves the data's largest rating as it is."""
        if self.binary:
            return ratings.with_values(np.ones(len(ratings.values)))
        if self.emphasis == 1:
            return ratings
        largest = float(np.abs(rating_counts(data)[0]).max()) or 1.0
        return ratings.with_values(
            np.sign(ratings.values) * largest * np.abs(ratings.values / largest) ** self.emphasis
        )


@learned
def _weights(data: Dataset, settings: Ease) -> Floats:
    precision = _precision(data, settings)
    square = len(data.items) ** 2 * (4 if precision is np.float32 else 12)
    with reserved(
        1.1 * square + 24 * len(data.users) * len(data.items) * _has_few_users(data),
        "EASE",
        _ALTERNATIVES,
    ):
        return _solved(data, settings, precision)


def _solved(data: Dataset, settings: Ease, precision: type[np.floating]) -> Floats:
    """B, worked out in place in one items × items array."""
    by_user, by_item = settings.inputs(data, data.by_user), settings.inputs(data, data.by_item)
    regularization = cast(float, settings.regularization)
    try:
        if _has_few_users(data):
            matrix = _inverse_through_users(by_user, by_item, regularization, precision)
        else:
            matrix = _inverse(by_item, by_user, regularization, precision)
    except np.linalg.LinAlgError:
        raise InputError(
            "EASE's regularization is too small for these ratings. Raise it."
        ) from None
    matrix /= -matrix.diagonal()
    np.fill_diagonal(matrix, 0)
    return matrix.astype(np.float32, copy=False)


def _inverse(
    rows: Rows, columns: Rows, regularization: float, precision: type[np.floating]
) -> Floats:
    """(A Aᵀ + λI)⁻¹, for an A that is given both by rows and by columns."""
    matrix = gram_matrix(rows, columns, precision)
    matrix.flat[:: len(matrix) + 1] += regularization
    invert_in_place(matrix)
    return matrix


def _has_few_users(data: Dataset) -> bool:
    return 8 * len(data.users) <= len(data.items)


def _inverse_through_users(
    by_user: Rows, by_item: Rows, regularization: float, precision: type[np.floating]
) -> Floats:
    """λP = I − Xᵀ (X Xᵀ + λI)⁻¹ X (Woodbury), which inverts only users × users. The factor λ cancels in B."""
    inverse, items = (
        _inverse(by_user, by_item, regularization, np.float64),
        by_item.to_scipy().astype(np.float64),
    )
    left, right = items.astype(precision), np.ascontiguousarray(-(items @ inverse).T, precision)
    matrix = np.empty((by_item.height, by_item.height), precision)

    def fill(first: int, last: int) -> None:
        matrix[first:last] = left[first:last] @ right

    in_blocks(fill, len(matrix), 256, "Inverting")
    matrix.flat[:: len(matrix) + 1] += 1
    if matrix.diagonal().min() < 1e-10:  # The subtraction has left little but rounding error.
        raise np.linalg.LinAlgError
    return matrix


@cached
def _squares(data: Dataset, settings: Ease) -> float:
    return float(np.square(settings.inputs(data, data.by_user).values).sum())


def _precision(data: Dataset, settings: Ease) -> type[np.floating]:
    """float32, which is twice as fast, where the trace over λ shows that the matrix is well conditioned."""
    return (
        np.float32
        if _squares(data, settings) / cast(float, settings.regularization) < 2e4
        else np.float64
    )


class _EaseModel(Model):
    def __init__(self, data: Dataset, settings: Ease) -> None:
        super().__init__(data)
        self.settings, self.weights = settings, _weights(data, settings)

    @property
    def block_size(self) -> int:
        return min(super().block_size, 256)

    def inputs(self, history: Rows) -> Rows:
        return self.settings.inputs(self.data, history)

    def scores(self, queries: Queries) -> Floats:
        return dense_product(self.inputs(queries.history), self.weights)

    def explain(self, query: Queries, item: int) -> Explanation:
        inputs = self.inputs(query.history).values
        weights = self.weights[query.history.columns, item].astype(float)
        return from_rated_items(r"\sum_j x_{uj}\,B_{ji}", self.data, query.history, inputs, weights)

    def closeness(self, kind: Kind, position: int) -> tuple[Floats, Floats] | None:
        return (self.weights[:, position].astype(float),) * 2 if kind == "item" else None
