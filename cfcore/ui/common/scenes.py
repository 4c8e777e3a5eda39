"""The points and the lines that make up the map and the graph of neighbors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.reporting.charts.style import BLUE, GREEN, GREY, OLIVE, ORANGE, PINK, RED, SKY, VIOLET
from cfcore.runtime.arrays import Floats
from cfcore.text import plural, short_title, shortened
from cfcore.ui.framework.scene import INK, Layer, Line
from cfcore.workflows.neighbors import CENTER

# The colours for classes without an order, such as genres.
CLASS_COLOURS = (
    *(BLUE, ORANGE, GREEN, PINK, VIOLET, RED, SKY, OLIVE),
    *("#9C6B4E", "#2BB5AE", "#E0567A", "#6A7FA8"),
)
# The colours for classes that have an order, from the first to the last.
STEP_COLOURS = ("#8E4FC4", "#4A6FD8", "#1FA5B5", "#5DB84F", "#E6B000", "#E0561F")

# Labels and tooltips are cut to this many characters.
_LABEL_LENGTH = 26
_CHOSEN_LABEL_LENGTH = 40
_TOOLTIP_LENGTH = 120
# Places are rounded to less than a pixel, which shortens what is sent to the browser.
_PLACE_DECIMALS = 4

# The radii of points, in pixels.
_DEFAULT_RADIUS = 5
_CHOSEN_RADIUS = 8
_INNER_POINT_RADIUS = 9
_OUTER_POINT_RADIUS = 6
# On a map, the most active point has this radius if it is alone, and less by √(points) otherwise.
_RADIUS_FOR_ONE_POINT = 320
_LIMITS_OF_LARGEST_RADIUS = (7, 11)
# A point without any ratings has this share of the largest radius.
_SMALLEST_RADIUS_SHARE = 0.25

# The graph of neighbors, in shares of the picture's size.
_MIDDLE = 0.5
_INNER_RING_RADIUS = 0.27
_OUTER_RING_RADIUS = 0.49
_HORIZONTAL_SCALE = 0.85
# The outer ring has room for this many points for each one on the inner ring.
_OUTER_PLACES_PER_NEIGHBOR = 3

# The widths of lines, in pixels.
_SPOKE_WIDTH = 1.0
_THINNEST_EDGE = 0.5
_EXTRA_WIDTH_OF_STRONGEST_EDGE = 3


def layer(data: Dataset, kind: Kind, places: pd.DataFrame, **looks: Any) -> Layer:
    """Return a layer with a labelled, clickable point for each of some users or items.

    Args:
        data: The data set that they belong to.
        kind: Whether they are users or items.
        places: Their `x` and `y`, indexed by their positions in the data.
        **looks: Attributes of `Layer` to set, such as `colours` and `sizes`.
    """
    axis = data.axis(kind)
    positions = places.index.to_numpy(int)
    names = axis.names[positions].tolist()
    genres = axis.genres[positions].tolist()
    counts = data.rows(kind).lengths[positions].tolist()
    coordinates = places[["x", "y"]].to_numpy(float).round(_PLACE_DECIMALS)
    plain_layer = Layer(
        x=coordinates[:, 0].tolist(),
        y=coordinates[:, 1].tolist(),
        ids=axis.ids[positions].tolist(),
        names=[shortened(name, _TOOLTIP_LENGTH) for name in names],
        notes=[_note(kind, *facts) for facts in zip(genres, counts, strict=True)],
        labels=[short_title(name, _LABEL_LENGTH) for name in names],
        colours=[INK],
        sizes=[_DEFAULT_RADIUS],
    )
    return replace(plain_layer, **looks)


def _note(kind: Kind, genres: str, rating_count: int) -> str:
    """Return the text of a point's tooltip, such as "Crime, Drama · 102 users" for an item."""
    activity = plural(rating_count, "item" if kind == "user" else "user")
    if not genres:
        return activity
    return f"{genres.replace('|', ', ')} · {activity}"


def chosen(name: str, place: Floats | Sequence[float]) -> Layer:
    """Return a layer with one diamond, for the user or the item whose neighbors are shown.

    `place` is its x and y. A click on it does nothing.
    """
    x, y = place
    return Layer(
        x=[float(x)],
        y=[float(y)],
        ids=[None],
        names=[shortened(name, _TOOLTIP_LENGTH)],
        notes=[""],
        labels=[short_title(name, _CHOSEN_LABEL_LENGTH)],
        colours=[INK],
        sizes=[_CHOSEN_RADIUS],
        shape="diamond",
        role="chosen",
    )


