"""Settings that come from environment variables."""

import math
import os

from cfcore.errors import InputError


def positive_number(variable: str) -> float | None:
    """None where the variable is unset or empty."""
    text = os.environ.get(variable, "").strip()
    if not text:
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise InputError(f"{variable} cannot be '{text}'. Set it to a positive number, or unset it.")
    return number
