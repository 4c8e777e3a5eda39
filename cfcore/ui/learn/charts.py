"""The charts of the lecture. Every `height` is that of the whole figure, in pixels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.data.filters import SPARSE_FROM
from cfcore.exploring.lessons import RankedCase
from cfcore.reporting.charts.figures import (
    Figure,
    Layout,
    Trace,
    axis,
    faded,
    figure,
    label,
    line,
    named_rows,
)
from cfcore.reporting.charts.style import BLUE, GREEN, GREY, HEAD, ORANGE, RED, TAIL, Look
from cfcore.runtime.arrays import Floats, Ints

_PLAIN = Look(BLUE, "solid", "circle")
_KNN = Look(RED, "solid", "square")
_SHADING_OPACITY = 0.18
_DOT_OPACITY = 0.35
_STAR_SIZE = 18
# The shading of the chosen sparsity reaches this factor to either side, on a logarithmic axis.
_SHADED_FACTOR = 1.15
# The logarithmic axis of ranks has no zero, so the zone of hits starts just before rank 1.
_BEFORE_FIRST_RANK = 0.8
_LOGARITHMIC_TICKS = 1, 3, 10, 30, 100, 300, 1000
# An axis of bars is this many times as long as the longest, which leaves room for their figures.
_ROOM_FOR_FIGURES = 1.25
# A curve over all films passes through at most this many of them, in the head and in the tail.
_POINTS_PER_SEGMENT = 200
# A legend in the upper right corner of the plot takes none of its height.
_INNER_LEGEND = {"x": 1, "xanchor": "right", "y": 1, "bgcolor": "rgba(0, 0, 0, 0)"}


def weight_by_overlap(neighbors: pd.DataFrame, listed: int, height: int) -> Figure:
    """Return a figure of each neighbor's weight against the number of raters that it shares.

    `neighbors` is a table from `nearest`, whose first `listed` rows are starred.
    """
    # Thousands of films would fall on the same dots, and slow the chart down.
    dots = neighbors.round({"similarity": 2}).drop_duplicates(["overlap", "similarity"])
    hover = "%{x} shared raters, weight %{y:.2f}"
    films = line(
        "Other films",
        _PLAIN,
        dots["overlap"].to_numpy(),
        dots["similarity"].to_numpy(),
        hover,
        mode="markers",
        marker={"size": 5, "color": faded(BLUE, _DOT_OPACITY)},
    )
    top = neighbors.head(listed)
    stars = _stars("Most similar", top["overlap"].tolist(), top["similarity"].tolist(), hover)
    x = axis("Shared raters n", type="log", tickvals=_LOGARITHMIC_TICKS)
    y = axis("Weight", range=[0, 1.08])
    return figure([films, stars], x, y, height, showlegend=True, legend=_INNER_LEGEND)


def predictions_without_voters(table: pd.DataFrame, chosen: float, height: int) -> Figure:
    """Return a figure of how often no neighbor can vote, as ratings are thrown away.

    `table` comes from `lessons.errors_by_sparsity`, and the `chosen` sparsity is shaded.
    """
    trace = _by_density("User-based kNN", _KNN, table, "no_voter", "%{y:.0%}")
    y = axis("No neighbor can vote", tickformat=".0%", range=[0, 1.05])
    return _against_sparsity([trace], y, table, chosen, height)


def errors_on_thinned_data(table: pd.DataFrame, chosen: float, height: int) -> Figure:
    """Return a figure of the RMSE of user kNN and a factor model, as ratings are thrown away.

    `table` comes from `lessons.errors_by_sparsity`, and the `chosen` sparsity is shaded.
    """
    traces = [
        _by_density("User-based kNN", _KNN, table, "user_knn", "RMSE %{y:.3f}"),
        _by_density("Matrix factorization", _PLAIN, table, "mf", "RMSE %{y:.3f}"),
    ]
    return _against_sparsity(traces, axis("RMSE (lower is better)"), table, chosen, height)


def _by_density(name: str, look: Look, table: pd.DataFrame, column: str, hover: str) -> Trace:
    """Return the line of one column of the table against the share of the cells that are filled."""
    densities = 1 - table["sparsity"].to_numpy()
    return line(name, look, densities, table[column].to_numpy(), hover, markers=True)


def _against_sparsity(
    traces: Sequence[Trace], y: Layout, table: pd.DataFrame, chosen: float, height: int
) -> Figure:
    """Return a figure of lines from `_by_density`, with a mark where data counts as sparse.

    Its x axis is logarithmic in the density, to spread out the steps, but names the sparsity.
    """
    x = axis(
        "Sparsity (%)",
        type="log",
        autorange="reversed",
        tickvals=(1 - table["sparsity"]).tolist(),
        ticktext=[f"{100 * sparsity:.2f}" for sparsity in table["sparsity"]],
    )
    density = 1 - chosen
    shading = _shaded(density / _SHADED_FACTOR, density * _SHADED_FACTOR, GREY)
    mark = _shaded(1 - SPARSE_FROM, 1 - SPARSE_FROM, GREY) | {
        "type": "line",
        "line": {"color": GREY, "dash": "dash", "width": 1.5},
        "label": {
            "text": f"{SPARSE_FROM:.1%}",
            "textposition": "end",
            "textangle": 0,
            "xanchor": "right",
            "yanchor": "top",
        },
    }
    legend = _INNER_LEGEND | {"y": 0, "yanchor": "bottom"}
    return figure(traces, x, y, height, shapes=[shading, mark], showlegend=True, legend=legend)


def against_k(
    counts: Sequence[int], values: Floats, best: int, title: str, number_format: str, height: int
) -> Figure:
    """Return a figure of a metric's `values` at some `counts` of neighbors.

    The value at the index `best` is starred. `title` names the metric, and `number_format` is
    Plotly's format for it.
    """
    hover = f"k = %{{x}}: %{{y:{number_format}}}"
    curve = line(title, _PLAIN, counts, values, hover, markers=True)
    star = _stars("Best", [counts[best]], [values[best]], hover)
    x = axis("Neighbors (k)", type="log", tickvals=counts)
    return figure([curve, star], x, axis(tickformat=number_format), height, title)


def case_among_negatives(case: RankedCase, n: int, height: int) -> Figure:
    """Return a figure of score by rank, with the held-out item starred and the top `n` shaded."""
    ranks = np.arange(1, len(case.scores) + 1)
    hover = "rank %{x}: %{y:.3g}"
    negatives = line("Unrated films", _PLAIN, ranks, case.scores, hover)
    favourite = _stars("Hidden favourite", [case.rank], [case.scores[case.rank - 1]], hover)
    hits = _shaded(_BEFORE_FIRST_RANK, n + 0.5, GREEN)
    hits["label"] = {"text": f"Top {n}: a hit", "textposition": "bottom center"}
    x = axis("Rank", type="log", tickvals=_LOGARITHMIC_TICKS)
    traces = [negatives, favourite]
    return figure(
        traces, x, axis("Score"), height, shapes=[hits], showlegend=True, legend=_INNER_LEGEND
    )


def ratings_per_film(popularity: Ints, head_size: int, height: int) -> Figure:
    """Return a figure of each film's number of ratings, with the first `head_size` as the head."""
    counts = np.sort(popularity)[::-1]
    segments = ("Short head", HEAD, 1, head_size), ("Long tail", TAIL, head_size + 1, len(counts))
    traces = []
    for name, colour, first, last in segments:
        ranks = np.unique(np.geomspace(first, last, _POINTS_PER_SEGMENT).round().astype(int))
        look = Look(colour, "solid", "circle")
        hover = "film %{x:,}: %{y} ratings"
        traces.append(line(name, look, ranks, counts[ranks - 1], hover, fill="tozeroy"))
    x = axis("Films, from the most rated to the least", tickformat=",d")
    return figure(traces, x, axis("Ratings"), height, showlegend=True, legend=_INNER_LEGEND)


