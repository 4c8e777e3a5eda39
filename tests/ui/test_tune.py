"""Tune works on the one line-up, names models in words, and adopts a winner in one click."""

import json
import re

import pytest

from cfcore import api

SMALL = "synthetic:users=200,items=200,sparsity=0.8"
# Each way to tune, with the button that starts it.
WAYS = {"sweep": None, "search": "Start the search", "frontier": None, "lineup": "Tune them all"}


def tuned(visit, way):
    tab = visit("tune", data=SMALL, by=way, models="toppop rp3beta", model="ease", trials="10")
    return tab.click(WAYS[way]) if WAYS[way] else tab


@pytest.mark.parametrize("way", WAYS)
def test_one_click_uses_the_winner_and_the_result_stays(visit, way):
    tab = tuned(visit, way)
    headline = tab.headline
    assert tab.click("Use the winner").link["model"] != "ease"
    assert tab.headline == headline
    assert "The winner is in use" in [button.label for button in tab.app.button]


@pytest.mark.parametrize("way", WAYS)
def test_models_are_named_in_words_with_rounded_settings(visit, way):
    tab = tuned(visit, way)
    tables = [frame.value.select_dtypes(exclude="number").to_csv() for frame in tab.app.dataframe]
    traces = [trace for chart in tab.charts for trace in chart["data"]]
    labels = json.dumps([[trace.get("name"), trace.get("text")] for trace in traces])
    shown = " ".join([tab.text, labels, *tables])
    assert "EASE" in shown
    assert not re.findall(r"\w=\w|popularity_penalty|\d\.\d*[1-9]\d{4}", shown)
    assert len(re.findall("^# ", tab.text, re.MULTILINE)) == 1


def test_an_old_links_contenders_become_the_lineup(visit):
    tab = visit("tune", data=SMALL, by="frontier", contenders="toppop puresvd:factors=5")
    names = {trace["name"] for trace in tab.charts[0]["data"]}
    assert names == {"TopPop", "PureSVD", "Item-based kNN", "Best trade-offs"}
    assert tab.link["models"] == "toppop puresvd:factors=5"
    assert "contenders" not in tab.link


def test_a_link_names_the_setting_to_sweep(visit):
    tab = visit("tune", data=SMALL, sweep="shrinkage")
    best = api.tune(api.load(SMALL), "item_knn", sweep={"shrinkage": []}).best
    assert tab.headline.startswith("Item-based kNN does best with shrinkage = ")
    assert f"is {best.value:.3f} on validation data" in tab.headline


def test_a_search_varies_the_settings_that_its_link_names(visit):
    tab = visit("tune", data=SMALL, by="search", trials="10").set("vary", ["k"])
    assert tab.link["vary"] == "k"
    settings = tab.click("Start the search").table("Settings")["Settings"]
    assert settings.str.fullmatch(r"k = \w+").all()


def test_a_search_is_not_shown_for_another_goal(visit):
    tab = tuned(visit, "search")
    assert tab.set("n", "5").headline.startswith("Search for the best settings of EASE")
