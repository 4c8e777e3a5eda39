"""Finding the item of a data set that each row of one person's profile is about.

A profile's rows are a frame of text with at least the columns `item` (an id), `title` and `year`,
each of which is "" where the file does not say.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.titles import Match, TitleIndex
from cfcore.runtime.arrays import are_among

# No catalogue of films holds these of IMDb's title types.
_NOT_A_FILM = re.compile("game|episode|podcast|music", re.IGNORECASE)
# A few catalogues of films hold these.
_TV_SERIES = re.compile("series", re.IGNORECASE)
_BOOK_SERIES = re.compile(r" \([^()]*#[\d.-]+\)$")  # Goodreads writes "Dune (Dune, #1)".
_MAJORITY = 0.5  # What holds for more than this share of a column is taken to describe it.


class _ExportRow(NamedTuple):
    """One row of another site's export. Fields have the names of its columns, and may be "".

    Attributes:
        item: The site's id for the item.
        title: The item's title.
        originaltitle: A film's title in its own language.
        year: The year of its release.
        titletype: IMDb's kind of title, such as "Movie" or "TV Series".
        isbn: A book's ISBN of ten digits, which Goodreads writes as ="0123456789".
        isbn13: Its ISBN of thirteen digits.
    """

    item: str
    title: str
    originaltitle: str
    year: str
    titletype: str
    isbn: str
    isbn13: str


def match_own_profile(rows: pd.DataFrame, items: Axis) -> list[int | None]:
    """Return the item's position for each row of a profile in our own format, or None if unknown.

    An id counts only if its title agrees, because in another data set the same id is another item.
    The other rows are looked up by title.
    """
    id_positions = items.ids.get_indexer(pd.Index(rows["item"])).tolist()
    positions: list[int | None] = []
    index = None  # It is slow to build, so it is built only if a row needs it.
    for position, item, title in zip(id_positions, rows["item"], rows["title"], strict=True):
        if position >= 0 and (not title or items.titles[position] in (title, "")):
            positions.append(position)
            continue
        if index is None:
            index = TitleIndex(_searchable_titles(items))
        match = index.find(title or item)
        positions.append(match.position if match else None)
    return positions


def match_export(rows: pd.DataFrame, items: Axis, has_titles: bool) -> list[int | None]:
    """Return the item's position for each row of another site's export, or None if unknown.

    `has_titles` says whether the export's header names a column of titles. If it does not, the
    column that names the items may hold either ids or titles.
    """
    index = TitleIndex(_searchable_titles(items))
    if not has_titles:
        rows = _with_names_as_ids(rows, items, index)
    cells = rows.reindex(columns=list(_ExportRow._fields), fill_value="").to_numpy()
    matches = [
        _match_by_id(row, items) or _match_by_title(row, index)
        for row in map(_ExportRow._make, cells)
    ]
    # Where rows fit one item unequally well, the worse fits are other films.
    best_matches: dict[int, Match] = {}
    for best in sorted(filter(None, matches)):
        best_matches.setdefault(best.position, best)
    return [
        match.position if match and match == best_matches[match.position] else None
        for match in matches
    ]


def _searchable_titles(items: Axis) -> "pd.Index[str]":
    """Return each item's title, or its id if it has none.

    Ids do not serve as titles if most of them are numbers: item 300 is not the film "300".
    """
    if np.mean(items.ids.str.isdecimal()) > _MAJORITY:
        return items.titles
    return items.titles.where(items.titles != "", items.ids)


def _with_names_as_ids(rows: pd.DataFrame, items: Axis, index: TitleIndex) -> pd.DataFrame:
    """Copy `title` into `item` for rows that have only a name, which may be an id or a title.

    A bare number may be a title such as "300". It is copied only if most names have digits, and
    they fit the `items` as ids at least as well as they fit the `index` of titles.
    """
    if (rows["item"] != "").any() or (rows["year"] != "").any():
        return rows
    names = rows["title"]
    look_like_codes = names.str.contains(r"\d").mean() > _MAJORITY
    title_matches = sum(index.find(name) is not None for name in names)
    id_matches = are_among(names, items.ids).sum()
    if look_like_codes and title_matches < len(names) and id_matches >= title_matches:
        return rows.assign(item=names)
    return rows.assign(item=names.mask(names.str.isdecimal(), ""))


def _match_by_id(row: _ExportRow, items: Axis) -> Match | None:
    """Return the item whose id is the row's ISBN or its id, or None if there is none.

    ISBNs and IMDb's ids are the same everywhere. A site's bare number may be another item in this
    data, so it counts only if the titles do not disagree.
    """
    for cell in row.isbn, row.isbn13:
        isbn = cell.strip('="')
        if isbn in items.ids:
            return Match(doubt=0, position=items.position(isbn))
    if row.item not in items.ids:
        return None
    position = items.position(row.item)
    titles_agree = row.title in ("", row.item) or items.titles[position] in ("", row.title)
    if row.item.isdecimal() and not titles_agree:
        return None
    return Match(doubt=0, position=position)


def _match_by_title(row: _ExportRow, index: TitleIndex) -> Match | None:
    """Return the item that best fits one of the row's titles and its year, or None.

    Games, episodes and the like match nothing, and a TV series only its exact title and year.
    """
    if _NOT_A_FILM.search(row.titletype):
        return None
    year = int(row.year) if row.year.isdecimal() else None
    titles = row.title, row.originaltitle, _BOOK_SERIES.sub("", row.title)
    matches = [index.find(title, year) for title in titles]
    match = min(filter(None, matches), default=None)
    if match is None:
        return None
    is_series = bool(_TV_SERIES.search(row.titletype))
    if is_series and (match.doubt or year is None):
        return None  # A series that is named after a film is another item.
    if is_series or "short" in row.titletype.lower():
        # It may share both title and year with the feature film that the data has.
        return Match(match.doubt + 1, match.position)
    return match
