"""The first two steps of the walkthrough, on the editable toy table."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.catalog import DATA_SETS, load_built_in
from cfcore.data.dataset import Dataset
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.registry import MODELS
from cfcore.runtime.arrays import Floats
from cfcore.ui import choices, navigation, notices, state, widgets
from cfcore.ui.charts import scores as charts
from cfcore.ui.state import Choice
from cfcore.ui.views import predictions
from cfcore.workflows.neighbors import pair
from cfcore.workflows.predict import predict
from cfcore.workflows.queries import Queries

_WHY = {
    "msd": "The mean squared difference. It wants the same numbers, so a harsh rater looks unlike a generous one.",
    "cosine": "Counts a missing rating as 0, so rating the same films matters most. It is never negative here.",
    "pearson": "Subtracts each person's level first. It alone can see an opposite taste.",
    "jaccard": "Asks only who rated what, and ignores the stars.",
}
_WAYS = {
    "plain": "center=none,combine=average",
    "weighted": "center=none,combine=weighted",
    "relative": "center=mean,combine=weighted",
}
_TITLES = {"msd": "MSD", "cosine": "Cosine", "pearson": "Pearson", "jaccard": "Jaccard"}


def _toy_table() -> pd.DataFrame:
    return (
        load_built_in(DATA_SETS.parse("toy"))
        .to_frame()
        .pivot(index="user", columns="item", values="rating")
        .rename_axis(index=None, columns=None)
    )


@dataclass
class _Toy:
    table: pd.DataFrame = field(default_factory=_toy_table)
    resets: int = 0

    def reset(self) -> None:
        self.table, self.resets = _toy_table(), self.resets + 1


def editable_toy() -> Dataset:
    """Everyone and every film stays in the data, even with no rating left."""
    toy = state.own(_Toy)
    key = f"toy table {toy.resets}"

    def apply() -> None:
        for row, cells in st.session_state[key]["edited_rows"].items():
            for film, rating in cells.items():
                toy.table.loc[toy.table.index[int(row)], film] = np.nan if rating is None else min(max(rating, 1), 5)

    stars = {
        film: st.column_config.NumberColumn(min_value=1, max_value=5, step=0.5, format="%g")
        for film in toy.table.columns
    }
    st.data_editor(
        toy.table.copy(), key=key, on_change=apply, column_config=stars, placeholder="·", disabled=["_index"]
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Double-click a cell to change it, or delete it. Every number follows.")
        st.button("Reset", on_click=toy.reset, type="tertiary", icon=":material/undo:")
    whole, cells = load_built_in(DATA_SETS.parse("toy")), toy.table.to_numpy()
    rows, columns = np.nonzero(~np.isnan(cells))
    return replace(
        Dataset.from_positions(whole.users, whole.items, rows, columns, cells[rows, columns], None), scale=whole.scale
    )


def _choose(choice: Choice, labels: "pd.Index[str]") -> int:
    return labels.tolist().index(widgets.select(choice, dict(zip(labels, labels, strict=True))))


def who_is_like_me() -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        data = editable_toy()
    people = data.users.labels
    with right:
        st.markdown(
            "Collaborative filtering guesses what you will like from **people like you**. "
            "But what does *like* mean? Four common answers disagree."
        )
        with st.container(horizontal=True):
            me, other = _choose(choices.ME, people), _choose(choices.YOU, people)

    def worked(name: str, a: int, b: int) -> WorkedSimilarity:
        return cast(
            WorkedSimilarity, pair(data, MODELS.parse(f"user_knn:similarity={name},shrinkage=0"), "user", a, b).worked
        )

    everyone = range(len(people))
    grids = {
        name: np.array([[np.nan if a == b else worked(name, a, b).similarity for b in everyone] for a in everyone])
        for name in _WHY
    }

    def nearest(row: Floats) -> str:
        return " and ".join(people[row > np.nanmax(row) - 1e-6]) if np.nanmax(row) > 0 else "nobody"

    notices.conclusion(
        f"Nearest to {people[me]}: "
        + "; ".join(f"{nearest(grid[me])} by {_TITLES[name]}" for name, grid in grids.items())
        + "."
    )
    for place, name in zip(st.columns(4), _WHY, strict=True):
        with place:
            widgets.chart(charts.similarity_grid(people.tolist(), grids[name], _TITLES[name]), f"{name}-grid")
    if me == other:
        st.caption("Nobody is their own neighbor. Compare two different people to see the formulas.")
    for name in _WHY if me != other else ():
        found, (words, numbers) = worked(name, me, other), st.columns([2, 3], vertical_alignment="center")
        words.markdown(f"**{_TITLES[name]}.** {_WHY[name]}")
        with numbers:
            st.latex(rf"{found.formula} = {found.numbers} = {found.similarity:.2f}")
    st.caption(
        f"a is {people[me]} and b is {people[other]}; A and B are the films that each rated, "
        "C the n that both did, and a bar marks a mean over C. "
        "With nothing to divide by, the similarity is 0."
    )
    navigation.link("neighbors", "Do it in full: find neighbors in real data")


def from_neighbors_to_a_rating() -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        data = editable_toy()
    with right:
        with st.container(horizontal=True):
            me, film = _choose(choices.ME, data.users.labels), _choose(choices.FILM, data.items.labels)
        k = widgets.slider(choices.VOTERS)
    query = Queries.of_user(data, me)
    found = {
        (kind, way): predict(data, MODELS.parse(f"{kind}_knn:similarity=msd,shrinkage=0,k={k},{settings}"), query, film)
        for kind in ("user", "item")
        for way, settings in _WAYS.items()
    }
    plain, weighted, relative = (found["user", way].score for way in _WAYS)
    notices.conclusion(
        f"Others predict for {data.users.labels[me]} and {data.items.labels[film]}: {plain:.2f} by plain average, "
        f"{weighted:.2f} weighted, {relative:.2f} by relative rating."
    )
    means = pd.Series(data.by_user.means(np.nan), data.users.labels)
    st.markdown(
        "A **plain average** gives every neighbor the same say, and a **weighted** one trusts the nearer more. "
        f"But {means.idxmin()} is harsh (mean {means.min():.2f}) and {means.idxmax()} generous "
        f"({means.max():.2f}), so their stars mean different things. "
        "The **relative rating** asks how far each rated the film above *their own* mean, and adds that to yours."
    )
    way = widgets.switch(choices.AVERAGE)
    headings = {"user": "User-based: similar people vote", "item": "Item-based: your similar films vote"}
    for place, (kind, heading) in zip(st.columns(2), headings.items(), strict=True):
        with place:
            st.markdown(f"**{heading}**")
            predictions.explanation(data, found[kind, way].explanation, True, f"{kind}-based")
    st.caption("Each vote shows the rating behind it and its weight w, the MSD similarity.")
    navigation.link("predict", "Do it in full: explain a prediction on real data")
