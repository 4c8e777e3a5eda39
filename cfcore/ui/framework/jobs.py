"""Long work on a page: waiting for it with a progress bar and a button that ends it.

A rerun cannot stop work in the script's own thread. So the work is a `Job` in the background,
which makes no Streamlit calls, and the script only waits for it. Each job has a *slot*, a name that
the page chooses. New work in a slot replaces the old. A long fit starts only on a click.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, cast

import streamlit as st

from cfcore.errors import CancelledError, TooLongError, detached
from cfcore.runtime.cache import key_of
from cfcore.runtime.kernels import COMPILER
from cfcore.text import duration, for_markdown
from cfcore.ui.framework import session
from cfcore.ui.framework.background import Job
from cfcore.ui.framework.internals import Container

T = TypeVar("T")
P = ParamSpec("P")

# Work that ends sooner than this shows no progress bar.
_QUIET_SECONDS = 0.6
# Work that only looks its result up in the cache ends sooner than this.
_CACHED_SECONDS = 0.03
# A progress bar is redrawn this often.
_POLL_SECONDS = 0.15
# A fit that would keep a job going for longer than this waits for a click.
_PATIENCE_SECONDS = 60.0
# The `total` of a stream that cannot count its items beforehand, and estimates its time itself.
UNCOUNTED = 1


class _StopWording(NamedTuple):
    """The label of the button that ends a job, and what the page says after a click on it."""

    button: str
    afterwards: str


_CANCEL = _StopWording("Cancel", "Cancelled.")
_STOP = _StopWording("Stop here", "Stopped. What is done so far stays.")


class Latest(NamedTuple, Generic[T]):
    """A job's latest result, and whether it only stands in for one that is not ready."""

    value: T
    is_outdated: bool


class HaltedError(Exception):
    """The page cannot go on, and has already said why."""


