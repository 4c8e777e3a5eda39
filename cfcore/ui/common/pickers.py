"""Choosing a user or an item by name, among any number of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, SupportsInt

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset, Kind
from cfcore.runtime.cache import cached
from cfcore.ui.common import profile, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, navigation, notices, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.neighbors import Subject
from cfcore.workflows.queries import Queries
from cfcore.workflows.search import position_of, search

_LISTED_AT_ONCE = 1000  # A longer drop-down makes the browser lag, so it is searched on the server.
_SUGGESTIONS = 100


def pick(lab: Lab, kind: Kind, default: Callable[[], SupportsInt]) -> int:
    """The position of the chosen user or item. Pages share the choice."""
    data, choice, typed = (
        lab.data,
        choices.USER if kind == "user" else choices.ITEM,
        workspace().search_texts,
    )
    position = choice.parsed(partial(position_of, lab.loaded, kind), lambda: int(default()))
    axis, is_long = data.axis(kind), len(data.axis(kind)) > _LISTED_AT_ONCE

    def take_best_match(text: str) -> None:
        typed[data.digest, kind] = text
        if not len(found := search(data, kind, text)):
            notices.post(f"No {kind} matches '{text}'.")
        elif text.strip():
            choice.set(str(axis.ids[found[0]]))

    width: int | Literal["stretch"] = "stretch" if kind == "item" else 280 if is_long else 130
    with st.container(horizontal=True, width=width, key=f"pick {kind}"):
        text = typed.get((data.digest, kind), "")
        if is_long:
            help = f"Type a few words and press Enter, to search all {len(axis):,}."
            st.text_input(
                f"Find {kind}",
                text,
                icon=":material/search:",
                help=help,
                width=120 if kind == "user" else 170,
                **widgets.bound(f"{kind} search", text, take_best_match),
            )
        listed = search(data, kind, text)[
            : _SUGGESTIONS if is_long and not text else _LISTED_AT_ONCE
        ]
        listed = listed if position in listed else np.append(position, listed)
        widgets.dropdown(
            kind.title(),
            kind,
            dict(zip(axis.ids[listed].tolist(), axis.labels[listed].tolist(), strict=True)),
            str(axis.ids[position]),
            choice.set,
            help="All the matches, the best first."
            if is_long
            else "Type to search. The most active come first.",
            filter_mode=None if is_long else "contains",
        )
    return position


@dataclass(frozen=True)
class Picked:
    """A user or an item with its position as `subject`, or the visitor, who has a history and no `id`."""

    subject: Subject
    name: str
    id: str | None


@dataclass(frozen=True)
class Person(Picked):
    """`unedited` is their history, and `edit` the what-if that the visitor has made to it, if any."""

    unedited: Queries
    edit: what_if.Edit | None = None

    @property
    def query(self) -> Queries:
        """The history to score for."""
        return self.edit.query if self.edit else self.unedited


def pick_user(lab: Lab) -> Person:
    data = lab.data
    user = pick(lab, "user", partial(_typical_user, data))
    return Person(
        user,
        data.users.names[user],
        data.users.ids[user],
        Queries.of_user(data, user),
        what_if.current(data, user),
    )


def pick_person(lab: Lab) -> Person:
    """A user, or the visitor with the ratings that they gave on Recommend."""
    if widgets.switch(choices.WHOM) == "user":
        return pick_user(lab)
    query = profile.own_query(lab)
    return Person(query, "You", None, query)


def pick_subject(lab: Lab, kind: Kind) -> Picked:
    """Whose neighbors to show. Of the items, the most-rated is the default."""
    if kind == "user":
        return pick_person(lab)
    item = pick(lab, kind, lab.data.popularity.argmax)
    return Picked(item, lab.data.items.names[item], lab.data.items.ids[item])


def require_history(picked: Picked) -> None:
    if isinstance(picked.subject, Queries) and not len(picked.subject.history.values):
        notices.info("You have rated nothing here yet.")
        navigation.link("recommend", "Rate a few titles")
        raise jobs.HaltedError


@cached
def _typical_user(data: Dataset) -> int:
    """One with enough ratings to show a taste, few enough to read, and if possible something left to predict."""
    counts = data.by_user.lengths
    oddness = np.abs(counts - max(np.median(counts), min(counts.max() - 1, 20)))
    return int(np.lexsort((oddness, counts == len(data.items)))[0])
