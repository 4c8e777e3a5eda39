"""Results as tables of plain numbers, and as JSON.

A case is a held-out item that a user liked, and a segment is a named group of cases, such as
"tail". A run is one repetition of the test.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cfcore.evaluation.comparisons import Comparison
from cfcore.evaluation.intervals import Estimate
from cfcore.evaluation.metrics.base import Mean, Metric
from cfcore.evaluation.metrics.registry import RECALLS, metrics_of
from cfcore.evaluation.study import Result, Study
from cfcore.runtime.arrays import Floats, Ints

_JSON_DECIMALS = 8  # The points of a curve are rounded to this many decimals in JSON.
_NO_ESTIMATE = Estimate(np.nan, np.nan, np.nan)


def _short_name(metric: Metric) -> str:
    """Return a metric's name in a table of list metrics alone, where `list_recall` is `recall`."""
    return metric.name.removeprefix("list_")


def _prefixed_name(metric: Metric) -> str:
    """Return a list metric's name in a table that has other metrics too, such as `list_ndcg`."""
    return f"list_{_short_name(metric)}"


def segment_row(
    result: Result, metric: Metric, n: int, name: str = "value"
) -> dict[str, float | None]:
    """Return a table row with a metric at list length `n` in each segment of the cases.

    Each segment has the columns `name`, `low`, `high` and `cases`, and with several runs `spread`.
    Their names end in the segment's, as in `low_tail`.
    """
    study = result.study
    row: dict[str, float | None] = {}
    for segment in study.segments:
        estimate = metric.estimate(result, segment, n) or _NO_ESTIMATE
        row[f"{name}_{segment}"] = estimate.value
        row[f"low_{segment}"] = estimate.low
        row[f"high_{segment}"] = estimate.high
        row[f"cases_{segment}"] = study.case_count(segment)
        if study.rules.runs > 1:
            row[f"spread_{segment}"] = metric.spread(result, segment, n)
    return row


def errors_row(result: Result) -> dict[str, float | None]:
    """Return each rating error, such as RMSE, by name. All are None if no ratings are predicted."""
    # A rating error is the same at every list length.
    return {metric.name: metric.value(result, "all", 1) for metric in metrics_of("rating error")}


def list_row(result: Result, n: int) -> dict[str, float | None]:
    """Return each list metric, such as nDCG or coverage, at list length `n`, by its short name."""
    return {_short_name(metric): metric.value(result, "all", n) for metric in metrics_of("list")}


def _recall_columns(result: Result, protocol: str, segment: str) -> dict[str, Floats] | None:
    """Return a recall curve as columns with an entry for each N, or None if there is no curve.

    The columns are `recall`, its interval's `low` and `high`, and `precision`, which is recall / N.
    Where there are several runs that can differ, `spread` is their standard deviation.
    """
    recall = RECALLS[protocol]
    curve = recall.curve(result, segment)
    if curve is None:
        return None
    list_lengths = np.arange(1, len(curve.values) + 1)
    columns = {
        "recall": curve.values,
        "low": curve.low,
        "high": curve.high,
        "precision": curve.values / list_lengths,
    }
    runs = recall.values_by_run(result, segment)
    if runs is not None and len(runs) > 1 and result.is_random:
        columns["spread"] = runs.std(axis=0, ddof=1)
    return columns


def curves(results: Sequence[Result], metric: Metric | None = None) -> pd.DataFrame:
    """Return every point of every recall curve, with a row for each model, protocol, segment and N.

    `case_precision` is recall / N. If `metric` is a list metric with a curve, that is added in
    columns named after it.
    """
    parts = []
    for result in results:
        for protocol, segment in product(result.protocols, result.study.segments):
            recall_columns = _recall_columns(result, protocol, segment)
            if recall_columns is None:
                continue
            columns = {
                "model": result.spec.text,
                "protocol": protocol,
                "segment": segment,
                "cases": result.study.case_count(segment),
                "n": np.arange(1, result.study.rules.max_n + 1),
                **recall_columns,
            }
            if metric and protocol == metric.protocol:
                columns.update(_list_columns(result, metric, segment))
            parts.append(pd.DataFrame(columns))
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).rename(columns={"precision": "case_precision"})


def _list_columns(result: Result, metric: Metric, segment: str) -> dict[str, Floats]:
    """Return a list metric's value and interval at each N as three columns, if it has those."""
    if not isinstance(metric, Mean) or metric.family != "list":
        return {}
    curve = metric.curve(result, segment)
    if curve is None:
        return {}
    name = _prefixed_name(metric)
    return {name: curve.values, f"{name}_low": curve.low, f"{name}_high": curve.high}


