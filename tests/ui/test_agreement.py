"""The pages agree with the command, with Python and with each other."""

import io
import json
import zipfile
from unittest.mock import patch

import pandas as pd
import pytest

from cfcore import api
from cfcore.evaluation.study import Study
from cfcore.evaluation.tuning import Tuner
from cfcore.models.registry import MODELS
from cfcore.runtime.progress import current_progress
from cfcore.ui.framework import widgets
from tests.helpers import command, command_json
from tests.made_up import TABLES, shop_log
from tests.ui.test_evaluate import SMALL, csv, lines, models

EXPORTS = "Export"


@pytest.fixture
def downloads(monkeypatch):
    """For each file that a page has offered, the function that makes it."""
    offered = {}
    monkeypatch.setattr(
        widgets, "download", lambda label, name, make, help=None: offered.update({name: make})
    )
    return offered


def stop_after(monkeypatch, owner, method, calls):
    """Press the page's stop button, in effect, once a method has been called so many times."""
    original, done = getattr(owner, method), []

    def counted(*arguments):
        outcome = original(*arguments)
        done.append(outcome)
        current_progress().cancelled = len(done) >= calls
        return outcome

    monkeypatch.setattr(owner, method, counted)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_page_the_command_and_python_give_the_same_verdict(
    visit, downloads, tmp_path, seed, kind
):
    file = tmp_path / "data.csv"
    TABLES[kind](seed).to_csv(file, index=False)
    tab = visit("evaluate", data="toy").upload("Ratings", file).open(EXPORTS)
    on_page = [
        entry["model"] for entry in json.loads(downloads["cf-lab-experiment.json"]())["models"]
    ]
    # On ratings, the command starts from the paper's line-up.
    named = [] if kind == "shop" else on_page
    found = command_json("evaluate", file, *(f"--model={model}" for model in named))
    assert [entry["model"] for entry in found["models"]] == on_page
    assert found["verdict"] in tab.text
    evaluation = api.evaluate(api.load(file), named)
    assert (evaluation.headline(), evaluation.findings()) == (found["verdict"], found["findings"])

    command("split", file, "--out", tmp_path)
    assert (
        zipfile.ZipFile(io.BytesIO(downloads["split.zip"]())).read("test.csv")
        == (tmp_path / "test.csv").read_bytes()
    )


def test_a_written_split_in_time_can_count_repeats_on_the_page(visit, tmp_path):
    shop_log().to_csv(tmp_path / "log.csv", index=False)
    command("split", tmp_path / "log.csv", "--out", tmp_path)
    direct = (
        visit("evaluate", data="toy")
        .upload("Ratings", tmp_path / "log.csv")
        .click("Count repeats too")
    )
    tab = visit("evaluate", data="toy").upload("Ratings", tmp_path / "train.csv")
    assert lines(
        tab.upload("Test file", tmp_path / "test.csv").click("Count repeats too")
    ) == lines(direct)


def test_buy_again_joins_any_lineup_while_repeats_count(visit, downloads):
    tab = (
        visit("evaluate", data="toy")
        .upload("Ratings", csv(shop_log(), "log.csv"))
        .set("models", ["ease"])
    )
    saved = tab.open(EXPORTS) and downloads["cf-lab-experiment.json"]()
    assert models(tab.click("Count repeats too")) == ["EASE", "Buy again", "Item-based kNN"]
    assert models(tab.set("repeats", "exclude")) == ["EASE", "Item-based kNN"]
    assert not tab.app.error
    assert "Buy again" in models(
        tab.upload("Open a saved", ("e.json", saved.encode())).click("Count repeats too")
    )
    assert models(tab.set("models", ["ease"])) == ["EASE", "Item-based kNN"]


def test_a_stopped_evaluation_is_marked_as_partial(visit, downloads, monkeypatch):
    stop_after(monkeypatch, Study, "attempt", 2)
    tab = visit("evaluate", data=f"{SMALL},seed=21", split="kfold:folds=2").open(EXPORTS)
    assert len(models(tab)) == 2
    for text in tab.text, downloads["cf-lab-report.html"]().decode().partition("<hr>")[0]:
        lacking = text.partition("This partial result lacks ")[2].partition(".")[0].split(", ")
        assert sorted([*lacking, *models(tab)]) == [
            "CorNgbr",
            "EASE",
            "Item-based kNN",
            "PureSVD",
            "TopPop",
        ]
        assert ("Partial result:" in text, "best choice" in text) == (True, False)


def test_test_users_start_on_auto(visit):
    tab = visit("evaluate", data="synthetic", models="toppop")
    assert tab.control("users").value == "auto"
    assert "Partial result:" in tab.set("users", "100").text
    assert (tab.set("users", "all").control("users").value, "Partial" in tab.text) == ("all", False)


def test_the_curves_file_holds_the_curve_on_show(visit, downloads):
    tab = visit("evaluate", data=SMALL, models="toppop", with_own="no", measure="precision").open(
        EXPORTS
    )
    curves = pd.read_csv(io.BytesIO(downloads["curves.csv"]())).query(
        "protocol == 'full' and segment == 'all'"
    )
    assert curves["list_precision"].tolist() == pytest.approx(lines(tab)["TopPop"]["y"], abs=1e-5)


