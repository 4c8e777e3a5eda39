from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.filters import Filters
from cfcore.errors import InputError
from tests.helpers import dataset_of, parsed, random_table


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(1, 4), st.sampled_from([None, 3]))
def test_filters_repeat_until_everyone_left_has_enough(seed, per_user, per_item, liked_from):
    data = dataset_of(random_table(seed, 20, 14, density=0.4))
    pairs = [
        (user, item)
        for user, item, rating in data.to_frame().to_numpy()
        if rating >= (liked_from or 0)
    ]
    for _ in range(len(pairs)):
        users, items = Counter(user for user, _ in pairs), Counter(item for _, item in pairs)
        pairs = [
            (user, item)
            for user, item in pairs
            if users[user] >= per_user and items[item] >= per_item
        ]
    filters = Filters(min_user_ratings=per_user, min_item_ratings=per_item, liked_from=liked_from)
    if not pairs:
        with pytest.raises(InputError, match="leave no ratings"):
            filters.apply(data)
        return
    kept = filters.apply(data)
    assert list(kept.to_frame()[["user", "item"]].itertuples(index=False, name=None)) == pairs
    assert min(kept.by_user.lengths.min(), kept.popularity.min()) > 0
    assert kept.implicit == (liked_from is not None)


def test_titles_times_and_the_scale_survive():
    titles = pd.DataFrame({"title": ["W", "X"]}, index=["w", "x"])
    kept = Filters(min_item_ratings=2).apply(
        parsed("a,w,1,7 a,x,3,8 b,x,4,9").with_item_details(titles)
    )
    assert (kept.items.labels.tolist(), kept.times.tolist(), kept.scale) == (["X"], [8, 9], (1, 4))


def test_a_threshold_that_no_rating_reaches_is_named():
    with pytest.raises(InputError, match=r"No rating reaches 6.*highest is 5"):
        Filters(liked_from=6).apply(parsed("a,x,5"))
