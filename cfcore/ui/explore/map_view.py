"""The map, with someone's neighbors on it, or with someone's history and lists."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import InputError
from cfcore.evaluation.rules import Rules
from cfcore.exploring import maps
from cfcore.exploring.colourings import colourings
from cfcore.exploring.maps import Map
from cfcore.models.registry import MODELS
from cfcore.reporting.charts.figures import faded
from cfcore.reporting.charts.style import GREY, looks
from cfcore.text import plural
from cfcore.ui.common import list_entries, list_options, pickers, scenes, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, forms, jobs, links, notices, scene, state, widgets
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.scene import Layer, Scene, Shape

_HEIGHT, _BESIDE = 450, (3, 1)
_GROUPS, _NO_CLASS = "Group", faded(GREY, 0.35)
_ALONE = (
    "<p>No neighbors under this model. Pearson needs ratings that differ, and cosine does not.</p>"
)
_LIST_SHAPES: dict[Shape, str] = {"dot": "●", "square": "■", "diamond": "◆", "triangle": "▲"}


def show(lab: Lab) -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        shown = widgets.switch(choices.MAP_OF)
    if shown == "lists":
        chart = _with_lists(lab, toolbar)
    else:
        chart = _with_neighbors(lab, "user" if shown == "user" else "item", toolbar)
    notices.model(chart.spec, [*chart.notes, *_how_to_read(lab.data, chart)])


def _how_to_read(data: Dataset, chart: Map) -> Iterator[str]:
    count, total = len(chart.points), len(data.axis(chart.kind))
    busiest = "most-rated" if chart.kind == "item" else "most active"
    yield (
        f"The {count:,} {busiest} of {total:,} {chart.kind}s."
        if count < total
        else f"All {plural(count, chart.kind)}."
    )
    yield "Near means alike; far distances and the directions mean little."
    if chart.trustworthiness is not None:
        yield f"Trustworthiness for ten neighbors: {chart.trustworthiness:.2f} of 1."
    yield "Scroll to zoom, and drag to move."


def _background(data: Dataset, chart: Map) -> Layer:
    sizes = scenes.sizes_by_activity(
        data.rows(chart.kind).lengths[chart.points.index].astype(float)
    )
    return scenes.layer(
        data, chart.kind, chart.points, colours=[GREY], sizes=sizes, opacity=0.75, role="background"
    )


def _scene(chart: Map, layers: list[Layer], page: str) -> Scene:
    regions = [(x, y, name) for x, y, name in chart.groups[["x", "y", "name"]].to_numpy().tolist()]
    subject = f"Map of {plural(len(chart.points), chart.kind)}"
    return Scene(
        subject, layers, page, chart.kind, links.changes_for(chart.kind, page), regions=regions
    )


def _key(colour: str, text: str, symbol: str = "●") -> str:
    return f'<span><span style="color: {colour}">{symbol}</span> {escape(text)}</span>'


def _beside(kind: Kind, picked: pickers.Picked, body: str) -> None:
    heading = f"<b>{escape(picked.name)}</b><div>{links.anchors(kind, picked.id, 'explore')}</div>"
    st.html(f'<div class="short-list">{heading}{body}</div>')


def _colours(data: Dataset, chart: Map) -> tuple[list[str], str]:
    """Offer the ways to colour the points. Returns each point's colour, and the legend as HTML."""
    ways = colourings(
        data,
        chart.kind,
        chart.points.index.to_numpy(),
        state.settings(Rules, data.implicit).head_share,
    )
    way = widgets.select(choices.COLOUR, {name: name for name in [_GROUPS, *ways]}, width=170)
    if way == _GROUPS:
        return [scenes.CLASS_COLOURS[group] for group in chart.points["group"]], ""
    classes = ways[way].cat
    palette = np.array(
        [*(scenes.STEP_COLOURS if classes.ordered else scenes.CLASS_COLOURS), _NO_CLASS]
    )
    keys = [
        *map(_key, palette, classes.categories),
        *[_key(_NO_CLASS, "Other")] * bool((classes.codes < 0).any()),
    ]
    return palette[classes.codes].tolist(), "".join(keys)


