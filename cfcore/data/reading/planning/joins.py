"""Joining the lines of orders to the table of those orders, which has the customer and the date."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.limits import check_shape
from cfcore.data.reading.names import plain
from cfcore.data.reading.options import NONE, ReadOptions
from cfcore.data.reading.planning.columns import ROLE_NAMES, is_lasting_id
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Join, UnclearError
from cfcore.runtime.arrays import Ints, are_among

_NO_PARTNER = -1
_OWN_KEYS = "id", "no", "nr", "number"  # What a table of orders may call the number of an order.
# Columns of different names are one key if each has at least this share of the other's values.
_SHARED_VALUES = 0.5


class _Key(NamedTuple):
    """A column of the `lines`, and the column of their `partner` table that it refers to."""

    lines: Sample
    partner: Sample
    is_by_values: bool = False


def has_users_in(lines: Table, other: Table) -> bool:
    """Return whether a table has items, and a key that leads to their users in an `other` table."""
    return _has_only_items(lines) and _has_only_users(other) and bool(_keys_to_users(lines, other))


def lines_and_orders(tables: Sequence[Table]) -> tuple[set[Table], set[Table]]:
    """Return the tables whose users are in another of them, and those that have such users."""
    with_items = list(filter(_has_only_items, tables))
    with_users = list(filter(_has_only_users, tables))
    pairs = [pair for pair in product(with_items, with_users) if _keys_to_users(*pair)]
    return {lines for lines, _ in pairs}, {orders for _, orders in pairs}


def _has_only_items(table: Table) -> bool:
    """Return whether a table names items and no users, as the lines of orders do."""
    return bool(table.named("item", "item title")) and not table.named("user")


def _has_only_users(table: Table) -> bool:
    """Return whether a table names users and no items, as one of orders does."""
    # Small numbers under a name such as "items" count the lines of an order.
    return bool(table.named("user")) and all(column.is_scale for column in table.named("item"))


def with_joins(
    lines: Table, others: Sequence[Table], options: ReadOptions
) -> tuple[Table, list[Table], list[Join]]:
    """Add to a table of ratings the columns of those `others` that have its users or its times.

    Returns:
        The table, the others that were not joined, and an account of each join.
    """
    rest = list(others)
    joins = []
    while options.join != NONE and (found := next(_partners(lines, rest, options), None)):
        partner, keys = found
        if not options.join:
            _check_key_is_no_accident(lines, partner, keys[0])
        lines, join = _joined(lines, partner, keys, options)
        rest.remove(partner)
        joins.append(join)
    if joins and not options.user:
        _check_lasting_ids(lines, rest)
    return lines, rest, joins


def _partners(
    lines: Table, others: Sequence[Table], options: ReadOptions
) -> Iterator[tuple[Table, list[_Key]]]:
    """Yield each table that is worth joining to the lines, with its keys, the best first."""
    # The orders have the users.
    for other in others:
        if has_users_in(lines, other):
            yield other, _keys_to_users(lines, other)
    # An option names a column that only another table has.
    named = [name for name in (options.user, options.time) if name not in (None, NONE)]
    wanted = {str(name).lower() for name in named} - _labels(lines)
    for other in others:
        keys = _order_keys(lines, other) or _user_keys(lines, other)
        if keys and wanted & _labels(other):
            yield other, keys
    # The orders have a time that the lines lack, or a status that may undo them.
    is_undated = not (options.time or lines.named("time"))
    for other in others:
        keys = [key for key in _order_keys(lines, other) if key.lines.is_named("order")]
        adds_meaning = (is_undated and other.named("time")) or other.named("status", "return")
        if keys and adds_meaning and keys[0].partner.is_unique:
            yield other, keys


def _labels(table: Table) -> set[str]:
    """Return the labels of a table's columns in lower case."""
    return {label.lower() for label in table.labels}


