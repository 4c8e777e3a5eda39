"""An answer from a sample first, which later rounds refine."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError, TooLongError
from cfcore.evaluation import ranks
from cfcore.evaluation.comparisons import Comparison
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.intervals import Estimate
from cfcore.evaluation.rules import Rules
from cfcore.models.base import Queries
from cfcore.models.cost import Cost
from cfcore.models.linear.ease import Ease
from cfcore.models.registry import BUILT_IN, MODELS
from cfcore.runtime import memory
from cfcore.runtime.cache import CACHE
from cfcore.runtime.progress import Progress, watched
from cfcore.workflows import rounds, tune
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.setup import Setup, opening_lineup
from tests.helpers import dataset_of, listed, planted_table

DATA = "synthetic:users=9000,items=100,sparsity=0.8"
SPECS = [MODELS.parse(text) for text in ("ease", "toppop")]


def setup_of(**rules):
    return Setup.of(api.load(DATA), "holdout", None, Rules(**rules))


@pytest.fixture
def slow_ranking(monkeypatch):
    """By its estimate, EASE ranks 1000 users in 6 seconds."""
    CACHE.clear()
    monkeypatch.setattr(Ease, "cost", lambda *_: Cost(fit=20, per_user=0.006))


def shape(found):
    return [
        (each.setup.study.user_count("all"), [outcome.spec.text for outcome in each.outcomes])
        for each in found
    ]


def test_small_work_takes_all_users_at_once():
    setup = setup_of()
    assert {each.setup for each in rounds.evaluation_rounds(setup, SPECS)} == {setup}


def test_cheap_models_come_first_and_the_sample_doubles_until_its_time_is_spent(slow_ranking):
    found, both = list(rounds.evaluation_rounds(setup_of(relevant=4), SPECS)), ["ease", "toppop"]
    assert shape(found) == [(1000, ["toppop"]), (1000, both), (2000, both), (4000, both)]
    assert [each.is_whole for each in found] == [False, True, True, True]
    tables = [Evaluation(each.setup, each.outcomes).table() for each in found[1:]]
    assert np.all(np.diff([table["high_all"][0] - table["low_all"][0] for table in tables]) < 0)


def test_all_users_are_ranked_once_and_give_the_plain_figures(slow_ranking, monkeypatch):
    ranked, among_all = [], ranks._among_all

    def counting(ranker, fold, cases, depth):
        ranked.append(np.count_nonzero(cases.lengths))
        return among_all(ranker, fold, cases, depth)

    monkeypatch.setattr(ranks, "_among_all", counting)
    *earlier, last = rounds.evaluation_rounds(setup_of(users=9000), SPECS[:1])
    assert len(earlier) >= 2
    assert sum(ranked) == last.setup.study.has_case.sum()
    plain = api.evaluate(api.load(DATA), ["ease"]).table()
    pd.testing.assert_frame_equal(Evaluation(last.setup, last.outcomes).table(), plain, atol=1e-6)


def test_the_experiment_of_any_round_reruns_exactly_that(slow_ranking, tmp_path):
    stopped = list(rounds.evaluation_rounds(setup_of(), SPECS))[2]
    evaluation = Evaluation(stopped.setup, stopped.outcomes)
    (tmp_path / "saved.json").write_text(evaluation.experiment().to_json())
    CACHE.clear()
    rerun = api.run(tmp_path / "saved.json").evaluation
    assert rerun.study.user_count("all") == 2000
    pd.testing.assert_frame_equal(
        *(each.table().drop(columns="model") for each in (rerun, evaluation)), check_exact=True
    )


def test_a_long_fit_waits_unless_it_is_known_already(slow_ranking):
    def last_round():
        with watched(Progress(deadline=time.monotonic() + 15)):
            return list(rounds.evaluation_rounds(setup_of(), SPECS))[-1]

    assert (shape([last_round()])[0][1], last_round().waiting) == (["toppop"], {SPECS[0]: 20})
    list(rounds.evaluation_rounds(setup_of(), SPECS))
    assert (shape([last_round()])[0][1], last_round().waiting) == (["ease", "toppop"], {})


@pytest.mark.parametrize(
    "name", ["item_knn", "puresvd", "puresvd:factors=3", "ease", "graph", "ials", "rp3beta", "mf"]
)
def test_every_model_that_learns_says_so_before_it_starts(name, monkeypatch):
    CACHE.clear()
    monkeypatch.setattr("cfcore.runtime.progress._SHORT_FIT_SECONDS", 0)
    data = dataset_of(planted_table()[0])
    with watched(Progress(deadline=0)), pytest.raises(TooLongError):
        listed(MODELS.parse(name).settings.fit(data), Queries.of_user(data, 0))


def test_no_estimate_needs_a_fit():
    data = api.load(DATA).data
    CACHE.clear()
    for method in BUILT_IN:
        method.spec().settings.cost(data)
    assert CACHE.size == 0


def test_a_sweep_is_refined_as_a_whole(slow_ranking):
    setup, grid = setup_of(relevant=4), {"popularity_penalty": [0, 0.5]}
    found = list(tune.sweep_rounds(setup, Goal(), SPECS[0], grid))
    assert [(each.setup.study.rules.users, len(each.outcomes)) for each in found] == [
        (1000, 1),
        (1000, 2),
        (2000, 2),
    ]
    plain = tune.sweep(
        setup.with_rules(replace(setup.study.rules, users=2000)), Goal(), SPECS[0], grid
    )
    assert [trial.value for trial in found[-1].outcomes] == [trial.value for trial in plain]


@pytest.mark.parametrize(
    ("users", "p", "is_clear"), [(None, 0.01, True), (500, 0.01, False), (500, 0.0005, True)]
)
def test_a_winner_on_a_sample_takes_stronger_evidence(users, p, is_clear):
    result = setup_of(users=users).study.run(SPECS[1])
    assert (
        Comparison(result, result, "all", Estimate(0.1, 0.05, 0.15), p, p, True).is_clear
        == is_clear
    )


def test_very_long_lists_are_refused_before_they_are_made(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 100e6)
    with pytest.raises(InputError, match=r"lists of 1,000 needs about .* Lower max_n"):
        api.evaluate(api.load(DATA), ["toppop"], max_n=1000)
    assert (
        api.evaluate(api.load(DATA), ["toppop"], max_n=1000, users=300).table(n=1000)["recall_all"][
            0
        ]
        == 1
    )


def test_the_graph_filter_opens_where_ease_is_too_large():
    for items, strong in (500, "ease"), (30_000, "graph"):
        data = api.load(
            pd.DataFrame({"user": np.arange(items) % 50, "item": np.arange(items)})
        ).data
        assert opening_lineup(data, False, False)[-1].text == strong
