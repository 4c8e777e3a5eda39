"""What models with stored item-to-item weights share: scores = inputs × weights."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import Weights
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.linalg.products import add_dense_product, add_sparse_product
from cfcore.models.neighbors import ItemWeightsModel
from cfcore.models.queries import Queries
from cfcore.runtime.arrays import Floats, Ints, Rows

_MOST_QUERIES_IN_A_BLOCK = 128


class StoredWeightsModel(ItemWeightsModel):
    """A model whose score is Σ input × weight over the history, with weights that it holds.

    By default every entry has an input of 1.

    Attributes:
        weights: Items × items, sparse or as a float32 array. Entry (j, i) is what one unit of j
            adds to the score of i.
        formula: The score's formula in LaTeX.
        relation: The words that link a listed item to one of the history, if it has special ones.
    """

    formula = r"\sum_j W_{ji}"
    relation = ""

    def __init__(self, data: Dataset, weights: Weights) -> None:
        super().__init__(data)
        self.weights = weights

    @property
    def block_size(self) -> int:
        """The number of queries to score at a time."""
        return min(super().block_size, _MOST_QUERIES_IN_A_BLOCK)

    def inputs(self, history: Rows) -> Rows:
        """Return the history with 1 for every item, since the ratings' values play no part."""
        return history.with_values(np.ones(len(history.values)))

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items: the product of the queries' inputs and the weights."""
        inputs = queries.weighted(self.inputs(queries.history))
        inputs = inputs.where(inputs.values != 0)
        scores = np.zeros((len(queries), len(self.data.items)), np.float32)
        if isinstance(self.weights, Rows):
            add_sparse_product(inputs, self.weights, scores)
        else:
            add_dense_product(inputs, self.weights, scores)
        return scores

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a term for each rated item: its input times its weight for this item."""
        history = query.history
        inputs = query.weighted(self.inputs(history)).values
        weights = self.weights_to(item, history.columns)
        return from_rated_items(self.formula, self.data, history, inputs, weights, self.relation)

    def weights_to(self, item: int, sources: Ints) -> Floats:
        """Return the weight from each of the items `sources` to one item."""
        if isinstance(self.weights, Rows):
            onward = self.weights.take(sources)
            return onward.where(onward.columns == item).sums()
        return np.asarray(self.weights[sources, item], float)

    def item_weights(self, items: Ints) -> Weights:
        """Return the weight from each of these items to each item."""
        return rows_at(self.weights, items)


def rows_at(weights: Weights, items: Ints) -> Weights:
    """Return the rows that some items have in sparse or dense weights."""
    return weights.take(items) if isinstance(weights, Rows) else weights[items]
