from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore.errors import InputError
from cfcore.models.queries import Queries
from cfcore.models.registry import MODELS, fit
from tests import oracles
from tests.helpers import (
    SCALES,
    all_scores,
    assert_model_gives,
    dataset_of,
    random_table,
    spec_text,
)

KINDS = ["user", "item"]
CENTERS = ["none", "mean", "zscore", "baseline"]


def check(table, kind, **settings):
    expected, _ = oracles.knn(table, kind, **settings)
    spec = spec_text(f"{kind}_knn", {"rank_by": "score", "shrinkage": 100} | settings)
    assert_model_gives(fit(spec, dataset_of(table)), expected, explained=12)


@pytest.mark.slow
@pytest.mark.parametrize("neighborhood", ["rated", "fixed"])
@pytest.mark.parametrize("combine", ["average", "weighted", "sum"])
@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_option_matches_the_oracle(kind, center, combine, neighborhood):
    negatives = ["drop"] if center == "none" else ["drop", "keep"]
    options = {"center": center, "combine": combine, "neighborhood": neighborhood, "shrinkage": 2}
    for scale, negative, (k, least) in product(
        SCALES, negatives, [(1, 1), (3, 2), ("all", 1), (2, 3)]
    ):
        check(
            random_table(11, scale=scale),
            kind,
            negative=negative,
            k=k,
            min_neighbors=least,
            **options,
        )


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
def test_every_similarity_votes_as_in_the_oracle(similarity, kind):
    like = 1 if similarity == "jaccard" else None
    for scale, (shrinkage, overlap) in product(SCALES, [(0, 1), (5, 2)]):
        table = random_table(12, scale=scale)
        check(
            table,
            kind,
            similarity=similarity,
            shrinkage=shrinkage,
            min_overlap=overlap,
            like=like,
            k=3,
        )


@pytest.mark.slow
@pytest.mark.parametrize("neighborhood", ["rated", "fixed"])
@pytest.mark.parametrize("kind", KINDS)
def test_data_of_several_blocks_matches_the_oracle(kind, neighborhood):
    table = random_table(13, 290, 24, density=0.3)
    table[:, 15:][np.random.default_rng(0).random((290, 9)) < 0.9] = np.nan
    check(
        table if kind == "user" else table.T, kind, similarity="msd", k=4, neighborhood=neighborhood
    )


@given(
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.fixed_dictionaries(
        {
            "similarity": st.sampled_from(oracles.SIMILARITIES),
            "shrinkage": st.sampled_from([0, 10]),
            "k": st.integers(1, 6),
            "min_neighbors": st.integers(1, 2),
            "neighborhood": st.sampled_from(["rated", "fixed"]),
            "center": st.sampled_from(CENTERS),
            "combine": st.sampled_from(["average", "weighted", "sum"]),
        }
    ),
)
def test_random_settings_match_the_oracle(seed, kind, settings):
    check(random_table(seed, scale="signed"), kind, **settings)


@pytest.mark.parametrize("kind", KINDS)
def test_voters_are_counted_and_fallbacks_labelled(kind):
    table, settings = random_table(14), {"k": 3, "min_neighbors": 2}
    _, voters = oracles.knn(table, kind, **settings)
    assert set(voters.flat) == {0, 2, 3}
    model = fit(
        spec_text(f"{kind}_knn", settings | {"rank_by": "score", "shrinkage": 100}),
        dataset_of(table),
    )
    for (user, item), count in np.ndenumerate(voters):
        explained = model.explain(Queries.of_user(model.data, user), item)
        assert (explained.voters, explained.fallback is None) == (count, count > 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("item_knn:rank_by=score", {}),
        ("corngbr", {"k": 20, "center": "baseline"}),
        ("corngbr:k=3", {"k": 3, "center": "baseline"}),
        ("nncosngbr", {"similarity": "cosine", "k": 100, "center": "baseline", "combine": "sum"}),
        (
            "nncosngbr_raw",
            {
                "similarity": "cosine",
                "shrinkage": 0,
                "k": 50,
                "center": "none",
                "combine": "sum",
                "neighborhood": "fixed",
            },
        ),
    ],
)
def test_presets_are_item_knn(name, settings):
    table = random_table(15, 12, 125, density=0.9)
    assert_model_gives(fit(name, dataset_of(table)), oracles.knn(table, "item", **settings)[0])


