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

TRAINING = -1  # This stands for the fold of an event that no fold tests.
_LEAST_VALIDATION_FRACTION = 0.1  # A random validation set has this share, however small the test.
_RECENT_SHARE = 0.1  # The share of the events that says what is popular now.
_FOLD_COPIES = 2  # A fold is one copy of the data, and making it takes about as much again.


class Fold(NamedTuple):
    """One division of the data into training and test ratings.

    Attributes:
        train: The data to fit on, which has the users and items of the whole data.
        test: The held-out ratings, with a row for each user.
        is_repeat: For each entry of `test`, whether `train` has an earlier event of the same pair.
    """

    train: Dataset
    test: Rows
    is_repeat: Bools


@dataclass(frozen=True, eq=False)
class Split:
    """A data set with each of its events assigned to training or to a test fold.

    Attributes:
        data: All the data.
        parts: For each event, the index of the fold that tests it, or TRAINING.
        fold_count: The number of folds.
        splitter: The settings that made the split. A test file has those that suit its validation.
        notes: Sentences that tell the user about the split.
        is_fixed: Whether further runs keep this split, as they do a test file.
        is_from_file: Whether the test ratings came from a file of their own.
    """

    data: Dataset
    parts: Ints = field(repr=False)
    fold_count: int
    splitter: "Splitter"  # For a test file, the one that suits its validation.
    notes: tuple[str, ...] = ()
    is_fixed: bool = False  # Whether further runs keep it, as they do a test file.
    is_from_file: bool = False

    @cached_property
    def cache_key(self) -> Hashable:
        """The key under which results on this split are cached. It covers all but the notes."""
        settings = self.fold_count, self.splitter, self.is_fixed, self.is_from_file
        return key_of((self.data, self.parts, *settings))

    @property
    def digest(self) -> str:
        """The SHA-256 of the ratings, and of the fold that tests each (user, item) pair."""
        pair_parts = self.parts[self.data.events.is_latest]
        return hashlib.sha256(self.data.digest.encode() + pair_parts.tobytes()).hexdigest()

    @property
    def cut(self) -> str | None:
        """The date from which everything is held out, or None if the split has no such date."""
        return self.splitter.cut(self.data)

    @property
    def name(self) -> str:
        """The words for this split in a sentence, such as "a random holdout"."""
        return "the test file" if self.is_from_file else self.splitter.name(self.data)

    @property
    def is_random(self) -> bool:
        """Whether each repetition of the test holds out other ratings."""
        return not self.is_fixed and self.splitter.has_seed

    def for_run(self, run: int) -> "Split":
        """Return the split for repetition number `run` of the test, counted from 0.

        That is a new random draw, unless `run` is 0 or the split is not random.
        """
        if run == 0 or not self.is_random:
            return self
        return self.splitter.for_run(run).split(self.data)

    def fold(self, index: int = 0) -> Fold:
        """Return the training and the test ratings of one fold."""
        return _fold(self, index)

    @property
    def folds(self) -> list[Fold]:
        """The training and the test ratings of every fold."""
        return [_fold(self, index) for index in range(self.fold_count)]


@cached
def _fold(split: Split, index: int) -> Fold:
    """Build one fold's training and test ratings. This raises an `InputError` if one is empty."""
    data = split.data
    is_held_out = split.parts == index
    if is_held_out.all() or not is_held_out.any():
        lacking = "training" if is_held_out.any() else "testing"
        raise InputError(
            f"This split leaves no ratings for {lacking}. {split.splitter.remedy(data)}"
        )
    # The held-out events of a pair are its newest, so it is a repeat if its first event stays.
    is_pair_tested = is_held_out[data.events.is_latest]
    is_pair_in_training = ~is_held_out[data.events.is_first]
    is_repeat = is_pair_in_training[is_pair_tested]
    with reserved(
        _FOLD_COPIES * data.nbytes, "Splitting the data", "Use fewer folds, or filter the data."
    ):
        # The scale too must come from the training ratings alone.
        train = data.where_events(~is_held_out).with_own_scale()
        test = data.where_events(is_held_out).by_user
        return Fold(train, test, is_repeat)


