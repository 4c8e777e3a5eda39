"""Evaluate shows what the engine computes, and leads from a verdict down to one user's lists."""

import re
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.evaluation import ranks, study
from cfcore.models.registry import MODELS
from tests.evaluation.test_one_order import LOG
from tests.helpers import dataset_of, planted_table
from tests.models.test_plugins import PLUGIN
from tests.reporting.test_charts import lines_by_panel

SMALL = "synthetic:users=200,items=200,sparsity=0.8"


def lines(tab):
    """Those of the first panel, by name."""
    return lines_by_panel(tab.charts[0])[0]


def models(tab):
    return [name.partition(" (")[0] for name in lines(tab)]


def csv(frame, name):
    return name, frame.to_csv(index=False).encode()


def test_the_page_shows_what_the_engine_computes(visit):
    specs = ["toppop", "puresvd:factors=5", "corngbr"]
    tab = visit("evaluate", data=SMALL, models=" ".join(specs), with_own="no")
    tab.set("head_share", "0.5").set("protocol", "full").set("at", "5").open("All figures")
    expected = api.evaluate(api.load(SMALL), specs, head_share=0.5).table("full", 5)
    shown, best_first = tab.table("RMSE"), expected.sort_values("recall_all", ascending=False)
    np.testing.assert_allclose(
        shown[["All items", "Short head", "Long tail"]], best_first.filter(like="recall_")
    )
    assert lines(tab)["TopPop"]["y"][4] == pytest.approx(expected["recall_all"][0])
    assert "PureSVD is the best choice here, by full recall@5 on a random holdout." in tab.text
    assert "Full protocol" in tab.charts[0]["layout"]["title"]["text"]
    assert "Against PureSVD" in tab.open("Significance").pictures[2]
    assert lines(tab.set("plot", "precision"))["TopPop"]["y"][4] == pytest.approx(
        expected["recall_all"][0] / 5
    )
    assert "CorNgbr predicts ratings best" in tab.set("plot", "rmse").text
    assert "CorNgbr has the best RMSE" in tab.set("measure", "rmse").text


def test_panels_have_their_own_scales_until_asked(visit):
    def scales(tab):
        layout = tab.charts[0]["layout"]
        return {layout[f"yaxis{panel}"].get("matches", f"y{panel}") for panel in ("", "2", "3")}

    tab = visit("evaluate", data=SMALL)
    assert len(scales(tab)) > 1
    assert len(scales(tab.set("common_scale", True))) == 1


def test_it_opens_on_what_suits_the_data(visit):
    tab = visit("evaluate", data=SMALL)
    assert models(tab) == ["TopPop", "CorNgbr", "PureSVD", "EASE", "Item-based kNN"]
    papers_lines = lines(tab.click("Cremonesi et al. (2010)")).values()
    assert len({line["line"]["color"] for line in papers_lines}) == 9 + 1  # With the sidebar's.
    assert len(lines(tab.click("kNN under every similarity"))) == 8
    assert "Item-based kNN (Jaccard)" in lines(tab)
    tab.upload("Ratings", csv(LOG.drop(columns="rating"), "log.csv"))
    assert re.search(r"Cut in time, testing from 2024-03-\d\d on", tab.text)
    assert (models(tab)[:2], models(tab)[-1]) == (["TopPop", "Trending"], "Item-based kNN")
    assert "Full protocol" in tab.charts[0]["layout"]["title"]["text"]
    assert "Buy again" in models(tab.click("Count repeats too"))
    assert "Random holdout" in tab.set("named setup", "paper").text
    assert not tab.app.error


def test_the_sidebars_model_stands_out_and_a_tweak_leaves_a_ghost(visit):
    tab = visit("evaluate", data=SMALL, models="toppop", model="item_knn:shrinkage=0")
    before = lines(tab)["Item-based kNN"]
    assert before["line"]["width"] > lines(tab)["TopPop"]["line"]["width"]
    ghost = lines(tab.set("model.k", "2").set("head_share", "0.5"))[
        "Before: Item-based kNN (k = 40)"
    ]
    assert ghost["y"] == before["y"]
    assert "Item-based kNN (k = 2)" in lines(tab)
    assert len(lines(tab.set("split", "user_holdout"))) == 2


