import json
from pathlib import Path

import pandas as pd
import pytest

from cfcore import api
from cfcore.data.filters import Filters
from cfcore.data.reading import ReadOptions
from cfcore.data.recipe import Recipe
from cfcore.errors import InputError
from cfcore.evaluation.experiment import DATA_DIFFERS, Experiment
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.registry import MODELS
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.setup import Setup
from tests.helpers import command, command_json, dataset_of, planted_table, recall_of
from tests.made_up import shop_log, star_ratings

SAMPLE = Path(__file__).parents[1] / "samples" / "experiment-v1.json"
RULES = Rules(head_share=0.5, negatives=20, max_n=7, seed=3)
SETUPS = {
    "named": (Recipe(("synthetic:users=200,items=80,sparsity=0.8",)), None),
    "file": (
        Recipe(
            ("it's.csv",), None, ReadOptions(swap=True, header=True), Filters(min_item_ratings=20)
        ),
        None,
    ),
    "likes and a test file": (Recipe(("it's.csv",), filters=Filters(liked_from=4)), "test.csv"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = dataset_of(planted_table()[0]).to_frame()
    frame.to_csv("it's.csv", index=False)
    frame[::6].to_csv("test.csv", index=False)
    return tmp_path


def saved(setup):
    """An experiment, also written to saved.json, and its evaluation."""
    recipe, test = SETUPS[setup]
    loaded = recipe.load()
    specs = [
        MODELS.parse(text, loaded.data.implicit)
        for text in ("toppop", "user_knn:shrinkage=5,k=all", "ease:binary=true,regularization=50")
    ]
    evaluation = evaluate(Setup.of(loaded, "kfold:folds=2,seed=5", test, RULES), specs)
    Path("saved.json").write_text(evaluation.experiment("full_recall", 4).to_json())
    return evaluation.experiment("full_recall", 4), evaluation


@pytest.mark.parametrize("setup", SETUPS)
def test_run_gives_the_same_numbers_from_any_folder(setup, folder, monkeypatch):
    _, evaluation = saved(setup)
    monkeypatch.chdir(folder.parent)
    expected = evaluation.as_json() | {"data_matches": True, "metric": "full_recall", "n": 4}
    assert command_json("run", folder / "saved.json").items() >= expected.items()


@pytest.mark.parametrize("setup", SETUPS)
def test_the_python_snippet_prints_the_same_table(setup, capsys):
    experiment, evaluation = saved(setup)
    exec(experiment.to_python(), {})
    assert capsys.readouterr().out == evaluation.table("full", 4).to_string() + "\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["it's.csv", "test.csv"])
def test_run_says_when_the_data_differs(name, folder):
    saved("likes and a test file")
    assert DATA_DIFFERS not in command("run", "saved.json").stderr
    original = (folder / name).rename("moved.csv")
    (folder / name).write_text(original.read_text() + "999,1,5\n")
    assert DATA_DIFFERS in command("run", "saved.json").stderr
    assert command_json("run", "saved.json")["data_matches"] is False
    assert command_json(
        "run", "saved.json", "--test" if name == "test.csv" else "--data", original
    )["data_matches"]


def test_spelled_out_settings_outrank_todays_defaults():
    document = json.loads(saved("named")[0].to_json())
    assert set(document["models"][1]["settings"]) == set(MODELS["user_knn"].settings.params())
    document["models"][1]["settings"]["shrinkage"] = 7
    assert (
        Experiment.from_json(json.dumps(document).encode()).models[1].text
        == "user_knn:shrinkage=7,k=all"
    )


def test_an_experiment_stores_what_auto_came_to_and_its_view():
    study = Study(api.load("it's.csv").split("holdout"), RULES)
    results = [study.run(MODELS.parse(text)) for text in ("puresvd", "item_knn", "ease")]
    specs = tuple(result.spec for result in results)
    text = Experiment(
        Recipe(("it's.csv",)),
        "holdout",
        None,
        RULES,
        specs,
        False,
        study.split.digest,
        "full_recall",
        5,
    ).to_json()
    opened = Experiment.from_json(text.encode())
    factors = specs[0].auto["factors"]
    assert specs[0].title == f"PureSVD (auto factors={factors})"
    assert [spec.text for spec in opened.models[:2]] == [
        f"puresvd:factors={factors}",
        "item_knn:shrinkage=100",
    ]
    assert (opened.metric, opened.n, opened.notes(study)) == ("full_recall", 5, [])
    for spec, result in zip(opened.models, results, strict=True):
        assert recall_of(study.run(spec)).tolist() == recall_of(result).tolist()


def test_format_1_keeps_the_settings_that_it_had():
    """The sample was written by release 0.1, whose figures these are."""
    found = command_json("run", SAMPLE.with_name("experiment-v1-defaults.json"))
    assert found["data_matches"]
    assert found["models"][0]["model"] == "item_knn:shrinkage=100,rank_by=score"
    recalls = [model["sampled"]["all"]["recall"][9] for model in found["models"]]
    assert recalls == pytest.approx([0.074096, 0.095691, 0.300288, 0.377605, 0.307491], abs=1e-4)


def test_format_1_says_which_corrections_move_its_figures():
    log = shop_log()
    assert log.duplicated(["customer", "product"]).any()
    log.to_csv("repeats.csv", index=False)
    document = json.loads(SAMPLE.read_text()) | {
        "split": "time:fraction=0.25",
        "models": [{"model": "toppop", "settings": {}}],
    }
    document["data"] |= {
        "sources": ["repeats.csv"],
        "filters": {},
        "implicit": True,
    }
    Path("old.json").write_text(json.dumps(document | {"rules": {}}))
    assert "before repeats are merged" in command("run", "old.json").stderr
    unaffected = command("run", SAMPLE).stderr
    assert "more-rated item" in unaffected
    assert "repeats" not in unaffected
    assert "new users" not in unaffected


def test_a_file_of_format_1_still_runs():
    words = (
        "evaluate movielens-small --min-item-ratings 20 --split user_holdout:seed=1 "
        "--relevant 4.5 --max-n 10"
    )
    models = (
        "--model toppop --model corngbr:k=30 "
        "--model ease:regularization=5000,popularity_penalty=0.25"
    )
    assert command_json("run", SAMPLE) == command_json(*words.split(), *models.split()) | {
        "data_matches": True
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "Update CF Lab"),
        ({"format": "other"}, "no CF Lab experiment"),
        ({"data": {"sources": "toy"}}, "no CF Lab experiment"),
        ({"split": None}, "'split' is missing or wrong"),
        ({"rules": {"colour": 1}}, "colour"),
        ({"rules": {"max_n": -1}}, "max_n"),
        ({"models": []}, "models"),
        ({"models": ["toppop"]}, "no CF Lab experiment"),
        ({"models": [{"model": "ease", "settings": {"binary": [1]}}]}, "binary"),
    ],
)
def test_a_damaged_file_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Experiment.from_json(json.dumps(json.loads(SAMPLE.read_text()) | change).encode())


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"null", b"\xff\xfe\x00", b"[" * 100_000], ids=range(5)
)
def test_other_files_are_refused(content):
    with pytest.raises(InputError, match="no CF Lab experiment"):
        Experiment.from_json(content)


