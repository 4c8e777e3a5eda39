"""Deciding what values mean: ratings or counts, markers for "not rated", and strays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cfcore.data.reading.build import KEPT, Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.data.reading.options import NONE, join_values, parse_scale, split_values
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.planning.columns import ENOUGH_ROWS, HANDFUL, HIGHEST_RATING
from cfcore.data.reading.table import listed
from cfcore.data.reading.types import Reading, UnclearError
from cfcore.data.scales import MOST_STARS, Scale
from cfcore.data.strays import range_without_strays
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.text import plural

_FEWEST_STEPS = 3  # Fewer distinct values show no scale and no shape.
# The top of some values is taken at this quantile, so that a slip, such as 444 for 4, is ignored.
_TOP_QUANTILE = 0.98
# Counts are skewed: half of them lie in this lowest part of their range.
_BOTTOM_OF_RANGE = 1 / 4
# Negative values up to this share may be returns. A scale such as -10 to 10 has more of them.
_MOST_RETURNS = 1 / 4
_FEWEST_FOR_A_TAIL = 100  # Fewer values can be skewed by chance.
# A marker is this many times as large as the ratings. So 99 is one beside a scale up to 20.
_MARKER_FACTOR = 4.9
_FREQUENT_ZEROS = 0.1  # From this share on, zeros may stand for gaps.
_FAR_FACTOR = 3  # In a small table, a rating this many times as large as all others gets a note.
_TOP_OF_SHORT_SCALES = 3  # A scale that ends here or lower may well start at -1.
_IMPLICIT = "so the data is implicit: it says who chose what."


class _Histogram(NamedTuple):
    """The distinct finite `numbers` of a column in rising order, and their `counts`."""

    numbers: Floats
    counts: Ints

    @staticmethod
    def of(numbers: Floats, counts: Ints) -> "_Histogram":
        """Return the histogram of numbers that may repeat, be NaN or have a count of 0."""
        is_used = np.isfinite(numbers) & (counts > 0)
        distinct, places = np.unique(numbers[is_used], return_inverse=True)
        return _Histogram(distinct, np.bincount(places, counts[is_used]).astype(np.int64))

    def where(self, is_kept: Bools) -> "_Histogram":
        """Return the histogram of only some of the numbers."""
        return _Histogram(self.numbers[is_kept], self.counts[is_kept])

    @property
    def total(self) -> int:
        """The number of values."""
        return int(self.counts.sum())

    def quantile(self, share: float) -> float:
        """Return the quantile at `share`. A maximum that occurs only once is passed over."""
        place = min(share * self.total, self.total - 1)
        return float(self.numbers[np.searchsorted(np.cumsum(self.counts), place)])


def _markers_off_scale(values: _Histogram) -> list[int]:
    """Return the usual "not rated" markers, such as 99, that lie far off the scale of `values`.

    They are returned whether or not they occur among the values.
    """
    ratings = values.where(~np.isin(values.numbers, USUAL_MARKERS))
    if len(ratings.numbers) < _FEWEST_STEPS:
        return []
    size = max(map(abs, range_without_strays(*ratings)))
    large_markers = [marker for marker in USUAL_MARKERS if marker != -1]
    markers = [marker for marker in large_markers if abs(marker) > _MARKER_FACTOR * size]
    # Beside ratings up to 1, a −1 is the other end of the scale.
    if ratings.numbers[0] > 0 and size > 1:
        markers.insert(0, -1)
    return markers


def markers_of(reading: Reading) -> str:
    """Return the option `not_rated` for a test file that goes with the data of `reading`.

    It lists the markers that the data had, and the usual ones that lie off its scale.
    """
    low, high = reading.data.scale
    ratings = _Histogram(*np.unique(reading.data.by_user.values, return_counts=True))
    markers = split_values(reading.preview.options.not_rated)
    markers += [str(marker) for marker in _markers_off_scale(ratings) if not low <= marker <= high]
    return join_values(list(dict.fromkeys(markers)))


def could_be_stars(column: Column) -> bool:
    """Return whether a column's numbers fill a small scale of several steps, as ratings do."""
    values = _Histogram.of(column.numbers, column.counts)
    return len(values.numbers) >= _FEWEST_STEPS and _meaning_by_shape(values) == "ratings"


def likelier_meaning(column: Column) -> str:
    """Return whether a column's numbers are more likely "ratings" or "counts"."""
    return _likelier_meaning(_Histogram.of(column.numbers, column.counts))


def _likelier_meaning(values: _Histogram) -> str:
    """Return "ratings" or "counts" by the distribution, with a best guess if it is unclear."""
    if meaning := _meaning_by_shape(values):
        return meaning
    if _is_skewed_like_counts(values) or values.numbers[-1] > HIGHEST_RATING:
        return "counts"
    return "ratings"


