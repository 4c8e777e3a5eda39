"""Neighbors: who, or what, is nearest, and why."""

import streamlit as st

from cfcore.data.dataset import Kind
from cfcore.ui import notices, pickers, shell, widgets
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
            pickers.pick_user(data)
            if kind == "user"
            else pickers.pick(data, "item", lambda: int(data.popularity.argmax()))
        )

found, knn = neighbors.nearest(lab, kind, position)
name, *nearest = neighbors.names(data, kind, [position, *found.index[:1]])
if found.empty:
    notices.info(
        f"{name} has no neighbors: no other {kind} has a positive weight. "
        "Try another similarity, such as cosine, or a lower minimum overlap."
    )
else:
    shared = f"{found['overlap'].iloc[0]:,} {'items' if kind == 'user' else 'users'}"
    notices.conclusion(f"Nearest to {name}: {nearest[0]}, with {shared} in common.")

views = {"nearest": "The nearest", "pair": "What two of them share", "compare": "Compare similarities"}
view = widgets.tabs("show", views)
if view == "compare":
    neighbors.side_by_side(lab, kind, position)
elif not found.empty and view == "pair":
    neighbors.closer_look(lab, kind, position, found, knn)
elif not found.empty:
    neighbors.listing(lab, kind, found, knn)
