import numpy as np
import pytest
from scipy import stats

from cfcore.errors import InputError
from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import SCALES, all_scores, assert_model_gives, dataset_of, random_table


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("name", ["baseline", "movieavg", "toppop"])
def test_yardsticks_match_the_oracle(name, scale):
    table = random_table(1, scale=scale)
    assert_model_gives(fit(name, dataset_of(table)), getattr(oracles, name)(table))


def test_random_scores_are_uniform_and_follow_the_seed():
    data = dataset_of(random_table(2, 100, 200))
    one, other = (all_scores(fit(f"random:seed={seed}", data)) for seed in (1, 2))
    assert stats.kstest(one.ravel(), "uniform").pvalue > 0.001
    for a, b in (one, other), (one[1:], one[:-1]), (one[:, 1:], one[:, :-1]):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.03


RANKERS = [
    "puresvd:factors=3",
    "ease:regularization=5",
    "ials:factors=3,regularization=1",
    "rp3beta:k=5",
]
RANKERS += ["item_knn:combine=sum", "user_knn:combine=sum"]


@pytest.mark.parametrize("spec", RANKERS)
def test_the_penalty_divides_positive_scores_alone(spec):
    table = random_table(3, scale="continuous")
    data = dataset_of(table)
    expected = oracles.penalized(all_scores(fit(spec, data)).astype(float), table, 0.4)
    assert_model_gives(fit(f"{spec},popularity_penalty=0.4", data), expected, 1e-4)


@pytest.mark.parametrize("spec", RANKERS)
def test_the_penalty_keeps_a_models_neighbors_and_blocks(spec):
    data = dataset_of(random_table(3))
    plain, penalized = fit(spec, data), fit(f"{spec},popularity_penalty=0.4", data)
    assert penalized.model.neighbors("item", 0, 5).equals(plain.model.neighbors("item", 0, 5))
    assert penalized.model.block_size == plain.model.block_size


def test_predicted_ratings_refuse_the_penalty():
    with pytest.raises(InputError, match="rank_by=votes"):
        fit("item_knn:rank_by=score,popularity_penalty=0.2", dataset_of(random_table(0)))
