"""Each of the installed checks can fail, and then says what to fix."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from cfcore import api
from cfcore.errors import InputError
from cfcore.models.base import Model, ModelSettings
from cfcore.models.capabilities import Capabilities
from cfcore.models.queries import Queries
from cfcore.models.registry import MODELS
from cfcore.params import Method
from cfcore.testing import ContractError, check_model
from cfcore.testing.checks import CHECKS
from tests.helpers import python


class Sound:
    def fit(self, ratings):
        self.weights = (ratings.T @ ratings).toarray()

    def scores(self, history):
        return history @ self.weights


class Transposed(Sound):
    def scores(self, history):
        return super().scores(history).T


class DividesByCounts(Sound):
    def scores(self, history):
        with np.errstate(invalid="ignore"):
            return super().scores(history) / self.weights.diagonal()


class Noisy(Sound):
    def scores(self, history):
        return np.random.default_rng().random(history.shape)


class CentersTheBatch(Sound):
    def scores(self, history):
        scores = super().scores(history)
        return scores - scores.mean(axis=0)


class Unseeded(Sound):
    def fit(self, ratings):
        self.weights = np.random.default_rng().random((ratings.shape[1],) * 2)


class NeedsTwoRatings(Sound):
    def scores(self, history):
        if history.nnz == 1:
            raise ValueError("Too short.")
        return super().scores(history)


class NoRater(Sound):
    predicts_ratings = True


class ExplainsTooLittle(Sound):
    def explain(self, history, item):
        return history.data


class VectorsOnTheirSide(Sound):
    def item_vectors(self):
        return self.weights[:5]


class FickleSimilarities(Sound):
    def similarities(self, item):
        return np.random.default_rng().random(len(self.weights))


class FailsOnImplicitData(Sound):
    def fit(self, ratings):
        assert ratings.data.std() > 0
        super().fit(ratings)


class Empty:
    pass


PLUGINS = [
    (Empty, "needs the method fit"),
    (Transposed, r"must fit and score.*line \d+: scores returned the shape"),
    (DividesByCounts, "an item has no ratings.*scores returned NaN"),
    (FailsOnImplicitData, "breaks the contract on implicit data"),
    (Noisy, "Scores: .*Draw nothing at random while scoring"),
    (CentersTheBatch, "Batches: .*from its own query alone"),
    (Unseeded, "Repeatability: .*Take an argument called seed"),
    (NeedsTwoRatings, r"Visitors: .*line \d+: ValueError: Too short"),
    (NoRater, "Predicted ratings: .*do not set predicts_ratings"),
    (ExplainsTooLittle, "Explanations: .*explain returned the shape"),
    (VectorsOnTheirSide, r"Vectors: .*where \(150, any\) is needed"),
    (FickleSimilarities, "Neighbors: .*got different weights"),
]


def altered(text, declares=None, **changes):
    """A built-in model with another declaration, or whose methods' answers are changed."""
    original = MODELS.parse(text).settings

    def fit(settings, data):
        model = original.fit(data)
        for name, change in changes.items():
            method = getattr(model, name)
            setattr(model, name, lambda *args, m=method, c=change: c(m(*args), *args))
        return model

    capabilities = replace(original.capabilities, **(declares or {}))
    settings = type("Altered", (type(original),), {"fit": fit, "capabilities": capabilities})
    return Method("altered", "Altered", "", settings).spec()


def farther_for_a_query(table, kind, subject, count):
    return table / 2 if isinstance(subject, Queries) else table


ALTERED = [
    (altered("toppop", scores=lambda scores, _: scores.astype(float)), "Scores: Return float32"),
    (altered("toppop", scores=lambda scores, _: scores + np.inf), "Scores: Return finite"),
    (altered("toppop", pair_scores=lambda scores, *_: scores + 1), "Pair scores: "),
    (
        altered("toppop", explain=lambda terms, *_: replace(terms, end={"More": 1.0})),
        "Explanations: The terms do not add up",
    ),
    (altered("ease", neighbors=lambda table, *_: table[::-1]), "Neighbors: Put the nearest"),
    (altered("item_knn", neighbors=farther_for_a_query), "Neighbors of a query: "),
    (
        altered("item_knn", similarity=lambda worked, *_: replace(worked, weight=0.0)),
        "Similarity measure: The formula must give",
    ),
    (
        altered("puresvd", factorization=lambda both, _: (2 * both[0], both[1])),
        "Factorization: The dot products are not the scores",
    ),
    (altered("ease", scores=lambda scores, _: scores**2), "Item weights: The scores are not"),
    (
        altered("graph", scores=lambda scores, _: np.ones_like(scores)),
        "Half-life: The scores are no",
    ),
    # What is declared must work.
    (altered("ease", {"vectors": ("item",)}), "Vectors: This model has no item vectors"),
    (altered("ease", {"neighbors": ("user",)}), "Neighbors: This model does not compare users"),
    (altered("ease", {"similarity_measure": True}), "Add the parameter similarity"),
    (altered("user_knn", {"item_weights": True}), "Item weights: This model has no item weights"),
    # What works must be declared.
    (altered("toppop", {"explanations": False}), "Capabilities: The model has explanations"),
    (altered("ease", {"item_weights": False}), "Capabilities: The model has item_weights"),
    (altered("puresvd", {"vectors": ("item",)}), "Capabilities: The model has vectors of users"),
]


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("model", "message"), PLUGINS + ALTERED)
def test_a_fault_is_named_with_its_remedy(model, message):
    with pytest.raises(ContractError, match=message):
        check_model(model)


def test_every_check_has_a_fault_above():
    subjects = {message.partition(":")[0] for _, message in PLUGINS + ALTERED}
    assert set(CHECKS.values()) <= subjects


def test_a_sound_plug_in_passes_on_made_up_and_on_given_data():
    check_model(Sound)
    check_model(api.model(Sound, popularity_penalty=0.5), data=api.load("toy"))


def test_an_instance_is_refused():
    with pytest.raises(InputError, match="the class itself"):
        check_model(Sound())


def test_a_model_that_declares_nothing_needs_only_fit_and_scores():
    class Flat(Model):
        def scores(self, queries):
            return np.zeros((len(queries), len(self.data.items)), np.float32)

    @dataclass(frozen=True, kw_only=True)
    class Settings(ModelSettings):
        def fit(self, data):
            return Flat(data)

    assert Settings().capabilities == Capabilities()
    check_model(Method("flat", "Flat", "", Settings).spec())


@pytest.mark.slow
def test_the_checks_need_no_pytest():
    program = "import sys; sys.modules['pytest'] = None; import cfcore.testing as testing; "
    done = python("-c", program + "testing.check_model('toppop')")
    assert done.returncode == 0, done.stderr
