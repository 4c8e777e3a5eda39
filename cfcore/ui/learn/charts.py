"""Charts of the walkthrough. Heights are in pixels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cfcore.exploring.lessons import RankedCase
from cfcore.exploring.small_table import Factorization
from cfcore.models.registry import MODELS
from cfcore.reporting.charts.figures import Figure, Layout, Trace, axis, faded, figure, label, line
from cfcore.reporting.charts.style import BLUE, GREEN, GREY, ORANGE, RED, Look, looks
from cfcore.runtime.arrays import Floats, Ints

_THINNING_HEIGHT = 340
# The shading reaches this share of a step to either side of the chosen one.
_SHADED_HALF_WIDTH = 0.3
_SHADING_OPACITY = 0.18
# The height of the table beside it.
_CASE_HEIGHT = 388
# The logarithmic axis of ranks has no zero, so the zone of hits starts just before rank 1.
_BEFORE_FIRST_RANK = 0.8

_FACTOR_COLOUR = "#BFDCF3"
_KNOWN_COLOUR = "#E8EAED"
_FILLED_IN_COLOUR = "#F6C96B"
# The gap between the factors and their product, as a share of a cell.
_FACTOR_GAP = 0.4
_CELL_HEIGHT = 32
_ROOM_AROUND_CELLS = 60
_LONGEST_NAME = 16


def predictions_without_voters(table: pd.DataFrame, kept_share: float) -> Figure:
    """Return a figure of how often no neighbor can vote, as ratings are thrown away.

    `table` comes from `lessons.errors_by_sparsity`, and the step at `kept_share` is shaded.
    """
    spec = MODELS["user_knn"].spec()
    (look,) = looks([spec])
    shares = table["no_voter"].to_numpy()
    trace = line(spec.title, look, _step_names(table), shares, "%{y:.0%}", markers=True)
    y = axis("Predictions with no voter", tickformat=".0%", range=[0, 1.03])
    return _against_kept_share([trace], y, "Neighborhoods fall silent", table, kept_share)


def errors_on_thinned_data(table: pd.DataFrame, kept_share: float) -> Figure:
    """Return a figure of the RMSE of user kNN and a factor model, as ratings are thrown away.

    `table` comes from `lessons.errors_by_sparsity`, and the step at `kept_share` is shaded.
    """
    specs = [MODELS[name].spec() for name in ("user_knn", "mf")]
    steps = _step_names(table)
    traces = [
        line(spec.title, look, steps, table[spec.text].to_numpy(), "RMSE %{y:.3f}", markers=True)
        for spec, look in zip(specs, looks(specs), strict=True)
    ]
    y = axis("RMSE (lower is better)")
    return _against_kept_share(traces, y, "The factor model copes better", table, kept_share)


def _step_names(table: pd.DataFrame) -> list[str]:
    """Return the share of the ratings that each row of the table keeps, as in "50%"."""
    return [f"{share:.0%}" for share in table["kept"]]


def _against_kept_share(
    traces: Sequence[Trace], y: Layout, title: str, table: pd.DataFrame, kept_share: float
) -> Figure:
    """Return a figure with a step for each row of the table, and that at `kept_share` shaded."""
    step = table["kept"].tolist().index(kept_share)
    shading = _shaded(step - _SHADED_HALF_WIDTH, step + _SHADED_HALF_WIDTH, GREY)
    x = axis("Share of the ratings kept", type="category")
    return figure(traces, x, y, _THINNING_HEIGHT, title, legend_rows=1, shapes=[shading])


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


def case_among_negatives(case: RankedCase, n: int) -> Figure:
    """Return a figure of score by rank, with the held-out item starred and the top `n` shaded."""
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
        mode="markers",
        marker={"symbol": "star", "size": 20, "color": ORANGE},
    )
    hits = _shaded(_BEFORE_FIRST_RANK, n + 0.5, GREEN)
    hits["label"] = {"text": f"Top {n}: a hit", "textposition": "bottom center"}
    x = axis("Rank", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000])
    traces = [negatives, favourite]
    return figure(traces, x, axis("Score"), _CASE_HEIGHT, shapes=[hits], legend_rows=1)


def factorization(table: pd.DataFrame, factors: Factorization) -> Figure:
    """Return a figure of a small table of ratings as the product of its factors.

    It is laid out as matrices are multiplied by hand: the people's factors stand left of the
    product, and the items' above it. The cells that the table lacks have their own colour.
    """
    people, items = table.shape
    factor_count = len(factors.items)
    rows = np.arange(people)
    columns = np.arange(items)
    # Negative coordinates put the factors before the first row or column of the product.
    factor_places = np.arange(factor_count) - factor_count - _FACTOR_GAP
    is_missing = table.isna().to_numpy()
    known = np.where(is_missing, np.nan, factors.product)
    filled_in = np.where(is_missing, factors.product, np.nan)
    blocks = [
        _block_of_numbers(factors.people, factor_places, rows, _FACTOR_COLOUR, decimals=2),
        _block_of_numbers(factors.items, columns, factor_places, _FACTOR_COLOUR, decimals=2),
        _block_of_numbers(known, columns, rows, _KNOWN_COLOUR, decimals=1),
        _block_of_numbers(filled_in, columns, rows, _FILLED_IN_COLOUR, decimals=1),
    ]
    factor_names = [f"Factor {index + 1}" for index in range(factor_count)]
    x = _named_places([*factor_places, *columns], [*factor_names, *table.columns])
    y = _named_places([*factor_places, *rows], [*factor_names, *table.index])
    height = _ROOM_AROUND_CELLS + _CELL_HEIGHT * (people + factor_count)
    return figure(blocks, x | {"automargin": True}, y | {"autorange": "reversed"}, height)


def _named_places(places: Sequence[float], names: Sequence[str]) -> Layout:
    """Return an axis without lines that shows a name at each of these coordinates."""
    labels = [label(name, _LONGEST_NAME) for name in names]
    return axis(tickvals=places, ticktext=labels, showgrid=False, zeroline=False)


def _block_of_numbers(
    values: Floats, x: Floats | Ints, y: Floats | Ints, colour: str, decimals: int
) -> Trace:
    """Return a heat map of one colour that writes each value into its cell, and leaves out NaN.

    `x` and `y` are the coordinates of the columns and the rows of `values`.
    """

    def written(value: float) -> str:
        return "" if np.isnan(value) else f"{round(value, decimals):z.{decimals}f}"

    return {
        "type": "heatmap",
        "x": x,
        "y": y,
        "z": np.where(np.isnan(values), np.nan, 0),
        "text": [[written(value) for value in row] for row in values],
        "texttemplate": "%{text}",
        "textfont": {"size": 14, "color": "#111"},
        "colorscale": [[0, colour], [1, colour]],
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "hoverinfo": "skip",
    }
