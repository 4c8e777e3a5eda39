"""A table that is small enough to type: as text, as a data set, and as a product of two thin ones.

It is a frame of people × items, with NaN for a missing rating. Empty rows and columns stay, and so
does their order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis, Kind
from cfcore.data.catalog import DATA_SETS, load_built_in
from cfcore.data.dataset import Dataset
from cfcore.data.reading.parsing import is_blank, parse_numbers
from cfcore.errors import InputError
from cfcore.exploring.pasted_text import records_of
from cfcore.runtime.arrays import Bools, Floats

LARGEST = 12  # The most people, and the most items, in a table.
_SMALLEST = 2
_LONGEST_NAME = 60
_LARGEST_RATING = 1000
_DOT = "·"  # Printed matrices have this for a missing rating.
_STARS = 1.0, 5.0
_RIDGE = 0.1  # The weight of the penalty on the squares of the factors.
_ITERATIONS = 300  # The rounds of alternating least squares.


def toy_table() -> pd.DataFrame:
    """Return the built-in data set `toy` as a frame of people × items."""
    data = load_built_in(DATA_SETS.parse("toy"))
    cells = np.full((len(data.users), len(data.items)), np.nan)
    cells[data.by_user.row_indices, data.by_user.columns] = data.by_user.values
    return pd.DataFrame(cells, data.users.names.rename(None), data.items.names.rename(None))


def write_table(table: pd.DataFrame) -> str:
    """Return a frame of people × items as the CSV text that `read_table` reads."""
    return table.to_csv(float_format="%.6g", lineterminator="\n").rstrip("\n")


def read_table(text: str) -> pd.DataFrame:
    """Return a typed table as a frame of people × items, or refuse it with an `InputError`.

    The first line names the items, with or without a corner cell. Each further line has a person
    and their ratings. Cells are parted by tabs, semicolons, commas, pipes or spaces.
    """
    heading, *rows = records_of(text) or [[]]
    items = heading[1:]
    if not (_SMALLEST <= len(rows) <= LARGEST and _SMALLEST <= len(items) <= LARGEST):
        raise InputError(
            f"The table needs {_SMALLEST} to {LARGEST} people and items, "
            f"and has {len(rows)} and {len(items)}."
        )
    longest = max(rows, key=len)
    if len(longest) > len(heading):
        raise InputError(f"{longest[0]} has more ratings than the first line has items.")
    people = [row[0] for row in rows]
    typed = [row[1:] + [""] * (len(heading) - len(row)) for row in rows]
    cells, problems = _ratings(typed, people)
    if problems:
        raise InputError(next(iter(problems.values())))
    if np.isnan(cells).all():
        raise InputError("The table needs at least one rating.")
    return pd.DataFrame(cells, _names(people, "Person"), _names(items, "Item"))


def with_typed_cells(
    table: pd.DataFrame, typed: Sequence[Sequence[str]]
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table with new ratings, and a message for each cell that could not be read.

    `typed` has the text of every cell, row by row. A cell that cannot be read keeps its rating.
    """
    cells, problems = _ratings(typed, table.index.tolist())
    for row, column in problems:
        cells[row, column] = table.to_numpy()[row, column]
    return pd.DataFrame(cells, table.index, table.columns), list(problems.values())


def _ratings(
    typed: Sequence[Sequence[str]], people: list[str]
) -> tuple[Floats, dict[tuple[int, int], str]]:
    """Return typed cells as people × items with NaN for gaps, and what is wrong with any of them.

    Each message is under the row and the column of its cell.
    """
    texts = pd.Series([cell.strip() for row in typed for cell in row], dtype="str")
    numbers = parse_numbers(texts)
    is_gap = is_blank(texts) | (texts == _DOT).to_numpy()
    is_rating = np.abs(numbers) <= _LARGEST_RATING
    problems = {}
    for index in np.flatnonzero(~is_gap & ~is_rating).tolist():
        row, column = divmod(index, len(typed[0]))
        problems[row, column] = (
            f"'{texts[index]}', in the row of {people[row]}, is no rating. "
            f"Give a number up to {_LARGEST_RATING}, or nothing."
        )
    return numbers.reshape(len(people), -1), problems


