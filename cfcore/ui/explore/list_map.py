"""The map of items, with a person's history and the line-up's lists marked on it."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.exploring import maps
from cfcore.exploring.maps import ListToMark, Map
from cfcore.models.registry import ModelSpec
from cfcore.reporting.charts.style import looks
from cfcore.reporting.names import model_names
from cfcore.ui.common import lineup, list_options, pickers, scenes, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import map_parts
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.ui.framework.scene import Layer, Shape
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions

# The shapes that the lists' marks take in turn, each with its symbol in the legend.
_SYMBOLS: dict[Shape, str] = {
    "dot": "●",
    "square": "■",
    "diamond": "◆",
    "triangle": "▲",
    "wedge": "▼",
}
# These radii are in pixels. A mark must fit into a cell of the grid in scene.js.
_MARK_RADIUS = 6
_HISTORY_RADIUS = 3.5
# This many items at the top of each list get a label.
_LABELS_PER_LIST = 2


class _ShownList(NamedTuple):
    """A model's list with the model's name, how its marks look, and what a click on one changes."""

    listed: ListToMark
    name: str
    colour: str
    shape: Shape
    link_changes: dict[str, str | None]

    @property
    def legend_entry(self) -> str:
        """The HTML of the list's symbol and its model's name."""
        return map_parts.legend_entry(self.colour, self.name, _SYMBOLS[self.shape])


def show(lab: Lab) -> None:
    """Draw the map of items with the chosen person's history and lists, and the lists as text."""
    data = lab.data
    with widgets.toolbar():
        person = pickers.pick_person(lab)
        lineup.popover(lab)
        with st.popover("Filter", icon=":material/filter_alt:"):
            options = list_options.controls(data)
    pickers.require_history(person)
    what_if.show_reminder(person.edit)
    picture_place = st.container()
    layout = map_parts.latest_map(lab, "item")
    lists = _lists_of_lineup(lab, person.query, options)
    listed_items = np.array([item for shown in lists for item in shown.listed.items], int)
    places = jobs.result("map list places", maps.places_of, data, layout, np.unique(listed_items))
    notices.finding(_headline(person, lists, options))

    background = replace(map_parts.background(data, layout), opacity=0.25, labels=[])
    history = _history_rings(data, layout, person.query)
    marks = [_marks(data, shown, places) for shown in lists]
    with picture_place:
        map_parts.draw(layout, [background, history, *marks], "predict")
    on_map = f"{len(history.ids):,} of {len(person.query.history.columns):,} are on the map"
    history_entry = map_parts.legend_entry("inherit", f"History ({on_map})", "○")
    map_parts.show_legend([*(shown.legend_entry for shown in lists), history_entry])
    columns = "".join(_as_text(data, shown, places) for shown in lists)
    st.html(f'<div class="short-list map-lists">{columns}</div>')
    map_parts.show_caption(data, layout, "A click on a mark explains that model's score.")


def _lists_of_lineup(lab: Lab, query: Queries, options: ListOptions) -> list[_ShownList]:
    """Return the list that each model of the line-up makes for a query.

    A model that cannot make a list gets a message on the page, and is skipped.
    """
    specs = lineup.models(lab)
    names = model_names(specs)
    shapes = list(_SYMBOLS)
    lists = []
    for index, (spec, look) in enumerate(zip(specs, looks(specs), strict=True)):
        try:
            listed = jobs.result(
                f"map list {index}", maps.list_to_mark, lab.data, spec, query, options
            )
        except InputError as error:
            notices.error(error)
            continue
        shape = shapes[index % len(shapes)]
        link_changes = _changes_to_explain(spec, specs)
        lists.append(_ShownList(listed, names[index], look.colour, shape, link_changes))
    return lists


def _changes_to_explain(spec: ModelSpec, specs: Sequence[ModelSpec]) -> dict[str, str | None]:
    """Return the URL parameters that make `spec` the sidebar's model, and keep the line-up `specs`.

    The sidebar's present model would otherwise be lost with its settings.
    """
    lineup_text = " ".join(other.text for other in specs)
    return {choices.MODEL.name: spec.text, choices.LINEUP.name: lineup_text}


def _headline(person: pickers.Person, lists: Sequence[_ShownList], options: ListOptions) -> str:
    """Return the finding: how far the lists reach into the long tail, and which filter is on."""
    whom = map_parts.mention(person)
    filled = [shown for shown in lists if len(shown.listed.items)]
    if not filled:
        return f"Nothing is left to recommend to {whom}.{_filter_note(options)}"
    least = min(filled, key=lambda shown: shown.listed.in_tail)
    most = max(filled, key=lambda shown: shown.listed.in_tail)
    reach = f"{most.listed.in_tail} of its top {len(most.listed.items)} from the long tail"
    if least.listed.in_tail < most.listed.in_tail:
        finding = f"{most.name} takes {reach}, and {least.name} takes {least.listed.in_tail}"
    else:
        finding = f"{'each model' if len(filled) > 1 else most.name} takes {reach}"
    return f"For {whom}, {finding}.{_filter_note(options)}"


def _filter_note(options: ListOptions) -> str:
    """Return a sentence, after a space, that names the filters that are on, or "" if none is."""
    filters = []
    if options.genre:
        filters.append(f"{map_parts.short_name(options.genre)} only")
    if options.tail_only:
        filters.append("long tail only")
    if options.repeats == "include":
        filters.append("history included")
    return f" Filter: {', '.join(filters)}." if filters else ""


def _history_rings(data: Dataset, layout: Map, query: Queries) -> Layer:
    """Return a small ring for each item of a history that is on the map.

    The rings have labels only on a map that is too small for regions.
    """
    places = layout.points[layout.points.index.isin(query.history.columns)]
    rings = scenes.layer(data, "item", places, shape="ring", sizes=[_HISTORY_RADIUS], opacity=0.7)
    return rings if layout.groups.empty else replace(rings, labels=[])


def _marks(data: Dataset, shown: _ShownList, places: pd.DataFrame) -> Layer:
    """Return the marks of one list. Each names its model and its rank when it is pointed at.

    `places` has the `x` and `y` of the items of all lists, as far as they are on the map.
    """
    own_places = places.loc[[item for item in shown.listed.items if item in places.index]]
    layer = scenes.layer(data, "item", own_places)
    ranks = {item: rank for rank, item in enumerate(shown.listed.items.tolist(), start=1)}
    return replace(
        layer,
        notes=[f"Rank {ranks[item]} for {shown.name}" for item in own_places.index],
        labels=layer.labels[:_LABELS_PER_LIST],
        shape=shown.shape,
        colours=[shown.colour],
        sizes=[_MARK_RADIUS],
        gives_way=True,
        changes=shown.link_changes,
    )


def _as_text(data: Dataset, shown: _ShownList, places: pd.DataFrame) -> str:
    """Return the HTML of a list under its model's name, with a link to each item's explanation.

    A note counts the items that are not among the map's `places`.
    """
    listed = shown.listed
    note = f"{listed.in_tail} of {len(listed.items)} from the long tail."
    unplaced_count = np.count_nonzero(~np.isin(listed.items, places.index))
    if unplaced_count:
        note += f" {unplaced_count} not on the map."
    entries = map_parts.linked_list(data.items, listed.items, "predict", **shown.link_changes)
    return f"<div><b>{shown.legend_entry}</b><br>{escape(note)}{entries}</div>"
