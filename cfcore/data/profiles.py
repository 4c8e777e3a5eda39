"""One person's ratings: imported from Letterboxd or IMDb, or kept in a file of our own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.reading import File, ReadOptions
from cfcore.data.reading.files import members_of
from cfcore.data.reading.names import plain
from cfcore.data.reading.numbers import is_blank, parse_numbers
from cfcore.data.reading.sources import read_table
from cfcore.data.titles import TitleIndex
from cfcore.errors import InputError
from cfcore.text import to_csv

FORMAT_VERSION = 1
_VERSION = "cf_lab_profile"
Scale = tuple[float, float]


@dataclass(frozen=True)
class Profile:
    """Ratings by item id, on the scale of the data. `unmatched` is what the data has no one item for."""

    ratings: dict[str, float]
    unmatched: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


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
    return to_csv(frame.assign(scale_low=low, scale_high=high, **{_VERSION: FORMAT_VERSION}))


def read_profile(source: Path | File, data: Dataset) -> Profile:
    """Read an export of Letterboxd (its zip too) or IMDb, or what `write_profile` wrote."""
    name, rows = _rows(source)
    if plain(_VERSION) in rows:
        scale = _own_scale(name, rows)
        rows[["item", "title"]] = rows.reindex(columns=["item", "title"], fill_value="").apply(_unescaped)
        labels, positions = rows["title"].where(rows["title"] != "", rows["item"]), _own_positions(rows, data)
    else:
        if {"yourrating", "title"} <= set(rows):
            rows, scale = rows.assign(rating=rows["yourrating"]), (1, 10)
        elif {"name", "year", "rating"} <= set(rows):
            rows, scale = rows.assign(title=rows["name"]), (0.5, 5)
        else:
            raise InputError(
                f"{name} is not a profile. Give the ratings export of Letterboxd or IMDb, "
                "or a profile downloaded from CF Lab."
            )
        rows = rows.reindex(columns=[*dict.fromkeys([*rows, "year", "const", "originaltitle"])], fill_value="")
        labels = rows["title"].where(rows["year"] == "", rows["title"] + " (" + rows["year"] + ")")
        positions = _export_positions(rows, data)

    ratings, notes = _checked_ratings(name, rows, scale)
    found = [
        (position, float(rating), label)
        for position, rating, label in zip(positions, ratings, labels, strict=True)
        if not math.isnan(rating)
    ]
    matched = {data.items.ids[position]: rating for position, rating, _ in found if position is not None}
    unmatched = tuple(dict.fromkeys(label for position, _, label in found if position is None))
    if repeats := sum(position is not None for position, _, _ in found) - len(matched):
        notes.append(f"Of {repeats:,} repeated ratings, the last in the file counts.")
    converted, conversion = _on_scale(matched, scale, data)
    return Profile(converted, unmatched, (*notes, *conversion))


def _rows(source: Path | File) -> tuple[str, pd.DataFrame]:
    members = members_of(source)
    # Letterboxd's zip also holds a diary, a watch list and deleted entries.
    member = min(members, key=lambda each: (each.base != "ratings.csv", each.name.count("/")))
    table = read_table(member, ReadOptions(header=True))
    if table.broken.any():
        raise InputError(f"Line {table.lines[table.broken][0]} of {member.name} has too many fields. Mend it.")
    columns = zip(table.written, table.columns, strict=True)
    cells = {plain(name): column.texts.to_numpy()[column.codes] for name, column in columns}
    rows = pd.DataFrame(cells, index=table.lines, dtype="str")
    return member.name, rows[(rows != "").any(axis="columns")]


def _escaped(texts: "pd.Index[str]") -> "pd.Index[str]":
    """`to_csv` puts an apostrophe before formulas, so one that belongs to the text is doubled."""
    return texts.str.replace("^'", "''", regex=True)


def _unescaped(texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.str.removeprefix("'")


def _own_scale(name: str, rows: pd.DataFrame) -> Scale | None:
    if not (parse_numbers(rows[plain(_VERSION)]) == FORMAT_VERSION).all():
        raise InputError(
            f"{name} is not a profile of format {FORMAT_VERSION}, the newest that this release reads. "
            f"Update CF Lab, or mend the column {_VERSION}."
        )
    if not {"item", "rating", "scalelow", "scalehigh"} <= set(rows):
        raise InputError(f"{name} lacks some of its columns. Download the profile again.")
    lows, highs = (np.unique(parse_numbers(rows[end])) for end in ("scalelow", "scalehigh"))
    if np.isnan([*lows, *highs]).all():
        return None
    if len(lows) > 1 or len(highs) > 1 or not lows[0] <= highs[0]:
        raise InputError(f"The rows of {name} do not give one scale. Mend scale_low and scale_high.")
    return float(lows[0]), float(highs[0])


def _own_positions(rows: pd.DataFrame, data: Dataset) -> list[int | None]:
    """By id where the title agrees: in another data set, the same id is another item."""
    items = data.items
    places = items.ids.get_indexer(pd.Index(rows["item"])).tolist()
    fits = [
        at >= 0 and (not title or items.titles[at] in (title, ""))
        for at, title in zip(places, rows["title"], strict=True)
    ]
    index = TitleIndex([] if all(fits) else items.titles.where(items.titles != "", items.ids))
    return [
        at if fit else index.find(title or item)
        for at, fit, item, title in zip(places, fits, rows["item"], rows["title"], strict=True)
    ]


def _export_positions(rows: pd.DataFrame, data: Dataset) -> list[int | None]:
    items = data.items
    index = TitleIndex(items.titles.where(items.titles != "", items.ids))
    positions = []
    for const, title, original, year in rows[["const", "title", "originaltitle", "year"]].to_numpy():
        when = int(year) if year.isdecimal() else None
        candidates = [
            items.position(const) if const in items.ids else None,
            index.find(title, when),
            index.find(original, when),
        ]
        positions.append(next((position for position in candidates if position is not None), None))
    return positions


def _checked_ratings(name: str, rows: pd.DataFrame, scale: Scale | None) -> tuple[list[float], list[str]]:
    """Each row's rating, NaN where there is none, as for a film that was only watched."""
    ratings, blank = parse_numbers(rows["rating"]), is_blank(rows["rating"])
    # Our own file may hold ratings beyond the range that its data happened to have.
    low, high = (-math.inf, math.inf) if scale is None or plain(_VERSION) in rows else scale
    wrong = rows["rating"][~blank & ~((ratings >= low) & (ratings <= high))]
    if len(wrong):
        span = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        raise InputError(f"Line {wrong.index[0]} of {name} has the rating '{wrong.iloc[0]}'. Give a number{span}.")
    return ratings.tolist(), [f"Left out {blank.sum():,} rows without a rating."] if blank.any() else []


