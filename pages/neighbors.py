"""Neighbors: who, or what, is nearest, and why."""

import streamlit as st

from cfcore.data.dataset import Kind
from cfcore.ui import notices, shell, widgets
from cfcore.ui.views import neighbors

lab = shell.enter()
data = lab.data

with st.container(horizontal=True, vertical_alignment="bottom"):
    own_kind = getattr(lab.model.settings, "kind", "item")
    picked = widgets.switch(
        "kind",
        "Neighbors of",
        {"item": "An item", "user": "A user"},
        "Items are compared by their raters, users by their items.",
        own_kind,
    )
    kind: Kind = "user" if picked == "user" else "item"
    with st.container():
        position = (
            widgets.pick_user(data)
            if kind == "user"
            else widgets.pick(data, "item", lambda: int(data.popularity.argmax()))
        )

found, knn = neighbors.nearest(lab, kind, position)
name, *nearest = neighbors.names(data, kind, [position, *found.index[:1]])
if found.empty:
    notices.info(
        f"{name} has no neighbors: no other {kind} has a positive weight. Try another similarity, "
        "such as cosine, or a lower minimum overlap."
    )
else:
    notices.conclusion(
        f"Nearest to {name}: {nearest[0]}, with {found['overlap'].iloc[0]:,} "
        f"{'items' if kind == 'user' else 'users'} in common."
    )
    neighbors.listing(lab, kind, found, knn)
    st.header("What they share", anchor=False)
    neighbors.closer_look(lab, kind, position, found, knn)

st.header("Other similarities pick other neighbors", anchor=False)
neighbors.side_by_side(lab, kind, position)
