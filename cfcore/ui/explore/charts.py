"""Charts of the factors, and of the table of ratings."""

from itertools import pairwise

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset
from cfcore.exploring.rating_table import RatingTable
from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label, named_rows
from cfcore.reporting.charts.style import BLUE, GREY, ORANGE, RED
from cfcore.runtime.arrays import Floats
from cfcore.text import for_chart, number, plural
from cfcore.ui.common.score_charts import SIGNED_SCALE
from cfcore.ui.framework import links

_HEIGHT, _TRAITS_AT_EACH_END = 370, 5
_MOST_NAMED = 12


def _signed_bars(values: Floats) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": np.arange(len(values)),
        "marker": {"color": np.where(values > 0, BLUE, ORANGE).tolist()},
        "hovertemplate": "%{x:.3f}<extra></extra>",
    }


def factor_ends(items: Axis, values: Floats) -> Figure:
    bars = _signed_bars(values) | links.from_trace("neighbors", {"item": items.ids})
    return figure(
        [bars],
        axis("The item's value"),
        named_rows(items.names.tolist(), 34),
        _HEIGHT,
        "The items at its ends",
    )


def factor_traits(correlations: "pd.Series[float]") -> Figure:
    ordered = correlations.sort_values(ascending=False)
    shown = pd.concat(
        [
            ordered[ordered > 0].head(_TRAITS_AT_EACH_END),
            ordered[ordered < 0].tail(_TRAITS_AT_EACH_END),
        ]
    )
    rows = named_rows(shown.index.tolist(), 24)
    return figure(
        [_signed_bars(shown.to_numpy())], axis("Correlation"), rows, _HEIGHT, "What goes with it"
    )


def _full_colour(table: RatingTable) -> float:
    """The value at the end of the colour scale. Among merged cells, a few in the head would take all of it."""
    sizes = np.abs(table.cells[table.cells != 0])
    return float(np.quantile(sizes, 0.9 if table.is_merged else 1)) if len(sizes) else 1.0


def heat_map(data: Dataset, table: RatingTable, cells: Floats, title: str) -> Figure:
    """The table's `cells` or their reconstruction, on one scale of colours."""
    (height, width), users, items = (
        cells.shape,
        data.users.take(table.users),
        data.items.take(table.items),
    )
    heat: Trace = {
        "type": "heatmap",
        "z": cells.astype(np.float32),
        "zmin": -_full_colour(table),
        "zmax": _full_colour(table),
        "colorscale": [[0, ORANGE], [0.499, faded(ORANGE, 0)], [0.501, faded(BLUE, 0)], [1, BLUE]],
        "showscale": False,
        "hovertemplate": "%{z:.3f}<extra></extra>",
    }
    bare = {
        "showgrid": False,
        "zeroline": False,
        "showline": True,
        "mirror": True,
        "linecolor": faded(GREY, 0.4),
    }
    x = axis(plural(len(items), "item"), range=[-0.5, width - 0.5], tickvals=[], **bare)
    y = axis(plural(len(users), "user"), range=[height - 0.5, -0.5], tickvals=[], **bare)
    if not table.is_merged:
        heat |= {"y": list(map(for_chart, users.names)), "x": list(map(for_chart, items.names))}
        heat |= {"hovertemplate": "%{y}<br>%{x}<br>%{z:.2f}<extra></extra>"}
        heat |= links.from_trace("predict", {"user": users.ids, "item": items.ids})
        x["type"] = y["type"] = "category"
    if max(height, width) <= _MOST_NAMED:
        texts = [
            [number(value, 2) if abs(value) >= 0.05 else "" for value in row]
            for row in cells.round(1)
        ]
        heat |= {
            "text": texts,
            "texttemplate": "%{text}",
            "textfont": {"size": 14, "color": "#111"},
        }
        heat |= {"colorscale": SIGNED_SCALE, "xgap": 2, "ygap": 2}
        for side, names in (x, items.names), (y, users.names):
            side |= {"title": {"text": ""}, "tickvals": list(range(len(names)))}
            side["ticktext"] = [label(name, 12) for name in names]
    corners = np.vstack([[0, 0], table.groups[["column", "row"]].to_numpy(float)]) - 0.5
    boxes = [
        {
            "type": "rect",
            "line": {"color": RED, "width": 1.5},
            "x0": x0,
            "y0": y0,
            "x1": x1,
            "y1": y1,
        }
        for (x0, y0), (x1, y1) in pairwise(corners.tolist())
    ]
    return figure([heat], x, y, 400, title, shapes=boxes)
