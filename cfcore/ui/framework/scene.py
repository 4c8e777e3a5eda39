"""A picture of points that can be zoomed and clicked, for the map and the graph of neighbors. `scene.js` draws it.

A Plotly chart is made anew at each change, which loses the zoom, and its labels cannot give way to each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import streamlit as st

_SCRIPT = (Path(__file__).parent / "scene.js").read_text("utf-8")
_FRAME = """<div class="scene"><canvas role="img"></canvas><div class="tip" hidden><b></b><div></div></div>
<div class="zoom"><button title="Zoom in">+</button><button title="Zoom out">−</button>
<button title="Show all">⤢</button></div></div>"""
INK = "ink"  # The colour of the theme's text.
Shape = Literal["dot", "ring", "square", "diamond", "triangle"]
Line = tuple[float, float, float, float, float]  # From (x, y) to (x, y), and the width in pixels.


@dataclass(frozen=True)
class Layer:
    """Points at `x` and `y`, from 0 to 1. `colours` and `sizes` have one value for all, or one for each.

    ids     what a click chooses; None where it leads nowhere
    names   shown when pointed at, with `notes` below
    labels  of the first points, or of all; written beside as many as there is room for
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


@dataclass(frozen=True)
class Scene:
    """Later layers lie on top, and are labelled first. The zoom lasts until the `subject` changes.

    A click opens `page` with `changes`, and with the point's id as the choice named `choice`.
    `regions` are (x, y, name).
    """

    subject: str
    layers: list[Layer]
    page: str
    choice: str
    changes: dict[str, str | None]
    lines: list[Line] = field(default_factory=list)
    regions: list[tuple[float, float, str]] = field(default_factory=list)


def show(scene: Scene, name: str, height: int) -> None:
    draw = st.components.v2.component("scene", html=_FRAME, js=_SCRIPT, isolate_styles=False)
    draw(
        key=f"scene {name}",
        data=vars(scene) | {"layers": list(map(vars, scene.layers)), "height": height},
    )
