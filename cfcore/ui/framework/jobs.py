"""Long work in the background, with progress and Cancel.

A rerun cannot stop work in the script's own thread. So the work gets a thread that makes no Streamlit calls,
and the script only waits for it. Work stops when nobody waits for it any more. A long fit starts only on a click.
"""

import math
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfcore.errors import (
    CancelledError,
    InputError,
    TooLongError,
    detached,
    message_of,
    release_frames,
)
from cfcore.runtime.cache import key_of
from cfcore.runtime.kernels import COMPILER
from cfcore.runtime.progress import Progress, watched
from cfcore.text import duration, for_markdown
from cfcore.ui.framework import state

T = TypeVar("T")
P = ParamSpec("P")

_QUIET_SECONDS = 0.6  # Work that ends sooner shows no progress bar.
_ABANDONED_SECONDS = 5.0
_HANDOVER_SECONDS = (
    0.5  # Replaced work goes on this long, since its successor may need the same fit.
)
_POLL_SECONDS = 0.15
_PATIENCE_SECONDS = 60.0  # A fit that would keep a job going for longer waits for a click.
# A button that ends the work, what is said afterwards, and a button that starts it again.
_CANCEL = "Cancel", "Cancelled.", "Start again"
_STOP = "Stop here", "Stopped. What is done so far stays.", "Start again"


class HaltedError(Exception):
    """The page cannot go on, and has said why."""


@dataclass
class _Lease(Progress):
    """Progress that must be renewed: work that nobody has waited for lately stops."""

    expires: float = field(default_factory=lambda: time.monotonic() + _ABANDONED_SECONDS)

    def should_stop(self) -> bool:
        return self.cancelled or time.monotonic() > self.expires

    def renew(self) -> None:
        self.expires = max(self.expires, time.monotonic() + _HANDOVER_SECONDS)


def _to_keep(error: Exception) -> Exception:
    """Return what a job keeps of an error: all that it says, and none of the work's data."""
    if isinstance(error, InputError | CancelledError):
        return detached(error)
    if isinstance(error, MemoryError):
        return InputError(message_of(error))
    return RuntimeError(f"Background work failed.\n{''.join(traceback.format_exception(error))}")


class Job(Generic[T]):
    """Collects what `produce` yields in `items`."""

    def __init__(
        self, key: Hashable, produce: Callable[[], Iterable[T]], patience: float = math.inf
    ) -> None:
        self.key, self.began, self.done = key, time.monotonic(), threading.Event()
        self.progress = _Lease(deadline=self.began + patience)
        self.items: list[T] = []
        self.failure: Exception | None = None
        threading.Thread(target=self._run, args=(produce,), daemon=True).start()

    def _run(self, produce: Callable[[], Iterable[T]]) -> None:
        try:
            with watched(self.progress):
                for item in produce():
                    self.items.append(item)
        except Exception as error:
            self.failure = _to_keep(error)
            release_frames(error)
        finally:
            self.done.set()

    def cancel(self) -> None:
        self.progress.cancelled = True

    def abandon(self) -> None:
        """Let it stop soon, unless other work waits for what it is computing."""
        self.progress.expires = time.monotonic() + _HANDOVER_SECONDS

    def wait(self, seconds: float) -> bool:
        self.progress.expires = time.monotonic() + _ABANDONED_SECONDS
        return self.done.wait(seconds)

    @property
    def was_abandoned(self) -> bool:
        return type(self.failure) is CancelledError and not self.progress.cancelled


@dataclass
class _Slots:
    jobs: dict[str, Job[Any]] = field(default_factory=dict)
    approved: set[str] = field(default_factory=set)  # The slots whose next job may take any time.
    # The jobs of this run that are still yielding: each one's bar, how many items the page has shown, and of how many.
    following: list[tuple[Job[Any], DeltaGenerator, int, int]] = field(default_factory=list)


def _job(slot: str, key: Hashable, produce: Callable[[], Iterable[T]]) -> Job[T]:
    jobs, approved = state.own(_Slots).jobs, state.own(_Slots).approved
    job = jobs.get(slot)
    if job is None or job.key != key or job.was_abandoned:
        forget(slot)
        job = jobs[slot] = Job(key, produce, math.inf if slot in approved else _PATIENCE_SECONDS)
        approved.discard(slot)
        job.wait(_QUIET_SECONDS)
    return job


