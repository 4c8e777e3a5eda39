"""Faults that users have met in other recommenders, each on the smallest input that shows it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.data.dataset import Dataset
from cfcore.data.file_split import split_by_test_file
from cfcore.data.filters import Filters
from cfcore.data.recipe import Loaded
from cfcore.data.splits import SPLITS
from cfcore.data.statistics import short_head
from cfcore.errors import InputError
from cfcore.models.registry import fit
from tests.helpers import (
    GENERAL_MODELS,
    all_scores,
    dataset_of,
    figure_of,
    parsed,
    planted_table,
    recall_of,
    result_of,
    study_of,
)


@pytest.fixture
def load(tmp_path):
    """Rows such as "a,x,5 b,y,4", read from a file as a user's would be."""

    def from_file(rows, header="user,item,rating", **options):
        path = tmp_path / "ratings.csv"
        path.write_text("\n".join([header, *rows.split()]))
        return api.load(path, **options)

    return from_file


def nearest(loaded, similarity, user="a"):
    return api.neighbors(
        loaded, f"user_knn:similarity={similarity},shrinkage=0,negative=keep", user=user
    )


def test_a_repeated_pair_is_not_summed(load):
    loaded = load("a,x,2 a,x,5 b,x,4")
    assert loaded.data.to_frame().to_numpy().tolist() == [["a", "x", 5], ["b", "x", 4]]
    assert sum(loaded.reading.dropped.values()) == 1
    timed = load("a,x,2,1700000009 a,x,5,1700000001 b,x,4,1700000001", "user,item,rating,timestamp")
    assert timed.data.by_user.values.tolist() == [2, 4]


def test_a_zero_is_a_rating(load):
    loaded = load("a,x,0 a,y,0 b,x,3 b,y,4")
    assert len(loaded.data) == 4
    assert nearest(loaded, "cosine").empty
    for name in GENERAL_MODELS:
        assert api.recommend(loaded, name, user="a").empty


def test_an_id_is_found_whatever_its_type(load):
    loaded = load("7,x,5 8,x,4 8,y,3 9,z,1")
    for user in (7, np.int64(7), "7"):
        assert api.recommend(loaded, "toppop", user=user)["id"].sort_values().tolist() == ["y", "z"]
    with pytest.raises(InputError, match="no user '07'"):
        api.recommend(loaded, "toppop", user="07")


def test_namesakes_stay_distinct(load):
    loaded = load("a,1,5,Hamlet a,2,3,Hamlet a,3,1,Emma b,3,4,Emma", "user,item,rating,title")
    for found in (
        api.recommend(loaded, "toppop", user="b"),
        api.neighbors(loaded, "nncosngbr_raw", item=3),
    ):
        assert sorted(found["id"]) == ["1", "2"]
        assert found["label"].str.startswith("Hamlet").all()
        assert found["label"].is_unique


def test_one_common_item_is_no_perfect_match(load):
    loaded = load("a,x,1 a,y,5 b,x,5 b,z,1")
    for similarity, expected in ("cosine", 5 / 26), ("corated_cosine", 1):
        assert nearest(loaded, similarity).loc[
            0, ["similarity", "overlap"]
        ].tolist() == pytest.approx([expected, 1])


def test_which_mean_pearson_subtracts(load):
    loaded = load("a,x,1 a,y,2 a,p,5 a,q,4 b,x,4 b,y,5 b,r,1 b,s,2")
    assert nearest(loaded, "pearson")["similarity"].tolist() == pytest.approx([1])
    assert nearest(loaded, "centered_cosine")["similarity"].tolist() == pytest.approx([-0.4])


def test_negative_weights_do_not_cancel_in_the_divisor(load):
    loaded = load("a,x,5 a,y,1 b,x,1 b,y,5 b,z,1 b,w,5")
    kept, dropped = (
        api.predict(loaded, f"user_knn:negative={way}", user="a", item="z")
        for way in ("keep", "drop")
    )
    assert (kept.score, dropped.score) == pytest.approx((5, 3))
    assert dropped.fallback and not kept.fallback


def test_neighbors_without_a_rating_stay_out_of_the_divisor(load):
    loaded = load("a,x,5 b,x,5 c,x,5 c,z,4")
    for neighborhood in ("rated", "fixed"):
        spec = f"user_knn:similarity=msd,center=none,neighborhood={neighborhood}"
        assert api.predict(loaded, spec, user="a", item="z").score == pytest.approx(4)


def test_top_k_before_or_after_keeping_the_raters(load):
    loaded, spec = (
        load("a,x,5 a,y,1 b,x,5 b,y,1 c,x,4 c,y,2 c,z,2"),
        "user_knn:similarity=msd,k=1,center=none",
    )
    rated, fixed = (
        api.predict(loaded, f"{spec},neighborhood={way}", user="a", item="z")
        for way in ("rated", "fixed")
    )
    assert (rated.score, fixed.score) == pytest.approx((2, 20 / 7))
    assert fixed.fallback and not rated.fallback


