"""Results as tables of plain numbers, and as JSON."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cfcore.evaluation.comparisons import Comparison
from cfcore.evaluation.metrics.base import Mean, Metric
from cfcore.evaluation.metrics.registry import RECALLS, metrics_of
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Floats


def _list_key(metric: Metric) -> str:
    """Among list metrics alone, `list_recall` is just `recall`."""
    return metric.name.removeprefix("list_")


def segment_row(
    result: Result, metric: Metric, n: int, name: str = "value"
) -> dict[str, float | None]:
    """A metric at N in each segment, with its interval and the number of cases."""
    row: dict[str, float | None] = {}
    for segment in result.study.segments:
        value, low, high = metric.estimate(result, segment, n) or [np.nan] * 3
        figures = {name: value, "low": low, "high": high, "cases": result.study.case_count(segment)}
        spread = (
            {"spread": metric.spread(result, segment, n)} if result.study.rules.runs > 1 else {}
        )
        row |= {f"{key}_{segment}": each for key, each in (figures | spread).items()}
    return row


def errors_row(result: Result) -> dict[str, float | None]:
    return {metric.name: metric.value(result, "all", 1) for metric in metrics_of("rating error")}


def list_row(result: Result, n: int) -> dict[str, float | None]:
    return {_list_key(metric): metric.value(result, "all", n) for metric in metrics_of("list")}


def _spread(metric: Metric, result: Result, segment: str) -> dict[str, Floats]:
    runs = metric.runs(result, segment)
    return (
        {}
        if runs is None or len(runs) < 2 or not result.is_random
        else {"spread": runs.std(axis=0, ddof=1)}
    )


def _recall_columns(result: Result, protocol: str, segment: str) -> dict[str, Floats] | None:
    if not (curve := RECALLS[protocol].curve(result, segment)):
        return None
    precision = curve.values / np.arange(1, len(curve.values) + 1)
    return {
        "recall": curve.values,
        "low": curve.low,
        "high": curve.high,
        "precision": precision,
    } | _spread(RECALLS[protocol], result, segment)


def curves(results: Sequence[Result], metric: Metric | None = None) -> pd.DataFrame:
    """Return every point of every recall curve, and of the curve of `metric` where it has one.

    `case_precision` is recall / N. A further metric has columns that start with its own name.
    """
    parts = []
    for result in results:
        for protocol, segment in product(result.protocols, result.study.segments):
            columns = _recall_columns(result, protocol, segment)
            if columns is None:
                continue
            labels = {"model": result.spec.text, "protocol": protocol, "segment": segment}
            sizes = {
                "cases": result.study.case_count(segment),
                "n": np.arange(1, result.study.rules.max_n + 1),
            }
            further = (
                _list_columns(result, metric, segment)
                if metric and protocol == metric.protocol
                else {}
            )
            parts.append(pd.DataFrame(labels | sizes | columns | further))
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).rename(columns={"precision": "case_precision"})


def _list_columns(result: Result, metric: Metric, segment: str) -> dict[str, Floats]:
    """Return a list metric's curve and its band, or nothing for a metric without such a curve."""
    curve = (
        metric.curve(result, segment)
        if isinstance(metric, Mean) and metric.family == "list"
        else None
    )
    if curve is None:
        return {}
    name = f"list_{_list_key(metric)}"
    return {name: curve.values, f"{name}_low": curve.low, f"{name}_high": curve.high}


def comparisons(compared: Sequence[Comparison]) -> pd.DataFrame:
    rows = [
        (
            each.better.spec.text,
            each.worse.spec.text,
            each.segment,
            *each.lead,
            each.p,
            each.corrected_p,
            each.is_clear,
        )
        for each in compared
    ]
    return pd.DataFrame(
        rows,
        columns=["better", "worse", "segment", "lead", "low", "high", "p", "corrected_p", "clear"],
    )


def per_user(result: Result, n: int) -> pd.DataFrame:
    """One row for each user with a case (and each fold): their recall at N, and their list's metrics."""
    study, cases = result.study, result.study.cases
    first, counts, everything = cases.first_of_list, np.bincount(cases.lists), study.segments["all"]
    columns: dict[str, Any] = {
        "model": result.spec.text,
        "user": study.split.data.users.ids[cases.users[first]],
    }
    columns |= {"run": cases.runs[first] + 1} if study.rules.runs > 1 else {}
    columns |= {
        "fold": cases.folds[first] % study.split.fold_count + 1,
        "training_ratings": cases.activity[first],
        "cases": counts,
        "n": n,
    }
    for protocol in result.protocols:
        hits = RECALLS[protocol].sample(result, everything).totals[:, n - 1]
        columns[f"{protocol}_recall"] = np.bincount(cases.lists, hits) / counts
    for metric in metrics_of("list") if "full" in study.protocols else []:
        if isinstance(metric, Mean) and (sample := metric.sample(result, everything)):
            columns[f"list_{_list_key(metric)}"] = (sample.totals / np.maximum(sample.weights, 1))[
                :, n - 1
            ]
    return pd.DataFrame(columns)


def result_json(result: Result) -> dict[str, Any]:
    def numbers(arrays: dict[str, Floats] | None) -> dict[str, list[float | None]] | None:
        rounded = {name: values.astype(float).round(8) for name, values in (arrays or {}).items()}
        return {
            name: [None if np.isnan(x) else x for x in each.tolist()]
            for name, each in rounded.items()
        } or None

    protocols = {
        protocol: {
            segment: numbers(_recall_columns(result, protocol, segment))
            for segment in result.study.segments
        }
        for protocol in result.protocols
    }
    lists = {
        _list_key(metric): values
        for metric in metrics_of("list")
        if (values := metric.values(result)) is not None
    }
    figures = errors_row(result) | protocols | {"lists": numbers(lists)}
    return {"auto": dict(result.spec.auto), **figures, "notes": list(result.ranks.notes)}


def lists_frame(result: Result, n: int) -> pd.DataFrame:
    """The very lists that were evaluated, with their hits marked."""
    cases, data, lists = result.study.cases, result.study.split.data, result.ranks.lists[:, :n]
    rows, places = np.nonzero(lists >= 0)
    items, first = lists[rows, places], cases.first_of_list[rows]
    is_hit = np.isin(rows << 32 | items, cases.lists << 32 | cases.items)
    frame = pd.DataFrame(
        {
            "user": data.users.ids[cases.users[first]],
            "rank": places + 1,
            "item": data.items.ids[items],
        }
    )
    return frame.assign(label=data.items.labels[items], hit=is_hit, fold=cases.folds[first] + 1)
