import numpy as np
import pytest

from cfcore.data.splits import Holdout, KFold
from cfcore.evaluation.intervals import bounds, means_of, resampled_totals
from cfcore.evaluation.study import Rules, Study
from tests.helpers import dataset_of, planted_table, result_of

USERS = 250


def test_intervals_cover_the_truth_95_times_in_100():
    """A user's cases share that user's luck, so treating them as independent would cover far less often."""
    random, covered = np.random.default_rng(0), []
    for seed in range(600):
        users = np.repeat(np.arange(USERS), random.integers(1, 20, USERS))
        luck, edge = random.beta(1, 2, USERS)[users], random.uniform(0.6, 1, USERS)[users]
        chance = random.random(len(users))
        hits = np.column_stack([chance < luck, chance < luck * edge])
        one, other = means_of(resampled_totals(hits.astype(np.float32), users, USERS, seed % 20))
        lows, highs = bounds(np.array([one, other, one - other]))
        truth = np.array([1, 0.8, 0.2]) / 3
        covered.append((lows <= truth) & (truth <= highs))
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.025)


def test_a_resample_weighs_users_by_their_cases():
    resampled = means_of(resampled_totals(np.array([[1.0], [0], [0], [0]]), np.array([0, 1, 1, 1]), 2, 0))[0]
    values, counts = np.unique(resampled, return_counts=True)
    assert values.tolist() == [0, 0.25, 1]
    np.testing.assert_allclose(counts / 1000, [0.25, 0.5, 0.25], atol=0.05)


@pytest.mark.parametrize("splitter", [Holdout(fraction=0.3), KFold(folds=3)])
@pytest.mark.parametrize("segment", ["all", "tail"])
def test_a_studys_intervals_match_the_standard_error_over_users(splitter, segment):
    study = Study(splitter.split(dataset_of(planted_table(400)[0])), Rules(relevant=4))
    one, other = result_of(study, "puresvd:factors=3"), result_of(study, "puresvd:factors=4")
    inside = study.segments[segment]
    mine, theirs = (result.hits("full")[inside, 4] for result in (one, other))
    estimates = one.curve("full", segment).at(5), one.lead_over(other, "full", segment, 5)
    for estimate, values in zip(estimates, (mine, mine - theirs), strict=True):
        error = np.linalg.norm(np.bincount(study.cases.users[inside], values - values.mean())) / len(values)
        np.testing.assert_allclose(estimate, values.mean() + np.array([0, -1.96, 1.96]) * error, atol=0.3 * error)


def test_a_model_has_no_lead_over_itself():
    study = Study(Holdout().split(dataset_of(planted_table()[0])), Rules())
    assert result_of(study, "ease").lead_over(result_of(study, "ease"), "sampled", "tail", 5) == (0, 0, 0)
