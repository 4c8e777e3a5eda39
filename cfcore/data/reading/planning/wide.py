"""Finding the parts of a wide table: the labels of its rows, its items, and its other columns."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from cfcore.data.reading.build import Plan, Wide
from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.names import is_named
from cfcore.data.reading.options import NONE, ROLES, ReadOptions
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.planning.columns import HIGHEST_RATING
from cfcore.data.reading.planning.pooling import numbered_apart
from cfcore.data.reading.planning.wide_facts import stated_facts
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import UnclearError
from cfcore.data.scales import MOST_STARS

FIRST_COLUMNS = 30  # Only this many columns are used to judge the layout and find the row labels.
_LAST_COLUMNS = 3  # This many columns at the right end are also checked for totals and remarks.
_MOST_GAPS_IN_A_FACT = 0.2  # A fact about a person, such as an age, is in nearly every row.


def plan_wide(table: Table, plan: Plan) -> Plan:
    """Return the plan with a wide table's ids, ratings and other columns found and noted."""
    label, down = _label_column(table, plan.given)
    others = _other_columns(table, label)
    cells = [column for column in table.columns if column is not label and column not in others]
    across = "item" if down == "user" else "user"
    stated = stated_facts(cells, across, plan.given.missing_ids)
    others += stated
    cells = [column for column in cells if column not in stated]
    if not cells:
        message = "The table has no ratings: no column beside the labels holds numbers."
        raise UnclearError(message, "layout")
    if table.has_header:
        names = [column.name for column in cells]
    else:
        names = [str(number) for number in range(1, len(cells) + 1)]
    facts = [
        column
        for column in others
        if column.name and not column.is_named("total", "remark", "row number")
    ]
    wide = Wide(down, _row_ids(table, label), Column.of(numbered_apart(names)), cells, facts)
    roles = dict.fromkeys(ROLES) | {down: label.label if label else NONE}
    plan = replace(plan, wide=wide).settle(**roles)

    has_users_down = (down == "user") != plan.given.swap
    sides = "users down and items across" if has_users_down else "items down and users across"
    plan = plan.noting(f"Read as a wide table, with {sides}. Swap them if that is wrong.")
    other_labels = listed(column.label for column in others)
    plan = plan.noting(f"These columns hold no ratings: {other_labels}.", when=others)
    plan = plan.noting("No column names the rows, so they are numbered from 1.", when=label is None)
    has_repeats = len(set(names)) < len(names) or (label and not label.sample.is_unique)
    note = "Some labels come twice. Namesakes are numbered apart, and equal ids are one."
    return plan.noting(note, when=has_repeats)


def _row_ids(table: Table, label: Column | None) -> Column:
    """Return the id of each row of a wide table, from the `label` column or else counting from 1.

    First and last names are joined. A repeated code, such as an email address, stays one id. A
    repeated name is taken for different people, who become "Kit" and "Kit (2)".
    """
    if label is None:
        return Column.of(map(str, range(1, len(table) + 1)))
    name_parts = [
        part.whole for part in table.named("first name")[:1] + table.named("last name")[:1]
    ]
    if len(name_parts) == 2 and label in name_parts:
        label = Column.joined(name_parts, " ")
    holds_codes = label.is_named("id") or label.share_like(r"\S*[@0-9]\S*") == 1
    if holds_codes or not label.sample.could_be_row_ids:
        return label
    return Column.of(numbered_apart(label.by_row().tolist()))


def _label_column(table: Table, given: ReadOptions) -> tuple[Column | None, str]:
    """Return the column that names a wide table's rows, if any, and its role: "user" or "item"."""
    for role in "user", "item":
        if wanted := getattr(given, role):
            return table.find(wanted, role), role
    first = table.samples[0]
    varied = [
        column
        for column in table.samples[:FIRST_COLUMNS]
        if column.could_be_row_ids and (column is first or _could_name_rows(column))
    ]
    for column in varied or [first]:
        if column.is_named("user", "item", "title"):
            # pandas can write the name of the columns in the corner, and that of the rows below it.
            top_cell = column.texts[column.codes[0]]
            is_user = column.is_named("user", "bare name") or is_named(top_cell, "user")
            return column.whole, "user" if is_user else "item"
    return _guessed_label_column(first, varied, table.has_header), "user"


def _could_name_rows(column: Sample) -> bool:
    """Return whether a column holds unique whole numbers, or words but no ratings or remarks."""
    if column.is_numeric:
        return column.is_unique and not (column.fits_star_scale or column.has_fractions)
    return column.is_words and not column.could_be_item_column and not column.is_named("remark")


def _guessed_label_column(first: Sample, varied: list[Sample], has_header: bool) -> Column | None:
    """Guess from its values which column names the rows, or return None if none does.

    `first` is the table's first column, and `varied` are those that differ in most rows.
    """
    likely = varied if first.is_named("personal") else [first, *varied]
    texts = [column for column in likely if column.is_words and _could_name_rows(column)]
    if texts:
        return max(texts, key=lambda column: column.distinct).whole
    counts_up = first.is_whole and first.is_unique and np.ptp(first.numbers) < len(first)
    is_index = counts_up or (has_header and first.is_named("row number"))
    return first.whole if is_index or (first.is_numeric and _could_name_rows(first)) else None


def _other_columns(table: Table, label: Column | None) -> list[Column]:
    """Return the columns of a wide table that hold totals, text or facts about the person.

    Past the sampled columns, only the names and the last few columns are looked at.
    """
    ends = dict.fromkeys([*(each.whole for each in table.samples), *table.columns[-_LAST_COLUMNS:]])
    samples = [column.sample for column in ends if column is not label]
    numeric_count = sum(sample.is_numeric for sample in samples)
    has_stars = sum(sample.fits_star_scale for sample in samples) > max(numeric_count / 2, 1)
    is_yes_or_no = sum(sample.holds_answers for sample in samples) > len(samples) / 2

    others = set()
    for sample in samples:
        holds_answers = is_yes_or_no and sample.holds_answers
        is_text = not (sample.could_be_item_column or np.isfinite(sample.numbers).any())
        if not holds_answers and (is_text or (has_stars and _is_measure(sample))):
            others.add(sample.whole)
    if table.has_header:
        others |= _leading_facts(samples, MOST_STARS if has_stars else HIGHEST_RATING)
    return [
        column
        for column in table.columns
        if column is not label and (column in others or column.is_named("total"))
    ]


def _leading_facts(samples: list[Sample], highest_rating: float) -> set[Column]:
    """Return the columns before the first item that are named as facts about the person.

    A film may be called "Class" or "No", so such names do not count further right.
    """
    leading = takewhile(
        lambda sample: sample.is_named("personal") or sample.magnitude > highest_rating, samples
    )
    return {sample.whole for sample in leading if sample.is_named("personal", "row number")}


def _is_measure(column: Sample) -> bool:
    """Return whether a column beside stars holds ages, years or sums.

    Those are in nearly every row, and most of them are larger than stars.
    """
    is_gap = column.blank | np.isin(column.numbers, (0, *USUAL_MARKERS))
    has_gaps = column.counts[is_gap].sum() > _MOST_GAPS_IN_A_FACT * len(column)
    is_large = column.share(column.numbers > MOST_STARS) > 1 / 2
    return column.is_numeric and len(column) > 1 and is_large and not has_gaps
