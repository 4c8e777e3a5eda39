"""Refusing work that cannot fit, before its memory is spent."""

from pathlib import Path

import psutil

from cfcore.errors import InputError
from cfcore.runtime.environment import positive_number

GIGABYTE = 10**9
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> int:
    """The bytes that this process may use: the machine's, or less where a limit is set."""
    limits = [psutil.virtual_memory().total]
    if setting := positive_number("CFCORE_MEMORY_GB"):
        limits.append(int(setting * GIGABYTE))
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(limit))
    return min(limits)


def free_memory() -> int:
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, memory_limit() - used.rss]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - used.vms)
    return max(0, min(room))


def require_memory(needed: float, purpose: str, remedy: str) -> None:
    """Refuse unless `needed` bytes are free. `purpose` starts the message, and `remedy` ends it."""
    if needed > GIGABYTE / 100 and needed > (free := free_memory()):
        raise InputError(
            f"{purpose} needs about {needed / GIGABYTE:.2f} GB of memory, "
            f"and {free / GIGABYTE:.2f} GB is free. {remedy}"
        )
