"""The kernels behind every similarity: one profile against all others, as a sparse row product."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfcore.models.knn.keys import pack, select_best
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen, indices_of_runs
from cfcore.runtime.kernels import inlined, kernel, subroutine
from cfcore.runtime.simd import add_at, prefetch

# The forms that a similarity takes once its profiles are centered. DOT is COSINE without the count
# of common entries, which is the fastest where nothing needs that count.
DOT, COSINE, JACCARD, MSD, CORATED, PEARSON = range(6)
_SUMS_PER_PAIR = (1, 2, 1, 2, 4, 6)  # For each form, the number of sums that `_add_entry` keeps.
ROUNDING = 1e-10  # A result that is this small beside its terms is taken for rounding error.
_ONE = np.uint64(1)  # With a plain 1, arithmetic on unsigned integers would change their type.
_TILE_SUMS = 40_000  # As many sums as stay in the processor's second cache.
_VALUES_IN_A_LINE = 8  # A cache line has 64 bytes.
_POSITIONS_IN_A_LINE = 16
_PREFETCHED_ENTRIES = 64  # Adding up this many takes about as long as a fetch from memory.


class NeighborSearch(NamedTuple):
    """The profiles among which neighbors are sought, and how they are compared.

    A profile is the ratings of one user or one item. A user's entries are items, and vice versa.

    Attributes:
        by_entry: Entries × profiles, with the values that are compared.
        sizes: For each profile, 1 / its norm for DOT and COSINE, and its length for JACCARD.
        form: The formula, which is one of the constants from DOT to PEARSON.
        shrinkage: With n common entries, a weight is the similarity × n / (n + shrinkage).
        min_overlap: The fewest common entries that neighbors may have.
        signed: Whether profiles with a negative weight are neighbors too.
        noise: The size up to which a similarity is rounding error, and counts as 0.
    """

    by_entry: Rows
    sizes: Floats
    form: int
    shrinkage: float
    min_overlap: int
    signed: bool
    noise: float


class NeighborLists(NamedTuple):
    """The neighbors of several profiles.

    Attributes:
        starts: Where each profile's list starts in `keys`, followed by the end of the last.
        keys: Each neighbor's weight and position, packed by `keys.pack`.
    """

    starts: Ints
    keys: Ints

    @staticmethod
    def with_room(count: int, k: int) -> "NeighborLists":
        """Return `count` empty lists, for a kernel to fill with up to k keys each."""
        return NeighborLists(np.zeros(count + 1, np.int64), np.empty(count * k, np.uint64))

    def sorted(self) -> "NeighborLists":
        """Return a copy that has each list best first, and no room that was not needed."""
        keys = self.keys[: self.starts[-1]].copy()
        for first, last in pairwise(self.starts.tolist()):
            keys[first:last].sort()
        return NeighborLists(self.starts, keys)

    def best(self, k: int) -> Ints:
        """Return the first k keys of each list, laid end to end."""
        lengths = np.minimum(np.diff(self.starts), k)
        return self.keys[indices_of_runs(self.starts[:-1], lengths)]


class Scratch(NamedTuple):
    """Arrays that one thread reuses as it compares one profile after another with all others.

    The others are taken in tiles of consecutive profiles. A slot is a position within the tile.

    Attributes:
        sums: For each slot, the sums over common entries that the form needs.
        slots: The slots whose sums must be turned into weights.
        weights: The weight for each of `slots`.
        cursors: For each entry of the profile, how far its row of `by_entry` has been read.
        keys: The keys of the profile's neighbors so far.
    """

    sums: Floats
    slots: Ints
    weights: Floats
    cursors: Ints
    keys: Ints

    @staticmethod
    def of(search: NeighborSearch, longest: int) -> "Scratch":
        """Return the arrays for a search, with room for profiles of at most `longest` entries."""
        sums_per_pair = _SUMS_PER_PAIR[search.form]
        profile_count = search.by_entry.width
        tile_size = min(_TILE_SUMS // sums_per_pair, max(profile_count, 1))
        return Scratch(
            sums=np.zeros(tile_size * sums_per_pair),
            slots=np.empty(profile_count, np.uint32),
            weights=np.empty(profile_count),
            cursors=np.empty(longest, np.uint64),
            keys=np.empty(profile_count + 1, np.uint64),
        )


def unsorted_neighbors(
    search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int
) -> NeighborLists:
    """Return the k neighbors of each profile with the largest absolute weights, in any order.

    A profile is one user's or item's ratings. A user's entries are items, and vice versa.

    Args:
        search: The profiles that may be neighbors, and how to compare with them.
        profiles: Profiles × entries, whose neighbors are sought.
        sizes: The size of each of these, as `NeighborSearch.sizes` defines it.
        selves: The position of each of these in the search, since none is its own neighbor.
        k: The most neighbors that a profile gets.
    """
    k = min(k, search.by_entry.width)
    lists = NeighborLists.with_room(len(selves), k)
    scratch = Scratch.of(search, int(profiles.lengths.max(initial=0)))
    selves = frozen(selves.astype(np.int64))
    _find_neighbors(search, profiles, sizes, selves, k, scratch, lists)
    return NeighborLists(lists.starts, lists.keys[: lists.starts[-1]])


def neighbor_lists(
    search: NeighborSearch, profiles: Rows, sizes: Floats, selves: Ints, k: int
) -> NeighborLists:
    """Return each profile's best k neighbors, best first, by sorting `unsorted_neighbors`."""
    return unsorted_neighbors(search, profiles, sizes, selves, k).sorted()


