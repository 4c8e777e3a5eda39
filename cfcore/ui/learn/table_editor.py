"""The lecture's small table of ratings, which the visitor can change.

The table's text is a choice, so every edit travels in the link.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.exploring.small_table import (
    LARGEST,
    read_table,
    toy_table,
    with_typed_cells,
    write_table,
)
from cfcore.ui.framework import notices, widgets
from cfcore.ui.framework.choices import TABLE
from cfcore.ui.framework.state import Choice

_SCRIPT = (Path(__file__).parent / "table_editor.js").read_text("utf-8")
_KEY = "small table"
# These are in pixels.
_FORM_WIDTH = 480
_TEXT_HEIGHT = 220


def current() -> pd.DataFrame:
    """Return the table as people × items, with NaN for a missing rating."""
    return TABLE.parsed(read_table, toy_table)


def show(table: pd.DataFrame, gap: str = "?") -> None:
    """Show the table for editing, with the text `gap` in its empty cells, and its buttons."""
    component = st.components.v2.component(
        "small_table", html='<div class="lecture-table"></div>', js=_SCRIPT, isolate_styles=False
    )
    data = {
        "people": table.index.tolist(),
        "items": table.columns.tolist(),
        "cells": [[_as_text(rating) for rating in row] for row in table.to_numpy()],
        "gap": gap,
        "stamp": _edit_in(widgets.reported_value(_KEY)).get("stamp"),
    }
    component(key=_KEY, data=data, on_edit_change=widgets.callback(_KEY, _apply_edit))
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption("Click a rating to change it.")
        own_table_place = widgets.secondary("own table", width="content")
        with own_table_place.popover("Your own table", type="tertiary", key="own table"):
            _show_text_editor(table)
        st.button(
            "Reset", on_click=TABLE.set, args=(None,), type="tertiary", icon=":material/undo:"
        )


def select_label(choice: Choice, labels: "pd.Index[str]", default_index: int) -> int:
    """Show a drop-down of the table's people or items, and return the index of the chosen one."""
    captions = {label: label for label in labels}
    chosen_label = widgets.select(choice, captions, labels[default_index])
    return labels.tolist().index(chosen_label)


def example_person(table: pd.DataFrame) -> int:
    """Return the first row that has both a rating to go on and a gap to predict, or else 0."""
    has_gap = table.isna().any(axis="columns")
    has_rating = table.notna().any(axis="columns")
    return int((has_gap & has_rating).argmax())


def first_gap(table: pd.DataFrame, row: int) -> int:
    """Return the first column in which a row of the table has no rating, or else 0."""
    return int(table.iloc[row].isna().argmax())


def _as_text(rating: float) -> str:
    """Return a rating as it stands in its cell, which is empty for NaN."""
    return "" if math.isnan(rating) else f"{rating:g}"


def _edit_in(reported: Any) -> dict[str, Any]:
    """Return the `stamp` and the `cells` of the edit that the browser has reported, if any."""
    edit = reported.get("edit") if reported else None
    return edit if isinstance(edit, dict) else {}


def _apply_edit(reported: Any) -> None:
    """Take the ratings that the browser has reported, and warn of any that cannot be read."""
    table = current()
    cells = _edit_in(reported).get("cells", [])
    if np.shape(cells) != table.shape:  # The edit was made in a table that has since been replaced.
        return
    edited, problems = with_typed_cells(table, cells)
    for problem in problems:
        notices.post(problem)
    _use_table(write_table(edited))


def _use_table(text: str) -> None:
    """Replace the table with the one in this text, or refuse that with an `InputError`."""
    TABLE.set(write_table(read_table(text)))


def _show_text_editor(table: pd.DataFrame) -> None:
    """Show the table as text in a form, where it can be rewritten or pasted from a spreadsheet."""
    text = write_table(table)
    key = f"table text {hash(text)}"
    with st.form("table text", border=False, width=_FORM_WIDTH):
        st.text_area(TABLE.label, text, height=_TEXT_HEIGHT, help=TABLE.help, key=key)
        st.caption(
            "Paste cells from a spreadsheet, or rename, add and remove rows and columns: "
            f"up to {LARGEST} of each."
        )
        st.form_submit_button(
            "Use this table", type="primary", on_click=widgets.callback(key, _use_table)
        )
