"""Plotly figures that compare the models of an evaluation. Each names its protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cfcore.evaluation.metrics.base import Mean
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.evaluation.study import Result, Study
from cfcore.reporting.charts.comparison import Panel, comparison_figure
from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, line
from cfcore.reporting.charts.style import Look, looks
from cfcore.reporting.names import name_among, name_with
from cfcore.runtime.arrays import Floats, Ints
from cfcore.text import capitalized, for_chart, plural

_LINE_WIDTH = 2
_EMPHASIZED_LINE_WIDTH = 4
_PREVIOUS_OPACITY = 0.28
_BAND_OPACITY = 0.14
_MARKER_SIZE = 12
# Up to this N, Plotly would put ticks between the whole numbers.
_LONGEST_LIST_WITH_EVERY_TICK = 6
# The panel with an RMSE axis is this many times as wide as the one without.
_PREDICTORS_PANEL_WIDTH = 3


@dataclass(frozen=True)
class Emphasis:
    """Which curves stand out from the rest.

    Attributes:
        current: The result of the model that is being tweaked. Its line is thicker.
        previous: That model's result before the last tweak. Its line is faint.
        named_settings: The settings that the legend gives for those two. By default it gives the
            ones that tell them from each other, and from the other models.
    """

    current: Result | None = None
    previous: Result | None = None
    named_settings: tuple[str, ...] = ()


_NO_EMPHASIS = Emphasis()


class _Series(NamedTuple):
    """One result, and how it is drawn in every panel.

    Attributes:
        result: The result whose figures are drawn.
        name: Its name in the legend.
        group: What its traces share, so that the legend hides them together and after a tweak.
        look: Its colour, line style and marker.
        width: The width of its line in pixels.
        is_previous: Whether it is the faint result from before the last tweak.
    """

    result: Result
    name: str
    group: str
    look: Look
    width: int = _LINE_WIDTH
    is_previous: bool = False


def against_n(
    results: Sequence[Result],
    metric: Mean,
    case_noun: str,
    emphasis: Emphasis = _NO_EMPHASIS,
    own_scales: bool = True,
    bands: bool = False,
    headings: Mapping[str, str] | None = None,
) -> Figure:
    """Return a figure of a metric against the list length N, on all items, the head and the tail.

    Pointing at an N shows every model's figure there.

    Args:
        results: The results to draw, one line for each.
        metric: The metric on the y axes.
        case_noun: The word for a held-out case in the panels' headings, such as "purchase".
        emphasis: The lines that stand out.
        own_scales: Whether each panel has its own y scale, or all share one.
        bands: Whether the lines have their 95% bands.
        headings: For a compact figure without a title, the heading of each segment to draw.
    """
    study = results[0].study
    x_axis = axis(
        "List length (N)", unifiedhovertitle={"text": f"{capitalized(metric.title)}@%{{x}}"}
    )
    if study.rules.max_n <= _LONGEST_LIST_WITH_EVERY_TICK:
        x_axis["dtick"] = 1
    all_series = _all_series(results, emphasis)
    panels = []
    for segment, heading in (headings or _headings(study, case_noun)).items():
        traces = []
        for series in all_series:
            lengths, values = _points(series.result, metric, segment)
            if not len(lengths):
                continue
            if bands and not series.is_previous:
                traces.append(_band(series, metric, segment, lengths))
            # The common tooltip puts each line's name before its figure.
            traces.append(_trace(series, lengths, values) | {"hovertemplate": "%{y:.3f}"})
        panels.append(Panel(for_chart(heading), x_axis, traces))

    title = _protocol_title(study, metric.protocol)
    if bands:
        title += ", with 95% bands"
    return comparison_figure(
        panels,
        title,
        capitalized(metric.title),
        same_x=True,
        same_y=not own_scales,
        subject=_subject(study, metric.name),
        hover_mode="x unified",
        is_compact=bool(headings),
    )


def precision_against_recall(
    results: Sequence[Result],
    protocol: str,
    case_noun: str,
    emphasis: Emphasis = _NO_EMPHASIS,
    own_scales: bool = True,
    headings: Mapping[str, str] | None = None,
) -> Figure:
    """Return a figure of case precision against recall, on all items, the head and the tail.

    Case precision is recall at N divided by N, and each N is one point of a line. `protocol` is
    "sampled" or "full", and the other arguments are those of `against_n`.
    """
    study = results[0].study
    hover = "N = %{customdata}: recall %{x:.3f}, case precision %{y:.3f}"
    x_axis = axis("Recall", rangemode="tozero")
    all_series = _all_series(results, emphasis)
    panels = []
    for segment, heading in (headings or _headings(study, case_noun)).items():
        traces = []
        for series in all_series:
            lengths, recalls = _points(series.result, RECALLS[protocol], segment)
            if len(lengths):
                trace = _trace(series, recalls, recalls / lengths, hover)
                traces.append(trace | {"customdata": lengths.tolist()})
        panels.append(Panel(for_chart(heading), x_axis, traces))
    return comparison_figure(
        panels,
        _protocol_title(study, protocol),
        "Case precision (recall / N)",
        same_x=not own_scales,
        same_y=not own_scales,
        subject=_subject(study, f"{protocol} case precision"),
        is_compact=bool(headings),
    )


def error_against_recall(results: Sequence[Result], protocol: str, n: int) -> Figure:
    """Return a figure with a marker for each model at its RMSE and its recall at `n`.

    Models without an RMSE stand in a panel of their own, on the same recall scale.
    """
    study = results[0].study
    recall_hover = f"recall@{n} %{{y:.3f}}"
    predictors = []
    rankers = []
    for series in _all_series(results, _NO_EMPHASIS):
        recall = RECALLS[protocol].value(series.result, "all", n)
        if recall is None:
            continue
        rmse = METRICS["rmse"].value(series.result, "all", n)
        if rmse is None:
            rankers.append(_trace(series, np.zeros(1), np.array([recall]), recall_hover))
        else:
            hover = recall_hover + ", RMSE %{x:.3f}"
            predictors.append(_trace(series, np.array([rmse]), np.array([recall]), hover))
    error_axis = axis("RMSE (lower is better)")
    panels = [
        Panel("Models that predict ratings", error_axis, predictors, _PREDICTORS_PANEL_WIDTH),
        Panel("Models that only rank", axis(visible=False, fixedrange=True), rankers),
    ]
    return comparison_figure(
        panels,
        _protocol_title(study, protocol),
        f"Recall@{n}, all items",
        same_x=False,
        same_y=True,
        subject=_subject(study, f"RMSE and {protocol} recall@{n}"),
    )


def _all_series(results: Sequence[Result], emphasis: Emphasis) -> list[_Series]:
    """Return a series for each result, and one for the previous result of the emphasized model."""
    specs = [result.spec for result in results]
    shown_specs = [*specs, emphasis.previous.spec] if emphasis.previous else specs

    def emphasized_name(result: Result) -> str:
        if emphasis.named_settings:
            return name_with(result.spec, emphasis.named_settings)
        return name_among(result.spec, shown_specs)

    all_series = []
    for result, look in zip(results, looks(specs), strict=True):
        if result is not emphasis.current:
            name = name_among(result.spec, specs)
            all_series.append(_Series(result, name, f"model {result.spec.text}", look))
            continue
        # A tweak renames these two lines, so their groups go by role.
        width = _EMPHASIZED_LINE_WIDTH
        if previous := emphasis.previous:
            name = f"Before: {emphasized_name(previous)}"
            is_same_model = previous.spec.method == result.spec.method
            own_look = look if is_same_model else looks([previous.spec])[0]
            all_series.append(
                _Series(previous, name, "previous", own_look, width, is_previous=True)
            )
        all_series.append(_Series(result, emphasized_name(result), "current", look, width))
    return all_series


def _points(result: Result, metric: Mean, segment: str) -> tuple[Ints, Floats]:
    """Return the list lengths at which a result has a figure in a segment, and those figures.

    Both are empty if it has none. Lists made elsewhere have none beyond their own length.
    """
    values = metric.values(result, segment)
    if values is None:
        values = np.zeros(0)
    known = np.flatnonzero(~np.isnan(values))
    return known + 1, values[known]


def _trace(series: _Series, x: Floats | Ints, y: Floats, hover: str = "") -> Trace:
    """Return a series' line through some points, or its marker if there is only one point."""
    trace = line(series.name, series.look, x.tolist(), y.tolist(), hover, legendgroup=series.group)
    trace["line"]["width"] = series.width
    if len(y) == 1:
        trace["mode"] = "markers"
        trace["marker"] |= {"color": series.look.colour, "size": _MARKER_SIZE}
        trace["cliponaxis"] = False
    if series.is_previous:
        trace["opacity"] = _PREVIOUS_OPACITY
    return trace


