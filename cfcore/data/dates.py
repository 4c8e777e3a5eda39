"""Moments as people write them and as data sets store them: seconds since 1970, in UTC."""

from datetime import UTC, datetime

import numpy as np

from cfcore.errors import InputError

DAY = 86_400


def seconds_of(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError(f"'{text}' is not a date. Write it as 2011-11-09, or as 2011-11-09T14:30.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def date_text(seconds: float) -> str:
    """As 2011-11-09, with the time of day unless that is midnight."""
    return str(np.datetime64(round(seconds), "s")).replace("T", " ").removesuffix(":00").removesuffix(" 00:00")
