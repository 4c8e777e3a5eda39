"""Moments: the events of one user that have the same time, such as an order.

A *timeline* is a sparse matrix with a row for each user and an entry for each event. An entry's
column is the item, which can repeat, and its value is the time. An undated event has the time -inf,
so it is older than any other. A row is sorted by item, and then by time.
"""

from typing import NamedTuple

import numpy as np

from cfcore.runtime.arrays import Bools, Ints, Rows

UNDATED = -np.inf
_INDEX_BITS = 32  # The index of any event fits in this many bits.


class Moments(NamedTuple):
    """The moments of a timeline, which are numbered user by user from the oldest to the newest.

    Attributes:
        order: The indices of the events, sorted by their moments.
        starts: Where each moment starts in `order`, followed by the end of the last.
        ends: For each user, the index of their newest moment plus one.
    """

    order: Ints
    starts: Ints
    ends: Ints


def moments_of(timeline: Rows) -> Moments:
    """Group the events of a timeline into moments."""
    rows = timeline.row_indices
    by_time = np.argsort(timeline.values)
    # Sorting one key of the row and the place in time is many times as fast as a lexsort.
    keys = (rows[by_time].astype(np.int64) << _INDEX_BITS) | np.arange(len(rows))
    keys.sort()
    order = by_time[keys & (2**_INDEX_BITS - 1)]

    times = timeline.values[order]
    is_start = np.ones(len(order) + 1, bool)
    is_start[1:-1] = times[1:] != times[:-1]
    is_start[timeline.starts] = True
    starts = np.flatnonzero(is_start)
    return Moments(order, starts, np.searchsorted(starts, timeline.starts[1:]))


def is_newest_of_item(timeline: Rows) -> Bools:
    """Return whether each event of a timeline is its user's newest one with that item."""
    is_followed = np.zeros(len(timeline.columns) + 1, bool)  # By the same user and item.
    is_followed[1:-1] = timeline.columns[1:] == timeline.columns[:-1]
    is_followed[timeline.starts] = False
    return ~is_followed[1:]


def ages_in(timeline: Rows) -> Ints:
    """Return the age of each (user, item) pair's latest event, counted in its user's moments.

    An item of the user's newest order has age 0, one of the order before has age 1, and so on.
    """
    order, starts, ends = moments_of(timeline)
    moments_per_user = np.diff(ends, prepend=0)
    newest_of_same_user = np.repeat(ends - 1, moments_per_user)
    moment_ages = newest_of_same_user - np.arange(len(starts) - 1)
    ages = np.empty(len(order), np.int64)
    ages[order] = np.repeat(moment_ages, np.diff(starts))
    return ages[is_newest_of_item(timeline)]
