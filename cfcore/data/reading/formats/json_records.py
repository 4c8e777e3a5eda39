"""Finding the rows of a table in decoded JSON, in any of the usual layouts."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from cfcore.data.reading.column import Column
from cfcore.data.reading.names import is_header, is_named, names_pairs

# A long table has few columns, so more than these suggest a matrix.
_LONG_INDEXED_COLUMNS = 4  # For a table that may have an index of ids.
_LONG_COLUMNS = 6  # For a table that is stored column by column.


def records_of(document: Any) -> Iterable[Any]:
    """Return the rows of a table that is stored in one JSON value."""
    if isinstance(document, list):
        return document
    if not document or not isinstance(document, dict):
        return []
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _records_of_split(document["columns"], document["data"], document.get("index") or [])
    if all(isinstance(value, dict) for value in document.values()):
        return _records_of_dicts(document)
    return _records_of_lists(document)


def _records_of_split(columns: list[Any], rows: list[Any], index: list[Any]) -> Iterable[Any]:
    """Return the rows of pandas' "split" form as dicts, from its `columns`, `data` and `index`.

    The index of a wide table holds ids. It becomes a first column without a name, as in pandas'
    CSV.
    """
    counts_up = index == [str(number) for number in range(len(index))]
    if not counts_up and not names_pairs(list(map(str, columns))):
        is_wide = len(columns) > _LONG_INDEXED_COLUMNS
        if is_wide or not str(index[0]).isdecimal():
            columns = ["", *columns]
            rows = [[label, *row] for label, row in zip(index, rows, strict=True)]
    return (dict(zip(columns, row, strict=False)) for row in rows)


def _records_of_lists(document: dict[str, Any]) -> Iterable[Any]:
    """Return the rows of a JSON object with lists as values.

    The object may wrap one list of rows, have a list for each column, or have one for each user.
    Any other object is a single row.
    """
    lists = [value for value in document.values() if isinstance(value, list)]
    tables = [rows for rows in lists if rows and isinstance(rows[0], dict | list)]
    key_sets = {frozenset(rows[0] if isinstance(rows[0], dict) else ()) for rows in tables}
    if len(tables) == 1 or len(key_sets) > 1:
        return max(tables, key=len)
    if len(lists) < len(document):
        return [document]
    if not tables and is_header(list(document)):
        rows = zip(*lists, strict=True)
        return (dict(zip(document, row, strict=True)) for row in rows)
    # The keys of several lists of one kind are the users, unless the rows name them.
    if any(is_named(key, "user") for key in chain(*key_sets)):
        return chain(*tables)
    return ({"user": user, "item": items} for user, items in document.items())


def _records_of_dicts(document: dict[str, dict[str, Any]]) -> Iterator[Any]:
    """Yield the rows of a JSON object whose values are all objects.

    It may be {column: {row: value}}, {row: {column: value}} or {user: {item: rating}}.
    """
    objects = list(document.values())
    if is_header(list(document)) or _are_columns(objects):
        for row in dict.fromkeys(chain(*objects)):
            yield {name: column.get(row) for name, column in document.items()}
    elif is_header(list(objects[0])):
        yield from objects
    else:
        for outer_key, ratings in document.items():
            for inner_key, rating in ratings.items():
                yield {"outer key": outer_key, "inner key": inner_key, "rating": rating}


def _are_columns(objects: list[dict[str, Any]]) -> bool:
    """Return whether some objects are the columns of a long table, keyed by the rows' numbers.

    Such columns are few, each has every row, and not all hold ratings.
    """
    rows = list(objects[0])
    if not len(objects) <= _LONG_COLUMNS < len(rows) or not "".join(rows).isdecimal():
        return False
    if any(list(each) != rows for each in objects):
        return False
    columns = [Column.of(map(str, each.values())) for each in objects]
    return not all(column.sample.fits_star_scale for column in columns)


def unnested(record: Any) -> Iterable[Any]:
    """Return a row for each item, if a record is a user with a list or with {item: rating}.

    Any other record is returned as the only row.
    """
    is_pair = isinstance(record, dict) and len(record) == 2
    if not is_pair or not any(is_named(key, "user") for key in record):
        return [record]
    other_key, user_key = sorted(record, key=lambda key: is_named(key, "user"))
    user = {user_key: record[user_key]}
    held = record[other_key]
    if isinstance(held, dict) and is_named(other_key, "rating"):
        return (user | {"item": item, "rating": rating} for item, rating in held.items())
    if isinstance(held, list):
        return (_row_of_entry(user, other_key, entry) for entry in held)
    return [record]


def _row_of_entry(user: dict[str, Any], key: str, entry: Any) -> Any:
    """Return the row for one entry of the list that a user's record has under `key`."""
    if isinstance(entry, list):
        return [*user.values(), *entry]
    if isinstance(entry, dict):
        return user | entry
    return user | {key: entry}
