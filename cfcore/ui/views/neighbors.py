"""The parts of the Neighbors page."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import InputError
from cfcore.models.base import Incomparable
from cfcore.models.knn.pair import Pair, compare
from cfcore.models.knn.settings import Knn
from cfcore.models.knn.similarity import MEASURES, Similarity
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.ui import notices, state, widgets
from cfcore.ui.charts import scores as charts
from cfcore.ui.lab import Lab

_MOST_LISTED, _IN_CHART, _COMPARED = 200, 10, 10


def names(data: Dataset, kind: Kind, positions: object) -> list[str]:
    return data.axis(kind).names[np.asarray(positions, int)].tolist()


def similarity_of(spec: ModelSpec) -> Knn:
    """The model's own neighborhood settings, or the default ones where it has none."""
    settings = spec.settings if isinstance(spec.settings, Knn) else MODELS["item_knn"].spec(spec.implicit).settings
    assert isinstance(settings, Knn)
    return settings


def nearest(lab: Lab, kind: Kind, position: int) -> tuple[pd.DataFrame, Knn | None]:
    """The neighbors, and the similarity behind them unless they are the model's own notion."""
    knn = similarity_of(lab.model)
    count = min(knn.k or _MOST_LISTED, _MOST_LISTED)

    def find() -> tuple[pd.DataFrame, Knn | None]:
        if not isinstance(lab.model.settings, Knn):
            with suppress(Incomparable):
                return lab.model.settings.fit(lab.data).neighbors(kind, position, count), None
        return knn.fit(lab.data).neighbors(kind, position, count), knn

    return lab.compute("neighbors", (lab.model, kind, position), find)


def listing(lab: Lab, kind: Kind, found: pd.DataFrame, knn: Knn | None) -> None:
    """A chart of the first few, beside a table in which a click selects one."""
    has_factors = "factors" in lab.model.settings.params()
    measure = (
        f"{MEASURES[knn.similarity].title} similarity"
        if knn
        else "Cosine in factor space"
        if has_factors
        else "Learned weight"
    )
    if knn and not isinstance(lab.model.settings, Knn):
        notices.caption(f"{lab.model.method.title} does not compare {kind}s, so these are the neighbors by {measure}.")
    labels, key = names(lab.data, kind, found.index), "neighbor table"
    left, right = st.columns(2)
    with left:
        widgets.chart(charts.neighbor_weights(labels[:_IN_CHART], found.head(_IN_CHART), measure), "neighbors")

    def select() -> None:
        for row in st.session_state[key].selection.rows:
            state.put("other", lab.data.axis(kind).ids[found.index[row]])
            state.put("show", "pair")

    with right:
        frame = found.rename(columns=str.title).reset_index(drop=True)
        frame.insert(0, "Neighbor", pd.Series(labels))
        narrow = {"Neighbor": st.column_config.TextColumn(width=170)}
        widgets.table(
            frame if knn else frame.drop(columns="Weight"),
            key=key,
            on_select=select,
            selection_mode="single-row",
            columns=narrow,
        )


def closer_look(lab: Lab, kind: Kind, position: int, found: pd.DataFrame, knn: Knn | None) -> None:
    data, ids = lab.data, lab.data.axis(kind).ids[found.index.to_numpy()].tolist()
    labels = dict(zip(ids, names(data, kind, found.index), strict=True))
    # A neighbor that other settings no longer list is no fault, so the first takes its place in silence.
    other_id = state.get("other") if state.get("other") in labels else ids[0]
    widgets.dropdown(
        "Look closer at",
        "other",
        labels,
        other_id,
        partial(state.put, "other"),
        help="Or tick a row in the table of the nearest.",
        width=480,
    )
    other = data.axis(kind).position(other_id)
    pair = compare((knn or similarity_of(lab.model)).comparison(data, kind), position, other)
    own_name, other_name = names(data, kind, [position, other])
    shared = pd.DataFrame(
        {f"{len(pair.shared):,} shared": names(data, "item" if kind == "user" else "user", pair.shared)}
    )
    if data.implicit:
        widgets.table(shared, rows=6)
    else:
        _shared_ratings(data, pair, shared, own_name, other_name)
    if knn:
        formula(pair, knn, knn.shrinkage_on(data))


def _shared_ratings(data: Dataset, pair: Pair, shared: pd.DataFrame, own_name: str, other_name: str) -> None:
    left, right = st.columns(2)
    with left:
        widgets.chart(
            charts.rating_pairs(pair.mine, pair.theirs, f"a: {own_name}", f"b: {other_name}", data.scale),
            "shared-ratings",
        )
    with right:
        named = {"a": f"a: {own_name}", "b": f"b: {other_name}"}
        headings = {name: st.column_config.NumberColumn(title, width=120) for name, title in named.items()}
        widgets.table(shared.assign(a=pair.mine, b=pair.theirs), rows=8, columns=headings)


def formula(pair: Pair, similarity: Similarity, shrinkage: float) -> None:
    st.latex(rf"s = {pair.formula} = {pair.numbers} = {pair.similarity:.3f}")
    if shrinkage:
        n = pair.overlap
        st.latex(
            rf"w = s \cdot \frac{{n}}{{n + \text{{shrinkage}}}} = {pair.similarity:.3f} \cdot "
            rf"\frac{{{n}}}{{{n} + {shrinkage:g}}} = {pair.weight:.3f}"
        )
    summary = MEASURES[similarity.similarity].summary
    st.caption(f"{summary} A and B are the two profiles, a and b their values, and C the n entries that both have.")


def side_by_side(lab: Lab, kind: Kind, position: int) -> None:
    knn = similarity_of(lab.model)
    offered = [str(name) for name in knn.params()["similarity"].options(lab.data.implicit)]

    def parse(text: str) -> list[str]:
        if unknown := set(text.split()) - set(offered):
            raise InputError(f"'{min(unknown)}' is not on offer here.")
        return list(dict.fromkeys(text.split()))

    picked = state.parsed("similarities", parse, lambda: offered[:4])
    binding = widgets.bound("similarities", picked, lambda names: state.put("similarities", " ".join(names)))
    st.multiselect(
        "Similarities",
        offered,
        picked,
        format_func=lambda name: MEASURES[name].title,
        help="Each uses the sidebar's shrinkage.",
        **binding,
    )
    if not picked:
        return

    def find() -> dict[str, pd.Index]:
        return {
            name: replace(knn, similarity=name).comparison(lab.data, kind).neighbors(position, _COMPARED).index
            for name in picked
        }

    lists = lab.compute("side by side", (knn, kind, position, *picked), find)
    common = set.intersection(*map(set, lists.values()))
    st.caption(f"● marks the {len(common)} in every list." if common else "No neighbor is in every list.")
    columns = {
        MEASURES[name].title: pd.Series(
            [
                f"● {label}" if at in common else label
                for at, label in zip(found, names(lab.data, kind, found), strict=True)
            ],
            dtype="str",
        )
        for name, found in lists.items()
    }
    widths = {title: st.column_config.TextColumn(width=150) for title in columns}
    widgets.table(pd.DataFrame(columns).fillna(""), columns=widths)
