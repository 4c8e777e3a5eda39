"""The what-if edit, which changes or removes one rating in a user's history.

The edit is in the link, so it follows the visitor to other pages.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.text import in_sentence, isolated
from cfcore.ui.framework import forms, notices, widgets
from cfcore.ui.framework.choices import EDITED, EDITED_TO, EDITED_USER
from cfcore.workflows.queries import Queries

# This is in pixels.
_DROPDOWN_WIDTH = 380


@dataclass(frozen=True)
class Edit:
    """A user's history after one of its ratings was changed or removed.

    Attributes:
        query: The changed history.
        description: The change in words, such as "Without Heat".
    """

    query: Queries
    description: str


def _history(data: Dataset, user: int) -> dict[str, float]:
    """Return a user's ratings by item id, the highest first."""
    rated, ratings = data.by_user.row(user)
    order = np.argsort(-ratings, kind="stable")
    return dict(zip(data.items.ids[rated[order]], ratings[order].tolist(), strict=True))


def _edited_item(data: Dataset, user: int) -> str | None:
    """Return the id of the item whose rating is changed, if the link has an edit for this user."""
    is_for_user = EDITED_USER.text == data.users.ids[user]
    if is_for_user and EDITED.text in _history(data, user):
        return EDITED.text
    return None


def _new_ratings(data: Dataset) -> list[str]:
    """Return the options that a rating can be changed to. The first one removes the rating."""
    levels = [] if data.implicit else forms.rating_levels(data)
    return [EDITED_TO.default, *(f"{level:g}" for level in levels)]


def current(data: Dataset, user: int) -> Edit | None:
    """Return the edit that the visitor has made to this user's history, if there is one."""
    item = _edited_item(data, user)
    if item is None:
        return None
    position = data.items.position(item)
    name = in_sentence(data.items.names[position])
    unedited = Queries.of_user(data, user)
    new_rating = EDITED_TO.among(_new_ratings(data))
    if new_rating == EDITED_TO.default:
        return Edit(unedited.without(position), f"Without {name}")
    description = f"With {name} rated {new_rating} instead of {_history(data, user)[item]:g}"
    return Edit(unedited.with_rating(position, float(new_rating)), description)


def _captions(data: Dataset, history: dict[str, float]) -> dict[str, str]:
    """Return {item id: label such as "Heat: 4"} for {item id: rating}. A like has no number."""
    positions = data.items.ids.get_indexer(pd.Index(list(history)))
    labels = data.items.labels[positions]
    captions = {}
    for (item, rating), label in zip(history.items(), labels, strict=True):
        captions[item] = label if data.implicit else f"{isolated(label)}: {rating:g}"
    return captions


def controls(data: Dataset, user: int) -> None:
    """Show the popover in which one of the user's ratings is changed or removed, and Undo."""
    captions = _captions(data, _history(data, user))
    item = _edited_item(data, user)

    def edit(picked_item: str | None) -> None:
        EDITED.set(picked_item)
        EDITED_USER.set(data.users.ids[user] if picked_item else None)
        EDITED_TO.set(None)

    with st.popover("What if…", icon=":material/edit:", type="primary" if item else "secondary"):
        widgets.dropdown(
            EDITED.label, EDITED.name, captions, item, edit, help=EDITED.help, width=_DROPDOWN_WIDTH
        )
        if item is not None:
            widgets.slider(EDITED_TO, _new_ratings(data))
    if item is not None:
        _undo_button()


def _undo_button() -> None:
    """Show the button that takes back the what-if edit."""
    st.button("Undo", icon=":material/undo:", on_click=EDITED.set, args=(None,))


def show_reminder(edit: Edit | None) -> None:
    """Say that a page shows an edited history, if it does, with a button that undoes the edit."""
    if edit is None:
        return
    uncapitalized = edit.description[0].lower() + edit.description[1:]
    with st.container(horizontal=True, vertical_alignment="center"):
        notices.caption(f"What if: {uncapitalized}.")
        _undo_button()