def test_an_experiment_reopens_with_its_chart_and_the_sidebars_model(visit, downloads):
    tab = visit(
        "evaluate",
        data=SMALL,
        model="user_knn:shrinkage=5,k=10",
        plot="precision",
        common_scale="yes",
    )
    saved = tab.open(EXPORTS) and downloads["cf-lab-experiment.json"]()
    opened = visit("evaluate", data="toy").upload("Open a saved", ("e.json", saved.encode()))
    assert opened.link.items() >= tab.link.items()
    assert [line["y"] for line in lines(opened).values()] == [
        line["y"] for line in lines(tab).values()
    ]
    assert "User-based kNN (k = 20)" in lines(opened.set("model.k", "20"))


def test_excluded_products_are_left_out_of_the_similar_ones(visit, downloads):
    tab = visit("evaluate", data=SMALL, models="puresvd:factors=5", with_own="no").open(EXPORTS)
    commonest = pd.read_csv(io.BytesIO(downloads["similar.csv"]()))["label"].mode()[0]
    tab.set("excluded", commonest.lower())
    assert commonest not in pd.read_csv(io.BytesIO(downloads["similar.csv"]()))["label"].tolist()


def test_a_stopped_search_sends_only_the_models_that_had_their_budget(visit, monkeypatch):
    stop_after(monkeypatch, Tuner, "trial", 13)
    link = {"by": "lineup", "models": "rp3beta puresvd ease", "model": "ease", "trials": "10"}
    tab = visit("tune", data=SMALL, **link).click("Tune them all")
    assert "before these were tuned: PureSVD, EASE. They are not sent" in tab.text
    assert models(tab.click("Send the winners to Evaluate")) == ["RP3β"]


class Layered:
    def __init__(self, layers="128,64", size=4):
        self.layers, self.size = layers, size

    def fit(self, ratings):
        self.counts = ratings.sum(axis=0)

    def scores(self, history):
        return history.toarray() * 0 + self.counts % (self.size + len(self.layers))


@pytest.fixture
def layered():
    with patch.dict(MODELS):
        api.register("layered")(Layered)
        yield


def test_a_plug_in_that_is_set_in_the_sidebar_gets_the_whole_budget(visit, layered):
    tab = visit(
        "tune", data=SMALL, by="lineup", models="rp3beta", model="layered:size=8", trials="10"
    )
    assert tab.click("Tune them all").table("Trials")["Trials"].tolist() == [10, 10]


@pytest.mark.parametrize("text", ["256,32", 'a "b", c=d'])
def test_a_text_with_commas_survives_the_sidebar_the_link_and_the_lineup(visit, layered, text):
    tab = visit("evaluate", data=SMALL, models="toppop", model="layered").set("model.layers", text)
    assert (tab.control("model.layers").value, list(tab.app.warning)) == (text, [])
    in_lineup = visit("evaluate", data=SMALL, models=f"toppop {tab.link['model']}", with_own="no")
    assert list(lines(in_lineup)) == ["TopPop", "layered"]
    assert in_lineup.control("model.layers").value == text


def test_a_shell_may_take_the_quotes_off(layered):
    assert MODELS.parse("layered:layers=256,32,size=2") == MODELS.parse(
        'layered:layers="256,32",size=2'
    )


def test_predict_and_recommend_order_ties_alike(visit):
    tab = visit("predict", model="movieavg", user="15", part="all")
    expected = api.recommend(api.load("movielens-small"), "movieavg", user=15)
    assert tab.table("Popularity")["Item"][:10].tolist() == expected["label"].tolist()


def test_a_what_if_follows_a_link_to_the_prediction(visit):
    loaded = api.load(SMALL)
    history = loaded.data.to_frame().query("user == '5'").set_index("item")["rating"]
    edit = {"edit": history.idxmax(), "edit_user": "5", "edit_to": "1"}
    lists = visit("recommend", data=SMALL, user="5", model="baseline", **edit)
    link = next(link for text, _, link in lists.leads if text == "Prediction")
    before, after = (
        f"a {api.predict(loaded, 'baseline', profile=ratings, item=link['item']).prediction:.2f}."
        for ratings in (history.to_dict(), history.to_dict() | {history.idxmax(): 1})
    )
    tab = visit("predict", **link)
    assert (before in tab.text, after in tab.text, "What if: with Item" in tab.text) == (
        False,
        True,
        True,
    )
    assert before in tab.click("Undo").text


def test_on_a_log_an_imported_dislike_is_never_recommended(visit):
    rows = [
        (user, film)
        for user in range(6)
        for film in ["Alien", "Heat", "Up", "Dune"][: 2 + user % 3]
    ]
    tab = visit("recommend", data="toy").upload(
        "Ratings", csv(pd.DataFrame(rows, columns=["user", "movie"]), "a.csv")
    )
    tab.set("for", "me").upload(
        "Letterboxd", ("mine.csv", b"Name,Year,Rating\nAlien,1979,5\nHeat,1995,1\n")
    )
    assert [("Up" in each, "Heat" in each) for each in tab.lists[1:]] == [(True, False)] * 2


def test_the_report_has_the_errors_that_the_page_has_put_off(visit, downloads):
    visit("evaluate", data=SMALL, models="toppop")
    rmse = api.evaluate(api.load(SMALL), ["item_knn"]).table()["rmse"][0]
    assert f"predicts ratings best (RMSE {rmse:.3f})" in downloads["cf-lab-report.html"]().decode()
