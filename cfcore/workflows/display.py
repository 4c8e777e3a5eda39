"""An evaluation's tables as people read them. `Evaluation` has the same as plain numbers."""

from collections.abc import Sequence

import pandas as pd

from cfcore.evaluation.metrics.registry import LIST_METRICS, RATING_ERRORS, RECALLS
from cfcore.evaluation.study import Result
from cfcore.text import capitalized


def recall_table(results: Sequence[Result], protocol: str, n: int) -> pd.DataFrame:
    study = results[0].study
    columns: dict[str, object] = {"Model": [result.spec.title for result in results]}
    for segment in study.segments:
        estimates = [curve and curve.at(n) for curve in (RECALLS[protocol].curve(each, segment) for each in results)]
        columns[f"{segment.title()} ({study.case_count(segment):,})"] = pd.Series(
            [each and each.value for each in estimates], dtype=float
        )
        columns[f"95%, {segment}"] = pd.Series(
            [each and f"{each.low:.3f}–{each.high:.3f}" for each in estimates], dtype="str"
        )
    for metric in [] if study.split.data.implicit else RATING_ERRORS:
        columns[metric.title] = pd.Series([metric.value(result, "all", n) for result in results], dtype=float)
    return pd.DataFrame(columns)


def list_table(results: Sequence[Result], n: int) -> pd.DataFrame:
    figures = {capitalized(each.title): [each.value(result, "all", n) for result in results] for each in LIST_METRICS}
    return pd.DataFrame({"Model": [result.spec.title for result in results], **figures})
