"""Results as tables of plain numbers, and as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cfcore.evaluation.comparisons import Comparison
from cfcore.evaluation.metrics.base import Mean, Metric
from cfcore.evaluation.metrics.registry import LIST_METRICS, RATING_ERRORS, RECALLS
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Floats, Ints


def _list_key(metric: Metric) -> str:
    """Among list metrics alone, `list_recall` is just `recall`."""
    return metric.name.removeprefix("list_")


def segment_row(result: Result, metric: Metric, n: int, name: str = "value") -> dict[str, float | None]:
    """A metric at N in each segment, with its interval and the number of cases."""
    row: dict[str, float | None] = {}
    for segment in result.study.segments:
        curve = metric.curve(result, segment)
        _, low, high = curve.at(n) if curve else [np.nan] * 3
        value = metric.value(result, segment, n)
        figures = {name: np.nan if value is None else value, "low": low, "high": high}
        row |= {
            f"{key}_{segment}": each for key, each in (figures | {"cases": result.study.case_count(segment)}).items()
        }
    return row


def errors_row(result: Result) -> dict[str, float | None]:
    return {metric.name: metric.value(result, "all", 1) for metric in RATING_ERRORS}


def list_row(result: Result, n: int) -> dict[str, float | None]:
    return {_list_key(metric): metric.value(result, "all", n) for metric in LIST_METRICS}


def _recall_columns(result: Result, protocol: str, segment: str) -> dict[str, Floats] | None:
    if not (curve := RECALLS[protocol].curve(result, segment)):
        return None
    precision = curve.values / np.arange(1, len(curve.values) + 1)
    return {"recall": curve.values, "low": curve.low, "high": curve.high, "precision": precision}


def curves(results: Sequence[Result]) -> pd.DataFrame:
    """Every point of every recall and precision curve."""
    parts = [
        pd.DataFrame(
            {"model": result.spec.text, "protocol": protocol, "segment": segment}
            | {"cases": result.study.case_count(segment), "n": np.arange(1, result.study.rules.max_n + 1), **columns}
        )
        for result in results
        for protocol in result.study.protocols
        for segment in result.study.segments
        if (columns := _recall_columns(result, protocol, segment))
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def comparisons(compared: Sequence[Comparison]) -> pd.DataFrame:
    rows = [
        (each.better.spec.text, each.worse.spec.text, each.segment, *each.lead, each.p, each.corrected_p, each.is_clear)
        for each in compared
    ]
    return pd.DataFrame(
        rows, columns=["better", "worse", "segment", "lead", "low", "high", "p", "corrected_p", "clear"]
    )


def per_user(result: Result, n: int) -> pd.DataFrame:
    """One row for each user with a case (and each fold): their recall at N, and their list's metrics."""
    study, cases = result.study, result.study.cases
    first, counts, everything = cases.first_of_list, np.bincount(cases.lists), study.segments["all"]
    columns: dict[str, Any] = {"model": result.spec.text, "user": study.split.data.users.ids[cases.users[first]]}
    columns |= {"fold": cases.folds[first] + 1, "training_ratings": cases.activity[first], "cases": counts, "n": n}
    for protocol in study.protocols:
        hits = RECALLS[protocol].sample(result, everything).totals[:, n - 1]
        columns[f"{protocol}_recall"] = np.bincount(cases.lists, hits) / counts
    for metric in LIST_METRICS if "full" in study.protocols else []:
        if isinstance(metric, Mean) and (sample := metric.sample(result, everything)):
            columns[f"list_{_list_key(metric)}"] = (sample.totals / np.maximum(sample.weights, 1))[:, n - 1]
    return pd.DataFrame(columns)


def by_popularity(results: Sequence[Result], protocol: str, n: int) -> pd.DataFrame:
    """Recall by decile. Each holds a tenth of the training ratings, and 1 has the most-rated items."""
    deciles = np.minimum(results[0].study.cases.share_before * 10, 9).astype(int)
    return _by_group(results, protocol, n, deciles, [str(decile) for decile in range(1, 11)])


def by_activity(results: Sequence[Result], protocol: str, n: int) -> pd.DataFrame:
    """Recall by the user's number of training ratings, in up to five groups of about as many cases."""
    activity = results[0].study.cases.activity
    if not len(activity):
        return _by_group(results, protocol, n, activity, [])
    lows = np.unique(np.quantile(activity, np.arange(5) / 5, method="lower"))
    highs = np.append(lows[1:] - 1, activity.max())
    labels = [f"{low:,}–{high:,}" if high > low else f"{low:,}" for low, high in zip(lows, highs, strict=True)]
    return _by_group(results, protocol, n, np.searchsorted(lows, activity, "right") - 1, labels)


def _by_group(results: Sequence[Result], protocol: str, n: int, groups: Ints, labels: list[str]) -> pd.DataFrame:
    counts, everything = np.bincount(groups), results[0].study.segments["all"]
    filled = np.flatnonzero(counts)
    hits = {result.spec.text: RECALLS[protocol].sample(result, everything).totals[:, n - 1] for result in results}
    recalls = {name: np.bincount(groups, each)[filled] / counts[filled] for name, each in hits.items()}
    return pd.DataFrame({"cases": counts[filled], **recalls}, index=[labels[group] for group in filled])


def result_json(result: Result) -> dict[str, Any]:
    def numbers(arrays: dict[str, Floats] | None) -> dict[str, list[float]] | None:
        return {name: values.astype(float).round(8).tolist() for name, values in arrays.items()} if arrays else None

    protocols = {
        protocol: {segment: numbers(_recall_columns(result, protocol, segment)) for segment in result.study.segments}
        for protocol in result.study.protocols
    }
    lists = {_list_key(metric): values for metric in LIST_METRICS if (values := metric.values(result)) is not None}
    figures = errors_row(result) | protocols | {"lists": numbers(lists)}
    return {"auto": dict(result.spec.auto), **figures, "notes": list(result.ranks.notes)}
