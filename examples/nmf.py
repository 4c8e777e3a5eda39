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
    """1 for every rating. A plug-in gets its own copy, so it may change it."""
    ratings.data[:] = 1
    return ratings


@api.register("nmf")
class Nmf:
    """Non-negative factors of who chose what."""

    def __init__(
        self, factors: Annotated[int, "How many tastes.", (5, 10, 20, 40, 80)] = 20, seed: int = 0
    ) -> None:
        self.factors, self.seed = factors, seed

    def fit(self, ratings: "csr_array[Any]") -> None:
        nmf = NMF(
            min(self.factors, *ratings.shape), tol=1e-3, max_iter=1000, random_state=self.seed
        )
        self.tastes = normalize(nmf.fit(chosen(ratings)).components_)  # Factors × items.

    def scores(self, history: "csr_array[Any]") -> Any:
        return chosen(history) @ self.tastes.T @ self.tastes

    # The rest is optional: it gives reasons on Recommend, and neighbors.

    def explain(self, history: "csr_array[Any]", item: int) -> Any:
        return np.ravel(chosen(history).toarray()) * (self.tastes.T @ self.tastes[:, item])

    def item_vectors(self) -> Any:
        return self.tastes.T
