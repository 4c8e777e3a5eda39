"""The editor of a visitor's own ratings: cards to rate, an import and a table."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cfcore.data.profiles import Profile, read_profile, write_profile
from cfcore.data.reading import File
from cfcore.text import plural
from cfcore.ui.common import own_ratings, rating_cards
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.list_entries import shown_title
from cfcore.ui.common.own_ratings import OwnRatings
from cfcore.ui.framework import notices, widgets
from cfcore.workflows.queries import Queries, visitor_query, within_filters

# From this many characters of unmatched titles on, the report on an import scrolls in a box.
_LONG_REPORT_CHARACTERS = 500
# These sizes are in pixels.
_LONG_REPORT_HEIGHT = 140
_TABLE_WIDTH = 560


def own_query(lab: Lab) -> Queries:
    """Return the visitor's own ratings for the loaded data, as a history that models can score."""
    own = own_ratings.for_data(lab.loaded, lab.attempt)
    return visitor_query(
        lab.loaded, Profile(own.usable(), disliked=own.disliked(), times=own.times())
    )


def show_editor(lab: Lab) -> None:
    """Show the editor of the visitor's own ratings: a row of controls, and cards to rate."""
    own = own_ratings.for_data(lab.loaded, lab.attempt)
    ratings = own.usable()
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
    rating_cards.show(lab.data, own, controls)
    with controls:
        with widgets.secondary("profile", horizontal=True, gap="xsmall", width="content"):
            _show_buttons(own, ratings)
        if len(own) or own.disliked():
            _show_clear_button(own)
    if imported := own.editor_state().imported:
        _report_import(imported)
    set_aside_count = len(own) - len(ratings)
    if set_aside_count:
        notices.caption(
            f"Set aside {plural(set_aside_count, 'rating')} of yours: the data has changed, "
            "and the item is gone or has another title."
        )
    for note in within_filters(lab.loaded, ratings).notes:
        notices.caption(note)


def import_file(own: OwnRatings, files: list[File]) -> None:
    """Add the ratings in the first file, a site's export or our own download, to the visitor's own.

    Raises:
        InputError: If the file cannot be read as a profile.
    """
    editor_state = own.editor_state()
    # If the reading fails, the report on an earlier import must not stay on show.
    editor_state.imported = None
    imported = read_profile(files[0], own.data)
    editor_state.imported = imported
    own.change(imported.ratings, imported.times)
    if imported.disliked:
        own.dislike(imported.disliked)


def _show_buttons(own: OwnRatings, ratings: dict[str, float]) -> None:
    """Show the button that imports ratings and, if there are any, those that edit and save them."""
    with st.popover("Import", icon=":material/upload:"):
        widgets.take_files(
            "Letterboxd, IMDb, Goodreads or CF Lab ratings",
            "profile",
            partial(import_file, own),
            "The ratings.csv of that site's export, or the file from “Download my ratings”.",
        )
    if not ratings:
        return
    with st.popover("Edit", icon=":material/edit:"):
        _show_table(own)
    widgets.download(
        "Download my ratings",
        "cf-lab-profile.csv",
        partial(write_profile, ratings, own.data, own.times()),
        "Your ratings last as long as this tab. Download them, and import them next time.",
    )


def _show_clear_button(own: OwnRatings) -> None:
    """Show the button that removes all the visitor's ratings, after a second click to confirm."""
    with st.popover("Clear", icon=":material/delete:"):
        st.button("Remove all my ratings", type="primary", on_click=own.clear)


def _report_import(imported: Profile) -> None:
    """Say how many ratings were imported, and which titles were not found in the data."""
    not_found = ""
    if imported.unmatched:
        not_found = f" Not found: {'; '.join(map(shown_title, imported.unmatched))}."
    is_long = len(not_found) >= _LONG_REPORT_CHARACTERS
    count = plural(len(imported.ratings), "rating")
    with st.container(height=_LONG_REPORT_HEIGHT if is_long else "content", border=False):
        notices.caption(f"Imported {count}. {' '.join(imported.notes)}{not_found}")


def _show_table(own: OwnRatings) -> None:
    """Show the visitor's ratings as a table in which each can be changed or removed."""
    data = own.data
    ratings = own.usable()
    item_ids = list(ratings)
    lowest, highest = data.scale

    def apply_edits(edits: dict[str, Any]) -> None:
        for row, cells in edits["edited_rows"].items():
            item_id = item_ids[int(row)]
            is_cleared = "Rating" in cells and cells["Rating"] is None
            if cells.get("Remove") or is_cleared:
                own.change({item_id: None})
            elif "Rating" in cells:
                within_scale = min(max(cells["Rating"], lowest), highest)
                own.change({item_id: float(within_scale)}, own.times())

    positions = data.items.ids.get_indexer(pd.Index(item_ids))
    table = pd.DataFrame(
        {"Title": data.items.labels[positions], "Rating": list(ratings.values()), "Remove": False}
    )
    if data.implicit:
        table = table.drop(columns="Rating")
    # Other ratings get another editor, since this one would apply its old edits again.
    key = f"own ratings {hash(tuple(ratings.items()))}"
    rating_column = st.column_config.NumberColumn(min_value=lowest, max_value=highest)
    st.data_editor(
        table,
        key=key,
        on_change=widgets.callback(key, apply_edits),
        hide_index=True,
        disabled=["Title"],
        width=_TABLE_WIDTH,
        column_config={"Rating": rating_column},
    )
