"""Choosing the goal of tuning: the metric, the segment and the list length to be best at."""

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


def in_words(goal: Goal) -> str:
    """Return the goal's name, such as "nDCG@10", with its segment unless that is all items."""
    return goal.measured.label(goal.n) if goal.segment == "all" else goal.title


def show_controls(data: Dataset, goal: Goal) -> None:
    """Show a popover that names the goal and holds its controls, and that of the test's set-up."""
    with widgets.popover(f"Goal: {in_words(goal)}", "goal", "flag"):
        forms.settings_form(goal, data)
    setup.popover(data, "head_share")


def choose_recall(data: Dataset) -> Goal:
    """Show the controls for a recall's protocol and list length, and return that recall as a goal.

    This is for the chart of head against tail, whose metric is always recall.
    """
    n = chosen(data).n
    with widgets.popover(f"Top {n}", "list length"):
        forms.settings_form(Goal(n=n), data, ["n"])
    protocol = widgets.switch(choices.PROTOCOL, default=setup.protocol(data))
    return Goal(metric=RECALLS[protocol].name, n=n)
