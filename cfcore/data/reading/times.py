"""Time stamps and dates, to seconds since 1970."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions
from cfcore.data.reading.types import Unclear
from cfcore.runtime.arrays import Floats, Ints, in_pieces
from cfcore.runtime.progress import checkpoint

_RESPELLINGS = [
    (r"^(\d{4})\s*[./년]\s*(\d{1,2})\s*[./월]\s*(\d{1,2})[.일]?", r"\1-\2-\3"),
    (r"오전\s*(\d\S*)|(:\d+) 오전", r"\1\2 AM"),
    (r"오후\s*(\d\S*)|(:\d+) 오후", r"\1\2 PM"),
    # The parser would take GMT+9 for nine hours behind, as POSIX does.
    (r"(?:UTC|GMT)([+-])(\d)$", r"\10\2:00"),
    (r"(?:UTC|GMT)([+-][\d:]+)(?: \(.*\))?$| (?:UTC|GMT)$", r"\1"),
]
_THREE_NUMBERS = r"^(?P<first>\d{1,2})[-./](?P<second>\d{1,2})[-./](?P<third>\d{4}|\d{2})\b[,.]?"
_AS_ISO = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2", "year-first": r"\1-\2-\3"}
# "mixed" knows them all, but reads dates one by one, and twenty times as slowly.
_FORMS = "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "%B %d, %Y", "%d %b %Y", "%a %b %d %H:%M:%S %z %Y", "mixed"
_STEP = 20_000
_EXCEL_EPOCH, _DAY = 25_569.0, 86_400


def parse_times(column: Column, decisions: Decisions) -> Floats | Ints | None:
    """Each row's time, NaN where it has none. A rating with an unreadable time is still a rating."""
    if column.integers is not None:
        return _from_numbers(column.integers, *column.extent)
    with suppress(pa.ArrowInvalid):  # ISO dates throughout need no search for the distinct ones.
        if not column.cells.null_count:
            _from_iso(column.cells[:100])  # A cast that fails is slow, so fail on a few.
            return in_pieces(len(column), np.float64, lambda span: _from_iso(column.cells[span]))
    seconds = (
        _from_numbers(column.numbers, *column.extent) if column.is_numeric else _from_text(column.texts, decisions)
    )
    unreadable = np.isnan(seconds) & ~column.blank
    if unreadable.any():
        decisions.note(
            f"{column.counts[unreadable].sum():,} times, such as '{column.texts[unreadable].min()[:40]}', "
            "cannot be read. Their ratings are kept without a time."
        )
    return None if np.isnan(seconds).all() else seconds[column.codes]


def _from_numbers(numbers: Floats | Ints, low: float, high: float) -> Floats | Ints:
    for digits, form in (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S"):
        if 19 * 10 ** (digits - 2) <= low and high < 21 * 10 ** (digits - 2):
            seconds = _seconds(pd.Series(numbers).round().astype("Int64").astype("str"), form)
            if np.array_equal(np.isnan(seconds), np.isnan(numbers)):
                return seconds
    if low > 30_000 and high < 60_000:
        return (numbers - _EXCEL_EPOCH) * _DAY
    # No rating is from the year 5000, so larger numbers are milliseconds, or finer still.
    while high > 1e11:
        numbers, high = np.where(numbers > 1e11, numbers / 1000, numbers), high / 1000
    return numbers


def _from_iso(cells: Any) -> Floats:
    return np.asarray(cells.cast(pa.timestamp("us")).cast(pa.int64()), np.float64) / 10**6


def _from_text(texts: "pd.Series[str]", decisions: Decisions) -> Floats:
    for pattern, replacement in _RESPELLINGS:
        texts = _replaced(texts, pattern, replacement)
    if not texts.str.match(_THREE_NUMBERS).any():
        decisions.settle(dates=None)
        return _from_unambiguous(texts)
    order = decisions.options.dates or _order_of(texts[texts.str.match(_THREE_NUMBERS)], decisions)
    decisions.settle(dates=order)
    return _read_as(texts, order)


def _read_as(texts: "pd.Series[str]", order: str) -> Floats:
    dated = _replaced(texts, _THREE_NUMBERS, _AS_ISO[order])
    return _from_unambiguous(_replaced(_replaced(dated, r"^([0-6]\d-)", r"20\1"), r"^(\d\d-)", r"19\1"))


def _order_of(dates: "pd.Series[str]", decisions: Decisions) -> str:
    """Whether dates such as 01/02/03 start with the day, the month or the year."""
    parts = pc.extract_regex(pa.array(dates), _THREE_NUMBERS)
    first, second, third = (np.asarray(pc.struct_field(parts, at).cast(pa.int16())) for at in range(3))
    example = dates.min()

    def question(*orders: str) -> Unclear:
        firsts = " or the ".join(order.removesuffix("-first") for order in orders)
        choices = {order: order.replace("-", " ").capitalize() for order in orders}
        return Unclear(f"Dates such as {example} could have the {firsts} first.", "dates", choices)

    # Years lie closer together than the days of a month do.
    could_be_days = dates.str.match(r"\d\d").all() and 0 < third.min() <= third.max() <= 31
    if could_be_days and second.max() <= 12 and np.ptp(first) < np.ptp(third):
        if len(set(third)) < 25 or np.ptp(second) == 0 or 2 * np.ptp(first) > np.ptp(third):
            raise question(*(order for order in _AS_ISO if order != "month-first" or first.max() <= 12))
        decisions.note(f"Read dates such as {example} with the year first.")
        return "year-first"
    if (first.max() > 12) != (second.max() > 12):
        return "day-first" if first.max() > 12 else "month-first"
    # Nobody writes the month first with dots, and where both readings give one order, little is at stake.
    if first.max() > 12 or not (
        "." in example[:3] or _same_order(_read_as(dates, "day-first"), _read_as(dates, "month-first"))
    ):
        raise question("day-first", "month-first")
    decisions.note(f"Read dates such as {example} with the day first.")
    return "day-first"


def _same_order(first: Floats, second: Floats) -> bool:
    return np.array_equal(np.argsort(first, kind="stable"), np.argsort(second, kind="stable"))


def _from_unambiguous(texts: "pd.Series[str]") -> Floats:
    # Without a year, the parser would supply one of its own.
    texts = texts.where(texts.str.contains(r"\d{4}|\d-[A-Za-z]{3}-\d\d"))
    seconds = _seconds(texts, "ISO8601")
    for form in _FORMS:
        left = np.flatnonzero(np.isnan(seconds) & texts.notna().to_numpy())
        for first in range(0, len(left), _STEP):
            checkpoint("Reading the dates", first / len(left))
            rows = left[first : first + _STEP]
            seconds[rows] = _seconds(texts.iloc[rows], form)
            if np.isnan(seconds[rows]).all():
                break
    return seconds


def _seconds(texts: "pd.Series[str]", form: str) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # Of time zones that go by unknown names.
        times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return np.asarray((times.dt.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _replaced(texts: "pd.Series[str]", pattern: str, replacement: str) -> "pd.Series[str]":
    return pd.Series(pc.replace_substring_regex(pa.array(texts), pattern, replacement), dtype="str")
