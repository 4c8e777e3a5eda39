"""Deciding what values mean: ratings or counts, markers for "not rated", and the order of dates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cfcore.data.reading.build import KEPT, Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.data.reading.parsing import THREE_NUMBERS, USUAL_MARKERS, seconds_of_dates
from cfcore.data.reading.table import listed
from cfcore.data.reading.types import (
    NONE,
    Reading,
    UnclearError,
    join_values,
    parse_scale,
    split_values,
)
from cfcore.data.scales import Scale
from cfcore.data.strays import range_without_strays
from cfcore.runtime.arrays import Floats, Ints
from cfcore.text import plural

_HANDFUL = 5
_IMPLICIT = "so the data is implicit: it says who chose what."


def _markers_beside(numbers: Floats) -> list[int]:
    """Return the usual markers for "not rated", such as 99, that lie well off these ratings."""
    scale = numbers[~np.isin(numbers, USUAL_MARKERS)]
    largest = np.abs(scale).max(initial=0)
    # Beside ratings up to 1, a −1 is the other end of the scale.
    below = [-1] if scale.min(initial=1) > 0 and largest > 1 else []
    return (
        below + [marker for marker in USUAL_MARKERS[1:] if abs(marker) > 4.9 * largest]
        if len(scale) > 2
        else []
    )


def markers_of(reading: Reading) -> str:
    """Return the option `not_rated` for a test file that goes with the data of `reading`.

    It lists the markers that the data had, and the usual ones that lie off its scale.
    """
    (low, high), known = reading.data.scale, split_values(reading.preview.options.not_rated)
    apart = [
        str(n)
        for n in _markers_beside(np.unique(reading.data.by_user.values))
        if not low <= n <= high
    ]
    return join_values(list(dict.fromkeys(known + apart)))


def look_like_counts(column: Column) -> bool:
    """Return whether a column's name, or the shape of its values, says that it holds counts."""
    return (
        column.is_named("count") or _are_counts(*_histogram(column.numbers, column.counts)) is True
    )


