"""A file's first rows, and a control for each decision that was made about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from cfcore.data.reading import ReadOptions
from cfcore.data.reading.types import (
    AUTO,
    CHOICES,
    NONE,
    ROLES,
    SEPARATORS,
    Preview,
    join_values,
    split_conditions,
)
from cfcore.ui.common import sources
from cfcore.ui.framework import uploads, widgets
from cfcore.ui.framework.uploads import Attempt

_ROLES = {
    "user": "Who rated.",
    "item": "What was rated.",
    "rating": "How much they liked it. With none, the data is implicit.",
    "time": "When. It allows splits in time.",
    "title": "The item's name.",
}
_MEANINGS = {
    "layout": (
        "Layout",
        "A line is one rating (long), a row of a matrix (wide), a user and their items, or a basket.",
    ),
    "values": ("The values are", "Counts, such as plays or quantities, make the data implicit."),
    "zeros": ("Zeros are", "Whether a 0 is the lowest rating, or stands for not rated."),
    "dates": ("Dates are", "How to read 01/02/03."),
}
_ENCODINGS = "utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp949", "cp932", "gb18030", "big5"
_SEPARATOR_WORDS = {mark: word for word, mark in SEPARATORS.items()}
_SWAPPED = {"user": "item", "item": "user"}


def _option_of(role: str, used: ReadOptions) -> str:
    """Options name the columns as they were before a swap."""
    return _SWAPPED.get(role, role) if used.swap else role


def columns(used: ReadOptions) -> dict[str, str]:
    """The column of each role that has one."""
    labels = {role: getattr(used, _option_of(role, used)) for role in ROLES}
    return {role: label for role, label in labels.items() if label not in (None, NONE)}


def first_rows(preview: Preview) -> None:
    headings = {
        label: f"{label} → {role}"
        for role, label in columns(preview.options).items()
        if label != role
    }
    if not preview.table.empty:
        st.dataframe(preview.table.iloc[:5, :30].rename(columns=headings), hide_index=True)


@dataclass(frozen=True)
class _Form:
    """Controls that show the options that were `used`, and read the files again on a change."""

    attempt: Attempt
    used: ReadOptions
    key: str

    def change(self, name: str, value: object) -> None:
        sources.step(uploads.changed, self.attempt, **{name: value})

    def bound(self, name: str, value: object) -> dict[str, Any]:
        return widgets.bound(f"{self.key} {name}", value, lambda given: self.change(name, given))

    def choice(
        self, name: str, label: str, offered: Sequence[str], help: str, free: bool = False
    ) -> None:
        value = getattr(self.used, name)
        value = _SEPARATOR_WORDS.get(value, value) if name == "separator" else value
        options = {option: option for option in [*offered, value] if option}
        looks: dict[str, Any] = {
            "placeholder": "auto",
            "help": help,
            "accept_new_options": free,
            "width": 150,
        }
        widgets.dropdown(
            label,
            f"{self.key} {name}",
            options,
            value,
            lambda given: self.change(name, given),
            **looks,
        )

    def rows(self, name: str, label: str, offered: list[str]) -> None:
        """Conditions are picked a value at a time, and those on one column are joined."""
        conditions = split_conditions(getattr(self.used, name))
        picked = [f"{column} = {value}" for column, values in conditions for value in values]

        def keep(pairs: list[str]) -> None:
            by_column: dict[str, list[str]] = {}
            for column, _, value in (pair.partition("=") for pair in pairs):
                by_column.setdefault(column.strip(), []).append(value.strip())
            joined = [f"{column}={join_values(values)}" for column, values in by_column.items()]
            self.change(name, joined or (NONE if name == "drop" else None))

        help = "Pick values, or type one as column = value."
        looks: dict[str, Any] = {
            "help": help,
            "accept_new_options": True,
            "placeholder": "column = value",
        }
        options = list(dict.fromkeys([*picked, *offered]))
        st.multiselect(
            label, options, picked, **widgets.bound(f"{self.key} {name}", picked, keep), **looks
        )


def controls(attempt: Attempt, preview: Preview, key: str) -> None:
    form, has_table = _Form(attempt, preview.options, key), not preview.table.empty
    if has_table:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _columns(form, preview)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _rows(form, preview)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _form(form, preview)


def _columns(form: _Form, preview: Preview) -> None:
    used, labels = form.used, [*preview.table.columns[:500], NONE]
    if used.layout == "wide":
        form.choice(
            "item" if used.item else "user", "Row labels", labels, "The column that names the rows."
        )
    for role, help in _ROLES.items() if used.layout in ("long", None) else ():
        name = _option_of(role, used)
        reason = (
            f" This column was taken since {preview.reasons[name]}."
            if name in preview.reasons
            else ""
        )
        form.choice(name, f"{role.title()} column", labels, help + reason)
    swap = partial(form.change, "swap", not form.attempt.options.swap)
    st.button(
        "Swap users and items", key=f"{form.key} swap", icon=":material/swap_horiz:", on_click=swap
    )


def _rows(form: _Form, preview: Preview) -> None:
    used = form.used
    categories = {
        label: values
        for label, values in preview.categories.items()
        if label not in (used.user, used.item)
    }
    offered = [f"{label} = {value}" for label, values in categories.items() for value in values]
    form.rows("keep", "Keep only rows with", offered)
    form.rows("drop", "Leave out rows with", offered)
    help = "Ids that stand for none. Type others, with commas."
    form.choice("missing_ids", "Missing ids", [NONE, "N/A", "NULL", "guest", "0"], help, free=True)
    if used.values != "counts" and used.rating != NONE:
        help = "Values that stand for no rating. Type others, with commas."
        form.choice("not_rated", "Not rated", [NONE, "-1", "0", "99", "999"], help, free=True)
        help = "The lowest and the highest real rating. On auto, a very rare value far from the rest is left out."
        form.choice("scale", "Scale", [AUTO, "1,5", "0.5,5", "1,10", "0,100"], help, free=True)


def _form(form: _Form, preview: Preview) -> None:
    used, has_table = form.used, not preview.table.empty
    for name, (label, help) in _MEANINGS.items():
        if getattr(used, name) or name == "layout":
            form.choice(name, label, CHOICES[name], help)
    if preview.sheets:
        form.choice("sheet", "Sheet", preview.sheets, "The sheet that holds the ratings.")
    if used.encoding or not has_table:
        form.choice(
            "encoding",
            "Encoding",
            _ENCODINGS,
            "Change it if accents look wrong. Type any other.",
            free=True,
        )
    if used.separator or not has_table:
        form.choice(
            "separator",
            "Separator",
            list(SEPARATORS),
            "What stands between the columns.",
            free=True,
        )
    if used.header is not None:
        help = "Turn it off if that row is data."
        st.toggle(
            "The first row names the columns",
            used.header,
            help=help,
            **form.bound("header", used.header),
        )
