"""How long, and up to what size, the things of a tab wait for it."""

import gc
from pathlib import Path
from types import SimpleNamespace

import pytest

from cfcore import api
from cfcore.data.reading import File, Reading, read
from cfcore.data.reading.table import Table
from cfcore.runtime.cache import CACHE
from cfcore.runtime.paths import SERVED_VARIABLE
from cfcore.ui.framework import tabs, uploads
from cfcore.ui.framework.workspace import (
    AllRatings,
    OpenedExperiment,
    Rating,
    RatingEditor,
    Workspace,
)
from tests.made_up import shop_log, star_ratings

MINUTE = 60
MEGABYTE = 10**6
RATINGS = AllRatings({"toy": {"Up": Rating(5.0, "", None)}})


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(tabs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setenv("CFCORE_MEMORY_GB", "0.02")  # Which leaves 3 MB for the tabs that are away.
    return clock


def test_a_workspace_outlasts_half_an_hour_away_but_not_a_day(clock):
    all_tabs = tabs.Tabs()
    for token in "open", "away":
        all_tabs.arrive(token)
        all_tabs.workspace_of(token).ratings = RATINGS
    all_tabs.leave("away")
    for clock.now, kept in (31 * MINUTE, RATINGS), (24 * 60 * MINUTE, AllRatings()):
        all_tabs.tidy()
        assert all_tabs.workspace_of("away").ratings == kept
        assert all_tabs.workspace_of("open").ratings == RATINGS


def test_the_largest_parts_go_first_but_never_during_a_reload(clock):
    all_tabs = tabs.Tabs()
    for token, size in ("a", 1), ("b", 5), ("c", 1):
        all_tabs.arrive(token)
        all_tabs.workspace_of(token).test_file = File("test.csv", bytes(size * MEGABYTE))
        all_tabs.workspace_of(token).ratings = RATINGS
        all_tabs.leave(token)
    for clock.now, b_keeps_its_file in (5, True), (5 * MINUTE, False):
        all_tabs.tidy()
        workspaces = [all_tabs.workspace_of(token) for token in "abc"]
        assert [each.test_file is not None for each in workspaces] == [True, b_keeps_its_file, True]
        assert [each.ratings for each in workspaces] == [RATINGS] * 3


def test_a_workspace_that_all_pages_have_filled_can_be_measured(visit):
    tab = visit("recommend", data="toy", **{"for": "me"}).set("own item", "dune")
    tab.upload("Letterboxd", ("mine.csv", b"Name,Year,Rating\nDune,2021,5\n"))
    tab.set("data", "synthetic").go("evaluate").set("model.k", "5")
    workspace = tabs.TABS.workspace_of(tab.app.session_state["session"].tab_token)
    assert workspace.shown["curves"].before
    workspace.shed()
    assert 0 < sum(workspace.sizes().values()) < MEGABYTE
    assert workspace.ratings.by_data


def alive(kind):
    gc.collect()
    return sum(type(each) is kind for each in gc.get_objects())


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
    reading = read(upload.files)
    loaded = {each.name: uploads.LoadedFiles(each, reading) for each in (upload, on_server)}
    all_tabs = tabs.Tabs()
    all_tabs.arrive("away")
    all_tabs.workspace_of("away").files = uploads.UploadState(loaded)
    all_tabs.leave("away")
    clock.now = 5 * MINUTE
    all_tabs.tidy()
    assert list(all_tabs.workspace_of("away").files.loaded) == ["upload"]


def test_a_change_to_a_served_file_keeps_the_titles_that_the_visitor_added(visit, served):
    served.write_text("user,item,rating\na,1,1\na,2,5\nb,1,2\n")
    tab = visit("data", data="file:served.csv")
    tab.upload("Titles or users", ("titles.csv", b"item,title\n1,Alien\n2,Heat\n"))
    served.write_text(served.read_text() + "c,2,4\n")
    assert tab.run().metrics["Ratings"] == "4"
    assert sorted(tab.go("predict").control("item").options) == ["Alien", "Heat"]


@pytest.fixture
def awaiting(visit, tmp_path):
    """A tab with stars loaded, which has opened an experiment that was saved with a shop's log."""
    shop_log().to_csv(tmp_path / "shop.csv", index=False)
    evaluation = api.evaluate(api.load(tmp_path / "shop.csv"), ["trending"], split="leave_last_out")
    stars = star_ratings().drop(columns="date").to_csv(index=False).encode()
    tab = visit("evaluate", models="toppop", with_own="no").upload("Ratings", ("stars.csv", stars))
    return tab.upload("Open a saved", ("saved.json", evaluation.experiment().to_json().encode()))


def test_an_experiment_keeps_its_settings_until_its_upload_arrives(awaiting, tmp_path):
    assert "needs an upload" in awaiting.text
    link = awaiting.upload("Ratings", tmp_path / "shop.csv").link
    assert link["split"].startswith("leave_last_out")
    assert link["model"].startswith("trending")
    assert not awaiting.app.error


def test_an_experiment_that_asks_for_another_upload_costs_no_upload(awaiting):
    assert awaiting.click("Use stars\\.csv instead").go("data").metrics["Users"] == "200"


def test_a_copy_of_a_workspace_changes_on_its_own():
    original = Workspace(
        ratings=AllRatings(revision=1),
        rating_editors={"data": RatingEditor()},
        opened_experiment=OpenedExperiment(None),
    )
    copy = original.copy()
    assert copy == original
    shared = [
        name
        for name, value in vars(original).items()
        if value is getattr(copy, name) and not isinstance(value, str | bool | None)
    ]
    assert shared == ["files"]  # Each step makes a new state of the files.
    assert copy.rating_editors["data"].skipped is not original.rating_editors["data"].skipped
