"""A plug-in that wraps a model of the library `implicit`.

cfcore evaluate movielens-small --plugin examples/implicit_bm25.py --model bm25 --model item_knn
"""

from typing import Annotated, Any

import numpy as np
from implicit.nearest_neighbours import ItemItemRecommender, bm25_weight
from scipy.sparse import csr_array, csr_matrix

from cfcore import api


def chosen(ratings: "csr_array[Any]") -> "csr_matrix[Any]":
    """Return a 1 for every rating, in the type of matrix that `implicit` takes."""
    return csr_matrix((np.ones(ratings.nnz), ratings.indices, ratings.indptr), ratings.shape)


@api.register("bm25")
class Bm25:
    """Item neighbors with BM25 weights, from the library implicit."""

    def __init__(
        self,
        k: Annotated[int, "How many neighbors each item keeps.", (20, 50, 100, 200, 500)] = 200,
        b: Annotated[float, "How strongly popular items are damped.", (0.25, 0.5, 0.75, 1)] = 0.75,
    ) -> None:
        self.model = ItemItemRecommender(K=k, num_threads=1)
        self.b = b

    def fit(self, ratings: "csr_array[Any]") -> None:
        """Find each item's neighbors in the ratings, which are users × items."""
        weighted_by_item = bm25_weight(chosen(ratings).T, K1=1.2, B=self.b)
        self.model.fit(weighted_by_item.T.tocsr(), show_progress=False)

    def scores(self, history: "csr_array[Any]") -> Any:
        """Return queries × items: the sum of each item's similarities to those of the history."""
        return chosen(history) @ self.model.similarity

    def similarities(self, item: int) -> Any:
        """Return this item's similarity to each item. It is optional, and gives neighbors."""
        return self.model.similarity[[item]].toarray()[0]
