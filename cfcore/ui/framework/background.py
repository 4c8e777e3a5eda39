"""Work that runs in a thread of its own, and stops when nobody waits for it any more."""

import math
import secrets
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cfcore.errors import CancelledError, InputError, detached, message_of, release_frames
from cfcore.runtime.priority import serving_request
from cfcore.runtime.progress import Progress, checkpoint, watched

T = TypeVar("T")

# Work stops once nobody has waited for it for this long, as after its tab was closed.
_ABANDONED_SECONDS = 5.0
# Replaced work goes on for this long, since its successor may need the same fit.
_HANDOVER_SECONDS = 0.5
# Background work that waits for its turn looks this often whether it is still wanted.
_TURN_POLL_SECONDS = 0.1

# The server does one piece of background work at a time, so a request finds little in its way.
_background_turn = threading.Lock()


@dataclass
class _Lease(Progress):
    """Progress that tells its work to stop at the time `expires`, unless that is put off."""

    expires: float = field(default_factory=lambda: time.monotonic() + _ABANDONED_SECONDS)

    def should_stop(self) -> bool:
        """Return whether the work was cancelled, or nobody has waited for it lately."""
        return self.cancelled or time.monotonic() > self.expires

    def renew(self) -> None:
        """Let the work go on for a moment, because other work waits for its result."""
        self.expires = max(self.expires, time.monotonic() + _HANDOVER_SECONDS)


def _storable(error: Exception) -> Exception:
    """Return an error with the message of `error`, but no traceback that holds the work's data."""
    if isinstance(error, InputError | CancelledError):
        return detached(error)
    if isinstance(error, MemoryError):
        return InputError(message_of(error))
    details = "".join(traceback.format_exception(error))
    return RuntimeError(f"Background work failed.\n{details}")


@contextmanager
def _in_turn() -> Iterator[None]:
    """Wait until no other background work and no request is running, and hold that turn."""
    while not _background_turn.acquire(timeout=_TURN_POLL_SECONDS):
        checkpoint()
    try:
        checkpoint()
        yield
    finally:
        _background_turn.release()


class Job(Generic[T]):
    """A thread that starts at once, and collects whatever `produce` yields.

    A fit that would end more than `patience` seconds after the start fails with `TooLongError`.
    A job that `is_background` gives way to all others, and to the drawing of pages.

    Attributes:
        key: What identifies the work, so that a page can tell whether it still wants it.
        began: The time of the start, by `time.monotonic`.
        done: The event that is set when the thread ends, for whatever reason.
        progress: What the work reports about itself.
        items: What has been yielded so far.
        failure: The error that ended the work, if one did.
    """

    def __init__(
        self,
        key: Hashable,
        produce: Callable[[], Iterable[T]],
        patience: float = math.inf,
        is_background: bool = False,
    ) -> None:
        self.key = key
        self.began = time.monotonic()
        self.done = threading.Event()
        self.progress = _Lease(deadline=self.began + patience, is_background=is_background)
        self.items: list[T] = []
        self.failure: Exception | None = None
        threading.Thread(target=self._run, args=(produce,), daemon=True).start()

    def _run(self, produce: Callable[[], Iterable[T]]) -> None:
        """Collect the items in the job's thread, and store an error instead of raising it."""
        priority = _in_turn() if self.progress.is_background else serving_request()
        try:
            with watched(self.progress), priority:
                for item in produce():
                    self.items.append(item)
        except Exception as error:
            self.failure = _storable(error)
            release_frames(error)
        finally:
            self.done.set()

    def cancel(self) -> None:
        """Stop the work at its next checkpoint, at the visitor's wish."""
        self.progress.cancelled = True

    def abandon(self) -> None:
        """Let the work stop soon, unless other work waits for what it is computing.

        Background work stops at once, since the browser needs the processors to draw the new page.
        """
        grace_seconds = 0 if self.progress.is_background else _HANDOVER_SECONDS
        self.progress.expires = time.monotonic() + grace_seconds

    def wait(self, seconds: float) -> bool:
        """Wait for at most `seconds`, and return whether the work has ended.

        Waiting also keeps the work from being abandoned.
        """
        self.progress.expires = time.monotonic() + _ABANDONED_SECONDS
        return self.done.wait(seconds)

    @property
    def was_abandoned(self) -> bool:
        """Whether the work stopped because nobody waited for it, and not by a click on Cancel."""
        return type(self.failure) is CancelledError and not self.progress.cancelled


class Offer:
    """The tasks that one page offers to its browser, as `preparation.py` describes.

    Attributes:
        key: What identifies the tasks, so that a page can tell whether it still offers the same.
        token: The random part of their address, which only that page knows.
    """

    def __init__(self, key: Hashable, tasks: Mapping[str, Callable[[], object]]) -> None:
        self.key = key
        self.token = secrets.token_urlsafe(24)
        self._tasks = tasks
        self._jobs: dict[str, Job[object]] = {}

    def job(self, name: str) -> Job[object] | None:
        """Return the named task's job, which is started if need be, or None for an unknown name."""
        if name not in self._tasks:
            return None
        if name not in self._jobs or self._jobs[name].was_abandoned:
            task = self._tasks[name]
            self._jobs[name] = Job(name, lambda: [task()], patience=0, is_background=True)
        return self._jobs[name]

    def abandon(self) -> None:
        """Let the running tasks stop soon."""
        for job in list(self._jobs.values()):
            job.abandon()
