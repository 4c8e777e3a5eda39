"""The walkthrough's step "Who is like me?", which compares four measures of similarity."""

from itertools import cycle, permutations
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.small_table import as_data
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.registry import MODELS
from cfcore.runtime.arrays import Floats
from cfcore.ui.common import score_charts
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, navigation, notices, plot
from cfcore.ui.learn import table_editor
from cfcore.workflows.neighbors import pair


class _Measure(NamedTuple):
    """The title of a similarity measure, and what sets it apart from the others."""

    title: str
    summary: str


_MEASURES = {
    "msd": _Measure(
        "MSD",
        "The mean squared difference. It wants the same numbers, "
        "so a harsh rater looks unlike a generous one.",
    ),
    "cosine": _Measure(
        "Cosine", "Counts a missing rating as 0, so rating the same items matters most."
    ),
    "pearson": _Measure(
        "Pearson", "Subtracts each person's level first. So it can see an opposite taste."
    ),
    "jaccard": _Measure("Jaccard", "Asks only who rated what, and ignores the stars."),
}
# Similarities that differ by less than this are a tie.
_TIE_TOLERANCE = 1e-6
# With up to this many people, the grids of all measures fit into one row.
_MOST_PEOPLE_FOR_ONE_ROW = 4


def show(lab: Lab) -> None:
    """Draw the step that shows who is nearest to whom in the small table, by each measure."""
    table, beside_table = table_editor.show(lab)
    data = as_data(table)
    people = table.index
    with beside_table:
        place_for_introduction = st.empty()
        with st.container(horizontal=True):
            me = table_editor.select_label(choices.ME, people, table_editor.example_person(table))
            other = table_editor.select_label(choices.YOU, people, 1 if me == 0 else 0)

    grids = {measure: _all_similarities(data, measure, len(people)) for measure in _MEASURES}
    nearest = {measure: _name_nearest(people, grid[me]) for measure, grid in grids.items()}
    all_agree = len(set(nearest.values())) == 1
    place_for_introduction.markdown(_introduction(all_agree))
    notices.conclusion(_headline(people[me], nearest, all_agree))
    _show_grids(people.tolist(), grids)
    _show_formulas(data, me, other)
    notices.caption(
        f"a is {people[me]} and b is {people[other]}; A and B are the items that each rated, "
        "C the n that both did, and a bar marks a mean over C. "
        "With nothing to divide by, the similarity is 0."
    )
    navigation.link("neighbors", "Do it in full: find neighbors in real data")


def _work_out(data: Dataset, measure: str, first: int, second: int) -> WorkedSimilarity:
    """Return the unshrunk similarity of the users at two positions, with its formula filled in."""
    spec = MODELS.parse(f"user_knn:similarity={measure},shrinkage=0")
    return cast(WorkedSimilarity, pair(data, spec, "user", first, second).worked)


def _all_similarities(data: Dataset, measure: str, person_count: int) -> Floats:
    """Return the people × people array of similarities by one measure, with NaN on its diagonal."""
    grid = np.full((person_count, person_count), np.nan)
    for first, second in permutations(range(person_count), 2):
        grid[first, second] = _work_out(data, measure, first, second).similarity
    return grid


def _name_nearest(people: "pd.Index[str]", similarities: Floats) -> str:
    """Return the names of those with the highest similarity, or "nobody" if none is above 0."""
    highest = np.nanmax(similarities)
    if highest > 0:
        return " and ".join(people[similarities > highest - _TIE_TOLERANCE])
    return "nobody"


def _introduction(all_agree: bool) -> str:
    """Return the step's opening paragraph in Markdown, which says whether the measures agree."""
    outcome = "agree on who is nearest" if all_agree else "disagree"
    return (
        "Collaborative filtering guesses what you will like from **people like you**. "
        f"But what does *like* mean? Here four common answers {outcome}."
    )


def _headline(person: str, nearest: dict[str, str], all_agree: bool) -> str:
    """Return a sentence that says who is nearest to a person.

    `nearest` maps each similarity measure to the names of the people nearest by that measure.
    """
    if all_agree:
        return f"Nearest to {person}: {nearest['msd']}, by all four."
    answers = [f"{names} by {_MEASURES[measure].title}" for measure, names in nearest.items()]
    return f"Nearest to {person}: {'; '.join(answers)}."


def _show_grids(people: list[str], grids: dict[str, Floats]) -> None:
    """Show a heat map of the similarities between all people, for each measure in `grids`.

    `grids` maps a measure's name to its people × people array.
    """
    column_count = len(grids) if len(people) <= _MOST_PEOPLE_FOR_ONE_ROW else 2
    columns = cycle(st.columns(column_count))
    for measure, grid in grids.items():
        with next(columns):
            figure = score_charts.similarity_grid(people, grid, _MEASURES[measure].title)
            plot.show(figure, f"{measure}-grid")


def _show_formulas(data: Dataset, me: int, other: int) -> None:
    """Show each measure in words, beside its formula with the ratings of two users filled in."""
    if me == other:
        st.caption(
            "Nobody is their own neighbor. Compare two different people to see the formulas."
        )
        return
    for measure, (title, summary) in _MEASURES.items():
        worked = _work_out(data, measure, me, other)
        left, right = st.columns([2, 3], vertical_alignment="center")
        with left:
            st.markdown(f"**{title}.** {summary}")
        with right:
            st.latex(rf"{worked.formula} = {worked.numbers} = {worked.similarity:.2f}")
