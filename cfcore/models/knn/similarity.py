"""The eight similarities. Each is a way to center the profiles, and a form for the kernel to compute."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.models.base import SMALLER_DATA
from cfcore.models.biases import minus, residuals
from cfcore.models.cost import pair_count, seconds_on_all_cores
from cfcore.models.knn import weighing
from cfcore.models.knn.keys import unpack
from cfcore.models.knn.weighing import NeighborLists, NeighborSearch, neighbor_lists
from cfcore.params import Settings, param
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen, starts_of
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import announce_fit
from cfcore.runtime.threads import in_blocks

GRAPH_BLOCK = 64  # The rows of each block of a graph.
# A search passes over each profile's own position. For a visitor it gets this, which matches none.
NO_POSITION = -1
_KEEPING_FEWER = f"{SMALLER_DATA}, set neighborhood=fixed with a small k, or use graph or puresvd."


class Measure(NamedTuple):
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


@dataclass(frozen=True, kw_only=True)
class Similarity(Settings):
    similarity: str = param(
        "pearson",
        "Similarity",
        "How two users, or two items, are compared.",
        choices={name: measure.title for name, measure in MEASURES.items()},
        on_implicit=("cosine", "jaccard"),
        is_prominent=True,
    )
    shrinkage: float | None = param(
        None,
        "Shrinkage",
        "Distrusts small overlaps: with n shared ratings, weight = similarity × n / (n + shrinkage). "
        "Auto is 100, but 0 on implicit data and on tables of at most 100 ratings.",
        limits=(0.0, 1e6),
        steps=(0, 5, 10, 25, 50, 100, 200, 500),
        unset="auto",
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
        # People check small tables against a textbook, which has no shrinkage.
        automatic = 0.0 if data.implicit or len(data) <= 100 else 100.0
        return automatic if self.shrinkage is None else self.shrinkage

    def comparison(self, data: Dataset, kind: Kind, signed: bool = False) -> "SimilarityMatrix":
        return SimilarityMatrix(
            data, kind, replace(self, shrinkage=self.shrinkage_on(data)).for_fit(), signed
        )


class ComparedRows(NamedTuple):
    """Profiles as a similarity reads them, centered if it needs that. `NeighborSearch` describes `sizes`."""

    rows: Rows
    sizes: Floats

    def between(self, first: int, last: int) -> "ComparedRows":
        return ComparedRows(self.rows.between(first, last), self.sizes[first:last])

    def take(self, positions: Ints) -> "ComparedRows":
        return ComparedRows(self.rows.take(positions), frozen(self.sizes[positions]))


def _profiles(
    data: Dataset, kind: Kind, ratings: Rows, measure: Measure, like: float | None
) -> ComparedRows:
    if measure.subtract == "own mean":
        ratings = minus(ratings, ratings.repeat_per_entry(ratings.means(data.mean)))
    elif measure.subtract == "entry mean":
        entries = data.by_item if kind == "user" else data.by_user
        ratings = minus(ratings, entries.means(data.mean)[ratings.columns])
    elif measure.subtract == "baseline":
        ratings = (
            residuals(data, ratings)
            if kind == "user"
            else residuals(data, data.by_user).transposed()
        )
    if measure.form == weighing.JACCARD:
        liked = ratings if like is None else ratings.where(ratings.values >= like)
        return ComparedRows(liked, frozen(liked.lengths.astype(float)))
    norms = np.sqrt(ratings.with_values(ratings.values**2).sums())
    return ComparedRows(
        ratings, frozen(np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0))
    )


@cached
def _known_profiles(
    data: Dataset, kind: Kind, measure: Measure, like: float | None
) -> tuple[ComparedRows, Rows]:
    with reserved(40 * len(data), f"Comparing {kind}s", f"{SMALLER_DATA}."):
        profiles = _profiles(data, kind, data.rows(kind), measure, like)
        if profiles.rows is data.rows(kind):
            return profiles, data.by_item if kind == "user" else data.by_user
        return profiles, profiles.rows.transposed()


class SimilarityMatrix:
    """One similarity between all users, or all items, of a data set. Nothing is computed until asked."""

    def __init__(self, data: Dataset, kind: Kind, settings: Similarity, signed: bool) -> None:
        self.data, self.kind, self.settings = data, kind, settings
        self.shrinkage = settings.shrinkage_on(data)
        self.cache_key = key_of((data, kind, settings, signed))
        self.measure = MEASURES[settings.similarity]
        self.known, by_entry = _known_profiles(data, kind, self.measure, settings.like)
        uncounted = (
            self.measure.form == weighing.COSINE
            and self.shrinkage == 0
            and settings.min_overlap == 1
        )
        form = weighing.DOT if uncounted else self.measure.form
        noise = (
            0.0 if form == weighing.MSD else weighing.ROUNDING
        )  # MSD sums squares, which never cancel to noise.
        self.search = NeighborSearch(
            by_entry, self.known.sizes, form, self.shrinkage, settings.min_overlap, signed, noise
        )

    def among(self, others: Ints) -> tuple[NeighborSearch, Ints]:
        """A search that covers `others` alone, and each known profile's place among them: the end, if it has none."""
        places = np.full(self.known.rows.height, len(others))
        places[others] = np.arange(len(others))
        rows, sizes = self.known.take(others)
        return self.search._replace(by_entry=rows.transposed(), sizes=sizes), places

    def of_histories(self, histories: Rows) -> ComparedRows:
        return _profiles(self.data, "user", histories, self.measure, self.settings.like)

    def ranked(self, profile: ComparedRows, myself: int | None, k: int) -> tuple[Ints, Floats]:
        """Return the positions and the weights of one profile's best k neighbors.

        `myself` is the profile's own position, which is no neighbor, or None for a visitor.
        """
        selves = np.array([NO_POSITION if myself is None else myself], np.int64)
        return unpack(neighbor_lists(self.search, *profile, selves, k).keys)

    def weights_between(self, rows: Ints, columns: Ints) -> Floats:
        """Rows × columns. The search covers `columns` alone, so its cost does not grow with the others."""
        weights = np.zeros((len(rows), len(columns)), np.float32)
        search, places = self.among(columns)

        def fill(first: int, last: int) -> None:
            block = rows[first:last]
            lists = neighbor_lists(search, *self.known.take(block), places[block], len(columns))
            others, values = unpack(lists.keys)
            weights[np.repeat(np.arange(first, last), np.diff(lists.starts)), others] = values

        in_blocks(fill, len(rows), 32, "Comparing")
        return weights

    def neighbors_of(self, profile: ComparedRows, myself: int | None, count: int) -> pd.DataFrame:
        """The nearest others, best first, indexed by position: `similarity`, `overlap` and `weight`."""
        others, weights = self.ranked(profile, myself, count)
        overlap = self.known.rows.take(others).overlaps(profile.rows.columns)
        similarity = np.clip(weights * (overlap + self.shrinkage) / overlap, -1, 1)
        return pd.DataFrame(
            {"similarity": similarity, "overlap": overlap, "weight": weights}, index=others
        )


