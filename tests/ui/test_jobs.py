"""Background work stops when it is no longer wanted."""

import threading

from streamlit.testing.v1 import AppTest

from cfcore.errors import Cancelled
from cfcore.runtime.progress import checkpoint
from cfcore.ui import jobs


def endless(k=None):
    while True:
        checkpoint()
        threading.Event().wait(0.01)
    yield


def test_cancel_stops_the_work():
    job = jobs.Job("key", endless)
    assert not job.wait(0.05)
    job.cancel()
    assert job.done.wait(30)
    assert isinstance(job.failure, Cancelled)
    assert not job.was_abandoned


def test_work_that_nobody_waits_for_stops(monkeypatch):
    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", 0.05)
    job = jobs.Job("key", endless)
    assert job.done.wait(30)
    assert job.was_abandoned


def test_new_work_in_a_slot_stops_the_old(monkeypatch):
    def script(work):
        import streamlit as st

        from cfcore.ui import jobs

        jobs.stream("slot", 1, work, st.slider("k", 1, 9))

    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", 600)
    app = AppTest.from_function(script, args=(endless,), default_timeout=60).run()
    slots = app.session_state["cfcore.ui.jobs._Slots"]
    first = slots.jobs["slot"]
    app.slider[0].set_value(2).run()
    assert first.done.wait(30)
    second = slots.jobs["slot"]
    assert not second.done.is_set()
    app.button[0].click().run()
    assert second.done.wait(30)
    assert app.button[0].label == "Start again"
