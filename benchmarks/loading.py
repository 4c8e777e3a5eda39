"""How long reading takes: beside pandas on the same rows, and for a log in two files.

python -m benchmarks.loading [ROWS]
"""

import io
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import in_own_process, peak_gigabytes, print_table
from cfcore.data.reading import read

RUNS = 5  # Each time is the median of this many runs.
_GROWTH = 10  # The large files have this many times the rows of the small ones.
_FRESH_RUNS = 3
# These two give about MovieLens's proportions. The number of items grows with the root of the rows.
_RATINGS_PER_USER = 150
_ITEMS_PER_ROOT_OF_ROWS = 3.7
# These two shape a shop's log.
_LINES_PER_ORDER = 4
_ORDERS_PER_CUSTOMER = 10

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
    return as_csv(table)


def as_csv(table: pa.Table) -> bytes:
    """Return a table as a CSV file without quotes."""
    buffer = io.BytesIO()
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(table, buffer, options)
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


def write_json_lines(path: Path, rows: int) -> None:
    """Write random ratings as JSON Lines."""
    ratings = pd.read_csv(io.BytesIO(random_ratings(rows)))
    ratings.to_json(path, orient="records", lines=True)


def write_logs(folder: Path, single_file: Path, line_count: int) -> None:
    """Write a shop's random log twice: as a folder of orders and order lines, and as one file."""
    random = np.random.default_rng(0)
    order_count = max(line_count // _LINES_PER_ORDER, 1)
    customer_count = max(order_count // _ORDERS_PER_CUSTOMER, 1)
    product_count = int(_ITEMS_PER_ROOT_OF_ROWS * line_count**0.5)
    days = np.datetime64("2020-01-01") + np.sort(random.integers(0, 4 * 365, order_count))
    orders = pa.table(
        {
            "order_id": np.arange(order_count) + 1,
            "customer_id": random.integers(customer_count, size=order_count) + 1,
            "order_date": days,
        }
    )
    order_of_line = np.sort(random.integers(order_count, size=line_count))
    lines = pa.table(
        {
            "order_id": order_of_line + 1,
            "product_id": random.integers(product_count, size=line_count) + 1,
            "quantity": random.geometric(0.6, line_count),
        }
    )
    folder.mkdir()
    (folder / "orders.csv").write_bytes(as_csv(orders))
    (folder / "order_lines.csv").write_bytes(as_csv(lines))
    log = orders.take(order_of_line)
    for name in "product_id", "quantity":
        log = log.append_column(name, lines[name])
    single_file.write_bytes(as_csv(log))


def seconds_and_peak(load: Callable[[], object]) -> tuple[float, float]:
    """Load something, and return the seconds that it took and the process's peak memory in GB."""
    start = time.perf_counter()
    load()
    seconds = time.perf_counter() - start
    return seconds, peak_gigabytes(os.getpid())


def compared(load: Callable[[], object], baseline: Callable[[], object]) -> list[str]:
    """Return the cells that compare the median time and peak memory of two ways to load.

    Each run has its own process, and the two ways take turns.
    """
    runs = []
    baseline_runs = []
    for _ in range(_FRESH_RUNS):
        runs.append(in_own_process(seconds_and_peak, load))
        baseline_runs.append(in_own_process(seconds_and_peak, baseline))
    seconds, peak = np.median(runs, axis=0)
    baseline_seconds, baseline_peak = np.median(baseline_runs, axis=0)
    return [
        f"{seconds:.2f} s, {peak:.2f} GB",
        f"{baseline_seconds:.2f} s, {baseline_peak:.2f} GB",
        f"{seconds / baseline_seconds:.2f}",
        f"{peak / baseline_peak:.2f}",
    ]


def comparisons(rows: int) -> Iterator[list[str]]:
    """Yield a table's rows for JSON Lines, and for a joined log with ten times as many lines."""
    with tempfile.TemporaryDirectory() as folder:
        json_lines = Path(folder, "ratings.jsonl")
        write_json_lines(json_lines, rows)
        with_pandas = partial(pd.read_json, json_lines, lines=True)
        cells = compared(partial(read, json_lines), with_pandas)
        yield [f"JSON Lines, {rows:,} rows", "`pandas.read_json`", *cells]

        line_count = _GROWTH * rows
        shop = Path(folder, "shop")
        single_file = Path(folder, "log.csv")
        write_logs(shop, single_file, line_count)
        cells = compared(partial(read, shop), partial(read, single_file))
        yield [f"Orders and {line_count:,} order lines", "The same log in one file", *cells]


def print_text_forms(rows: int) -> None:
    """Print how long each form of CSV takes to read, beside pandas, and with ten times the rows."""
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


def main(rows: int = 1_000_000) -> None:
    """Print the times for the forms of CSV, and then those for JSON Lines and a joined log."""
    print_text_forms(rows)
    header = ["Form", "Baseline", "Time, peak", "Of the baseline", "Time ratio", "Memory ratio"]
    print_table("JSON Lines and joins", header, comparisons(rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
