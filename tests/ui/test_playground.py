"""Every step of Playground's slider is what Evaluate, Neighbors and Recommend show for it."""

import json
from unittest.mock import patch

import pytest

from cfcore import api
from cfcore.models.linear.ease import Ease
from cfcore.models.registry import MODELS
from cfcore.ui.framework import preparation
from tests.helpers import GENERAL_MODELS, FakeClock
from tests.made_up import shop_log
from tests.reporting.test_charts import lines_by_panel
from tests.ui.test_evaluate import SMALL, csv


def prepared_view(tab, value):
    """The view of a step, as the browser would be given it."""
    token = tab.live["address"].removeprefix("prepared/")
    job = preparation._offers[token].job(value)
    while not job.wait(1):
        pass
    return preparation._state_of(job)["result"]


def values(tab):
    return [step["value"] for step in tab.live["slider"]["steps"]]


def own_curves(figure):
    """The heights of the sidebar model's curve, in each panel."""
    lines = (trace for trace in figure["data"] if "name" in trace)
    return [line["y"] for line in lines if line["legendgroup"] == "current"]


def ids(part):
    return [row["id"] for row in part["rows"]]


@pytest.mark.parametrize(
    "link",
    [
        {"model": "item_knn"},
        {"model": "user_knn:similarity=cosine", "protocol": "full", "head_share": "0.5"},
        {"model": "puresvd", "split": "user_holdout"},
        {"model": "item_knn:k=7", "slider": "shrinkage"},
    ],
)
def test_every_step_equals_the_other_pages(visit, link):
    link = link | {"data": SMALL, "user": "5", "item": "9", "models": "toppop"}
    tab = visit("playground", **link)
    loaded = api.load(SMALL)
    setting = tab.live["slider"]["setting"]
    subject = {"user": "5"} if tab.live["kind"] == "user" else {"item": "9"}
    assert len(values(tab)) >= 8
    for value in values(tab):
        view = prepared_view(tab, value)
        spec = MODELS.parse(link["model"]).with_values({setting: value})
        assert MODELS.parse(view["spec"]).settings == spec.settings

        _, *head_and_tail = own_curves(visit("evaluate", **link | {"model": spec.text}).charts[0])
        assert own_curves(json.loads(view["figures"]["recall"])) == head_and_tail
        count = min(5, spec.settings.capabilities.neighbor_count or 5)
        neighbors = api.neighbors(loaded, spec.text, **subject).head(count)
        assert ids(view["neighbors"]) == neighbors["id"].tolist()
        weights = [row["figure"] for row in view["neighbors"]["rows"]]
        assert weights == [f"{weight:.3f}" for weight in neighbors["similarity"]]
        assert ids(view["list"]) == api.recommend(loaded, spec.text, user="5")["id"][:5].tolist()


def test_the_finding_states_the_recalls_of_the_curves(visit):
    view = visit("playground").live["view"]
    table = api.evaluate(api.load("movielens-small"), ["item_knn", "toppop"]).table()
    head, popular_head = table["recall_head"]
    tail, popular_tail = table["recall_tail"]
    assert f"(k = 40) gets {head:.0%} of" in view["finding"]
    assert f"and {tail:.0%} from the long tail" in view["finding"]
    assert f"(TopPop) gets {popular_head:.0%} and {popular_tail:.1%}." in view["finding"]


def test_precision_is_that_of_evaluate(visit):
    view = visit("playground", data=SMALL, curves="precision").live["view"]
    _, *head_and_tail = own_curves(visit("evaluate", data=SMALL, plot="precision").charts[0])
    assert own_curves(json.loads(view["figures"]["precision"])) == head_and_tail


def test_a_release_keeps_the_prepared_steps_and_another_setting_does_not(visit):
    tab = visit("playground", data=SMALL)
    address = tab.live["address"]
    tab.app.session_state["session"].choices["model"] = "item_knn:k=5"
    assert (tab.run().live["value"], tab.live["address"]) == ("5", address)
    assert tab.set("model.similarity", "cosine").live["address"] != address


