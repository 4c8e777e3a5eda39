"""The first three steps of the walkthrough, on a small table that the visitor can change."""

from itertools import cycle
from typing import cast

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.small_table import as_data, factorize
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.registry import MODELS
from cfcore.runtime.arrays import Floats
from cfcore.text import for_markdown, plural
from cfcore.ui.common import predictions
from cfcore.ui.common import score_charts as charts
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, navigation, notices, widgets
from cfcore.ui.framework.state import Choice
from cfcore.ui.learn import charts as lesson_charts
from cfcore.ui.learn import table_editor
from cfcore.workflows.neighbors import pair
from cfcore.workflows.predict import predict
from cfcore.workflows.queries import Queries

_WHY = {
    "msd": "The mean squared difference. It wants the same numbers, so a harsh rater looks unlike a generous one.",
    "cosine": "Counts a missing rating as 0, so rating the same items matters most.",
    "pearson": "Subtracts each person's level first. So it can see an opposite taste.",
    "jaccard": "Asks only who rated what, and ignores the stars.",
}
_WAYS = {
    "plain": "center=none,combine=average",
    "weighted": "center=none,combine=weighted",
    "relative": "center=mean,combine=weighted",
}
_TITLES = {"msd": "MSD", "cosine": "Cosine", "pearson": "Pearson", "jaccard": "Jaccard"}


def _choose(choice: Choice, labels: "pd.Index[str]", default: int) -> int:
    return labels.tolist().index(
        widgets.select(choice, dict(zip(labels, labels, strict=True)), labels[default])
    )


def _has_gaps(table: pd.DataFrame) -> "pd.Series[bool]":
    """Who has both a rating to go on and one to predict."""
    return table.isna().any(axis="columns") & table.notna().any(axis="columns")


def who_is_like_me(lab: Lab) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        table = table_editor.show(lab)
    data, people = as_data(table), table.index
    with right:
        introduction = st.empty()
        with st.container(horizontal=True):
            me = _choose(choices.ME, people, int(_has_gaps(table).argmax()))
            other = _choose(choices.YOU, people, int(me == 0))

    def worked(name: str, a: int, b: int) -> WorkedSimilarity:
        return cast(
            WorkedSimilarity,
            pair(
                data, MODELS.parse(f"user_knn:similarity={name},shrinkage=0"), "user", a, b
            ).worked,
        )

    everyone = range(len(people))
    grids = {
        name: np.array(
            [
                [np.nan if a == b else worked(name, a, b).similarity for b in everyone]
                for a in everyone
            ]
        )
        for name in _WHY
    }

    def nearest(row: Floats) -> str:
        return " and ".join(people[row > np.nanmax(row) - 1e-6]) if np.nanmax(row) > 0 else "nobody"

    answers = {_TITLES[name]: nearest(grid[me]) for name, grid in grids.items()}
    agree = len(set(answers.values())) == 1
    introduction.markdown(
        "Collaborative filtering guesses what you will like from **people like you**. But what does *like* mean? "
        + (
            "Here four common answers agree on who is nearest."
            if agree
            else "Here four common answers disagree."
        )
    )
    said = (
        f"{answers['MSD']}, by all four"
        if agree
        else "; ".join(f"{who} by {name}" for name, who in answers.items())
    )
    notices.conclusion(f"Nearest to {people[me]}: {said}.")
    for place, name in zip(cycle(st.columns(4 if len(people) <= 4 else 2)), _WHY, strict=False):
        with place:
            widgets.chart(
                charts.similarity_grid(people.tolist(), grids[name], _TITLES[name]), f"{name}-grid"
            )
    if me == other:
        st.caption(
            "Nobody is their own neighbor. Compare two different people to see the formulas."
        )
    for name in _WHY if me != other else ():
        found, (words, numbers) = (
            worked(name, me, other),
            st.columns([2, 3], vertical_alignment="center"),
        )
        words.markdown(f"**{_TITLES[name]}.** {_WHY[name]}")
        with numbers:
            st.latex(rf"{found.formula} = {found.numbers} = {found.similarity:.2f}")
    notices.caption(
        f"a is {people[me]} and b is {people[other]}; A and B are the items that each rated, "
        "C the n that both did, and a bar marks a mean over C. "
        "With nothing to divide by, the similarity is 0."
    )
    navigation.link("neighbors", "Do it in full: find neighbors in real data")


