"""The map of items, with a person's history and several models' lists marked on it."""

from dataclasses import replace
from html import escape
from typing import NamedTuple

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.exploring import maps
from cfcore.exploring.maps import Map, MappedList
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.reporting.charts.style import looks
from cfcore.ui.common import list_entries, list_options, pickers, scenes, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import map_parts
from cfcore.ui.framework import choices, forms, jobs, notices
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.scene import Layer, Shape
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions

# The shape of each list's marks, in the order of the lists, with its symbol in the legend.
_LIST_SYMBOLS: dict[Shape, str] = {"dot": "●", "square": "■", "diamond": "◆", "triangle": "▲"}
# Each list's marks are smaller than those under them, so that an item of several lists shows all.
# These are in pixels.
_FIRST_MARK_RADIUS = 9
_MARK_RADIUS_STEP = 1.3
# This many items at the top of each list get a label.
_LABELS_PER_LIST = 2


class _Marks(NamedTuple):
    """A history or a list on the map: its points, and the HTML paragraph that explains them."""

    layer: Layer
    legend: str


def show(lab: Lab, toolbar: Container) -> Map:
    """Draw the map of items with the chosen person's history and lists, and return that map.

    The controls are added to the page's `toolbar`.
    """
    data = lab.data
    with toolbar:
        person = pickers.pick_person(lab)
        with st.popover("Filter", icon=":material/filter_alt:"):
            options = list_options.controls(data)
    what_if.show_reminder(person.edit)
    layout = jobs.result("map", maps.map_of, data, lab.model, "item")
    background = replace(map_parts.background(data, layout), opacity=0.25, labels=[])
    all_marks = [
        _history_marks(data, layout, person.query),
        *_marks_of_all_lists(lab, person.query, options),
    ]
    left, right = st.columns(map_parts.COLUMN_WIDTHS)
    with left:
        layers = [marks.layer for marks in all_marks]
        map_parts.draw(layout, [background, *layers], "predict")
    with right:
        legend = "".join(marks.legend for marks in all_marks)
        hint = "<p>Pick another user, and see which lists move.</p>"
        map_parts.show_panel("user", person, legend + hint)
    return layout


def _history_marks(data: Dataset, layout: Map, query: Queries) -> _Marks:
    """Return a small ring for each item of a history that is on the map."""
    history = query.history.columns
    places = layout.points[layout.points.index.isin(history)]
    rings = scenes.layer(data, "item", places, shape="ring", sizes=[3.5], opacity=0.7, labels=[])
    entry = map_parts.legend_entry("inherit", "History", "○")
    note = f"{len(places):,} of {len(history):,} are on the map."
    return _Marks(rings, _legend_paragraph(entry, note))


def _compared_models(data: Dataset) -> list[ModelSpec]:
    """Return the popularity baseline and the models of Recommend's columns, without duplicates."""
    specs = [MODELS["toppop"].spec(data.implicit)]
    specs += [forms.chosen_model(choice, data) for choice in choices.COLUMNS]
    by_text = {spec.text: spec for spec in specs}
    return list(by_text.values())


def _marks_of_all_lists(lab: Lab, query: Queries, options: ListOptions) -> list[_Marks]:
    """Return the marks of each compared model's list for a history, on the sidebar model's map.

    A model that cannot make a list gets a message on the page, and is skipped.
    """
    specs = _compared_models(lab.data)
    all_marks = []
    for index, (spec, look) in enumerate(zip(specs, looks(specs), strict=True)):
        try:
            mapped_list = jobs.result(
                f"map list {index}", maps.list_on_map, lab.data, lab.model, spec, query, options
            )
        except InputError as error:
            notices.error(error)
            continue
        all_marks.append(_list_marks(lab.data, mapped_list, index, look.colour))
    return all_marks


def _list_marks(data: Dataset, mapped_list: MappedList, index: int, colour: str) -> _Marks:
    """Return the marks of one list, whose `index` among the lists decides their shape and size."""
    shape = list(_LIST_SYMBOLS)[index]
    radius = _FIRST_MARK_RADIUS - _MARK_RADIUS_STEP * index
    places = mapped_list.places
    layer = scenes.layer(data, "item", places, shape=shape, colours=[colour], sizes=[radius])
    layer = replace(layer, labels=layer.labels[:_LABELS_PER_LIST])

    entry = map_parts.legend_entry(colour, mapped_list.spec.title, _LIST_SYMBOLS[shape])
    note = list_entries.tail_share(mapped_list.in_tail, len(mapped_list.items))
    unplaced_count = len(mapped_list.items) - len(places)
    if unplaced_count:
        note += f" {unplaced_count} with no place here."
    return _Marks(layer, _legend_paragraph(entry, note))


def _legend_paragraph(entry_html: str, note: str) -> str:
    """Return the HTML of a legend's entry in bold, with a note in plain text under it."""
    return f"<p><b>{entry_html}</b><br>{escape(note)}</p>"