def plan_values(entries: Entries, statuses: Ints, plan: Plan, known_scale: Scale | None) -> Plan:
    """Return the plan with the values settled as ratings or counts, with markers and strays.

    Only the entries that are still kept shape the scale: totals and rows without ids do not.
    Ratings within `known_scale` are never strays.
    """
    column = entries.values
    given = plan.given
    if column is None:
        plan = plan.settle(values=None, zeros=None, not_rated=None)
        return plan.noting(f"There is no rating column, {_IMPLICIT}")
    if given.weights:
        plan = plan.settle(values="counts", zeros=None, not_rated=None)
        return plan.noting(f"Each row counts with its weight, {_IMPLICIT}")

    uses = np.bincount(column.codes[statuses == KEPT], minlength=column.distinct)
    found = _Histogram.of(column.numbers, uses)
    plan = plan.settle(not_rated=given.not_rated or _markers_in(found, parse_scale(given.scale)))
    markers = Column.of(split_values(plan.options.not_rated)).numbers
    values = found.where(~np.isin(found.numbers, markers))
    # If there are markers, they stand for the gaps, so that zeros need not.
    has_markers = values.total < found.total
    is_full = _is_complete_matrix(entries) and not has_markers
    meaning = given.values or _meaning(column, values, plan, is_full)
    if meaning == "ratings":
        plan = _as_ratings(values, plan, is_full)
        is_rating = (values.numbers != 0) | (plan.options.zeros == "ratings")
        return _with_rating_range(values.where(is_rating), plan, known_scale)
    plan = plan.settle(values="counts", zeros=None, not_rated=given.not_rated or NONE)
    plan = plan.noting(f"The values are counts, not ratings, {_IMPLICIT}")
    has_returns = (found.numbers <= 0).any()
    return plan.noting("Counts of zero or less, such as returns, are left out.", when=has_returns)


def _markers_in(values: _Histogram, stated_scale: Scale | None) -> str:
    """Return the option `not_rated` with the usual markers that occur, and lie off the scale."""
    low, high = stated_scale or (np.inf, -np.inf)
    present = [marker for marker in _markers_off_scale(values) if marker in values.numbers]
    return join_values([str(marker) for marker in present if not low <= marker <= high])


def _is_complete_matrix(entries: Entries) -> bool:
    """Return whether every user has a value for every item, so that 0 may mean "not rated"."""
    user_count = entries.users.distinct
    item_count = entries.items.distinct
    return min(user_count, item_count) > 2 and len(entries.users) == user_count * item_count


def _meaning(column: Column, values: _Histogram, plan: Plan, is_full: bool) -> str:
    """Return whether a column holds "ratings" or "counts", or raise an `UnclearError` to ask.

    The options and the column's name decide, and failing those the shape of its `values`.
    `is_full` says that every user has a value for every item.
    """
    given = plan.given
    zeros = given.zeros or ("unrated" if is_full and plan.wide else None)
    if values.numbers.tolist() == [0, 1] and zeros == "unrated":
        return "counts"
    if given.scale or column.is_named("rating"):
        return "ratings"
    if column.is_named("count"):
        return "counts"
    if given.rating:
        return "ratings"
    if meaning := _meaning_by_shape(values):
        return meaning
    low, high = values.numbers[[0, -1]]
    message = f"The values run from {low:g} to {high:g}, and no name says what they are."
    choices = {"counts": "Counts, such as plays or quantities", "ratings": "Ratings"}
    raise UnclearError(message, "values", choices, {"values": _likelier_meaning(values)})


def _meaning_by_shape(values: _Histogram) -> str | None:
    """Return "ratings" or "counts" if the distribution of values shows which, or else None.

    Ratings fill a scale up to ten, whereas counts are mostly small and have a long tail.
    """
    numbers = values.numbers
    if numbers.tolist() == [1] and values.total > HANDFUL:
        return "counts"
    if len(numbers) < _FEWEST_STEPS:
        return "ratings"
    is_small_scale = values.quantile(_TOP_QUANTILE) <= MOST_STARS
    if _is_skewed_like_counts(values):
        has_tail = np.count_nonzero(numbers > MOST_STARS) > HANDFUL or not is_small_scale
        return "counts" if has_tail and values.total >= _FEWEST_FOR_A_TAIL else None
    # A scale with negative ratings has them on both sides of 0, whereas returns are few.
    negative_count = values.where(numbers < 0).total
    has_returns = 0 < negative_count < _MOST_RETURNS * values.total and 0 not in numbers
    return "ratings" if is_small_scale and not has_returns else None


