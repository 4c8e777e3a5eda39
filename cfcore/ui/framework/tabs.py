"""Finding a browser tab's workspace again after a reload, a lost connection or a laptop's sleep.

Streamlit may start a new session for each of those. So workspaces are held here, under a random
token that only the tab knows. It lies in the tab's session storage, which no link carries and no
other tab or site can read.
"""

import threading
import time
from dataclasses import dataclass, field
from datetime import timedelta

import streamlit as st

from cfcore.runtime.machine import memory_limit
from cfcore.ui.framework import session, widgets
from cfcore.ui.framework.workspace import Workspace

# A workspace waits this long for its tab to come back.
AWAY_SECONDS = 3600.0
# For this long it is kept whole however large it is, so that a reload never loses anything.
_RELOAD_SECONDS = 60.0
# The workspaces of all tabs that are away may take this share of the memory.
_MEMORY_SHARE = 0.15
# A token comes from the browser, so only this much of it is stored.
_LONGEST_TOKEN = 100
_COMPONENT_KEY = "tab"
# A tab sends a stored token that the server has not seen yet. Otherwise it stores the server's.
_SCRIPT = """export default ({data: {token, presented}, setStateValue}) => {
    const stored = sessionStorage.getItem("cfcore")
    if (stored === null || stored === presented) sessionStorage.setItem("cfcore", token)
    else if (stored !== token) setStateValue("token", stored)
}"""


@dataclass
class _Tab:
    """A tab's workspace, how many sessions are connected to it, and when the last one left."""

    workspace: Workspace = field(default_factory=Workspace)
    connections: int = 0
    left_at: float = field(default_factory=time.monotonic)


class Tabs:
    """The workspaces of all tabs, by token."""

    def __init__(self) -> None:
        self._tabs: dict[str, _Tab] = {}
        self._lock = threading.Lock()

    def _tab(self, token: str) -> _Tab:
        """Return the tab with this token, which is a new one if the token is unknown."""
        if token not in self._tabs:
            self._tabs[token] = _Tab()
        return self._tabs[token]

    def workspace_of(self, token: str) -> Workspace:
        """Return a tab's workspace. An unknown token gets an empty one."""
        with self._lock:
            return self._tab(token).workspace

    def claim(self, presented_token: str, own_token: str) -> str:
        """Return the token under which a new session goes on, once its browser has sent an old one.

        A tab that was away gets its workspace back. If that is still in use, as by the original of
        a duplicated tab, the session gets a copy of it under its `own_token`.
        """
        with self._lock:
            earlier = self._tab(presented_token)
            if not earlier.connections:
                return presented_token
            self._tab(own_token).workspace = earlier.workspace.copy()
            return own_token

    def arrive(self, token: str) -> None:
        """Record that a session of this tab has connected."""
        with self._lock:
            self._tab(token).connections += 1

    def leave(self, token: str) -> None:
        """Record that a session of this tab has lost its connection."""
        with self._lock:
            self._tabs[token].connections -= 1
            self._tabs[token].left_at = time.monotonic()

    def tidy(self) -> None:
        """Forget the tabs that have been away too long, and shrink the others that are away."""
        with self._lock:
            waiting = []
            for token, tab in list(self._tabs.items()):
                seconds_away = 0 if tab.connections else time.monotonic() - tab.left_at
                if seconds_away > AWAY_SECONDS:
                    del self._tabs[token]
                elif seconds_away > _RELOAD_SECONDS:
                    waiting.append(tab.workspace)
            _shrink(waiting, _MEMORY_SHARE * memory_limit())


def _shrink(workspaces: list[Workspace], room: float) -> None:
    """Empty the largest attributes of these workspaces, until the rest fits in `room` bytes."""
    parts = []
    for waiting in workspaces:
        waiting.shed()
        parts += [(size, waiting, attribute) for attribute, size in waiting.sizes().items()]
    for size, waiting, attribute in sorted(parts, key=lambda part: part[0]):
        room -= size
        if room < 0:
            waiting.reset(attribute)


TABS = Tabs()


def workspace() -> Workspace:
    """Return the workspace of the tab whose page is running. No other tab can reach it."""
    return TABS.workspace_of(session.current().tab_token)


def recognize_tab() -> None:
    """Connect this session to its tab's workspace. Call this at the start of each run.

    A tab that was here before sends its token a moment later, which runs the page again.
    """
    records = session.current()
    answer = widgets.reported_value(_COMPONENT_KEY) or {}
    answered_token = str(answer.get("token") or "")[:_LONGEST_TOKEN]
    if answered_token and answered_token != records.presented_token:
        records.presented_token = answered_token
        records.tab_token = TABS.claim(answered_token, records.tab_token)
    tokens = {"token": records.tab_token, "presented": records.presented_token}
    exchange_tokens = st.components.v2.component("tab", js=_SCRIPT)
    exchange_tokens(key=_COMPONENT_KEY, data=tokens, on_token_change=lambda: None)
    _count_connection(records.tab_token)
    _rerun_on_reconnect()


@st.fragment(run_every=timedelta(days=1))
def _rerun_on_reconnect() -> None:
    """Make the browser run the page as soon as a lost connection is back.

    It does so only for a page with a fragment that repeats. Without that run, an idle tab would
    go on counting as away, and a new session would know none of its buttons and downloads.
    """


@st.cache_resource(scope="session", on_release=TABS.leave, show_spinner=False)
def _count_connection(token: str) -> str:
    """Count this session as connected to its tab, until the browser disconnects.

    Streamlit runs this once for a session and a token, and releases the result at the disconnect.
    """
    TABS.arrive(token)
    return token
