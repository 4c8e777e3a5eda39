"""A graph filter, after GF-CF (Shen et al. 2021) and ChebyCF (Kim et al. 2025).

    scores(u) = x_u D_i^−β (NᵀN + α V Vᵀ) D_i^β

X has 1 for each pair, D_u and D_i are the diagonal matrices of the users' and the items' counts,
N = D_u^−½ X D_i^−½, and V holds N's leading right singular vectors. NᵀN is two sparse products, so
no items × items table is held.

`gamma` is our own addition: it puts Nᵀ W N in the place of NᵀN, with (n_u / the mean n_u)^γ on the
diagonal of W.
"""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA, Model, learned
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.decay import HistorySum
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.linalg.lanczos import (
    decomposition_bytes,
    decomposition_nanoseconds,
    right_singular_vectors,
)
from cfcore.models.linalg.products import (
    add_dense_product,
    add_sparse_product,
    dense_product,
    matrix_product,
    parallel_product,
)
from cfcore.models.neighbors import ItemWeightsModel
from cfcore.models.penalty import RankerSettings
from cfcore.models.queries import Queries
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks

# One pass over all pairs serves a whole block of queries. Its arrays of queries × users and of
# queries × items should stay within this many cells.
_BLOCK_CELLS = 16_000_000
_MOST_QUERIES = 64
_QUERY_MULTIPLE = 16  # A block is a multiple of this many queries, for the vector instructions.
_ITEMS_AT_ONCE = 1024  # Their scores then stay in the processor's cache from one step to the next.

_NORMALIZING_NANOSECONDS = 40  # For each pair, on one core.
_BYTES_PER_PAIR = 24  # For one copy of the normalized pairs.