def result(slot: str, compute: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Wait for `compute(*args)`, which runs again only when the function or its arguments change.

    `slot` names the background job, and new work under that name replaces the old. The tab keeps
    the result, outside the cache's memory limit, so `compute` should return what is shown and never
    a model.

    Raises:
        HaltedError: If the visitor has cancelled the work, or must first approve a long fit.
    """
    key = key_of((compute, args, kwargs))
    job = _job_for(slot, key, lambda: [compute(*args, **kwargs)])
    place = st.empty()
    if not job.done.is_set() or job.progress.cancelled:
        with place:
            bar = _show_stop_or_restart(slot, job, _CANCEL)
        if bar is None:
            raise HaltedError
        while not job.wait(_POLL_SECONDS):
            _draw_bar(bar, job, total=UNCOUNTED)
        place.empty()
    if job.was_abandoned:
        st.rerun()
    if isinstance(job.failure, TooLongError):
        with place:
            _ask_for_approval(slot, job.progress.subject, job.failure.seconds)
        raise HaltedError
    if job.failure:
        # Raising the job's own error would give it a traceback again, which holds the page's data.
        raise detached(job.failure)
    return job.items[0]


def latest(
    slot: str, subject: object, compute: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> Latest[T]:
    """Return the `result` of `compute(*args)` or, while that is not ready, the slot's last one.

    `subject` is what the two must share for one to stand in for the other, such as their data. The
    page runs again once the new result is there. Without an earlier result, this waits.
    """
    kept_results = session.current().kept_results
    subject_key = key_of(subject)
    kept = kept_results.get(slot)
    if kept is None or kept.subject_key != subject_key:
        value = result(slot, compute, *args, **kwargs)
    else:
        key = key_of((compute, args, kwargs))
        job = _job_for(slot, key, lambda: [compute(*args, **kwargs)], _CACHED_SECONDS)
        values, _ = _items_so_far(slot, job, UNCOUNTED, _CANCEL)
        if not values:
            return Latest(cast(T, kept.value), is_outdated=True)
        value = values[0]
    kept_results[slot] = session.KeptResult(subject_key, value)
    return Latest(value, is_outdated=False)


def stream(
    slot: str, total: int, produce: Callable[P, Iterable[T]], *args: P.args, **kwargs: P.kwargs
) -> tuple[list[T], bool]:
    """Return what `produce(*args)` has yielded so far, and whether it has ended.

    `slot` names the background job, and new work under that name replaces the old. This does not
    wait. The page runs again whenever there are more items. `total` is how many items there will
    be, or else `UNCOUNTED`.
    """
    key = key_of((produce, args, kwargs))
    job = _job_for(slot, key, lambda: produce(*args, **kwargs))
    return _items_so_far(slot, job, total, _STOP)


def _items_so_far(
    slot: str, job: Job[T], total: int, wording: _StopWording
) -> tuple[list[T], bool]:
    """Return a job's items so far and whether it has ended, and show its progress if it has not."""
    has_ended = job.done.is_set() and not job.was_abandoned
    items = list(job.items)
    with st.empty():
        if has_ended and isinstance(job.failure, TooLongError):
            _ask_for_approval(slot, job.progress.subject, job.failure.seconds)
            return items, False
        bar = None
        if not has_ended or job.progress.cancelled:
            bar = _show_stop_or_restart(slot, job, wording)
        if bar is not None:
            redraw_bar = partial(_draw_bar, bar, job, total)
            redraw_bar()
            session.current().followed_jobs.append(session.FollowedJob(job, len(items), redraw_bar))
    if job.failure and not isinstance(job.failure, CancelledError):
        raise detached(job.failure)
    return items, has_ended or job.progress.cancelled


def forget(slot: str) -> None:
    """Drop the background job named `slot`, so that it starts afresh when next asked for."""
    if job := session.current().jobs.pop(slot, None):
        job.abandon()


def approve(slot: str) -> None:
    """Let the background job named `slot` start again, however long its model fits take."""
    forget(slot)
    session.current().approved_slots.add(slot)


def start(slot: str, context: object, *arguments: object) -> None:
    """Record that a button has asked for the job named `slot`, and let it take any time.

    `context` is what the work depends on. `started` returns the `arguments` for as long as the
    context stays the same.
    """
    session.current().started_work[slot] = session.StartedWork(key_of(context), arguments)
    approve(slot)


def started(slot: str, context: object) -> tuple[Any, ...] | None:
    """Return the arguments that `start` recorded for the job `slot` and this context, or None."""
    work = session.current().started_work.get(slot)
    if work is None or work.context_key != key_of(context):
        return None
    return work.arguments


def begin_run() -> None:
    """Forget which jobs the previous run of the page was following."""
    session.current().followed_jobs = []


def follow() -> None:
    """Keep the bars of the page's running jobs moving, and rerun the page when there is more.

    Call this last, once the page is drawn. It returns only if no job is running.
    """
    followed_jobs = session.current().followed_jobs
    earliest_rerun = time.monotonic() + _QUIET_SECONDS
    while followed_jobs:
        for job, shown_count, redraw_bar in followed_jobs:
            has_ended = job.wait(_POLL_SECONDS)
            has_more = len(job.items) > shown_count
            if has_ended or (has_more and time.monotonic() > earliest_rerun):
                st.rerun()
            redraw_bar()


def _job_for(
    slot: str,
    key: Hashable,
    produce: Callable[[], Iterable[T]],
    wait_seconds: float = _QUIET_SECONDS,
) -> Job[T]:
    """Return the job named `slot` if it does the work that `key` identifies, or else replace it.

    A new job gets `wait_seconds` to finish, so that quick work shows no progress bar.
    """
    records = session.current()
    job = records.jobs.get(slot)
    if job is not None and job.key == key and not job.was_abandoned:
        return job
    forget(slot)
    patience = math.inf if slot in records.approved_slots else _PATIENCE_SECONDS
    job = Job(key, produce, patience)
    records.jobs[slot] = job
    records.approved_slots.discard(slot)
    job.wait(wait_seconds)
    return job


def _ask_for_approval(slot: str, model_title: str, seconds: float) -> None:
    """Say how long a model's fit would take, beside a button that starts the job named `slot`."""
    subject = for_markdown(model_title or "This model")
    message = f"{subject} takes about {duration(seconds)} to fit, once for all later views."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(message, width="content")
        st.button(
            "Fit it",
            key=f"approve {slot}",
            icon=":material/play_arrow:",
            on_click=approve,
            args=(slot,),
        )


def _show_stop_or_restart(slot: str, job: Job[Any], wording: _StopWording) -> Container | None:
    """Show the button that ends a job, and return the place beside it for a progress bar.

    If the visitor has ended the job already, show a button that starts it again, and return None.
    """
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.progress.cancelled:
            st.caption(wording.afterwards, width="content")
            st.button("Start again", key=f"restart {slot}", on_click=forget, args=(slot,))
            return None
        bar = st.container().empty()
        st.button(wording.button, key=f"cancel {slot}", on_click=job.cancel)
        return bar


def _draw_bar(place: Container, job: Job[Any], total: int) -> None:
    """Draw a job's progress as the share of its expected time that has passed.

    `total` is how many items the job will yield.
    """
    seconds_spent = time.monotonic() - job.began
    seconds_left = job.progress.seconds_left
    if total > 1 and job.items:
        at_pace_so_far = seconds_spent * (total / len(job.items) - 1)
        seconds_left = max(seconds_left, at_pace_so_far)
    seconds_left += COMPILER.seconds_left
    fraction = seconds_spent / (seconds_spent + seconds_left) if seconds_left else 0
    place.progress(min(fraction, 1.0), for_markdown(_bar_text(job, total, seconds_left)))


def _bar_text(job: Job[Any], total: int, seconds_left: float) -> str:
    """Return the text of a progress bar: the stage, the count of items done, and the time left."""
    stage = job.progress.text
    if job.progress.fraction > 0:
        stage += f", {job.progress.fraction:.0%}"
    parts = [stage] if stage else []
    if COMPILER.is_busy:
        parts.append("compiling, on the first launch only")
    if total > 1:
        parts.append(f"{len(job.items)} of {total} done")
    if seconds_left >= 1:
        parts.append(f"about {duration(seconds_left)} left")
    return " · ".join(parts)
