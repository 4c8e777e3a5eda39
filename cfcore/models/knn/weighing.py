"""The kernels behind every similarity: one profile against all others, as one sparse row product."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfcore.models.knn.keys import pack, select_best
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.simd import add_at

# The forms that a similarity takes once its profiles are centered. DOT is COSINE without the count of
# common entries, which is the fastest where nothing needs that count.
DOT, COSINE, JACCARD, MSD, CORATED, PEARSON = range(6)
_SUMS_PER_PAIR = (1, 2, 1, 2, 4, 6)
ROUNDING = 1e-10
_ONE = np.uint64(1)
_TILE_SUMS = 40_000  # As many sums as stay in the processor's second cache.


class NeighborSearch(NamedTuple):
    """The profiles to compare with, and how.

    by_entry  for each entry (an item, when comparing users), the profiles that have it
    sizes     per profile: 1 / norm for DOT and COSINE, the set's size for JACCARD
    signed    whether negative weights count
    noise     similarities up to this size are rounding error
    """

    by_entry: Rows
    sizes: Floats
    form: int
    shrinkage: float
    min_overlap: int
    signed: bool
    noise: float


class NeighborLists(NamedTuple):
    """For each of some profiles, its neighbors' keys, best first."""

    starts: Ints
    keys: Ints

    def best(self, k: int) -> Ints:
        """The first k keys of each list, laid end to end."""
        return self.keys[np.arange(len(self.keys)) - np.repeat(self.starts[:-1], np.diff(self.starts)) < k]