def _histogram(numbers: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """Return the distinct finite numbers that occur, in rising order, and their summed `counts`."""
    used = np.isfinite(numbers) & (counts > 0)
    distinct, places = np.unique(numbers[used], return_inverse=True)
    return distinct, np.bincount(places, counts[used]).astype(np.int64)


def plan_values(entries: Entries, statuses: Ints, plan: Plan, known_scale: Scale | None) -> Plan:
    """Return the plan with the values settled as ratings or counts, with markers and strays.

    Only the entries that are still kept shape the scale: totals and rows without ids do not.
    Ratings within `known_scale` are never strays.
    """
    column, given, sides = (
        entries.values,
        plan.given,
        (entries.users.distinct, entries.items.distinct),
    )
    if column is None:
        return plan.settle(values=None, zeros=None, not_rated=None).noting(
            f"There is no rating column, {_IMPLICIT}"
        )
    uses = np.bincount(column.codes[statuses == KEPT], minlength=column.distinct)
    found, _ = _histogram(column.numbers, uses)
    low, high = parse_scale(given.scale) or (np.inf, -np.inf)
    usual = [
        str(marker)
        for marker in _markers_beside(found)
        if marker in found and not low <= marker <= high
    ]
    plan = plan.settle(not_rated=given.not_rated or join_values(usual))
    markers = Column.of(split_values(plan.options.not_rated)).numbers
    numbers, counts = _histogram(
        column.numbers, np.where(np.isin(column.numbers, markers), 0, uses)
    )
    # Where every user has a value for every item, some value must stand for the gaps.
    is_full = min(sides) > 2 and len(column) == sides[0] * sides[1]
    if (given.values or _meaning(column, numbers, counts, plan, is_full)) == "ratings":
        plan = _as_ratings(numbers, counts, plan, is_full)
        is_rating = (numbers != 0) | (plan.options.zeros == "ratings")
        return _without_strays(numbers[is_rating], counts[is_rating], plan, known_scale)
    plan = plan.settle(values="counts", zeros=None, not_rated=given.not_rated or NONE)
    plan = plan.noting(f"The values are counts, not ratings, {_IMPLICIT}")
    return plan.noting(
        "Counts of zero or less, such as returns, are left out.", when=(found <= 0).any()
    )


def _meaning(column: Column, numbers: Floats, counts: Ints, plan: Plan, is_full: bool) -> str:
    """Return whether a column holds "ratings" or "counts", or raise an `UnclearError` to ask.

    The options and the column's name decide, and failing those the histogram of `numbers` and
    `counts`. `is_full` says that every user has a value for every item.
    """
    zeros = plan.given.zeros or ("unrated" if is_full and plan.wide else None)
    if numbers.tolist() == [0, 1] and zeros == "unrated":
        return "counts"
    if plan.given.scale:
        return "ratings"
    if column.is_named("rating", "count") or plan.given.rating:
        return "counts" if column.is_named("count") and not column.is_named("rating") else "ratings"
    if (are_counts := _are_counts(numbers, counts)) is None:
        message = (
            f"The values run from {numbers[0]:g} to {numbers[-1]:g}, and most are small. "
            "What are they?"
        )
        raise UnclearError(
            message,
            "values",
            {"counts": "Counts, such as plays or quantities", "ratings": "Ratings"},
        )
    return "counts" if are_counts else "ratings"


def _are_counts(numbers: Floats, counts: Ints) -> bool | None:
    """Return whether a histogram of values looks like counts, or None if ratings fit as well.

    Counts are mostly small and trail off, whereas ratings fill a scale in even steps.
    """
    if (numbers > 0).sum() < 3:
        return numbers.tolist() == [1] and bool(counts[0] > _HANDFUL)
    negative = counts[numbers < 0].sum() / counts.sum()
    has_returns = 0 < negative < 0.2 and 0 not in numbers and numbers[0] != -numbers[-1]
    steps = np.diff(numbers[numbers > 0][:-1])
    has_holes = (
        len(steps) > 3
        and counts.sum() > 3 * len(steps)
        and steps.min() >= 1
        and steps.mean() > 2 * steps.min()
    )
    by_shape = _trail_off(numbers[numbers > 0], counts[numbers > 0]) if negative <= 0.05 else False
    return by_shape or (None if by_shape is None or has_holes or has_returns else False)


def _trail_off(numbers: Floats, counts: Ints) -> bool | None:
    """Return whether positive values are mostly small with a long tail, or None if it is unclear.

    `numbers` are the distinct values in rising order, and `counts` how often each occurs. The
    largest value says little, since one slip, such as 444 for 4, must not turn ratings into counts.
    """
    total, large = counts.sum(), numbers > 10
    median, high = numbers[
        np.searchsorted(np.cumsum(counts), [total / 2, min(0.98 * total, total - 1)])
    ]
    ones, has_tail = (
        counts[numbers == 1].sum() / total,
        large.sum() >= 3 and counts[large].sum() > 0.02 * total,
    )
    is_skewed = (
        median - numbers[0] <= (high - numbers[0]) / 3
        and counts[numbers > 0.7 * high].sum() <= 2 + total / 10
    )
    mostly_least = (large.any() and ones >= 0.4) or (
        large.sum() >= 3 and median <= 2 and counts[0] == counts.max()
    )
    if mostly_least or (
        has_tail and (numbers[-1] > max(100, 3 * median) or (is_skewed and total >= 100))
    ):
        return True
    return None if is_skewed and (min(high, total) > 10 or (ones >= 0.3 and total >= 20)) else False


def _as_ratings(numbers: Floats, counts: Ints, plan: Plan, is_full: bool) -> Plan:
    """Return the plan with the values settled as ratings, given their histogram.

    An `UnclearError` asks whether -1, or frequent zeros, mean "not rated". `is_full` says that
    every user has a value for every item.
    """
    given, markers, top = plan.given, split_values(plan.options.not_rated), numbers.max(initial=0)
    if not given.not_rated and numbers[:2].tolist() == [-1, 0] and top >= 4 and len(numbers) > 4:
        choices = {
            join_values(["-1", *markers]): "-1 means not rated",
            join_values(markers): "-1 is a rating",
        }
        raise UnclearError(
            f"Beside values from 0 to {top:g} there is -1. What does it mean?", "not_rated", choices
        )
    zeros, could_be_gaps = (
        counts[numbers == 0].sum(),
        is_full or ((numbers >= 1).sum() > 2 and numbers[0] == 0),
    )
    if (
        not given.zeros
        and could_be_gaps
        and top > 0
        and zeros > _HANDFUL
        and zeros >= counts.sum() / 10
    ):
        message = (
            f"{zeros:,} of the values ({zeros / counts.sum():.0%}) are 0. "
            "Some files write that for 'not rated'."
        )
        raise UnclearError(
            message, "zeros", {"ratings": "Zeros are ratings", "unrated": "Zeros mean not rated"}
        )
    could_be_counts = numbers.tolist() == [0, 1] or _are_counts(numbers, counts)
    plan = plan.noting(
        f"Took {' and '.join(markers)} to mean 'not rated', and left those out.", when=markers
    )
    plan = plan.noting(
        "The values are read as ratings. If they are amounts, read them as counts.", could_be_counts
    )
    return plan.settle(values="ratings", zeros=given.zeros or "ratings")


def _without_strays(numbers: Floats, counts: Ints, plan: Plan, known_scale: Scale | None) -> Plan:
    """Settle the range of the real ratings: the scale that was given, or all but the strays."""
    if not len(numbers):
        return plan
    low, high = parse_scale(plan.given.scale) or range_without_strays(numbers, counts)
    if known_scale:
        low = min(low, known_scale[0])
        high = max(high, known_scale[1])
    plan = replace(plan, real_ratings=(low, high))
    is_stray = (numbers < low) | (numbers > high)
    if is_stray.any():
        values = listed(f"{value:g}" for value in numbers[is_stray])
        whole_range = f"{min(low, numbers[0]):g},{max(high, numbers[-1]):g}"
        return plan.noting(
            f"Left out {plural(counts[is_stray].sum(), 'stray rating')} ({values}), "
            "off the scale of "
            f"{low:g} to {high:g}. If that is wrong, set the scale to {whole_range}."
        )
    # A small table does not tell whether a value is rare, so it gets a note instead.
    is_far = len(numbers) > 3 and numbers[-1] > 3 * np.abs(numbers[:-1]).max()
    note = (
        f"The rating {numbers[-1]:g} lies far above all others. "
        "If it is none, list it as 'not rated'."
    )
    return plan.noting(note, when=is_far and not plan.given.scale)


def plan_dates(times: Column | None, plan: Plan) -> Plan:
    """Return the plan with the order of day and month settled, and a note on unreadable times."""
    if times is None or not times.sample.like(THREE_NUMBERS + ".*").any():
        plan = plan.settle(dates=None)
    elif not plan.given.dates:
        plan = _with_date_order(times.texts[times.like(THREE_NUMBERS + ".*")], plan)
    sample = times.sample if times else Column.of([""])
    unreadable = sample.by_row()[
        np.isnan(sample.seconds(plan.options.dates)) & ~sample.blank[sample.codes]
    ][:1]
    note = (
        f"Some times, such as '{listed(unreadable)}', cannot be read. "
        "Their ratings are kept without one."
    )
    return plan.noting(note, when=len(unreadable))


def _with_date_order(dates: "pd.Series[str]", plan: Plan) -> Plan:
    """Settle whether dates like 01/02/03 start with the day, the month or the year.

    An `UnclearError` asks if the dates do not tell.
    """
    first, second, third = (
        dates.str[:11].drop_duplicates().str.extract(THREE_NUMBERS).astype(int).to_numpy().T
    )
    example, could_end_in_days = (
        dates.min(),
        dates.str.match(r"\d\d").all() and 0 < third.min() <= third.max() <= 31,
    )
    if could_end_in_days and second.max() <= 12 and np.ptp(first) < np.ptp(third):
        # Years lie closer together than the days of a month do.
        is_sure = (
            len(set(third)) >= 25 and np.ptp(second) > 0 and 2 * np.ptp(first) <= np.ptp(third)
        )
        likely = (
            ["year"]
            if is_sure
            else ["day", "month", "year"]
            if first.max() <= 12
            else ["day", "year"]
        )
    elif (first.max() > 12) != (second.max() > 12):
        return plan.settle(dates="day-first" if first.max() > 12 else "month-first")
    else:
        # Nobody writes the month first with dots, and where both readings give one order, little is
        # at stake.
        one, other = (
            seconds_of_dates(dates, order).argsort(kind="stable")
            for order in ("day-first", "month-first")
        )
        likely = (
            ["day"]
            if first.max() <= 12 and ("." in example[:3] or (one == other).all())
            else ["day", "month"]
        )
    if len(likely) > 1:
        choices = {f"{part}-first": f"{part.title()} first" for part in likely}
        raise UnclearError(
            f"Dates such as {example} could have the {' or the '.join(likely)} first.",
            "dates",
            choices,
        )
    return plan.settle(dates=f"{likely[0]}-first").noting(
        f"Read dates such as {example} with the {likely[0]} first."
    )
