"""A history and top-N lists, as HTML."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.text import number, plural
from cfcore.ui.framework import links, notices
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import Recommendations

_DATE_LENGTH = len("2000-01-01")


def _entry(
    data: Dataset,
    item: int,
    title: str,
    facts: str,
    more: str,
    tags: Mapping[str, str],
    dots: str = "",
) -> str:
    """Return the HTML of one item in a list: two lines, which open to show more.

    Args:
        data: The data, for the item's genres.
        item: The item's position.
        title: The text of the first line.
        facts: The text of the second line, such as a score.
        more: The HTML that a click reveals.
        tags: {CSS class: short text} to show before the facts. Empty ones are skipped.
        dots: The HTML that marks which lists share the item, if several do.
    """
    marks = "".join(
        f'<span class="tag {kind}">{text}</span>' for kind, text in tags.items() if text
    )
    genres = escape(data.items.genres[item].replace("|", ", "))
    shared = " class=shared" if dots else ""
    return (
        f'<li data-item="{item}"{shared}><details><summary>'
        f'<div class="line"><span class="title">{escape(title)}</span>{dots}</div>'
        f'<div class="line facts">{marks}<span>{escape(facts)}</span>'
        f'<span class="genres">{genres}</span></div>'
        f'</summary><div class="reason">{more}</div></details></li>'
    )


def _draw_list(entries: Iterable[str], summary: str, details: str = "") -> None:
    """Draw a list of entries in HTML, under two lines of text.

    Those lines have a fixed height, so that the rows of lists side by side stay level.
    """
    heading = "".join(
        f'<div title="{escape(line)}">{escape(line)}</div>' for line in (summary, details)
    )
    st.html(f'<div class="above-list">{heading}</div><ol class="ranked">{"".join(entries)}</ol>')


def _segment_tag(in_head: bool) -> dict[str, str]:
    """Return {CSS class: text} for the tag that marks an item as short head or long tail."""
    return {"head": "head"} if in_head else {"tail": "tail"}


def _last_times(data: Dataset, query: Queries) -> Floats:
    """Return when the user last had each item of a query's history, or NaN if that is unknown."""
    times = np.full(len(data.items), np.nan)
    if data.times is not None and query.users is not None:
        entries = data.by_user.entries_of(query.users)
        times[data.by_user.columns[entries]] = data.times[entries]
    return times[query.history.columns]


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
        facts.append(f"{amount:,g} in all")
    if not np.isnan(last_time):
        date = date_text(last_time, data.utc_offset)[:_DATE_LENGTH]
        facts.append(f"last on {date}" if events > 1 else date)
    return " · ".join(facts)


def history(data: Dataset, query: Queries, head: Bools, count: int) -> None:
    """Draw up to `count` items of a query's history, the best rated and most often had first.

    `head` marks the data's items that are in the short head.
    """
    rated, ratings = query.history.row(0)
    last_times = _last_times(data, query)
    order = np.lexsort((-data.popularity[rated], -query.counts, -query.events, -ratings))[:count]
    entries = []
    for index in order:
        item = int(rated[index])
        facts = _history_facts(data, query, index, last_times[index])
        anchors = links.anchors("item", data.items.ids[item])
        tags = _segment_tag(head[item])
        entries.append(_entry(data, item, data.items.names[item], facts, anchors, tags))
    if len(order) < len(rated):
        summary = f"The top {len(order)} of {len(rated):,}."
    else:
        summary = f"{plural(len(rated), 'item')}."
    _draw_list(entries, summary)


def _move(earlier: Ints | None, item: int, place: int) -> str:
    """Return how an item at `place` has moved since the `earlier` list, such as "▲ 2"."""
    if earlier is None:
        return ""
    if item not in earlier:
        return "new"
    rise = int(np.flatnonzero(earlier == item)[0]) - place
    if not rise:
        return ""
    arrow = "▲" if rise > 0 else "▼"
    return f"{arrow} {abs(rise)}"


def _score_facts(top: Recommendations, row: Any, voters: int | None) -> str:
    """Return the score of a row of a list's table as text, with any predicted rating."""
    if pd.isna(row.prediction):
        return f"score {number(row.score, 3)}"
    stars = f"★ {row.prediction:.2f}"
    if not top.spec.settings.predicts_ratings:
        return f"votes {number(row.score, 3)} · {stars}"
    return stars if voters is None else f"{stars} · {plural(voters, 'voter')}"


def tail_share(in_tail: int, count: int) -> str:
    """Return a sentence that says how many of a list's `count` items are from the long tail."""
    return f"{in_tail} of {count} from the long tail." if count else "Nothing is left to list."


def _dots(item: int, lists: Sequence[Recommendations]) -> str:
    """Return HTML with a dot for each list, filled if that list has the item.

    The result is "" unless at least two lists have the item.
    """
    titles = [top.spec.method.title for top in lists if item in top.table.index]
    if len(titles) <= 1:
        return ""
    dots = "".join("●" if item in top.table.index else "○" for top in lists)
    return f'<span class="dots" title="Listed by {escape(", ".join(titles))}">{dots}</span>'


def show(
    data: Dataset, top: Recommendations, earlier: Ints | None, lists: Sequence[Recommendations]
) -> None:
    """Draw one model's list, with its notes.

    Args:
        data: The data that the model was fitted on.
        top: The list to draw.
        earlier: The same model's items before a what-if edit, or None without such an edit.
        lists: All the lists on the page, this one included.
    """
    table = top.table

    def entry(place: int, row: Any) -> str:
        item = row.Index
        title = f"{place + 1}. {data.items.names[item]}"
        facts = _score_facts(top, row, top.explanations[place].voters)
        more = f"{escape(row.reason)}<br>{links.anchors('item', row.id, model=top.spec.text)}"
        tags = _segment_tag(row.segment == "head")
        tags["again"] = "again" if row.repeat else ""
        tags["moved"] = _move(earlier, item, place)
        return _entry(data, item, title, facts, more, tags, _dots(item, lists))

    if top.fallback and len(table):
        summary = "Just the most popular items."
    else:
        summary = tail_share((table["segment"] == "tail").sum(), len(table))
    entries = [entry(place, row) for place, row in enumerate(table.itertuples())]
    _draw_list(entries, summary, top.spec.details)
    for note in [top.fallback, *top.notes]:
        if note:
            notices.caption(note)
    if earlier is not None:
        dropped = np.setdiff1d(earlier[: len(table)], table.index)
        if len(dropped):
            notices.caption(f"Dropped out: {'; '.join(data.items.names[dropped])}")
