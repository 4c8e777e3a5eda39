"""An answer from a sample first, which later rounds refine."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numba.core import event

from cfcore import api
from cfcore.errors import InputError, TooLongError
from cfcore.evaluation import ranks
from cfcore.evaluation.comparisons import Comparison
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.intervals import Estimate
from cfcore.evaluation.rules import Rules
from cfcore.models.linear.ease import Ease
from cfcore.models.queries import Queries
from cfcore.models.registry import BUILT_IN, MODELS, fit
from cfcore.runtime import memory
from cfcore.runtime.cache import CACHE
from cfcore.runtime.progress import Progress, watched
from cfcore.workflows import rounds, tune
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.setup import Setup, opening_lineup
from tests.helpers import FakeClock, dataset_of, listed, planted_table

DATA = "synthetic:users=9000,items=100,sparsity=0.8"
SPECS = [MODELS.parse(text) for text in ("ease", "toppop")]


def setup_of(**rules):
    return Setup.of(api.load(DATA), "holdout", None, Rules(**rules))


@pytest.fixture
def clock(monkeypatch):
    return FakeClock(monkeypatch)


@pytest.fixture
def slow_ranking(clock, monkeypatch):
    """EASE ranks 1000 users in 6 seconds, and its fit is estimated at 20."""
    clock.seconds_per_user = 0.006
    monkeypatch.setattr(Ease, "fit_seconds", lambda *_: 20)


def sizes(setup, specs=SPECS[:1]):
    return [each.setup.study.user_count("all") for each in rounds.evaluation_rounds(setup, specs)]


def shape(found):
    return [
        (each.setup.study.user_count("all"), [outcome.spec.text for outcome in each.outcomes])
        for each in found
    ]


def test_small_work_takes_all_users_at_once():
    setup = setup_of()
    assert {each.setup for each in rounds.evaluation_rounds(setup, SPECS)} == {setup}


def test_small_data_is_tested_whole_however_slow_the_machine(monkeypatch):
    FakeClock(monkeypatch, counts_as_large=False).seconds_per_user = 10
    setup = setup_of()
    for _ in range(2):
        assert {each.setup for each in rounds.evaluation_rounds(setup, SPECS)} == {setup}
    assert rounds.largest_sample(setup, SPECS * 50) is setup


def test_quick_models_go_from_the_first_block_straight_to_all_users(clock):
    clock.seconds_per_user = 0.0001
    setup = setup_of(relevant=4)
    first, last = rounds.evaluation_rounds(setup, SPECS[:1])
    assert (first.setup.study.user_count("all"), last.setup) == (1000, setup)


def test_a_slow_plug_in_gets_a_sample_and_its_fit_is_not_counted(clock):
    class Slow:
        def fit(self, ratings):
            clock.now += 1000

        def scores(self, history):
            clock.now += 0.01 * history.shape[0]
            return np.zeros(history.shape)

    setup = setup_of(relevant=4)
    *_, last = rounds.evaluation_rounds(setup, [api.model(Slow)])
    assert last.setup.study.user_count("all") == 2000
    assert last.seconds_for_all == pytest.approx(0.01 * setup.study.has_case.sum())


def test_work_that_a_fit_puts_off_is_not_counted(clock, monkeypatch):
    def slow_the_first_time(model):
        clock.now += 0 if hasattr(model, "is_prepared") else 1000
        model.is_prepared = True

    monkeypatch.setattr("cfcore.models.base.Model.prepare", slow_the_first_time)
    setup = setup_of(relevant=4)
    assert sizes(setup) == [1000, setup.study.has_case.sum()]


def test_time_spent_compiling_is_not_counted(clock, monkeypatch):
    among_all, compiled = ranks._among_all, []

    def compiling_once(*arguments):
        if not compiled:
            with event.trigger_event("numba:compiler_lock"):
                compiled.append(True)
                clock.now += 1000
        return among_all(*arguments)

    monkeypatch.setattr(ranks, "_among_all", compiling_once)
    setup = setup_of(relevant=4)
    assert sizes(setup) == [1000, 2000, setup.study.has_case.sum()]


@pytest.mark.parametrize("later_pace", [0, 1])
def test_a_chosen_sample_stays_when_the_machine_changes_its_pace(slow_ranking, clock, later_pace):
    assert sizes(setup_of(relevant=4)) == [1000, 2000, 4000]
    clock.seconds_per_user = later_pace
    CACHE.clear()
    assert sizes(setup_of(relevant=4)) == [1000, 2000, 4000]


def test_a_few_users_give_an_estimate_that_a_full_block_replaces(clock):
    clock.seconds_per_user = 1
    few = setup_of(relevant=4, users=10)
    (only,) = rounds.evaluation_rounds(few, SPECS[:1])
    assert only.seconds_for_all == pytest.approx(few.study.has_case.sum())
    clock.seconds_per_user = 0.006
    assert sizes(setup_of(relevant=4)) == [1000, 2000, 4000]


def test_a_search_gets_the_sample_that_all_its_trials_can_afford(clock):
    clock.seconds_per_user = 0.001
    setup = setup_of(relevant=4)
    assert rounds.largest_sample(setup, SPECS[:1] * 10).study.rules.users == 2000
    assert rounds.largest_sample(setup, SPECS[:1] * 100).study.rules.users == 1000
    assert rounds.largest_sample(setup, SPECS[1:] * 100) is setup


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
def test_every_model_that_learns_says_so_before_it_starts(name):
    CACHE.clear()
    data = dataset_of(planted_table()[0])
    with watched(Progress(deadline=0, short_fit_seconds=0)), pytest.raises(TooLongError):
        listed(fit(name, data), Queries.of_user(data, 0))


def test_no_estimate_needs_a_fit():
    data = api.load(DATA).data
    CACHE.clear()
    for method in BUILT_IN:
        method.spec().settings.fit_seconds(data)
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


def test_ease_is_the_strong_model_of_the_opening_lineup_for_any_catalogue():
    for items in 500, 30_000:
        frame = pd.DataFrame({"user": np.arange(items) % 50, "item": np.arange(items)})
        assert opening_lineup(api.load(frame).data, False, False)[-1].text == "ease"
