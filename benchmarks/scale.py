"""Processor time and peak memory on generated ratings, from 100,000 to 100 million, and on a wide catalogue."""

import os
import sys
import time

from benchmarks.common import in_own_process, peak_gigabytes, print_table
from benchmarks.generated import generated_file
from cfcore import api
from cfcore.workflows.warm_up import warm_up

MODELS = "toppop", "puresvd", "item_knn", "user_knn", "graph"
SIZES = {
    "100K": "synthetic:users=700,items=10000,sparsity=0.9857143",
    "1M": "synthetic:users=7000,items=10000,sparsity=0.9857143",
    "10M": "synthetic:users=70000,items=10000,sparsity=0.9857143",
    "Wide": "synthetic:users=200000,items=100000,sparsity=0.99995",
    "100M": "",  # Too many for the built-in generator, so they come from a file.
}
USERS = 1000


def evaluated(source: str, models: tuple[str, ...]) -> list[str]:
    warm_up()
    start = time.process_time()
    loaded = api.load(source)
    cells = [
        f"{len(loaded.data.users):,} × {len(loaded.data.items):,}",
        f"{time.process_time() - start:.1f} s",
    ]
    for model in models:
        start = time.process_time()
        api.evaluate(loaded, [model], users=USERS).table()
        cells.append(f"{time.process_time() - start:.1f} s")
    return [*cells, *[""] * (len(MODELS) - len(models)), f"{peak_gigabytes(os.getpid()):.1f} GB"]


def row(name: str) -> list[str]:
    if SIZES[name]:
        return [name, *in_own_process(evaluated, SIZES[name], MODELS)]
    return [
        name,
        *in_own_process(evaluated, str(in_own_process(generated_file, "huge")), MODELS[:3]),
    ]


def main() -> None:
    header = ["Ratings", "Users × items", "Loading", *MODELS, "Peak"]
    print_table(f"Evaluating {USERS:,} users", header, map(row, sys.argv[1:] or SIZES))


if __name__ == "__main__":
    main()
