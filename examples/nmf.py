"""A plug-in on scikit-learn.

cfcore evaluate movielens-small --plugin examples/nmf.py --model nmf --model puresvd
"""

from typing import Annotated, Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import NMF
from sklearn.preprocessing import normalize

from cfcore import api


def chosen(ratings: "csr_array[Any]") -> "csr_array[Any]":
    """Set every rating to 1, and return the matrix. A plug-in gets its own copy to change."""
    ratings.data[:] = 1
    return ratings


@api.register("nmf")
class Nmf:
    """Non-negative factors of who chose what."""

    def __init__(
        self, factors: Annotated[int, "How many tastes.", (5, 10, 20, 40, 80)] = 20, seed: int = 0
    ) -> None:
        self.factors = factors
        self.seed = seed

    def fit(self, ratings: "csr_array[Any]") -> None:
        """Learn `tastes`, which is factors × items, from the ratings, which are users × items."""
        factors = min(self.factors, *ratings.shape)
        nmf = NMF(factors, tol=1e-3, max_iter=1000, random_state=self.seed)
        nmf.fit(chosen(ratings))
        self.tastes = normalize(nmf.components_)

    def scores(self, history: "csr_array[Any]") -> Any:
        """Return queries × items: each history's strength in each taste, spread over its items."""
        return chosen(history) @ self.tastes.T @ self.tastes

    # The rest is optional: it gives reasons on Recommend, and neighbors.

    def explain(self, history: "csr_array[Any]", item: int) -> Any:
        """Return, for a single history, what each item adds to the score of this `item`."""
        is_chosen = np.ravel(chosen(history).toarray())
        weights = self.tastes.T @ self.tastes[:, item]
        return is_chosen * weights

    def item_vectors(self) -> Any:
        """Return items × factors. Items whose vectors point the same way are neighbors."""
        return self.tastes.T
