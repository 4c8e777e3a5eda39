"""The matrix C of what follows what, from which `sequence` and the walks get their weights.

For two moments A and B of one user, where B is d moments after A and 0 ≤ d ≤ `window`, each j in A
and each other i in B add max(d, 1)^−gap_power / √(|A| |B|) to C[j, i].
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.moments import moments_of
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Weights
from cfcore.models.knn.keys import pack, select_best, unpack
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.cache import cached
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.memory import reserved
from cfcore.runtime.simd import prefetch
from cfcore.runtime.threads import in_blocks

# C has room for this many entries. If all pairs of items fit, it is dense, which is the quickest.
# Otherwise each row keeps as many of its largest entries as fit, and at least the fewest.
_MOST_ENTRIES = 25_000_000
_FEWEST_KEPT = 200
# The arrays of a block of this size stay in the processor's cache.
_EVENTS_IN_A_BLOCK = 30_000
_DENSE_ROWS_IN_A_BLOCK = 64
_SPARSE_ROWS_IN_A_BLOCK = 512
_PREFETCH_DISTANCE = 4  # How many events ahead the processor is told which part of the log is next.

_BYTES_PER_EVENT = 80
_BYTES_PER_DENSE_ENTRY = 4
_BYTES_PER_SPARSE_ENTRY = 24

Transform = Callable[[Floats], None]  # A function that changes some entries of C in place.


def _unchanged(counts: Floats) -> None:
    """Leave the entries of C as they are."""


class _Log(NamedTuple):
    """All events, sorted by user and time.

    Attributes:
        by_moment: Moments × items, with 1 / √(the size of the moment) for each event.
        by_item: Its transpose.
        moments: The moment of each entry of `by_moment`.
        ends: For each moment, the number that follows that of its user's newest.
    """

    by_moment: Rows
    by_item: Rows
    moments: Ints
    ends: Ints


@cached
def _log_of(data: Dataset) -> _Log:
    """Sort the events by user and time. Data without times is refused."""
    timeline = data.events.timeline
    if timeline is None or not data.has_times:
        raise InputError(
            "This model needs the order of each history, and the data has no times. "
            "Use a model such as item_knn or ease."
        )

    def sort_block(first: int, last: int) -> tuple[Rows, Ints]:
        """Return some users' moments × items, and each of those users' number of moments."""
        block = timeline.between(first, last)
        order, starts, ends = moments_of(block)
        sizes = np.diff(starts)
        shares = np.repeat(1 / np.sqrt(sizes), sizes)
        return Rows.of(starts, block.columns[order], shares, block.width), np.diff(ends, prepend=0)

    users_in_a_block = _EVENTS_IN_A_BLOCK * timeline.height // max(len(data.events), 1) + 1
    with reserved(_BYTES_PER_EVENT * len(data.events), "Ordering the events", f"{SMALLER_DATA}."):
        blocks = in_blocks(sort_block, timeline.height, users_in_a_block, "Ordering the events")
        by_moment = Rows.stacked([rows for rows, _ in blocks], timeline.width)
        moment_counts = np.concatenate([counts for _, counts in blocks])
        ends = np.repeat(np.cumsum(moment_counts), moment_counts)
        return _Log(by_moment, by_moment.transposed(), frozen(by_moment.row_indices), frozen(ends))


def transitions(
    data: Dataset, window: int, gap_power: float, transform: Transform = _unchanged
) -> Weights:
    """Return C, which is a dense array on a small catalogue and sparse on a large one.

    `transform` may change its entries, but must leave a 0 as it is.
    """
    log = _log_of(data)
    gap_weights = np.maximum(np.arange(window + 1.0), 1) ** -gap_power
    item_count = len(data.items)
    if item_count**2 <= _MOST_ENTRIES:
        return _dense(log, gap_weights, transform)
    return _sparse(log, gap_weights, transform, max(_MOST_ENTRIES // item_count, _FEWEST_KEPT))


def _dense(log: _Log, gap_weights: Floats, transform: Transform) -> Floats:
    """Return all of C. `gap_weights` has the weight of each gap from 0 to the window."""
    item_count = log.by_item.height
    with reserved(_BYTES_PER_DENSE_ENTRY * item_count**2, "Counting", f"{SMALLER_DATA}."):
        counts = np.empty((item_count, item_count), np.float32)

        def count_block(first: int, last: int) -> None:
            _fill_rows(log, gap_weights, first, np.zeros(item_count), counts[first:last])
            transform(counts[first:last])

        in_blocks(count_block, item_count, _DENSE_ROWS_IN_A_BLOCK, "Counting what follows")
        return counts


def _sparse(log: _Log, gap_weights: Floats, transform: Transform, kept: int) -> Rows:
    """Return C with only the `kept` largest entries of each row."""
    item_count = log.by_item.height

    def count_block(first: int, last: int) -> Rows:
        starts = np.zeros(last - first + 1, np.int64)
        # The last row needs room for all items, until its largest have been chosen.
        keys = np.empty((last - first) * kept + item_count, np.uint64)
        _keep_largest(log, gap_weights, first, kept, np.zeros(item_count), starts, keys)
        followers, counts = unpack(keys[: starts[-1]])
        transform(counts)
        return Rows.of(starts, followers, counts, item_count)

    entry_count = min(kept * item_count, _term_count(log, len(gap_weights)))
    with reserved(_BYTES_PER_SPARSE_ENTRY * entry_count, "Counting", f"{SMALLER_DATA}."):
        blocks = in_blocks(
            count_block, item_count, _SPARSE_ROWS_IN_A_BLOCK, "Counting what follows"
        )
        return Rows.stacked(blocks, item_count)


def _term_count(log: _Log, gap_count: int) -> float:
    """Return how many terms are added into C, with this many gaps from 0 to the window."""
    starts = log.by_moment.starts
    window_ends = np.minimum(np.arange(len(log.ends)) + gap_count, log.ends)
    followers = (starts[window_ends] - starts[:-1]).astype(float)
    return float((followers * log.by_moment.lengths).sum())


@subroutine
def _window(log: _Log, moment: int, gap_count: int) -> tuple[np.uint64, np.uint64]:
    """Return the span of the entries of `log.by_moment` from a moment to the end of its window."""
    end = min(moment + gap_count, log.ends[moment])
    return np.uint64(log.by_moment.starts[moment]), np.uint64(log.by_moment.starts[end])


@subroutine
def _add_followers(log: _Log, gap_weights: Floats, item: int, sums: Floats) -> None:
    """Add one item's row of C to `sums`, which has a number for each item."""
    last_event = len(log.by_item.columns) - 1
    for event in range(log.by_item.starts[item], log.by_item.starts[item + 1]):
        # An item's events lie all over the log, so the processor cannot guess the next.
        upcoming = log.by_item.columns[min(int(event) + _PREFETCH_DISTANCE, last_event)]
        upcoming_start = log.by_moment.starts[upcoming]
        prefetch(log.ends, upcoming)
        prefetch(log.moments, upcoming_start)
        prefetch(log.by_moment.columns, upcoming_start)
        prefetch(log.by_moment.values, upcoming_start)
        moment = log.by_item.columns[event]
        share = log.by_item.values[event]
        begin, end = _window(log, moment, len(gap_weights))
        for later in range(begin, end):
            gap_weight = gap_weights[np.uint32(log.moments[later] - moment)]
            sums[log.by_moment.columns[later]] += share * gap_weight * log.by_moment.values[later]
    sums[item] = 0


