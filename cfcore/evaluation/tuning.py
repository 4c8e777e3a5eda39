"""Choosing settings. Every choice is made on validation data cut from the training data."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.folds import Split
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
    """Return the first fold's training data, without the users and items that only the test has.

    It has its own catalogue and scale, so that nothing of the test ratings shows through.
    """
    return split.fold().train.without_unused()


def _failed_trial(spec: ModelSpec, problem: str) -> Trial:
    """Return a trial without figures, for a model that could not run because of `problem`."""
    return Trial(spec, None, dict.fromkeys(SEGMENTS), problem)


class Tuner:
    """Tries a model's settings on validation data, which it cuts from a split's training data.

    Attributes:
        goal: The metric, segment and list length that the settings should be best at.
        rules: The rules of the test, with lists that are long enough for the goal.
        test_split: The folds of the split on which the winner is tested.
        validation: The study in which all trials run.
    """

    def __init__(self, split: Split, rules: Rules, goal: Goal) -> None:
        if goal.measured.protocol == "full" and rules.sampling == "drawn":
            raise InputError(f"{goal.title} needs every item's score. Set sampling to exact.")
        self.goal = goal
        self.rules = replace(rules, max_n=max(rules.max_n, goal.n))
        # Of several folds or runs, only the first is a fair test. The test ratings of the others
        # are in its training data, and so take part in the choice. Rolling cuts all come later.
        fair_fold_count = split.fold_count if split.splitter.in_time else 1
        self.test_split = replace(split, fold_count=fair_fold_count, is_fixed=True)
        validation_split = split.splitter.for_validation().split(_training_data(split))
        self.validation = Study(validation_split, self.rules)

    def trial(self, spec: ModelSpec, values: Mapping[str, Value]) -> Trial:
        """Measure a model on the validation data, with `values` in place of its own settings.

        If the settings contradict each other or the model fails, the trial has only the reason.
        """
        checkpoint()
        try:
            spec = spec.with_values(values)
        except InputError as contradiction:
            return _failed_trial(spec, str(contradiction))
        outcome = self.validation.attempt(spec)
        if isinstance(outcome, Failure):
            return _failed_trial(spec, outcome.problem)
        return self.goal.measure(outcome)

    def sweep(self, spec: ModelSpec, grid: Mapping[str, Sequence[Value]]) -> Iterator[Trial]:
        """Yield a trial for every combination of values, with the last parameter changing fastest.

        `grid` has the values to try, by the name of their parameter.
        """
        # Reading each value back from its text refuses a bad one before any time is spent.
        for name, values in grid.items():
            for value in values:
                param = spec.param(name)
                param.read(param.write(value))
        for combination in product(*grid.values()):
            yield self.trial(spec, dict(zip(grid, combination, strict=True)))

    def search(
        self, spec: ModelSpec, names: Sequence[str], trials: int, seconds: float | None = None
    ) -> Iterator[Trial]:
        """Yield a trial of the model as given, and then trials of settings that Optuna proposes.

        No settings are tried twice. The search ends when either budget is spent, or no new settings
        are left.

        Args:
            spec: The model to start from.
            names: The parameters to vary.
            trials: The most trials to run, including the first.
            seconds: The time after which no further trial starts, or None for no limit.
        """
        named_params = [spec.param(name) for name in names]
        searched = [param for param in named_params if param.options(spec.implicit)]
        if not searched:
            raise InputError(f"{spec.text} has no setting left to search.")
        deadline = time.monotonic() + (seconds or np.inf)
        first_trial = self.trial(spec, {})
        yield first_trial
        first_loss = self.goal.loss(first_trial)
        proposer = Proposer(first_trial.spec, searched, first_loss, self.rules.seed)
        for _ in range(trials - 1):
            if time.monotonic() > deadline:
                return
            proposal = proposer.propose()
            if proposal is None:
                return
            trial = self.trial(proposal, {})
            proposer.report(self.goal.loss(trial))
            yield trial

    def best(self, trials: Sequence[Trial]) -> Trial:
        """Return the trial that best meets the goal, or raise an InputError if none has a value."""
        best = min(trials, key=self.goal.loss)
        if best.value is not None:
            return best
        if best.problem:
            raise InputError(best.problem)
        if self.goal.measured.needs_ratings:
            cause = "these settings predict no ratings"
        else:
            cause = "it has no such cases"
        raise InputError(f"{self.goal.title} cannot be measured on the validation data: {cause}.")

    def on_test(self, spec: ModelSpec) -> Trial:
        """Fit a model on all the training data, and measure the goal on the test data.

        This is for reporting the winner, and must never take part in choosing it.
        """
        result = Study(self.test_split, self.rules).run(spec)
        return self.goal.measure(result)