def _levels(data: Dataset) -> str:
    """Why the relative rating differs from the averages, on this table."""
    means = pd.Series(data.by_user.means(np.nan), data.users.labels)
    if means.max() - means.min() < 0.005:
        return (
            "Here everyone has the same mean, but usually some raters are harsh and some generous."
        )
    return (
        f"But {means.idxmin()} is the harshest (mean {means.min():.2f}) and {means.idxmax()} the most generous "
        f"({means.max():.2f}), so their stars mean different things."
    )


def from_neighbors_to_a_rating(lab: Lab) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        table = table_editor.show(lab)
    data = as_data(table)
    with right:
        with st.container(horizontal=True):
            me = _choose(choices.ME, table.index, int(_has_gaps(table).argmax()))
            film = _choose(choices.FILM, table.columns, int(table.iloc[me].isna().argmax()))
        most = max(table.shape) - 1
        k = widgets.slider(choices.VOTERS, range(1, max(most, 4) + 1))
    query = Queries.of_user(data, me)
    found = {
        (kind, way): predict(
            data,
            MODELS.parse(f"{kind}_knn:similarity=msd,shrinkage=0,k={k},{settings}"),
            query,
            film,
        )
        for kind in ("user", "item")
        for way, settings in _WAYS.items()
    }
    plain, weighted, relative = (found["user", way].score for way in _WAYS)
    cell = f"{table.index[me]} and {table.columns[film]}"
    if found["user", "plain"].fallback:
        notices.conclusion(f"Nobody can vote on {cell}, so the prediction falls back to a mean.")
    else:
        notices.conclusion(
            f"Others predict for {cell}: {plain:.2f} by plain average, {weighted:.2f} weighted, "
            f"{relative:.2f} by relative rating."
        )
    st.markdown(
        "A **plain average** gives every neighbor the same say, and a **weighted** one trusts the nearer more. "
        f"{for_markdown(_levels(data))} "
        "The **relative rating** asks how far each rated the item above *their own* mean, and adds that to yours."
    )
    way = widgets.switch(choices.AVERAGE)
    headings = {
        "user": "User-based: similar people vote",
        "item": "Item-based: your similar items vote",
    }
    for place, (kind, heading) in zip(st.columns(2), headings.items(), strict=True):
        with place:
            st.markdown(f"**{heading}**")
            predictions.explanation(
                data, found[kind, way].explanation, True, f"{kind}-based", leads_on=False
            )
    st.caption("Each vote shows the rating behind it and its weight w, the MSD similarity.")
    navigation.link("predict", "Do it in full: explain a prediction on real data")


def two_thin_tables(lab: Lab) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        table = table_editor.show(lab)
    with right:
        st.markdown(
            "**Matrix factorization** needs no neighbors. It gives each person and each item a few numbers, "
            "the **factors**, whose products add up to about the known ratings. The same sums then fill the gaps."
        )
        factors = int(
            widgets.slider(choices.SMALL_FACTORS, range(1, min(*table.shape, 6) + 1), "1")
        )
    found, gaps = factorize(table, factors), table.isna().to_numpy()
    me = int(_has_gaps(table).argmax())
    item = int(gaps[me].argmax())
    guess = (
        f" {table.index[me]} would give {table.columns[item]} a {found.product[me, item]:.1f}."
        * bool(gaps[me, item])
    )
    notices.conclusion(
        f"With {plural(factors, 'factor')}, the known ratings are off by {found.error:.2f} (RMSE).{guess}"
    )
    widgets.chart(lesson_charts.factorization(table, found), "factorization")
    products = zip(found.people[me], found.items[:, item], strict=True)
    worked = " + ".join(rf"({person:.2f}) \cdot ({thing:.2f})" for person, thing in products)
    st.latex(rf"\hat r = p \cdot q = {worked} = {found.product[me, item]:.2f}")
    numbers, known = factors * sum(table.shape), int((~gaps).sum())
    notices.caption(
        f"That is the row of {table.index[me]} times the column of {table.columns[item]}. Orange cells were gaps. "
        f"The two thin tables hold {numbers} numbers, for {plural(known, 'known rating')}"
        + (
            ": enough to copy them, so a close fit says little about the gaps."
            if numbers >= known
            else "."
        )
    )
    navigation.link(
        "explore", "Do it in full: see what the factors of real data mean", view="factors"
    )
