"""Weighing each pair once finds the neighbors that the oracle and the plain search find."""

import numpy as np
import pytest

from cfcore.models.knn import triangle, weighing
from cfcore.models.knn.neighbor_graph import all_neighbors, graph_as_matrix
from cfcore.models.knn.similarity import Similarity
from cfcore.models.knn.triangle import Triangle, is_worth_a_triangle
from tests import oracles
from tests.helpers import dataset_of, random_table

USER_COUNT = 150  # These make several blocks, of which the last is not full.


def users_of(table, signed=False, **settings):
    return Similarity(**settings).matrix(dataset_of(table), "user", signed)


@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_the_graph_from_a_triangle_has_the_oracles_weights(similarity):
    table = random_table(1, 70, 30, density=0.5)
    comparison = users_of(table, signed=True, similarity=similarity, shrinkage=0)
    assert is_worth_a_triangle(comparison.search)
    found = graph_as_matrix(all_neighbors(comparison, 70), 70).to_scipy().toarray()
    expected, _ = oracles.weights(table, "user", similarity)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("shrinkage", "min_overlap"), [(0, 1), (10, 3)])
@pytest.mark.parametrize("density", [0.05, 0.5])
@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_a_triangle_gives_exactly_the_lists_of_the_plain_search(
    similarity, density, shrinkage, min_overlap, signed, monkeypatch
):
    table = random_table(2, USER_COUNT, 20, density)  # So few items make for many ties.
    comparison = users_of(
        table, signed, similarity=similarity, shrinkage=shrinkage, min_overlap=min_overlap
    )
    monkeypatch.setattr(weighing, "_TILE_SUMS", 120)
    pairs = Triangle(comparison.search, comparison.known.rows)
    for first, last in (0, 1), (0, 64), (64, USER_COUNT):
        profiles = comparison.known.between(first, last)
        for k in 1, 7, 50, 1000:
            plain = weighing.neighbor_lists(comparison.search, *profiles, np.arange(first, last), k)
            lists = pairs.neighbor_lists(first, last, k)
            np.testing.assert_array_equal(lists.starts, plain.starts)
            np.testing.assert_array_equal(lists.keys, plain.keys)


def test_profiles_that_rarely_meet_get_no_triangle():
    assert not is_worth_a_triangle(users_of(random_table(3, USER_COUNT, 40, 0.05)).search)


def test_the_plain_search_takes_over_when_memory_is_short(monkeypatch):
    search = users_of(random_table(3, USER_COUNT, 40, 0.5)).search
    assert is_worth_a_triangle(search)
    monkeypatch.setattr(triangle, "free_memory", lambda: 100_000)
    assert not is_worth_a_triangle(search)
