"""What the map of neighbors and the map of lists share: the backdrop, the frame and the legend."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.exploring.maps import Map
from cfcore.reporting.charts.style import GREY
from cfcore.text import plural
from cfcore.ui.common import pickers, scenes
from cfcore.ui.framework import jobs, links, scene
from cfcore.ui.framework.scene import Layer, Line, Scene

# The widths of the map and of the panel beside it, in proportion.
COLUMN_WIDTHS = (3, 1)
# This is in pixels.
_MAP_HEIGHT = 450


def background(data: Dataset, layout: Map) -> Layer:
    """Return a layer with all of a map's points. The tab keeps it for as long as the map stays."""
    return jobs.result("map points", _build_background, data, layout)


def _build_background(data: Dataset, layout: Map) -> Layer:
    """Return all of a map's points in grey, each the larger the more ratings it has."""
    rating_counts = data.rows(layout.kind).lengths[layout.points.index]
    sizes = scenes.sizes_by_activity(rating_counts.astype(float))
    return scenes.layer(
        data,
        layout.kind,
        layout.points,
        colours=[GREY],
        sizes=sizes,
        opacity=0.75,
        role="background",
    )


def draw(layout: Map, layers: list[Layer], page: str, lines: Sequence[Line] = ()) -> None:
    """Draw layers of points and lines, with the names of the map's groups written over them.

    A click on a point opens `page` for that user or item.
    """
    groups = layout.groups[["x", "y", "name"]].to_numpy().tolist()
    picture = Scene(
        subject=f"Map of {plural(len(layout.points), layout.kind)}",
        layers=layers,
        page=page,
        choice=layout.kind,
        changes=links.changes_for(layout.kind, page),
        lines=list(lines),
        regions=[(x, y, name) for x, y, name in groups],
    )
    scene.show(picture, "map", _MAP_HEIGHT)


def legend_entry(colour: str, text: str, symbol: str = "●") -> str:
    """Return the HTML of a symbol in a CSS colour, followed by the text that it stands for."""
    return f'<span><span style="color: {colour}">{symbol}</span> {escape(text)}</span>'


def show_panel(kind: Kind, picked: pickers.Picked, body_html: str) -> None:
    """Show the panel beside the map: a user's or an item's name, its links and `body_html`."""
    anchors = links.anchors(kind, picked.id, "explore")
    heading = f"<b>{escape(picked.name)}</b><div>{anchors}</div>"
    st.html(f'<div class="short-list">{heading}{body_html}</div>')
