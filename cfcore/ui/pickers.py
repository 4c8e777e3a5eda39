"""Choosing a user or an item by name, among any number of them."""

from collections.abc import Callable
from functools import partial
from typing import SupportsInt

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset, Kind
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached
from cfcore.ui import choices, notices, state, widgets

_LISTED_AT_ONCE = 1000  # A longer drop-down makes the browser lag, so it is searched on the server.
_MATCHES = 100


class _Typed(dict[tuple[str, Kind], str]):
    """What stands in the search boxes, by the data's digest."""


def _folded(texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()


@cached
def _by_activity(data: Dataset, kind: Kind) -> "pd.Series[str]":
    """Labels without case or accents, indexed by position, the most active first."""
    return _folded(pd.Series(data.axis(kind).labels)).iloc[np.argsort(-data.rows(kind).lengths, kind="stable")]


def search(data: Dataset, kind: Kind, text: str) -> Ints:
    """Those whose label has every word of `text`: an exact match, the most active, and last one with that id."""
    labels, wanted = _by_activity(data, kind), _folded(pd.Series([text.strip()])).iloc[0]
    for word in wanted.split():
        labels = labels[labels.str.contains(word, regex=False)]
    found = labels.index.to_numpy()[np.argsort(labels != wanted, kind="stable")]
    by_id = data.axis(kind).ids.get_indexer(pd.Index([text.strip()]))
    return np.append(found, by_id[(by_id >= 0) & ~np.isin(by_id, found)])


def pick(data: Dataset, kind: Kind, default: Callable[[], SupportsInt]) -> int:
    """The position of the chosen user or item. Pages share the choice."""
    axis, choice, typed = data.axis(kind), choices.USER if kind == "user" else choices.ITEM, state.own(_Typed)
    position, is_long = choice.parsed(axis.position, lambda: int(default())), len(axis) > _LISTED_AT_ONCE

    def take_best_match(text: str) -> None:
        typed[data.digest, kind] = text
        if not len(found := search(data, kind, text)):
            notices.post(f"No {kind} matches '{text}'.")
        elif text.strip():
            choice.set(str(axis.ids[found[0]]))

    with st.container(horizontal=True):
        text = typed.get((data.digest, kind), "")
        if is_long:
            help = f"Type a few words and press Enter, to search all {len(axis):,}."
            st.text_input(
                f"Find {kind}",
                text,
                icon=":material/search:",
                help=help,
                width=130 if kind == "user" else 190,
                **widgets.bound(f"{kind} search", text, take_best_match),
            )
        listed = search(data, kind, text)[: _MATCHES if is_long else None]
        listed = listed if position in listed else np.append(position, listed)
        widgets.dropdown(
            kind.title(),
            kind,
            dict(zip(axis.ids[listed].tolist(), axis.labels[listed].tolist(), strict=True)),
            str(axis.ids[position]),
            choice.set,
            help="The matches, the most active first." if is_long else "Type to search. The most active come first.",
            filter_mode=None if is_long else "contains",
        )
    return position


def pick_user(data: Dataset) -> int:
    return pick(data, "user", partial(_typical_user, data))


def user_width(data: Dataset) -> int:
    """The room that `pick_user` needs, in pixels."""
    return 300 if len(data.users) > _LISTED_AT_ONCE else 170


@cached
def _typical_user(data: Dataset) -> int:
    """One with enough ratings to show a taste, and few enough to read."""
    counts = data.by_user.lengths
    return int(np.abs(counts - max(np.median(counts), min(counts.max() - 1, 20))).argmin())
