"""Choosing settings. Every choice is made on validation data cut from the training data."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.splits import Split
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.rules import SEGMENTS, Rules
from cfcore.evaluation.study import Failure, Study
from cfcore.models.registry import ModelSpec
from cfcore.params import Param, Value
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import checkpoint

if TYPE_CHECKING:
    import optuna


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
        self.validation = Study(split.splitter.for_validation().split(_training_data(split)), self.rules)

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
        """The given settings first, then Optuna's proposals for `names`, until either budget is spent."""
        import optuna  # Slow to import, and needed nowhere else.

        searched = [declared for declared in map(spec.param, names) if declared.options(spec.implicit)]
        if not searched:
            raise InputError(f"{spec.text} has no setting left to search.")
        searched.sort(key=lambda declared: list(spec.settings.params()).index(declared.name))
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        optimizer = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=self.rules.seed, n_startup_trials=6))
        deadline = time.monotonic() + (seconds or np.inf)
        yield self.trial(spec, {})
        for _ in range(trials - 1):
            if time.monotonic() > deadline:
                return
            asked = optimizer.ask()
            trial = self.trial(_proposal(asked, spec, searched), {})
            optimizer.tell(asked, self.goal.loss(trial))
            yield trial

    def best(self, trials: Sequence[Trial]) -> Trial:
        best = min(trials, key=self.goal.loss)
        if best.value is None:
            lacking = (
                "these settings predict no ratings" if self.goal.measured.needs_ratings else "it has no such cases"
            )
            raise InputError(best.problem or f"{self.goal.title} cannot be measured on the validation data: {lacking}.")
        return best

    def on_test(self, spec: ModelSpec) -> Trial:
        """For reporting the winner, refitted on all the training data."""
        return self.goal.measure(Study(self.test_split, self.rules).run(spec))


def _proposal(asked: "optuna.Trial", spec: ModelSpec, searched: list[Param]) -> ModelSpec:
    """Values in the order of declaration. One that the earlier ones make pointless keeps its default."""
    so_far = spec
    for declared in reversed(searched):
        with suppress(InputError):  # A setting that is not searched depends on this one.
            so_far = so_far.without(declared.name).with_values({})
    for declared in searched:
        if declared.when(so_far.settings):
            with suppress(InputError):  # It contradicts a setting that is not searched.
                so_far = so_far.with_values({declared.name: _suggestion(asked, declared, spec.implicit)})
    return so_far


def _suggestion(asked: "optuna.Trial", declared: Param, implicit: bool) -> Value:
    if not declared.steps:
        return asked.suggest_categorical(declared.name, declared.options(implicit))
    low, high = declared.steps[0], declared.steps[-1]
    number = asked.suggest_float(declared.name, low, high, log=0 < 10 * low <= high)
    return round(number) if declared.is_whole else float(f"{number:.2g}")
