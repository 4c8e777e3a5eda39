"""What if a user had rated one item differently? The edit is in the link, so it follows to other pages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.ui.framework import forms, notices, widgets
from cfcore.ui.framework.choices import EDITED, EDITED_TO, EDITED_USER
from cfcore.workflows.queries import Queries


@dataclass(frozen=True)
class Edit:
    """A user's history after one change, and that change in words, such as "Without Heat"."""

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
    return EDITED.text if is_for_user and EDITED.text in _history(data, user) else None


def _new_ratings(data: Dataset) -> list[str]:
    """Return what a rating can be changed to. The first choice removes it."""
    levels = [] if data.implicit else forms.rating_levels(data)
    return [EDITED_TO.default, *(f"{level:g}" for level in levels)]


def current(data: Dataset, user: int) -> Edit | None:
    """Return the edit that the visitor has made to this user's history, if there is one."""
    item = _edited_item(data, user)
    if item is None:
        return None
    history = _history(data, user)
    name = data.items.names[data.items.position(item)]
    old = history.pop(item)
    new = EDITED_TO.among(_new_ratings(data))
    if new == EDITED_TO.default:
        return Edit(Queries.of_profile(data, history, user), f"Without {name}")
    history[item] = float(new)
    return Edit(
        Queries.of_profile(data, history, user), f"With {name} rated {new} instead of {old:g}"
    )


def controls(data: Dataset, user: int) -> None:
    """Show the popover in which one of the user's ratings is changed or removed."""
    history = _history(data, user)
    item = _edited_item(data, user)

    def edit(picked: str | None) -> None:
        EDITED.set(picked)
        EDITED_USER.set(picked and data.users.ids[user])
        EDITED_TO.set(None)

    labels = data.items.labels[data.items.ids.get_indexer(pd.Index(list(history)))]
    captions = {
        id: label if data.implicit else f"{label}: {rating:g}"
        for (id, rating), label in zip(history.items(), labels, strict=True)
    }
    with st.popover("What if…", icon=":material/edit:", type="primary" if item else "secondary"):
        widgets.dropdown(
            EDITED.label, EDITED.name, captions, item, edit, help=EDITED.help, width=380
        )
        if item is not None:
            widgets.slider(EDITED_TO, _new_ratings(data))


def undo_button() -> None:
    st.button("Undo", icon=":material/undo:", on_click=EDITED.set, args=(None,))


def reminder(edit: Edit | None) -> None:
    """Say that a page shows an edited history, if it does, with a button that undoes the edit."""
    if edit:
        with st.container(horizontal=True, vertical_alignment="center"):
            notices.caption(f"What if: {edit.description[0].lower()}{edit.description[1:]}.")
            undo_button()
