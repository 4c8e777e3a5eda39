"""Tuning by a sweep, which tries every combination of the steps of one or two parameters."""

import math
from collections.abc import Sequence

import streamlit as st

from cfcore.evaluation.goal import Goal
from cfcore.models.registry import ModelSpec
from cfcore.params import Param, Value
from cfcore.ui.framework import jobs, plot, widgets
from cfcore.ui.framework.choices import SWEPT, SWEPT_TOO
from cfcore.ui.tune import sweep_charts
from cfcore.ui.tune.trials import latest_round, show_all_trials, show_winner, tunable_labels
from cfcore.workflows import tune
from cfcore.workflows.setup import Setup

_NO_SECOND_PARAM = "none"
# The first of these that a model has is swept by default.
_DEFAULT_PARAMS = "factors", "k", "regularization"
# A number is tried at so many steps at most. Two parameters get fewer, since their steps multiply.
_MOST_STEPS_ALONE = 14
_MOST_STEPS_IN_PAIR = 6


def show(setup: Setup, goal: Goal, spec: ModelSpec) -> None:
    """Sweep the chosen parameters of the sidebar's model, and show the trials as they come in."""
    params = _choose_params(goal, spec)
    most_steps = _MOST_STEPS_ALONE if len(params) == 1 else _MOST_STEPS_IN_PAIR
    grid = {param.name: _steps(param, spec.implicit, most_steps) for param in params}
    # The swept settings are left out, so that adopting the winner does not start the sweep again.
    fixed_spec = spec.without(*grid)
    rounds, has_ended = jobs.stream(
        "sweep", jobs.UNCOUNTED, tune.sweep_rounds, setup, goal, fixed_spec, grid
    )
    sample, trials = latest_round(setup, rounds, has_ended)
    place_for_winner = st.container()
    if not trials:
        return
    captions = {param.label: [param.caption(step) for step in grid[param.name]] for param in params}
    plot.show(sweep_charts.sweep(trials, captions, goal), "sweep")
    show_all_trials(trials)
    if has_ended:
        with place_for_winner:
            show_winner(sample, goal, trials, spec)


def _choose_params(goal: Goal, spec: ModelSpec) -> list[Param]:
    """Show two drop-downs of a model's parameters, and return the one or two to sweep."""
    labels = tunable_labels(goal, spec)
    default = next((name for name in _DEFAULT_PARAMS if name in labels), None)
    with st.container(horizontal=True):
        first = widgets.select(SWEPT, labels, default)
        other_labels = {name: label for name, label in labels.items() if name != first}
        second = widgets.select(SWEPT_TOO, {_NO_SECOND_PARAM: "Nothing else"} | other_labels)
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
