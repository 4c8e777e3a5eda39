"""How long, and up to what size, the things of a tab wait for it."""

import gc
from pathlib import Path
from types import SimpleNamespace

import pytest

from cfcore.data.reading import File, Reading, read
from cfcore.data.reading.table import Table
from cfcore.runtime.cache import CACHE
from cfcore.runtime.paths import SERVED_VARIABLE
from cfcore.ui.common import sources
from cfcore.ui.framework import uploads, workspace

MINUTE, MEGABYTE = 60, 10**6


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(workspace, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setenv("CFCORE_MEMORY_GB", "0.02")  # Which leaves 3 MB for the tabs that are away.
    return clock


def test_things_outlast_half_an_hour_away_but_not_a_day(clock):
    tabs = workspace.Tabs()
    for token in "open", "away":
        tabs.arrive(token)
        tabs.things_of(token)[dict] = {"Up": 5.0}
    tabs.leave("away")
    for clock.now, kept in (31 * MINUTE, {dict: {"Up": 5.0}}), (24 * 60 * MINUTE, {}):
        tabs.tidy()
        assert tabs.things_of("away") == kept
        assert tabs.things_of("open") == {dict: {"Up": 5.0}}


def test_the_largest_things_go_first_but_never_during_a_reload(clock):
    tabs = workspace.Tabs()
    for token, size in ("a", 1), ("b", 5), ("c", 1):
        tabs.arrive(token)
        tabs.things_of(token).update({bytes: bytes(size * MEGABYTE), dict: {"Up": 5.0}})
        tabs.leave(token)
    for clock.now, of_b in (5, [bytes, dict]), (5 * MINUTE, [dict]):
        tabs.tidy()
        assert [list(tabs.things_of(token)) for token in "abc"] == [
            [bytes, dict],
            of_b,
            [bytes, dict],
        ]


def alive(kind):
    gc.collect()
    return sum(isinstance(each, kind) for each in gc.get_objects())


@pytest.fixture
def served(monkeypatch, tmp_path):
    monkeypatch.setenv(SERVED_VARIABLE, str(tmp_path / "served.csv"))
    return tmp_path / "served.csv"


def test_of_a_file_that_raises_a_question_only_the_question_is_kept(visit, served):
    rows = (f"u{user},i{item},{(user + item) % 6}\n" for user in range(10) for item in range(12))
    served.write_text("user,item,rating\n" + "".join(rows))
    before = alive(Table)
    tab = visit("data", data="file:served.csv")
    assert tab.has("answer unrated")
    assert alive(Table) <= before


def test_tabs_share_a_served_file_even_after_the_cache_has_dropped_it(visit, served):
    served.write_text("user,item,rating\na,x,1\na,y,5\nb,x,2\n")
    tabs = [visit("data", data="file:served.csv")]
    CACHE.clear()
    before = alive(Reading)
    tabs.append(visit("data", data="file:served.csv"))
    assert [tab.metrics["Ratings"] for tab in tabs] == ["3", "3"]
    assert alive(Reading) <= before


def test_a_tab_that_is_away_lets_go_of_served_files_and_keeps_its_upload(clock, monkeypatch):
    monkeypatch.delenv("CFCORE_MEMORY_GB")
    upload = uploads.Attempt("upload", (File("mine.csv", b"user,item\na,x\nb,y\n"),))
    on_server = uploads.Attempt("file:served.csv", (Path("served.csv"),))
    loaded = {attempt.name: (attempt, read(upload.files)) for attempt in (upload, on_server)}
    held = sources.TabFiles(uploads.UploadState(loaded))
    tabs = workspace.Tabs()
    tabs.arrive("away")
    tabs.things_of("away")[type(held)] = held
    tabs.leave("away")
    clock.now = 5 * MINUTE
    tabs.tidy()
    assert list(held.files.loaded) == ["upload"]
