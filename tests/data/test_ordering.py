import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.ordering import latest_of_each_pair

ENTRIES = st.tuples(st.integers(0, 3), st.integers(0, 4), st.integers(0, 2))


@given(st.lists(ENTRIES, min_size=1, max_size=40), st.booleans())
def test_order_and_repeats(entries, timed):
    rows, columns, times = np.array(entries).T
    by_time = sorted(range(len(entries)), key=lambda at: times[at] * timed)
    expected = sorted({entries[at][:2]: at for at in by_time}.items())
    order = latest_of_each_pair(rows, columns, times if timed else None, 4, 5)
    assert order.entries.tolist() == [at for _, at in expected]
    assert order.columns.tolist() == [column for (_, column), _ in expected]
    assert np.diff(order.starts).tolist() == [sum(row == user for (row, _), _ in expected) for user in range(4)]


def test_one_pair_repeated_across_many_blocks():
    same = np.zeros(300_000, int)
    assert latest_of_each_pair(same, same, None, 1, 1).entries.tolist() == [299_999]


def test_pairs_too_large_to_share_a_number_with_their_place():
    rows, columns = np.random.default_rng(0).integers(0, 300, (2, 5000))
    usual, vast = (latest_of_each_pair(rows, columns, None, *shape) for shape in [(300, 300), (2**19, 2**32 - 1)])
    assert np.array_equal(vast.entries, usual.entries)
    assert np.array_equal(vast.columns, usual.columns)
    assert np.array_equal(vast.starts[:301], usual.starts)
