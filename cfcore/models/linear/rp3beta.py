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
from cfcore.models.decay import HistorySum
from cfcore.models.knn.neighbor_graph import largest_products, search_nanoseconds
from cfcore.models.knn.weighing import DOT
from cfcore.models.linear.weights import StoredWeightsModel
from cfcore.models.penalty import RankerSettings
from cfcore.params import param
from cfcore.runtime.arrays import Rows


@dataclass(frozen=True, kw_only=True)
class Rp3Beta(HistorySum, RankerSettings):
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
        return StoredWeightsModel(data, _weights(data, self))


@learned
def _weights(data: Dataset, settings: Rp3Beta) -> Rows:
    """Return items × items, with the k largest weights of the walks from each item to others."""
    item_counts = np.maximum(data.popularity, 1).astype(float)
    user_counts = np.maximum(data.by_user.lengths, 1).astype(float)
    to_users = data.by_item.with_values(np.ones(len(data)))
    to_items = data.by_user.with_values(data.by_user.repeat_per_entry(user_counts**-settings.alpha))
    weights = largest_products(
        to_users, item_counts**-settings.alpha, to_items, item_counts**-settings.beta, settings.k
    )
    if settings.normalize:
        return weights.with_values(weights.values / weights.repeat_per_entry(weights.sums()))
    return weights
