"""The nearest neighbors of all users or all items, and the time and memory that finding them takes.

A graph is a list of `NeighborLists`, each for `GRAPH_BLOCK` consecutive profiles. A profile is the
ratings of one user or of one item.
"""

from functools import partial

import numpy as np

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA
from cfcore.models.cost import pair_count, seconds_on_all_cores
from cfcore.models.knn import weighing
from cfcore.models.knn.keys import unpack
from cfcore.models.knn.similarity import ComparedRows, SimilarityMatrix
from cfcore.models.knn.triangle import Triangle, is_worth_a_triangle, triangle_bytes
from cfcore.models.knn.weighing import (
    NeighborLists,
    NeighborSearch,
    neighbor_lists,
    unsorted_neighbors,
)
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen, starts_of
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import announce_fit
from cfcore.runtime.threads import in_blocks

GRAPH_BLOCK = 64
_KEEPING_FEWER = f"{SMALLER_DATA}, set neighborhood=fixed with a small k, or use graph or puresvd."

# The memory that is reserved.
_BYTES_PER_KEY = 8
_BYTES_PER_MATRIX_ENTRY = 48  # To turn a key into an entry of a sparse matrix.
_BYTES_PER_STACKED_ENTRY = 24  # An entry is held by its block, and by the matrix of all blocks.
# A graph that could have more keys than this is sized from a sample of its rows, with a margin.
_MOST_KEYS_UNSAMPLED = 10**7
_SAMPLED_ROWS = 200
_SAMPLE_MARGIN = 1.2

# The nanoseconds that a search takes on one core. Forms that also sum squares take longer.
_RATING_NANOSECONDS = 200
_PRODUCT_NANOSECONDS = 2
_PAIR_NANOSECONDS = 8
_PRODUCT_NANOSECONDS_WITH_SQUARES = 4
_PAIR_NANOSECONDS_WITH_SQUARES = 14


def search_nanoseconds(data: Dataset, kind: Kind, form: int) -> float:
    """Return about how long one core takes to compare all users, or all items.

    There is work for each rating, for each product of two ratings, and for each pair that meets.
    `form` is the constant for the similarity's formula, such as `weighing.COSINE`.
    """
    products = pair_count(data, kind)
    pairs = min(products, len(data.axis(kind)) ** 2)
    has_squares = form in (weighing.CORATED, weighing.PEARSON)
    per_product = _PRODUCT_NANOSECONDS_WITH_SQUARES if has_squares else _PRODUCT_NANOSECONDS
    per_pair = _PAIR_NANOSECONDS_WITH_SQUARES if has_squares else _PAIR_NANOSECONDS
    return _RATING_NANOSECONDS * len(data) + per_product * products + per_pair * pairs


@cached
def all_neighbors(comparison: SimilarityMatrix, k: int) -> list[NeighborLists]:
    """Return the best k neighbors of every user or item, in blocks of `GRAPH_BLOCK` of them."""
    _announce_search(comparison)
    if is_worth_a_triangle(comparison.search):
        return _graph_from_triangle(comparison.search, comparison.known, k)
    return _graph_by_search(comparison.search, comparison.known, k)


@cached
def all_weights(comparison: SimilarityMatrix) -> Rows:
    """Return the weights between all users, or all items, as a symmetric sparse matrix."""
    _announce_search(comparison)
    return weights_from(comparison, np.arange(comparison.known.rows.height))


def weights_from(comparison: SimilarityMatrix, positions: Ints) -> Rows:
    """Return a sparse row for each of these users or items, with all its neighbors' weights."""
    search = comparison.search
    profiles = comparison.known
    count = profiles.rows.height

    def search_block(first: int, last: int) -> Rows:
        block = positions[first:last]
        lists = unsorted_neighbors(search, *profiles.take(block), block, count)
        return Rows.of(lists.starts, *unpack(lists.keys), count)

    needed = _BYTES_PER_STACKED_ENTRY * len(positions) * _keys_per_row(search, profiles, count)
    with reserved(needed, "Keeping the neighbors", _KEEPING_FEWER):
        blocks = in_blocks(search_block, len(positions), GRAPH_BLOCK, "Finding neighbors")
        return Rows.stacked(blocks, count)


