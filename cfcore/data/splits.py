"""Ways to put ratings aside for testing."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text, seconds_of
from cfcore.errors import InputError
from cfcore.params import Method, Registry, Settings, param, seed_param
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached, key_of

TRAINING = -1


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

    @cached_property
    def cache_key(self) -> Hashable:
        return key_of((self.data, self.parts, self.fold_count, self.splitter, self.is_fixed))

    @property
    def digest(self) -> str:
        """SHA-256 of the ratings and of which are held out."""
        return hashlib.sha256(self.data.digest.encode() + self.parts[self.data.events.is_latest].tobytes()).hexdigest()

    @property
    def cut(self) -> str | None:
        """The date from which everything is held out, for a split that has one."""
        return self.splitter.cut(self.data)

    def for_run(self, run: int) -> "Split":
        splitter = self.splitter.for_run(run)
        return self if self.is_fixed or splitter == self.splitter else splitter.split(self.data)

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
        raise InputError(f"This split leaves no ratings for {lacking}. {split.splitter.remedy(data)}")
    # The held-out events of a pair are its newest, so the pair is a repeat if its first event stays.
    is_latest = data.events.is_latest
    is_repeat = ~held_out[np.roll(is_latest, 1)][held_out[is_latest]]
    # The scale too must come from the training ratings alone.
    return Fold(data.where_events(~held_out).with_own_scale(), data.where_events(held_out).by_user, is_repeat)


@dataclass(frozen=True, kw_only=True)
class Splitter(Settings, ABC):
    in_time: ClassVar[bool] = False  # Whether it cuts events by their time. The others keep a pair's events together.

    @abstractmethod
    def parts(self, data: Dataset) -> Ints:
        """For each event, the fold that tests it, or TRAINING."""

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
        raise InputError("This split needs the time of each rating, and the data has none. Use holdout.")
    return np.nan_to_num(data.events.times, nan=-np.inf)


def _last_of_each_user(by_user: Rows, counts: Ints, *order: Floats) -> Ints:
    """Hold out each user's last `counts` entries by the `order` keys (the last key first), but never all."""
    users = by_user.owners
    places_from_end = np.empty(len(users), np.int64)
    places_from_end[np.lexsort((*order, users))] = by_user.starts[1:][users] - np.arange(len(users))
    return _tested(places_from_end <= np.minimum(counts, by_user.lengths - 1)[users])


@dataclass(frozen=True, kw_only=True)
class Holdout(Splitter):
    fraction: float = _fraction_param(0.1)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        places = np.random.default_rng(self.seed).permutation(len(data))
        return data.per_event(_tested(places < max(1, round(self.fraction * len(data)))))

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


@dataclass(frozen=True, kw_only=True)
class TimeCut(Splitter):
    in_time = True

    fraction: float = _fraction_param(0.1, when=lambda split: split.at is None)
    at: str | None = param(
        None,
        "Cut at (YYYY-MM-DD)",
        "Holds out everything from this date on, instead of a fraction.",
        parse=lambda text: date_text(seconds_of(text)).replace(" ", "T"),
        unset="none",
    )

    def parts(self, data: Dataset) -> Ints:
        return _tested(_times(data) >= _first_tested(data, self))

    def cut(self, data: Dataset) -> str | None:
        return date_text(_first_tested(data, self))

    def remedy(self, data: Dataset) -> str:
        times = _times(data)[np.isfinite(_times(data))]
        return f"The data runs from {date_text(times.min())} to {date_text(times.max())}. Cut between the two."

    def for_validation(self) -> Splitter:
        return replace(self, at=None)


@cached
def _first_tested(data: Dataset, split: TimeCut) -> float:
    times = _times(data)
    if split.at:
        return seconds_of(split.at)
    place = len(times) - max(1, round(split.fraction * len(times)))
    # The events of one moment stay together, and those of the first moment stay in training.
    second_moment = times.min(where=times > times.min(), initial=np.inf)
    return float(max(np.partition(times, place)[place], second_moment))


@dataclass(frozen=True, kw_only=True)
class LeaveLastOut(Splitter):
    in_time = True

    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        # Equal times are settled by chance, since id order would favour new items.
        chance = np.random.default_rng(self.seed).random(len(data.events))
        return _last_of_each_user(data.events.by_user, np.ones(len(data.users), int), chance, _times(data))


@dataclass(frozen=True, kw_only=True)
class KFold(Splitter):
    folds: int = param(5, "Folds", "Each model is fitted this many times.", limits=(2, 20), steps=(2, 3, 5, 10))
    seed: int = seed_param()

    @property
    def fold_count(self) -> int:
        return self.folds

    def parts(self, data: Dataset) -> Ints:
        return data.per_event((np.random.default_rng(self.seed).permutation(len(data)) % self.folds).astype(np.int8))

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
            "Tests each user's next rating. Training sees what others rated later.",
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
