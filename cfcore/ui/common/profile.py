"""The editor of a visitor's own ratings: cards to rate, an import and a table."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.profiles import Profile, read_profile, write_profile
from cfcore.data.reading import File
from cfcore.data.starters import well_known_and_varied
from cfcore.text import plural
from cfcore.ui.common import own_ratings
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.own_ratings import OwnRatings
from cfcore.ui.framework import forms, notices, widgets
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.workspace import RatingEditor
from cfcore.workflows.queries import Queries, visitor_query, within_filters
from cfcore.workflows.search import search

_CARDS = 4


def _editor_for(data: Dataset) -> RatingEditor:
    return workspace().rating_editors.setdefault(data.digest, RatingEditor())


def own_query(lab: Lab) -> Queries:
    mine = own_ratings.for_data(lab.loaded, lab.attempt)
    return visitor_query(lab.loaded, Profile(mine.usable(), disliked=mine.disliked()))


def editor(lab: Lab, toolbar: Container) -> None:
    mine = own_ratings.for_data(lab.loaded, lab.attempt)
    ratings = mine.usable()
    _cards(lab.data, mine)
    with toolbar:
        with st.popover("Import", icon=":material/upload:"):
            widgets.take_files(
                "Letterboxd, IMDb, Goodreads or CF Lab ratings",
                "profile",
                partial(import_file, mine),
                "The ratings.csv of an export, or a profile downloaded here.",
            )
        if ratings:
            with st.popover("Edit", icon=":material/edit:"):
                _table(mine)
            widgets.download(
                "Keep",
                "cf-lab-profile.csv",
                partial(write_profile, ratings, mine.data),
                "Your ratings last as long as this tab. Download them, and import them next time.",
            )
    if imported := _editor_for(mine.data).imported:
        missing = f" Not found: {'; '.join(imported.unmatched)}." if imported.unmatched else ""
        with st.container(height="content" if len(missing) < 500 else 140, border=False):
            notices.caption(
                f"Imported {plural(len(imported.ratings), 'rating')}. {' '.join(imported.notes)}{missing}"
            )
    set_aside = len(mine) - len(ratings)
    if set_aside:
        notices.caption(
            f"Set aside {plural(set_aside, 'rating')} of yours: the data has changed, "
            "and the item is gone or has another title."
        )
    for note in within_filters(lab.loaded, ratings).notes:
        notices.caption(note)


def import_file(mine: OwnRatings, files: list[File]) -> None:
    """Add the ratings of an export, or of a downloaded profile, to the visitor's own."""
    shown = _editor_for(mine.data)
    shown.imported = None
    shown.imported = read_profile(files[0], mine.data)
    mine.change(shown.imported.ratings)
    if shown.imported.disliked:
        mine.dislike(shown.imported.disliked)


def _levels(data: Dataset) -> list[float]:
    """Five steps or fewer, and whole stars where the scale has them."""
    levels = forms.rating_levels(data)
    whole = [level for level in levels if level.is_integer()]
    levels = whole if len(levels) > 5 and len(whole) >= 4 and whole[-1] == levels[-1] else levels
    return list(dict.fromkeys(levels[round(at * (len(levels) - 1) / 4)] for at in range(5)))


def _refilled(cards: list[str], wanted: list[str]) -> list[str]:
    """The `wanted` items, with those that are among the `cards` already in their places. "" is an empty place."""
    new = iter(item for item in wanted if item not in cards)
    return [
        item if item in wanted else next(new, "") for item in cards + [""] * (_CARDS - len(cards))
    ]


def _cards(data: Dataset, mine: OwnRatings) -> None:
    """A few titles to rate: those searched for, and then well-known ones. A rated one gives way to the next."""
    whole = mine.data
    ratings = mine.usable()
    shown = _editor_for(whole)
    levels = [1.0] if whole.implicit else _levels(whole)

    def search_for(text: str) -> None:
        shown.search_text = text
        shown.skipped.clear()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Type a few words of a title and press Enter, or start with those below."
        text = shown.search_text
        st.text_input(
            "Pick a few that you like"
            if whole.implicit
            else f"Rate a few titles that you know ({levels[-1]:g} is best)",
            text,
            placeholder="Search for any title",
            icon=":material/search:",
            help=help,
            **widgets.bound("own item", text, search_for),
        )
        skip = st.empty()
    matches = data.items.ids[search(data, "item", text)].tolist() if text.strip() else []
    if text.strip() and not matches:
        notices.caption(f"No title matches '{text}'.")
    # Matches stay once they are rated, so that a rating can be looked up and changed.
    offers = matches or [
        id for id in data.items.ids[well_known_and_varied(data)] if id not in ratings
    ]
    waiting = [id for id in offers if id not in shown.skipped] or offers
    shown.cards = waiting[:_CARDS] if matches else _refilled(shown.cards, waiting[:_CARDS])

    def move_on() -> None:
        shown.skipped = shown.skipped | set(shown.cards) if len(waiting) > _CARDS else set()
        if not shown.skipped:  # After the last matches come the well-known titles again.
            shown.search_text = ""

    label = (
        f"More of the {len(matches):,} matches"
        if matches and len(waiting) > _CARDS
        else "Other titles"
    )
    skip.button(label, icon=":material/refresh:", on_click=move_on)

    def rate(item: str, level: float | None) -> None:
        shown.imported = None
        mine.change({item: level})

    for place, item in zip(st.columns(_CARDS, gap="xsmall"), shown.cards, strict=False):
        if not item:
            continue
        with place.container(border=True, height="stretch", vertical_alignment="distribute"):
            st.text(data.items.names[data.items.position(item)])
            given = ratings[item] if ratings.get(item) in levels else None
            st.segmented_control(
                "Your rating",
                levels,
                format_func=lambda level: "I like it" if whole.implicit else f"{level:g}",
                default=given,
                wrap=False,
                label_visibility="collapsed",
                width="stretch",
                **widgets.bound(f"rate {item}", given, partial(rate, item)),
            )


def _table(mine: OwnRatings) -> None:
    data = mine.data
    ratings = mine.usable()
    items = list(ratings)
    low, high = data.scale
    key = f"own ratings {hash(tuple(ratings.items()))}"

    def apply(edits: dict[str, Any]) -> None:
        for row, cells in edits["edited_rows"].items():
            if cells.get("Remove") or cells.get("Rating", 0) is None:
                mine.change({items[int(row)]: None})
            elif "Rating" in cells:
                mine.change({items[int(row)]: float(min(max(cells["Rating"], low), high))})

    labels = data.items.labels[data.items.ids.get_indexer(pd.Index(items))]
    frame = pd.DataFrame({"Title": labels, "Rating": list(ratings.values()), "Remove": False})
    st.data_editor(
        frame.drop(columns="Rating") if data.implicit else frame,
        key=key,
        on_change=widgets.callback(key, apply),
        hide_index=True,
        disabled=["Title"],
        width=560,
        column_config={"Rating": st.column_config.NumberColumn(min_value=low, max_value=high)},
    )
