"""The steps of reading, in their order, for ratings and for a test file."""

from contextlib import suppress
from dataclasses import replace
from functools import reduce

import pandas as pd

from cfcore.data.reading.build import (
    REASONS,
    Plan,
    build,
    entries_of,
    row_statuses,
    with_value_statuses,
)
from cfcore.data.reading.formats.files import (
    Files,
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
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.planning.checks import check_outcome, plan_rows
from cfcore.data.reading.planning.details import described, plan_details
from cfcore.data.reading.planning.layout import plan_layout, plan_wide
from cfcore.data.reading.planning.roles import plan_roles
from cfcore.data.reading.planning.tables import is_called_ratings, joined, ratings_among
from cfcore.data.reading.planning.values import markers_of, plan_dates, plan_values
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import (
    ENCODINGS,
    LIST_LAYOUTS,
    NONE,
    Preview,
    Reading,
    ReadOptions,
    UnclearError,
)
from cfcore.data.scales import Scale
from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint


def read(
    source: Source,
    options: ReadOptions = ReadOptions(),
    items: Files | None = None,
    users_file: Files | None = None,
) -> Reading:
    """Read ratings from a file, a folder, an archive, several files or a DataFrame.

    `items` and `users_file` are files that describe items and users, as by titles or countries.
    This raises an `UnclearError` if the data does not tell how to read it, and an `InputError` for
    whatever else is wrong with it.
    """
    table, others = tables_of(source, options)
    reading = reduce(described, others, interpret(table, options))
    for member in members_of(items) if items else []:
        reading = described(reading, _first_look(member, options)[0], "item")
    for member in members_of(users_file) if users_file else []:
        reading = described(reading, _first_look(member, options)[0], "user")
    return reading


def tables_of(source: Source, options: ReadOptions) -> tuple[Table, list[Table]]:
    """Return a source's table of ratings, and the other tables that may describe users or items."""
    if isinstance(source, pd.DataFrame):
        with as_input_errors("the DataFrame"):
            return frame_table("DataFrame", source), []
    members = members_of(source)
    wanted = [
        each for each in members if each.size and not SIDE_FILES.fullmatch(base_of(each.name))
    ] or members
    tables = tables_in(wanted[0], options) if len(wanted) == 1 else _open_all(wanted, options)
    parts, others = ratings_among(tables, options)
    if len(wanted) > 1 and {
        options.header,
        options.encoding,
        options.separator,
        options.layout,
    } != {None}:
        chosen = {part.name: part.form.sheet for part in parts}
        again = (
            table
            for member in wanted
            if member.name in chosen
            for table in tables_in(member, options)
        )
        parts = [table for table in again if table.form.sheet == chosen[table.name]]
    unread = tuple(sorted({each.name for each in members} - {each.name for each in parts + others}))
    note = f"Read the ratings from {listed(each.name for each in parts)}." + (
        f" Not read: {listed(unread)}." if unread else ""
    )
    table = replace(joined(parts, options), unread=unread)
    return table.noting(note) if len(members) > 1 else table, others


def _open_all(members: list[Member], options: ReadOptions) -> list[Table]:
    """Return the tables of all the files, read without the options that describe the ratings.

    A file that cannot be read is an error, since it may be part of the ratings. It is passed over
    only if other files are called ratings, and it is not.
    """
    check_size("the data", sum(member.size for member in members))
    tables: list[Table] = []
    for at, member in enumerate(members):
        checkpoint(f"Reading {member.name}", 0.4 * at / len(members))
        try:
            tables += _first_look(member, options)
        except InputError:
            if is_called_ratings(member.name) or not any(
                is_called_ratings(each.name) for each in members
            ):
                raise
    return tables


def _first_look(member: Member, options: ReadOptions) -> list[Table]:
    """Read the tables of a file that may not be the ratings, with its form worked out afresh.

    The options describe the ratings, so only their sheet is used, and their encoding if it could
    never be detected or detection fails.
    """
    encoding = None if options.encoding in ENCODINGS else options.encoding
    with suppress(UnclearError):
        return tables_in(member, ReadOptions(encoding=encoding, sheet=options.sheet))
    return tables_in(member, ReadOptions(encoding=options.encoding))


def interpret(table: Table, options: ReadOptions, known_scale: Scale | None = None) -> Reading:
    """Turn a table into data: plan how to read it, check the plan's outcome, and build.

    Bad input raises an `UnclearError` with a preview of the plan so far. Ratings within
    `known_scale` are never strays, however rare they are in this table.
    """
    form = {
        name: getattr(table.form, name) for name in ("header", "encoding", "separator", "sheet")
    }
    plan = Plan(options, options, table.notes).settle(**form)
    plan = plan.noting(
        f"Read the sheet '{table.form.sheet}', of {listed(table.sheets)}.", when=table.sheets[1:]
    )
    try:
        with as_input_errors(table.name):
            checkpoint("Finding the columns", 0.5)
            plan = plan_layout(table, plan)
            plan = (
                plan_wide(table, plan) if plan.options.layout == "wide" else plan_roles(table, plan)
            )
            entries = entries_of(table, plan)
            plan = plan_rows(entries, plan)
            statuses = row_statuses(entries, plan)
            plan = plan_values(entries, statuses, plan, known_scale)
            statuses = with_value_statuses(statuses, entries.values, plan)
            check_outcome(entries, statuses, plan)
            plan = plan_details(entries, plan_dates(entries.times, plan))
            checkpoint("Sorting the ratings", 0.7)
            data, left_out = build(entries, plan, statuses)
    except InputError as error:
        unclear = error if isinstance(error, UnclearError) else UnclearError(str(error))
        unclear.preview = _preview(table, plan)
        raise unclear from error.__cause__
    dropped = {
        reason: count for reason in REASONS if (count := int((left_out["reason"] == reason).sum()))
    }
    return Reading(
        data,
        _preview(table, plan),
        plan.notes,
        len(data) + len(left_out),
        dropped,
        left_out,
        table.unread,
        len(plan.totals),
    )


def _preview(table: Table, plan: Plan) -> Preview:
    """Return a table's first rows, the options so far, and the values that rows can be kept by."""
    top = pd.DataFrame(table.top(8), columns=table.labels, dtype="str")
    few = (
        each
        for each in (plan.wide.others if plan.wide else table.columns[:100])
        if each.sample.distinct <= 50
    )
    categories = {column.label: sorted(column.ids) for column in few if 1 < column.distinct <= 200}
    return Preview(top, plan.options, table.sheets, plan.reasons, categories)


def read_frame(source: Files) -> pd.DataFrame:
    """Return the first table in a source as a frame of text, indexed by line number.

    Its columns have the header's names, or else "column 1" and so on.
    """
    table = tables_in(members_of(source)[0], ReadOptions())[0]
    return pd.DataFrame({column.label: column.by_row() for column in table.columns}).set_axis(
        table.lines
    )


def read_test(source: Source, like: Reading | None) -> Reading:
    """Read a file of test ratings in the way in which the data of `like` was read.

    A test file is often too small to guess its columns and the meaning of its values from.
    """
    if like is None:
        return read(source, ReadOptions(zeros="ratings"))
    known, table = like.preview.options, _test_table(source, like)
    labels = {NONE, *map(str.lower, table.labels), *map(str, range(1, len(table.labels) + 1))}
    keep, drop = (
        tuple(c for c in each if c.split("=")[0].lower() in labels)
        for each in (known.keep, known.drop)
    )
    options = replace(
        known, keep=keep, drop=drop, time=None, title=None, missing_ids=known.missing_ids or NONE
    )
    # A few dates seldom tell their order, and in a test they only settle repeats.
    options = replace(options, dates=known.dates or "day-first", not_rated=markers_of(like))
    if known.rating not in (NONE, *table.labels):
        options = replace(options, rating=None)
    has_same_ids = (
        known.layout == "long"
        and table.has_header
        and {known.user, known.item} <= set(table.labels)
    )
    if not has_same_ids and table.labels != list(like.preview.table.columns):
        options = replace(
            options,
            layout=None,
            user=None,
            item=None,
            rating=NONE if known.rating == NONE else None,
        )
        options = replace(
            options, swap=_needs_swap(interpret(table, replace(options, swap=False)), like)
        )
    test = interpret(table, replace(options, scale=None), like.data.scale)
    if test.data.implicit and not like.data.implicit:
        raise UnclearError(f"{table.name} has no rating column, and the data has ratings.")
    return test


def _test_table(source: Source, like: Reading) -> Table:
    """Return the table of a test file, whose form follows the data's file where it is in doubt.

    The form is the layout, the encoding, the sheet and the header.
    """
    known, options = like.preview.options, ReadOptions()
    try:
        table, _ = tables_of(source, options)
    except UnclearError:
        table, _ = tables_of(
            source, options := ReadOptions(encoding=known.encoding, sheet=known.sheet)
        )
    settled = options
    # A few bytes do not tell one legacy encoding from another.
    if all(
        name and not name.lower().startswith("utf")
        for name in (known.encoding, table.form.encoding)
    ):
        settled = replace(settled, encoding=known.encoding)
    if known.layout in LIST_LAYOUTS and (known.header or not is_header(table.names)):
        settled = replace(settled, layout=known.layout)
    elif table.header_is_open or table.top(1) == [list(like.preview.table.columns)]:
        settled = replace(settled, header=known.header)
    elif (
        known.layout == "long"
        and like.data.users.ids.isin(table.names[:2]).any()
        and not is_header(table.names)
    ):
        settled = replace(settled, header=False)
    return table if settled == options else tables_of(source, settled)[0]


def _needs_swap(test: Reading, like: Reading) -> bool:
    """Return whether a test file's users and items must be swapped to match the data of `like`.

    The names of the columns decide, or else which way round more of the ids are known.
    """
    known, found = like.preview.options, test.preview.options
    if is_named(found.user or "", "user") or is_named(found.item or "", "item"):
        return is_named((known.item if known.swap else known.user) or "", "item")
    users, items = test.data.users.ids, test.data.items.ids
    as_read = users.isin(like.data.users.ids).sum() + items.isin(like.data.items.ids).sum()
    swapped = items.isin(like.data.users.ids).sum() + users.isin(like.data.items.ids).sum()
    return known.swap if swapped == as_read else bool(swapped > as_read)
