"""Where a user or an item leads, from a sentence, a table or a chart."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from cfcore.data.dataset import Kind
from cfcore.text import short_title
from cfcore.ui.framework import navigation, widgets
from cfcore.ui.framework.choices import EXPLORE_VIEW, KIND, MAP_OF, WHOM

_DESTINATIONS = {
    "item": {"neighbors": "Neighbors", "predict": "Prediction", "explore": "Map"},
    "user": {
        "neighbors": "Neighbors",
        "predict": "Predictions",
        "recommend": "Lists",
        "explore": "Map",
    },
}


def changes_for(kind: Kind, page: str) -> dict[str, str | None]:
    """What must change, beside the id, for a page to show one user or item."""
    changes: dict[str, str | None] = {WHOM.name: None} if kind == "user" else {}
    if page == "neighbors":
        changes[KIND.name] = kind
    if page == "explore":
        changes |= {EXPLORE_VIEW.name: None, MAP_OF.name: kind}
    return changes


def address(kind: Kind, id: str | None, page: str = "neighbors", /, **changes: str | None) -> str:
    """Of a page about this user or item. The user without an `id` is the visitor."""
    subject = {WHOM.name: "me"} if id is None else {str(kind): id}
    return navigation.address(page, **changes_for(kind, page) | subject | changes)


def anchor(
    label: str, kind: Kind, id: str | None, page: str = "neighbors", /, **changes: str | None
) -> str:
    return navigation.anchor(label, address(kind, id, page, **changes))


def anchors(kind: Kind, id: str | None, here: str = "", /, **changes: str | None) -> str:
    """Links to all its pages but the one that is `here`."""
    pages = _DESTINATIONS[kind]
    return " · ".join(
        anchor(label, kind, id, page, **changes) for page, label in pages.items() if page != here
    )


def onward(kind: Kind, id: str | None, name: str, here: str = "") -> None:
    """A line of links under a headline."""
    st.html(
        f'<div class="onward">{escape(short_title(name, 30))}: {anchors(kind, id, here)}</div>',
        width="content",
    )


def table(
    frame: pd.DataFrame,
    kind: Kind,
    ids: Iterable[str | None],
    name: str,
    page: str = "neighbors",
    **details: Any,
) -> None:
    """`widgets.table` with an arrow in each row that has an id, which leads on. `name` tells tables apart."""
    key, ids = f"lead from {name}", list(ids)
    arrows = st.column_config.ButtonColumn(
        "",
        width=36,
        type="tertiary",
        pinned=True,
        help=f"Go to: {_DESTINATIONS[kind][page]}",
        key=key,
    )
    columns = details.pop("columns", {}) | {"Go": arrows}
    frame = frame.assign(
        Go=pd.array([id and ":material/arrow_forward:" for id in ids], dtype="str")
    )
    widgets.table(frame, columns=columns, **details)
    if click := st.session_state.get(key):
        navigation.go_to(page, **changes_for(kind, page) | {str(kind): ids[click.row]})


def from_trace(page: str, ids: Mapping[Kind, Iterable[str | None]]) -> dict[str, Any]:
    """The `meta` that makes a Plotly trace's points lead to a page.

    `ids` has one for each point, and None where that leads nowhere. A heat map has its rows' and then its columns'.
    """
    changes = {name: text for kind in ids for name, text in changes_for(kind, page).items()}
    return {
        "meta": {
            "page": page,
            "changes": changes,
            "ids": [[kind, list(each)] for kind, each in ids.items()],
        }
    }
