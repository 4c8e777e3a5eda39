import numpy as np
import pytest
from scipy.linalg import block_diag

from cfcore import api
from cfcore.data.splits import Holdout
from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import (
    SCALES,
    all_scores,
    assert_model_gives,
    dataset_of,
    planted_table,
    random_table,
    table_of,
)

# Beyond 800 users and items, the factors come from an iteration instead of a whole decomposition.
LARGE = [(900, 830), (830, 900)]


def check(table, factors, tolerance=1e-5):
    model = fit(f"puresvd:factors={factors}", dataset_of(table))
    assert_model_gives(model, oracles.puresvd(table, factors), tolerance)
    return model


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
@pytest.mark.parametrize("factors", [1, 4])
def test_small_data_matches_the_oracle(factors, shape, scale):
    assert check(random_table(1, *shape, scale=scale), factors).notes == []


@pytest.mark.slow
@pytest.mark.parametrize("shape", LARGE)
@pytest.mark.parametrize("factors", [7, 50, 60])
def test_large_data_matches_the_oracle(factors, shape):
    check(random_table(2, *shape, density=0.05), factors, 2e-3)


@pytest.mark.parametrize("shape", [(20, 15), *LARGE])
def test_data_of_low_rank_is_reproduced_with_a_note(shape):
    patterns = random_table(3, 9, shape[1], density=0.4)[[0, 1, 4, 6]]
    table = patterns[np.arange(shape[0]) % 4]
    model = fit("puresvd:factors=10", dataset_of(table))
    assert_model_gives(model, np.nan_to_num(table), 1e-4)
    assert "only 4 factors" in model.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("size", [8, 280])
def test_separate_communities_match_the_oracle(size):
    table = block_diag(
        *(np.nan_to_num(planted_table(size + 10, size, seed=seed)[0]) for seed in range(3))
    )
    check(np.where(table > 0, table, np.nan), 9, 1e-3)


def test_many_equal_singular_values_are_all_found():
    block = np.random.default_rng(0).integers(3, 6, (22, 21)).astype(float)
    table = block_diag(*[block] * 40)
    check(np.where(table > 0, table, np.nan), 40, 1e-3)


@pytest.mark.parametrize("shape", [(60, 50), LARGE[0]])
def test_one_huge_value_does_not_hide_the_other_factors(shape):
    table = planted_table(*shape)[0]
    table[0, 0] = 350_000
    scores = all_scores(fit("puresvd:factors=4", dataset_of(table)))
    np.testing.assert_allclose(scores[1:, 1:], oracles.puresvd(table, 4)[1:, 1:], atol=0.02)


def test_with_all_factors_unrated_items_tie_at_zero():
    table = random_table(4, 20, 8)
    table[:, 6] = np.nan
    assert not all_scores(fit("puresvd:factors=50", dataset_of(table)))[np.isnan(table)].any()


@pytest.mark.parametrize("kind", ["user", "item"])
def test_neighbors_are_the_nearest_by_cosine_in_factor_space(kind):
    table = planted_table(40, 30)[0]
    q = np.linalg.svd(np.nan_to_num(table))[2][:5].T
    vectors = np.nan_to_num(table) @ q if kind == "user" else q
    cosines = vectors @ vectors[7] / np.linalg.norm(vectors, axis=1) / np.linalg.norm(vectors[7])
    near = fit("puresvd:factors=5", dataset_of(table)).model.neighbors(kind, 7, 4)
    rated = ~np.isnan(table if kind == "user" else table.T)
    weights = cosines * rated.sum(axis=1) / (rated.sum(axis=1) + 10)
    assert near.index.tolist() == oracles.top_n(weights, np.arange(len(cosines)) == 7, 4)
    np.testing.assert_allclose(
        near[["similarity", "weight"]].T, [cosines[near.index], weights[near.index]], atol=1e-5
    )
    assert near["overlap"].tolist() == (rated[near.index] & rated[7]).sum(axis=1).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("groups", [2, 6])
def test_auto_takes_the_count_with_the_best_recall_on_a_held_out_tenth(groups):
    data = dataset_of(planted_table(300, 150, groups, strays=0.05)[0])
    train, test = (
        table_of(rows)
        for rows in (Holdout().split(data).fold().train.by_user, Holdout().split(data).fold().test)
    )
    unrated, hits = np.isnan(train) & np.isnan(test), []
    for count in range(1, 41):
        scores = oracles.puresvd(train, count)
        hits.append(
            sum(
                (scores[u, unrated[u]] >= scores[u, i]).sum() < 10
                for u, i in np.argwhere(test == 5)
            )
        )
    assert fit("puresvd", data).model.factors == np.argmax(hits) + 1


def test_auto_stays_below_the_rank_of_a_table_too_small_to_split():
    model = fit("puresvd", dataset_of(random_table(1, 6, 8)))
    assert (model.model.factors, model.notes) == (1, [])


def test_vectors_that_rest_on_next_to_nothing_do_not_lead(shared):
    nearest = api.neighbors(
        api.load(shared / "data" / "lastfm-2k"), "puresvd:factors=50", item=227, n=12
    )
    assert nearest["overlap"].min() >= 5
    assert {"Paul McCartney", "John Lennon", "George Harrison"} <= set(nearest["label"])