def _names(given: list[str], noun: str) -> "pd.Index[str]":
    """Return typed names, shortened and with the `noun` and a number for an empty one.

    A name that occurs twice is refused.
    """
    names = pd.Index(
        [name[:_LONGEST_NAME] or f"{noun} {number}" for number, name in enumerate(given, 1)]
    )
    if not names.is_unique:
        repeated = names[names.duplicated()][0]
        raise InputError(f"'{repeated}' is in the table twice. Give each its own name.")
    return names


def _axis(kind: Kind, names: "pd.Index[str]") -> Axis:
    """Return an axis of users or items whose ids are 0, 1, … and whose titles are these names."""
    axis, _ = Axis.encode(kind, np.arange(len(names)))
    return replace(axis, titles=names.astype("str"))


def as_data(table: pd.DataFrame) -> Dataset:
    """Return a frame of people × items as a data set, whose positions are its rows and columns.

    Ratings that all lie within 1 to 5 are taken to be on that scale.
    """
    cells = table.to_numpy()
    rows, columns = np.nonzero(~np.isnan(cells))
    users = _axis("user", table.index)
    items = _axis("item", table.columns)
    data = Dataset.from_positions(users, items, rows, columns, cells[rows, columns])
    if _STARS[0] <= data.scale[0] and data.scale[1] <= _STARS[1]:
        return replace(data, scale=_STARS)
    return data


@dataclass(frozen=True)
class Factorization:
    """Two thin tables whose product is about a table of ratings.

    Attributes:
        people: People × factors.
        items: Factors × items.
        error: The RMSE of their product over the known ratings.
    """

    people: Floats
    items: Floats
    error: float

    @property
    def product(self) -> Floats:
        """The estimate of every rating, as people × items."""
        return self.people @ self.items


def factorize(table: pd.DataFrame, factors: int) -> Factorization:
    """Approximate a frame of people × items by two tables with this many `factors`.

    It minimizes Σ (r − p·q)² + 0.1 (‖P‖² + ‖Q‖²) over the known cells, by alternating least
    squares.
    """
    is_known = table.notna().to_numpy()
    ratings = table.fillna(0).to_numpy()
    mean_filled = np.where(is_known, ratings, ratings[is_known].mean())
    items = np.linalg.svd(mean_filled).Vh[:factors].T
    for _ in range(_ITERATIONS):
        people = _ridge_rows(is_known, ratings, items)
        items = _ridge_rows(is_known.T, ratings.T, people)
    # Any rotation of the factors gives the same product, so the SVD chooses one that reads well.
    return _strongest_factors(people @ items.T, factors, table)


def factorize_with_zeros(table: pd.DataFrame, factors: int) -> Factorization:
    """Approximate a frame of people × items as PureSVD does, with 0 for each missing rating."""
    return _strongest_factors(table.fillna(0).to_numpy(), factors, table)


def _strongest_factors(cells: Floats, factors: int, table: pd.DataFrame) -> Factorization:
    """Return the truncated SVD of a full array of `cells`, with its error on `table`'s ratings.

    The strongest factor comes first, and each is turned so that it is mostly positive.
    """
    left, singular_values, right = np.linalg.svd(cells)
    signs = np.where(right.sum(axis=1) < 0, -1, 1)[: len(singular_values)]
    scales = (np.sqrt(singular_values) * signs)[:factors]
    people = left[:, :factors] * scales
    items = right[:factors] * scales[:, None]
    errors = people @ items - table.to_numpy()
    return Factorization(people, items, float(np.sqrt(np.nanmean(errors**2))))


def _ridge_rows(is_known: Bools, ratings: Floats, column_vectors: Floats) -> Floats:
    """Return rows × factors, by a ridge regression of each row's known ratings on the vectors.

    `ratings` is rows × columns with 0 where it is unknown, and `column_vectors` columns × factors.
    """
    grams = np.einsum("ri,if,ig->rfg", is_known, column_vectors, column_vectors)
    ridge = _RIDGE * np.eye(column_vectors.shape[1])
    targets = ratings @ column_vectors
    return np.linalg.solve(grams + ridge, targets[..., None])[..., 0]