def search_nanoseconds(data: Dataset, kind: Kind, form: int) -> float:
    """On one core, to compare all users or all items: a term for each product, and one for each pair that meets."""
    products, has_squares = pair_count(data, kind), form in (weighing.CORATED, weighing.PEARSON)
    pairs = min(products, len(data.axis(kind)) ** 2)
    return 200 * len(data) + (2 + 2 * has_squares) * products + (8 + 6 * has_squares) * pairs


@cached
def all_neighbors(comparison: SimilarityMatrix, k: int) -> list[NeighborLists]:
    data, search = comparison.data, comparison.search
    announce_fit(seconds_on_all_cores(search_nanoseconds(data, comparison.kind, search.form)))
    return neighbor_graph(search, comparison.known, k)


def neighbor_graph(search: NeighborSearch, profiles: ComparedRows, k: int) -> list[NeighborLists]:
    """Everyone's best k neighbors, in blocks of consecutive rows: joining them would double the memory."""
    count = profiles.rows.height

    def block(first: int, last: int) -> NeighborLists:
        return neighbor_lists(search, *profiles.between(first, last), np.arange(first, last), k)

    kept = float(min(count, k))
    if count * kept > 10**7:  # Most rows may have far fewer neighbors than k, which a sample shows.
        sample = np.arange(0, count, count // 200 + 1)
        lists = neighbor_lists(search, *profiles.take(sample), sample, k)
        kept = 1.2 * len(lists.keys) / len(sample)
    with reserved(8 * count * kept, "Keeping the neighbors", _KEEPING_FEWER):
        return in_blocks(block, count, GRAPH_BLOCK, "Finding neighbors")


def joined(graph: list[NeighborLists], k: int) -> Rows:
    """The weights of each row's best k neighbors, as one square matrix."""
    lengths = np.minimum(np.concatenate([np.diff(lists.starts) for lists in graph]), k)
    with reserved(48 * float(lengths.sum()), "Keeping the neighbors", _KEEPING_FEWER):
        keys = np.concatenate([lists.best(k) for lists in graph])
        return Rows.of(starts_of(lengths), *unpack(keys), len(lengths))
