"""Charts of the walkthrough."""

import numpy as np
import pandas as pd

from cfcore.exploring.lessons import RankedCase
from cfcore.exploring.small_table import Factorization
from cfcore.models.registry import MODELS
from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label, line
from cfcore.reporting.charts.style import BLUE, GREEN, GREY, ORANGE, RED, Look, looks
from cfcore.runtime.arrays import Floats, Ints


def thinning(table: pd.DataFrame, kept: float) -> tuple[Figure, Figure]:
    """How often no neighbor votes, and the error that follows. The step at `kept` is shaded."""
    steps, at = [f"{share:.0%}" for share in table["kept"]], table["kept"].tolist().index(kept)
    specs = [MODELS[name].spec() for name in ("user_knn", "mf")]
    errors = [
        line(spec.title, look, steps, table[spec.text].to_numpy(), "RMSE %{y:.3f}", True)
        for spec, look in zip(specs, looks(specs), strict=True)
    ]
    silent = line(
        specs[0].title, looks(specs)[0], steps, table["no_voter"].to_numpy(), "%{y:.0%}", True
    )
    x = axis("Share of the ratings kept", type="category")
    share = axis("Predictions with no voter", tickformat=".0%", range=[0, 1.03])
    shapes = [_shaded(at - 0.3, at + 0.3, GREY)]
    return (
        figure([silent], x, share, 340, "Neighborhoods fall silent", 1, shapes=shapes),
        figure(
            errors,
            x,
            axis("RMSE (lower is better)"),
            340,
            "The factor model copes better",
            1,
            shapes=shapes,
        ),
    )


def _shaded(left: float, right: float, colour: str) -> dict[str, object]:
    span = {"x0": left, "x1": right, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "rect", **span, "line": {"width": 0}, "fillcolor": faded(colour, 0.18)}


def case_among_negatives(case: RankedCase, n: int) -> Figure:
    ranks = np.arange(1, len(case.scores) + 1)
    negatives = line(
        "Unrated items", Look(BLUE, "solid", "circle"), ranks, case.scores, "rank %{x}: %{y:.3g}"
    )
    favourite = line(
        "The held-out favourite",
        Look(RED, "solid", "star"),
        [case.rank],
        [case.scores[case.rank - 1]],
        "rank %{x}",
    )
    favourite |= {"mode": "markers", "marker": {"symbol": "star", "size": 20, "color": ORANGE}}
    zone = _shaded(0.8, n + 0.5, GREEN) | {
        "label": {"text": f"Top {n}: a hit", "textposition": "bottom center"}
    }
    x = axis("Rank", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000])
    return figure([negatives, favourite], x, axis("Score"), 388, shapes=[zone], legend_rows=1)


def factorization(table: pd.DataFrame, found: Factorization) -> Figure:
    """As multiplication is laid out by hand: the people's factors left of the product, and the items' above it."""
    (height, width), factors = table.shape, len(found.items)
    rows, columns, before = np.arange(height), np.arange(width), np.arange(factors) - factors - 0.4

    def block(
        values: Floats, x: Floats | Ints, y: Floats | Ints, colour: str, digits: int
    ) -> Trace:
        return {
            "type": "heatmap",
            "x": x,
            "y": y,
            "z": 0 * values,
            "text": [
                [
                    "" if np.isnan(value) else f"{round(value, digits) + 0:.{digits}f}"
                    for value in row
                ]
                for row in values
            ],
            "texttemplate": "%{text}",
            "textfont": {"size": 14, "color": "#111"},
            "colorscale": [[0, colour], [1, colour]],
            "xgap": 2,
            "ygap": 2,
            "showscale": False,
            "hoverinfo": "skip",
        }

    gaps = table.isna().to_numpy()
    blocks = [
        block(found.people, before, rows, "#BFDCF3", 2),
        block(found.items, columns, before, "#BFDCF3", 2),
        block(np.where(gaps, np.nan, found.product), columns, rows, "#E8EAED", 1),
        block(np.where(gaps, found.product, np.nan), columns, rows, "#F6C96B", 1),
    ]
    numbered = [f"Factor {at + 1}" for at in range(factors)]
    x, y = (
        axis(
            tickvals=[*before, *places],
            ticktext=[label(name, 16) for name in (*numbered, *names)],
            showgrid=False,
            zeroline=False,
        )
        for places, names in ((columns, table.columns), (rows, table.index))
    )
    return figure(
        blocks,
        x | {"automargin": True},
        y | {"autorange": "reversed"},
        60 + 32 * (height + factors),
    )
