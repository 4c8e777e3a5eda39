import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.ordering import sort_entries

ENTRIES = st.tuples(st.integers(0, 3), st.integers(0, 4), st.integers(0, 2))


@given(st.lists(ENTRIES, min_size=1, max_size=40), st.booleans())
def test_order_and_repeats(entries, timed):
    rows, columns, times = np.array(entries).T
    expected = sorted(
        range(len(entries)), key=lambda at: (rows[at], columns[at], times[at] * timed)
    )
    latest = {entries[at][:2]: at for at in expected}
    order = sort_entries(rows, columns, times if timed else None, 4, 5)
    assert order.entries.tolist() == expected
    assert order.entries[order.is_latest].tolist() == list(latest.values())
    assert order.columns.tolist() == columns[expected].tolist()
    assert np.diff(order.starts).tolist() == np.bincount(rows, minlength=4).tolist()


def test_one_pair_repeated_across_many_blocks():
    same = np.zeros(300_000, int)
    order = sort_entries(same, same, None, 1, 1)
    assert order.entries[order.is_latest].tolist() == [299_999]


def test_pairs_too_large_to_share_a_number_with_their_place():
    rows, columns = np.random.default_rng(0).integers(0, 300, (2, 5000))
    usual, vast = (
        sort_entries(rows, columns, None, *shape) for shape in [(300, 300), (2**19, 2**32 - 1)]
    )
    assert np.array_equal(vast.entries, usual.entries)
    assert np.array_equal(vast.columns, usual.columns)
    assert np.array_equal(vast.starts[:301], usual.starts)
