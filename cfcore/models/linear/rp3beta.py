"""RP3β (Paudel et al. 2016): a walk from the user to a rated item j, a rater v and an item i.

    W_ji = Σ_v (1 / n_j)^α (1 / n_v)^α / n_i^β,   score(u, i) = Σ_j W_ji

Each n is a number of ratings. Every rating is an edge, whatever its value. Each j keeps its k
largest weights. The first step's chance is the same for all of a user's items, so it is left out.
"""

from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import Model, learned
from cfcore.models.capabilities import ITEM_TO_ITEM, Capabilities
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.knn.similarity import (
    ComparedRows,
    graph_as_matrix,
    neighbor_graph,
    search_nanoseconds,
)
from cfcore.models.knn.weighing import DOT, NeighborSearch
from cfcore.models.linalg.products import add_sparse_product
from cfcore.models.neighbors import ItemWeightsModel
from cfcore.models.penalty import RankerSettings
from cfcore.models.queries import Queries
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows, frozen


@dataclass(frozen=True, kw_only=True)
class Rp3Beta(RankerSettings):
    """The settings of RP3β, which scores an item by the chance that a short walk reaches it."""

    k: int = param(
        500,
        "Neighbors (k)",
        "How many onward items each item keeps.",
        limits=(1, 10**6),
        steps=(10, 20, 50, 100, 200, 500, 1000),
        is_prominent=True,
    )
    alpha: float = param(
        0.75,
        "Step power (α)",
        "Above 1, steps through busy users and items count less.",
        limits=(0.0, 3.0),
        steps=(0.25, 0.5, 0.75, 1, 1.25, 1.5),
    )
    beta: float = param(
        0.5,
        "Popularity power (β)",
        "How strongly the walk avoids popular items.",
        limits=(0.0, 2.0),
        steps=(0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 1),
        is_prominent=True,
    )
    normalize: bool = param(True, "Normalize", "Rescale each item's kept weights to add up to 1.")

    @property
    def capabilities(self) -> Capabilities:
        """Those of a model with item weights, of which each item keeps `k`."""
        return replace(ITEM_TO_ITEM, neighbor_count=self.k)

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long it takes to find each item's largest weights."""
        return seconds_on_all_cores(search_nanoseconds(data, "item", DOT))

    def fit(self, data: Dataset) -> Model:
        """Find each item's largest weights, and return the model."""
        return _Rp3BetaModel(data, _weights(data, self))


@learned
def _weights(data: Dataset, settings: Rp3Beta) -> Rows:
    """Return items × items, with the k largest weights of the walks from each item to others."""
    item_counts = np.maximum(data.popularity, 1).astype(float)
    user_counts = np.maximum(data.by_user.lengths, 1).astype(float)
    # A weight is a dot product over the users, scaled for each of the two items. That is the form
    # of a cosine, so kNN's search finds the largest.
    to_users = ComparedRows(
        rows=data.by_item.with_values(np.ones(len(data))),
        sizes=frozen(item_counts**-settings.alpha),
    )
    user_steps = data.by_user.repeat_per_entry(user_counts**-settings.alpha)
    to_items = NeighborSearch(
        by_entry=data.by_user.with_values(user_steps),
        sizes=frozen(item_counts**-settings.beta),
        form=DOT,
        shrinkage=0.0,
        min_overlap=1,
        signed=False,
        noise=0.0,
    )
    weights = graph_as_matrix(neighbor_graph(to_items, to_users, settings.k), settings.k)
    if settings.normalize:
        return weights.with_values(weights.values / weights.repeat_per_entry(weights.sums()))
    return weights


class _Rp3BetaModel(ItemWeightsModel):
    """A fitted RP3β model. Row j of its items × items `weights` has the walks that start at j."""

    def __init__(self, data: Dataset, weights: Rows) -> None:
        super().__init__(data)
        self.weights = weights

    def inputs(self, history: Rows) -> Rows:
        """Return the history with 1 for every item, since the ratings' values play no part."""
        return history.with_values(np.ones(len(history.values)))

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with the sum of the weights from each item of the history."""
        scores = np.zeros((len(queries), len(self.data.items)), np.float32)
        add_sparse_product(self.inputs(queries.history), self.weights, scores)
        return scores

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a score as the sum of the weights from each item of the history to this one."""
        onward = self.weights.take(query.history.columns)
        weights = onward.where(onward.columns == item).sums()
        return from_rated_items(
            r"\sum_j W_{ji}", self.data, query.history, np.ones(len(weights)), weights
        )

    def neighbor_weights(self, item: int) -> Floats:
        """Return the weights of the walks from an item to each item, and 0 where none was kept."""
        targets, weights = self.weights.row(item)
        return np.bincount(targets, weights, minlength=len(self.data.items)).astype(float)