@pytest.mark.parametrize("kind", KINDS)
def test_implicit_data_defaults_to_a_sum_of_cosines(kind):
    table = random_table(16, 30, 20) * 0 + 1
    expected, _ = oracles.knn(
        table, kind, "cosine", 0, k=3, center="none", combine="sum", neighborhood="fixed"
    )
    assert_model_gives(fit(f"{kind}_knn:k=3", dataset_of(table, implicit=True)), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_without_spread_takes_the_overall_deviation(kind):
    table = random_table(17)
    assert np.nanstd(table[3]) == 0
    check(table if kind == "user" else table.T, kind, similarity="msd", center="zscore")


def test_negative_weights_need_a_center():
    with pytest.raises(InputError, match="needs a center"):
        fit("user_knn:center=none,negative=keep", dataset_of(random_table(0)))


@pytest.mark.parametrize("negative", ["drop", "keep"])
@pytest.mark.parametrize("similarity", oracles.SIMILARITIES)
@pytest.mark.parametrize("kind", KINDS)
def test_lists_follow_the_votes_by_default(kind, similarity, negative):
    settings = {"similarity": similarity, "shrinkage": 5, "k": 4, "negative": negative}
    for scale in SCALES:
        table = random_table(18, scale=scale)
        model = fit(spec_text(f"{kind}_knn", settings), dataset_of(table))
        assert_model_gives(model, oracles.votes(table, kind, **settings), explained=8)


@pytest.mark.parametrize("kind", KINDS)
def test_votes_ignore_the_settings_of_the_stars(kind):
    table, stars = (
        random_table(19, 20, 15),
        "center=zscore,combine=average,min_neighbors=3,neighborhood=fixed",
    )
    assert_model_gives(
        fit(f"{kind}_knn:k=4,{stars}", dataset_of(table)), oracles.votes(table, kind, k=4)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_scale_of_one_value_every_rating_is_a_vote_for(kind):
    table = random_table(20) * 0 + 3
    expected = oracles.votes(table, kind, "cosine", shrinkage=0)
    assert expected.max() > 0
    assert_model_gives(fit(f"{kind}_knn:similarity=cosine", dataset_of(table)), expected)


@pytest.mark.parametrize(
    ("ratings", "implicit", "shrinkage"), [(100, False, 0), (101, False, 100), (101, True, 0)]
)
def test_auto_shrinkage(ratings, implicit, shrinkage):
    table = np.random.default_rng(0).integers(1, 6, 144).astype(float)
    table[np.random.default_rng(1).permutation(144)[ratings:]] = np.nan
    data = dataset_of(table.reshape(12, 12), implicit)
    np.testing.assert_array_equal(
        all_scores(fit("item_knn", data)), all_scores(fit(f"item_knn:shrinkage={shrinkage}", data))
    )
    assert MODELS.parse("item_knn", implicit).settings.auto_values(data) == {"shrinkage": shrinkage}


@pytest.mark.parametrize(
    "spec", ["item_knn", "corngbr:k=2", "item_knn:rank_by=score,similarity=cosine,negative=keep"]
)
def test_the_short_ways_for_one_user_give_the_same_scores(spec):
    data = dataset_of(random_table(21, 60, 150, density=0.15))
    expected, model = all_scores(fit(spec, data)), fit(spec, data)
    model.prepare()
    for user in range(4):
        query, wanted = Queries.of_user(data, user), dataset_of(np.ones((1, 150))).by_user
        np.testing.assert_allclose(model.pair_scores(query, wanted), expected[user], atol=1e-5)
        np.testing.assert_allclose(
            [model.explain(query, item).score for item in range(150)], expected[user], atol=1e-5
        )
