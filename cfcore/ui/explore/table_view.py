"""The table of ratings itself, beside what a few factors make of it."""

import streamlit as st

from cfcore.exploring.rating_table import fits_the_picture, rating_table
from cfcore.text import plural
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import charts
from cfcore.ui.framework import choices, jobs, notices, widgets

_STEPS = 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50


def show(lab: Lab) -> None:
    data = lab.data
    toolbar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with toolbar:
        by_taste = widgets.switch(choices.TABLE_ORDER) == "groups"
        whole = fits_the_picture(data) or widgets.switch(choices.TABLE_PART) == "all"
    table = jobs.result("rating table", rating_table, data, by_taste, whole)
    steps = [step for step in _STEPS if step <= len(table.held)] or [0]
    with toolbar:
        factors = int(
            widgets.slider(choices.REBUILT_FROM, steps, str(steps[(len(steps) - 1) // 2]))
        )

    headline = f"{data.sparsity:.{0 if data.sparsity < 0.9 else 2}%} of the table is empty"
    in_sample = (
        f", and {1 - table.filled:.0%} of this sample with the {len(table.items):,} top items"
    )
    notices.conclusion(f"{headline}{'' if whole else in_sample}.")
    left, right = st.columns(2)
    with left:
        widgets.chart(charts.heat_map(data, table, table.cells, "The table"), "table")
    with right:
        title = f"Rebuilt from {plural(factors, 'factor')}"
        widgets.chart(charts.heat_map(data, table, table.rebuilt(factors), title), "table-rebuilt")
    cells = (
        "Each cell is the mean of neighboring users and items, with missing as 0."
        if table.is_merged
        else "A click on a cell leads to its prediction."
    )
    held = table.held[:factors].max(initial=0)
    groups = f"The boxes are taste groups. From the left: {'; '.join(table.groups['name'])}. " * (
        len(table.groups) > 1
    )
    notices.caption(
        f"{groups}The stronger the blue, the higher the value. {cells} "
        f"With {plural(factors, 'factor')}, PureSVD holds {held:.0%} of the whole table's sum of squares. "
        "What it paints into the empty cells is what it recommends."
    )
