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
from cfcore.ui import forms, notices, pickers, state, widgets
from cfcore.ui.keeping import Kept
from cfcore.ui.lab import Lab
from cfcore.workflows.queries import Queries, within_filters

_CARDS = 4


@dataclass
class _OwnRatings:
    ratings: dict[str, float] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    imported: Profile | None = None


class _ByData(dict[str, _OwnRatings], Kept):
    """Ids mean other items in other data, so each data set has a profile of its own."""


def editor(lab: Lab, toolbar: DeltaGenerator) -> Queries:
    whole, data = lab.loaded.unfiltered, lab.data
    mine = state.own(_ByData).setdefault(whole.digest, _OwnRatings())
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
            notices.caption(f"Imported {len(imported.ratings):,} ratings. {' '.join(imported.notes)}{missing}")
    kept = within_filters(lab.loaded, mine.ratings)
    for note in kept.notes:
        notices.caption(note)
    return Queries.of_profile(data, kept.ratings)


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


def _cards(data: Dataset, whole: Dataset, mine: _OwnRatings) -> None:
    """A few titles to rate: those searched for, and then well-known ones. Each gives way to the next."""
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
        )
        skip = st.empty()
    starters = [
        id for id in data.items.ids[well_known_and_varied(data)] if id not in mine.ratings and id not in mine.skipped
    ]
    searched = data.items.ids[pickers.search(data, "item", text)[:_CARDS]].tolist() if text.strip() else []
    if text.strip() and not searched:
        notices.caption(f"No title matches '{text}'.")
    shown = list(dict.fromkeys([*searched, *starters]))[:_CARDS]

    def move_on() -> None:
        st.session_state["own item"] = ""
        mine.skipped = mine.skipped | set(shown) if len(starters) > _CARDS else set()

    skip.button("Other titles", icon=":material/refresh:", on_click=move_on)

    def rate(item: str, level: float | None) -> None:
        mine.imported = None
        if level is None:
            mine.ratings.pop(item, None)
        else:
            mine.ratings[item] = level

    for place, item in zip(st.columns(_CARDS, gap="xsmall"), shown, strict=False):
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
