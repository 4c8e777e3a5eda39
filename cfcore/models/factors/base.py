"""What factor models share: a score is the dot product of a user's vector and an item's."""

from abc import abstractmethod
from typing import Any, TypeVar

import numpy as np

from cfcore.data.dataset import Dataset, Kind
from cfcore.models.capabilities import Capabilities
from cfcore.models.linalg.products import pair_products
from cfcore.models.neighbors import VectorModel
from cfcore.models.queries import Queries
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.threads import in_blocks, serial_blas

T = TypeVar("T")

# For a `FactorModel` that also explains its scores.
FACTORS = Capabilities(
    explanations=True,
    neighbors=("user", "item"),
    query_neighbors=True,
    vectors=("user", "item"),
    factorization=True,
)


def factors_param(default: T, more_help: str = "", **details: Any) -> T:
    return param(
        default,
        "Factors",
        "How many hidden taste dimensions. More of them reach further into the long tail."
        + more_help,
        limits=(1, 1000),
        steps=(2, 5, 10, 20, 30, 50, 64, 75, 100, 150, 200, 300),
        is_prominent=True,
        **details,
    )


def epochs_param(default: int) -> int:
    return param(
        default,
        "Epochs",
        "Passes over the ratings.",
        limits=(1, 1000),
        steps=(5, 10, 15, 20, 25, 30, 50),
    )


class FactorModel(VectorModel):
    """Holds item vectors alone. A user's vector is derived from their history, so anyone can be scored."""

    weight_title = "Cosine in factor space"

    def __init__(self, data: Dataset, item_vectors: Floats, biases: int = 0) -> None:
        """The last `biases` columns of the vectors carry biases, and are no part of the factor space."""
        super().__init__(data)
        self.item_vectors = frozen(np.ascontiguousarray(item_vectors, np.float32))
        self.factors = item_vectors.shape[1] - biases

    @abstractmethod
    def user_vectors(self, queries: Queries) -> Floats: ...

    def scores(self, queries: Queries) -> Floats:
        with serial_blas:
            return self.user_vectors(queries) @ self.item_vectors.T

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        def score_block(first: int, last: int) -> Floats:
            vectors = self.user_vectors(queries.between(first, last))
            return pair_products(wanted.between(first, last), vectors, self.item_vectors)

        return np.concatenate(in_blocks(score_block, len(queries), 256, "Scoring"))

    def vectors(self, kind: Kind) -> Floats:
        def of_users(first: int, last: int) -> Floats:
            return self.user_vectors(Queries.of_users(self.data, np.arange(first, last)))

        if kind == "item":
            return self.item_vectors[:, : self.factors]
        return np.concatenate(in_blocks(of_users, len(self.data.users), 256, "Placing users"))[
            :, : self.factors
        ]

    def factorization(self, queries: Queries) -> tuple[Floats, Floats]:
        return self.user_vectors(queries), self.item_vectors