def spokes(center: Floats, places: pd.DataFrame) -> list[Line]:
    """Return a thin line from the point `center` to the `x` and `y` of each row of `places`."""
    center_x, center_y = center.tolist()
    ends = places[["x", "y"]].to_numpy().tolist()
    return [(center_x, center_y, x, y, _SPOKE_WIDTH) for x, y in ends]


def sizes_by_activity(counts: Floats) -> list[float]:
    """Return a radius in pixels for each point, which grows with the root of its count of ratings.

    The fewer points there are, the larger they all get.
    """
    largest = np.clip(_RADIUS_FOR_ONE_POINT / np.sqrt(len(counts)), *_LIMITS_OF_LARGEST_RADIUS)
    activity = np.sqrt(counts / max(counts.max(), 1))
    shares = _SMALLEST_RADIUS_SHARE + (1 - _SMALLEST_RADIUS_SHARE) * activity
    radii: list[float] = (largest * shares).round(1).tolist()
    return radii


def two_rings(
    data: Dataset, kind: Kind, name: str, edges: pd.DataFrame
) -> tuple[list[Layer], list[Line]]:
    """Return the points and the lines of a graph of neighbors, laid out on two rings.

    The user or the item called `name` is in the middle, its neighbors are on the inner ring, and
    their own neighbors are on the outer one. `edges` has a `source`, a `target` and a `weight` for
    each line. Both ends are positions in the data, except that the middle is `CENTER`.
    """
    inner = edges["target"][edges["source"] == CENTER].tolist()
    places = _places_on_rings(inner, edges)
    layers = [
        layer(data, kind, places.loc[inner], colours=[BLUE], sizes=[_INNER_POINT_RADIUS]),
        layer(data, kind, places.drop(inner), colours=[GREY], sizes=[_OUTER_POINT_RADIUS]),
        chosen(name, (_MIDDLE, _MIDDLE)),
    ]
    return layers, _edge_lines(edges, places)


def _places_on_rings(inner: list[int], edges: pd.DataFrame) -> pd.DataFrame:
    """Return the `x` and `y` of every target of the `edges`, indexed by its position in the data.

    The targets in `inner` are spaced evenly on the inner ring. Each other one lies on the outer
    ring, beyond the first source that has an edge to it.
    """
    # A turn is an angle as a share of the full circle.
    inner_turns = (np.arange(len(inner)) + 0.5) / len(inner)
    turns: dict[Any, float] = dict(zip(inner, inner_turns, strict=True))
    outer_edges = edges[~edges["target"].isin(inner)].drop_duplicates("target")
    for source, targets in outer_edges.groupby("source")["target"]:
        steps_from_source = np.arange(len(targets)) - (len(targets) - 1) / 2
        offsets = steps_from_source / (_OUTER_PLACES_PER_NEIGHBOR * len(inner))
        turns.update(zip(targets, turns[source] + offsets, strict=True))
    positions = list(turns)
    angles = 2 * np.pi * np.array(list(turns.values()))
    radii = np.where(np.isin(positions, inner), _INNER_RING_RADIUS, _OUTER_RING_RADIUS)
    x = _MIDDLE + _HORIZONTAL_SCALE * radii * np.sin(angles)
    y = _MIDDLE + radii * np.cos(angles)
    return pd.DataFrame({"x": x, "y": y}, index=positions)


def _edge_lines(edges: pd.DataFrame, places: pd.DataFrame) -> list[Line]:
    """Return a line between the `places` of each edge's ends, the wider the greater its weight."""
    points = dict(zip(places.index, places.to_numpy().tolist(), strict=True))
    points[CENTER] = [_MIDDLE, _MIDDLE]
    strengths = edges["weight"] / edges["weight"].max()
    widths = _THINNEST_EDGE + _EXTRA_WIDTH_OF_STRONGEST_EDGE * strengths**2
    return [
        (*points[source], *points[target], width)
        for source, target, width in zip(edges["source"], edges["target"], widths, strict=True)
    ]
