"""A test file, read in the light of its ratings file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.reader import interpret, read, tables_of
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import NONE, Reading, ReadOptions, Source, Unclear
from cfcore.data.reading.values import markers_beside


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
        # A few dates seldom tell their order, and in a test they only settle repeats.
        dates=known.dates or "day-first",
        rating=NONE if known.rating == NONE else None,
        swap=known.swap,
    )
    if has_same_columns:
        rating = known.rating if known.rating in table.names else options.rating
        options = replace(options, layout=known.layout, user=known.user, item=known.item, rating=rating)
    test = interpret(table, options)
    if test.data.implicit and not like.data.implicit:
        raise Unclear(f"{table.name} has no rating column, and the data has ratings.", preview=test.preview)
    if has_same_columns:
        return test.data
    return interpret(table, replace(options, swap=_test_swap(test, like))).data


def _test_table(source: Source, like: Reading) -> Table:
    known = like.preview.options
    options = ReadOptions()
    try:
        table, _ = tables_of(source, options)
    except Unclear as unclear:
        if unclear.option not in ("header", "encoding", "sheet"):
            raise
        options = replace(options, **{unclear.option: getattr(known, unclear.option)})
        table, _ = tables_of(source, options)
    settled = options
    # A few bytes do not tell one legacy encoding from another.
    if all(name and not name.lower().startswith("utf") for name in (known.encoding, table.form.encoding)):
        settled = replace(settled, encoding=known.encoding)
    if known.header and len(table) and table.first_row() == list(like.preview.table.columns):
        settled = replace(settled, header=True)
    elif known.layout == "long" and like.data.users.ids.isin(table.written[:2]).any() and not is_header(table.written):
        settled = replace(settled, header=False)
    return table if settled == options else tables_of(source, settled)[0]


def _test_swap(test: Reading, like: Reading) -> bool:
    """Whether to swap a test file whose columns are not those of the ratings file."""
    known, found = like.preview.options, test.preview.options
    if is_named(found.user or "", "user") or is_named(found.item or "", "item"):
        return is_named((known.item if known.swap else known.user) or "", "item")

    def overlap(users: "pd.Index[str]", items: "pd.Index[str]") -> int:
        return len(users.intersection(like.data.users.ids)) + len(items.intersection(like.data.items.ids))

    users, items = test.data.users.ids, test.data.items.ids
    return found.swap != (overlap(items, users) > overlap(users, items))
