"""Choosing a model's settings on validation data, and reporting the winner on the test."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.obstacles import cause_and_remedy, obstacle_to
from cfcore.evaluation.study import Result
from cfcore.evaluation.tuning import Tuner
from cfcore.evaluation.verdicts import SMALLEST_PRINTED_DIFFERENCE
from cfcore.models.penalty import PENALTY, takes_penalty
from cfcore.models.registry import ModelSpec
from cfcore.params import Value
from cfcore.workflows.rounds import Round, trial_rounds
from cfcore.workflows.setup import Setup

FRONTIER_PENALTIES = (0, 0.1, 0.25, 0.4, 0.6)  # The popularity penalties that `frontier` tries.
Grid = Mapping[str, Sequence[Value]]  # The values to try, by the name of their parameter.


@dataclass(frozen=True)
class Tuning:
    """The settings that won on validation data, and how they did on the test.

    Attributes:
        goal: What the trials were judged by.
        trials: Every trial, measured on validation data.
        best: The winning trial, measured on validation data.
        test: The winner's settings, measured on the test split.
        split: The name of the split in words.
        notes: The reasons not to trust the choice, such as a tie.
        models: The same for each of several models that were tuned together, by its SPEC. It is
            None for a model of which no trial could run.
    """

    goal: Goal
    trials: list[Trial]
    best: Trial
    test: Trial
    split: str
    notes: list[str]
    models: Mapping[str, "Tuning | None"] = field(default_factory=dict)


def _tuner(setup: Setup, goal: Goal) -> Tuner:
    """Return a tuner that runs trials on validation data, cut from a set-up's training data."""
    return Tuner(setup.study.split, setup.study.rules, goal)


def sweep(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Trial]:
    """Return an iterator with a trial on validation data for each combination of a grid's values.

    `grid` maps a parameter's name to the values to try. An empty list means its usual steps.
    """
    filled_grid = {
        name: list(values) or spec.param(name).options(spec.implicit)
        for name, values in grid.items()
    }
    for name, values in filled_grid.items():
        if not values:
            raise InputError(f"{name} has no usual steps. List the values to try.")
    return _tuner(setup, goal).sweep(spec, filled_grid)


def sweep_rounds(setup: Setup, goal: Goal, spec: ModelSpec, grid: Grid) -> Iterator[Round[Trial]]:
    """Yield the trials of a sweep in rounds, on a growing sample of the users."""
    return trial_rounds(setup, _size(grid), lambda sample: sweep(sample, goal, spec, grid))


def _size(grid: Grid) -> int:
    """Return the number of combinations of a grid's values."""
    return prod(map(len, grid.values()))


def search(
    setup: Setup,
    goal: Goal,
    spec: ModelSpec,
    names: Sequence[str],
    trials: int,
    seconds: float | None,
) -> Iterator[Trial]:
    """Return an iterator over the trials of a search for a model's best settings.

    It changes the parameters in `names` or, if that is empty, all that the SPEC leaves open. It
    ends after `trials` trials, or sooner if `seconds` have passed.
    """
    return _tuner(setup, goal).search(spec, names or open_params(goal, spec), trials, seconds)


def _searched_params(goal: Goal, spec: ModelSpec) -> list[str]:
    """Return the parameters that a search changes where none are named: the model's own."""
    return [name for name in goal.tunable(spec) if not spec.param(name).is_extra]


def open_params(goal: Goal, spec: ModelSpec) -> list[str]:
    """Return those of the model's own tunable parameters to which the SPEC gives no value."""
    return [name for name in _searched_params(goal, spec) if name not in dict(spec.given)]


class LineupStep(NamedTuple):
    """One step in the search of several models.

    Attributes:
        spec: The model, as it was given.
        trial: One of its trials, or None to say that its search has finished.
    """

    spec: ModelSpec
    trial: Trial | None


def search_in_steps(
    setup: Setup,
    goal: Goal,
    spec: ModelSpec,
    names: Sequence[str],
    trials: int,
    seconds: float | None,
) -> Iterator[LineupStep]:
    """Yield a step for each trial of one model's `search`, and one when that ends."""
    for trial in search(setup, goal, spec, names, trials, seconds):
        yield LineupStep(spec, trial)
    yield LineupStep(spec, None)


