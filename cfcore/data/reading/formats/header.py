"""Finding where a table starts, and what its columns are called.

The names come from its first row, or from what a public data set is known to have.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

import numpy as np
import pyarrow.compute as pc

from cfcore.data.reading.column import MOST, Column, Sample
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.table import Table, listed

TOP_ROWS = 60
REMARK = "# ", "% ", "%%"
_NUMBER = re.compile(r" *[-+]?[.,]?[0-9][0-9.,]*([eE][-+][0-9]+)? *")
Rows = Sequence[Sequence[str]]
BLOCK_START = r"^[0-9]+:$"
# Files that are shipped beside ratings, and hold neither ratings nor details. Some are huge, so
# they stay closed.
SIDE_FILES = re.compile(
    r"(tags|links|trust|user_friends)\.\w+|(genome-|user_tagged).*|.*\.(info|genre|occupation|kg)"
)
_FLAGGED_GENRES = """Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy
    Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905


def table_start(rows: Rows) -> tuple[int, list[str]]:
    """Return how many of a file's first rows stand above its table, and any note on them."""
    sizes = [len(_filled(row)) for row in rows]
    usual = median_high([size for size in sizes if size > 1] or [1])
    width = median_high(
        [len(row) for row, size in zip(rows, sizes, strict=True) if size > 1] or [1]
    )
    data = next(
        (
            at
            for at, row in enumerate(rows)
            if _has_number(row) and min(sizes[at : at + 3]) >= usual
        ),
        len(rows),
    )
    names = (
        at
        for at in range(data)
        if sizes[at] >= usual and is_header(rows[at]) and not _has_number(rows[at])
    )
    start = next(
        names, next((at for at in range(len(rows)) if not _is_above_table(rows[at:], width)), 0)
    )
    start += "".join(rows[0]).startswith(
        "%%MatrixMarket"
    )  # It gives its size in a row that looks like a rating.
    texts = [" ".join(_filled(row)) for row in rows[:start] if _filled(row)]
    return start, [f"Skipped what stands above the table: {listed(texts, 3)}."] if texts else []


def _is_above_table(rows: Rows, width: int) -> bool:
    """Return whether the first row is a title or a comment above a table of `width` columns."""
    cells, below = _filled(rows[0]), _filled(rows[min(1, len(rows) - 1)])
    if not cells or cells[0].startswith(REMARK):
        return True
    if len(rows[0]) < width:
        is_short_data = len(cells) > 1 and all(map(_has_number, rows[:4]))
        return not (is_short_data or is_header(cells) or lacks_corner(rows))
    # Names of groups of columns leave gaps, or come again, above a row of names.
    heads_a_pivot = len(cells) == 2 and len(below) == width > 5
    has_gaps = not rows[0][-1] and (heads_a_pivot or not _has_number(below))
    is_heading = (
        len(cells) == 1 < width or has_gaps or (width > 2 and len(set(cells)) <= len(cells) / 2)
    )
    return len(rows) > 1 and is_heading and not _has_number(cells) and len(set(cells)) != len(below)


def lacks_corner(rows: Rows) -> bool:
    """Return whether the header lacks a name for a first column of row names, as R writes it."""
    body = [row for row in rows[1:] if row]
    is_one_longer = {len(row) for row in body} == {len(rows[0]) + 1} and any(
        row[-1].strip() for row in body
    )
    return is_one_longer and len({row[0] for row in body}) == len(body) > 1 and _has_number(body[0])


def _filled(row: Sequence[str]) -> list[str]:
    """Return the cells of a row that are not blank, without their padding."""
    return [cell.strip() for cell in row if cell.strip()]


def _has_number(row: Sequence[str]) -> bool:
    """Return whether any cell of a row is a number."""
    return any(map(_NUMBER.fullmatch, row))


def with_header(table: Table, header: bool | None) -> Table:
    """Return the table with its first row as the names of its columns, if that is a header.

    With `header=None` this is guessed. If nothing tells, the result has `header_is_open` set.
    """
    first, body = table.top(1)[0], [column.slice(1) for column in table.columns]
    if header is None:
        header = is_header(first) or _looks_like_names(
            first[:50], [column.sample for column in body[:50]]
        )
    table = table.take(np.arange(1, len(table)), []).with_columns(body, first) if header else table
    return replace(table, form=replace(table.form, header=header), header_is_open=header is None)


def _looks_like_names(first: list[str], columns: list[Sample]) -> bool | None:
    """Guess whether a first row names the columns below it. Return None if nothing tells."""
    if len(columns[0]) == 0 or len(first) == 1:
        return not _has_number(first)
    if _heads_a_matrix(first, columns):
        return True
    # Above a column of numbers or dates, a name is a word.
    tops = [
        Column.of([cell]).sample
        for cell, column in zip(first, columns, strict=True)
        if not column.is_words
    ]
    words, values = (
        sum(top.is_words for top in tops),
        sum(top.is_numeric | top.is_date for top in tops),
    )
    # A name may come again in a repeated header, but only an id comes again by itself.
    uses = {
        len(column.rows_with(cell)) for cell, column in zip(first, columns, strict=True) if cell
    }
    if values >= max(words, 1) or len(uses) > 1 or (any(uses) and not words):
        return False
    if words or any(is_named(cell, "user", "item", "personal") for cell in first):
        return True
    codes = [
        cell
        for cell, each in zip(first, columns, strict=True)
        if each.share_like(r".*\d.*") >= MOST
    ]
    return not re.search(r"\d", "".join(codes)) if codes else None


