import numpy as np
import pytest

from cfcore.data.statistics import short_head
from cfcore.data.synthetic import Synthetic, generate
from cfcore.errors import InputError
from cfcore.runtime.cache import CACHE


def made(**settings):
    return generate(Synthetic(**{"users": 300, "items": 200, "sparsity": 0.9} | settings))


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 6000),
        ({"sparsity": 0.5, "skew": 1.5}, 30_000),
        ({"users": 2, "items": 2, "sparsity": 0.5, "groups": 100}, 2),
        ({"sparsity": 0.99999}, 1),
    ],
)
def test_the_sparsity_sets_the_number_of_ratings(settings, count):
    data = made(**settings)
    assert len(data) == count
    assert set(data.by_user.values) <= {1, 2, 3, 4, 5}


def test_the_seed_decides_the_data():
    first = made(seed=1).digest
    CACHE.clear()
    assert made(seed=1).digest == first != made(seed=2).digest


def test_skew_shortens_the_head():
    flat, middling, steep = (short_head(made(skew=skew)).sum() for skew in (0, 0.6, 1.2))
    assert 0.33 * 200 >= flat > middling > steep


def test_users_pick_and_prefer_their_own_group():
    data = made(groups=4, skew=0)
    frame = data.to_frame().assign(group=data.items.genres[data.by_user.columns])
    is_own = frame["group"] == frame.groupby("user")["group"].transform(
        lambda groups: groups.mode()[0]
    )
    assert is_own.mean() > 0.5  # Chance gives about a third.
    assert np.diff(frame.groupby(is_own)["rating"].mean())[0] > 0.7


def test_too_many_ratings_are_refused():
    with pytest.raises(InputError, match="Raise the sparsity"):
        made(users=500_000, items=200_000)
