"""The view of the table of ratings itself, beside its reconstruction from a few factors."""

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.rating_table import RatingTable, fits_the_picture, rating_table
from cfcore.text import for_markdown, plural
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
    with widgets.toolbar():
        by_taste = widgets.switch(choices.TABLE_ORDER) == "groups"
        # Only a table that is too large for the picture gets the choice of a sample.
        is_whole = fits_the_picture(data) or widgets.switch(choices.TABLE_PART) == "all"
    table = jobs.result("rating table", rating_table, data, by_taste, is_whole)
    notices.finding(_headline(data, table, is_whole))
    left, right = st.columns(2)
    caption_place, slider_place = st.columns(2)
    with slider_place:
        factor_count = _choose_factor_count(table)
    with left:
        plot.show(charts.heat_map(data, table, table.cells, data.noun.title()), "table")
    with right:
        title = f"Rebuilt from {plural(factor_count, 'factor')}"
        rebuilding_model = f"puresvd:factors={max(factor_count, 1)}"
        cells = table.rebuilt(factor_count)
        chart = charts.heat_map(data, table, cells, title, model=rebuilding_model)
        plot.show(chart, "table-rebuilt")
    with caption_place:
        _show_caption(table, factor_count)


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
    emptiness = f"{data.sparsity:.{decimals}%} of the table is empty"
    if not is_whole:
        emptiness += f", and {1 - table.filled:.0%} of this sample of popular items"
    return f"{emptiness}. PureSVD fills the gaps, and recommends the highest values."


def _show_caption(table: RatingTable, factor_count: int) -> None:
    """Explain the table's picture. A tooltip says how much of it `factor_count` factors rebuild."""
    sentences = ["The stronger the blue, the higher the value."]
    if table.is_merged:
        sentences.append("Each cell is the mean of several users and items, with missing as 0.")
    else:
        sentences.append("Click a cell for its prediction.")
    if len(table.groups) > 1:
        group_names = "; ".join(table.groups["name"])
        sentences.append(f"The boxes are taste groups: {group_names}.")
    explained_share = table.explained_shares[:factor_count].max(initial=0)
    tooltip = (
        f"With {plural(factor_count, 'factor')}, the rebuilt table has {explained_share:.0%} of "
        "the whole table's sum of squares."
    )
    st.caption(for_markdown(" ".join(sentences)), help=tooltip)
