"""The Data page: what the ratings look like, and how they were read."""

from dataclasses import replace

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.filters import SPARSE_FROM
from cfcore.data.recipe import Loaded
from cfcore.ui.common import long_tail
from cfcore.ui.common.lab import Lab
from cfcore.ui.data import charts, reading_report
from cfcore.ui.framework import choices, notices, plot, state

# On very sparse data, a button keeps the users and the items with at least this many ratings.
_SUGGESTED_MINIMUM_RATINGS = 5
# Ratings of up to this many users and items are shown as a whole table.
_MOST_TABLE_USERS = 12
_MOST_TABLE_ITEMS = 8


def show(lab: Lab) -> None:
    """Draw the Data page."""
    data = lab.data
    reading = lab.loaded.reading
    notices.finding(lab.loaded.words.sentence(data))
    if lab.attempt and reading:
        reading_report.show_summary(lab.attempt, reading)
    _show_key_figures(data)
    _show_notes(lab.loaded)
    if data.sparsity >= SPARSE_FROM:
        _show_advice_on_sparsity(lab.loaded)
    if lab.attempt and reading:
        reading_report.show_details(lab.attempt, reading)
    _show_table_if_small(data)
    long_tail.show(data)
    if data.has_dates:
        plot.show(charts.over_time(data), "over-time")
    _show_histograms(data)
    if lab.loaded.terms:
        notices.caption(lab.loaded.terms)


def _show_key_figures(data: Dataset) -> None:
    """Show a row with the data's size, its mean rating, its sparsity and its share of repeats."""
    with st.container(horizontal=True):
        st.metric("Users", f"{len(data.users):,}")
        st.metric("Items", f"{len(data.items):,}")
        st.metric(data.noun.title(), f"{len(data):,}")
        if not data.implicit:
            lowest, highest = data.scale
            tooltip = f"On a scale from {lowest:g} to {highest:g}."
            st.metric("Mean rating", f"{data.mean:.2f}", help=tooltip)
        tooltip = "The share of the users × items table that is empty."
        st.metric("Sparsity", f"{data.sparsity:.2%}", help=tooltip)
        if data.events.has_repeats:
            repeat_share = 1 - len(data) / len(data.events)
            tooltip = (
                f"The share of the {len(data.events):,} events in which a user came back to an "
                "item that they had before."
            )
            st.metric("Repeats", f"{repeat_share:.0%}", help=tooltip)


def _show_notes(loaded: Loaded) -> None:
    """Say so if the filters have dropped ratings, and if the data has no stars."""
    data = loaded.data
    if len(data) < len(loaded.unfiltered):
        st.caption(f"The filters keep {len(data):,} of {len(loaded.unfiltered):,} {data.noun}.")
    if data.implicit:
        st.caption("This data is implicit, with no ratings, so the models rank and do not predict.")


def _show_advice_on_sparsity(loaded: Loaded) -> None:
    """Warn that the data is very sparse, with buttons that filter it or choose a factor model."""
    filters = loaded.filters
    minimum = _SUGGESTED_MINIMUM_RATINGS
    with st.container(border=True):
        st.markdown(
            "**This data is very sparse.** Few users share any items, so neighborhoods have little "
            f"to work with. Keep only the users and items with enough {loaded.data.noun} "
            "(under Filters), or use a factor model."
        )
        with st.container(horizontal=True):
            if max(filters.min_user_ratings, filters.min_item_ratings) < minimum:
                stricter = replace(filters, min_user_ratings=minimum, min_item_ratings=minimum)
                label = f"Keep users and items with {minimum} or more"
                st.button(label, on_click=state.set_settings, args=(stricter,))
            st.button("Use PureSVD", on_click=choices.MODEL.set, args=("puresvd",))


def _show_table_if_small(data: Dataset) -> None:
    """Show all ratings as a table of users × items, if the data has stars and is tiny."""
    is_small = len(data.users) <= _MOST_TABLE_USERS and len(data.items) <= _MOST_TABLE_ITEMS
    if data.implicit or not is_small:
        return
    table = data.to_frame().pivot(index="user", columns="item", values="rating")
    table = table.loc[data.users.ids, data.items.ids]
    table = table.set_axis(data.items.labels.rename(None), axis="columns")
    st.dataframe(table, placeholder="·")


def _show_histograms(data: Dataset) -> None:
    """Show how active the users are and, to the left of that, any stars that they give."""
    columns = st.columns(1 if data.implicit else 2)
    with columns[-1]:
        plot.show(charts.user_activity(data), "user-activity")
    if not data.implicit:
        with columns[0]:
            plot.show(charts.rating_histogram(data), "ratings")
