"""Sorting a file's entries by user, item and time."""

from typing import NamedTuple

import numpy as np

from cfcore.runtime.arrays import Bools, Floats, Ints, in_pieces
from cfcore.runtime.threads import in_blocks


class Ordering(NamedTuple):
    """All entries, sorted. Those of equal user, item and time stay in the order of the file.

    entries    for each place in the sorted order, the entry that goes there
    starts     where each user's entries start
    columns    each sorted entry's item
    is_latest  whether a sorted entry is the last of its (user, item) pair
    """

    entries: Ints
    starts: Ints
    columns: Ints
    is_latest: Bools


def sort_entries(
    rows: Ints, columns: Ints, times: Floats | Ints | None, height: int, width: int
) -> Ordering:
    """An entry without a time counts as older than any with one."""
    item_bits = width.bit_length()
    keys, spare_bits, entries = _sorted_keys(
        rows, columns, item_bits, height.bit_length() + item_bits
    )

    def is_last(span: slice) -> Bools:
        pairs = keys[span.start : span.stop + 1] >> spare_bits
        return np.append(pairs[1:] != pairs[:-1], True)[: span.stop - span.start]

    is_latest = in_pieces(len(keys), np.bool_, is_last)
    if times is not None and not is_latest.all():
        # Only the entries of pairs that repeat need sorting by time.
        places = np.flatnonzero(~is_latest | ~np.roll(is_latest, 1))
        repeats, pairs = entries[places], keys[places] >> spare_bits
        entries[places] = repeats[np.lexsort((np.nan_to_num(times[repeats], nan=-np.inf), pairs))]
    starts = np.searchsorted(keys, np.arange(height + 1) << item_bits + spare_bits)
    return Ordering(entries, starts, _bits(keys, spare_bits, item_bits), is_latest)


def _sorted_keys(
    rows: Ints, columns: Ints, item_bits: int, pair_bits: int
) -> tuple[Ints, int, Ints]:
    """Each pair as the high bits of a number, in stable order; how many bits are below it; and its entry."""
    count = len(rows)
    entry_bits = count.bit_length()

    def pairs(span: slice) -> Ints:
        return rows[span].astype(np.int64) << item_bits | columns[span]

    if pair_bits + entry_bits > 63:
        order = np.argsort(unsorted := in_pieces(count, np.int64, pairs), kind="stable")
        return unsorted[order], 0, order
    # Sorting numbers that end in their own place is ten times as fast as an argsort.
    keys = in_pieces(
        count, np.int64, lambda span: pairs(span) << entry_bits | np.arange(span.start, span.stop)
    )
    keys.partition(count // 2)  # So that two cores can sort a half each.
    in_blocks(lambda first, last: keys[first:last].sort(), count, (count + 1) // 2)
    return keys, entry_bits, _bits(keys, 0, entry_bits)


def _bits(numbers: Ints, lowest: int, count: int) -> Ints:
    return in_pieces(
        len(numbers),
        np.uint32,
        lambda span: (numbers[span] >> lowest).astype(np.uint32) & (1 << count) - 1,
    )