def _band(series: _Series, metric: Mean, segment: str, lengths: Ints) -> Trace:
    """Return the shaded 95% band of a series, at list lengths for which it has figures."""
    curve = metric.curve(series.result, segment)
    assert curve is not None
    lows = curve.low[lengths - 1]
    highs = curve.high[lengths - 1]
    # The outline runs along the lower edge, and back along the upper one.
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.append(lengths, lengths[::-1]).tolist(),
        "y": np.append(lows, highs[::-1]).tolist(),
        "fill": "toself",
        "fillcolor": faded(series.look.colour, _BAND_OPACITY),
        "legendgroup": series.group,
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _headings(study: Study, case_noun: str) -> dict[str, str]:
    """Return each segment's heading with its count of held-out items: "Long tail · 204 cases"."""
    return {
        segment: f"{title} · {plural(study.case_count(segment), case_noun)}"
        for segment, title in SEGMENTS.items()
    }


def _protocol_title(study: Study, protocol: str) -> str:
    """Return the description of a protocol as a figure's title."""
    return study.protocol_name(protocol).capitalize()


def _subject(study: Study, measure: str) -> str:
    """Return a key for a chart's zoom, which changes with the measure, the data or the largest N.

    After such a change, the old zoom may show nothing.
    """
    return f"{measure} on {len(study.split.data)} events, up to N = {study.rules.max_n}"
