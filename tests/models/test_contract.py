"""What every model and example plug-in promises, on explicit and on implicit data."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from cfcore.data.dataset import Dataset
from cfcore.errors import CancelledError, InputError
from cfcore.models import registry
from cfcore.models.plugins import load_plugins
from cfcore.models.queries import Queries
from cfcore.models.scoring import fit_scorer
from cfcore.params import Registry
from cfcore.runtime.cache import CACHE
from cfcore.runtime.progress import Progress, watched
from cfcore.testing import check_model
from cfcore.workflows.recommend import ListOptions, recommend, recommend_all
from tests import helpers, oracles
from tests.helpers import (
    all_scores,
    assert_best_first,
    assert_model_gives,
    listed,
    parsed,
    planted_table,
    python,
    random_table,
    top_lists,
)

with patch.dict(registry.MODELS):
    for example in sorted((Path(__file__).parents[2] / "examples").glob("*.py")):
        load_plugins(example)
    MODELS = Registry("model", registry.MODELS.values())  # The example plug-ins must pass too.


def fit(spec, data):
    return fit_scorer(MODELS.parse(spec, data.implicit).settings, data)


CASES = [(name, False) for name in MODELS] + [
    (name, True) for name in MODELS if not MODELS[name].needs_ratings
]
IMPERSONAL = {"baseline", "movieavg", "toppop", "trending", "random"}
UNEXPLAINED = {"bm25"}  # Only a plug-in may do without explanations.
# The defaults suit thousands of items. These suit sixty.
FOR_SMALL_DATA = {
    "puresvd": "puresvd:factors=3",
    "ials": "ials:factors=3,regularization=3",
    "nmf": "nmf:factors=3",
    "sequence": "sequence:half_life=none",  # The table's times are random.
}
# User kNN has that user among a visitor's neighbors, and random draws for each person.
KNOWS_WHO_ASKS = {"user_knn", "random"}
TABLE, OWN = planted_table()
POPULARITY = oracles.toppop(TABLE)[0]
ODD = {
    "one rating": "a,x,3",
    "one user": "a,x,1 a,y,5 a,z,3",
    "one item": "a,x,1 b,x,5 c,x,3",
    "all equal": "a,x,4 a,y,4 b,x,4 b,z,4 c,y,4",
    "all zero": "a,x,0 a,y,0 b,x,0 b,z,0 c,y,0",
    "all negative": "a,x,-1 a,y,-5 b,x,-2 b,z,-3 c,y,-4",
    "no overlap": "a,x,1 b,y,5 c,z,3",
}

every_model = pytest.mark.parametrize(("name", "implicit"), CASES)
personalized = pytest.mark.parametrize(
    ("name", "implicit"), [case for case in CASES if case[0] not in {*IMPERSONAL, "buy_again"}]
)


def dataset_of(table, implicit=False):
    """With times and titles, which some models need. A title tells an item's planted taste."""
    return with_titles(helpers.dataset_of(table, implicit, times_of(table)))


def times_of(table):
    return np.random.default_rng(0).random(table.shape) * 5e6


def with_titles(data):
    titles = [f"Film {item} of kind{place % 3}" for place, item in enumerate(data.items.ids)]
    return data.with_item_details(pd.DataFrame({"title": titles}, index=data.items.ids))


def planted(name, implicit):
    return fit(FOR_SMALL_DATA.get(name, name), dataset_of(TABLE, implicit))


def with_clear_tastes(name, implicit):
    """Rating predictors learn a taste from dislikes of other items, and rankers from gaps."""
    strays = 0.2 if MODELS.parse(name, implicit).settings.predicts_ratings else 0.1
    return fit(
        FOR_SMALL_DATA.get(name, name), dataset_of(planted_table(strays=strays)[0], implicit)
    )


def assert_consistent(model):
    scores = all_scores(model)
    assert np.isfinite(scores).all()
    assert_model_gives(model, scores.astype(float), 1e-4)


# Settings that change what a model declares, or how it scores.
VARIANTS = [
    "item_knn:combine=sum,neighborhood=fixed,center=none",
    "item_knn:combine=sum,neighborhood=fixed,popularity_penalty=0.3",
    "item_knn:k=all",
    "ease:emphasis=2,popularity_penalty=0.3",
    "graph:factors=8",
    "ease:neighbors=10,dropout=0.5,half_life=3",
    "sequence:half_life=none,popularity_penalty=0.3",
    "nmf:factors=3,popularity_penalty=0.3",
]


