import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore.models.knn import weighing
from cfcore.models.knn.similarity import Similarity
from cfcore.models.registry import MODELS, fit
from tests import oracles
from tests.helpers import SCALES, dataset_of, random_table, spec_text

KINDS = ["user", "item"]


def found_weights(table, kind, **settings):
    """Weights, raw similarities and overlaps from the neighbor lists, negative ones included."""
    model = fit(
        spec_text(f"{kind}_knn", {"negative": "keep", "shrinkage": 100} | settings),
        dataset_of(table),
    )
    size = len(model.data.axis(kind))
    found = np.zeros((3, size, size))
    for position in range(size):
        near = model.model.neighbors(kind, position, size)
        found[:, position, near.index] = near[["weight", "similarity", "overlap"]].to_numpy().T
    return found


def test_the_oracle_covers_every_similarity():
    assert set(MODELS.parse("item_knn").param("similarity").choices) == set(oracles.SIMILARITIES)


@pytest.mark.slow
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_weights_match_the_oracle(similarity, kind, scale):
    table = random_table(1, scale=scale)
    raw, overlap = oracles.weights(table, kind, similarity)
    for shrinkage, min_overlap in (0, 1), (7.5, 1), (0, 3), (100, 2):
        expected, _ = oracles.weights(table, kind, similarity, shrinkage, min_overlap)
        found = found_weights(
            table, kind, similarity=similarity, shrinkage=shrinkage, min_overlap=min_overlap
        )
        listed = expected != 0
        assert listed.any()
        np.testing.assert_allclose(found, [expected, raw * listed, overlap * listed], rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_very_sparse_data_matches_the_oracle(similarity, kind):
    table = random_table(2, 70, 60, density=0.06)
    expected, _ = oracles.weights(table, kind, similarity, 2)
    np.testing.assert_allclose(
        found_weights(table, kind, similarity=similarity, shrinkage=2)[0], expected, rtol=1e-6
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("scale", "like"), [("stars", 4), ("signed", 0), ("continuous", -0.5), ("stars", 6)]
)
def test_like_narrows_the_sets_and_the_overlap(kind, scale, like):
    table = random_table(3, scale=scale)
    expected, overlap = oracles.weights(table, kind, "jaccard", 3, 2, like)
    weights, _, counted = found_weights(
        table, kind, similarity="jaccard", shrinkage=3, min_overlap=2, like=like
    )
    np.testing.assert_allclose(weights, expected, rtol=1e-6)
    np.testing.assert_array_equal(counted, overlap * (expected != 0))


@given(
    st.integers(0, 10**6),
    st.sampled_from(oracles.SIMILARITIES),
    st.sampled_from(KINDS),
    st.sampled_from([*SCALES]),
)
def test_weights_are_symmetric_and_bounded(seed, similarity, kind, scale):
    weights, raw, _ = found_weights(
        random_table(seed, 9, 8, scale=scale), kind, similarity=similarity, shrinkage=1
    )
    np.testing.assert_allclose(weights, weights.T, rtol=1e-6)
    assert not weights.diagonal().any()
    assert (np.abs(weights) <= np.abs(raw)).all()
    assert raw.max() <= 1
    assert raw.min() >= (0 if similarity in ("msd", "jaccard") else -1)


@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_lists_are_best_first_with_ties_to_the_earlier_id(similarity):
    table = random_table(4, 30, 8)
    weights, _ = oracles.weights(table, "user", similarity)
    model = fit(f"user_knn:similarity={similarity},shrinkage=0", dataset_of(table))
    for user, row in enumerate(weights):
        # Weights are compared in single precision.
        assert model.model.neighbors("user", user, 6).index.tolist() == oracles.top_n(
            row.astype(np.float32), row <= 0, 6
        )


@pytest.mark.parametrize("similarity", ["pearson", "centered_cosine"])
def test_a_constant_profile_has_no_correlation_despite_rounding(similarity):
    table = np.array([[0.1, 0.1, 0.1], [0.3, 0.1, 0.7], [0.7, 0.7, 0.7], [0.2, 0.1, 0.9]])
    weights = found_weights(table, "user", similarity=similarity, shrinkage=0)[0]
    assert np.argwhere(weights).tolist() == [[1, 3], [3, 1]]


@pytest.mark.parametrize("factor", [1e-9, 1e9])
@pytest.mark.parametrize("similarity", [name for name in oracles.SIMILARITIES if name != "msd"])
def test_angles_do_not_depend_on_the_unit(similarity, factor):
    table = random_table(5)
    expected, _ = oracles.weights(table, "item", similarity, 100)
    np.testing.assert_allclose(
        found_weights(table * factor, "item", similarity=similarity)[0], expected, rtol=1e-6
    )


def test_pearson_survives_a_large_offset():
    table = random_table(6)
    expected, _ = oracles.weights(table, "user", "pearson", 100)
    np.testing.assert_allclose(found_weights(table + 1e6, "user")[0], expected, atol=1e-8)


def test_msd_keeps_neighbors_on_a_large_scale():
    table = random_table(7) * 1e6
    expected, _ = oracles.weights(table, "user", "msd")
    np.testing.assert_allclose(
        found_weights(table, "user", similarity="msd", shrinkage=0)[0], expected, rtol=1e-6
    )


@pytest.mark.parametrize("density", [0.03, 0.5])
@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_the_size_of_the_tiles_changes_nothing(similarity, density, monkeypatch):
    data = dataset_of(random_table(3, 101, 40, density))
    comparison = Similarity(similarity=similarity, shrinkage=0).matrix(data, "user", signed=True)
    whole = weighing.neighbor_lists(comparison.search, *comparison.known, np.arange(101), 101)
    monkeypatch.setattr(weighing, "_TILE_SUMS", 42)
    tiled = weighing.neighbor_lists(comparison.search, *comparison.known, np.arange(101), 101)
    np.testing.assert_array_equal(tiled.starts, whole.starts)
    np.testing.assert_array_equal(tiled.keys, whole.keys)
