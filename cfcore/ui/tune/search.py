"""Tuning one model by a search, which learns from each trial which settings to try next."""

import streamlit as st

from cfcore.evaluation.goal import Goal
from cfcore.models.registry import ModelSpec
from cfcore.ui.framework import jobs, notices, plot
from cfcore.ui.tune import charts
from cfcore.ui.tune.trials import (
    choose_budget,
    sample_for_search,
    show_all_trials,
    show_winner,
    start_search,
    tunable_labels,
)
from cfcore.workflows import tune
from cfcore.workflows.setup import Setup

_JOB_SLOT = "search"


def show(setup: Setup, goal: Goal, spec: ModelSpec) -> None:
    """Show the controls that start a search from the sidebar's model, and then its trials."""
    _show_controls(setup, goal, spec)
    # The model is no part of the context, so the search stays on show when its winner is adopted.
    request = jobs.started(_JOB_SLOT, (setup, goal))
    if request is None:
        st.caption(
            "Optuna starts from the sidebar's settings, "
            "and learns from each trial where to look next."
        )
        return
    start_spec, param_names, trial_count, seconds = request
    notices.caption(f"The search that started from {start_spec.title}:")
    sample = sample_for_search(setup, [start_spec] * trial_count)
    trials, has_ended = jobs.stream(
        _JOB_SLOT,
        trial_count,
        tune.search,
        sample,
        goal,
        start_spec,
        param_names,
        trial_count,
        seconds,
    )
    place_for_winner = st.container()
    if not trials:
        return
    plot.show(charts.search_progress(trials, goal), "search")
    show_all_trials(trials)
    if has_ended:
        with place_for_winner:
            show_winner(sample, goal, trials, spec)


def _show_controls(setup: Setup, goal: Goal, spec: ModelSpec) -> None:
    """Show the choice of a model's parameters and of the budget, and the button that starts."""
    labels = tunable_labels(goal, spec)
    param_names = st.multiselect(
        "Search over",
        labels,
        [name for name in labels if not spec.param(name).is_extra],
        format_func=labels.__getitem__,
        help="Each within the range of its slider. The rest stays as in the sidebar.",
        wrap=True,
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        trial_count, seconds = choose_budget()
        is_clicked = st.button(
            "Start the search",
            type="primary",
            icon=":material/play_arrow:",
            disabled=not param_names,
        )
    if is_clicked:
        start_search(_JOB_SLOT, (setup, goal), spec, param_names, trial_count, seconds)
