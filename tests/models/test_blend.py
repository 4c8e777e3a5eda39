"""The blend: its formula, its weights, its guard, and that no test data reaches any of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from cfcore import api
from cfcore.errors import InputError
from cfcore.models.base import USUAL_TASK
from cfcore.models.blend import learning
from cfcore.models.blend.likelihood import learn_curves
from cfcore.models.blend.sample import Sample, draw_sample, ndcg
from cfcore.models.blend.scorers import Curve
from cfcore.models.blend.walk import Walk
from cfcore.models.ranking import Ranker
from cfcore.models.registry import MODELS, fit
from cfcore.models.scoring import fit_scorer
from cfcore.runtime.cache import CACHE
from cfcore.runtime.progress import Progress, watched
from cfcore.testing import check_model
from cfcore.workflows.members import members_in_test
from tests import made_up, oracles
from tests.helpers import all_scores, assert_model_gives, command_json, dataset_of, everyone
from tests.models.linear.test_sequence import SHAPE, random_log

NEXT = "blend:validation=leave_last_out"


@pytest.fixture(scope="module")
def viewing():
    return api.load(made_up.viewing_log())


def test_it_beats_each_of_its_members_where_they_know_different_things(viewing):
    models = ["blend", "sequence", "content:half_life=3", "ease", "graph"]
    blend, *singles = api.evaluate(viewing, models, split="leave_last_out").list_table()["ndcg"]
    assert blend > max(singles)


def test_a_score_is_the_formula_of_the_exported_curves(viewing, tmp_path):
    model = fit(NEXT, viewing.data)
    api.export(viewing, NEXT, tmp_path)
    curves = pd.read_parquet(tmp_path / "members.parquet")
    assert len(curves) > 10
    expected = 0
    for scorer, row in zip(model.model.scorers, curves.itertuples(), strict=True):
        scores = scorer.scores(everyone(viewing.data)).astype(float)
        expected += row.a * np.arcsinh(scores / row.p) + row.b * np.arcsinh(scores / (2 * row.q))
    assert_model_gives(model, expected, 1e-4)
    check_model(NEXT, viewing)


def test_each_term_opens_into_its_members_own_terms(viewing):
    found = api.predict(viewing, NEXT, history=[7, 3], item=4)
    assert found.terms["value"].sum() == pytest.approx(found.score)
    assert set(found.members) == set(found.terms["label"])
    for row in api.members(viewing, NEXT).itertuples():
        own = found.members[row.member]["value"].sum()
        term = row.a * np.arcsinh(own / row.p) + row.b * np.arcsinh(own / (2 * row.q))
        assert found.terms.set_index("label")["value"][row.member] == pytest.approx(term, abs=1e-4)
    top = api.recommend(viewing, NEXT, history=[7, 3], n=1)
    assert top["id"].tolist() == ["4"]
    assert top["score"][0] == pytest.approx(found.score, abs=1e-4)
    assert "number3" in top["reason"][0]


def test_the_weights_maximize_the_penalized_softmax_likelihood():
    random = np.random.default_rng(0)
    scores = random.exponential(1, (40, 6, 2)).astype(np.float32)
    is_liked = scores[:, :, 0] + random.normal(0, 1, (40, 6)) > 1.5
    is_liked[:, 0] = True
    shares = np.where(is_liked, 1, random.integers(1, 9, (40, 6)))
    sample = Sample(np.full(40, 6), scores.reshape(-1, 2), is_liked.ravel(), shares.ravel(), None)
    p, q = np.percentile(scores.reshape(-1, 2), [20, 80], axis=0)

    def loss(weights):
        logits = (
            np.arcsinh(scores / p) @ weights[::2] + np.arcsinh(scores / (2 * q)) @ weights[1::2]
        )
        surprises = logsumexp(logits, axis=1, b=shares)[:, None] - logits
        return np.average(surprises, axis=1, weights=is_liked).sum() + weights @ weights

    curves = np.array(learn_curves(sample, regularization=2))
    np.testing.assert_allclose(curves[:, :2], np.transpose([p, q]), rtol=1e-5)
    np.testing.assert_allclose(curves[:, 2:].ravel(), minimize(loss, np.zeros(4)).x, atol=5e-3)


def test_the_candidates_stand_for_all_items_that_a_user_could_get():
    data = api.load("synthetic:users=60,items=900,sparsity=0.9").data
    users = np.arange(60)
    unrated = (data.by_user.to_scipy().toarray() == 0).argmax(axis=1)
    table = np.full((60, len(data.items)), np.nan)
    table[users, unrated] = 1
    sample = draw_sample([Ranker(fit("toppop", data))], users, dataset_of(table).by_user)
    totals = np.add.reduceat(sample.shares, np.cumsum(sample.lengths) - sample.lengths)
    np.testing.assert_allclose(totals, len(data.items) - data.by_user.lengths, rtol=1e-5)
    assert sample.lengths.max() < 150
    assert sample.is_liked.sum() == 60


def test_the_guards_ndcg_is_the_usual_one():
    liked = dataset_of(np.array([[1, np.nan, 1], [np.nan, np.nan, 1]])).by_user
    second = 1 / np.log2(3)
    np.testing.assert_allclose(ndcg(np.array([[1, 0], [0, -1]]), liked), [second / (1 + second), 0])


@pytest.mark.parametrize("has_second_step", [False, True])
def test_the_walks_equal_their_definition(has_second_step):
    events, data = random_log(2)
    counts = oracles.transitions(events, SHAPE[1], 10, 1)
    links = counts + counts.T
    scales = np.maximum(links.sum(axis=1), 1e-30) ** -0.5
    step = scales[:, None] * links * scales
    expected = oracles.fading(events, SHAPE, 3) @ (step @ step if has_second_step else step)
    assert_model_gives(
        fit_scorer(Walk(half_life=3, has_second_step=has_second_step), data), expected
    )


@pytest.mark.parametrize("has_stars", [False, True])
def test_nothing_in_the_test_part_changes_the_weights_or_the_members(has_stars):
    log = made_up.viewing_log()
    if has_stars:
        log["rating"] = np.random.default_rng(0).choice([1, 3, 4], len(log))
    is_last = log["time"] == log.groupby("user")["time"].transform("max")
    train = log[~is_last].drop(columns="title")
    usual_test = log[is_last].drop(columns="title")
    # It has other items, most of them new and with titles, other stars, and times that are dates.
    other_test = usual_test.assign(item=np.arange(len(usual_test)) + 390, time=2e9)
    other_test = other_test.assign(title=np.where(other_test["item"] >= 400, "New thing", ""))
    if has_stars:
        other_test["rating"] = 5
    other_test.iloc[0, other_test.columns.get_loc("time")] = 9  # So it is no cut at one date.
    other_test.iloc[1, other_test.columns.get_loc("time")] = (
        train.query("user == 1")["time"].max() + 0.5
    )

    def learned(test):
        CACHE.clear()
        evaluation = api.evaluate(api.load(train), "blend", test=test, test_scale="keep")
        assert evaluation.study.split.splitter.in_time
        return members_in_test(evaluation.study, evaluation.results[0].spec)

    usual = learned(usual_test)
    other = learned(other_test)
    assert len(usual.table) > 1
    pd.testing.assert_frame_equal(usual.table, other.table, check_exact=True)
    assert usual.notes == other.notes


def test_a_blend_that_its_best_member_beats_is_that_member(viewing, monkeypatch):
    def backwards(sample, regularization):
        return [Curve(1, 1, a=-1) for _ in sample.scores.T]

    monkeypatch.setattr(learning, "learn_curves", backwards)
    members = api.members(viewing, f"{NEXT},regularization=7")
    (title,) = members["member"]
    assert title.startswith("Sequence")
    assert members.attrs["notes"][0].endswith(f"So the blend is “{title}” alone.")


def test_with_too_few_users_it_lists_as_ease_does_and_says_so():
    toy = api.load("toy")
    top = api.recommend(toy, "blend", user="Ann")
    assert top["id"].tolist() == api.recommend(toy, "ease", user="Ann")["id"].tolist()
    assert "too few" in top.attrs["notes"][0]


def test_the_members_follow_what_the_data_has(viewing):
    def members(loaded, spec, repeats=False):
        settings = MODELS.parse(spec, loaded.data.implicit).settings
        task = replace(learning.Task(), repeats=repeats)
        return {member.title for member in settings._plan(loaded.data, task)[0]}

    plain = {"EASE", "Graph filter", "Popularity"}
    assert members(api.load("synthetic"), "blend:content=false") == plain | {"Item's mean rating"}
    ordered = members(viewing, NEXT)
    assert {"Content", "Walk of two steps"} < ordered
    assert ordered - members(viewing, f"{NEXT},content=false") == {
        "Content",
        "Content, recent items",
    }
    assert "Popularity of late" not in ordered  # Positions are no dates.
    shop = api.load(made_up.shop_log())
    assert "Popularity of late" in members(shop, "blend")
    assert "Buy again" in members(shop, "blend", repeats=True) - members(shop, "blend")


def test_a_plugin_can_be_added_and_gets_events_items_and_ages(viewing, monkeypatch):
    monkeypatch.setitem(MODELS, "next_one", None)
    seen = {}

    @api.register("next_one")
    class NextOne:
        def fit(self, ratings, events, items):
            seen.update(events=events, items=items)
            self.width = ratings.shape[1]

        def scores(self, history, ages):
            history.data = 1.0 * (ages == 0)
            return np.roll(history.toarray(), 1, axis=1)

    assert api.recommend(viewing, "next_one", history=[30, 9], n=1)["id"].tolist() == ["10"]
    assert list(seen["events"]) == ["user", "item", "time", "rating"]
    assert seen["events"]["time"].is_monotonic_increasing
    assert len(seen["events"]) == len(viewing.data.events)
    assert seen["items"]["title"][5] == "series5 number5"
    members = api.members(viewing, f'{NEXT},add="next_one puresvd:factors=3"').set_index("member")
    assert members["lift"]["Added: next_one"] > 0
    assert "Added: PureSVD (factors=3)" in members.index
    check_model(NextOne)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("blend:add=blend", "member of a blend"),
        ("blend:add=nothing", "no model 'nothing'"),
        ("blend:validation=time", "needs times"),
    ],
)
def test_what_cannot_be_blended_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        api.members(api.load("toy"), spec)


def test_each_stage_of_the_fit_reports_a_growing_share(viewing):
    reports = []

    class Recorded(Progress):
        def __setattr__(self, name, value):
            super().__setattr__(name, value)
            if name == "fraction":
                reports.append((self.stage, value))

    CACHE.clear()
    with watched(Recorded()):
        all_scores(fit(NEXT, viewing.data))
    shares = pd.DataFrame(reports, columns=["stage", "share"]).groupby("stage")["share"].max()
    assert (
        shares[["Fitting the members", "Scoring validation users", "Learning the weights"]].min()
        > 0
    )


def test_the_command_takes_a_history(tmp_path):
    made_up.viewing_log().to_csv(tmp_path / "log.csv", index=False)
    words = tmp_path / "log.csv", "--model", "sequence:window=1", "--history"
    assert command_json("recommend", *words, "20, 50", "-n", 1)["items"][0]["id"] == "51"
    assert command_json("recommend", *words, "50,20", "-n", 1)["items"][0]["id"] == "21"
    terms = command_json("predict", *words, "50,20", "--item", 21)["terms"]
    assert (terms[0]["label"], terms[0]["deviation"]) == ("series0 number20", 1)


def test_outside_a_test_an_ordered_log_teaches_it_the_next_item(viewing):
    assert api.members(viewing, "blend").equals(api.members(viewing, NEXT))


def test_titles_without_words_are_not_used():
    log = made_up.viewing_log().assign(title="?!")
    assert "Content" not in api.members(api.load(log), "blend")["member"].tolist()


def test_each_run_gives_added_members_another_seed(viewing):
    settings = MODELS.parse("blend:add=ials:factors=2", implicit=True).settings
    assert settings.has_seed
    members = [settings.for_run(run)._plan(viewing.data, USUAL_TASK)[0][-1] for run in (0, 2)]
    assert [member.settings.seed for member in members] == [0, 2]
    plain = MODELS.parse("blend", implicit=True).settings
    assert not plain.has_seed
    assert plain.for_run(2) == plain


def test_a_title_shows_where_an_added_member_ends():
    title = MODELS.parse('blend:add="ials:factors=8,regularization=5"').title
    assert title == 'Blend (add="ials:factors=8,regularization=5")'


def test_a_prediction_names_what_the_filters_leave_out_of_a_cart():
    rows = [(user, item) for user in "abc" for item in "xy"] + [("a", "rare")]
    loaded = api.load(pd.DataFrame(rows, columns=["user", "item"]), min_item_ratings=2)
    found = api.predict(loaded, "ease", history=["rare", "x"], item="y")
    assert "Left out by the filters: rare." in found.notes
