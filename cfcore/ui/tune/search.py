"""Tuning one model by a search, which learns from each trial which settings to try next."""

from collections.abc import Sequence

import streamlit as st

from cfcore.evaluation.goal import Goal, Trial
from cfcore.models.registry import ModelSpec
from cfcore.text import plural
from cfcore.ui.common import setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import notices, plot, widgets
from cfcore.ui.framework.choices import SEARCHED
from cfcore.ui.tune import charts, goals, searches
from cfcore.ui.tune.trials import (
    best_of,
    show_all_trials,
    show_problems,
    show_winner,
    tunable_labels,
)
from cfcore.workflows import tune

_JOB_SLOT = "search"


def show(lab: Lab) -> None:
    """Show the controls that start a search from the sidebar's model, and then its trials."""
    spec = lab.model
    goal = goals.chosen(lab.data)
    with widgets.toolbar():
        is_clicked = searches.start_button(_JOB_SLOT, "Start the search")
        with searches.options_popover():
            param_names = _choose_params(goal, spec)
            budget = searches.choose_budget()
        goals.show_controls(lab.data, goal)
    test = setup.current(lab)
    if is_clicked:
        arguments = spec, param_names, *budget
        request = searches.Request(tune.search_in_steps, arguments, [spec], budget.trial_count)
        searches.start(_JOB_SLOT, test, goal, request)
    progress = searches.follow(_JOB_SLOT, test, goal)
    if progress is None:
        _show_invitation(spec, param_names, budget)
        return

    trials = [trial for _, trial in progress.tried]
    notices.finding(_headline(progress.search.specs[0], goal, trials))
    if not trials:
        return
    plot.show(charts.search_progress(trials, goal), "search")
    show_problems(trials)
    if progress.has_ended:
        show_winner(progress.sample, goal, trials, spec)
    show_all_trials(trials, goal)


def _choose_params(goal: Goal, spec: ModelSpec) -> list[str]:
    """Show a selection of a model's parameters, and return the names of those to vary.

    If none of this model's is chosen, they are its own, without extras such as the penalty.
    """
    labels = tunable_labels(goal, spec)
    chosen = [name for name in labels if name in SEARCHED.text.split()]
    own = [name for name in labels if not spec.param(name).is_extra]
    names = chosen or own or list(labels)
    st.multiselect(
        SEARCHED.label,
        labels,
        names,
        format_func=labels.__getitem__,
        help=SEARCHED.help,
        wrap=True,
        **widgets.bound(SEARCHED.name, names, lambda new: SEARCHED.set(" ".join(new) or None)),
    )
    return names


def _show_invitation(spec: ModelSpec, param_names: Sequence[str], budget: searches.Budget) -> None:
    """Say what a search of a model's named parameters would do."""
    notices.finding(
        f"Search for the best settings of {spec.method.title}, in {budget.trial_count} trials."
    )
    labels = ", ".join(spec.param(name).label for name in param_names)
    notices.caption(
        "The search starts from the sidebar's settings, and learns from each trial what to try "
        f"next. It varies: {labels}."
    )


def _headline(spec: ModelSpec, goal: Goal, trials: Sequence[Trial]) -> str:
    """Return a sentence on how much the best trial has gained over the first, which is `spec`."""
    model = spec.method.title
    best = best_of(trials, goal)
    if best is None:
        return f"No trial of {model} has a result yet."
    opening = f"In {plural(len(trials), 'trial')},"
    measure = goals.in_words(goal)
    figure = f"{best.value:.3f} on validation data"
    first = trials[0]
    if best is first:
        return f"{opening} nothing beats the starting settings of {model}: {measure} is {figure}."
    before = "" if first.value is None else f" from {first.value:.3f}"
    return f"{opening} {model} improves its {measure}{before} to {figure}."
