"""Neighbors: who, or what, is nearest, and why."""

import streamlit as st

from cfcore.data.axis import Kind
from cfcore.ui.common import pickers
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, links, notices, widgets
from cfcore.ui.neighbors import views


def show(lab: Lab) -> None:
    """Draw the Neighbors page."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen_kind = widgets.switch(choices.KIND, default=lab.model.settings.kind)
        kind: Kind = "user" if chosen_kind == "user" else "item"
        picked = pickers.pick_subject(lab, kind)
    pickers.require_history(picked)

    nearest = views.nearest(lab, kind, picked)
    if nearest.table.empty:
        verb = "has" if picked.id else "have"
        notices.info(
            f"{picked.name} {verb} no neighbors: no other {kind} has a positive weight. "
            "Try another similarity, such as cosine, or a lower minimum overlap."
        )
    else:
        notices.conclusion(views.headline(lab.data, kind, picked, nearest))
    with st.container(horizontal=True):
        notices.notes(nearest.notes)
        links.onward(kind, picked.id, picked.name, "neighbors")

    show_view = {"nearest": views.listing, "graph": views.graph, "pair": views.closer_look}
    view = widgets.tabs(choices.NEIGHBORS_VIEW)
    if view == "compare":
        views.side_by_side(lab, kind, picked.subject)
    elif not nearest.table.empty:
        show_view[view](lab, kind, picked, nearest)
