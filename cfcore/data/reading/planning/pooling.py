"""Recognizing one person's export of ratings, and pooling several into one table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.names import plain
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.parsing import parse_numbers
from cfcore.data.reading.table import Table
from cfcore.data.scales import Scale, converted
from cfcore.data.titles import title_key

OWN_MARK = "cf_lab_profile"  # Only the profiles that CF Lab saves have a column of this name.
_FIVE_STARS = 0.5, 5.0
# A column that only one site's export has, and that site's scale.
_SCALES = {
    "letterboxduri": _FIVE_STARS,
    "const": (1.0, 10.0),
    "yourrating": (1.0, 10.0),
    "exclusiveshelf": (1.0, 5.0),
}
_DISTINCT_TITLES = 0.9  # In a profile, more than this share of the rows has a title of its own.


def is_profile(table: Table) -> bool:
    """Return whether a table holds one person's ratings.

    Such a table has items and ratings but no users. It either has the columns of a known site's
    export, such as IMDb's, or gives stars to each title once.
    """
    things = table.named("item", "title")
    stars = table.named("rating")
    if table.named("user") or not things or not stars:
        return False
    if table.named("own rating") or set(map(plain, table.names)) & {plain(OWN_MARK), *_SCALES}:
        return True
    names_people = table.named("bare name") and len(things) > 1
    is_titled = len(table.columns) == 2 or (table.named("title") and not names_people)
    return bool(is_titled and stars[0].holds_stars and things[0].distinct_share > _DISTINCT_TITLES)


def export_of(table: Table) -> tuple[pd.DataFrame, Scale | None]:
    """Return a profile's rows in standard columns, and its scale or None if it has only likes.

    The rows have the text columns `item` (an id), `title`, `year` and `rating`.
    """
    columns = {plain(sample.name): sample for sample in table.samples}
    is_own = plain(OWN_MARK) in columns
    ids = [column for column in table.named("item") if is_own or column.is_named("id")]
    rating = table.named("own rating", "rating")[0]
    found = {
        "item": columns.get("const") or next(iter(ids), None),
        "title": table.named("title", "item")[0],
        "year": columns.get("year"),
        "rating": rating,
    }
    rows = pd.DataFrame({name: _cells(column, is_own) for name, column in found.items()})
    if is_own:
        return rows, _stated_scale(columns)
    # Sites such as Goodreads write 0 for an item that is listed but not rated.
    return rows.replace({"rating": {"0": ""}}), _site_scale(columns, rating)


def _cells(column: Sample | None, is_own: bool) -> "pd.Series[str] | str":
    """Return the text of a profile's column for each row, or "" if there is no such column.

    `is_own` says that CF Lab saved the profile. A leading apostrophe is then only a guard against
    spreadsheet formulas, and is removed.
    """
    if column is None:
        return ""
    whole = column.whole
    return whole.by_row(whole.texts.str.removeprefix("'") if is_own else None)


def _stated_scale(columns: Mapping[str, Sample]) -> Scale | None:
    """Return the scale that a profile of our own states in its first row, or None."""
    ends: list[float] = []
    for name in "scalelow", "scalehigh":
        if name in columns:
            ends += columns[name].numbers[:1].tolist()
    return (ends[0], ends[1]) if len(ends) == 2 and ends[0] <= ends[1] else None


def _site_scale(columns: Mapping[str, Sample], rating: Sample) -> Scale:
    """Return the scale of a known site's export, or else the smallest usual one that fits."""
    for mark, scale in _SCALES.items():
        if mark in columns:
            return scale
    numbers = rating.whole.numbers
    has_letterboxd_names = {"name", "year"} <= set(columns)
    if has_letterboxd_names or not (numbers > 5).any():
        return _FIVE_STARS
    return (1.0, 100.0) if (numbers > 10).any() else (1.0, 10.0)


def pooled(tables: Sequence[Table]) -> Table:
    """Stack profiles into one table of ratings, in which each file is a user named after it.

    If their scales differ, all ratings are converted to five stars.
    """
    # Letterboxd's archive also holds a diary and reviews, which repeat its ratings.
    tables = [table for table in tables if "watcheddate" not in map(plain, table.names)] or tables
    exports = [export_of(table) for table in tables]
    scales = {scale for _, scale in exports}
    stems = [re.sub(r"(\.zip)?(/ratings)?\.\w+$", "", table.name) for table in tables]
    is_one_site = all(table.names == tables[0].names for table in tables)
    # One site has one scale, even if someone used only its lower half.
    is_mixed = len(scales) > 1 and (OWN_MARK in tables[0].names or not is_one_site)

    parts = []
    for table, (rows, scale), person in zip(tables, exports, numbered_apart(stems), strict=True):
        parts.append(_as_part(table, rows.assign(user=person), scale or (0, 1), is_mixed))
    pool = Table.stacked(parts).noting(f"Took each of {len(tables):,} profiles as one user.")
    user, ids, title, rating = pool.columns
    columns = [user, _shared_ids(ids, title, is_one_site), title]
    pool = pool.with_columns([*columns, rating] if any(scales) else columns)
    if is_mixed:
        return pool.noting("Their scales differ, so all are converted to five stars.")
    return pool


def _as_part(table: Table, rows: pd.DataFrame, scale: Scale, converts: bool) -> Table:
    """Return one profile as a table of user, item, title and rating.

    Args:
        table: The profile as it was read.
        rows: Its rows from `export_of`, with a column `user`.
        scale: Its scale. A rating outside that makes its row unreadable.
        converts: Whether to convert its ratings to five stars.
    """
    low, high = scale
    ratings = parse_numbers(rows["rating"])
    if converts:
        stars = converted(ratings, (min(low, high - 1), high), _FIVE_STARS)
        rows["rating"] = rows["rating"].where(np.isnan(ratings), stars.astype(str))
    with_years = rows["title"] + " (" + rows["year"] + ")"
    rows["title"] = rows["title"].where(rows["year"] == "", with_years)
    columns = [Column.of(rows[name], name) for name in ("user", "item", "title", "rating")]
    is_broken = table.broken | (ratings < low) | (ratings > high)
    return replace(table.with_columns(columns), broken=is_broken, form=ReadOptions())


def _shared_ids(ids: Column, titles: Column, is_one_site: bool) -> Column:
    """Return a column of item ids that mean the same in all the pooled profiles.

    They are the files' own `ids` if all come from one site and agree on them. Otherwise each item's
    id is its title as it is first spelt.
    """
    own_ids = ids.by_row()
    names = titles.by_row()
    names = names.where(names != "", own_ids)
    keys = names.map(lambda name: str(title_key(name)))
    if is_one_site and (own_ids != "").all() and keys.groupby(own_ids).nunique().max() == 1:
        return ids
    return Column.of(names.groupby(keys).transform("first"), "item")


def numbered_apart(names: Sequence[str]) -> list[str]:
    """Return the names with any repeats numbered, as in Kit, Kit (2) and Kit (3)."""
    taken = set(names)
    last_number: dict[str, int] = {}
    numbered = []
    for name in names:
        number = last_number.get(name, 0) + 1
        # A browser may have saved another file as "ratings (2)" already.
        while number > 1 and f"{name} ({number})" in taken:
            number += 1
        last_number[name] = number
        numbered.append(f"{name} ({number})" if name and number > 1 else name)
    return numbered