@dataclass(frozen=True, kw_only=True)
class Graph(HistorySum, RankerSettings):
    """The settings of the graph filter, which spreads a history through the users who share it."""

    capabilities = ITEM_TO_ITEM

    factors: int = param(
        0,
        "Factors",
        "How many of the main directions of taste get extra weight. "
        "With 0 there is nothing to fit.",
        limits=(0, 1000),
        steps=(0, 8, 16, 32, 64, 128, 256, 512),
        is_prominent=True,
    )
    alpha: float = param(
        0.2,
        "Weight of the factors (α)",
        "How much the factors count beside the neighbors. "
        "Dense data wants more, with fewer factors.",
        limits=(0.0, 100.0),
        steps=(0.05, 0.1, 0.2, 0.3, 0.5, 1, 2),
        when=lambda settings: settings.factors > 0,
        needs_refit=False,
    )
    beta: float = param(
        0.4,
        "Popularity power (β)",
        "Higher values let rare items of the history count for more, and list more popular ones.",
        limits=(0.0, 1.0),
        steps=(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6),
        needs_refit=False,
        is_prominent=True,
    )

    gamma: float = param(
        0.0,
        "Activity power (γ)",
        "Above 0, users with many items count for more in linking two items.",
        limits=(0.0, 1.0),
        steps=(0, 0.25, 0.5, 0.75, 1),
        needs_refit=False,
    )

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long it takes to normalize the pairs, and to find the factors."""
        normalizing = _NORMALIZING_NANOSECONDS * len(data)
        decomposing = decomposition_nanoseconds(data.by_user, self.factors)
        return seconds_on_all_cores(normalizing + decomposing)

    def fit(self, data: Dataset) -> Model:
        """Normalize the pairs, find the factors if there are to be any, and return the model."""
        return _GraphModel(data, self)


def _power(counts: Ints, exponent: float) -> Floats:
    """Return each count raised to a power, and 0 where the count is 0."""
    return np.asarray(np.maximum(counts, 1.0) ** exponent * (counts > 0))


@cached
def _normalized(data: Dataset) -> Rows:
    """Return Nᵀ: items × users, with 1 / √(the user's count × the item's count) for each pair."""
    user_scales = _power(data.by_user.lengths, -0.5)
    item_scales = _power(data.popularity, -0.5)
    by_item = data.by_item
    with reserved(_BYTES_PER_PAIR * len(data), "The graph filter", f"{SMALLER_DATA}."):
        values = by_item.repeat_per_entry(item_scales) * user_scales[by_item.columns]
        return by_item.with_values(values)


@learned
def _singular_vectors(data: Dataset, settings: Graph) -> tuple[Floats, Floats | None]:
    """Return V, the right singular vectors of the normalized pairs N, as items × factors.

    With fewer users than items, the second result is the users × factors Z for which V = Nᵀ Z.
    Otherwise it is None.
    """
    if not settings.factors:
        return np.zeros((len(data.items), 0), np.float32), None
    by_item = _normalized(data)
    needed = decomposition_bytes(data.by_user, settings.factors) + _BYTES_PER_PAIR * len(data)
    with reserved(needed, "The graph filter", f"{SMALLER_DATA}, or use fewer factors."):
        if len(data.users) >= len(data.items):
            right = right_singular_vectors(by_item.transposed(), by_item, settings.factors)
            return np.ascontiguousarray(right), None
        left = right_singular_vectors(by_item, by_item.transposed(), settings.factors)
        right = parallel_product(by_item, left)
        singular_values = np.linalg.norm(right, axis=0)
        return right / singular_values, np.ascontiguousarray(left / singular_values)


class _GraphModel(ItemWeightsModel):
    """A fitted graph filter, in the symbols of this module's formula.

    Attributes:
        singular_vectors: V, as items × factors.
        user_side: The users × factors Z for which V = Nᵀ Z, if users are fewer than items, or None.
        alpha: The weight of the factors' term.
        by_item: Nᵀ, the normalized pairs as items × users.
        input_scales: Each item's count to the power −β, which scales it in a history.
        output_scales: Each item's count to the power β, which scales its score.
        user_weights: The diagonal of W, with how much each user counts in linking two items.
    """

    weight_title = "Filter weight"

    def __init__(self, data: Dataset, settings: Graph) -> None:
        super().__init__(data)
        self.singular_vectors, self.user_side = _singular_vectors(data, settings)
        self.alpha = settings.alpha
        self.by_item = _normalized(data)
        self.input_scales = _power(data.popularity, -settings.beta)
        self.output_scales = _power(data.popularity, settings.beta)
        activity = data.by_user.lengths
        relative_activity = activity / activity[activity > 0].mean()
        self.user_weights = (relative_activity**settings.gamma).astype(np.float32)

    @property
    def block_size(self) -> int:
        """The number of queries to score at once."""
        longer_side = max(len(self.data.users), len(self.data.items))
        most_queries = min(_BLOCK_CELLS // longer_side, _MOST_QUERIES)
        return max(1, most_queries // _QUERY_MULTIPLE) * _QUERY_MULTIPLE

    def inputs(self, history: Rows) -> Rows:
        """Return the history with 1 for every item, since the ratings' values play no part."""
        return history.with_values(np.ones(len(history.values)))

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items: each history, passed to the users and factors and back again."""
        history = queries.history
        signals = queries.weighted(history.with_values(self.input_scales[history.columns]))
        at_users = np.zeros((len(queries), len(self.data.users)), np.float32)
        add_sparse_product(signals, self.by_item, at_users)
        # From here on the queries are the columns: users × queries, and factors × queries.
        at_users = np.multiply(at_users.T, self.user_weights[:, None], order="C")
        at_factors = self.alpha * dense_product(signals, self.singular_vectors).T
        # The factors' term takes most of the time, so it is added on the shorter side.
        factors_left = slice(None)
        if self.user_side is not None:
            at_users += matrix_product(self.user_side, at_factors)
            factors_left = slice(0)  # No factor is left to add on the items' side.
        scores = np.empty((len(queries), len(self.data.items)), np.float32)

        def score_items(first: int, last: int) -> None:
            at_items = self.singular_vectors[first:last, factors_left] @ at_factors[factors_left]
            add_dense_product(self.by_item.between(first, last), at_users, at_items)
            scales = self.output_scales[first:last].astype(np.float32)
            np.multiply(at_items.T, scales, out=scores[:, first:last])

        in_blocks(score_items, len(self.data.items), _ITEMS_AT_ONCE)
        return scores

    def _weights(self, sources: Ints, item: int) -> Floats:
        """Return what each of the items `sources` adds to `item`'s score if it is in a history."""
        raters, values = self.by_item.row(item)
        at_users = np.bincount(raters, values, minlength=len(self.data.users)) * self.user_weights
        through_users = parallel_product(self.by_item.take(sources), at_users[:, None])[:, 0]
        vectors = self.singular_vectors
        through_factors = np.einsum("ij,j", vectors[sources], vectors[item])
        unscaled = through_users + self.alpha * through_factors
        return np.asarray(self.input_scales[sources] * unscaled * self.output_scales[item])

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a score as the sum of the filter's weights from each item of the history."""
        weights = self._weights(query.history.columns, item)
        formula = r"\sum_j n_j^{-\beta}\,(N^\top W N + \alpha V V^\top)_{ji}\,n_i^\beta"
        inputs = query.weighted(self.inputs(query.history)).values
        return from_rated_items(formula, self.data, query.history, inputs, weights)

    def item_neighbor_weights(self, items: Ints) -> Floats:
        """Return these items' rows of the filter, without the powers of popularity.

        That makes the weight between two items the same both ways.
        """
        scores = self.scores(Queries.of_single_items(self.data, items))
        return np.asarray(scores * self.output_scales[items, None] * self.input_scales)
