"""Each page shows what the engine computes, before any click and after some."""

import re

import pandas as pd
import pytest

from cfcore import api
from cfcore.ui.framework.navigation import PAGES
from tests.helpers import GENERAL_MODELS

SMALL = "synthetic:users=200,items=200,sparsity=0.8"
IMDB_EXPORT = b"""Const,Your Rating,Date Rated,Title,Title Type,Year
tt0116282,8,2023-03-01,Fargo,movie,1996
tt0071315,10,2023-03-02,Chinatown,movie,1974
tt0078748,9,2023-03-03,Alien,movie,1979
tt0116477,7,2023-03-04,Hamlet,movie,1996
tt0000000,2,2023-03-05,A Film Nobody Made,movie,2022
"""

COMPARE_BOTH = {
    "item_knn",
    "user_knn",
    "corngbr",
    "nncosngbr",
    "nncosngbr_raw",
    "puresvd",
    "ials",
    "mf",
    "svdpp",
    "asysvd",
}


@pytest.mark.parametrize("page", PAGES)
def test_every_page_shows_something_before_the_first_click(visit, page):
    tab = visit(page)
    assert (
        tab.charts
        or tab.pictures
        or tab.lists
        or tab.scenes
        or tab.neighbors
        or "<table" in tab.html
        or tab.live["view"]["figures"]
    )
    assert not tab.app.error
    assert not tab.app.warning


@pytest.mark.parametrize("page", PAGES)
def test_every_control_has_help(visit, page):
    tab = visit(page, data=SMALL)
    controls = controls_on(tab.app)
    for _ in tab.each_panel_opened():
        controls += controls_on(tab.app)
    assert controls
    assert [control.label for control in controls if not control.help] == []


def controls_on(app):
    return [*app.selectbox, *app.select_slider, *app.toggle, *app.multiselect, *app.number_input]


def test_a_page_is_first_drawn_with_its_panels_closed(visit):
    tab = visit("evaluate", data=SMALL)
    closed = {control.label for control in controls_on(tab.app)}
    negatives = tab.control("negatives").label
    assert negatives not in closed
    assert negatives in {control.label for control in controls_on(tab.app)}
    assert {control.label for control in controls_on(tab.set("at", "5").app)} == closed


@pytest.mark.parametrize("model", GENERAL_MODELS)
def test_every_model_works_on_the_pages_that_inspect_it(visit, model):
    tab = visit("neighbors", data=SMALL, model=model, kind="item")
    for kind, comparing in (
        ("item", {*COMPARE_BOTH, "ease", "graph", "rp3beta", "blend"}),
        ("user", COMPARE_BOTH),
    ):
        expected = (
            f"Nearest to {kind.title()}" if model in comparing else f"does not compare {kind}s"
        )
        assert expected in tab.set("kind", kind).text
    assert tab.go("predict").charts
    assert len(tab.go("recommend").lists) == 2
    assert not tab.app.error


def test_data_page_states_counts_head_and_terms(visit):
    tab = visit("data")
    assert (tab.metrics["Users"], tab.metrics["Items"], tab.metrics["Ratings"]) == (
        "671",
        "9,066",
        "100,004",
    )
    counts = api.load("movielens-small").data.to_frame()["item"].value_counts()
    head = int((counts.cumsum() < 0.33 * 100_004).sum()) + 1
    assert f"{head} items, 3% of the catalogue, hold 33% of the ratings" in tab.text
    assert "No commercial use" in tab.text
    assert "very sparse" not in tab.text


def test_sparse_data_gets_a_note_whose_remedy_works(visit):
    tab = visit("data", data="synthetic:users=2000,items=3000,sparsity=0.998")
    assert "very sparse" in tab.text
    before = tab.metrics["Sparsity"]
    assert tab.click("Keep users and items with 5 or more").metrics["Sparsity"] < before


def test_neighbors_page_works_the_formula_by_hand(visit):
    # Ann (5, 4, 2) and Ben (3, 2, 1) differ by 2, 2 and 1, so MSD is 1 / (1 + 9/3).
    tab = visit("neighbors", data="toy", model="user_knn:similarity=msd,shrinkage=1", user="Ann")
    assert [row["Neighbor"] for row in tab.neighbors] == ["Cleo", "Ben", "Dev"]
    tab.set("show", "pair").set("other", "Ben")
    assert "{1 + 9 / 3} = 0.250" in tab.text
    assert "{3}{3 + 1} = 0.188" in tab.text
    assert tab.table("a").drop(columns="Go").to_numpy().tolist() == [
        ["Alien", 5, 3],
        ["Brazil", 4, 2],
        ["Casablanca", 2, 1],
    ]
    # Pearson gives Ben 0.98 × 3/4 and Cleo 0.95 × 4/5, and Dev a negative weight.
    pearson = re.search("<b>Pearson</b>(.*?)</ol>", tab.set("show", "compare").html)[1]
    assert re.sub("<.*?>", "", pearson.replace("</li>", ";")) == "● Cleo;● Ben;"