def test_changing_one_model_scores_that_model_alone(visit, monkeypatch):
    tab = visit("evaluate", data=f"{SMALL},seed=7", models="toppop puresvd:factors=5 corngbr")
    scored, ranker = [], ranks.Ranker
    monkeypatch.setattr(ranks, "Ranker", lambda *args: scored.append(1) or ranker(*args))
    tab.set("at", "3").set("head_share", "0.2").set("protocol", "full").set("negatives", "50").set(
        "measure", "mrr"
    )
    assert len(scored) == 0
    tab.set("adjusted", 2).set("adjusted.k", "5")
    assert len(scored) == 1
    assert "corngbr:k=5" in tab.link["models"]


def test_a_model_that_cannot_run_leaves_the_others(visit):
    tab = visit("evaluate", data=f"{SMALL},seed=8", models="sequence toppop", with_own="no")
    assert "the data has no times" in tab.app.error[0].value
    assert models(tab) == ["TopPop"]


def test_a_slice_leads_to_its_users_and_a_user_to_the_lists_that_were_tested(visit):
    evaluation = api.evaluate(api.load(SMALL), ["toppop", "puresvd:factors=5"])
    user = evaluation.slice_users("genre", "Group 2")["user"].iloc[-1]
    link = {
        "models": "toppop puresvd:factors=5",
        "with_own": "no",
        "slice_by": "genre",
        "slice": "Group 2",
    }
    tab = visit("evaluate", data=SMALL, slice_user=user, **link).open("Results by segment")
    assert "get no hit at all" in tab.text
    assert len(tab.table("No hit")) == 5
    assert tab.table("Hits")["User"].iloc[-1] == user
    tested = next(
        each.proto.body for each in tab.app.get("html") if 'class="tested"' in each.proto.body
    )
    shown = re.findall("<li>(.*?)</li>", tested.partition("PureSVD")[2].partition("</ol>")[0])
    expected = evaluation.lists().query("user == @user")
    assert [(text.rpartition("> ")[2], "hit" in text) for text in shown] == list(
        zip(expected["label"], expected["hit"], strict=True)
    )
    assert expected["hit"].any()


def test_slices_follow_a_model_that_is_renamed_but_ranks_alike(visit):
    tab = visit("evaluate", data=SMALL, models="toppop", model="item_knn").open(
        "Results by segment"
    )
    before = tab.table("No hit")
    assert (
        tab.set("model.center", "zscore").open("Results by segment").table("No hit").equals(before)
    )


def test_the_items_to_leave_out_outlast_a_visit_to_another_page(visit):
    tab = visit("evaluate", data=SMALL, models="toppop", with_own="no").open("Export")
    tab.set("excluded", "3\n4")
    assert "Leaving out 2 items." in tab.go("data").go("evaluate").open("Export").text


def test_uploaded_lists_take_part_and_a_link_asks_for_them(visit):
    lists = pd.concat(api.recommend_all(api.load(api.split(api.load(SMALL))[0]), "toppop"))
    tab = visit("evaluate", data=SMALL, models="puresvd", with_own="no").upload(
        "Lists made", csv(lists, "*live*.csv")
    )
    assert "clearly beats *live*" in tab.text
    assert "needs an upload: the lists *live*.csv" in visit("evaluate", **tab.link).text
    assert models(tab.click(r"Remove \*live\*")) == ["PureSVD"]


def test_a_test_file_on_another_scale_is_a_question(visit):
    frame = dataset_of(planted_table()[0]).to_frame()
    tab = visit("evaluate", models="toppop").upload("Ratings", csv(frame, "all.csv"))
    tab.upload("Test file", csv(frame[::10].assign(rating=2 * frame["rating"]), "test.csv"))
    assert ("another scale?" in tab.text, len(tab.pictures)) == (True, 0)
    assert "ratings of 5 or more" in tab.click("Convert them to the data's scale").text
    assert f"shares {len(frame[::10])} of the data's" in tab.text


@pytest.mark.parametrize(
    ("metric", "label"), [("full_recall", "full recall@5"), ("ndcg", "nDCG@5")]
)
def test_an_experiment_opens_with_the_view_that_was_saved(visit, metric, label):
    saved = api.evaluate(api.load(SMALL), ["toppop", "puresvd"]).experiment(metric, 5).to_json()
    tab = visit("evaluate", data="toy").upload("Open a saved", ("saved.json", saved.encode()))
    assert f"by {label}" in tab.text
    assert not tab.app.warning


