import numpy as np
import pytest

from cfcore import api
from cfcore.errors import InputError
from cfcore.models.linalg import local_ridge
from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import (
    SCALES,
    all_scores,
    assert_model_gives,
    dataset_of,
    random_table,
    spec_text,
)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("regularization", [0.001, 10, 1e6])
def test_small_data_matches_the_oracle(regularization, scale, binary):
    table = random_table(1, 25, 12, scale=scale)
    model = fit(f"ease:regularization={regularization},binary={binary}", dataset_of(table))
    assert_model_gives(model, oracles.ease(table, regularization, binary), 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("items", [256, 257, 600])
@pytest.mark.parametrize("regularization", [0.01, 15, 1e5])
def test_several_blocks_of_items_match_the_oracle(regularization, items):
    table = random_table(2, 300, items, density=0.1)
    model = fit(f"ease:regularization={regularization}", dataset_of(table))
    assert_model_gives(model, oracles.ease(table, regularization), 1e-3)


@pytest.mark.parametrize("regularization", [0.01, 15, 1e5])
def test_few_users_and_many_items_match_the_oracle(regularization):
    table = random_table(5, 60, 600, density=0.1)
    model = fit(f"ease:regularization={regularization}", dataset_of(table))
    assert_model_gives(model, oracles.ease(table, regularization), 1e-3)


def test_too_small_a_regularization_is_refused_with_few_users_too():
    random = np.random.default_rng(5)
    table = np.where(random.random((10, 200)) < 0.5, random.integers(1, 6, (10, 200)), np.nan)
    table[0] = np.nan
    table[0, 0] = 5  # This user's only item has nothing left on the diagonal but rounding error.
    with pytest.raises(InputError, match="regularization is too small"):
        fit("ease:regularization=1e-30", dataset_of(table))


def test_emphasis_is_ease_on_powers_of_the_ratings():
    table = random_table(4, 25, 12) - 2
    powers = np.sign(table) * table**2 / np.nanmax(np.abs(table))
    assert_model_gives(
        fit("ease:regularization=10,emphasis=2", dataset_of(table)), oracles.ease(powers, 10), 1e-4
    )


def test_automatic_regularization_follows_the_square_of_the_values():
    table = random_table(3, 40, 20)
    assert_model_gives(
        fit("ease", dataset_of(table)), oracles.ease(table, 500 * np.nanmean(table**2)), 1e-4
    )
    stars, percent = (all_scores(fit("ease", dataset_of(table * factor))) for factor in (1, 20))
    np.testing.assert_allclose(percent, 20 * stars, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [1, 4, 25, 100])
@pytest.mark.parametrize("normalization", [{}, {"dropout": 0.6, "beta": 0.3, "alpha": 0.2}])
def test_ease_on_neighbors_equals_each_items_own_regression(monkeypatch, seed, k, normalization):
    monkeypatch.setattr(local_ridge, "BATCH_BYTES", 5000)  # That makes several batches.
    random = np.random.default_rng(seed)
    table = np.where(
        random.random((50, 30)) < np.linspace(0.5, 0, 30), 1 + random.random((50, 30)), np.nan
    )
    spec = spec_text("ease", {"regularization": 3, "neighbors": k, **normalization})
    expected = oracles.ease_on_neighbors(table, 3, k, **normalization)
    assert_model_gives(fit(spec, dataset_of(table)), expected, 1e-4)


def test_a_large_sparse_catalogue_gets_neighbors_and_the_normalization_and_says_so():
    loaded = api.load("synthetic:users=3000,items=60000,sparsity=0.9995")
    assert len(loaded.data.items) > 20_000
    top = api.recommend(loaded, "ease", user=loaded.data.users.ids[0])
    assert "auto neighbors=300, auto dropout=" in top.attrs["model"]
    assert (top["score"] > 0).all()
    assert "neighbors" not in api.recommend(api.load("toy"), "ease", user="Ann").attrs["model"]
