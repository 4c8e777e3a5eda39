"""Choosing a model's settings on validation data, and reporting the winner on the test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.obstacles import cause_and_remedy, obstacle_to
from cfcore.evaluation.tuning import Tuner
from cfcore.evaluation.verdicts import UNSEEN_DIFFERENCE
from cfcore.models.penalty import PENALTY, takes_penalty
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
    `split` names the split in words, and `notes` has the reasons not to trust the choice, such as a tie.
    """

    goal: Goal
    trials: list[Trial]
    best: Trial
    test: Trial
    split: str
    notes: list[str]
    models: Mapping[str, "Tuning | None"] = field(default_factory=dict)


def _tuner(setup: Setup, goal: Goal) -> Tuner:
    return Tuner(setup.study.split, setup.study.rules, goal)


def sweep(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Trial]:
    """Every combination. A parameter without values takes its usual steps."""
    filled = {
        name: list(values) or spec.param(name).options(spec.implicit)
        for name, values in grid.items()
    }
    if bare := [name for name, values in filled.items() if not values]:
        raise InputError(f"{bare[0]} has no usual steps. List the values to try.")
    return _tuner(setup, goal).sweep(spec, filled)


def sweep_rounds(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Round[Trial]]:
    """Yield the trials of a sweep in rounds, on a growing sample of the users."""
    return trial_rounds(setup, _size(grid), lambda sample: sweep(sample, goal, spec, grid))


def _size(grid: Grid) -> int:
    return prod(map(len, grid.values()))


def search(
    setup: Setup,
    goal: Goal,
    spec: ModelSpec,
    names: Sequence[str],
    trials: int,
    seconds: float | None,
) -> Iterator[Trial]:
    """Without `names`, over all that the SPEC leaves open."""
    return _tuner(setup, goal).search(spec, names or open_params(goal, spec), trials, seconds)


def _searched_params(goal: Goal, spec: ModelSpec) -> list[str]:
    """Return the parameters that a search changes where none are named: the model's own."""
    return [name for name in goal.tunable(spec) if not spec.param(name).is_extra]


def open_params(goal: Goal, spec: ModelSpec) -> list[str]:
    """Return those of the model's own tunable parameters to which the SPEC gives no value."""
    return [name for name in _searched_params(goal, spec) if name not in dict(spec.given)]


class LineupStep(NamedTuple):
    """One trial of a model in a line-up. A step without a trial says that the model's search has finished."""

    spec: ModelSpec
    trial: Trial | None


def search_lineup_in_steps(
    setup: Setup,
    goal: Goal,
    specs: Sequence[ModelSpec],
    trials: int,
    seconds: float | None,
    all_open: ModelSpec | None = None,
) -> Iterator[LineupStep]:
    """Search each model in turn, on the same budget. A model with nothing to search is tried once.

    For the model `all_open`, the given settings are only where its search starts.
    """
    for spec in specs:
        names = _searched_params(goal, spec) if spec == all_open else open_params(goal, spec)
        if names:
            yield from (
                LineupStep(spec, trial)
                for trial in search(setup, goal, spec, names, trials, seconds)
            )
        else:
            yield LineupStep(spec, _tuner(setup, goal).trial(spec, {}))
        yield LineupStep(spec, None)


def frontier_grid(spec: ModelSpec) -> Grid:
    """Return the penalties to sweep a model over, or an empty grid if it takes no penalty."""
    return {PENALTY: FRONTIER_PENALTIES} if takes_penalty(spec.settings) else {}


def frontier(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Trial]:
    """Each model under growing popularity penalties, which trade the head for the tail."""
    for spec in specs:
        yield from sweep(setup, goal, spec, frontier_grid(spec))


def frontier_rounds(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Round[Trial]]:
    """Yield the trials of `frontier` in rounds, with the models of the quickest fits first."""
    train = setup.study.split.fold().train
    specs = sorted(specs, key=lambda spec: spec.settings.fit_seconds(train))
    count = sum(_size(frontier_grid(spec)) for spec in specs)
    return trial_rounds(setup, count, lambda sample: frontier(sample, goal, specs))


def conclude(setup: Setup, goal: Goal, trials: Sequence[Trial]) -> Tuning:
    tuner = _tuner(setup, goal)
    best = tuner.best(trials)
    notes = []
    obstacle = obstacle_to(tuner.validation, goal.measured, goal.n)
    if obstacle:
        cause = cause_and_remedy(
            obstacle, tuner.validation, goal.measured, goal.n, setup.loaded.words
        )
        notes.append(f"The validation data cannot tell these settings apart. {cause}")
    tied = [trial for trial in trials if goal.loss(trial) - goal.loss(best) < UNSEEN_DIFFERENCE]
    if len(tied) > 1:
        notes.append(
            f"The best {len(tied)} trials tie on validation data, so this choice among them means little."
        )
    return Tuning(goal, list(trials), best, tuner.on_test(best.spec), setup.study.split.name, notes)


def by_model(tried: Sequence[tuple[ModelSpec, Trial]]) -> dict[ModelSpec, list[Trial]]:
    return {spec: [trial for own, trial in tried if own == spec] for spec, _ in tried}


def conclude_lineup(setup: Setup, goal: Goal, tried: Sequence[tuple[ModelSpec, Trial]]) -> Tuning:
    models = {
        spec.text: conclude(setup, goal, trials)
        if any(trial.value is not None for trial in trials)
        else None
        for spec, trials in by_model(tried).items()
    }
    overall = conclude(setup, goal, [trial for _, trial in tried])
    return replace(overall, models=models, notes=[*overall.notes, *notes_on_budgets(tried)])


def notes_on_budgets(tried: Sequence[tuple[ModelSpec, Trial]]) -> list[str]:
    """Return a note if some models that have settings got fewer trials than others."""
    counts = {
        spec: len(trials)
        for spec, trials in by_model(tried).items()
        if _searched_params(Goal(), spec)
    }
    most = max(counts.values(), default=0)
    fewer = [f"{spec.title} got {count}" for spec, count in counts.items() if count < most]
    if not fewer:
        return []
    return [
        f"The budgets were not equal: {', '.join(fewer)}, against {most} trials. A search ends early when "
        "its time is up, or when the settings that its SPEC leaves open are used up."
    ]
