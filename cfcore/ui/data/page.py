"""Data: what the ratings look like, and how they were read."""

from dataclasses import replace

import streamlit as st

from cfcore.data.filters import SPARSE_FROM
from cfcore.data.statistics import short_head
from cfcore.evaluation.rules import Rules
from cfcore.ui.common.lab import Lab
from cfcore.ui.data import charts, reading
from cfcore.ui.framework import choices, navigation, notices, state, widgets


def show(lab: Lab) -> None:
    """Draw the Data page."""
    data, loaded = lab.data, lab.loaded
    head = short_head(data, state.settings(Rules, data.implicit).head_share)
    head_items = int(head.sum())

    if lab.attempt and loaded.reading:
        reading.summary(lab.attempt, loaded.reading)
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                "See how recommenders turn ratings into lists, and which do it best.",
                width="content",
            )
            navigation.link(
                "learn", "New to collaborative filtering? Start with the walkthrough", step="1"
            )

    with st.container(horizontal=True):
        st.metric("Users", f"{len(data.users):,}")
        st.metric("Items", f"{len(data.items):,}")
        st.metric(data.noun.title(), f"{len(data):,}")
        if not data.implicit:
            st.metric(
                "Mean rating",
                f"{data.mean:.2f}",
                help="On a scale from {:g} to {:g}.".format(*data.scale),
            )
        st.metric(
            "Sparsity",
            f"{data.sparsity:.2%}",
            help="The share of the users × items table that is empty.",
        )
        if data.events.has_repeats:
            help = f"The share of the {len(data.events):,} events in which a user came back to an item that they had before."
            st.metric("Repeats", f"{1 - len(data) / len(data.events):.0%}", help=help)

    if len(data) < len(loaded.unfiltered):
        st.caption(f"The filters keep {len(data):,} of {len(loaded.unfiltered):,}.")
    if data.implicit:
        st.caption(
            "This data is implicit: it says who chose what, with no stars. Only models that rank are on offer."
        )
    if data.sparsity >= SPARSE_FROM:
        with st.container(border=True):
            st.markdown(
                "**This data is very sparse.** Few users share any items, so neighborhoods have little to work with. "
                f"Keep only the users and items with enough {data.noun} (under Filters), or use a factor model."
            )
            with st.container(horizontal=True):
                if (
                    max(lab.loaded.filters.min_user_ratings, lab.loaded.filters.min_item_ratings)
                    < 5
                ):
                    enough = replace(loaded.filters, min_user_ratings=5, min_item_ratings=5)
                    st.button(
                        "Keep those with 5 or more", on_click=state.set_settings, args=(enough,)
                    )
                st.button("Use PureSVD", on_click=choices.MODEL.set, args=("puresvd",))

    if lab.attempt and loaded.reading:
        reading.report(lab.attempt, loaded.reading)

    if len(data.users) <= 12 and len(data.items) <= 8 and not data.implicit:
        cells = (
            data.to_frame()
            .pivot(index="user", columns="item", values="rating")
            .loc[data.users.ids, data.items.ids]
        )
        st.dataframe(
            cells.set_axis(data.items.labels.rename(None), axis="columns"), placeholder="·"
        )

    share = data.popularity[head].sum() / len(data)
    notices.conclusion(
        f"{head_items:,} {'item' if head_items == 1 else 'items'}, "
        f"{head.mean():.{0 if head.mean() >= 0.01 else 1}%} of the catalogue, "
        f"{'holds' if head_items == 1 else 'hold'} {share:.0%} of the {data.noun}."
    )
    widgets.chart(charts.long_tail(data, head_items), "long-tail")

    if data.has_times:
        widgets.chart(charts.over_time(data), "over-time")

    columns = st.columns(1 if data.implicit else 2)
    with columns[-1]:
        widgets.chart(charts.user_activity(data), "user-activity")
    if not data.implicit:
        with columns[0]:
            widgets.chart(charts.rating_histogram(data), "ratings")

    if loaded.terms:
        notices.caption(loaded.terms)
