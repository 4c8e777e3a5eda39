"""How long work reports its progress, and how it is cancelled."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from cfcore.errors import CancelledError, TooLongError
from cfcore.runtime.priority import has_urgent_request

# A fit that is expected to take no longer than this starts whatever the deadline.
_SHORT_FIT_SECONDS = 10
# Until a stage has come this far, its pace says too little to estimate the rest from.
_LEAST_FRACTION_FOR_PACE = 0.01
# A thread that waits for another's work copies its progress, and can be cancelled, this often.
_POLL_SECONDS = 0.1
# Background work that a request waits for does not pause for this long. It outlasts one poll.
_HURRY_SECONDS = 0.3
# Background work that has paused looks this often whether it may go on.
_PAUSE_SECONDS = 0.005


@dataclass
class Progress:
    """The state that running work shares with whoever watches it.

    All points in time are on the clock of `time.monotonic`.

    Attributes:
        stage: What the work is doing, such as "Ranking".
        fraction: How far the stage has come, from 0 to 1.
        subject: What the stages belong to, such as a model's name.
        cancelled: The watcher sets this to stop the work at its next checkpoint.
        deadline: A long fit does not start unless it is expected to end by this time.
        due: The time at which the present step is expected to end.
        queued: The seconds that the steps after it are expected to take.
        stage_began: The time at which the stage began.
        short_fit_seconds: A fit that should take no longer than this starts whatever the deadline.
        is_background: Whether nobody waits for the work yet, so that it gives way to requests.
        hurried_until: Background work does not give way before this time, since a request needs it.
    """

    stage: str = ""
    fraction: float = 0.0
    subject: str = ""
    cancelled: bool = False
    deadline: float = math.inf
    due: float = 0.0
    queued: float = 0.0
    stage_began: float = field(default_factory=time.monotonic)
    short_fit_seconds: float = _SHORT_FIT_SECONDS
    is_background: bool = False
    hurried_until: float = 0.0

    def should_stop(self) -> bool:
        """Return whether the work should stop at its next checkpoint."""
        return self.cancelled

    def should_pause(self) -> bool:
        """Return whether this is background work, and a request needs the processors."""
        if not self.is_background or time.monotonic() < self.hurried_until:
            return False
        return has_urgent_request()

    def renew(self) -> None:
        """Note that somebody still waits for this work.

        This does nothing here. A subclass that stops abandoned work overrides it.
        """

    @property
    def text(self) -> str:
        """The words to show beside a progress bar, such as "EASE: Ranking"."""
        parts = [part for part in (self.subject, self.stage) if part]
        return ": ".join(parts) or "Working"

    @property
    def seconds_left(self) -> float:
        """The estimated time until all the work is done.

        The present step takes as long as the work announced, or longer if its pace says so.
        """
        now = time.monotonic()
        left_by_pace = 0.0
        if self.fraction > _LEAST_FRACTION_FOR_PACE:
            elapsed = now - self.stage_began
            left_by_pace = elapsed * (1 / self.fraction - 1)
        return max(left_by_pace, self.due - now) + self.queued


_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
# Whether the running work is one of several blocks of `in_blocks`. If so, it does not report its
# own stages, because the count of finished blocks is the progress.
inside_block: ContextVar[bool] = ContextVar("inside_block", default=False)


def current_progress() -> Progress:
    """Return the progress of the running work, or a throwaway one if nobody is watching."""
    return _progress.get() or Progress()


@contextmanager
def watched(progress: Progress) -> Iterator[None]:
    """Make the work in a `with` block report to `progress`, through which it can be cancelled."""
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def working_on(subject: str) -> None:
    """Tell the watcher what the stages from here on belong to, such as a model's name.

    This clears the stage, and raises `CancelledError` if the work was asked to stop.
    """
    progress = current_progress()
    progress.subject = subject
    progress.stage = ""
    progress.fraction = 0.0
    checkpoint()


def announce_step(seconds: float, afterwards: float) -> None:
    """Tell the watcher the `seconds` that the next step should take, and those of all the rest."""
    progress = current_progress()
    progress.due = time.monotonic() + seconds
    progress.queued = afterwards


def may_start(seconds: float) -> bool:
    """Return whether a fit of this length is short, or would end before the watcher's deadline."""
    progress = current_progress()
    return seconds <= progress.short_fit_seconds or time.monotonic() + seconds <= progress.deadline


@contextmanager
def only_fits_within(seconds: float) -> Iterator[None]:
    """Make each new fit in a `with` block raise `TooLongError` if it needs over `seconds`."""
    progress = current_progress()
    earlier = progress.deadline, progress.short_fit_seconds
    progress.deadline = 0
    progress.short_fit_seconds = seconds
    try:
        with watched(progress):
            yield
    finally:
        progress.deadline, progress.short_fit_seconds = earlier


@contextmanager
def fits_announced() -> Iterator[None]:
    """Let every fit in a `with` block start, since they are parts of one that was announced."""
    with only_fits_within(math.inf):
        yield


def announce_fit(seconds: float) -> None:
    """Tell the watcher that a fit of about `seconds` is about to start.

    If the fit is long and would end after the watcher's deadline, this raises `TooLongError`, so
    that the user can be asked first.
    """
    if not may_start(seconds):
        raise TooLongError(seconds)
    progress = current_progress()
    progress.due = max(progress.due, time.monotonic() + seconds)


def checkpoint(stage: str = "", fraction: float = 0.0) -> None:
    """Raise `CancelledError` if the running work was asked to stop, and else report its progress.

    Background work pauses here for as long as a request is being served.

    Args:
        stage: What the work is doing. Without one, nothing is reported.
        fraction: How far that stage has come, from 0 to 1.
    """
    progress = current_progress()
    while progress.should_pause() and not progress.should_stop():
        time.sleep(_PAUSE_SECONDS)
    if progress.should_stop():
        raise CancelledError
    if stage and not inside_block.get():
        if stage != progress.stage or fraction == 0:
            progress.stage_began = time.monotonic()
        progress.stage = stage
        progress.fraction = fraction


def wait_for(ended: threading.Event, other: Progress) -> None:
    """Wait until `ended` is set by work that another thread began, whose progress is `other`.

    Waiting keeps that work from being abandoned, and shows its progress as this thread's own. If
    this thread serves a request, the other work stops giving way to requests.
    """
    own = current_progress()
    while not ended.is_set():
        other.renew()
        if not own.is_background or time.monotonic() < own.hurried_until:
            other.hurried_until = time.monotonic() + _HURRY_SECONDS
        checkpoint(other.stage, other.fraction)
        own.stage_began = other.stage_began
        ended.wait(_POLL_SECONDS)
