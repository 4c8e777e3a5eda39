"""The threads that all computing shares.

Kernels are serial and release the GIL, and `in_blocks` spreads them over the cores. numba's own
`parallel=True` would abort the server when two browser tabs enter it at once.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

from cfcore.runtime.machine import core_count
from cfcore.runtime.progress import checkpoint, current_progress, inside_block

T = TypeVar("T")

THREADS = core_count()
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="cfcore")
# Background work has threads of its own, since it holds on to them while it pauses for a request.
_background_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="cfcore-background")


def in_blocks(work: Callable[[int, int], T], count: int, size: int, stage: str = "") -> list[T]:
    """Cut `range(count)` into blocks, work on them on all cores, and return the results in order.

    Block bounds never depend on the number of threads, so results do not either. The caller works
    too, so a short request never queues behind another tab's long one. If a block fails, no
    further one starts, and its error is raised here.

    Args:
        work: A function of a block's first index and the index after its last.
        count: The number of indices to cover.
        size: The number of indices in a block.
        stage: The name under which to report the share of the blocks that are done.
    """
    block_starts = range(0, count, max(size, 1))
    block_count = len(block_starts)
    waiting = iter(block_starts)
    results: dict[int, T] = {}
    failures: list[BaseException] = []

    def work_on_blocks() -> None:
        """Take waiting blocks and store their results, until none is left or one has failed."""
        try:
            for first in waiting:
                if failures:
                    return
                checkpoint(stage, len(results) / block_count)
                last = min(first + block_starts.step, count)
                context = copy_context()
                if block_count > 1:
                    context.run(inside_block.set, True)
                results[first] = context.run(work, first, last)
        except BaseException as failure:
            failures.append(failure)

    with serial_blas:
        # Inside a block, the other threads are already busy with the outer blocks.
        worker_count = 0 if inside_block.get() else min(THREADS, block_count) - 1
        pool = _background_pool if current_progress().is_background else _pool
        workers = [pool.submit(copy_context().run, work_on_blocks) for _ in range(worker_count)]
        work_on_blocks()
        for worker in workers:
            # A worker that has not started has nothing left to do, so it is not waited for.
            if not worker.cancel():
                worker.result()
    if failures:
        raise failures[0]
    return [results[first] for first in block_starts]


class _SerialBlas:
    """A context manager that holds BLAS to one thread while any thread is inside it.

    BLAS's own threads would change the rounding of results.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        """Count one more holder, and limit BLAS to one thread if it is the first."""
        with self._lock:
            if self._holders == 0:
                self._limit = _blas_controller().limit(limits=1, user_api="blas")
                # The last to leave may be another thread, and threadpoolctl heeds only the
                # thread that is in control.
                OpenBLASController.clear_controlling_thread()
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        """Count one holder less, and give BLAS its threads back if it was the last."""
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


@cache
def _blas_controller() -> Any:
    """Return the object that sets the thread counts of numpy's and SciPy's BLAS libraries."""
    # SciPy brings a BLAS of its own, which must be loaded to be found.
    import_module("scipy.linalg")
    return ThreadpoolController()


serial_blas = _SerialBlas()
