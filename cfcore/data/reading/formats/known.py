"""Repairing the files of public data sets that no general rule would read rightly."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.cell_lists import exploded
from cfcore.data.reading.column import MOST, Column
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.table import Table

BLOCK_START = r"^[0-9]+:$"  # In the Netflix Prize's files, a line such as "17:" starts an item.

_MATCHED_CELLS = 30  # No known format needs more of its first row to be recognized.
_FLAGGED_GENRES = """Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy
    Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905
# Jester's counts are checked in its first rows. Fewer than three could agree by chance, and a
# few counts may be wrong.
_JESTER_CHECKED_ROWS = 500
_JESTER_FEWEST_ROWS = 3
_JESTER_AGREEMENT = 0.9
_MIND_COLUMNS = 5
_MIND_TIME = r"\d+/\d+/\d{4} \d+:\d\d:\d\d [AP]M"
# An article that was shown has -1 if it was clicked, and else -0. MIND's test set has neither.
_MIND_SHOWN = r"\w+-[01]( \w+-[01])*|N\d+( N\d+)*"


def repaired(table: Table) -> Table | None:
    """Repair a known public format (Netflix, MovieLens, Amazon, Jester, MIND), or return None."""
    first_row = str(table.form.separator).join(table.top(1)[0][:_MATCHED_CELLS])
    for start, repair in _FORMATS:
        result = repair(table) if re.match(start, first_row) else None
        if result:
            return result
    return None


def _netflix_blocks(table: Table) -> Table:
    """Flatten the Netflix Prize's ratings into a table with a column of items.

    That format has a line `item:`, and then that item's rows of `user,rating,date`.
    """
    first = table.columns[0]
    starts_block = first.texts.str.match(BLOCK_START).to_numpy()[first.codes]
    rows = np.flatnonzero(~starts_block)
    item_of_block = Column(pc.utf8_rtrim(first.cells.filter(starts_block), ":"))
    block_of_row = np.cumsum(starts_block)[rows] - 1
    columns = [item_of_block.take(block_of_row)]
    columns += [column.take(rows) for column in table.columns[:3]]
    names = ["item", "user", "rating", "date"][: len(columns)]
    # The qualifying set has dates and no ratings.
    if len(columns) == 3 and columns[-1].sample.is_date:
        names[-1] = "date"
    return table.take(rows, columns).with_columns(columns, names)


def _netflix_titles(table: Table) -> Table | None:
    """Name the columns of the Netflix Prize's titles, or return None for another table.

    Its lines are `id,year,title` without quotes, so titles that commas have split are joined again.
    """
    ids, years, *parts = table.columns
    if not parts or parts[0].sample.is_numeric:
        return None
    # Only some titles have commas, so a further column that every row fills is no part of them.
    if len(parts) > 1 and not parts[-1].cells.null_count:
        return None
    if not ids.sample.is_unique or years.share_like(r"(18|19|20)\d\d") < 1:
        return None
    return table.with_columns([ids, years, Column.joined(parts, ",")], ["item", "year", "title"])


def _movielens_100k_items(table: Table) -> Table:
    """Name the columns of MovieLens 100K's `u.item`, and join its flags into one column of genres.

    After the id, the title, two dates, an address and the flag "unknown" comes a flag for each
    genre.
    """
    ids, titles, dates, _, _, _, *flag_columns = table.columns
    flags = np.column_stack([column.among(["1"])[column.codes] for column in flag_columns])
    genres = Column.of("|".join(np.compress(row, _FLAGGED_GENRES)) for row in flags)
    names = ["item", "title", "release date", "genres"]
    return table.with_columns([ids, titles, dates, genres], names)


def _movielens_users(table: Table) -> Table | None:
    """Name the columns of MovieLens' file of users, or return None for another table."""
    middle = ["age", "gender"] if table.form.separator == "|" else ["gender", "age"]
    names = ["user", *middle, "occupation", "zip"]
    if len(table.columns) != len(names) or not table.samples[0].is_unique:
        return None
    return table.with_columns(table.columns, names)


