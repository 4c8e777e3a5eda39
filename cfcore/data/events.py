"""Events: what happened, before repeats are merged into one rating for each (user, item) pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfcore.data.ordering import Ordering
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows, frozen, gathered, starts_of

Column = Floats | Ints | None  # A number for each entry of a file, if the file has such a column.


@dataclass(frozen=True, eq=False)
class Events:
    """Each distinct (user, item, time), sorted in that order.

    by_user  a row for each user, in which an item stands once for each of its events, with the rating then given
    times    seconds since 1970, NaN where unknown; None where the data has no times
    counts   plays or quantities; None where the data has none
    """

    by_user: Rows
    times: Floats | None
    counts: Floats | None

    @staticmethod
    def of(order: Ordering, width: int, ratings: Column, times: Column, counts: Column) -> "Events":
        """From a file's entries. Those of one event merge: the last rating wins, and the counts add up."""
        stars, seconds, amounts = (
            None if column is None else frozen(gathered(column, order.entries, np.float64))
            for column in (ratings, times, counts)
        )
        # Adding 0 turns -0.0 into 0.0, so that both have one digest.
        values = np.ones(len(order.entries)) if stars is None else stars + 0.0
        entries = Events(Rows.of(order.starts, order.columns, values, width), seconds, amounts)
        if order.is_latest.all():
            return entries
        ends_event = order.is_latest.copy()
        if seconds is not None:
            moments = np.nan_to_num(seconds, nan=-np.inf)
            ends_event[:-1] |= moments[1:] != moments[:-1]
        merged = entries.where(ends_event)
        return Events(
            merged.by_user,
            merged.times,
            None if amounts is None else _run_totals(amounts, ends_event),
        )

    def __len__(self) -> int:
        return len(self.by_user.values)

    @cached_property
    def is_latest(self) -> Bools:
        """Whether each event is the last of its pair."""
        starts, items, *_ = self.by_user
        is_latest = np.ones(len(self), bool)
        is_latest[:-1] = items[1:] != items[:-1]
        is_latest[starts[starts > 0] - 1] = True
        return frozen(is_latest)

    @cached_property
    def has_repeats(self) -> bool:
        return not self.is_latest.all()

    @property
    def pairs(self) -> Ints:
        """The number of each event's pair."""
        return starts_of(self.is_latest)[:-1]

    def where(self, keep: Bools) -> "Events":
        times, counts = (
            None if column is None else frozen(column[keep]) for column in (self.times, self.counts)
        )
        return Events(self.by_user.where(keep), times, counts)

    def latest(self) -> "Events":
        """The last event of each pair. Without repeats that takes no memory of its own."""
        return self.where(self.is_latest) if self.has_repeats else self

    def totals_by_pair(self, amounts: Floats | None) -> Floats:
        """The sum of `amounts` over each pair's events. None counts each event as 1."""
        amounts = np.broadcast_to(1.0, len(self)) if amounts is None else amounts
        return _run_totals(amounts, self.is_latest) if self.has_repeats else amounts


def _run_totals(amounts: Floats, ends_run: Bools) -> Floats:
    return frozen(np.add.reduceat(amounts, np.flatnonzero(np.roll(ends_run, 1))))
