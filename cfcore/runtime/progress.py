"""How long work reports its progress, and how it is cancelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from cfcore.errors import Cancelled


@dataclass
class Progress:
    """What running work shares with whoever watches it. Set `cancelled` to stop the work."""

    stage: str = ""
    fraction: float = 0.0
    subject: str = ""
    cancelled: bool = False

    def should_stop(self) -> bool:
        return self.cancelled

    @property
    def text(self) -> str:
        return ": ".join(filter(None, [self.subject, self.stage])) or "Working"


_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
# Work inside one of several blocks does not report its own stages: the count of blocks is the progress.
inside_block: ContextVar[bool] = ContextVar("inside_block", default=False)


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
    if progress := _progress.get():
        progress.subject, progress.stage, progress.fraction = subject, "", 0.0
    checkpoint()


def checkpoint(stage: str = "", fraction: float = 0.0) -> None:
    """Stop here if asked to. With a `stage`, also say how far that has come."""
    progress = _progress.get()
    if progress is None:
        return
    if progress.should_stop():
        raise Cancelled
    if stage and not inside_block.get():
        progress.stage, progress.fraction = stage, fraction
