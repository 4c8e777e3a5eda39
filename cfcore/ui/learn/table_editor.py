"""The walkthrough's small table of ratings, which the visitor can change.

The table's text is a choice, so every edit travels in the link.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.errors import InputError
from cfcore.exploring.small_table import (
    LARGEST,
    is_small,
    read_table,
    table_of,
    toy_table,
    write_table,
)
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import notices, widgets
from cfcore.ui.framework.choices import TABLE
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.state import Choice


def show(lab: Lab) -> tuple[pd.DataFrame, Container]:
    """Show the editable table on the left, and return it with the free column to its right.

    The table has a row for each person and a column for each item, with NaN for a missing rating.
    """
    left, right = st.columns([3, 2], gap="large")
    table = TABLE.parsed(read_table, toy_table)
    with left:
        _show_cell_editor(table)
        _show_buttons(table, lab)
    return table, right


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


def _use_table(text: str) -> None:
    """Replace the table with the one in this text, or post a warning if that cannot be read."""
    try:
        TABLE.set(write_table(read_table(text)))
    except InputError as error:
        notices.post(str(error))


def _show_cell_editor(table: pd.DataFrame) -> None:
    """Show the table as a grid in which the ratings and the people's names can be edited."""
    # The columns go by number, so that no item's name can clash with the column of names.
    column_keys = [str(index) for index in range(len(table.columns))]
    cells = table.set_axis(column_keys, axis="columns").reset_index(names="name")

    def apply_edits(edits: dict[str, Any]) -> None:
        for row, changes in edits["edited_rows"].items():
            for column, value in changes.items():
                cells.loc[int(row), column] = np.nan if value is None else value
        edited_table = cells.set_index("name").set_axis(table.columns, axis="columns")
        _use_table(write_table(edited_table))

    column_config = {
        key: st.column_config.NumberColumn(item, format="%g")
        for key, item in zip(column_keys, table.columns, strict=True)
    }
    column_config["name"] = st.column_config.TextColumn("")
    st.data_editor(
        cells,
        column_config=column_config,
        placeholder="·",
        hide_index=True,
        height="content",
        # A new table gets a new editor, which would otherwise apply its old edits again.
        **widgets.single_use(f"toy table {hash(write_table(table))}", apply_edits),
    )


def _show_buttons(table: pd.DataFrame, lab: Lab) -> None:
    """Show the row under the table, with the buttons that replace it and that reset it."""
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption("Double-click a cell to change it.")
        with st.popover("Your own table", icon=":material/edit:", type="tertiary", key="own table"):
            _show_text_editor(table)
            if is_small(lab.data):
                st.button(
                    "Take the sidebar's data",
                    on_click=partial(_use_table, write_table(table_of(lab.data))),
                    help="It then travels in the link.",
                )
        st.button(
            "Reset", on_click=TABLE.set, args=(None,), type="tertiary", icon=":material/undo:"
        )


def _show_text_editor(table: pd.DataFrame) -> None:
    """Show the table as text in a form, where it can be rewritten or pasted from a spreadsheet."""
    text = write_table(table)
    key = f"table text {hash(text)}"
    with st.form("table text", border=False, width=480):
        st.text_area(TABLE.label, text, height=220, help=TABLE.help, key=key)
        st.caption(
            "Paste cells from a spreadsheet, or rename, add and remove rows and columns: "
            f"up to {LARGEST} of each."
        )
        st.form_submit_button(
            "Use this table", type="primary", on_click=widgets.callback(key, _use_table)
        )
