"""A member of the blend: a short walk between items that are chosen close together in time.

    S = C + Cᵀ,   W = D^−½ S D^−½,   scores = x W  or  x W W

C is the matrix of what follows what, and D has the sums of the rows of S. Each row of W keeps its
largest entries. The second step reaches items that the history's own have never met.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cfcore.data.dataset import Dataset
from cfcore.models.base import Model
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.decay import HistorySum
from cfcore.models.knn.neighbor_graph import largest_products
from cfcore.models.linalg.products import add_sparse_product
from cfcore.models.linear.transitions import transitions
from cfcore.models.linear.weights import StoredWeightsModel
from cfcore.models.queries import Queries
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached

# C is counted with these two settings, which `transitions` defines.
_WINDOW = 10
_GAP_POWER = 1.0
_NEIGHBORS = 200  # The entries that each row of W keeps.


@dataclass(frozen=True, kw_only=True)
class Walk(HistorySum):
    """The settings of a walk of one step, or of two."""

    capabilities = ITEM_TO_ITEM

    has_second_step: bool = False

    def fit(self, data: Dataset) -> Model:
        """Compute the weights W of one step, and return the model."""
        model_class = _TwoSteps if self.has_second_step else _OneStep
        return model_class(data, _step_weights(data))


@cached
def _step_weights(data: Dataset) -> Rows:
    """Return W, with the largest entries of each row."""
    counts = transitions(data, _WINDOW, _GAP_POWER)
    forward = counts.to_scipy() if isinstance(counts, Rows) else sparse.csr_array(counts)
    both_ways = forward + forward.T
    both_ways.sort_indices()
    item_count = len(data.items)
    links = Rows.of(both_ways.indptr, both_ways.indices, both_ways.data, item_count)
    degrees = links.sums()
    scales = np.where(degrees > 0, degrees, 1) ** -0.5
    items = np.arange(item_count)
    identity = Rows.of(np.arange(item_count + 1), items, np.ones(item_count), item_count)
    return largest_products(identity, scales, links, scales, _NEIGHBORS)


class _OneStep(StoredWeightsModel):
    """A fitted walk of one step."""

    relation = "often chosen around"


class _TwoSteps(StoredWeightsModel):
    """A fitted walk of two steps, which holds the weights of one."""

    formula = r"\sum_j (W W)_{ji}"
    relation = "close to what goes with"
    weights: Rows

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items: each history, passed through the weights twice."""
        inputs = queries.weighted(self.inputs(queries.history))
        after_one_step = inputs.where(inputs.values != 0).times(self.weights)
        scores = np.zeros((len(queries), len(self.data.items)), np.float32)
        add_sparse_product(after_one_step, self.weights, scores)
        return scores

    def weights_to(self, item: int, sources: Ints) -> Floats:
        """Return the weight of all walks from each of the items `sources` to one item."""
        first_steps = self.weights.take(sources)
        stopovers, stopover_indices = np.unique(first_steps.columns, return_inverse=True)
        second_steps = super().weights_to(item, stopovers)[stopover_indices]
        return first_steps.with_values(first_steps.values * second_steps).sums()

    def item_weights(self, items: Ints) -> Rows:
        """Return the weight of all walks from each of these items to each item."""
        return self.weights.take(items).times(self.weights)
