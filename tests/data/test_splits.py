import numpy as np
import pandas as pd
import pytest

from cfcore.data.file_split import split_by_test_file
from cfcore.data.splits import SPLITS
from cfcore.errors import InputError
from tests.helpers import dataset_of, parsed, random_table, table_of

TABLE = random_table(1, 60, 40, density=0.3, scale="signed")
TIMES = np.random.default_rng(0).permutation(TABLE.size).reshape(TABLE.shape).astype(float)
DATA, RATED = dataset_of(TABLE, times=TIMES), ~np.isnan(TABLE)


def split(spec, data=DATA):
    return SPLITS.parse(spec).settings.split(data)


def held_out(spec, data=DATA, fold=0):
    return ~np.isnan(table_of(split(spec, data).fold(fold).test))


@pytest.mark.parametrize("name", SPLITS)
def test_each_rating_is_in_one_part_of_a_fold(name):
    for index in range(split(name).fold_count):
        fold = split(name).fold(index)
        train, test = table_of(fold.train.by_user), table_of(fold.test)
        # A rolling cut leaves out what comes after its test.
        end = TIMES[~np.isnan(test)].max() if name == "rolling" else np.inf
        expected = np.where(end >= TIMES, TABLE, np.nan)
        assert len(fold.train) + len(fold.test.values) == np.count_nonzero(~np.isnan(expected))
        np.testing.assert_array_equal(np.where(np.isnan(train), test, train), expected)
        np.testing.assert_array_equal(fold.train.times, TIMES[~np.isnan(train)])


@pytest.mark.parametrize("name", SPLITS)
def test_a_split_does_not_look_at_the_values(name):
    np.testing.assert_array_equal(held_out(name), held_out(name, dataset_of(-TABLE, times=TIMES)))


@pytest.mark.parametrize("fraction", [0.014, 0.1, 0.5])
@pytest.mark.parametrize("name", ["holdout", "time"])
def test_the_fraction_is_held_out(name, fraction):
    assert held_out(f"{name}:fraction={fraction}").sum() == round(fraction * len(DATA))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["holdout:fraction=0.5,", "user_holdout:fraction=0.5,", "kfold:folds=2,"]
)
def test_over_seeds_every_rating_is_as_likely_to_be_tested(name):
    data = dataset_of(np.ones((3, 2)), times=np.zeros((3, 2)))
    shares = np.mean([held_out(f"{name}seed={seed}", data) for seed in range(200)], axis=0)
    np.testing.assert_allclose(shares, 0.5, atol=0.12)


@pytest.mark.parametrize("fraction", [0.2, 0.9])
def test_user_holdout_takes_a_share_of_each_user_but_never_all(fraction):
    expected = [min(int(fraction * count + 0.5), max(count - 1, 0)) for count in RATED.sum(axis=1)]
    assert held_out(f"user_holdout:fraction={fraction}").sum(axis=1).tolist() == expected


def test_leave_last_out_takes_each_users_latest():
    latest = np.where(RATED, TIMES, -1).max(axis=1, keepdims=True) == TIMES
    np.testing.assert_array_equal(held_out("leave_last_out"), latest)
    assert held_out("leave_last_out", parsed("a,x,1,1 b,x,1,3 b,y,1,2")).tolist() == [
        [False, False],
        [True, False],
    ]


@pytest.mark.parametrize("tick", [1, 500, 2300])
def test_a_cut_in_time_never_divides_a_moment(tick):
    times = TIMES // tick
    tested = held_out("time:fraction=0.3", dataset_of(TABLE, times=times))
    assert times[RATED & ~tested].max() < times[tested].min()


@pytest.mark.parametrize("name", ["time:fraction=0.3", "leave_last_out"])
def test_undated_ratings_count_as_the_oldest(name):
    assert held_out(name, parsed("a,x,1,nan a,y,1,-5 a,z,1,nan")).tolist() == [[False, True, False]]


def test_kfold_tests_every_rating_once_in_even_folds():
    folds = np.array([held_out("kfold:folds=7", fold=index) for index in range(7)])
    np.testing.assert_array_equal(folds.sum(axis=0), RATED)
    assert np.ptp(folds.sum(axis=(1, 2))) <= 1


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("time", "a,x,1 a,y,2", "needs the time"),
        ("leave_last_out", "a,x,1,nan a,y,2,nan", "needs the time"),
        ("time", "a,x,1,5 a,y,2,5", "no ratings for testing"),
        ("user_holdout", "a,x,1 b,y,2", "no ratings for testing"),
        ("holdout", "a,x,1", "no ratings for training"),
    ],
)
def test_an_impossible_split_says_why(name, rows, cause):
    with pytest.raises(InputError, match=cause):
        split(name, parsed(rows)).fold()


def test_a_test_files_pairs_leave_the_training_data_and_widen_the_catalogue():
    data = parsed("a,2,1,9 a,10,2,9 b,2,3,9").with_item_details(
        pd.DataFrame({"title": ["Ten"]}, index=["10"])
    )
    train, test, _ = split_by_test_file(data, parsed("a,10,5,1 c,new,4,1")).fold()
    assert train.items.labels.tolist() == ["Ten", "2", "new"]
    assert train.to_frame().to_numpy().tolist() == [["a", "2", 1], ["b", "2", 3]]
    np.testing.assert_array_equal(
        table_of(test), [[5, np.nan, np.nan], [np.nan] * 3, [np.nan, np.nan, 4]]
    )


def test_a_test_file_needs_ratings_only_where_the_data_has_them():
    assert split_by_test_file(parsed("a,x b,y"), parsed("a,y,5")).fold().test.values.tolist() == [1]
    with pytest.raises(InputError, match="rating column"):
        split_by_test_file(parsed("a,x,1 b,y,2"), parsed("a,y"))


def test_the_digest_tells_splits_apart():
    assert (
        split("holdout").digest == split("holdout:seed=0").digest != split("holdout:seed=1").digest
    )