def comparison_table(compared: Sequence[Comparison]) -> pd.DataFrame:
    """Return a table with a row for each comparison of two models: the lead and its p-values."""
    columns = ["better", "worse", "segment", "lead", "low", "high", "p", "corrected_p", "clear"]
    rows = [
        (
            comparison.better.spec.text,
            comparison.worse.spec.text,
            comparison.segment,
            comparison.lead.value,
            comparison.lead.low,
            comparison.lead.high,
            comparison.p,
            comparison.corrected_p,
            comparison.is_clear,
        )
        for comparison in compared
    ]
    return pd.DataFrame(rows, columns=columns)


def per_user(result: Result, n: int) -> pd.DataFrame:
    """Return each tested user's recall and list metrics at list length `n`.

    A user has one row for each fold and run in which they have a case.
    """
    study = result.study
    cases = study.cases
    first_cases = cases.first_of_list
    cases_per_list = np.bincount(cases.lists)

    columns: dict[str, Any] = {
        "model": result.spec.text,
        "user": study.split.data.users.ids[cases.users[first_cases]],
    }
    columns.update(_run_and_fold(study, first_cases))
    columns["training_ratings"] = cases.activity[first_cases]
    columns["cases"] = cases_per_list
    columns["n"] = n

    for protocol in result.protocols:
        hit_chances = RECALLS[protocol].sample(result, study.segments["all"]).totals[:, n - 1]
        columns[f"{protocol}_recall"] = np.bincount(cases.lists, hit_chances) / cases_per_list
    if "full" in study.protocols:
        columns.update(_metrics_of_each_list(result, n))
    return pd.DataFrame(columns)


def _run_and_fold(study: Study, case_indices: Ints) -> dict[str, Ints]:
    """Return columns with some cases' `fold`, and with several runs their `run`, counted from 1."""
    cases = study.cases
    columns = {}
    if study.rules.runs > 1:
        columns["run"] = cases.runs[case_indices] + 1
    # The cases count their folds through all runs, and a table starts again in each run.
    columns["fold"] = cases.folds[case_indices] % study.split.fold_count + 1
    return columns


def _metrics_of_each_list(result: Result, n: int) -> dict[str, Floats]:
    """Return a column for each metric that a single list has, with each list's value at `n`."""
    columns: dict[str, Floats] = {}
    for metric in metrics_of("list"):
        if not isinstance(metric, Mean):
            continue
        if rows := metric.sample(result, result.study.segments["all"]):
            # An empty list has no weight, and gets 0.
            values = rows.totals / np.maximum(rows.weights, 1)
            columns[_prefixed_name(metric)] = values[:, n - 1]
    return columns


def result_json(result: Result) -> dict[str, Any]:
    """Return all of one model's figures as plain values that JSON can hold.

    It has what the `auto` settings came to, the rating errors, the recall curves by protocol and
    segment, the list metrics at each N, and the model's notes.
    """
    document: dict[str, Any] = {"auto": dict(result.spec.auto), **errors_row(result)}
    for protocol in result.protocols:
        document[protocol] = {
            segment: _json_columns(_recall_columns(result, protocol, segment))
            for segment in result.study.segments
        }
    list_curves = {}
    for metric in metrics_of("list"):
        values = metric.values(result)
        if values is not None:
            list_curves[_short_name(metric)] = values
    document["lists"] = _json_columns(list_curves)
    document["notes"] = list(result.ranks.notes)
    return document


def _json_columns(columns: dict[str, Floats] | None) -> dict[str, list[float | None]] | None:
    """Return arrays as lists of rounded numbers with None for NaN, or None if there are none."""
    if not columns:
        return None
    lists = {}
    for name, values in columns.items():
        rounded = values.astype(float).round(_JSON_DECIMALS).tolist()
        lists[name] = [None if np.isnan(value) else value for value in rounded]
    return lists


def lists_frame(result: Result, n: int) -> pd.DataFrame:
    """Return the top `n` of every list that was evaluated, an item to a row, with hits marked."""
    cases = result.study.cases
    data = result.study.split.data
    lists = result.ranks.lists[:, :n]
    list_numbers, places = np.nonzero(lists >= 0)  # A short list is padded with -1.
    items = lists[list_numbers, places]
    first_cases = cases.first_of_list[list_numbers]
    # A list's number and an item are packed into one integer, so that pairs can be looked up.
    is_hit = np.isin(list_numbers << 32 | items, cases.lists << 32 | cases.items)
    return pd.DataFrame(
        {
            "user": data.users.ids[cases.users[first_cases]],
            "rank": places + 1,
            "item": data.items.ids[items],
            "label": data.items.labels[items],
            "hit": is_hit,
            **_run_and_fold(result.study, first_cases),
        }
    )
