import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cfcore.errors import CancelledError
from cfcore.runtime.progress import Progress, checkpoint, watched, working_on
from cfcore.runtime.threads import THREADS, in_blocks, serial_blas


@pytest.mark.parametrize(
    ("count", "spans"), [(0, []), (3, [(0, 3)]), (9, [(0, 4), (4, 8), (8, 9)])]
)
def test_blocks_cover_the_range_in_order(count, spans):
    assert in_blocks(lambda *span: span, count, 4) == spans


def test_blocks_run_on_all_threads_at_once():
    meeting = threading.Barrier(THREADS, timeout=60)
    assert sorted(in_blocks(lambda *_: meeting.wait(), THREADS, 1)) == list(range(THREADS))


def test_blocks_inside_blocks_finish_for_many_callers():
    def total(_):
        return sum(
            in_blocks(lambda outer, _: sum(in_blocks(lambda inner, _: outer * inner, 10, 1)), 10, 1)
        )

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(total, range(40), timeout=60)) == {45 * 45}


def test_a_failing_block_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_blocks(lambda first, _: 1 / (first - 7), 100, 1)


def test_after_a_cancel_no_thread_starts_another_block():
    progress, started = Progress(), []

    def work(first, _):
        started.append(first)
        progress.cancelled = True

    with pytest.raises(CancelledError), watched(progress):
        in_blocks(work, 10_000, 1)
    assert len(started) <= THREADS
    assert in_blocks(lambda first, _: first, 2, 1) == [0, 1]


def test_progress_follows_the_outer_work_alone():
    progress = Progress()

    def work(*_):
        checkpoint("Inner", 0.0)
        return progress.text, progress.fraction

    with watched(progress):
        working_on("EASE")
        texts, fractions = zip(*in_blocks(work, 100 * THREADS, 1, "Ranking"), strict=True)
    assert set(texts) == {"EASE: Ranking"}
    assert min(fractions) < 0.5 < max(fractions) < 1


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_gets_its_threads_back():
    with serial_blas:
        assert counts() == {1}
    with threadpool_limits(2, "blas"):
        assert in_blocks(lambda *_: counts(), 2, 1) == [{1}, {1}]
        assert counts() == {2}


def test_blas_gets_its_threads_back_from_whichever_thread_leaves_last():
    with serial_blas:
        pass
    before = counts()
    with ThreadPoolExecutor(1) as other:
        with serial_blas:
            other.submit(serial_blas.__enter__).result()
        assert counts() == {1}
        other.submit(serial_blas.__exit__).result()
        assert counts() == before
