"""What the Recommend page offers below its lists: one score's terms, similar users and a file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.text import in_sentence
from cfcore.ui.common import neighbor_table, predictions
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import jobs, notices, widgets
from cfcore.ui.framework.choices import EXPLAINED
from cfcore.ui.recommend.columns import Column
from cfcore.workflows.neighbors import like_minded
from cfcore.workflows.queries import Queries

_SIMILAR_USER_COUNT = 10
_FILE_COLUMNS = [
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


def show_explanation(data: Dataset, columns: Sequence[Column]) -> None:
    """Show a drop-down of all entries of the lists, and the terms of the chosen one's score."""
    captions = {"": "Pick an entry"}
    entries = {}
    for column in columns:
        for place, item in enumerate(column.top.table.index):
            key = f"{column.choice.name} {data.items.ids[item]}"
            captions[key] = f"{column.name}, {place + 1}. {in_sentence(data.items.names[item])}"
            entries[key] = column, place
    chosen = widgets.select(EXPLAINED, captions)
    if not chosen:
        return
    column, place = entries[chosen]
    top = column.top
    predictions.explanation(
        data,
        top.explanations[place],
        is_rating=top.spec.settings.predicts_ratings and not top.fallback,
        name="why",
        weight_name=predictions.weight_name(top.spec),
        link_changes=column.link_changes,
    )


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
            notices.caption("Nobody yet. It takes a few ratings, and not all alike.")
        else:
            neighbor_table.show(lab.data, "user", neighbors)


def show_download(columns: Sequence[Column]) -> None:
    """Show a button that downloads all the lists in one table."""
    widgets.download_csv(
        "Download lists",
        "lists.csv",
        lambda: _as_one_table(columns),
        "Every entry with its score and its whole reason, as CSV.",
    )


def _as_one_table(columns: Sequence[Column]) -> pd.DataFrame:
    """Return a table with a row for each entry of each list, which names its model and its rank."""
    tables = []
    for column in columns:
        table = column.top.table
        tables.append(table.assign(model=column.top.spec.text, rank=np.arange(len(table)) + 1))
    all_entries = pd.concat(tables, ignore_index=True)
    return all_entries.rename(columns={"id": "item"})[_FILE_COLUMNS]
