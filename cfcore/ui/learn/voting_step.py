"""The step "Predicting a rating", which turns neighbors' ratings into a prediction."""

from typing import NamedTuple, cast

import pandas as pd
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.exploring.small_table import as_data
from cfcore.models.explanation import Votes
from cfcore.models.registry import MODELS
from cfcore.ui.framework import choices, notices, widgets
from cfcore.ui.learn import layout, measures, table_editor
from cfcore.ui.learn.measures import Measure
from cfcore.workflows.predict import Prediction, predict
from cfcore.workflows.queries import Queries

# The settings of kNN for each way to average the votes.
_AVERAGES = {
    "plain": "center=none,combine=average",
    "weighted": "center=none,combine=weighted",
    "relative": "center=mean,combine=weighted",
}
# The choice of k goes at least this far, however small the table is.
_ALWAYS_OFFERED_K = 4


class _Question(NamedTuple):
    """What is predicted, and how.

    Attributes:
        user: The row of the cell to predict.
        item: Its column.
        kind: Whether similar users vote, or the user's own similar items.
        measure: How those are compared.
        k: How many of them vote at most.
        average: The name of the way to average whose working is shown.
    """

    user: int
    item: int
    kind: Kind
    measure: Measure
    k: int
    average: str


def show() -> layout.Link:
    """Draw the step that predicts one cell of the small table from the votes of its neighbors."""
    table = table_editor.current()
    data = as_data(table)
    with layout.introduce(
        "To fill a gap, the **k nearest neighbors** (kNN) vote with their ratings: similar people, "
        "or similar items that the person rated. A **plain** average counts all alike, and a "
        "**weighted** one counts the more similar more. **Mean-centering** also evens out harsh "
        "and generous raters: it averages how far each rating is from that neighbor's mean."
    ):
        question = _ask(table, data)
    by_average = {average: _predict(data, question, average) for average in _AVERAGES}
    notices.finding(_finding(table, question, by_average))
    left, right = layout.panels()
    with left:
        table_editor.show(table)
    with right:
        _show_working(data, by_average[question.average], question.average == "relative")
    model = f"{question.kind}_knn:{question.measure.settings},{_AVERAGES[question.average]}"
    return layout.Link("Explain a prediction on MovieLens", "predict", {"model": model})


def _ask(table: pd.DataFrame, data: Dataset) -> _Question:
    """Show the step's controls, and return what they say. `data` is the table as a data set."""
    first, second, third = layout.controls(3)
    with first:
        user = table_editor.select_label(
            choices.ME, table.index, table_editor.example_person(table)
        )
    with second:
        item = table_editor.select_label(
            choices.FILM, table.columns, table_editor.first_gap(table, user)
        )
    with third:
        measure = measures.choose(measures.offered(data))
    first, second, third = layout.controls(3)
    with first:
        kind = cast(Kind, widgets.select(choices.VOTER_KIND, choices.VOTER_KIND.options))
    with second:
        largest_k = max(max(table.shape) - 1, _ALWAYS_OFFERED_K)
        k = int(widgets.select(choices.VOTERS, {str(k): str(k) for k in range(1, largest_k + 1)}))
    with third:
        average = widgets.select(choices.AVERAGE, choices.AVERAGE.options)
    return _Question(user, item, kind, measure, k, average)


def _predict(data: Dataset, question: _Question, average: str) -> Prediction:
    """Return kNN's answer to the question, by the way to average that has this name."""
    settings = f"{question.measure.settings},shrinkage=0,k={question.k},{_AVERAGES[average]}"
    spec = MODELS.parse(f"{question.kind}_knn:{settings}")
    return predict(data, spec, Queries.of_user(data, question.user), question.item)


def _finding(table: pd.DataFrame, question: _Question, by_average: dict[str, Prediction]) -> str:
    """Return a sentence with the prediction by each average, or one that says nobody votes."""
    person = layout.isolated(table.index[question.user])
    item = layout.isolated(table.columns[question.item])
    if by_average["plain"].fallback:
        return f"No neighbor can vote on what {person} would give {item}, so a mean stands in."
    return (
        f"{person} would give {item} a {by_average['plain'].prediction:.2f} by the plain "
        f"average, {by_average['weighted'].prediction:.2f} by the weighted one, "
        f"and {by_average['relative'].prediction:.2f} after mean-centering."
    )


def _show_working(data: Dataset, prediction: Prediction, is_centered: bool) -> None:
    """Show the votes behind a prediction and its formula, or else why there are none."""
    explanation = prediction.explanation
    if explanation.fallback:
        (stand_in,) = explanation.start
        notices.info(f"{explanation.fallback} {stand_in}: {prediction.prediction:.2f}.")
        return
    _show_votes(cast(Votes, explanation.votes), is_centered)
    st.latex(rf"{explanation.formula} = {explanation.worked} = {prediction.score:.2f}")
    low, high = data.scale
    if not low <= round(prediction.score, 2) <= high:
        st.caption(f"That is outside the scale, so the prediction is {prediction.prediction:g}.")


def _show_votes(votes: Votes, is_centered: bool) -> None:
    """Show a table of the voters. If their ratings are centered, it also has their means."""
    columns = {"Similarity w": votes.weights, "Rating r": votes.ratings}
    if is_centered:
        columns["Mean"] = votes.ratings - votes.deviations
        columns["Rating − mean"] = votes.deviations
    rows = [
        [name, *(f"{values[index]:z.2f}" for values in columns.values())]
        for index, name in enumerate(votes.axis.labels[votes.positions])
    ]
    layout.table(["Neighbor", *columns], rows)