def _amazon_ratings(table: Table) -> Table | None:
    """Name the columns of Amazon's ratings of 2018, which have the product before the reviewer."""
    names = ["item", "user", "rating", "timestamp"]
    return table.with_columns(table.columns, names) if len(table.columns) == len(names) else None


def _jester(table: Table) -> Table | None:
    """Drop Jester's first column, which counts each row's ratings. Return None if it does not."""
    if len(table) < _JESTER_FEWEST_ROWS:
        return None
    claimed, *columns = [column.slice(0, _JESTER_CHECKED_ROWS) for column in table.columns]
    cells = Column.stacked(columns)
    # Its scale runs from −10 to 10, so −1 is a rating.
    markers = [marker for marker in USUAL_MARKERS if marker != -1]
    is_rating = np.isfinite(cells.numbers) & ~np.isin(cells.numbers, markers)
    rating_counts = is_rating[cells.codes].reshape(len(columns), -1).sum(axis=0)
    if np.mean(rating_counts == claimed.numbers[claimed.codes]) < _JESTER_AGREEMENT:
        return None
    note = "Left out the first column, which counts each row's ratings."
    return table.with_columns(table.columns[1:]).noting(note)


def _mind_behaviors(table: Table) -> Table | None:
    """Turn MIND's `behaviors.tsv` into a row for each click, or return None for another table.

    A line has its own id, a user, a time, the user's earlier clicks, and the articles shown.
    """
    if len(table.columns) != _MIND_COLUMNS:
        return None
    _, users, times, histories, shown = table.columns
    if shown.sample.share_like(_MIND_SHOWN) < MOST:
        return None
    # Each of a user's lines repeats their history, which must count only once.
    is_repeat = pd.DataFrame({"user": users.codes, "history": histories.codes}).duplicated()
    history = pc.if_else(is_repeat.to_numpy(), "", histories.cells)
    clicks = pc.replace_substring_regex(shown.cells, r"(\S+-1)(?:\s|$)|\S+\s*", r"\1 ")
    articles = Column.joined([Column(history), Column(clicks)], " ")
    seconds = times.seconds("month-first")
    stamps = pa.array(seconds, from_pandas=True).cast(pa.int64()).cast(pa.timestamp("s"))
    dated = [users, articles, Column(pa.chunked_array([stamps]))]
    table = table.with_columns(dated, ["user", "item", "time"])
    table = exploded(table, table.columns[1])
    users, articles, times = table.columns
    was_shown = pc.ends_with(articles.cells, "-1")
    items = Column(pc.replace_substring_regex(articles.cells, "-1$", ""))
    click_times = Column(pc.if_else(was_shown, times.cells, None))
    return table.with_columns([users, items, click_times], table.names).noting(
        "Read as MIND's behaviors: each user's history, and the shown articles that they clicked. "
        "The history has no times."
    )


# How each format's first row starts, and the function that repairs it. That function returns None
# if the rest of the table does not fit.
_FORMATS: list[tuple[str, Callable[[Table], Table | None]]] = [
    (r"\d+:,*$", _netflix_blocks),
    (r"\d+,(18|19|20)\d\d,", _netflix_titles),
    (r"\d+(\|[^|]*){4}(\|[01]){19}$", _movielens_100k_items),
    (r"\d+(\|\d+\|[FM]\||::[FM]::\d+::)", _movielens_users),
    (rf"\d+\t\w+\t{_MIND_TIME}\t[\w ]*\t({_MIND_SHOWN})$", _mind_behaviors),
    (r"(B[0-9A-Z]{9}|\d{9}[\dX]),A[0-9A-Z]{8,20},\d", _amazon_ratings),
    (r"\d+(\W-?[\d.]*){7}", _jester),
]
