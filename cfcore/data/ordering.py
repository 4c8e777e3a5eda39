"""Entries in any order, to one for each pair, by user and then by item."""

from typing import NamedTuple

import numpy as np

from cfcore.arrays import Floats, Ints, in_pieces
from cfcore.work import in_blocks


class Ordering(NamedTuple):
    """The `entries` to keep, in order; where each user's start among them; and their items."""

    entries: Ints
    starts: Ints
    columns: Ints


def latest_of_each_pair(rows: Ints, columns: Ints, times: Floats | Ints | None, height: int, width: int) -> Ordering:
    """Of repeats, the latest by time is kept, else the last."""
    item_bits = width.bit_length()
    pairs, entries = _sorted_pairs(rows, columns, item_bits, height.bit_length() + item_bits)
    if (pairs[1:] == pairs[:-1]).any():
        is_last = np.append(pairs[1:] != pairs[:-1], True)
        if times is not None:
            repeated = np.flatnonzero(~is_last | ~np.roll(is_last, 1))
            rivals = entries[repeated]
            entries[repeated] = rivals[np.lexsort((np.nan_to_num(times[rivals], nan=-np.inf), pairs[repeated]))]
        pairs, entries = pairs[is_last], entries[is_last]
    starts = np.searchsorted(pairs, np.arange(height + 1) << item_bits)
    return Ordering(entries, starts, _low_bits(pairs, item_bits))


def _sorted_pairs(rows: Ints, columns: Ints, item_bits: int, pair_bits: int) -> tuple[Ints, Ints]:
    """Each pair as one number, in stable order, and the entry that it came from."""
    count = len(rows)
    entry_bits = count.bit_length()

    def pairs(span: slice) -> Ints:
        return rows[span].astype(np.int64) << item_bits | columns[span]

    if pair_bits + entry_bits > 63:
        order = np.argsort(unsorted := in_pieces(count, np.int64, pairs), kind="stable")
        return unsorted[order], order
    # Sorting numbers that end in their own place is ten times as fast as an argsort.
    keys = in_pieces(count, np.int64, lambda span: pairs(span) << entry_bits | np.arange(span.start, span.stop))
    keys.partition(count // 2)  # So that two cores can sort a half each.
    in_blocks(lambda first, last: keys[first:last].sort(), count, (count + 1) // 2)
    entries = _low_bits(keys, entry_bits)
    keys >>= entry_bits
    return keys, entries


def _low_bits(numbers: Ints, bits: int) -> Ints:
    return in_pieces(len(numbers), np.uint32, lambda span: numbers[span] & (1 << bits) - 1)
