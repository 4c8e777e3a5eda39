"""Charts of the factors, and of the table of ratings."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.exploring.rating_table import RatingTable
from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label, named_rows
from cfcore.reporting.charts.style import BLUE, GREY, ORANGE, RED
from cfcore.runtime.arrays import Floats
from cfcore.text import for_chart, number, plural
from cfcore.ui.common.score_charts import SIGNED_SCALE
from cfcore.ui.framework import links

# The two charts of a factor stand side by side, as do those of the table. These are in pixels.
_FACTOR_CHART_HEIGHT = 370
_TABLE_HEIGHT = 340
# This many attributes are shown for the positive correlations, and as many for the negative ones.
_ATTRIBUTES_AT_EACH_END = 5
# A table with up to this many rows and columns shows their names, and the number in each cell.
_MOST_NAMED_ROWS = 12
# The most characters of such a name, and of the names beside a factor's bars.
_LONGEST_TICK = 12
_LONGEST_ITEM_NAME = 34
_LONGEST_ATTRIBUTE_NAME = 24
# A cell whose value is closer to 0 than this shows no number.
_SMALLEST_WRITTEN_VALUE = 0.05
# Among merged cells, the colour is full from this quantile on. With the maximum, a few cells of the
# most popular items would leave all others pale.
_FULL_COLOUR_QUANTILE = 0.9
# The colours from negative to positive. Cells near 0 are transparent.
_FADING_SCALE = [[0, ORANGE], [0.499, faded(ORANGE, 0)], [0.501, faded(BLUE, 0)], [1, BLUE]]


def _signed_bars(values: Floats) -> Trace:
    """Return a horizontal bar for each value, blue if it is positive and orange otherwise."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": np.arange(len(values)),
        "marker": {"color": np.where(values > 0, BLUE, ORANGE).tolist()},
        "hovertemplate": "%{x:.3f}<extra></extra>",
    }


def factor_ends(items: Axis, values: Floats) -> Figure:
    """Return a bar chart of some items' values on one factor. A click opens an item's neighbors."""
    bars = _signed_bars(values) | links.from_trace("neighbors", {"item": items.ids})
    rows = named_rows(items.names.tolist(), _LONGEST_ITEM_NAME)
    title = "Highest and lowest items"
    return figure([bars], axis("Value on this factor"), rows, _FACTOR_CHART_HEIGHT, title)


def factor_attributes(correlations: "pd.Series[float]") -> Figure:
    """Return a bar chart of the attributes, such as genres, that go most with a factor either way.

    `correlations` has the factor's correlation with each attribute, by the attribute's name.
    """
    descending = correlations.sort_values(ascending=False)
    most_positive = descending[descending > 0].head(_ATTRIBUTES_AT_EACH_END)
    most_negative = descending[descending < 0].tail(_ATTRIBUTES_AT_EACH_END)
    strongest = pd.concat([most_positive, most_negative])
    bars = _signed_bars(strongest.to_numpy())
    rows = named_rows(strongest.index.tolist(), _LONGEST_ATTRIBUTE_NAME)
    return figure([bars], axis("Correlation"), rows, _FACTOR_CHART_HEIGHT, "Related attributes")


def heat_map(
    data: Dataset, table: RatingTable, cells: Floats, title: str, **changes: str | None
) -> Figure:
    """Return a picture of the users × items table, with a box around each taste group.

    `cells` are the table's own or their reconstruction from factors. Both get the same colours for
    the same values, so that two pictures can be compared. A click on a cell opens Predict, with
    `changes` to the URL parameters.
    """
    row_count, column_count = cells.shape
    users = data.users.take(table.users)
    items = data.items.take(table.items)
    trace = _coloured_cells(cells, _value_of_full_colour(table))
    x_axis = _framed_axis(plural(len(items), "item"), [-0.5, column_count - 0.5])
    y_axis = _framed_axis(plural(len(users), "user"), [row_count - 0.5, -0.5])
    if not table.is_merged:
        trace |= _cell_names(users, items)
        trace |= links.from_trace("predict", {"user": users.ids, "item": items.ids}, **changes)
        x_axis["type"] = "category"
        y_axis["type"] = "category"
    if max(row_count, column_count) <= _MOST_NAMED_ROWS:
        trace |= _written_values(cells)
        x_axis |= _named_ticks(items.names)
        y_axis |= _named_ticks(users.names)
    return figure(
        [trace], x_axis, y_axis, height=_TABLE_HEIGHT, title=title, shapes=_group_boxes(table)
    )


def _value_of_full_colour(table: RatingTable) -> float:
    """Return the absolute value from which on a cell of the table has the strongest colour."""
    magnitudes = np.abs(table.cells[table.cells != 0])
    if not len(magnitudes):
        return 1.0
    quantile = _FULL_COLOUR_QUANTILE if table.is_merged else 1
    return float(np.quantile(magnitudes, quantile))


def _coloured_cells(cells: Floats, limit: float) -> Trace:
    """Return a heat map that runs from orange at −`limit`, through clear, to blue at `limit`."""
    return {
        "type": "heatmap",
        "z": cells.astype(np.float32),
        "zmin": -limit,
        "zmax": limit,
        "colorscale": _FADING_SCALE,
        "showscale": False,
        "hovertemplate": "%{z:.3f}<extra></extra>",
    }


def _framed_axis(title: str, limits: list[float]) -> dict[str, Any]:
    """Return an axis without ticks or a grid, which draws a line on both sides of the plot."""
    return axis(
        title,
        range=limits,
        tickvals=[],
        showgrid=False,
        zeroline=False,
        showline=True,
        mirror=True,
        linecolor=faded(GREY, 0.4),
    )


def _cell_names(users: Axis, items: Axis) -> Trace:
    """Return the properties that make each cell name its user and item."""
    return {
        "y": [for_chart(name) for name in users.names],
        "x": [for_chart(name) for name in items.names],
        "hovertemplate": "%{y}<br>%{x}<br>%{z:.2f}<extra></extra>",
    }


def _written_values(cells: Floats) -> Trace:
    """Return the properties that write each value of a heat map into its cell, on light colours."""

    def cell_text(value: float) -> str:
        return number(value, 2) if abs(value) >= _SMALLEST_WRITTEN_VALUE else ""

    return {
        "text": [[cell_text(value) for value in row] for row in cells.round(1)],
        "texttemplate": "%{text}",
        "textfont": {"size": 14, "color": "#111"},
        "colorscale": SIGNED_SCALE,
        "xgap": 2,
        "ygap": 2,
    }


def _named_ticks(names: Iterable[str]) -> dict[str, Any]:
    """Return the properties that make an axis show these names in place of its title."""
    labels = [label(name, _LONGEST_TICK) for name in names]
    return {"title": {"text": ""}, "tickvals": list(range(len(labels))), "ticktext": labels}


def _group_boxes(table: RatingTable) -> list[dict[str, Any]]:
    """Return a red rectangle for each taste group, from the corner where the previous one ends."""
    group_ends = table.groups[["column", "row"]].to_numpy(float)
    # A cell is centred on its index, so its edge lies half a step before that.
    corners = np.vstack([[0, 0], group_ends]) - 0.5
    outline = {"color": RED, "width": 1.5}
    return [
        {"type": "rect", "line": outline, "x0": x0, "y0": y0, "x1": x1, "y1": y1}
        for (x0, y0), (x1, y1) in pairwise(corners.tolist())
    ]
