"""The one thread pool that all computing shares.

Kernels are serial and release the GIL, and `in_blocks` spreads them over the cores. numba's own
`parallel=True` would abort the server when two browser tabs enter it at once.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from cfcore.runtime.environment import positive_number
from cfcore.runtime.progress import checkpoint, inside_block

T = TypeVar("T")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = max(1, int(positive_number("CFCORE_THREADS") or _CORES))
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="cfcore")


def in_blocks(work: Callable[[int, int], T], count: int, size: int, stage: str = "") -> list[T]:
    """Call `work(first, last)` on all cores for blocks that cover `range(count)`; results come in order.

    Block bounds never depend on the number of threads, so results do not either. The caller works
    too, so a short request never queues behind another tab's long one.
    """
    firsts = range(0, count, max(size, 1))
    waiting = iter(firsts)
    results: dict[int, T] = {}
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            while not failures and (first := next(waiting, None)) is not None:
                checkpoint(stage, len(results) / len(firsts))
                block = copy_context()
                block.run(inside_block.set, len(firsts) > 1 or inside_block.get())
                results[first] = block.run(work, first, min(first + firsts.step, count))
        except BaseException as failure:
            failures.append(failure)

    with serial_blas:
        helper_count = 0 if inside_block.get() else min(THREADS, len(firsts)) - 1
        helpers = [_pool.submit(copy_context().run, drain) for _ in range(helper_count)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    if failures:
        raise failures[0]
    return [results[first] for first in firsts]


_turns = threading.Semaphore(max(2, THREADS))


@contextmanager
def taking_turns() -> Iterator[None]:
    """For work that fills every core anyway: more of it at once would only add up its memory. Do not nest."""
    while not _turns.acquire(timeout=0.1):
        checkpoint("Waiting for other work to finish")
    try:
        yield
    finally:
        _turns.release()


class _SerialBlas:
    """Holds BLAS to one thread while anyone is inside: its own threads would change the rounding."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._limit.enter_context(_blas_controller().limit(limits=1, user_api="blas"))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.close()


@cache
def _blas_controller() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


serial_blas = _SerialBlas()
