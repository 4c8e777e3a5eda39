"""Ways to put the newest events aside for testing."""

from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import seconds_of, usual_spelling, zone_of
from cfcore.data.folds import TRAINING, Splitter, fraction_param, one_fold
from cfcore.errors import InputError
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached
from cfcore.text import plural

_RECENT_SHARE = 0.1  # Recent popularity is counted over this share of the events, the newest.


def _times(data: Dataset) -> Floats:
    """Return each event's time, or -inf if it is undated. Data without times is refused."""
    if data.events.times is None or not data.has_times:
        raise InputError(
            "This split needs the time of each rating, and the data has none. Use holdout."
        )
    return np.nan_to_num(data.events.times, nan=-np.inf)


@dataclass(frozen=True, kw_only=True)
class TimeCut(Splitter):
    """Holds out every event from one point in time on.

    Attributes:
        fraction: The share of the events to hold out, which are the newest.
        at: A date to cut at, which overrides `fraction`.
    """

    in_time = True

    fraction: float = fraction_param(0.1, when=lambda split: split.at is None)
    at: str | None = param(
        None,
        "Cut at (YYYY-MM-DD)",
        "Holds out everything from this date on, instead of a fraction. "
        "It is in the data's time zone.",
        parse=usual_spelling,
        unset="none",
    )

    def parts(self, data: Dataset) -> Ints:
        """Return 0 for each event at or after the cut, and TRAINING for the earlier ones."""
        return one_fold(_times(data) >= _first_tested(data, self))

    def cuts(self, data: Dataset) -> list[str]:
        """Return the time of the one cut as text."""
        return [data.time_text(_first_tested(data, self))]

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence, with the date if the data has dates."""
        if not data.has_dates:
            return "a cut in time"
        return f"a cut in time at {self.cuts(data)[0]} {zone_of(data.utc_offset)}"

    def remedy(self, data: Dataset) -> str:
        """Return advice with the data's first and last time, for a cut that lies outside them."""
        times = _times(data)
        times = times[np.isfinite(times)]
        first = data.time_text(times.min())
        last = data.time_text(times.max())
        return f"The data runs from {first} to {last}. Cut between the two."

    def for_validation(self) -> Splitter:
        """Return a cut by fraction, since the training data has nothing after the date `at`."""
        return replace(self, at=None)


@cached
def _first_tested(data: Dataset, splitter: TimeCut) -> float:
    """Return the time, in seconds since 1970, from which a cut in time holds events out."""
    times = _times(data)
    if not splitter.at:
        return _cut_before_newest(times, splitter.fraction)
    if not data.has_dates:
        raise InputError("The times of this data are positions, not dates. Cut by a fraction.")
    return seconds_of(splitter.at, data.utc_offset)


def _cut_before_newest(times: Floats, share: float) -> float:
    """Return the time from which the newest `share` of the events is held out.

    Events with the same time stay together, and those with the earliest stay in training.
    """
    second_time = times.min(where=times > times.min(), initial=np.inf)
    return float(max(_start_of_newest(times, share), second_time))


def _start_of_newest(times: Floats, share: float) -> float:
    """Return the time of the oldest event among the newest `share` of the events."""
    older_count = len(times) - max(1, round(share * len(times)))
    return float(np.partition(times, older_count)[older_count])


@dataclass(frozen=True, kw_only=True)
class Rolling(Splitter):
    """Tests the newest events in several periods, each after training on all that came before it.

    Attributes:
        folds: The number of periods.
        fraction: The share of the events in each.
    """

    in_time = True

    folds: int = param(
        3, "Cuts", "Each model is fitted this many times.", limits=(1, 20), steps=(2, 3, 4, 5, 8)
    )
    fraction: float = param(
        0.1,
        "Test fraction",
        "The share of the events between one cut and the next.",
        limits=(0.0001, 0.9),
        steps=(0.02, 0.05, 0.1),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds * self.fraction >= 1:
            raise InputError(
                f"{self.folds} folds of {self.fraction:g} leave no events to train on. "
                "Use fewer folds, or a smaller fraction."
            )

    @property
    def fold_count(self) -> int:
        """The number of folds that the split has."""
        return self.folds

    def parts(self, data: Dataset) -> Ints:
        """Return the index of the period that each event is in, or TRAINING before the first."""
        cuts_so_far = np.searchsorted(_rolling_cuts(data, self), _times(data), "right")
        return (TRAINING + cuts_so_far).astype(np.int8)

    def cuts(self, data: Dataset) -> list[str]:
        """Return the time of each cut as text, the earliest first."""
        return [data.time_text(time) for time in _rolling_cuts(data, self)]

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence, such as "3 rolling cuts in time"."""
        return f"{plural(self.folds, 'rolling cut')} in time"

    def remedy(self, data: Dataset) -> str:
        """Return advice for the user, for when two cuts fall on the same time."""
        return (
            "Too many events have the same time, or none. "
            "Use fewer folds, a larger fraction or another split."
        )


@cached
def _rolling_cuts(data: Dataset, splitter: Rolling) -> list[float]:
    """Return the time from which each fold holds events out, the earliest first."""
    times = _times(data)
    shares = splitter.fraction * np.arange(splitter.folds, 0, -1)
    return [_cut_before_newest(times, share) for share in shares.tolist()]


@dataclass(frozen=True, kw_only=True)
class LeaveLastOut(Splitter):
    """Holds out each user's last moment: all their events at their newest time, such as an order.

    Holding out one item of an order would leave its companions in the history. A user with a
    single moment stays in training.
    """

    in_time = True

    def parts(self, data: Dataset) -> Ints:
        """Return 0 for the events at each user's newest time, unless it is their only time."""
        times = _times(data)
        users = data.events.by_user.row_indices
        first, last = time_span_of_each_user(data)
        return one_fold((times == last[users]) & (times > first[users]))

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence."""
        return "a leave-last-out split"

    def remedy(self, data: Dataset) -> str:
        """Return advice for the user, for when no event could be held out."""
        return "No user has events at two different times. Use user_holdout."


def time_span_of_each_user(data: Dataset) -> tuple[Floats, Floats]:
    """Return each user's oldest time and their newest. A user without events has inf and -inf."""
    times = _times(data)
    users = data.events.by_user.row_indices
    first = np.full(len(data.users), np.inf)
    last = np.full(len(data.users), -np.inf)
    np.minimum.at(first, users, times)
    np.maximum.at(last, users, times)
    return first, last


@cached
def recent_popularity(data: Dataset) -> Ints:
    """Return each item's number of users in the newest tenth of the events."""
    times = _times(data)
    start = _start_of_newest(times, _RECENT_SHARE)
    is_recent = times[data.events.is_latest] >= start
    return np.bincount(data.by_user.columns[is_recent], minlength=len(data.items))
