"""What the map of neighbors and the map of lists share: the picture, and the text around it."""

from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.exploring import maps
from cfcore.exploring.maps import Map
from cfcore.reporting.charts.style import GREY
from cfcore.runtime.arrays import Ints
from cfcore.text import for_markdown, isolated, plural, short_title
from cfcore.ui.common import pickers, scenes
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import jobs, links, notices, scene
from cfcore.ui.framework.scene import Layer, Line, Scene

# A title is cut to this many characters in a heading or in a list.
_NAME_LENGTH = 36
# This is in pixels. The style sheet makes the map higher where the window has room.
_MAP_HEIGHT = 370


def latest_map(lab: Lab, kind: Kind) -> Map:
    """Return the sidebar model's map or, until that is laid out, the one that was on show.

    Meanwhile the page has a progress bar in this place, and a note that the map is the old one.
    """
    layout, is_outdated = jobs.latest(
        "map", (lab.data, kind), maps.map_of, lab.data, lab.model, kind
    )
    if is_outdated:
        notices.notes(["The points still lie where the previous settings put them."])
    return layout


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
    return f'<span><span style="color: {colour}">{symbol}</span> <bdi>{escape(text)}</bdi></span>'


def show_legend(entries: Iterable[str]) -> None:
    """Show the results of `legend_entry` in a row under the map."""
    st.html(f'<div class="legend">{"".join(entries)}</div>')


def short_name(name: str) -> str:
    """Return a shortened name that cannot reorder a sentence, even if it runs right to left."""
    return isolated(short_title(name, _NAME_LENGTH))


def mention(picked: pickers.Picked) -> str:
    """Return the short name of a user or an item, or "you" for the visitor."""
    return "you" if picked.id is None else short_name(picked.name)


def linked_list(axis: Axis, positions: Ints, page: str, /, **changes: str | None) -> str:
    """Return the HTML of a numbered list of the users or items at some positions.

    Each links to `page`. `changes` are further URL parameters that the links set.
    """
    entries = []
    for name, listed_id in zip(axis.names[positions], axis.ids[positions], strict=True):
        anchor = links.anchor(short_name(name), axis.kind, listed_id, page, **changes)
        entries.append(f"<li>{anchor}</li>")
    return f"<ol>{''.join(entries)}</ol>"


def show_caption(data: Dataset, layout: Map, hint: str) -> None:
    """Say which points a map shows, and then `hint`. A tooltip says how far to trust the map."""
    kind = layout.kind
    shown_count = len(layout.points)
    total_count = len(data.axis(kind))
    if shown_count < total_count:
        busiest = "most-rated" if kind == "item" else "most active"
        coverage = f"The {shown_count:,} {busiest} of {total_count:,} {kind}s."
    else:
        coverage = f"All {plural(shown_count, kind)}."
    sentences = [*layout.notes, coverage, f"Similar {kind}s lie close together.", hint]
    tooltip = "The layout is t-SNE, in which long distances and directions mean little."
    if layout.trustworthiness is not None:
        tooltip += (
            f" Its trustworthiness is {layout.trustworthiness:.2f}. That is 1 if each point's ten "
            "nearest on the map are its ten nearest in the model, and about 0.5 by chance."
        )
    st.caption(for_markdown(" ".join(sentences)), help=tooltip, width="content")
