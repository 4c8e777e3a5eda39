"""The parts of the Recommend page, around the lists."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.evaluation.rules import Rules
from cfcore.runtime.arrays import Ints
from cfcore.ui import choices, forms, jobs, leads, notices, state, widgets
from cfcore.ui.choices import EDITED, EDITED_TO, EDITED_USER, GENRE
from cfcore.ui.lab import Lab
from cfcore.ui.state import Choice
from cfcore.ui.views import neighbors, predictions
from cfcore.workflows.neighbors import like_minded
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListRules, Recommendations, item_genres, ranked_items, recommend

_TRACKED = 1000  # How far down the list before a what-if an item is looked for.
_COLUMN_SETTINGS = "rank_by", "similarity", "k", "factors", "popularity_penalty"


def list_rules(data: Dataset) -> ListRules:
    genres = [GENRE.default, *item_genres(data).cat.categories[:1000]]
    genre = widgets.select(GENRE, dict(zip(genres, genres, strict=True))) if len(genres) > 1 else GENRE.default
    has_repeats = data.implicit or data.events.has_repeats
    repeats = widgets.switch(choices.REPEATS) if has_repeats else "exclude"
    return ListRules(
        repeats=repeats,
        genre=None if genre == GENRE.default else genre,
        tail_only=widgets.toggle(choices.TAIL_ONLY),
        n=int(widgets.slider(choices.LENGTH)),
        head_share=state.settings(Rules, data.implicit).head_share,
    )


def what_if(data: Dataset, user: int) -> Queries | None:
    """The user's history with one rating changed or removed, where the visitor asked for that."""
    rated, ratings = data.by_user.row(user)
    order = np.argsort(-ratings, kind="stable")
    history = dict(zip(data.items.ids[rated[order]], ratings[order].tolist(), strict=True))
    labels = dict(zip(history, data.items.labels[rated[order]], strict=True))
    item = EDITED.text if EDITED_USER.text == data.users.ids[user] and EDITED.text in history else None

    def edit(picked: str | None) -> None:
        EDITED.set(picked)
        EDITED_USER.set(picked and data.users.ids[user])
        EDITED_TO.set(None)

    with st.popover("What if…", icon=":material/edit:", type="primary" if item else "secondary"):
        captions = labels if data.implicit else {id: f"{label}: {history[id]:g}" for id, label in labels.items()}
        widgets.dropdown(EDITED.label, EDITED.name, captions, item, edit, help=EDITED.help, width=380)
        if item is None:
            return None
        levels = [] if data.implicit else map("{:g}".format, forms.rating_levels(data))
        change = widgets.slider(EDITED_TO, [EDITED_TO.default, *levels])
    del history[item]
    return Queries.of_profile(data, history | ({} if change == EDITED_TO.default else {item: float(change)}), user)


def conditions(data: Dataset, rules: ListRules, query: Queries, before: Queries | None) -> None:
    """Say what the closed popovers hold."""
    if before:
        item = data.items.position(EDITED.text)
        old, new = (each.history.values[each.history.columns == item] for each in (before, query))
        name = data.items.names[item]
        change = f"With {name} rated {new[0]:g} instead of {old[0]:g}" if len(new) else f"Without {name}"
        with st.container(horizontal=True, vertical_alignment="center"):
            notices.conclusion(f"{change}: ▲ and ▼ count the places that each item moves.")
            st.button("Undo", icon=":material/undo:", on_click=EDITED.set, args=(None,))
    if kept := list(filter(None, [rules.genre, "the long tail" * rules.tail_only])):
        notices.caption(f"Filtered to {' and '.join(kept)}.")
    if rules.repeats == "include":
        st.caption("The lists may hold items of the history, which are marked “again”.")


def column(
    data: Dataset, choice: Choice, rules: ListRules, query: Queries, before: Queries | None
) -> tuple[Recommendations, Ints | None] | None:
    """The heading that chooses a column's model. Returns its list, and its longer one from before a what-if."""
    spec, key = forms.chosen_model(choice, data), f"column {choice.name}"
    with st.popover(
        spec.method.title, width="stretch", help=spec.text + ": the sidebar's model" * (choice == choices.MODEL)
    ):
        forms.model_select(choice, spec, data, rules.repeats == "include", key)
        forms.spec_form(spec, key, data, choice.set, _COLUMN_SETTINGS)
    try:
        found = jobs.result(key, recommend, data, spec, query, rules)
        earlier = before and jobs.result(f"{key} before", ranked_items, data, spec, before, replace(rules, n=_TRACKED))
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
        for place, (label, explained) in enumerate(zip(found.table["label"], found.explanations, strict=True))
    }
    if picked := st.selectbox("Recommendation", list(entries), help="Its score, term by term."):
        predictions.explanation(data, *entries[picked], "why")


def similar_tastes(lab: Lab, query: Queries) -> None:
    found = jobs.result("like minded", like_minded, lab.data, lab.model, query, 10)
    if found.table.empty:
        st.caption("Nobody yet. It takes a few ratings, and not all alike.")
    else:
        st.caption(f"By {found.measure}.")
        leads.table(neighbors.table(lab, "user", found), "user", found.table["id"], "like minded")


def as_table(lists: list[Recommendations]) -> pd.DataFrame:
    tables = (each.table.assign(model=each.spec.text, rank=np.arange(len(each.table)) + 1) for each in lists)
    columns = ["model", "rank", "item", "label", "segment", "score", "prediction", "repeat", "reason"]
    return pd.concat(tables, ignore_index=True).rename(columns={"id": "item"})[columns]