def _order_keys(lines: Table, other: Table) -> list[_Key]:
    """Return the pairs of columns of two tables that could number orders, the best first.

    Both have one name, or each has a name for the number of an order.
    """
    by_name = {plain(column.name): column for column in other.samples}
    own_keys = [*other.named("order"), *(by_name[name] for name in _OWN_KEYS if name in by_name)]
    keys = []
    for column in dict.fromkeys([*lines.named("order"), *lines.samples]):
        name = plain(column.name)
        if name in ("", *_OWN_KEYS) or column.is_named(*ROLE_NAMES, "time", "measure"):
            continue
        namesake = by_name.get(name)
        if namesake and (namesake.is_unique or column.is_named("order", "id")):
            keys.append(_Key(column, namesake))
        elif own_keys and column.is_named("order"):
            keys.append(_Key(column, own_keys[0]))
    return sorted(keys, key=lambda key: not key.partner.is_unique)


def _keys_to_users(lines: Table, orders: Table) -> list[_Key]:
    """Return the keys from lines without users to a table that has some, by name or by values."""
    return _order_keys(lines, orders) or _keys_by_values(lines, orders)


def _keys_by_values(lines: Table, orders: Table) -> list[_Key]:
    """Return the column of the lines that has the values of the orders' own id, whatever its name.

    The list is empty unless exactly one column does. A column that never repeats numbers the lines.
    """
    own_ids = [each for each in orders.named("order", "id") if not each.is_named(*ROLE_NAMES)]
    own_id = next((column for column in own_ids if column.is_unique), None)
    if own_id is None:
        return []
    keys = []
    for column in lines.samples:
        if column.is_unique or column.is_named(*ROLE_NAMES, "time", "measure"):
            continue
        found_count = are_among(own_id.whole.ids, column.ids).sum()
        are_known = found_count >= _SHARED_VALUES * column.distinct
        if are_known and column.whole.distinct >= _SHARED_VALUES * len(orders):
            keys.append(_Key(column, own_id, is_by_values=True))
    return keys if len(keys) == 1 else []


def _check_key_is_no_accident(lines: Table, partner: Table, key: _Key) -> None:
    """Raise an `UnclearError` if only its values speak for a key, and they are serial numbers.

    Any two things that are numbered from 1, such as orders and shelves, have the same values.
    """
    if key.is_by_values and (key.partner.whole.numbers == 1).any():
        message = (
            f"'{key.lines.label}' of {_title(lines)} has the numbers of '{key.partner.label}' of "
            f"{_title(partner)}, which may be chance. Does it refer to those rows?"
        )
        # The key has one row for each value, so "first" only confirms the join.
        raise UnclearError(message, "join", {"first": "Join them", NONE: "Do not join them"})


def _user_keys(lines: Table, other: Table) -> list[_Key]:
    """Return the column of users that two tables share, as a list of one key or of none."""
    by_name = {plain(column.name): column for column in other.samples}
    shared = [column for column in lines.named("user") if plain(column.name) in by_name]
    return [_Key(column, by_name[plain(column.name)]) for column in shared[:1]]


def _joined(
    lines: Table, partner: Table, keys: list[_Key], options: ReadOptions
) -> tuple[Table, Join]:
    """Return the lines with the columns of each one's row in the `partner`, and an account of it.

    Where the best key has several rows for a value, all the keys are used together, as a shop's
    number and its own numbers of orders are.
    """
    best = keys[0].partner.whole
    if best.distinct == len(best):
        keys = keys[:1]
    line_key = _as_one([key.lines.whole for key in keys])
    partner_key = _as_one([key.partner.whole for key in keys])
    key_columns = [key.partner.whole for key in keys]
    added = [column for column in partner.columns if column not in key_columns]
    check_shape(lines.name, len(lines), len(added))

    row_of_value = _row_of_each_value(partner, partner_key, options)
    values = _indices_in(line_key, partner_key)
    value_indices = values.fill_null(_NO_PARTNER).to_numpy()
    is_known = (value_indices != _NO_PARTNER) & ~line_key.like("")
    if not is_known.any():
        raise UnclearError(
            f"No '{line_key.label}' of {_title(lines)} is in {_title(partner)}. They have values "
            f"such as {listed(line_key.ids[:3])}, and {listed(partner_key.ids[:3])}.",
            "join",
            {NONE: "Do not join them"},
        )
    rows = np.where(is_known, row_of_value[value_indices], _NO_PARTNER)[line_key.codes]
    indices = pa.array(rows, mask=rows == _NO_PARTNER)
    columns = [_taken(column, indices) for column in added]
    matched_count = int(np.count_nonzero(np.bincount(value_indices[is_known])))
    join = Join(
        lines=_title(lines),
        partner=_title(partner),
        keys=tuple(key.lines.label for key in keys),
        lone_lines=np.flatnonzero(rows == _NO_PARTNER),
        lone_partner_count=partner_key.distinct - matched_count,
    )
    return lines.with_columns([*lines.columns, *columns]).noting(*partner.notes), join


