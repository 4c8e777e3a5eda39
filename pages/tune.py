"""Tune: sweeps, a search, and the trade-off between the head and the tail."""

import streamlit as st

from cfcore.evaluation.tuning import Goal, tunable
from cfcore.ui import forms, notices, shell, state, widgets
from cfcore.ui.views import setup, tuning

lab = shell.enter()
data = lab.data
goal = state.settings(Goal, data.implicit)

ways = {"sweep": "Sweep", "search": "Search"} if tunable(lab.model) else {}
if not ways:
    notices.caption(f"{lab.model.method.title} has no settings to tune. Choose another model for a sweep or a search.")
    state.put("by", None)
with st.container(horizontal=True, vertical_alignment="bottom"):
    help = "Step through a parameter, let Optuna search them all, or weigh the head against the tail."
    way = widgets.switch("by", "Tune by", ways | {"frontier": "Head against tail"}, help)
    with st.popover("Measure" if way == "frontier" else f"Goal: {goal.title}", icon=":material/flag:", key="goal"):
        forms.settings_form(goal, data, ["metric", "n"] if way == "frontier" else None)
    rules = setup.controls(data, "head_share")
    specs = setup.lineup(lab, "contenders", tuning.contenders(data.implicit)) if way == "frontier" else []

bench = tuning.Bench(lab, setup.current(lab, rules), goal)
if way == "sweep":
    tuning.sweep(bench)
elif way == "search":
    tuning.search(bench)
else:
    tuning.frontier(bench, specs)
st.caption("Every choice is made on validation data cut from the training data. The test split only reports a winner.")
