"""The large files of made-up ratings that several benchmarks share."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cfcore.data.dates import DAY, seconds_of
from cfcore.data.synthetic import Synthetic, draw_ratings
from cfcore.runtime.arrays import Floats, Ints

_DAYS = 365
_ORDERS_PER_USER = 4


class _Shape(NamedTuple):
    """The numbers of ratings, users and items in a generated file, and what its rows have."""

    ratings: int
    users: int
    items: int
    has_stars: bool
    has_dates: bool = False


_SHAPES = {
    "large": _Shape(ratings=31_000_000, users=200_000, items=84_000, has_stars=True),
    "shop": _Shape(ratings=1_500_000, users=500_000, items=100_000, has_stars=False),
    "dated-shop": _Shape(1_500_000, 500_000, 100_000, has_stars=False, has_dates=True),
    "huge": _Shape(ratings=100_000_000, users=480_000, items=18_000, has_stars=True),
}


def generated_file(name: str) -> Path:
    """Return the path of a CSV file such as "large" or "shop", and write it if it is not there.

    The files stay in the temporary folder, so that later benchmarks find them.
    """
    shape = _SHAPES[name]
    path = Path(tempfile.gettempdir(), "cfcore-benchmarks", f"{name}.csv")
    if path.exists():
        return path
    sparsity = 1 - shape.ratings / shape.users / shape.items
    settings = Synthetic(users=shape.users, items=shape.items, sparsity=sparsity)
    users, items, stars, _item_groups = draw_ratings(settings)
    columns: dict[str, Ints | Floats] = {"user": users, "item": items}
    if shape.has_stars:
        columns["rating"] = stars
    if shape.has_dates:
        # Each user has a few days in the year on which they order.
        random = np.random.default_rng(0)
        order_days = random.integers(_DAYS, size=(users.max() + 1, _ORDERS_PER_USER))
        days = order_days[users, random.integers(_ORDERS_PER_USER, size=len(users))]
        columns["timestamp"] = int(seconds_of("2024-01-01")) + DAY * days
    # The file gets its name only once it is whole, so that an interrupted run leaves no stub.
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_suffix(".part")
    csv.write_csv(pa.table(columns), unfinished)
    unfinished.rename(path)
    return path
