"""A study is a split and the rules of the test.

Running a model in it gives a result, which the metrics then read.

A case is a held-out item that a user liked, and a segment is a named group of cases, such as
"tail". A run is one repetition of the test with its own seeds. A protocol ranks a case among all
unrated items ("full") or among some ("sampled").
"""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfcore.data.folds import Fold, Split
from cfcore.data.statistics import default_relevance, short_head
from cfcore.errors import CancelledError, InputError, message_of
from cfcore.evaluation.cases import Cases, Selection, sample_in_chunks
from cfcore.evaluation.outside_lists import check_suits_lists, with_list_facts
from cfcore.evaluation.pace import known_pace
from cfcore.evaluation.ranks import Ranks, RatingErrors, rank_cases, rating_errors
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import ModelSpec, check_repeats, with_auto_values
from cfcore.runtime.arrays import Bools
from cfcore.runtime.cache import key_of
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import working_on

_BYTES_PER_CASE = 170  # A case takes about 55, and is held by fold, by run and for the whole study.
_LIST_DEPTH = 50  # Lists are kept this long at least, so that raising max_n needs no rescoring.
_BYTES_PER_CASE_AND_N = 56  # A metric holds up to seven float64 arrays of cases × N.


@dataclass(frozen=True)
class Study:
    """A test that models can be run in.

    Attributes:
        split: The division of the data into training and test ratings, for the first run.
        rules: How the test ratings become cases, and how those are ranked.
    """

    split: Split
    rules: Rules

    def __post_init__(self) -> None:
        if self.repeats and not self.split.splitter.in_time:
            raise InputError(
                "Repeats can be included only with a split in time. Use time or leave_last_out."
            )

    @cached_property
    def cache_key(self) -> Hashable:
        """What stands for this study in the cache's keys."""
        return key_of((self.split, self.rules))

    @cached_property
    def without_head(self) -> "Study":
        """The same study with a head share of 0.

        The head share only says which cases are in which segment, so studies that differ in it
        share all other work through this one.
        """
        return Study(self.split, replace(self.rules, head_share=0))

    @cached_property
    def relevant(self) -> float:
        """The lowest rating that counts as liked: that of the rules, or else the data's default."""
        if self.rules.relevant is None:
            return default_relevance(self.split.data)
        return self.rules.relevant

    @property
    def repeats(self) -> bool:
        """Whether items that a user had in training may be listed, and count as cases."""
        return self.rules.repeats == "include"

    @cached_property
    def _runs(self) -> list[Selection]:
        """The held-out pairs of all users, for each run."""
        is_stated = self.rules.relevant is not None
        return [
            Selection(self.split.for_run(run), run, self.relevant, self.repeats, is_stated)
            for run in range(self.rules.runs)
        ]

    @cached_property
    def has_case(self) -> Bools:
        """Which users have a case in some run, whether or not they are in the sample."""
        with self._memory_for_cases():
            users = np.concatenate([run.cases().users for run in self._runs])
        return np.bincount(users, minlength=len(self.split.data.users)) > 0

    @cached_property
    def selections(self) -> list[Selection]:
        """The parts in which the tested users are ranked: each run, or each chunk of its sample."""
        if self.rules.users is None:
            return self._runs
        chunks = sample_in_chunks(self.has_case, self.rules.users, self.rules.seed)
        return [replace(run, users=chunk) for run in self._runs for chunk in chunks]

    @cached_property
    def folds(self) -> list[Fold]:
        """The folds of all runs."""
        return [fold for run in self._runs for fold in run.split.folds]

    @cached_property
    def cases(self) -> Cases:
        """The table of the tested users' cases, in all runs."""
        with self._memory_for_cases():
            return Cases.joined([selection.cases() for selection in self.selections])

    def _memory_for_cases(self) -> AbstractContextManager[None]:
        """Return a reservation of the memory that the tables of cases take."""
        held_out = sum(len(fold.test.values) for fold in self.folds)
        return reserved(
            _BYTES_PER_CASE * held_out, "Listing the held-out ratings", "Hold out fewer."
        )

    @cached_property
    def is_sample(self) -> bool:
        """Whether some users who have a case are not tested."""
        return self.users_without_test > 0

    @cached_property
    def segments(self) -> dict[str, Bools]:
        """A map from each segment's name to its mask over the cases."""
        in_head = self.cases.share_before < self.rules.head_share
        segments = {"all": np.ones_like(in_head), "head": in_head, "tail": ~in_head}
        if self.repeats:
            segments["new"] = ~self.cases.is_repeat
            segments["repeat"] = self.cases.is_repeat
        return segments

    @property
    def protocols(self) -> list[str]:
        """The protocols that have figures. With drawn negatives there is no full ranking."""
        return ["sampled"] if self.rules.sampling == "drawn" else ["sampled", "full"]

    @property
    def head_items(self) -> int:
        """The number of items in the short head of the first fold's training data."""
        return int(short_head(self.split.fold().train, self.rules.head_share).sum())

    @cached_property
    def is_distinct(self) -> Bools:
        """Which cases to count. On a split that is not random, later runs repeat the first's."""
        return np.asarray((self.cases.runs == 0) | self.split.is_random)

    def case_count(self, segment: str) -> int:
        """Return the number of distinct cases in a segment."""
        return int(np.count_nonzero(self.segments[segment] & self.is_distinct))

    @property
    def cold_case_count(self) -> int:
        """The number of distinct cases whose user or item has no training rating."""
        return int(np.count_nonzero(self.cases.cold & self.is_distinct))

    @property
    def users_without_test(self) -> int:
        """The number of users who have a case but are not in the sample."""
        return int(self.has_case.sum()) - self.user_count("all")

    def user_count(self, segment: str) -> int:
        """Return the number of tested users who have a case in a segment."""
        return self._user_counts[segment]

    @cached_property
    def _user_counts(self) -> dict[str, int]:
        """A map from each segment's name to the number of tested users with a case in it."""
        numbers = self.cases.user_numbers
        return {
            name: int(np.count_nonzero(np.bincount(numbers[inside])))
            for name, inside in self.segments.items()
        }

    def protocol_name(self, protocol: str) -> str:
        """Return the protocol "full" or "sampled" in words, with what a case is ranked against."""
        if protocol == "full":
            return "full protocol, against all unrated items"
        kind = "drawn" if self.rules.sampling == "drawn" else "random"
        return f"sampled protocol, against {self.rules.negatives:,} {kind} unrated items"

    def memory_for_metrics(self) -> AbstractContextManager[None]:
        """Return a reservation of the memory that working out one metric takes."""
        longest = self.rules.max_n
        needed = _BYTES_PER_CASE_AND_N * len(self.cases) * longest
        return reserved(
            needed, f"Measuring lists of {longest:,}", "Lower max_n, or test a sample of the users."
        )

    def attempt(self, spec: ModelSpec, with_errors: bool = True) -> "Result | Failure":
        """Call `run`, and return a `Failure` if that raises, so that other models can go on."""
        _ = self.cases  # A fault of the split is no fault of the model.
        try:
            return self.run(spec, with_errors)
        except CancelledError:
            raise
        except Exception as error:
            return Failure(spec, message_of(error))

    def run(self, spec: ModelSpec, with_errors: bool = True) -> "Result":
        """Fit a model in every fold of every run, and return how it ranks the cases.

        Unless `with_errors`, no rating is predicted, which saves time where no RMSE is wanted.
        """
        working_on(spec.title)
        settings = spec.settings
        check_repeats(spec, self.repeats)
        with self.memory_for_metrics():  # Any refusal should come before the work.
            pass
        if settings.lists_file:
            check_suits_lists(self.split, self.rules)
        depth = max(self.rules.max_n, _LIST_DEPTH)
        parts = []
        for selection in self.selections:
            of_run = settings.for_run(selection.run)
            parts.append(rank_cases(selection, of_run, depth, self.rules.seed, self._drawn_count))
        ranks = Ranks.joined(parts)
        if settings.lists_file:
            ranks = with_list_facts(ranks, self.selections, settings.lists_file)
        errors = None
        if with_errors and settings.predictor:
            errors = rating_errors(self.selections, settings.predictor)
        training_sets = [fold.train for fold in self.folds]
        return Result(self, with_auto_values(spec, *training_sets), ranks, errors)

    def seconds_per_user(self, spec: ModelSpec) -> float | None:
        """Return how long a model takes to rank for one user in all folds, or else None.

        That is known once the model has run on a sample of this data's users.
        """
        in_one_fold = known_pace(self.split.data, spec.settings, self._drawn_count)
        return None if in_one_fold is None else in_one_fold * len(self.folds)

    @property
    def _drawn_count(self) -> int | None:
        """The number of negatives that are drawn for each case, or None if all items are scored."""
        return self.rules.negatives if self.rules.sampling == "drawn" else None


