"""Charts that compare models. Each names its protocol."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cfcore.evaluation.metrics.base import Curve
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.evaluation.study import Result, Study
from cfcore.workflows.charts.style import Figure, Look, Trace, axis, faded, figure, label, looks, panels


def line(name: str, look: Look, x: object, y: object, hover: str, markers: bool = False, **details: object) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers" if markers else "lines",
        "name": label(name, 60),
        "legendgroup": name,
        "x": x,
        "y": y,
        "line": {"color": look.colour, "dash": look.dash, "width": 2.5},
        "marker": {"symbol": look.symbol, "size": 8},
        "hovertemplate": f"{label(name, 200)}<br>{hover}<extra></extra>",
        **details,
    }


def _by_segment(
    results: Sequence[Result], protocol: str, draw: Callable[[str, Look, Curve, bool], list[Trace]]
) -> list[list[Trace]]:
    styled = list(zip(results, looks(result.spec for result in results), strict=True))
    return [
        [
            trace
            for result, look in styled
            if (curve := RECALLS[protocol].curve(result, segment))
            for trace in draw(result.spec.title, look, curve, segment == "all")
        ]
        or [{"type": "scatter", "x": [], "y": [], "showlegend": False}]
        for segment in SEGMENTS
    ]


def _protocol(study: Study, protocol: str) -> str:
    return "Full protocol" if protocol == "full" else f"Sampled protocol, {study.rules.negatives:,} negatives"


def _segment_titles(study: Study) -> list[str]:
    counts = {segment: study.case_count(segment) for segment in SEGMENTS}
    return [
        f"<b>{SEGMENTS[segment]}</b><br>{f'{count:,} cases' if count else 'n/a'}" for segment, count in counts.items()
    ]


def recall_curves(results: Sequence[Result], protocol: str) -> Figure:
    study = results[0].study
    n = np.arange(1, study.rules.max_n + 1)

    def draw(name: str, look: Look, curve: Curve, in_legend: bool) -> list[Trace]:
        band = {
            "type": "scatter",
            "mode": "none",
            "x": np.concatenate([n, n[::-1]]),
            "y": np.concatenate([curve.low, curve.high[::-1]]),
            "fill": "toself",
            "fillcolor": faded(look.colour, 0.14),
            "legendgroup": name,
            "showlegend": False,
            "hoverinfo": "skip",
        }
        return [band, line(name, look, n, curve.values, "recall@%{x} = %{y:.3f}", len(n) == 1, showlegend=in_legend)]

    title = f"{_protocol(study, protocol)}, with 95% bands"
    columns = _by_segment(results, protocol, draw)
    return panels(
        columns,
        _segment_titles(study),
        axis("N"),
        axis("Recall", rangemode="tozero"),
        height=380,
        title=title,
        legend_rows=2,
    )


def precision_curves(results: Sequence[Result], protocol: str) -> Figure:
    study = results[0].study

    def draw(name: str, look: Look, curve: Curve, in_legend: bool) -> list[Trace]:
        hover = "recall %{x:.3f}, precision %{y:.3f}"
        return [
            line(
                name,
                look,
                curve.values,
                curve.values / np.arange(1, len(curve.values) + 1),
                hover,
                len(curve.values) == 1,
                showlegend=in_legend,
            )
        ]

    title = _protocol(study, protocol)
    columns, x, y = (
        _by_segment(results, protocol, draw),
        axis("Recall", rangemode="tozero"),
        axis("Precision", rangemode="tozero"),
    )
    return panels(columns, _segment_titles(study), x, y, height=380, title=title, legend_rows=2)


def error_against_recall(results: Sequence[Result], protocol: str, n: int) -> Figure:
    """Models without an RMSE stand in a panel of their own, on the same recall axis."""
    traces = []
    for result, look in zip(results, looks(result.spec for result in results), strict=True):
        if curve := RECALLS[protocol].curve(result):
            rmse = METRICS["rmse"].value(result, "all", n)
            place: Trace = {"xaxis": "x2"} if rmse is None else {}
            point = line(result.spec.title, look, [rmse or 0], [curve.at(n).value], f"recall@{n} %{{y:.3f}}", **place)
            marker = {"color": look.colour, "symbol": look.symbol, "size": 12}
            traces.append(point | {"mode": "markers", "marker": marker, "cliponaxis": False})
    rankers = axis("No RMSE", domain=[0.8, 1], showticklabels=False, zeroline=False, showgrid=False, anchor="y")
    return figure(
        traces,
        axis("RMSE (lower predicts ratings better)", domain=[0, 0.76]),
        axis(f"Recall@{n}, all items", rangemode="tozero"),
        410,
        _protocol(results[0].study, protocol),
        xaxis2=rankers,
        legend_rows=2,
    )


def recall_by_group(results: Sequence[Result], groups: pd.DataFrame, protocol: str, n: int, x_title: str) -> Figure:
    hover = f"recall@{n} %{{y:.3f}}, %{{customdata:,}} cases"
    traces = [
        line(
            result.spec.title,
            look,
            groups.index.tolist(),
            groups[result.spec.text].to_numpy(),
            hover,
            True,
            customdata=groups["cases"].to_numpy(),
        )
        for result, look in zip(results, looks(result.spec for result in results), strict=True)
    ]
    x, y = axis(x_title, type="category"), axis(f"Recall@{n}, {protocol} protocol", rangemode="tozero")
    return figure(traces, x, y, 400, legend_rows=2)
