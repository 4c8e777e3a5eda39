import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cfcore.data.reading import ReadOptions
from cfcore.workflows import recommend
from tests import oracles
from tests.helpers import (
    assert_best_first,
    command,
    command_json,
    dataset_of,
    planted_table,
    python,
)

TABLE = planted_table()[0]
PAPER = (
    "movieavg toppop corngbr nncosngbr nncosngbr_raw "
    "puresvd:factors=50 puresvd:factors=150 svdpp asysvd"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset_of(TABLE).to_frame().to_csv("ratings.csv", index=False)
    return tmp_path


def run(line):
    return command(*line.split())


def run_json(line):
    return command_json(*line.split())


def test_inspect(folder):
    (folder / "few.csv").write_text("user,item,rating\na,x,2\na,x,5\nb,x,4\nb,y,0\n")
    facts = run_json("inspect few.csv --left-out out.csv")
    expected = {"users": 2, "items": 2, "ratings": 3, "scale": [0, 5], "mean": 3, "sparsity": 0.25}
    assert facts.items() >= (expected | {"implicit": False, "head_items": 1}).items()
    assert list(facts["dropped"].values()) == [1]
    assert len((folder / "out.csv").read_text().splitlines()) == 2
    done = run("inspect few.csv")
    assert "25.00%" in done.stdout
    assert "Merged 1" in done.stderr


@pytest.mark.parametrize(
    ("broken_lines", "named"), [(4, "2, 3, 4, 5"), (11, "2, 3, 4, 5, 6, 7, 8, 9, 10, 11, …")]
)
def test_a_note_on_left_out_cells_trails_off_only_before_further_lines(folder, broken_lines, named):
    lines = ["user," + ",".join(f"film {item}" for item in range(12))]
    for user in range(60):
        cells = [str(1 + (user + item) % 5) for item in range(12)]
        if user < broken_lines:
            cells[user % 4 :: 4] = ["superb"] * 3
        lines.append(",".join([f"u{user}", *cells]))
    (folder / "wide.csv").write_text("\n".join(lines))
    expected = f"Left out {3 * broken_lines} as unreadable (line {named})."
    assert expected in run("inspect wide.csv").stderr


def test_every_reading_option_has_a_flag():
    flags = run("inspect --help").stdout
    for name in vars(ReadOptions()):
        assert f"--{name.replace('_', '-')}" in flags


def test_reading_options_and_filters_reach_the_data(folder):
    (folder / "odd.txt").write_text("5|a|x\n4|a|y\n1|a|z\n5|b|x\n")
    line = (
        "inspect odd.txt --no-header --separator | "
        "--rating-column 1 --user-column 2 --item-column 3"
    )
    facts = run_json(f"{line} --swap --liked-from 4 --min-item-ratings 2")
    assert [facts[key] for key in ("users", "items", "ratings", "implicit")] == [2, 1, 2, True]


@pytest.mark.parametrize("kind", ["user", "item"])
def test_neighbors(kind):
    weights, overlap = oracles.weights(TABLE, kind, "cosine", 100)
    found = run_json(f"neighbors ratings.csv --model {kind}_knn:similarity=cosine --{kind} 7 -n 3")[
        "neighbors"
    ]
    assert [[each[key] for key in ("id", "label", "similarity", "overlap")] for each in found] == [
        [str(other), str(other), pytest.approx(weights[7, other]), overlap[7, other]]
        for other in oracles.top_n(weights[7], weights[7] <= 0, 3)
    ]


@pytest.mark.parametrize(
    ("model", "rates"), [("user_knn", True), ("svdpp", True), ("ease:popularity_penalty=1", False)]
)
def test_predict(model, rates):
    line = f"predict toy --model {model} --user Ann --item Dune"
    found = run_json(line)
    assert sum(term["value"] for term in found["terms"]) == pytest.approx(found["score"])
    assert found["prediction"] == (min(found["score"], 5) if rates else None)
    assert found["fallback"] is None
    table = run(line).stdout
    assert all(term["label"] in table for term in found["terms"])
    assert (f"Score {found['score']:.4f}" in table, "predicted rating" in table) == (True, rates)


def test_a_fallback_is_shown():
    line = "predict toy --model user_knn:min_neighbors=9 --user Ann --item Dune"
    assert run_json(line)["fallback"] in run(line).stdout


def test_recommend():
    scores = oracles.ease(TABLE, 50)[7]
    line = "recommend ratings.csv --model ease:regularization=50 --user 7 -n 4"
    best = oracles.top_n(scores, TABLE[7] > 0, 4)
    assert [
        [each[key] for key in ("id", "label", "score")] for each in run_json(line)["items"]
    ] == [[str(item), str(item), pytest.approx(scores[item], 1e-4)] for item in best]
    assert [int(row.split()[0]) for row in run(line).stdout.splitlines()[2:]] == best


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("neighbors toy --model ease --all items", "--json"),
        ("recommend toy --model toppop --all", "--json"),
        ("recommend toy --model toppop --all", "--head-share 0.5"),
        ("predict toy --model ease --user Ann --item Dune", "--repeats include"),
        ("evaluate ratings.csv --model toppop", "--test-scale convert"),
        ("tune ratings.csv --model ease --sweep regularization=1,9", "--trials 1"),
        ("tune ratings.csv --model ease --sweep regularization=1,9", "--seconds 0.001"),
    ],
)
def test_an_option_without_effect_gets_a_note(line, option):
    plain = run(line)
    done = run(f"{line} {option}")
    assert (done.exit_code, done.stdout) == (0, plain.stdout)
    assert f"{option.split()[0]} has no effect" in done.stderr
    assert "no effect" not in plain.stderr


