"""From entries to a `Dataset`, with a reason for each one that is left out."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cfcore.data.dataset import Axis, Dataset, Kind
from cfcore.data.ordering import sort_entries
from cfcore.data.reading.column import NO_ROWS, Column
from cfcore.data.reading.entries import Decisions, Entries
from cfcore.data.reading.limits import check_ratings
from cfcore.data.reading.names import is_named
from cfcore.data.reading.numbers import is_blank
from cfcore.data.reading.table import Table
from cfcore.data.reading.times import parse_times
from cfcore.data.reading.types import Unclear
from cfcore.data.reading.values import not_rated
from cfcore.runtime.arrays import Bools, Ints, gathered
from cfcore.runtime.progress import checkpoint

REASONS = "repeated", "blank", "unreadable", "marked"
REPEATED, BLANK, UNREADABLE, MARKED, KEPT, EMPTY_ROW = range(6)


def clean(table: Table, entries: Entries, decisions: Decisions) -> tuple[Dataset, pd.DataFrame]:
    """The data, and what was left out of it."""
    check_ratings(len(entries.users))
    fates = _fates(table, entries, decisions)
    _check_mapping(table, entries, fates)
    checkpoint("Sorting the ratings", 0.7)
    is_kept = fates == KEPT
    kept = slice(None) if is_kept.all() else is_kept
    times = None if entries.times is None else parse_times(entries.times, decisions)
    users, rows = _axis("user", entries.users, kept, decisions)
    items, columns = _axis("item", entries.items, kept, decisions)
    times = None if times is None else times[kept]
    order = sort_entries(rows, columns, times, len(users), len(items))
    if not order.is_latest.all():
        fates[np.flatnonzero(is_kept)[order.entries[~order.is_latest]]] = REPEATED
    numbers = None if entries.values is None else gathered(entries.values.numbers, entries.values.codes[kept])
    ratings, counts = (numbers, None) if decisions.options.values == "ratings" else (None, numbers)
    data = Dataset.from_ordering(users, items, order, ratings, times, counts)
    return data, _left_out(table, entries, fates, np.flatnonzero(fates < KEPT))


def _fates(table: Table, entries: Entries, decisions: Decisions) -> Ints:
    """What becomes of each entry. A fault of the row goes before one of its ids, and that before one of its value."""
    users, items, values = entries.users, entries.items, entries.values
    fates = np.full(len(users), KEPT, np.int8)
    no_user, no_item = users.rows_with(""), items.rows_with("")
    totals = np.union1d(
        _totals(users, items, entries.rows is not None), _totals(items, users, entries.rows is not None)
    )
    if len(totals):
        decisions.note("Left out rows of totals or averages, as marked.")
    fates[no_user] = fates[no_item] = BLANK
    fates[totals] = MARKED
    if values is not None:
        # Totals and the cells of rows without ids must not shape the scale.
        scale = values if fates.min(initial=KEPT) == KEPT else values.take(np.flatnonzero(fates == KEPT))
        marked = values.texts.isin(scale.texts[not_rated(scale, entries.values_name, decisions)]).to_numpy()
        for fate, applies in (MARKED, marked), (BLANK, values.blank), (UNREADABLE, np.isnan(values.numbers)):
            rows = values.rows_where(applies)
            fates[rows[fates[rows] == KEPT]] = fate
    for column in filter(None, (users, items, values)):
        fates[column.absent] = UNREADABLE
    fates[table.broken if entries.rows is None else table.broken[entries.rows]] = UNREADABLE
    if entries.rows is None:
        if table.header:
            fates[np.intersect1d(_own_name(users, table), _own_name(items, table))] = UNREADABLE
        empty = np.intersect1d(no_user, no_item)
        for column in table.columns if len(empty) else []:
            empty = empty[column.take(empty).rows_with("")]
        fates[empty] = EMPTY_ROW
    return fates


def _totals(labels: Column, others: Column, is_wide: bool) -> Ints:
    """Entries labelled "Total" or the like. In a long table the other id must be none that is in use."""
    if labels.integers is not None:
        return NO_ROWS
    short = labels.texts[labels.texts.str.match(r"(?i)(grand.?|sub.?)?(tot|all|sum|av|me|ges|.계|평균)")]
    is_total = labels.texts.isin([text for text in short if is_named(text, "total")]).to_numpy()
    if is_wide or not is_total.any():
        return labels.rows_where(is_total)
    rows = labels.rows_where(is_total & (labels.counts == 1))
    unused = others.blank | ((others.counts == 1) & ~np.isnan(others.numbers))
    return rows.compress(unused[others.codes[rows]])


def _own_name(column: Column, table: Table) -> Ints:
    """The rows that hold the column's name, as where files were pasted together with their headers."""
    name = table.written[table.columns.index(column)]
    return column.rows_with(name) if name else NO_ROWS


