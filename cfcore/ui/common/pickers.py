"""Choosing a user or an item by name, among any number of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, SupportsInt

import numpy as np
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.reading.options import join_values, split_values
from cfcore.data.statistics import most_active
from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached
from cfcore.text import shortened
from cfcore.ui.common import profile, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, navigation, notices, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.neighbors import Subject
from cfcore.workflows.queries import Queries
from cfcore.workflows.search import position_of, search

# A longer drop-down makes the browser lag. All other users or items are found by a search.
_LISTED_AT_ONCE = 500
# A history of about this length shows a taste, and is still short enough to read.
_EXAMPLE_HISTORY_LENGTH = 20
# A message quotes at most this many characters of a search.
_LONGEST_QUOTED_SEARCH = 60
# The width of each picker, in pixels. That of items takes all the room that is left.
_WIDTHS: dict[Kind, int | Literal["stretch"]] = {"user": 130, "item": "stretch"}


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
    """Show one box that finds and picks a user or an item, and return the chosen one's position.

    The box offers the most active ones, and any other text that is entered is searched for. All
    pages share the choice. `default` computes the position to use until there is one.
    """
    data = lab.data
    axis = data.axis(kind)
    choice = choices.USER if kind == "user" else choices.ITEM
    position = choice.parsed(partial(position_of, lab.loaded, kind), lambda: int(default()))
    matches = _last_matches(data, kind, position)
    offered = np.concatenate([matches, most_active(data, kind)[:_LISTED_AT_ONCE]])
    if position not in offered:
        offered = np.append(position, offered)
    ids_by_label = dict(zip(axis.labels[offered].tolist(), axis.ids[offered].tolist(), strict=True))

    def choose(text: str) -> None:
        choice.set(ids_by_label[text] if text in ids_by_label else _best_match(data, kind, text))

    widgets.dropdown(
        f"{choice.label} ({len(matches)} matches)" if len(matches) > 1 else choice.label,
        choice.name,
        {label: label for label in ids_by_label},
        axis.labels[position],
        choose,
        help=f"Pick one, or type a few words or an id and press Enter to search all {len(axis):,}.",
        accept_new_options=True,
        filter_mode="contains",
        width=_WIDTHS[kind],
    )
    return position


def _best_match(data: Dataset, kind: Kind, text: str) -> str:
    """Return the id of the user or item that best matches a text, and remember that search.

    Raises:
        InputError: If nothing matches.
    """
    matches = search(data, kind, text)
    if not len(matches):
        raise InputError(f"No {kind} matches '{shortened(text, _LONGEST_QUOTED_SEARCH)}'.")
    workspace().search_texts[data.digest, kind] = text
    return str(data.axis(kind).ids[matches[0]])


def _last_matches(data: Dataset, kind: Kind, chosen: int) -> Ints:
    """Return the positions that the last search found, for as long as `chosen` is among them."""
    text = workspace().search_texts.get((data.digest, kind), "")
    matches = search(data, kind, text)[:_LISTED_AT_ONCE] if text.strip() else np.empty(0, int)
    return matches if chosen in matches else matches[:0]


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


def _pick_cart(lab: Lab) -> Queries:
    """Show a box in which the visitor puts items into a cart, and return that as a history."""
    data = lab.data
    items = data.items

    def parse(text: str) -> list[int]:
        # The box holds an item once, so one that a link repeats keeps its newest place.
        newest_first = dict.fromkeys(reversed(split_values(text)))
        return [position_of(lab.loaded, "item", item) for item in reversed(newest_first)]

    cart = choices.CART.parsed(parse)
    offered = np.array([*cart, *most_active(data, "item")[:_LISTED_AT_ONCE]], int)
    ids_by_label = dict(
        zip(items.labels[offered].tolist(), items.ids[offered].tolist(), strict=True)
    )
    chosen_labels = items.labels[cart].tolist()

    def choose(texts: list[str]) -> None:
        ids = [ids_by_label.get(text) or _best_match(data, "item", text) for text in texts]
        choices.CART.set(join_values(ids) if ids else None)

    st.multiselect(
        choices.CART.label,
        list(ids_by_label),
        chosen_labels,
        help=choices.CART.help,
        placeholder="Add an item",
        accept_new_options=True,
        select_all=False,
        filter_mode="contains",
        **widgets.bound(choices.CART.name, chosen_labels, choose),
    )
    return Queries.of_session(data, cart)


def has_own_ratings_in_view() -> bool:
    """Return whether the pages are about the ratings that the visitor gives on Recommend."""
    return choices.WHOM.text == "me"


def has_cart_in_view() -> bool:
    """Return whether the pages are about the items that the visitor has put into a cart."""
    return choices.WHOM.text == "cart"


def pick_person(lab: Lab) -> Person:
    """Let the visitor choose a user of the data or themselves, and return that person.

    The visitor's history consists of the ratings that they gave on the Recommend page, or of the
    items that they have put into a cart.
    """
    whom = widgets.switch(choices.WHOM)
    if whom == "user":
        return _pick_user(lab)
    query = _pick_cart(lab) if whom == "cart" else profile.own_query(lab)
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
        if has_own_ratings_in_view():
            notices.finding("You have rated nothing here yet.")
            navigation.link("recommend", "Rate a few titles")
        else:
            notices.finding("Your cart is empty. Add an item.")
        raise jobs.HaltedError


@cached
def _typical_user(data: Dataset) -> int:
    """Return the position of a user who makes a good first example.

    Their history has about the median length, or a longer one where that would show no taste.
    Users who have rated every item come last, since nothing is left to predict for them.
    """
    lengths = data.by_user.lengths
    shortest_wanted = min(lengths.max() - 1, _EXAMPLE_HISTORY_LENGTH)
    wanted_length = max(np.median(lengths), shortest_wanted)
    distances = np.abs(lengths - wanted_length)
    has_rated_all = lengths == len(data.items)
    best_first = np.lexsort((distances, has_rated_all))
    return int(best_first[0])
