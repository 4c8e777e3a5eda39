"""The neighbors of all profiles, found by weighing each pair once.

A similarity is symmetric, so comparing each profile with all others does every pair's work twice.
Here each profile is compared with the earlier ones alone, and the weights are kept in a triangle:
the part of their matrix below the diagonal, row after row. A profile's weights are then its row of
the triangle, followed by its column. The neighbors are exactly those of the plain search.
"""

import numpy as np

from cfcore.models.knn.weighing import (
    NeighborLists,
    NeighborSearch,
    append_key,
    keep_best,
    weigh_earlier,
)
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.memory import free_memory
from cfcore.runtime.threads import in_blocks

_BYTES_PER_WEIGHT = 4
# The triangle is only a means to save time, so it may take no more memory than these allow.
_MOST_PROFILES = 8192  # Their triangle has 134 MB.
_SHARE_OF_FREE_MEMORY = 0.1
# With fewer products of ratings for each pair, reading the triangle costs what it has saved.
_FEWEST_PRODUCTS_PER_PAIR = 4
_ROWS_IN_A_BLOCK = 64
_GROUPS_PER_NEIGHBOR = 4  # With this many groups, few of them hold two of the best neighbors.
_SMALLEST_GROUP = 2  # With smaller groups, finding a floor takes longer than it saves.


@subroutine
def _row_start(row: int) -> int:
    """Return where a row starts in a triangle, which is the number of pairs among earlier rows."""
    return row * (row - 1) // 2


def triangle_bytes(profile_count: int) -> int:
    """Return the memory that the triangle of this many profiles takes."""
    return _BYTES_PER_WEIGHT * _row_start(profile_count)


def is_worth_a_triangle(search: NeighborSearch) -> bool:
    """Return whether a search's profiles are few enough, and overlap enough, for a triangle."""
    count = search.by_entry.width
    products = np.square(search.by_entry.lengths, dtype=float).sum()
    if count > _MOST_PROFILES or products < _FEWEST_PRODUCTS_PER_PAIR * count**2:
        return False
    return triangle_bytes(count) <= _SHARE_OF_FREE_MEMORY * free_memory()


class Triangle:
    """The weights between all pairs of a search's profiles, which are computed on creation.

    Attributes:
        count: The number of profiles.
        signed: Whether profiles with a negative weight are neighbors too.
        weights: The rows of the triangle in float32, laid end to end.
    """

    def __init__(self, search: NeighborSearch, profiles: Rows) -> None:
        """Weigh all pairs of `profiles`, which must be the transpose of `search.by_entry`."""
        self.count = profiles.height
        self.signed = search.signed
        self.weights = np.empty(_row_start(self.count), np.float32)

        def fill(first: int, last: int) -> None:
            rows = self.weights[_row_start(first) : _row_start(last)]
            weigh_earlier(search, profiles.between(first, last), first, rows)

        in_blocks(fill, self.count, _ROWS_IN_A_BLOCK, "Comparing")

    def neighbor_lists(self, first: int, last: int, k: int) -> NeighborLists:
        """Return the best k neighbors of the profiles from `first` up to `last`, best first."""
        k = min(k, self.count)
        weights = np.empty((last - first, self.count), np.float32)
        _read_whole_rows(self.weights, first, weights)
        floors = _floors(np.abs(weights) if self.signed else weights, k)
        lists = NeighborLists.with_room(last - first, k)
        keys = np.empty(self.count, np.uint64)
        _select_neighbors(weights, floors, k, self.signed, keys, lists)
        return lists.sorted()


def _floors(values: Floats, k: int) -> Floats:
    """Return, for each row, a floor that its k largest positive values all reach.

    Of g groups, column c is in group c mod g. The floor is the kth largest of the groups' maxima,
    so at least k values reach it, and few others do. It is much quicker to find than the kth
    largest value itself.
    """
    height, width = values.shape
    group_count = _GROUPS_PER_NEIGHBOR * k
    group_size = width // group_count
    if group_size < _SMALLEST_GROUP:
        return np.zeros(height, np.float32)
    groups = values[:, : group_size * group_count].reshape(height, group_size, group_count)
    # NumPy's partition is slow on rows with many equal values, such as zeros. Its sort is not.
    maxima = np.sort(groups.max(axis=1), axis=1)
    return maxima[:, -k].copy()


@kernel
def _read_whole_rows(triangle: Floats, first: int, out: Floats) -> None:
    """Fill `out` with the symmetric matrix's rows from `first` on, which have 0 on the diagonal."""
    for index in range(len(out)):
        profile = first + index
        row = triangle[_row_start(profile) :]
        for earlier in range(profile):
            out[index, earlier] = row[earlier]
        out[index, profile] = 0
    # The rest are columns of the triangle. They lie side by side, so they are read together.
    for later in range(first + 1, out.shape[1]):
        row = triangle[_row_start(later) + first :]
        for index in range(min(later - first, len(out))):
            out[index, np.uint64(later)] = row[index]


@kernel
def _select_neighbors(
    weights: Floats, floors: Floats, k: int, signed: bool, keys: Ints, lists: NeighborLists
) -> None:
    """Fill `lists` with the best k neighbors in each row of `weights`, in any order.

    Weights that are smaller in size than their row's floor are passed over. `keys` is scratch
    space, with a place for each column.
    """
    for row in range(len(weights)):
        floor = floors[row]
        key_count = np.uint64(0)
        for other in range(weights.shape[1]):
            weight = weights[row, other]
            if abs(weight) >= floor:
                key_count = append_key(keys, key_count, weight, other, signed)
        keep_best(keys, key_count, k, lists, row)
