"""The errors that end work early on purpose, and functions to keep and to report errors."""

import logging
import traceback
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

E = TypeVar("E", bound=Exception)


class InputError(ValueError):
    """Input that cannot be used. Its message tells the user the cause and the remedy."""


class AmbiguityError(InputError):
    """Input that can be meant in several ways, so that the user must choose.

    Attributes:
        option: The name of the option that settles the question, if there is one.
        choices: The values that the option can take, each with a caption for the user.
        proposal: The options that give the likeliest meaning, with their values, if there is one.
    """

    def __init__(
        self,
        message: str,
        option: str | None = None,
        choices: Mapping[str, str] | None = None,
        proposal: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.option = option
        self.choices = dict(choices or {})
        self.proposal: dict[str, Any] = dict(proposal or {})

    def advice(self, format_option: Callable[[str, str | None], str], separator: str) -> str:
        """Return sentences that say which options answer the question, or "" if none can.

        Args:
            format_option: Returns an option and its value as the user would type them, such as
                `--zeros unrated`. For the value None, it returns the option alone.
            separator: What stands between several options that are passed together.
        """
        if not self.option:
            return ""
        proposed = separator.join(
            format_option(name, value) for name, value in self.proposal.items()
        )
        others = [
            format_option(self.option, value)
            for value in self.choices
            if value != self.proposal.get(self.option)
        ]
        if not proposed:
            return f"Pass {' or '.join(others) or format_option(self.option, None)}."
        likeliest = f"For the likeliest reading, pass {proposed}."
        return f"{likeliest} Or else pass {' or '.join(others)}." if others else likeliest


class UnsupportedError(InputError):
    """A model was asked for something that it cannot do."""


class CancelledError(Exception):
    """Raised inside work that was asked to stop."""


class TooLongError(CancelledError):
    """Raised before a fit that would take longer than may be spent without asking.

    Attributes:
        seconds: How long the fit is expected to take.
    """

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


def detached(error: E) -> E:
    """Return a copy of an error that is safe to keep, because it has no traceback and no cause.

    A traceback holds the local variables of every frame, such as a whole file's table.
    """
    copy = type(error).__new__(type(error), *error.args)
    vars(copy).update(vars(error))
    return copy


def release_frames(error: BaseException) -> None:
    """Free the local variables behind an error and its causes, without waiting for a collection.

    A frame that names its own error forms a cycle, which reference counting never frees.
    """
    waiting = [error]
    seen: set[int] = set()
    while waiting:
        current = waiting.pop()
        if id(current) not in seen:
            seen.add(id(current))
            traceback.clear_frames(current.__traceback__)
            waiting += [cause for cause in (current.__cause__, current.__context__) if cause]


def message_of(error: Exception) -> str:
    """Return what to tell the user about an error. An unexpected one is also logged in full."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This needs more memory than is free. Filter the data, or choose a smaller model."
    logging.getLogger("cfcore").error("Unexpected error", exc_info=error)
    return f"An unexpected error came up ({type(error).__name__}). The log has the details."