@dataclass(frozen=True, kw_only=True)
class Splitter(Settings, ABC):
    """The settings of one way to split data. A subclass defines at least `parts`.

    Attributes:
        in_time: Whether events are held out by their time. If not, a pair's events stay together.
    """

    in_time: ClassVar[bool] = False

    @abstractmethod
    def parts(self, data: Dataset) -> Ints:
        """Return for each event the index of the fold that tests it, or TRAINING."""

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence, such as "a random holdout"."""
        return f"the split {type(self).__name__}"

    @property
    def fold_count(self) -> int:
        """The number of folds that the split has."""
        return 1

    def cut(self, data: Dataset) -> str | None:
        """Return the date from which everything is held out, or None if there is no such date."""
        return None

    def remedy(self, data: Dataset) -> str:
        """Return advice for the user, for when the split leaves no training or no test ratings."""
        return "Choose another split, or bring more ratings."

    def for_validation(self) -> "Splitter":
        """Return the splitter that cuts validation data, like the test, from the training data."""
        return self

    def split(self, data: Dataset) -> Split:
        """Return the split of `data` that these settings give."""
        return Split(data, _parts(data, self), self.fold_count, self)


@cached
def _parts(data: Dataset, splitter: Splitter) -> Ints:
    """Return each event's fold under a splitter, computed once for each data set and settings."""
    return splitter.parts(data)


def _tested(held_out: Bools) -> Ints:
    """Return each entry's fold in a split with one: 0 if it is held out, and else TRAINING."""
    return np.where(held_out, np.int8(0), np.int8(TRAINING))


def _fraction_param(default: float, **details: Any) -> float:
    """Declare the setting for the share of ratings to hold out. `details` go to `param`."""
    return param(
        default,
        "Test fraction",
        "The share of the ratings to hold out.",
        limits=(0.0001, 0.9),
        steps=(0.014, 0.05, 0.1, 0.2, 0.3, 0.5),
        **details,
    )


def _times(data: Dataset) -> Floats:
    """Return each event's time, or -inf if it is undated. Data without times is refused."""
    if data.events.times is None or not data.has_times:
        raise InputError(
            "This split needs the time of each rating, and the data has none. Use holdout."
        )
    return np.nan_to_num(data.events.times, nan=-np.inf)


def _last_of_each_user(by_user: Rows, counts: Ints, sort_keys: Floats) -> Bools:
    """Mark the `counts[u]` entries of each user u with the largest `sort_keys`, but never all."""
    users = by_user.row_indices
    row_ends = by_user.starts[1:]
    # The entry with its user's largest key has rank 1.
    ranks = np.empty(len(users), np.int64)
    ranks[np.lexsort((sort_keys, users))] = row_ends[users] - np.arange(len(users))
    counts = np.minimum(counts, by_user.lengths - 1)
    return ranks <= counts[users]


@dataclass(frozen=True, kw_only=True)
class Holdout(Splitter):
    """Holds out a random `fraction` of all (user, item) pairs, drawn with `seed`."""

    fraction: float = _fraction_param(0.1)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        """Return 0 for the events of a random share of the pairs, and TRAINING for the rest."""
        test_count = max(1, round(self.fraction * len(data)))
        random_ranks = np.random.default_rng(self.seed).permutation(len(data))
        return data.per_event(_tested(random_ranks < test_count))

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence."""
        return "a random holdout"

    def for_validation(self) -> Splitter:
        """Return the same holdout, with a larger fraction if this one is very small."""
        return replace(self, fraction=max(self.fraction, _LEAST_VALIDATION_FRACTION))


@dataclass(frozen=True, kw_only=True)
class UserHoldout(Splitter):
    """Holds out a random `fraction` of each user's items, drawn with `seed`, but never all."""

    fraction: float = _fraction_param(0.2)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        """Return 0 for the events of a random share of each user's items, and else TRAINING."""
        # Halves are rounded up, whereas np.round would take them to the even number.
        test_counts = np.floor(self.fraction * data.by_user.lengths + 0.5).astype(int)
        random_keys = np.random.default_rng(self.seed).random(len(data))
        is_held_out = _last_of_each_user(data.by_user, test_counts, random_keys)
        return data.per_event(_tested(is_held_out))

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence."""
        return "a per-user holdout"


@dataclass(frozen=True, kw_only=True)
class TimeCut(Splitter):
    """Holds out every event from one point in time on.

    Attributes:
        fraction: The share of the events to hold out, which are the newest.
        at: A date to cut at, which overrides `fraction`.
    """

    in_time = True

    fraction: float = _fraction_param(0.1, when=lambda split: split.at is None)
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
        return _tested(_times(data) >= _first_tested(data, self))

    def cut(self, data: Dataset) -> str | None:
        """Return the date of the cut as text, in the data's time zone."""
        return date_text(_first_tested(data, self), data.utc_offset)

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence, with the date if the data has dates."""
        if not data.has_dates:
            return "a cut in time"
        return f"a cut in time at {self.cut(data)} {zone_of(data.utc_offset)}"

    def remedy(self, data: Dataset) -> str:
        """Return advice with the data's first and last date, for a cut that lies outside them."""
        times = _times(data)
        times = times[np.isfinite(times)]
        first = date_text(times.min(), data.utc_offset)
        last = date_text(times.max(), data.utc_offset)
        return f"The data runs from {first} to {last}. Cut between the two."

    def for_validation(self) -> Splitter:
        """Return a cut by fraction, since the training data has nothing after the date `at`."""
        return replace(self, at=None)


