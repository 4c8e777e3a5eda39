"""Turning a source, such as a folder or several uploads, into its table of ratings and the rest."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from cfcore.data.reading.formats.files import (
    Member,
    Source,
    as_input_errors,
    base_of,
    members_of,
    tables_in,
)
from cfcore.data.reading.formats.header import SIDE_FILES
from cfcore.data.reading.formats.typed import frame_table
from cfcore.data.reading.limits import check_size
from cfcore.data.reading.options import ALL_SHEETS, ENCODINGS, ReadOptions
from cfcore.data.reading.planning.joins import with_joins
from cfcore.data.reading.planning.records import with_records_as_rows
from cfcore.data.reading.planning.tables import is_called_ratings, ratings_among, stacked
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Join, UnclearError
from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

_SHARE_OF_THE_WORK = 0.4  # Opening the files takes about this share of a reading's time.


class Tables(NamedTuple):
    """The tables of a source.

    Attributes:
        ratings: The table of ratings, with its parts stacked and its partners joined.
        others: The tables that may describe users or items.
        joins: An account of each join.
    """

    ratings: Table
    others: list[Table]
    joins: list[Join]


def tables_of(source: Source, options: ReadOptions) -> Tables:
    """Open a source, and sort its tables into that of the ratings and the others."""
    if isinstance(source, pd.DataFrame):
        with as_input_errors("the DataFrame"):
            table = frame_table("DataFrame", source)
            return Tables(with_records_as_rows(table, options), [], [])
    members = members_of(source)
    wanted = [member for member in members if _may_hold_data(member)] or members
    if len(wanted) == 1:
        parts, others = ratings_among(tables_in(wanted[0], options), options)
    else:
        parts, others = ratings_among(_open_all(wanted, options), options)
        parts = _reread_with_options(parts, wanted, options)

    read_names = {table.name for table in parts + others}
    unread = tuple(sorted({member.name for member in members} - read_names))
    table = replace(stacked(parts, options), unread=unread)
    if options.sheet == ALL_SHEETS and table.sheets and ALL_SHEETS not in table.sheets:
        table = replace(table, form=replace(table.form, sheet=ALL_SHEETS))
        table = table.noting(f"Read the sheets {listed(str(part.form.sheet) for part in parts)}.")
    if len(members) > 1:
        note = f"Read the ratings from {listed(part.name for part in parts)}."
        table = table.noting(f"{note} Not read: {listed(unread)}." if unread else note)
    with as_input_errors(table.name):
        table = with_records_as_rows(table, options)
    return Tables(*with_joins(table, others, options))


def _may_hold_data(member: Member) -> bool:
    """Return whether a file is neither empty nor known to hold something else, as tags are."""
    return bool(member.size) and not SIDE_FILES.fullmatch(base_of(member.name))


def _open_all(members: list[Member], options: ReadOptions) -> list[Table]:
    """Return the tables of all the files, read without the options that describe the ratings.

    A file that cannot be read is an error, since it may be part of the ratings. It is passed over
    only if other files are called ratings, and it is not.
    """
    check_size("the data", sum(member.size for member in members))
    has_named_ratings = any(is_called_ratings(member.name) for member in members)
    tables: list[Table] = []
    for index, member in enumerate(members):
        checkpoint(f"Reading {member.name}", _SHARE_OF_THE_WORK * index / len(members))
        try:
            tables += side_tables(member, options)
        except InputError:
            if is_called_ratings(member.name) or not has_named_ratings:
                raise
    return tables


def _reread_with_options(
    parts: list[Table], members: list[Member], options: ReadOptions
) -> list[Table]:
    """Read the ratings' files again, if options set their header, encoding, separator or layout."""
    if {options.header, options.encoding, options.separator, options.layout} == {None}:
        return parts
    wanted = {(part.name, part.form.sheet) for part in parts}
    names = {name for name, _ in wanted}
    again: list[Table] = []
    for member in members:
        if member.name in names:
            tables = tables_in(member, options)
            again += [table for table in tables if (table.name, table.form.sheet) in wanted]
    return again


def side_tables(member: Member, options: ReadOptions) -> list[Table]:
    """Read the tables of a file that may not be the ratings, with its form worked out afresh.

    The options describe the ratings, so most are ignored. Their sheet is used. Their encoding is
    used if it is one that detection does not know, or if detection fails.
    """
    encoding = None if options.encoding in ENCODINGS else options.encoding
    with suppress(UnclearError):
        return tables_in(member, ReadOptions(sheet=options.sheet), legacy_encoding=encoding)
    return tables_in(member, ReadOptions(encoding=options.encoding))
