"""A history and top-N lists, as HTML."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import compress, starmap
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


def _entry(
    data: Dataset,
    item: int,
    title: str,
    facts: str,
    more: str,
    tags: Mapping[str, str],
    dots: str = "",
) -> str:
    """Two lines that open to show `more`, which is HTML. `tags` has texts by their class in the style sheet."""
    marks = "".join(
        f'<span class="tag {kind}">{text}</span>' for kind, text in tags.items() if text
    )
    genres = escape(data.items.genres[item].replace("|", ", "))
    return (
        f'<li data-item="{item}"{" class=shared" * bool(dots)}><details><summary>'
        f'<div class="line"><span class="title">{escape(title)}</span>{dots}</div>'
        f'<div class="line facts">{marks}<span>{escape(facts)}</span><span class="genres">{genres}</span></div>'
        f'</summary><div class="reason">{more}</div></details></li>'
    )


def _show(entries: Iterable[str], summary: str, details: str = "") -> None:
    """The two lines above the entries have a fixed height, so that the lists' rows stay level."""
    heading = "".join(
        f'<div title="{escape(line)}">{escape(line)}</div>' for line in (summary, details)
    )
    st.html(f'<div class="above-list">{heading}</div><ol class="ranked">{"".join(entries)}</ol>')


def _segment(in_head: bool) -> dict[str, str]:
    return {"head": "head"} if in_head else {"tail": "tail"}


def _last_times(data: Dataset, query: Queries) -> Floats:
    """When the user last had each item of the history, and NaN where that is unknown."""
    times = np.full(len(data.items), np.nan)
    if data.times is not None and query.users is not None:
        entries = data.by_user.entries_of(query.users)
        times[data.by_user.columns[entries]] = data.times[entries]
    return times[query.history.columns]


def history(data: Dataset, query: Queries, head: Bools, count: int) -> None:
    (rated, ratings), times = query.history.row(0), _last_times(data, query)
    order = np.lexsort((-data.popularity[rated], -query.counts, -query.events, -ratings))[:count]

    def entry(at: int) -> str:
        events, amount, is_repeated = query.events[at], query.counts[at], query.events[at] > 1
        facts = [] if data.implicit else [f"★ {ratings[at]:g}"]
        facts += [f"{events:,.0f} times"] if is_repeated else []
        facts += [f"{amount:,g} in all"] if amount != events else []
        if not np.isnan(times[at]):
            facts += [
                f"{'last on ' * bool(is_repeated)}{date_text(times[at], data.utc_offset)[:10]}"
            ]
        item = int(rated[at])
        anchors = links.anchors("item", data.items.ids[item])
        return _entry(
            data, item, data.items.names[item], " · ".join(facts), anchors, _segment(head[item])
        )

    shown = (
        f"The top {len(order)} of {len(rated):,}."
        if len(order) < len(rated)
        else f"{plural(len(rated), 'item')}."
    )
    _show(map(entry, order), shown)


def _move(earlier: Ints | None, item: int, place: int) -> str:
    if earlier is None:
        return ""
    if item not in earlier:
        return "new"
    rise = int(np.flatnonzero(earlier == item)[0]) - place
    return f"{'▲' if rise > 0 else '▼'} {abs(rise)}" if rise else ""


def _facts(found: Recommendations, row: Any, voters: int | None) -> str:
    """The score that orders the list, and the predicted rating."""
    if pd.isna(row.prediction):
        return f"score {number(row.score, 3)}"
    if not found.spec.settings.predicts_ratings:
        return f"votes {number(row.score, 3)} · ★ {row.prediction:.2f}"
    return f"★ {row.prediction:.2f}" + ("" if voters is None else f" · {plural(voters, 'voter')}")


def tail_share(in_tail: int, count: int) -> str:
    return f"{in_tail} of {count} from the long tail." if count else "Nothing is left to list."


def _dots(item: int, lists: Sequence[Recommendations]) -> str:
    """One for each list, filled if it holds the item. An item that just one list holds gets none."""
    holds = [item in each.table.index for each in lists]
    holders = escape(", ".join(each.spec.method.title for each in compress(lists, holds)))
    dots = "".join("●" if is_held else "○" for is_held in holds)
    return f'<span class="dots" title="Listed by {holders}">{dots}</span>' if sum(holds) > 1 else ""


def show(
    data: Dataset, found: Recommendations, earlier: Ints | None, lists: Sequence[Recommendations]
) -> None:
    """`earlier` is the list before a what-if, where there is one, and `lists` are all those on the page."""
    table = found.table

    def entry(place: int, row: Any) -> str:
        item = row.Index
        tags = _segment(row.segment == "head") | {
            "again": "again" * row.repeat,
            "moved": _move(earlier, item, place),
        }
        more = f"{escape(row.reason)}<br>{links.anchors('item', row.id, model=found.spec.text)}"
        facts = _facts(found, row, found.explanations[place].voters)
        return _entry(
            data,
            item,
            f"{place + 1}. {data.items.names[item]}",
            facts,
            more,
            tags,
            _dots(item, lists),
        )

    share = tail_share((table["segment"] == "tail").sum(), len(table))
    summary = "Just the most popular items." if found.fallback and len(table) else share
    _show(starmap(entry, enumerate(table.itertuples())), summary, found.spec.details)
    for note in filter(None, [found.fallback, *found.notes]):
        notices.caption(note)
    if earlier is not None and len(gone := np.setdiff1d(earlier[: len(table)], table.index)):
        notices.caption(f"Dropped out: {'; '.join(data.items.names[gone])}")