def test_format_2_keeps_its_figures_and_needs_no_note_where_no_correction_applies():
    """The sample was written by release 0.2, whose figures these are."""
    sample = SAMPLE.with_name("experiment-v2.json")
    found = command_json("run", sample)
    assert (found["data_matches"], found["metric"], found["n"], found["runs"]) == (
        True,
        "ndcg",
        5,
        2,
    )
    recalls = [model["sampled"]["all"]["recall"][9] for model in found["models"]]
    assert recalls == pytest.approx([0.177222, 0.254152, 0.38163], abs=1e-6)
    assert command("run", sample).stderr == ""


@pytest.mark.parametrize(
    ("table", "change", "note"),
    [
        (shop_log(), {"split": "leave_last_out:seed=7"}, "whole last moment"),
        (shop_log(), {"split": "time:fraction=0.1,at=none"}, "popular at the cut"),
        (
            shop_log(),
            {"split": "time:fraction=0.1,at=none", "rules": {"runs": 3}},
            "only what is random",
        ),
        (
            star_ratings().assign(rating=lambda rows: rows["rating"].mask(rows.index == 0, 44)),
            {},
            "1 stray rating",
        ),
    ],
)
def test_format_2_says_which_corrections_move_its_figures(table, change, note):
    table.to_csv("data.csv", index=False)
    document = json.loads(SAMPLE.with_name("experiment-v2.json").read_text())
    document["data"] |= {"sources": ["data.csv"], "filters": {}, "implicit": "rating" not in table}
    models = [{"model": "toppop", "settings": {}}]
    Path("old.json").write_text(json.dumps(document | {"rules": {}, "models": models} | change))
    done = command("run", "old.json")
    assert (done.exit_code, "saved by CF Lab 0.2" in done.stderr, note in done.stderr) == (
        0,
        True,
        True,
    )


@pytest.mark.parametrize("at", ["2024-11-01", "2024-10-31T15:00"])
def test_a_cut_of_format_2_stays_in_utc(at):
    log = shop_log().assign(date=lambda log: log["date"].dt.tz_localize("Asia/Seoul"))
    document = json.loads(SAMPLE.with_name("experiment-v2.json").read_text()) | {
        "split": f"time:fraction=0.1,at={at}"
    }
    split = api.load(log).split(Experiment.from_json(json.dumps(document).encode()).split)
    assert split.cut == f"{pd.Timestamp(at, tz='UTC').tz_convert('Asia/Seoul'):%F %R}".removesuffix(
        " 00:00"
    )


def test_json_with_a_wrong_value_is_not_called_something_else():
    saved = json.loads((Path(__file__).parents[1] / "samples" / "experiment-v2.json").read_text())
    saved["view"]["n"] = "x"
    with pytest.raises(InputError, match="a part has the wrong form"):
        Experiment.from_json(json.dumps(saved).encode())
    with pytest.raises(InputError, match="it is not JSON"):
        Experiment.from_json(b"user,item")
