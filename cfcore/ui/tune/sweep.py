"""Tuning by a sweep, which tries every combination of the steps of one or two parameters."""

import math
from collections.abc import Sequence

from cfcore.evaluation.goal import Goal, Trial
from cfcore.models.registry import ModelSpec
from cfcore.params import Param, Value
from cfcore.reporting.names import settings_in_words
from cfcore.ui.common import setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import jobs, notices, plot, widgets
from cfcore.ui.framework.choices import SWEPT, SWEPT_TOO
from cfcore.ui.tune import goals, sweep_charts
from cfcore.ui.tune.trials import (
    best_of,
    latest_round,
    show_all_trials,
    show_problems,
    show_winner,
    tunable_labels,
)
from cfcore.workflows import tune

_NO_SECOND_PARAM = "none"
# The first of these that a model has is swept by default.
_DEFAULT_PARAMS = "factors", "k", "regularization", "half_life"
# A number is tried at so many steps at most. Two parameters get fewer, since their steps multiply.
_MOST_STEPS_ALONE = 14
_MOST_STEPS_IN_PAIR = 6


def show(lab: Lab) -> None:
    """Sweep the chosen parameters of the sidebar's model, and show the trials as they come in."""
    spec = lab.model
    goal = goals.chosen(lab.data)
    with widgets.toolbar():
        params = _choose_params(goal, spec)
        goals.show_controls(lab.data, goal)
    most_steps = _MOST_STEPS_ALONE if len(params) == 1 else _MOST_STEPS_IN_PAIR
    grid = {param.name: _steps(param, spec.implicit, most_steps) for param in params}
    # The swept settings are left out, so that adopting the winner does not start the sweep again.
    fixed_spec = spec.without(*grid)
    test = setup.current(lab)
    rounds, has_ended = jobs.stream(
        "sweep", jobs.UNCOUNTED, tune.sweep_rounds, test, goal, fixed_spec, grid
    )
    sample, trials = latest_round(test, rounds, has_ended)
    notices.finding(_headline(spec, goal, trials, list(grid), has_ended))
    if not trials:
        return
    captions = {param.label: [param.rounded(step) for step in grid[param.name]] for param in params}
    plot.show(sweep_charts.sweep(trials, captions, goal), "sweep")
    show_problems(trials)
    if has_ended:
        show_winner(sample, goal, trials, spec)
    show_all_trials(trials, goal)


def _headline(
    spec: ModelSpec, goal: Goal, trials: Sequence[Trial], swept: Sequence[str], has_ended: bool
) -> str:
    """Return a sentence on which values of the parameters named in `swept` are best, so far."""
    model = spec.method.title
    best = best_of(trials, goal)
    if best is None:
        return f"No setting of {model} has a result{'' if has_ended else ' yet'}."
    settings = settings_in_words(best.spec, swept)
    return (
        f"{'' if has_ended else 'So far, '}{model} does best with {settings}: "
        f"{goals.in_words(goal)} is {best.value:.3f} on validation data."
    )


def _choose_params(goal: Goal, spec: ModelSpec) -> list[Param]:
    """Show two drop-downs of a model's parameters, and return the one or two to sweep."""
    labels = tunable_labels(goal, spec)
    default = next((name for name in _DEFAULT_PARAMS if name in labels), None)
    first = widgets.select(SWEPT, labels, default)
    other_labels = {name: label for name, label in labels.items() if name != first}
    second = widgets.select(SWEPT_TOO, {_NO_SECOND_PARAM: "None"} | other_labels)
    return [spec.param(name) for name in (first, second) if name != _NO_SECOND_PARAM]


def _steps(param: Param, implicit: bool, most_steps: int) -> Sequence[Value]:
    """Return the values to try: all of a parameter's named choices, or some steps of its slider.

    The steps are spaced evenly, and at most `most_steps`. `implicit` says that there are no stars.
    """
    options = param.options(implicit)
    if param.choices:
        return options
    stride = math.ceil(len(options) / most_steps)
    return options[::stride]