@pytest.mark.parametrize(
    "line",
    [
        "recommend toy --model toppop --all --tail-only --head-share 0.5",
        "recommend toy --model toppop --user Ann --head-share 0.5 --json",
        "predict toy --model blend --user Ann --item Dune --repeats include",
        "tune ratings.csv --model ease --search regularization --trials 2 --seconds 60",
    ],
)
def test_an_option_with_an_effect_gets_no_note(line):
    done = run(line)
    assert done.exit_code == 0
    assert "no effect" not in done.stderr


def test_everyones_lists_stream_as_one_csv(monkeypatch):
    monkeypatch.setattr(recommend, "_USERS_PER_CHUNK", 50)
    rows = csv.DictReader(
        io.StringIO(run("recommend ratings.csv --model toppop --all -n 2").stdout)
    )
    lists = np.array([(row["user"], row["rank"], row["item"]) for row in rows], int).reshape(
        len(TABLE), 2, 3
    )
    popularity = oracles.toppop(TABLE)[0]
    for user, listed in enumerate(lists):
        assert listed[:, :2].tolist() == [[user, 1], [user, 2]]
        assert_best_first(listed[:, 2], popularity, TABLE[user] > 0, popularity, 2)


@pytest.mark.slow
def test_a_profile_from_letterboxd(folder):
    (folder / "mine.csv").write_text(
        "Date,Name,Year,Rating\n2024-01-01,The Matrix,1999,5\n2024-01-02,Zzyzx,2031,3\n"
    )
    found = run_json("recommend movielens-small --model puresvd --profile mine.csv")
    assert (found["profile"], found["unmatched"]) == ({"2571": 5}, ["Zzyzx (2031)"])
    assert len({item["id"] for item in found["items"]} - {"2571"}) == 10


def test_users_text_stays_text(folder):
    titles = {"x": "=1+1", "y": "[bold]M*A*S*H[/] :smile:", "z": "a\x1b[2Jb"}
    rows = [*(f"@b,{item},4,{title}" for item, title in titles.items()), "c,x,4,=1+1"]
    (folder / "odd.csv").write_text(
        "\n".join(["user,item,rating,title", "=a,w,5," + "W" * 50, *rows])
    )
    listed = list(csv.reader(io.StringIO(run("recommend odd.csv --model toppop --all").stdout)))
    assert listed[1][:4] == ["'=a", "1", "x", "'=1+1"]
    table = run("recommend odd.csv --model toppop --user =a").stdout
    assert titles["y"] in table
    assert "\x1b" not in table
    assert run_json("recommend odd.csv --model toppop --user =a")["items"][0]["label"] == "=1+1"


