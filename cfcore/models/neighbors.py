"""Neighbors for models that have weights or vectors, and no search of their own."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import UnsupportedError
from cfcore.models.base import Model
from cfcore.models.queries import Queries, Subject, position_of_subject
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.progress import checkpoint

# A cosine is multiplied by n / (n + this) for a neighbor with n ratings, since a vector that rests
# on one rating only copies its rater's.
_SHRINKAGE = 10
_COSINE_DECIMALS = 6  # Cosines that differ only by rounding error then tie.
_NEGLIGIBLE_LENGTH = 1e-6  # A vector this much shorter than the longest is 0 but for rounding.


class Closeness(NamedTuple):
    """How near each user, or each item, is to one subject. 0 means unrelated.

    Attributes:
        similarities: The plain similarities.
        weights: Their weights as neighbors, which may be shrunk where there are few ratings.
    """

    similarities: Floats
    weights: Floats


class ClosenessModel(Model):
    """A model that gets its `neighbors` and `weights_between` from one method, `closeness`."""

    @abstractmethod
    def closeness(self, kind: Kind, subject: Subject) -> Closeness:
        """Return how near each user or each item is to a subject.

        The subject is the position of a user or an item, or one person's history.
        """

    def neighbors(self, kind: Kind, subject: Subject, count: int) -> pd.DataFrame:
        """Return the table of the `count` others with the highest positive weights.

        The subject is the position of a user or an item, or one person's history.
        """
        similarities, weights = self.closeness(kind, subject)
        is_candidate = weights > 0
        own_position = position_of_subject(subject)
        if own_position is not None:
            is_candidate[own_position] = False
        candidates = np.flatnonzero(is_candidate)
        if len(candidates) > count:  # Sort only those that can make it.
            lowest_weight = np.partition(weights[candidates], -count)[-count]
            candidates = candidates[weights[candidates] >= lowest_weight]
        nearest = candidates[np.argsort(-weights[candidates], kind="stable")[:count]]

        ratings = self.data.rows(kind)
        rated = subject.history.columns if isinstance(subject, Queries) else ratings.row(subject)[0]
        columns = {
            "similarity": similarities[nearest],
            "overlap": ratings.take(nearest).overlaps(rated),
            "weight": weights[nearest],
        }
        return pd.DataFrame(columns, index=nearest)

    def weights_between(self, kind: Kind, rows: Ints, columns: Ints) -> Floats:
        """Return rows × columns: the weight of each column as a neighbor of each row."""
        weights = np.empty((len(rows), len(columns)), np.float32)
        for index, position in enumerate(rows):
            checkpoint("Comparing", index / len(rows))
            weights[index] = self.closeness(kind, position).weights[columns]
        return weights


class ItemWeightsModel(ClosenessModel):
    """A model whose neighbors are the items with the largest weights. It compares no users."""

    @abstractmethod
    def neighbor_weights(self, item: int) -> Floats:
        """Return the weight of each item as a neighbor of the item at this position."""

    def closeness(self, kind: Kind, subject: Subject) -> Closeness:
        """Return an item's `neighbor_weights`, which are its similarities too."""
        if kind != "item" or isinstance(subject, Queries):
            raise UnsupportedError("This model does not compare users.")
        weights = self.neighbor_weights(subject)
        return Closeness(weights, weights)


class VectorModel(ClosenessModel):
    """A model whose neighbors are those with the highest cosine between their `vectors`."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._unit_vectors: dict[Kind, Floats] = {}

    def closeness(self, kind: Kind, subject: Subject) -> Closeness:
        """Return the cosines with a subject's vector, plain and shrunk by the number of ratings.

        The subject is the position of a user or an item, or one person's history.
        """
        rating_counts = self.data.rows(kind).lengths
        if kind not in self._unit_vectors:
            self._unit_vectors[kind] = _unit_vectors(self.vectors(kind), rating_counts)
        others = self._unit_vectors[kind]
        if isinstance(subject, Queries):
            query_vectors, _ = self.factorization(subject)
            factors = query_vectors[0, : others.shape[1]]
            direction = factors / (np.linalg.norm(factors) or 1)
        else:
            direction = others[subject]
        cosines = np.einsum("ij,j", others, direction).round(_COSINE_DECIMALS)
        return Closeness(cosines, cosines * (rating_counts / (rating_counts + _SHRINKAGE)))


def _unit_vectors(vectors: Floats, rating_counts: Ints) -> Floats:
    """Return the vectors at length 1. One that is negligible, or has no rating behind it, is 0."""
    lengths = np.linalg.norm(vectors.astype(float), axis=1)
    is_negligible = lengths <= _NEGLIGIBLE_LENGTH * lengths.max()
    lengths[is_negligible | (rating_counts == 0)] = np.inf
    return np.asarray(vectors / lengths[:, None])
