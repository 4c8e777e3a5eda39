"""Charts of neighbors and of ratings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label, named_rows
from cfcore.reporting.charts.style import BLUE, GREY, ORANGE
from cfcore.runtime.arrays import Floats

SIGNED_SCALE = [
    [0, ORANGE],
    [0.5, "#F2F2F2"],
    [1, "#56A4E0"],
]  # Light enough for dark numbers in either theme.


def neighbor_weights(neighbors: pd.DataFrame, measure: str, lead: Trace) -> Figure:
    def bars(column: str, name: str, colour: str, width: float) -> Trace:
        return {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": neighbors[column].to_numpy(),
            "y": np.arange(len(neighbors)),
            "width": width,
            "marker": {"color": colour},
            "hovertemplate": f"{name} %{{x:.3f}}<extra></extra>",
        } | lead

    is_shrunk = not np.allclose(neighbors["Similarity"], neighbors["Weight"])
    traces = [bars("Similarity", "Raw similarity", faded(GREY, 0.4), 0.8)] if is_shrunk else []
    traces.append(
        bars(
            "Weight",
            "Weight, after shrinkage" if is_shrunk else measure,
            BLUE,
            0.5 if is_shrunk else 0.7,
        )
    )
    rows = named_rows(neighbors["Neighbor"].tolist())
    return figure(traces, axis(measure), rows, 388, barmode="overlay", legend_rows=int(is_shrunk))


def _diagonal(scale: tuple[float, float]) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": scale,
        "y": scale,
        "line": {"color": GREY, "dash": "dot", "width": 1},
        "hoverinfo": "skip",
    }


def rating_pairs(
    x: Floats, y: Floats, x_title: str, y_title: str, scale: tuple[float, float]
) -> Figure:
    """Equal points merge into one whose area is their number."""
    points, counts = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    if len(points) > 1000:  # Continuous ratings merge on a grid.
        step = (scale[1] - scale[0]) / 20
        points, counts = np.unique(
            (np.column_stack([x, y]) / step).round() * step, axis=0, return_counts=True
        )
    bubbles = {
        "type": "scatter",
        "mode": "markers",
        "x": points[:, 0],
        "y": points[:, 1],
        "customdata": counts,
        "marker": {
            "color": faded(BLUE, 0.65),
            "size": np.maximum(
                7 if len(points) < 200 else 3,
                np.sqrt(counts)
                * min(9, (34 if len(points) < 200 else 16) / np.sqrt(counts.max(initial=1))),
            ),
        },
        "hovertemplate": "%{x:.3g} and %{y:.3g}: %{customdata:,} times<extra></extra>",
    }
    return figure([_diagonal(scale), bubbles], axis(label(x_title)), axis(label(y_title, 36)), 330)


def similarity_grid(names: Sequence[str], similarities: Floats, title: str) -> Figure:
    cells = {
        "type": "heatmap",
        "x": list(range(len(names))),
        "y": list(range(len(names))),
        "z": similarities.tolist(),
        "text": [
            ["" if np.isnan(value) else f"{value:.2f}" for value in row] for row in similarities
        ],
        "texttemplate": "%{text}",
        "textfont": {"size": 14, "color": "#111"},
        "colorscale": SIGNED_SCALE,
        "zmin": -1,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "hoverinfo": "skip",
    }
    columns = axis(
        showgrid=False,
        zeroline=False,
        tickvals=cells["x"],
        ticktext=[label(name, 6) for name in names],
    )
    return figure([cells], columns, named_rows(names, 10), 90 + 30 * len(names), title)
