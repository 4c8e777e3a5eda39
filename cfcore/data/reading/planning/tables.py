"""Deciding which of several tables hold the ratings, and joining those into one.

They are either parts of one table, or one person's profile each.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.formats.files import base_of
from cfcore.data.reading.limits import check_shape
from cfcore.data.reading.names import names_pairs, plain
from cfcore.data.reading.parsing import parse_numbers
from cfcore.data.reading.planning.rules import MARGIN, Clue, points_of
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import LIST_LAYOUTS, ReadOptions, UnclearError
from cfcore.data.scales import Scale, converted
from cfcore.data.titles import title_key
from cfcore.errors import InputError

_RATINGS = (
    r"(.*[-_ ])?ratings?([\W_](?!.*(titles|items|users)).*)?|u\.data|user_artists\.dat|.*\.inter"
)
_SUBSET = r"(.*[-_. ])?(train|base|test|probe|valid|validation|qualifying|small|sample)\b.*"
OWN_MARK = "cf_lab_profile"
_FIVE_STARS = 0.5, 5.0
# A column that only one site's export has, and that site's scale.
_SCALES = {
    "letterboxduri": _FIVE_STARS,
    "const": (1.0, 10.0),
    "yourrating": (1.0, 10.0),
    "exclusiveshelf": (1.0, 5.0),
}


def is_called_ratings(name: str) -> bool:
    """Return whether a file or a sheet has a usual name for ratings, such as ratings.csv."""
    return bool(re.fullmatch(_RATINGS, base_of(name)))


def _is_subset(table: Table) -> bool:
    """Return whether a table's name says that it is part of some data, such as train or sample."""
    return bool(re.fullmatch(_SUBSET, base_of(table.form.sheet or table.name)))


def _lists_things(table: Table) -> bool:
    """Return whether most rows have an id of their own with some text, as in a catalogue."""
    key = next(iter(table.named("item", "user", "row number")), table.samples[0])
    return (
        len(table) > 1
        and key.variety > 0.6
        and any(each.is_words for each in table.samples if each is not key)
    )


_HOLDS_RATINGS: list[Clue[Table]] = [
    Clue(12, "its header names users and items", lambda t: names_pairs(t.names)),
    Clue(3, "its header names ratings or counts", lambda t: t.named("rating", "count")),
    Clue(
        2,
        "it has a column of stars",
        lambda t: any(each.is_scale and each.distinct > 1 for each in t.samples[1:]),
    ),
    Clue(-6, "it lists each thing once", lambda t: _lists_things(t) and not names_pairs(t.names)),
    Clue(
        -3,
        "it has titles and no users",
        lambda t: t.named("title", "genres") and not t.named("user", "bare name"),
    ),
    Clue(-20, "it has no rows", lambda t: len(t) == 0),
    Clue(1, "it is called ratings", lambda t: is_called_ratings(t.form.sheet or t.name)),
    Clue(-3, "it is called a subset", _is_subset),
]


def ratings_among(tables: Sequence[Table], options: ReadOptions) -> tuple[list[Table], list[Table]]:
    """Return the tables that hold the ratings, and those that may describe users or items.

    Content decides, and names break ties.
    """
    points = {table: points_of(_HOLDS_RATINGS, table) if len(tables) > 1 else 0 for table in tables}
    best = _best_sheet(
        max(tables, key=lambda table: (points[table], len(table))), points, options.sheet
    )
    if is_profile(best) and not best.sheets[1:]:
        return list(filter(is_profile, tables)), []
    parts = [table for table in tables if table is best or _is_part(table, best, options)]
    unlike = [table for table in tables if table not in parts and _like(best, table) is None]
    for rival in unlike:
        is_as_likely = is_called_ratings(rival.name) >= is_called_ratings(
            best.name
        ) and not _is_subset(rival)
        if is_as_likely and names_pairs(rival.names) and rival.name != best.name:
            raise InputError(
                f"{best.name} and {rival.name} have different columns. "
                "Give the one with the ratings."
            )
    return parts, [table for table in unlike if not names_pairs(table.names)]


