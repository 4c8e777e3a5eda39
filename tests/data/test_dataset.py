import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from tests.helpers import dataset_of, parsed, random_table, table_of


@pytest.mark.parametrize(
    "ids",
    [
        ["-3", "2", "007", "7", "10"],
        ["10", "2", "a"],
        ["1.5", "10", "2"],
        ["9", "99999999999999999998", "99999999999999999999", "100000000000000000000"],
    ],
)
def test_ids_are_ordered_by_number_only_where_all_are_integers(ids):
    axis, positions = Axis.encode("user", ids[::-1])
    assert axis.ids.tolist() == ids
    assert positions.tolist() == list(range(len(ids)))[::-1]


ROWS = st.tuples(
    st.sampled_from("abc"),
    st.sampled_from("xy"),
    st.integers(-2, 2),
    st.sampled_from([np.nan, 1, 2]),
)


@given(st.lists(ROWS, min_size=1, max_size=25), st.booleans())
def test_of_repeats_the_latest_counts_and_else_the_last(rows, timed):
    users, items, ratings, times = map(list, zip(*rows, strict=True))
    in_order = sorted(rows, key=lambda row: np.nan_to_num(row[3])) if timed else rows
    expected = {(user, item): rating for user, item, rating, _ in in_order}
    frame = Dataset.from_columns(users, items, ratings, times if timed else None).to_frame()
    assert frame.to_numpy().tolist() == [
        [*pair, rating] for pair, rating in sorted(expected.items())
    ]


def test_both_orientations_hold_the_table_with_its_zeros():
    table = random_table(1, scale="signed")
    data, rated = dataset_of(table), ~np.isnan(table)
    np.testing.assert_array_equal(table_of(data.by_user), table)
    np.testing.assert_array_equal(table_of(data.by_item), table.T)
    assert (len(data), data.scale) == (rated.sum(), (-2, 2))
    assert (data.mean, data.sparsity) == pytest.approx((np.nanmean(table), 1 - rated.mean()))
    assert data.popularity.tolist() == rated.sum(axis=0).tolist()


def test_the_digest_follows_the_content_and_not_the_row_order():
    assert parsed("a,x,0 b,y,2").digest == parsed("b,y,2,9 a,x,-0,8").digest
    others = ["a,x,0 b,y,2", "a,x,0 b,y,2.0000001", "a,y,0 b,x,2", "a,x,0 c,y,2", "a,x,0 a,y,2"]
    assert len({parsed(text).digest for text in others}) == len(others)


def test_titles_and_times_keep_cached_results_apart():
    data = parsed("a,x,1 b,y,1")
    titled = data.with_item_details(pd.DataFrame({"title": ["Secret"]}, index=["x"]))
    variants = data, titled, parsed("a,x,1,5 b,y,1,6"), parsed("a,x,1,5 b,y,1,7"), parsed("a,x b,y")
    assert len({variant.cache_key for variant in variants}) == len(variants)


def test_labels_are_unique_even_where_a_title_imitates_another_label():
    titles = pd.DataFrame(
        {"title": ["Hamlet", "Hamlet", "Hamlet [1]", "5"]}, index=["1", "2", "3", "4"]
    )
    labels = parsed("a,1 a,2 a,3 a,4 a,5 a,6").with_item_details(titles).items.labels
    assert labels.is_unique
    assert labels[5] == "6"


def test_shared_arrays_cannot_be_changed():
    data = parsed("a,x,1,5 b,y,2,6")
    for array in (*data.by_user[:3], *data.by_item[:3], data.popularity, data.times):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (([], [], []), "no ratings"),
        ((["a"], ["x"], [np.inf]), "must be numbers"),
        ((["a"], ["x"], [np.nan]), "must be numbers"),
    ],
)
def test_unusable_columns_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        Dataset.from_columns(*columns)
