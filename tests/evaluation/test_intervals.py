import numpy as np
import pytest
from scipy import stats

from cfcore.data.splits import Holdout, KFold
from cfcore.evaluation.comparisons import compare, holm
from cfcore.evaluation.intervals import RESAMPLES, _times_drawn, bounds, resampled_totals
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from tests.helpers import dataset_of, evaluation_of, planted_table, result_of

USERS = 250


def resampled_means(values, users, user_count, seed):
    *totals, counts = resampled_totals(
        np.column_stack([values, np.ones(len(values))]), users, user_count, seed
    )
    return totals / counts


@pytest.mark.parametrize("column_count", [1, 5])
@pytest.mark.parametrize(
    ("row_count", "filled_share"),
    [
        pytest.param(0, 1, id="no rows"),
        pytest.param(50, 0, id="only zeros"),
        pytest.param(50, 0.3, id="one block"),
        pytest.param(1500, 0.3, id="several blocks of several products"),
    ],
)
def test_resampled_totals_are_the_product_of_the_values_and_the_draws(
    row_count, filled_share, column_count
):
    """Small whole numbers add up exactly in single precision, in whatever order."""
    random = np.random.default_rng(0)
    shape = row_count, column_count
    is_filled = random.random(shape) < filled_share
    values = np.where(is_filled, random.integers(-9, 10, shape), 0.0)
    users = random.integers(USERS, size=row_count)

    totals = resampled_totals(values, users, USERS, seed=3)

    assert totals.shape == (column_count, RESAMPLES)
    np.testing.assert_array_equal(totals, values.T @ _times_drawn(USERS, 3)[users])


def test_intervals_cover_the_truth_95_times_in_100():
    """A user's cases share their luck, so treating them as independent would cover too rarely."""
    random, covered = np.random.default_rng(0), []
    for seed in range(600):
        users = np.repeat(np.arange(USERS), random.integers(1, 20, USERS))
        luck, edge = random.beta(1, 2, USERS)[users], random.uniform(0.6, 1, USERS)[users]
        chance = random.random(len(users))
        hits = np.column_stack([chance < luck, chance < luck * edge])
        one, other = resampled_means(hits, users, USERS, seed % 20)
        lows, highs = bounds(np.array([one, other, one - other]))
        truth = np.array([1, 0.8, 0.2]) / 3
        covered.append((lows <= truth) & (truth <= highs))
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.025)


def test_a_resample_weighs_users_by_their_cases():
    resampled = resampled_means(np.array([1.0, 0, 0, 0]), np.array([0, 1, 1, 1]), 2, 0)[0]
    values, counts = np.unique(resampled, return_counts=True)
    assert values.tolist() == [0, 0.25, 1]
    np.testing.assert_allclose(counts / 1000, [0.25, 0.5, 0.25], atol=0.05)


@pytest.mark.parametrize("splitter", [Holdout(fraction=0.3), KFold(folds=3)])
@pytest.mark.parametrize("segment", ["all", "tail"])
def test_a_studys_intervals_match_the_standard_error_over_users(splitter, segment):
    study = Study(splitter.split(dataset_of(planted_table(400)[0])), Rules(relevant=4))
    results = [result_of(study, "puresvd:factors=3"), result_of(study, "puresvd:factors=4")]
    compared = next(
        each for each in compare(results, RECALLS["full"], 5) if each.segment == segment
    )
    inside = study.segments[segment]
    mine, theirs = (
        RECALLS["full"].sample(result, inside).totals[:, 4]
        for result in (compared.better, compared.worse)
    )
    estimates = RECALLS["full"].estimate(compared.better, segment, 5), compared.lead
    for estimate, values in zip(estimates, (mine, mine - theirs), strict=True):
        error = np.linalg.norm(
            np.bincount(study.cases.users[inside], values - values.mean())
        ) / len(values)
        np.testing.assert_allclose(
            estimate, values.mean() + np.array([0, -1.96, 1.96]) * error, atol=0.3 * error
        )


@pytest.mark.parametrize(
    "name", ["ndcg", "precision", "list_recall", "map", "hit_rate", "mrr", "novelty", "tail_share"]
)
def test_a_list_metric_has_the_interval_and_the_paired_test_of_its_users_values(name):
    evaluation = evaluation_of(
        Study(Holdout(fraction=0.2).split(dataset_of(planted_table(400)[0])), Rules()),
        "item_knn",
        "user_knn",
    )
    one, other = (
        evaluation.per_user(3)[f"list_{name.removeprefix('list_')}"].to_numpy().reshape(2, -1)
    )
    estimate = METRICS[name].estimate(evaluation.results[0], "all", 3)
    np.testing.assert_allclose(
        estimate,
        one.mean() + np.array([0, -1.96, 1.96]) * stats.sem(one),
        atol=0.3 * stats.sem(one),
    )
    found = evaluation.comparisons(name, 3).iloc[0]
    assert found["lead"] == pytest.approx(abs(one.mean() - other.mean()))
    assert stats.norm.isf(found["p"] / 2) == pytest.approx(
        stats.norm.isf(stats.ttest_rel(one, other).pvalue / 2), rel=0.12
    )


def test_a_rating_error_has_an_interval_too():
    result = result_of(
        Study(Holdout(fraction=0.3).split(dataset_of(planted_table(400)[0])), Rules()), "baseline"
    )
    sizes = np.abs(result.errors.errors)
    error = np.linalg.norm(np.bincount(result.errors.users, sizes - sizes.mean())) / len(sizes)
    expected = sizes.mean() + np.array([0, -1.96, 1.96]) * error
    np.testing.assert_allclose(
        METRICS["mae"].estimate(result, "all", 1), expected, atol=0.3 * error
    )


def test_holms_correction_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005, 0.6])).tolist() == pytest.approx(
        [0.09, 0.04, 0.09, 0.025, 0.6]
    )


def test_a_model_has_no_lead_over_itself():
    study = Study(Holdout().split(dataset_of(planted_table()[0])), Rules())
    for each in compare([result_of(study, "ease")] * 2, RECALLS["sampled"], 5):
        assert (each.lead, each.p, each.is_clear) == ((0, 0, 0), 1, False)


@pytest.mark.parametrize("name", ["recall", "ndcg", "novelty"])
def test_a_band_is_the_intervals_at_every_length(name):
    study = Study(
        Holdout(fraction=0.3).split(dataset_of(planted_table()[0])),
        Rules(relevant=4, runs=2, max_n=5),
    )
    result, metric = result_of(study, "puresvd:factors=3"), METRICS[name]
    intervals = [metric.estimate(result, "all", n) for n in range(1, 6)]
    np.testing.assert_allclose(np.transpose(metric.curve(result)), intervals, rtol=1e-6)
