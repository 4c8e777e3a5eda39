"""The parts of the Recommend page, around the lists."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import Queries
from cfcore.models.knn.settings import Knn
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Bools
from cfcore.runtime.cache import cached
from cfcore.ui import forms, notices, state, widgets
from cfcore.ui.lab import Lab
from cfcore.ui.views import lists, neighbors, predictions
from cfcore.ui.views.lists import Listing

_DEFAULT_COLUMNS = {"first": "puresvd", "second": "nncosngbr_raw"}
_REMOVE, _EVERY_GENRE = "remove", "All genres"


@cached
def _genre_table(data: Dataset) -> pd.DataFrame:
    """One row for each genre of each item, indexed by the item's position."""
    genres = pd.Series(data.items.genres).str.split("|").explode()
    return genres[genres != ""].astype("category").to_frame("genre")


def allowed_items(data: Dataset, head: Bools) -> Bools:
    allowed, genres = np.ones(len(head), bool), _genre_table(data)["genre"]
    if len(genres):
        options = {name: name for name in [_EVERY_GENRE, *genres.cat.categories[:1000]]}
        genre = widgets.select("genre", "Genre", options, "Recommend only items of this genre.")
        if genre != _EVERY_GENRE:
            allowed = np.isin(np.arange(len(head)), genres.index[genres == genre])
    return allowed & ~head if widgets.toggle("tail_only", "Long tail only", "Leave out the short head.") else allowed


def what_if(data: Dataset, user: int) -> Queries | None:
    """The user's history with one rating changed or removed, where the visitor asked for that."""
    rated, ratings = data.by_user.row(user)
    order = np.argsort(-ratings, kind="stable")
    history = dict(zip(data.items.ids[rated[order]], ratings[order].tolist(), strict=True))
    labels = dict(zip(history, data.items.labels[rated[order]], strict=True))
    owner, item = state.get("edit_user"), state.get("edit")
    is_on = owner == data.users.ids[user] and item in history

    def edit(picked: str | None) -> None:
        state.put("edit", picked)
        state.put("edit_user", picked and data.users.ids[user])
        state.put("edit_to", None)

    with st.popover("What if…", icon=":material/edit:", type="primary" if is_on else "secondary"):
        captions = labels if data.implicit else {id: f"{label}: {history[id]:g}" for id, label in labels.items()}
        help = "The lists then show what moves up and down."
        widgets.dropdown("Rating to change", "edit", captions, item if is_on else None, edit, help=help, width=380)
        if not is_on:
            return None
        steps = [_REMOVE] if data.implicit else [_REMOVE, *map("{:g}".format, forms.rating_levels(data))]
        change = widgets.slider("edit_to", "New rating", steps, "Or remove the rating.", _REMOVE)
    edited = {id: rating for id, rating in history.items() if id != item} | (
        {} if change == _REMOVE else {item: float(change)}
    )
    return Queries.of_profile(data, edited, user)


def conditions(data: Dataset, query: Queries, before: Queries | None) -> None:
    """Say what the closed popovers hold."""
    if before:
        item = data.items.position(state.get("edit"))
        old, new = (each.history.values[each.history.columns == item] for each in (before, query))
        name = data.items.names[item]
        change = f"With {name} rated {new[0]:g} instead of {old[0]:g}" if len(new) else f"Without {name}"
        with st.container(horizontal=True, vertical_alignment="center"):
            notices.conclusion(f"{change}: ▲ and ▼ count the places that each item moves.")
            st.button("Undo", icon=":material/undo:", on_click=state.put, args=("edit", None))
    kept = [
        state.get("genre") if state.get("genre") != _EVERY_GENRE else "",
        "the long tail" * (state.get("tail_only") == "yes"),
    ]
    if any(kept):
        notices.caption(f"Filtered to {' and '.join(filter(None, kept))}.")


def column_models(lab: Lab) -> dict[str, ModelSpec]:
    """By the name of the choice that holds each. The last is the sidebar's."""
    return {
        name: forms.chosen_spec(name, MODELS, lab.data.implicit, default) for name, default in _DEFAULT_COLUMNS.items()
    } | {"model": lab.model}


def column(
    lab: Lab,
    name: str,
    spec: ModelSpec,
    query: Queries,
    before: Queries | None,
    count: int,
    allowed: Bools,
    head: Bools,
) -> Listing | None:
    keep = partial(state.put, name)
    with st.popover(
        spec.method.title, width="stretch", help=f"{spec.text}" + (": the sidebar's model" if name == "model" else "")
    ):
        forms.method_select("Model", f"column {name}", spec, MODELS, keep, "The model of this column.")
        forms.spec_form(
            spec,
            f"column {name}",
            lab.data,
            keep,
            ["similarity", "k", "factors", "min_neighbors", "combine", "popularity_penalty"],
        )
    key = spec, query.cache_key, before and before.cache_key, count, allowed.tobytes()
    try:
        listing = lab.compute(
            f"list {name}", key, lambda: lists.make_listing(lab.data, spec, query, before, count, allowed)
        )
    except InputError as error:
        notices.error(error)
        return None
    if len(query.history.columns) >= 10:  # A short history has few voters to give.
        _offer_more_voters(name, listing)
    lists.show(lab.data, listing, head)
    return listing


def _offer_more_voters(name: str, listing: Listing) -> None:
    spec, thin = listing.spec, sum((explained.voters or 0) <= 2 for explained in listing.explanations)
    if isinstance(spec.settings, Knn) and listing.is_rating and 3 * thin >= max(len(listing.explanations), 3):
        with st.container(border=True, gap="xsmall"):
            st.caption(f"{thin} of these rest on two voters or fewer.")
            for label, change in [("Require 5 voters", {"min_neighbors": "5"}), ("Sum the votes", {"combine": "sum"})]:
                if (changed := spec.with_values(change)).settings != spec.settings:
                    st.button(
                        label, key=f"{name} {label}", width="stretch", on_click=state.put, args=(name, changed.text)
                    )


def why(data: Dataset, listings: list[Listing]) -> None:
    entries = {
        f"{listing.spec.title}, {place + 1}. {data.items.labels[item]}": (listing, listing.explanations[place])
        for listing in listings
        for place, item in enumerate(listing.items)
    }
    if picked := st.selectbox("Recommendation", list(entries), help="Its score, term by term."):
        predictions.explanation(data, entries[picked][1], entries[picked][0].is_rating, "why")


def like_minded(lab: Lab, query: Queries) -> None:
    knn = neighbors.similarity_of(lab.model)

    def find() -> pd.DataFrame:
        comparison = knn.comparison(lab.data, "user")
        return comparison.neighbors_of(comparison.of_histories(query.history), int(query.users[0]), 10)

    found = lab.compute("like minded", (knn, query.cache_key), find)
    if found.empty:
        st.caption("Nobody yet. It takes a few ratings, and not all alike.")
        return
    st.caption(f"By {knn.params()['similarity'].caption(knn.similarity)} similarity.")
    widgets.table(
        found.rename(columns=str.title).assign(User=neighbors.names(lab.data, "user", found.index))[
            ["User", "Similarity", "Overlap", "Weight"]
        ]
    )


def as_table(data: Dataset, listings: list[Listing], head: Bools) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": listing.spec.text,
            "rank": place + 1,
            "item": data.items.ids[item],
            "label": data.items.labels[item],
            "segment": "head" if head[item] else "tail",
            "score": float(listing.scores[place]),
            "reason": listing.reasons[place],
        }
        for listing in listings
        for place, item in enumerate(listing.items)
    )
