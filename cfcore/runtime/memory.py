"""Reservations of memory, which large work makes before it allocates.

The work then runs, waits for other work to end, or is refused with a message.
"""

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

_SMALL_WORK_BYTES = GIGABYTE / 100  # Work that needs no more than this always runs.
_HEADROOM = 0.05  # The share of the limit that is left to such work.
# With less than this share of its memory available, a machine is close to swapping.
_SHORTAGE_SHARE = 0.1
# The cache keeps this much even in a shortage: it would help nobody, and every click would refit.
_KEPT_IN_SHORTAGE = GIGABYTE / 10

# Waiting work looks this often whether it was cancelled, or other programs have freed memory.
_POLL_SECONDS = 0.2

# The bytes of each reservation. The condition guards the list, and signals when one ends.
_reservations: list[float] = []
_reservations_changed = threading.Condition()
_has_reservation: ContextVar[bool] = ContextVar("has_reservation", default=False)


def free_memory() -> int:
    """Return how many more bytes this process can allocate, ignoring reservations.

    That is the least of what the machine has available, what is left of the process's memory limit
    after some headroom, and what is left of its address space (`ulimit -v`).
    """
    process = psutil.Process()
    usable = int((1 - _HEADROOM) * memory_limit())
    used = process.memory_info()
    free = min(psutil.virtual_memory().available, usable - used.rss)
    if hasattr(psutil, "RLIMIT_AS"):
        address_space, _ = process.rlimit(psutil.RLIMIT_AS)
        if address_space != psutil.RLIM_INFINITY:
            free = min(free, address_space - used.vms)
    return max(0, free)


@contextmanager
def reserved(needed: float, purpose: str, remedy: str) -> Iterator[None]:
    """Set memory aside for the work in a `with` block.

    If too little is free, this waits for other work to end and drops cached results. If that is not
    enough, it raises an `InputError`.

    Args:
        needed: The bytes that the work will allocate.
        purpose: The words that start the error's message, such as "Splitting the data".
        remedy: The sentence that ends the message, and says what the user can do.
    """
    if needed <= _SMALL_WORK_BYTES:
        yield
        return
    with _reservations_changed:
        while _should_wait(needed):
            checkpoint("Waiting for memory that other work holds")
            _reservations_changed.wait(_POLL_SECONDS)
        free = _make_room(needed)
        if free < needed:
            raise InputError(
                f"{purpose} needs about {needed / GIGABYTE:.2f} GB of memory, "
                f"and {free / GIGABYTE:.2f} GB is free. {remedy}"
            )
        _reservations.append(needed)
    token = _has_reservation.set(True)
    try:
        yield
    finally:
        _has_reservation.reset(token)
        with _reservations_changed:
            _reservations.remove(needed)
            _reservations_changed.notify_all()


def _should_wait(needed: float) -> bool:
    """Return whether `needed` bytes do not fit beside other work, but may fit once it has ended."""
    # Work that holds a reservation never waits for another, so no two can wait for each other.
    if not _reservations or _has_reservation.get():
        return False
    unreserved = free_memory() - sum(_reservations)
    return unreserved < needed < memory_limit()


def require_memory(needed: float, purpose: str, remedy: str) -> None:
    """Wait until `needed` bytes are free, or raise an `InputError`, without reserving them.

    This suits memory that is allocated at once. The arguments are those of `reserved`.
    """
    with reserved(needed, purpose, remedy):
        pass


def _make_room(needed: float) -> int:
    """Try to free `needed` bytes, and return the bytes that are then free.

    Cached results are dropped only if that can free enough.
    """
    pa.default_memory_pool().release_unused()  # Arrow keeps what reading a file has freed.
    if free_memory() < needed:
        release_freed()
    while True:
        free = free_memory()
        lacking = needed - free
        if lacking <= 0 or lacking > CACHE.size:
            return free
        CACHE.drop(lacking)
        release_freed()


def release_memory() -> None:
    """Return freed memory to the system, and cached results too if the machine is running short.

    A server calls this every few seconds, since other programs may need memory while it is idle.
    """
    release_freed()
    excess = min(_shortage(), CACHE.size - _KEPT_IN_SHORTAGE)
    if excess > 0:
        CACHE.drop(excess)
        gc.collect()
        release_freed()


def _shortage() -> float:
    """Return how many bytes the machine, or the container, lacks to be out of a shortage."""
    machine = psutil.virtual_memory()
    total = min(machine.total, container_memory())
    available = min(machine.available, total - psutil.Process().memory_info().rss)
    return _SHORTAGE_SHARE * total - available


def release_freed() -> None:
    """Make the allocators hand back the freed memory that they keep for later use."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux":
        c_library = ctypes.CDLL(None)
        if hasattr(c_library, "malloc_trim"):  # Only glibc has it.
            c_library.malloc_trim(0)
