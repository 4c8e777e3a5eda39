"""The map of users or of items, with the neighbors of one of them marked on it."""

from dataclasses import replace

import numpy as np
import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.evaluation.rules import Rules
from cfcore.exploring import maps
from cfcore.exploring.colourings import colourings
from cfcore.exploring.maps import Map, Neighborhood
from cfcore.reporting.charts.figures import faded
from cfcore.reporting.charts.style import GREY
from cfcore.ui.common import pickers, scenes
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import map_parts
from cfcore.ui.framework import choices, jobs, links, state, widgets
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.scene import Layer

# The option that colours the points by the map's own groups.
_BY_GROUP = "Group"
_COLOUR_WITHOUT_CLASS = faded(GREY, 0.35)
_NO_NEIGHBORS = (
    "<p>No neighbors under this model. Pearson needs ratings that differ, and cosine does not.</p>"
)


def show(lab: Lab, kind: Kind, toolbar: Container) -> Map:
    """Draw the map of users or of items with the chosen one's neighbors, and return that map.

    The controls are added to the page's `toolbar`.
    """
    data = lab.data
    with toolbar:
        picked = pickers.pick_subject(lab, kind)
    layout = jobs.result("map", maps.map_of, data, lab.model, kind)
    with toolbar:
        colours, legend = _choose_colours(data, layout)
    pickers.require_history(picked)
    neighborhood = jobs.result(
        "map neighbors", maps.neighborhood, data, lab.model, kind, picked.subject
    )
    background = replace(map_parts.background(data, layout), colours=colours)
    left, right = st.columns(map_parts.COLUMN_WIDTHS)
    with left:
        _draw_map(data, layout, background, picked.name, neighborhood)
        if legend:
            st.html(f'<div class="legend">{legend}</div>')
    with right:
        map_parts.show_panel(kind, picked, _neighbor_list(data, kind, neighborhood))
    return layout


def _choose_colours(data: Dataset, layout: Map) -> tuple[list[str], str]:
    """Show a drop-down of the ways to colour a map, and return each point's colour and a legend.

    The legend is HTML. It is empty for the map's own groups, whose names stand on the map.
    """
    head_share = state.settings(Rules, data.implicit).head_share
    classes_by_name = colourings(data, layout.kind, layout.points.index.to_numpy(), head_share)
    captions = {name: name for name in [_BY_GROUP, *classes_by_name]}
    colouring = widgets.select(choices.COLOUR, captions, width=170)
    if colouring == _BY_GROUP:
        return [scenes.CLASS_COLOURS[group] for group in layout.points["group"]], ""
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
    return palette[classes.codes].tolist(), "".join(legend_entries)


def _draw_map(
    data: Dataset, layout: Map, background: Layer, name: str, neighborhood: Neighborhood
) -> None:
    """Draw a map with a ring around each neighbor of the user or the item called `name`.

    If that one has a place on the map, it is marked too, with a line to each neighbor.
    """
    rings = scenes.layer(data, layout.kind, neighborhood.places, shape="ring", sizes=[6], labels=[])
    layers = [background, rings]
    lines = []
    has_place = not np.isnan(neighborhood.place).any()
    if has_place:
        layers.append(scenes.chosen(name, neighborhood.place))
        lines = scenes.spokes(neighborhood.place, neighborhood.places)
    map_parts.draw(layout, layers, "explore", lines)


def _neighbor_list(data: Dataset, kind: Kind, neighborhood: Neighborhood) -> str:
    """Return the HTML of a numbered list of links to the neighbors with a positive similarity."""
    neighbors = neighborhood.neighbors.table.query("similarity > 0")
    if neighbors.empty:
        return _NO_NEIGHBORS
    names = data.axis(kind).names[neighbors.index]
    entries = [
        f"<li>{links.anchor(name, kind, neighbor_id, 'explore')}</li>"
        for name, neighbor_id in zip(names, neighbors["id"], strict=True)
    ]
    return f"<p>The nearest, ringed on the map:</p><ol>{''.join(entries)}</ol>"
