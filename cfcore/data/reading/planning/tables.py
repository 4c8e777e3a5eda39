"""Deciding which of several tables hold the ratings, and stacking those into one."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import NamedTuple

from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.files import base_of
from cfcore.data.reading.limits import check_shape
from cfcore.data.reading.names import names_pairs, plain
from cfcore.data.reading.options import ALL_SHEETS, LIST_LAYOUTS, NONE, ReadOptions
from cfcore.data.reading.planning.columns import HANDFUL
from cfcore.data.reading.planning.joins import has_users_in, lines_and_orders
from cfcore.data.reading.planning.pooling import is_profile, pooled
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import UnclearError
from cfcore.errors import InputError

_RATINGS = (
    r"(.*[-_ ])?ratings?([\W_](?!.*(titles|items|users)).*)?|u\.data|user_artists\.dat|.*\.inter"
)
_SUBSET = (
    r"(.*[-_. ])?(train|base|test|probe|valid|validation|qualifying|small|sample"
    r"|returns|refunds|cancellations)\b.*"
)
_DISTINCT_KEYS = 0.6  # In a catalogue, more than this share of the rows has an id of its own.


class _Evidence(NamedTuple):
    """The signs that a table holds the ratings. An earlier field outweighs all later ones.

    Attributes:
        has_rows: Whether it has any row.
        names_pairs: Whether its header names both users and items.
        has_partner: Whether it has the items of orders whose users are in another table.
        is_no_catalogue: Whether it is unlike a list of things with their titles.
        is_whole: Whether its name lacks a word for a subset, such as "train".
        names_values: Whether its header names ratings or counts.
        has_stars: Whether it has a column of small numbers that vary.
    """

    has_rows: bool
    names_pairs: bool
    has_partner: bool
    is_no_catalogue: bool
    is_whole: bool
    names_values: bool
    has_stars: bool


def is_called_ratings(name: str) -> bool:
    """Return whether a file or a sheet has a usual name for ratings, such as ratings.csv."""
    return bool(re.fullmatch(_RATINGS, base_of(name)))


def _is_subset(table: Table) -> bool:
    """Return whether a table's name says that it is a part of some data: train, sample, returns."""
    return bool(re.fullmatch(_SUBSET, base_of(table.form.sheet or table.name)))


def _is_catalogue(table: Table) -> bool:
    """Return whether most rows have an id of their own with some text, as in a catalogue."""
    key = next(iter(table.named("item", "user", "row number")), table.samples[0])
    has_text = any(column.is_words for column in table.samples if column is not key)
    return len(table) > 1 and key.distinct_share > _DISTINCT_KEYS and has_text


def _evidence(table: Table, has_partner: bool, holds_orders: bool) -> _Evidence:
    """Return the signs that a table holds the ratings.

    `has_partner` says that it holds order lines whose users are in another table. `holds_orders`
    says that it is such an other table.
    """
    has_pairs = names_pairs(table.names) and not holds_orders
    has_stars = any(column.fits_star_scale and column.distinct > 1 for column in table.samples[1:])
    return _Evidence(
        has_rows=len(table) > 0,
        names_pairs=has_pairs,
        has_partner=has_partner and not has_pairs,
        is_no_catalogue=has_pairs or has_partner or not _is_catalogue(table),
        is_whole=not _is_subset(table),
        names_values=bool(table.named("rating", "count")),
        has_stars=has_stars,
    )


def ratings_among(tables: Sequence[Table], options: ReadOptions) -> tuple[list[Table], list[Table]]:
    """Return the tables that hold the ratings, and those that may hold orders or details.

    The tables' content decides, and their file names break ties. An `InputError` is raised if two
    files with different columns could both hold the ratings.
    """
    if len(tables) == 1 and not options.sheet:
        return list(tables), []
    lines, orders = lines_and_orders([] if options.join == NONE else tables)
    evidence = {table: _evidence(table, table in lines, table in orders) for table in tables}

    def merit(table: Table) -> tuple[object, ...]:
        """Return what a table is ranked by. Among equals, its name and then its size decide."""
        return evidence[table], is_called_ratings(table.form.sheet or table.name), len(table)

    best = _best_sheet(max(tables, key=merit), evidence, options.sheet)
    if is_profile(best) and not best.sheets[1:]:
        return list(filter(is_profile, tables)), []
    parts = [table for table in tables if table is best or _is_part(table, best, options)]
    unlike = [
        table for table in tables if table not in parts and _aligned_columns(best, table) is None
    ]
    for rival in unlike:
        is_as_likely = is_called_ratings(rival.name) or not is_called_ratings(best.name)
        is_other_file = rival.name != best.name and not _is_subset(rival)
        is_rival = evidence[rival].names_pairs or (
            evidence[rival].has_partner and evidence[best].has_partner
        )
        if is_rival and is_as_likely and is_other_file:
            raise InputError(
                f"{best.name} and {rival.name} have different columns. "
                "Give the one with the ratings."
            )
    others = [table for table in unlike if not evidence[table].names_pairs]
    return parts, _with_orders_stacked(best, others, options)


