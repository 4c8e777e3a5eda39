"""The view of the table of ratings itself, beside its reconstruction from a few factors."""

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.rating_table import RatingTable, fits_the_picture, rating_table
from cfcore.text import plural
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import charts
from cfcore.ui.framework import choices, jobs, notices, plot, widgets

# The numbers of factors that the slider offers.
_FACTOR_COUNTS = 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50
# From this sparsity on, the headline has decimals, without which much data would be "100%" empty.
_DECIMALS_FROM_SPARSITY = 0.9


def show(lab: Lab) -> None:
    """Draw the users × items table as a picture, beside what a few of PureSVD's factors rebuild."""
    data = lab.data
    toolbar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with toolbar:
        by_taste = widgets.switch(choices.TABLE_ORDER) == "groups"
        # Only a table that is too large for the picture gets the choice of a sample.
        is_whole = fits_the_picture(data) or widgets.switch(choices.TABLE_PART) == "all"
    table = jobs.result("rating table", rating_table, data, by_taste, is_whole)
    with toolbar:
        factor_count = _choose_factor_count(table)

    notices.conclusion(_headline(data, table, is_whole))
    left, right = st.columns(2)
    with left:
        plot.show(charts.heat_map(data, table, table.cells, "The table"), "table")
    with right:
        title = f"Rebuilt from {plural(factor_count, 'factor')}"
        rebuilt_cells = table.rebuilt(factor_count)
        plot.show(charts.heat_map(data, table, rebuilt_cells, title), "table-rebuilt")
    notices.caption(_how_to_read(table, factor_count))


def _choose_factor_count(table: RatingTable) -> int:
    """Show a slider for how many factors rebuild the table, and return that number.

    It starts at its middle step. A table without any factors gives 0.
    """
    available_count = len(table.explained_shares)
    steps = [count for count in _FACTOR_COUNTS if count <= available_count] or [0]
    middle_step = steps[(len(steps) - 1) // 2]
    return int(widgets.slider(choices.REBUILT_FROM, steps, str(middle_step)))


def _headline(data: Dataset, table: RatingTable, is_whole: bool) -> str:
    """Return a sentence on how empty the whole table is, and the sample on show if it is one."""
    decimals = 0 if data.sparsity < _DECIMALS_FROM_SPARSITY else 2
    headline = f"{data.sparsity:.{decimals}%} of the table is empty"
    if not is_whole:
        headline += (
            f", and {1 - table.filled:.0%} of this sample with the {len(table.items):,} top items"
        )
    return f"{headline}."


def _how_to_read(table: RatingTable, factor_count: int) -> str:
    """Return the caption that explains the table's picture and its reconstruction from factors."""
    sentences = []
    if len(table.groups) > 1:
        group_names = "; ".join(table.groups["name"])
        sentences.append(f"The boxes are taste groups. From the left: {group_names}.")
    sentences.append("The stronger the blue, the higher the value.")
    if table.is_merged:
        sentences.append("Each cell is the mean of neighboring users and items, with missing as 0.")
    else:
        sentences.append("A click on a cell leads to its prediction.")
    explained_share = table.explained_shares[:factor_count].max(initial=0)
    sentences.append(
        f"With {plural(factor_count, 'factor')}, PureSVD holds {explained_share:.0%} of the whole "
        "table's sum of squares. What it paints into the empty cells is what it recommends."
    )
    return " ".join(sentences)
