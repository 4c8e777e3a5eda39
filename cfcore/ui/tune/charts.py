"""Charts of sweeps, searches and trade-offs. All show validation data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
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
from cfcore.reporting.charts.style import GREEN, GREY, HEAD, RED, TAIL, Look, looks

_SEGMENT_LOOKS = {
    "all": Look(GREY, "dot", "diamond"),
    "head": Look(HEAD, "dash", "square"),
    "tail": Look(TAIL, "solid", "circle"),
}
_GOAL_LOOK = Look(GREEN, "solid", "star")


def _series(trials: Sequence[Trial], goal: Goal) -> dict[str, tuple[Look, list[float | None]]]:
    """Recall by segment, and the goal too where that is something else."""
    series = {
        SEGMENTS[name]: (look, [trial.recall[name] for trial in trials])
        for name, look in _SEGMENT_LOOKS.items()
    }
    if goal.segment == "balanced" or goal.measured not in RECALLS.values():
        series[goal.title] = _GOAL_LOOK, [trial.value for trial in trials]
    return series


def sweep(trials: Sequence[Trial], grid: Mapping[str, Sequence[str]], goal: Goal) -> Figure:
    """Lines for one parameter, heat maps for two. `grid` has their labels and their values' captions."""
    title, series = (
        f"Recall@{goal.n} on validation data, {goal.measured.protocol} protocol",
        _series(trials, goal),
    )
    (name, steps), *second = grid.items()
    if not second:
        traces = [
            line(key, look, list(steps), values, "%{x}: %{y:.4f}", True)
            for key, (look, values) in series.items()
        ]
        x = axis(
            label(name), type="category", categoryarray=list(steps), range=[-0.3, len(steps) - 0.7]
        )
        if goal.measured not in RECALLS.values():  # Its scale is not that of a recall.
            traces[-1]["yaxis"] = "y2"
        y = axis(f"Recall@{goal.n}", rangemode="tozero")
        own = axis(goal.title, overlaying="y", side="right", showgrid=False)
        return figure(traces, x, y, 380, title, legend_rows=1, yaxis2=own)
    return _heat_maps(trials, series, grid, goal, title)


def _heat_maps(
    trials: Sequence[Trial],
    series: Mapping[str, tuple[Look, list[float | None]]],
    grid: Mapping[str, Sequence[str]],
    goal: Goal,
    title: str,
) -> Figure:
    """A map for each series, with a frame around the winner. Long names read best down the side."""
    (down, rows), (across, columns) = grid.items()
    cells_of = [divmod(at, len(columns)) for at in range(len(trials))]
    if max(map(len, columns)) > max(map(len, rows)):
        down, rows, across, columns, cells_of = (
            across,
            columns,
            down,
            rows,
            [cell[::-1] for cell in cells_of],
        )
    top = max((recall or 0 for trial in trials for recall in trial.recall.values()), default=0) or 1

    def heat_map(values: list[float | None], is_recall: bool) -> Trace:
        cells = np.full((len(rows), len(columns)), np.nan)
        cells[tuple(np.transpose(cells_of))] = np.array(values, float)
        texts = [
            ["" if np.isnan(cell) else f"{cell:.3f}".removeprefix("0") for cell in row]
            for row in cells
        ]
        colours = {"colorscale": [[0, "#EAF2FA"], [1, "#4A9BDB"]], "showscale": False} | (
            {"zmin": 0, "zmax": top} if is_recall else {}
        )
        shown = {
            "text": texts,
            "texttemplate": "%{text}",
            "textfont": {"color": "#111"},
            "xgap": 1,
            "ygap": 1,
        }
        return {"type": "heatmap", "z": cells, "hoverinfo": "skip", **colours, **shown}

    maps = [[heat_map(values, key != goal.title)] for key, (_, values) in series.items()]
    row, column = cells_of[min(range(len(trials)), key=lambda at: goal.loss(trials[at]))]
    frame = {
        "type": "rect",
        "x0": column - 0.5,
        "x1": column + 0.5,
        "y0": row - 0.5,
        "y1": row + 0.5,
    }
    frames = [
        frame | {"xref": f"x{at + 1}" if at else "x", "line": {"color": RED, "width": 3}}
        for at in range(len(maps))
    ]
    ticks = {
        "tickvals": list(range(len(columns))),
        "ticktext": [label(text, 9) for text in columns],
        "tickangle": 0,
    }
    x = axis(
        label(across), range=[-0.5, len(columns) - 0.5], zeroline=False, showgrid=False, **ticks
    )
    y = named_rows([f"{down} {step}" if step[0].isdigit() else step for step in rows])
    headings = [f"<b>{key}</b>" for key in series]
    return panels(
        maps, headings, x, y, height=420, title=f"{title}. The winner is framed.", shapes=frames
    )


def search_progress(trials: Sequence[Trial], goal: Goal) -> Figure:
    numbers, values = (
        np.arange(1, len(trials) + 1),
        np.array([trial.value for trial in trials], float),
    )
    best = (np.fmin if goal.measured.sign < 0 else np.fmax).accumulate(values)
    texts = [label(trial.spec.text, 300).replace(",", "<br>") for trial in trials]
    tried = line(
        "Trial", _SEGMENT_LOOKS["tail"], numbers, values, "%{text}<br><b>%{y:.4f}</b>", text=texts
    )
    traces = [
        line("Best so far", _GOAL_LOOK, numbers, best, "%{y:.4f}"),
        tried | {"mode": "markers"},
    ]
    return figure(
        traces,
        axis("Trial", tickformat="d"),
        axis(goal.title),
        340,
        "The search, on validation data",
        legend_rows=1,
    )


def frontier(trials: Sequence[Trial], goal: Goal) -> Figure:
    """A line for each model through its penalties, and rings on the best trade-offs."""
    families: dict[str, list[Trial]] = {}
    for trial in trials:
        family = replace(trial.spec.without("popularity_penalty"), auto=trial.spec.auto)
        families.setdefault(family.title, []).append(trial)

    def through(points: Sequence[Trial], name: str, look: Look) -> Trace:
        head, tail = ([point.recall[segment] for point in points] for segment in ("head", "tail"))
        texts = [label(point.spec.text, 200) for point in points]
        trace = line(
            name,
            look,
            head,
            tail,
            "%{text}<br>head %{x:.3f}, tail %{y:.3f}",
            True,
            text=texts,
            cliponaxis=False,
        )
        return trace | {
            "marker": {"symbol": look.symbol, "size": [13, *[7] * (len(points) - 1)], "opacity": 1}
        }

    styles = looks(points[0].spec for points in families.values())
    traces = [
        through(points, name, look)
        for (name, points), look in zip(families.items(), styles, strict=True)
    ]
    ring = {"symbol": "circle-open", "size": 19, "color": GREY, "line": {"width": 2}}
    best = through(best_tradeoffs(trials), "Best trade-offs", _GOAL_LOOK) | {
        "mode": "markers",
        "marker": ring,
    }
    x, y = (
        axis(f"{SEGMENTS[segment]} recall@{goal.n}", rangemode="tozero")
        for segment in ("head", "tail")
    )
    title = f"Head against tail on validation data, {goal.measured.protocol} protocol"
    return figure([*traces, best], x, y, 440, title, showlegend=True, legend={"font": {"size": 13}})
