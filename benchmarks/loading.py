"""How long reading takes, beside a plain `pandas.read_csv` of the same rows.

python -m benchmarks.loading [ROWS]
"""

import io
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cfcore.data.reading import read

RUNS = 5  # Each time is the median of this many runs.
_GROWTH = 10  # The large files have this many times the rows of the small ones.
# These two give about MovieLens's proportions. The number of items grows with the root of the rows.
_RATINGS_PER_USER = 150
_ITEMS_PER_ROOT_OF_ROWS = 3.7

Job = tuple[str, str]  # What is timed ("small", "large" or "pandas"), and the form of the file.


def random_ratings(rows: int) -> bytes:
    """Return a CSV file with MovieLens's columns, and `rows` random ratings in random order."""
    random = np.random.default_rng(0)
    user_count = max(rows // _RATINGS_PER_USER, 1)
    item_count = int(_ITEMS_PER_ROOT_OF_ROWS * rows**0.5)
    pairs = random.choice(user_count * item_count, rows, replace=False)
    table = pa.table(
        {
            "userId": pairs // item_count + 1,
            "movieId": pairs % item_count + 1,
            "rating": random.integers(1, 11, rows) / 2,  # Half stars from 0.5 to 5.
            "timestamp": random.integers(800_000_000, 1_700_000_000, rows),  # From 1995 to 2023.
        }
    )
    buffer = io.BytesIO()
    pyarrow.csv.write_csv(table, buffer, pyarrow.csv.WriteOptions(quoting_header="none"))
    return buffer.getvalue()


def write_files(folder: Path, rows: int) -> dict[str, Path]:
    """Write the same random ratings in several forms, and return each file's path by its form."""
    plain_csv = random_ratings(rows)
    header, _, body = plain_csv.partition(b"\n")
    body_with_text_ids = re.sub(rb"(?m)^(\d+),", rb"u\1,i", body)  # "7,12," becomes "u7,i12,".
    contents = {
        "CSV": plain_csv,
        "`::`": body.replace(b",", b"::"),
        "CSV with CRLF": plain_csv.replace(b"\n", b"\r\n"),
        "CSV with text ids": header + b"\n" + body_with_text_ids,
    }
    files = {}
    for index, (form, content) in enumerate(contents.items()):
        files[form] = folder / f"{rows}-{index}"
        files[form].write_bytes(content)
    return files


def median_seconds(jobs: dict[Job, Callable[[], object]]) -> dict[Job, float]:
    """Run each job several times, and return the median of its seconds.

    The jobs take turns, so that a busy moment hits them alike. The first round only warms up.
    """
    seconds: dict[Job, list[float]] = {job: [] for job in jobs}
    for _ in range(RUNS + 1):
        for job, work in jobs.items():
            start = time.perf_counter()
            work()
            seconds[job].append(time.perf_counter() - start)
    return {job: statistics.median(times[1:]) for job, times in seconds.items()}


def main(rows: int = 1_000_000) -> None:
    """Print how long each form takes to read, beside pandas, and with ten times the rows."""
    large_rows = _GROWTH * rows
    with tempfile.TemporaryDirectory() as folder:
        small_files = write_files(Path(folder), rows)
        large_files = write_files(Path(folder), large_rows)
        jobs: dict[Job, Callable[[], object]] = {}
        for form, path in small_files.items():
            jobs["small", form] = partial(read, path)
        for form, path in large_files.items():
            jobs["large", form] = partial(read, path)
        # pandas has no quick way with `::`, so that form is set against its time for the CSV.
        files_for_pandas = small_files | {"`::`": small_files["CSV"]}
        for form, path in files_for_pandas.items():
            jobs["pandas", form] = partial(pd.read_csv, path)
        seconds = median_seconds(jobs)
    print(f"| Form | {rows:,} rows | `pandas.read_csv` | Ratio | {large_rows:,} rows | Growth |")
    print("|---|---|---|---|---|---|")
    for form in small_files:
        small = seconds["small", form]
        large = seconds["large", form]
        pandas = seconds["pandas", form]
        print(
            f"| {form} | {small:.3f} s | {pandas:.3f} s | {small / pandas:.2f} "
            f"| {large:.2f} s | {large / small:.1f} |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
