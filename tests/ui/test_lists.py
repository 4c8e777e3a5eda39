"""Recommend, Neighbors and Predict show what a change did, and keep users' text in its place."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.ui.framework import widgets
from tests.made_up import shop_log
from tests.ui.test_evaluate import SMALL, csv

ARABIC = "فيلم جميل"
ISOLATED_ARABIC = f"\N{FIRST STRONG ISOLATE}{ARABIC}\N{POP DIRECTIONAL ISOLATE}"


def marks(html):
    return re.findall('class="mark[^"]*">([^<]*)', html)


def expected_marks(before, after):
    def mark(place, name):
        if name not in before:
            return "new"
        rise = before.index(name) - place
        return f"▲{rise}" if rise > 0 else f"▼{-rise}" if rise else ""

    return [mark(place, name) for place, name in enumerate(after)]


def names(tab):
    return [row["Neighbor"] for row in tab.neighbors]


def lead(tab, text, model):
    """The page and the choices of the first link with this text that leads to this model."""
    return next(each[1:] for each in tab.leads if each[0] == text and each[2].get("model") == model)


def test_the_finding_counts_what_the_two_lists_show(visit):
    tab = visit("recommend")
    own, other = tab.listed
    shared = set(own) & set(other)
    own_tail, other_tail = (each.count(">tail<") for each in tab.lists)
    assert tab.headline == (
        f"For User 98, Item-based kNN takes {own_tail} of 10 items from the long tail, "
        f"and PureSVD takes {other_tail}. They share {len(shared)} (shaded)."
    )
    for html in tab.lists:
        assert set(re.findall('class="shared">.*?class="title">([^<]*)', html)) == shared


def test_a_list_marks_what_a_change_of_the_model_moved(visit):
    tab = visit("recommend", data=SMALL)
    before = tab.listed[0]
    assert not any(marks(tab.lists[0]))
    tab.set("model.k", "20")
    assert marks(tab.lists[0]) == expected_marks(before, tab.listed[0]) != [""] * 10
    assert "the change from Item-based kNN (k = 40)" in tab.lists[0]
    assert not any(marks(tab.lists[1]))
    assert not any(marks(tab.set("user", "7").lists[0]))


def test_marks_follow_the_latest_change_of_a_rating_or_the_model(visit):
    tab = visit("recommend", user="98").set("model.k", "20")
    real = tab.listed[0]
    edited = tab.set("edit", "1704").listed[0]
    assert marks(tab.lists[0]) == expected_marks(real, edited)
    replaced = len(set(edited) - set(real))
    assert tab.headline.endswith(f"(1997), Item-based kNN replaces {replaced} of its top 10.")
    tab.set("model.k", "40")
    assert marks(tab.lists[0]) == expected_marks(edited, tab.listed[0])


def test_neighbors_mark_what_a_change_moved(visit):
    tab = visit("neighbors")
    before = names(tab)
    tab.set("model.shrinkage", "10")
    assert marks(tab.html) == expected_marks(before, names(tab))
    assert "new" in marks(tab.html)


def test_predict_keeps_the_earlier_value_beside_the_new_one(visit):
    tab = visit("predict", data="toy", model="user_knn:similarity=msd,center=none,combine=average")
    assert "Before" not in tab.set("user", "Ann").set("item", "Dune").html
    change = re.sub("<.*?>", "", tab.set("model.k", "2").html)
    assert "Before: ★ 3.33 with User-based kNN (k = 40) → now ★ 4.00" in change
    assert "Before" not in tab.set("item", "Alien").html


def test_every_similarity_follows_from_the_figures_beside_it(visit):
    for row in visit("neighbors").neighbors:
        n = int(row["Shared ratings (n)"])
        factor = float(row["× n / (n + 100)"])
        assert factor == pytest.approx(n / (n + 100), abs=5e-4)
        product = float(row["Raw similarity"]) * factor
        assert float(row["= Similarity"]) == pytest.approx(product, abs=1.5e-3)


@pytest.mark.parametrize("similarity", ["pearson", "adjusted_cosine"])
def test_a_raw_similarity_follows_from_the_shared_ratings(visit, similarity):
    tab = visit("neighbors", data=SMALL, model=f"item_knn:similarity={similarity},shrinkage=10")
    second = tab.neighbors[1]
    page, link = [each[1:] for each in tab.leads if each[2].get("show") == "pair"][1]
    table = visit(page, **link).table("a, centered")
    a, b = table["a, centered"], table["b, centered"]
    assert len(table) == int(second["Shared ratings (n)"])
    cosine = a @ b / np.sqrt((a @ a) * (b @ b))
    assert float(second["Raw similarity"]) == pytest.approx(cosine, abs=6e-4)


def test_the_other_list_comes_from_the_lineup_and_no_model_is_shown_twice(visit):
    tab = visit("recommend", data=SMALL, models="toppop ease")
    assert tab.control("first").options == ["TopPop", "EASE"]
    assert tab.set("model", "toppop").control("first").options == ["EASE"]
    assert len(visit("recommend", data=SMALL, first="ease", second="ease").lists) == 2
    assert len(visit("recommend", data=SMALL, models="item_knn").lists) == 1


def test_a_third_list_comes_and_goes(visit):
    tab = visit("recommend", data=SMALL).set("third list", "toppop")
    assert (len(tab.lists), tab.link["second"]) == (3, "toppop")
    assert len(tab.set("third list", "").lists) == 2


def test_returning_from_another_models_link_keeps_the_sidebars_settings(visit):
    start = visit("recommend", data=SMALL, model="item_knn:k=20")
    page, link = lead(start, "Prediction", "puresvd")
    tab = visit(page, **link)
    assert tab.shows("model.factors")
    assert tab.go("recommend").link["model"] == "item_knn:k=20"
    assert tab.listed == start.listed


def test_a_model_that_was_changed_meanwhile_is_compared_with_the_earlier_one(visit):
    page, link = lead(
        visit("recommend", data=SMALL, model="item_knn:k=20"), "Prediction", "puresvd"
    )
    tab = visit(page, **link).set("model.factors", "10").go("recommend")
    assert (tab.link["model"], tab.link["first"]) == ("puresvd:factors=10", "item_knn:k=20")


def test_why_this_item_is_in_the_link_and_leads_to_its_own_model(visit):
    best = api.recommend(api.load(SMALL), "ease", user=5).iloc[0]
    link = visit("recommend", data=SMALL, user="5", first="ease").set("why", f"first {best['id']}")
    tab = visit("recommend", **link.link)
    (bars,) = tab.charts[0]["data"]
    assert float(bars["text"][-1]) == pytest.approx(best["score"], rel=0.01)
    assert bars["meta"]["changes"]["model"] == "ease"
    addresses = re.findall('href="([^"]*)"', tab.pictures[0])
    assert addresses
    assert all("model=ease" in address for address in addresses)


def test_a_view_that_the_next_model_lacks_gives_way_silently(visit):
    tab = visit("predict", data=SMALL, part="votes")
    assert " scores " in tab.headline
    assert not tab.set("model", "puresvd").app.warning


def test_a_vote_is_labelled_in_words(visit):
    (picture,) = visit("predict").pictures
    assert "Titanic (1997)</a>: rated 5, similarity 0.21" in picture


def test_reasons_are_short_on_screen_and_whole_in_the_file(visit, monkeypatch):
    files = {}
    monkeypatch.setattr(widgets, "download", lambda _, name, make, help: files.update({name: make}))
    tab = visit("recommend", user="98")
    table = pd.read_csv(io.BytesIO(files["lists.csv"]())).query("model == 'item_knn'")
    expected = api.recommend(api.load("movielens-small"), "item_knn", user=98)
    assert table["reason"].tolist() == expected["reason"].tolist()
    whole = "Raiders of the Lost Ark (Indiana Jones and the Raiders of the Lost Ark) (1981) ★5"
    assert table["reason"].str.contains(whole, regex=False).any()
    assert "they liked Raiders of the Lost Ark<" in tab.lists[0]


def test_the_reason_of_trending_counts_recent_users(visit):
    tab = visit("recommend", data="toy").upload("Ratings", csv(shop_log(), "log.csv"))
    html = tab.set("model", "trending").lists[0]
    counts = re.findall(r"(\d+) users? chose it in the last 14 days.*?score (\d+)", html)
    assert len(counts) == 10
    assert all(in_reason == score for in_reason, score in counts)


def test_a_half_star_shows_on_its_card_and_clear_removes_all(visit):
    tab = visit("recommend", **{"for": "me"})
    tab.upload("Letterboxd", ("mine.csv", b"Name,Year,Rating\nFargo,1996,4.5\n"))
    card = tab.set("own item", "fargo").control("rate 608")
    assert (card.value, card.options) == (4.5, ["1", "2", "3", "4", "4.5", "5"])
    assert tab.click("Remove all my ratings").listed[0] == []
    assert "Imported" not in tab.text


@pytest.mark.parametrize("page", ["neighbors", "predict", "recommend"])
def test_a_right_to_left_title_is_isolated_and_a_huge_one_is_cut(visit, page):
    titles = [ARABIC, "x" * 2000, "\N{RIGHT-TO-LEFT OVERRIDE}Up", "Heat"]
    rows = [
        (user, item, title, 3 + (user + item) % 3)
        for user in range(8)
        for item, title in enumerate(titles)
        if user != item
    ]
    ratings = csv(pd.DataFrame(rows, columns=["user", "item", "title", "rating"]), "odd.csv")
    tab = visit(page, data="toy", model="item_knn:similarity=cosine").upload("Ratings", ratings)
    if page == "recommend":
        tab.set("details", True)
    shown = "".join([tab.text, tab.html, *tab.pictures])
    assert shown.count(ARABIC) == shown.count(ISOLATED_ARABIC) > 0
    assert "x" * 20 in shown
    assert "x" * 200 not in shown
    assert "\N{RIGHT-TO-LEFT OVERRIDE}" not in shown
    assert len(tab.headline) < 170


def test_a_placeholder_that_is_kept_is_called_one_items_id(tmp_path):
    rows = [(user, item, 1 + user % 5) for user in range(9) for item in ("a", "b", "c")]
    frame = pd.DataFrame([*rows, (0, "N/A", 3)], columns=["user", "item", "rating"])
    frame.to_csv(tmp_path / "ratings.csv", index=False)
    notes = api.load(tmp_path / "ratings.csv").reading.notes
    assert any("'N/A' is kept as one item's id" in note for note in notes)
