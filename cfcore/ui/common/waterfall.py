"""One score as a Plotly waterfall of the terms that add up to it. Sizes are in pixels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from cfcore.models.explanation import Explanation
from cfcore.reporting.charts.figures import (
    LONGEST_IN_TOOLTIP,
    Figure,
    Layout,
    Trace,
    axis,
    figure,
    label,
    text_width,
)
from cfcore.reporting.charts.style import BLUE, GREY, ORANGE
from cfcore.text import for_chart, in_sentence, isolated, number
from cfcore.ui.framework import links

# Further terms are summed into one.
_TERMS_SHOWN = 12
_ROW_HEIGHT = 25
# Labels that need a wider margin than this are cut in a narrow frame, and a vote's rating and
# weight get a line of their own there.
_WIDEST_MARGIN_IF_NARROW = 150
_NARROW_ROW_HEIGHT = 34
_MARGINS = {"r": 12, "t": 26, "b": 26}
_NAME_PADDING = 20
# The most characters of a voter's name, of another term's, and of either in a narrow frame.
_LONGEST_VOTER = 36
_LONGEST_TERM = 50
_LONGEST_IF_NARROW = 24
# The axis extends by this share of its span on both sides, which leaves room for the figures.
_ROOM_FOR_FIGURES = 0.3
_ROOM_FOR_FIGURES_IF_NARROW = 0.6
# Sums that differ by less than this share of their size differ only by rounding.
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class _Row:
    """One bar of a waterfall.

    Attributes:
        name: What the bar is, which may be users' text.
        value: What it adds to the score, or the level that it shows.
        measure: Plotly's kind of bar: "absolute" for an offset, "relative" for a term, and "total"
            for the score.
        vote: A voter's rating and weight as text. It is empty for other terms.
        voter_id: The id of the user or item that casts the vote, or None for other terms.
        address: Where the name links to, if anywhere.
    """

    name: str
    value: float
    measure: str = "relative"
    vote: str = ""
    voter_id: str | None = None
    address: str = ""


@dataclass(frozen=True)
class Voters:
    """How a waterfall shows the users or the items that vote.

    Attributes:
        has_stars: Whether a vote shows the voter's rating.
        weight_name: What a vote's weight is called, such as "similarity".
        link_changes: The further URL parameters of the link from a voter to its neighbors.
    """

    has_stars: bool
    weight_name: str
    link_changes: Mapping[str, str | None]


def waterfall(explanation: Explanation, score_name: str, voters: Voters) -> Figure:
    """Return a figure that goes from a score's offset through its largest terms to the score.

    Args:
        explanation: The terms of the score.
        score_name: What the last bar is called, such as "Prediction".
        voters: How the votes are labelled, and where they link to.
    """
    rows = _term_rows(explanation, voters)
    levels = np.cumsum([0, *(row.value for row in rows)]).tolist()
    rows.append(_Row(score_name, levels[-1], "total"))
    has_terms_after_offset = rows[0].measure == "absolute" and rows[1].measure == "relative"
    if has_terms_after_offset:
        del levels[0]  # On an axis from zero, the offset would dwarf the votes.

    bars = _bars(rows)
    if explanation.votes:
        ids = {explanation.votes.axis.kind: [row.voter_id for row in rows]}
        bars |= links.from_trace("neighbors", ids, **voters.link_changes)
    wide = _layout(rows, levels, is_narrow=False)
    chart = figure([bars], wide["xaxis"], wide["yaxis"], wide["height"], margin=wide["margin"])
    chart["description"] = f"{score_name}, term by term"
    if wide["margin"]["l"] > _WIDEST_MARGIN_IF_NARROW:
        chart["narrow"] = _layout(rows, levels, is_narrow=True)
    return chart


def _term_rows(explanation: Explanation, voters: Voters) -> list[_Row]:
    """Return a row for each of the first terms, one for all smaller ones, and any closing terms."""
    table = explanation.terms().reindex(columns=["label", "rating", "weight", "value"])
    terms = table.to_numpy().tolist()
    closing_start = len(terms) - len(explanation.end)
    smaller = terms[_TERMS_SHOWN:closing_start]
    if len(smaller) > 1:
        total = sum(value for *_, value in smaller)
        summed = [f"{len(smaller):,} smaller terms", np.nan, np.nan, total]
        terms[_TERMS_SHOWN:closing_start] = [summed]

    votes = explanation.votes
    voter_ids = iter(votes.axis.ids[votes.largest_first] if votes else [])
    rows: list[_Row] = []
    for name, rating, weight, value in terms:
        if pd.isna(weight):
            is_offset = bool(explanation.start) and not rows
            rows.append(_Row(name, value, "absolute" if is_offset else "relative"))
            continue
        vote = f"{voters.weight_name} {number(weight, 2)}"
        if voters.has_stars:
            vote = f"rated {number(rating)}, {vote}"
        voter_id = next(voter_ids)
        address = ""
        if votes:
            address = links.address(votes.axis.kind, voter_id, **voters.link_changes)
        rows.append(_Row(name, value, vote=vote, voter_id=voter_id, address=address))
    return rows


def _bars(rows: Sequence[_Row]) -> Trace:
    """Return the trace with each row's bar, its figure beside it, and its whole name on hover."""
    return {
        "type": "waterfall",
        "orientation": "h",
        "x": [row.value for row in rows],
        "y": list(range(len(rows))),
        "measure": [row.measure for row in rows],
        "text": [_written_value(row) for row in rows],
        "textposition": "outside",
        "constraintext": "none",
        "customdata": [
            f"{isolated(label(row.name, LONGEST_IN_TOOLTIP))} {row.vote}" for row in rows
        ],
        "hovertemplate": "%{customdata}<br>%{text}<extra></extra>",
        "increasing": {"marker": {"color": BLUE}},
        "decreasing": {"marker": {"color": ORANGE}},
        "totals": {"marker": {"color": GREY}},
        "connector": {"line": {"color": GREY, "width": 1}},
    }