def test_predict_page_explains_a_rating_and_labels_a_fallback(visit):
    model = "user_knn:similarity=msd,center=none,combine=average"
    tab = visit("predict", data="toy", model=model, user="Ann", item="Dune")
    assert "would give Dune a 3.33, from 3 neighbors" in tab.text
    (bars,) = tab.charts[0]["data"]
    assert bars["text"] == ["+1.67", "+1", "+0.667", "3.33"]  # (5 + 3 + 2) / 3
    assert "Fallback: Only 3 of the required 5" in tab.set("model.min_neighbors", "5").text


@pytest.mark.parametrize(
    ("words", "item"), [("the matrix", "2571"), ("AMÉLIE", "4973"), ("leon professional", "293")]
)
def test_a_few_words_find_a_title(visit, words, item):
    assert visit("predict").set("item", words).link["item"] == item


def test_predictions_stand_beside_the_known_ratings(visit):
    known = visit("predict", data="toy", model="movieavg", user="Ben", part="all").table("Actual")
    assert known.drop(columns="Go").to_numpy().tolist() == [
        ["Alien", 3, 3.5],
        ["Dune", 3, pytest.approx(10 / 3)],
        ["Brazil", 2, pytest.approx(11 / 3)],
        ["Casablanca", 1, 2.75],
    ]


def test_a_ranking_model_is_never_shown_as_stars(visit):
    tab = visit("predict", model="puresvd", part="all")
    assert "would give" not in tab.text
    assert "Predicted" not in tab.table("Actual")
    history, puresvd, *_ = tab.go("recommend").set("details", True).lists
    assert "★" in history
    assert "★ " not in puresvd


def test_recommend_page_lists_what_the_engine_recommends(visit):
    tab = visit("recommend", user="15", second="rp3beta")
    for model, titles in zip(["item_knn", "puresvd", "rp3beta"], tab.listed, strict=True):
        assert (
            titles == api.recommend(api.load("movielens-small"), model, user=15)["label"].tolist()
        )


def test_a_knn_list_shows_scores_and_stars_and_one_click_orders_it_by_the_stars(visit):
    tab = visit("recommend", details="yes")
    facts = r"they liked .*?score [\d.]+, from \d+ neighbors · predicted ★ \d\.\d\d"
    assert re.search(facts, tab.lists[1])
    assert "predicted ★ 5.00, from 1 neighbor<" in tab.set("model.rank_by", "score").lists[1]


def test_lists_can_be_filtered_by_genre_and_to_the_tail(visit):
    tab = visit("recommend", genre="Western", tail_only="yes")
    items = api.load("movielens-small").data.items
    titles = [title for each in tab.listed for title in each]
    assert len(titles) == "".join(tab.lists).count(">tail<") == 20
    assert all("Western" in items.genres[items.labels.get_loc(title)] for title in titles)


def test_what_if_scores_the_edited_history_and_marks_moves(visit):
    loaded = api.load("movielens-small")
    history = loaded.data.to_frame().query("user == '1'").set_index("item")["rating"].to_dict()
    tab = visit("recommend", user="1", second="nncosngbr_raw")
    tab.set("edit", "1172").set("edit_to", "0.5")
    expected = api.recommend(loaded, "nncosngbr_raw", profile=history | {"1172": 0.5})
    assert tab.listed[2] == expected["label"].tolist()
    assert "▲" in "".join(tab.set("edit_to", "remove").lists)


def test_a_visitor_starts_from_popularity_and_gets_personal_lists(visit):
    tab = visit("recommend", **{"for": "me"})
    assert "most popular items" in tab.text
    tab.set("own item", "Star Wars: Episode IV - A New Hope (1977)").set("rate 260", 5.0)
    assert "most popular items" not in tab.text
    assert "Empire Strikes Back" in tab.listed[2][0]
    assert "260" not in str(tab.link)
    assert "New Hope" in tab.go("data").go("recommend").lists[0]