@kernel
def _fill_rows(log: _Log, gap_weights: Floats, first: int, sums: Floats, rows: Floats) -> None:
    """Fill `rows` with those of C from the item `first` on. `sums` is scratch space of zeros."""
    for row in range(len(rows)):
        _add_followers(log, gap_weights, first + row, sums)
        for follower in range(len(sums)):
            rows[row, follower] = sums[follower]
            sums[follower] = 0


@kernel
def _keep_largest(
    log: _Log, gap_weights: Floats, first: int, kept: int, sums: Floats, starts: Ints, keys: Ints
) -> None:
    """Write the `kept` largest entries of C's rows from the item `first` on, packed as `keys`.

    `starts` gets the index at which each row starts. `sums` is scratch space of zeros.
    """
    for row in range(len(starts) - 1):
        item = first + row
        _add_followers(log, gap_weights, item, sums)
        row_keys = keys[starts[row] :]
        count = 0
        # Going through the item's windows again is quicker than going through the catalogue.
        for event in range(log.by_item.starts[item], log.by_item.starts[item + 1]):
            begin, end = _window(log, log.by_item.columns[event], len(gap_weights))
            for later in range(begin, end):
                follower = log.by_moment.columns[later]
                if sums[follower]:
                    row_keys[count] = pack(sums[follower], follower)
                    sums[follower] = 0
                    count += 1
        starts[row + 1] = starts[row] + select_best(row_keys, count, kept)
