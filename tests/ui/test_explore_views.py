"""What Explore and Data say, and where their clicks lead."""

import re

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.cli.loading import load
from cfcore.data.dataset import Dataset
from cfcore.data.words import marked_entries
from cfcore.exploring.attributes import group_names
from tests.made_up import shop_log

SMALL = "synthetic:users=200,items=200,sparsity=0.8"


def names_of_two_groups(first_genres):
    """The first ten items have these genres, the other thirty are comedies, and 0 is best known."""
    users, items = np.nonzero(np.tri(40)[::-1])
    details = pd.DataFrame(
        {"title": [f"Film {at}" for at in range(40)], "genres": first_genres + ["Comedy"] * 30},
        map(str, range(40)),
    )
    data = Dataset.from_columns(users, items).with_item_details(details)
    return group_names(data, "item", np.arange(40), (np.arange(40) >= 10).astype(int))


@pytest.mark.parametrize(
    ("genres", "name"),
    [
        (["Horror"] * 6 + ["Comedy"] * 4, "Horror"),
        (["Horror"] * 5 + ["Comedy"] * 5, "Around Film 0, Film 1"),
        (["Horror|War"] * 6 + ["Horror"] * 4, "Horror · War"),
        (["Horror"] * 4 + ["Horror|War"] * 3 + ["War"] * 3, "Horror"),
    ],
)
def test_a_region_is_named_only_by_what_most_of_its_items_have(genres, name):
    assert names_of_two_groups(genres)[0] == name


def test_each_tab_is_in_the_link_under_its_old_name_and_has_one_heading(visit):
    tab = visit("explore", data="toy")
    for view, link in [
        ("lists", {"map": "lists"}),
        ("table", {"view": "table"}),
        ("user", {"map": "user"}),
        ("factors", {"view": "factors"}),
        ("item", {"map": "item"}),
    ]:
        assert tab.set("view", view).link == {"data": "toy", **link}
        assert len(re.findall("^# ", tab.text, re.MULTILINE)) == 1
        assert not re.search("rustworthiness|sum of squares", tab.text)


def test_the_lists_are_text_too_and_each_leads_to_its_own_model(visit):
    link = {"data": SMALL, "map": "lists", "user": "5", "models": "toppop puresvd:factors=5"}
    tab = visit("explore", model="item_knn:k=10", **link)
    models = ["toppop", "puresvd:factors=5", "item_knn:k=10"]
    assert [layer["changes"]["model"] for layer in tab.scenes[0]["layers"][2:]] == models
    for model in models:
        leads = [to for _, page, to in tab.leads if page == "predict" and to["model"] == model]
        expected = api.recommend(api.load(SMALL), model, user=5)
        assert [to["item"] for to in leads] == expected["id"].tolist()
        assert leads[0]["models"].split() == models


def test_the_heading_counts_the_long_tail_of_the_lists_on_show(visit):
    tab = visit("explore", data=SMALL, map="lists", user="5", models="toppop", model="random")
    popular, random = re.findall(r"(\d+) of 10 from the long tail", tab.html)
    assert tab.headline == (
        f"For User 5, Random takes {random} of its top 10 from the long tail, "
        f"and TopPop takes {popular}."
    )


def test_a_filter_from_recommend_is_named(visit):
    tab = visit("explore", map="lists", models="toppop", genre="Horror", tail_only="yes")
    assert tab.headline.endswith("Filter: Horror only, long tail only.")


@pytest.mark.parametrize("view", [{"map": "lists"}, {"map": "user"}, {"view": "factors"}], ids=str)
def test_a_visitor_without_ratings_is_asked_to_rate(visit, view):
    tab = visit("explore", data="toy", **view, **{"for": "me"})
    assert [page for text, page, _ in tab.leads if text.startswith("Rate a few")] == ["recommend"]
    assert "0 of 0" not in tab.html


def test_a_rebuilt_cell_leads_to_the_model_that_gives_its_value(visit):
    ratings, rebuilt = (
        chart["data"][0] for chart in visit("explore", data="toy", view="table", rebuild="2").charts
    )
    assert "model" not in ratings["meta"]["changes"]
    (_, users), (_, items) = rebuilt["meta"]["ids"]
    model = rebuilt["meta"]["changes"]["model"]
    predicted = api.predict(api.load("toy"), model, user=users[1], item=items[2])
    assert predicted.score == pytest.approx(rebuilt["z"][1][2], abs=1e-3)


def test_returns_are_called_returns(visit, tmp_path, capsys):
    log = shop_log()
    pd.concat([log, log.head(37).assign(quantity=-1)]).to_csv(tmp_path / "log.csv", index=False)
    tab = visit("data", data="toy").upload("Ratings", tmp_path / "log.csv")
    assert tab.headline == "160 customers bought 120 products, in 2024."
    assert "37 returns left out" in tab.text
    load((str(tmp_path / "log.csv"),), {})
    assert "Left out 37 returns (line" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("column", "last_row", "options", "words"),
    [
        ("plays", ("c", "x", 0), {}, "1 count of zero or less"),
        ("rating", ("c", "x", 99), {"not_rated": "99"}, "1 “not rated” value"),
        ("quantity", ("Total", "", 14), {}, "1 total"),
    ],
)
def test_other_entries_are_not_called_returns(column, last_row, options, words):
    rows = [("a", "x", 3), ("a", "y", 5), ("b", "x", 4), ("b", "y", 2), last_row]
    frame = pd.DataFrame(rows, columns=["user", "item", column])
    assert marked_entries(api.load(frame, **options).reading) == words
