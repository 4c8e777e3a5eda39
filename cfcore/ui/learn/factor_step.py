"""The walkthrough's step "Factors", which writes the small table as a product of two thin ones."""

import pandas as pd
import streamlit as st

from cfcore.exploring.small_table import Factorization, factorize
from cfcore.text import plural
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, navigation, notices, plot, widgets
from cfcore.ui.learn import charts, table_editor

# The slider ends here, or earlier if the table has fewer rows or columns.
_MOST_FACTORS = 6


def show(lab: Lab) -> None:
    """Draw the step that factorizes the small table, and works out one of its cells."""
    table, beside_table = table_editor.show(lab)
    with beside_table:
        st.markdown(
            "**Matrix factorization** needs no neighbors. It gives each person and each item a few "
            "numbers, the **factors**, whose products add up to about the known ratings. "
            "The same sums then fill the gaps."
        )
        last_step = min(*table.shape, _MOST_FACTORS)
        factor_count = int(widgets.slider(choices.SMALL_FACTORS, range(1, last_step + 1), "1"))
    factorization = factorize(table, factor_count)
    row = table_editor.example_person(table)
    column = table_editor.first_gap(table, row)

    notices.conclusion(_headline(table, factorization, factor_count, row, column))
    plot.show(charts.factorization(table, factorization), "factorization")
    st.latex(_worked_product(factorization, row, column))
    notices.caption(
        f"That is the row of {table.index[row]} times the column of {table.columns[column]}. "
        f"Orange cells were gaps. {_compare_sizes(table, factor_count)}"
    )
    navigation.link(
        "explore", "Do it in full: see what the factors of real data mean", view="factors"
    )


def _headline(
    table: pd.DataFrame, factorization: Factorization, factor_count: int, row: int, column: int
) -> str:
    """Return how well the factors fit the table, and their guess for one cell if it is a gap."""
    headline = (
        f"With {plural(factor_count, 'factor')}, "
        f"the known ratings are off by {factorization.error:.2f} (RMSE)."
    )
    is_gap = table.isna().to_numpy()[row, column]
    if is_gap:
        guess = factorization.product[row, column]
        headline += f" {table.index[row]} would give {table.columns[column]} a {guess:.1f}."
    return headline


def _worked_product(factorization: Factorization, row: int, column: int) -> str:
    """Return the LaTeX of one cell as the sum of its person's factors times its item's factors."""
    factor_pairs = zip(factorization.people[row], factorization.items[:, column], strict=True)
    terms = [rf"({of_person:.2f}) \cdot ({of_item:.2f})" for of_person, of_item in factor_pairs]
    total = factorization.product[row, column]
    return rf"\hat r = p \cdot q = {' + '.join(terms)} = {total:.2f}"


def _compare_sizes(table: pd.DataFrame, factor_count: int) -> str:
    """Return a sentence that sets the count of numbers in the factors against the known ratings.

    It warns of overfitting if the factors have at least as many.
    """
    number_count = factor_count * sum(table.shape)
    rating_count = int(table.notna().to_numpy().sum())
    sentence = (
        f"The two thin tables hold {number_count} numbers, "
        f"for {plural(rating_count, 'known rating')}"
    )
    if number_count >= rating_count:
        sentence += ": enough to copy them, so a close fit says little about the gaps"
    return f"{sentence}."
