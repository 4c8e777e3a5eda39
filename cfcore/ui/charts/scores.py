"""Charts of neighbors and of single scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.models.explanation import Explanation
from cfcore.runtime.arrays import Floats
from cfcore.text import number, shortened
from cfcore.ui import leads
from cfcore.ui.charts.figures import Figure, Trace, axis, faded, figure, label, named_rows
from cfcore.workflows.charts.style import BLUE, GREY, ORANGE

_TERMS_SHOWN = 12
SIGNED_SCALE = [[0, ORANGE], [0.5, "#F2F2F2"], [1, "#56A4E0"]]  # Light enough for dark numbers in either theme.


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
    traces.append(bars("Weight", "Weight, after shrinkage" if is_shrunk else measure, BLUE, 0.5 if is_shrunk else 0.7))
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


def rating_pairs(x: Floats, y: Floats, x_title: str, y_title: str, scale: tuple[float, float]) -> Figure:
    """Equal points merge into one whose area is their number."""
    points, counts = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    if len(points) > 1000:  # Continuous ratings merge on a grid.
        step = (scale[1] - scale[0]) / 20
        points, counts = np.unique((np.column_stack([x, y]) / step).round() * step, axis=0, return_counts=True)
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
                np.sqrt(counts) * min(9, (34 if len(points) < 200 else 16) / np.sqrt(counts.max(initial=1))),
            ),
        },
        "hovertemplate": "%{x:.3g} and %{y:.3g}: %{customdata:,} times<extra></extra>",
    }
    return figure([_diagonal(scale), bubbles], axis(label(x_title)), axis(label(y_title, 36)), 330)


def _term_names(terms: pd.DataFrame, has_stars: bool) -> list[str]:
    """A vote also shows the rating and the weight behind it."""
    details = terms.reindex(columns=["label", "rating", "weight"]).head(_TERMS_SHOWN + 2)
    named = [
        name if pd.isna(weight) else f"{shortened(name, 26)}{f' ★{number(rating)}' * has_stars} · w {number(weight, 2)}"
        for name, rating, weight in details.to_numpy()
    ]
    return [*named, *terms["label"][len(named) :]]


def waterfall(explanation: Explanation, result: str, has_stars: bool, leads_on: bool) -> Figure:
    """From the offset through the largest terms to the score. The small ones are shown as their sum."""
    terms = explanation.terms()
    names, values, ending = _term_names(terms, has_stars), terms["value"].tolist(), len(explanation.end)
    if len(names) > _TERMS_SHOWN + ending + 1:
        rest = slice(_TERMS_SHOWN, len(names) - ending)
        names[rest], values[rest] = [f"{len(names[rest]):,} smaller terms"], [sum(values[rest])]
    has_offset = bool(explanation.start)
    levels = np.cumsum([0, *values])[int(has_offset and len(values) > 1) :]
    margin = 0.25 * (np.ptp(levels) or 1)
    texts = [
        ("+" if value > 0 and (at or not has_offset) else "") + number(value, 3) for at, value in enumerate(values)
    ]
    steps: Trace = {
        "type": "waterfall",
        "orientation": "h",
        "measure": ["absolute" if has_offset else "relative", *["relative"] * (len(values) - 1), "total"],
        "x": [*values, 0],
        "y": list(range(len(values) + 1)),
        "text": [*texts, f"<b>{number(explanation.score, 3)}</b>"],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "text",
        "increasing": {"marker": {"color": BLUE}},
        "decreasing": {"marker": {"color": ORANGE}},
        "totals": {"marker": {"color": GREY}},
        "connector": {"line": {"color": GREY, "width": 1}},
    }
    if leads_on and (votes := explanation.votes):
        ids = [*[None] * len(explanation.start), *votes.axis.ids[votes.largest_first]]
        steps |= leads.from_trace(
            "neighbors", {votes.axis.kind: ids[: _TERMS_SHOWN if len(names) < len(terms) else None]}
        )
    span = [levels.min() - margin, levels.max() + margin]
    return figure(
        [steps], axis(result, range=span, showgrid=True), named_rows([*names, result], 50), 110 + 23 * len(names)
    )


def similarity_grid(names: Sequence[str], similarities: Floats, title: str) -> Figure:
    cells = {
        "type": "heatmap",
        "x": list(range(len(names))),
        "y": list(range(len(names))),
        "z": similarities.tolist(),
        "text": [["" if np.isnan(value) else f"{value:.2f}" for value in row] for row in similarities],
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
    columns = axis(showgrid=False, zeroline=False, tickvals=cells["x"], ticktext=[label(name, 6) for name in names])
    return figure([cells], columns, named_rows(names, 10), 90 + 30 * len(names), title)
