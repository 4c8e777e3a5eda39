"""Times as people write them, and as data sets store them: seconds since 1970, in UTC.

A `utc_offset` is the number of seconds by which a log's clock is ahead of UTC.
"""

from datetime import datetime, timedelta, timezone

import numpy as np

from cfcore.errors import InputError

DAY = 86_400
# Times that are only positions, such as 1, 2, 3, would all fall in 1970. Dates reach beyond it.
_END_OF_1970 = 365 * DAY


def is_date(newest_time: float) -> bool:
    """Return whether the newest of some times shows them to be dates, and not just positions."""
    return bool(newest_time >= _END_OF_1970)


def zone_of(utc_offset: int) -> timezone:
    """Return the time zone with this offset. Its text is like UTC or UTC+09:00."""
    return timezone(timedelta(seconds=utc_offset))


def _parsed(text: str) -> datetime:
    """Parse a date in ISO form, or raise an `InputError` that shows how to write one."""
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError(
            f"'{text}' is not a date. Write it as 2011-11-09, or as 2011-11-09T14:30."
        ) from None


def usual_spelling(text: str) -> str:
    """Return a typed date in its shortest ISO form. An offset from UTC is kept if it has one."""
    moment = _parsed(text)
    if moment.tzinfo:
        precision = "auto" if moment.second else "minutes"
        return moment.isoformat(timespec=precision).replace("+00:00", "Z")
    return date_text(seconds_of(text)).replace(" ", "T")


def seconds_of(text: str, utc_offset: int = 0) -> float:
    """Return a typed date as seconds since 1970.

    A date that names no zone is on a clock that is `utc_offset` seconds ahead of UTC.
    """
    moment = _parsed(text)
    return moment.replace(tzinfo=moment.tzinfo or zone_of(utc_offset)).timestamp()


def date_text(seconds: float, utc_offset: int = 0) -> str:
    """Format seconds since 1970 like 2011-11-09 14:30, on a clock `utc_offset` ahead of UTC.

    The seconds are left out if they are zero, and so is the time of day at midnight.
    """
    local_time = np.datetime64(round(seconds) + utc_offset, "s")
    text = str(local_time).replace("T", " ")
    return text.removesuffix(":00").removesuffix(" 00:00")
