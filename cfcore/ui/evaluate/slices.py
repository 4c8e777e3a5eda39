"""From groups of cases, to their users, to the very lists that one of them was tested on."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.reporting.failures import UsersTest, users_test, ways_to_slice, weak_spots
from cfcore.reporting.names import model_names
from cfcore.reporting.tables import slice_figures
from cfcore.runtime.arrays import Ints
from cfcore.text import capitalized, for_markdown, plural
from cfcore.ui.evaluate.results import pick_result
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.ui.framework.state import Choice
from cfcore.workflows.evaluate import Evaluation, Result, Standings

# How many of a group's users are listed, and of one user's items and lists.
_MOST_USERS = 500
_MOST_ITEMS = 20
_MOST_LISTS = 3


def explore(evaluation: Evaluation, standings: Standings) -> None:
    """Show a model's weak spots and its figures by group of held-out items.

    A click on a group adds a table of its users, and a click on a user adds that user's lists.
    """
    setup = evaluation.setup
    slicings = ways_to_slice(setup)
    with st.container(horizontal=True):
        titles = {name: slicing.title for name, slicing in slicings.items()}
        by = widgets.select(choices.SLICE_BY, titles, width=300)
        result = pick_result(choices.INSPECTED, standings.ordered)
    sentences = jobs.result("weak spots", weak_spots, setup, standings, result)
    st.markdown("\n".join(f"- {for_markdown(sentence)}" for sentence in sentences))

    group = _pick_group(evaluation, standings, result, by)
    if group is None:
        return
    if "full" not in setup.study.protocols:
        notices.caption("With drawn negatives there are no lists. Set sampling to exact.")
        return
    members = evaluation.slice_users(by, group, result.spec.text, standings.n)
    user_id = _pick_member(members, group, setup.loaded.words.user)
    if user_id is None:
        return

    user = setup.study.split.data.users.position(user_id)
    others = [other for other in standings.ordered if other is not result]
    shown_results = [result, *others][:_MOST_LISTS]
    group_cases = np.flatnonzero(slicings[by].slices()[group])
    test = users_test(shown_results, user, group_cases, standings.n)
    _show_test(evaluation, user, test, model_names([shown.spec for shown in shown_results]))


def _pick_group(
    evaluation: Evaluation, standings: Standings, result: Result, by: str
) -> str | None:
    """Show a table of the groups of the slicing `by`, and return the label of the clicked one.

    The share of users without a hit is that of `result`. Before any click, return None.
    """
    n = standings.n
    users = f"{evaluation.setup.loaded.words.user}s"
    slices = jobs.result("slices", Evaluation.slices, evaluation, by, standings.metric.name, n)
    table = slice_figures(slices, standings, result)
    table["No hit"] = table["No hit"].round(2)
    no_hit_help = (
        f"The share of the group's {users} whose top {n} from {result.spec.method.title} "
        "has none of its cases."
    )
    no_hit_bar = st.column_config.ProgressColumn(
        format="percent", min_value=0, max_value=1, color="orange", help=no_hit_help
    )
    metric = capitalized(standings.sliced_metric.label(n))
    notices.caption(f"{metric} in each group. Click a group to list its {users}.")
    labels = table["Group"].tolist()
    table = table.rename(columns={"Users": users.capitalize()})
    _clickable_table(table, choices.SLICE, labels, rows=14, columns={"No hit": no_hit_bar})
    return choices.SLICE.text if choices.SLICE.text in labels else None


def _pick_member(members: pd.DataFrame, group: str, user_noun: str) -> str | None:
    """Show a group's users, from `Evaluation.slice_users`, and return the clicked id or None."""
    notices.conclusion(f"{group}: {plural(len(members), user_noun)}")
    notices.caption(
        "Those with the fewest hits come first. Click one to see the lists that were tested."
    )
    listed = members.head(_MOST_USERS)
    headings = {
        "user": user_noun.capitalize(),
        "history": "History",
        "cases": "Held out",
        "hits": "Hits",
    }
    table = listed.rename(columns=headings)
    _clickable_table(table, choices.SLICE_USER, listed["user"].tolist(), rows=6, columns={})
    user_id = choices.SLICE_USER.text
    return user_id if user_id in members["user"].tolist() else None


def _clickable_table(
    frame: pd.DataFrame, choice: Choice, texts: Sequence[str], rows: int, columns: dict[str, Any]
) -> None:
    """Show a table in which a click on row i stores `texts[i]` in the setting `choice`.

    At most `rows` are in view, and `columns` holds Streamlit's settings for some of the columns.
    """
    # Other rows make it another widget, so that an old selection cannot point at the wrong one.
    key = f"{choice.name} table {hash(tuple(texts))}"

    def choose_clicked_row(table_state: Any) -> None:
        for row, _ in table_state.selection.cells:
            choice.set(texts[row])

    widgets.table(
        frame,
        rows=rows,
        key=key,
        on_select=widgets.callback(key, choose_clicked_row),
        selection_mode="single-cell",
        columns=columns,
    )


def _show_test(evaluation: Evaluation, user: int, test: UsersTest, titles: Sequence[str]) -> None:
    """Show a user's history, held-out items and lists side by side, with the hits marked.

    `titles` names the model of each list. The held-out items that the first one found come first.
    """
    data = evaluation.study.split.data
    is_found = np.isin(test.cases, test.lists[0])
    held_out = test.cases[np.argsort(~is_found, kind="stable")][:_MOST_ITEMS]
    held_out_title = f"Held-out {evaluation.setup.case_noun}s ({len(test.cases):,})"
    columns = [
        _column(f"History ({len(test.history):,})", _history_entries(data, test.history)),
        _column(held_out_title, _entries_with_hits(data, held_out, hits=test.lists[0])),
    ]
    for title, items in zip(titles, test.lists, strict=True):
        columns.append(_column(title, _entries_with_hits(data, items, hits=test.cases)))
    notices.conclusion(f"The test of {data.users.names[user]}")
    st.html(f'<div class="tested">{"".join(columns)}</div>')


def _history_entries(data: Dataset, history: "pd.Series[float]") -> list[str]:
    """Return the best-rated items of a history, indexed by item position, as HTML with stars."""
    best = history.sort_values(ascending=False, kind="stable").head(_MOST_ITEMS)
    names = [escape(data.items.names[item]) for item in best.index]
    if data.implicit:
        return names
    return [f"{name} ★{rating:g}" for name, rating in zip(names, best, strict=True)]


def _entries_with_hits(data: Dataset, items: Ints, hits: Ints) -> list[str]:
    """Return the names of the items at these positions as HTML, with a mark on those in `hits`."""
    entries = []
    for name, is_hit in zip(data.items.names[items], np.isin(items, hits), strict=True):
        mark = "<span class=hit>hit</span> " if is_hit else ""
        entries.append(mark + escape(name))
    return entries


def _column(title: str, html_entries: Iterable[str]) -> str:
    """Return the HTML of a numbered list under a title."""
    lines = "".join(f"<li>{entry}</li>" for entry in html_entries)
    return f"<div><b>{escape(title)}</b><ol>{lines}</ol></div>"
