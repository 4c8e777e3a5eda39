import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError
from tests.helpers import command, command_json, dataset_of, planted_table
from tests.made_up import shop_log

MODEL = "puresvd:factors=3"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = dataset_of(planted_table(300, 150)[0]).to_frame()
    frame.assign(item="=" + frame["item"]).to_csv(
        "ratings.csv", index=False
    )  # Exports put an apostrophe before these.
    return tmp_path


def everyones(loaded, model=MODEL, **rules):
    return pd.concat(api.recommend_all(loaded, model, **rules))


@pytest.mark.parametrize("model", [MODEL, "item_knn"])
def test_a_models_exported_lists_get_its_figures(folder, model):
    command("split", "ratings.csv", "--out", "split")
    (folder / "lists.csv").write_text(
        command("recommend", "split/train.csv", "--model", model, "--all", "-n", 60).stdout
    )
    own, lists = command_json(
        "evaluate", "ratings.csv", "--model", model, "--lists", "Mine=lists.csv"
    )["models"]
    assert (lists["model"], lists["sampled"], lists["rmse"]) == ("Mine", None, None)
    assert lists["full"] == own["full"]
    assert lists["lists"] == own["lists"]


def test_by_hand():
    train = pd.DataFrame({"user": list("aabcd"), "item": list("xyzvw")})
    test = pd.DataFrame({"user": list("aabc"), "item": list("zwxy")})
    lists = pd.DataFrame(
        [
            ("a", "x", 9),
            ("a", "v", 8),
            ("a", "z", 7),
            ("b", "gone", 5),
            ("b", "x", 1),
            ("ghost", "x", 1),
        ],
        columns=["CustomerID", "SKU", "Score"],
    )
    evaluation = api.evaluate(
        api.load(train), ["toppop"], test=test, lists={"mine": lists}, max_n=5
    )
    found = evaluation.as_json()["models"][1]
    # a has x already, so z comes second and w never. b hits at once, and c has no list.
    assert found["full"]["all"]["recall"] == [0.25, 0.5, 0.5, None, None]
    assert found["lists"]["mrr"][:3] == pytest.approx([1 / 3, 0.5, 0.5])
    assert "3 tested users, 1 have no list" in found["notes"][0]
    assert "1 of users and 1 of items" in found["notes"][0]
    assert evaluation.table("full", 4)["recall_all"].isna().tolist() == [False, True]


def test_lists_that_have_seen_the_test_are_warned_of():
    loaded = api.load("ratings.csv")
    train, test = api.split(loaded)
    honest = everyones(api.load(train))
    leaky = pd.concat([test[::2].assign(rank=0), honest])[["user", "item", "rank"]]
    lists = {"honest": honest, "leaky": leaky, "hidden": everyones(loaded)}
    too_good, no_hit = api.evaluate(loaded, ["toppop"], lists=lists).warnings
    assert too_good.startswith(
        "The lists of leaky look as if they came from another split. They are so good"
    )
    assert no_hit.startswith(
        "The lists of hidden look as if they came from another split. They hold hardly any"
    )


def test_an_experiment_keeps_its_lists():
    everyones(api.load(api.split(api.load("ratings.csv"))[0])).to_csv("lists.csv", index=False)
    first = command_json(
        "evaluate", "ratings.csv", "--model=toppop", "--lists=live=lists.csv", "--save=saved.json"
    )
    assert command_json("run", "saved.json") == first | {"data_matches": True}
    assert "live clearly beats TopPop" in command("run", "saved.json").stdout


@pytest.mark.parametrize("rules", [{"split": "kfold"}, {"runs": 2}, {"sampling": "drawn"}])
def test_lists_cost_their_own_row_where_they_cannot_be_tested(rules):
    loaded = api.load("ratings.csv")
    evaluation = api.evaluate(loaded, ["toppop"], lists={"mine": everyones(loaded)}, **rules)
    assert (len(evaluation.results), evaluation.problems[0][:12]) == (1, "mine: Lists ")


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame({"user": [0], "item": ["=1"]}), "either rank or score"),
        (pd.DataFrame({"user": [0], "item": ["=1"], "rank": ["first"]}), "'first'"),
        (pd.DataFrame({"user": [], "item": [], "rank": []}), "no lists"),
    ],
)
def test_a_file_that_holds_no_lists_is_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        api.evaluate(api.load("ratings.csv"), ["toppop"], lists={"mine": frame})


def test_lists_with_other_ids_are_no_contestant():
    lists = pd.DataFrame({"user": np.arange(3), "item": "other", "rank": 1})
    assert (
        "No row of"
        in api.evaluate(api.load("ratings.csv"), ["toppop"], lists={"mine": lists}).problems[0]
    )


def lists_from(log, split, model="ease:regularization=30"):
    return everyones(api.load(api.split(api.load(log), split)[0]), model)