def test_evaluate_runs_the_papers_lineup():
    found = run_json("evaluate ratings.csv")
    assert [model["model"] for model in found["models"]] == PAPER.split()
    assert found["cases"]["all"] == found["cases"]["head"] + found["cases"]["tail"]
    assert 0 < found["head_items"] <= 20
    for model in found["models"]:
        rates = model["model"] in ("movieavg", "corngbr", "svdpp", "asysvd")
        assert (model["rmse"] is not None, model["mae"] is not None) == (rates, rates)
        assert [len(model["lists"][name]) for name in ("ndcg", "precision", "recall")] == [20] * 3
        for curve in (
            model[protocol][segment]
            for protocol in ("sampled", "full")
            for segment in found["cases"]
        ):
            np.testing.assert_allclose(
                np.arange(1, 21) * curve["precision"], curve["recall"], atol=1e-6
            )


def test_evaluate_takes_its_rules(folder):
    (folder / "test.csv").write_text("user,item,rating\n0,0,4\n1,1,5\n2,2,3\n")
    rules = "--relevant 4 --head-share 0 --negatives 2 --sampling drawn --max-n 3"
    found = run_json(f"evaluate ratings.csv --model toppop --test test.csv {rules}")
    (model,) = found["models"]
    assert (found["head_items"], found["cases"]) == (0, {"all": 2, "head": 0, "tail": 2})
    assert model["full"] is model["lists"] is model["sampled"]["head"] is None
    assert model["sampled"]["all"]["recall"][2:] == [1]


def test_the_tables_name_their_protocol_and_match_the_json():
    line = "evaluate ratings.csv --model toppop --model movieavg --negatives 15 --head-share 0"
    _, sampled, full, _ = run(line).stdout.split("\n\n")
    model = run_json(line)["models"][1]
    for protocol, table in ("sampled", sampled), ("full", full):
        assert f"{protocol} protocol" in table.splitlines()[0]
        cells = table.splitlines()[-1].split()
        assert cells[:2] == ["movieavg", f"{model[protocol]['all']['recall'][9]:.4f}"]
        assert (cells[4], cells[6]) == ("n/a", f"{model['rmse']:.4f}")


def test_an_evaluation_without_cases_says_so():
    line = "evaluate ratings.csv --model item_knn --relevant 9"
    assert "no cases" in run(line).stdout
    assert run_json(line)["models"][0]["sampled"] == {"all": None, "head": None, "tail": None}


