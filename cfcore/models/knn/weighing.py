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
    """For each of some profiles, its neighbors' keys."""

    starts: Ints
    keys: Ints

    def best(self, k: int) -> Ints:
        """The first k keys of each list, laid end to end."""
        return self.keys[
            np.arange(len(self.keys)) - np.repeat(self.starts[:-1], np.diff(self.starts)) < k
        ]


class Scratch(NamedTuple):
    """Arrays that one thread reuses from profile to profile. The others are compared a tile at a time.

    sums     for each profile of the tile, the sums over common entries that the form needs
    met      the places in the tile to look at
    weights  for each of those
    cursors  for each entry of the profile, how far its row of `by_entry` has been read
    keys     the neighbors found
    """

    sums: Floats
    met: Ints
    weights: Floats
    cursors: Ints
    keys: Ints

    @staticmethod
    def of(search: NeighborSearch, longest: int) -> "Scratch":
        """For profiles of at most `longest` entries."""
        stride, width = _SUMS_PER_PAIR[search.form], search.by_entry.width
        sums = np.zeros(min(_TILE_SUMS // stride, max(width, 1)) * stride)
        met, cursors = np.empty(width, np.uint32), np.empty(longest, np.uint64)
        return Scratch(sums, met, np.empty(width), cursors, np.empty(width + 1, np.uint64))


def unsorted_neighbors(
    search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int
) -> NeighborLists:
    """The best k neighbors of each profile. `selves` holds each one's own position, which is no neighbor."""
    k = min(k, search.by_entry.width)
    found = NeighborLists(np.zeros(len(selves) + 1, np.int64), np.empty(len(selves) * k, np.uint64))
    scratch = Scratch.of(search, int(profiles.lengths.max(initial=0)))
    _find_neighbors(search, profiles, sizes, frozen(selves.astype(np.int64)), k, scratch, found)
    return NeighborLists(found.starts, found.keys[: found.starts[-1]])


def neighbor_lists(
    search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int
) -> NeighborLists:
    """The same, best first."""
    starts, keys = unsorted_neighbors(search, profiles, sizes, selves, k)
    for first, last in pairwise(starts.tolist()):
        keys[first:last].sort()
    return NeighborLists(starts, keys.copy())  # The copy frees the room that was not needed.


@kernel
def _find_neighbors(
    search: NeighborSearch,
    profiles: Rows,
    sizes: Floats,
    selves: Ints,
    k: int,
    scratch: Scratch,
    found: NeighborLists,
) -> None:
    (starts, _, _, width), (sums, met, weights, cursors, keys) = search.by_entry, scratch
    tile = len(sums) // _SUMS_PER_PAIR[search.form]
    for row in range(len(selves)):
        span, myself = slice(profiles.starts[row], profiles.starts[row + 1]), selves[row]
        entries, values, products, count = (
            profiles.columns[span],
            profiles.values[span],
            0,
            np.uint64(0),
        )
        for at in range(len(entries)):
            cursors[at] = starts[entries[at]]
            products += np.int64(starts[entries[at] + 1]) - starts[entries[at]]
        is_sparse = (
            products < width
        )  # Else it is quicker to look at every place than to list those that are met.
        for first in range(0, width, tile):
            places = met[
                : _accumulate(
                    search, entries, values, first, min(first + tile, width), is_sparse, scratch
                )
            ]
            _take_weights(search, sizes[row], search.sizes[first:], places, sums, weights)
            for at in range(len(places)):
                other, weight = first + places[at], weights[at]
                keys[count] = pack(weight, other)
                count += np.uint64(
                    ((weight > 0) | (search.signed & (weight < 0))) & (other != myself)
                )
        found.starts[row + 1] = found.starts[row] + select_best(keys, np.int64(count), k)  # type: ignore[arg-type]
        for at in range(found.starts[row + 1] - found.starts[row]):
            found.keys[found.starts[row] + at] = keys[at]


@subroutine
def _first_from(ascending: Ints, low: np.uint64, high: np.uint64, bound: int) -> np.uint64:
    """The first place from `low` up to `high` whose number is at least `bound`, or else `high`."""
    while low < high:
        middle = (low + high) >> _ONE
        low, high = (middle + _ONE, high) if ascending[middle] < bound else (low, middle)
    return low


@subroutine
def _accumulate(
    search: NeighborSearch,
    entries: Ints,
    values: Floats,
    first: int,
    last: int,
    is_sparse: bool,
    scratch: Scratch,
) -> int:
    """Add up the sums for the tile from `first` up to `last`. Lists places in `met`, and says how many there are."""
    starts, others, theirs, width = search.by_entry
    sums, met, _, cursors, _ = scratch
    form, count = search.form, 0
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
        if is_sparse:
            for p in range(begin, end):
                met[count] = others[p] - first
                count += 1
    if is_sparse:
        return count
    for place in range(last - first):
        met[place] = place
    return last - first


@subroutine
def _correlation(n: float, aa: float, ab: float, bb: float, a: float, b: float) -> float:
    """Pearson's r from sums over n entries. With a = b = 0 it is the cosine over those entries."""
    spread_a, spread_b = n * aa - a * a, n * bb - b * b
    varies = (spread_a > ROUNDING * n * aa) & (spread_b > ROUNDING * n * bb)
    return (n * ab - a * b) / np.sqrt(spread_a * spread_b) if varies else 0.0


@subroutine
def _shrunk(search: NeighborSearch, similarity: float, n: float) -> float:
    weight = similarity * (n / (n + search.shrinkage))
    return weight if (n >= search.min_overlap) & (abs(similarity) > search.noise) else 0.0


@subroutine
def _take_weights(
    search: NeighborSearch, size: float, sizes: Floats, met: Ints, sums: Floats, weights: Floats
) -> None:
    """Turn the sums at the places in `met` into weights, and clear them: a place that is listed twice counts once."""
    form, stride = search.form, _SUMS_PER_PAIR[search.form]
    if form == DOT:
        for at in range(len(met)):
            similarity, sums[met[at]] = sums[met[at]] * size * sizes[met[at]], 0
            weights[at] = similarity if abs(similarity) > search.noise else 0.0
    elif form == JACCARD:
        for at in range(len(met)):
            n, sums[met[at]] = sums[met[at]], 0
            weights[at] = _shrunk(search, n / (size + sizes[met[at]] - n), n)
    elif stride == 2:
        for at in range(len(met)):
            s = 2 * np.int64(met[at])
            n, total = sums[s], sums[s + 1]
            weights[at] = _shrunk(
                search, total * size * sizes[met[at]] if form == COSINE else n / (n + total), n
            )
            sums[s] = sums[s + 1] = 0
    else:
        for at in range(len(met)):
            s, a, b = stride * np.int64(met[at]), 0.0, 0.0
            if form == PEARSON:
                a, b = sums[s + 4], sums[s + 5]
                sums[s + 4] = sums[s + 5] = 0
            weights[at] = _shrunk(
                search, _correlation(sums[s], sums[s + 1], sums[s + 2], sums[s + 3], a, b), sums[s]
            )
            sums[s] = sums[s + 1] = sums[s + 2] = sums[s + 3] = 0
