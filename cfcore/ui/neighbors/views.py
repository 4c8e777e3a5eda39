"""The neighbors as a list, as a graph, and under several similarities side by side."""

from html import escape

import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.params import Param
from cfcore.ui.common import moves, neighbor_table, scenes
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.list_entries import shown_title
from cfcore.ui.common.pickers import Picked
from cfcore.ui.framework import choices, jobs, links, navigation, scene, widgets
from cfcore.ui.framework.scene import Scene
from cfcore.workflows import neighbors
from cfcore.workflows.neighbors import Neighbors, Subject

# Side by side, each similarity lists this many neighbors.
_NEIGHBORS_PER_SIMILARITY = 10
# This many similarities are compared until the visitor chooses others.
_DEFAULT_SIMILARITY_COUNT = 4
# The graph has this many neighbors on its inner ring, and so many of each one's on the outer.
_INNER_COUNT = 6
_OUTER_COUNT = 3
# This is in pixels.
_GRAPH_HEIGHT = 380


def listing(data: Dataset, kind: Kind, closest: Neighbors, earlier: moves.Earlier | None) -> None:
    """Draw the table of neighbors, in which a number of shared ratings links to those ratings."""

    def pair_address(neighbor_id: str) -> str:
        changes = {choices.NEIGHBORS_VIEW.name: "pair", choices.OTHER.name: neighbor_id}
        return navigation.address("neighbors", **changes)

    neighbor_table.show(data, kind, closest, earlier, pair_address)
    with widgets.secondary("download"):
        widgets.download_csv("Download list", "neighbors.csv", lambda: closest.table)


def graph(lab: Lab, kind: Kind, picked: Picked) -> None:
    """Draw the nearest neighbors and their own nearest, as two rings around the picked one."""
    edges = jobs.result(
        "two steps",
        neighbors.two_steps,
        lab.data,
        lab.model,
        kind,
        picked.subject,
        _INNER_COUNT,
        _OUTER_COUNT,
    )
    if edges.empty:
        return
    layers, lines = scenes.two_rings(lab.data, kind, picked.name, edges)
    changes = links.changes_for(kind, "neighbors")
    scene.show(
        Scene(f"The neighbors of {picked.name}", layers, "neighbors", kind, changes, lines),
        "graph",
        _GRAPH_HEIGHT,
    )
    st.caption(
        f"The {_INNER_COUNT} nearest neighbors, and {_OUTER_COUNT} neighbors of each. "
        "A thicker line means more similar. Click a point to put it in the middle."
    )


def _choose_similarities(declared: Param, implicit: bool) -> list[str]:
    """Draw a choice of several values of kNN's parameter `similarity`, and return the chosen."""
    choice = choices.SIMILARITIES
    offered = list(map(str, declared.options(implicit)))

    def parse(text: str) -> list[str]:
        if unknown := set(text.split()) - set(offered):
            raise InputError(f"'{min(unknown)}' is not on offer here.")
        return list(dict.fromkeys(text.split()))

    picked = choice.parsed(parse, lambda: offered[:_DEFAULT_SIMILARITY_COUNT])
    binding = widgets.bound(choice.name, picked, lambda names: choice.set(" ".join(names)))
    st.multiselect(
        choice.label, offered, picked, format_func=declared.caption, help=choice.help, **binding
    )
    return picked


def side_by_side(lab: Lab, kind: Kind, subject: Subject) -> None:
    """Draw a user's or item's neighbors by several similarities, and mark those in every list."""
    declared = neighbors.with_similarity(lab.model).param("similarity")
    similarities = _choose_similarities(declared, lab.data.implicit)
    if not similarities:
        return
    request = lab.data, lab.model, kind, subject, similarities, _NEIGHBORS_PER_SIMILARITY
    lists = jobs.result("side by side", neighbors.by_similarity, *request)
    position_sets = [set(listed.table.index) for listed in lists.values()]
    common = set.intersection(*position_sets)
    st.caption(
        "● marks the neighbors that are in every list."
        if common
        else "No neighbor is in every list."
    )
    names = lab.data.axis(kind).names
    for column, (similarity, listed) in zip(st.columns(len(lists)), lists.items(), strict=True):
        rows = ""
        for position, neighbor_id in zip(listed.table.index, listed.table["id"], strict=True):
            mark = "● " if position in common else ""
            rows += (
                f"<li>{mark}{links.anchor(shown_title(names[position]), kind, neighbor_id)}</li>"
            )
        heading = escape(declared.caption(similarity))
        column.html(f'<div class="short-list"><b>{heading}</b><ol>{rows}</ol></div>')
