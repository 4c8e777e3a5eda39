"""Parsing numbers and times as people write them.

Examples are 4.5, "4,5", "4/5", "4 stars", ★★★★½, 1709287200 and "March 1, 2024".
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.dates import DAY
from cfcore.data.scales import MOST_STARS
from cfcore.runtime.arrays import Bools, Floats
from cfcore.runtime.progress import checkpoint

USUAL_MARKERS = (-1, 99, 999, 9999, -99, -999, -9999)  # These often stand for "not rated".

_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
# Only texts that start like a number, and are no dates or times, go to the slower parser.
_MAYBE_A_NUMBER = r"(?i)[-+−,.]?[0-9０-９½★⭐]([^(:-]|e-)*|true|false"
_COMMA_GROUPS = r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?"
_DECIMAL_COMMA = r"[+-]?([0-9]*|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+"
_UNIT = r"\s*(stars?|points?|pts|점|개|회|%)$"
_OUT_OF = r"\s*(?:/|out of|of)\s*(?:4|5|7|10|20|100)(?:[.,]0)?$"
_LABELLED = r"^(10|[0-9]) *([-–:=.)] +|[(])[^0-9]+$"  # An example is "4 - Good".
_NO_VALUE = r"[-?–—.]|--|na|#?n/a|<na>|nan|null|none|\\n"
_NOT_SEEN = (
    r"(i )?(not|never|(have|did) ?n[o'’]?t) (yet )?"
    r"(seen?|watch(ed)?|read|rated?|heard?|tr(y|ied)|play(ed)?)( it)?"
    r"|unseen|unrated|no rating|안 ?(봄|봤음|봤어요)|본 ?적 ?없(음|다|어요)|모름"
)
_LARGEST_NUMBER = 1e100  # Anything larger is an id such as 1e234, and its square would overflow.
# Each pattern and its replacement rewrite a date into a form that pandas can parse.
_RESPELLINGS = [
    (r"^(\d{4})\s*[./년]\s*(\d{1,2})\s*[./월]\s*(\d{1,2})[.일]?", r"\1-\2-\3"),
    (r"오전\s*(\d\S*)|(:\d+) 오전", r"\1\2 AM"),
    (r"오후\s*(\d\S*)|(:\d+) 오후", r"\1\2 PM"),
    # The parser would take GMT+9 for nine hours behind, as POSIX does.
    (r"(?:UTC|GMT)([+-])(\d)$", r"\10\2:00"),
    (r"(?:UTC|GMT)([+-][\d:]+)(?: \(.*\))?$| (?:UTC|GMT)$", r"\1"),
]
# The start of a date such as 01/02/03, whose order of day, month and year is open.
THREE_NUMBERS = r"^(?P<first>\d{1,2})[-./](?P<second>\d{1,2})[-./](?P<third>\d{4}|\d{2})\b[,.]?"
_AS_ISO = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2", "year-first": r"\1-\2-\3"}
# These formats are tried in turn. pandas' "mixed" covers them all, but is twenty times as slow.
_DATE_FORMATS = (
    "%Y-%m-%d %I:%M:%S %p",
    "%Y-%m-%d %I:%M %p",
    "%B %d, %Y",
    "%d %b %Y",
    "%a %b %d %H:%M:%S %z %Y",
    "%d/%b/%Y:%H:%M:%S %z",
    "mixed",
)
_TRIAL_DATES = 100  # A form is tried on this many dates before it is used on all.
# The forms of dates that are written as one number, by their digits.
_DIGIT_FORMS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
# Excel counts days. These are its numbers for the start of 1970, and for 1982 and 2064.
_EXCEL_EPOCH = 25_569.0
_FIRST_EXCEL_DAY = 30_000
_LAST_EXCEL_DAY = 60_000
# The ends of int64 stand for a missing time: the lower one is how NumPy and pandas store NaT.
_INT64_END = 2.0**63
# No rating is from the year 5000, so larger numbers are milliseconds, or finer still.
_MOST_SECONDS = 1e11
_OFFSET_AFTER_CLOCK = (
    r"\d:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[AaPp][Mm]\s*|오[전후]\s*)?(?:UTC|GMT)?"
    r"(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?(?:\s|$)"
)


def is_blank(texts: "pd.Series[str]") -> Bools:
    """Return whether each text is empty or stands for no value, as "n/a" and "not seen" do.

    This is not for ids: NA and null are good ids.
    """
    pattern = f"^(?:{_NO_VALUE}|{_NOT_SEEN})?$"
    return np.asarray(pc.match_substring_regex(pa.array(texts), pattern, ignore_case=True))


def parse_numbers(texts: "pd.Series[str]") -> Floats:
    """Parse the texts of one column as finite numbers, with NaN for a text that is none."""
    numbers = _parse_plain(texts)
    is_written_out = np.isnan(numbers)
    if is_written_out.any():
        is_written_out &= texts.str.fullmatch(f"{_MAYBE_A_NUMBER}|{_LABELLED}").to_numpy()
    if is_written_out.any():
        largest_plain = np.abs(numbers[~is_written_out]).max(initial=0)
        numbers[is_written_out] = _parse_written_out(texts[is_written_out], largest_plain)
    numbers += 0.0  # This turns -0.0 into 0.0.
    return np.where(np.abs(numbers) < _LARGEST_NUMBER, numbers, np.nan)


def _parse_plain(texts: "pd.Series[str]") -> Floats:
    """Parse the texts that are plain numbers, such as -4.5 or 1e3, with NaN for all others."""
    cells = pa.array(texts)
    is_plain = pc.match_substring_regex(cells, f"^{_PLAIN}$")
    return np.array(pc.if_else(is_plain, cells, None).cast(pa.float64()))


def _parse_written_out(texts: "pd.Series[str]", largest_plain: float) -> Floats:
    """Parse numbers that are written with units, words, stars or commas, with NaN on failure.

    `largest_plain` is the largest of the column's other numbers, which helps to tell whether 1,234
    is a decimal.
    """
    are_stars = texts.str.fullmatch("[★⭐\ufe0f]+½?☆*|½").to_numpy()
    stars = texts[are_stars]
    texts = texts.str.replace("½", ".5").str.replace("−", "-")
    # Spreadsheets put these between thousands. A plain space may part the ids of a list.
    texts = texts.str.replace("([0-9])[\u00a0\u202f]([0-9])", r"\1\2", regex=True)
    texts = texts.str.normalize("NFKC").str.lower()
    texts = texts.str.replace(_UNIT, "", regex=True)
    texts = texts.str.replace(_LABELLED, r"\1", regex=True)
    # 4/5 beside 8/10 is two scales in one column, so neither is read.
    fractions = texts[texts.str.contains(_OUT_OF)]
    denominators = fractions.str.replace(r"^.*[/f]\s*|[.,]0$", "", regex=True)
    if denominators.nunique() == 1:
        texts = texts.str.replace(_OUT_OF, "", regex=True)
    texts = _without_commas(texts, largest_plain)
    numbers = _parse_plain(texts.replace({"true": "1", "false": "0"}))
    numbers[are_stars] = stars.str.count("[★⭐]") + stars.str.count("½") / 2
    return numbers


def _without_commas(texts: "pd.Series[str]", largest_plain: float) -> "pd.Series[str]":
    """Rewrite numbers with decimal commas or with commas between thousands as plain ones.

    1,234 is a decimal beside 4,5 or on a scale of stars, and a thousand beside larger numbers.
    """
    is_grouped = texts.str.fullmatch(_COMMA_GROUPS)
    is_decimal = texts.str.fullmatch(_DECIMAL_COMMA)
    is_surely_decimal = is_decimal & ~is_grouped
    if not is_surely_decimal.any() and largest_plain > MOST_STARS:
        is_decimal = is_surely_decimal
    texts = texts.mask(is_grouped & ~is_decimal, texts.str.replace(",", ""))
    return texts.mask(is_decimal, texts.str.replace(".", "").str.replace(",", "."))


def seconds_of_numbers(numbers: Floats) -> Floats:
    """Convert numeric times to seconds since 1970, and guess their form from their range.

    They may be like 20240301, Excel's days, or seconds or finer units since 1970.
    """
    numbers = np.where(np.abs(numbers) < _INT64_END, numbers, np.nan)
    low = np.fmin.reduce(numbers)
    high = np.fmax.reduce(numbers)
    for digit_count, form in _DIGIT_FORMS.items():
        # Such a date starts with its century, which is 19 or 20.
        century = 10 ** (digit_count - 2)
        if 19 * century <= low and high < 21 * century:
            digits = pd.Series(numbers).round().astype("Int64").astype("str")
            seconds = _parse_dates(digits, form)
            if np.array_equal(np.isnan(seconds), np.isnan(numbers)):
                return seconds
    if low > _FIRST_EXCEL_DAY and high < _LAST_EXCEL_DAY:
        return ((numbers - _EXCEL_EPOCH) * DAY).round(3)
    largest = max(high, -low)
    while largest > _MOST_SECONDS:
        numbers = np.where(np.abs(numbers) > _MOST_SECONDS, numbers / 1000, numbers)
        largest /= 1000
    return numbers


def shared_utc_offset(texts: "pd.Series[str]") -> int:
    """Return the seconds by which times are ahead of UTC, or 0 unless all state one offset."""
    offsets = pc.extract_regex(pa.array(texts), _OFFSET_AFTER_CLOCK)
    if offsets.null_count:
        return 0
    distinct = pa.Table.from_struct_array(offsets).group_by(["sign", "hours", "minutes"])
    seconds = set()
    for offset in distinct.aggregate([]).to_pylist():
        size = 3600 * int(offset["hours"]) + 60 * int(offset["minutes"] or 0)
        seconds.add(-size if offset["sign"] == "-" else size)
    return seconds.pop() if len(seconds) == 1 else 0


def seconds_of_dates(texts: "pd.Series[str]", order: str | None) -> Floats:
    """Parse written dates into seconds since 1970, with NaN for those that cannot be read.

    `order`, such as "day-first", says how to read dates like 01/02/03.
    """
    for pattern, replacement in _RESPELLINGS:
        texts = _replaced(texts, pattern, replacement)
    if order:
        texts = _replaced(texts, THREE_NUMBERS, _AS_ISO[order])
        # A year of two digits lies between 1970 and 2069.
        texts = _replaced(texts, r"^([0-6]\d-\d)", r"20\1")
        texts = _replaced(texts, r"^(\d\d-\d)", r"19\1")
    # Without a year, the parser would supply one of its own.
    texts = texts.where(texts.str.contains(r"\d{4}|\d-[A-Za-z]{3}-\d\d"))
    seconds = _parse_dates(texts, "ISO8601")
    for form in _DATE_FORMATS:
        checkpoint()
        left = np.flatnonzero(np.isnan(seconds) & texts.notna().to_numpy())
        if len(left) == 0:
            break
        trial = texts.iloc[left[:_TRIAL_DATES]]
        if form == "mixed" or not np.isnan(_parse_dates(trial, form)).all():
            seconds[left] = _parse_dates(texts.iloc[left], form)
    return seconds


def _parse_dates(texts: "pd.Series[str]", form: str) -> Floats:
    """Parse dates of one pandas format into seconds since 1970, with NaN where it does not fit."""
    # pandas warns of time zones that go by unknown names.
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    since_1970 = times.dt.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "s")
    return np.asarray(since_1970 / np.timedelta64(1, "s"))


def _replaced(texts: Any, pattern: str, replacement: str) -> "pd.Series[str]":
    """Return the texts with each match of a regular expression replaced, using Arrow's engine."""
    return pd.Series(pc.replace_substring_regex(pa.array(texts), pattern, replacement), dtype="str")
