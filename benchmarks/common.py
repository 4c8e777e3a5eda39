"""What the benchmarks share: their data's paths, a table printer, and measuring memory."""

import multiprocessing
import os
import platform
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import psutil

from cfcore.runtime.threads import THREADS

ROOT = Path(__file__).resolve().parents[1]
TEST_DATA = Path(os.environ.get("CFCORE_TEST_DATA", ROOT.parent / "shared")).resolve() / "data"
MOVIELENS_1M = TEST_DATA / "ml-1m"

T = TypeVar("T")


def in_own_process(work: Callable[..., T], *args: object) -> T:
    """Return `work(*args)` from a fresh process, with its own peak of memory and an empty cache."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *args).result()


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table below its title and the machine's facts, each row once it is known."""
    gibibytes = psutil.virtual_memory().total / 2**30
    machine = f"{platform.machine()}, {THREADS} threads, {gibibytes:.0f} GiB"
    print(f"\n## {title}\n")
    print(f"{machine}, Python {platform.python_version()}\n")
    print(f"| {' | '.join(header)} |")
    print("|" + "---|" * len(header))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def peak_gigabytes(pid: int) -> float:
    """Return the most memory that a running process has held, in GB. It works on Linux only."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    kibibytes = int(status["VmHWM"].split()[0])  # This is the high-water mark of resident memory.
    return kibibytes * 1024 / 1e9
