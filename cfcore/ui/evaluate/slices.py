"""From groups of cases, to their users, to the very lists that one of them was tested on."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.reporting import display
from cfcore.reporting.failures import UsersTest, users_test, ways_to_slice, weak_spots
from cfcore.text import capitalized, for_markdown, plural
from cfcore.ui.evaluate.results import pick_result
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.ui.framework.state import Choice
from cfcore.workflows.evaluate import Evaluation, Standings

_MOST_USERS, _MOST_ITEMS, _MOST_LISTS = 500, 20, 3


def _clickable(
    frame: pd.DataFrame, choice: Choice, texts: Sequence[str], rows: int, **columns: Any
) -> None:
    """A table in which a click anywhere on a row makes that row's text the choice."""
    key = f"{choice.name} table {hash(tuple(texts))}"

    def select(shown: Any) -> None:
        for row, _ in shown.selection.cells:
            choice.set(texts[row])

    widgets.table(
        frame,
        rows=rows,
        key=key,
        on_select=widgets.callback(key, select),
        selection_mode="single-cell",
        columns=columns,
    )


def explore(evaluation: Evaluation, standings: Standings) -> None:
    setup, n, ways = evaluation.setup, standings.n, ways_to_slice(evaluation.setup)
    users = f"{setup.loaded.words.user}s"
    with st.container(horizontal=True):
        by = widgets.select(
            choices.SLICE_BY, {name: slicing.title for name, slicing in ways.items()}, width=300
        )
        result = pick_result(choices.INSPECTED, standings.ordered)
    sentences = jobs.result("weak spots", weak_spots, setup, standings, result)
    st.markdown("\n".join(f"- {for_markdown(each)}" for each in sentences))
    slices = jobs.result("slices", Evaluation.slices, evaluation, by, standings.metric.name, n)
    table = display.slice_figures(slices, standings, result)
    help = f"The share of the group's {users} whose top {n} from {result.spec.method.title} has none of its cases."
    bar = st.column_config.ProgressColumn(
        format="percent", min_value=0, max_value=1, color="orange", help=help
    )
    notices.caption(
        f"{capitalized(standings.sliced_metric.label(n))} in each group. Click a group to list its {users}."
    )
    shown = table.assign(**{"No hit": table["No hit"].round(2)}).rename(
        columns={"Users": users.capitalize()}
    )
    _clickable(shown, choices.SLICE, table["Group"].tolist(), 14, **{"No hit": bar})
    if (label := choices.SLICE.text) not in table["Group"].tolist():
        return
    if "full" not in setup.study.protocols:
        notices.caption("With drawn negatives there are no lists. Set sampling to exact.")
        return
    members = evaluation.slice_users(by, label, result.spec.text, n)
    notices.conclusion(f"{label}: {plural(len(members), setup.loaded.words.user)}")
    notices.caption(
        "Those with the fewest hits come first. Click one to see the lists that were tested."
    )
    ids = members["user"].head(_MOST_USERS).tolist()
    headings = {
        "user": setup.loaded.words.user.capitalize(),
        "history": "History",
        "cases": "Held out",
        "hits": "Hits",
    }
    _clickable(members.head(_MOST_USERS).rename(columns=headings), choices.SLICE_USER, ids, 6)
    if choices.SLICE_USER.text in members["user"].tolist():
        user = setup.study.split.data.users.position(choices.SLICE_USER.text)
        first = [result, *(each for each in standings.ordered if each is not result)][:_MOST_LISTS]
        test = users_test(first, user, np.flatnonzero(ways[by].slices()[label]), n)
        _lists(evaluation, user, test, [each.spec.title for each in first])


def _lists(evaluation: Evaluation, user: int, test: UsersTest, titles: Sequence[str]) -> None:
    data, noun = evaluation.study.split.data, evaluation.setup.case_noun
    names = data.items.names

    def column(title: str, entries: Iterable[tuple[str, bool]]) -> str:
        lines = (
            f"<li>{'<span class=hit>hit</span> ' * bool(is_hit)}{escape(text)}</li>"
            for text, is_hit in entries
        )
        return f"<div><b>{escape(title)}</b><ol>{''.join(lines)}</ol></div>"

    history = test.history.sort_values(ascending=False, kind="stable").head(_MOST_ITEMS)
    known = (
        (names[item] + f" ★{rating:g}" * (not data.implicit), False)
        for item, rating in zip(history.index, history, strict=True)
    )
    is_found = np.isin(test.cases, test.lists[0])
    order = np.argsort(~is_found, kind="stable")[:_MOST_ITEMS]
    columns = [
        column(f"History ({len(test.history):,})", known),
        column(
            f"Held-out {noun}s ({len(test.cases):,})",
            zip(names[test.cases[order]], is_found[order], strict=True),
        ),
        *(
            column(title, zip(names[items], np.isin(items, test.cases), strict=True))
            for title, items in zip(titles, test.lists, strict=True)
        ),
    ]
    notices.conclusion(f"The test of {data.users.names[user]}")
    st.html(f'<div class="tested">{"".join(columns)}</div>')