def _written_value(row: _Row) -> str:
    """Return a row's value to three digits, with a plus sign if it is a term that adds."""
    text = number(row.value, 3).replace("-", "−")
    return f"+{text}" if row.measure == "relative" and row.value > 0 else text


def _layout(rows: Sequence[_Row], levels: Sequence[float], is_narrow: bool) -> Layout:
    """Return a waterfall's axes, margins and height. The x axis spans the running sums `levels`."""
    span = max(levels) - min(levels)
    if span <= _RELATIVE_TOLERANCE * max(map(abs, levels)):
        span = 1
    room = span * (_ROOM_FOR_FIGURES_IF_NARROW if is_narrow else _ROOM_FOR_FIGURES)
    names = [_row_name(row, is_narrow) for row in rows]
    row_height = _NARROW_ROW_HEIGHT if is_narrow else _ROW_HEIGHT
    return {
        "xaxis": axis(range=[min(levels) - room, max(levels) + room], showgrid=True),
        "yaxis": axis(
            range=[len(rows) - 0.5, -0.5],
            tickvals=list(range(len(rows))),
            ticktext=names,
            showgrid=False,
            zeroline=False,
            fixedrange=True,
        ),
        "margin": _MARGINS | {"l": _NAME_PADDING + max(map(_shown_width, names))},
        "height": _MARGINS["t"] + row_height * len(rows) + _MARGINS["b"],
    }


def _row_name(row: _Row, is_narrow: bool) -> str:
    """Return the label of a row in Plotly's markup, with its link and its vote if it has those."""
    longest = _LONGEST_VOTER if row.vote else _LONGEST_TERM
    name = for_chart(in_sentence(row.name, _LONGEST_IF_NARROW if is_narrow else longest))
    if row.measure == "total":
        return f"<b>{name}</b>"
    if row.address:
        name = f'<a href="{escape(row.address)}">{name}</a>'
    if not row.vote:
        return name
    return f"{name}<br>{row.vote}" if is_narrow else f"{name}: {row.vote}"


def _shown_width(markup: str) -> int:
    """Estimate the width of the longest line of a label in Plotly's markup."""
    lines = [re.sub("<[^>]*>", "", line) for line in markup.split("<br>")]
    return max(map(text_width, lines))