@pytest.mark.parametrize("spec", [*MODELS, *VARIANTS])
def test_every_model_passes_the_installed_checks(spec):
    check_model(MODELS.parse(spec))


@pytest.mark.slow
@every_model
def test_scores_pairs_and_terms_agree(name, implicit):
    assert_consistent(planted(name, implicit))
    assert_consistent(
        fit(FOR_SMALL_DATA.get(name, name), dataset_of(random_table(1, scale="signed"), implicit))
    )


@every_model
def test_the_table_of_terms_adds_up(name, implicit):
    model = planted(name, implicit)
    query = Queries.of_user(model.data, 4)
    for item in (0, 1, 59):
        assert model.capabilities.explanations == (name not in UNEXPLAINED)
        terms = model.explain(query, item).terms()
        assert terms["label"].is_unique
        assert terms["value"].sum() == pytest.approx(model.scores(query)[0, item], abs=1e-4)


@every_model
def test_a_score_does_not_depend_on_who_else_is_scored(name, implicit):
    model, users = planted(name, implicit), np.array([77, 3, 77, 40])
    model.scores(Queries.of_users(model.data, users))[:] = 0  # The caller owns what it gets.
    np.testing.assert_allclose(
        model.scores(Queries.of_users(model.data, users)), all_scores(model)[users], atol=1e-5
    )


@personalized
def test_planted_tastes_are_found(name, implicit):
    items, _ = top_lists(with_clear_tastes(name, implicit), np.arange(len(TABLE)), 3)
    assert np.take_along_axis(OWN, items, axis=1).mean() > 0.9  # Chance gives 0.2.


@personalized
def test_a_visitor_gets_items_of_their_taste(name, implicit):
    model = with_clear_tastes(name, implicit)
    profile = {str(item): 5 - item % 2 for item in range(1, 31, 3)} | {"0": 1, "2": 2, "3": 1}
    top = listed(model, Queries.of_profile(model.data, profile), 5)
    assert [item % 3 for item in top] == [1] * 5
    assert not set(map(str, top)) & set(profile)


@every_model
def test_an_edit_that_changes_nothing_scores_the_same(name, implicit):
    model = planted(name, implicit)
    query = Queries.of_user(model.data, 9)
    scores = model.scores(query.with_rating(query.history.columns[0], query.history.values[0]))
    np.testing.assert_allclose(scores[0], all_scores(model)[9], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "implicit"), [case for case in CASES if case[0] not in KNOWS_WHO_ASKS]
)
def test_a_visitor_with_a_users_ratings_scores_as_that_user(name, implicit):
    model = planted(name, implicit)
    profile = {item: TABLE[9, item] for item in np.flatnonzero(~np.isnan(TABLE[9]))}
    scores = model.scores(
        Queries.of_profile(model.data, profile, dict(enumerate(times_of(TABLE)[9])))
    )
    np.testing.assert_allclose(scores[0], all_scores(model)[9], atol=1e-5)


@every_model
def test_lists_hold_every_unseen_item_in_order_and_no_seen_one(name, implicit):
    model = planted(name, implicit)
    for user in (0, 50, 119):
        query = Queries.of_user(model.data, user)
        assert_best_first(
            listed(model, query, 1000),
            model.scores(query)[0],
            ~np.isnan(TABLE[user]),
            POPULARITY,
            1000,
        )


@pytest.mark.parametrize("name", helpers.GENERAL_MODELS)
def test_everyones_lists_hold_every_unseen_item_and_no_seen_one(name):
    lists = pd.concat(recommend_all(dataset_of(TABLE), MODELS.parse(name), ListOptions(n=1000)))
    assert len(lists) == np.isnan(TABLE).sum()
    assert np.isnan(TABLE[lists["user"].astype(int), lists["item"].astype(int)]).all()


@personalized
def test_an_empty_profile_gets_popular_items_and_is_told_so(name, implicit):
    model = planted(name, implicit)
    top = recommend(
        model.data,
        MODELS.parse(name, implicit),
        Queries.of_profile(model.data, {}),
        ListOptions(n=5),
    )
    assert_best_first(top.table.index, POPULARITY, np.zeros(60), POPULARITY, 5)
    assert "popular" in top.fallback


