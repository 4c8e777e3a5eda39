"""Tune: sweeps, a search, and the trade-off between the head and the tail."""

import streamlit as st

from cfcore.evaluation.goal import Goal
from cfcore.ui import choices, forms, notices, shell, state, widgets
from cfcore.ui.views import setup, tuning

lab = shell.enter()
data = lab.data
goal = state.settings(Goal, data.implicit)

ways = {"sweep": "Sweep", "search": "Search"} if goal.tunable(lab.model) else {}
if not ways:
    notices.caption(f"{lab.model.method.title} has no settings to tune. Choose another model for a sweep or a search.")
    choices.TUNE_BY.set(None)
with st.container(horizontal=True, vertical_alignment="bottom"):
    way = widgets.switch(choices.TUNE_BY, ways | {"frontier": "Head against tail"})
    with st.popover("Measure" if way == "frontier" else f"Goal: {goal.title}", icon=":material/flag:", key="goal"):
        forms.settings_form(goal, data, ["metric", "n"] if way == "frontier" else None)
    rules = setup.controls(data, "head_share")
    specs = setup.lineup(lab, choices.CONTENDERS, tuning.contenders(data.implicit)) if way == "frontier" else []

test = setup.current(lab, rules)
if way == "sweep":
    tuning.sweep(test, goal, lab.model)
elif way == "search":
    tuning.search(test, goal, lab.model)
else:
    tuning.frontier(test, goal, specs)
st.caption("Every choice is made on validation data cut from the training data. The test split only reports a winner.")
