import numpy as np
import pytest

from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import all_scores, dataset_of, planted_table

NAMES = ["mf", "svdpp", "asysvd"]


@pytest.mark.parametrize("name", NAMES)
def test_factors_learn_what_the_baseline_cannot(name):
    table, own = planted_table(300, 90)
    truth, unrated = np.where(own, 4.5, 1.5), np.isnan(table)
    errors = [
        scores - truth
        for scores in (all_scores(fit(name, dataset_of(table))), oracles.baseline(table))
    ]
    learned, baseline = (np.sqrt(np.mean(error[unrated] ** 2)) for error in errors)
    assert learned < baseline / 3


@pytest.mark.parametrize("name", NAMES)
def test_another_rating_scale_gives_the_same_predictions_on_that_scale(name):
    table = planted_table()[0]
    stars, other = (
        all_scores(fit(name, dataset_of(values))) for values in (table, 1000 * table - 7000)
    )
    np.testing.assert_allclose((other + 7000) / 1000, stars, atol=1e-3)


@pytest.mark.parametrize("name", [*NAMES, "ials"])
def test_the_seed_matters(name):
    data = dataset_of(planted_table()[0])
    assert not np.array_equal(*(all_scores(fit(f"{name}:seed={seed}", data)) for seed in (1, 2)))
