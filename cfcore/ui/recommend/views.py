"""The parts of the Recommend page, around the lists."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints
from cfcore.ui.common import predictions, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.neighbor_table import neighbor_table
from cfcore.ui.framework import choices, forms, jobs, links, notices
from cfcore.ui.framework.state import Choice
from cfcore.workflows.neighbors import like_minded
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import (
    ListOptions,
    Recommendations,
    ranked_items,
    recommend,
)

_TRACKED = 1000  # How far down the list before a what-if an item is looked for.
_COLUMN_SETTINGS = "rank_by", "similarity", "k", "factors", "popularity_penalty"


def conditions(rules: ListOptions, edit: what_if.Edit | None) -> None:
    """Say what the closed popovers hold."""
    if edit:
        with st.container(horizontal=True, vertical_alignment="center"):
            notices.conclusion(
                f"{edit.description}: ▲ and ▼ count the places that each item moves."
            )
            what_if.undo_button()
    if kept := list(filter(None, [rules.genre, "the long tail" * rules.tail_only])):
        notices.caption(f"Filtered to {' and '.join(kept)}.")
    if rules.repeats == "include":
        st.caption("The lists may hold items of the history, which are marked “again”.")


def column(
    data: Dataset, choice: Choice, rules: ListOptions, query: Queries, before: Queries | None
) -> tuple[Recommendations, Ints | None] | None:
    """The heading that chooses a column's model. Returns its list, and its longer one from before a what-if."""
    spec, key = forms.chosen_model(choice, data), f"column {choice.name}"
    with st.popover(
        spec.method.title,
        width="stretch",
        help=spec.text + ": the sidebar's model" * (choice == choices.MODEL),
    ):
        forms.model_select(choice, spec, data, rules.repeats == "include", key)
        forms.spec_form(spec, key, data, choice.set, _COLUMN_SETTINGS)
    try:
        found = jobs.result(key, recommend, data, spec, query, rules)
        earlier = before and jobs.result(
            f"{key} before", ranked_items, data, spec, before, replace(rules, n=_TRACKED)
        )
    except InputError as error:
        notices.error(error)
        return None
    return found, earlier[0] if earlier else None


def why(data: Dataset, lists: list[Recommendations]) -> None:
    entries = {
        f"{found.spec.title}, {place + 1}. {label}": (
            explained,
            found.spec.settings.predicts_ratings and not found.fallback,
        )
        for found in lists
        for place, (label, explained) in enumerate(
            zip(found.table["label"], found.explanations, strict=True)
        )
    }
    if picked := st.selectbox("Recommendation", list(entries), help="Its score, term by term."):
        predictions.explanation(data, *entries[picked], "why")


def similar_tastes(lab: Lab, query: Queries) -> None:
    found = jobs.result("like minded", like_minded, lab.data, lab.model, query, 10)
    if found.table.empty:
        st.caption("Nobody yet. It takes a few ratings, and not all alike.")
    else:
        st.caption(f"By {found.measure}.")
        links.table(neighbor_table(lab, "user", found), "user", found.table["id"], "like minded")


def as_table(lists: list[Recommendations]) -> pd.DataFrame:
    tables = (
        each.table.assign(model=each.spec.text, rank=np.arange(len(each.table)) + 1)
        for each in lists
    )
    columns = [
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
    return pd.concat(tables, ignore_index=True).rename(columns={"id": "item"})[columns]
