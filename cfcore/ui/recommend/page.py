"""Recommend: top-N lists side by side, for a user of the data or for yourself."""

import streamlit as st

from cfcore.data.statistics import short_head
from cfcore.ui.common import list_entries, list_options, pickers, profile, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, links, widgets
from cfcore.ui.recommend import views


def show(lab: Lab) -> None:
    """Draw the Recommend page."""
    data = lab.data

    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        person = pickers.pick_person(lab)
        if isinstance(person.subject, int):
            what_if.controls(data, person.subject)
        with st.popover("Filter", icon=":material/filter_alt:"):
            rules = list_options.controls(data)
    if person.id is None:
        profile.editor(lab, toolbar)
    with toolbar:
        links.onward("user", person.id, person.name, "recommend")
    views.conditions(rules, person.edit)
    query = person.query
    before = person.unedited if person.edit else None

    history, *places = st.container(key="lists").columns(1 + len(choices.COLUMNS))
    with history:
        st.html('<div class="column-title">History</div>')
        list_entries.history(data, query, short_head(data, rules.head_share), rules.n)
    columns = []
    for place, choice in zip(places, choices.COLUMNS, strict=True):
        with place:
            if column := views.column(data, choice, rules, query, before):
                columns.append((place, *column))
    # An entry shows which other lists hold it, so none is drawn before all are known.
    lists = [found for _, found, _ in columns]
    for place, found, earlier in columns:
        with place:
            list_entries.show(data, found, earlier, lists)

    if lists:
        st.caption("Click an entry for its reason. The dots show which of the lists share it.")
    if lists and (more := widgets.detail("Why this item?")).open:
        with more:
            views.why(data, lists)
    if (more := widgets.detail("Users with a similar taste")).open:
        with more:
            views.similar_tastes(lab, query)
    if lists:
        with st.expander("The lists as a table"):
            table = views.as_table(lists)
            links.table(table, "item", table["item"], "lists")
            widgets.download_csv("Lists", "lists.csv", lambda: table)
