"""Finding the column of times, and deciding whether its dates start with the day or the month."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.data.reading.build import Plan
from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.parsing import THREE_NUMBERS, seconds_of_dates
from cfcore.data.reading.planning.columns import ROLE_NAMES, is_explained
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import UnclearError
from cfcore.runtime.arrays import Ints

_MONTHS = 12
_DAYS = 31
_DAYS_THAT_FILL_A_MONTH = 25  # So many distinct values are likelier days than years.
_LONGEST_EXAMPLE = 60  # A note quotes this many characters of an unreadable time.
_DATE_LENGTH = len("01/02/2024 ")
_FEW_ROWS = 10  # In no more rows, ids may all differ by chance.
_AMBIGUOUS_DATE = THREE_NUMBERS + ".*"


def time_columns(table: Table, free: Sequence[Sample], ids_to_find: int) -> list[Sample]:
    """Return the `free` columns that could hold times, those with the best names first.

    `ids_to_find` is how many of the free columns are still needed for users and items.
    """
    if len(free) <= ids_to_find:
        return []
    named = [column for column in table.named("time") if _has_digits(column)]
    dates = [column for column in free if column.is_date]
    first_place = (
        0 if table.has_header or _may_have_time_before_ids(free, ids_to_find) else ids_to_find
    )
    epochs = [
        column
        for column in free[first_place:]
        if column.is_epoch and not column.is_named("label", "measure")
    ]
    likely = dict.fromkeys([*named, *dates, *epochs])
    return [column for column in likely if column in free and not column.is_named(*ROLE_NAMES)]


def _has_digits(column: Sample) -> bool:
    """Return whether most of a column's distinct values have a digit or are blank."""
    return bool((column.blank | column.like(r".*\d.*")).mean() > 1 / 2)


def _may_have_time_before_ids(free: Sequence[Sample], ids_to_find: int) -> bool:
    """Return whether a table without a header may have a Unix time where its ids usually stand.

    Long numbers there are taken for ids if the table has no column to spare. So they are if ratings
    follow in their usual place, unless the first column never repeats.
    """
    if len(free) <= ids_to_find + 1:
        return False
    first = free[0]
    all_differ = first.is_unique and len(first) > _FEW_ROWS
    return all_differ or not free[ids_to_find].fits_star_scale


def best_time(times: Sequence[Sample], user: Sample, item: Sample) -> Sample | None:
    """Return the column of `times` that says when a row's event happened, or None.

    Dates of birth or release are never taken. Times of day, mostly empty columns, and dates that
    are fixed for each user or item are taken only if there is nothing better.
    """

    def faults(column: Sample) -> tuple[bool, ...]:
        """Return what speaks against a column, the gravest first."""
        return column.is_clock, column.blank_share > 1 / 2, is_explained(column, (user, item))

    of_events = [column for column in times if not column.is_named("other date")]
    return min(of_events, key=faults, default=None)


def clock_for(time: Sample | None, times: Sequence[Sample]) -> Column | None:
    """Return the column of `times` that has the time of day, if the chosen dates lack it."""
    if time is None or not time.is_date or time.like(".*:.*").any():
        return None
    return next((column.whole for column in times if column.is_clock), None)


def plan_dates(times: Column | None, plan: Plan) -> Plan:
    """Return the plan with the order of day and month settled, and a note on unreadable times."""
    if times is None:
        return plan.settle(dates=None)
    sample = times.sample
    if not sample.like(_AMBIGUOUS_DATE).any():
        plan = plan.settle(dates=None)
    elif not plan.given.dates:
        plan = _with_date_order(times.texts[times.like(_AMBIGUOUS_DATE)], plan)
    is_unreadable = np.isnan(sample.seconds(plan.options.dates)) & ~sample.blank[sample.codes]
    if not is_unreadable.any():
        return plan
    example = sample.by_row()[is_unreadable].iloc[0][:_LONGEST_EXAMPLE]
    return plan.noting(
        f"Some times, such as '{example}', cannot be read. Their ratings are kept without one."
    )


def _with_date_order(dates: "pd.Series[str]", plan: Plan) -> Plan:
    """Settle whether dates like 01/02/03 start with the day, the month or the year.

    An `UnclearError` asks if the dates do not tell.
    """
    numbers = dates.str[:_DATE_LENGTH].drop_duplicates().str.extract(THREE_NUMBERS).astype(int)
    first, second, third = numbers.to_numpy().T
    example = dates.min()
    if dates.str.match(r"\d\d").all() and _may_start_with_year(first, second, third):
        likely = _orders_with_year(first, second, third)
    elif (first.max() > _MONTHS) != (second.max() > _MONTHS):
        return plan.settle(dates="day-first" if first.max() > _MONTHS else "month-first")
    elif first.max() <= _MONTHS and _is_day_first_safe(dates):
        likely = ["day"]
    else:
        likely = ["day", "month"]
    if len(likely) > 1:
        message = f"Dates such as {example} could have the {' or the '.join(likely)} first."
        choices = {f"{part}-first": f"{part.title()} first" for part in likely}
        raise UnclearError(message, "dates", choices)
    plan = plan.settle(dates=f"{likely[0]}-first")
    return plan.noting(f"Read dates such as {example} with the {likely[0]} first.")


def _may_start_with_year(first: Ints, second: Ints, third: Ints) -> bool:
    """Return whether the three numbers of some dates could be the year, the month and the day.

    Years lie closer together than the days of a month do.
    """
    ends_in_days = third.min() > 0 and third.max() <= _DAYS
    return bool(ends_in_days and second.max() <= _MONTHS and np.ptp(first) < np.ptp(third))


def _orders_with_year(first: Ints, second: Ints, third: Ints) -> list[str]:
    """Return which of "day", "month" and "year" may come first, in dates where the year may.

    The arguments hold the three numbers of each date. Only the year is returned if the third
    numbers cover most days of a month and spread at least twice as widely as the first.
    """
    fills_months = len(set(third)) >= _DAYS_THAT_FILL_A_MONTH and np.ptp(second) > 0
    if fills_months and 2 * np.ptp(first) <= np.ptp(third):
        return ["year"]
    return ["day", "month", "year"] if first.max() <= _MONTHS else ["day", "year"]


def _is_day_first_safe(dates: "pd.Series[str]") -> bool:
    """Return whether dates that could start with the month can be read with the day first.

    Nobody writes the month first with dots. And where both readings put the dates in the same
    order, little is at stake.
    """
    if "." in dates.min()[:3]:
        return True
    by_day = seconds_of_dates(dates, "day-first").argsort(kind="stable")
    by_month = seconds_of_dates(dates, "month-first").argsort(kind="stable")
    return bool((by_day == by_month).all())
