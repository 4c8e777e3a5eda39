import numpy as np
import pytest

from cfcore.models.registry import fit
from tests.helpers import all_scores, assert_model_gives, dataset_of, planted_table, random_table


def dense_filter(table, factors, alpha, beta, gamma=0):
    """X, and the items × items table that the model never holds."""
    pairs = ~np.isnan(table) * 1.0

    def power(counts, exponent):
        return np.diag([count**exponent if count else 0 for count in counts])

    normalized = power(pairs.sum(1), -0.5) @ pairs @ power(pairs.sum(0), -0.5)
    vectors = np.linalg.svd(normalized)[2][:factors].T
    activity = pairs.sum(1) / pairs.sum(1)[pairs.any(1)].mean()
    core = normalized.T @ power(activity, gamma) @ normalized + alpha * vectors @ vectors.T
    return pairs, power(pairs.sum(0), -beta) @ core @ power(pairs.sum(0), beta)


@pytest.mark.parametrize(
    ("factors", "alpha", "beta", "gamma"),
    [(0, 0.2, 0.4, 0), (0, 0.2, 0, 0), (3, 0.2, 0.4, 0), (5, 2, 0.1, 0.5)],
)
@pytest.mark.parametrize("shape", [(14, 11), (12, 40)])
def test_scores_match_the_dense_formula(shape, factors, alpha, beta, gamma):
    table = random_table(1, *shape)
    pairs, weights = dense_filter(table, factors, alpha, beta, gamma)
    assert_model_gives(
        fit(f"graph:factors={factors},alpha={alpha},beta={beta},gamma={gamma}", dataset_of(table)),
        pairs @ weights,
    )


def test_a_table_too_large_to_decompose_whole_matches_too():
    table = planted_table(900, 850, groups=6, strays=0.02)[0]
    pairs, weights = dense_filter(table, 6, 1, 0.4)
    assert_model_gives(
        fit("graph:factors=6,alpha=1", dataset_of(table)), pairs @ weights, 1e-3, explained=5
    )


@pytest.mark.parametrize("beta", [0, 0.4])
def test_an_item_without_ratings_scores_zero(beta):
    assert not all_scores(fit(f"graph:factors=3,beta={beta}", dataset_of(random_table(2))))[
        :, 4
    ].any()


def test_neighbors_follow_the_filter_without_the_powers_of_popularity():
    table = planted_table()[0]
    expected = dense_filter(table, 3, 0.2, 0)[1][7] * (np.arange(60) != 7)
    found = fit("graph:factors=3", dataset_of(table)).model.neighbors("item", 7, 5)
    assert found.index.tolist() == np.argsort(-expected)[:5].tolist()
    np.testing.assert_allclose(found["weight"], expected[found.index], rtol=1e-4)
