"""The Python functions explain themselves: in `help()`, in their errors and in a notebook."""

import doctest
import inspect
import re
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

from cfcore import api
from cfcore.data.filters import Filters
from cfcore.data.reading import ReadOptions
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import MODELS
from cfcore.workflows.recommend import ListOptions
from tests.made_up import star_ratings

FUNCTIONS = [getattr(api, name) for name in api.__all__]


def name_of(documented):
    return documented.__name__


@pytest.mark.parametrize("function", FUNCTIONS, ids=name_of)
def test_help_describes_each_argument_and_the_result(function):
    signature, text = inspect.signature(function), inspect.getdoc(function)
    described = re.findall(r"^    \**(\w+): ", text.partition("Example:")[0], re.MULTILINE)
    assert described == list(signature.parameters)
    assert ("Returns:" in text) == (signature.return_annotation is not None)


@pytest.mark.slow
@pytest.mark.parametrize("documented", [api, *FUNCTIONS], ids=name_of)
def test_the_examples_give_what_they_show(documented, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"api": api, "pd": pd, "Path": Path, "__name__": "__main__"}
    examples = doctest.DocTestParser().get_doctest(
        documented.__doc__, names, name_of(documented), None, 0
    )
    assert examples.examples
    with patch.dict(MODELS):
        assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (api.load, ReadOptions()),
        (api.load, Filters()),
        (api.recommend, ListOptions()),
        (api.recommend_all, ListOptions()),
        (api.evaluate, Rules()),
        (api.tune, Rules()),
    ],
)
def test_every_setting_is_an_argument_with_the_engines_default(function, settings):
    parameters = inspect.signature(function).parameters
    assert {name: parameters[name].default for name in asdict(settings)} == asdict(settings)


def test_every_rule_reaches_the_engine():
    rules = Rules(
        relevant=4,
        head_share=0.2,
        negatives=30,
        sampling="drawn",
        max_n=12,
        seed=3,
        repeats="include",
        runs=2,
        users=40,
        test_scale="keep",
    )
    assert all(value != getattr(Rules(), name) for name, value in asdict(rules).items())
    loaded = api.load(star_ratings())
    assert api.evaluate(loaded, "random", split="time", **asdict(rules)).study.rules == rules

    goal = Goal(metric="recall", segment="tail", n=12)
    with patch("cfcore.workflows.tune.conclude_lineup") as conclude:
        api.tune(
            loaded, "random", sweep={"seed": [1]}, split="time", **asdict(rules), **asdict(goal)
        )
    setup, used_goal, _ = conclude.call_args.args
    assert (setup.study.rules, used_goal) == (rules, goal)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda data: api.evaluate(data, "toppop", negativs=5),
            "evaluate() has no argument 'negativs'. Did you mean 'negatives'?",
        ),
        (lambda data: api.load("toy", user_column="who"), "Did you mean 'user'?"),
        (
            lambda data: api.recommend(data, "toppop", user="Ann", xyz=1),
            "'xyz'. It takes: loaded, model, user,",
        ),
        (
            lambda data: api.evaluate(data, "toppop").table(protocoll="full"),
            "Did you mean 'protocol'?",
        ),
    ],
)
def test_a_misspelt_argument_is_answered_with_the_nearest(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call(api.load("toy"))


def test_a_notebook_shows_data_and_an_evaluation_with_users_text_as_text():
    ratings = star_ratings().assign(item=lambda rows: "<b>" + rows["item"].astype(str))
    loaded = api.load(ratings)
    assert repr(loaded) == "<A DataFrame: 200 users rated 150 items on a scale of 1 to 5, in 2024.>"
    assert loaded._repr_html_().count("<td>&lt;b&gt;") == 5

    lists = pd.concat(api.recommend_all(api.load(api.split(loaded)[0]), "toppop"))
    evaluation = api.evaluate(loaded, "ease", lists={"<i>live": lists}, max_n=5)
    assert repr(evaluation) == f"<Evaluation of 2 models: {evaluation.headline(n=5)}>"
    shown = evaluation._repr_html_()
    assert ("<svg" in shown, "EASE is the best choice" in shown) == (True, True)
    assert ("&lt;i&gt;live" in shown, "<i>" in shown) == (True, False)


def test_an_evaluation_without_cases_displays_too():
    assert "no cases" in api.evaluate(api.load("toy"), "toppop", relevant=9)._repr_html_()
