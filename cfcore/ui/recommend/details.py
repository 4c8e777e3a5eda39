"""The expanders under the lists of the Recommend page."""

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.models.explanation import Explanation
from cfcore.ui.common import predictions
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.neighbor_table import neighbor_table
from cfcore.ui.framework import jobs, links, widgets
from cfcore.workflows.neighbors import like_minded
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import Recommendations

_SIMILAR_USER_COUNT = 10
_TABLE_COLUMNS = [
    "model",
    "rank",
    "item",
    "label",
    "segment",
    "score",
    "prediction",
    "repeat",
    "reason",
]


def show_explanation(data: Dataset, lists: list[Recommendations]) -> None:
    """Show an expander in which any entry of the lists can be picked, to see its score's terms."""
    expander = widgets.detail("Why this item?")
    if not expander.open:
        return
    entries = _explanations_by_caption(lists)
    with expander:
        caption = st.selectbox("Recommendation", list(entries), help="Its score, term by term.")
        if caption:
            explanation, is_rating = entries[caption]
            predictions.explanation(data, explanation, is_rating, "why")


def _explanations_by_caption(lists: list[Recommendations]) -> dict[str, tuple[Explanation, bool]]:
    """Return each entry's explanation, and whether its score is a predicted rating.

    The keys name the model, the rank and the item, as in "PureSVD, 1. Heat".
    """
    entries = {}
    for recommendations in lists:
        spec = recommendations.spec
        is_rating = spec.settings.predicts_ratings and not recommendations.fallback
        explained = zip(recommendations.table["label"], recommendations.explanations, strict=True)
        for rank, (label, explanation) in enumerate(explained, start=1):
            entries[f"{spec.title}, {rank}. {label}"] = (explanation, is_rating)
    return entries


def show_similar_users(lab: Lab, query: Queries) -> None:
    """Show an expander with a table of the users whose taste is nearest to a history."""
    expander = widgets.detail("Users with a similar taste")
    if not expander.open:
        return
    with expander:
        neighbors = jobs.result(
            "like minded", like_minded, lab.data, lab.model, query, _SIMILAR_USER_COUNT
        )
        if neighbors.table.empty:
            st.caption("Nobody yet. It takes a few ratings, and not all alike.")
            return
        st.caption(f"By {neighbors.measure}.")
        table = neighbor_table(lab, "user", neighbors)
        links.table(table, "user", neighbors.table["id"], "like minded")


def show_table(lists: list[Recommendations]) -> None:
    """Show an expander with all the lists in one table, and a button that downloads it."""
    with st.expander("The lists as a table"):
        table = _as_one_table(lists)
        links.table(table, "item", table["item"], "lists")
        widgets.download_csv("Lists", "lists.csv", lambda: table)


def _as_one_table(lists: list[Recommendations]) -> pd.DataFrame:
    """Return a table with a row for each entry of each list, which names its model and its rank."""
    tables = []
    for recommendations in lists:
        ranks = np.arange(len(recommendations.table)) + 1
        tables.append(recommendations.table.assign(model=recommendations.spec.text, rank=ranks))
    all_entries = pd.concat(tables, ignore_index=True)
    return all_entries.rename(columns={"id": "item"})[_TABLE_COLUMNS]