def _best_sheet(best: Table, points: dict[Table, int], wanted: str | None) -> Table:
    """Return the `wanted` sheet from the workbook of the `best` table, or else `best` itself.

    An `UnclearError` is raised if that sheet is missing, or if none is named and several have
    nearly the best `points`.
    """
    sheets = {
        table.form.sheet: table for table in points if table.name == best.name and table.form.sheet
    }
    close = [name for name, table in sheets.items() if points[table] > points[best] - MARGIN]
    if sheets and (wanted not in sheets if wanted else len(close) > 1):
        problem = f"no sheet '{wanted}'" if wanted else "several sheets that could hold the ratings"
        raise UnclearError(f"{best.name} has {problem}.", "sheet", {name: name for name in sheets})
    return sheets.get(wanted or "", best)


def _is_part(table: Table, best: Table, options: ReadOptions) -> bool:
    """Return whether a table holds further rows of the same ratings as the table `best`."""
    if (table.name == best.name and best.sheets) or _is_subset(table) > _is_subset(best):
        return False
    if options.layout in LIST_LAYOUTS:
        return table.has_header == best.has_header and _lists_things(table) == _lists_things(best)
    # A history that has 1 wherever the other has stars would overwrite them.
    columns = _like(best, table)
    stars = [
        each.holds_stars and each.distinct > 2 and not each.is_named("user", "item")
        for each in best.samples
    ]
    ones = [len(column.rows_with("1")) == len(column) > 5 for column in columns or []]
    return columns is not None and not any(map(all, zip(stars[1:], ones[1:], strict=False)))


def _like(first: Table, table: Table) -> list[Column] | None:
    """Return the columns of `table` in the order of those of `first`, or None if they differ.

    Columns are matched by name or, without a header, by whether they hold numbers.
    """
    if len(table.columns) != len(first.columns) or table.has_header > first.has_header:
        return None
    if not table.has_header:
        is_alike = all(
            a.is_numeric == b.is_numeric for a, b in zip(table.samples, first.samples, strict=True)
        )
        return list(table.columns) if is_alike else None
    names, wanted = list(map(plain, table.names)), list(map(plain, first.names))
    if names == wanted:
        return list(table.columns)
    return (
        [table.columns[names.index(name)] for name in wanted]
        if sorted(set(names)) == sorted(wanted)
        else None
    )


def joined(parts: Sequence[Table], options: ReadOptions) -> Table:
    """Join the parts of the ratings into one table. If they are profiles, each becomes a user."""
    first = max(parts, key=lambda part: part.has_header)
    if len(parts) == 1:
        return first
    check_shape("the data", sum(map(len, parts)), len(first.columns))
    if all(map(is_profile, parts)) and options.user not in first.names:
        return pooled(parts)
    table = Table.stacked(
        [part.with_columns(_like(first, part) or part.columns, first.names) for part in parts]
    )
    # Where the parts differ in their form, each has to be read in its own way.
    shared = {
        key: value
        for key, value in vars(first.form).items()
        if all(vars(p.form)[key] == value for p in parts)
    }
    return replace(table, form=ReadOptions(**shared), header_is_open=first.header_is_open)


def is_profile(table: Table) -> bool:
    """Return whether a table holds one person's ratings.

    Such a table names no users, and has a known site's columns or stars for each title once.
    """
    things, stars = table.named("item", "title"), table.named("rating")
    if table.named("user") or not things or not stars:
        return False
    is_export = table.named("own rating") or set(map(plain, table.names)) & {
        plain(OWN_MARK),
        *_SCALES,
    }
    is_titled = len(table.columns) == 2 or (
        table.named("title") and not (table.named("bare name") and things[1:])
    )
    return bool(is_export or (is_titled and stars[0].holds_stars and things[0].variety > 0.9))


