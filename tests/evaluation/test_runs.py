"""Several runs, samples of users, and how often chance is called clear."""

import numpy as np
import pytest

from cfcore import api
from cfcore.errors import InputError
from cfcore.evaluation import cases, ranks
from cfcore.evaluation.metrics.registry import METRICS
from tests.helpers import dataset_of, planted_table


@pytest.fixture(scope="module")
def loaded():
    return api.load(dataset_of(planted_table(300)[0]).to_frame())


@pytest.mark.slow
@pytest.mark.parametrize("split", ["holdout:fraction=0.2,", "kfold:folds=2,"])
def test_runs_are_the_mean_and_the_spread_of_single_runs(loaded, split):
    together = api.evaluate(loaded, ["mf:seed=4,epochs=3"], split=f"{split}seed=1", runs=3)
    apart = [
        api.evaluate(loaded, [f"mf:seed={4 + run},epochs=3"], split=f"{split}seed={1 + run}")
        for run in range(3)
    ]
    for name in METRICS:
        values, row = (
            [each.metric_table(name)["value_all"][0] for each in apart],
            together.metric_table(name).iloc[0],
        )
        assert (row["value_all"], row["spread_all"]) == pytest.approx(
            (np.mean(values), np.std(values, ddof=1))
        ), name


def test_runs_that_only_repeat_each_other_do_not_narrow_an_interval(loaded):
    test = api.split(loaded)[1]
    one, five = (
        api.evaluate(loaded, ["toppop", "random"], test=test, runs=runs).table().iloc[0]
        for runs in (1, 5)
    )
    assert (five["low_all"], five["high_all"]) == pytest.approx((one["low_all"], one["high_all"]))
    assert np.isnan(five["spread_all"])


@pytest.mark.slow
@pytest.mark.parametrize("runs", [1, 3])
def test_equal_models_are_seldom_called_different(loaded, runs):
    """Four random models are equally good. Each set compares every pair in three segments."""
    sets = 200
    clear = [
        api.evaluate(
            loaded,
            [f"random:seed={1000 * seed + 10 * k}" for k in range(4)],
            split=f"holdout:seed={10 * seed}",
            runs=runs,
            seed=seed % 20,
            max_n=10,
        )
        .comparisons("full_recall")["clear"]
        .any()
        for seed in range(sets)
    ]
    assert np.mean(clear) <= 0.05 + 1.64 * np.sqrt(0.05 * 0.95 / sets)


def test_a_sample_has_the_figures_of_its_users_and_a_larger_one_goes_on_from_it(
    loaded, monkeypatch
):
    monkeypatch.setattr(cases, "FIRST_CHUNK", 20)
    everyone = api.evaluate(loaded, ["item_knn"])
    small = api.evaluate(loaded, ["item_knn"], users=40).per_user().set_index("user")
    scored, ranker = [], ranks.Ranker
    monkeypatch.setattr(ranks, "Ranker", lambda *args: scored.append(1) or ranker(*args))
    large = api.evaluate(loaded, ["item_knn"], users=70)
    assert (len(small), large.study.user_count("all"), len(scored)) == (40, 70, 1)
    assert set(small.index) < set(large.per_user()["user"])
    assert small.equals(everyone.per_user().set_index("user").loc[small.index])
    assert "70 users, a random sample of" in large.setup.description
    whole = api.evaluate(loaded, ["item_knn"], users=10**6).table()
    assert whole.select_dtypes("number").iloc[0].tolist() == pytest.approx(
        everyone.table().select_dtypes("number").iloc[0].tolist(), abs=1e-6
    )


def test_a_lineup_is_tuned_on_equal_budgets_and_tested_on_the_first_split_alone(loaded):
    tuning = api.tune(loaded, ["puresvd", "rp3beta", "toppop"], trials=4, metric="map", runs=2)
    assert {model: len(each.trials) for model, each in tuning.models.items()} == {
        "puresvd": 4,
        "rp3beta": 4,
        "toppop": 1,
    }
    assert tuning.best == max(
        (each.best for each in tuning.models.values()), key=lambda trial: trial.value
    )
    assert tuning.models["toppop"].test.value == pytest.approx(
        api.evaluate(loaded, "toppop").list_table()["map"][0]
    )


def test_the_lists_number_runs_and_folds_as_the_users_figures_do(loaded):
    evaluation = api.evaluate(loaded, ["toppop"], split="kfold:folds=2", runs=2)
    keys = ["user", "run", "fold"]
    assert evaluation.lists(n=1)[keys].equals(evaluation.per_user()[keys])


@pytest.mark.parametrize("n", [0, -3])
def test_a_named_models_lists_refuse_a_length_below_one(loaded, n):
    with pytest.raises(InputError, match="for N from 1"):
        api.evaluate(loaded, ["toppop"]).lists("toppop", n=n)
