"""A graph filter, after GF-CF (Shen et al. 2021) and ChebyCF (Kim et al. 2025).

    scores(u) = x_u D_i^−β (NᵀN + α V Vᵀ) D_i^β

X has 1 for each pair, D_u and D_i are the diagonal matrices of the users' and the items' counts, N = D_u^−½ X D_i^−½,
and V holds N's leading right singular vectors. NᵀN is two sparse products, so no items × items table is held.

`gamma` is our own addition: it puts Nᵀ W N in the place of NᵀN, with (n_u / the mean n_u)^γ on the diagonal of W.
"""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA, Model, Queries, learned
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.cost import seconds_on_all_cores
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
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks

_BLOCK_CELLS = 16_000_000
_ITEMS_AT_ONCE = 1024  # Their scores then stay in the processor's cache from one step to the next.


@dataclass(frozen=True, kw_only=True)
class Graph(RankerSettings):
    capabilities = ITEM_TO_ITEM

    factors: int = param(
        0,
        "Factors",
        "How many of the main directions of taste get extra weight. With 0 there is nothing to fit.",
        limits=(0, 1000),
        steps=(0, 8, 16, 32, 64, 128, 256, 512),
        is_prominent=True,
    )
    alpha: float = param(
        0.2,
        "Weight of the factors (α)",
        "How much the factors count beside the neighbors. Dense data wants more, with fewer factors.",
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
        normalizing = 40 * len(data)
        decomposing = decomposition_nanoseconds(data.by_user, self.factors)
        return seconds_on_all_cores(normalizing + decomposing)

    def fit(self, data: Dataset) -> Model:
        return _GraphModel(data, self)


def _power(counts: Ints, exponent: float) -> Floats:
    """0 where the count is 0."""
    return np.asarray(np.maximum(counts, 1.0) ** exponent * (counts > 0))


@cached
def _normalized(data: Dataset) -> Rows:
    """Nᵀ, which is items × users."""
    of_users, of_items = _power(data.by_user.lengths, -0.5), _power(data.popularity, -0.5)
    with reserved(24 * len(data), "The graph filter", f"{SMALLER_DATA}."):
        return data.by_item.with_values(
            data.by_item.repeat_per_entry(of_items) * of_users[data.by_item.columns]
        )


@learned
def _singular_vectors(data: Dataset, settings: Graph) -> tuple[Floats, Floats | None]:
    """V, as items × factors. With fewer users than items, also the users × factors Z for which V = Nᵀ Z."""
    if not settings.factors:
        return np.zeros((len(data.items), 0), np.float32), None
    by_item = _normalized(data)
    needed = decomposition_bytes(data.by_user, settings.factors) + 24 * len(data)
    with reserved(needed, "The graph filter", f"{SMALLER_DATA}, or use fewer factors."):
        if len(data.users) >= len(data.items):
            return np.ascontiguousarray(
                right_singular_vectors(by_item.transposed(), by_item, settings.factors)
            ), None
        left = right_singular_vectors(by_item, by_item.transposed(), settings.factors)
        right = parallel_product(by_item, left)
        sizes = np.linalg.norm(right, axis=0)
        return right / sizes, np.ascontiguousarray(left / sizes)


class _GraphModel(ItemWeightsModel):
    weight_title = "Filter weight"

    def __init__(self, data: Dataset, settings: Graph) -> None:
        super().__init__(data)
        self.singular_vectors, self.user_side = _singular_vectors(data, settings)
        self.alpha, self.by_item = settings.alpha, _normalized(data)
        self.before, self.after = (
            _power(data.popularity, sign * settings.beta) for sign in (-1, 1)
        )
        activity = data.by_user.lengths
        self.user_weights = ((activity / activity[activity > 0].mean()) ** settings.gamma).astype(
            np.float32
        )

    @property
    def block_size(self) -> int:
        # One pass over all pairs serves a whole block, in multiples of 16 queries for the vector instructions.
        return max(
            16, min(_BLOCK_CELLS // max(len(self.data.users), len(self.data.items)), 64) // 16 * 16
        )

    def inputs(self, history: Rows) -> Rows:
        return history.with_values(np.ones(len(history.values)))

    def scores(self, queries: Queries) -> Floats:
        signals = queries.history.with_values(self.before[queries.history.columns])
        at_users = np.zeros((len(queries), len(self.data.users)), np.float32)
        add_sparse_product(signals, self.by_item, at_users)
        at_users = np.multiply(at_users.T, self.user_weights[:, None], order="C")
        in_factors = self.alpha * dense_product(signals, self.singular_vectors).T
        # The factors' term takes most of the time, so it is added on the shorter side.
        if self.user_side is not None:
            at_users += matrix_product(self.user_side, in_factors)
        factors = slice(None if self.user_side is None else 0)
        scores = np.empty((len(queries), len(self.data.items)), np.float32)

        def score_items(first: int, last: int) -> None:
            filtered = self.singular_vectors[first:last, factors] @ in_factors[factors]
            add_dense_product(self.by_item.between(first, last), at_users, filtered)
            np.multiply(
                filtered.T, self.after[first:last].astype(np.float32), out=scores[:, first:last]
            )

        in_blocks(score_items, len(self.data.items), _ITEMS_AT_ONCE)
        return scores

    def _weights(self, sources: Ints, item: int) -> Floats:
        """The entries of the filter in the rows of `sources` and the column of `item`."""
        of_raters = (
            np.bincount(*self.by_item.row(item), minlength=len(self.data.users)) * self.user_weights
        )
        through_users = parallel_product(self.by_item.take(sources), of_raters[:, None])[:, 0]
        through_factors = np.einsum(
            "ij,j", self.singular_vectors[sources], self.singular_vectors[item]
        )
        return np.asarray(
            self.before[sources] * (through_users + self.alpha * through_factors) * self.after[item]
        )

    def explain(self, query: Queries, item: int) -> Explanation:
        weights = self._weights(query.history.columns, item)
        formula = r"\sum_j n_j^{-\beta}\,(N^\top W N + \alpha V V^\top)_{ji}\,n_i^\beta"
        return from_rated_items(formula, self.data, query.history, np.ones(len(weights)), weights)

    def neighbor_weights(self, item: int) -> Floats:
        """Return an item's column of the filter, without the powers of popularity.

        That makes the weight between two items the same both ways.
        """
        column = self._weights(np.arange(len(self.data.items)), item)
        return np.asarray(column * self.after * self.before[item])
