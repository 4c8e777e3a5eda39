"""What the benchmarks share."""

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
    """So that its peak of memory is its own, and it finds nothing in the cache."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *args).result()


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"\n## {title}\n\n{platform.machine()}, {THREADS} threads, {memory:.0f} GiB, "
        f"Python {platform.python_version()}\n"
    )
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def peak_gigabytes(pid: int) -> float:
    """The most memory that a running process has held. Linux only."""
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(status["VmHWM"].split()[0]) * 1024 / 1e9