def recall_in_head_and_tail(
    titles: Sequence[str], table: pd.DataFrame, n: int, height: int
) -> Figure:
    """Return two bars for each model: its recall at `n` in the short head and in the long tail.

    `table` comes from `lessons.accuracies`, and `titles` names its rows.
    """
    bars = [_bars("Short head", table["head"], HEAD), _bars("Long tail", table["tail"], TAIL)]
    x = _recall_axis(n, table["head"].max())
    legend = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"}
    return figure(bars, x, named_rows(titles), height, showlegend=True, legend=legend)


def recall_beside_error(titles: Sequence[str], table: pd.DataFrame, n: int, height: int) -> Figure:
    """Return a bar for each model's recall at `n`, with its RMSE written beside it if it has one.

    `table` comes from `lessons.accuracies`, and `titles` names its rows.
    """
    bars = _bars("All films", table["all"], BLUE)
    bars["text"] = [
        text if np.isnan(error) else f"{text} (RMSE {error:.3f})"
        for text, error in zip(bars["text"], table["rmse"], strict=True)
    ]
    return figure([bars], _recall_axis(n, table["all"].max()), named_rows(titles), height)


def _recall_axis(n: int, highest: float) -> Layout:
    """Return the x axis for bars of recall at `n`, of which the longest reaches `highest`."""
    return axis(f"Recall@{n}", range=[0, highest * _ROOM_FOR_FIGURES], showticklabels=False)


def _bars(name: str, shares: "pd.Series[float]", colour: str) -> Trace:
    """Return a horizontal bar for each of these shares, with its percentage at its end."""
    return {
        "type": "bar",
        "orientation": "h",
        "name": label(name),
        "x": shares.tolist(),
        "y": list(range(len(shares))),
        "text": [f"{share:.1%}" for share in shares],
        "textposition": "outside",
        "textfont": {"size": 13},
        "constraintext": "none",
        "cliponaxis": False,
        "marker": {"color": colour},
        "hoverinfo": "skip",
    }


def _stars(name: str, x: Sequence[float], y: Sequence[float], hover: str) -> Trace:
    """Return a trace that puts a star on each of these points."""
    marker = {"symbol": "star", "size": _STAR_SIZE, "color": ORANGE}
    return line(name, _PLAIN, x, y, hover, mode="markers", marker=marker)


def _shaded(left: float, right: float, colour: str) -> Layout:
    """Return a Plotly shape that shades the plot's whole height between two values of x."""
    return {
        "type": "rect",
        "x0": left,
        "x1": right,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"width": 0},
        "fillcolor": faded(colour, _SHADING_OPACITY),
    }
