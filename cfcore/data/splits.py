"""Ways to put ratings aside for testing."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset
from cfcore.errors import InputError
from cfcore.params import Method, Registry, Settings, param, seed_param
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached

TRAINING = -1


class Fold(NamedTuple):
    train: Dataset
    test: Rows


@dataclass(frozen=True, eq=False)
class Split:
    """`parts` says of each rating of `data` in which fold it is tested, or TRAINING for none."""

    data: Dataset
    parts: Ints = field(repr=False)
    fold_count: int
    splitter: "Splitter"  # For a test file, the one that suits its validation.
    cache_key: Hashable = field(repr=False)

    @property
    def digest(self) -> str:
        """SHA-256 of the ratings and of which are held out."""
        return hashlib.sha256(self.data.digest.encode() + self.parts[self.data.events.is_latest].tobytes()).hexdigest()

    def fold(self, index: int = 0) -> Fold:
        return _fold(self, index)


@cached
def _fold(split: Split, index: int) -> Fold:
    held_out = split.parts == index
    if held_out.all() or not held_out.any():
        lacking = "training" if held_out.any() else "testing"
        raise InputError(f"This split leaves no ratings for {lacking}. Choose another split, or bring more ratings.")
    return Fold(split.data.where_events(~held_out).with_own_scale(), split.data.where_events(held_out).by_user)


@dataclass(frozen=True, kw_only=True)
class Splitter(Settings, ABC):
    @abstractmethod
    def parts(self, data: Dataset) -> Ints: ...

    @property
    def fold_count(self) -> int:
        return 1

    def for_validation(self) -> "Splitter":
        """How to cut validation data from the training data, so that it resembles the test."""
        return self

    def split(self, data: Dataset) -> Split:
        return Split(data, _parts(data, self), self.fold_count, self, (data.cache_key, self))


@cached
def _parts(data: Dataset, splitter: Splitter) -> Ints:
    return data.per_event(splitter.parts(data))


def _tested(held_out: Bools) -> Ints:
    return np.where(held_out, np.int8(0), np.int8(TRAINING))


def _fraction_param(default: float) -> float:
    return param(
        default,
        "Test fraction",
        "The share of the ratings to hold out.",
        limits=(0.0001, 0.9),
        steps=(0.014, 0.05, 0.1, 0.2, 0.3, 0.5),
    )


def _times(data: Dataset) -> Floats:
    """Undated ratings count as the oldest."""
    if data.times is None or np.isnan(data.times).all():
        raise InputError("This split needs the time of each rating, and the data has none. Use holdout.")
    return np.where(np.isnan(data.times), -np.inf, data.times)


def _last_of_each_user(data: Dataset, counts: Ints, *order: Floats) -> Ints:
    """Hold out each user's last `counts` by the `order` keys (the last key first), but never all."""
    ratings = data.by_user
    places_from_end = np.empty(len(data), np.int64)
    places_from_end[np.lexsort((*order, ratings.owners))] = ratings.starts[1:][ratings.owners] - np.arange(len(data))
    return _tested(places_from_end <= np.minimum(counts, ratings.lengths - 1)[ratings.owners])


@dataclass(frozen=True, kw_only=True)
class Holdout(Splitter):
    fraction: float = _fraction_param(0.1)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        places = np.random.default_rng(self.seed).permutation(len(data))
        return _tested(places < max(1, round(self.fraction * len(data))))

    def for_validation(self) -> Splitter:
        return replace(self, fraction=max(self.fraction, 0.1))


@dataclass(frozen=True, kw_only=True)
class UserHoldout(Splitter):
    fraction: float = _fraction_param(0.2)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        counts = np.floor(self.fraction * data.by_user.lengths + 0.5).astype(int)
        return _last_of_each_user(data, counts, np.random.default_rng(self.seed).random(len(data)))


@dataclass(frozen=True, kw_only=True)
class TimeCut(Splitter):
    fraction: float = _fraction_param(0.1)

    def parts(self, data: Dataset) -> Ints:
        times = _times(data)
        cut = np.sort(times)[-max(1, round(self.fraction * len(data)))]
        # Ratings of one moment stay together.
        return _tested(times >= cut if cut > times.min() else times > cut)


@dataclass(frozen=True, kw_only=True)
class LeaveLastOut(Splitter):
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        # Equal times are settled by chance, since id order would favour new items.
        chance = np.random.default_rng(self.seed).random(len(data))
        return _last_of_each_user(data, np.ones(len(data.users), int), chance, _times(data))


@dataclass(frozen=True, kw_only=True)
class KFold(Splitter):
    folds: int = param(5, "Folds", "Each model is fitted this many times.", limits=(2, 20), steps=(2, 3, 5, 10))
    seed: int = seed_param()

    @property
    def fold_count(self) -> int:
        return self.folds

    def parts(self, data: Dataset) -> Ints:
        return (np.random.default_rng(self.seed).permutation(len(data)) % self.folds).astype(np.int8)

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
        ),
        Method(
            "leave_last_out",
            "Leave last out",
            "Tests each user's next rating. Training sees what others rated later.",
            LeaveLastOut,
        ),
        Method(
            "kfold",
            "K-fold",
            "Tests every rating once, which narrows the intervals. Training sees the future.",
            KFold,
        ),
    ],
)


@cached
def split_by_test_file(data: Dataset, test: Dataset) -> Split:
    """The test ratings are taken out of `data`, and the catalogue is every item of either."""
    if test.implicit and not data.implicit:
        raise InputError("The test file has no ratings, but the data has. Give the test file a rating column.")
    users, user_of = Axis.encode("user", data.users.ids.append(test.users.ids))
    items, item_of = Axis.encode("item", data.items.ids.append(test.items.ids))
    rows = np.concatenate([user_of[data.by_user.owners], user_of[len(data.users) :][test.by_user.owners]])
    columns = np.concatenate([item_of[data.by_user.columns], item_of[len(data.items) :][test.by_user.columns]])
    values = None if data.implicit else np.concatenate([data.by_user.values, test.by_user.values])
    whole = Dataset.from_positions(users, items, rows, columns, values, None)
    details = pd.DataFrame({"title": data.items.titles, "genres": data.items.genres}, index=data.items.ids)
    pairs = whole.by_user.owners.astype(np.int64) << 32 | whole.by_user.columns
    held_out = np.zeros(len(whole), bool)
    held_out[np.searchsorted(pairs, rows[len(data) :] << 32 | columns[len(data) :])] = True
    return Split(whole.with_item_details(details), _tested(held_out), 1, Holdout(), (data.cache_key, test.cache_key))
