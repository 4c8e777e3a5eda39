"""Relations between features that must hold on any data. Each is tried on several seeded tables."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore import api
from cfcore.data.profiles import write_profile
from tests.helpers import GENERAL_MODELS, command, command_json
from tests.made_up import TABLES, shop_log, star_ratings

SPLITS = ["holdout", "user_holdout", "time:fraction=0.2", "leave_last_out"]
SEEDS = [0, 1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*words):
    done = command(*words)
    assert done.exit_code == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("length", [10, 55])
@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_model_ties_with_its_own_exported_lists(seed, kind, split, length):
    model = ["ease:regularization=50", "puresvd:factors=4"][seed]
    TABLES[kind](seed).to_csv("data.csv", index=False)
    run("split", "data.csv", "--split", split, "--out", "split")
    Path("lists.csv").write_text(
        run("recommend", "split/train.csv", "--model", model, "--all", "-n", length)
    )

    evaluation = api.evaluate(
        api.load("data.csv"), [model], split=split, lists={"exported": "lists.csv"}
    )
    for metric in "full_recall", "ndcg":
        comparisons = evaluation.comparisons(metric)
        assert comparisons["lead"].abs().max() < 1e-6
        assert not comparisons["clear"].any()
    assert "ties with" in " ".join(evaluation.findings())
    assert evaluation.warnings == []


def default_recalls(frame):
    return api.evaluate(api.load(frame), GENERAL_MODELS).table("full")["recall_all"]


@pytest.mark.slow
@pytest.mark.parametrize("stray", [7, 10, 44, 1e6, -5])
@pytest.mark.parametrize("seed", SEEDS)
def test_one_stray_row_moves_no_default_models_recall(seed, stray):
    clean = star_ratings(seed, users=400)
    with_stray = pd.concat([clean, clean[:1].assign(user=seed + 5, item=999, rating=stray)])
    assert default_recalls(with_stray).tolist() == default_recalls(clean).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("slip", [0, 6])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_slip_too_near_to_be_a_stray_hardly_moves_any_recall(seed, slip):
    clean = star_ratings(seed, users=400)
    mistyped = clean.assign(rating=clean["rating"].mask(clean.index == 17, slip))
    assert (default_recalls(mistyped) - default_recalls(clean)).abs().max() < 0.05


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_written_split_gives_the_figures_of_the_split_itself(seed, kind, split):
    frame = TABLES[kind](seed)
    user, item = frame.columns[:2]
    frame[user] = "@" + frame[user].astype(str)
    frame[item] = "-" + frame[item].astype(str) + "a"
    frame["date"] = frame["date"].dt.tz_localize(["UTC", "Asia/Seoul"][seed])
    frame.to_csv("data.csv", index=False)
    run("split", "data.csv", "--split", split, "--out", "split")

    models = [
        "--model=toppop",
        "--model=item_knn",
        "--model=ials:confidence=counts,epochs=3",
        "--model=trending",
    ]
    if kind == "shop" and split in ("time:fraction=0.2", "leave_last_out"):
        models += ["--repeats=include", "--model=buy_again"]
    direct = command_json("evaluate", "data.csv", "--split", split, *models)
    read_back = command_json("evaluate", "split/train.csv", "--test", "split/test.csv", *models)
    for key in "models", "cases", "cold_cases", "cut", "metric", "comparisons":
        assert read_back[key] == direct[key], key


AWKWARD_IDS = st.lists(
    st.from_regex(r"'{0,2}[=+\-@]?[a-c1]{1,2}", fullmatch=True), min_size=3, max_size=8, unique=True
)


def table_with(ids):
    """Every id is a user and an item."""
    rows = [
        (user, item, 1 + (at + to) % 5)
        for at, user in enumerate(ids)
        for to, item in enumerate(ids)
        if at != to
    ]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


@given(AWKWARD_IDS)
def test_any_ids_read_back_from_a_split_and_a_profile(tmp_path_factory, ids):
    folder = tmp_path_factory.mktemp("ids")
    # The plain formula shows that this table is not one with protecting apostrophes.
    table_with([*ids, "=plain"]).to_csv(folder / "data.csv", index=False)
    loaded = api.load(folder / "data.csv")
    assert set(loaded.data.items.ids) == {*ids, "=plain"}

    run("split", folder / "data.csv", "--split", "holdout:fraction=0.4", "--out", folder / "split")
    for name, part in zip(
        ["train.csv", "test.csv"], api.split(loaded, "holdout:fraction=0.4"), strict=True
    ):
        read_back = api.load(folder / "split" / name).data.to_frame()
        assert sorted(read_back.itertuples(index=False)) == sorted(part.itertuples(index=False))

    ratings = dict.fromkeys(ids, 4.0)
    (folder / "profile.csv").write_text(write_profile(ratings, loaded.data), newline="")
    assert api.load_profile(folder / "profile.csv", loaded).ratings == ratings


@pytest.mark.parametrize("saved", ["e.json", "out/e.json", "out/deeper/e.json", "in/e.json"])
def test_a_saved_experiment_runs_from_any_folder(folder, monkeypatch, saved):
    for name in "in", "out/deeper", "elsewhere":
        Path(name).mkdir(parents=True)
    shop_log().to_csv("in/data.csv", index=False)
    Path("in/titles.csv").write_text("product,title\np1,One\np2,Two\n")
    run("split", "in/data.csv", "--out", "in/split")
    Path("in/lists.csv").write_text(
        run("recommend", "in/split/train.csv", "--model", "toppop", "--all")
    )
    words = (
        "in/split/train.csv --items in/titles.csv --test in/split/test.csv "
        "--lists live=in/lists.csv --model rp3beta"
    )
    first = command_json("evaluate", *words.split(), "--save", saved)
    monkeypatch.chdir("elsewhere")
    assert command_json("run", folder / saved) == first | {"data_matches": True}
