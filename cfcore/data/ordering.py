"""Sorting a file's entries by user, item and time."""

from typing import NamedTuple

import numpy as np

from cfcore.runtime.arrays import Bools, Floats, Ints, in_pieces
from cfcore.runtime.threads import in_blocks

_KEY_BITS = 63  # A sort key is a signed 64-bit integer that must not be negative.


class Ordering(NamedTuple):
    """A file's entries, sorted by user, item and time. Ties stay in the order of the file.

    Attributes:
        entries: For each place in the sorted order, the index in the file of the entry there.
        starts: The place at which each user's entries start, and where the last user's end.
        columns: The item of each sorted entry.
        is_latest: Whether each sorted entry is the last of its (user, item) pair.
    """

    entries: Ints
    starts: Ints
    columns: Ints
    is_latest: Bools


def sort_entries(
    rows: Ints, columns: Ints, times: Floats | Ints | None, height: int, width: int
) -> Ordering:
    """Sort a file's entries by user, then item, then time.

    Args:
        rows: The position of each entry's user.
        columns: The position of each entry's item.
        times: Each entry's time, if the file has times. NaN counts as older than any time.
        height: The number of users.
        width: The number of items.
    """
    item_bits = width.bit_length()
    pair_bits = height.bit_length() + item_bits
    # From its highest bits down, a key has the user, the item, and `spare_bits` to ignore.
    keys, spare_bits, entries = _sorted_keys(rows, columns, item_bits, pair_bits)

    def ends_pair(span: slice) -> Bools:
        """Return whether each key in `span` is the last one of its (user, item) pair."""
        pairs = keys[span.start : span.stop + 1] >> spare_bits
        differs_from_next = np.append(pairs[1:] != pairs[:-1], True)
        return differs_from_next[: span.stop - span.start]

    is_latest = in_pieces(len(keys), np.bool_, ends_pair)
    if times is not None and not is_latest.all():
        # Only pairs that repeat need sorting by time. Their entries are not both last and first.
        places = np.flatnonzero(~is_latest | ~np.roll(is_latest, 1))
        repeats = entries[places]
        by_time = np.lexsort(
            (np.nan_to_num(times[repeats], nan=-np.inf), keys[places] >> spare_bits)
        )
        entries[places] = repeats[by_time]
    lowest_key_of_each_user = np.arange(height + 1) << (item_bits + spare_bits)
    starts = np.searchsorted(keys, lowest_key_of_each_user)
    sorted_columns = _bit_field(keys, lowest=spare_bits, count=item_bits)
    return Ordering(entries, starts, sorted_columns, is_latest)


def _sorted_keys(
    rows: Ints, columns: Ints, item_bits: int, pair_bits: int
) -> tuple[Ints, int, Ints]:
    """Pack each entry's row and column into one integer key, and sort the keys stably.

    Args:
        rows: The position of each entry's user.
        columns: The position of each entry's item.
        item_bits: The bits that a column needs.
        pair_bits: The bits that a row and a column need together.

    Returns:
        The sorted keys, the number of spare bits below the column in each key, and the index of
        the entry that each key came from.
    """
    count = len(rows)
    entry_bits = count.bit_length()

    def pair_keys(span: slice) -> Ints:
        """Return the row and the column of each entry in `span` as one number."""
        return (rows[span].astype(np.int64) << item_bits) | columns[span]

    def indexed_keys(span: slice) -> Ints:
        """Return the row, the column and the index of each entry in `span` as one number."""
        return np.asarray((pair_keys(span) << entry_bits) | np.arange(span.start, span.stop))

    if pair_bits + entry_bits > _KEY_BITS:
        unsorted = in_pieces(count, np.int64, pair_keys)
        order = np.argsort(unsorted, kind="stable")
        return unsorted[order], 0, order
    # Sorting numbers that end in their own index is ten times as fast as an argsort.
    keys = in_pieces(count, np.int64, indexed_keys)
    keys.partition(count // 2)  # Two cores can then sort a half each.
    in_blocks(lambda first, last: keys[first:last].sort(), count, (count + 1) // 2)
    return keys, entry_bits, _bit_field(keys, lowest=0, count=entry_bits)


def _bit_field(numbers: Ints, lowest: int, count: int) -> Ints:
    """Return `count` bits of each number, from bit `lowest` upwards, as 32-bit integers."""
    mask = (1 << count) - 1
    return in_pieces(
        len(numbers), np.uint32, lambda span: (numbers[span] >> lowest).astype(np.uint32) & mask
    )