def _with_orders_stacked(lines: Table, others: list[Table], options: ReadOptions) -> list[Table]:
    """Return `others`, with the tables of orders for `lines` stacked if their columns match."""
    orders = [table for table in others if has_users_in(lines, table)]
    parts = [table for table in orders if _aligned_columns(orders[0], table) is not None]
    if len(parts) < 2:
        return others
    return [stacked(parts, options), *(table for table in others if table not in parts)]


def _best_sheet(best: Table, evidence: dict[Table, _Evidence], wanted: str | None) -> Table:
    """Return the `wanted` sheet from the workbook of the `best` table, or else `best` itself.

    An `UnclearError` is raised if that sheet is missing, or if none is wanted and several are
    equally likely to hold the ratings.
    """
    sheets = {
        table.form.sheet: table
        for table in evidence
        if table.name == best.name and table.form.sheet
    }
    choices = {name: name for name in sheets}
    if sum(_aligned_columns(best, table) is not None for table in sheets.values()) > 1:
        choices.setdefault(ALL_SHEETS, "All that have the same columns")
    if wanted and sheets and wanted not in (*sheets, ALL_SHEETS):
        raise UnclearError(f"{best.name} has no sheet '{wanted}'.", "sheet", choices)
    # Stars are too weak a sign to choose a sheet by.
    alike = {evidence[best]._replace(has_stars=has_stars) for has_stars in (True, False)}
    if not wanted and sum(evidence[table] in alike for table in sheets.values()) > 1:
        message = f"{best.name} has several sheets that could hold the ratings."
        raise UnclearError(message, "sheet", choices)
    return sheets.get(wanted or "", best)


def _is_part(table: Table, best: Table, options: ReadOptions) -> bool:
    """Return whether a table holds further rows of the same ratings as the table `best`."""
    is_other_sheet = table.name == best.name and bool(best.sheets)
    wants_all_sheets = options.sheet == ALL_SHEETS and ALL_SHEETS not in best.sheets
    if is_other_sheet and not wants_all_sheets:
        return False
    if _is_subset(table) and not _is_subset(best):
        return False
    if options.layout in LIST_LAYOUTS:
        return table.has_header == best.has_header and _is_catalogue(table) == _is_catalogue(best)
    columns = _aligned_columns(best, table)
    if columns is None:
        return False
    # A viewing history with 1 in every row would overwrite the stars that `best` has there.
    for sample, column in zip(best.samples[1:], columns[1:], strict=False):
        is_stars = sample.holds_stars and sample.distinct > 2
        is_all_ones = len(column) > HANDFUL and len(column.rows_with("1")) == len(column)
        if is_stars and is_all_ones and not sample.is_named("user", "item"):
            return False
    return True


def _aligned_columns(first: Table, table: Table) -> list[Column] | None:
    """Return the columns of `table` in the order of those of `first`, or None if they differ.

    Columns are matched by name or, without a header, by whether they hold numbers.
    """
    if len(table.columns) != len(first.columns):
        return None
    if table.has_header and not first.has_header:
        return None
    if not table.has_header:
        pairs = zip(table.samples, first.samples, strict=True)
        is_alike = all(one.is_numeric == other.is_numeric for one, other in pairs)
        return list(table.columns) if is_alike else None
    names = list(map(plain, table.names))
    wanted = list(map(plain, first.names))
    if names == wanted:
        return list(table.columns)
    if sorted(set(names)) == sorted(wanted):
        return [table.columns[names.index(name)] for name in wanted]
    return None


def _named_after_sheet(table: Table) -> Table:
    """Return the table under a name like "data.xlsx (2024)", so reports tell sheets apart."""
    if table.form.sheet is None:
        return table
    return replace(table, files=[(f"{table.name} ({table.form.sheet})", len(table))])


def stacked(parts: Sequence[Table], options: ReadOptions) -> Table:
    """Stack the parts of the ratings into one table. If they are profiles, each becomes a user."""
    first = max(parts, key=lambda part: part.has_header)
    if len(parts) == 1:
        return first
    check_shape("the data", sum(map(len, parts)), len(first.columns))
    if len({part.form.sheet for part in parts if part.name == first.name}) > 1:
        parts = [_named_after_sheet(part) for part in parts]
    if all(map(is_profile, parts)) and options.user not in first.names:
        return pooled(parts)
    aligned = [
        part.with_columns(_aligned_columns(first, part) or part.columns, first.names)
        for part in parts
    ]
    # Only the options that all parts share are kept. A separator that differs stays unset, so that
    # it is detected for each file when the data is read again.
    shared_form = {}
    for option in fields(ReadOptions):
        values = {getattr(part.form, option.name) for part in parts}
        if len(values) == 1:
            shared_form[option.name] = values.pop()
    table = Table.stacked(aligned)
    return replace(table, form=ReadOptions(**shared_form), header_is_open=first.header_is_open)
