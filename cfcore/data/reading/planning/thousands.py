"""Deciding whether the dot in a count such as 1.200 stands between thousands."""

import numpy as np
import pyarrow.compute as pc

from cfcore.data.reading.build import Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.table import Table
from cfcore.data.scales import MOST_STARS
from cfcore.runtime.arrays import Floats

_GROUPED = r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?"
_WITH_DOT = r"[+-]?[0-9]*\.[0-9].*"
_LARGE_COUNT = 100  # Counts that run into the thousands have hundreds among them too.


def plan_thousands(entries: Entries, plan: Plan) -> tuple[Entries, Plan]:
    """Return the entries with a count like 1.200 read as 1200, if its dot separates thousands.

    This concerns counts in a text file, and only if every dot among them has three digits after it.
    The returned plan has a note on how the dots were read.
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

    example = column.texts[is_grouped].iloc[0]
    if not _dots_mark_thousands(entries.table, column, undotted):
        note = f"Took the dot in counts such as {example} as a decimal point."
        return entries, plan.noting(f"{note} If it marks thousands, save them without it.")
    counts = Column(pc.replace_substring(column.cells, ".", ""), column.name, column.label)
    note = f"Took the dot in counts such as {example} to mark thousands."
    return entries._replace(values=counts), plan.noting(note)


def _dots_mark_thousands(table: Table, counts: Column, undotted: Floats) -> bool:
    """Return whether the dots in `counts` are thousands separators, and not decimal points.

    A count like 1.200,5 or 1.200.000 settles it, and next the decimal mark of amounts such as
    prices. Weaker hints are used only where large counts are plausible, since a quantity of 1.200
    may be in kilograms. `undotted` holds the counts that have no dot.
    """
    if counts.like(r".*,[0-9]+|.*\..*\..*").any():
        return True
    has_decimal_commas = _has_decimal_mark(table, ",")
    if has_decimal_commas != _has_decimal_mark(table, "."):
        return has_decimal_commas
    if not (counts.is_named("tally") or (undotted >= _LARGE_COUNT).any()):
        return False
    # A program that writes 3 without decimals would write 1.2, and not 1.200.
    keeps_last_zeros = len(undotted) > 0 and counts.like(r".*\...0").any()
    # Semicolons separate the fields where the comma is the decimal mark.
    return bool(keeps_last_zeros or table.form.separator == ";")


def _has_decimal_mark(table: Table, mark: str) -> bool:
    """Return whether a table has amounts like 3.99, in which `mark` must be the decimal mark."""
    amount = rf"\W*[0-9.,]*[0-9][{mark}][0-9]{{1,2}}\W*"
    return any(column.like(amount).any() for column in table.named("measure"))
