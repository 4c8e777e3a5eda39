"""Neighbors: who, or what, is nearest, and why."""

import streamlit as st

from cfcore.data.dataset import Kind
from cfcore.ui import choices, leads, notices, pickers, shell, widgets
from cfcore.ui.views import neighbors

lab = shell.enter()

with st.container(horizontal=True, vertical_alignment="bottom"):
    kind: Kind = "user" if widgets.switch(choices.KIND, default=lab.model.settings.kind) == "user" else "item"
    picked = pickers.pick_subject(lab, kind)
pickers.require_history(picked)

found = neighbors.nearest(lab, kind, picked)
if found.table.empty:
    notices.info(
        f"{picked.name} {'has' if picked.id else 'have'} no neighbors: no other {kind} has a positive weight. "
        "Try another similarity, such as cosine, or a lower minimum overlap."
    )
else:
    notices.conclusion(neighbors.headline(lab.data, kind, picked, found))
with st.container(horizontal=True):
    notices.model(found.spec, found.notes)
    leads.onward(kind, picked.id, picked.name, "neighbors")

VIEWS = {"nearest": neighbors.listing, "graph": neighbors.graph, "pair": neighbors.closer_look}
view = widgets.tabs(choices.NEIGHBORS_VIEW)
if view == "compare":
    neighbors.side_by_side(lab, kind, picked.subject)
elif not found.table.empty:
    VIEWS[view](lab, kind, picked, found)
