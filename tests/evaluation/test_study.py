"""A whole evaluation against the same done on dense tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import (
    average_precision_score,
    mean_absolute_error,
    ndcg_score,
    root_mean_squared_error,
)

from cfcore.data.splits import SPLITS
from cfcore.data.words import Words
from cfcore.evaluation import tables
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.slices import slice_table, slices_by
from cfcore.evaluation.study import Study
from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import (
    all_scores,
    assert_best_first,
    curve_of,
    dataset_of,
    evaluation_of,
    figure_of,
    random_table,
    result_of,
    table_of,
)

TABLE = random_table(1, 70, 45, density=0.3)
TABLE[2, 4] = TABLE[2, 9] = TABLE[8, 4] = (
    5  # A user and an item that are easily left without training ratings.
)
TIMES = np.random.default_rng(0).random(TABLE.shape)
DATA = dataset_of(TABLE, times=TIMES)
SPECS = ["toppop", "movieavg", "user_knn:k=3", "nncosngbr_raw:k=4", "puresvd:factors=4"]


def study_by(split="holdout:fraction=0.4", **rules):
    return Study(
        SPLITS.parse(split).settings.split(DATA),
        Rules(**{"relevant": 4, "negatives": 12, "max_n": 8} | rules),
    )


def dense_folds(study, spec):
    for train, test, _ in map(study.split.fold, range(study.split.fold_count)):
        table, scores = table_of(train.by_user), all_scores(fit(spec, train))
        if spec not in ("toppop", "movieavg"):
            is_new = np.isnan(table).all(axis=1, keepdims=True)
            counted = newest_tenth(table) if study.split.splitter.in_time else table
            scores = np.where(is_new, oracles.toppop(counted), scores)
        yield table, table_of(test), scores


def newest_tenth(table):
    times = np.sort(TIMES[~np.isnan(table)])
    return np.where(times[-round(len(times) / 10)] <= TIMES, table, np.nan)


def dense_cases(study, spec):
    cases = []
    for train, test, scores in dense_folds(study, spec):
        head, rated = oracles.short_head(train, study.rules.head_share), ~np.isnan(train)
        ahead = np.argsort(-rated.sum(axis=0), kind="stable").tolist()
        for user, item in np.argwhere(test >= 4):
            is_negative = np.isnan(train[user]) & np.isnan(test[user])
            place = oracles.place(scores[user], rated.sum(axis=0), item, is_negative)
            cases.append(
                {
                    "user": user,
                    "place": place,
                    "segment": "head" if item in head else "tail",
                    "cold": not (rated[user].any() and rated[:, item].any()),
                    "activity": rated[user].sum(),
                    "decile": min(10 * rated[:, ahead[: ahead.index(item)]].sum() // rated.sum(), 9)
                    + 1,
                }
            )
    return cases


def recall(cases, negatives, n):
    return np.mean([oracles.hit_chance(*case["place"], negatives, n) for case in cases])


def dense_lists(study, spec):
    """For each fold and user with a case: the ranked items, the cases and the training table."""
    lists, found = iter(result_of(study, spec).ranks.lists), []
    for train, test, scores in dense_folds(study, spec):
        for user in np.flatnonzero((test >= 4).any(axis=1)):
            # A draw settles full ties, so the engine's list is taken, once the oracle agrees.
            ranked = [item for item in next(lists) if item >= 0]
            assert_best_first(
                ranked, scores[user], ~np.isnan(train[user]), oracles.toppop(train)[0], 99
            )
            found.append((ranked, set(np.flatnonzero(test[user] >= 4)), train))
    return found


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("split", SPLITS)
def test_ranks_and_recalls_match_the_oracle(split, spec):
    study = study_by(split)
    result, cases = result_of(study, spec), dense_cases(study, spec)
    np.testing.assert_array_equal(result.ranks.places, [case["place"] for case in cases])
    assert study.cases.cold.tolist() == [case["cold"] for case in cases]
    for segment in ("all", "head", "tail"):
        inside = [case for case in cases if segment in ("all", case["segment"])]
        assert study.case_count(segment) == len(inside)
        assert study.user_count(segment) == len({case["user"] for case in inside})
        for protocol, negatives in ("sampled", 12), ("full", None):
            curve, expected = (
                curve_of(result, protocol, segment),
                [recall(inside, negatives, n) for n in range(1, 9)],
            )
            np.testing.assert_allclose(curve.values, expected, atol=1e-6)


def test_changed_rules_are_never_answered_from_the_cache():
    for head_share, negatives, max_n in (
        (0.33, 12, 8),
        (0.6, 12, 8),
        (0.6, 5, 8),
        (0.6, 5, 3),
        (0, 5, 60),
    ):
        study = study_by(head_share=head_share, negatives=negatives, max_n=max_n)
        tail = [case for case in dense_cases(study, "movieavg") if case["segment"] == "tail"]
        curve = curve_of(result_of(study, "movieavg"), "sampled", "tail")
        np.testing.assert_allclose(
            curve.values, [recall(tail, negatives, n + 1) for n in range(max_n)], atol=1e-6
        )


@pytest.mark.parametrize("split", ["holdout", "kfold:folds=3"])
def test_rating_errors_are_clipped_and_cover_all_held_out_ratings(split):
    study, spec = study_by(split), "user_knn:k=1"
    folds = [
        (test, oracles.knn(train, "user", k=1)[0]) for train, test, _ in dense_folds(study, spec)
    ]
    truth, scores = np.hstack([(test[test > 0], scores[test > 0]) for test, scores in folds])
    assert scores.max() > 5
    result = result_of(study, spec)
    assert figure_of(result, "rmse") == pytest.approx(
        root_mean_squared_error(truth, scores.clip(1, 5))
    )
    assert figure_of(result, "mae") == pytest.approx(mean_absolute_error(truth, scores.clip(1, 5)))


@pytest.mark.parametrize(
    "spec", ["toppop", "puresvd", "ease", "ials", "rp3beta", "random", "user_knn:combine=sum"]
)
def test_scores_that_are_no_ratings_have_no_rmse(spec):
    result = result_of(study_by(), spec)
    assert (figure_of(result, "rmse"), figure_of(result, "mae")) == (None, None)


@pytest.mark.parametrize("spec", ["toppop", "puresvd:factors=4"])
@pytest.mark.parametrize("split", ["holdout:fraction=0.4", "kfold:folds=3"])
@pytest.mark.parametrize("n", [1, 3, 40])
def test_list_metrics_match_the_oracle(n, split, spec):
    study = study_by(split, max_n=40)
    row, lists = evaluation_of(study, spec).list_table(n).iloc[0], dense_lists(study, spec)
    each = [oracles.list_metrics(ranked, cases, n) for ranked, cases, _ in lists]
    listed = [(item, train) for ranked, _, train in lists for item in ranked[:n]]
    counts = np.bincount([item for item, _ in listed], minlength=45)
    heads = {id(train): oracles.short_head(train, 0.33) for _, _, train in lists}
    expected = {name: np.mean([metrics[name] for metrics in each]) for name in each[0]} | {
        "coverage": np.mean(counts > 0),
        "gini": oracles.gini(counts),
        "novelty": np.mean(
            [-np.log2(max((train[:, item] > 0).sum(), 1) / 70) for item, train in listed]
        ),
        "tail_share": np.mean([item not in heads[id(train)] for item, train in listed]),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_list_metrics_match_scikit_learn():
    study, spec = study_by(max_n=45), "puresvd:factors=4"
    result = result_of(study, spec)
    ranked = [
        ([item in cases for item in items], -np.arange(len(items)))
        for items, cases, _ in dense_lists(study, spec)
    ]
    for n in (1, 5, 20):
        assert figure_of(result, "ndcg", n) == pytest.approx(
            np.mean([ndcg_score([a], [b], k=n) for a, b in ranked])
        )
    assert figure_of(result, "map", 45) == pytest.approx(
        np.mean([average_precision_score(*pair) for pair in ranked])
    )


@pytest.mark.parametrize("split", ["holdout:fraction=0.4", "kfold:folds=3"])
def test_recall_by_decile_and_by_activity(split):
    study = study_by(split)
    results, cases = [result_of(study, "movieavg")], dense_cases(study, "movieavg")
    by_decile, by_activity = (
        slice_table(results, slices_by(study, by, Words()), METRICS["recall"], 3)
        for by in ("popularity", "activity")
    )
    groups = [
        [case for case in cases if case["decile"] == int(label.split()[1])]
        for label in by_decile["slice"]
    ]
    for ends in by_activity["slice"].str.removesuffix(" items before").str.split("–"):
        groups.append([case for case in cases if int(ends[0]) <= case["activity"] <= int(ends[-1])])
    assert by_decile["cases"].sum() == by_activity["cases"].sum() == len(cases)
    assert len(by_activity) == 5
    expected = [
        (len({case["user"] for case in group}), len(group), recall(group, 12, 3))
        for group in groups
    ]
    np.testing.assert_allclose(
        pd.concat([by_decile, by_activity])[["users", "cases", "value"]], expected, atol=1e-6
    )


def test_per_user_figures_are_each_users_own():
    study = study_by()
    table, cases = tables.per_user(result_of(study, "movieavg"), 3), dense_cases(study, "movieavg")
    for row, (ranked, liked, _) in zip(
        table.itertuples(), dense_lists(study, "movieavg"), strict=True
    ):
        own = [case for case in cases if case["user"] == int(row.user)]
        assert (row.cases, row.training_ratings) == (len(own), own[0]["activity"])
        assert (row.sampled_recall, row.full_recall) == pytest.approx(
            (recall(own, 12, 3), recall(own, None, 3)), abs=1e-6
        )
        assert row.list_ndcg == pytest.approx(oracles.list_metrics(ranked, liked, 3)["ndcg"])


def test_a_segment_without_cases_is_missing_and_not_zero():
    results = [result_of(study_by(head_share=0), "toppop")]
    assert curve_of(results[0], "sampled", "head") is None
    assert evaluation_of(results[0].study, "toppop").table("full", 5)["recall_head"].isna().all()
    assert set(tables.curves(results)["segment"]) == {"all", "tail"}


@pytest.mark.parametrize("sampling", ["exact", "drawn"])
@pytest.mark.parametrize("by", ["popularity", "activity"])
def test_tables_are_empty_where_there_are_no_cases(by, sampling):
    result = result_of(study_by(relevant=6, sampling=sampling), "item_knn")
    assert figure_of(result, "rmse") > 0
    assert tables.per_user(result, 3).empty
    assert set(tables.list_row(result, 3).values()) == {None}
    assert slices_by(result.study, by, Words()) == {}
