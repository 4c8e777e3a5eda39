"""Items that are described like those of the history. It scores items without ratings too.

    score(u, i) = Σ_j (r_uj − m) cos(v_j, v_i)

v is an item's TF-IDF vector over the words of its title, genres and details, and m is the middle of
the rating scale. On implicit data, r − m counts as 1.
"""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.item_words import word_counts
from cfcore.data.scales import above_middle
from cfcore.errors import InputError
from cfcore.models.base import Model
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.decay import HistorySum
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.linalg.products import add_sparse_product
from cfcore.models.neighbors import ItemWeightsModel
from cfcore.models.penalty import RankerSettings
from cfcore.models.queries import Queries
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached

_MOST_QUERIES_IN_A_BLOCK = 256


@dataclass(frozen=True, kw_only=True)
class Content(HistorySum, RankerSettings):
    """The settings of the model that compares items by their words."""

    capabilities = ITEM_TO_ITEM

    def fit(self, data: Dataset) -> Model:
        """Turn each item's words into a vector. Data without any is refused."""
        return _ContentModel(data)


@cached
def _vectors(data: Dataset) -> tuple[Rows, Rows]:
    """Return the items × words TF-IDF vectors, each of length 1, and their transpose.

    A word that is in n of N items has its count times 1 + ln((1 + N) / (1 + n)).
    """
    counts = word_counts(data.items)
    if not counts.width:
        raise InputError(
            "content needs the items' titles, genres or details, and this data has none. "
            "Add a file of them."
        )
    items_with_word = np.bincount(counts.columns, minlength=counts.width)
    rarities = 1 + np.log((1 + counts.height) / (1 + items_with_word))
    values = counts.values * rarities[counts.columns]
    lengths = np.sqrt(counts.with_values(values**2).sums())
    vectors = counts.with_values(values / counts.repeat_per_entry(lengths))
    return vectors, vectors.transposed()


class _ContentModel(ItemWeightsModel):
    """The fitted model, which holds the items' vectors `by_item` and their transpose `by_word`."""

    weight_title = "Cosine between the descriptions"

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.by_item, self.by_word = _vectors(data)

    @property
    def block_size(self) -> int:
        """The number of queries to score at a time."""
        return min(super().block_size, _MOST_QUERIES_IN_A_BLOCK)

    def inputs(self, history: Rows) -> Rows:
        """Return how far each rating lies above the middle of the scale, as kNN's votes have it."""
        return history.with_values(above_middle(history.values, self.data.scale))

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items: each history's weighted words, times each item's vector."""
        words = queries.weighted(self.inputs(queries.history)).times(self.by_item)
        scores = np.zeros((len(queries), len(self.data.items)), np.float32)
        add_sparse_product(words, self.by_word, scores)
        return scores

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a term for each rated item that shares a word with this one."""
        history = query.history
        inputs = query.weighted(self.inputs(history)).values
        cosines = self.item_weights(np.array([item]))[0, history.columns].astype(float)
        vote = "" if self.data.implicit else r"(r_{uj} - m)\,"
        formula = rf"\sum_j {vote}\cos(v_j, v_i)"
        return from_rated_items(formula, self.data, history, inputs, cosines, "described like")

    def item_weights(self, items: Ints) -> Floats:
        """Return the cosine between the vector of each of these items and that of each item."""
        cosines = np.zeros((len(items), len(self.data.items)), np.float32)
        add_sparse_product(self.by_item.take(items), self.by_word, cosines)
        return cosines
