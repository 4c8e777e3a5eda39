"""Choosing the goal of tuning: the metric, the segment and the list length to be best at."""

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.ui.common import setup
from cfcore.ui.framework import choices, forms, state, widgets


def chosen(data: Dataset) -> Goal:
    """Return the visitor's goal. Until they choose a metric here, it is the one Evaluate shows."""
    metric = choices.MEASURE.text
    has_drawn_negatives = setup.rules(data).sampling == "drawn"
    offered_metrics = Goal.params()["metric"].options(data.implicit)
    # On Evaluate, "recall" stands for the recall of whichever protocol is chosen.
    if metric == "recall" or metric not in offered_metrics:
        protocol = "sampled" if has_drawn_negatives else setup.protocol(data)
        metric = RECALLS[protocol].name
    return state.settings(Goal, data.implicit, metric=metric)


def show_popover(data: Dataset, goal: Goal) -> None:
    """Show the popover that names the goal and holds its controls."""
    with st.popover(f"Goal: {goal.title}", icon=":material/flag:", key="goal"):
        forms.settings_form(goal, data)


def choose_recall(data: Dataset, goal: Goal) -> Goal:
    """Show the controls for a recall's protocol and list length, and return that recall as a goal.

    The list length is that of `goal`. This is for the chart of head against tail, whose metric is
    always recall.
    """
    protocol = widgets.switch(choices.PROTOCOL, default=setup.protocol(data))
    with st.container(width=130):
        forms.settings_form(Goal(n=goal.n), data, ["n"])
    return Goal(metric=RECALLS[protocol].name, n=goal.n)
