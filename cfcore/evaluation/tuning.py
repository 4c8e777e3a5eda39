"""Choosing settings. Every choice is made on validation data cut from the training data."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.splits import Split
from cfcore.errors import InputError
from cfcore.evaluation.study import SEGMENTS, Result, Rules, Study
from cfcore.models.registry import ModelSpec
from cfcore.params import Param, Settings, Value, param
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import checkpoint

if TYPE_CHECKING:
    import optuna

FRONTIER_PENALTIES = (0, 0.1, 0.25, 0.4, 0.6)


@dataclass(frozen=True, kw_only=True)
class Goal(Settings):
    metric: str = param(
        "recall",
        "Metric",
        "What the best settings are best at.",
        choices={
            "recall": "Recall, sampled",
            "full_recall": "Recall, full",
            "ndcg": "nDCG of the lists",
            "rmse": "RMSE",
        },
        on_implicit=("recall", "full_recall", "ndcg"),
    )
    segment: str = param(
        "all",
        "Segment",
        "Whose cases count. Balanced is the geometric mean of the recalls on all items and on the long tail.",
        choices=SEGMENTS | {"balanced": "Balanced"},
        when=lambda goal: goal.metric.endswith("recall"),
    )
    n: int = param(
        10,
        "List length (N)",
        "The metric is taken at this N.",
        limits=(1, 1000),
        steps=(1, 5, 10, 20),
        when=lambda goal: goal.metric != "rmse",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.segment != "all" and not self.metric.endswith("recall"):
            raise InputError(f"{self.metric} covers all items. Choose a recall to tune for a segment.")

    @property
    def protocol(self) -> str:
        return "sampled" if self.metric in ("recall", "rmse") else "full"

    @property
    def title(self) -> str:
        if self.metric.endswith("recall"):
            return f"{self.protocol} recall@{self.n} ({self.params()['segment'].caption(self.segment).lower()})"
        return "RMSE" if self.metric == "rmse" else f"nDCG@{self.n}"

    def measure(self, result: Result) -> "Trial":
        recalls = {segment: result.recall(self.protocol, segment) for segment in SEGMENTS}
        at_n = {segment: None if recall is None else float(recall[self.n - 1]) for segment, recall in recalls.items()}
        if self.metric == "rmse":
            value = result.rmse
        elif self.metric == "ndcg":
            accuracy = result.list_accuracy()
            value = float(accuracy["ndcg"][self.n - 1]) if accuracy else None
        elif self.segment == "balanced":
            overall, tail = at_n["all"], at_n["tail"]
            value = None if overall is None or tail is None else float(np.sqrt(overall * tail))
        else:
            value = at_n[self.segment]
        return Trial(result.spec, value, at_n)


@dataclass(frozen=True)
class Trial:
    """A model's `value` for the goal, and its recall by segment. `problem` says why it could not run."""

    spec: ModelSpec
    value: float | None
    recall: Mapping[str, float | None]
    problem: str = ""


@cached
def _training_data(split: Split) -> Dataset:
    """With its own catalogue and scale, so that nothing of the test ratings shows through."""
    return split.fold().train.without_unused()


class Tuner:
    def __init__(self, split: Split, rules: Rules, goal: Goal) -> None:
        if goal.protocol == "full" and rules.sampling == "drawn":
            raise InputError(f"{goal.title} needs every item's score. Set sampling to exact.")
        self.goal, self.rules = goal, replace(rules, max_n=max(rules.max_n, goal.n))
        # Of several folds only the first is a fair test: the others' ratings take part in the choice.
        self.test_split = (
            split if split.fold_count == 1 else replace(split, fold_count=1, cache_key=(split.cache_key, 0))
        )
        self.validation = Study(split.splitter.for_validation().split(_training_data(split)), self.rules)

    def trial(self, spec: ModelSpec, values: Mapping[str, Value]) -> Trial:
        checkpoint()
        try:
            spec = spec.with_values(values)
            return self.goal.measure(self.validation.run(spec))
        except InputError as problem:
            return Trial(spec, None, dict.fromkeys(SEGMENTS), str(problem))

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
            optimizer.tell(asked, self._loss(trial))
            yield trial

    def frontier(self, specs: Iterable[ModelSpec]) -> Iterator[Trial]:
        for spec in specs:
            yield from self.sweep(spec, frontier_grid(spec))

    def _loss(self, trial: Trial) -> float:
        return np.inf if trial.value is None else trial.value if self.goal.metric == "rmse" else -trial.value

    def best(self, trials: Sequence[Trial]) -> Trial:
        best = min(trials, key=self._loss)
        if best.value is None:
            lacking = "these settings predict no ratings" if self.goal.metric == "rmse" else "it has no such cases"
            raise InputError(best.problem or f"{self.goal.title} cannot be measured on the validation data: {lacking}.")
        return best

    def on_test(self, spec: ModelSpec) -> Trial:
        """For reporting the winner, refitted on all the training data."""
        return self.goal.measure(Study(self.test_split, self.rules).run(spec))


def tunable(spec: ModelSpec, goal: Goal | None = None) -> list[str]:
    """The parameters that can move the goal, by default a recall."""
    settings = spec.settings
    lists_ignore_stars = settings.predictor not in (None, settings)
    stars_matter = not lists_ignore_stars or (goal is not None and goal.metric == "rmse")
    return [
        declared.name
        for declared in settings.active_params()
        if declared.tunable and len(declared.options(spec.implicit)) > 1 and (stars_matter or not declared.stars_only)
    ]


def frontier_grid(spec: ModelSpec) -> dict[str, Sequence[Value]]:
    return {"popularity_penalty": FRONTIER_PENALTIES} if "popularity_penalty" in tunable(spec) else {}


def best_tradeoffs(trials: Iterable[Trial]) -> list[Trial]:
    """Those that no other beats on both the head and the tail, from the best head to the best tail."""
    points = [
        (head, tail, trial)
        for trial in trials
        if (head := trial.recall["head"]) is not None and (tail := trial.recall["tail"]) is not None
    ]
    front, best_tail = [], -1.0
    for _, tail, trial in sorted(points, key=lambda point: (-point[0], -point[1])):
        if tail > best_tail:
            front.append(trial)
            best_tail = tail
    return front


def _proposal(asked: "optuna.Trial", spec: ModelSpec, searched: list[Param]) -> ModelSpec:
    """Values in the order of declaration. One that the earlier ones make pointless keeps its default."""
    so_far = spec
    for declared in reversed(searched):
        with suppress(InputError):  # A setting that is not searched depends on this one.
            without = replace(so_far, given=tuple(pair for pair in so_far.given if pair[0] != declared.name))
            so_far = without.with_values({})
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
