"""A history and top-N lists, as HTML."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text, is_date
from cfcore.text import isolated, number, plural, shortened
from cfcore.ui.common import moves
from cfcore.ui.framework import links
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import Recommendations

_DATE_LENGTH = len("2000-01-01")
# Real titles are shown whole. Only a text that has more characters than this is cut.
_LONGEST_TITLE = 160
_TAIL_TAG = (
    '<span class="tag tail" title="From the long tail: not among the most popular">tail</span>'
)
_REPEAT_TAG = '<span class="tag again" title="It is in the history already">again</span>'


@dataclass(frozen=True)
class Display:
    """How one model's list is shown.

    Attributes:
        earlier: The list before the last change, or None if there is nothing to compare with.
        shared: The positions of the items that another list on the page has too.
        link_changes: The URL parameters that make a link lead to this list's model.
        has_scores: Whether the scores are in view without a click.
    """

    earlier: moves.Earlier | None
    shared: Collection[int]
    link_changes: Mapping[str, str | None]
    has_scores: bool


def shown_title(name: str) -> str:
    """Return a name for a list, which is cut only if it is very long.

    It is isolated, so that a right-to-left title cannot reorder the text around it.
    """
    return isolated(shortened(name, _LONGEST_TITLE))


def _entry(data: Dataset, item: int, margin: str, lines: str, more: str, is_shared: bool) -> str:
    """Return the HTML of one item in a list, which opens to show more.

    Args:
        data: The data, for the item's title and genres.
        item: The item's position.
        margin: The HTML left of the title.
        lines: The HTML after the title.
        more: The HTML that a click reveals, after the genres.
        is_shared: Whether the entry is shaded, since another list has it too.
    """
    title = escape(shown_title(data.items.names[item]))
    genres = escape(shown_title(data.items.genres[item].replace("|", ", ")))
    shared = ' class="shared"' if is_shared else ""
    return (
        f'<li data-item="{item}"{shared}>{margin}<details>'
        f'<summary><span class="title">{title}</span> {lines}</summary>'
        f'<div class="more"><div>{genres}</div>{more}</div></details></li>'
    )


def _line(text: str) -> str:
    """Return the HTML of a line of small text under a title."""
    return f'<div class="facts">{escape(text)}</div>'


def _draw_list(entries: Iterable[str], note: str) -> None:
    """Draw a list of entries in HTML under a note, whose fixed height keeps the lists level."""
    heading = f'<div class="above-list" title="{escape(note)}">{escape(note)}</div>'
    st.html(f'{heading}<ol class="ranked">{"".join(entries)}</ol>')


def _history_facts(data: Dataset, query: Queries, index: int, last_time: float) -> str:
    """Return the facts of the entry at `index` in a history: stars, repeats, amount and date."""
    events = query.events[index]
    amount = query.counts[index]
    facts = []
    if not data.implicit:
        facts.append(f"★ {query.history.values[index]:g}")
    if events > 1:
        facts.append(f"{events:,.0f} times")
    if amount != events:
        facts.append(f"{amount:,.12g} in all")
    if is_date(last_time):
        date = date_text(last_time, data.utc_offset)[:_DATE_LENGTH]
        facts.append(f"last on {date}" if events > 1 else date)
    return " · ".join(facts)


def history(data: Dataset, query: Queries, count: int) -> None:
    """Draw up to `count` items of a query's history, the best rated and most often had first."""
    rated, ratings = query.history.row(0)
    last_times = query.times
    # The last key decides first, so popularity only breaks ties.
    sort_keys = -data.popularity[rated], -query.counts, -query.events, -ratings
    order = np.lexsort(sort_keys)[:count]
    entries = []
    for index in order:
        item = int(rated[index])
        facts = _line(_history_facts(data, query, index, last_times[index]))
        anchors = links.anchors("item", data.items.ids[item])
        entries.append(_entry(data, item, "", facts, anchors, is_shared=False))
    if len(order) < len(rated):
        note = f"The top {len(order)} of {len(rated):,}."
    else:
        note = f"{plural(len(rated), 'item')}."
    _draw_list(entries, note)


def cart(data: Dataset, query: Queries) -> None:
    """Draw the items of a cart, the newest first."""
    items, _ = query.history.row(0)
    entries = []
    for item in items[np.argsort(-query.times)].tolist():
        anchors = links.anchors("item", data.items.ids[item])
        entries.append(_entry(data, item, "", "", anchors, is_shared=False))
    _draw_list(entries, f"{plural(len(items), 'item')}, the newest first.")


def _score_facts(top: Recommendations, row: Any, voters: int | None) -> str:
    """Return the figures of a row of a list's table, as in "score 2.48, from 40 neighbors"."""
    settings = top.spec.settings
    source = ""
    if voters and settings.capabilities.similarity_measure:
        source = f", from {plural(voters, 'neighbor')}"
    score = f"score {number(row.score, 3)}{source}"
    if pd.isna(row.prediction):
        return score
    stars = f"predicted ★ {row.prediction:.2f}"
    return stars + source if settings.predicts_ratings else f"{score} · {stars}"


def show(data: Dataset, top: Recommendations, display: Display) -> None:
    """Draw one model's list. `data` is what the model was fitted on."""
    entries = []
    row: Any
    for place, row in enumerate(top.table.itertuples()):
        item = row.Index
        margin = moves.mark(display.earlier, item, place)
        lines = _TAIL_TAG if row.segment == "tail" else ""
        lines += _REPEAT_TAG if row.repeat else ""
        lines += _line(top.short_reasons[place])
        more = links.anchors("item", row.id, **display.link_changes)
        score = _line(_score_facts(top, row, top.explanations[place].voters))
        if display.has_scores:
            lines += score
        else:
            more = score + more
        entries.append(_entry(data, item, margin, lines, more, item in display.shared))
    note = moves.note(display.earlier, top.table.index) if entries else "Nothing is left to list."
    _draw_list(entries, note)
