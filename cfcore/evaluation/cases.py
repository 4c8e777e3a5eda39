"""Cases: the held-out favourites that a model should rank highly."""

from dataclasses import dataclass

import numpy as np

from cfcore.data.splits import Fold, Split
from cfcore.data.statistics import share_before
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached


@dataclass(frozen=True)
class Cases:
    """One entry per case, sorted by fold, user and item. Each user with a case gets one list in each fold."""

    folds: Ints
    users: Ints
    items: Ints
    share_before: Floats  # The item's, in the fold's training data: the head is where this is small.
    activity: Ints  # The user's number of training ratings.
    popularity: Ints  # The item's.
    is_repeat: Bools  # The user had the item in training too.
    lists: Ints  # The number of the list that the case should be in.
    user_numbers: Ints  # The user's number among all users with a case.

    def __len__(self) -> int:
        return len(self.users)

    @property
    def cold(self) -> Bools:
        return np.asarray((self.activity == 0) | (self.popularity == 0))

    @property
    def first_of_list(self) -> Ints:
        """For each list, its first case."""
        return np.flatnonzero(np.diff(self.lists, prepend=-1))


@dataclass(frozen=True)
class Selection:
    """Which held-out pairs of a split are cases: those rated `relevant` or higher, with or without `repeats`."""

    split: Split
    relevant: float
    repeats: bool

    def in_fold(self, fold: Fold) -> Bools:
        return np.asarray((fold.test.values >= self.relevant) & (self.repeats | ~fold.is_repeat))

    @cached
    def cases(self) -> Cases:
        parts = []
        for index, fold in enumerate(self.split.folds):
            is_case, train = self.in_fold(fold), fold.train
            users, items = fold.test.owners[is_case].astype(np.int64), fold.test.columns[is_case]
            facts = share_before(train)[items], train.by_user.lengths[users], train.popularity[items]
            parts.append((np.full(len(users), index), users, items, *facts, fold.is_repeat[is_case]))
        folds, users, *rest = map(np.concatenate, zip(*parts, strict=True))
        numbers = (np.unique(owners, return_inverse=True)[1] for owners in (folds << 32 | users, users))
        return Cases(folds, users, *rest, *numbers)
