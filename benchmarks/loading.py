"""How long reading takes, beside a plain `pandas.read_csv` of the same rows.

python -m benchmarks.loading [ROWS]
"""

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

RUNS = 5
MOST_BESIDE_PANDAS = 3
MOST_FOR_TEN_TIMES = 12


def write_files(folder: Path, rows: int) -> dict[str, Path]:
    """The same ratings as CSV and with `::`, in random order, with about MovieLens's proportions."""
    random = np.random.default_rng(0)
    users, items = max(rows // 150, 1), int(3.7 * rows**0.5)
    pairs = random.choice(users * items, rows, replace=False)
    table = pa.table(
        {
            "userId": pairs // items + 1,
            "movieId": pairs % items + 1,
            "rating": random.integers(1, 11, rows) / 2,
            "timestamp": random.integers(800_000_000, 1_700_000_000, rows),
        }
    )
    csv, dat = folder / f"{rows}.csv", folder / f"{rows}.dat"
    pyarrow.csv.write_csv(table, csv, pyarrow.csv.WriteOptions(quoting_header="none"))
    dat.write_bytes(csv.read_bytes().partition(b"\n")[2].replace(b",", b"::"))
    return {"CSV": csv, "`::`": dat}


def medians(jobs: dict[tuple[str, int], Callable[[], object]]) -> dict[tuple[str, int], float]:
    """The jobs take turns, so that a busy moment hits them alike. The first round only warms up."""
    seconds: dict[tuple[str, int], list[float]] = {name: [] for name in jobs}
    for _ in range(RUNS + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def main(rows: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {count: write_files(Path(folder), count) for count in (rows, 10 * rows)}
        jobs: dict[tuple[str, int], Callable[[], object]] = {
            (form, count): partial(read, path) for count in files for form, path in files[count].items()
        }
        seconds = medians(jobs | {("pandas", rows): partial(pd.read_csv, files[rows]["CSV"])})
    plain = seconds["pandas", rows]
    print(
        f"| Form | {rows:,} rows | `pandas.read_csv` | Ratio (at most {MOST_BESIDE_PANDAS}) "
        f"| {10 * rows:,} rows | Growth (at most {MOST_FOR_TEN_TIMES}) |"
    )
    print("|---|---|---|---|---|---|")
    for form in files[rows]:
        small, large = seconds[form, rows], seconds[form, 10 * rows]
        print(f"| {form} | {small:.2f} s | {plain:.2f} s | {small / plain:.1f} | {large:.2f} s | {large / small:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
