"""The map of users or of items, with the neighbors of one of them marked on it."""

from dataclasses import replace
from html import escape

import numpy as np
import streamlit as st

from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.evaluation.rules import Rules
from cfcore.exploring import maps
from cfcore.exploring.colourings import colourings
from cfcore.exploring.maps import Map, Neighborhood
from cfcore.models.registry import ModelSpec
from cfcore.reporting.charts.figures import faded
from cfcore.reporting.charts.style import GREY
from cfcore.runtime.arrays import Ints
from cfcore.ui.common import pickers, scenes
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import map_parts
from cfcore.ui.framework import choices, jobs, links, notices, state, widgets
from cfcore.ui.framework.scene import Layer

# The option that colours the points by the map's own groups.
_BY_GROUP = "Group"
_COLOUR_WITHOUT_CLASS = faded(GREY, 0.35)
_NO_NEIGHBORS = "<p>Pearson needs shared ratings that differ. Cosine finds more neighbors.</p>"
# The widths of the map and of the list beside it, in proportion.
_COLUMN_WIDTHS = (3, 1)
_NEIGHBORS_IN_HEADLINE = 2
# The ring around a neighbor has this radius, in pixels.
_RING_RADIUS = 6


def show(lab: Lab, kind: Kind) -> None:
    """Draw the map of users or of items, with the chosen one's neighbors on it and beside it."""
    data = lab.data
    toolbar = widgets.toolbar()
    with toolbar:
        picked = pickers.pick_subject(lab, kind)
    pickers.require_history(picked)
    nearest = jobs.result(
        "map neighbors", maps.nearest_to_show, data, lab.model, kind, picked.subject
    )
    positions = nearest.table.query("similarity > 0").index.to_numpy(int)
    axis = data.axis(kind)
    picture_place = st.container()
    layout = map_parts.latest_map(lab, kind)
    with toolbar:
        colours, legend = _choose_colours(data, layout)
    neighborhood = jobs.result(
        "map places", maps.neighborhood, data, layout, picked.subject, positions
    )
    notices.finding(_headline(nearest.spec, picked, axis, positions))

    background = replace(map_parts.background(data, layout), colours=colours)
    left, right = picture_place.columns(_COLUMN_WIDTHS)
    with left:
        _draw_map(data, layout, background, picked.name, neighborhood)
        if legend:
            map_parts.show_legend(legend)
    with right:
        _show_neighbors(picked, axis, positions)
    map_parts.show_caption(data, layout, "Scroll or pinch to zoom, and click a point to choose it.")


def _headline(spec: ModelSpec, picked: pickers.Picked, axis: Axis, neighbors: Ints) -> str:
    """Return a sentence that names the nearest of a model's `neighbors`, given by position."""
    model = spec.method.title
    name = map_parts.mention(picked)
    if not len(neighbors):
        return f"{model} finds no {axis.kind} that is similar to {name}."
    nearest = axis.names[neighbors[:_NEIGHBORS_IN_HEADLINE]]
    titles = " and ".join(map(map_parts.short_name, nearest))
    return f"{model} finds {name} most similar to {titles}."


def _choose_colours(data: Dataset, layout: Map) -> tuple[list[str], list[str]]:
    """Show a drop-down of the ways to colour a map, and return each point's colour and a legend.

    The legend has the HTML of each entry. The map's own groups need none, since their names
    stand on the map.
    """
    head_share = state.settings(Rules, data.implicit).head_share
    classes_by_name = colourings(data, layout.kind, layout.points.index.to_numpy(), head_share)
    captions = {_BY_GROUP: "Region"} | {name: name for name in classes_by_name.columns}
    colouring = widgets.select(choices.COLOUR, captions, width=170)
    if colouring == _BY_GROUP:
        return [scenes.CLASS_COLOURS[group] for group in layout.points["group"]], []
    classes = classes_by_name[colouring].cat
    class_colours = scenes.STEP_COLOURS if classes.ordered else scenes.CLASS_COLOURS
    # A point without a class has the code −1, which picks the last colour.
    palette = np.array([*class_colours, _COLOUR_WITHOUT_CLASS])
    legend_entries = [
        map_parts.legend_entry(colour, name)
        for colour, name in zip(palette, classes.categories, strict=False)
    ]
    if (classes.codes < 0).any():
        legend_entries.append(map_parts.legend_entry(_COLOUR_WITHOUT_CLASS, "Other"))
    return palette[classes.codes].tolist(), legend_entries


def _draw_map(
    data: Dataset, layout: Map, background: Layer, name: str, neighborhood: Neighborhood
) -> None:
    """Draw a map with a ring around each neighbor of the user or the item called `name`.

    If that one has a place on the map, it is marked too, with a line to each neighbor.
    """
    rings = scenes.layer(
        data, layout.kind, neighborhood.places, shape="ring", sizes=[_RING_RADIUS], labels=[]
    )
    layers = [background, rings]
    lines = []
    has_place = not np.isnan(neighborhood.place).any()
    if has_place:
        layers.append(scenes.chosen(name, neighborhood.place))
        lines = scenes.spokes(neighborhood.place, neighborhood.places)
    map_parts.draw(layout, layers, "explore", lines)


def _show_neighbors(picked: pickers.Picked, axis: Axis, neighbors: Ints) -> None:
    """Show the name of a user or an item, its links to other pages, and a list of its neighbors."""
    name = escape(map_parts.short_name(picked.name))
    anchors = links.anchors(axis.kind, picked.id, "explore")
    body = _NO_NEIGHBORS
    if len(neighbors):
        body = f"<p>○ Most similar:</p>{map_parts.linked_list(axis, neighbors, 'explore')}"
    st.html(f'<div class="short-list"><b>{name}</b><div>{anchors}</div>{body}</div>')
