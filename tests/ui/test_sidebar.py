"""The sidebar shows what affects the page, in groups, with "auto" where it belongs."""

import pytest

from cfcore import api
from cfcore.models.registry import MODELS
from tests.ui.test_evaluate import SMALL


@pytest.mark.parametrize(
    ("page", "in_view", "folded", "absent"),
    [
        ("data", [], [], ["model", "model.k"]),
        (
            "neighbors",
            ["model.shrinkage"],
            ["model.min_overlap"],
            ["model.center", "model.rank_by"],
        ),
        ("predict", ["model.center"], ["model.rank_by"], []),
        ("recommend", ["model.rank_by"], ["model.center"], []),
    ],
)
def test_it_shows_what_affects_the_page(visit, page, in_view, folded, absent):
    tab = visit(page, data=SMALL)
    assert all(map(tab.shows, in_view))
    assert not any(map(tab.shows, folded))
    assert all(map(tab.has, folded))
    assert not any(map(tab.has, absent))


def test_models_and_similarities_stand_in_groups_with_the_classic_ones_first(visit):
    tab = visit("neighbors", data=SMALL)
    models = tab.menu("model")
    assert list(models) == [
        "Neighborhoods",
        "Factor models",
        "Item-to-item weights",
        "Order, content and blends",
        "Baselines",
    ]
    assert models["Neighborhoods"][:2] == ["Item-based kNN", "User-based kNN"]
    classic, variants = tab.menu("model.similarity").values()
    assert classic == ["Pearson", "Cosine", "Mean squared difference", "Jaccard"]
    assert len(variants) == 4


@pytest.mark.parametrize("model", ["puresvd", "puresvd:factors=100"])
def test_auto_stands_at_the_value_that_it_comes_to(visit, model):
    count = MODELS.parse("puresvd").settings.auto_values(api.load("movielens-small").data)[
        "factors"
    ]
    captions = visit("neighbors", model=model).control("model.factors").options
    place = captions.index(f"{count} (auto)")
    assert int(captions[place - 1]) < count < int(captions[place + 1])


def test_the_steps_beside_the_slider_that_was_moved_last_are_offered_for_preparation(visit):
    tab = visit("evaluate", data=SMALL, models="toppop")
    (offer,) = tab.components("next_steps")
    assert offer["tasks"][:2] == ["item_knn:k=50", "item_knn:k=30"]
    (offer,) = tab.set("model.shrinkage", "10").components("next_steps")
    assert offer["tasks"][:2] == ["item_knn:shrinkage=25", "item_knn:shrinkage=5"]
