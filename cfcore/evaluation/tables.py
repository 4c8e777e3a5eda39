"""Results as tables and as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cfcore.evaluation import lists
from cfcore.evaluation.study import Result, Study
from cfcore.runtime.arrays import Floats, Ints


def summary(results: Sequence[Result], protocol: str, n: int) -> pd.DataFrame:
    """One row a model: recall at N by segment with intervals and case counts, and the rating errors."""
    rows = []
    for result in results:
        row: dict[str, object] = {"model": result.spec.text, "protocol": protocol, "n": n}
        for segment in result.study.segments:
            curve = result.curve(protocol, segment)
            names = f"recall_{segment}", f"low_{segment}", f"high_{segment}"
            row |= dict(zip(names, curve.at(n) if curve else [np.nan] * 3, strict=True))
            row[f"cases_{segment}"] = result.study.case_count(segment)
        rows.append(row | {"rmse": result.rmse, "mae": result.mae})
    return pd.DataFrame(rows).astype({"rmse": float, "mae": float})


def list_summary(results: Sequence[Result], n: int) -> pd.DataFrame:
    """One row for each model that has lists: their accuracy and their variety at N."""
    return pd.DataFrame(
        {
            "model": result.spec.text,
            "n": n,
            **{name: values[n - 1] for name, values in accuracy.items()},
            **variety,
        }
        for result in results
        if (accuracy := result.list_accuracy()) and (variety := result.list_variety(n))
    )


def curves(results: Sequence[Result]) -> pd.DataFrame:
    """Every point of every curve."""
    parts = [
        pd.DataFrame(
            {
                "model": result.spec.text,
                "protocol": protocol,
                "segment": segment,
                "cases": result.study.case_count(segment),
                "n": np.arange(1, len(curve.recall) + 1),
                "recall": curve.recall,
                "low": curve.low,
                "high": curve.high,
                "precision": curve.precision,
            }
        )
        for result in results
        for protocol in result.study.protocols
        for segment in result.study.segments
        if (curve := result.curve(protocol, segment))
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def per_user(result: Result, n: int) -> pd.DataFrame:
    """One row for each user with a case (and each fold): their recall at N, and their list's metrics."""
    study, cases = result.study, result.study.cases
    first = np.unique(cases.panelists, return_index=True)[1]
    counts = np.bincount(cases.panelists)
    columns: dict[str, Any] = {
        "model": result.spec.text,
        "user": study.split.data.users.ids[cases.users[first]],
    }
    columns |= {
        "fold": cases.folds[first] + 1,
        "training_ratings": cases.activity[first],
        "cases": counts,
        "n": n,
    }
    for protocol in study.protocols:
        columns[f"{protocol}_recall"] = np.bincount(cases.panelists, result.hits(protocol)[:, n - 1]) / counts
    if result.ranks.lists.size:
        columns |= {f"list_{name}": at[:, -1] for name, at in lists.accuracy(result.ranks.lists[:, :n], cases).items()}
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
    counts = np.bincount(groups)
    filled = np.flatnonzero(counts)
    recalls = {
        result.spec.text: np.bincount(groups, result.hits(protocol)[:, n - 1])[filled] / counts[filled]
        for result in results
    }
    return pd.DataFrame({"cases": counts[filled], **recalls}, index=[labels[group] for group in filled])


def as_json(study: Study, results: Sequence[Result]) -> dict[str, Any]:
    return {
        "head_items": study.head_items,
        "relevant": study.relevant,
        "cases": {segment: study.case_count(segment) for segment in study.segments},
        "cold_cases": int(study.cases.cold.sum()),
        "cut": study.split.cut,
        "notes": list(study.split.notes),
        "models": [_result_json(result) for result in results],
    }


def _result_json(result: Result) -> dict[str, Any]:
    def numbers(arrays: dict[str, Floats]) -> dict[str, list[float]]:
        return {name: values.astype(float).round(8).tolist() for name, values in arrays.items()}

    def segment_json(protocol: str, segment: str) -> dict[str, list[float]] | None:
        curve = result.curve(protocol, segment)
        return curve and numbers(
            {"recall": curve.recall, "precision": curve.precision, "low": curve.low, "high": curve.high}
        )

    protocols = {
        p: {segment: segment_json(p, segment) for segment in result.study.segments} for p in result.study.protocols
    }
    accuracy = result.list_accuracy()
    if accuracy:
        each_n = pd.DataFrame(result.list_variety(n) or {} for n in range(1, result.study.rules.max_n + 1))
        accuracy = accuracy | {name: each_n[name].to_numpy() for name in each_n.columns}
    return {
        "model": result.spec.text,
        "auto": dict(result.spec.auto),
        "rmse": result.rmse,
        "mae": result.mae,
        "sampled": protocols["sampled"],
        "full": protocols.get("full"),
        "lists": accuracy and numbers(accuracy),
        "notes": list(result.ranks.notes),
    }
