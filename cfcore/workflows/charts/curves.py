"""Charts that compare models. Each names its protocol."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cfcore.evaluation.metrics.base import Curve, Metric
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.evaluation.study import Result, Study
from cfcore.text import capitalized, plural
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


@dataclass(frozen=True)
class Emphasis:
    """`own` is drawn stronger than the rest, and `ghost`, the result before the last change to it, faintly."""

    own: Result | None = None
    ghost: Result | None = None


_EVEN = Emphasis()


def _by_segment(
    results: Sequence[Result], metric: Metric, emphasis: Emphasis, draw: Callable[[str, Look, Curve], Trace]
) -> list[list[Trace]]:
    """Each segment's lines."""
    styled = list(zip(results, looks(result.spec for result in results), strict=True))
    columns: list[list[Trace]] = []
    for segment in SEGMENTS:
        traces = []
        for result, look in styled:
            if result is emphasis.own and emphasis.ghost and (curve := metric.curve(emphasis.ghost, segment)):
                faint = {"color": faded(look.colour, 0.28), "width": 4}
                traces.append(draw(f"Before: {emphasis.ghost.spec.title}", look, curve) | {"line": faint})
            if curve := metric.curve(result, segment):
                trace = draw(result.spec.title, look, curve)
                traces.append(trace | {"line": trace["line"] | {"width": 4 if result is emphasis.own else 2}})
        legend = {"showlegend": segment == "all"}
        columns.append(
            [trace | legend for trace in traces] or [{"type": "scatter", "x": [], "y": [], "showlegend": False}]
        )
    return columns


def _segment_titles(study: Study, noun: str) -> list[str]:
    return [f"<b>{title}</b> · {plural(study.case_count(segment), noun)}" for segment, title in SEGMENTS.items()]


def against_n(
    results: Sequence[Result],
    metric: Metric,
    noun: str,
    emphasis: Emphasis = _EVEN,
    own_scales: bool = True,
    bands: bool = False,
) -> Figure:
    """A metric's curve for each model, on all items, the head and the tail. `noun` is the word for a case."""
    study = results[0].study
    n = np.arange(1, study.rules.max_n + 1)

    def draw(name: str, look: Look, curve: Curve) -> Trace:
        return line(name, look, n, curve.values, f"{metric.title}@%{{x}} = %{{y:.3f}}", len(n) == 1)

    columns = _by_segment(results, metric, emphasis, draw)
    for segment, column in zip(SEGMENTS if bands else [], columns, strict=False):
        for result, look in zip(results, looks(result.spec for result in results), strict=True):
            if curve := metric.curve(result, segment):
                column.insert(0, _band(result.spec.title, look, curve))
    title, y = (
        study.protocol_name(metric.protocol).capitalize() + ", with 95% bands" * bands,
        axis(capitalized(metric.title), rangemode="tozero"),
    )
    return panels(
        columns, _segment_titles(study, noun), axis("N"), y, own_scales, height=360, title=title, legend_rows=2
    )


def _band(name: str, look: Look, curve: Curve) -> Trace:
    n = np.flatnonzero(~np.isnan(curve.values))
    outline = {"x": np.concatenate([n, n[::-1]]) + 1, "y": np.concatenate([curve.low[n], curve.high[n[::-1]]])}
    filled = {"fill": "toself", "fillcolor": faded(look.colour, 0.14), "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "none", "legendgroup": name, "showlegend": False, **outline, **filled}


def precision_against_recall(
    results: Sequence[Result], protocol: str, noun: str, emphasis: Emphasis = _EVEN, own_scales: bool = True
) -> Figure:
    study = results[0].study

    def draw(name: str, look: Look, curve: Curve) -> Trace:
        precision = curve.values / np.arange(1, len(curve.values) + 1)
        return line(name, look, curve.values, precision, "recall %{x:.3f}, precision %{y:.3f}", len(precision) == 1)

    columns, title = _by_segment(results, RECALLS[protocol], emphasis, draw), study.protocol_name(protocol).capitalize()
    x, y = axis("Recall", rangemode="tozero"), axis("Precision", rangemode="tozero")
    return panels(columns, _segment_titles(study, noun), x, y, own_scales, height=360, title=title, legend_rows=2)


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
        results[0].study.protocol_name(protocol).capitalize(),
        xaxis2=rankers,
        legend_rows=2,
    )