def _check_mapping(table: Table, entries: Entries, fates: Ints) -> None:
    unreadable, kept = np.count_nonzero(fates == UNREADABLE), np.count_nonzero(fates == KEPT)
    judged = unreadable + kept
    if (unreadable > 20 and unreadable > 0.05 * judged) or unreadable == judged > 0:
        has_words = entries.values is not None and not entries.values.is_numeric
        first = _left_out(table, entries, fates, np.flatnonzero(fates == UNREADABLE)[:1]).iloc[0]
        raise Unclear(
            f"{unreadable:,} of {judged:,} rows cannot be read as ratings, such as line {first['line']} of "
            f"{first['file']}: {first['content'][:100]}. "
            "The columns or the separator are probably not the right ones."
            + (
                " If the ratings are words, replace them with numbers. If a word means none, list it as 'not rated'."
                if has_words
                else ""
            )
        )
    if kept == 0:
        raise Unclear(f"{table.name} has no ratings: every row is blank or marked as not rated.")
    if entries.rows is None:
        _check_no_dittos("user", entries.users)
        _check_no_dittos("item", entries.items)
    if entries.rows is None and (separator := table.form.separator):
        for column in (each for each in (entries.users, entries.items) if each.integers is None):
            runaway = column.texts.str.contains(f"(?s){re.escape(separator)}.*\n|\n.*{re.escape(separator)}")
            if len(lines := table.lines[column.rows_where(runaway.to_numpy())]):
                raise Unclear(f"A quote on line {lines[0]} is not closed, and swallows the rows below. Remove it.")


def _check_no_dittos(kind: Kind, ids: Column) -> None:
    if len(ids.rows_with("")) > max(len(ids) / 2, 20) and len(ids.texts) > 2 and ids.is_distinct:
        raise Unclear(
            f"Each {kind} stands in one row only, and most rows have none. "
            "If an empty cell means the same as above, as in a pivot table, repeat the labels in every row."
        )


def _axis(kind: Kind, column: Column, kept: Bools | slice, decisions: Decisions) -> tuple[Axis, Ints]:
    codes = column.codes[kept]
    used = np.full(len(column.ids), len(codes) == len(column))
    if not used.all():
        used[codes] = True
    axis, places = Axis.of_distinct(kind, pd.Index(column.ids.array[used]))
    positions = np.zeros(len(used), np.int32)
    positions[used] = places
    if column.integers is None:
        _note_odd_ids(axis, decisions)
    return axis, codes if np.array_equal(positions, np.arange(len(used))) else gathered(positions, codes)


def _note_odd_ids(axis: Axis, decisions: Decisions) -> None:
    kind, others = axis.kind, axis.ids[~axis.ids.str.isdigit()]
    if len(rounded := others[others.str.fullmatch(r"[0-9][.,][0-9]+[eE]\+[0-9]{2}")]):
        decisions.note(
            f"Some {kind} ids look rounded, such as {rounded[0]}, so different {kind}s may have become one. "
            "Export the ids as text."
        )
    if len(others) == 1 < len(axis) and is_blank(pd.Series(others)).all():
        decisions.note(
            f"The {kind} ids are numbers, except '{others[0]}', which is kept as one {kind}. "
            "If it means that there is none, empty those cells."
        )


def _left_out(table: Table, entries: Entries, fates: Ints, places: Ints) -> pd.DataFrame:
    rows = places if entries.rows is None else entries.rows[places]
    shown = table.columns if entries.rows is None else filter(None, (entries.users, entries.items, entries.values))
    cells = [column.take(places).cells.fill_null("") for column in shown]
    frame = pd.DataFrame(
        {
            "file": table.files_of(rows),
            "line": table.lines[rows].astype(int),
            "reason": pd.Index(REASONS, dtype="str")[fates[places]],
            "content": pd.Series(pc.binary_join_element_wise(*cells, ", "), dtype="str"),
        }
    )
    return frame if entries.rows is None else frame.take(np.argsort(rows, kind="stable")).reset_index(drop=True)
