"""How a file was read, and the means to read it differently."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cfcore.data.reading import Reading, Unclear
from cfcore.data.reading.types import CHOICES, NONE, SEPARATORS, Preview
from cfcore.errors import InputError
from cfcore.text import for_markdown
from cfcore.ui import jobs, notices, sources, state, widgets
from cfcore.ui.choices import DATA
from cfcore.ui.sources import Attempt, Files

_ROLES = {
    "user": "Who rated.",
    "item": "What was rated.",
    "rating": "How much they liked it. With none, the data is implicit.",
    "time": "When. It settles repeats, and allows splits in time.",
    "title": "The item's name.",
}
_MEANINGS = {
    "layout": ("Layout", "Long has one rating a row. Wide has users down and items across."),
    "values": ("The values are", "Counts, such as plays or quantities, make the data implicit."),
    "zeros": ("Zeros are", "Whether a 0 is the lowest rating, or stands for not rated."),
    "dates": ("Dates are", "How to read 01/02/03."),
}
_ENCODINGS = "utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp949", "cp932", "gb18030", "big5"


def pending() -> None:
    """Read the files that are waiting. Where that fails, say why and ask; the loaded data stays."""
    try:
        sources.read_pending()
    except InputError as error:
        _ask(error)
    except jobs.Halted:
        _dismiss_button()


def _dismiss_button() -> None:
    def dismiss() -> None:
        files = state.own(Files)
        files.trying = None
        if DATA.text in sources.served() and DATA.text not in files.read:
            DATA.set(None)
        sources.link_options()

    st.button("Discard this file", on_click=dismiss)


def _ask(error: InputError) -> None:
    attempt = state.own(Files).trying
    assert attempt is not None
    unclear = error if isinstance(error, Unclear) else Unclear(str(error))
    with st.container(border=True):
        notices.error(error)
        st.caption("This file is not loaded. Whatever stands below is the earlier data.")
        with st.container(horizontal=True):
            for value, caption in unclear.choices.items():
                answer = partial(sources.retry, attempt, **{str(unclear.option): value})
                st.button(for_markdown(caption), key=f"answer {value}", type="primary", on_click=answer)
            _dismiss_button()
        with st.expander("Say how to read it", expanded=bool(unclear.preview and not unclear.choices)):
            mapping(attempt, unclear.preview or Preview(pd.DataFrame(), attempt.options), "pending")


def mapping(attempt: Attempt, preview: Preview, key: str) -> None:
    """The first rows, and a control for each decision that was made about them."""
    used, has_table = preview.options, not preview.table.empty

    def choice(
        name: str, label: str, offered: list[str], help: str, value: str | None = None, free: bool = False
    ) -> None:
        value = value or getattr(used, name)
        options = {option: option for option in [*offered, value] if option}
        looks: dict[str, Any] = {"placeholder": "auto", "help": help, "accept_new_options": free, "width": 150}
        widgets.dropdown(
            label, f"{key} {name}", options, value, lambda picked: sources.retry(attempt, **{name: picked}), **looks
        )

    if has_table:
        roles = {getattr(used, role): role for role in _ROLES}
        if used.swap:
            roles |= {used.user: "item", used.item: "user"}
        headings = {name: f"{name} → {roles[name]}" for name in preview.table.columns if roles.get(name, name) != name}
        st.dataframe(preview.table.iloc[:5, :30].rename(columns=headings), hide_index=True)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for role, help in _ROLES.items():
            if has_table and (used.layout != "wide" or role == "user"):
                column = (
                    {"user": "item", "item": "user"}.get(role, role) if used.swap and used.layout != "wide" else role
                )
                choice(column, f"{role.title()} column", [*preview.table.columns[:500], NONE], help)
    more = st.expander(
        f"Encoding ({used.encoding}) and other details" if used.encoding else "Other details",
        expanded=not has_table,
        type="compact",
        key=f"{key} details",
    )
    with more.container(horizontal=True, vertical_alignment="bottom"):
        for name, (label, help) in _MEANINGS.items():
            if getattr(used, name) or (name == "layout" and has_table):
                choice(name, label, list(CHOICES[name]), help)
        if used.not_rated:
            choice(
                "not_rated",
                "Not rated",
                [NONE, "-1", "0", "99", "999"],
                "Values that stand for no rating. Type others, with commas.",
                free=True,
            )
        if preview.sheets:
            choice("sheet", "Sheet", list(preview.sheets), "The sheet that holds the ratings.")
        if used.encoding or not has_table:
            choice(
                "encoding", "Encoding", list(_ENCODINGS), "Change it if accents look wrong. Type any other.", free=True
            )
        if used.separator or not has_table:
            word = next((word for word, mark in SEPARATORS.items() if mark == used.separator), None)
            choice("separator", "Separator", list(SEPARATORS), "What stands between the columns.", word, free=True)
    if has_table:
        with st.container(horizontal=True, vertical_alignment="center"):
            swap = partial(sources.retry, attempt, swap=not attempt.options.swap)
            st.button("Swap users and items", key=f"{key} swap", icon=":material/swap_horiz:", on_click=swap)
            if used.header is not None:
                binding = widgets.bound(f"{key} header", used.header, lambda on: sources.retry(attempt, header=on))
                st.toggle(
                    "The first row names the columns", used.header, help="Turn it off if that row is data.", **binding
                )


def report(attempt: Attempt, reading: Reading) -> None:
    counts = "".join(
        f", {count:,} {reason}{' as not rated' * (reason == 'marked')}" for reason, count in reading.dropped.items()
    )
    st.markdown(f"**Of {reading.rows:,} entries: {len(reading.data):,} kept{counts}.**")
    notices.caption(" ".join(reading.notes))
    mapping(attempt, reading.preview, "loaded")
    if reading.dropped:
        st.markdown("**Left out**")
        widgets.table(reading.left_out.head(1000), rows=5)
        widgets.download_csv("All that was left out", "left-out.csv", lambda: reading.left_out)
    with st.expander("Add titles and genres", type="compact"):
        widgets.take_files(
            "Titles file",
            "titles",
            lambda files: sources.retry(replace(attempt, items=files[0])),
            "A second file with an item id, a title and, if you like, genres.",
        )
