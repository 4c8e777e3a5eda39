"""Choosing a model's settings on validation data, and reporting the winner on the test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cfcore.errors import InputError
from cfcore.evaluation.findings import can_tell
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.tuning import Tuner
from cfcore.models.registry import ModelSpec
from cfcore.params import Value
from cfcore.workflows.evaluate import Setup

FRONTIER_PENALTIES = (0, 0.1, 0.25, 0.4, 0.6)
Grid = Mapping[str, Sequence[Value]]


@dataclass(frozen=True)
class Tuning:
    """`trials` and `best` are measured on validation data; `test` is the winner on the test split."""

    goal: Goal
    trials: list[Trial]
    best: Trial
    test: Trial
    has_enough_cases: bool


def _tuner(setup: Setup, goal: Goal) -> Tuner:
    return Tuner(setup.study.split, setup.study.rules, goal)


def sweep(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Trial]:
    """Every combination. A parameter without values takes its usual steps."""
    filled = {name: list(values) or spec.param(name).options(spec.implicit) for name, values in grid.items()}
    if bare := [name for name, values in filled.items() if not values]:
        raise InputError(f"{bare[0]} has no usual steps. List the values to try.")
    return _tuner(setup, goal).sweep(spec, filled)


def search(
    setup: Setup, goal: Goal, spec: ModelSpec, names: Sequence[str], trials: int, seconds: float | None
) -> Iterator[Trial]:
    """Without `names`, over all that the SPEC leaves open."""
    names = names or [name for name in goal.tunable(spec) if name not in dict(spec.given)]
    return _tuner(setup, goal).search(spec, names, trials, seconds)


def frontier_grid(spec: ModelSpec) -> Grid:
    return {"popularity_penalty": FRONTIER_PENALTIES} if "popularity_penalty" in Goal().tunable(spec) else {}


def frontier(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Trial]:
    """Each model under growing popularity penalties, which trade the head for the tail."""
    for spec in specs:
        yield from sweep(setup, goal, spec, frontier_grid(spec))


def conclude(setup: Setup, goal: Goal, trials: Sequence[Trial]) -> Tuning:
    tuner = _tuner(setup, goal)
    best = tuner.best(trials)
    return Tuning(goal, list(trials), best, tuner.on_test(best.spec), can_tell(tuner.validation, "all"))
