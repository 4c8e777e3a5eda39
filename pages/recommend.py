"""Recommend: top-N lists side by side, for a user of the data or for yourself."""

import streamlit as st

from cfcore.data.statistics import short_head
from cfcore.evaluation.study import Rules
from cfcore.models.base import Queries
from cfcore.ui import pickers, shell, state, widgets
from cfcore.ui.views import lists, profile, recommending

lab = shell.enter()
data = lab.data
head = short_head(data, state.settings(Rules, data.implicit).head_share)

before = None
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    whom = widgets.switch(
        "for", "Recommend for", {"user": "A user", "me": "Yourself"}, "Someone in the data, or ratings of your own."
    )
    if whom == "user":
        with st.container(width=pickers.user_width(data)):
            user = pickers.pick_user(data)
        query = Queries.of_user(data, user)
        if edited := recommending.what_if(data, user):
            query, before = edited, query
    with st.popover("Filter", icon=":material/filter_alt:"):
        allowed = recommending.allowed_items(data, head)
        count = int(widgets.slider("top", "List length", (5, 10, 20, 50), "How many items each model lists.", 10))
if whom == "me":
    query = profile.editor(lab, toolbar)
recommending.conditions(data, query, before)

models = recommending.column_models(lab)
history, *places = st.container(key="lists").columns(1 + len(models))
with history:
    st.html('<div class="column-title">History</div>')
    lists.history(data, query, head, count)
listings = []
for place, (name, spec) in zip(places, models.items(), strict=True):
    with place:
        if listing := recommending.column(lab, name, spec, query, before, count, allowed, head):
            listings.append(listing)

if (more := widgets.detail("Why this item?")).open:
    with more:
        recommending.why(data, listings)
if (more := widgets.detail("Users with a similar taste")).open:
    with more:
        recommending.like_minded(lab, query)
with st.expander("The lists as a table"):
    table = recommending.as_table(data, listings, head)
    widgets.table(table)
    widgets.download_csv("Lists", "lists.csv", lambda: table)