def _announce_search(comparison: SimilarityMatrix) -> None:
    """Announce the comparison of all users, or all items, as a fit with its estimated time."""
    nanoseconds = search_nanoseconds(comparison.data, comparison.kind, comparison.search.form)
    announce_fit(seconds_on_all_cores(nanoseconds))


def _graph_by_search(search: NeighborSearch, profiles: ComparedRows, k: int) -> list[NeighborLists]:
    """Return each profile's best k neighbors, best first, in blocks of `GRAPH_BLOCK` profiles.

    The profiles have the same positions as in the search. Joining the blocks would double the
    memory.
    """
    count = profiles.rows.height

    def search_block(first: int, last: int) -> NeighborLists:
        return neighbor_lists(search, *profiles.between(first, last), np.arange(first, last), k)

    needed = _BYTES_PER_KEY * count * _keys_per_row(search, profiles, k)
    with reserved(needed, "Keeping the neighbors", _KEEPING_FEWER):
        return in_blocks(search_block, count, GRAPH_BLOCK, "Finding neighbors")


def _graph_from_triangle(
    search: NeighborSearch, profiles: ComparedRows, k: int
) -> list[NeighborLists]:
    """Return what `_graph_by_search` does for a search's own profiles, weighing each pair once."""
    count = profiles.rows.height
    needed = _BYTES_PER_KEY * count * _keys_per_row(search, profiles, k) + triangle_bytes(count)
    with reserved(needed, "Keeping the neighbors", _KEEPING_FEWER):
        triangle = Triangle(search, profiles.rows)
        select = partial(triangle.neighbor_lists, k=k)
        return in_blocks(select, count, GRAPH_BLOCK, "Finding neighbors")


def _keys_per_row(search: NeighborSearch, profiles: ComparedRows, k: int) -> float:
    """Return about how many neighbors a profile has at most, when it may have up to k."""
    count = profiles.rows.height
    if count * min(count, k) <= _MOST_KEYS_UNSAMPLED:
        return min(count, k)
    # Most rows may have far fewer neighbors than k, which a sample shows.
    sample = np.arange(0, count, count // _SAMPLED_ROWS + 1)
    lists = unsorted_neighbors(search, *profiles.take(sample), sample, k)
    return _SAMPLE_MARGIN * len(lists.keys) / len(sample)


def lists_in_graph(graph: list[NeighborLists], k: int, positions: Ints) -> NeighborLists:
    """Look up the best k neighbors of the users or items at these positions in a graph."""
    lists = []
    for block, row in zip(*np.divmod(positions, GRAPH_BLOCK), strict=True):
        starts, keys = graph[block]
        lists.append(keys[starts[row] : starts[row + 1]][:k])
    lengths = [len(keys) for keys in lists]
    return NeighborLists(starts_of(lengths), np.concatenate(lists))


def graph_as_matrix(graph: list[NeighborLists], k: int) -> Rows:
    """Return the weights of each row's best k neighbors in a graph, as one square sparse matrix.

    Entry (i, j) is the weight of j as a neighbor of i.
    """
    lengths = np.minimum(np.concatenate([np.diff(lists.starts) for lists in graph]), k)
    needed = _BYTES_PER_MATRIX_ENTRY * float(lengths.sum())
    with reserved(needed, "Keeping the neighbors", _KEEPING_FEWER):
        keys = np.concatenate([lists.best(k) for lists in graph])
        return Rows.of(starts_of(lengths), *unpack(keys), len(lengths))


def largest_products(
    left: Rows, left_scales: Floats, right: Rows, right_scales: Floats, k: int
) -> Rows:
    """Return the k largest positive entries in each row of a square `left @ right`.

    The product's rows and columns are first multiplied by their scales, and its diagonal is left
    out. That is the form of a cosine, so the search for neighbors finds them.
    """
    search = NeighborSearch(
        by_entry=right,
        sizes=frozen(right_scales.view()),
        form=weighing.DOT,
        shrinkage=0.0,
        min_overlap=1,
        signed=False,
        noise=0.0,
    )
    profiles = ComparedRows(left, frozen(left_scales.view()))
    return graph_as_matrix(_graph_by_search(search, profiles, k), k)
