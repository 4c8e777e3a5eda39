"""Neighbors for models that have weights or vectors, and no search of their own."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import UnsupportedError
from cfcore.models.base import Model, NeighborFinder, Weights
from cfcore.models.queries import Queries, Subject, position_of_subject
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows, starts_of
from cfcore.runtime.threads import in_blocks, serial_blas

# A cosine is multiplied by n / (n + this) for a neighbor with n ratings, since a vector that rests
# on one rating only copies its rater's.
_SHRINKAGE = 10
_COSINE_DECIMALS = 6  # Cosines that differ only by rounding error then tie.
_NEGLIGIBLE_LENGTH = 1e-6  # A vector this much shorter than the longest is 0 but for rounding.
# A block of weights has about this many cells, which fit the processor's cache. It has a few rows
# all the same, since a product of matrices needs them to be quick.
_BLOCK_CELLS = 500_000
_FEWEST_IN_A_BLOCK = 16


class Closeness(NamedTuple):
    """How near each user, or each item, is to one subject. 0 means unrelated.

    Attributes:
        similarities: The plain similarities.
        weights: Their weights as neighbors, which may be shrunk where there are few ratings.
    """

    similarities: Floats
    weights: Floats


class ClosenessModel(Model):
    """A model whose neighbors are those with the highest `neighbor_weights`."""

    @abstractmethod
    def neighbor_weights(self, kind: Kind, positions: Ints) -> Weights:
        """Return a row for each of these users or items, with everyone's weight as its neighbor."""

    def closeness(self, kind: Kind, subject: Subject) -> Closeness:
        """Return how near each user or each item is to a subject.

        The subject is the position of a user or an item, or one person's history. By default the
        weights are the similarities too, and a history has none.
        """
        if isinstance(subject, Queries):
            raise UnsupportedError("This model does not compare users.")
        weights = _dense(self.neighbor_weights(kind, np.array([subject])))[0].astype(float)
        return Closeness(weights, weights)

    def neighbors(self, kind: Kind, subject: Subject, count: int) -> pd.DataFrame:
        """Return the table of the `count` others with the highest positive weights.

        The subject is the position of a user or an item, or one person's history.
        """
        similarities, weights = self.closeness(kind, subject)
        positions = np.arange(len(weights))
        is_other = positions != position_of_subject(subject)
        nearest = _strongest(positions, weights * is_other, count)

        ratings = self.data.rows(kind)
        rated = subject.history.columns if isinstance(subject, Queries) else ratings.row(subject)[0]
        columns = {
            "similarity": similarities[nearest],
            "overlap": ratings.take(nearest).overlaps(rated),
            "weight": weights[nearest],
        }
        return pd.DataFrame(columns, index=nearest)

    def neighbor_finder(self, kind: Kind, among: Ints, count: int) -> NeighborFinder:
        """Return a function that finds up to `count` neighbors each, at the positions `among`."""
        is_among = np.zeros(len(self.data.axis(kind)), bool)
        is_among[among] = True

        def find(positions: Ints) -> Rows:
            weights = self.neighbor_weights(kind, positions)
            neighbors = []
            values = []
            for others, row_weights in _candidates(weights, positions, is_among):
                nearest = _strongest(others, row_weights, count)
                neighbors.append(others[nearest])
                values.append(row_weights[nearest])
            starts = starts_of([len(found) for found in neighbors])
            return Rows.of(starts, np.concatenate(neighbors), np.concatenate(values), len(is_among))

        return find

    def weights_between(self, kind: Kind, rows: Ints, columns: Ints) -> Floats:
        """Return rows × columns: the weight of each column as a neighbor of each row."""
        weights = np.empty((len(rows), len(columns)), np.float32)

        def fill(first: int, last: int) -> None:
            to_everyone = _dense(self.neighbor_weights(kind, rows[first:last]))
            weights[first:last] = to_everyone[:, columns]

        in_blocks(fill, len(rows), neighbor_block_size(self, kind), "Comparing")
        return weights


def neighbor_block_size(model: Model, kind: Kind) -> int:
    """Return for how many users or items at once a model should weigh all the others."""
    fitting_count = _BLOCK_CELLS // len(model.data.axis(kind))
    return min(max(fitting_count, _FEWEST_IN_A_BLOCK), model.block_size)


