"""A tab's uploads and other things outlast a reload, a lost connection and a sleeping laptop.

Streamlit may start a new session for each of those. So such things are held here, under a random
token that only the browser tab knows. It lies in the tab's session storage, which no link carries
and no other tab or site can read.
"""

import secrets
import threading
import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.components.v2 import component

from cfcore.runtime.cache import size_of
from cfcore.runtime.machine import memory_limit

T = TypeVar("T")

AWAY_SECONDS = 3600.0  # How long a tab's things wait for it.
_RELOAD_SECONDS = 60.0  # For this long they wait whatever their size.
_MEMORY_SHARE = 0.15  # What the things of all tabs that are away may take.
_TOKEN = "tab token"
# A tab that has a token from an earlier session sends it, and any other stores the one that it is offered.
_SCRIPT = """export default ({data, setStateValue}) => {
    const token = sessionStorage.getItem("cfcore")
    if (token === null) sessionStorage.setItem("cfcore", data)
    else if (token !== data) setStateValue("token", token)
}"""


class Kept:
    """Marks a class whose instance from `state.own` outlasts the session. `size_of` must be able to measure it."""

    def shed(self) -> None:
        """Let go of whatever can be made again. This is called while the tab is away."""


@dataclass
class _Tab:
    things: dict[type, Any] = field(default_factory=dict)
    connections: int = 0
    left_at: float = field(default_factory=time.monotonic)


class Tabs:
    """The things of all tabs, by token."""

    def __init__(self) -> None:
        self._tabs: dict[str, _Tab] = {}
        self._lock = threading.Lock()

    def things_of(self, token: str) -> dict[type, Any]:
        with self._lock:
            return self._tabs.setdefault(token, _Tab()).things

    def arrive(self, token: str) -> None:
        with self._lock:
            self._tabs.setdefault(token, _Tab()).connections += 1

    def leave(self, token: str) -> None:
        with self._lock:
            self._tabs[token].connections -= 1
            self._tabs[token].left_at = time.monotonic()

    def tidy(self) -> None:
        """Forget the tabs that have been away too long. Of the others' things, drop the largest until the rest fit."""
        with self._lock:
            away = {
                token: time.monotonic() - tab.left_at
                for token, tab in self._tabs.items()
                if not tab.connections
            }
            held = []
            for token, seconds in away.items():
                if seconds > AWAY_SECONDS:
                    del self._tabs[token]
                elif seconds > _RELOAD_SECONDS:
                    things = self._tabs[token].things
                    for thing in things.values():
                        if isinstance(thing, Kept):
                            thing.shed()
                    held += [(size_of(thing), things, kind) for kind, thing in things.items()]
            room = _MEMORY_SHARE * memory_limit()
            for size, things, kind in sorted(held, key=lambda each: each[0]):
                if (room := room - size) < 0:
                    del things[kind]


TABS = Tabs()


def kept(kind: type[T]) -> T:
    things = TABS.things_of(_token())
    if kind not in things:
        things[kind] = kind()
    return cast(T, things[kind])


def _token() -> str:
    return cast(str, st.session_state.setdefault(_TOKEN, secrets.token_urlsafe(24)))


def recognize_tab() -> None:
    """At the start of each run. A tab that was here before says so a moment later, which runs the page again."""
    answer = component("tab", js=_SCRIPT)(key="tab", data=_token(), on_token_change=lambda: None)
    if earlier := answer.get("token"):
        st.session_state[_TOKEN] = str(earlier)[:100]
    _connection(_token())
    _rerun_on_reconnect()


@st.fragment(run_every=timedelta(days=1))
def _rerun_on_reconnect() -> None:
    """Make the browser run the page as soon as a lost connection is back.

    It does so only for a page with a fragment that repeats. Without that run, an idle tab would
    go on counting as away, and a new session would know none of its buttons and downloads.
    """


@st.cache_resource(scope="session", on_release=TABS.leave, show_spinner=False)
def _connection(token: str) -> str:
    """Streamlit releases this as soon as the browser disconnects."""
    TABS.arrive(token)
    return token
