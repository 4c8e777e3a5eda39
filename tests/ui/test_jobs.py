"""Background work stops when it is no longer wanted."""

import gc
import threading
import weakref

import pytest
from streamlit.testing.v1 import AppTest

from cfcore.errors import AmbiguityError, CancelledError
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import checkpoint
from cfcore.ui.framework import background


def endless(k=None):
    while True:
        checkpoint()
        threading.Event().wait(0.01)
    yield


def test_cancel_stops_the_work():
    job = background.Job("key", endless)
    assert not job.wait(0.05)
    job.cancel()
    assert job.done.wait(30)
    assert isinstance(job.failure, CancelledError)
    assert not job.was_abandoned


def test_work_that_nobody_waits_for_stops(monkeypatch):
    monkeypatch.setattr(background, "_ABANDONED_SECONDS", 0.05)
    job = background.Job("key", endless)
    assert job.done.wait(30)
    assert job.was_abandoned


def test_new_work_in_a_slot_stops_the_old(monkeypatch):
    def script(work):
        import streamlit as st

        from cfcore.ui.framework import jobs

        jobs.stream("slot", 1, work, st.slider("k", 1, 9))

    monkeypatch.setattr(background, "_ABANDONED_SECONDS", 600)
    app = AppTest.from_function(script, args=(endless,), default_timeout=60).run()
    slots = app.session_state["session"]
    first = slots.jobs["slot"]
    app.slider[0].set_value(2).run()
    assert first.done.wait(30)
    second = slots.jobs["slot"]
    assert not second.done.is_set()
    app.button[0].click().run()
    assert second.done.wait(30)
    assert app.button[0].label == "Start again"


def test_replaced_work_goes_on_while_its_successor_waits_for_the_same_fit(monkeypatch):
    monkeypatch.setattr(background, "_ABANDONED_SECONDS", 600)
    starts, may_end = [], threading.Event()

    @cached
    def fit():
        starts.append(1)
        while not may_end.wait(0.01):
            checkpoint("Fitting", 0.5)
        return "fitted"

    first = background.Job("one user", lambda: [fit()])
    assert not first.wait(0.1)
    second = background.Job("another user", lambda: [fit()])
    first.abandon()
    assert not second.wait(3 * background._HANDOVER_SECONDS)
    assert (second.progress.stage, second.progress.fraction) == ("Fitting", 0.5)
    may_end.set()
    assert second.wait(30)
    assert (second.items, starts) == (["fitted"], [1])


def test_quick_changes_never_lose_the_slot():
    def script():
        import streamlit as st

        from cfcore.ui.framework import background, jobs

        # An earlier run that is still going may empty the slot at any moment.
        wait = background.Job.wait
        background.Job.wait = lambda job, seconds: (jobs.forget("slot"), wait(job, seconds))[1]
        try:
            st.text(jobs.result("slot", str, 7))
        finally:
            background.Job.wait = wait

    assert AppTest.from_function(script, default_timeout=60).run().text[0].value == "7"


class Table:
    """Stands for the large data of some work."""


@pytest.mark.parametrize("kind", [AmbiguityError, KeyError])
def test_a_failure_keeps_what_it_says_and_none_of_the_works_data(kind):
    tables = []

    def work():
        table = Table()
        tables.append(weakref.ref(table))
        try:
            raise ValueError("The cause")
        except ValueError as cause:
            error = kind("Which column?", "item")  # The frame and the error now hold each other.
            raise error from cause

    gc.disable()
    try:
        job = background.Job("key", work)
        assert job.done.wait(30)
        assert tables[0]() is None
    finally:
        gc.enable()
    assert "Which column?" in str(job.failure)
    if kind is AmbiguityError:
        assert job.failure.option == "item"
    else:
        assert "in work" in str(job.failure)  # The log still says where it happened.