def _dense(weights: Weights) -> Floats:
    """Return weights as an array, with 0 where a sparse matrix has no entry."""
    return weights.to_scipy().toarray() if isinstance(weights, Rows) else weights


def _candidates(weights: Weights, subjects: Ints, is_among: Bools) -> Iterator[tuple[Ints, Floats]]:
    """Yield the positions and the weights in each row of `weights`, which belongs to a subject.

    The subject's own weight is set to 0, and so is that of each position that is not `is_among`.
    """
    if isinstance(weights, Rows):
        is_other = weights.columns != np.repeat(subjects, weights.lengths)
        allowed = weights.with_values(weights.values * (is_other & is_among[weights.columns]))
        yield from map(allowed.row, range(allowed.height))
        return
    everyone = np.arange(len(is_among))
    for subject, row in zip(subjects, weights, strict=True):
        allowed_row = row * is_among
        allowed_row[subject] = 0
        yield everyone, allowed_row


def _strongest(positions: Ints, weights: Floats, count: int) -> Ints:
    """Return the indices of the `count` highest positive weights, the highest first.

    `positions` has the user or item of each weight. Of equal weights, the earlier position wins.
    """
    lowest = np.partition(weights, -count)[-count] if len(weights) > count else 0
    contenders = np.flatnonzero(weights >= lowest if lowest > 0 else weights > 0)
    order = np.lexsort((positions[contenders], -weights[contenders]))
    return contenders[order[:count]]


class ItemWeightsModel(ClosenessModel):
    """A model whose neighbors are the items with the largest weights. It compares no users."""

    def item_neighbor_weights(self, items: Ints) -> Weights:
        """Return a row for each of these items, with the weight of each item as its neighbor.

        By default an item's neighbors are those whose scores it adds to.
        """
        return self.item_weights(items)

    def neighbor_weights(self, kind: Kind, positions: Ints) -> Weights:
        """Return the `item_neighbor_weights` of the items at these positions."""
        if kind != "item":
            raise UnsupportedError("This model does not compare users.")
        return self.item_neighbor_weights(positions)


class VectorModel(ClosenessModel):
    """A model whose neighbors are those with the highest cosine between their `vectors`."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._unit_vectors: dict[Kind, Floats] = {}

    def _directions(self, kind: Kind) -> Floats:
        """Return the vectors of all users or items at length 1."""
        if kind not in self._unit_vectors:
            rating_counts = self.data.rows(kind).lengths
            self._unit_vectors[kind] = _unit_vectors(self.vectors(kind), rating_counts)
        return self._unit_vectors[kind]

    def _closeness_to(self, kind: Kind, directions: Floats) -> Closeness:
        """Return everyone's cosines with a unit vector, plain and shrunk by the number of ratings.

        Several unit vectors, one in each row, get a row each.
        """
        with serial_blas:
            cosines = directions @ self._directions(kind).T
        cosines.round(_COSINE_DECIMALS, out=cosines)
        rating_counts = self.data.rows(kind).lengths
        return Closeness(cosines, cosines * (rating_counts / (rating_counts + _SHRINKAGE)))

    def neighbor_weights(self, kind: Kind, positions: Ints) -> Weights:
        """Return a row for each of these users or items, with everyone's shrunk cosine."""
        return self._closeness_to(kind, self._directions(kind)[positions]).weights

    def closeness(self, kind: Kind, subject: Subject) -> Closeness:
        """Return the cosines with a subject's vector, plain and shrunk by the number of ratings.

        The subject is the position of a user or an item, or one person's history.
        """
        directions = self._directions(kind)
        if not isinstance(subject, Queries):
            return self._closeness_to(kind, directions[subject])
        query_vectors, _ = self.factorization(subject)
        factors = query_vectors[0, : directions.shape[1]]
        return self._closeness_to(kind, factors / (np.linalg.norm(factors) or 1))


def _unit_vectors(vectors: Floats, rating_counts: Ints) -> Floats:
    """Return the vectors at length 1. One that is negligible, or has no rating behind it, is 0."""
    lengths = np.linalg.norm(vectors.astype(float), axis=1)
    is_negligible = lengths <= _NEGLIGIBLE_LENGTH * lengths.max()
    lengths[is_negligible | (rating_counts == 0)] = np.inf
    return np.asarray(vectors / lengths[:, None])
