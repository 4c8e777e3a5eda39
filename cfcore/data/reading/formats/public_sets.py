"""The quirks of public data sets, each known by its content and turned into a plain table with names."""

import re

import numpy as np
import pyarrow.compute as pc

from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.table import Column, Table

BLOCK_START = r"^[0-9]+:$"
# Files that are shipped beside ratings, and hold neither ratings nor details. Some are huge, so they stay closed.
SIDE_FILES = re.compile(r"(tags|links|trust|user_friends)\.\w+|(genome-|user_tagged).*|.*\.(info|genre|occupation|kg)")
_FLAGGED_GENRES = """Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy
    Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905


def without_quirks(table: Table) -> Table | None:
    """None if it is of no such set."""
    first_row = str(table.form.separator).join(table.top(1)[0][:30])
    return next(filter(None, (mend(table) for start, mend in _QUIRKS if re.match(start, first_row))), None)


def _netflix_blocks(table: Table) -> Table:
    """A line `item:`, then that item's rows of `user,rating,date`."""
    first = table.columns[0]
    starts = first.texts.str.match(BLOCK_START).to_numpy()[first.codes]
    rows = np.flatnonzero(~starts)
    items = Column(pc.utf8_rtrim(first.cells.filter(starts), ":")).take(np.cumsum(starts)[rows] - 1)
    columns = [items, *(column.take(rows) for column in table.columns[:3])]
    others = ["date"] if len(columns) == 3 and columns[-1].sample.is_date else ["rating", "date"]
    return table.take(rows, columns).with_columns(columns, ["item", "user", *others][: len(columns)])


def _netflix_titles(table: Table) -> Table | None:
    """`id,year,title` without quotes, so that commas split some titles over further columns."""
    ids, years, *parts = table.columns
    are_titles = bool(parts) and not parts[0].sample.is_numeric and (len(parts) == 1 or parts[-1].cells.null_count)
    if not (are_titles and ids.sample.is_unique and years.share_like(r"(18|19|20)\d\d") == 1):
        return None
    return table.with_columns([ids, years, Column.joined(parts, ",")], ["item", "year", "title"])


def _movielens_100k_items(table: Table) -> Table | None:
    """After the title, dates, an address and the flag "unknown" comes a flag for each genre."""
    flags = np.column_stack([column.among(["1"])[column.codes] for column in table.columns[6:]])
    genres = Column.of("|".join(np.compress(row, _FLAGGED_GENRES)) for row in flags)
    return table.with_columns([*table.columns[:3], genres], ["item", "title", "release date", "genres"])


def _movielens_users(table: Table) -> Table | None:
    middle = ["age", "gender"] if table.form.separator == "|" else ["gender", "age"]
    is_users = len(table.columns) == 5 and table.samples[0].is_unique
    return table.with_columns(table.columns, ["user", *middle, "occupation", "zip"]) if is_users else None


def _jester(table: Table) -> Table | None:
    """A wide table whose first column says how many ratings the row has."""
    claimed, *columns = (Column(column.cells[:500]) for column in table.columns)
    cells = Column.stacked(columns)
    rated = (np.isfinite(cells.numbers) & ~np.isin(cells.numbers, USUAL_MARKERS[1:]))[cells.codes]
    if len(table) < 3 or np.mean(rated.reshape(len(columns), -1).sum(axis=0) == claimed.numbers[claimed.codes]) < 0.9:
        return None
    return table.with_columns(table.columns[1:]).noting("Left out the first column, which counts each row's ratings.")


# How each one's first row starts, and what mends it. That gives None where the rest of the table does not fit.
_QUIRKS = [
    (r"\d+:,*$", _netflix_blocks),
    (r"\d+,(18|19|20)\d\d,", _netflix_titles),
    (r"\d+(\|[^|]*){4}(\|[01]){19}$", _movielens_100k_items),
    (r"\d+(\|\d+\|[FM]\||::[FM]::\d+::)", _movielens_users),
    (r"\d+(\W-?[\d.]*){7}", _jester),
]
