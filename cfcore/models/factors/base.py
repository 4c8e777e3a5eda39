"""What factor models share: a score is the dot product of a user's vector and an item's."""

from abc import abstractmethod
from typing import Any, TypeVar

import numpy as np

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.models.capabilities import Capabilities
from cfcore.models.linalg.products import pair_products
from cfcore.models.neighbors import VectorModel
from cfcore.models.queries import Queries
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.threads import in_blocks, serial_blas

T = TypeVar("T")

_QUERIES_IN_A_BLOCK = 256

# For a `FactorModel` that also explains its scores.
FACTORS = Capabilities(
    explanations=True,
    neighbors=("user", "item"),
    query_neighbors=True,
    vectors=("user", "item"),
    factorization=True,
)


def factors_param(default: T, more_help: str = "", **details: Any) -> T:
    """Return the field for a model's number of factors.

    `more_help` is appended to its help text, and `details` are further arguments for `param`.
    """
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
    """Return the field for a model's number of passes over the ratings."""
    return param(
        default,
        "Epochs",
        "Passes over the ratings.",
        limits=(1, 1000),
        steps=(5, 10, 15, 20, 25, 30, 50),
    )


class FactorModel(VectorModel):
    """A model whose score is the dot product of a user's vector and an item's.

    It holds item vectors alone. A user's is derived from their history, so anyone can be scored.

    Attributes:
        item_vectors: Items × columns, with the factors first and any columns for biases last.
        factors: The number of columns that are factors.
    """

    weight_title = "Cosine in factor space"

    def __init__(self, data: Dataset, item_vectors: Floats, biases: int = 0) -> None:
        """Keep the item vectors, whose last `biases` columns are no part of the factor space."""
        super().__init__(data)
        self.item_vectors = frozen(np.ascontiguousarray(item_vectors, np.float32))
        self.factors = item_vectors.shape[1] - biases

    @abstractmethod
    def user_vectors(self, queries: Queries) -> Floats:
        """Return a vector for each query, with the same columns as `item_vectors`."""

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with the dot products of their vectors."""
        with serial_blas:
            return self.user_vectors(queries) @ self.item_vectors.T

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, which is queries × items."""

        def score_block(first: int, last: int) -> Floats:
            vectors = self.user_vectors(queries.between(first, last))
            return pair_products(wanted.between(first, last), vectors, self.item_vectors)

        return np.concatenate(in_blocks(score_block, len(queries), _QUERIES_IN_A_BLOCK, "Scoring"))

    def vectors(self, kind: Kind) -> Floats:
        """Return the vectors of all the data's users or items, without the columns for biases."""
        if kind == "item":
            return self.item_vectors[:, : self.factors]

        def of_users(first: int, last: int) -> Floats:
            return self.user_vectors(Queries.of_users(self.data, np.arange(first, last)))

        blocks = in_blocks(of_users, len(self.data.users), _QUERIES_IN_A_BLOCK, "Placing users")
        return np.concatenate(blocks)[:, : self.factors]

    def factorization(self, queries: Queries) -> tuple[Floats, Floats]:
        """Return the queries' vectors and all items' vectors, whose dot products are the scores."""
        return self.user_vectors(queries), self.item_vectors
