"""Events: what happened, before repeats are merged into one rating for each (user, item) pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfcore.data.moments import UNDATED, is_newest_of_item
from cfcore.data.ordering import Ordering
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows, frozen, gathered, starts_of

Column = Floats | Ints | None  # A number for each entry of a file, if the file has such a column.


@dataclass(frozen=True, eq=False)
class Events:
    """The ratings or interactions of each distinct (user, item, time), sorted in that order.

    Attributes:
        by_user: A row for each user, with an entry for each event. Its column is the item, which
            can therefore repeat, and its value is the rating then given.
        times: Each event's seconds since 1970, NaN if unknown. It is None for data without times.
        counts: Each event's plays or quantity. It is None for data without those.
    """

    by_user: Rows
    times: Floats | None
    counts: Floats | None

    @staticmethod
    def of(order: Ordering, width: int, ratings: Column, times: Column, counts: Column) -> "Events":
        """Build the events from a file's columns, and the `order` that sorts their entries.

        Entries of the same user, item and time merge into one event: the last rating wins, and the
        counts add up. Without ratings, each is 1. `width` is the number of items.
        """
        sorted_ratings = _in_order(ratings, order)
        sorted_times = _in_order(times, order)
        sorted_counts = _in_order(counts, order)
        # Adding 0 turns -0.0 into 0.0, so that both have one digest.
        values = np.ones(len(order.entries)) if sorted_ratings is None else sorted_ratings + 0.0
        by_user = Rows.of(order.starts, order.columns, values, width)
        unmerged = Events(by_user, sorted_times, sorted_counts)
        if order.is_latest.all():
            return unmerged

        # An entry ends its event if the next one is of another pair, or at another time.
        ends_event = order.is_latest.copy()
        if sorted_times is not None:
            moments = np.nan_to_num(sorted_times, nan=-np.inf)
            ends_event[:-1] |= moments[1:] != moments[:-1]
        merged = unmerged.where(ends_event)
        if sorted_counts is None:
            return merged
        return Events(merged.by_user, merged.times, _run_totals(sorted_counts, ends_event))

    def __len__(self) -> int:
        return len(self.by_user.values)

    @cached_property
    def is_latest(self) -> Bools:
        """Whether each event is the last of its (user, item) pair."""
        return frozen(is_newest_of_item(self.by_user))

    @property
    def is_first(self) -> Bools:
        """Whether each event is the first of its (user, item) pair."""
        return np.roll(self.is_latest, 1)  # A pair starts just after another one ends.

    @cached_property
    def has_repeats(self) -> bool:
        """Whether any (user, item) pair has more than one event."""
        return not self.is_latest.all()

    @property
    def pairs(self) -> Ints:
        """For each event, the index of its (user, item) pair among the distinct pairs."""
        return starts_of(self.is_latest)[:-1]

    @cached_property
    def timeline(self) -> Rows | None:
        """The matrix of events with times as values (-inf if undated), or None without times."""
        if self.times is None:
            return None
        is_undated = np.isnan(self.times)
        times = np.where(is_undated, UNDATED, self.times) if is_undated.any() else self.times
        return self.by_user.with_values(times)

    def where(self, keep: Bools) -> "Events":
        """Return only the events for which `keep` is true."""
        times = None if self.times is None else frozen(self.times[keep])
        counts = None if self.counts is None else frozen(self.counts[keep])
        return Events(self.by_user.where(keep), times, counts)

    def latest(self) -> "Events":
        """Return the last event of each (user, item) pair. Without repeats, nothing is copied."""
        return self.where(self.is_latest) if self.has_repeats else self

    def totals_by_pair(self, amounts: Floats | None) -> Floats:
        """Sum the events' `amounts` for each (user, item) pair. None counts each event as 1."""
        amounts = np.broadcast_to(1.0, len(self)) if amounts is None else amounts
        return _run_totals(amounts, self.is_latest) if self.has_repeats else amounts


def _in_order(column: Column, order: Ordering) -> Floats | None:
    """Return a file's column as read-only floats in sorted order, or None if there is none."""
    if column is None:
        return None
    return frozen(gathered(column, order.entries, np.float64))


def _run_totals(amounts: Floats, ends_run: Bools) -> Floats:
    """Return the sum of each run of consecutive `amounts`. `ends_run` marks each run's last."""
    run_starts = np.flatnonzero(np.roll(ends_run, 1))
    return frozen(np.add.reduceat(amounts, run_starts))