def test_the_slider_takes_its_setting_out_of_the_sidebar(visit):
    tab = visit("playground", data=SMALL)
    assert (tab.has("model.k"), tab.shows("model.shrinkage")) == (False, True)
    tab.set("slider", "shrinkage")
    assert (tab.shows("model.k"), tab.has("model.shrinkage")) == (True, False)


@pytest.mark.parametrize("model", GENERAL_MODELS)
def test_every_model_has_curves_and_a_list(visit, model):
    tab = visit("playground", data=SMALL, model=model)
    view = tab.live["view"]
    assert not tab.app.error
    assert (len(own_curves(json.loads(view["figures"]["recall"]))), len(view["list"]["rows"])) == (
        2,
        5,
    )
    assert view["neighbors"]["rows"] or "does not compare" in view["neighbors"]["note"]


def test_the_toy_table_has_neighbors_and_a_list_and_says_why_it_has_no_curves(visit):
    tab = visit("playground", data="toy", model="user_knn:similarity=msd", user="Ann")
    view = tab.live["view"]
    assert view["figures"] is None
    assert "this split has" in view["untested"]
    assert ids(view["neighbors"]) == ["Cleo", "Ben", "Dev"]
    assert ids(prepared_view(tab, "1")["neighbors"]) == ["Cleo"]
    assert view["finding"].endswith("puts Dune first.")


def test_a_shops_log_is_tested_in_time_and_has_scores_instead_of_stars(visit):
    tab = visit("playground").upload("Ratings", csv(shop_log(), "log.csv"))
    view = tab.live["view"]
    assert "hidden purchases" in view["finding"]
    assert all(row["figure"].startswith("score ") for row in view["list"]["rows"])
    _, *head_and_tail = own_curves(tab.go("evaluate").charts[0])
    assert own_curves(json.loads(view["figures"]["recall"])) == head_and_tail


def test_a_plug_in_slides_along_its_own_steps(visit, request):
    with patch.dict(MODELS):
        api.load_plugin(request.config.rootpath / "examples" / "nmf.py")
        tab = visit("playground", data=SMALL, model="nmf")
        first, second = (prepared_view(tab, value) for value in values(tab)[:2])
        assert first["recall"] != second["recall"]


def test_large_data_gets_a_sample_and_fewer_steps_and_says_so(visit, monkeypatch):
    FakeClock(monkeypatch, counts_as_large=True)
    data = "synthetic:users=9000,items=100,sparsity=0.8"
    tab = visit("playground", data=data, relevant="4")
    assert values(tab) == ["1", "5", "30", "40", "75", "500"]
    assert "this page tests 1,000 users, at fewer steps" in tab.text
    _, *head_and_tail = own_curves(tab.follow("Compare more models").charts[0])
    assert own_curves(json.loads(tab.live["view"]["figures"]["recall"])) == head_and_tail


def test_a_long_fit_waits_for_a_click_and_is_never_started_in_the_background(visit, monkeypatch):
    monkeypatch.setattr(Ease, "fit_seconds", lambda *_: 120)
    tab = visit("playground", data=f"{SMALL},seed=31", model="ease:regularization=100")
    panels = lines_by_panel(json.loads(tab.live["view"]["figures"]["recall"]))
    assert list(panels[0]) == ["TopPop", "PureSVD"]
    assert tab.click("Fit it").live["view"]["recall"]
    with pytest.raises(KeyError, match="result"):
        prepared_view(tab, "300")


def test_auto_stands_at_the_tested_count_and_the_lists_name_their_own(visit):
    loaded = api.load("movielens-small")
    tested = api.evaluate(loaded, ["puresvd"]).results[0].spec.auto["factors"]
    on_all_data = MODELS.parse("puresvd").settings.auto_values(loaded.data)["factors"]
    assert tested != on_all_data
    live = visit("playground", model="puresvd").live
    assert {"value": "auto", "caption": f"{tested} (auto)"} in live["slider"]["steps"]
    assert f"factors = {on_all_data} (auto)" in live["view"]["list"]["note"]
