"""EASE (Steck 2019): P = (XᵀX + λI)⁻¹, B_ij = −P_ij / P_jj with a zero diagonal, and scores = X B."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cfcore.data.dataset import Dataset, Kind
from cfcore.data.statistics import rating_counts
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Model, Queries
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.linalg.inverse import invert_in_place
from cfcore.models.linalg.products import add_sparse_product, dense_product
from cfcore.models.penalty import RankerSettings
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import require_memory
from cfcore.runtime.threads import in_blocks

MAX_ITEMS = 20_000
_ALTERNATIVES = f"{SMALLER_DATA}, or use puresvd, ials or rp3beta."


@dataclass(frozen=True, kw_only=True)
class Ease(RankerSettings):
    regularization: float | None = param(
        None,
        "Regularization",
        "Keeps the item-to-item weights small. Auto is 500 times the mean square of the values.",
        limits=(1e-6, 1e15),
        steps=(10, 30, 100, 300, 1000, 3000, 10000, 30000, 100000),
        unset="auto",
    )
    binary: bool = param(False, "Ignore rating values", "Count every rating as 1.", on_implicit=(False, True))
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
        squares = float(np.square(self.inputs(data.by_user, _largest(data)).values).sum())
        return {} if self.regularization else {"regularization": 500 * squares / len(data) or 1.0}

    def fit(self, data: Dataset) -> Model:
        if len(data.items) > MAX_ITEMS:
            raise InputError(
                f"EASE holds a weight for every pair of items, and takes at most {MAX_ITEMS:,} items; "
                f"this data has {len(data.items):,}. {_ALTERNATIVES}"
            )
        return self.penalized(_ItemWeights(data, self))

    def inputs(self, ratings: Rows, largest: float) -> Rows:
        """The rows of X. Emphasis leaves the `largest` rating as it is."""
        if self.binary:
            return ratings.with_values(np.ones(len(ratings.values)))
        if self.emphasis == 1:
            return ratings
        return ratings.with_values(
            np.sign(ratings.values) * largest * np.abs(ratings.values / largest) ** self.emphasis
        )


def _largest(data: Dataset) -> float:
    return float(np.abs(rating_counts(data)[0]).max()) or 1.0


@cached
def _weights(data: Dataset, settings: Ease) -> Floats:
    by_user, by_item = (settings.inputs(rows, _largest(data)) for rows in (data.by_user, data.by_item))
    size, squares = len(data.items), float(np.square(by_user.values).sum())
    regularization = settings.regularization or settings.auto_values(data)["regularization"]
    # The trace bounds the largest eigenvalue, and so the condition number. float32 is twice as fast.
    precision = np.dtype(np.float32 if squares / regularization < 2e4 else np.float64)
    require_memory(size * size * (4 if precision == np.float32 else 12) * 1.1, "EASE", _ALTERNATIVES)
    matrix = np.zeros((size, size), precision)
    in_blocks(
        lambda first, last: add_sparse_product(by_item.between(first, last), by_user, matrix[first:last]),
        size,
        64,
        "Counting co-ratings",
    )
    matrix.flat[:: size + 1] += regularization
    try:
        invert_in_place(matrix)
    except np.linalg.LinAlgError:
        raise InputError("EASE's regularization is too small for these ratings. Raise it.") from None
    matrix /= -matrix.diagonal()
    np.fill_diagonal(matrix, 0)
    return matrix.astype(np.float32, copy=False)


class _ItemWeights(Model):
    def __init__(self, data: Dataset, settings: Ease) -> None:
        super().__init__(data)
        self.weights = _weights(data, replace(settings, popularity_penalty=0))
        self.inputs = partial(settings.inputs, largest=_largest(data))

    @property
    def block_size(self) -> int:
        return min(super().block_size, 256)

    def scores(self, queries: Queries) -> Floats:
        return dense_product(self.inputs(queries.history), self.weights)

    def explain(self, query: Queries, item: int) -> Explanation:
        history = query.history
        inputs, weights = (
            self.inputs(history).values,
            self.weights[history.columns, item].astype(float),
        )
        return from_rated_items(r"\sum_j x_{uj}\,B_{ji}", self.data, history, inputs, weights)

    def closeness(self, kind: Kind, position: int) -> Floats:
        return self.weights[:, position].astype(float) if kind == "item" else super().closeness(kind, position)
