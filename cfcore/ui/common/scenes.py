"""The layers of the map, and the graph of neighbors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.reporting.charts.style import BLUE, GREEN, GREY, OLIVE, ORANGE, PINK, RED, SKY, VIOLET
from cfcore.runtime.arrays import Floats
from cfcore.text import plural, short_title
from cfcore.ui.framework.scene import INK, Layer, Line
from cfcore.workflows.neighbors import CENTER

CLASS_COLOURS = (
    BLUE,
    ORANGE,
    GREEN,
    PINK,
    VIOLET,
    RED,
    SKY,
    OLIVE,
    "#9C6B4E",
    "#2BB5AE",
    "#E0567A",
    "#6A7FA8",
)
STEP_COLOURS = (
    "#8E4FC4",
    "#4A6FD8",
    "#1FA5B5",
    "#5DB84F",
    "#E6B000",
    "#E0561F",
)  # For classes that have an order.
_LABEL_LENGTH = 26


def layer(data: Dataset, kind: Kind, places: pd.DataFrame, **looks: Any) -> Layer:
    """The users or the items at `places`, which has `x` and `y` by position."""
    axis, positions = data.axis(kind), places.index.to_numpy(int)
    names, noun = axis.names[positions].tolist(), "item" if kind == "user" else "user"
    notes = [
        " · ".join(filter(None, [genres.replace("|", ", "), plural(count, noun)]))
        for genres, count in zip(
            axis.genres[positions].tolist(),
            data.rows(kind).lengths[positions].tolist(),
            strict=True,
        )
    ]
    x, y = places[["x", "y"]].to_numpy(float).round(4).T.tolist()
    labels = [short_title(name, _LABEL_LENGTH) for name in names]
    return replace(
        Layer(x, y, axis.ids[positions].tolist(), names, notes, labels, [INK], [5]), **looks
    )


def chosen(name: str, place: Floats | Sequence[float]) -> Layer:
    """The one whose neighbors are shown. A click on it leads nowhere."""
    x, y = map(float, place)
    return Layer(
        [x],
        [y],
        [None],
        [name],
        [""],
        [short_title(name, 40)],
        [INK],
        [8],
        "diamond",
        role="chosen",
    )


def spokes(place: Floats, places: pd.DataFrame) -> list[Line]:
    return [
        (float(place[0]), float(place[1]), x, y, 1.0)
        for x, y in places[["x", "y"]].to_numpy().tolist()
    ]


def sizes_by_activity(counts: Floats) -> list[float]:
    """Radii in pixels. The fewer the points, the larger."""
    largest = np.clip(320 / np.sqrt(len(counts)), 7, 11)
    return list(
        (largest * (0.25 + 0.75 * np.sqrt(counts / max(counts.max(), 1)))).round(1).tolist()
    )


def two_rings(
    data: Dataset, kind: Kind, name: str, edges: pd.DataFrame
) -> tuple[list[Layer], list[Line]]:
    """The nearest on a ring around the subject, and beyond each of them its own nearest that are new."""
    near = edges["target"][edges["source"] == CENTER].tolist()
    turns = {position: (at + 0.5) / len(near) for at, position in enumerate(near)}
    far = edges[~edges["target"].isin(near)].drop_duplicates("target")
    for source, targets in far.groupby("source")["target"]:
        spread = (np.arange(len(targets)) - (len(targets) - 1) / 2) / (3 * len(near))
        turns |= dict(zip(targets, turns[source] + spread, strict=True))
    angles, radii = (
        2 * np.pi * np.array(list(turns.values())),
        np.where(np.isin(list(turns), near), 0.27, 0.49),
    )
    places = pd.DataFrame(
        {"x": 0.5 + 0.85 * radii * np.sin(angles), "y": 0.5 + radii * np.cos(angles)}, list(turns)
    )
    at = {CENTER: (0.5, 0.5), **dict(zip(places.index, places.to_numpy().tolist(), strict=True))}
    widths = 0.5 + 3 * (edges["weight"] / edges["weight"].max()) ** 2
    lines = [
        (*at[a], *at[b], width)
        for a, b, width in zip(edges["source"], edges["target"], widths, strict=True)
    ]
    layers = [
        layer(data, kind, places.loc[near], colours=[BLUE], sizes=[9]),
        layer(data, kind, places.drop(near), colours=[GREY], sizes=[6]),
        chosen(name, at[CENTER]),
    ]
    return layers, lines
