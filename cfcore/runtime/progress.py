"""How long work reports its progress, and how it is cancelled."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from cfcore.errors import CancelledError, TooLongError

_SHORT_FIT_SECONDS = 10


@dataclass
class Progress:
    """What running work shares with whoever watches it. Set `cancelled` to stop the work.

    stage, fraction  what the work is doing, and how far that has come
    subject          what the stages belong to, such as a model's name
    deadline         a long fit that is not expected to end by then does not start
    due              when the present step is expected to end
    queued           the seconds that are expected for the steps after it
    """

    stage: str = ""
    fraction: float = 0.0
    subject: str = ""
    cancelled: bool = False
    deadline: float = math.inf
    due: float = 0.0
    queued: float = 0.0
    stage_began: float = field(default_factory=time.monotonic)

    def should_stop(self) -> bool:
        return self.cancelled

    def renew(self) -> None:
        """Somebody still waits for this work."""

    @property
    def text(self) -> str:
        return ": ".join(filter(None, [self.subject, self.stage])) or "Working"

    @property
    def seconds_left(self) -> float:
        """By the estimates that the work gave, or by the pace of its stage where that is slower."""
        now = time.monotonic()
        by_pace = (
            (now - self.stage_began) * (1 / self.fraction - 1) if self.fraction > 0.01 else 0.0
        )
        return max(by_pace, self.due - now) + self.queued


_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
# Work inside one of several blocks does not report its own stages: the count of blocks is the progress.
inside_block: ContextVar[bool] = ContextVar("inside_block", default=False)


def current_progress() -> Progress:
    """That of the running work. Where nobody watches, it is a new one that goes unread."""
    return _progress.get() or Progress()


@contextmanager
def watched(progress: Progress) -> Iterator[None]:
    """Let `progress` follow, and stop, the work inside."""
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def working_on(subject: str) -> None:
    """Say what the stages from here on belong to, such as a model's name."""
    progress = current_progress()
    progress.subject, progress.stage, progress.fraction = subject, "", 0.0
    checkpoint()


def expect(seconds: float, afterwards: float) -> None:
    """Say how long the next step should take, and how long all the steps after it."""
    progress = current_progress()
    progress.due, progress.queued = time.monotonic() + seconds, afterwards


def may_start(seconds: float) -> bool:
    """Whether a fit of this length can start now without asking."""
    return (
        seconds <= _SHORT_FIT_SECONDS or time.monotonic() + seconds <= current_progress().deadline
    )


def announce_fit(seconds: float) -> None:
    """Say how long a fit should take, just before it starts. Raises `TooLongError` if the watcher wants to be asked."""
    if not may_start(seconds):
        raise TooLongError(seconds)
    progress = current_progress()
    progress.due = max(progress.due, time.monotonic() + seconds)


def checkpoint(stage: str = "", fraction: float = 0.0) -> None:
    """Stop here if asked to. With a `stage`, also say how far that has come."""
    progress = current_progress()
    if progress.should_stop():
        raise CancelledError
    if stage and not inside_block.get():
        if stage != progress.stage or fraction == 0:
            progress.stage_began = time.monotonic()
        progress.stage, progress.fraction = stage, fraction


def wait_for(ended: threading.Event, other: Progress) -> None:
    """Wait for work that somebody else began. That keeps it going, and its progress counts as the waiter's."""
    own = current_progress()
    while not ended.is_set():
        other.renew()
        checkpoint(other.stage, other.fraction)
        own.stage_began = other.stage_began
        ended.wait(0.1)
