"""A study is a split and the rules of the test. Running a model in it gives a result, which metrics then read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfcore.data.splits import Split
from cfcore.data.statistics import default_relevance, short_head
from cfcore.errors import Cancelled, InputError, message_of
from cfcore.evaluation.cases import Cases, Selection
from cfcore.evaluation.ranks import Ranks, RatingErrors, rank_cases, rating_errors
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import ModelSpec, check_repeats, with_auto_values
from cfcore.runtime.arrays import Bools
from cfcore.runtime.progress import working_on

_LIST_DEPTH = 50  # Lists are kept this long at least, so that raising max_n needs no rescoring.


@dataclass(frozen=True)
class Study:
    split: Split
    rules: Rules

    def __post_init__(self) -> None:
        if self.rules.repeats == "include" and not self.split.splitter.in_time:
            raise InputError("Repeats can be included only with a split in time. Use time or leave_last_out.")

    @cached_property
    def selection(self) -> Selection:
        relevant = default_relevance(self.split.data) if self.rules.relevant is None else self.rules.relevant
        return Selection(self.split, relevant, self.rules.repeats == "include")

    @cached_property
    def cases(self) -> Cases:
        return self.selection.cases()

    @cached_property
    def segments(self) -> dict[str, Bools]:
        """Which cases each segment holds."""
        in_head, is_repeat = self.cases.share_before < self.rules.head_share, self.cases.is_repeat
        by_popularity = {"all": np.ones_like(in_head), "head": in_head, "tail": ~in_head}
        return by_popularity | ({"new": ~is_repeat, "repeat": is_repeat} if self.selection.repeats else {})

    @property
    def protocols(self) -> list[str]:
        return ["sampled"] if self.rules.sampling == "drawn" else ["sampled", "full"]

    @property
    def head_items(self) -> int:
        """Of the first fold, where there are several."""
        return int(short_head(self.split.fold().train, self.rules.head_share).sum())

    def case_count(self, segment: str) -> int:
        return int(self.segments[segment].sum())

    def user_count(self, segment: str) -> int:
        return int(np.count_nonzero(np.bincount(self.cases.users[self.segments[segment]])))

    def protocol_name(self, protocol: str) -> str:
        if protocol == "full":
            return "full protocol, against all unrated items"
        kind = "drawn" if self.rules.sampling == "drawn" else "random"
        return f"sampled protocol, against {self.rules.negatives:,} {kind} unrated items"

    def attempt(self, spec: ModelSpec) -> "Result | Failure":
        """Whatever goes wrong in one model must not cost the others their results."""
        _ = self.cases  # A fault of the split is no fault of the model.
        try:
            return self.run(spec)
        except Cancelled:
            raise
        except Exception as error:
            return Failure(spec, message_of(error))

    def run(self, spec: ModelSpec) -> "Result":
        working_on(spec.title)
        check_repeats(spec, self.selection.repeats)
        rules, predictor = self.rules, spec.settings.predictor
        drawn = rules.negatives if rules.sampling == "drawn" else None
        ranks = rank_cases(self.selection, spec.settings, max(rules.max_n, _LIST_DEPTH), rules.seed, drawn)
        errors = rating_errors(self.split, self.selection.repeats, predictor) if predictor else None
        return Result(self, with_auto_values(spec, *(fold.train for fold in self.split.folds)), ranks, errors)


@dataclass(frozen=True)
class Result:
    """What one model did in a study. `errors` is None for a model that predicts no ratings."""

    study: Study
    spec: ModelSpec
    ranks: Ranks
    errors: RatingErrors | None


@dataclass(frozen=True)
class Failure:
    spec: ModelSpec
    problem: str
