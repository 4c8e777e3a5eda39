"""One person's ratings: imported from another site, or kept in a file of our own."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset
from cfcore.data.reading import File, ReadOptions
from cfcore.data.reading.formats.files import base_of, members_of, tables_in
from cfcore.data.reading.names import plain
from cfcore.data.reading.parsing import is_blank, parse_numbers
from cfcore.data.reading.planning.tables import OWN_MARK, export_of
from cfcore.data.reading.table import Table
from cfcore.data.scales import Scale, converted
from cfcore.data.titles import Match, TitleIndex
from cfcore.errors import InputError
from cfcore.text import needs_apostrophe, to_csv

FORMAT_VERSION = 1
# Of IMDb's title types: those that no catalogue of films holds, and those that a few do.
_NO_FILM = re.compile("game|episode|podcast|music", re.IGNORECASE)
_TV_SERIES = re.compile("series", re.IGNORECASE)
_SERIES = re.compile(r" \([^()]*#[\d.-]+\)$")  # Goodreads writes "Dune (Dune, #1)".


@dataclass(frozen=True)
class Profile:
    """Ratings by item id, on the scale of the data. `unmatched` is what the data has no one item for.

    Where only likes count, `disliked` has the ids of the items that were rated too low to be one.
    """

    ratings: dict[str, float]
    unmatched: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    disliked: tuple[str, ...] = ()


def write_profile(ratings: Mapping[str, float], data: Dataset) -> str:
    """CSV that `read_profile` opens in every later release. Implicit data has no scale."""
    positions = [data.items.position(item) for item in ratings]
    low, high = ("", "") if data.implicit else data.scale
    frame = pd.DataFrame(
        {
            "item": _escaped(data.items.ids[positions]),
            "title": _escaped(data.items.titles[positions]),
            "rating": np.array(list(ratings.values()), np.float64),
        }
    )
    return to_csv(frame.assign(scale_low=low, scale_high=high, **{OWN_MARK: FORMAT_VERSION}))


def read_profile(source: Path | File, data: Dataset) -> Profile:
    """Read an export of Letterboxd (its zip too), IMDb, Goodreads or the like, or what `write_profile` wrote."""
    table = _table(source)
    name, (export, scale) = table.name, export_of(table)
    cells = {plain(column.name): column.by_row() for column in table.columns}
    rows = pd.DataFrame(cells | dict(export.items())).set_axis(table.lines)
    rows = rows[(rows != "").any(axis="columns")]
    labels = rows["title"].where(rows["title"] != "", rows["item"])
    labels = labels.where(rows["year"] == "", labels + " (" + rows["year"] + ")")
    if plain(OWN_MARK) in rows:
        scale, positions = _own_scale(name, rows), _own_positions(rows, data)
    else:
        positions = _export_positions(rows, data, has_titles=bool(table.named("title")))

    ratings, notes = _checked_ratings(name, rows, labels, scale)
    found = [
        (position, float(rating), label)
        for position, rating, label in zip(positions, ratings, labels, strict=True)
        if not math.isnan(rating)
    ]
    matched = {
        data.items.ids[position]: rating for position, rating, _ in found if position is not None
    }
    unmatched = tuple(dict.fromkeys(label for position, _, label in found if position is None))
    if repeats := sum(position is not None for position, _, _ in found) - len(matched):
        notes.append(f"Of {repeats:,} repeated ratings, the last in the file counts.")
    on_scale, conversion = _on_scale(matched, scale, data)
    disliked = tuple(item for item in matched if item not in on_scale)
    return Profile(on_scale, unmatched, (*notes, *conversion), disliked)


def _table(source: Path | File) -> Table:
    # Letterboxd's zip also holds a diary, a watch list and deleted entries.
    member = min(
        members_of(source),
        key=lambda each: (base_of(each.name) != "ratings.csv", each.name.count("/")),
    )
    table = tables_in(member, ReadOptions(header=True))[0]
    if table.broken.any():
        raise InputError(
            f"Line {table.lines[table.broken][0]} of {member.name} has too many fields. Mend it."
        )
    if table.named("user") or not (table.named("rating") and table.named("item", "title")):
        raise InputError(
            f"{member.name} is not a profile. Give one person's titles and ratings, "
            "as Letterboxd, IMDb or Goodreads export them, or a profile downloaded from CF Lab."
        )
    return table


def _escaped(texts: "pd.Index[str]") -> "pd.Index[str]":
    """Double the apostrophe that starts a text, as the format says, unless `to_csv` will do that."""
    is_left_to_csv = needs_apostrophe(pd.Series(texts)).to_numpy()
    return texts.where(is_left_to_csv, texts.str.replace("^'", "''", regex=True))


def _own_scale(name: str, rows: pd.DataFrame) -> Scale | None:
    if not (parse_numbers(rows[plain(OWN_MARK)]) == FORMAT_VERSION).all():
        raise InputError(
            f"{name} is not a profile of format {FORMAT_VERSION}, the newest that this release reads. "
            f"Update CF Lab, or mend the column {OWN_MARK}."
        )
    if not {"item", "rating", "scalelow", "scalehigh"} <= set(rows):
        raise InputError(f"{name} lacks some of its columns. Download the profile again.")
    lows, highs = (np.unique(parse_numbers(rows[end])) for end in ("scalelow", "scalehigh"))
    if np.isnan([*lows, *highs]).all():
        return None
    if len(lows) > 1 or len(highs) > 1 or not lows[0] <= highs[0]:
        raise InputError(
            f"The rows of {name} do not give one scale. Mend scale_low and scale_high."
        )
    return float(lows[0]), float(highs[0])


def _own_positions(rows: pd.DataFrame, data: Dataset) -> list[int | None]:
    """By id where the title agrees: in another data set, the same id is another item."""
    items = data.items
    places = items.ids.get_indexer(pd.Index(rows["item"])).tolist()
    fits = [
        at >= 0 and (not title or items.titles[at] in (title, ""))
        for at, title in zip(places, rows["title"], strict=True)
    ]
    index = TitleIndex([] if all(fits) else _searchable_titles(items))
    return [
        at if fit else (match.position if (match := index.find(title or item)) else None)
        for at, fit, item, title in zip(places, fits, rows["item"], rows["title"], strict=True)
    ]


def _searchable_titles(items: Axis) -> "pd.Index[str]":
    """Return each item's title. Ids serve as titles unless most are numbers: item 300 is not the film 300."""
    if np.mean(items.ids.str.isdecimal()) > 0.5:
        return items.titles
    return items.titles.where(items.titles != "", items.ids)


