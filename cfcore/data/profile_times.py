"""When each row of one person's profile was rated.

A time is in seconds since 1970, or is a position such as 1, 2, 3, which gives only an order. The
rows are a frame of text, whose columns have plain names such as `daterated`.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from cfcore.data.dates import is_date
from cfcore.data.reading.column import Column
from cfcore.data.reading.parsing import parse_numbers
from cfcore.runtime.arrays import Floats
from cfcore.text import plural

# The columns in which sites say when something was rated. Each row takes the first with a date.
_DATE_COLUMNS = (
    "daterated",
    "ratedat",
    "dateread",
    "watcheddate",
    "dateadded",
    "date",
    "timestamp",
    "time",
)


def positions_in_order(items: Iterable[str]) -> dict[str, float]:
    """Return 1, 2, 3 and so on as the times of items that were rated in this order."""
    return {item: float(position) for position, item in enumerate(items, 1)}


def written_time(time: float | None) -> str:
    """Format a time for our own profile files: as a date in UTC, a position, or "" for None."""
    if time is None:
        return ""
    if not is_date(time):
        return f"{time:.15g}"
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")


def own_times(rows: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Return each row's time in a profile of our own, or NaN, and notes on how they were read.

    Without a column of times, the rows are in the order in which they were rated.
    """
    if "time" not in rows:
        return np.arange(1.0, len(rows) + 1), []
    positions = parse_numbers(rows["time"])
    dates, notes = _dates_in(rows["time"].where(np.isnan(positions), ""))
    return np.where(np.isnan(positions), dates, positions), notes


def export_times(rows: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Return each row's time in another site's export, or NaN, and notes on how they were read."""
    times = np.full(len(rows), np.nan)
    notes = []
    for name in _DATE_COLUMNS:
        if name in rows and np.isnan(times).any():
            dates, column_notes = _dates_in(rows[name])
            times = np.where(np.isnan(times), dates, times)
            notes += column_notes
    return times, list(dict.fromkeys(notes))


def _dates_in(cells: "pd.Series[str]") -> tuple[Floats, list[str]]:
    """Parse a column of dates. If it does not tell whether 01/02 is in January, none is used."""
    if not (cells != "").any():
        return np.full(len(cells), np.nan), []
    column = Column.of(cells.tolist())
    day_first = column.seconds("day-first")
    month_first = column.seconds("month-first")
    # The wrong order cannot read a day after the twelfth.
    day_first_lead = np.isnan(month_first).sum() - np.isnan(day_first).sum()
    if day_first_lead == 0 and not np.array_equal(day_first, month_first, equal_nan=True):
        note = "The dates do not tell whether the day or the month comes first, so none is used."
        return np.full(len(cells), np.nan), [note]
    dates = day_first if day_first_lead > 0 else month_first
    unread = cells[np.isnan(dates) & (cells != "")]
    if unread.empty:
        return dates, []
    return dates, [f"Ignored {plural(len(unread), 'unreadable date')}, such as '{unread.iloc[0]}'."]
