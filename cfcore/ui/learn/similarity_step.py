"""The step "Similarity", which compares the people of the small table by several measures."""

from collections import defaultdict
from typing import cast

import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.small_table import as_data
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.registry import MODELS
from cfcore.ui.framework import choices, notices
from cfcore.ui.learn import layout, measures, table_editor
from cfcore.ui.learn.layout import Cell
from cfcore.ui.learn.measures import Measure
from cfcore.workflows.neighbors import pair

# Similarities that differ by less than this are a tie.
_TIE_TOLERANCE = 1e-6
# If more people than this tie, the heading counts them instead of naming them.
_MOST_NAMED = 2


def show() -> layout.Link:
    """Draw the step that shows who is most similar to one person, by each measure."""
    table = table_editor.current()
    data = as_data(table)
    people = table.index
    offered = measures.offered(data)
    controls = layout.introduce(
        "Collaborative filtering predicts what you will like from the ratings of people like you, "
        "your **neighbors**. A **similarity** turns two rows of ratings into one number. "
        "There are several, and they need not agree."
    )
    with controls:
        first, second, third = layout.controls(3)
    with first:
        me = table_editor.select_label(choices.ME, people, table_editor.example_person(table))
    with second:
        others = people.delete(me)
        other_name = others[table_editor.select_label(choices.YOU, others, 0)]
    with third:
        measure = measures.choose(offered)

    similarities = _similarities_to(data, people, me, list(offered.values()))
    is_nearest = (similarities > similarities.max() - _TIE_TOLERANCE) & (similarities > 0)
    notices.finding(_finding(people[me], is_nearest))
    left, right = layout.panels()
    with left:
        table_editor.show(table)
    with right:
        _show_similarities(people[me], similarities, is_nearest)
        worked = _work_out(data, measure, me, people.tolist().index(other_name))
        st.latex(rf"{worked.formula} = {worked.numbers} = {worked.similarity:z.2f}")
        notices.caption(
            f"{layout.isolated(people[me])} is a, and {layout.isolated(other_name)} is b. "
            f"{measure.summary}"
        )
    return layout.Link("Compare the similarities on MovieLens", "neighbors", {"show": "compare"})


def _work_out(data: Dataset, measure: Measure, first: int, second: int) -> WorkedSimilarity:
    """Return the unshrunk similarity of the users at two positions, with its formula filled in."""
    spec = MODELS.parse(f"user_knn:{measure.settings},shrinkage=0")
    return cast(WorkedSimilarity, pair(data, spec, "user", first, second).worked)


def _similarities_to(
    data: Dataset, people: "pd.Index[str]", me: int, offered: list[Measure]
) -> pd.DataFrame:
    """Return the similarities to the person at position `me`, as other people × measures."""
    rows = [
        [_work_out(data, measure, me, other).similarity for measure in offered]
        for other in range(len(people))
        if other != me
    ]
    return pd.DataFrame(rows, people.delete(me), [measure.title for measure in offered])


def _finding(person: str, is_nearest: pd.DataFrame) -> str:
    """Say who is most similar to a person. `is_nearest` marks them, as other people × measures."""
    titles_by_answer = defaultdict(list)
    for title in is_nearest.columns:
        names = [layout.isolated(name) for name in is_nearest.index[is_nearest[title]]]
        answer = " and ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} people"
        titles_by_answer[answer or "nobody"].append(title)
    if len(titles_by_answer) == 1:
        answers = [f"{answer}, by every measure" for answer in titles_by_answer]
    else:
        answers = [f"{name} by {', '.join(titles)}" for name, titles in titles_by_answer.items()]
    return f"Most similar to {layout.isolated(person)}: {'; '.join(answers)}."


def _show_similarities(person: str, similarities: pd.DataFrame, is_nearest: pd.DataFrame) -> None:
    """Show a table of the `similarities` to a person, in which the nearest people are marked."""
    rows = []
    for name, values, marks in zip(
        similarities.index, similarities.to_numpy(), is_nearest.to_numpy(), strict=True
    ):
        cells = [
            Cell(f"{value:z.2f}", "marked" if is_marked else "")
            for value, is_marked in zip(values, marks, strict=True)
        ]
        rows.append([name, *cells])
    layout.table([f"Similarity to {layout.isolated(person)}", *similarities.columns], rows)
