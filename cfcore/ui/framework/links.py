"""Links from a user or an item to the pages about them, in a sentence, a table or a chart."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.text import isolated, short_title
from cfcore.ui.framework import navigation, widgets
from cfcore.ui.framework.choices import EXPLORE_VIEW, KIND, MAP_OF, WHOM

# The pages that can show one item or one user, each with the label of a link to it.
_PAGES_ABOUT = {
    "item": {"neighbors": "Neighbors", "predict": "Prediction", "explore": "Map"},
    "user": {
        "neighbors": "Neighbors",
        "predict": "Predictions",
        "recommend": "Lists",
        "explore": "Map",
    },
}
# A name before a row of links is cut to this many characters, so that the row fits on one line.
_LONGEST_NAME = 30
_ARROW = ":material/arrow_forward:"


def changes_for(kind: Kind, page: str) -> dict[str, str | None]:
    """Return the URL parameters, beside the id, that make a page show one user or item.

    The result maps a parameter's name to its new value, or to None for its default.
    """
    changes: dict[str, str | None] = {}
    if kind == "user":
        changes[WHOM.name] = None
    if page == "neighbors":
        changes[KIND.name] = kind
    if page == "explore":
        changes[EXPLORE_VIEW.name] = None
        changes[MAP_OF.name] = kind
    return changes


def address(kind: Kind, id: str | None, page: str = "neighbors", /, **changes: str | None) -> str:
    """Return the address of a page about one user or item. The id None stands for the visitor."""
    visitor = "cart" if WHOM.text == "cart" else "me"
    subject = {WHOM.name: visitor} if id is None else {str(kind): id}
    return navigation.address(page, **(changes_for(kind, page) | subject | changes))


def anchor(
    label: str, kind: Kind, id: str | None, page: str = "neighbors", /, **changes: str | None
) -> str:
    """Return the HTML of a link to a page about one user or item."""
    return navigation.anchor(label, address(kind, id, page, **changes))


def anchors(kind: Kind, id: str | None, here: str = "", /, **changes: str | None) -> str:
    """Return the HTML of links to all pages about one user or item, except the page `here`."""
    return " · ".join(
        anchor(label, kind, id, page, **changes)
        for page, label in _PAGES_ABOUT[kind].items()
        if page != here
    )


def show_pages_about(kind: Kind, id: str | None, name: str, here: str = "") -> None:
    """Show the name of a user or an item, and links to all pages about it except `here`."""
    shown_name = escape(isolated(short_title(name, _LONGEST_NAME)))
    html = f'<div class="pages-about">{shown_name}: {anchors(kind, id, here)}</div>'
    st.html(html, width="content")


def table(
    frame: pd.DataFrame,
    kind: Kind,
    ids: Iterable[str | None],
    name: str,
    page: str = "neighbors",
    columns: Mapping[str, Any] | None = None,
    **details: Any,
) -> None:
    """Show a table in which each row has an arrow that opens `page` for that row's user or item.

    `ids` has the id of each row, or None for a row without an arrow. `name` tells the tables of a
    page apart. `columns` and `details` are passed on to `widgets.table`.
    """
    key = f"lead from {name}"
    row_ids = list(ids)
    arrows = pd.array([_ARROW if id else None for id in row_ids], dtype="str")
    arrow_column = st.column_config.ButtonColumn(
        "",
        width=36,
        type="tertiary",
        pinned=True,
        help=f"Go to: {_PAGES_ABOUT[kind][page]}",
        key=key,
    )
    columns = {**(columns or {}), "Go": arrow_column}
    widgets.table(frame.assign(Go=arrows), columns=columns, **details)
    if click := widgets.reported_value(key):
        changes = changes_for(kind, page)
        changes[kind] = row_ids[click.row]
        navigation.go_to(page, **changes)


def from_trace(
    page: str, ids: Mapping[Kind, Iterable[str | None]], /, **changes: str | None
) -> dict[str, Any]:
    """Return the `meta` property that makes a click on a point of a Plotly trace open `page`.

    `ids` maps "user" or "item" to an id for each point, with None for a point that is no link. For
    a heat map, it has the ids of the rows and then those of the columns. `changes` are further
    URL parameters that a click sets. `links.js` reads the result.
    """
    for kind in ids:
        changes = changes_for(kind, page) | changes
    ids_by_axis = [[kind, list(axis_ids)] for kind, axis_ids in ids.items()]
    return {"meta": {"page": page, "changes": changes, "ids": ids_by_axis}}
