"""A picture of points that can be zoomed and clicked, for the map and the graph of neighbors.

`scene.js` draws it on a canvas. Unlike Plotly, it can leave out the labels that would overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import streamlit as st

_SCRIPT = (Path(__file__).parent / "scene.js").read_text("utf-8")
_FRAME = """<div class="scene">
<canvas role="img"></canvas><div class="tip" hidden><b></b><div></div></div>
<div class="zoom"><button title="Zoom in">+</button><button title="Zoom out">−</button>
<button title="Show all">⤢</button></div></div>"""
# This stands for the colour of the theme's text.
INK = "ink"
Shape = Literal["dot", "ring", "square", "diamond", "triangle", "wedge"]
# A line is the x and y of its start, the x and y of its end, and its width in pixels.
Line = tuple[float, float, float, float, float]


@dataclass(frozen=True)
class Layer:
    """A set of points that are drawn alike.

    Attributes:
        x: Each point's place, from 0 at the left to 1 at the right.
        y: Each point's place, from 0 at the bottom to 1 at the top.
        ids: The id that a click on each point chooses, or None for a point that is no link.
        names: The heading of each point's tooltip.
        notes: The text under that heading.
        labels: The texts to write beside the first points, as far as there is room.
        colours: One colour for all points, or one for each.
        sizes: One radius in pixels for all points, or one for each.
        shape: The symbol of the points.
        opacity: How opaque they are, from 0 to 1.
        role: Whether they are the background, are marked on it, or are what the visitor chose.
            Labels may cover only points of the background.
        gives_way: Whether a point moves aside where it would cover another that gives way.
        changes: The choices that a click on these points changes, beyond those of the scene.
    """

    x: Sequence[float]
    y: Sequence[float]
    ids: Sequence[str | None]
    names: Sequence[str]
    notes: Sequence[str]
    labels: Sequence[str]
    colours: Sequence[str]
    sizes: Sequence[float]
    shape: Shape = "dot"
    opacity: float = 1.0
    role: Literal["background", "marked", "chosen"] = "marked"
    gives_way: bool = False
    changes: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    """All that one picture shows, and what a click on one of its points does.

    Attributes:
        subject: A text that identifies what is shown. The browser's tab keeps a zoom for each.
        layers: The points. Later layers lie on top, and get their labels first.
        page: The page that a click opens.
        choice: The name of the choice that a click sets to the point's id.
        changes: The other choices that a click changes, by name. None is a choice's default.
        lines: The lines between points.
        regions: The x, the y and the name of each named region.
    """

    subject: str
    layers: list[Layer]
    page: str
    choice: str
    changes: dict[str, str | None]
    lines: list[Line] = field(default_factory=list)
    regions: list[tuple[float, float, str]] = field(default_factory=list)


def show(scene: Scene, name: str, height: int) -> None:
    """Draw a scene, `height` pixels high. `name` tells the scenes of a page apart."""
    data = vars(scene) | {"layers": [vars(layer) for layer in scene.layers], "height": height}
    draw = st.components.v2.component("scene", html=_FRAME, js=_SCRIPT, isolate_styles=False)
    draw(key=f"scene {name}", data=data)
