"""`sequence`, and the half-life of every model that sums over a history, against dense oracles."""

import numpy as np
import pytest

from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.linear import transitions
from cfcore.models.queries import Queries
from cfcore.models.registry import fit
from cfcore.runtime.cache import CACHE
from tests import oracles
from tests.helpers import all_scores, assert_model_gives, dataset_of, parsed, random_table

SHAPE = 12, 9


def random_log(seed, implicit=True):
    """With equal times, repeats, undated events, and a user and an item without events."""
    random = np.random.default_rng(seed)
    users, items = (random.integers(size - 1, size=90) for size in SHAPE)
    times = random.integers(0, 7, 90).astype(float)
    events = list(zip(users.tolist(), items.tolist(), times.tolist(), strict=True))
    times[times == 0] = np.nan
    ratings = None if implicit else random.integers(1, 6, 90)
    user_axis, _ = Axis.encode("user", np.arange(SHAPE[0]))
    item_axis, _ = Axis.encode("item", np.arange(SHAPE[1]))
    return events, Dataset.from_positions(user_axis, item_axis, users, items, ratings, times)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("settings", "window", "gap_power", "smoothing", "half_life"),
    [
        ("", 10, 0.5, 1, 1.5),
        ("window=2,gap_power=1,smoothing=0.1,half_life=3", 2, 1, 0.1, 3),
        ("window=0,half_life=none", 0, 0.5, 1, None),
    ],
)
def test_sequence_equals_the_definition(
    monkeypatch, is_sparse, seed, settings, window, gap_power, smoothing, half_life
):
    if is_sparse:
        monkeypatch.setattr(transitions, "_MOST_ENTRIES", 0)
    CACHE.clear()
    events, data = random_log(seed)
    weights = np.log1p(oracles.transitions(events, SHAPE[1], window, gap_power) / smoothing)
    model = fit(f"sequence:{settings}", data)
    assert_model_gives(model, oracles.fading(events, SHAPE, half_life) @ weights)
    nearest = model.model.neighbors("item", 0, 3)
    np.testing.assert_allclose(nearest["weight"], np.sort(weights[0])[:-4:-1], rtol=1e-5)


def test_on_a_large_catalogue_each_item_keeps_those_that_follow_it_most(monkeypatch):
    monkeypatch.setattr(transitions, "_MOST_ENTRIES", 0)
    monkeypatch.setattr(transitions, "_FEWEST_KEPT", 3)
    events, data = random_log(7)
    kept = transitions.transitions(data, 10, 0.5).to_scipy().toarray()
    expected = oracles.transitions(events, SHAPE[1], 10, 0.5)
    assert (kept > 0).sum(axis=1).max() == 3
    np.testing.assert_allclose(np.sort(kept)[:, -3:], np.sort(expected)[:, -3:], rtol=1e-6)


def test_sequence_refuses_data_without_times():
    with pytest.raises(InputError, match="needs the order"):
        fit("sequence", dataset_of(random_table(0)))


@pytest.mark.parametrize(
    "spec",
    [
        "ease:regularization=5",
        "ease:neighbors=3",
        "graph:factors=2",
        "rp3beta:k=4",
        "puresvd:factors=3",
        "ials:factors=3,regularization=1",
        "item_knn:similarity=cosine,k=4",
        "item_knn:similarity=cosine,k=all",
        "nncosngbr_raw:k=4",
        "nncosngbr:k=3",
    ],
)
def test_a_half_life_scales_each_term_of_the_sum_and_needs_no_new_fit(spec):
    events, data = random_log(1, implicit=False)
    plain = fit(spec, data)
    all_scores(plain)
    fading = oracles.fading(events, SHAPE, 2)
    expected = np.zeros(SHAPE)
    for user, item in np.ndindex(SHAPE):
        explained = plain.explain(Queries.of_user(data, user), item)
        votes = explained.votes
        expected[user, item] = (
            sum(explained.start.values()) + votes.values @ fading[user, votes.positions]
        )
    cached_bytes = CACHE.size
    faded = fit(f"{spec},half_life=2", data)
    all_scores(faded)
    assert CACHE.size == cached_bytes
    assert_model_gives(faded, expected, 1e-4)
    assert not np.allclose(all_scores(plain), expected, atol=1e-3)


def test_buy_again_fades_by_the_latest_purchase():
    data = parsed("a,x,1,1 a,x,1,2 a,y,1,3 a,z,1,4")
    assert all_scores(fit("buy_again:half_life=1", data)).tolist() == [[2 * 0.25, 0.5, 1]]


def test_a_predicted_rating_does_not_fade():
    with pytest.raises(InputError, match="rank_by=votes"):
        fit("corngbr:half_life=2", random_log(0, implicit=False)[1])


def test_a_what_if_edit_keeps_the_times_and_a_removed_moment_is_gone():
    query = Queries.of_user(parsed("a,w,1,1 a,x,2,2 a,y,3,3 a,w,4,4 a,z,5,4"), 0)
    assert query.ages.tolist() == [0, 2, 1, 0]
    assert query.with_rating(1, 5).ages.tolist() == [0, 2, 1, 0]
    assert query.with_rating(1, 5).history.values.tolist() == [4, 5, 3, 5]
    assert query.without(2).ages.tolist() == [0, 1, 0]


def test_a_visitors_entries_are_in_the_order_given_unless_they_have_times():
    data = parsed("a,x,1 a,y,3 a,z,5")
    ratings = {"z": 5, "x": 1, "y": 2}
    assert Queries.of_profile(data, ratings).ages.tolist() == [1, 0, 2]
    assert Queries.of_profile(data, ratings, {"x": 9, "z": 9}).ages.tolist() == [0, 1, 0]
    session = Queries.of_session(data, [2, 0, 2, 1])
    assert (session.ages.tolist(), session.events.tolist()) == ([2, 0, 1], [1, 1, 2])
    assert session.history.values.tolist() == [5, 5, 5]
