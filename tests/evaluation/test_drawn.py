import numpy as np
import pytest
from scipy import stats

from cfcore.data.splits import Holdout
from cfcore.evaluation import negatives as drawing
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.registry import fit
from cfcore.runtime.cache import CACHE
from tests import oracles
from tests.helpers import (
    all_scores,
    curve_of,
    dataset_of,
    figure_of,
    planted_table,
    recall_of,
    result_of,
)

TABLE = planted_table()[0]
SPLIT = Holdout(fraction=0.3).split(dataset_of(TABLE))


def drawn(negatives=10, seed=0):
    return Study(SPLIT, Rules(sampling="drawn", negatives=negatives, seed=seed, max_n=5))


def draws(study):
    starts, items = drawing.draw_negatives(
        SPLIT.data.by_user,
        study.cases.users,
        study.cases.items,
        study.rules.negatives,
        study.rules.seed,
    )
    return np.split(items, starts[1:-1])


@pytest.mark.parametrize("negatives", [10, 40, 1000])
def test_rivals_are_distinct_and_rated_in_neither_part(negatives):
    study = drawn(negatives)
    for user, item, (first, *rivals) in zip(
        study.cases.users, study.cases.items, draws(study), strict=True
    ):
        assert first == item
        assert np.isnan(TABLE[user, rivals]).all()
        assert len(set(rivals)) == len(rivals) == min(negatives, np.isnan(TABLE[user]).sum())


def test_every_rival_is_as_likely():
    studies = [drawn(seed=seed) for seed in (*range(200), 2**32 - 1)]
    counts = np.bincount(np.concatenate([draws(study)[0][1:] for study in studies]), minlength=60)
    assert stats.chisquare(counts[np.isnan(TABLE[studies[0].cases.users[0]])]).pvalue > 0.01


@pytest.mark.parametrize(
    "spec", ["toppop", "random", "user_knn", "nncosngbr_raw:k=3", "ease:popularity_penalty=0.3"]
)
def test_every_model_meets_the_same_rivals_however_the_work_is_cut(spec, monkeypatch):
    study, scores = drawn(), all_scores(fit(spec, SPLIT.fold().train))
    popularity = SPLIT.fold().train.popularity
    expected = [
        oracles.place(scores[user], popularity, items[0], items[1:])
        for user, items in zip(study.cases.users, draws(study), strict=True)
    ]
    np.testing.assert_array_equal(result_of(study, spec).ranks.places, expected)
    CACHE.clear()
    monkeypatch.setattr(drawing, "_PAIRS_AT_ONCE", 80)
    np.testing.assert_array_equal(result_of(study, spec).ranks.places, expected)


@pytest.mark.parametrize("spec", ["toppop", "puresvd:factors=8"])
def test_draws_average_to_the_exact_figure(spec):
    exact = recall_of(result_of(Study(SPLIT, Rules(negatives=10, max_n=5)), spec))
    recalls = np.array([recall_of(result_of(drawn(seed=seed), spec)) for seed in range(150)])
    assert (np.abs(recalls.mean(axis=0) - exact) < 4 * stats.sem(recalls)).all()
    assert stats.sem(recalls).max() < 0.003


def test_a_draw_gives_no_full_or_list_figures():
    result = result_of(drawn(), "toppop")
    assert (
        curve_of(result, "full")
        is figure_of(result, "ndcg")
        is figure_of(result, "coverage")
        is None
    )