def test_fewer_neighbors_than_k_are_counted(load):
    found = api.predict(
        load("a,x,5 b,x,4 b,y,3 c,z,2"), "user_knn:similarity=cosine,k=25", user="a", item="y"
    )
    assert (found.score, found.voters) == (pytest.approx(4.5), 1)


@pytest.mark.parametrize("name", ["mf", "svdpp", "asysvd"])
def test_gradient_descent_stays_finite_on_any_scale(name):
    scores = all_scores(fit(name, parsed("a,x,1 a,y,9000 b,x,4000 b,y,1 c,x,2 c,z,700")))
    assert (np.abs(scores) < 20_000).all()


@pytest.mark.parametrize("name", ["mf", "svdpp", "asysvd"])
def test_divergence_is_an_error(name):
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        fit(
            f"{name}:learning_rate=0.5,regularization=0,factors=500",
            dataset_of(planted_table(300, 200)[0]),
        )


def test_more_factors_than_the_matrix_has():
    model = fit("puresvd:factors=50", api.load("toy").data)
    assert "only 4 factors" in model.notes[0]
    np.testing.assert_allclose(
        all_scores(model), model.data.by_user.to_scipy().toarray(), atol=1e-5
    )


@pytest.mark.parametrize("name", GENERAL_MODELS)
def test_seen_items_never_pad_a_short_list(name, load):
    assert api.recommend(load("a,x,5 a,y,3 b,x,4 b,z,2"), name, user="a", n=3)["id"].tolist() == [
        "z"
    ]


def test_one_users_neighbors_cost_one_row():
    users = np.repeat(np.arange(60_000), 2)
    data = Dataset.from_columns(
        users, users % 7 + np.tile([0, 7], 60_000), 1 + np.arange(120_000) % 5
    )
    loaded, spec = Loaded(data, Filters()), "user_knn:similarity=cosine"
    api.recommend(api.load("toy"), spec, user="Ann")  # Compiles outside the measurement.
    tracemalloc.start()
    try:
        assert (
            len(api.neighbors(loaded, spec, user=0))
            == len(api.recommend(loaded, spec, user=0))
            == 10
        )
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("sampling", ["exact", "drawn"])
@pytest.mark.parametrize("name", GENERAL_MODELS)
def test_ids_found_only_in_the_test_file_count_as_cold(name, sampling):
    study = study_of(parsed("a,x,5 b,y,4"), parsed("c,x,5 a,z,5"), sampling=sampling)
    assert study.cases.cold.tolist() == [True, True]
    result = result_of(study, name)
    assert result.ranks.places[:, 2].tolist() == [1, 2]
    assert recall_of(result)[2] == 1


@pytest.mark.parametrize("sampling", ["exact", "drawn"])
def test_ties_do_not_favour_the_held_out_item(sampling):
    study = study_of(
        parsed(" ".join(f"b,{item},3" for item in range(100))), parsed("a,0,5"), sampling=sampling
    )
    for protocol in study.protocols:
        assert recall_of(result_of(study, "movieavg"), protocol)[9] == pytest.approx(0.1)


def test_a_user_without_a_case_has_no_recall():
    study = study_of(parsed("a,x,5 b,y,5 c,x,5 c,w,1"), parsed("a,y,1 b,z,5"), relevant=5)
    result = result_of(study, "toppop")
    assert study.user_count("all") == 1
    assert recall_of(result)[0] == figure_of(result, "list_recall", 1) == 0
    assert figure_of(result, "list_recall", 3) == 1


@pytest.mark.parametrize("name", GENERAL_MODELS)
def test_held_out_values_do_not_leak_into_training(name):
    data = dataset_of(planted_table()[0])
    held_out = data.to_frame().iloc[::5]
    one, other = (
        split_by_test_file(data, Dataset.from_columns(held_out["user"], held_out["item"], values))
        .fold()
        .train
        for values in (held_out["rating"], 100 - 30 * held_out["rating"])
    )
    np.testing.assert_array_equal(all_scores(fit(name, one)), all_scores(fit(name, other)))
    np.testing.assert_array_equal(short_head(one), short_head(other))


def test_a_cut_in_time_does_not_train_on_the_future():
    train, *_ = (
        SPLITS.parse("time:fraction=0.5")
        .settings.split(parsed("a,x,5,1 a,y,5,2 b,x,5,8 b,y,5,9"))
        .fold()
    )
    assert train.times.tolist() == [1, 2]


def test_one_changed_rating_is_never_answered_from_the_cache():
    frame = pd.DataFrame(
        {"user": np.arange(100_000) // 50, "item": np.arange(100_000) % 50, "rating": 3.0}
    )
    before = api.predict(api.load(frame), "movieavg", user=0, item=21).score
    frame.loc[54_321, "rating"] = 5
    assert api.predict(
        api.load(frame), "movieavg", user=0, item=21
    ).score - before == pytest.approx(2 / 2000)
