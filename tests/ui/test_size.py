"""The pages on data that counts as large, since its clock and its estimates are made to say so."""

import os

import pytest

from cfcore.models.linear.ease import Ease
from cfcore.runtime.paths import SERVED_VARIABLE
from tests.helpers import FakeClock

DATA = "synthetic:users=9000,items=100,sparsity=0.8"


def estimate(monkeypatch, fit, per_user):
    FakeClock(monkeypatch, counts_as_large=per_user > 0).seconds_per_user = per_user
    monkeypatch.setattr(Ease, "fit_seconds", lambda *_: fit)


def test_evaluate_says_what_it_rests_on_and_goes_on_when_asked(visit, monkeypatch):
    estimate(monkeypatch, 0, 0.01)
    tab = visit("evaluate", data=DATA, models="toppop ease", with_own="no", relevant="4")
    assert "rests on a random sample of 2,000 users." in tab.text
    assert "users=2000" in tab.open("Export").app.code[0].value
    assert "random sample" not in tab.click(tab.control("all users").label).text


def test_a_long_fit_on_evaluate_waits_for_a_click(visit, monkeypatch):
    estimate(monkeypatch, 120, 0)
    tab = visit("evaluate", data=DATA, models="ease", model="toppop")
    assert "EASE (about 2 minutes)" in tab.text
    assert "EASE" not in tab.pictures[0]
    assert "EASE" in tab.click("Fit it too").pictures[0]


@pytest.mark.parametrize("page", ["recommend", "tune"])
def test_a_long_fit_elsewhere_waits_too(visit, monkeypatch, page):
    estimate(monkeypatch, 120, 0)
    tab = visit(page, data=DATA, model="ease", sweep="popularity_penalty")
    assert "about 2 minutes to fit" in tab.text
    before = len(tab.lists) + len(tab.charts)
    tab.click("Fit it")
    assert len(tab.lists) + len(tab.charts) > before


def test_one_fit_serves_all_later_users(visit, monkeypatch):
    estimate(monkeypatch, 120, 0)
    visit("recommend", data=DATA, model="ease", user="1").click("Fit it")
    assert (
        "to fit"
        not in visit("recommend", data=DATA, model="ease:popularity_penalty=0.1", user="2").text
    )


def test_a_slow_download_is_prepared_first(visit, monkeypatch):
    estimate(monkeypatch, 0, 0.01)
    tab = visit("evaluate", data=DATA, models="ease", with_own="no").open("Export")

    def offered():
        return [button.proto.label for button in tab.app.get("download_button")]

    assert "Everyone's top 10" not in offered()
    tab.click("Prepare: Everyone's top 10")
    assert "Everyone's top 10" in offered()


@pytest.mark.parametrize("served", ["folder", "folder/ratings.csv"])
def test_a_served_file_that_changes_is_read_again(visit, monkeypatch, tmp_path, served):
    (tmp_path / "folder").mkdir()
    (path := tmp_path / "folder" / "ratings.csv").write_text(
        "user,item,rating\na,x,1\nb,x,5\nb,y,3\n"
    )
    monkeypatch.setenv(SERVED_VARIABLE, os.fspath(tmp_path / served))
    name = f"file:{(tmp_path / served).name}"
    tab = visit("data", data=name)
    assert tab.metrics["Ratings"] == "3"
    path.write_text(path.read_text() + "c,y,4\n")
    assert tab.run().metrics["Ratings"] == visit("data", data=name).metrics["Ratings"] == "4"