def _with_neighbors(lab: Lab, kind: Kind, toolbar: Container) -> Map:
    data = lab.data
    with toolbar:
        picked = pickers.pick_subject(lab, kind)
    chart = jobs.result("map", maps.map_of, data, lab.model, kind)
    with toolbar:
        colours, legend = _colours(data, chart)
    pickers.require_history(picked)
    near = jobs.result("map neighbors", maps.neighborhood, data, lab.model, kind, picked.subject)
    background = replace(jobs.result("map points", _background, data, chart), colours=colours)
    layers = [background, scenes.layer(data, kind, near.places, shape="ring", sizes=[6], labels=[])]
    is_placed = not np.isnan(near.place).any()
    drawn = _scene(
        chart, layers + ([scenes.chosen(picked.name, near.place)] if is_placed else []), "explore"
    )
    left, right = st.columns(_BESIDE)
    with left:
        scene.show(
            replace(drawn, lines=scenes.spokes(near.place, near.places) if is_placed else []),
            "map",
            _HEIGHT,
        )
        if legend:
            st.html(f'<div class="legend">{legend}</div>')
    with right:
        table = near.neighbors.table.query("similarity > 0")
        named = zip(data.axis(kind).names[table.index], table["id"], strict=True)
        rows = "".join(f"<li>{links.anchor(name, kind, id, 'explore')}</li>" for name, id in named)
        _beside(
            kind,
            picked,
            f"<p>The nearest, ringed on the map:</p><ol>{rows}</ol>" if rows else _ALONE,
        )
    return chart


def _with_lists(lab: Lab, toolbar: Container) -> Map:
    data = lab.data
    with toolbar:
        person = pickers.pick_person(lab)
        with st.popover("Filter", icon=":material/filter_alt:"):
            rules = list_options.controls(data)
    what_if.reminder(person.edit)
    chart = jobs.result("map", maps.map_of, data, lab.model, "item")
    history = chart.points[chart.points.index.isin(person.query.history.columns)]
    layers = [
        replace(jobs.result("map points", _background, data, chart), opacity=0.25, labels=[]),
        scenes.layer(data, "item", history, shape="ring", sizes=[3.5], opacity=0.7, labels=[]),
    ]
    keys = [
        (
            _key("inherit", "History", "○"),
            f"{len(history):,} of {len(person.query.history.columns):,} are on the map.",
        )
    ]
    specs = [
        MODELS["toppop"].spec(data.implicit),
        *(forms.chosen_model(choice, data) for choice in choices.COLUMNS),
    ]
    specs = list({spec.text: spec for spec in specs}.values())
    for at, (spec, look, shape) in enumerate(zip(specs, looks(specs), _LIST_SHAPES, strict=False)):
        try:
            listed = jobs.result(
                f"map list {at}", maps.list_on_map, data, lab.model, spec, person.query, rules
            )
        except InputError as error:
            notices.error(error)
            continue
        # The first two of each list are labelled. Where lists meet, the larger marks lie below the smaller.
        marks = scenes.layer(
            data, "item", listed.places, shape=shape, colours=[look.colour], sizes=[9 - 1.3 * at]
        )
        layers.append(replace(marks, labels=marks.labels[:2]))
        share = list_entries.tail_share(listed.in_tail, len(listed.items))
        unplaced = len(listed.items) - len(listed.places)
        share += f" {unplaced} with no place here." * bool(unplaced)
        keys.append((_key(look.colour, listed.spec.title, _LIST_SHAPES[shape]), share))
    left, right = st.columns(_BESIDE)
    with left:
        scene.show(_scene(chart, layers, "predict"), "map", _HEIGHT)
    with right:
        rows = "".join(f"<p><b>{key}</b><br>{escape(note)}</p>" for key, note in keys)
        _beside("user", person, f"{rows}<p>Pick another user, and see which lists move.</p>")
    return chart
