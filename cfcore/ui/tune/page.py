"""The Tune page: sweeps, searches, and the trade-off between the head and the tail."""

import streamlit as st

from cfcore.evaluation.goal import Goal
from cfcore.models.registry import ModelSpec
from cfcore.ui.common import lineup, setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, notices, widgets
from cfcore.ui.tune import frontier, goals, lineup_search, search, sweep

# The captions of the ways to tune, by their names in links.
_WAYS_FOR_ONE_MODEL = {"sweep": "Sweep", "search": "Search"}
_WAYS_FOR_SEVERAL_MODELS = {"frontier": "Head against tail", "lineup": "The whole line-up"}


def show(lab: Lab) -> None:
    """Draw the Tune page."""
    data = lab.data
    goal = goals.chosen(data)
    ways = _available_ways(lab.model, goal)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        way = widgets.switch(choices.TUNE_BY, ways, wrap=True)
        if way == "frontier":
            goal = goals.choose_recall(data, goal)
        else:
            goals.show_popover(data, goal)
        setup.popover(data, "head_share")
        specs = _choose_models(lab, way)

    test = setup.current(lab)
    if way == "sweep":
        sweep.show(test, goal, lab.model)
    elif way == "search":
        search.show(test, goal, lab.model)
    elif way == "lineup":
        lineup_search.show(test, goal, specs, lab.model)
    else:
        frontier.show(test, goal, specs)
    st.caption(
        "Every choice is made on validation data cut from the training data. "
        "The test split only reports a winner."
    )


def _available_ways(model: ModelSpec, goal: Goal) -> dict[str, str]:
    """Return {name: shown label} for the ways to tune, such as a sweep or a search.

    If no setting of the sidebar's `model` can move the goal, there is no sweep and no search. A
    visitor who was heading for one of them is told so, and gets the default of the other ways.
    """
    if goal.tunable(model):
        return _WAYS_FOR_ONE_MODEL | _WAYS_FOR_SEVERAL_MODELS
    if choices.TUNE_BY.text in ("", *_WAYS_FOR_ONE_MODEL):
        notices.caption(
            f"{model.method.title} has no settings to tune. "
            "Choose another model for a sweep or a search."
        )
        choices.TUNE_BY.set(None)
    return _WAYS_FOR_SEVERAL_MODELS


def _choose_models(lab: Lab, way: str) -> list[ModelSpec]:
    """Return the models that a way to tune works on, and show their popover if it takes several."""
    if way not in _WAYS_FOR_SEVERAL_MODELS:
        return [lab.model]
    lineup.popover(lab)
    return lineup.models(lab)
