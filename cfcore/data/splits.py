"""The random ways to put ratings aside for testing, and the list of all ways."""

from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.folds import TRAINING, Splitter, fraction_param, one_fold
from cfcore.data.time_splits import LeaveLastOut, Rolling, TimeCut
from cfcore.params import Method, Registry, param, seed_param
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows

__all__ = ["SPLITS", "TRAINING", "Holdout", "KFold", "Splitter", "UserHoldout", "default_split"]

_LEAST_VALIDATION_FRACTION = 0.1  # A random validation set has this share, however small the test.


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

    fraction: float = fraction_param(0.1)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        """Return 0 for the events of a random share of the pairs, and TRAINING for the rest."""
        test_count = max(1, round(self.fraction * len(data)))
        random_ranks = np.random.default_rng(self.seed).permutation(len(data))
        return data.per_event(one_fold(random_ranks < test_count))

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence."""
        return "a random holdout"

    def for_validation(self) -> Splitter:
        """Return the same holdout, with a larger fraction if this one is very small."""
        return replace(self, fraction=max(self.fraction, _LEAST_VALIDATION_FRACTION))


@dataclass(frozen=True, kw_only=True)
class UserHoldout(Splitter):
    """Holds out a random `fraction` of each user's items, drawn with `seed`, but never all."""

    fraction: float = fraction_param(0.2)
    seed: int = seed_param()

    def parts(self, data: Dataset) -> Ints:
        """Return 0 for the events of a random share of each user's items, and else TRAINING."""
        # Halves are rounded up, whereas np.round would take them to the even number.
        test_counts = np.floor(self.fraction * data.by_user.lengths + 0.5).astype(int)
        random_keys = np.random.default_rng(self.seed).random(len(data))
        is_held_out = _last_of_each_user(data.by_user, test_counts, random_keys)
        return data.per_event(one_fold(is_held_out))

    def name(self, data: Dataset) -> str:
        """Return the words for this split in a sentence."""
        return "a per-user holdout"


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
            "rolling",
            "Rolling cuts in time",
            "Tests predicting the future at several dates, which shows whether the winner lasts.",
            Rolling,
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
