"""The ways in which work ends early on purpose."""

import logging
from collections.abc import Mapping


class InputError(ValueError):
    """Input that cannot be used. The message is for the user, and names the cause and the remedy."""


class Question(InputError):
    """Input that can be meant in several ways. `choices` are the values of the `option` that settles it, captioned."""

    def __init__(self, message: str, option: str | None = None, choices: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.option, self.choices = option, dict(choices or {})


class Unsupported(InputError):
    """A model was asked for something that it cannot do."""


class Cancelled(Exception):
    """Raised inside work that was asked to stop."""


class TooLong(Cancelled):
    """Raised before a fit that would take longer than may be spent without asking."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


def message_of(error: Exception) -> str:
    """What to tell the user. An error that nobody foresaw is logged in full as well."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This needs more memory than is free. Filter the data, or choose a smaller model."
    logging.getLogger("cfcore").error("Unexpected error", exc_info=error)
    return f"An unexpected error came up ({type(error).__name__}). The log has the details."
