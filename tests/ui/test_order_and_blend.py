"""Carts, the order of a visitor's ratings, rolling cuts and the blend, on the pages."""

import pytest

from cfcore import api
from tests import made_up

NEXT = "blend:validation=leave_last_out"


@pytest.fixture(scope="module")
def viewing():
    return api.load(made_up.viewing_log())


def with_log(visit, page, log, **link):
    tab = visit(page, data="upload", **link)
    return tab.upload("Ratings", ("log.csv", log.to_csv(index=False).encode(), "text/csv"))


def test_a_cart_is_in_the_link_and_gives_the_lists_of_the_command(visit):
    movies = api.load("movielens-small")
    tab = visit("recommend", model="sequence", **{"for": "cart"})
    assert "most popular" in tab.headline
    tab.set("history", ["Pulp Fiction (1994)", "Forrest Gump (1994)"])
    assert tab.link["history"] == "296,356"
    expected = api.recommend(movies, "sequence", history=[296, 356])["label"].tolist()
    assert [title.strip("\u2068\u2069") for title in tab.listed[1]] == expected
    assert next(link for text, _, link in tab.leads if text == "Predictions")["for"] == "cart"
    assert "cart is empty" in visit("predict", **{"for": "cart"}).headline
    assert "There is no item 'nope'" in visit("recommend", history="nope", **{"for": "cart"}).text


def test_a_cart_is_listed_in_its_order_and_a_repeat_keeps_its_newest_place(visit):
    tab = visit("recommend", model="sequence", history="1,296,2571,1", **{"for": "cart"})
    titles = [title.strip("\u2068\u2069") for title in tab.listed[0]]
    assert titles == ["Toy Story (1995)", "Matrix, The (1999)", "Pulp Fiction (1994)"]


def test_predict_opens_a_member_and_shows_what_the_blend_relies_on(visit, viewing):
    tab = with_log(visit, "predict", made_up.viewing_log()).set("model", "blend")
    tab.set("model.validation", "leave_last_out").set("member", "Popularity")
    _, member = tab.charts
    assert "Popularity gives a score of" in tab.text
    assert "Item's number of ratings" in str(member["layout"]["yaxis"]["ticktext"]).replace(
        "&#x27;", "'"
    )
    (chart,) = tab.set("part", "members").charts
    members = api.members(viewing, NEXT)
    assert chart["layout"]["yaxis"]["ticktext"][0] in ("What comes next", "Titles and details")
    assert sum(chart["data"][0]["x"]) == pytest.approx(1)
    assert tab.table("Member")["Share"].tolist() == members["share"].round(2).tolist()
    assert members.attrs["notes"][0] in tab.text


def test_the_blend_is_in_the_lineup_in_time_and_else_one_click_away(visit):
    tab = with_log(visit, "evaluate", made_up.shop_log())
    assert "Blend" in tab.pictures[0]
    assert "too few" in tab.open("What the blend relies on").text
    tab = visit("evaluate", data="synthetic:users=300,items=60,sparsity=0.8")
    assert "Blend" not in tab.pictures[0]
    assert "Blend" in tab.click("Add the blend").pictures[0]


def test_rolling_cuts_have_a_chart_on_evaluate_and_on_tune(visit):
    log = made_up.shop_log()
    tab = with_log(visit, "evaluate", log).set("split", "rolling")
    lines = {trace["name"]: trace for trace in tab.charts[0]["data"]}
    slices = api.evaluate(api.load(log), "toppop", split="rolling").slices("cut")
    assert lines["TopPop"]["x"] == slices["slice"].tolist()
    assert lines["TopPop"]["y"] == slices["value"].tolist()
    assert [len(trace["y"]) for trace in tab.go("tune").charts[1]["data"]] == [3] * 5


def test_positions_are_not_drawn_or_listed_as_dates(visit):
    tab = with_log(visit, "data", made_up.viewing_log())
    assert "1970" not in str(tab.charts) + tab.go("recommend").set("details", True).html
    assert "Trending" not in str(tab.menu("model"))