class Scratch(NamedTuple):
    """Arrays that one thread reuses from profile to profile. The others are compared a tile at a time.

    sums     for each profile of the tile, the sums over common entries that the form needs
    met      places in the tile at which something was added
    cursors  for each entry of the profile, how far its row of `by_entry` has been read
    keys     the neighbors found
    """

    sums: Floats
    met: Ints
    cursors: Ints
    keys: Ints

    @staticmethod
    def of(search: NeighborSearch, longest: int) -> "Scratch":
        """For profiles of at most `longest` entries."""
        stride, width = _SUMS_PER_PAIR[search.form], search.by_entry.width
        tile = min(_TILE_SUMS // stride, max(width, 1))
        cursors = np.empty(longest, np.uint64)
        return Scratch(np.zeros(tile * stride), np.empty(tile, np.uint32), cursors, np.empty(width + 1, np.uint64))


def neighbor_lists(search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int) -> NeighborLists:
    """The best k neighbors of each profile. `selves` holds each one's own position, which is no neighbor."""
    k = min(k, search.by_entry.width)
    found = NeighborLists(np.zeros(len(selves) + 1, np.int64), np.empty(len(selves) * k, np.uint64))
    scratch = Scratch.of(search, int(profiles.lengths.max(initial=0)))
    _find_neighbors(search, profiles, sizes, frozen(selves.astype(np.int64)), k, scratch, found)
    if found.starts[-1] == len(found.keys):  # Every list is full, as is usual, so one call sorts them all.
        found.keys.reshape(len(selves), k).sort()
    else:
        for first, last in pairwise(found.starts.tolist()):
            found.keys[first:last].sort()
    return NeighborLists(found.starts, found.keys[: found.starts[-1]].copy())


@kernel
def _find_neighbors(
    search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int, scratch: Scratch, found: NeighborLists
) -> None:
    for row in range(len(selves)):
        count = weigh(search, profiles, sizes, row, selves[row], k, scratch)
        found.starts[row + 1] = found.starts[row] + count
        for at in range(count):
            found.keys[found.starts[row] + at] = scratch.keys[at]


@subroutine
def _first_from(ascending: Ints, low: np.uint64, high: np.uint64, bound: int) -> np.uint64:
    """The first place from `low` up to `high` whose number is at least `bound`, or else `high`."""
    while low < high:
        middle = (low + high) >> _ONE
        low, high = (middle + _ONE, high) if ascending[middle] < bound else (low, middle)
    return low


@subroutine
def _accumulate(search: NeighborSearch, entries: Ints, values: Floats, first: int, scratch: Scratch) -> int:
    """Add up the sums for the tile that starts at `first`. Lists its places in `met`, and says how many there are."""
    starts, others, theirs, width = search.by_entry
    sums, met, cursors, _ = scratch
    form, last, count = search.form, first + len(met), 0
    for at in range(len(entries)):
        a, begin, end = values[at], cursors[at], np.uint64(starts[entries[at] + 1])
        cursors[at] = end = _first_from(others, begin, end, last) if last < width else end
        if form == DOT:
            for p in range(begin, end):
                sums[np.uint64(others[p] - first)] += a * theirs[p]
        elif form == JACCARD:
            for p in range(begin, end):
                sums[np.uint64(others[p] - first)] += 1
        elif form == COSINE:
            for p in range(begin, end):
                add_at(sums, 2 * (others[p] - first), (1.0, a * theirs[p]))
        elif form == MSD:
            for p in range(begin, end):
                add_at(sums, 2 * (others[p] - first), (1.0, (a - theirs[p]) * (a - theirs[p])))
        elif form == CORATED:
            for p in range(begin, end):
                b = theirs[p]
                add_at(sums, 4 * (others[p] - first), (1.0, a * a, a * b, b * b))
        else:
            for p in range(begin, end):
                b = theirs[p]
                add_at(sums, 6 * (others[p] - first), (1.0, a * a, a * b, b * b, a, b))
        if count + np.int64(end - begin) < len(met):
            for p in range(begin, end):
                met[count] = others[p] - first
                count += 1
        else:
            count = len(met)
    if count == len(met):  # With this much in common, it is quicker to look at every place once.
        count = count if last < width else width - first
        for place in range(count):
            met[place] = place
    return count


@subroutine
def _correlation(n: float, aa: float, ab: float, bb: float, a: float, b: float) -> float:
    """Pearson's r from sums over n entries. With a = b = 0 it is the cosine over those entries."""
    spread_a, spread_b = n * aa - a * a, n * bb - b * b
    varies = (spread_a > ROUNDING * n * aa) & (spread_b > ROUNDING * n * bb)
    return (n * ab - a * b) / np.sqrt(spread_a * spread_b) if varies else 0.0


@subroutine
def weigh(
    search: NeighborSearch, profiles: Rows, sizes: Floats, row: int, myself: int, k: int, scratch: Scratch
) -> int:
    """Leave the keys of one profile's best k neighbors in `scratch.keys`, unordered, and count them."""
    sums, met, cursors, keys = scratch
    begin, end = profiles.starts[row], profiles.starts[row + 1]
    entries, values = profiles.columns[begin:end], profiles.values[begin:end]
    for at in range(len(entries)):
        cursors[at] = search.by_entry.starts[entries[at]]
    form, size, stride = search.form, sizes[row], len(sums) // len(met)
    count = np.uint64(0)
    for first in range(0, search.by_entry.width, len(met)):
        for at in range(_accumulate(search, entries, values, first, scratch)):
            other, slot = np.uint64(first + met[at]), stride * np.int64(met[at])
            n = sums[slot]
            if form == DOT:
                similarity = n * size * search.sizes[other]
            elif form == COSINE:
                similarity = sums[slot + 1] * size * search.sizes[other]
            elif form == JACCARD:
                similarity = n / (size + search.sizes[other] - n)
            elif form == MSD:
                similarity = n / (n + sums[slot + 1])
            else:
                a, b = (sums[slot + 4], sums[slot + 5]) if form == PEARSON else (0.0, 0.0)
                similarity = _correlation(n, sums[slot + 1], sums[slot + 2], sums[slot + 3], a, b)
            votes = (similarity > search.noise) | (search.signed & (similarity < -search.noise))
            if form != DOT:
                similarity *= n / (n + search.shrinkage)
                votes &= n >= search.min_overlap
            keys[count] = pack(similarity, other)
            count += np.uint64(votes & (other != myself))
            # Cleared for the next tile, and so that a place that is listed twice counts once.
            sums[slot] = 0
            if stride > 1:
                for term in range(np.uint64(slot + 1), np.uint64(slot + stride)):
                    sums[term] = 0
    return select_best(keys, np.int64(count), k)  # type: ignore[arg-type]
