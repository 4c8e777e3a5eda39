"""The short head, what counts as a favourite, and activity over time."""

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.dates import DAY
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached

HEAD_SHARE = 0.33  # By default, the short head is the items that hold this share of the ratings.
# By default, the top tenth of the ratings is relevant, with all that tie with them.
_RELEVANT_ONE_IN = 10

# Activity is counted in the shortest period of which the data spans no more than this many.
_MOST_PERIODS = 120
# These are pandas' names for a day, a week and a month, each with its length in days.
_PERIOD_DAYS = {"D": 1, "W-MON": 7, "MS": 31}
_YEAR_PERIOD = "YS"


@cached
def most_active(data: Dataset, kind: Kind, count: int | None = None) -> Ints:
    """Return the positions of the `count` users or items with the most ratings, the most first.

    Without a `count`, all are returned. Ties go to the earlier id.
    """
    totals = data.popularity if kind == "item" else data.by_user.lengths
    return np.argsort(-totals, kind="stable")[:count]


@cached
def share_before(data: Dataset) -> Floats:
    """Return, for each item, the share of all ratings that go to the items more popular than it."""
    order = most_active(data, "item")
    counts = data.popularity[order]
    shares = np.empty(len(order))
    shares[order] = (np.cumsum(counts) - counts) / len(data)
    return shares


def short_head(data: Dataset, share: float = HEAD_SHARE) -> Bools:
    """Return whether each item is among the fewest most-rated that hold `share` of the ratings."""
    return share_before(data) < share


@cached
def rating_counts(data: Dataset) -> tuple[Floats, Floats]:
    """Return the distinct rating values, lowest first, and how often each occurs."""
    values, counts = np.unique(data.by_user.values, return_counts=True)
    return values, counts.astype(float)


def default_relevance(data: Dataset) -> float:
    """Return the rating from which an item counts as relevant to a user, unless one is chosen.

    That is the highest value that a tenth of the ratings reach, but never the lowest of several.
    """
    values, counts = rating_counts(data)
    counts_at_or_above = np.cumsum(counts[::-1])[::-1]
    index = np.flatnonzero(_RELEVANT_ONE_IN * counts_at_or_above >= len(data))[-1]
    if index == 0 and len(values) > 1:
        return float(values[1])
    return float(values[index])


@cached
def activity_over_time(data: Dataset) -> pd.DataFrame:
    """Count the dated events in each day, week, month or year, whichever suits the data's span.

    The frame is indexed by each period's first day. Its column `first` counts the events that are
    the first of their (user, item) pair, and `repeats` counts the others.
    """
    times = np.asarray(data.events.times)
    is_dated = np.isfinite(times)
    days = ((times[is_dated] + data.utc_offset) // DAY).astype(np.int64)
    first_day = days.min()
    days -= first_day
    day_count = int(days.max()) + 1
    totals = np.bincount(days, minlength=day_count)
    firsts = np.bincount(days, weights=data.events.is_first[is_dated], minlength=day_count)
    dates = (first_day + np.arange(day_count)).astype("datetime64[D]")
    daily = pd.DataFrame({"first": firsts, "repeats": totals - firsts}, index=dates)
    return daily.resample(_period_for(day_count), closed="left", label="left").sum()


def _period_for(day_count: int) -> str:
    """Return pandas' name for the shortest period that does not cut this many days too finely."""
    for period, days in _PERIOD_DAYS.items():
        if day_count <= _MOST_PERIODS * days:
            return period
    return _YEAR_PERIOD
