"""The view of the map, with someone's neighbors on it, or with someone's history and lists."""

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.maps import Map
from cfcore.text import plural
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import list_map, neighbor_map
from cfcore.ui.framework import choices, notices, widgets


def show(lab: Lab) -> None:
    """Draw the chosen kind of map, above a caption that says how to read it."""
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        mode = widgets.switch(choices.MAP_OF)
    if mode == "lists":
        layout = list_map.show(lab, toolbar)
    else:
        layout = neighbor_map.show(lab, "user" if mode == "user" else "item", toolbar)
    notices.notes([*layout.notes, *_how_to_read(lab.data, layout)])


def _how_to_read(data: Dataset, layout: Map) -> list[str]:
    """Return the sentences that say which points a map shows, and how far it can be trusted."""
    shown_count = len(layout.points)
    total_count = len(data.axis(layout.kind))
    if shown_count < total_count:
        busiest = "most-rated" if layout.kind == "item" else "most active"
        coverage = f"The {shown_count:,} {busiest} of {total_count:,} {layout.kind}s."
    else:
        coverage = f"All {plural(shown_count, layout.kind)}."
    sentences = [coverage, "Near means alike; far distances and the directions mean little."]
    if layout.trustworthiness is not None:
        sentences.append(f"Trustworthiness for ten neighbors: {layout.trustworthiness:.2f} of 1.")
    sentences.append("Scroll to zoom, and drag to move.")
    return sentences
