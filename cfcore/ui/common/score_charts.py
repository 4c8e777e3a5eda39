"""Charts of pairs of ratings, and of similarities."""

import numpy as np

from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label
from cfcore.reporting.charts.style import BLUE, GREY, ORANGE
from cfcore.runtime.arrays import Floats, Ints

# The colours from negative to positive. They are light enough for dark numbers in either theme.
SIGNED_SCALE = [[0, ORANGE], [0.5, "#F2F2F2"], [1, "#56A4E0"]]

# More distinct pairs of ratings than this are merged on a grid, with so many steps to the scale.
_MOST_BUBBLES = 1000
_GRID_STEPS = 20
# From this many bubbles on, they are drawn smaller.
_CROWDED_FROM = 200
# The smallest and the largest diameter of a bubble, in pixels.
_DIAMETERS = (7, 34)
_CROWDED_DIAMETERS = (3, 16)
# A bubble that stands for one pair is at most this wide.
_WIDEST_SINGLE_BUBBLE = 9
# The axes' titles are cut to this many characters. The y axis is the shorter one.
_LONGEST_X_TITLE = 60
_LONGEST_Y_TITLE = 36


def rating_pairs(
    x: Floats, y: Floats, x_title: str, y_title: str, scale: tuple[float, float]
) -> Figure:
    """Return a scatter plot of pairs of ratings on a `scale`, with the line on which they agree.

    Equal pairs merge into one bubble, whose area shows their number.
    """
    points, counts = _count_pairs(x, y, scale)
    bubbles = {
        "type": "scatter",
        "mode": "markers",
        "x": points[:, 0],
        "y": points[:, 1],
        "customdata": counts,
        "marker": {"color": faded(BLUE, 0.65), "size": _bubble_diameters(counts)},
        "hovertemplate": "%{x:.3g} and %{y:.3g}: %{customdata:,} times<extra></extra>",
    }
    x_axis = axis(label(x_title, _LONGEST_X_TITLE))
    y_axis = axis(label(y_title, _LONGEST_Y_TITLE))
    return figure([_diagonal(scale), bubbles], x_axis, y_axis, height=330)


def _count_pairs(x: Floats, y: Floats, scale: tuple[float, float]) -> tuple[Floats, Ints]:
    """Return the distinct pairs of `x` and `y` as the rows of an array, and how often each occurs.

    Continuous ratings would give too many, so they are first rounded to a grid over the `scale`.
    """
    pairs = np.column_stack([x, y])
    points, counts = np.unique(pairs, axis=0, return_counts=True)
    if len(points) > _MOST_BUBBLES:
        lowest, highest = scale
        step = (highest - lowest) / _GRID_STEPS
        rounded_pairs = (pairs / step).round() * step
        points, counts = np.unique(rounded_pairs, axis=0, return_counts=True)
    return points, counts


def _bubble_diameters(counts: Ints) -> Floats:
    """Return a diameter in pixels for each count, such that the bubble's area follows the count."""
    smallest, largest = _DIAMETERS if len(counts) < _CROWDED_FROM else _CROWDED_DIAMETERS
    diameter_of_one = min(_WIDEST_SINGLE_BUBBLE, largest / np.sqrt(counts.max(initial=1)))
    diameters: Floats = np.maximum(smallest, np.sqrt(counts) * diameter_of_one)
    return diameters


def _diagonal(scale: tuple[float, float]) -> Trace:
    """Return the dotted line on which x equals y, from one end of the rating scale to the other."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": scale,
        "y": scale,
        "line": {"color": GREY, "dash": "dot", "width": 1},
        "hoverinfo": "skip",
    }
