"""Joining order lines to the table of orders, which has the customer and the date.

Here "lines" is the table with the items, such as order_items.csv. Its "partner" is the table that
is joined to it, such as orders.csv.
"""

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
from cfcore.data.reading.planning.columns import ROLE_NAMES, is_permanent_id
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Join, UnclearError
from cfcore.runtime.arrays import Ints, are_among

_NO_PARTNER = -1
_OWN_KEYS = "id", "no", "nr", "number"  # What a table of orders may call the number of an order.
# Columns of different names are one key if each has at least this share of the other's values.
_SHARED_VALUES = 0.5
_EXAMPLE_KEYS = 3  # A message shows this many values of a key.


class _Key(NamedTuple):
    """A join key: a column of the `lines`, and the column of the `partner` that it refers to.

    `is_by_values` says that the two were matched by their values, and not by their names.
    """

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
    items_are_counts = all(column.fits_star_scale for column in table.named("item"))
    return bool(table.named("user")) and items_are_counts


def with_joins(
    lines: Table, others: Sequence[Table], options: ReadOptions
) -> tuple[Table, list[Table], list[Join]]:
    """Join to `lines` those of the `others` that supply its users, times or order statuses.

    Returns:
        The table, the others that were not joined, and an account of each join.
    """
    rest = list(others)
    joins = []
    while options.join != NONE:
        found = next(_tables_to_join(lines, rest, options), None)
        if found is None:
            break
        partner, keys = found
        if not options.join:
            _check_key_is_no_accident(lines, partner, keys[0])
        lines, join = _joined(lines, partner, keys, options)
        rest.remove(partner)
        joins.append(join)
    if joins and not options.user:
        _check_permanent_ids(lines, rest)
    return lines, rest, joins


def _tables_to_join(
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
    # The orders have a time that the lines lack, or a status such as "cancelled".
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
    """Return the keys that could join two tables by order number, those unique in `other` first.

    The two columns of a key have the same name, or are named like "order_id" and "id".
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
    """Return a key for the column of `lines` whose values match the ids of `orders`, as a list.

    The list is empty unless exactly one column matches. A column that never repeats is passed over,
    since it only numbers the lines.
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
    """Raise an `UnclearError` if a key was matched only by its values, and those include 1.

    Any two things that are numbered from 1, such as orders and shelves, have the same values.
    """
    if key.is_by_values and (key.partner.whole.numbers == 1).any():
        message = (
            f"'{key.lines.label}' of {_table_name(lines)} has the numbers of "
            f"'{key.partner.label}' of {_table_name(partner)}, which may be chance. "
            "Does it refer to those rows?"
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
    """Left-join the `partner` to the `lines`, and return the result with a record of the join.

    If the best key is not unique in the partner, all the `keys` are used together, as with a shop
    number and an order number that is unique only within its shop.
    """
    best = keys[0].partner.whole
    if best.distinct == len(best):
        keys = keys[:1]
    line_key = _composite_key([key.lines.whole for key in keys])
    partner_key = _composite_key([key.partner.whole for key in keys])
    key_columns = [key.partner.whole for key in keys]
    added = [column for column in partner.columns if column not in key_columns]
    check_shape(lines.name, len(lines), len(added))

    row_of_value = _row_of_each_value(partner, partner_key, options)
    values = _indices_in(line_key, partner_key)
    value_indices = values.fill_null(_NO_PARTNER).to_numpy()
    is_known = (value_indices != _NO_PARTNER) & ~line_key.like("")
    if not is_known.any():
        raise UnclearError(
            f"No '{line_key.label}' of {_table_name(lines)} is in {_table_name(partner)}. "
            f"They have values such as {listed(line_key.ids[:_EXAMPLE_KEYS])}, "
            f"and {listed(partner_key.ids[:_EXAMPLE_KEYS])}.",
            "join",
            {NONE: "Do not join them"},
        )
    rows = np.where(is_known, row_of_value[value_indices], _NO_PARTNER)[line_key.codes]
    indices = pa.array(rows, mask=rows == _NO_PARTNER)
    columns = [_taken(column, indices) for column in added]
    matched_count = int(np.count_nonzero(np.bincount(value_indices[is_known])))
    join = Join(
        lines=_table_name(lines),
        partner=_table_name(partner),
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


def _table_name(table: Table) -> str:
    """Return what a message calls a table: its sheet, if its workbook has several, or its file."""
    return f"the sheet '{table.form.sheet}'" if table.sheets[1:] else table.name


def _composite_key(columns: list[Column]) -> Column:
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
    if not len(further_rows):
        return first_rows
    their_first_rows = first_rows[key.codes[further_rows]]
    for column in partner.columns:
        differing = further_rows[column.codes[further_rows] != column.codes[their_first_rows]]
        if len(differing):
            example = key.ids[key.codes[differing[0]]]
            message = (
                f"In {_table_name(partner)}, the '{key.label}' {example} has several rows, "
                f"which differ in '{column.label}'. A join would multiply its lines. "
                "Which row counts?"
            )
            choices = {"first": "The first row", "last": "The last row", NONE: "Do not join them"}
            raise UnclearError(message, "join", choices)
    return first_rows


def _check_permanent_ids(lines: Table, others: Sequence[Table]) -> None:
    """Raise an `UnclearError` if a table of users shows that several user ids are one person.

    The sign is a second id, such as customer_unique_id, with fewer distinct values.
    """
    for other in others:
        for key in _user_keys(lines, other):
            for column in other.samples:
                if is_permanent_id(column, key.partner):
                    labels = column.label, key.lines.label
                    message = (
                        f"In {_table_name(other)}, several of '{key.lines.label}' share one "
                        f"'{column.label}'. Which of the two are the users?"
                    )
                    raise UnclearError(message, "user", {label: label for label in labels})