def test_a_list_keeps_to_the_allowed_items():
    model = planted("puresvd", False)
    query, allowed = Queries.of_user(model.data, 0), np.arange(60) % 3 == 1
    expected = oracles.top_n(model.scores(query)[0], ~np.isnan(TABLE[0]) | ~allowed, 5)
    assert listed(model, query, 5, allowed).tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("error")
def test_odd_data_gives_finite_scores(name, odd):
    model = fit(name, with_titles(parsed(" ".join(f"{row},0" for row in ODD[odd].split()))))
    scores = all_scores(model)
    assert np.isfinite(scores).all()
    for (user, item), score in np.ndenumerate(scores):
        assert model.explain(Queries.of_user(model.data, user), item).score == pytest.approx(
            score, abs=1e-4
        )
    unseen = len(model.data.items) - model.data.by_user.lengths[0]
    assert len(listed(model, Queries.of_user(model.data, 0))) == unseen
    if name not in {*IMPERSONAL, "buy_again"}:
        assert np.isfinite(model.model.neighbors("item", 0, 5).to_numpy()).all()


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e4), (25, -75)])
@pytest.mark.parametrize("name", MODELS)
def test_extreme_scales_stay_consistent(name, factor, shift):
    assert_consistent(fit(FOR_SMALL_DATA.get(name, name), dataset_of(TABLE * factor + shift)))


@pytest.mark.parametrize("name", MODELS)
def test_the_largest_ratings_allowed_give_finite_scores(name):
    assert np.isfinite(all_scores(fit(name, dataset_of(TABLE * 2e14)))).all()


@every_model
def test_the_order_of_rows_changes_nothing(name, implicit):
    data = dataset_of(TABLE, implicit)
    frame = data.to_frame().assign(time=data.times).sample(frac=1, random_state=0)
    expected = all_scores(planted(name, implicit))
    CACHE.clear()
    shuffled = Dataset.from_columns(
        frame["user"], frame["item"], frame.get("rating"), frame["time"]
    )
    np.testing.assert_array_equal(
        all_scores(fit(FOR_SMALL_DATA.get(name, name), with_titles(shuffled))), expected
    )


@pytest.mark.parametrize("name", [name for name in MODELS if MODELS[name].needs_ratings])
def test_rating_models_refuse_implicit_data(name):
    with pytest.raises(InputError, match="implicit"):
        fit(name, dataset_of(TABLE, implicit=True))


class CancelledOnceBegun(Progress):
    """Asks to stop as soon as the work reports a stage."""

    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name == "fraction" and self.stage:
            self.cancelled = True


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_cancel_stops_the_work_and_spoils_nothing(name):
    data = dataset_of(random_table(2, 6500, 70, density=0.05))

    def work():
        return top_lists(fit(name, data), np.arange(6500), 5)

    CACHE.clear()
    with pytest.raises(CancelledError), watched(CancelledOnceBegun()):
        work()
    resumed = work()
    CACHE.clear()
    np.testing.assert_array_equal(resumed, work())


FINGERPRINTS = """
import hashlib
import numpy as np
from cfcore import api
from cfcore.runtime import threads
from cfcore.models.registry import fit
from tests.helpers import GENERAL_MODELS, top_lists

loaded = api.load("synthetic:users=2200,items=900,sparsity=0.98")
print(threads.THREADS)
for name in GENERAL_MODELS:
    _, scores = top_lists(fit(name, loaded.data), np.arange(len(loaded.data.users)), 10)
    figures = [
        api.evaluate(loaded, [name], sampling=way, negatives=50).table().to_json()
        for way in ("exact", "drawn")
    ]
    print(name, hashlib.sha256(scores.tobytes() + repr(figures).encode()).hexdigest())
"""


@pytest.mark.slow
def test_one_thread_and_several_give_the_same_bits():
    one, several = (
        python("-c", FINGERPRINTS, CFCORE_THREADS=count, OPENBLAS_NUM_THREADS=count)
        for count in "13"
    )
    assert one.returncode == several.returncode == 0, one.stderr + several.stderr
    assert (one.stdout[0], several.stdout[0]) == ("1", "3")
    assert one.stdout.splitlines()[1:] == several.stdout.splitlines()[1:]