@dataclass(frozen=True)
class Result:
    """What one model did in a study.

    Attributes:
        study: The test that it was run in.
        spec: The model, with what its `auto` values came to.
        ranks: Where it put the cases.
        errors: How far off its predicted ratings were, or None if it predicted none.
    """

    study: Study
    spec: ModelSpec
    ranks: Ranks
    errors: RatingErrors | None

    @cached_property
    def cache_key(self) -> Hashable:
        """What stands for this result in the cache's keys."""
        return key_of((self.study, self.spec, self.ranks, self.errors))

    @cached_property
    def without_head(self) -> "Result":
        """The same result in a study with a head share of 0, for work that no share changes."""
        return replace(self, study=self.study.without_head)

    @property
    def is_outside(self) -> bool:
        """Whether this result is of recommendation lists from a file, and not of a model."""
        return self.ranks.outside is not None

    @property
    def is_random(self) -> bool:
        """Whether runs can differ, since the split or the model has a seed."""
        return self.study.split.is_random or self.spec.settings.has_seed

    @property
    def protocols(self) -> list[str]:
        """The protocols that have figures. Lists made elsewhere have only the full one."""
        return ["full"] if self.is_outside else self.study.protocols


@dataclass(frozen=True)
class Failure:
    """A model that could not run, with a sentence for the user that says why."""

    spec: ModelSpec
    problem: str
