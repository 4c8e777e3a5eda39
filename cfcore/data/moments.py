"""Moments: the events of one user that have the same time, such as an order.

A *timeline* is a sparse matrix with a row for each user and an entry for each event. An entry's
column is the item, which can repeat, and its value is the time. An undated event has the time -inf,
so it is older than any other. A row is sorted by item, and then by time.
"""

from typing import NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.runtime.arrays import Bools, Ints, Rows, starts_of

UNDATED = -np.inf
_INDEX_BITS = 32  # The index of any event fits in this many bits.


class Moments(NamedTuple):
    """The moments of a timeline, which are numbered user by user from the oldest to the newest.

    Attributes:
        order: The indices of the events, sorted by their moments.
        numbers: The number of each event's moment.
        ends: For each user, the number that follows that of their newest moment.
    """

    order: Ints
    numbers: Ints
    ends: Ints


def timeline_of(data: Dataset, users: Ints) -> Rows | None:
    """Return the timeline of the users at these positions, or None if the data has no times."""
    events = data.events
    if events.times is None:
        return None
    timeline = events.by_user.with_values(events.times).take(users)
    return timeline.with_values(np.fmax(timeline.values, UNDATED))  # This replaces NaN.


def moments_of(timeline: Rows) -> Moments:
    """Group the events of a timeline into moments."""
    rows = timeline.row_indices
    by_time = np.argsort(timeline.values)
    # Sorting one key of the row and the place in time is many times as fast as a lexsort.
    keys = (rows[by_time].astype(np.int64) << _INDEX_BITS) | np.arange(len(rows))
    keys.sort()
    order = by_time[keys & (2**_INDEX_BITS - 1)]

    times = timeline.values[order]
    is_first_of_moment = np.ones(len(order), bool)
    is_first_of_moment[1:] = (times[1:] != times[:-1]) | (rows[1:] != rows[:-1])
    moments_before = starts_of(is_first_of_moment)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = moments_before[1:] - 1
    return Moments(order, numbers, moments_before[timeline.starts[1:]])


def is_newest_of_item(timeline: Rows) -> Bools:
    """Return whether each event of a timeline is its user's newest one with that item."""
    rows = timeline.row_indices
    is_newest = np.ones(len(rows), bool)
    is_newest[:-1] = (timeline.columns[1:] != timeline.columns[:-1]) | (rows[1:] != rows[:-1])
    return is_newest


def ages_in(timeline: Rows) -> Ints:
    """Return how many moments before its user's newest each (user, item) pair last came."""
    moments = moments_of(timeline)
    ages = moments.ends[timeline.row_indices] - 1 - moments.numbers
    return ages[is_newest_of_item(timeline)]
