"""The cores and the memory that this process may use: the machine's, or less in a container or by a setting."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

from cfcore.errors import InputError

GIGABYTE = 10**9


def core_count() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return max(1, int(_setting("CFCORE_THREADS") or math.ceil(min(cores, container_cores()))))


def memory_limit() -> int:
    """In bytes."""
    setting = _setting("CFCORE_MEMORY_GB") or math.inf
    return int(min(psutil.virtual_memory().total, container_memory(), setting * GIGABYTE))


def _setting(variable: str) -> float | None:
    """The positive number in an environment variable, or None where that is unset or empty."""
    text = os.environ.get(variable, "").strip()
    if not text:
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise InputError(
            f"{variable} cannot be '{text}'. Set it to a positive number, or unset it."
        )
    return number


@cache
def container_memory(root: Path = Path("/")) -> float:
    names = "memory.max", "memory.limit_in_bytes"
    limits = (
        limit
        for folder in _control_groups(root)
        for name in names
        for limit in _numbers(folder / name)
    )
    return min(limits, default=math.inf)


def container_cores(root: Path = Path("/")) -> float:
    """A quota is so many microseconds of processor time in each period. Without one, only the period is a number."""
    names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    found = (
        [number for name in names for number in _numbers(folder / name)]
        for folder in _control_groups(root)
    )
    return min(
        (numbers[0] / numbers[1] for numbers in found if len(numbers) == 2), default=math.inf
    )


def _control_groups(root: Path) -> Iterator[Path]:
    """The folders of the process's Linux control groups, of version 1 or 2, and of all groups above them."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def _numbers(file: Path) -> list[int]:
    """No limit is written as `max` or -1, and both are left out."""
    return (
        [int(word) for word in file.read_text().split() if word.isdigit()]
        if os.access(file, os.R_OK)
        else []
    )