def _on_scale(ratings: dict[str, float], scale: Scale | None, data: Dataset) -> tuple[dict[str, float], list[str]]:
    low, high = data.scale
    if not ratings or (scale is None if data.implicit else scale == data.scale):
        return ratings, []
    if scale is None or scale[0] == scale[1]:
        return dict.fromkeys(ratings, high), [f"The profile has no scale, so each item counts as {high:g}."]
    bottom, top = scale
    if data.implicit:
        middle = (bottom + top) / 2
        liked = {item: 1.0 for item, rating in ratings.items() if rating >= middle}
        return liked, [
            f"This data has no ratings, so the {len(liked):,} items rated {middle:g} or more count as liked, "
            f"and the other {len(ratings) - len(liked):,} are left out."
        ]
    values = np.array(list(ratings.values()))
    if all(0 <= start <= end / 5 and end % 5 == 0 for start, end in (scale, data.scale)) and high > 0:
        # Stars and points count from nothing: 8 of 10 is 4 of 5, whether the least is half a star or one.
        values = values * high / top
    else:
        values = low + (values - bottom) * (high - low) / (top - bottom)
    converted = dict(zip(ratings, values.clip(low, high).round(10).tolist(), strict=True))
    note = f"Converted the ratings from a scale of {bottom:g} to {top:g} to this data's {low:g} to {high:g}."
    return converted, [note] if converted != ratings else []
