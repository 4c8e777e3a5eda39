"""The chart of how each model does at each of several cuts in time."""

import math
from collections.abc import Sequence

from cfcore.evaluation.metrics.base import Mean
from cfcore.evaluation.slices import by_cut, value_in_slice
from cfcore.evaluation.study import Result
from cfcore.reporting.charts.comparison import Panel, comparison_figure
from cfcore.reporting.charts.figures import Figure, axis, line
from cfcore.reporting.charts.style import looks
from cfcore.reporting.names import model_names
from cfcore.text import capitalized


def over_the_cuts(results: Sequence[Result], metric: Mean, n: int, title: str) -> Figure:
    """Return a figure with a line for each result, through its metric at `n` after each cut."""
    slices = {label: inside for label, inside in by_cut(results[0].study).items() if inside.any()}
    specs = [result.spec for result in results]
    traces = []
    for result, name, look in zip(results, model_names(specs), looks(specs), strict=True):
        values = [value_in_slice(metric, result, inside, n) for inside in slices.values()]
        heights = [None if math.isnan(value) else value for value in values]
        trace = line(
            name, look, list(slices), heights, hover="", markers=True, legendgroup=result.spec.text
        )
        traces.append(trace | {"hovertemplate": "%{y:.3f}"})
    x_axis = axis(type="category", range=[-0.5, len(slices) - 0.5])
    return comparison_figure(
        [Panel("Each model is fitted anew at each cut", x_axis, traces)],
        title,
        capitalized(metric.label(n)),
        same_x=True,
        same_y=True,
        subject=f"{metric.name} over {len(slices)} cuts",
        hover_mode="x unified",
    )