def export_of(table: Table) -> tuple[pd.DataFrame, Scale | None]:
    """Return a profile's rows and its scale, which is None for a profile of mere likes.

    The rows have the text columns `item` (an id), `title`, `year` and `rating`.
    """
    columns = {plain(column.name): column.sample for column in table.columns[:100]}
    is_own, rating = plain(OWN_MARK) in columns, table.named("own rating", "rating")[0]
    item = columns.get("const") or next(
        (each for each in table.named("item") if is_own or each.is_named("id")), None
    )
    found = {
        "item": item,
        "title": table.named("title", "item")[0],
        "year": columns.get("year"),
        "rating": rating,
    }
    rows = pd.DataFrame({name: _cells(each, is_own) for name, each in found.items()})
    if is_own:
        ends = [
            n
            for end in ("scalelow", "scalehigh")
            if end in columns
            for n in columns[end].numbers[:1].tolist()
        ]
        scale = (ends[0], ends[1]) if len(ends) == 2 and ends[0] <= ends[1] else None
        return rows, scale
    # Sites write 0 for what is only on a shelf. An unknown site's scale is the usual one that fits.
    top = next((top for top in (5.0, 10.0) if not (rating.whole.numbers > top).any()), 100.0)
    unknown = _FIVE_STARS if top == 5 or {"name", "year"} <= set(columns) else (1.0, top)
    return rows.replace({"rating": {"0": ""}}), next(
        (_SCALES[mark] for mark in _SCALES if mark in columns), unknown
    )


def _cells(column: Sample | None, is_own: bool) -> "pd.Series[str] | str":
    """Return a profile's column by row. In our own format, a first apostrophe is never text."""
    if column is None:
        return ""
    whole = column.whole
    return whole.by_row(whole.texts.str.removeprefix("'") if is_own else None)


def pooled(tables: Sequence[Table]) -> Table:
    """Join profiles into one table of ratings, in which each file is a user of the file's name.

    If their scales differ, all ratings are converted to five stars.
    """
    # Letterboxd's archive also holds a diary and reviews, which repeat its ratings.
    tables = [table for table in tables if "watcheddate" not in map(plain, table.names)] or tables
    frames, scales = zip(*map(export_of, tables), strict=True)
    people = numbered_apart(
        [re.sub(r"(\.zip)?(/ratings)?\.\w+$", "", table.name) for table in tables]
    )
    parts, is_one_site = [], all(each.names == tables[0].names for each in tables)
    # One site has one scale, even if someone used only its lower half.
    is_mixed = len(set(scales)) > 1 and (OWN_MARK in tables[0].names or not is_one_site)
    for table, rows, scale, person in zip(tables, frames, scales, people, strict=True):
        ratings, (low, high) = parse_numbers(rows["rating"]), scale or (0, 1)
        if is_mixed:
            stars = converted(ratings, (min(low, high - 1), high), _FIVE_STARS)
            rows["rating"] = rows["rating"].where(np.isnan(ratings), stars.astype(str))
        rows["title"] = rows["title"].where(
            rows["year"] == "", rows["title"] + " (" + rows["year"] + ")"
        )
        columns = [
            Column.of(rows.assign(user=person)[name], name)
            for name in ("user", "item", "title", "rating")
        ]
        is_broken = table.broken | (ratings < low) | (ratings > high)
        parts.append(replace(table.with_columns(columns), broken=is_broken, form=ReadOptions()))
    table = Table.stacked(parts).noting(f"Took each of {len(tables):,} profiles as one user.")
    user, ids, title, rating = table.columns
    table = table.with_columns(
        [user, _shared_ids(ids, title, is_one_site), title, *([rating] if any(scales) else [])]
    )
    return (
        table.noting("Their scales differ, so all are converted to five stars.")
        if is_mixed
        else table
    )


def _shared_ids(ids: Column, titles: Column, is_one_site: bool) -> Column:
    """Return a column of item ids that mean the same in all the pooled profiles.

    They are the files' own `ids` if all come from one site and agree on them. Otherwise each item's
    id is its title as it is first spelt.
    """
    own, names = ids.by_row(), titles.by_row()
    names = names.where(names != "", own)
    keys = names.map(lambda name: str(title_key(name)))
    agree = is_one_site and keys.groupby(own).nunique().max() == 1 and (own != "").all()
    return ids if agree else Column.of(names.groupby(keys).transform("first"), "item")


def numbered_apart(names: Sequence[str]) -> list[str]:
    """Return the names with any repeats numbered, as in Kit, Kit (2) and Kit (3)."""
    turns = pd.Series(names).groupby(np.array(names)).cumcount() + 1
    return [
        f"{name} ({turn})" if name and turn > 1 else name
        for name, turn in zip(names, turns, strict=True)
    ]
