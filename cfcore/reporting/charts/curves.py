"""Charts that compare models. Each names its protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cfcore.evaluation.metrics.base import Mean
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.evaluation.study import Result
from cfcore.reporting.charts.lines import Line, Panel, line_chart
from cfcore.reporting.charts.style import looks
from cfcore.text import capitalized, plural


@dataclass(frozen=True)
class Emphasis:
    """`own` is drawn stronger than the rest, and `ghost`, the result before the last change to it, faintly."""

    own: Result | None = None
    ghost: Result | None = None


_EVEN = Emphasis()


def _by_segment(
    results: Sequence[Result], metric: Mean, noun: str, emphasis: Emphasis, bands: bool
) -> list[Panel]:
    """A metric against N, with a panel for each segment. Lists made elsewhere end where their length does."""

    def lines(segment: str) -> Iterator[Line]:
        for result, look in zip(results, looks(result.spec for result in results), strict=True):
            is_own = result is emphasis.own
            for each in filter(None, [emphasis.ghost if is_own else None, result]):
                if (values := metric.values(each, segment)) is None:
                    continue
                known = np.flatnonzero(~np.isnan(values))
                line = Line(
                    each.spec.title,
                    look,
                    known + 1,
                    values[known],
                    metric.title + "@{x} = {y:.3f}",
                    2 + 2 * is_own,
                )
                if each is not result:
                    yield replace(line, name=f"Before: {line.name}", opacity=0.28)
                elif bands and (curve := metric.curve(result, segment)):
                    yield replace(line, band=(curve.low[known], curve.high[known]))
                else:
                    yield line

    study = results[0].study
    return [
        Panel(f"{title} · {plural(study.case_count(segment), noun)}", "N", list(lines(segment)))
        for segment, title in SEGMENTS.items()
    ]


def against_n(
    results: Sequence[Result],
    metric: Mean,
    noun: str,
    emphasis: Emphasis = _EVEN,
    own_scales: bool = True,
    bands: bool = False,
) -> str:
    """A metric's curve for each model, on all items, the head and the tail. `noun` is the word for a case."""
    title = (
        results[0].study.protocol_name(metric.protocol).capitalize() + ", with 95% bands" * bands
    )
    return line_chart(
        title,
        capitalized(metric.title),
        _by_segment(results, metric, noun, emphasis, bands),
        own_scales,
    )


def precision_against_recall(
    results: Sequence[Result],
    protocol: str,
    noun: str,
    emphasis: Emphasis = _EVEN,
    own_scales: bool = True,
) -> str:
    """Draw the study's precision, which is recall at N divided by N. It is not list precision."""
    panels = []
    for panel in _by_segment(results, RECALLS[protocol], noun, emphasis, bands=False):
        lines = [
            replace(
                each, x=each.y, y=each.y / each.x, reading="recall {x:.3f}, case precision {y:.3f}"
            )
            for each in panel.lines
        ]
        panels.append(Panel(panel.heading, "Recall", lines, x_from_zero=True))
    return line_chart(
        results[0].study.protocol_name(protocol).capitalize(),
        "Case precision (recall / N)",
        panels,
        own_scales,
    )


def error_against_recall(results: Sequence[Result], protocol: str, n: int) -> str:
    """Models without an RMSE stand in a panel of their own, on the same recall axis."""
    predictors, rankers = list[Line](), list[Line]()
    for result, look in zip(results, looks(result.spec for result in results), strict=True):
        if (recall := RECALLS[protocol].value(result, "all", n)) is not None:
            rmse = METRICS["rmse"].value(result, "all", n)
            reading = f"recall@{n} {{y:.3f}}" + ", RMSE {x:.3f}" * (rmse is not None)
            dot = Line(
                result.spec.title, look, np.array([rmse or 0.0]), np.array([recall]), reading
            )
            (rankers if rmse is None else predictors).append(dot)
    panels = [
        Panel("Models that predict ratings", "RMSE (lower is better)", predictors, share=4),
        Panel("Models that only rank", "", rankers),
    ]
    title = results[0].study.protocol_name(protocol).capitalize()
    return line_chart(title, f"Recall@{n}, all items", panels, own_scales=False)
