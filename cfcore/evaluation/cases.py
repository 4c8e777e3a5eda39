"""Cases: the held-out favourites that a model should rank highly."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from cfcore.data.splits import Fold, Split
from cfcore.data.statistics import share_before
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached

FIRST_CHUNK = 1000


@dataclass(frozen=True)
class Cases:
    """One entry per case. Each user with a case gets one list in each fold, and the cases of a list lie together."""

    runs: Ints
    folds: Ints  # Counted through all runs.
    users: Ints
    items: Ints
    share_before: (
        Floats  # The item's, in the fold's training data: the head is where this is small.
    )
    activity: Ints  # The user's number of training ratings.
    popularity: Ints  # The item's.
    is_repeat: Bools  # The user had the item in training too.

    @staticmethod
    def joined(parts: Sequence["Cases"]) -> "Cases":
        return Cases(
            *(
                np.concatenate([getattr(part, each.name) for part in parts])
                for each in fields(Cases)
            )
        )

    def __len__(self) -> int:
        return len(self.users)

    @property
    def cold(self) -> Bools:
        return np.asarray((self.activity == 0) | (self.popularity == 0))

    @cached_property
    def first_of_list(self) -> Ints:
        """For each list, its first case."""
        return np.flatnonzero(np.diff(self.folds << 32 | self.users, prepend=-1))

    @cached_property
    def lists(self) -> Ints:
        """For each case, the number of the list that it should be in."""
        return np.repeat(
            np.arange(len(self.first_of_list)), np.diff(self.first_of_list, append=len(self))
        )

    @cached_property
    def user_numbers(self) -> Ints:
        """For each case, its user's number among all users with a case."""
        return np.cumsum(np.bincount(self.users) > 0)[self.users] - 1


@dataclass(frozen=True)
class Selection:
    """The held-out pairs of one run that are tested, which is the unit in which ranks are computed and cached.

    Of those, the pairs rated `relevant` or higher are cases. `users` marks whose pairs count; None is everyone's.
    """

    split: Split
    run: int
    relevant: float
    repeats: bool
    users: Bools | None = None

    def _is_tested(self, fold: Fold) -> Bools:
        is_tested = self.repeats | ~fold.is_repeat
        return np.asarray(
            is_tested if self.users is None else is_tested & self.users[fold.test.row_indices]
        )

    def ratings_in(self, fold: Fold) -> Rows:
        return fold.test.where(self._is_tested(fold))

    def cases_in(self, fold: Fold) -> Rows:
        return fold.test.where(self._is_case(fold))

    def _is_case(self, fold: Fold) -> Bools:
        return np.asarray(self._is_tested(fold) & (fold.test.values >= self.relevant))

    @cached
    def cases(self) -> Cases:
        parts = []
        for index, fold in enumerate(self.split.folds):
            is_case, train = self._is_case(fold), fold.train
            users, items = (
                fold.test.row_indices[is_case].astype(np.int64),
                fold.test.columns[is_case],
            )
            runs, folds = (
                np.full(len(users), self.run),
                np.full(len(users), self.run * self.split.fold_count + index),
            )
            facts = (
                share_before(train)[items],
                train.by_user.lengths[users],
                train.popularity[items],
            )
            parts.append(Cases(runs, folds, users, items, *facts, fold.is_repeat[is_case]))
        return Cases.joined(parts)


@cached
def sample_in_chunks(has_case: Bools, size: int, seed: int) -> list[Bools]:
    """A random `size` of the users with a case, as chunks that end after 1000, 2000, 4000, … of them.

    A larger sample starts with the same chunks, whose ranks are then known already. Users without a case
    come along in proportion, for the rating errors.
    """
    order = np.random.default_rng(seed).permutation(len(has_case))
    with_case_before = np.empty(len(order), np.int64)
    with_case_before[order] = np.cumsum(has_case[order]) - has_case[order]
    total = int(has_case.sum())
    ends = [end for power in range(32) if (end := FIRST_CHUNK << power) < min(size, total)]
    chunks = np.searchsorted(
        [*ends, size if size < total else total + 1], with_case_before, "right"
    )
    return [chunks == chunk for chunk in range(len(ends) + 1)]
