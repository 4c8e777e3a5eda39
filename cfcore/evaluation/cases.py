"""Cases: the held-out items that users liked, which a model should rank highly.

A run is one repetition of the test with its own seeds, and has one or more folds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from cfcore.data.folds import Fold, Split
from cfcore.data.statistics import share_before
from cfcore.models.base import Task
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached

FIRST_CHUNK = 1000  # The users in the first chunk of a sample. Later chunks double the sample.


@dataclass(frozen=True)
class Cases:
    """A table with an entry for each case.

    Each user with a case gets one list in each fold, and the cases of a list lie together.

    Attributes:
        runs: The number of the case's run.
        folds: The number of its fold, counted through all runs.
        users: The position of its user.
        items: The position of its item.
        share_before: The share of the fold's training ratings that more popular items hold. The
            short head is where this is small.
        activity: The user's number of training ratings.
        popularity: The item's number of training ratings.
        is_repeat: Whether the user had the item in training too.
    """

    runs: Ints
    folds: Ints
    users: Ints
    items: Ints
    share_before: Floats
    activity: Ints
    popularity: Ints
    is_repeat: Bools

    @staticmethod
    def joined(parts: Sequence["Cases"]) -> "Cases":
        """Return the cases of several tables, laid end to end."""
        columns = {}
        for column in fields(Cases):
            columns[column.name] = np.concatenate([getattr(part, column.name) for part in parts])
        return Cases(**columns)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def cold(self) -> Bools:
        """Which cases have a user or an item with no training rating."""
        return np.asarray((self.activity == 0) | (self.popularity == 0))

    @cached_property
    def first_of_list(self) -> Ints:
        """The index of each list's first case. A list belongs to one user in one fold."""
        list_codes = (self.folds << 32) | self.users
        return np.flatnonzero(np.diff(list_codes, prepend=-1))

    @cached_property
    def lists(self) -> Ints:
        """For each case, the number of its user's list in its fold."""
        cases_per_list = np.diff(self.first_of_list, append=len(self))
        return np.repeat(np.arange(len(cases_per_list)), cases_per_list)

    @cached_property
    def user_numbers(self) -> Ints:
        """For each case, its user's number among all users with a case, counted from 0."""
        has_case = np.bincount(self.users) > 0
        return np.cumsum(has_case)[self.users] - 1


@dataclass(frozen=True)
class Selection:
    """The tested pairs of one run, which is the unit in which ranks are computed and cached.

    Attributes:
        split: The run's split.
        run: The run's number.
        relevant: The lowest rating that makes a tested pair a case.
        repeats: Whether a held-out pair is tested if it is in the training data too.
        is_relevance_stated: Whether the user gave `relevant`. Its default rests on the test ratings
            too, so no model may know it.
        users: Which users' pairs are tested, or None for everyone's.
    """

    split: Split
    run: int
    relevant: float
    repeats: bool
    is_relevance_stated: bool = False
    users: Bools | None = None

    @property
    def task(self) -> Task:
        """What the tested models' lists are wanted for."""
        relevant = self.relevant if self.is_relevance_stated else None
        return Task(self.split.splitter, self.repeats, relevant)

    def ratings_in(self, fold: Fold) -> Rows:
        """Return a fold's tested ratings, as users × items."""
        return fold.test.where(self._is_tested(fold))

    def cases_in(self, fold: Fold) -> Rows:
        """Return a fold's tested ratings that are at least `relevant`, as users × items."""
        return fold.test.where(self._is_case(fold))

    def _is_tested(self, fold: Fold) -> Bools:
        """Return which held-out ratings are tested: the selected users', less excluded repeats."""
        is_tested = self.repeats | ~fold.is_repeat
        if self.users is not None:
            is_tested = is_tested & self.users[fold.test.row_indices]
        return np.asarray(is_tested)

    def _is_case(self, fold: Fold) -> Bools:
        """Return which of a fold's held-out ratings are tested, and at least `relevant`."""
        return np.asarray(self._is_tested(fold) & (fold.test.values >= self.relevant))

    @cached
    def cases(self) -> Cases:
        """Return the table of the cases of all folds."""
        parts = []
        for index, fold in enumerate(self.split.folds):
            is_case = self._is_case(fold)
            users = fold.test.row_indices[is_case].astype(np.int64)
            items = fold.test.columns[is_case]
            fold_cases = Cases(
                runs=np.full(len(users), self.run),
                folds=np.full(len(users), self.run * self.split.fold_count + index),
                users=users,
                items=items,
                share_before=share_before(fold.train)[items],
                activity=fold.train.by_user.lengths[users],
                popularity=fold.train.popularity[items],
                is_repeat=fold.is_repeat[is_case],
            )
            parts.append(fold_cases)
        return Cases.joined(parts)


@cached
def sample_in_chunks(has_case: Bools, size: int, seed: int) -> list[Bools]:
    """Return a random sample of `size` users with a case, as masks of chunks of them.

    The chunks end after 1000, 2000, 4000, … users. A larger sample starts with the same chunks,
    whose ranks are then known already. Users without a case come along in proportion, for the
    rating errors. `has_case` marks the users who have a case.
    """
    order = np.random.default_rng(seed).permutation(len(has_case))
    # For each user, how many users with a case come before them in that order.
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(has_case[order]) - has_case[order]
    total = int(has_case.sum())
    ends = []
    end = FIRST_CHUNK
    while end < min(size, total):
        ends.append(end)
        end *= 2
    # A sample of everyone also takes the users who come after the last one with a case.
    ends.append(size if size < total else total + 1)
    chunk_numbers = np.searchsorted(ends, places, "right")
    return [chunk_numbers == number for number in range(len(ends))]
