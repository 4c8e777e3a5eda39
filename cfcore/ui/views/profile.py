"""A visitor's own ratings. They stay in the tab, and out of the URL, so that a shared link does not carry them."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfcore.data.dataset import Dataset
from cfcore.data.profiles import Profile, read_profile, write_profile
from cfcore.data.reading import File
from cfcore.data.starters import well_known_and_varied
from cfcore.text import plural
from cfcore.ui import forms, notices, state, widgets
from cfcore.ui.keeping import Kept
from cfcore.ui.lab import Lab
from cfcore.workflows.queries import Queries, within_filters
from cfcore.workflows.search import search

_CARDS = 4


@dataclass
class _OwnRatings:
    ratings: dict[str, float] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    imported: Profile | None = None
    cards: list[str] = field(default_factory=list)  # The items on offer, from left to right.


class _ByData(dict[str, _OwnRatings], Kept):
    """Ids mean other items in other data, so each data set has a profile of its own."""


def _own_ratings(lab: Lab) -> _OwnRatings:
    return state.own(_ByData).setdefault(lab.loaded.unfiltered.digest, _OwnRatings())


def own_query(lab: Lab) -> Queries:
    return Queries.of_profile(lab.data, within_filters(lab.loaded, _own_ratings(lab).ratings).ratings)


def editor(lab: Lab, toolbar: DeltaGenerator) -> None:
    whole, data, mine = lab.loaded.unfiltered, lab.data, _own_ratings(lab)
    _cards(data, whole, mine)
    with toolbar:
        with st.popover("Import", icon=":material/upload:"):
            widgets.take_files(
                "Letterboxd, IMDb, Goodreads or CF Lab ratings",
                "profile",
                partial(import_file, whole),
                "The ratings.csv of an export, or a profile downloaded here.",
            )
        if mine.ratings:
            with st.popover("Edit", icon=":material/edit:"):
                _table(whole, mine)
            widgets.download(
                "Keep",
                "cf-lab-profile.csv",
                partial(write_profile, dict(mine.ratings), whole),
                "Your ratings last as long as this tab. Download them, and import them next time.",
            )
    if imported := mine.imported:
        missing = f" Not found: {'; '.join(imported.unmatched)}." if imported.unmatched else ""
        with st.container(height="content" if len(missing) < 500 else 140, border=False):
            notices.caption(f"Imported {plural(len(imported.ratings), 'rating')}. {' '.join(imported.notes)}{missing}")
    for note in within_filters(lab.loaded, mine.ratings).notes:
        notices.caption(note)


def import_file(data: Dataset, files: list[File]) -> None:
    mine = state.own(_ByData).setdefault(data.digest, _OwnRatings())
    mine.imported = None
    mine.imported = read_profile(files[0], data)
    mine.ratings |= mine.imported.ratings


def _levels(data: Dataset) -> list[float]:
    """Five steps or fewer, and whole stars where the scale has them."""
    levels = forms.rating_levels(data)
    whole = [level for level in levels if level.is_integer()]
    levels = whole if len(levels) > 5 and len(whole) >= 4 and whole[-1] == levels[-1] else levels
    return list(dict.fromkeys(levels[round(at * (len(levels) - 1) / 4)] for at in range(5)))


def _refilled(cards: list[str], wanted: list[str]) -> list[str]:
    """The `wanted` items, with those that are among the `cards` already in their places. "" is an empty place."""
    new = iter(item for item in wanted if item not in cards)
    return [item if item in wanted else next(new, "") for item in cards + [""] * (_CARDS - len(cards))]


def _cards(data: Dataset, whole: Dataset, mine: _OwnRatings) -> None:
    """A few titles to rate: those searched for, and then well-known ones. A rated one gives way to the next."""
    levels = [1.0] if whole.implicit else _levels(whole)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Type a few words of a title and press Enter, or start with those below."
        text = st.text_input(
            "Pick a few that you like"
            if whole.implicit
            else f"Rate a few titles that you know ({levels[-1]:g} is best)",
            key="own item",
            placeholder="Search for any title",
            icon=":material/search:",
            help=help,
            on_change=mine.skipped.clear,
        )
        skip = st.empty()
    matches = data.items.ids[search(data, "item", text)].tolist() if text.strip() else []
    if text.strip() and not matches:
        notices.caption(f"No title matches '{text}'.")
    # Matches stay once they are rated, so that a rating can be looked up and changed.
    offers = matches or [id for id in data.items.ids[well_known_and_varied(data)] if id not in mine.ratings]
    waiting = [id for id in offers if id not in mine.skipped] or offers
    mine.cards = waiting[:_CARDS] if matches else _refilled(mine.cards, waiting[:_CARDS])

    def move_on() -> None:
        mine.skipped = mine.skipped | set(mine.cards) if len(waiting) > _CARDS else set()
        if not mine.skipped:  # After the last matches come the well-known titles again.
            st.session_state["own item"] = ""

    label = f"More of the {len(matches):,} matches" if matches and len(waiting) > _CARDS else "Other titles"
    skip.button(label, icon=":material/refresh:", on_click=move_on)

    def rate(item: str, level: float | None) -> None:
        mine.imported = None
        if level is None:
            mine.ratings.pop(item, None)
        else:
            mine.ratings[item] = level

    for place, item in zip(st.columns(_CARDS, gap="xsmall"), mine.cards, strict=False):
        if not item:
            continue
        with place.container(border=True, height="stretch", vertical_alignment="distribute"):
            st.text(data.items.names[data.items.position(item)])
            given = mine.ratings[item] if mine.ratings.get(item) in levels else None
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


def _table(data: Dataset, mine: _OwnRatings) -> None:
    items, (low, high) = list(mine.ratings), data.scale
    key = f"own ratings {hash(tuple(mine.ratings.items()))}"

    def apply() -> None:
        for row, cells in st.session_state[key]["edited_rows"].items():
            if cells.get("Remove") or cells.get("Rating", 0) is None:
                mine.ratings.pop(items[int(row)], None)
            elif "Rating" in cells:
                mine.ratings[items[int(row)]] = float(min(max(cells["Rating"], low), high))

    labels = data.items.labels[data.items.ids.get_indexer(pd.Index(items))]
    frame = pd.DataFrame({"Title": labels, "Rating": list(mine.ratings.values()), "Remove": False})
    st.data_editor(
        frame.drop(columns="Rating") if data.implicit else frame,
        key=key,
        on_change=apply,
        hide_index=True,
        disabled=["Title"],
        width=560,
        column_config={"Rating": st.column_config.NumberColumn(min_value=low, max_value=high)},
    )