def test_an_old_experiment_opens_whole_and_says_what_was_corrected(visit, request):
    tab = visit("evaluate", data="toy").upload(
        "Open a saved", request.config.rootpath / "tests/samples/experiment-v1-defaults.json"
    )
    assert "item_knn:shrinkage=100,rank_by=score" in f"{tab.link['models']} {tab.link['model']}"
    assert "Item-based kNN" in lines(tab)
    assert ["saved by CF Lab 0" in each.value for each in tab.app.warning] == [True]


def test_the_whole_lineup_is_tuned_and_sent_to_evaluate(visit):
    tab = visit(
        "tune", data=SMALL, by="lineup", models="toppop", model="rp3beta", trials="10"
    ).click("Tune them all")
    assert tab.table("Trials")["Trials"].tolist() == [1, 10]
    winner = api.tune(api.load(SMALL), "rp3beta", trials=10).best.spec.shortened()
    assert tab.click("Send the winners to Evaluate").link["models"] == f"toppop {winner.text}"
    assert models(tab) == ["TopPop", "RP3β"]


def test_a_plug_in_comes_from_the_environment_and_works_on_every_page(visit, monkeypatch, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN.replace('fault="none"', 'fault="none", size=4'))
    monkeypatch.setenv("CFCORE_PLUGINS", str(tmp_path / "mine.py"))
    with patch.dict(MODELS):
        tab = (
            visit("evaluate", data=SMALL, models="toppop")
            .set("model", "mine")
            .set("model.size", "8")
        )
        assert lines(tab)["mine (size = 8)"]["y"] == lines(tab)["TopPop"]["y"]
        for page in "tune", "predict", "recommend", "neighbors":
            assert not tab.go(page).app.error
        assert "does not compare items" in tab.text


def test_a_preset_keeps_the_sidebars_model_so_that_its_slider_still_moves_a_curve(visit):
    tab = visit("evaluate", data=SMALL).click("Cremonesi et al. (2010)")
    before = lines(tab)["Item-based kNN"]["y"]
    assert lines(tab.set("model.k", "2"))["Item-based kNN (k = 2)"]["y"] != before


def test_one_click_uses_the_winner_and_leaves_the_line_up_whole(visit):
    tab = visit("evaluate", data=SMALL, models="toppop puresvd:factors=5", model="random")
    assert tab.headline.startswith("PureSVD is the best choice")
    assert tab.click("Use the winner").link["model"] == "puresvd:factors=5"
    assert models(tab) == ["TopPop", "PureSVD", "Random"]
    assert "Use the winner" not in [button.label for button in tab.app.button]
    assert models(tab.set("model", "toppop")) == ["TopPop", "PureSVD", "Random"]


def test_no_rating_is_predicted_until_an_error_is_on_show(visit, monkeypatch):
    predicted = []
    rating_errors = study.rating_errors
    monkeypatch.setattr(
        study, "rating_errors", lambda *args: predicted.append(1) or rating_errors(*args)
    )
    tab = visit("evaluate", data=SMALL, models="toppop").set("model.k", "5")
    assert predicted == []
    expected = api.evaluate(api.load(SMALL), ["item_knn:k=5"]).table()["rmse"][0]
    assert tab.open("All figures").table("RMSE")["RMSE"].max() == pytest.approx(expected)


def test_an_experiment_without_the_sidebars_model_opens_whole_and_says_that_it_joined(visit):
    experiment = api.evaluate(api.load(SMALL), ["toppop", "puresvd"]).experiment()
    saved = replace(experiment, sidebar_model=MODELS.parse("user_knn:k=5")).to_json()
    tab = visit("evaluate", data="toy").upload("Open a saved", ("saved.json", saved.encode()))
    assert models(tab) == ["TopPop", "PureSVD", "User-based kNN"]
    assert tab.link["model"] == "user_knn:k=5"


def test_an_old_link_without_the_sidebars_model_compares_the_same_models(visit):
    tab = visit("evaluate", data=SMALL, models="toppop puresvd:factors=5", with_own="no")
    assert models(tab) == ["TopPop", "PureSVD"]
    assert (tab.link["model"], "with_own" in tab.link) == ("puresvd:factors=5", False)