@kernel
def _find_neighbors(
    search: NeighborSearch,
    profiles: Rows,
    sizes: Floats,
    selves: Ints,
    k: int,
    scratch: Scratch,
    lists: NeighborLists,
) -> None:
    """Fill `lists` with the best k neighbors of each row of `profiles`, in any order.

    `profiles` is profiles × entries. `sizes` has the size of each, and `selves` its own position in
    the search, which is passed over. Each is compared with all others, a tile of them at a time. A
    profile is one user's or item's ratings. A user's entries are items, and vice versa.
    """
    other_count = search.by_entry.width
    sums, all_slots, weights, cursors, keys = scratch
    tile_size = len(sums) // _SUMS_PER_PAIR[search.form]
    for row in range(len(selves)):
        span = slice(profiles.starts[row], profiles.starts[row + 1])
        entries = profiles.columns[span]
        values = profiles.values[span]
        myself = selves[row]

        product_count = _rewind(search.by_entry, entries, cursors)
        # With more products, it is quicker to look at every slot than to list those that are met.
        is_sparse = product_count < other_count

        key_count = np.uint64(0)
        for first in range(0, other_count, tile_size):
            last = min(first + tile_size, other_count)
            slot_count = _accumulate(search, entries, values, first, last, is_sparse, scratch)
            slots = all_slots[:slot_count]
            _take_weights(search, sizes[row], search.sizes[first:], slots, sums, weights)
            for index in range(len(slots)):
                other = first + slots[index]
                weight = weights[index] if other != myself else 0.0
                key_count = append_key(keys, key_count, weight, other, search.signed)
        keep_best(keys, key_count, k, lists, row)


def weigh_earlier(search: NeighborSearch, profiles: Rows, first: int, out: Floats) -> None:
    """Fill `out` with the weights between some of a search's own profiles and all earlier ones.

    Args:
        search: The profiles, and how to compare them.
        profiles: Profiles × entries, for the search's profiles from position `first` on.
        first: The position of the first of these.
        out: For one profile after the other, as many weights as its position. A pair that are no
            neighbors gets 0.
    """
    scratch = Scratch.of(search, int(profiles.lengths.max(initial=0)))
    _weigh_earlier(search, profiles, first, scratch, out)


@kernel
def _weigh_earlier(
    search: NeighborSearch, profiles: Rows, first_position: int, scratch: Scratch, out: Floats
) -> None:
    """Do the work of `weigh_earlier`, for a tile of the earlier profiles at a time."""
    sums, all_slots, weights, cursors, _ = scratch
    tile_size = len(sums) // _SUMS_PER_PAIR[search.form]
    # Every weight is written, so every slot is read. A plain False would be a type of its own to
    # numba, which would then compile `_accumulate` again.
    is_sparse = np.bool_(False)
    filled = np.uint64(0)
    for row in range(len(profiles.starts) - 1):
        span = slice(profiles.starts[row], profiles.starts[row + 1])
        entries = profiles.columns[span]
        values = profiles.values[span]
        myself = first_position + row
        _rewind(search.by_entry, entries, cursors)
        for first in range(0, myself, tile_size):
            last = min(first + tile_size, myself)
            slot_count = _accumulate(search, entries, values, first, last, is_sparse, scratch)
            slots = all_slots[:slot_count]
            _take_weights(search, search.sizes[myself], search.sizes[first:], slots, sums, weights)
            for index in range(len(slots)):
                out[filled] = weights[index]
                filled += _ONE


@inlined
def append_key(
    keys: Ints, key_count: np.uint64, weight: float, other: int, signed: bool
) -> np.uint64:
    """Add a key after the first `key_count` if its weight makes a neighbor, and return the count.

    A positive weight does, and with `signed` a negative one too. `other` is the profile that has
    this weight.
    """
    # To spare a branch, every key is written. That of a non-neighbor is overwritten.
    keys[key_count] = pack(weight, other)
    return key_count + np.uint64((weight > 0) | (signed & (weight < 0)))