def _with_ids_in_place(rows: pd.DataFrame, items: Axis, index: TitleIndex) -> pd.DataFrame:
    """Take the one column that names the items as ids, unless its numbers may be titles such as 300."""
    names = rows["title"]
    if (rows["item"] != "").any() or (rows["year"] != "").any():
        return rows
    are_codes = names.str.contains(r"\d").mean() > 0.5
    as_titles = sum(index.find(name) is not None for name in names)
    fit_as_ids = as_titles < len(names) and names.isin(items.ids).sum() >= as_titles
    return rows.assign(
        item=names if are_codes and fit_as_ids else names.mask(names.str.isdecimal(), "")
    )


def _export_positions(rows: pd.DataFrame, data: Dataset, has_titles: bool) -> list[int | None]:
    """Return the item of each row of another site's export. `has_titles` says that its header names titles."""
    items = data.items
    index = TitleIndex(_searchable_titles(items))
    if not has_titles:
        rows = _with_ids_in_place(rows, items, index)

    def best_match(
        item: str, title: str, original: str, year: str, kind: str, *isbns: str
    ) -> Match | None:
        # IMDb's ids and ISBNs are the same everywhere. A site's bare number may be another item here.
        ids = [isbn.strip('="') for isbn in isbns]
        if item in items.ids and (
            not item.isdecimal()
            or title in ("", item)
            or items.titles[items.position(item)] in ("", title)
        ):
            ids.append(item)
        if known := [each for each in ids if each in items.ids]:
            return Match(0, items.position(known[0]))
        if _NO_FILM.search(kind):
            return None
        when = int(year) if year.isdecimal() else None
        match = min(
            filter(
                None, (index.find(each, when) for each in (title, original, _SERIES.sub("", title)))
            ),
            default=None,
        )
        is_series = bool(_TV_SERIES.search(kind))
        if match is None or (is_series and (match.doubt or when is None)):
            return None  # A series that is named after a film is another item.
        # A short film or a series may share both title and year with the feature that the data has.
        return Match(match.doubt + (is_series or "short" in kind.lower()), match.position)

    wanted = ["item", "title", "originaltitle", "year", "titletype", "isbn", "isbn13"]
    matches = [best_match(*row) for row in rows.reindex(columns=wanted, fill_value="").to_numpy()]
    # Where rows fit one item unequally well, the worse fits are other films.
    best = {match.position: match for match in sorted(filter(None, matches), reverse=True)}
    return [
        match.position if match and match == best[match.position] else None for match in matches
    ]


def _checked_ratings(
    name: str, rows: pd.DataFrame, labels: "pd.Series[str]", scale: Scale | None
) -> tuple[list[float], list[str]]:
    """Each row's rating. It is NaN where there is none, as for a film that was only watched, or it is off the scale."""
    ratings, blank = parse_numbers(rows["rating"]), is_blank(rows["rating"])
    low, high = scale or (-math.inf, math.inf)
    off_scale = (ratings < low) | (ratings > high)
    # A site's scale is only assumed, so a rating off it casts doubt on all. Our own file states its scale.
    wrong = rows["rating"][
        ~blank & (~np.isfinite(ratings) | (off_scale & (plain(OWN_MARK) not in rows)))
    ]
    if len(wrong):
        span = f" from {low:g} to {high:g}" if scale else ""
        raise InputError(
            f"Line {wrong.index[0]} of {name} has the rating '{wrong.iloc[0]}'. Give a number{span}."
        )
    notes = [f"Left out {blank.sum():,} rows without a rating."] if blank.any() else []
    notes += [
        f"Left out {label} (line {line}): its rating {rating:g} is off the scale of {low:g} to {high:g}."
        for (line, label), rating in zip(labels[off_scale].items(), ratings[off_scale], strict=True)
    ]
    return np.where(off_scale, np.nan, ratings).tolist(), notes


def _on_scale(
    ratings: dict[str, float], scale: Scale | None, data: Dataset
) -> tuple[dict[str, float], list[str]]:
    low, high = data.scale
    if not ratings or (scale is None if data.implicit else scale == data.scale):
        return ratings, []
    if scale is None or scale[0] == scale[1]:
        return dict.fromkeys(ratings, high), [
            f"The profile has no scale, so each item counts as {high:g}."
        ]
    bottom, top = scale
    if data.implicit:
        middle = (bottom + top) / 2
        liked = {item: 1.0 for item, rating in ratings.items() if rating >= middle}
        return liked, [
            f"This data has no ratings, so the {len(liked):,} items rated {middle:g} or more count as liked, "
            f"and the other {len(ratings) - len(liked):,} will not be recommended."
        ]
    on_scale = dict(
        zip(
            ratings,
            converted(np.array(list(ratings.values())), scale, data.scale).tolist(),
            strict=True,
        )
    )
    note = f"Converted the ratings from a scale of {bottom:g} to {top:g} to this data's {low:g} to {high:g}."
    return on_scale, [note] if on_scale != ratings else []