def _indices_in(line_key: Column, partner_key: Column) -> pa.Array:
    """Return the index of each distinct key of the lines among those of the partner, or null.

    A spreadsheet saves 001001 as 1001, so leading zeros count only where they tell the partner's
    keys apart.
    """
    sides = pa.array(line_key.ids), pa.array(partner_key.ids)
    indices = pc.index_in(*sides)
    is_padded = any(pc.any(pc.starts_with(ids, "0")).as_py() for ids in sides)
    if not (indices.null_count and is_padded):
        return indices
    line_ids, partner_ids = (
        pc.replace_substring_regex(ids, r"^0+([0-9]+)$", r"\1") for ids in sides
    )
    are_distinct = len(pc.unique(partner_ids)) == len(partner_ids)
    return pc.index_in(line_ids, partner_ids) if are_distinct else indices


def _title(table: Table) -> str:
    """Return what a message calls a table: its sheet, if its workbook has several, or its file."""
    return f"the sheet '{table.form.sheet}'" if table.sheets[1:] else table.name


def _as_one(columns: list[Column]) -> Column:
    """Return one column whose values differ wherever those of any of the `columns` do."""
    return columns[0] if len(columns) == 1 else Column.joined(columns, " / ")


def _taken(column: Column, rows: pa.Array) -> Column:
    """Return a column's cells at the given rows. Where a row is null, the cell is empty."""
    cells = column.cells.take(rows)
    return Column(cells.fill_null("") if cells.type == pa.string() else cells, column.name)


def _row_of_each_value(partner: Table, key: Column, options: ReadOptions) -> Ints:
    """Return, for each distinct value of the partner's `key`, the row to join.

    An `UnclearError` asks which to take if a value has rows that differ, since joining them all
    would multiply the lines.
    """
    rows = np.arange(len(key))
    first_rows = np.full(key.distinct, len(key))
    last_rows = np.zeros(key.distinct, int)
    np.minimum.at(first_rows, key.codes, rows)
    np.maximum.at(last_rows, key.codes, rows)
    if options.join:
        return last_rows if options.join == "last" else first_rows
    further_rows = np.flatnonzero((rows != first_rows[key.codes]) & ~key.like("")[key.codes])
    twins = first_rows[key.codes[further_rows]]
    for column in partner.columns if len(further_rows) else []:
        differing = further_rows[column.codes[further_rows] != column.codes[twins]]
        if len(differing):
            example = key.ids[key.codes[differing[0]]]
            message = (
                f"In {_title(partner)}, the '{key.label}' {example} has several rows, which differ "
                f"in '{column.label}'. A join would multiply its lines. Which row counts?"
            )
            choices = {"first": "The first row", "last": "The last row", NONE: "Do not join them"}
            raise UnclearError(message, "join", choices)
    return first_rows


def _check_lasting_ids(lines: Table, others: Sequence[Table]) -> None:
    """Raise an `UnclearError` if a table of users has a second id that makes several one."""
    for other in others:
        for key in _user_keys(lines, other):
            for column in other.samples:
                if is_lasting_id(column, key.partner):
                    labels = column.label, key.lines.label
                    message = (
                        f"In {_title(other)}, several of '{labels[1]}' share one '{labels[0]}'. "
                        "Which of the two are the users?"
                    )
                    raise UnclearError(message, "user", {label: label for label in labels})
