"""The cores and the memory that this process may use.

That is what the machine has, or less in a container or by an environment variable.
"""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

from cfcore.errors import InputError

GIGABYTE = 10**9


def core_count() -> int:
    """Return how many threads to compute on: CFCORE_THREADS, or else the cores that may be used."""
    if threads := _setting("CFCORE_THREADS"):
        return max(1, int(threads))
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    return max(1, math.ceil(min(cores, container_cores())))


def memory_limit() -> int:
    """Return the bytes that may be used: the machine's, the container's or CFCORE_MEMORY_GB.

    The smallest of the three counts.
    """
    gigabytes = _setting("CFCORE_MEMORY_GB") or math.inf
    return int(min(psutil.virtual_memory().total, container_memory(), gigabytes * GIGABYTE))


def _setting(variable: str) -> float | None:
    """Return the positive number in an environment variable, or None if it is unset or empty.

    Any other text raises an `InputError`.
    """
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
    """Return the bytes that Linux control groups allow this process, or inf without a limit.

    `root` is the folder that holds `proc` and `sys`.
    """
    limits: list[int] = []
    for folder in _control_groups(root):
        limits += _numbers_in(folder / "memory.max")  # Version 2 of control groups has this file.
        limits += _numbers_in(folder / "memory.limit_in_bytes")  # Version 1 has this one.
    return min(limits, default=math.inf)


def container_cores(root: Path = Path("/")) -> float:
    """Return the cores' worth of time that Linux control groups allow, or inf without a limit.

    A limit is a quota of processor time in each period. `root` is the folder that holds `proc` and
    `sys`.
    """
    cores = math.inf
    for folder in _control_groups(root):
        # Version 2 of control groups has both numbers in one file, and version 1 has two files.
        numbers = [
            *_numbers_in(folder / "cpu.max"),
            *_numbers_in(folder / "cpu.cfs_quota_us"),
            *_numbers_in(folder / "cpu.cfs_period_us"),
        ]
        if len(numbers) == 2:  # Without a quota, only the period is a number.
            quota, period = numbers
            cores = min(cores, quota / period)
    return cores


def _control_groups(root: Path) -> Iterator[Path]:
    """Yield the folders of this process's Linux control groups, and of all groups above them."""
    listing = root / "proc/self/cgroup"
    if not listing.exists():
        return
    for line in listing.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        own_group = Path(path.lstrip("/"))
        for group in own_group, *own_group.parents:
            yield root / "sys/fs/cgroup" / controllers / group


def _numbers_in(file: Path) -> list[int]:
    """Return the numbers in a control group's file, or none if the file cannot be read.

    The words `max` and -1 both mean that there is no limit, and are left out.
    """
    if not os.access(file, os.R_OK):
        return []
    return [int(word) for word in file.read_text().split() if word.isdigit()]