@inlined
def keep_best(keys: Ints, key_count: np.uint64, k: int, lists: NeighborLists, row: int) -> None:
    """Make the best k of the first `key_count` keys the list of `row`, the next to be filled."""
    best_count = select_best(keys, np.int64(key_count), k)  # type: ignore[arg-type]
    lists.starts[row + 1] = lists.starts[row] + best_count
    for index in range(best_count):
        lists.keys[lists.starts[row] + index] = keys[index]


@inlined
def _rewind(by_entry: Rows, entries: Ints, cursors: Ints) -> int:
    """Set the cursor of each of `entries` to the start of its row, and count those rows' values."""
    total_length = 0
    for index in range(len(entries)):
        start = by_entry.starts[entries[index]]
        cursors[index] = start
        total_length += np.int64(by_entry.starts[entries[index] + 1]) - start
    return total_length


@inlined
def _first_from(ascending: Ints, low: np.uint64, high: np.uint64, bound: int) -> np.uint64:
    """Return the first index from `low` up to `high` whose value is at least `bound`, or `high`.

    It steps through the values a cache line at a time. A binary search would wait for memory at
    each of its jumps, whereas the lines that are passed here are about to be read anyway.
    """
    step = np.uint64(_POSITIONS_IN_A_LINE)
    while low + step < high and ascending[low + step] < bound:
        low += step
    below_count = np.uint64(0)
    for index in range(low, min(low + step, high)):
        below_count += np.uint64(ascending[index] < bound)
    return low + below_count


@inlined
def _prefetch_entries(rows: Rows, begin: np.uint64) -> None:
    """Start to fetch the columns and the values of a matrix's entries from `begin` on.

    The processor fetches ahead in a long run by itself, but only once it has seen the run's start.
    """
    for ahead in range(0, _PREFETCHED_ENTRIES, _VALUES_IN_A_LINE):
        prefetch(rows.values, np.int64(begin) + ahead)
    for ahead in range(0, _PREFETCHED_ENTRIES, _POSITIONS_IN_A_LINE):
        prefetch(rows.columns, np.int64(begin) + ahead)


@subroutine
def _accumulate(
    search: NeighborSearch,
    entries: Ints,
    values: Floats,
    first: int,
    last: int,
    is_sparse: bool | np.bool_,
    scratch: Scratch,
) -> int:
    """Add up, in `scratch.sums`, a profile's sums with the profiles from `first` up to `last`.

    `entries` and `values` are the profile. The slots to read are listed in `scratch.slots`, and
    their number is returned. If `is_sparse`, they are those that were added to, perhaps with
    repeats. Otherwise they are all slots of the tile. A profile is one user's or item's ratings.
    Those from `first` up to `last` are the tile, and a slot is a position within it.
    """
    starts, others, other_values, other_count = search.by_entry
    sums, slots, _, cursors, _ = scratch
    slot_count = 0
    for index in range(len(entries)):
        if index + 1 < len(entries):
            _prefetch_entries(search.by_entry, cursors[index + 1])
        # Find the part of this entry's row that lies in the tile. The next tile's follows it.
        begin = cursors[index]
        end = np.uint64(starts[entries[index] + 1])
        if last < other_count:
            end = _first_from(others, begin, end, last)
        cursors[index] = end
        _add_entry(search.form, values[index], others, other_values, begin, end, first, sums)
        if is_sparse:
            for rating in range(begin, end):
                slots[slot_count] = others[rating] - first
                slot_count += 1
    if is_sparse:
        return slot_count
    for slot in range(last - first):
        slots[slot] = slot
    return last - first


@inlined
def _add_entry(
    form: int,
    a: float,
    others: Ints,
    other_values: Floats,
    begin: np.uint64,
    end: np.uint64,
    first: int,
    sums: Floats,
) -> None:
    """Add the terms of one common entry to the `sums` of each other profile that has it.

    A profile is one user's or item's ratings. A user's entries are items, and vice versa.

    `a` is the profile's own value for the entry. From `begin` up to `end`, `others` has the other
    profiles' positions and `other_values` their values b. `sums` starts with the profile `first`,
    and holds these terms side by side for each:

        DOT      ab                 JACCARD  1
        COSINE   1, ab              MSD      1, (a − b)²
        CORATED  1, a², ab, b²      PEARSON  1, a², ab, b², a, b
    """
    if form >= CORATED:  # CORATED or PEARSON.
        _add_moments(form, a, others, other_values, begin, end, first, sums)
    elif form == DOT:
        for rating in range(begin, end):
            sums[np.uint64(others[rating] - first)] += a * other_values[rating]
    elif form == JACCARD:
        for rating in range(begin, end):
            sums[np.uint64(others[rating] - first)] += 1
    elif form == COSINE:
        for rating in range(begin, end):
            add_at(sums, 2 * (others[rating] - first), (1.0, a * other_values[rating]))
    else:
        for rating in range(begin, end):
            difference = a - other_values[rating]
            add_at(sums, 2 * (others[rating] - first), (1.0, difference * difference))


