"""From entries to a `Dataset`, with a reason for each one that is left out."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cfcore.arrays import Bools, Ints
from cfcore.data.dataset import Axis, Dataset, Kind, latest_of_each_pair
from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions, Entries
from cfcore.data.reading.limits import check_ratings
from cfcore.data.reading.names import is_named
from cfcore.data.reading.table import Table
from cfcore.data.reading.times import parse_times
from cfcore.data.reading.types import Unclear
from cfcore.data.reading.values import not_rated
from cfcore.work import checkpoint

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
    times = None if times is None else times[kept]
    ratings = None
    if entries.values is not None and decisions.options.values == "ratings":
        ratings = entries.values.numbers.take(entries.values.codes[kept])
    users, rows = _axis("user", entries.users, kept, decisions)
    items, columns = _axis("item", entries.items, kept, decisions)
    data = Dataset.from_positions(users, items, rows, columns, ratings, times)
    if len(data) < len(rows):
        places = np.flatnonzero(is_kept)
        fates[places] = REPEATED
        fates[places[latest_of_each_pair(rows, columns, times)]] = KEPT
    return data, _left_out(table, entries, fates, np.flatnonzero(fates < KEPT))


def _fates(table: Table, entries: Entries, decisions: Decisions) -> Ints:
    """What becomes of each entry. A later reason overrides an earlier one."""
    users, items, values = entries.users, entries.items, entries.values
    fates = np.full(len(users), KEPT, np.int8)
    is_total = _totals(users, items, entries.rows is not None) | _totals(items, users, entries.rows is not None)
    if is_total.any():
        decisions.note("Left out rows of totals or averages, as marked.")
    if values is not None:
        # Totals and the cells of rows without ids must not shape the scale.
        usable = ~(is_total | users.rows_with("") | items.rows_with(""))
        scale = values if usable.all() else values.take(np.flatnonzero(usable))
        marked = values.texts.isin(scale.texts[not_rated(scale, entries.values_name, decisions)]).to_numpy()
        reasons = [marked, values.blank, np.isnan(values.numbers)]
        fates = np.select(reasons, [MARKED, BLANK, UNREADABLE], KEPT).astype(np.int8).take(values.codes)
    no_user, no_item = users.rows_with(""), items.rows_with("")
    fates[no_user | no_item] = BLANK
    fates[is_total] = MARKED
    for column in filter(None, (users, items, values)):
        fates[column.absent] = UNREADABLE
    fates[table.broken if entries.rows is None else table.broken[entries.rows]] = UNREADABLE
    if entries.rows is None:
        if table.header:
            fates[_own_name(users, table) & _own_name(items, table)] = UNREADABLE
        empty = np.flatnonzero(no_user & no_item)
        for column in table.columns if len(empty) else []:
            empty = empty[column.take(empty).rows_with("")]
        fates[empty] = EMPTY_ROW
    return fates


def _totals(labels: Column, others: Column, is_wide: bool) -> Bools:
    """Entries labelled "Total" or the like. In a long table the other id must be none that is in use."""
    if labels.integers is not None:
        return np.zeros(len(labels), np.bool_)
    short = labels.texts[labels.texts.str.match(r"(?i)(grand.?|sub.?)?(tot|sum|av|me|ges|.계|평균)")]
    is_total = labels.texts.isin([text for text in short if is_named(text, "total")]).to_numpy()
    if not is_total.any():
        return np.zeros(len(labels), np.bool_)
    if is_wide:
        return is_total[labels.codes]
    unused = others.blank | ((others.counts == 1) & ~np.isnan(others.numbers))
    return np.asarray((is_total & (labels.counts == 1))[labels.codes] & unused[others.codes])


def _own_name(column: Column, table: Table) -> Bools:
    """The rows that hold the column's name, as where files were pasted together with their headers."""
    name = table.written[table.columns.index(column)]
    return column.rows_where((column.texts == name).to_numpy() & bool(name))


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
            + (" If the ratings are words, replace them with numbers." if has_words else "")
        )
    if kept == 0:
        raise Unclear(f"{table.name} has no ratings: every row is blank or marked as not rated.")
    if entries.rows is None and (separator := table.form.separator):
        for column in (each for each in (entries.users, entries.items) if each.integers is None):
            runaway = column.texts.str.contains(f"(?s){re.escape(separator)}.*\n|\n.*{re.escape(separator)}")
            if len(lines := table.lines[column.rows_where(runaway.to_numpy())]):
                raise Unclear(f"A quote on line {lines[0]} is not closed, and swallows the rows below. Remove it.")


def _axis(kind: Kind, column: Column, kept: Bools | slice, decisions: Decisions) -> tuple[Axis, Ints]:
    codes = column.codes[kept]
    used = np.full(len(column.ids), len(codes) == len(column))
    if not used.all():
        used[codes] = True
    axis, places = Axis.encode(kind, column.ids[used])
    positions = np.zeros(len(used), np.int32)
    positions[used] = places
    if len(rounded := axis.ids[axis.ids.str.fullmatch(r"[0-9][.,][0-9]+[eE]\+[0-9]{2}")]):
        decisions.note(
            f"Some {kind} ids look rounded, such as {rounded[0]}, so different {kind}s may have become one. "
            "Export the ids as text."
        )
    return axis, codes if np.array_equal(positions, np.arange(len(used))) else positions[codes]


def _left_out(table: Table, entries: Entries, fates: Ints, places: Ints) -> pd.DataFrame:
    rows = places if entries.rows is None else entries.rows[places]
    shown = table.columns if entries.rows is None else filter(None, (entries.users, entries.items, entries.values))
    cells = [column.take(places).cells.fill_null("") for column in shown]
    frame = pd.DataFrame(
        {
            "file": table.files_of(rows),
            "line": table.lines[rows],
            "reason": pd.Index(REASONS, dtype="str")[fates[places]],
            "content": pd.Series(pc.binary_join_element_wise(*cells, ", "), dtype="str"),
        }
    )
    return frame if entries.rows is None else frame.take(np.argsort(rows, kind="stable")).reset_index(drop=True)
