"""The kernels behind every similarity: one profile against all others, as one sparse row product."""

from typing import NamedTuple

import numpy as np

from cfcore.models.knn.keys import owner_of, pack, sort_best, weight_of
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import kernel

# The forms that a similarity takes once its profiles are centered. DOT is COSINE without the count of
# common entries, which is the fastest where nothing needs that count.
DOT, COSINE, JACCARD, MSD, CORATED, PEARSON = range(6)
_SUMS_PER_PAIR = (1, 2, 1, 2, 4, 6)
ROUNDING = 1e-10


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


class Scratch(NamedTuple):
    """Arrays that one thread reuses from profile to profile. `weigh` leaves its results here."""

    sums: Floats
    marks: Ints
    others: Ints
    keys: Ints


class NeighborLists(NamedTuple):
    """For each of some profiles, its neighbors' keys, best first."""

    starts: Ints
    keys: Ints


@kernel
def new_scratch(search: NeighborSearch) -> Scratch:
    size = search.by_entry.width
    sums = np.zeros(size * _SUMS_PER_PAIR[search.form])
    return Scratch(sums, np.zeros(size, np.uint8), np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint64))


@kernel
def _accumulate(search: NeighborSearch, entries: Ints, values: Floats, sums: Floats) -> None:
    """Add up, for every other profile, the sums over common entries that the form needs."""
    starts, others, theirs, _ = search.by_entry
    for at in range(len(entries)):
        a = values[at]
        first, last = np.uint64(starts[entries[at]]), np.uint64(starts[entries[at] + 1])
        if search.form == DOT:
            for p in range(first, last):
                sums[others[p]] += a * theirs[p]
        elif search.form == JACCARD:
            for p in range(first, last):
                sums[others[p]] += 1
        elif search.form == COSINE:
            for p in range(first, last):
                slot, b = 2 * np.int64(others[p]), theirs[p]
                sums[slot] += 1
                sums[slot + 1] += a * b
        elif search.form == MSD:
            for p in range(first, last):
                slot, b = 2 * np.int64(others[p]), theirs[p]
                sums[slot] += 1
                sums[slot + 1] += (a - b) * (a - b)
        elif search.form == CORATED:
            for p in range(first, last):
                slot, b = 4 * np.int64(others[p]), theirs[p]
                sums[slot] += 1
                sums[slot + 1] += a * b
                sums[slot + 2] += a * a
                sums[slot + 3] += b * b
        else:
            for p in range(first, last):
                slot, b = 6 * np.int64(others[p]), theirs[p]
                sums[slot] += 1
                sums[slot + 1] += a * b
                sums[slot + 2] += a * a
                sums[slot + 3] += b * b
                sums[slot + 4] += a
                sums[slot + 5] += b


@kernel
def _candidates(by_entry: Rows, entries: Ints, marks: Ints, others: Ints) -> int:
    """List in `others` the profiles that share an entry. Where that is much work, list all profiles instead."""
    work = 0
    for entry in entries:
        work += np.int64(by_entry.starts[entry + 1]) - by_entry.starts[entry]
    if work >= by_entry.width:
        for other in range(by_entry.width):
            others[other] = other
        return by_entry.width
    count = 0
    for entry in entries:
        for p in range(by_entry.starts[entry], by_entry.starts[entry + 1]):
            others[count] = by_entry.columns[p]
            count += 1 - marks[by_entry.columns[p]]
            marks[by_entry.columns[p]] = 1
    for at in range(count):
        marks[others[at]] = 0
    return count


@kernel
def _correlation(n: float, ab: float, aa: float, bb: float, a: float, b: float) -> float:
    """Pearson's r from sums over n entries. With a = b = 0 it is the cosine over those entries."""
    spread_a, spread_b = n * aa - a * a, n * bb - b * b
    varies = (spread_a > ROUNDING * n * aa) & (spread_b > ROUNDING * n * bb)
    return (n * ab - a * b) / np.sqrt(spread_a * spread_b) if varies else 0.0


@kernel
def weigh(search: NeighborSearch, profiles: Rows, sizes: Floats, row: int, myself: int, scratch: Scratch) -> int:
    """Leave the keys of one profile's neighbors in `scratch.keys`, unordered, and count them."""
    sums, marks, others, keys = scratch
    first, last = profiles.starts[row], profiles.starts[row + 1]
    _accumulate(search, profiles.columns[first:last], profiles.values[first:last], sums)
    candidates = _candidates(search.by_entry, profiles.columns[first:last], marks, others)
    form, size, stride = search.form, sizes[row], _SUMS_PER_PAIR[search.form]
    count = np.uint64(0)
    for at in range(candidates):
        other = others[at]
        slot = stride * np.int64(other)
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
    if candidates == search.by_entry.width:
        sums[:] = 0
    else:
        for other in others[:candidates]:
            sums[stride * other : stride * (other + 1)] = 0
    return np.int64(count)  # type: ignore[return-value]


@kernel
def neighbor_lists(search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int) -> NeighborLists:
    """The best k neighbors of each profile. `selves` holds each one's own position, which is no neighbor."""
    scratch = new_scratch(search)
    starts = np.zeros(len(selves) + 1, np.int64)
    keys = np.empty(len(selves) * min(k, 256), np.uint64)
    for row in range(len(selves)):
        count = sort_best(scratch.keys, weigh(search, profiles, sizes, row, selves[row], scratch), k)
        starts[row + 1] = starts[row] + count
        if starts[row + 1] > len(keys):
            keys = np.concatenate((keys, np.empty(starts[row + 1], np.uint64)))
        for at in range(count):
            keys[starts[row] + at] = scratch.keys[at]
    return NeighborLists(starts, keys[: starts[-1]].copy())


@kernel
def unpack(keys: Ints) -> tuple[Ints, Floats]:
    """The positions and the weights in some keys."""
    positions, weights = np.empty(len(keys), np.int64), np.empty(len(keys))
    for at in range(len(keys)):
        positions[at], weights[at] = owner_of(keys[at]), weight_of(keys[at])
    return positions, weights