def _heads_a_matrix(first: list[str], columns: list[Sample]) -> bool:
    """Return whether a first row lists the items of a wide table, which may be numbers."""
    corner, labels, ids = first[0], _filled(first[1:]), columns[0]
    if (
        len(labels) < 2
        or len(set(labels)) < len(labels)
        or len(ids.rows_with(corner)) > (corner == "")
    ):
        return False
    if first == [
        str(at) for at in range(len(first))
    ]:  # What pandas calls columns that have no names.
        return len(ids) > 10 or len(first) > 4 or not ids.is_numeric
    if ids.is_unique and (corner == "" or is_named(corner, "user", "item", "title")):
        return True
    # Otherwise they are numbers that count up, or that are far too large for the cells below them.
    numbers, reach = Column.of(labels).numbers, max(5, Column.stacked(columns[1:]).sample.reach)
    counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all() and ids.is_unique
    are_large = np.mean((numbers > 2 * reach) & (numbers != 99)) >= MOST
    return len(labels) > (3 if _has_number([corner]) else 2) and bool(counts_up or are_large)


def without_quirks(table: Table) -> Table | None:
    """Repair a known public format (Netflix, MovieLens, Jester), or return None for any other."""
    first_row = str(table.form.separator).join(table.top(1)[0][:30])
    return next(
        filter(None, (mend(table) for start, mend in _QUIRKS if re.match(start, first_row))), None
    )


def _netflix_blocks(table: Table) -> Table:
    """Flatten the Netflix Prize's ratings into a table with a column of items.

    That format has a line `item:`, and then that item's rows of `user,rating,date`.
    """
    first = table.columns[0]
    starts = first.texts.str.match(BLOCK_START).to_numpy()[first.codes]
    rows = np.flatnonzero(~starts)
    items = Column(pc.utf8_rtrim(first.cells.filter(starts), ":")).take(np.cumsum(starts)[rows] - 1)
    columns = [items, *(column.take(rows) for column in table.columns[:3])]
    others = ["date"] if len(columns) == 3 and columns[-1].sample.is_date else ["rating", "date"]
    return table.take(rows, columns).with_columns(
        columns, ["item", "user", *others][: len(columns)]
    )


def _netflix_titles(table: Table) -> Table | None:
    """Name the columns of the Netflix Prize's titles, or return None for another table.

    Its lines are `id,year,title` without quotes, so titles that commas have split are joined again.
    """
    ids, years, *parts = table.columns
    are_titles = (
        bool(parts)
        and not parts[0].sample.is_numeric
        and (len(parts) == 1 or parts[-1].cells.null_count)
    )
    if not (are_titles and ids.sample.is_unique and years.share_like(r"(18|19|20)\d\d") == 1):
        return None
    return table.with_columns([ids, years, Column.joined(parts, ",")], ["item", "year", "title"])


def _movielens_100k_items(table: Table) -> Table | None:
    """Name the columns of MovieLens 100K's `u.item`, and join its flags into one column of genres.

    After the id, the title, two dates, an address and the flag "unknown" comes a flag for each
    genre.
    """
    flags = np.column_stack([column.among(["1"])[column.codes] for column in table.columns[6:]])
    genres = Column.of("|".join(np.compress(row, _FLAGGED_GENRES)) for row in flags)
    return table.with_columns(
        [*table.columns[:3], genres], ["item", "title", "release date", "genres"]
    )


def _movielens_users(table: Table) -> Table | None:
    """Name the columns of MovieLens' file of users, or return None for another table."""
    middle = ["age", "gender"] if table.form.separator == "|" else ["gender", "age"]
    names = ["user", *middle, "occupation", "zip"]
    return (
        table.with_columns(table.columns, names)
        if len(table.columns) == 5 and table.samples[0].is_unique
        else None
    )


def _jester(table: Table) -> Table | None:
    """Drop Jester's first column, which counts each row's ratings. Return None if it does not."""
    claimed, *columns = (Column(column.cells[:500]) for column in table.columns)
    cells = Column.stacked(columns)
    rated = (np.isfinite(cells.numbers) & ~np.isin(cells.numbers, USUAL_MARKERS[1:]))[cells.codes]
    if (
        len(table) < 3
        or np.mean(rated.reshape(len(columns), -1).sum(axis=0) == claimed.numbers[claimed.codes])
        < 0.9
    ):
        return None
    return table.with_columns(table.columns[1:]).noting(
        "Left out the first column, which counts each row's ratings."
    )


# How each one's first row starts, and what mends it. That gives None where the rest of the table
# does not fit.
_QUIRKS = [
    (r"\d+:,*$", _netflix_blocks),
    (r"\d+,(18|19|20)\d\d,", _netflix_titles),
    (r"\d+(\|[^|]*){4}(\|[01]){19}$", _movielens_100k_items),
    (r"\d+(\|\d+\|[FM]\||::[FM]::\d+::)", _movielens_users),
    (r"\d+(\W-?[\d.]*){7}", _jester),
]
