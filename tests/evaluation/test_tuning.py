import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.file_split import split_by_test_file
from cfcore.data.splits import SPLITS
from cfcore.errors import CancelledError, InputError
from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.evaluation.tuning import Tuner
from cfcore.models.registry import MODELS
from cfcore.runtime.progress import Progress, watched
from cfcore.workflows.setup import Setup
from cfcore.workflows.tune import FRONTIER_PENALTIES, frontier
from tests.helpers import dataset_of, figure_of, parsed, planted_table, recall_of, table_of

TABLE = planted_table(150)[0]
TIMES = np.random.default_rng(0).random(TABLE.shape)
PURESVD = MODELS.parse("puresvd")


def split_of(table=TABLE, split="holdout:fraction=0.2", implicit=False):
    return SPLITS.parse(split).settings.split(dataset_of(table, implicit, TIMES))


def tuner_of(split=None, **goal):
    return Tuner(split or split_of(), Rules(negatives=20), Goal(**goal))


def tried(tuner):
    sweep = tuner.sweep(MODELS.parse("user_knn"), {"k": [2, 20], "center": ["mean", "baseline"]})
    return [*sweep, *tuner.search(MODELS.parse("item_knn"), ["k", "similarity", "center"], 9)]


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["recall", "rmse"])
@pytest.mark.parametrize("name", SPLITS)
def test_test_ratings_cannot_change_what_is_selected(name, metric):
    split = split_of(split=name)
    held_out = table_of(split.fold().test)
    one, other = (
        tuner_of(split, metric=metric),
        tuner_of(split_of(np.where(held_out > 0, 60 - 9 * TABLE, TABLE), name), metric=metric),
    )
    trials = tried(one)
    assert trials == tried(other)
    assert len({trial.value for trial in trials}) > 4
    winner = one.best(trials).spec
    assert one.on_test(winner).value != other.on_test(winner).value


def test_a_test_files_users_and_items_cannot_change_what_is_selected():
    data = dataset_of(TABLE)
    one, other = (
        split_by_test_file(data, parsed(rows)) for rows in ("900,1,5", "901,70,9 902,71,-3 1,72,5")
    )
    assert tried(tuner_of(one)) == tried(tuner_of(other))


@pytest.mark.parametrize("name", SPLITS)
def test_validation_is_cut_from_the_training_ratings(name):
    split = split_of(split=name)
    assert tuner_of(split).validation.split.data.to_frame().equals(split.fold().train.to_frame())


def test_a_sweep_finds_the_planted_number_of_tastes_and_reports_it_on_the_test():
    tuner = tuner_of()
    trials = list(tuner.sweep(PURESVD, {"factors": [1, 3, 30], "popularity_penalty": [0, 0.1]}))
    settings = [
        (trial.spec.settings.factors, trial.spec.settings.popularity_penalty) for trial in trials
    ]
    assert settings == [(1, 0), (1, 0.1), (3, 0), (3, 0.1), (30, 0), (30, 0.1)]
    best = tuner.best(trials).spec
    assert best.settings.factors == 3
    assert (
        tuner.on_test(best).value == recall_of(Study(split_of(), Rules(negatives=20)).run(best))[9]
    )


def test_each_goal_measures_what_it_names():
    spec = MODELS.parse("user_knn")
    result = Study(tuner_of().validation.split, Rules(negatives=20, max_n=30)).run(spec)
    expected = [
        ({"segment": "head", "n": 3}, recall_of(result, "sampled", "head")[2]),
        (
            {"metric": "full_recall", "segment": "tail", "n": 25},
            recall_of(result, "full", "tail")[24],
        ),
        (
            {"segment": "balanced", "n": 2},
            np.sqrt(recall_of(result)[1] * recall_of(result, segment="tail")[1]),
        ),
        ({"metric": "ndcg"}, figure_of(result, "ndcg", 10)),
        ({"metric": "map", "n": 4}, figure_of(result, "map", 4)),
        ({"metric": "rmse"}, figure_of(result, "rmse")),
    ]
    for goal, value in expected:
        assert tuner_of(**goal).trial(spec, {}).value == pytest.approx(value)


def test_the_best_rmse_is_the_lowest_and_failures_never_win():
    trials = [Trial(PURESVD, value, {}) for value in (None, 0.9, 0.0, 0.95)]
    assert (tuner_of(metric="rmse").best(trials).value, tuner_of().best(trials).value) == (0, 0.95)


def test_a_contradiction_fails_one_trial_and_says_why():
    grid = {"center": ["none", "mean"], "negative": ["keep"]}
    failed, fine = tuner_of().sweep(MODELS.parse("item_knn"), grid)
    assert (failed.value, fine.problem) == (None, "")
    assert "needs a center" in failed.problem


def test_a_bad_value_is_refused_before_any_trial():
    with pytest.raises(InputError, match="factors cannot be '0'"):
        next(tuner_of().sweep(PURESVD, {"factors": [3, 0]}))


def test_a_search_starts_from_the_given_settings_and_improves_on_them():
    tuner, start = tuner_of(), MODELS.parse("puresvd:factors=40,popularity_penalty=0.1")
    trials = list(tuner.search(start, ["factors"], 12))
    assert (len(trials), trials[0].spec) == (12, start)
    assert {trial.spec.settings.popularity_penalty for trial in trials} == {0.1}
    assert all(2 <= trial.spec.settings.factors <= 300 for trial in trials)
    assert tuner.best(trials).value > trials[0].value + 0.1


def test_a_spent_time_budget_ends_the_search():
    assert len(list(tuner_of().search(PURESVD, ["factors"], 1000, seconds=1e-9))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("name", ["user_knn", "nncosngbr_raw", "ease", "rp3beta", "ials"])
def test_a_search_proposes_only_settings_that_run(name, implicit):
    spec = MODELS.parse(name, implicit)
    trials = list(tuner_of(split_of(implicit=implicit)).search(spec, Goal().tunable(spec), 8))
    assert [trial.problem for trial in trials] == [""] * 8


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("item_knn:combine=sum,popularity_penalty=0.2", "combine"),
        ("nncosngbr_raw:center=mean,negative=keep", "center"),
    ],
)
def test_a_search_may_vary_a_setting_that_another_depends_on(text, name):
    trials = list(tuner_of().search(MODELS.parse(text), [name, "k"], 6))
    assert [trial.problem for trial in trials] == [""] * 6


def test_cancel_ends_a_search():
    progress = Progress()
    with watched(progress):
        search = tuner_of().search(PURESVD, ["factors"], 50)
        next(search)
        progress.cancelled = True
        with pytest.raises(CancelledError):
            next(search)


def test_the_frontier_varies_the_penalty_where_a_model_has_one():
    trials = list(
        frontier(
            Setup(None, "", None, Study(split_of(), Rules(negatives=20))),
            Goal(),
            list(map(MODELS.parse, ["toppop", "corngbr", "puresvd:factors=3"])),
        )
    )
    assert [trial.spec.text for trial in trials[:2]] == ["toppop", "corngbr"]
    assert (
        tuple(trial.spec.settings.popularity_penalty for trial in trials[2:]) == FRONTIER_PENALTIES
    )
    assert trials[-1].recall["head"] < trials[2].recall["head"]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_the_best_tradeoffs_are_those_that_nothing_dominates(points):
    trials = [
        Trial(PURESVD, 0, {"head": head, "tail": tail}) for head, tail in [*points, (None, 9)]
    ]
    front = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)}
    assert [tuple(trial.recall.values()) for trial in best_tradeoffs(trials)] == sorted(
        front, reverse=True
    )
