"""One person's ratings: imported from another site, or kept in a file of our own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cfcore.csv_writing import to_csv
from cfcore.data.dataset import Dataset
from cfcore.data.profile_matching import match_export, match_own_profile
from cfcore.data.profile_times import export_times, own_times, positions_in_order, written_time
from cfcore.data.reading import File, ReadOptions
from cfcore.data.reading.formats.files import base_of, members_of, tables_in
from cfcore.data.reading.names import plain
from cfcore.data.reading.parsing import is_blank, parse_numbers
from cfcore.data.reading.planning.pooling import OWN_MARK, export_of
from cfcore.data.reading.table import Table
from cfcore.data.scales import Scale, converted
from cfcore.errors import InputError
from cfcore.text import needs_apostrophe

FORMAT_VERSION = 2  # A profile of our own states this in each row, in the column OWN_MARK.
_READABLE_VERSIONS = 1, 2  # Format 1 has no times.


@dataclass(frozen=True)
class Profile:
    """One person's ratings, matched to the items of a data set.

    Attributes:
        ratings: The ratings by item id, on the scale of the data.
        unmatched: The titles that fit no item of the data, or several.
        notes: Sentences that tell the person what was left out or converted.
        disliked: Where only likes count, the ids of the items that were rated too low to be one.
        times: When items were rated, by their ids, as seconds since 1970 or as positions. An item
            without a time counts as older than the others. With None, the ratings are in order.
    """

    ratings: dict[str, float]
    unmatched: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    disliked: tuple[str, ...] = ()
    times: Mapping[str, float] | None = None


def write_profile(
    ratings: Mapping[str, float], data: Dataset, times: Mapping[str, float] | None = None
) -> str:
    """Return ratings by item id as the text of a CSV file that every later release can open.

    Each row also has the item's title, its time, and the scale of `data`. Implicit data has no
    scale. `times` is that of a `Profile`.
    """
    times = positions_in_order(ratings) if times is None else times
    positions = [data.items.position(item) for item in ratings]
    low, high = ("", "") if data.implicit else data.scale
    frame = pd.DataFrame(
        {
            "item": _escaped(data.items.ids[positions]),
            "title": _escaped(data.items.titles[positions]),
            "rating": np.array(list(ratings.values()), np.float64),
            "time": [written_time(times.get(item)) for item in ratings],
        }
    )
    return to_csv(frame.assign(scale_low=low, scale_high=high, **{OWN_MARK: FORMAT_VERSION}))


def read_profile(source: Path | File, data: Dataset) -> Profile:
    """Read one person's ratings, match them to the items of `data`, and convert them to its scale.

    The source is what `write_profile` wrote, or an export of Letterboxd (its zip too), IMDb,
    Goodreads or the like.
    """
    table = _profile_table(source)
    rows, scale = _rows_and_scale(table)
    if plain(OWN_MARK) in rows:
        _check_own_format(table.name, rows)
        scale = _stated_scale(table.name, rows)
        positions = match_own_profile(rows, data.items)
        row_times, time_notes = own_times(rows)
    else:
        row_times, time_notes = export_times(rows)
        positions = match_export(rows, data.items, has_titles=bool(table.named("title")))
    labels = _labels(rows)
    ratings, notes = _checked_ratings(table.name, rows, labels, scale)

    matched: dict[str, float] = {}
    times: dict[str, float] = {}
    unmatched: list[str] = []
    repeat_count = 0
    for position, rating, label, time in zip(positions, ratings, labels, row_times, strict=True):
        if math.isnan(rating):
            continue
        if position is None:
            unmatched.append(label)
            continue
        item = data.items.ids[position]
        if item in matched:
            repeat_count += 1
        matched[item] = float(rating)
        if not math.isnan(time):
            times[item] = float(time)
    if repeat_count:
        notes.append(f"Of {repeat_count:,} repeated ratings, the last in the file counts.")

    on_scale, conversion_notes = _on_scale(matched, scale, data)
    return Profile(
        ratings=on_scale,
        unmatched=tuple(dict.fromkeys(unmatched)),
        notes=(*notes, *time_notes, *conversion_notes),
        times=times,
        disliked=tuple(item for item in matched if item not in on_scale),
    )


def _profile_table(source: Path | File) -> Table:
    """Return the table of ratings in a file or an archive, and refuse one that is no profile."""
    members = members_of(source)
    # Letterboxd's zip also holds a diary, a watch list and, in a subfolder, deleted entries.
    ratings_files = [member for member in members if base_of(member.name) == "ratings.csv"]
    file = min(ratings_files or members, key=lambda member: member.name.count("/"))
    table = tables_in(file, ReadOptions(header=True))[0]
    if table.broken.any():
        raise InputError(
            f"Line {table.lines[table.broken][0]} of {file.name} has too many fields. Mend it."
        )
    has_rated_items = table.named("rating") and table.named("item", "title")
    if table.named("user") or not has_rated_items:
        raise InputError(
            f"{file.name} is not a profile. Give one person's titles and ratings, "
            "as Letterboxd, IMDb or Goodreads export them, or a profile downloaded from CF Lab."
        )
    return table


def _rows_and_scale(table: Table) -> tuple[pd.DataFrame, Scale | None]:
    """Return a profile's non-blank rows, indexed by line, and the source site's rating scale.

    The rows have all the file's columns as text, under plain names such as `titletype`. They always
    have `item`, `title`, `year` and `rating`, whatever the file calls those.
    """
    standard_columns, scale = export_of(table)
    columns = {plain(column.name): column.by_row() for column in table.columns}
    rows = pd.DataFrame(columns | dict(standard_columns.items())).set_axis(table.lines)
    has_text = (rows != "").any(axis="columns")
    return rows[has_text], scale


def _labels(rows: pd.DataFrame) -> "pd.Series[str]":
    """Return what to call each row in a message: its title or else its id, with any year."""
    names = rows["title"].where(rows["title"] != "", rows["item"])
    return names.where(rows["year"] == "", names + " (" + rows["year"] + ")")


def _escaped(texts: "pd.Index[str]") -> "pd.Index[str]":
    """Double the apostrophe that starts a text, unless `to_csv` will do that.

    The reader of our own profiles drops a first apostrophe, so a real one must be written twice.
    """
    is_left_to_csv = needs_apostrophe(pd.Series(texts)).to_numpy()
    return texts.where(is_left_to_csv, texts.str.replace("^'", "''", regex=True))


def _check_own_format(file_name: str, rows: pd.DataFrame) -> None:
    """Raise an `InputError` if a profile of our own has another version, or lacks columns."""
    versions = parse_numbers(rows[plain(OWN_MARK)])
    if not np.isin(versions, _READABLE_VERSIONS).all():
        raise InputError(
            f"{file_name} is not a profile of a format up to {FORMAT_VERSION}, "
            f"the newest that this release reads. Update CF Lab, or mend the column {OWN_MARK}."
        )
    if not {"item", "rating", "scalelow", "scalehigh"} <= set(rows):
        raise InputError(f"{file_name} lacks some of its columns. Download the profile again.")


def _stated_scale(file_name: str, rows: pd.DataFrame) -> Scale | None:
    """Return the scale that all rows of a profile of our own state, or None if they state none."""
    lows = np.unique(parse_numbers(rows["scalelow"]))
    highs = np.unique(parse_numbers(rows["scalehigh"]))
    if np.isnan([*lows, *highs]).all():
        return None
    if len(lows) > 1 or len(highs) > 1 or not lows[0] <= highs[0]:
        raise InputError(
            f"The rows of {file_name} do not give one scale. Mend scale_low and scale_high."
        )
    return float(lows[0]), float(highs[0])


def _checked_ratings(
    file_name: str, rows: pd.DataFrame, labels: "pd.Series[str]", scale: Scale | None
) -> tuple[list[float], list[str]]:
    """Return the rating in each row of a profile, and notes on the rows that are left out.

    Those have NaN: rows without a rating, as for a film that was only watched, and rows of our own
    format whose rating is off the `scale`. Any other bad rating raises an `InputError`.
    """
    cells = rows["rating"]
    ratings = parse_numbers(cells)
    is_unrated = is_blank(cells)
    low, high = scale or (-math.inf, math.inf)
    is_off_scale = (ratings < low) | (ratings > high)

    is_invalid = ~np.isfinite(ratings)
    if plain(OWN_MARK) not in rows:
        # Another site's scale is only assumed, so one rating off it casts doubt on all.
        is_invalid |= is_off_scale
    invalid_cells = cells[is_invalid & ~is_unrated]
    if len(invalid_cells):
        span = f" from {low:g} to {high:g}" if scale else ""
        raise InputError(
            f"Line {invalid_cells.index[0]} of {file_name} has the rating "
            f"'{invalid_cells.iloc[0]}'. Give a number{span}."
        )

    notes = []
    if is_unrated.any():
        notes.append(f"Left out {is_unrated.sum():,} rows without a rating.")
    for index in np.flatnonzero(is_off_scale).tolist():
        notes.append(
            f"Left out {labels.iloc[index]} (line {labels.index[index]}): "
            f"its rating {ratings[index]:g} is off the scale of {low:g} to {high:g}."
        )
    return np.where(is_off_scale, np.nan, ratings).tolist(), notes


def _on_scale(
    ratings: dict[str, float], scale: Scale | None, data: Dataset
) -> tuple[dict[str, float], list[str]]:
    """Convert ratings by item id from their `scale` to that of `data`. Return them, and any note.

    Ratings without a scale are likes, and become the data's highest rating. For implicit data, the
    ratings in the upper half of their scale become likes, and the others are dropped.
    """
    data_scale = None if data.implicit else data.scale
    if not ratings or scale == data_scale:
        return ratings, []
    low, high = data.scale
    if scale is None or scale[0] == scale[1]:
        note = f"The profile has no scale, so each item counts as {high:g}."
        return dict.fromkeys(ratings, high), [note]

    profile_low, profile_high = scale
    if data.implicit:
        middle = (profile_low + profile_high) / 2
        likes = {item: 1.0 for item, rating in ratings.items() if rating >= middle}
        note = (
            f"This data has no ratings, so the {len(likes):,} items rated {middle:g} or more count "
            f"as liked, and the other {len(ratings) - len(likes):,} will not be recommended."
        )
        return likes, [note]

    values = converted(np.array(list(ratings.values())), scale, data.scale)
    on_scale = dict(zip(ratings, values.tolist(), strict=True))
    if on_scale == ratings:
        return on_scale, []
    note = (
        f"Converted the ratings from a scale of {profile_low:g} to {profile_high:g} "
        f"to this data's {low:g} to {high:g}."
    )
    return on_scale, [note]
