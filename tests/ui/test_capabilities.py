"""The pages go by what a model declares, and not by the names of its parameters."""

from unittest.mock import patch

import pytest

from cfcore import api
from cfcore.models.registry import MODELS

DATA = "synthetic:users=60,items=40,sparsity=0.6"


class Namesake:
    """Its parameters have the names of kNN's, and other meanings."""

    def __init__(self, k=1.2, similarity=0.5, factors="some"):
        self.k = k

    def fit(self, ratings):
        self.weights = self.k * (ratings.T @ ratings).toarray()

    def scores(self, history):
        return history @ self.weights


class WithNeighbors(Namesake):
    def similarities(self, item):
        return self.weights[item]


@pytest.fixture(autouse=True)
def plugins():
    with patch.dict(MODELS):
        api.register("bare")(Namesake)
        api.register("near")(WithNeighbors)
        yield


@pytest.mark.parametrize("view", ["nearest", "graph", "pair", "compare"])
def test_neighbors_takes_no_parameter_for_one_of_knn(visit, view):
    tab = visit("neighbors", data=DATA, model="near", show=view)
    assert "Nearest to" in tab.text
    assert not tab.app.error


def test_a_model_without_neighbors_is_not_fitted_to_find_that_out(visit, monkeypatch):
    monkeypatch.setattr(Namesake, "fit", lambda *_: 1 / 0)
    assert "does not compare items" in visit("neighbors", data=DATA, model="bare").text


@pytest.mark.parametrize("page", ["explore", "predict", "recommend"])
def test_the_other_pages_take_a_penalized_plug_in(visit, page):
    tab = visit(page, data=DATA, model="bare:popularity_penalty=0.2")
    assert not tab.app.error
    assert tab.has("model.popularity_penalty")


@pytest.mark.parametrize(
    ("model", "in_view", "folded"),
    [
        ("bare", ["k", "similarity"], "factors"),
        ("item_knn", ["similarity", "k", "shrinkage"], "min_overlap"),
        ("ials", ["factors", "regularization"], "alpha"),
    ],
)
def test_the_sidebar_folds_away_all_but_the_prominent_parameters(visit, model, in_view, folded):
    tab = visit("predict", data=DATA, model=model)
    assert tab.has(f"model.{folded}")
    assert all(tab.shows(f"model.{name}") for name in in_view)
    assert not tab.shows(f"model.{folded}")
