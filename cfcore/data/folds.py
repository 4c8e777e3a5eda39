"""A data set that is divided for testing, and the base of the ways to divide one."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.params import Settings, param
from cfcore.runtime.arrays import Bools, Ints, Rows
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.memory import reserved

TRAINING = -1  # This stands for the fold of an event that no fold tests.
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
        splitter: The settings that made the split. For a test file, they are those of the most
            similar kind of split, with which validation data is then cut.
        notes: Sentences that tell the user about the split.
        is_fixed: Whether further runs keep this split, as they do a test file.
        is_from_file: Whether the test ratings came from a file of their own.
    """

    data: Dataset
    parts: Ints = field(repr=False)
    fold_count: int
    splitter: "Splitter"
    notes: tuple[str, ...] = ()
    is_fixed: bool = False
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
    def cuts(self) -> list[str]:
        """The time at which each fold's test begins, as text, if that is the same for all users."""
        return self.splitter.cuts(self.data)

    @property
    def cut(self) -> str | None:
        """The time from which everything is held out, or None if the split has no such time."""
        return next(iter(self.cuts), None)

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

    def is_training(self, index: int) -> Bools:
        """Return whether each event is in a fold's training data.

        That is every event outside the fold's test, but in a split by time only the earlier ones.
        """
        return np.asarray(self.parts < index if self.splitter.in_time else self.parts != index)

    def pairs_up_to(self, index: int) -> Rows:
        """Return users × items, with the pairs that a fold has in training or in its test."""
        is_known = self.is_training(index) | (self.parts == index)
        return (self.data if is_known.all() else self.data.where_events(is_known)).by_user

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
    is_training = split.is_training(index)
    if not is_training.any() or not is_held_out.any():
        lacking = "training" if is_held_out.any() else "testing"
        raise InputError(
            f"This split leaves no ratings for {lacking}. {split.splitter.remedy(data)}"
        )
    with reserved(
        _FOLD_COPIES * data.nbytes, "Splitting the data", "Use fewer folds, or filter the data."
    ):
        # The scale too must come from the training ratings alone.
        train = data.where_events(is_training).with_own_scale()
        held_out = data.where_events(is_held_out)
        # A pair's training events are its oldest, so it is a repeat if its first is among them.
        is_pair_in_training = data.per_event(is_training[data.events.is_first])
        is_repeat = is_pair_in_training[is_held_out][held_out.events.is_latest]
        return Fold(train, held_out.by_user, is_repeat)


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

    def cuts(self, data: Dataset) -> list[str]:
        """Return the time at which each fold's test begins, if that is the same for all users."""
        return []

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


def one_fold(held_out: Bools) -> Ints:
    """Return each entry's fold in a split with one: 0 if it is held out, and else TRAINING."""
    return np.where(held_out, np.int8(0), np.int8(TRAINING))


def fraction_param(default: float, **details: Any) -> float:
    """Declare the setting for the share of ratings to hold out. `details` go to `param`."""
    return param(
        default,
        "Test fraction",
        "The share of the ratings to hold out.",
        limits=(0.0001, 0.9),
        steps=(0.014, 0.05, 0.1, 0.2, 0.3, 0.5),
        **details,
    )
