"""The walkthrough's step "Votes to a rating", which turns neighbors' ratings into a prediction."""

import pandas as pd
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.exploring.small_table import as_data
from cfcore.models.registry import MODELS
from cfcore.text import for_markdown
from cfcore.ui.common import predictions
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, navigation, notices, widgets
from cfcore.ui.learn import table_editor
from cfcore.workflows.predict import Prediction, predict
from cfcore.workflows.queries import Queries

# The settings of kNN for each way to average the votes.
_AVERAGES = {
    "plain": "center=none,combine=average",
    "weighted": "center=none,combine=weighted",
    "relative": "center=mean,combine=weighted",
}
_HEADINGS: dict[Kind, str] = {
    "user": "User-based: similar people vote",
    "item": "Item-based: your similar items vote",
}
# The slider for the number of voters goes at least this far, however small the table is.
_SHORTEST_SLIDER = 4
# Mean ratings that differ by less than this count as equal, since they show with two decimals.
_EQUAL_MEANS_TOLERANCE = 0.005


def show(lab: Lab) -> None:
    """Draw the step that predicts one cell of the small table from the votes of its neighbors."""
    table, beside_table = table_editor.show(lab)
    data = as_data(table)
    with beside_table:
        me, item, voter_count = _choose_cell_and_voters(table)
    by_kind = {kind: _predict_each_way(data, kind, me, item, voter_count) for kind in _HEADINGS}

    notices.conclusion(_headline(f"{table.index[me]} and {table.columns[item]}", by_kind["user"]))
    st.markdown(
        "A **plain average** gives every neighbor the same say, and a **weighted** one trusts the "
        f"nearer more. {for_markdown(_describe_means(data))} The **relative rating** asks how far "
        "each rated the item above *their own* mean, and adds that to yours."
    )
    average = widgets.switch(choices.AVERAGE)
    for column, (kind, heading) in zip(st.columns(2), _HEADINGS.items(), strict=True):
        with column:
            st.markdown(f"**{heading}**")
            explanation = by_kind[kind][average].explanation
            predictions.explanation(data, explanation, True, f"{kind}-based", has_links=False)
    st.caption("Each vote shows the rating behind it and its weight w, the MSD similarity.")
    navigation.link("predict", "Do it in full: explain a prediction on real data")


def _choose_cell_and_voters(table: pd.DataFrame) -> tuple[int, int, int]:
    """Show the step's controls, and return the row and the column to predict, and how many vote."""
    with st.container(horizontal=True):
        default_row = table_editor.example_person(table)
        row = table_editor.select_label(choices.ME, table.index, default_row)
        default_column = table_editor.first_gap(table, row)
        column = table_editor.select_label(choices.FILM, table.columns, default_column)
    most_neighbors = max(table.shape) - 1
    last_step = max(most_neighbors, _SHORTEST_SLIDER)
    voter_count = int(widgets.slider(choices.VOTERS, range(1, last_step + 1)))
    return row, column, voter_count


def _predict_each_way(
    data: Dataset, kind: Kind, user: int, item: int, voter_count: int
) -> dict[str, Prediction]:
    """Return {way to average the votes: kNN's prediction of a user's rating for an item}.

    `kind` says whether similar users vote, or the user's own similar items.
    """
    query = Queries.of_user(data, user)
    by_average = {}
    for average, settings in _AVERAGES.items():
        spec = MODELS.parse(f"{kind}_knn:similarity=msd,shrinkage=0,k={voter_count},{settings}")
        by_average[average] = predict(data, spec, query, item)
    return by_average


def _headline(cell_name: str, by_average: dict[str, Prediction]) -> str:
    """Return a sentence with a cell's prediction by each average, or one that nobody votes."""
    if by_average["plain"].fallback:
        return f"Nobody can vote on {cell_name}, so the prediction falls back to a mean."
    return (
        f"Others predict for {cell_name}: {by_average['plain'].score:.2f} by plain average, "
        f"{by_average['weighted'].score:.2f} weighted, "
        f"{by_average['relative'].score:.2f} by relative rating."
    )


def _describe_means(data: Dataset) -> str:
    """Return a sentence on the harshest and the most generous rater, if the means differ."""
    means = pd.Series(data.by_user.means(float("nan")), data.users.labels)
    if means.max() - means.min() < _EQUAL_MEANS_TOLERANCE:
        return (
            "Here everyone has the same mean, but usually some raters are harsh and some generous."
        )
    return (
        f"But {means.idxmin()} is the harshest (mean {means.min():.2f}) and {means.idxmax()} the "
        f"most generous ({means.max():.2f}), so their stars mean different things."
    )
