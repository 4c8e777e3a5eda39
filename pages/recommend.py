"""Recommend: top-N lists side by side, for a user of the data or for yourself."""

import streamlit as st

from cfcore.data.statistics import short_head
from cfcore.ui import choices, pickers, shell, widgets
from cfcore.ui.views import list_entries, profile, recommending
from cfcore.workflows.queries import Queries

lab = shell.enter()
data = lab.data

before = None
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    whom = widgets.switch(choices.WHOM)
    if whom == "user":
        with st.container(width=pickers.user_width(data)):
            user = pickers.pick_user(data)
        query = Queries.of_user(data, user)
        if edited := recommending.what_if(data, user):
            query, before = edited, query
    with st.popover("Filter", icon=":material/filter_alt:"):
        rules = recommending.list_rules(data)
if whom == "me":
    query = profile.editor(lab, toolbar)
recommending.conditions(data, rules, query, before)

history, *places = st.container(key="lists").columns(1 + len(choices.COLUMNS))
with history:
    st.html('<div class="column-title">History</div>')
    list_entries.history(data, query, short_head(data, rules.head_share), rules.n)
lists = []
for place, choice in zip(places, choices.COLUMNS, strict=True):
    with place:
        if found := recommending.column(data, choice, rules, query, before):
            lists.append(found)

if lists and (more := widgets.detail("Why this item?")).open:
    with more:
        recommending.why(data, lists)
if (more := widgets.detail("Users with a similar taste")).open:
    with more:
        recommending.like_minded(lab, query)
if lists:
    with st.expander("The lists as a table"):
        table = recommending.as_table(lists)
        widgets.table(table)
        widgets.download_csv("Lists", "lists.csv", lambda: table)
