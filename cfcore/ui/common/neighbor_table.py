"""The neighbors of a user or an item as one table, with the figures behind each similarity."""

from collections.abc import Callable
from html import escape

import streamlit as st

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.ui.common import moves
from cfcore.ui.common.list_entries import shown_title
from cfcore.ui.framework import links, navigation
from cfcore.workflows.neighbors import Neighbors

# A model whose weights are all smaller than this needs more decimals to tell them apart.
_SMALL_WEIGHT = 0.02


def show(
    data: Dataset,
    kind: Kind,
    neighbors: Neighbors,
    earlier: moves.Earlier | None = None,
    pair_address: Callable[[str], str] | None = None,
) -> None:
    """Show a row for each neighbor, under a line that says how its similarity comes about.

    Args:
        data: The data that the neighbors are from.
        kind: Whether they are users or items.
        neighbors: The neighbors, of which there is at least one.
        earlier: The neighbors before the last change, against which moves are marked.
        pair_address: Returns for a neighbor's id where its number of shared ratings links to.
    """
    table = neighbors.table
    shrinkage = _shrinkage(neighbors)
    columns = {"": [moves.mark(earlier, at, place) for place, at in enumerate(table.index)]}
    names = data.axis(kind).names[table.index]
    columns["Neighbor"] = [
        links.anchor(shown_title(name), kind, id)
        for name, id in zip(names, table["id"], strict=True)
    ]
    columns[f"Shared {_shared_noun(data, kind)} (n)"] = [
        navigation.anchor(f"{count:,}", pair_address(id)) if pair_address else f"{count:,}"
        for count, id in zip(table["overlap"], table["id"], strict=True)
    ]
    explanation = ""
    if shrinkage:
        factor = f"n / (n + {shrinkage:g})"
        columns["Raw similarity"] = [f"{value:.3f}" for value in table["raw_similarity"]]
        columns[f"× {factor}"] = [f"{n / (n + shrinkage):.3f}" for n in table["overlap"]]
        explanation = f"Shrinkage lowers a {neighbors.measure} that rests on a small n."
    largest = table["similarity"].abs().max()
    heading = "= Similarity" if shrinkage else neighbors.measure
    columns[heading] = [_figure_with_bar(value, largest) for value in table["similarity"]]

    note = f"{moves.note(earlier, table.index)} {explanation}".strip()
    headings = "".join(f"<th>{escape(heading)}</th>" for heading in columns)
    rows = "".join(map(_row, zip(*columns.values(), strict=True)))
    st.html(
        f'<div class="neighbors"><p>{escape(note)}</p>'
        f"<table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table></div>"
    )


def _shrinkage(neighbors: Neighbors) -> float:
    """Return the shrinkage of the neighbors' similarities, or 0 for a model that has none."""
    spec = neighbors.spec
    if not spec.settings.capabilities.similarity_measure:
        return 0
    return float(spec.auto.get("shrinkage", getattr(spec.settings, "shrinkage", 0)))


def _shared_noun(data: Dataset, kind: Kind) -> str:
    """Return what two users or two items share: ratings, or in implicit data items or users."""
    if not data.implicit:
        return "ratings"
    return "items" if kind == "user" else "users"


def _figure_with_bar(value: float, largest: float) -> str:
    """Return the HTML of a similarity, followed by a bar that is full at the `largest` one."""
    share = abs(value) / largest if largest else 0
    sign = "negative" if value < 0 else "positive"
    decimals = 3 if largest >= _SMALL_WEIGHT else 5
    return f'{value:.{decimals}f}<span class="bar {sign}" style="--share: {share:.1%}"></span>'


def _row(cells: tuple[str, ...]) -> str:
    """Return the HTML of a table's row, from that of its cells."""
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
