"""Explore, and the links by which pages lead into each other."""

import re

import pytest

from cfcore import api

SMALL = "synthetic:users=200,items=200,sparsity=0.8"
VIEWS = [
    {},
    {"map": "user"},
    {"map": "lists"},
    {"view": "factors"},
    {"view": "table"},
    {"view": "table", "cells": "all"},
]


@pytest.mark.parametrize("view", VIEWS, ids=str)
@pytest.mark.parametrize(
    "link",
    [
        {"data": "toy"},
        {"data": "toy", "model": "mf", "min_item_ratings": "4"},
        {"data": SMALL, "model": "toppop"},
        {"data": SMALL, "liked_from": "4", "model": "ials"},
    ],
    ids=str,
)
def test_every_view_works_on_every_kind_of_data(visit, link, view):
    tab = visit("explore", **link, **view)
    assert tab.scenes or tab.charts
    assert not tab.app.error


def test_the_map_marks_the_models_neighbors_and_keeps_its_layout(visit):
    tab = visit("explore", data=SMALL, item="7")
    background, near, chosen = tab.scenes[0]["layers"]
    assert near["ids"] == api.neighbors(api.load(SMALL), "item_knn", item=7)["id"][:10].tolist()
    assert chosen["x"] == [pytest.approx(background["x"][background["ids"].index("7")], abs=1e-4)]
    assert tab.set("item", "9").set("model.k", "5").scenes[0]["layers"][0] == background
    assert len(set(tab.set("colour", "Head and tail").scenes[0]["layers"][0]["colours"])) == 2
    assert "Similar items lie close together" in tab.text


def test_the_lists_on_the_map_are_those_of_the_lineup(visit):
    tab = visit("explore", data=SMALL, map="lists", user="5", models="toppop puresvd rp3beta")
    _, history, *lists = tab.scenes[0]["layers"]
    loaded = api.load(SMALL)
    assert set(history["ids"]) == set(loaded.data.to_frame().query("user == '5'")["item"])
    for layer, model in zip(lists, ["toppop", "puresvd", "rp3beta", "item_knn"], strict=True):
        assert layer["ids"] == api.recommend(loaded, model, user=5)["id"].tolist()


def test_an_entry_leads_on_with_its_columns_model(visit):
    tab = visit("recommend", data=SMALL, user="5", first="ease")
    best = api.recommend(api.load(SMALL), "ease", user=5).iloc[0]
    page, link = next(
        lead[1:] for lead in tab.leads if lead[0] == "Prediction" and lead[2].get("model") == "ease"
    )
    predicted = visit(page, **link)
    assert f"Item {best['id']} scores {best['score']:.3g} for User 5" in predicted.text
    assert "EASE does not compare users" in predicted.follow("Neighbors").text


def test_a_waterfalls_names_lead_to_their_voters(visit):
    (picture,) = visit("predict", data=SMALL, model="user_knn").pictures
    links = re.findall(r'href="neighbors\?[^"]*kind=user&amp;user=(\d+)">User (\d+)<', picture)
    assert len(links) == 11
    assert [id for id, _ in links] == [name for _, name in links]


def test_the_visitor_is_a_user_on_every_page(visit):
    tab = visit("predict", data="toy", model="user_knn:similarity=msd", **{"for": "me"})
    assert "rated nothing here yet" in tab.text
    tab.go("recommend").set("own item", "alien").set("rate Alien", 1.0)
    assert "You would give" in tab.go("predict").text
    assert "Nearest to you: Dev" in tab.go("neighbors").text
    assert "{1 + 0 / 1} = 1.000" in tab.set("show", "pair").text
    assert tab.set("show", "graph").scenes[0]["layers"][0]["ids"][0] == "Dev"
    assert tab.go("explore").set("view", "user").scenes[0]["layers"][-1]["names"] == ["You"]
    assert "You stand at" in tab.set("view", "factors").text
    assert "Alien" not in str(tab.link)


def test_a_rated_card_gives_its_place_to_the_next_and_the_others_stay(visit):
    tab = visit("recommend", **{"for": "me"})

    def cards():
        return [
            each.key.partition("--")[0]
            for each in tab.app.get("button_group")
            if each.key.startswith("rate ")
        ]

    before = cards()
    tab.set(before[1], 4.0)
    assert [old == new for old, new in zip(before, cards(), strict=True)] == [
        True,
        False,
        True,
        True,
    ]
    tab.set("own item", "star trek")
    first_page = cards()
    tab.click("More matches")
    assert len({*first_page, *cards()}) == 8


@pytest.mark.parametrize(
    ("before", "other", "after"),
    [
        ("item_knn:similarity=cosine,k=10", "user_knn", "user_knn:similarity=cosine,k=10"),
        (
            "item_knn:similarity=cosine,min_overlap=3,popularity_penalty=0.2",
            "corngbr",
            "corngbr:min_overlap=3",
        ),
        ("item_knn:k=10,popularity_penalty=0.2", "puresvd", "puresvd:popularity_penalty=0.2"),
        ("mf:regularization=0.2", "ease", "ease"),
    ],
)
def test_shared_settings_outlast_a_switch_of_models(visit, before, other, after):
    assert visit("predict", data="toy", model=before).set("model", other).link["model"] == after


def test_a_user_whom_a_filter_drops_is_told_apart_from_an_unknown_one(visit):
    text = visit("predict", data="toy", user="Ann", min_user_ratings="5").text
    assert "Ann is left out by the filters (Minimum ratings per user)" in text
