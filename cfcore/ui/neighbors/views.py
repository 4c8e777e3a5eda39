"""The parts of the Neighbors page."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import InputError, UnsupportedError
from cfcore.models.explanation import WorkedSimilarity
from cfcore.params import Param
from cfcore.text import plural
from cfcore.ui.common import scenes
from cfcore.ui.common import score_charts as charts
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.neighbor_table import neighbor_table
from cfcore.ui.common.pickers import Picked
from cfcore.ui.framework import choices, jobs, links, notices, plot, scene, widgets
from cfcore.ui.framework.scene import Scene
from cfcore.workflows import neighbors
from cfcore.workflows.neighbors import Neighbors, Subject

# The neighbors to list for a model that does not count them. It is kNN's default.
_USUAL_COUNT = 40
_MOST_LISTED = 200  # The neighbors in the table, however many the model uses.
_IN_CHART = 10  # The neighbors that get a bar.
_COMPARED = 10  # The neighbors under each similarity, side by side.
_FIRST_SIMILARITIES = 4  # The similarities that are compared until others are chosen.
_INNER_RING = 6  # The neighbors in the graph.
_OUTER_RING = 3  # The further neighbors of each of those.


def nearest(lab: Lab, kind: Kind, picked: Picked) -> Neighbors:
    """Return as many neighbors as the model uses, within a limit, or else offer kNN and halt."""
    count = min(lab.model.settings.capabilities.neighbor_count or _USUAL_COUNT, _MOST_LISTED)
    try:
        return jobs.result(
            "neighbors", neighbors.nearest, lab.data, lab.model, kind, picked.subject, count
        )
    except UnsupportedError as refusal:
        notices.info(str(refusal))
        st.button(
            f"Use {kind} kNN", type="primary", on_click=choices.MODEL.set, args=(f"{kind}_knn",)
        )
        raise jobs.HaltedError from None


def headline(data: Dataset, kind: Kind, picked: Picked, closest: Neighbors) -> str:
    """Return a sentence that names the nearest neighbor, and one for a stronger opposite.

    The first in the table may have a negative weight, and then it is not near but opposite.
    """
    names = data.axis(kind).names
    whom = picked.name if picked.id else "you"
    is_near = closest.table["similarity"] > 0
    near = closest.table[is_near]
    sentences = []
    if len(near):
        shared = plural(near["overlap"].iloc[0], "item" if kind == "user" else "user")
        sentences.append(f"Nearest to {whom}: {names[near.index[0]]}, with {shared} in common.")
    if not is_near.iloc[0]:
        opposite = names[closest.table.index[0]]
        sentences.append(f"{opposite} is the opposite of {whom}, and votes in reverse.")
    return " ".join(sentences)


def listing(lab: Lab, kind: Kind, picked: Picked, closest: Neighbors) -> None:
    """Draw a chart of the first few neighbors, and a table in which a tick opens a closer look."""
    frame = neighbor_table(lab, kind, closest)
    ids = closest.table["id"]
    left, right = st.columns([4, 5])
    key = f"neighbor table {picked.id}"

    def select(shown: Any) -> None:
        for row in shown.selection.rows:
            choices.OTHER.set(ids.iloc[row])
            choices.NEIGHBORS_VIEW.set("pair")

    with left:
        link = links.from_trace("neighbors", {kind: ids})
        plot.show(
            charts.neighbor_weights(frame.head(_IN_CHART), closest.measure, link), "neighbors"
        )
    with right:
        narrow = {"Neighbor": st.column_config.TextColumn(width=190)}
        links.table(
            frame,
            kind,
            ids,
            "neighbors",
            key=key,
            on_select=widgets.callback(key, select),
            selection_mode="single-row",
            columns=narrow,
        )


def graph(lab: Lab, kind: Kind, picked: Picked, closest: Neighbors) -> None:
    """Draw the nearest neighbors and their own nearest, as two rings around the picked one."""
    edges = jobs.result(
        "two steps",
        neighbors.two_steps,
        lab.data,
        lab.model,
        kind,
        picked.subject,
        _INNER_RING,
        _OUTER_RING,
    )
    if edges.empty:
        return
    layers, lines = scenes.two_rings(lab.data, kind, picked.name, edges)
    changes = links.changes_for(kind, "neighbors")
    scene.show(
        Scene(f"The neighbors of {picked.name}", layers, "neighbors", kind, changes, lines),
        "graph",
        400,
    )
    st.caption(
        f"The {_INNER_RING} nearest, and the {_OUTER_RING} nearest of each. "
        "Thicker lines weigh more. Click one to walk on."
    )


def closer_look(lab: Lab, kind: Kind, picked: Picked, closest: Neighbors) -> None:
    """Draw what the picked user or item shares with one chosen neighbor, and any formula."""
    data = lab.data
    axis = data.axis(kind)
    labels = dict(zip(closest.table["id"], axis.names[closest.table.index], strict=True))
    other = axis.position(widgets.select(choices.OTHER, labels, width=480))
    pair = jobs.result("pair", neighbors.pair, data, lab.model, kind, picked.subject, other)

    shared_axis = data.items if kind == "user" else data.users
    shared_ids = shared_axis.ids[pair.shared]
    shared = pd.DataFrame({f"{len(pair.shared):,} shared": shared_axis.names[pair.shared]})
    if pair.worked and len(pair.worked.counted) < len(pair.shared):
        counted = pair.worked.counted
        shared.insert(0, f"{len(counted):,} count", np.isin(pair.shared, counted))
    if data.implicit:
        links.table(shared, shared_axis.kind, shared_ids, "shared", rows=6)
    else:
        title_a = f"a: {picked.name}"
        title_b = f"b: {axis.names[other]}"
        left, right = st.columns(2)
        with left:
            figure = charts.rating_pairs(pair.first, pair.second, title_a, title_b, data.scale)
            plot.show(figure, "shared-ratings")
        with right:
            headings = {
                "a": st.column_config.NumberColumn(title_a, width=120),
                "b": st.column_config.NumberColumn(title_b, width=120),
            }
            rated = shared.assign(a=pair.first, b=pair.second)
            links.table(rated, shared_axis.kind, shared_ids, "shared", rows=8, columns=headings)
    if pair.worked:
        _formula(pair.worked)


def _formula(worked: WorkedSimilarity) -> None:
    """Draw a similarity's formula with one pair's numbers, and then its shrinkage if it has any."""
    st.latex(rf"s = {worked.formula} = {worked.numbers} = {worked.similarity:.3f}")
    if worked.shrinkage:
        n = len(worked.counted)
        st.latex(
            rf"w = s \cdot \frac{{n}}{{n + \text{{shrinkage}}}} = {worked.similarity:.3f} \cdot "
            rf"\frac{{{n}}}{{{n} + {worked.shrinkage:g}}} = {worked.weight:.3f}"
        )
    st.caption(
        f"{worked.summary} A and B are the two profiles, a and b their values, "
        "and C the n entries in both."
    )


def _choose_similarities(declared: Param, implicit: bool) -> list[str]:
    """Draw a choice of several values of kNN's parameter `similarity`, and return the chosen."""
    choice = choices.SIMILARITIES
    offered = list(map(str, declared.options(implicit)))

    def parse(text: str) -> list[str]:
        if unknown := set(text.split()) - set(offered):
            raise InputError(f"'{min(unknown)}' is not on offer here.")
        return list(dict.fromkeys(text.split()))

    picked = choice.parsed(parse, lambda: offered[:_FIRST_SIMILARITIES])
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
    request = lab.data, lab.model, kind, subject, similarities, _COMPARED
    lists = jobs.result("side by side", neighbors.by_similarity, *request)
    position_sets = [set(listed.table.index) for listed in lists.values()]
    common = set.intersection(*position_sets)
    st.caption(
        f"● marks the {len(common)} in every list." if common else "No neighbor is in every list."
    )
    names = lab.data.axis(kind).names
    for column, (similarity, listed) in zip(st.columns(len(lists)), lists.items(), strict=True):
        rows = ""
        for position, neighbor_id in zip(listed.table.index, listed.table["id"], strict=True):
            mark = "● " if position in common else ""
            rows += f"<li>{mark}{links.anchor(names[position], kind, neighbor_id)}</li>"
        heading = escape(declared.caption(similarity))
        column.html(f'<div class="short-list"><b>{heading}</b><ol>{rows}</ol></div>')
