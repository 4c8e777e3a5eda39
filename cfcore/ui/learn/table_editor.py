"""The walkthrough's small table. Its text is a choice, so every edit travels in the link."""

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


def _keep(text: str) -> None:
    """A table that cannot be read leaves the last one in place."""
    try:
        TABLE.set(write_table(read_table(text)))
    except InputError as error:
        notices.post(str(error))


def show(lab: Lab) -> pd.DataFrame:
    table = TABLE.parsed(read_table, toy_table)
    _cells(table)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption("Double-click a cell to change it.")
        with st.popover("Your own table", icon=":material/edit:", type="tertiary", key="own table"):
            _as_text(table, lab)
        st.button(
            "Reset", on_click=TABLE.set, args=(None,), type="tertiary", icon=":material/undo:"
        )
    return table


def _cells(table: pd.DataFrame) -> None:
    cells = table.set_axis(list(map(str, range(table.shape[1]))), axis="columns").reset_index(
        names="name"
    )

    def apply(edits: dict[str, Any]) -> None:
        for row, changes in edits["edited_rows"].items():
            for column, value in changes.items():
                cells.loc[int(row), column] = np.nan if value is None else value
        _keep(write_table(cells.set_index("name").set_axis(table.columns, axis="columns")))

    columns = {
        str(at): st.column_config.NumberColumn(item, format="%g")
        for at, item in enumerate(table.columns)
    }
    columns["name"] = st.column_config.TextColumn("")
    st.data_editor(
        cells,
        column_config=columns,
        placeholder="·",
        hide_index=True,
        height="content",
        # A new table gets a new editor, which would otherwise apply its old edits again.
        **widgets.single_use(f"toy table {hash(write_table(table))}", apply),
    )


def _as_text(table: pd.DataFrame, lab: Lab) -> None:
    with st.form("table text", border=False, width=480):
        key = f"table text {hash(write_table(table))}"
        st.text_area(TABLE.label, write_table(table), height=220, help=TABLE.help, key=key)
        st.caption(
            f"Paste cells from a spreadsheet, or rename, add and remove rows and columns: up to {LARGEST} of each."
        )
        st.form_submit_button(
            "Use this table", type="primary", on_click=widgets.callback(key, _keep)
        )
    if is_small(lab.data):
        st.button(
            "Take the sidebar's data",
            on_click=partial(_keep, write_table(table_of(lab.data))),
            help="It then travels in the link.",
        )
