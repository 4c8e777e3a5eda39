"""The short head, what counts as a favourite, and activity over time."""

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.data.dates import DAY
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached

HEAD_SHARE = 0.33


@cached
def most_active(data: Dataset, kind: Kind, count: int | None = None) -> Ints:
    """The positions of the users or the items, those with the most ratings first. Ties go to the earlier id."""
    return np.argsort(
        -(data.popularity if kind == "item" else data.by_user.lengths), kind="stable"
    )[:count]


@cached
def share_before(data: Dataset) -> Floats:
    """For each item, the share of all ratings that more popular items hold."""
    order = most_active(data, "item")
    shares = np.empty(len(order))
    shares[order] = (np.cumsum(data.popularity[order]) - data.popularity[order]) / len(data)
    return shares


def short_head(data: Dataset, share: float = HEAD_SHARE) -> Bools:
    """The fewest most-rated items that hold `share` of the ratings."""
    return share_before(data) < share


@cached
def rating_counts(data: Dataset) -> tuple[Floats, Floats]:
    """The distinct rating values, lowest first, and how often each occurs."""
    values, counts = np.unique(data.by_user.values, return_counts=True)
    return values, counts.astype(float)


def default_relevance(data: Dataset) -> float:
    """The highest value that a tenth of the ratings reach, but never the lowest of several."""
    values, counts = rating_counts(data)
    reached_by = np.cumsum(counts[::-1])[::-1]
    highest = np.flatnonzero(10 * reached_by >= len(data))[-1]
    return float(values[max(highest, min(1, len(values) - 1))])


@cached
def activity_over_time(data: Dataset) -> pd.DataFrame:
    """The events of each day, week, month or year, by its first day: those `first` for their pair, and `repeats`."""
    times, is_first = np.asarray(data.events.times), np.roll(data.events.is_latest, 1)
    days = ((times[np.isfinite(times)] + data.utc_offset) // DAY).astype(np.int64)
    span = int(np.ptp(days)) + 1
    firsts, totals = (
        np.bincount(days - days.min(), weights, span)
        for weights in (is_first[np.isfinite(times)], None)
    )
    daily = pd.DataFrame(
        {"first": firsts, "repeats": totals - firsts},
        (days.min() + np.arange(span)).astype("datetime64[D]"),
    )
    period = next(
        name
        for name, length in {"D": 1, "W-MON": 7, "MS": 31, "YS": span}.items()
        if span <= 120 * length
    )
    return daily.resample(period, closed="left", label="left").sum()
