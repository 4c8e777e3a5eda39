"""Large work reserves its memory before it spends it. It then runs, waits for other work, or is refused."""

import ctypes
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import psutil
import pyarrow as pa

from cfcore.errors import InputError
from cfcore.runtime.cache import CACHE
from cfcore.runtime.machine import GIGABYTE, container_memory, memory_limit
from cfcore.runtime.progress import checkpoint

_SMALL = GIGABYTE / 100  # Work that needs no more than this always runs.
_HEADROOM = 0.05  # The share of the limit that is left to such work.
# With less than this share of its memory available, a machine is close to swapping.
_SHORTAGE_SHARE = 0.1
# The cache keeps this much even in a shortage: it would help nobody, and every click would refit.
_KEPT_IN_SHORTAGE = GIGABYTE / 10

_changed = threading.Condition()
_reservations: list[float] = []
_is_holding: ContextVar[bool] = ContextVar("is_holding", default=False)


def free_memory() -> int:
    process, limit = psutil.Process(), memory_limit()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, int((1 - _HEADROOM) * limit) - used.rss]
    if (
        hasattr(psutil, "RLIMIT_AS")
        and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY
    ):
        room.append(cap - used.vms)
    return max(0, min(room))


@contextmanager
def reserved(needed: float, purpose: str, remedy: str) -> Iterator[None]:
    """Set `needed` bytes aside for the work inside. `purpose` starts the message of a refusal, and `remedy` ends it."""
    if needed <= _SMALL:
        yield
        return
    with _changed:
        # Work that holds a reservation never waits for another, so no two can wait for each other.
        while (
            _reservations
            and not _is_holding.get()
            and free_memory() - sum(_reservations) < needed < memory_limit()
        ):
            checkpoint("Waiting for memory that other work holds")
            _changed.wait(0.2)
        if (free := _make_room(needed)) < needed:
            raise InputError(
                f"{purpose} needs about {needed / GIGABYTE:.2f} GB of memory, "
                f"and {free / GIGABYTE:.2f} GB is free. {remedy}"
            )
        _reservations.append(needed)
    token = _is_holding.set(True)
    try:
        yield
    finally:
        _is_holding.reset(token)
        with _changed:
            _reservations.remove(needed)
            _changed.notify_all()


def require_memory(needed: float, purpose: str, remedy: str) -> None:
    """Wait or refuse as `reserved` does, for memory that is spent at once."""
    with reserved(needed, purpose, remedy):
        pass


def _make_room(needed: float) -> int:
    """Drop cached results, if that can free enough. Returns the bytes that are then free."""
    pa.default_memory_pool().release_unused()  # Arrow keeps what reading a file has freed.
    if free_memory() < needed:
        _release_freed()
    while True:
        free = free_memory()
        if not 0 < needed - free <= CACHE.size:
            return free
        CACHE.drop(needed - free)
        _release_freed()


def give_back() -> None:
    """Return freed memory to the system, and cached results too if the machine is running short.

    A server calls this every few seconds, since other programs may need memory while it is idle.
    """
    _release_freed()
    excess = min(_shortage(), CACHE.size - _KEPT_IN_SHORTAGE)
    if excess > 0:
        CACHE.drop(excess)
        gc.collect()
        _release_freed()


def _shortage() -> float:
    """Return how many bytes the machine, or the container, lacks to be out of a shortage."""
    machine = psutil.virtual_memory()
    total = min(machine.total, container_memory())
    available = min(machine.available, total - psutil.Process().memory_info().rss)
    return _SHORTAGE_SHARE * total - available


def _release_freed() -> None:
    """Make the allocators hand back the freed memory that they keep for later use."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux":
        c_library = ctypes.CDLL(None)
        if hasattr(c_library, "malloc_trim"):  # Only glibc has it.
            c_library.malloc_trim(0)