def test_an_export_becomes_the_profile(visit):
    tab = visit("recommend", **{"for": "me"}).upload("Letterboxd", ("imdb.csv", IMDB_EXPORT))
    assert "Imported 4 ratings" in tab.text
    assert "Not found: A Film Nobody Made" in tab.text
    assert "Hamlet (1996)" in tab.lists[0]
    assert len(tab.open("Users with a similar taste").neighbors) == 10


def test_a_sweep_picks_the_engines_winner_and_one_click_adopts_it(visit):
    tab = visit("tune", data=SMALL, model="puresvd")
    best = api.tune(api.load(SMALL), "puresvd", sweep={"factors": []}).best.spec
    assert tab.click("Use the winner").link["model"] == best.shortened().text
    assert tab.set("across", "popularity_penalty").charts[0]["data"][0]["type"] == "heatmap"


def test_a_search_runs_its_budget(visit):
    tab = visit("tune", data=SMALL, model="nncosngbr_raw", by="search", trials="10").click(
        "Start the search"
    )
    trials = tab.table("Settings")
    assert len(trials) == 10
    assert f" {trials['Sampled recall@10'].max():.3f} on validation data" in tab.headline


def test_the_frontier_marks_the_best_trade_offs(visit):
    tab = visit("tune", data=SMALL, by="frontier", contenders="toppop puresvd:factors=5")
    *models, rings = tab.charts[0]["data"]
    points = [point for trace in models for point in zip(trace["x"], trace["y"], strict=True)]
    unbeaten = {
        p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)
    }
    assert set(zip(rings["x"], rings["y"], strict=True)) == unbeaten


@pytest.mark.parametrize("link", [{}, {"by": "frontier", "contenders": "toppop puresvd:factors=5"}])
def test_adopting_a_winner_leaves_the_chart_as_it_is(visit, link):
    tab = visit("tune", data=SMALL, **link)
    chart = tab.charts[0]
    label = "Use" if link else "Use the winner"
    [button for button in tab.app.button if button.label == label][-1].click()
    assert tab.run().charts[0] == chart
    assert ("popularity_penalty=" if link else "k=") in tab.link["model"]


def test_a_negative_neighbor_is_called_an_opposite(visit):
    text = visit("neighbors", data="toy", model="user_knn:negative=keep", user="Ann").text
    assert "Nearest to Ann: Ben" in text
    assert "Dev is the opposite of Ann" in text


def test_the_pair_view_marks_the_ratings_that_count(visit):
    tab = visit("neighbors", model="item_knn:similarity=jaccard,like=4", item="260", show="pair")
    table = tab.table("158 liked by both")
    assert (len(table), table["158 liked by both"].sum()) == (203, 158)
    assert table["158 liked by both"].equals((table["a"] >= 4) & (table["b"] >= 4))


def test_the_filters_apply_to_the_visitor(visit):
    tab = (
        visit("recommend", **{"for": "me"})
        .set("own item", "pulp fiction")
        .set("rate 296", 1.0)
        .set("liked_from", "4")
    )
    assert "The 1 item rated below 4 will not be recommended" in tab.text
    assert "Pulp Fiction" not in "".join(tab.lists)
    assert "the items that are popular now" in tab.text  # Likes with dates are a log.
    assert "★ 5" in tab.set("rate 296", 5.0).set("liked_from", "off").lists[0]
    tab.set("min_item_ratings", "50").upload("Letterboxd", ("imdb.csv", IMDB_EXPORT))
    assert "Left out by the filters: Hamlet (1996)" in tab.text


def test_a_shops_pages_show_repeats_dates_and_counts(visit):
    # Each of six users buys milk in each of six months, and fourteen other things once.
    rows = [(user, "milk", f"2024-0{month}-15") for user in range(6) for month in range(1, 7)]
    rows += [
        (user, f"p{user + day}", f"2024-02-{day + 1:02}") for user in range(6) for day in range(14)
    ]
    log = pd.DataFrame(rows, columns=["user", "item", "date"]).to_csv(index=False)
    tab = visit("data").upload("Ratings", ("log.csv", log.encode()))
    assert tab.metrics["Repeats"] == "25%"
    first, repeats = tab.charts[1]["data"]
    assert (first["x"][0], repeats["name"]) == ("2024-01-15", "Repeats")
    history, *lists = tab.go("recommend").set("details", True).lists
    assert re.search("6 times.*?last on 2024-06-15", history)
    assert "milk" not in "".join(re.findall('class="title">[^<]*', "".join(lists)))
    assert tab.set("repeats", "include").set("model", "buy_again").listed[1][0] == "milk"
    assert re.search("milk</span>.*?>again<.*?because you had it 6 times", tab.lists[1])
