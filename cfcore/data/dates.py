"""Times as people write them, and as data sets store them: seconds since 1970, in UTC.

A `utc_offset` is the number of seconds by which a log's clock is ahead of UTC.
"""

from datetime import datetime, timedelta, timezone

import numpy as np

from cfcore.errors import InputError

DAY = 86_400


def zone_of(utc_offset: int) -> timezone:
    """Return the time zone with this offset. Its text is like UTC or UTC+09:00."""
    return timezone(timedelta(seconds=utc_offset))


def _parsed(text: str) -> datetime:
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
        return moment.isoformat(timespec="auto" if moment.second else "minutes").replace(
            "+00:00", "Z"
        )
    return date_text(seconds_of(text)).replace(" ", "T")


def seconds_of(text: str, utc_offset: int = 0) -> float:
    """Return the time of a typed date. One that names no zone is on the clock of `utc_offset`."""
    moment = _parsed(text)
    return moment.replace(tzinfo=moment.tzinfo or zone_of(utc_offset)).timestamp()


def date_text(seconds: float, utc_offset: int = 0) -> str:
    """Return a time like 2011-11-09 14:30, without the time of day if that is midnight."""
    on_the_clock = np.datetime64(round(seconds) + utc_offset, "s")
    return str(on_the_clock).replace("T", " ").removesuffix(":00").removesuffix(" 00:00")