@pytest.mark.parametrize(
    ("made_with", "sign"),
    [
        (None, "hardly any held-out items"),
        ("time:at=2024-12-15", "with no training event"),
        ("time:at=2024-09-01", "as after an earlier cut"),
    ],
)
def test_lists_from_another_cut_get_a_warning_beside_the_verdict(made_with, sign):
    log = shop_log(customers=400)
    lists = (
        lists_from(log, made_with)
        if made_with
        else everyones(api.load(log), "ease:regularization=30")
    )
    evaluation = api.evaluate(
        api.load(log), ["toppop"], split="time:at=2024-10-15", lists={"live": lists}
    )
    assert sign in evaluation.findings()[-1]
    assert sign in evaluation.report().partition("<hr>")[0]


def test_lists_from_another_seed_get_a_warning():
    log = shop_log(customers=400)
    lists = {"live": lists_from(log, "holdout:seed=1")}
    assert (
        "hardly any"
        in api.evaluate(api.load(log), ["toppop"], split="holdout", lists=lists).warnings[0]
    )


def test_the_verdict_counts_the_known_users_without_a_list():
    loaded = api.load("ratings.csv")
    train, test = api.split(loaded)
    unlisted = test.query("rating == 5")["user"].unique()[:7]
    lists = everyones(api.load(train[~train["user"].isin(unlisted)]))
    assert "live has no list for 7 known users" in " ".join(
        api.evaluate(loaded, MODEL, lists={"live": lists}).findings()
    )


def test_two_systems_in_one_file_are_two_entries():
    train, test, lists = [], [], []
    for user in range(40):
        items = [f"i{(user + step) % 40}" for step in range(25)]
        train += [(f"u{user}", item) for item in items[:5]]
        test.append((f"u{user}", items[5]))
        for system, listed in ("new", items[5:15]), ("old", items[15:]):
            lists += [(system, f"u{user}", rank, item) for rank, item in enumerate(listed, 1)]
    pd.DataFrame(train, columns=["user", "item"]).to_csv("train.csv", index=False)
    pd.DataFrame(test, columns=["user", "item"]).to_csv("test.csv", index=False)
    pd.DataFrame(lists, columns=["Algorithm", "user", "rank", "item"]).to_csv(
        "lists.csv", index=False
    )
    words = "train.csv", "--test", "test.csv", "--lists", "live=lists.csv", "-n", 5
    found = command_json("evaluate", *words, "--model=toppop", "--save=saved.json")
    hit_rates = {entry["model"]: entry["lists"]["hit_rate"][4] for entry in found["models"][1:]}
    assert hit_rates == {"live (new)": 1, "live (old)": 0}
    assert command_json("run", "saved.json")["models"] == found["models"]


def test_a_column_of_any_name_parts_systems_whose_ranks_collide():
    loaded = api.load("ratings.csv")
    train = api.load(api.split(loaded)[0])
    both = pd.concat([everyones(train).assign(arm="A"), everyones(train, "toppop").assign(arm="B")])
    one = everyones(train).assign(shelf=lambda lists: lists["rank"] % 2)
    names = (
        api.evaluate(loaded, "toppop", lists={"both": both, "one": one}).table()["model"].tolist()
    )
    assert names == ["toppop", "both (A)", "both (B)", "one"]


def test_short_lists_of_the_better_model_win_and_tie_with_its_long_ones():
    loaded, split = api.load("ratings.csv"), "user_holdout:fraction=0.5"
    train = api.load(api.split(loaded, split)[0])
    lists = {"short": everyones(train, n=10), "long": everyones(train, n=80)}
    evaluation = api.evaluate(loaded, "puresvd:factors=2", split=split, lists=lists)
    recalls = evaluation.table("full").set_index("model")["recall_all"]
    assert recalls["short"] < recalls["puresvd:factors=2"] < recalls["long"]
    assert evaluation.headline().startswith("short ties with long by full recall@10 in lists of 10")
    assert evaluation.winner() == "short"


def test_lists_that_end_before_n_make_the_verdict_partial():
    loaded = api.load("ratings.csv")
    evaluation = api.evaluate(
        loaded, MODEL, lists={"live": everyones(api.load(api.split(loaded)[0]), n=5)}
    )
    assert (
        evaluation.findings()[0] == "This partial result lacks live (its lists end before N = 10)."
    )
    assert "ties with" in evaluation.headline(n=5)


def test_a_column_that_only_says_where_a_row_came_from_parts_nothing():
    loaded = api.load("ratings.csv")
    lists = everyones(api.load(api.split(loaded)[0]))
    by_user = lists.assign(model=np.where(lists["user"] < "15", "fallback", "als"))
    by_rank = lists.assign(method=np.where(lists["rank"] > 7, "backfill", "als"))
    table = api.evaluate(loaded, "toppop", lists={"a": by_user, "b": by_rank}).table()
    assert table["model"].tolist() == ["toppop", "a", "b"]