def search_lineup_in_steps(
    setup: Setup,
    goal: Goal,
    specs: Sequence[ModelSpec],
    trials: int,
    seconds: float | None,
    all_open: ModelSpec | None = None,
) -> Iterator[LineupStep]:
    """Search each model in turn, and yield a step for each trial and one when a search ends.

    Each gets the same budget of `trials` and `seconds`, but one with nothing to search is tried
    once. Settings that a SPEC gives stay fixed, except in the model `all_open`, where they are
    only the start of the search.
    """
    for spec in specs:
        names = _searched_params(goal, spec) if spec == all_open else open_params(goal, spec)
        if names:
            yield from search_in_steps(setup, goal, spec, names, trials, seconds)
        else:
            yield LineupStep(spec, _tuner(setup, goal).trial(spec, {}))
            yield LineupStep(spec, None)


def frontier_grid(spec: ModelSpec) -> Grid:
    """Return {parameter: popularity penalties to try}, or {} if the model takes no penalty."""
    return {PENALTY: FRONTIER_PENALTIES} if takes_penalty(spec.settings) else {}


def frontier(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Trial]:
    """Yield trials of each model under growing popularity penalties, which trade head for tail."""
    for spec in specs:
        yield from sweep(setup, goal, spec, frontier_grid(spec))


def frontier_rounds(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> Iterator[Round[Trial]]:
    """Yield the trials of `frontier` in rounds, with the models of the quickest fits first."""
    train = setup.study.split.fold().train
    specs = sorted(specs, key=lambda spec: spec.settings.fit_seconds(train))
    count = sum(_size(frontier_grid(spec)) for spec in specs)
    return trial_rounds(setup, count, lambda sample: frontier(sample, goal, specs))


def conclude(setup: Setup, goal: Goal, trials: Sequence[Trial]) -> Tuning:
    """Choose the best of some validation trials, measure it on the test, and note any doubts."""
    tuner = _tuner(setup, goal)
    best = tuner.best(trials)
    notes = []
    if obstacle := obstacle_to(tuner.validation, goal.measured, goal.n):
        words = setup.loaded.words
        cause = cause_and_remedy(obstacle, tuner.validation, goal.measured, goal.n, words)
        notes.append(f"The validation data cannot tell these settings apart. {cause}")
    tied = [
        trial
        for trial in trials
        if goal.loss(trial) - goal.loss(best) < SMALLEST_PRINTED_DIFFERENCE
    ]
    if len(tied) > 1:
        notes.append(
            f"The best {len(tied)} trials tie on validation data, "
            "so this choice among them means little."
        )
    on_test = tuner.on_test(best.spec)
    return Tuning(goal, list(trials), best, on_test, setup.study.split.name, notes)


def by_model(tried: Sequence[tuple[ModelSpec, Trial]]) -> dict[ModelSpec, list[Trial]]:
    """Group pairs of a model and one of its trials by the model, and keep their order."""
    trials_by_model: dict[ModelSpec, list[Trial]] = {}
    for spec, trial in tried:
        trials_by_model.setdefault(spec, []).append(trial)
    return trials_by_model


def conclude_lineup(setup: Setup, goal: Goal, tried: Sequence[tuple[ModelSpec, Trial]]) -> Tuning:
    """Return the winner among the trials of several models, with each one's own in `models`."""
    models: dict[str, Tuning | None] = {}
    for spec, trials in by_model(tried).items():
        has_run = any(trial.value is not None for trial in trials)
        models[spec.text] = conclude(setup, goal, trials) if has_run else None
    overall = conclude(setup, goal, [trial for _, trial in tried])
    return replace(overall, models=models, notes=[*overall.notes, *notes_on_budgets(tried)])


def notes_on_budgets(
    tried: Sequence[tuple[ModelSpec, Trial]],
    name_of: Callable[[ModelSpec], str] = lambda spec: spec.title,
) -> list[str]:
    """Return a note if some models that have settings got fewer trials than others.

    `name_of` gives a model's name in that note.
    """
    counts = {
        spec: len(trials)
        for spec, trials in by_model(tried).items()
        if _searched_params(Goal(), spec)
    }
    most = max(counts.values(), default=0)
    fewer = [f"{name_of(spec)} got {count}" for spec, count in counts.items() if count < most]
    if not fewer:
        return []
    return [
        f"The budgets were not equal: {', '.join(fewer)}, against {most} trials. "
        "A search ends early when its time is up, or when no new settings are left to try."
    ]


def on_validation(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> list[Result]:
    """Return the results on validation data of some models that have been tried."""
    validation = _tuner(setup, goal).validation
    return [validation.run(spec, with_errors=False) for spec in specs]
