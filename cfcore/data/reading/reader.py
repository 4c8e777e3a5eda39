"""The steps of reading, in order."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.reading.cleaning import REASONS, clean
from cfcore.data.reading.details import details_from_column, details_from_table
from cfcore.data.reading.entries import Decisions
from cfcore.data.reading.files import as_input_errors, members_of
from cfcore.data.reading.layout import layout_of
from cfcore.data.reading.lists import check_one_item_a_row
from cfcore.data.reading.long import long_entries
from cfcore.data.reading.names import plain
from cfcore.data.reading.records import read_frame
from cfcore.data.reading.relations import count_pairs
from cfcore.data.reading.sources import read_tables, read_titles_table
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import File, Preview, Reading, ReadOptions, Source, Unclear
from cfcore.data.reading.wide import wide_entries
from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

_WORK_IT_OUT = ReadOptions()


def read(source: Source, options: ReadOptions = _WORK_IT_OUT, items: Path | File | None = None) -> Reading:
    """Read ratings from a file, a folder, an archive, several files or a DataFrame.

    `items` is a file of titles and genres. Raises `Unclear` where the data does not tell how to read it,
    and `InputError` for whatever else is wrong with it.
    """
    table, titles = tables_of(source, options)
    if items is not None:
        titles = read_titles_table(members_of(items)[0], options)
    reading = interpret(table, options)
    if titles is None:
        return reading
    checkpoint("Reading the titles", 0.9)
    try:
        with as_input_errors(titles.name):
            data = reading.data.with_item_details(details_from_table(titles, reading.data.items))
    except InputError as error:
        if items is not None:
            raise Unclear(str(error), preview=reading.preview) from error
        return replace(reading, notes=(*reading.notes, str(error)))
    untitled = int((data.items.titles == "").sum())
    lacking = f" It has no title for {untitled:,} of the {len(data.items):,} items." if untitled else ""
    return replace(reading, data=data, notes=(*reading.notes, f"Read the titles from {titles.name}.{lacking}"))


def tables_of(source: Source, options: ReadOptions) -> tuple[Table, Table | None]:
    """The table of ratings, and that of titles if there is one."""
    if not isinstance(source, pd.DataFrame):
        return read_tables(members_of(source), options)
    with as_input_errors("the DataFrame"):
        return read_frame("DataFrame", source), None


def interpret(table: Table, options: ReadOptions) -> Reading:
    """The ratings in a table. Whatever goes wrong from here on carries the preview."""
    form = table.form
    decisions = Decisions(options, list(table.notes))
    decisions.settle(header=form.header, encoding=form.encoding, separator=form.separator, sheet=form.sheet)
    try:
        with as_input_errors(table.name):
            data, left_out = _ratings(table, decisions)
    except InputError as error:
        unclear = error if isinstance(error, Unclear) else Unclear(str(error))
        unclear.preview = Preview(table.head(), decisions.options, table.sheets)
        raise unclear from error.__cause__
    counts = left_out["reason"].value_counts()
    return Reading(
        data,
        Preview(table.head(), decisions.options, table.sheets),
        tuple(decisions.notes),
        rows=len(data) + len(left_out),
        dropped={reason: int(counts[reason]) for reason in REASONS if reason in counts},
        left_out=left_out,
    )


def _ratings(table: Table, decisions: Decisions) -> tuple[Dataset, pd.DataFrame]:
    options = decisions.options
    checkpoint("Finding the columns", 0.5)
    if len(table) == 0 or not table.columns:
        raise InputError(f"{table.name} has no ratings: there are no rows below the header.")
    if options.user is None and {"letterboxduri", "const", "cflabprofile"} & set(map(plain, table.written)):
        raise InputError(f"{table.name} holds one person's ratings. Import it as a profile, for recommendations.")
    if not (options.layout or options.item or options.rating):
        check_one_item_a_row(table)
    decisions.settle(layout=options.layout or layout_of(table, options))
    entries = (wide_entries if decisions.options.layout == "wide" else long_entries)(table, decisions)
    if options.swap:
        entries = replace(entries, users=entries.items, items=entries.users)
    if options.swap and entries.titles and count_pairs(entries.items, entries.titles) > len(entries.items.texts):
        entries = replace(entries, titles=None)  # They describe what are now the users.
    if entries.values is None:
        decisions.settle(values=None, zeros=None, not_rated=None)
        decisions.note("There is no rating column, so the data is implicit: each pair counts once.")
    data, left_out = clean(table, entries, decisions)
    if entries.titles is not None:
        data = data.with_item_details(details_from_column(entries.items, entries.titles))
    return data, left_out
