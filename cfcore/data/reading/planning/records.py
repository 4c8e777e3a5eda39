"""Deciding which lists of records, such as the lines of an order, become rows of their own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.cell_lists import take_if_it_fits
from cfcore.data.reading.cells import lengths_of
from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.objects import FIELD_MARK
from cfcore.data.reading.formats.record_lists import fields_of_text, holds_written_records
from cfcore.data.reading.limits import check_shape
from cfcore.data.reading.names import is_named, plain
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.planning.id_columns import possible_ids
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import UnclearError
from cfcore.runtime.arrays import Ints, starts_of

# These field names mean nothing alone, so they get their list's name too, as in "item id".
_BARE_FIELDS = "id", "name", "title", "code", "number"
_KINDS_OF_IDS = {"item": ("item", "title"), "user": ("user",)}


def with_records_as_rows(table: Table, options: ReadOptions) -> Table:
    """Return the table with a row for each record of the nested list that has its items or users.

    An order with "items": [{"sku": "A"}, {"sku": "B"}] becomes two rows with a column "sku". Other
    lists of records, such as the images of a review, are left out. If another list or column could
    hold the ids as well, an `UnclearError` asks.
    """
    if options.item_lists is False:
        return table
    table = _with_text_records_decoded(table)
    lists: dict[str, list[Column]] = {}
    outer = []
    for column in table.columns:
        list_name, mark, _ = column.name.partition(FIELD_MARK)
        if mark:
            lists.setdefault(list_name, []).append(column)
        else:
            outer.append(column)
    if not lists:
        return table
    # Rows whose list is empty leave a column of the list's own name.
    outer = [each for each in outer if not (each.name in lists and each.sample.is_empty)]
    chosen = _list_of_ids(lists, outer, options)
    left_out = listed(name for name in lists if name != chosen)
    if left_out:
        table = table.noting(f"Left out the lists of records in: {left_out}.")
    if chosen is None:
        return table.with_columns(outer)
    names = [_name_of_field(field, outer, options) for field in lists[chosen]]
    table = _with_a_row_per_record(table, outer, lists[chosen], names)
    return table.noting(f"Each record in '{chosen}' is one row.")


def _with_text_records_decoded(table: Table) -> Table:
    """Return the table with each column of records in text, such as JSON, split into its fields.

    Decoding is slow, so it is done only if the other columns do not name both users and items.
    """
    ids = table.named("user")[:1] + table.named("item")[:1]
    if len(ids) == 2 and not any(holds_written_records(each.whole) for each in ids):
        return table
    written = [each.whole for each in table.samples if holds_written_records(each.whole)]
    if not written:
        return table
    columns = []
    for column in table.columns:
        fields = fields_of_text(table.name, column) if column in written else []
        if column in written and not fields and column.is_named("item"):
            raise UnclearError(
                f"The cells of '{column.label}' hold records that cannot be read. "
                "Save them as JSON."
            )
        columns += fields or [column]
    return table.with_columns(columns)


def _list_of_ids(
    lists: dict[str, list[Column]], outer: Sequence[Column], options: ReadOptions
) -> str | None:
    """Return the name of the list of records that holds the items or the users, or None.

    `lists` maps each list to the columns of its fields, such as "items" to "items[].sku". `outer`
    has the columns outside any list. An `UnclearError` asks if there are several candidates.
    """
    for name, fields in lists.items():
        if any(field.name in (options.item, options.user) for field in fields):
            return name
    outer_labels = [column.label for column in outer]
    for role, kinds in _KINDS_OF_IDS.items():
        wanted = getattr(options, role)
        is_named_outside = any(column.is_named(role) for column in outer)
        if wanted in outer_labels or (is_named_outside and not wanted):
            continue
        holders: dict[str, str] = {}
        for name, fields in lists.items():
            for field in fields:
                new_name = _name_of_field(field, outer, options)
                if new_name == wanted or (is_named(new_name, *kinds) and not wanted):
                    holders.setdefault(name, field.name)
        if len(holders) > 1:
            message = f"Several lists of records could hold the {role}s: {listed(holders)}."
            raise UnclearError(message, role, {field: name for name, field in holders.items()})
        if holders:
            name, field_name = holders.popitem()
            if not wanted and (rivals := _outer_rivals(role, lists[name], outer)):
                message = f"Both the records in '{name}' and '{rivals[0]}' could hold the {role}s."
                choices = {label: label for label in rivals} | {field_name: name}
                raise UnclearError(message, role, choices)
            return name
    if options.item in outer_labels or any(each.is_named("item", "title") for each in outer):
        return None
    return _list_of_unnamed_items(lists, outer)


def _outer_rivals(role: str, fields: Sequence[Column], outer: Sequence[Column]) -> list[str]:
    """Return the labels of the `outer` columns that could hold a role instead of a list's fields.

    A title such as "track_name" could be the item. And if the rating stands outside the records, so
    may its ids, which makes any possible id column there a rival.
    """
    if role == "item" and (titles := [each for each in outer if each.is_named("item title")]):
        return [column.label for column in titles]
    are_records_rated = any(
        is_named(each.name.partition(FIELD_MARK)[2], "rating") for each in fields
    )
    if are_records_rated or not any(column.is_named("rating") for column in outer):
        return []
    ids = possible_ids([column.sample for column in outer])
    return [each.label for each in ids if not each.is_named("user", "item", "order", "time")]


def _list_of_unnamed_items(lists: dict[str, list[Column]], outer: Sequence[Column]) -> str | None:
    """Return the name of the largest list that may hold the items, when no field is named so.

    If an `outer` column could hold the items too, only lists with a field named as an id qualify.
    """
    rivals = possible_ids([column.sample for column in outer])
    has_rival = any(not column.is_named("order", "time") for column in rivals)
    likely = [
        name
        for name, fields in lists.items()
        if not has_rival or any(field.is_named("id") for field in fields)
    ]
    return max(likely, key=lambda name: lists[name][0].cells.nbytes, default=None)


def _name_of_field(field: Column, outer: Sequence[Column], options: ReadOptions) -> str:
    """Return the name of a field's column: "sku" for "items[].sku", and "item id" for "items[].id".

    The list's name stays where it is needed to tell the field from the `outer` columns. A field
    that an option names in full keeps its name.
    """
    if field.name in (options.item, options.user):
        return field.name
    list_name, _, name = field.name.partition(FIELD_MARK)
    if plain(name) in (*_BARE_FIELDS, *(plain(column.name) for column in outer)):
        return f"{list_name.rpartition('.')[2].removesuffix('s')} {name}"
    return name


def _with_a_row_per_record(
    table: Table, outer: Sequence[Column], fields: Sequence[Column], names: Sequence[str]
) -> Table:
    """Return a table of the `outer` columns, repeated for each record, and of the records' fields.

    An empty list leaves one row with blank fields, so that the report has every row.
    """
    row_counts = np.ones(len(table), np.int64)
    for field in fields:
        if field.arrays is not None:
            row_counts = np.maximum(row_counts, lengths_of(field.arrays))
    check_shape(table.name, int(row_counts.sum()), len(outer) + len(fields))
    rows = np.repeat(np.arange(len(table)), row_counts)
    places = np.arange(len(rows)) - starts_of(row_counts)[rows]
    columns = [take_if_it_fits(column, rows, table.name) for column in outer]
    for field, name in zip(fields, names, strict=True):
        if field.arrays is not None:
            columns.append(Column(_entries_at(field.arrays, rows, places), name))
    return table.take(rows, []).with_columns(columns)


def _entries_at(arrays: Any, rows: Ints, places: Ints) -> Any:
    """Return the entry at each of the `places` in the Arrow lists of these `rows`, or a blank."""
    lengths = lengths_of(arrays)
    indices = pa.array(starts_of(lengths)[rows] + places, mask=places >= lengths[rows])
    return pc.list_flatten(arrays).take(indices).fill_null("")