@cached
def _first_tested(data: Dataset, splitter: TimeCut) -> float:
    """Return the time, in seconds since 1970, from which a cut in time holds events out."""
    times = _times(data)
    if splitter.at:
        return seconds_of(splitter.at, data.utc_offset)
    # The events of one moment stay together, and those of the first moment stay in training.
    second_moment = times.min(where=times > times.min(), initial=np.inf)
    return float(max(_start_of_newest(times, splitter.fraction), second_moment))


def _start_of_newest(times: Floats, share: float) -> float:
    """Return the time of the oldest event among the newest `share` of the events."""
    older_count = len(times) - max(1, round(share * len(times)))
    return float(np.partition(times, older_count)[older_count])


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
        return _tested((times == last[users]) & (times > first[users]))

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


@dataclass(frozen=True, kw_only=True)
class KFold(Splitter):
    """Deals the (user, item) pairs at random into `folds` parts, and tests each part in turn."""

    folds: int = param(
        5, "Folds", "Each model is fitted this many times.", limits=(2, 20), steps=(2, 3, 5, 10)
    )
    seed: int = seed_param()

    @property
    def fold_count(self) -> int:
        """The number of folds that the split has."""
        return self.folds

    def parts(self, data: Dataset) -> Ints:
        """Return each event's fold, after dealing the pairs out evenly in a random order."""
        random_ranks = np.random.default_rng(self.seed).permutation(len(data))
        random_ranks %= self.folds
        return data.per_event(random_ranks.astype(np.int8))

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence, such as "5-fold cross-validation"."""
        return f"{self.folds}-fold cross-validation"

    def for_validation(self) -> Splitter:
        """Return a random holdout, so that validation takes one fit and not one for each fold."""
        return Holdout(seed=self.seed)


SPLITS: Registry[Splitter] = Registry(
    "split",
    [
        Method(
            "holdout",
            "Random holdout",
            "Tests filling gaps in what is known. "
            "Training sees ratings given after the tested ones.",
            Holdout,
        ),
        Method(
            "user_holdout",
            "Per-user holdout",
            "Tests every user on a share of their ratings. "
            "Training sees the future, and no user is new.",
            UserHoldout,
        ),
        Method(
            "time",
            "Cut in time",
            "Tests predicting the future, and leaks none of it. "
            "Many tested users and items are new.",
            TimeCut,
            needs_times=True,
        ),
        Method(
            "leave_last_out",
            "Leave last out",
            "Tests each user's last rating, or their whole last order. "
            "Training sees what others rated later.",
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
    """Return the SPEC of the split that is used unless another is chosen.

    A log with dates is tested as it would be used: on what came next. Other data gets a holdout.
    """
    return "time" if data.is_dated_log else "holdout"


@cached
def recent_popularity(data: Dataset) -> Ints:
    """Return each item's number of users in the newest tenth of the events."""
    times = _times(data)
    start = _start_of_newest(times, _RECENT_SHARE)
    is_recent = times[data.events.is_latest] >= start
    return np.bincount(data.by_user.columns[is_recent], minlength=len(data.items))
