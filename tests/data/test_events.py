from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.dataset import Dataset
from cfcore.data.filters import Filters
from cfcore.data.reading import File, read
from tests.helpers import parsed

# A user, an item, a rating, a time and a quantity.
LINES = st.lists(
    st.tuples(*(st.integers(1, top) for top in (3, 3, 5, 3, 9))), min_size=1, max_size=30
)


def events_of(data):
    rows = data.events.by_user
    users, items = (
        data.users.ids[rows.row_indices].astype(int),
        data.items.ids[rows.columns].astype(int),
    )
    return list(zip(users, items, data.events.times, rows.values, strict=True))


@given(LINES)
def test_events_and_the_pairs_that_they_come_to(lines):
    data = Dataset.from_columns(*np.array(lines).T)
    events = sorted({(user, item, time): rating for user, item, rating, time, _ in lines}.items())
    assert events_of(data) == [(*event, rating) for event, rating in events]
    latest = {(user, item): (rating, time) for (user, item, time), rating in events}
    assert list(zip(data.by_user.values, data.times, strict=True)) == list(latest.values())
    assert data.event_counts.tolist() == list(Counter(event[:2] for event, _ in events).values())
    quantities = defaultdict(int)
    for user, item, _, _, quantity in lines:
        quantities[user, item] += quantity
    assert data.counts.tolist() == [quantities[pair] for pair in latest]


def test_without_quantities_a_pairs_count_is_its_number_of_events():
    assert parsed("a,x,5,1 a,x,5,1 a,x,4,2 a,y,1,1").counts.tolist() == [2, 1]


def test_a_shops_file_keeps_its_quantities():
    text = (
        "customer,product,quantity,date\na,x,2,2024-01-01\na,x,3,2024-02-01\nb,x,1,2024-01-01\n"
        "b,y,7,2024-01-01\n"
    )
    data = read(File("orders.csv", text.encode())).data
    assert (data.implicit, data.counts.tolist(), data.event_counts.tolist()) == (
        True,
        [5, 1, 7],
        [2, 1, 1],
    )


def test_filters_keep_the_events_of_the_pairs_that_they_keep():
    data = parsed("1,1,2,1 1,1,5,2 1,1,4,3 1,2,5,1 1,2,1,2 2,1,5,1 2,3,5,1")
    assert events_of(Filters(min_item_ratings=2).apply(data)) == [
        (1, 1, 1, 2),
        (1, 1, 2, 5),
        (1, 1, 3, 4),
        (2, 1, 1, 5),
    ]
    # The 2 stars were no like, and item 2 is no longer liked.
    assert events_of(Filters(liked_from=4).apply(data)) == [
        (1, 1, 2, 1),
        (1, 1, 3, 1),
        (2, 1, 1, 1),
        (2, 3, 1, 1),
    ]


def test_data_that_differs_only_in_its_earlier_events_is_cached_apart():
    one, other = parsed("a,x,1,1 a,x,5,9"), parsed("a,x,2,1 a,x,5,9")
    assert one.digest == other.digest
    assert one.cache_key != other.cache_key
