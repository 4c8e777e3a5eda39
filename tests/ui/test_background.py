"""Work that is prepared in the background never stands in the way of a visitor's request."""

import threading
import time

import pytest

from cfcore.runtime import priority, progress
from cfcore.runtime.cache import cached
from cfcore.runtime.priority import serving_request
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import THREADS, in_blocks
from cfcore.ui.framework.background import Job

PATIENCE = 30


@pytest.fixture
def has_paused(monkeypatch):
    """An event that is set once background work pauses. Requests stay urgent for good."""
    paused = threading.Event()

    def sleep(seconds):
        paused.set()
        real_sleep(seconds)

    real_sleep = time.sleep
    monkeypatch.setattr(priority, "_URGENT_SECONDS", float("inf"))
    monkeypatch.setattr(progress.time, "sleep", sleep)
    return paused


def test_background_work_starts_no_block_while_a_request_is_served(has_paused):
    is_running = threading.Event()
    has_request = threading.Event()
    started = []

    def block(first, last):
        started.append(first)
        is_running.set()
        has_request.wait(PATIENCE)

    job = Job("key", lambda: [in_blocks(block, 100, 1)], is_background=True)
    assert is_running.wait(PATIENCE)
    with serving_request():
        has_request.set()
        assert has_paused.wait(PATIENCE)
        # The request gets every core, since all its blocks must be running for any to end.
        all_cores = threading.Barrier(THREADS, timeout=PATIENCE)
        in_blocks(lambda *_: all_cores.wait(), THREADS, 1)
        assert len(started) <= THREADS
    assert job.wait(PATIENCE)
    assert len(started) == 100


def test_a_request_that_needs_the_same_result_makes_the_work_go_on(has_paused):
    is_running = threading.Event()
    has_request = threading.Event()
    runs = []

    @cached
    def shared():
        runs.append(1)
        is_running.set()
        has_request.wait(PATIENCE)
        checkpoint()
        return 42

    Job("key", lambda: [shared()], is_background=True)
    assert is_running.wait(PATIENCE)
    with serving_request():
        has_request.set()
        assert has_paused.wait(PATIENCE)
        assert (shared(), runs) == (42, [1])


def test_only_one_piece_of_background_work_runs_at_a_time():
    may_end = threading.Event()
    is_running = threading.Event()
    first = Job(1, lambda: [is_running.set(), may_end.wait(PATIENCE)], is_background=True)
    assert is_running.wait(PATIENCE)
    second = Job(2, lambda: [may_end.is_set()], is_background=True)
    assert not second.wait(0.2)
    may_end.set()
    assert first.wait(PATIENCE)
    assert second.wait(PATIENCE)
    assert second.items == [True]


def test_a_long_request_does_not_hold_up_background_work_for_ever(monkeypatch):
    monkeypatch.setattr(priority, "_URGENT_SECONDS", 0.05)
    with serving_request():
        assert Job("key", lambda: [checkpoint()], is_background=True).wait(PATIENCE)
