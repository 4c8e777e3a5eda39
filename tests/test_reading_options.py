"""The options for rows, ids and details reach the command, Python and saved experiments alike."""

from cfcore import api
from cfcore.evaluation.experiment import Experiment
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import MODELS
from tests.data.reading.samples import write_sample
from tests.helpers import command, command_json

ORDERS = "user,item,status,shop\na,x,ok,A\na,y,returned,A\nb,x,ok,A\nb,y,ok,B\nguest,z,ok,A\n"
OPTIONS = {
    "drop": "status=returned",
    "keep": "shop=A",
    "missing_ids": "guest",
    "users_file": "people.csv",
}


def test_one_reading_by_command_in_python_and_from_an_experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "people.csv").write_text("id,country\na,Peru\nb,Fiji\n")
    loaded = api.load("orders.csv", **OPTIONS)
    assert loaded.data.to_frame().to_numpy().tolist() == [["a", "x"], ["b", "x"]]
    assert list(loaded.data.users.details["country"]) == ["Peru", "Fiji"]

    flags = [
        part for name, value in OPTIONS.items() for part in (f"--{name.replace('_', '-')}", value)
    ]
    facts = command_json("inspect", "orders.csv", *flags)
    assert (facts["digest"], facts["dropped"]) == (loaded.data.digest, {"blank": 1, "filtered": 2})

    saved = Experiment(loaded.recipe, "holdout", None, Rules(), (MODELS.parse("toppop"),), True, "")
    opened = Experiment.from_json(saved.to_json().encode())
    assert opened.recipe.load().data.cache_key == loaded.data.cache_key
    assert (
        "users_file='people.csv', keep=('shop=A',), drop=('status=returned',)" in opened.to_python()
    )


def test_the_command_names_the_answer_to_a_question(tmp_path):
    done = command("inspect", write_sample(tmp_path, "adjacency.txt"))
    assert (done.exit_code, "Pass --layout lists or --layout baskets" in done.stderr) == (2, True)
