"""The ratings that two users or two items share, and how their similarity follows from those."""

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.models.explanation import WorkedSimilarity
from cfcore.text import in_sentence
from cfcore.ui.common import score_charts
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.pickers import Picked
from cfcore.ui.framework import choices, jobs, links, notices, plot, widgets
from cfcore.workflows import neighbors
from cfcore.workflows.neighbors import Neighbors, Pair

_ROWS_IN_VIEW = 8
# The most characters of a name beside an axis of the chart.
_LONGEST_AXIS_NAME = 30


def pick_neighbor(data: Dataset, kind: Kind, closest: Neighbors) -> int:
    """Show a drop-down of some neighbors, and return the position of the chosen one."""
    axis = data.axis(kind)
    captions = dict(zip(closest.table["id"], axis.names[closest.table.index], strict=True))
    return axis.position(widgets.select(choices.OTHER, captions))


def show(lab: Lab, kind: Kind, picked: Picked, other: int) -> None:
    """Draw what the picked user or item shares with the one at `other`, and any formula."""
    data = lab.data
    axis = data.axis(kind)
    pair = jobs.result("pair", neighbors.pair, data, lab.model, kind, picked.subject, other)
    if pair.worked:
        _show_formula(pair.worked, kind)
    if data.implicit:
        _show_table(data, kind, pair)
        return
    title_a = f"a: {in_sentence(picked.name, _LONGEST_AXIS_NAME)}"
    title_b = f"b: {in_sentence(axis.names[other], _LONGEST_AXIS_NAME)}"
    left, right = st.columns([2, 3])
    with left:
        figure = score_charts.rating_pairs(pair.first, pair.second, title_a, title_b, data.scale)
        plot.show(figure, "shared-ratings")
    with right:
        _show_table(data, kind, pair)


def _show_table(data: Dataset, kind: Kind, pair: Pair) -> None:
    """Show a row for each entry that two users or items share, as the formula takes it."""
    shared_axis = data.items if kind == "user" else data.users
    heading = f"{len(pair.shared):,} shared {shared_axis.kind}s"
    table = pd.DataFrame({heading: shared_axis.names[pair.shared]})
    if not data.implicit:
        table = table.assign(a=pair.first, b=pair.second)
        if pair.worked:
            table = _with_formula_inputs(table, pair, pair.worked)
    ids = shared_axis.ids[pair.shared]
    links.table(table, shared_axis.kind, ids, "shared", rows=_ROWS_IN_VIEW, plain=["a", "b"])


def _with_formula_inputs(table: pd.DataFrame, pair: Pair, worked: WorkedSimilarity) -> pd.DataFrame:
    """Add to a table of shared ratings which of them count, or else their centered values."""
    if len(worked.counted) < len(pair.shared):
        is_counted = np.isin(pair.shared, worked.counted)
        return table.assign(**{f"{len(worked.counted):,} liked by both": is_counted})
    if worked.centered is None:
        return table
    a, b = worked.centered
    return table.assign(**{"a, centered": a, "b, centered": b})


def _show_formula(worked: WorkedSimilarity, kind: Kind) -> None:
    """Draw a similarity's formula with one pair's numbers, and then its shrinkage if it has any."""
    name = "raw similarity" if worked.shrinkage else "similarity"
    _show_equation(name, worked.formula, worked.numbers, worked.similarity)
    if worked.shrinkage:
        n = len(worked.counted)
        formula = r"\text{raw} \cdot \frac{n}{n + \text{shrinkage}}"
        numbers = rf"{worked.similarity:.3f} \cdot \frac{{{n}}}{{{n} + {worked.shrinkage:g}}}"
        _show_equation("similarity", formula, numbers, worked.weight)
    entries = "items" if kind == "user" else "users"
    notices.caption(
        f"{worked.summary} Here a and b are the ratings of the two {kind}s, A and B their "
        f"{entries}, and C the n {entries} that they share."
    )


def _show_equation(name: str, formula: str, numbers: str, value: float) -> None:
    """Draw "name = formula = numbers = value" from LaTeX. Unlike `st.latex`, this can wrap."""
    st.markdown(rf"$\displaystyle \text{{{name}}} = {formula} = {numbers} = {value:.3f}$")
