"""Choosing settings. Every choice is made on validation data cut from the training data."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.splits import Split
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.proposals import Proposer
from cfcore.evaluation.rules import SEGMENTS, Rules
from cfcore.evaluation.study import Failure, Study
from cfcore.models.registry import ModelSpec
from cfcore.params import Value
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import checkpoint


@cached
def _training_data(split: Split) -> Dataset:
    """With its own catalogue and scale, so that nothing of the test ratings shows through."""
    return split.fold().train.without_unused()


class Tuner:
    def __init__(self, split: Split, rules: Rules, goal: Goal) -> None:
        if goal.measured.protocol == "full" and rules.sampling == "drawn":
            raise InputError(f"{goal.title} needs every item's score. Set sampling to exact.")
        self.goal, self.rules = goal, replace(rules, max_n=max(rules.max_n, goal.n))
        # Of several folds or runs only the first is a fair test: the others' ratings take part in the choice.
        self.test_split = replace(split, fold_count=1, is_fixed=True)
        self.validation = Study(
            split.splitter.for_validation().split(_training_data(split)), self.rules
        )

    def trial(self, spec: ModelSpec, values: Mapping[str, Value]) -> Trial:
        checkpoint()
        try:
            spec = spec.with_values(values)
        except InputError as contradiction:
            return Trial(spec, None, dict.fromkeys(SEGMENTS), str(contradiction))
        outcome = self.validation.attempt(spec)
        if isinstance(outcome, Failure):
            return Trial(spec, None, dict.fromkeys(SEGMENTS), outcome.problem)
        return self.goal.measure(outcome)

    def sweep(self, spec: ModelSpec, grid: Mapping[str, Sequence[Value]]) -> Iterator[Trial]:
        """Every combination, with the last parameter changing fastest."""
        for name, values in grid.items():
            for value in values:
                spec.param(name).read(spec.param(name).write(value))
        for combination in product(*grid.values()):
            yield self.trial(spec, dict(zip(grid, combination, strict=True)))

    def search(
        self, spec: ModelSpec, names: Sequence[str], trials: int, seconds: float | None = None
    ) -> Iterator[Trial]:
        """Try the given settings, and then Optuna's proposals for `names`.

        No setting is tried twice. The search ends when either budget is spent, or no new setting is left.
        """
        searched = [
            declared for declared in map(spec.param, names) if declared.options(spec.implicit)
        ]
        if not searched:
            raise InputError(f"{spec.text} has no setting left to search.")
        deadline = time.monotonic() + (seconds or np.inf)
        first = self.trial(spec, {})
        yield first
        proposer = Proposer(first.spec, searched, self.goal.loss(first), self.rules.seed)
        for _ in range(trials - 1):
            proposal = proposer.propose() if time.monotonic() <= deadline else None
            if proposal is None:
                return
            trial = self.trial(proposal, {})
            proposer.report(self.goal.loss(trial))
            yield trial

    def best(self, trials: Sequence[Trial]) -> Trial:
        best = min(trials, key=self.goal.loss)
        if best.value is None:
            lacking = (
                "these settings predict no ratings"
                if self.goal.measured.needs_ratings
                else "it has no such cases"
            )
            raise InputError(
                best.problem
                or f"{self.goal.title} cannot be measured on the validation data: {lacking}."
            )
        return best

    def on_test(self, spec: ModelSpec) -> Trial:
        """For reporting the winner, refitted on all the training data."""
        return self.goal.measure(Study(self.test_split, self.rules).run(spec))
