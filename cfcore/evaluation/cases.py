"""Cases: the held-out favourites that a model should rank highly."""

from dataclasses import dataclass

import numpy as np

from cfcore.data.splits import Fold, Split
from cfcore.data.statistics import share_before
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached


@dataclass(frozen=True)
class Cases:
    """One entry per case, by fold, user and item. A *panelist* is a user with a case, once per fold."""

    folds: Ints
    users: Ints
    items: Ints
    panelists: Ints
    share_before: Floats  # The item's, in the fold's training data: the head is where this is small.
    activity: Ints  # The user's number of training ratings.
    cold: Bools  # The user or the item has no training rating.
    is_repeat: Bools  # The user had the item in training too.

    def __len__(self) -> int:
        return len(self.users)


def are_cases(fold: Fold, relevant: float, repeats: bool) -> Bools:
    """Which held-out pairs are cases."""
    return np.asarray((fold.test.values >= relevant) & (repeats | ~fold.is_repeat))


@cached
def find_cases(split: Split, relevant: float, repeats: bool) -> Cases:
    parts = []
    for index in range(split.fold_count):
        fold = split.fold(index)
        is_case, train = are_cases(fold, relevant, repeats), fold.train
        users, items = fold.test.owners[is_case].astype(np.int64), fold.test.columns[is_case]
        activity = train.by_user.lengths[users]
        cold = (activity == 0) | (train.popularity[items] == 0)
        parts.append(
            (
                np.full(len(users), index),
                users,
                items,
                share_before(train)[items],
                activity,
                cold,
                fold.is_repeat[is_case],
            )
        )
    folds, users, items, shares, activity, cold, is_repeat = map(np.concatenate, zip(*parts, strict=True))
    panelists = np.unique(folds << 32 | users, return_inverse=True)[1]
    return Cases(folds, users, items, panelists, shares, activity, cold, is_repeat)
