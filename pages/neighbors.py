"""Neighbors: who, or what, is nearest, and why."""

import streamlit as st

from cfcore.data.dataset import Kind
from cfcore.ui import choices, notices, pickers, shell, widgets
from cfcore.ui.views import neighbors

lab = shell.enter()
data = lab.data

with st.container(horizontal=True, vertical_alignment="bottom"):
    kind: Kind = "user" if widgets.switch(choices.KIND, default=lab.model.settings.kind) == "user" else "item"
    with st.container():
        position = pickers.pick_user(data) if kind == "user" else pickers.pick(data, kind, data.popularity.argmax)

found, names = neighbors.nearest(lab, kind, position), data.axis(kind).names
if found.table.empty:
    notices.info(
        f"{names[position]} has no neighbors: no other {kind} has a positive weight. "
        "Try another similarity, such as cosine, or a lower minimum overlap."
    )
else:
    notices.conclusion(neighbors.headline(data, kind, position, found))
notices.model(found.spec, found.notes)

view = widgets.tabs(choices.NEIGHBORS_VIEW)
if view == "compare":
    neighbors.side_by_side(lab, kind, position)
elif not found.table.empty and view == "pair":
    neighbors.closer_look(lab, kind, position, found)
elif not found.table.empty:
    neighbors.listing(lab, kind, found)
