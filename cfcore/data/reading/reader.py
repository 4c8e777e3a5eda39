"""The steps of reading ratings, in their order."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.reading.build import (
    REASONS,
    Plan,
    build,
    entries_of,
    row_statuses,
    with_value_statuses,
)
from cfcore.data.reading.formats.files import Files, Source, as_input_errors, members_of, tables_in
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.planning.checks import check_outcome
from cfcore.data.reading.planning.details import (
    described,
    plan_details,
    title_among_details,
    title_choices,
)
from cfcore.data.reading.planning.item_lists import plan_item_lists
from cfcore.data.reading.planning.layout import plan_layout
from cfcore.data.reading.planning.roles import plan_roles
from cfcore.data.reading.planning.rows import plan_rows
from cfcore.data.reading.planning.spellings import plan_spellings
from cfcore.data.reading.planning.thousands import plan_thousands
from cfcore.data.reading.planning.times import plan_dates
from cfcore.data.reading.planning.values import plan_values
from cfcore.data.reading.planning.wide import plan_wide
from cfcore.data.reading.sources import side_tables, tables_of
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Join, Preview, Reading, UnclearError
from cfcore.data.scales import Scale
from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

_PREVIEW_ROWS = 8
# A column is offered as a filter if it has at most this many values in its sample, and in all rows.
_MOST_SAMPLED_VALUES = 50
_MOST_VALUES = 200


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
    tables = tables_of(source, options)
    sides: list[tuple[Table, Kind | None]] = [(table, None) for table in tables.others]
    sides += [(table, "item") for table in _first_tables(items, options)]
    sides += [(table, "user") for table in _first_tables(users_file, options)]
    may_have_titles = [table for table, kind in sides if kind != "user"]
    title = title_among_details(options.title, tables.ratings, may_have_titles)
    if title:
        options = replace(options, title=None)
    reading = interpret(tables.ratings, options, tables.joins)
    for table, kind in sides:
        reading = described(reading, table, kind, title)
    preview = replace(reading.preview, title_choices=tuple(title_choices(may_have_titles)))
    return replace(reading, preview=preview)


def _first_tables(files: Files | None, options: ReadOptions) -> list[Table]:
    """Return the first table in each of some files of details."""
    return [side_tables(member, options)[0] for member in members_of(files)] if files else []


def interpret(
    table: Table, options: ReadOptions, joins: Sequence[Join] = (), known_scale: Scale | None = None
) -> Reading:
    """Turn a table into data: plan how to read it, check the plan's outcome, and build.

    Bad input raises an `UnclearError` with a preview of the plan so far, unless the option `accept`
    takes its proposal. `joins` are those that made the table. Ratings within `known_scale` are
    never strays, however rare they are in this table.
    """
    try:
        return _interpret(table, options, joins, known_scale)
    except UnclearError as question:
        if not (options.accept and question.proposal):
            raise
        note = f"{question} The proposed reading was accepted."
        options = replace(options, **question.proposal)
    return interpret(table.noting(note), options, joins, known_scale)


def _interpret(
    table: Table, options: ReadOptions, joins: Sequence[Join], known_scale: Scale | None
) -> Reading:
    """Do what `interpret` does, without accepting any proposal."""
    plan = _first_plan(table, options, joins)
    try:
        with as_input_errors(table.name):
            checkpoint("Finding the columns", 0.5)
            plan = plan_layout(table, plan)
            if plan.options.layout == "wide":
                plan = plan_wide(table, plan)
                entries = entries_of(table, plan)
            else:
                long_table, plan = plan_item_lists(table, plan)
                plan = plan_roles(long_table, plan)
                entries = entries_of(long_table, plan)
            entries, plan = plan_spellings(entries, plan)
            entries, plan = plan_thousands(entries, plan)
            plan = plan_rows(entries, plan)
            statuses = row_statuses(entries, plan)
            plan = plan_values(entries, statuses, plan, known_scale)
            statuses = with_value_statuses(statuses, entries.values, plan)
            check_outcome(entries, statuses, plan)
            plan = plan_dates(entries.times, plan)
            plan = plan_details(entries, plan)
            checkpoint("Sorting the ratings", 0.7)
            data, left_out = build(entries, plan, statuses)
    except InputError as error:
        unclear = error if isinstance(error, UnclearError) else UnclearError(str(error))
        unclear.preview = _preview(table, plan.settle(**unclear.proposal))
        raise unclear from error.__cause__
    counts = left_out["reason"].value_counts()
    return Reading(
        data=data,
        preview=_preview(table, plan),
        notes=plan.notes,
        rows=len(data) + len(left_out),
        dropped={reason: int(counts[reason]) for reason in REASONS if reason in counts},
        left_out=left_out,
        unread=table.unread,
        total_count=len(plan.totals),
    )


def _first_plan(table: Table, options: ReadOptions, joins: Sequence[Join]) -> Plan:
    """Return the plan with what was found while the table was opened, such as its separator."""
    form = table.form
    plan = Plan(options, options, table.notes, joins=joins)
    plan = plan.settle(
        header=form.header, encoding=form.encoding, separator=form.separator, sheet=form.sheet
    )
    note = f"Read the sheet '{form.sheet}', of {listed(table.sheets)}."
    is_one_of_several = len(table.sheets) > 1 and form.sheet in table.sheets
    plan = plan.noting(note, when=is_one_of_several)
    for join in joins:
        plan = plan.noting(join.summary)
    return plan


def _preview(table: Table, plan: Plan) -> Preview:
    """Return a table's first rows, the options so far, and the values to offer as filters."""
    top = pd.DataFrame(table.top(_PREVIEW_ROWS), columns=table.labels, dtype="str")
    samples = [column.sample for column in plan.wide.others] if plan.wide else table.samples
    categories = {
        sample.label: sorted(sample.whole.ids)
        for sample in samples
        if sample.distinct <= _MOST_SAMPLED_VALUES and 1 < sample.whole.distinct <= _MOST_VALUES
    }
    joins = tuple(join.summary for join in plan.joins)
    return Preview(top, plan.options, table.sheets, plan.reasons, categories, joins)


def read_frame(source: Files) -> pd.DataFrame:
    """Return the first table in a source as a frame of text, indexed by line number.

    Its columns have the header's names, or else "column 1" and so on.
    """
    table = tables_in(members_of(source)[0], ReadOptions())[0]
    frame = pd.DataFrame({column.label: column.by_row() for column in table.columns})
    return frame.set_axis(table.lines)
