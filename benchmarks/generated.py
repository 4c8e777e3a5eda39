"""The generated files that the benchmarks of size share. They are written once, into the temporary folder."""

import tempfile
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from cfcore.data.synthetic import Synthetic, draw_ratings

# Name: the number of ratings, the number of users and of items, and whether there are stars.
_SHAPES = {
    "large": (31_000_000, 200_000, 84_000, True),
    "shop": (1_500_000, 500_000, 100_000, False),
    "huge": (100_000_000, 480_000, 18_000, True),
}


def generated_file(name: str) -> Path:
    count, users, items, has_stars = _SHAPES[name]
    path = Path(tempfile.gettempdir(), "cfcore-benchmarks", f"{name}.csv")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        settings = Synthetic(users=users, items=items, sparsity=1 - count / users / items)
        columns = dict(
            zip(["user", "item", "rating"], draw_ratings(settings)[: 2 + has_stars], strict=False)
        )
        csv.write_csv(pa.table(columns), path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path
