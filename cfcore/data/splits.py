"""Ways to put ratings aside for testing."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text, seconds_of, usual_spelling, zone_of
from cfcore.errors import InputError
from cfcore.params import Method, Registry, Settings, param, seed_param
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.memory import reserved

TRAINING = -1
_RECENT_SHARE = 0.1  # The share of the events that says what is popular now.
_FOLD_COPIES = 2  # A fold is one copy of the data, and making it takes about as much again.


class Fold(NamedTuple):
    """`is_repeat` says of each pair in `test` whether `train` has it too, from an earlier event."""

    train: Dataset
    test: Rows
    is_repeat: Bools


@dataclass(frozen=True, eq=False)
class Split:
    """`parts` says of each event of `data` in which fold it is tested, or TRAINING for none."""

    data: Dataset
    parts: Ints = field(repr=False)
    fold_count: int
    splitter: "Splitter"  # For a test file, the one that suits its validation.
    notes: tuple[str, ...] = ()
    is_fixed: bool = False  # Whether further runs keep it, as they do a test file.
    is_from_file: bool = False

    @cached_property
    def cache_key(self) -> Hashable:
        return key_of(
            (
                self.data,
                self.parts,
                self.fold_count,
                self.splitter,
                self.is_fixed,
                self.is_from_file,
            )
        )

    @property
    def digest(self) -> str:
        """SHA-256 of the ratings and of which are held out."""
        return hashlib.sha256(
            self.data.digest.encode() + self.parts[self.data.events.is_latest].tobytes()
        ).hexdigest()

    @property
    def cut(self) -> str | None:
        """The date from which everything is held out, for a split that has one."""
        return self.splitter.cut(self.data)

    @property
    def name(self) -> str:
        """The words for it in a sentence, such as "a random holdout"."""
        return "the test file" if self.is_from_file else self.splitter.name(self.data)

    @property
    def is_random(self) -> bool:
        """Whether each further run holds out other ratings."""
        return not self.is_fixed and self.splitter.has_seed

    def for_run(self, run: int) -> "Split":
        return self.splitter.for_run(run).split(self.data) if run and self.is_random else self

    def fold(self, index: int = 0) -> Fold:
        return _fold(self, index)

    @property
    def folds(self) -> list[Fold]:
        return [_fold(self, index) for index in range(self.fold_count)]


@cached
def _fold(split: Split, index: int) -> Fold:
    data, held_out = split.data, split.parts == index
    if held_out.all() or not held_out.any():
        lacking = "training" if held_out.any() else "testing"
        raise InputError(
            f"This split leaves no ratings for {lacking}. {split.splitter.remedy(data)}"
        )
    # The held-out events of a pair are its newest, so the pair is a repeat if its first event stays.
    is_latest = data.events.is_latest
    is_repeat = ~held_out[np.roll(is_latest, 1)][held_out[is_latest]]
    # The scale too must come from the training ratings alone.
    with reserved(
        _FOLD_COPIES * data.nbytes, "Splitting the data", "Use fewer folds, or filter the data."
    ):
        return Fold(
            data.where_events(~held_out).with_own_scale(),
            data.where_events(held_out).by_user,
            is_repeat,
        )


@dataclass(frozen=True, kw_only=True)
class Splitter(Settings, ABC):
    in_time: ClassVar[bool] = (
        False  # Whether it cuts events by their time. The others keep a pair's events together.
    )

    @abstractmethod
    def parts(self, data: Dataset) -> Ints:
        """For each event, the fold that tests it, or TRAINING."""

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence, such as "a random holdout"."""
        return f"the split {type(self).__name__}"

    @property
    def fold_count(self) -> int:
        return 1

    def cut(self, data: Dataset) -> str | None:
        return None

    def remedy(self, data: Dataset) -> str:
        """What to do if one side is empty."""
        return "Choose another split, or bring more ratings."

    def for_validation(self) -> "Splitter":
        """How to cut validation data from the training data, so that it resembles the test."""
        return self

    def split(self, data: Dataset) -> Split:
        return Split(data, _parts(data, self), self.fold_count, self)


@cached
def _parts(data: Dataset, splitter: Splitter) -> Ints:
    return splitter.parts(data)


def _tested(held_out: Bools) -> Ints:
    return np.where(held_out, np.int8(0), np.int8(TRAINING))


def _fraction_param(default: float, **details: Any) -> float:
    return param(
        default,
        "Test fraction",
        "The share of the ratings to hold out.",
        limits=(0.0001, 0.9),
        steps=(0.014, 0.05, 0.1, 0.2, 0.3, 0.5),
        **details,
    )


def _times(data: Dataset) -> Floats:
    """Each event's time. Undated events count as the oldest."""
    if data.events.times is None or not data.has_times:
        raise InputError(
            "This split needs the time of each rating, and the data has none. Use holdout."
        )
    return np.nan_to_num(data.events.times, nan=-np.inf)


def _last_of_each_user(by_user: Rows, counts: Ints, order: Floats) -> Ints:
    """Hold out each user's last `counts` entries by `order`, but never all of them."""
    users = by_user.row_indices
    places_from_end = np.empty(len(users), np.int64)
    places_from_end[np.lexsort((order, users))] = by_user.starts[1:][users] - np.arange(len(users))
    return _tested(places_from_end <= np.minimum(counts, by_user.lengths - 1)[users])