def _is_skewed_like_counts(values: _Histogram) -> bool:
    """Return whether at least half of the positive values are 1 or near the bottom of the range."""
    positive = values.where(values.numbers > 0)
    if positive.total < ENOUGH_ROWS or len(positive.numbers) < _FEWEST_STEPS:
        return False
    if values.where(values.numbers < 0).total > _MOST_RETURNS * values.total:
        return False
    top = positive.quantile(_TOP_QUANTILE)
    return top > 1 and positive.quantile(1 / 2) <= max(1, _BOTTOM_OF_RANGE * top)


def _as_ratings(values: _Histogram, plan: Plan, is_full: bool) -> Plan:
    """Return the plan with the values settled as ratings.

    An `UnclearError` asks whether -1, or frequent zeros, mean "not rated". `is_full` says that
    every user has a value for every item.
    """
    markers = split_values(plan.options.not_rated)
    if not plan.given.not_rated:
        _check_minus_one(values, markers)
    if not plan.given.zeros:
        _check_zeros(values, is_full)
    plan = plan.noting(
        f"Took {' and '.join(markers)} to mean 'not rated', and left those out.", when=markers
    )
    plan = plan.noting(
        "The values are read as ratings. If they are amounts, read them as counts.",
        when=values.numbers.tolist() == [0, 1] or _is_skewed_like_counts(values),
    )
    return plan.settle(values="ratings", zeros=plan.given.zeros or "ratings")


def _check_minus_one(values: _Histogram, markers: list[str]) -> None:
    """Raise an `UnclearError` if -1 is the only negative value beside a scale that starts at 0."""
    numbers = values.numbers
    has_minus_one_below_zero = numbers[:2].tolist() == [-1, 0]
    if has_minus_one_below_zero and len(numbers) >= HANDFUL and numbers[-1] > _TOP_OF_SHORT_SCALES:
        message = f"Beside values from 0 to {numbers[-1]:g} there is -1. What does it mean?"
        choices = {
            join_values(["-1", *markers]): "-1 means not rated",
            join_values(markers): "-1 is a rating",
        }
        raise UnclearError(message, "not_rated", choices)


def _check_zeros(values: _Histogram, is_full: bool) -> None:
    """Raise an `UnclearError` if frequent zeros may mean "not rated".

    They may if 0 is the lowest value below a scale such as 1 to 5, or if every user has a value for
    every item, as `is_full` says.
    """
    numbers = values.numbers
    zeros = values.where(numbers == 0).total
    is_frequent = zeros > HANDFUL and zeros >= _FREQUENT_ZEROS * values.total
    if not is_frequent or numbers[-1] <= 0:
        return
    lies_below_a_scale = numbers[0] == 0 and np.count_nonzero(numbers >= 1) >= _FEWEST_STEPS
    if is_full or lies_below_a_scale:
        message = (
            f"{zeros:,} of the values ({zeros / values.total:.0%}) are 0. "
            "Some files write that for 'not rated'."
        )
        choices = {"ratings": "Zeros are ratings", "unrated": "Zeros mean not rated"}
        raise UnclearError(message, "zeros", choices)


def _with_rating_range(values: _Histogram, plan: Plan, known_scale: Scale | None) -> Plan:
    """Return the plan with the range of valid ratings, and a note on any strays outside it.

    The range is the option `scale` if that is set, and is otherwise found from the values. It is
    widened to include `known_scale`.
    """
    numbers = values.numbers
    if not len(numbers):
        return plan
    low, high = parse_scale(plan.given.scale) or range_without_strays(*values)
    if known_scale:
        low = min(low, known_scale[0])
        high = max(high, known_scale[1])
    plan = replace(plan, real_ratings=(low, high))
    strays = values.where((numbers < low) | (numbers > high))
    if strays.total:
        examples = listed(f"{value:g}" for value in strays.numbers)
        whole_range = f"{min(low, numbers[0]):g},{max(high, numbers[-1]):g}"
        return plan.noting(
            f"Left out {plural(strays.total, 'stray rating')} ({examples}), off the scale of "
            f"{low:g} to {high:g}. If that is wrong, set the scale to {whole_range}."
        )
    # A small table does not tell whether a value is rare, so it gets a note instead.
    is_far = len(numbers) > _FEWEST_STEPS and numbers[-1] > _FAR_FACTOR * np.abs(numbers[:-1]).max()
    note = (
        f"The rating {numbers[-1]:g} lies far above all others. "
        "If it is none, list it as 'not rated'."
    )
    return plan.noting(note, when=is_far and not plan.given.scale)
