"""Tune: sweeps, a search, and the trade-off between the head and the tail."""

import streamlit as st

from cfcore.ui.common import lineup, setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, forms, notices, widgets
from cfcore.ui.tune import views


def show(lab: Lab) -> None:
    """Draw the Tune page."""
    data = lab.data
    goal = views.chosen_goal(data)

    ways = {"sweep": "Sweep", "search": "Search"} if goal.tunable(lab.model) else {}
    if not ways and choices.TUNE_BY.text in ("", "sweep", "search"):
        notices.caption(
            f"{lab.model.method.title} has no settings to tune. Choose another model for a sweep or a search."
        )
        choices.TUNE_BY.set(None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        way = widgets.switch(
            choices.TUNE_BY,
            ways | {"frontier": "Head against tail", "lineup": "The whole line-up"},
            wrap=True,
        )
        if way == "frontier":
            goal = views.frontier_goal(data, goal)
        else:
            with st.popover(f"Goal: {goal.title}", icon=":material/flag:", key="goal"):
                forms.settings_form(goal, data)
        setup.popover(data, "head_share")
        if way in ("frontier", "lineup"):
            choice, default = choices.LINEUP, lineup.suggested(lab)
            if way == "frontier":
                choice, default = choices.CONTENDERS, views.contenders(data.implicit)
            with st.popover("Models", icon=":material/stacks:"), st.container(width=520):
                lineup.model_controls(lab, choice, default)
            specs = lineup.models(lab, choice, default)

    test = setup.current(lab)
    if way == "sweep":
        views.sweep(test, goal, lab.model)
    elif way == "search":
        views.search(test, goal, lab.model)
    elif way == "lineup":
        views.whole_lineup(test, goal, specs, lab.model)
    else:
        views.frontier(test, goal, specs)
    st.caption(
        "Every choice is made on validation data cut from the training data. The test split only reports a winner."
    )
