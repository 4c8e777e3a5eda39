"""A table that is small enough to type: as text, as a data set, and as the product of two thin tables.

It is a frame of people × items, with NaN for a missing rating. Empty rows and columns stay, and so does their order.
"""

import csv
import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cfcore.data.catalog import DATA_SETS, load_built_in
from cfcore.data.dataset import Axis, Dataset, Kind
from cfcore.errors import InputError
from cfcore.runtime.arrays import Floats

LARGEST = 12
_LONGEST_NAME, _LARGEST_RATING = 60, 1000
_MISSING = "", "-", "?", ".", "·", "na", "n/a", "nan"
_STARS = 1.0, 5.0
_RIDGE, _SWEEPS = 0.1, 300


def is_small(data: Dataset) -> bool:
    return all(2 <= len(axis) <= LARGEST for axis in (data.users, data.items))


def table_of(data: Dataset) -> pd.DataFrame:
    cells = np.full((len(data.users), len(data.items)), np.nan)
    cells[data.by_user.row_indices, data.by_user.columns] = data.by_user.values
    return pd.DataFrame(cells, data.users.names.rename(None), data.items.names.rename(None))


def toy_table() -> pd.DataFrame:
    return table_of(load_built_in(DATA_SETS.parse("toy")))


def write_table(table: pd.DataFrame) -> str:
    return table.to_csv(float_format="%.6g", lineterminator="\n").rstrip("\n")


def read_table(text: str) -> pd.DataFrame:
    """From lines whose cells are parted by tabs, semicolons, commas or spaces. The corner cell may be left out."""
    lines = [line.strip(" ") for line in text.splitlines() if line.strip()]
    # Names may hold the other marks, but the first in the heading follows the corner cell.
    separator = next((mark for mark in "".join(lines[:1]) if mark in "\t;,"), " ")
    try:
        records = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"The table cannot be read: {error}.") from None
    items, *rows = [
        [cell.strip() for cell in record] for record in records if "".join(record).strip()
    ] or [[]]
    longest = max(map(len, rows), default=0)
    items = items if longest == len(items) + 1 and items[0] else items[1:]
    if not (2 <= len(rows) <= LARGEST and 2 <= len(items) <= LARGEST):
        raise InputError(
            f"The table needs 2 to {LARGEST} people and items, and has {len(rows)} and {len(items)}."
        )
    if longest > len(items) + 1:
        raise InputError(f"{max(rows, key=len)[0]} has more ratings than the first line has items.")
    cells = [
        [_rating(cell, row[0]) for cell in row[1:]] + [math.nan] * (len(items) + 1 - len(row))
        for row in rows
    ]
    if np.isnan(cells).all():
        raise InputError("The table needs at least one rating.")
    return pd.DataFrame(cells, _names([row[0] for row in rows], "Person"), _names(items, "Item"))


def _rating(cell: str, person: str) -> float:
    if cell.lower() in _MISSING:
        return math.nan
    rating = float(pd.to_numeric(cell.replace(",", "."), errors="coerce"))
    if not abs(rating) <= _LARGEST_RATING:
        raise InputError(
            f"'{cell}', in the row of {person}, is no rating. Give a number up to {_LARGEST_RATING}, or nothing."
        )
    return rating


def _names(given: list[str], noun: str) -> "pd.Index[str]":
    names = pd.Index([name[:_LONGEST_NAME] or f"{noun} {at + 1}" for at, name in enumerate(given)])
    if not names.is_unique:
        raise InputError(
            f"'{names[names.duplicated()][0]}' is in the table twice. Give each its own name."
        )
    return names


def as_data(table: pd.DataFrame) -> Dataset:
    """Positions are the table's rows and columns. Ratings within 1 to 5 are taken to be on that scale."""

    def axis(kind: Kind, names: "pd.Index[str]") -> Axis:
        return replace(Axis.encode(kind, np.arange(len(names)))[0], titles=names.astype("str"))

    cells = table.to_numpy()
    rows, columns = np.nonzero(~np.isnan(cells))
    data = Dataset.from_positions(
        axis("user", table.index), axis("item", table.columns), rows, columns, cells[rows, columns]
    )
    return (
        replace(data, scale=_STARS)
        if _STARS[0] <= data.scale[0] and data.scale[1] <= _STARS[1]
        else data
    )


@dataclass(frozen=True)
class Factorization:
    """`people` (people × factors) times `items` (factors × items) is about the table. `error` is the RMSE."""

    people: Floats
    items: Floats
    error: float

    @property
    def product(self) -> Floats:
        return self.people @ self.items


def factorize(table: pd.DataFrame, factors: int) -> Factorization:
    """Minimize Σ (r − p·q)² + 0.1 (‖P‖² + ‖Q‖²) over the known cells, by alternating least squares."""
    known, ratings = table.notna().to_numpy(), table.fillna(0).to_numpy()

    def best_rows(known: Floats, ratings: Floats, others: Floats) -> Floats:
        """For each row, the ridge regression of its known ratings on the vectors of the `others`."""
        grams = np.einsum("ri,if,ig->rfg", known, others, others) + _RIDGE * np.eye(factors)
        return np.linalg.solve(grams, (ratings @ others)[..., None])[..., 0]

    items = np.linalg.svd(np.where(known, ratings, ratings[known].mean()))[2][:factors].T
    for _ in range(_SWEEPS):
        people = best_rows(known, ratings, items)
        items = best_rows(known.T, ratings.T, people)
    # Any rotation of the factors gives the same product. This one puts the strongest first, and mostly positive.
    left, sizes, right = np.linalg.svd(people @ items.T)
    scales = (np.sqrt(sizes) * np.where(right.sum(axis=1) < 0, -1, 1)[: len(sizes)])[:factors]
    people, items = left[:, :factors] * scales, right[:factors] * scales[:, None]
    return Factorization(
        people, items, float(np.sqrt(np.mean((people @ items - ratings)[known] ** 2)))
    )
