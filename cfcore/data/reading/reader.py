"""The steps of reading, in order."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.reading.cleaning import REASONS, clean
from cfcore.data.reading.column import count_pairs
from cfcore.data.reading.details import details_from_column, details_from_table
from cfcore.data.reading.entries import Decisions
from cfcore.data.reading.files import as_input_errors, members_of
from cfcore.data.reading.long import long_entries
from cfcore.data.reading.names import is_header, is_named, plain
from cfcore.data.reading.records import read_frame
from cfcore.data.reading.sources import read_tables, read_titles_table
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import NONE, File, Preview, Reading, ReadOptions, Source, Unclear
from cfcore.data.reading.values import markers_beside
from cfcore.data.reading.wide import layout_of, wide_entries
from cfcore.errors import InputError
from cfcore.work import checkpoint

_WORK_IT_OUT = ReadOptions()


def read(source: Source, options: ReadOptions = _WORK_IT_OUT, items: Path | File | None = None) -> Reading:
    """Read ratings from a file, a folder, an archive, several files or a DataFrame.

    `items` is a file of titles and genres. Raises `Unclear` where the data does not tell how to read it,
    and `InputError` for whatever else is wrong with it.
    """
    table, titles = _tables(source, options)
    if items is not None:
        titles = read_titles_table(members_of(items)[0], options)
    reading = _interpret(table, options)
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


def read_test(source: Source, like: Reading | None) -> Dataset:
    """Read test ratings to mean what those of `like` do: a small file is too little to guess from."""
    if like is None:
        return read(source, ReadOptions(zeros="ratings")).data
    known = like.preview.options
    table = _test_table(source, like)
    has_same_columns = table.names == list(like.preview.table.columns) or (
        known.layout == "long" and table.header and {known.user, known.item} <= set(table.names)
    )
    apart = markers_beside(np.unique(like.data.by_user.values))
    markers = [*known.markers, *(n for n in apart if not like.data.scale[0] <= n <= like.data.scale[1])]
    options = ReadOptions(
        values=known.values,
        zeros=known.zeros,
        not_rated=",".join(map(str, dict.fromkeys(markers))) or NONE,
        # Times play no part in a test, and a few dates seldom tell their order.
        dates=known.dates or "day-first",
        rating=NONE if known.rating == NONE else None,
        swap=known.swap,
    )
    if has_same_columns:
        rating = known.rating if known.rating in table.names else options.rating
        options = replace(options, layout=known.layout, user=known.user, item=known.item, rating=rating)
    test = _interpret(table, options)
    if test.data.implicit and not like.data.implicit:
        raise Unclear(f"{table.name} has no rating column, and the data has ratings.", preview=test.preview)
    if has_same_columns:
        return test.data
    return _interpret(table, replace(options, swap=_test_swap(test, like))).data


def _tables(source: Source, options: ReadOptions) -> tuple[Table, Table | None]:
    if not isinstance(source, pd.DataFrame):
        return read_tables(members_of(source), options)
    with as_input_errors("the DataFrame"):
        return read_frame("DataFrame", source), None


def _interpret(table: Table, options: ReadOptions) -> Reading:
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


def _test_table(source: Source, like: Reading) -> Table:
    known = like.preview.options
    options = _WORK_IT_OUT
    try:
        table, _ = _tables(source, options)
    except Unclear as unclear:
        if unclear.option not in ("header", "encoding", "sheet"):
            raise
        options = replace(options, **{unclear.option: getattr(known, unclear.option)})
        table, _ = _tables(source, options)
    settled = options
    # A few bytes do not tell one legacy encoding from another.
    if all(name and not name.lower().startswith("utf") for name in (known.encoding, table.form.encoding)):
        settled = replace(settled, encoding=known.encoding)
    if known.header and len(table) and table.first_row() == list(like.preview.table.columns):
        settled = replace(settled, header=True)
    elif known.layout == "long" and like.data.users.ids.isin(table.written[:2]).any() and not is_header(table.written):
        settled = replace(settled, header=False)
    return table if settled == options else _tables(source, settled)[0]


def _test_swap(test: Reading, like: Reading) -> bool:
    """Whether to swap a test file whose columns are not those of the ratings file."""
    known, found = like.preview.options, test.preview.options
    if is_named(found.user or "", "user") or is_named(found.item or "", "item"):
        return is_named((known.item if known.swap else known.user) or "", "item")

    def overlap(users: "pd.Index[str]", items: "pd.Index[str]") -> int:
        return len(users.intersection(like.data.users.ids)) + len(items.intersection(like.data.items.ids))

    users, items = test.data.users.ids, test.data.items.ids
    return found.swap != (overlap(items, users) > overlap(users, items))
