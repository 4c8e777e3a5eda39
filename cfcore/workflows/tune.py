"""Choosing a model's settings on validation data, and reporting the winner on the test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod

from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.tuning import Tuner
from cfcore.evaluation.verdicts import can_tell
from cfcore.models.registry import ModelSpec
from cfcore.params import Value
from cfcore.workflows.rounds import Round, trial_rounds
from cfcore.workflows.setup import Setup

FRONTIER_PENALTIES = (0, 0.1, 0.25, 0.4, 0.6)
Grid = Mapping[str, Sequence[Value]]


@dataclass(frozen=True)
class Tuning:
    """`trials` and `best` are measured on validation data; `test` is the winner on the test split.

    `models` has the same for each of the models that were tuned together, by its SPEC; None if no trial ran.
    """

    goal: Goal
    trials: list[Trial]
    best: Trial
    test: Trial
    has_enough_cases: bool
    models: Mapping[str, "Tuning | None"] = field(default_factory=dict)


def _tuner(setup: Setup, goal: Goal) -> Tuner:
    return Tuner(setup.study.split, setup.study.rules, goal)


def sweep(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Trial]:
    """Every combination. A parameter without values takes its usual steps."""
    filled = {name: list(values) or spec.param(name).options(spec.implicit) for name, values in grid.items()}
    if bare := [name for name, values in filled.items() if not values]:
        raise InputError(f"{bare[0]} has no usual steps. List the values to try.")
    return _tuner(setup, goal).sweep(spec, filled)


def sweep_rounds(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Round[Trial]]:
    return trial_rounds(setup, [spec] * _size(grid), lambda sample: sweep(sample, goal, spec, grid))


def _size(grid: Grid) -> int:
    return prod(map(len, grid.values()))


def search(
    setup: Setup, goal: Goal, spec: ModelSpec, names: Sequence[str], trials: int, seconds: float | None
) -> Iterator[Trial]:
    """Without `names`, over all that the SPEC leaves open."""
    return _tuner(setup, goal).search(spec, names or open_params(goal, spec), trials, seconds)


def open_params(goal: Goal, spec: ModelSpec) -> list[str]:
    """What a search may change: all that the SPEC leaves open."""
    return [name for name in goal.tunable(spec) if name not in dict(spec.given)]


def search_lineup(
    setup: Setup, goal: Goal, specs: Sequence[ModelSpec], trials: int, seconds: float | None
) -> Iterator[tuple[ModelSpec, Trial]]:
    """Each model's trials, on the same budget. A model with nothing to search is tried once."""
    for spec in specs:
        if open_params(goal, spec):
            yield from ((spec, trial) for trial in search(setup, goal, spec, (), trials, seconds))
        else:
            yield spec, _tuner(setup, goal).trial(spec, {})


def frontier_grid(spec: ModelSpec) -> Grid:
    return {"popularity_penalty": FRONTIER_PENALTIES} if "popularity_penalty" in Goal().tunable(spec) else {}


def frontier(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Trial]:
    """Each model under growing popularity penalties, which trade the head for the tail."""
    for spec in specs:
        yield from sweep(setup, goal, spec, frontier_grid(spec))


def frontier_rounds(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Round[Trial]]:
    """The cheapest models come first."""
    specs = sorted(specs, key=lambda spec: spec.settings.cost(setup.study.split.fold().train))
    tried = [spec for spec in specs for _ in range(_size(frontier_grid(spec)))]
    return trial_rounds(setup, tried, lambda sample: frontier(sample, goal, specs))


def conclude(setup: Setup, goal: Goal, trials: Sequence[Trial]) -> Tuning:
    tuner = _tuner(setup, goal)
    best = tuner.best(trials)
    return Tuning(goal, list(trials), best, tuner.on_test(best.spec), can_tell(tuner.validation, "all"))


def by_model(tried: Sequence[tuple[ModelSpec, Trial]]) -> dict[ModelSpec, list[Trial]]:
    return {spec: [trial for own, trial in tried if own == spec] for spec, _ in tried}


def conclude_lineup(setup: Setup, goal: Goal, tried: Sequence[tuple[ModelSpec, Trial]]) -> Tuning:
    models = {
        spec.text: conclude(setup, goal, trials) if any(trial.value is not None for trial in trials) else None
        for spec, trials in by_model(tried).items()
    }
    return replace(conclude(setup, goal, [trial for _, trial in tried]), models=models)
