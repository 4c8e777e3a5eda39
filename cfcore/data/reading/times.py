"""Time stamps and dates, to seconds since 1970."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.arrays import Floats, Ints, in_pieces
from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions
from cfcore.data.reading.types import Unclear

_YEAR_FIRST = r"^(\d{4})\s*[./년]\s*(\d{1,2})\s*[./월]\s*(\d{1,2})[.일]?"
_YEAR_LAST = r"^(?P<first>\d{1,2})(?P<mark>[-./])(?P<second>\d{1,2})[-./](?P<year>\d{4}|\d{2})\b,?"
# Parsing dates one by one is slow, so it is for the few that fit no common form.
_MOST_ONE_BY_ONE = 20_000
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
    for digits, form in (8, "%Y%m%d"), (14, "%Y%m%d%H%M%S"):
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
    texts = _replaced(texts, _YEAR_FIRST, r"\1-\2-\3")
    texts = _replaced(_replaced(texts, r"오전\s*(\S+)", r"\1 AM"), r"오후\s*(\S+)", r"\1 PM")
    parts = pc.extract_regex(pa.array(texts), _YEAR_LAST).drop_null()
    if len(parts) == 0:
        decisions.settle(dates=None)
        return _from_unambiguous(texts)

    def read_as(order: str) -> Floats:
        dated = _replaced(texts, _YEAR_LAST, r"\4-\3-\1" if order == "day-first" else r"\4-\1-\3")
        return _from_unambiguous(_replaced(_replaced(dated, r"^([0-6]\d-)", r"20\1"), r"^(\d\d-)", r"19\1"))

    def largest(part: str) -> Any:
        return pc.max(pc.struct_field(parts, part).cast(pa.int8())).as_py()

    order = decisions.options.dates
    day_first, month_first = largest("first") > 12, largest("second") > 12
    if order is None and day_first != month_first:
        order = "day-first" if day_first else "month-first"
    elif order is None:
        example = texts[texts.str.match(_YEAR_LAST)].min()
        # Nobody writes the month first with dots, and where both readings give one order, little is at stake.
        if day_first or not ("." in example[:3] or _same_order(read_as("day-first"), read_as("month-first"))):
            raise Unclear(
                f"Dates such as {example} could have the day or the month first.",
                "dates",
                {"day-first": "Day first", "month-first": "Month first"},
            )
        order = "day-first"
        decisions.note(f"Read dates such as {example} with the day first.")
    decisions.settle(dates=order)
    return read_as(order)


def _same_order(first: Floats, second: Floats) -> bool:
    return np.array_equal(np.argsort(first, kind="stable"), np.argsort(second, kind="stable"))


def _from_unambiguous(texts: "pd.Series[str]") -> Floats:
    # Without a year, the parser would supply one of its own.
    texts = texts.where(texts.str.contains(r"\d{4}|\d-[A-Za-z]{3}-\d\d"))
    seconds = _seconds(texts, "ISO8601")
    for form in "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "%B %d, %Y", "%d %b %Y", "mixed":
        left = np.isnan(seconds) & texts.notna().to_numpy()
        if left.any() and (form != "mixed" or left.sum() <= _MOST_ONE_BY_ONE):
            seconds[left] = _seconds(texts[left], form)
    return seconds


def _seconds(texts: "pd.Series[str]", form: str) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # Of time zones that go by unknown names.
        times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return np.asarray((times.dt.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _replaced(texts: "pd.Series[str]", pattern: str, replacement: str) -> "pd.Series[str]":
    return pd.Series(pc.replace_substring_regex(pa.array(texts), pattern, replacement), dtype="str")
