"""Checking whether the outcome of a plan shows that the plan or the file is wrong."""

import re

import numpy as np

from cfcore.data.reading.build import KEPT, UNREADABLE, Entries, Plan, report
from cfcore.data.reading.column import Column, count_pairs
from cfcore.data.reading.options import join_values, split_values
from cfcore.data.reading.table import listed
from cfcore.data.reading.types import UnclearError
from cfcore.runtime.arrays import Ints

# Reading stops if the unreadable rows exceed both this number and this share.
_MOST_UNREADABLE = 20
_MOST_UNREADABLE_SHARE = 0.05
# The parts of one table may disagree on this many pairs, or on this share of them.
_MOST_CONFLICTS = 5
_MOST_CONFLICT_SHARE = 0.2
_FREQUENT_WORD = 0.1  # A word in this share of the unreadable rows is named as their cause.
_LONGEST_EXAMPLE = 99  # A message quotes this many characters of an unreadable row.


def check_outcome(entries: Entries, statuses: Ints, plan: Plan) -> None:
    """Raise an `UnclearError` if the entries' statuses suggest that the plan or the file is wrong.

    The signs are many unreadable rows, no kept row, a quote that is not closed, and several files
    that give different ratings to the same pairs.
    """
    unreadable = np.count_nonzero(statuses == UNREADABLE)
    kept = np.count_nonzero(statuses == KEPT)
    allowed = max(_MOST_UNREADABLE, _MOST_UNREADABLE_SHARE * (unreadable + kept)) if kept else 0
    if unreadable > allowed:
        raise _unreadable_rows_error(entries, statuses, plan)
    if not kept:
        raise UnclearError(
            f"{entries.table.name} has no ratings: every row is blank, marked as not rated, "
            "or filtered out."
        )
    _check_quotes(entries)
    if plan.options.values == "ratings":
        _check_parts_agree(entries)


def _check_quotes(entries: Entries) -> None:
    """Raise an `UnclearError` if an id holds whole rows, because a quote was left open."""
    table = entries.table
    separator = re.escape(table.form.separator or "\0")
    holds_rows = f"(?s).*({separator}.*\n|\n.*{separator}).*"
    for column in entries.users, entries.items:
        rows = column.rows_where(column.like(holds_rows))
        if len(rows):
            raise UnclearError(
                f"A quote on line {table.lines[rows[0]]} is not closed, and swallows the rows "
                "below. Remove it."
            )


def _check_parts_agree(entries: Entries) -> None:
    """Raise an `UnclearError` if several files without times rate the same pairs differently."""
    files = entries.table.files
    if len(files) == 1 or entries.values is None or entries.times is not None:
        return
    pair_codes = entries.users.codes.astype(np.int64) << 32 | entries.items.codes
    pairs, pair_of_row = np.unique(pair_codes, return_inverse=True)
    conflicts = count_pairs(pair_of_row, entries.values.codes) - len(pairs)
    if conflicts > max(_MOST_CONFLICTS, _MOST_CONFLICT_SHARE * len(pairs)):
        raise UnclearError(
            f"{listed(name for name, _ in files)} give different values to the same pairs. "
            "Give the one that holds the ratings."
        )


def _unreadable_rows_error(entries: Entries, statuses: Ints, plan: Plan) -> UnclearError:
    """Return the error for too many unreadable rows, with an example and the likely remedy."""
    rows = np.flatnonzero(statuses == UNREADABLE)
    kept = np.count_nonzero(statuses == KEPT)
    file, line, _, content = report(entries.table, statuses, rows[:1]).iloc[0]
    problem = (
        f"{len(rows):,} of {len(rows) + kept:,} rows are unreadable, as is line {line} of {file}: "
        f"{content[:_LONGEST_EXAMPLE]}."
    )
    values = entries.values.take(rows) if entries.values else Column.of([])
    is_word = np.isnan(values.numbers) & ~values.blank
    words = sorted(values.texts[is_word & (values.counts > _FREQUENT_WORD * len(rows))])
    if not words:
        return UnclearError(f"{problem} Check the columns and the separator.")
    if not kept:
        return UnclearError(f"{problem} If the ratings are words, replace them with numbers.")
    markers = join_values([*split_values(plan.options.not_rated), *words])
    message = f"Does '{listed(words)}' mean not rated? {problem}"
    return UnclearError(message, "not_rated", {markers: "It means not rated"})
