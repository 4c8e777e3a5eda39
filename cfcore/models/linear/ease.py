"""EASE: a weight from each item to each other item, learned by ridge regression.

    P = (XᵀX + λI)⁻¹,   B_ij = −P_ij / P_jj,   B_jj = 0,   scores = X B

Harald Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import rating_counts
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Model, learned
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.linalg.gram_inverse import RegularizedGram, inversion_nanoseconds
from cfcore.models.linalg.products import dense_product
from cfcore.models.neighbors import ItemWeightsModel
from cfcore.models.penalty import RankerSettings
from cfcore.models.queries import Queries
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved

MAX_ITEMS = 20_000  # The weights of this many take 1.6 GB.
_ALTERNATIVES = f"{SMALLER_DATA}, or use graph, puresvd, ials or rp3beta."
_AUTO_REGULARIZATION = 500  # λ for an X whose entries are all 1. It grows with their square.
_MOST_QUERIES_IN_A_BLOCK = 256


@dataclass(frozen=True, kw_only=True)
class Ease(RankerSettings):
    """The settings of EASE: λ, and how ratings become the entries of X."""

    capabilities = ITEM_TO_ITEM

    regularization: float | None = param(
        None,
        "Regularization",
        "Keeps the item-to-item weights small. Auto is 500 times the mean square of the values.",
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

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """Return λ if it is left at `auto`: 500 times the mean square of X's entries, or else 1."""
        if self.regularization:
            return {}
        regularization = _AUTO_REGULARIZATION * _sum_of_squares(data, self) / len(data)
        return {"regularization": regularization or 1.0}

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the inverse takes. Data with too many items is refused at once."""
        if len(data.items) > MAX_ITEMS:
            return 0.0
        return seconds_on_all_cores(inversion_nanoseconds(data.by_user))

    def fit(self, data: Dataset) -> Model:
        """Learn the weights, unless the data has too many items to hold one for each pair."""
        if len(data.items) > MAX_ITEMS:
            raise InputError(
                f"EASE holds a weight for every pair of items, and takes at most {MAX_ITEMS:,} "
                f"items; this data has {len(data.items):,}. {_ALTERNATIVES}"
            )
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


@learned
def _weights(data: Dataset, settings: Ease) -> Floats:
    """Return EASE's items × items weights: B_ij = −P_ij / P_jj, where P = (XᵀX + λI)⁻¹."""
    gram = RegularizedGram(
        by_row=settings.inputs(data, data.by_user),
        by_column=settings.inputs(data, data.by_item),
        regularization=cast(float, settings.regularization),
    )
    with reserved(gram.bytes_to_invert, "EASE", _ALTERNATIVES):
        try:
            weights = gram.scaled_inverse()  # The scale cancels in the division.
        except np.linalg.LinAlgError:
            message = "EASE's regularization is too small for these ratings. Raise it."
            raise InputError(message) from None
        weights /= -weights.diagonal()
        np.fill_diagonal(weights, 0)
        return weights.astype(np.float32, copy=False)


@cached
def _sum_of_squares(data: Dataset, settings: Ease) -> float:
    """Return the sum of the squares of the ratings, as EASE takes them for its inputs."""
    return float(np.square(settings.inputs(data, data.by_user).values).sum())


class _EaseModel(ItemWeightsModel):
    """Fitted EASE. `weights[j, i]` is what one unit of item j adds to the score of item i."""

    def __init__(self, data: Dataset, settings: Ease) -> None:
        super().__init__(data)
        self.settings = settings
        self.weights = _weights(data, settings)

    @property
    def block_size(self) -> int:
        """The number of queries to score at a time."""
        return min(super().block_size, _MOST_QUERIES_IN_A_BLOCK)

    def inputs(self, history: Rows) -> Rows:
        """Return histories as the regression's inputs X, which are users × items."""
        return self.settings.inputs(self.data, history)

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items: the product of the queries' rows of X and the weights."""
        return dense_product(self.inputs(queries.history), self.weights)

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a term for each rated item: its input times its weight for this item."""
        inputs = self.inputs(query.history).values
        weights = self.weights[query.history.columns, item].astype(float)
        return from_rated_items(r"\sum_j x_{uj}\,B_{ji}", self.data, query.history, inputs, weights)

    def neighbor_weights(self, item: int) -> Floats:
        """Return what one unit of each item adds to the score of this one."""
        return self.weights[:, item].astype(float)
