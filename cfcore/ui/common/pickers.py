"""Choosing a user or an item by name, among any number of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, SupportsInt

import numpy as np
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.runtime.cache import cached
from cfcore.ui.common import profile, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, navigation, notices, widgets
from cfcore.ui.framework.state import Choice
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.neighbors import Subject
from cfcore.workflows.queries import Queries
from cfcore.workflows.search import position_of, search

# A longer drop-down makes the browser lag, so more users or items get a search box beside it.
_LISTED_AT_ONCE = 1000
# While that search box is empty, the drop-down lists this many of the most active.
_SUGGESTIONS = 100
# A history of about this length shows a taste, and is still short enough to read.
_TELLING_HISTORY_LENGTH = 20

# The widths of the controls, in pixels.
_SEARCH_BOX_WIDTHS = {"user": 120, "item": 170}
_USER_PICKER_WIDTH = 130
_USER_PICKER_WIDTH_WITH_SEARCH = 280


@dataclass(frozen=True)
class Picked:
    """The user or the item that a page is about, or the visitor in the role of a user.

    Attributes:
        subject: The position of the user or the item, or else the visitor's own history.
        name: The name to show.
        id: The id in the data, or None for the visitor.
    """

    subject: Subject
    name: str
    id: str | None


@dataclass(frozen=True)
class Person(Picked):
    """A user of the data or the visitor, with the history to recommend for.

    Attributes:
        unedited: The person's history as it is.
        edit: The what-if change that the visitor has made to that history, if any.
    """

    unedited: Queries
    edit: what_if.Edit | None = None

    @property
    def query(self) -> Queries:
        """The history to score for, with the what-if change if there is one."""
        return self.edit.query if self.edit else self.unedited


def pick(lab: Lab, kind: Kind, default: Callable[[], SupportsInt]) -> int:
    """Show a picker of users or of items, and return the position of the chosen one.

    All pages share the choice. `default` computes the position to use until there is one.
    """
    data = lab.data
    choice = choices.USER if kind == "user" else choices.ITEM
    position = choice.parsed(partial(position_of, lab.loaded, kind), lambda: int(default()))
    has_search_box = len(data.axis(kind)) > _LISTED_AT_ONCE
    search_text = workspace().search_texts.get((data.digest, kind), "")
    with st.container(horizontal=True, width=_width(kind, has_search_box), key=f"pick {kind}"):
        if has_search_box:
            _show_search_box(data, kind, choice, search_text)
        _show_matches(data, kind, choice, position, search_text, has_search_box)
    return position


def _width(kind: Kind, has_search_box: bool) -> int | Literal["stretch"]:
    """Return the width of a picker in pixels. One of items takes all the room that is left."""
    if kind == "item":
        return "stretch"
    return _USER_PICKER_WIDTH_WITH_SEARCH if has_search_box else _USER_PICKER_WIDTH


def _show_search_box(data: Dataset, kind: Kind, choice: Choice, search_text: str) -> None:
    """Show a box that searches all users or items, and stores the best match's id in `choice`."""
    axis = data.axis(kind)
    search_texts = workspace().search_texts

    def choose_best_match(text: str) -> None:
        search_texts[data.digest, kind] = text
        matches = search(data, kind, text)
        if not len(matches):
            notices.post(f"No {kind} matches '{text}'.")
        elif text.strip():
            choice.set(str(axis.ids[matches[0]]))

    st.text_input(
        f"Find {kind}",
        search_text,
        icon=":material/search:",
        help=f"Type a few words and press Enter, to search all {len(axis):,}.",
        width=_SEARCH_BOX_WIDTHS[kind],
        **widgets.bound(f"{kind} search", search_text, choose_best_match),
    )


def _show_matches(
    data: Dataset, kind: Kind, choice: Choice, selected: int, search_text: str, has_search_box: bool
) -> None:
    """Show a drop-down of the users or the items that match a search, which sets `choice`.

    The one at the position `selected` is always listed. An empty search matches all.
    """
    axis = data.axis(kind)
    limit = _SUGGESTIONS if has_search_box and not search_text else _LISTED_AT_ONCE
    positions = search(data, kind, search_text)[:limit]
    if selected not in positions:
        positions = np.append(selected, positions)
    captions = dict(zip(axis.ids[positions].tolist(), axis.labels[positions].tolist(), strict=True))
    if has_search_box:
        tooltip = "All the matches, the best first."
    else:
        tooltip = "Type to search. The most active come first."
    widgets.dropdown(
        kind.title(),
        kind,
        captions,
        str(axis.ids[selected]),
        choice.set,
        help=tooltip,
        filter_mode=None if has_search_box else "contains",
    )


def _pick_user(lab: Lab) -> Person:
    """Show a picker of the data's users, and return the chosen one."""
    data = lab.data
    user = pick(lab, "user", partial(_typical_user, data))
    return Person(
        subject=user,
        name=data.users.names[user],
        id=data.users.ids[user],
        unedited=Queries.of_user(data, user),
        edit=what_if.current(data, user),
    )


def pick_person(lab: Lab) -> Person:
    """Let the visitor choose a user of the data or themselves, and return that person.

    The visitor's history consists of the ratings that they gave on the Recommend page.
    """
    if widgets.switch(choices.WHOM) == "user":
        return _pick_user(lab)
    query = profile.own_query(lab)
    return Person(subject=query, name="You", id=None, unedited=query)


def pick_subject(lab: Lab, kind: Kind) -> Picked:
    """Show a picker of the person or the item whose neighbors to show, and return the choice.

    Among items, the most-rated one is the default.
    """
    if kind == "user":
        return pick_person(lab)
    item = pick(lab, kind, lab.data.popularity.argmax)
    return Picked(item, lab.data.items.names[item], lab.data.items.ids[item])


def require_history(picked: Picked) -> None:
    """Stop the page, with a link to where titles are rated, if it is about a visitor who has none.

    Raises:
        HaltedError: If `picked` is the visitor, and they have rated nothing in this data.
    """
    if isinstance(picked.subject, Queries) and not len(picked.subject.history.values):
        notices.info("You have rated nothing here yet.")
        navigation.link("recommend", "Rate a few titles")
        raise jobs.HaltedError


@cached
def _typical_user(data: Dataset) -> int:
    """Return the position of a user who makes a good first example.

    Their history has about the median length, or a longer one where that would show no taste.
    Users who have rated every item come last, since nothing is left to predict for them.
    """
    lengths = data.by_user.lengths
    shortest_wanted = min(lengths.max() - 1, _TELLING_HISTORY_LENGTH)
    wanted_length = max(np.median(lengths), shortest_wanted)
    distances = np.abs(lengths - wanted_length)
    has_rated_all = lengths == len(data.items)
    best_first = np.lexsort((distances, has_rated_all))
    return int(best_first[0])
