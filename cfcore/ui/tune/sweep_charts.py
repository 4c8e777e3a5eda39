"""Charts of a sweep on validation data: lines for one parameter, and heat maps for two."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.reporting.charts.figures import (
    Figure,
    Trace,
    axis,
    figure,
    label,
    line,
    named_rows,
    panels,
)
from cfcore.reporting.charts.style import GREY, HEAD, RED, TAIL, Look
from cfcore.ui.tune.charts import CHART_HEIGHT, GOAL_LOOK, recall_title

_SEGMENT_LOOKS = {
    "all": Look(GREY, "dot", "diamond"),
    "head": Look(HEAD, "dash", "square"),
    "tail": Look(TAIL, "solid", "circle"),
}
_BLUES = [[0, "#EAF2FA"], [1, "#4A9BDB"]]
# The x axis of the lines extends this share of a step beyond the first and the last point.
_AXIS_PADDING = 0.3
# A step's caption under a heat map is cut to this many characters.
_LONGEST_COLUMN_CAPTION = 9


class _SweptParam(NamedTuple):
    """The label of a swept parameter, and the captions of the values that were tried."""

    label: str
    steps: Sequence[str]


class _Series(NamedTuple):
    """One measure over the trials of a sweep. A trial that has no figure for it has None."""

    name: str
    look: Look
    values: list[float | None]


class _GridLayout(NamedTuple):
    """The parameters down and across a heat map, and the row and the column of each trial."""

    down: _SweptParam
    across: _SweptParam
    cells: list[tuple[int, int]]


def sweep(trials: Sequence[Trial], grid: Mapping[str, Sequence[str]], goal: Goal) -> Figure:
    """Return a chart of a sweep's recall on each segment, and of its goal if that is none of them.

    `grid` maps the label of each of one or two parameters to the labels of its tried values.
    """
    title = f"{recall_title(goal)} on validation data"
    params = [_SweptParam(param_label, steps) for param_label, steps in grid.items()]
    if len(params) == 1:
        return _lines(trials, params[0], goal, title)
    first, second = params
    return _heat_maps(trials, _lay_out(first, second, len(trials)), goal, title)


def _is_recall(goal: Goal) -> bool:
    """Return whether the goal's metric is a recall, under any protocol."""
    return goal.measured in RECALLS.values()


def _series(trials: Sequence[Trial], goal: Goal) -> list[_Series]:
    """Return the trials' recall on each segment, followed by the goal unless it is one of those."""
    all_series = []
    for segment, look in _SEGMENT_LOOKS.items():
        recalls = [trial.recall[segment] for trial in trials]
        all_series.append(_Series(SEGMENTS[segment], look, recalls))
    if goal.segment == "balanced" or not _is_recall(goal):
        all_series.append(_Series(goal.title, GOAL_LOOK, [trial.value for trial in trials]))
    return all_series


def _lines(trials: Sequence[Trial], param: _SweptParam, goal: Goal, title: str) -> Figure:
    """Return a chart with a line for each measure over the steps of one parameter.

    A goal that is no recall has another scale, and gets its own axis on the right.
    """
    steps = list(param.steps)
    traces = [
        line(series.name, series.look, steps, series.values, "%{x}: %{y:.4f}", markers=True)
        for series in _series(trials, goal)
    ]
    if not _is_recall(goal):
        traces[-1]["yaxis"] = "y2"
    x_range = [-_AXIS_PADDING, len(steps) - 1 + _AXIS_PADDING]
    x_axis = axis(label(param.label), type="category", categoryarray=steps, range=x_range)
    recall_axis = axis(f"Recall@{goal.n}", rangemode="tozero")
    goal_axis = axis(goal.title, overlaying="y", side="right", showgrid=False)
    return figure(
        traces,
        x_axis,
        recall_axis,
        height=CHART_HEIGHT,
        title=title,
        legend_rows=1,
        yaxis2=goal_axis,
    )


def _lay_out(first: _SweptParam, second: _SweptParam, trial_count: int) -> _GridLayout:
    """Arrange the trials of two parameters in a grid, with the longer captions down the side.

    The trials come in the order in which the second parameter changes fastest.
    """
    cells = [divmod(index, len(second.steps)) for index in range(trial_count)]
    longest_of_first = max(len(step) for step in first.steps)
    longest_of_second = max(len(step) for step in second.steps)
    if longest_of_second > longest_of_first:
        transposed_cells = [(column, row) for row, column in cells]
        return _GridLayout(down=second, across=first, cells=transposed_cells)
    return _GridLayout(down=first, across=second, cells=cells)


def _heat_maps(trials: Sequence[Trial], layout: _GridLayout, goal: Goal, title: str) -> Figure:
    """Return a heat map for each measure, side by side, with a frame around the best trial.

    The recalls of the segments share one scale of colours, so that they can be compared.
    """
    recalls = [recall or 0 for trial in trials for recall in trial.recall.values()]
    highest_recall = max(recalls, default=0) or 1
    all_series = _series(trials, goal)
    heat_maps = []
    for series in all_series:
        heat_map = _heat_map(series.values, layout)
        if series.name != goal.title:
            heat_map |= {"zmin": 0, "zmax": highest_recall}
        heat_maps.append([heat_map])
    best_index = min(range(len(trials)), key=lambda index: goal.loss(trials[index]))
    frames = [_frame(layout.cells[best_index], panel) for panel in range(len(heat_maps))]
    return panels(
        heat_maps,
        [f"<b>{series.name}</b>" for series in all_series],
        _column_axis(layout.across),
        _row_axis(layout.down),
        height=CHART_HEIGHT,
        title=title,
        shapes=frames,
    )


def _heat_map(values: list[float | None], layout: _GridLayout) -> Trace:
    """Return a heat map with each trial's value written into its cell. Other cells stay blank."""

    def cell_text(value: float) -> str:
        return "" if np.isnan(value) else f"{value:.3f}".removeprefix("0")

    grid = np.full((len(layout.down.steps), len(layout.across.steps)), np.nan)
    rows, columns = np.transpose(layout.cells)
    grid[rows, columns] = np.array(values, float)
    return {
        "type": "heatmap",
        "z": grid,
        "hoverinfo": "skip",
        "colorscale": _BLUES,
        "showscale": False,
        "text": [[cell_text(value) for value in row] for row in grid],
        "texttemplate": "%{text}",
        "textfont": {"color": "#111"},
        "xgap": 1,
        "ygap": 1,
    }


def _frame(cell: tuple[int, int], panel: int) -> dict[str, Any]:
    """Return a red rectangle around one cell of the heat map with the index `panel`."""
    row, column = cell
    return {
        "type": "rect",
        "x0": column - 0.5,
        "x1": column + 0.5,
        "y0": row - 0.5,
        "y1": row + 0.5,
        "xref": f"x{panel + 1}" if panel else "x",  # Plotly names its axes x, x2, x3, …
        "line": {"color": RED, "width": 3},
    }


def _column_axis(param: _SweptParam) -> dict[str, Any]:
    """Return the x axis of a heat map, with a tick for each step of a parameter."""
    return axis(
        label(param.label),
        range=[-0.5, len(param.steps) - 0.5],
        zeroline=False,
        showgrid=False,
        tickvals=list(range(len(param.steps))),
        ticktext=[label(step, _LONGEST_COLUMN_CAPTION) for step in param.steps],
    )


def _row_axis(param: _SweptParam) -> dict[str, Any]:
    """Return the y axis of a heat map. It has no title, so a number gets the parameter's label."""
    names = [f"{param.label} {step}" if step[0].isdigit() else step for step in param.steps]
    return named_rows(names)