def forget(slot: str) -> None:
    """Drop a slot's work or result, so that it starts afresh when it is next asked for."""
    if job := state.own(_Slots).jobs.pop(slot, None):
        job.abandon()


def approve(slot: str) -> None:
    """Start a slot's work again, however long its fits take."""
    forget(slot)
    state.own(_Slots).approved.add(slot)


def _ask(slot: str, job: Job[Any]) -> None:
    seconds = cast(TooLongError, job.failure).seconds
    with st.container(horizontal=True, vertical_alignment="center"):
        subject = for_markdown(job.progress.subject or "This model")
        st.caption(
            f"{subject} takes about {duration(seconds)} to fit, once for all later views.",
            width="content",
        )
        st.button(
            "Fit it",
            key=f"approve {slot}",
            icon=":material/play_arrow:",
            on_click=approve,
            args=(slot,),
        )


def _controls(slot: str, job: Job[Any], words: tuple[str, str, str]) -> DeltaGenerator | None:
    """The way to end the work, beside the place for a bar. Once it was ended, the way to go on."""
    end, ended, again = words
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.progress.cancelled:
            st.caption(ended, width="content")
            st.button(again, key=f"restart {slot}", on_click=forget, args=(slot,))
            return None
        bar = st.container().empty()
        st.button(end, key=f"cancel {slot}", on_click=job.cancel)
        return bar


def _show(bar: DeltaGenerator, job: Job[Any], total: int) -> None:
    """The bar is the time so far as a share of all that is expected."""
    progress, spent = job.progress, time.monotonic() - job.began
    by_items = spent * (total / len(job.items) - 1) if total > 1 and job.items else 0
    left = max(progress.seconds_left, by_items) + COMPILER.seconds_left
    parts = [
        progress.text + f", {progress.fraction:.0%}" * (progress.fraction > 0),
        "compiling, on the first launch only" * COMPILER.is_busy,
        f"{len(job.items)} of {total} done" * (total > 1),
        f"about {duration(left)} left" * (left >= 1),
    ]
    fraction = spent / (spent + left) if left else 0
    bar.progress(min(fraction, 1.0), for_markdown(" · ".join(filter(None, parts))))


def result(slot: str, compute: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Wait for `compute(*args)`, which runs again only when the function or its arguments change.

    The tab keeps the result, outside the cache's bound, so return what is shown and never a model.
    """
    job, place = (
        _job(slot, key_of((compute, args, kwargs)), lambda: [compute(*args, **kwargs)]),
        st.empty(),
    )
    if not job.done.is_set() or job.progress.cancelled:
        with place:
            bar = _controls(slot, job, _CANCEL)
        if bar is None:
            raise HaltedError
        while not job.wait(_POLL_SECONDS):
            _show(bar, job, 1)
        place.empty()
    if job.was_abandoned:
        st.rerun()
    if isinstance(job.failure, TooLongError):
        with place:
            _ask(slot, job)
        raise HaltedError
    if job.failure:
        raise detached(job.failure)  # Raising the job's own would give that a traceback again.
    return job.items[0]


def stream(
    slot: str, total: int, produce: Callable[P, Iterable[T]], *args: P.args, **kwargs: P.kwargs
) -> tuple[list[T], bool]:
    """The items so far, and whether work has ended. The page runs again whenever there are more.

    `total` is how many items there will be, or 1 where the work gives estimates of its own.
    """
    job = _job(slot, key_of((produce, args, kwargs)), lambda: produce(*args, **kwargs))
    is_over = job.done.is_set() and not job.was_abandoned
    items = list(job.items)
    with st.empty():
        if is_over and isinstance(job.failure, TooLongError):
            _ask(slot, job)
            return items, False
        if (not is_over or job.progress.cancelled) and (bar := _controls(slot, job, _STOP)):
            _show(bar, job, total)
            state.own(_Slots).following.append((job, bar, len(items), total))
    if job.failure and not isinstance(job.failure, CancelledError):
        raise detached(job.failure)
    return items, is_over or job.progress.cancelled


def begin_run() -> None:
    state.own(_Slots).following = []


def follow() -> None:
    """Once the page is drawn: keep the bars moving, and rerun when there is more to show."""
    following, earliest = state.own(_Slots).following, time.monotonic() + _QUIET_SECONDS
    while following:
        for job, bar, shown, total in following:
            if job.wait(_POLL_SECONDS) or (len(job.items) > shown and time.monotonic() > earliest):
                st.rerun()
            _show(bar, job, total)
