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

RUNS = 5


def write_files(folder: Path, rows: int) -> dict[str, Path]:
    """The same ratings in each form, in random order, with about MovieLens's proportions."""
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
    pyarrow.csv.write_csv(
        table, saved := io.BytesIO(), pyarrow.csv.WriteOptions(quoting_header="none")
    )
    header, _, body = saved.getvalue().partition(b"\n")
    forms = {
        "CSV": saved.getvalue(),
        "`::`": body.replace(b",", b"::"),
        "CSV with CRLF": saved.getvalue().replace(b"\n", b"\r\n"),
        "CSV with text ids": header + b"\n" + re.sub(rb"(?m)^(\d+),", rb"u\1,i", body),
    }
    files = {form: folder / f"{rows}-{at}" for at, form in enumerate(forms)}
    for form, path in files.items():
        path.write_bytes(forms[form])
    return files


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
            (form, count): partial(read, path)
            for count in files
            for form, path in files[count].items()
        }
        # pandas has no quick way with `::`, so that form is set against its time for the CSV.
        peers = {form: files[rows]["CSV" if form == "`::`" else form] for form in files[rows]}
        seconds = medians(
            jobs
            | {(f"pandas {form}", rows): partial(pd.read_csv, path) for form, path in peers.items()}
        )
    print(f"| Form | {rows:,} rows | `pandas.read_csv` | Ratio | {10 * rows:,} rows | Growth |")
    print("|---|---|---|---|---|---|")
    for form in files[rows]:
        small, plain, large = (
            seconds[form, rows],
            seconds[f"pandas {form}", rows],
            seconds[form, 10 * rows],
        )
        print(
            f"| {form} | {small:.3f} s | {plain:.3f} s | {small / plain:.2f} | {large:.2f} s | {large / small:.1f} |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
