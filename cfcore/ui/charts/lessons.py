"""Charts of the walkthrough."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.models.registry import MODELS
from cfcore.runtime.arrays import Floats, Ints
from cfcore.workflows.charts.curves import line
from cfcore.workflows.charts.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Figure,
    Look,
    Trace,
    axis,
    faded,
    figure,
    label,
    looks,
    named_rows,
    panels,
)
from cfcore.workflows.evaluate import Result
from cfcore.workflows.lessons import RankedCase
from cfcore.workflows.small_table import Factorization


def _thinning_axis(kept: float, shares: Sequence[float]) -> tuple[list[str], dict[str, object]]:
    at = list(shares).index(kept)
    mark = {"type": "rect", "x0": at - 0.3, "x1": at + 0.3, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
    return [f"{share:.0%}" for share in shares], mark | {"fillcolor": faded(GREY, 0.2)}


def thinning(table: pd.DataFrame, kept: float) -> tuple[Figure, Figure]:
    """How often no neighbor votes, and the error that follows."""
    steps, mark = _thinning_axis(kept, table["kept"].tolist())
    x, specs = axis("Share of the ratings kept", type="category"), [MODELS[name].spec() for name in ("user_knn", "mf")]
    styles = looks(specs)
    silent = [line(specs[0].title, styles[0], steps, table["no_voter"].to_numpy(), "%{y:.0%}", True)]
    errors = [
        line(spec.title, look, steps, table[spec.text].to_numpy(), "RMSE %{y:.3f}", True)
        for spec, look in zip(specs, styles, strict=True)
    ]
    return (
        figure(
            silent,
            x,
            axis("Predictions with no voter", tickformat=".0%", range=[0, 1.03]),
            340,
            "Neighborhoods fall silent",
            shapes=[mark],
            legend_rows=1,
        ),
        figure(
            errors,
            x,
            axis("RMSE (lower is better)"),
            340,
            "The factor model copes better",
            shapes=[mark],
            legend_rows=1,
        ),
    )


def case_among_negatives(case: RankedCase, n: int) -> Figure:
    ranks = np.arange(1, len(case.scores) + 1)
    negatives = line("Unrated items", Look(BLUE, "solid", "circle"), ranks, case.scores, "rank %{x}: %{y:.3g}")
    favourite = line(
        "The held-out favourite", Look(RED, "solid", "star"), [case.rank], [case.scores[case.rank - 1]], "rank %{x}"
    )
    favourite |= {"mode": "markers", "marker": {"symbol": "star", "size": 20, "color": ORANGE}}
    top = {"type": "rect", "x0": 0.8, "x1": n + 0.5, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
    zone = top | {
        "fillcolor": faded(GREEN, 0.15),
        "label": {"text": f"Top {n}: a hit", "textposition": "bottom center"},
    }
    x = axis("Rank", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000])
    return figure([negatives, favourite], x, axis("Score"), 388, shapes=[zone], legend_rows=1)


def all_against_tail(results: Sequence[Result], n: int) -> Figure:
    names = [result.spec.title for result in results]
    colours = [look.colour for look in looks(result.spec for result in results)]
    segments = "all", "tail"
    bars = [
        [
            {
                "type": "bar",
                "orientation": "h",
                "y": np.arange(len(names)),
                "marker": {"color": colours},
                "hoverinfo": "skip",
                "x": [RECALLS["sampled"].value(result, segment, n) for result in results],
                "texttemplate": "%{x:.3f}",
                "textposition": "outside",
                "cliponaxis": False,
            }
        ]
        for segment in segments
    ]
    headings = [f"<b>{SEGMENTS[segment]}</b>" for segment in segments]
    return panels(
        bars,
        headings,
        axis(f"Recall@{n}"),
        named_rows(names),
        height=320,
        title=results[0].study.protocol_name("sampled").capitalize(),
    )


def factorization(table: pd.DataFrame, found: Factorization) -> Figure:
    """As multiplication is laid out by hand: the people's factors left of the product, and the items' above it."""
    (height, width), factors = table.shape, len(found.items)
    rows, columns, before = np.arange(height), np.arange(width), np.arange(factors) - factors - 0.4

    def block(values: Floats, x: Floats | Ints, y: Floats | Ints, colour: str, digits: int) -> Trace:
        return {
            "type": "heatmap",
            "x": x,
            "y": y,
            "z": 0 * values,
            "text": [
                ["" if np.isnan(value) else f"{round(value, digits) + 0:.{digits}f}" for value in row] for row in values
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
    return figure(blocks, x | {"automargin": True}, y | {"autorange": "reversed"}, 60 + 32 * (height + factors))
