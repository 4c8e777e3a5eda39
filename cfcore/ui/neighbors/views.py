"""The parts of the Neighbors page."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import InputError, UnsupportedError
from cfcore.models.explanation import WorkedSimilarity
from cfcore.text import plural
from cfcore.ui.common import scenes
from cfcore.ui.common import score_charts as charts
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.neighbor_table import neighbor_table
from cfcore.ui.common.pickers import Picked
from cfcore.ui.framework import choices, jobs, links, notices, scene, widgets
from cfcore.ui.framework.scene import Scene
from cfcore.workflows import neighbors
from cfcore.workflows.neighbors import Neighbors, Subject

_USUAL_COUNT, _MOST_LISTED, _IN_CHART, _COMPARED = 40, 200, 10, 10
_NEAR, _FAR = 6, 3


def nearest(lab: Lab, kind: Kind, picked: Picked) -> Neighbors:
    """Return as many neighbors as the model uses, within a limit, or else offer kNN and halt."""
    count = min(lab.model.settings.capabilities.neighbor_count or _USUAL_COUNT, _MOST_LISTED)
    try:
        return jobs.result(
            "neighbors", neighbors.nearest, lab.data, lab.model, kind, picked.subject, count
        )
    except UnsupportedError as lacking:
        notices.info(str(lacking))
        st.button(
            f"Use {kind} kNN", type="primary", on_click=choices.MODEL.set, args=(f"{kind}_knn",)
        )
        raise jobs.HaltedError from None


def headline(data: Dataset, kind: Kind, picked: Picked, found: Neighbors) -> str:
    """The strongest neighbor may be one with a negative weight, which is not near but opposite."""
    names, is_near, whom = (
        data.axis(kind).names,
        found.table["similarity"] > 0,
        picked.name if picked.id else "you",
    )
    sentences = []
    if is_near.any():
        shared = plural(
            found.table["overlap"][is_near].iloc[0], "item" if kind == "user" else "user"
        )
        sentences.append(
            f"Nearest to {whom}: {names[found.table.index[is_near][0]]}, with {shared} in common."
        )
    if not is_near.iloc[0]:
        sentences.append(
            f"{names[found.table.index[0]]} is the opposite of {whom}, and votes in reverse."
        )
    return " ".join(sentences)


def listing(lab: Lab, kind: Kind, picked: Picked, found: Neighbors) -> None:
    """A chart of the first few, beside a table in which a tick selects one for a closer look."""
    frame, ids, (left, right) = (
        neighbor_table(lab, kind, found),
        found.table["id"],
        st.columns([4, 5]),
    )
    key = f"neighbor table {picked.id}"

    def select(shown: Any) -> None:
        for row in shown.selection.rows:
            choices.OTHER.set(ids.iloc[row])
            choices.NEIGHBORS_VIEW.set("pair")

    with left:
        lead = links.from_trace("neighbors", {kind: ids})
        widgets.chart(
            charts.neighbor_weights(frame.head(_IN_CHART), found.measure, lead), "neighbors"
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


def graph(lab: Lab, kind: Kind, picked: Picked, found: Neighbors) -> None:
    edges = jobs.result(
        "two steps", neighbors.two_steps, lab.data, lab.model, kind, picked.subject, _NEAR, _FAR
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
        f"The {_NEAR} nearest, and the {_FAR} nearest of each. Thicker lines weigh more. Click one to walk on."
    )


def closer_look(lab: Lab, kind: Kind, picked: Picked, found: Neighbors) -> None:
    data, axis = lab.data, lab.data.axis(kind)
    labels = dict(zip(found.table["id"], axis.names[found.table.index], strict=True))
    other = axis.position(widgets.select(choices.OTHER, labels, width=480))
    pair = jobs.result("pair", neighbors.pair, data, lab.model, kind, picked.subject, other)
    entries = data.items if kind == "user" else data.users
    shared = pd.DataFrame({f"{len(pair.shared):,} shared": entries.names[pair.shared]})
    if pair.worked and len(counted := pair.worked.counted) < len(pair.shared):
        shared.insert(0, f"{len(counted):,} count", np.isin(pair.shared, counted))
    if data.implicit:
        links.table(shared, entries.kind, entries.ids[pair.shared], "shared", rows=6)
    else:
        (left, right), a, b = st.columns(2), f"a: {picked.name}", f"b: {axis.names[other]}"
        with left:
            widgets.chart(
                charts.rating_pairs(pair.first, pair.second, a, b, data.scale), "shared-ratings"
            )
        with right:
            headings = {
                name: st.column_config.NumberColumn(title, width=120)
                for name, title in (("a", a), ("b", b))
            }
            rated = shared.assign(a=pair.first, b=pair.second)
            links.table(
                rated, entries.kind, entries.ids[pair.shared], "shared", rows=8, columns=headings
            )
    if pair.worked:
        _formula(pair.worked)


def _formula(worked: WorkedSimilarity) -> None:
    st.latex(rf"s = {worked.formula} = {worked.numbers} = {worked.similarity:.3f}")
    if worked.shrinkage:
        n = len(worked.counted)
        st.latex(
            rf"w = s \cdot \frac{{n}}{{n + \text{{shrinkage}}}} = {worked.similarity:.3f} \cdot "
            rf"\frac{{{n}}}{{{n} + {worked.shrinkage:g}}} = {worked.weight:.3f}"
        )
    st.caption(
        f"{worked.summary} A and B are the two profiles, a and b their values, and C the n entries in both."
    )


def side_by_side(lab: Lab, kind: Kind, subject: Subject) -> None:
    declared, choice = (
        neighbors.with_similarity(lab.model).param("similarity"),
        choices.SIMILARITIES,
    )
    offered = list(map(str, declared.options(lab.data.implicit)))

    def parse(text: str) -> list[str]:
        if unknown := set(text.split()) - set(offered):
            raise InputError(f"'{min(unknown)}' is not on offer here.")
        return list(dict.fromkeys(text.split()))

    picked = choice.parsed(parse, lambda: offered[:4])
    binding = widgets.bound(choice.name, picked, lambda names: choice.set(" ".join(names)))
    st.multiselect(
        choice.label, offered, picked, format_func=declared.caption, help=choice.help, **binding
    )
    if not picked:
        return
    found = jobs.result(
        "side by side",
        neighbors.by_similarity,
        lab.data,
        lab.model,
        kind,
        subject,
        picked,
        _COMPARED,
    )
    common, names = (
        set.intersection(*(set(each.table.index) for each in found.values())),
        lab.data.axis(kind).names,
    )
    st.caption(
        f"● marks the {len(common)} in every list." if common else "No neighbor is in every list."
    )
    for place, (name, each) in zip(st.columns(len(found)), found.items(), strict=True):
        rows = "".join(
            f"<li>{'● ' * (at in common)}{links.anchor(names[at], kind, id)}</li>"
            for at, id in zip(each.table.index, each.table["id"], strict=True)
        )
        place.html(
            f'<div class="short-list"><b>{escape(declared.caption(name))}</b><ol>{rows}</ol></div>'
        )
