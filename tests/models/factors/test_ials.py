import numpy as np
import pytest
from scipy.sparse.linalg import cg

from cfcore.data.dataset import Dataset
from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import SCALES, assert_model_gives, dataset_of, planted_table, random_table


def preferences(table, alpha):
    liked = np.nan_to_num(table) > 0
    return 1 + alpha * liked * np.nan_to_num(table) / np.nanmax(table), liked


def solve_all(others, confidence, liked, regularization):
    return np.array(
        [
            oracles.ials_user(others, *row, regularization)
            for row in zip(confidence, liked, strict=True)
        ]
    )


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    ("factors", "alpha", "regularization"), [(5, 2, 1), (13, 40, 0.5), (6, 0, 3)]
)
def test_a_user_is_the_exact_solution_given_the_items(factors, alpha, regularization, scale):
    table = random_table(1, 40, 30, density=0.4, scale=scale)
    model = fit(
        f"ials:factors={factors},alpha={alpha},regularization={regularization}", dataset_of(table)
    )
    items = model.model.item_vectors.astype(float)
    assert_model_gives(
        model, solve_all(items, *preferences(table, alpha), regularization) @ items.T, 1e-3
    )


def test_training_ends_where_exact_alternation_stands_still():
    table = planted_table()[0]
    confidence, liked = preferences(table, 4)
    items = fit(
        "ials:factors=3,alpha=4,regularization=5,epochs=100", dataset_of(table)
    ).model.item_vectors
    users = solve_all(items, confidence, liked, 5)
    assert np.abs(items).max() > 0.1
    np.testing.assert_allclose(solve_all(users, confidence.T, liked.T, 5), items, atol=2e-3)


def three_steps(vectors, others, confidence, liked, regularization):
    """Return each vector after three of SciPy's conjugate-gradient steps on its dense system."""
    ridge = regularization * np.eye(others.shape[1])
    return np.array(
        [
            cg(others.T * weights @ others + ridge, weights * row @ others, start, maxiter=3)[0]
            for start, weights, row in zip(vectors, confidence, liked, strict=True)
        ]
    )


@pytest.mark.parametrize("factors", [7, 70])
def test_epochs_are_plain_conjugate_gradients_up_to_a_rotation(factors):
    table = random_table(2, 600, 90, density=0.3)
    confidence, liked = preferences(table, 4)
    users = np.zeros((600, factors))
    items = 0.1 * np.random.default_rng(5).standard_normal((90, factors), np.float32).astype(float)
    for _ in range(2):
        users = three_steps(users, items, confidence, liked, 5)
        items = three_steps(items, users, confidence.T, liked.T, 5)
    spec = f"ials:factors={factors},alpha=4,regularization=5,epochs=2,seed=5"
    fitted = fit(spec, dataset_of(table)).model.item_vectors
    np.testing.assert_allclose(fitted @ fitted.T, items @ items.T, rtol=1e-4, atol=1e-4)
    strengths = np.linalg.svd(items, compute_uv=False) ** 2
    np.testing.assert_allclose(fitted.T @ fitted, np.diag(strengths), rtol=1e-4, atol=1e-3)


def test_confidence_can_come_from_counts():
    plays = np.random.default_rng(0).integers(1, 500, (40, 30)) * ~np.isnan(random_table(1, 40, 30))
    users, items = np.nonzero(plays)
    data = Dataset.from_columns(users, items, counts=plays[users, items])
    plays = plays[plays.any(axis=1)][:, plays.any(axis=0)]
    model = fit("ials:factors=3,alpha=2,regularization=5,epochs=200,confidence=counts", data)
    items, confidence = model.model.item_vectors.astype(float), 1 + 2 * np.log1p(plays)
    users = solve_all(items, confidence, plays > 0, 5)
    assert_model_gives(model, users @ items.T, 1e-3)
    np.testing.assert_allclose(solve_all(users, confidence.T, plays.T > 0, 5), items, atol=2e-3)


@pytest.mark.parametrize(("users", "items", "factors"), [(600, 100, 12), (600, 700, 64), (4, 5, 1)])
def test_auto_factors_stay_far_below_the_tables_size(users, items, factors):
    assert fit("ials:epochs=1", dataset_of(np.ones((users, items)))).model.factors == factors
