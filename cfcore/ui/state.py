"""What a visitor has chosen, as text by name. It outlives widgets and page switches, and the URL mirrors it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, cast

import streamlit as st

from cfcore.errors import InputError
from cfcore.params import Param, Settings, Value
from cfcore.ui import notices

T = TypeVar("T")
S = TypeVar("S", bound=Settings)


def own(kind: type[T]) -> T:
    """This browser tab's one instance of a class. No other tab can reach it."""
    key = f"{kind.__module__}.{kind.__name__}"
    if key not in st.session_state:
        st.session_state[key] = kind()
    return cast(T, st.session_state[key])


@dataclass
class _Choices:
    now: dict[str, str] = field(default_factory=dict)
    in_url: dict[str, str] = field(default_factory=dict)
    page: str | None = None


def choices() -> dict[str, str]:
    return own(_Choices).now


def get(name: str, default: str = "") -> str:
    return choices().get(name, default)


def put(name: str, text: str | None) -> None:
    """None goes back to the default."""
    if text is None:
        choices().pop(name, None)
    else:
        choices()[name] = text


def parsed(name: str, parse: Callable[[str], T], default: Callable[[], T]) -> T:
    """A choice's value. One that a stale link or other data has made unusable gives a message and the default."""
    if name in choices():
        try:
            return parse(get(name))
        except InputError as error:
            put(name, None)
            notices.post(f"Went back to the default for {name}. {error}")
    return default()


def value(declared: Param) -> Value:
    return parsed(declared.name, declared.read, lambda: declared.default)


def settings(kind: type[S], implicit: bool) -> S:
    """A settings object whose fields are choices of the same names."""
    values: dict[str, Value] = {}
    for name, declared in kind.params().items():
        if declared.when(kind(**values)):
            values[name] = parsed(name, partial(declared.read_for, implicit), partial(declared.default_for, implicit))
    return kind(**values)


def put_settings(chosen: Settings) -> None:
    for name, declared in chosen.params().items():
        given = getattr(chosen, name)
        put(name, None if given == declared.default else declared.write(given))


def read_url(page: str) -> None:
    """Take the choices from the link that opened this tab, or from the browser's Back button.

    The URL can lag behind, so it loses to a control that just changed, and on a switch of pages.
    """
    mine, url = own(_Choices), st.query_params.to_dict()
    if url and mine.page in (None, page) and mine.now == mine.in_url:
        mine.now = url
    mine.page = page


def write_url() -> None:
    mine = own(_Choices)
    mine.in_url = dict(mine.now)
    if st.query_params.to_dict() != mine.now:
        st.query_params.from_dict(mine.now)
