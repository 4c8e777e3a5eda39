"""Deciding whether the dot in a count such as 1.200 stands between thousands."""

import numpy as np
import pyarrow.compute as pc

from cfcore.data.reading.build import Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.planning.columns import MOST_STARS

_GROUPED = r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?"
_WITH_DOT = r"[+-]?[0-9]*\.[0-9].*"


def plan_thousands(entries: Entries, plan: Plan) -> tuple[Entries, Plan]:
    """Return the entries without dots between thousands, and the plan with a note on such dots.

    This concerns counts in a text file, and only if every dot among them has three digits after it.
    """
    column = entries.values
    separator = entries.table.form.separator
    if column is None or separator is None or plan.given.weights:
        return entries, plan
    is_grouped = column.like(_GROUPED)
    if not is_grouped.any() or (column.like(_WITH_DOT) & ~is_grouped).any():
        return entries, plan
    undotted = column.numbers[~is_grouped]
    undotted = undotted[np.isfinite(undotted) & ~np.isin(undotted, (0, *USUAL_MARKERS))]
    if plan.given.values:
        are_counts = plan.given.values == "counts"
    else:
        exceeds_stars = bool((undotted > MOST_STARS).any())
        are_counts = column.is_named("count") or (exceeds_stars and not column.is_named("rating"))
    if not are_counts:
        return entries, plan

    grouped = column.texts[is_grouped]
    example = grouped.iloc[0]
    # Semicolons part the fields where the comma is the decimal mark.
    has_other_decimal_mark = separator == ";" or column.like(r".*,[0-9]+|.*\..*\..*").any()
    # A program that writes 3 without decimals would write 1.2, and not 1.200.
    keeps_last_zeros = len(undotted) > 0 and grouped.str.endswith("0").any()
    if not (has_other_decimal_mark or keeps_last_zeros):
        note = f"Took the dot in counts such as {example} as a decimal point."
        return entries, plan.noting(f"{note} If it marks thousands, save them without it.")
    counts = Column(pc.replace_substring(column.cells, ".", ""), column.name, column.label)
    note = f"Took the dot in counts such as {example} to mark thousands."
    return entries._replace(values=counts), plan.noting(note)
