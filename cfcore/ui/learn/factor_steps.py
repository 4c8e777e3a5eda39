"""The two steps that write the small table as a product of two thin ones."""

import numpy as np
import pandas as pd

from cfcore.exploring.small_table import Factorization, as_data, factorize, factorize_with_zeros
from cfcore.runtime.arrays import Bools
from cfcore.text import plural
from cfcore.ui.framework import choices, notices, widgets
from cfcore.ui.learn import layout, table_editor
from cfcore.ui.learn.layout import Cell

# The slider ends here, or earlier if the table has fewer rows or columns.
_MOST_FACTORS = 6


def show_factorization() -> layout.Link:
    """Draw the step that fits factors to the known ratings, and predicts a gap from them."""
    table = table_editor.current()
    with layout.introduce(
        "**Matrix factorization** needs no neighbors. It gives each person and each item a few "
        "numbers, the **factors** (blue). Multiplied and added up, they come close to the known "
        "ratings, and also fill the gaps (orange). **RMSE**, the root mean squared error, says "
        "how close."
    ):
        factor_count = _choose_factor_count(table, default=1)
    factors = factorize(table, factor_count)
    notices.finding(
        f"With {plural(factor_count, 'factor')}, the known ratings are off by "
        f"{factors.error:.2f} (RMSE). {_predicted_rating(table, factors)}"
    )
    left, right = layout.panels()
    with left:
        table_editor.show(table)
        notices.caption(_compare_sizes(table, factor_count))
    with right:
        _show_product(table, factors, _has_evidence(table))
    return layout.Link("See what the factors of MovieLens mean", "explore", {"view": "factors"})


def show_puresvd() -> layout.Link:
    """Draw the step that fills the gaps with zeros, and factorizes the whole table."""
    table = table_editor.current()
    with layout.introduce(
        "**PureSVD** writes **0** into every gap, and fits the factors to the whole table by a "
        "singular value decomposition (SVD). Few factors cannot copy every 0, so a gap rises where "
        "similar people gave high ratings. The result is no predicted rating, but a **score** "
        "that orders a list."
    ):
        factor_count = _choose_factor_count(table, default=2)
    factors = factorize_with_zeros(table, factor_count)
    notices.finding(_puresvd_finding(table, factors))
    left, right = layout.panels()
    with left:
        table_editor.show(table, gap="0")
    with right:
        _show_product(table, factors, np.ones(table.shape, bool))
    return layout.Link(
        "Change the number of factors on MovieLens",
        "playground",
        {"model": "puresvd", "slider": "factors"},
    )


def _choose_factor_count(table: pd.DataFrame, default: int) -> int:
    """Show the slider for the number of factors, and return that number."""
    counts = range(1, min(*table.shape, _MOST_FACTORS) + 1)
    return int(widgets.slider(choices.SMALL_FACTORS, counts, str(default)))


def _example_cell(table: pd.DataFrame) -> tuple[int, int]:
    """Return the row and the column of the cell that is worked out: a gap, if there is one."""
    row = table_editor.example_person(table)
    return row, table_editor.first_gap(table, row)


def _names_of(table: pd.DataFrame, row: int, column: int) -> tuple[str, str]:
    """Return the names of a cell's person and item, for use in a sentence."""
    return layout.isolated(table.index[row]), layout.isolated(table.columns[column])


def _has_evidence(table: pd.DataFrame) -> Bools:
    """Return for each cell whether both its person and its item have any rating."""
    is_known = table.notna().to_numpy()
    return np.outer(is_known.any(axis=1), is_known.any(axis=0))


def _predicted_rating(table: pd.DataFrame, factors: Factorization) -> str:
    """Return a sentence on what the factors predict for the example cell, or "" if it is no gap."""
    row, column = _example_cell(table)
    person, item = _names_of(table, row, column)
    if table.notna().to_numpy()[row, column]:
        return ""
    if not _has_evidence(table)[row, column]:
        return f"Nothing is known about {item}, so its rating cannot be predicted."
    product = round(factors.product[row, column], 1)
    rating = np.clip(product, *as_data(table).scale)
    sentence = f"{person} would give {item} a {rating:z.1f}"
    if rating != product:
        sentence += f", since {product:z.1f} is outside the scale"
    return f"{sentence}."


def _puresvd_finding(table: pd.DataFrame, factors: Factorization) -> str:
    """Say what becomes of the 0 in the example cell, or of all the zeros if none has moved."""
    is_gap = table.isna().to_numpy()
    if not is_gap.any():
        return "This table has no gaps, so PureSVD has nothing to score. Clear a cell to make one."
    opening = f"With {plural(len(factors.items), 'factor')}, PureSVD"
    if not factors.product[is_gap].round(1).any():
        return f"{opening} leaves every gap at 0, so it has nothing to recommend."
    row, column = _example_cell(table)
    if not is_gap[row, column]:
        row, column = np.argwhere(is_gap)[0]
    person, item = _names_of(table, row, column)
    score = factors.product[row, column]
    return f"{opening} turns the 0 for {person} and {item} into a score of {score:z.1f}."


def _show_product(table: pd.DataFrame, factors: Factorization, is_shown: Bools) -> None:
    """Show the factors and their product, and work out the example cell.

    They are laid out as matrices are multiplied by hand: the people's factors stand left of the
    product, and the items' above it. A cell of the product that `is_shown` does not mark has a "?".
    """
    blanks = [""] * len(factors.items)
    rows: list[list[Cell | str]] = []
    for number, of_items in enumerate(factors.items, start=1):
        rows.append([f"Factor\N{NO-BREAK SPACE}{number}", *blanks, *map(_factor_cell, of_items)])
    is_gap = table.isna().to_numpy()
    for row, person in enumerate(table.index):
        products = [
            Cell(f"{product:z.1f}" if shown else "?", "marked" if gap else "")
            for product, shown, gap in zip(
                factors.product[row], is_shown[row], is_gap[row], strict=True
            )
        ]
        rows.append([person, *map(_factor_cell, factors.people[row]), *products])
    layout.table(["", *blanks, *table.columns], rows)

    row, column = _example_cell(table)
    if is_shown[row, column]:
        person, item = _names_of(table, row, column)
        notices.caption(f"{person} and {item}: {_worked_product(factors, row, column)}")


def _factor_cell(value: float) -> Cell:
    """Return the cell of one factor of a person or an item."""
    return Cell(f"{value:z.2f}", "factor")


def _worked_product(factors: Factorization, row: int, column: int) -> str:
    """Return one cell as the sum of its person's factors times its item's factors."""
    pairs = zip(factors.people[row], factors.items[:, column], strict=True)
    terms = [f"({of_person:z.2f} × {of_item:z.2f})" for of_person, of_item in pairs]
    return f"{' + '.join(terms)} = {factors.product[row, column]:z.1f}"


def _compare_sizes(table: pd.DataFrame, factor_count: int) -> str:
    """Return a sentence that sets the count of numbers in the factors against the known ratings.

    It warns of overfitting if the factors have at least as many.
    """
    number_count = factor_count * sum(table.shape)
    rating_count = int(table.notna().to_numpy().sum())
    sentence = f"The factors are {number_count} numbers, for {plural(rating_count, 'known rating')}"
    if number_count >= rating_count:
        sentence += ". With so many, a close fit says little about the gaps (overfitting)"
    return f"{sentence}."
