"""Finding someone, and a visitor's neighbors."""

import pandas as pd
import pytest

from cfcore import api
from cfcore.models.registry import MODELS
from cfcore.workflows import neighbors
from cfcore.workflows.queries import Queries
from cfcore.workflows.search import search

SMALL = "synthetic:users=60,items=40,sparsity=0.6"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Up", "Up (2009)"),
        ("her", "Her (2013)"),
        ("Big", "Big (1988)"),
        ("Ran", "Ran (1985)"),
        ("the thing", "Thing, The (1982)"),
    ],
)
def test_an_exact_title_comes_first(text, title):
    data = api.load("movielens-small").data
    assert data.items.labels[search(data, "item", text)[0]] == title


def test_whole_words_come_before_parts_of_words():
    data = api.load("movielens-small").data
    is_whole = data.items.labels[search(data, "item", "up")].str.contains(r"(?i)\bup\b").tolist()
    assert is_whole == sorted(is_whole, reverse=True)
    assert 10 < sum(is_whole) < len(is_whole)


@pytest.mark.parametrize(
    "model", ["user_knn", "item_knn:similarity=adjusted_cosine", "puresvd:factors=5", "mf"]
)
def test_a_visitor_with_a_users_ratings_has_that_users_neighbors(model):
    data, spec = api.load(SMALL).data, MODELS.parse(model)
    rated, ratings = data.by_user.row(3)
    visitor = Queries.of_profile(data, dict(zip(data.items.ids[rated], ratings, strict=True)))
    expected = neighbors.nearest(data, spec, "user", 3, 5).table
    pd.testing.assert_frame_equal(
        neighbors.nearest(data, spec, "user", visitor, 6).table.drop(3), expected, atol=1e-5
    )
    own, theirs = (
        neighbors.pair(data, spec, "user", each, expected.index[0]) for each in (visitor, 3)
    )
    assert own.shared.tolist() == theirs.shared.tolist()
    assert (own.worked and (own.worked.numbers, own.worked.weight)) == (
        theirs.worked and (theirs.worked.numbers, theirs.worked.weight)
    )


def test_two_steps_are_the_nearest_and_their_nearest():
    loaded = api.load(SMALL)
    edges = neighbors.two_steps(loaded.data, MODELS.parse("item_knn"), "item", 0, 3, 2)

    def nearest(item):
        return (
            api.neighbors(loaded, "item_knn", item=loaded.data.items.ids[item])["id"]
            .map(loaded.data.items.position)
            .tolist()
        )

    expected = {neighbors.CENTER: nearest(0)[:3]} | {
        item: [each for each in nearest(item) if each][:2] for item in nearest(0)[:3]
    }
    assert edges.groupby("source")["target"].agg(list).to_dict() == expected
