"""The Recommend page: top-N lists side by side, for a user of the data or for the visitor."""

from collections.abc import Sequence

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.models.registry import ModelSpec
from cfcore.text import in_sentence, plural
from cfcore.ui.common import lineup, list_options, pickers, profile, sliders, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.pickers import Person
from cfcore.ui.framework import choices, links, notices, widgets
from cfcore.ui.recommend import columns, details, other_model
from cfcore.ui.recommend.columns import Column
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions, recommend


def show(lab: Lab) -> None:
    """Draw the Recommend page."""
    other_model.come_back()
    chosen = columns.chosen_models(lab)
    with widgets.toolbar():
        person = pickers.pick_person(lab)
        if isinstance(person.subject, int):  # It is the position of a user of the data.
            what_if.controls(lab.data, person.subject)
        with st.popover("Filter", icon=":material/filter_alt:"):
            options = list_options.controls(lab.data)
        lineup_popover = lineup.popover(lab)
        if lineup_popover.open:
            with lineup_popover:
                columns.choose_third(lab, chosen)
        has_details = widgets.toggle(choices.DETAILS)
    if pickers.has_own_ratings_in_view():
        profile.show_editor(lab)
    _show_filters(options)

    shown = columns.show(lab, chosen, person, options, has_details)
    notices.finding(_finding(person, shown))
    if shown:
        details.show_explanation(lab.data, shown)
    with widgets.secondary("details"):
        details.show_similar_users(lab, person.query)
        with st.container(horizontal=True, vertical_alignment="center"):
            if shown:
                details.show_download(shown)
            links.show_pages_about("user", person.id, person.name, "recommend")
            st.caption("Click an entry for its score and its links.")
    sliders.prepare_next_steps(lab, _prepare, lab.data, person.query, options)


def _prepare(data: Dataset, query: Queries, options: ListOptions, spec: ModelSpec) -> None:
    """Make a model's list, so that whatever that needs is in the cache."""
    recommend(data, spec, query, options)


def _show_filters(options: ListOptions) -> None:
    """Name the filters that are on, since their controls hide in a popover."""
    filters = []
    if options.genre:
        filters.append(in_sentence(options.genre))
    if options.tail_only:
        filters.append("the long tail")
    sentences = [f"Filtered to {' and '.join(filters)}."] if filters else []
    if options.repeats == "include":
        sentences.append("The lists may hold items of the history, which are marked “again”.")
    notices.notes(sentences)


def _finding(person: Person, shown: Sequence[Column]) -> str:
    """Return the page's heading: what a what-if edit has changed, or how the lists compare."""
    whom = in_sentence(person.name) if person.id else "you"
    filled = [column for column in shown if len(column.top.table)]
    if not filled:
        return f"There is nothing to recommend to {whom} with these settings."
    first = filled[0]
    if first.top.fallback:
        return first.top.fallback
    items = first.top.table.index
    if person.edit and first.before_edit:
        new_count = len(items.difference(first.before_edit.positions))
        return (
            f"{person.edit.description}, {first.name} replaces {new_count} of its top {len(items)}."
        )
    sentence = (
        f"For {whom}, {first.name} takes {_tail_count(first)} of {plural(len(items), 'item')} "
        "from the long tail"
    )
    if len(filled) == 1:
        return f"{sentence}."
    second = filled[1]
    shared_count = len(items.intersection(second.top.table.index))
    # With a third list, more entries may be shaded than these two share.
    shading = " (shaded)" if shared_count and len(filled) == 2 else ""
    return (
        f"{sentence}, and {second.name} takes {_tail_count(second)}. "
        f"They share {shared_count}{shading}."
    )


def _tail_count(column: Column) -> int:
    """Return how many items of a column's list are from the long tail."""
    return int((column.top.table["segment"] == "tail").sum())
