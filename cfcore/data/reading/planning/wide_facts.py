"""Noticing columns of a wide table that look like ratings and may be facts, such as `Siblings`."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.options import missing_ids_of, with_missing_ids
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.planning.columns import HANDFUL
from cfcore.data.reading.table import listed
from cfcore.data.reading.types import UnclearError

_JUDGED_COLUMNS = 30  # So many columns from each end show what the ratings are like.
_MOST_GAPS = 0.05  # Nearly everybody answers a question about themselves.
_MANY_GAPS = 0.15  # Beside columns with fewer gaps than this, a full one is nothing special.
_SIGNIFICANCE_LEVEL = 0.02  # A column that is full with a smaller chance than this stands out.


def stated_facts(cells: Sequence[Column], role: str, missing_ids: str | None) -> list[Column]:
    """Return the columns of a wide table that the option `missing_ids` excludes from `cells`.

    `role` says whether each column is a "user" or an "item". If the option has no entry for that
    role, an `UnclearError` asks about any columns that look like facts, such as an age.
    """
    stated = missing_ids_of(missing_ids, role)
    if stated is not None:
        headings = {heading.lower() for heading in stated if heading}
        return [column for column in cells if _heading(column).lower() in headings]
    doubtful = [_heading(column) for column in _unusual_columns(cells)]
    if not doubtful:
        return []
    answer = with_missing_ids(missing_ids, role, doubtful)
    choices = {
        answer: f"Leave out {listed(doubtful)}",
        with_missing_ids(missing_ids, role, []): f"They are {role}s too",
    }
    message = (
        f"The columns of this wide table are {role}s, but some are unlike the rest: "
        f"'{listed(doubtful)}'. Do those hold other facts, such as an age?"
    )
    raise UnclearError(message, "missing_ids", choices, {"missing_ids": answer})


def _heading(column: Column) -> str:
    """Return a column's name on one line, as an option can hold it."""
    return " ".join(column.name.split())


def _unusual_columns(cells: Sequence[Column]) -> list[Sample]:
    """Return the columns at either end of the ratings that are unlike the rest.

    Such a column has values like 3.72 where the rest have stars. Or it has hardly any gaps, and
    either the rest have many or its name is that of a fact, such as "Siblings".
    """
    ends = dict.fromkeys([*cells[:_JUDGED_COLUMNS], *cells[-_JUDGED_COLUMNS:]])
    patterns = [_without_digits(column.name) for column in ends]
    if len(set(patterns)) == 1:
        return []
    samples = [column.sample for column in ends]
    # Unless most columns have zeros, a 0 is no gap, and may be a number of siblings.
    have_zeros = sum(0 in sample.numbers for sample in samples) > len(samples) / 2
    markers = (0, *USUAL_MARKERS) if have_zeros else USUAL_MARKERS
    usual_fill = float(np.median([_filled_share(sample, markers) for sample in samples]))
    row_count = len(samples[0])
    has_many_gaps = row_count > HANDFUL and usual_fill < 1 - _MANY_GAPS
    is_full_unlikely = has_many_gaps and usual_fill**row_count < _SIGNIFICANCE_LEVEL
    are_stars = sum(sample.holds_stars for sample in samples) > len(samples) / 2

    def stands_out(sample: Sample) -> bool:
        """Return whether one column is unlike the rest. One of a series such as film7 never is."""
        if not sample.name or patterns.count(_without_digits(sample.name)) > 1:
            return False
        if are_stars and sample.share(sample.numbers % 0.5 > 0) > 1 / 2:
            return True
        if sample.is_named("small fact", "personal") and sample.blank_share <= _MOST_GAPS:
            return True
        is_full = _filled_share(sample, markers) >= 1 - _MOST_GAPS
        return is_full and is_full_unlikely

    leading = list(takewhile(stands_out, samples))
    trailing = list(takewhile(stands_out, reversed(samples)))
    return [] if len(leading) == len(samples) else [*leading, *reversed(trailing)]


def _without_digits(name: str) -> str:
    """Return what the names of a series, such as film1 and film2, have in common."""
    return re.sub(r"\d+", "", name)


def _filled_share(column: Sample, markers: Sequence[int]) -> float:
    """Return the share of a column's rows that are neither blank nor one of the `markers`."""
    is_gap = column.blank | np.isin(column.numbers, markers)
    return float(column.counts[~is_gap].sum() / len(column))
