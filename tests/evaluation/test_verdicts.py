"""A verdict names its split, and says when it is partial or cannot tell."""

import re

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from tests.helpers import command, command_json
from tests.made_up import shop_log, star_ratings

LOG = shop_log()


def first_screen(evaluation, *view):
    return evaluation.report(*view).partition("<hr>")[0]


def test_a_dated_log_is_tested_in_time_by_the_command_and_by_python(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    loaded = api.load(LOG)
    in_time = api.evaluate(loaded, ["toppop", "ease"], split="time")
    found = command_json("evaluate", tmp_path / "log.csv", "--model=toppop", "--model=ease")
    assert (found["models"], found["metric"]) == (in_time.as_json()["models"], "full_recall")
    assert api.evaluate(loaded, ["toppop", "ease"]).findings() == in_time.findings("full")

    command("split", tmp_path / "log.csv", "--out", tmp_path)
    train, test = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    assert train["time"].max() < test["time"].min()
    assert len(api.split(loaded)[1]) == len(test)

    sweep = {"factors": [2, 4]}
    expected = api.tune(loaded, "puresvd", sweep=sweep, split="time", metric="full_recall")
    assert api.tune(loaded, "puresvd", sweep=sweep).trials == expected.trials


@pytest.mark.parametrize(
    "table", [star_ratings(), LOG.assign(date=LOG["date"].rank(method="dense"))]
)
def test_ratings_and_mere_positions_get_the_random_holdout(table):
    evaluation = api.evaluate(api.load(table), "toppop")
    assert (evaluation.as_json()["split"], evaluation.default_metric) == (
        "a random holdout",
        "recall",
    )


@pytest.mark.parametrize(
    ("split", "name"),
    [
        ("holdout", "a random holdout"),
        ("user_holdout", "a per-user holdout"),
        ("time:at=2024-11-01", "a cut in time at 2024-11-01 UTC"),
        ("leave_last_out", "a leave-last-out split"),
        ("kfold:folds=2", "2-fold cross-validation"),
    ],
)
def test_every_verdict_names_its_split(split, name):
    evaluation = api.evaluate(api.load(LOG), ["toppop", "ease"], split=split)
    assert name in evaluation.findings()[0]
    assert name in re.search("<h1.*</h1>", evaluation.report())[0]
    assert name in evaluation.markdown()


def test_a_list_that_covers_most_items_names_no_winner():
    # Each user has one of four sets of three items.
    rows = [(user, 3 * (user % 4) + offset) for user in range(220) for offset in range(3)]
    loaded = api.load(pd.DataFrame(rows, columns=["user", "item"]))
    evaluation = api.evaluate(loaded, ["toppop", "ease"])
    for text in " ".join(evaluation.findings()), first_screen(evaluation):
        assert "N = 10 is too long" in text
        assert not re.search("Personalization|best choice|clear win| ties? ", text)
    assert evaluation.winner() is None
    assert "**" not in evaluation.markdown()
    assert evaluation.table("full", 1)["recall_all"].tolist() == pytest.approx([0.1, 1.0], abs=0.02)
    assert evaluation.winner(n=1) == "ease"


def test_too_few_negatives_make_a_list_too_long_in_the_sampled_protocol_alone():
    evaluation = api.evaluate(api.load(star_ratings()), ["toppop", "ease"], negatives=10)
    assert "N = 10 is too long" in evaluation.findings("sampled")[0]
    assert not evaluation.comparisons("recall")["clear"].any()
    assert evaluation.winner("full_recall") == "ease"


def test_a_test_of_new_users_alone_names_no_winner_and_the_split_that_can():
    baskets = api.load(LOG.assign(customer=LOG["customer"] + LOG["date"].astype(str)))
    evaluation = api.evaluate(baskets, ["toppop", "trending", "ease"], split="time")
    (sentence,) = evaluation.findings()
    assert "All of the tested customers are new" in sentence
    assert "user_holdout" in sentence
    assert not evaluation.comparisons("full_recall")["clear"].any()
    assert (
        api.evaluate(baskets, ["toppop", "ease:regularization=30"], split="user_holdout").winner()
        != "toppop"
    )


def test_personalization_is_judged_against_the_best_unpersonalized_model():
    # Everyone buys what is in fashion, and a few have bought it early.
    random = np.random.default_rng(0)
    seasons = {"2024-01-10": range(40), "2024-02-10": range(40), "2024-06-01": range(40, 52)}
    rows = [
        (user, item, date)
        for user in range(100)
        for date, items in seasons.items()
        for item in random.choice(items, 2 if date == "2024-06-01" else 8, replace=False)
    ]
    rows += [
        (user, item, "2024-06-05")
        for user in range(100)
        for item in random.choice(range(40, 52), 3)
    ]
    loaded = api.load(pd.DataFrame(rows, columns=["user", "item", "date"]))
    models = ["toppop", "trending", "rp3beta:beta=1"]
    assert "pays" in " ".join(
        api.evaluate(loaded, models[::2], split="time:at=2024-06-03").findings("full")
    )
    found = " ".join(api.evaluate(loaded, models, split="time:at=2024-06-03").findings("full"))
    assert (
        "Personalization does not pay here: no personalized model clearly beats Trending" in found
    )


def test_a_sample_of_users_and_a_failed_model_make_the_result_partial():
    loaded = api.load(star_ratings())
    sampled = api.evaluate(loaded, ["toppop", "ease"], users=50)
    lacking = api.evaluate(loaded, ["toppop", "ease", "buy_again"])
    for evaluation, missing in (
        (sampled, "rests on a random 50 users"),
        (lacking, "lacks Buy again"),
    ):
        assert "Partial result: EASE leads" in first_screen(evaluation)
        assert missing in first_screen(evaluation)
        assert missing in evaluation.findings()[0]
    assert "artial" not in first_screen(api.evaluate(loaded, ["toppop", "ease"]))


def test_runs_repeat_only_what_is_random():
    loaded = api.load(LOG)
    once = api.evaluate(loaded, ["toppop", "ease"], split="time").as_json()
    assert api.evaluate(loaded, ["toppop", "ease"], split="time", runs=3).as_json() == once

    mixed = api.evaluate(loaded, ["ease", "random"], split="time", runs=3)
    found = mixed.as_json()
    assert (found["runs"], found["cases"], found["cold_cases"]) == (
        3,
        once["cases"],
        once["cold_cases"],
    )
    assert mixed.table()["spread_all"].isna().tolist() == [True, False]
    assert (
        mixed.slices("new_users").groupby("model")["cases"].sum().tolist()
        == [once["cases"]["all"]] * 2
    )


def test_the_two_precisions_have_two_names_and_files_say_what_they_hold():
    evaluation = api.evaluate(api.load(star_ratings()), "ease")
    table = evaluation.metric_table("precision")
    assert table["metric"].tolist() == ["list precision@10"]
    point = (
        evaluation.curves("precision")
        .query("protocol == 'full' and segment == 'all' and n == 10")
        .iloc[0]
    )
    assert point["list_precision"] == pytest.approx(table["value_all"][0])
    assert point["case_precision"] == pytest.approx(point["recall"] / 10)
    assert "precision" not in point
    assert r"Case precision (recall \u002f N)" in evaluation.report("precision")


def test_rating_errors_clip_to_the_training_scale():
    train = pd.DataFrame(
        {"user": list("aabbcc"), "item": list("xyxzyz"), "rating": [4, 4, 1, 4, 1, 4]}
    )
    test = pd.DataFrame({"user": list("abc"), "item": list("zyx"), "rating": [5.0, 0.0, 5.0]})
    loaded, model = api.load(train), "item_knn:similarity=cosine"
    predicted = [
        api.predict(loaded, model, user=user, item=item)
        for user, item in test[["user", "item"]].to_numpy()
    ]
    assert any(each.score != each.prediction for each in predicted)
    expected = np.abs([each.prediction for each in predicted] - test["rating"]).mean()
    assert api.evaluate(loaded, model, test=test).table()["mae"][0] == pytest.approx(expected)