@dataclass(frozen=True, kw_only=True)
class Holdout(Splitter):
    fraction: float = _fraction_param(0.1)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        places = np.random.default_rng(self.seed).permutation(len(data))
        return data.per_event(_tested(places < max(1, round(self.fraction * len(data)))))

    def name(self, data: Dataset) -> str:
        return "a random holdout"

    def for_validation(self) -> Splitter:
        return replace(self, fraction=max(self.fraction, 0.1))


@dataclass(frozen=True, kw_only=True)
class UserHoldout(Splitter):
    fraction: float = _fraction_param(0.2)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        counts = np.floor(self.fraction * data.by_user.lengths + 0.5).astype(int)
        chance = np.random.default_rng(self.seed).random(len(data))
        return data.per_event(_last_of_each_user(data.by_user, counts, chance))

    def name(self, data: Dataset) -> str:
        return "a per-user holdout"


@dataclass(frozen=True, kw_only=True)
class TimeCut(Splitter):
    in_time = True

    fraction: float = _fraction_param(0.1, when=lambda split: split.at is None)
    at: str | None = param(
        None,
        "Cut at (YYYY-MM-DD)",
        "Holds out everything from this date on, instead of a fraction. It is in the data's time zone.",
        parse=usual_spelling,
        unset="none",
    )

    def parts(self, data: Dataset) -> Ints:
        return _tested(_times(data) >= _first_tested(data, self))

    def cut(self, data: Dataset) -> str | None:
        return date_text(_first_tested(data, self), data.utc_offset)

    def name(self, data: Dataset) -> str:
        if not data.has_dates:
            return "a cut in time"
        return f"a cut in time at {self.cut(data)} {zone_of(data.utc_offset)}"

    def remedy(self, data: Dataset) -> str:
        times = _times(data)[np.isfinite(_times(data))]
        first = date_text(times.min(), data.utc_offset)
        last = date_text(times.max(), data.utc_offset)
        return f"The data runs from {first} to {last}. Cut between the two."

    def for_validation(self) -> Splitter:
        return replace(self, at=None)


@cached
def _first_tested(data: Dataset, split: TimeCut) -> float:
    times = _times(data)
    if split.at:
        return seconds_of(split.at, data.utc_offset)
    # The events of one moment stay together, and those of the first moment stay in training.
    second_moment = times.min(where=times > times.min(), initial=np.inf)
    return float(max(_start_of_newest(times, split.fraction), second_moment))


def _start_of_newest(times: Floats, share: float) -> float:
    """Return the time of the oldest event among the newest `share` of the events."""
    place = len(times) - max(1, round(share * len(times)))
    return float(np.partition(times, place)[place])


@dataclass(frozen=True, kw_only=True)
class LeaveLastOut(Splitter):
    """Holds out each user's last moment: all their events at their newest time, such as an order.

    Holding out one item of an order would leave its companions in the history. A user with a
    single moment stays in training.
    """

    in_time = True

    def parts(self, data: Dataset) -> Ints:
        times = _times(data)
        users = data.events.by_user.row_indices
        first, last = time_span_of_each_user(data)
        return _tested((times == last[users]) & (times > first[users]))

    def name(self, data: Dataset) -> str:
        return "a leave-last-out split"

    def remedy(self, data: Dataset) -> str:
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


@dataclass(frozen=True, kw_only=True)
class KFold(Splitter):
    folds: int = param(
        5, "Folds", "Each model is fitted this many times.", limits=(2, 20), steps=(2, 3, 5, 10)
    )
    seed: int = seed_param()

    @property
    def fold_count(self) -> int:
        return self.folds

    def parts(self, data: Dataset) -> Ints:
        return data.per_event(
            (np.random.default_rng(self.seed).permutation(len(data)) % self.folds).astype(np.int8)
        )

    def name(self, data: Dataset) -> str:
        return f"{self.folds}-fold cross-validation"

    def for_validation(self) -> Splitter:
        return Holdout(seed=self.seed)


SPLITS: Registry[Splitter] = Registry(
    "split",
    [
        Method(
            "holdout",
            "Random holdout",
            "Tests filling gaps in what is known. Training sees ratings given after the tested ones.",
            Holdout,
        ),
        Method(
            "user_holdout",
            "Per-user holdout",
            "Tests every user on a share of their ratings. Training sees the future, and no user is new.",
            UserHoldout,
        ),
        Method(
            "time",
            "Cut in time",
            "Tests predicting the future, and leaks none of it. Many tested users and items are new.",
            TimeCut,
            needs_times=True,
        ),
        Method(
            "leave_last_out",
            "Leave last out",
            "Tests each user's last rating, or their whole last order. Training sees what others rated later.",
            LeaveLastOut,
            needs_times=True,
        ),
        Method(
            "kfold",
            "K-fold",
            "Tests every rating once, which narrows the intervals. Training sees the future.",
            KFold,
        ),
    ],
)


def default_split(data: Dataset) -> str:
    """Return the SPEC of the split that the dashboard, the command and Python use unless told otherwise.

    A log with dates is tested as it would be used: on what came next.
    """
    return "time" if data.is_dated_log else "holdout"


@cached
def recent_popularity(data: Dataset) -> Ints:
    """Return each item's number of users in the newest tenth of the events."""
    times = _times(data)
    start = _start_of_newest(times, _RECENT_SHARE)
    is_recent = times[data.events.is_latest] >= start
    return np.bincount(data.by_user.columns[is_recent], minlength=len(data.items))
