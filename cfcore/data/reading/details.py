"""Items' titles and genres, from a file of their own or a column of the ratings."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis
from cfcore.data.reading.column import Column
from cfcore.data.reading.names import is_id, named, plain
from cfcore.data.reading.table import Table, listed
from cfcore.errors import InputError

# MovieLens 100K has a column of flags for each, and no header.
_FLAGGED_GENRES = """unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy
    Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905
_NO_GENRE = ["(no genres listed)", "unknown"]


def details_from_column(items: Column, titles: Column) -> pd.DataFrame:
    """Each item's most frequent title, and of equals the first in the alphabet."""
    pairs = pd.DataFrame({"item": items.codes, "title": titles.codes}).value_counts().reset_index()
    pairs["title"] = titles.texts.array.take(pairs["title"].to_numpy())
    best = pairs[pairs["title"] != ""].sort_values(["count", "title"], ascending=[False, True])
    best = best.drop_duplicates("item")
    return best.set_axis(pd.Index(items.ids).take(best["item"].to_numpy()))[["title"]]


def details_from_table(table: Table, items: Axis) -> pd.DataFrame:
    """The `title` and `genres` of the items, by id."""
    table = _with_whole_titles(table)
    header, columns = table.written, table.columns
    # What pandas writes before the first named column is a row's number, and matches many ids by chance.
    has_index = table.header and plain(header[0]) in ("", "unnamed0") and len(columns) > 2
    first = [1, 0] if has_index else [0]
    candidates = [*named(header, "item"), *(at for at, name in enumerate(header) if plain(name) == "id"), *first]
    matches = {at: (items.ids.get_indexer(pd.Index(columns[at].ids)) >= 0).sum() for at in candidates}
    key = max(matches, key=matches.__getitem__)
    ids = pd.Index(columns[key].ids)[columns[key].codes]
    if not matches[key]:
        raise InputError(
            f"No id in {table.name} is an item of the ratings. "
            f"It has ids such as {listed(ids[:3].tolist())}, "
            f"and the ratings have {listed(items.ids[:3].tolist())}."
        )
    texts = [at for at, column in enumerate(columns[:10]) if at != key and _is_prose(column)]
    genres = named(header, "genres")
    varied = sorted(texts, key=lambda at: len(columns[at].texts) < len(table) / 2)
    called = [*named(header, "title"), *(at for at in named(header, "item") if at in texts and not is_id(header[at]))]
    titles = [at for at in [*called, *varied] if at != key and at not in genres]
    if not table.header:
        genres = texts[1:2]
    details = pd.DataFrame(index=pd.RangeIndex(len(table)))
    if titles:
        details["title"] = _titles(table, titles[0])
    if not table.header and len(columns) == 5 + len(_FLAGGED_GENRES):
        flags = np.column_stack([_by_row(column, column.texts) == "1" for column in columns[6:]])
        details["genres"] = ["|".join(np.compress(row, _FLAGGED_GENRES[1:])) for row in flags]
    elif genres:
        details["genres"] = _genres(columns[genres[0]], header[genres[0]])
    if details.columns.empty:
        raise InputError(f"{table.name} has no titles or genres. Give a table of item id, title and genres.")
    return details.set_axis(ids)[~ids.duplicated()]


def _with_whole_titles(table: Table) -> Table:
    """Netflix writes `id,year,title` without quotes, so commas split some titles over further columns."""
    ids_and_years, parts = table.columns[:2], table.columns[2:]
    if table.header or table.form.separator != "," or len(parts) < 2 or not len(parts[-1].absent):
        return table
    if not ids_and_years[1].is_numeric:
        return table
    rows = zip(*(part.cells.to_pylist() for part in parts), strict=True)
    return replace(table, columns=[*ids_and_years, Column.of(",".join(filter(None, row)) for row in rows)])


def _is_prose(column: Column) -> bool:
    return not (column.is_numeric or column.is_date or column.is_empty or column.share_like("https?:.*") > 0.5)


def _by_row(column: Column, texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.take(column.codes).reset_index(drop=True)


def _titles(table: Table, at: int) -> "pd.Series[str]":
    """With the year in brackets where a column has it, since that tells remakes apart."""
    titles = _by_row(table.columns[at], table.columns[at].texts)
    escaped = titles.str.contains(r"&#?\w+;")
    titles[escaped] = titles[escaped].map(html.unescape)
    for name, column in zip(table.written[:10], table.columns, strict=False):
        is_year = plain(name) in ("year", "releaseyear", "연도") or (not table.header and column is table.columns[1])
        if is_year and column is not table.columns[at]:
            years = _by_row(column, column.ids)
            lacking = years.str.fullmatch(r"(18|19|20)\d\d") & ~titles.str.contains(r"\(\d{4}\)$|^$")
            return titles.mask(lacking, titles + " (" + years + ")")
    return titles


def _genres(column: Column, name: str) -> "pd.Series[str]":
    texts = column.texts.mask(column.blank | column.texts.isin(_NO_GENRE), "")
    if not texts.str.contains("|", regex=False).any():
        texts = texts.str.replace(" +" if name.endswith(":token_seq") else r"\s*[,;]\s*", "|", regex=True)
    return _by_row(column, texts)