@inlined
def _add_moments(
    form: int,
    a: float,
    others: Ints,
    other_values: Floats,
    begin: np.uint64,
    end: np.uint64,
    first: int,
    sums: Floats,
) -> None:
    """Add 1, a², ab and b² to the `sums` of each other profile with an entry, and a, b for PEARSON.

    `a` is the profile's own value for the entry. From `begin` up to `end`, `others` has the other
    profiles' positions and `other_values` their values b. `sums` starts with the profile `first`. A
    profile is one user's or item's ratings. A user's entries are items, and vice versa.
    """
    if form == CORATED:
        for rating in range(begin, end):
            b = other_values[rating]
            add_at(sums, 4 * (others[rating] - first), (1.0, a * a, a * b, b * b))
    else:
        for rating in range(begin, end):
            b = other_values[rating]
            add_at(sums, 6 * (others[rating] - first), (1.0, a * a, a * b, b * b, a, b))


@subroutine
def _correlation(n: float, aa: float, ab: float, bb: float, a: float, b: float) -> float:
    """Return Pearson's r of n pairs (a, b), from the sums of a², ab, b², a and b.

    If the last two are given as 0, this is the cosine. It is 0 where either side does not vary.
    """
    spread_a = n * aa - a * a
    spread_b = n * bb - b * b
    both_vary = (spread_a > ROUNDING * n * aa) & (spread_b > ROUNDING * n * bb)
    return (n * ab - a * b) / np.sqrt(spread_a * spread_b) if both_vary else 0.0


@subroutine
def _shrunk(search: NeighborSearch, similarity: float, overlap: float) -> float:
    """Return the weight for a similarity over `overlap` common entries, or 0 for no neighbor."""
    weight = similarity * (overlap / (overlap + search.shrinkage))
    is_neighbor = (overlap >= search.min_overlap) & (abs(similarity) > search.noise)
    return weight if is_neighbor else 0.0


@subroutine
def _take_weights(
    search: NeighborSearch, size: float, sizes: Floats, slots: Ints, sums: Floats, weights: Floats
) -> None:
    """Fill `weights` with a profile's weight for each of `slots`, and clear those slots' `sums`.

    `size` is the profile's own size, and `sizes` has that of each slot's profile. `sums` is laid
    out by `_add_entry`. Once it is cleared, a slot that is listed again gets a weight of 0. A
    profile is one user's or item's ratings. A slot is another profile's position within the batch
    that is being compared with it.

    The two sizes are combined first, so that a pair's weight is rounded alike from either side.
    """
    form = search.form
    sums_per_pair = _SUMS_PER_PAIR[form]
    if form == DOT:
        for index in range(len(slots)):
            slot = slots[index]
            similarity = sums[slot] * (size * sizes[slot])
            sums[slot] = 0
            weights[index] = similarity if abs(similarity) > search.noise else 0.0
    elif form == JACCARD:
        for index in range(len(slots)):
            slot = slots[index]
            overlap = sums[slot]
            sums[slot] = 0
            weights[index] = _shrunk(search, overlap / (size + sizes[slot] - overlap), overlap)
    elif sums_per_pair == 2:  # COSINE or MSD.
        for index in range(len(slots)):
            start = 2 * np.int64(slots[index])
            overlap = sums[start]
            total = sums[start + 1]
            if form == COSINE:
                similarity = total * (size * sizes[slots[index]])
            else:
                similarity = overlap / (overlap + total)  # That is 1 / (1 + the mean square).
            weights[index] = _shrunk(search, similarity, overlap)
            sums[start] = sums[start + 1] = 0
    else:
        for index in range(len(slots)):
            start = sums_per_pair * np.int64(slots[index])
            sum_a = sum_b = 0.0
            if form == PEARSON:
                sum_a = sums[start + 4]
                sum_b = sums[start + 5]
                sums[start + 4] = sums[start + 5] = 0
            overlap = sums[start]
            similarity = _correlation(
                overlap, sums[start + 1], sums[start + 2], sums[start + 3], sum_a, sum_b
            )
            weights[index] = _shrunk(search, similarity, overlap)
            sums[start] = sums[start + 1] = sums[start + 2] = sums[start + 3] = 0
