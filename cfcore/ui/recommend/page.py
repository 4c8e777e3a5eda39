"""The Recommend page: top-N lists side by side, for a user of the data or for the visitor."""

import streamlit as st

from cfcore.ui.common import list_options, pickers, profile, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import links, notices
from cfcore.ui.recommend import columns, details
from cfcore.workflows.recommend import ListOptions


def show(lab: Lab) -> None:
    """Draw the Recommend page."""
    person, options = _show_controls(lab)
    _show_active_conditions(options, person.edit)
    lists = columns.show(lab.data, person, options)
    if lists:
        st.caption("Click an entry for its reason. The dots show which of the lists share it.")
        details.show_explanation(lab.data, lists)
    details.show_similar_users(lab, person.query)
    if lists:
        details.show_table(lists)


def _show_controls(lab: Lab) -> tuple[pickers.Person, ListOptions]:
    """Show the toolbar, and return whom to recommend for and how to filter the lists.

    If that is the visitor, the editor of their own ratings follows the toolbar.
    """
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        person = pickers.pick_person(lab)
        if isinstance(person.subject, int):  # It is the position of a user of the data.
            what_if.controls(lab.data, person.subject)
        with st.popover("Filter", icon=":material/filter_alt:"):
            options = list_options.controls(lab.data)
    is_visitor = person.id is None
    if is_visitor:
        profile.show_editor(lab, toolbar)
    with toolbar:
        links.onward("user", person.id, person.name, "recommend")
    return person, options


def _show_active_conditions(options: ListOptions, edit: what_if.Edit | None) -> None:
    """Name the what-if edit and the filters that are on, since their controls hide in popovers."""
    if edit:
        with st.container(horizontal=True, vertical_alignment="center"):
            notices.conclusion(
                f"{edit.description}: ▲ and ▼ count the places that each item moves."
            )
            what_if.undo_button()
    filters = []
    if options.genre:
        filters.append(options.genre)
    if options.tail_only:
        filters.append("the long tail")
    if filters:
        notices.caption(f"Filtered to {' and '.join(filters)}.")
    if options.repeats == "include":
        st.caption("The lists may hold items of the history, which are marked “again”.")
