import numpy as np
import pytest

from cfcore.data.statistics import default_relevance, short_head
from tests import oracles
from tests.helpers import dataset_of, random_table


@pytest.mark.parametrize("share", [0, 0.1, 0.33, 0.5, 0.999, 1])
@pytest.mark.parametrize(
    "table", [random_table(1, 30, 25), np.ones((1, 100))], ids=["skewed", "all tied"]
)
def test_the_head_is_the_fewest_most_rated_items(table, share):
    assert np.flatnonzero(short_head(dataset_of(table), share)).tolist() == sorted(
        oracles.short_head(table, share)
    )


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({1: 5, 4: 4, 5: 1}, 5),
        ({1: 6, 4: 4, 5: 1}, 4),
        ({1: 90, 3: 4, 4: 3, 5: 3}, 3),
        ({0: 98, 1: 1, 2: 1}, 1),
        ({-3: 5, -1: 5}, -1),
        ({4: 3}, 4),
    ],
)
def test_relevance_is_what_a_tenth_reach_but_not_the_lowest(counts, expected):
    ratings = np.repeat(list(counts), list(counts.values())).astype(float)
    assert default_relevance(dataset_of(ratings[None, :])) == expected
