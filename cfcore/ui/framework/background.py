"""Work that runs in a thread of its own, and stops when nobody waits for it any more."""

import math
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cfcore.errors import CancelledError, InputError, detached, message_of, release_frames
from cfcore.runtime.progress import Progress, watched

T = TypeVar("T")

# Work stops once nobody has waited for it for this long, as after its tab was closed.
_ABANDONED_SECONDS = 5.0
# Replaced work goes on for this long, since its successor may need the same fit.
_HANDOVER_SECONDS = 0.5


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
    """Return an error that says all that `error` says, but holds none of the work's data."""
    if isinstance(error, InputError | CancelledError):
        return detached(error)
    if isinstance(error, MemoryError):
        return InputError(message_of(error))
    details = "".join(traceback.format_exception(error))
    return RuntimeError(f"Background work failed.\n{details}")


class Job(Generic[T]):
    """A thread that starts at once, and collects whatever `produce` yields.

    A fit that would end more than `patience` seconds after the start fails with `TooLongError`.

    Attributes:
        key: What identifies the work, so that a page can tell whether it still wants it.
        began: The time of the start, by `time.monotonic`.
        done: The event that is set when the thread ends, for whatever reason.
        progress: What the work reports about itself.
        items: What has been yielded so far.
        failure: The error that ended the work, if one did.
    """

    def __init__(
        self, key: Hashable, produce: Callable[[], Iterable[T]], patience: float = math.inf
    ) -> None:
        self.key = key
        self.began = time.monotonic()
        self.done = threading.Event()
        self.progress = _Lease(deadline=self.began + patience)
        self.items: list[T] = []
        self.failure: Exception | None = None
        threading.Thread(target=self._run, args=(produce,), daemon=True).start()

    def _run(self, produce: Callable[[], Iterable[T]]) -> None:
        """Collect the items in the job's thread, and store an error instead of raising it."""
        try:
            with watched(self.progress):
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
        """Let the work stop soon, unless other work waits for what it is computing."""
        self.progress.expires = time.monotonic() + _HANDOVER_SECONDS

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