def test_tune():
    line = (
        "tune ratings.csv --model puresvd --sweep factors=1,3,30 "
        "--metric full_recall --segment tail -n 5"
    )
    found = run_json(line)
    assert found["goal"] == "full recall@5 (long tail)"
    assert [trial["value"] for trial in found["trials"]] == [
        trial["recall"]["tail"] for trial in found["trials"]
    ]
    assert found["best"] == found["trials"][1]
    winner = run_json("evaluate ratings.csv --model puresvd:factors=3")["models"][0]
    assert found["test"]["value"] == pytest.approx(winner["full"]["tail"]["recall"][4])
    assert run(line).stdout.splitlines()[-1].split()[:2] == [
        "puresvd:factors=3",
        f"{found['test']['value']:.4f}",
    ]
    assert len(run_json("tune ratings.csv --model item_knn --search k --trials 3")["trials"]) == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect missing.csv", "missing.csv"),
        ("inspect empty.csv", "empty"),
        ("inspect ratings.csv --items missing.csv", "missing.csv"),
        ("inspect ratings.csv --user-column nope", "nope"),
        ("inspect ratings.csv --min-user-ratings 999", "Lower"),
        ("inspect ratings.csv --left-out missing/out.csv", "out.csv"),
        ("inspect toy --swap", "built in"),
        ("inspect synthetic:users=0", "users cannot"),
        ("neighbors toy --model toppop --user Ann", "does not compare"),
        ("neighbors toy --model user_knn", "either"),
        ("neighbors toy --model user_knn --user Ann -n 0", "-n"),
        ("predict toy --model knn --user Ann --item Dune", "item_knn"),
        ("predict toy --model ease --user Zoe --item Dune", "Zoe"),
        ("predict toy --liked-from 4 --model svdpp --user Ann --item Dune", "implicit"),
        ("recommend toy --model toppop", "--profile"),
        ("recommend toy --model toppop --user Ann --all", "--profile"),
        ("recommend toy --model toppop --profile missing.csv", "missing.csv"),
        ("recommend toy --model toppop --profile ratings.csv", "not a profile"),
        ("evaluate toy --split time", "time"),
        ("evaluate toy --split holdout:fraction=2", "fraction"),
        ("evaluate toy --split kfold:folds=20", "no ratings for testing"),
        ("evaluate toy --split holdout --test ratings.csv", "either"),
        ("evaluate toy --test missing.csv", "missing.csv"),
        ("evaluate ratings.csv --test ratings.csv", "no ratings for training"),
        ("evaluate toy --head-share 33", "head_share"),
        ("evaluate toy --max-n ten", "max_n"),
        ("tune toy --model ease --sweep k=1", "no setting 'k'"),
        ("tune toy --model ials --sweep seed", "values"),
        ("tune toy --model item_knn --sweep k=1 --sweep k=2", "once"),
        ("tune toy --model ease --metric ndcg --sampling drawn", "exact"),
        ("tune toy --model ease --metric gini --segment tail", "recall"),
        ("tune toy --model ease --metric luck", "hit_rate"),
        ("evaluate toy --by height", "new_users"),
        ("evaluate toy --lists ratings.csv", "a name of its own"),
        ("evaluate toy --lists toppop=ratings.csv", "a name that no model has"),
        ("evaluate toy --lists mine=missing.csv", "missing.csv"),
        ("recommend toy --model toppop --all --exclude missing.csv", "missing.csv"),
        ("neighbors toy --model toppop --all items", "does not compare"),
        ("neighbors toy --model ease --all items --item=", "one of"),
        ("neighbors toy --model ease --item Dune --exclude=sold.txt", "goes with"),
        ("recommend toy --model toppop --profile=", "name of a file"),
        ("evaluate toy --test=", "name of a file"),
        ("neighbors toy --model ease --all items --exclude=", "name of a file"),
        ("recommend toy --model toppop --user Ann --exclude=", "name of a file"),
        ("inspect toy --plugin missing.py", "missing.py"),
        ("recommend toy --model toppop --user Ann --genre Western", "No item has the genre"),
        ("run missing.json", "missing.json"),
        ("run ratings.csv", "no CF Lab experiment"),
    ],
)
def test_bad_input_ends_with_status_2_and_its_cause(line, cause, folder):
    (folder / "empty.csv").touch()
    done = run(f"{line} --json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr.partition("Error:")[2]


@pytest.mark.parametrize(
    "words",
    [
        ("split", "toy", "--out", ""),
        ("inspect", ""),
        ("inspect", "ratings.csv", "--items", ""),
        ("inspect", "ratings.csv", "--users-file", ""),
        ("inspect", "toy", "--plugin", ""),
    ],
)
def test_an_empty_path_is_not_taken_for_the_working_folder(words, folder):
    done = command(*words)
    assert (done.exit_code, done.stdout) == (2, "")
    assert "must not be empty" in done.stderr
    assert not (folder / "train.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["CFCORE_THREADS", "CFCORE_MEMORY_GB"])
def test_a_bad_environment_variable_is_bad_input(variable):
    done = python("-m", "cfcore", "inspect", "toy", **{variable: "lots"})
    assert (done.returncode, variable in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )


@pytest.mark.slow
def test_a_real_process_prints_json_alone_on_standard_output():
    done = python(
        "-m",
        "cfcore",
        "recommend",
        "toy",
        "--model",
        "puresvd:factors=50",
        "--user",
        "Ann",
        "--json",
    )
    assert [item["id"] for item in json.loads(done.stdout)["items"]] == ["Dune"]
    assert "only 4 factors" in done.stderr


@pytest.mark.parametrize("words", [["--help"], ["evaluate", "--help"]])
def test_help_does_not_import_the_engine(words):
    done = python("-X", "importtime", "-m", "cfcore", *words)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Usage: cfcore" in done.stdout
    assert imported & {"click", "numpy", "numba", "pandas", "scipy", "streamlit"} == {"click"}


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It takes a device that is always full.")
def test_a_full_disk_is_a_plain_message():
    with Path("/dev/full").open("w") as full:
        words = sys.executable, "-m", "cfcore", "recommend", "toy", "--all", "--model", "toppop"
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "Error: The output cannot be used: No space left on device.\n",
    )


def test_bundled_data_has_an_empty_file_of_rows_left_out(tmp_path):
    (tmp_path / "own.csv").write_text("user,item,rating\na,x,1\na,y,2\nb,x,3\n")
    command("inspect", tmp_path / "own.csv", "--left-out", tmp_path / "of-own.csv")
    command("inspect", "toy", "--left-out", tmp_path / "of-toy.csv")
    assert (tmp_path / "of-toy.csv").read_text() == (tmp_path / "of-own.csv").read_text()
