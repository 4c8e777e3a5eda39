"""Helpers for the arguments of public functions: lists, paths and misspelt keywords."""

import inspect
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from cfcore.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

EMPTY_PATH = "The name of a file or a folder must not be empty."


class UnknownArgumentError(InputError, TypeError):
    """A function was given an argument that it does not take."""


def as_list(given: Any) -> list[Any]:
    """Return an argument that may be one value or several as a list. None is an empty list."""
    if given is None:
        return []
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_several else [given]


def refuse_empty_paths(*given: object) -> None:
    """Raise `InputError` if a path is an empty string. Other values, such as None, pass.

    An unset variable often gives an empty string. Python would take it for the working folder, and
    read or write the files there.
    """
    if any(isinstance(path, str) and not path for path in given):
        raise InputError(EMPTY_PATH)


def as_path(given: str | Path) -> Path:
    """Return an argument as a path, in which ~ is the home folder. An empty text is refused."""
    refuse_empty_paths(given)
    return Path(given).expanduser()


def checks_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function refuse an unknown keyword with an error that suggests the nearest one."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        """Call the function, or raise `UnknownArgumentError` for a keyword that it lacks."""
        for name in kwargs:
            if name not in known:
                raise UnknownArgumentError(_message(function.__name__, name, known))
        return function(*args, **kwargs)

    return checked


def _message(function: str, unknown: str, known: Collection[str]) -> str:
    """Return the message for an unknown keyword, with a guess at what was meant."""
    sentences = [f"{function}() has no argument '{unknown}'."]
    # The command's options have longer names, such as --user-column for user.
    nearest = get_close_matches(unknown.removesuffix("_column"), known, n=1)
    if nearest:
        sentences.append(f"Did you mean '{nearest[0]}'?")
    sentences.append(f"It takes: {', '.join(known)}.")
    return " ".join(sentences)
