"""A history and top-N lists, as HTML."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.text import number, plural
from cfcore.ui import notices
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import Recommendations


def _entry(title: str, in_head: bool, facts: str, reason: str = "", **marks: str) -> str:
    """`marks` are further tags, by their class in the style sheet."""
    segment = "head" if in_head else "tail"
    tags = "".join(
        f'<span class="tag {kind}">{text}</span>' for kind, text in ({segment: segment} | marks).items() if text
    )
    return (
        f'<li><div class="title">{escape(title)}</div><div class="facts">{tags}{escape(facts)}</div>'
        f'<div class="reason">{escape(reason)}</div></li>'
    )


def _show(entries: Iterable[str]) -> None:
    st.html(f'<ol class="ranked">{"".join(entries)}</ol>')


def _last_times(data: Dataset, query: Queries) -> Floats:
    """When the user last had each item of the history, and NaN where that is unknown."""
    times = np.full(len(data.items), np.nan)
    if data.times is not None and query.users[0] < len(data.users):
        entries = data.by_user.entries_of(query.users)
        times[data.by_user.columns[entries]] = data.times[entries]
    return times[query.history.columns]


def history(data: Dataset, query: Queries, head: Bools, count: int) -> None:
    (rated, ratings), times = query.history.row(0), _last_times(data, query)
    order = np.lexsort((-data.popularity[rated], -query.counts, -query.events, -ratings))[: 2 * count]

    def entry(at: int) -> str:
        events, amount, is_repeated = query.events[at], query.counts[at], query.events[at] > 1
        facts = [] if data.implicit else [f"★ {ratings[at]:g}"]
        facts += [f"{events:,.0f} times"] if is_repeated else []
        facts += [f"{amount:,g} in all"] if amount != events else []
        when = "" if np.isnan(times[at]) else f"{'last on' if is_repeated else 'on'} {date_text(times[at])[:10]}"
        return _entry(data.items.names[rated[at]], head[rated[at]], " · ".join(facts), when)

    st.caption(
        f"The top {len(order)} of {len(rated):,}." if len(order) < len(rated) else f"{plural(len(rated), 'item')}."
    )
    _show(map(entry, order))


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


def show(data: Dataset, found: Recommendations, earlier: Ints | None) -> None:
    """`earlier` is the list before a what-if, where there is one."""
    table, in_tail = found.table, (found.table["segment"] == "tail").sum()
    share = f"{in_tail} of {len(table)} from the long tail." if len(table) else "Nothing is left to list."
    notices.caption(
        " ".join([found.fallback or share, *[f"With {found.spec.details}."] * bool(found.spec.details), *found.notes])
    )
    _show(
        _entry(
            f"{place + 1}. {data.items.names[item]}",
            str(row.segment) == "head",
            _facts(found, row, found.explanations[place].voters),
            str(row.reason),
            again="again" * bool(row.repeat),
            moved=_move(earlier, item, place),
        )
        for place, (item, row) in enumerate(zip(table.index, table.itertuples(), strict=True))
    )
    if earlier is not None and len(gone := np.setdiff1d(earlier[: len(table)], table.index)):
        notices.caption(f"Dropped out: {'; '.join(data.items.names[gone])}")
