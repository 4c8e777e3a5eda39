"""Neighbors: who, or what, is nearest, and why."""

import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import UnsupportedError
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.text import in_sentence, plural
from cfcore.ui.common import moves, pickers, sliders
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.pickers import Picked
from cfcore.ui.framework import choices, jobs, links, notices, widgets
from cfcore.ui.neighbors import shared_ratings, views
from cfcore.workflows.neighbors import Neighbors, Subject, nearest

# A model without a k lists this many neighbors, which is kNN's default.
_USUAL_COUNT = 40
# The list has at most this many neighbors, however many the model uses.
_MOST_LISTED = 200


def show(lab: Lab) -> None:
    """Draw the Neighbors page."""
    toolbar = widgets.toolbar()
    with toolbar:
        chosen_kind = widgets.switch(choices.KIND, default=lab.model.settings.kind)
        kind: Kind = "user" if chosen_kind == "user" else "item"
        picked = pickers.pick_subject(lab, kind)
    pickers.require_history(picked)

    closest = _neighbors_or_halt(lab, kind, picked)
    subject = lab.data, kind, picked.subject
    earlier = moves.before_model_change("neighbors", subject, closest.spec, closest.table.index)
    notices.finding(_finding(lab.data, kind, picked, closest))
    with st.container(horizontal=True):
        links.show_pages_about(kind, picked.id, picked.name, "neighbors")
        notices.notes(closest.notes)

    view = widgets.tabs(choices.NEIGHBORS_VIEW)
    if view == "compare":
        views.side_by_side(lab, kind, picked.subject)
    elif closest.table.empty:
        notices.info(
            f"No other {kind} has a positive similarity. "
            "Try another similarity, such as cosine, or a lower minimum overlap."
        )
    elif view == "graph":
        views.graph(lab, kind, picked)
    elif view == "pair":
        with toolbar:
            other = shared_ratings.pick_neighbor(lab.data, kind, closest)
        shared_ratings.show(lab, kind, picked, other)
    else:
        views.listing(lab.data, kind, closest, earlier)
    sliders.prepare_next_steps(lab, _neighbors, *subject)


def _neighbors(data: Dataset, kind: Kind, subject: Subject, spec: ModelSpec) -> Neighbors:
    """Return as many neighbors of a user or an item as a model uses, within a limit."""
    count = min(spec.settings.capabilities.neighbor_count or _USUAL_COUNT, _MOST_LISTED)
    return nearest(data, spec, kind, subject, count)


def _neighbors_or_halt(lab: Lab, kind: Kind, picked: Picked) -> Neighbors:
    """Return the neighbors under the sidebar's model. If it cannot find any, offer kNN and halt."""
    try:
        return jobs.result("neighbors", _neighbors, lab.data, kind, picked.subject, lab.model)
    except UnsupportedError as refusal:
        notices.finding(str(refusal))
        knn = MODELS[f"{kind}_knn"]
        st.button(f"Use {knn.title}", type="primary", on_click=choices.MODEL.set, args=(knn.name,))
        raise jobs.HaltedError from None


def _finding(data: Dataset, kind: Kind, picked: Picked, closest: Neighbors) -> str:
    """Return the page's heading, which names the nearest neighbor.

    If the first neighbor in the table has a negative weight, a sentence names it as the opposite.
    """
    names = data.axis(kind).names
    whom = in_sentence(picked.name) if picked.id else "you"
    if closest.table.empty:
        return f"{whom} has no neighbors." if picked.id else "You have no neighbors."
    is_near = closest.table["similarity"] > 0
    near = closest.table[is_near]
    sentences = []
    if len(near):
        shared = plural(near["overlap"].iloc[0], "item" if kind == "user" else "user")
        name = in_sentence(names[near.index[0]])
        sentences.append(f"Nearest to {whom}: {name}, with {shared} in common.")
    if not is_near.iloc[0]:
        opposite = in_sentence(names[closest.table.index[0]])
        sentences.append(f"{opposite} is the opposite of {whom}, and counts in reverse.")
    return " ".join(sentences)
