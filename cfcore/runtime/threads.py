"""The one thread pool that all computing shares.

Kernels are serial and release the GIL, and `in_blocks` spreads them over the cores. numba's own
`parallel=True` would abort the server when two browser tabs enter it at once.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

from cfcore.runtime.machine import core_count
from cfcore.runtime.progress import checkpoint, inside_block

T = TypeVar("T")

THREADS = core_count()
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


class _SerialBlas:
    """Holds BLAS to one thread while anyone is inside: its own threads would change the rounding."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._limit = _blas_controller().limit(limits=1, user_api="blas")
                # The last to leave may be another thread, and threadpoolctl heeds only the one in control.
                OpenBLASController.clear_controlling_thread()
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


@cache
def _blas_controller() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


serial_blas = _SerialBlas()
