"""The eight similarities. Each is a way to center the profiles, and a formula for the kernel.

A profile is the ratings of one user or of one item. `SimilarityMatrix` compares a few profiles with
the others, and `neighbor_graph` finds the neighbors of all.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA
from cfcore.models.biases import minus, residuals
from cfcore.models.knn import weighing
from cfcore.models.knn.keys import unpack
from cfcore.models.knn.weighing import (
    NeighborSearch,
    neighbor_lists,
)
from cfcore.params import Settings, param
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks

# A search passes over each profile's own position. For a visitor it gets this, which matches none.
NO_POSITION = -1

_AUTO_SHRINKAGE = 100.0
# People check tables of up to this many ratings against a textbook, which has no shrinkage.
_MOST_TEXTBOOK_RATINGS = 100
_PROFILES_IN_A_BLOCK = 32
_BYTES_PER_RATING = 40  # The memory that it takes to center the profiles and transpose them.


class Measure(NamedTuple):
    """One way to compare two profiles.

    Attributes:
        title: Its name for people.
        summary: A sentence that says what it measures.
        form: The kernel's formula, which is one of the constants in `weighing`.
        subtract: What is taken off each rating first. An entry's mean is the item's when users are
            compared, and the user's when items are.
    """

    title: str
    summary: str
    form: int
    subtract: Literal["nothing", "own mean", "entry mean", "baseline"] = "nothing"


MEASURES = {
    "msd": Measure("Mean squared difference", "How close the shared ratings are.", weighing.MSD),
    "cosine": Measure(
        "Cosine", "The angle between whole profiles, with missing as 0.", weighing.COSINE
    ),
    # A correlation ignores shifts; centering only keeps its sums small.
    "pearson": Measure(
        "Pearson",
        "Whether the shared ratings rise and fall together, around their own means.",
        weighing.PEARSON,
        "own mean",
    ),
    "jaccard": Measure(
        "Jaccard", "How much the rated sets overlap, whatever the ratings.", weighing.JACCARD
    ),
    "corated_cosine": Measure(
        "Co-rated cosine", "Cosine over the shared ratings alone.", weighing.CORATED
    ),
    "centered_cosine": Measure(
        "Centered cosine",
        "Cosine after subtracting each profile's own mean.",
        weighing.COSINE,
        "own mean",
    ),
    "adjusted_cosine": Measure(
        "Adjusted cosine",
        "Co-rated cosine after subtracting the other axis's means.",
        weighing.CORATED,
        "entry mean",
    ),
    "pearson_baseline": Measure(
        "Pearson baseline",
        "Co-rated cosine of what the baseline leaves unexplained.",
        weighing.CORATED,
        "baseline",
    ),
}

_MEASURE_GROUPS = {
    "Classic": ("pearson", "cosine", "msd", "jaccard"),
    "Variants": ("corated_cosine", "centered_cosine", "adjusted_cosine", "pearson_baseline"),
}


@dataclass(frozen=True, kw_only=True)
class Similarity(Settings):
    """The parameters that say how two users, or two items, are compared."""

    similarity: str = param(
        "pearson",
        "Similarity",
        "How two users, or two items, are compared.",
        choices={name: measure.title for name, measure in MEASURES.items()},
        groups={
            heading: {name: MEASURES[name].summary for name in names}
            for heading, names in _MEASURE_GROUPS.items()
        },
        on_implicit=("cosine", "jaccard"),
        is_prominent=True,
    )
    shrinkage: float | None = param(
        None,
        "Shrinkage",
        "Distrusts small overlaps: with n shared ratings, "
        "weight = similarity × n / (n + shrinkage). "
        "Auto is 100, but 0 on implicit data and on tables of at most 100 ratings.",
        limits=(0.0, 1e6),
        steps=(0, 5, 10, 25, 50, 100, 200, 500),
        unset="auto",
        is_prominent=True,
    )
    min_overlap: int = param(
        1,
        "Minimum overlap",
        "Pairs with fewer shared ratings are no neighbors.",
        limits=(1, 10**6),
        steps=(1, 2, 3, 5, 10, 20),
    )
    like: float | None = param(
        None,
        "Count ratings from",
        "Only ratings of at least this value enter the sets.",
        unset="any",
        when=lambda settings: settings.similarity == "jaccard",
        on_implicit=(None,),
        tunable=False,
    )

    def shrinkage_on(self, data: Dataset) -> float:
        """Return the shrinkage that was set, or else what `auto` comes to on this data."""
        if self.shrinkage is not None:
            return self.shrinkage
        if data.implicit or len(data) <= _MOST_TEXTBOOK_RATINGS:
            return 0.0
        return _AUTO_SHRINKAGE

    def matrix(self, data: Dataset, kind: Kind, signed: bool = False) -> "SimilarityMatrix":
        """Return this similarity between the data's users or items, which is computed on demand.

        With `signed`, pairs with a negative weight are neighbors too.
        """
        resolved = replace(self, shrinkage=self.shrinkage_on(data))
        return SimilarityMatrix(data, kind, resolved.for_fit(), signed)


class ComparedRows(NamedTuple):
    """Profiles as a similarity reads them.

    Attributes:
        rows: Profiles × entries, centered if the measure needs that.
        sizes: For each profile, its length for Jaccard, and otherwise 1 / its norm.
    """

    rows: Rows
    sizes: Floats

    def between(self, first: int, last: int) -> "ComparedRows":
        """Return the profiles from `first` up to `last`."""
        return ComparedRows(self.rows.between(first, last), self.sizes[first:last])

    def take(self, positions: Ints) -> "ComparedRows":
        """Return the profiles at these positions, in that order."""
        return ComparedRows(self.rows.take(positions), frozen(self.sizes[positions]))


def _centered(data: Dataset, kind: Kind, ratings: Rows, measure: Measure) -> Rows:
    """Return ratings less what the measure subtracts. Their rows are any users, or all items."""
    if measure.subtract == "own mean":
        return minus(ratings, ratings.repeat_per_entry(ratings.means(data.mean)))
    if measure.subtract == "entry mean":
        by_entry = data.by_item if kind == "user" else data.by_user
        return minus(ratings, by_entry.means(data.mean)[ratings.columns])
    if measure.subtract == "baseline":
        if kind == "user":
            return residuals(data, ratings)
        return residuals(data, data.by_user).transposed()
    return ratings


def _profiles(
    data: Dataset, kind: Kind, ratings: Rows, measure: Measure, like: float | None
) -> ComparedRows:
    """Return the ratings of some users, or of all items, centered and sized for a measure.

    For Jaccard, `like` is the lowest rating that enters a profile's set, or None if any does.
    """
    ratings = _centered(data, kind, ratings, measure)
    if measure.form == weighing.JACCARD:
        liked = ratings if like is None else ratings.where(ratings.values >= like)
        return ComparedRows(liked, frozen(liked.lengths.astype(float)))
    norms = np.sqrt(ratings.with_values(ratings.values**2).sums())
    inverse_norms = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return ComparedRows(ratings, frozen(inverse_norms))


@cached
def _known_profiles(
    data: Dataset, kind: Kind, measure: Measure, like: float | None
) -> tuple[ComparedRows, Rows]:
    """Return the profiles of all the data's users or items, and the same as entries × profiles.

    A profile is one user's or item's ratings. A user's entries are items, and vice versa.
    """
    with reserved(_BYTES_PER_RATING * len(data), f"Comparing {kind}s", f"{SMALLER_DATA}."):
        profiles = _profiles(data, kind, data.rows(kind), measure, like)
        if profiles.rows is data.rows(kind):  # The data has the transpose of its own ratings.
            return profiles, data.by_item if kind == "user" else data.by_user
        return profiles, profiles.rows.transposed()


class SimilarityMatrix:
    """One similarity between all users, or all items, of a data set. It is computed on demand.

    Attributes:
        data: The data set.
        kind: Whether users or items are compared.
        settings: The similarity's parameters.
        shrinkage: The shrinkage that those come to on this data.
        cache_key: What stands for this matrix in the cache's keys.
        measure: The measure that the settings name.
        known: The profiles of all the data's users or items.
        search: What the kernels need to find neighbors among those profiles.
    """

    def __init__(self, data: Dataset, kind: Kind, settings: Similarity, signed: bool) -> None:
        self.data = data
        self.kind = kind
        self.settings = settings
        self.shrinkage = settings.shrinkage_on(data)
        self.cache_key = key_of((data, kind, settings, signed))
        self.measure = MEASURES[settings.similarity]
        self.known, by_entry = _known_profiles(data, kind, self.measure, settings.like)
        form = self.measure.form
        needs_overlap = self.shrinkage != 0 or settings.min_overlap != 1
        if form == weighing.COSINE and not needs_overlap:
            form = weighing.DOT
        # MSD sums squares, which never cancel to noise.
        noise = 0.0 if form == weighing.MSD else weighing.ROUNDING
        self.search = NeighborSearch(
            by_entry, self.known.sizes, form, self.shrinkage, settings.min_overlap, signed, noise
        )

    def among(self, others: Ints) -> tuple[NeighborSearch, Ints]:
        """Return a search that covers only the profiles `others`, and each profile's index in it.

        A profile that is not among them gets the index `len(others)`, which matches none. A profile
        is the ratings of one user or one item. `others` has their positions.
        """
        indices = np.full(self.known.rows.height, len(others))
        indices[others] = np.arange(len(others))
        rows, sizes = self.known.take(others)
        return self.search._replace(by_entry=rows.transposed(), sizes=sizes), indices

    @cached
    def _cached_among(self, others: Ints) -> tuple[NeighborSearch, Ints]:
        """Return `among(others)` for profiles that many requests share, such as a map's points."""
        return self.among(others)

    def of_histories(self, histories: Rows) -> ComparedRows:
        """Return the ratings of some users or visitors, centered and sized for this measure.

        `histories` is queries × items.
        """
        return _profiles(self.data, "user", histories, self.measure, self.settings.like)

    def ranked(self, profile: ComparedRows, myself: int | None, k: int) -> tuple[Ints, Floats]:
        """Return the positions and the weights of one profile's best k neighbors.

        `myself` is the profile's own position, which is no neighbor, or None for a visitor. A
        profile is the ratings of one user or one item.
        """
        selves = np.array([NO_POSITION if myself is None else myself], np.int64)
        return unpack(neighbor_lists(self.search, *profile, selves, k).keys)

    def weights_between(self, rows: Ints, columns: Ints) -> Floats:
        """Return rows × columns: the weights between these profiles, and 0 for non-neighbors.

        The search covers `columns` alone, so its cost does not grow with the other profiles.
        """
        weights = np.zeros((len(rows), len(columns)), np.float32)
        search, indices = self._cached_among(columns)

        def fill(first: int, last: int) -> None:
            block = rows[first:last]
            lists = neighbor_lists(search, *self.known.take(block), indices[block], len(columns))
            column_indices, values = unpack(lists.keys)
            row_indices = np.repeat(np.arange(first, last), np.diff(lists.starts))
            weights[row_indices, column_indices] = values

        in_blocks(fill, len(rows), _PROFILES_IN_A_BLOCK, "Comparing")
        return weights

    def neighbors_of(self, profile: ComparedRows, myself: int | None, count: int) -> pd.DataFrame:
        """Return a table of a profile's `count` nearest neighbors, best first, by their positions.

        Its columns are `similarity`, `overlap`, and `weight`, which is the shrunk similarity.
        `myself` is the profile's own position, or None for a visitor.
        """
        others, weights = self.ranked(profile, myself, count)
        overlap = self.known.rows.take(others).overlaps(profile.rows.columns)
        similarity = np.clip(weights * (overlap + self.shrinkage) / overlap, -1, 1)
        return pd.DataFrame(
            {"similarity": similarity, "overlap": overlap, "weight": weights}, index=others
        )
