"""The framework's own records of one Streamlit session. Pages never use them directly.

A page has two kinds of state: the choices of `state.py`, and the workspace of `workspace.py`. The
records here make those, the jobs and the widgets work. A reload starts a new session without them.
"""

import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import streamlit as st

from cfcore.ui.framework.background import Job, Offer

_KEY = "session"


class ShownWidget(NamedTuple):
    """A widget's key in Streamlit, with the value and the caption that it was last drawn with."""

    key: str
    value: object
    caption: str


class StartedWork(NamedTuple):
    """The arguments of work that a button started, and the key of the view that it belongs to."""

    context_key: Hashable
    arguments: tuple[Any, ...]


class KeptResult(NamedTuple):
    """A job's last result, and the key of the `subject` that `jobs.latest` was given for it."""

    subject_key: Hashable
    value: object


class FollowedJob(NamedTuple):
    """A running job on the page, how many of its items are on show, and how to redraw its bar."""

    job: Job[Any]
    shown_count: int
    redraw_bar: Callable[[], None]


@dataclass
class Session:
    """All that the framework remembers between two runs of a page.

    Attributes:
        tab_token: The random name of the tab's workspace.
        presented_token: The token that the browser had from an earlier session, or else "".
        choices: The text of each choice that is not at its default, by name.
        unusable_choices: A message for each choice whose text this run could not use.
        has_read_url: Whether the choices have been taken from the address yet.
        jobs: The latest job in each slot.
        kept_results: The last result in each slot whose page does not wait for the next.
        approved_slots: The slots whose next job may take any time.
        started_work: What a button has started in each slot.
        followed_jobs: The jobs of this run that may yield more.
        offer: The tasks that the browser may ask for while the page is idle.
        messages: The warnings that wait to be shown at the top of the page.
        widgets: How each widget was last drawn, by its name.
        collapsible_labels: The last label of each expander and popover, by its name.
        use_counts: How often each single-use widget has been used, by its name.
    """

    tab_token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    presented_token: str = ""
    choices: dict[str, str] = field(default_factory=dict)
    unusable_choices: dict[str, str] = field(default_factory=dict)
    has_read_url: bool = False
    jobs: dict[str, Job[Any]] = field(default_factory=dict)
    kept_results: dict[str, KeptResult] = field(default_factory=dict)
    approved_slots: set[str] = field(default_factory=set)
    started_work: dict[str, StartedWork] = field(default_factory=dict)
    followed_jobs: list[FollowedJob] = field(default_factory=list)
    offer: Offer | None = None
    messages: list[str] = field(default_factory=list)
    widgets: dict[str, ShownWidget] = field(default_factory=dict)
    collapsible_labels: dict[str, str] = field(default_factory=dict)
    use_counts: dict[str, int] = field(default_factory=dict)


def current() -> Session:
    """Return the records of the session whose page is running. The first call creates them."""
    if _KEY not in st.session_state:
        st.session_state[_KEY] = Session()
    return cast(Session, st.session_state[_KEY])
