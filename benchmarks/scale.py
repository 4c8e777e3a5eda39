"""Processor time and peak memory on 100,000 to 100 million ratings, and on a wide catalogue."""

import os
import sys
import time

from benchmarks.common import in_own_process, peak_gigabytes, print_table
from benchmarks.generated import generated_file
from cfcore import api
from cfcore.workflows.warm_up import warm_up

MODELS = "toppop", "puresvd", "item_knn", "user_knn", "graph"
MODELS_ON_THE_LARGEST = MODELS[:3]
SIZES = {
    "100K": "synthetic:users=700,items=10000,sparsity=0.9857143",
    "1M": "synthetic:users=7000,items=10000,sparsity=0.9857143",
    "10M": "synthetic:users=70000,items=10000,sparsity=0.9857143",
    "Wide": "synthetic:users=200000,items=100000,sparsity=0.99995",
    "100M": "",  # Too many for the built-in generator, so they come from a file.
}
USERS = 1000


def evaluated(source: str, models: tuple[str, ...]) -> list[str]:
    """Load data and evaluate some models on it, and return the cells of its row in the table."""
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
    cells += ["" for _ in MODELS[len(models) :]]
    return [*cells, f"{peak_gigabytes(os.getpid()):.1f} GB"]


def row(name: str) -> list[str]:
    """Measure one of the `SIZES` in a process of its own, and return its row in the table."""
    if SIZES[name]:
        return [name, *in_own_process(evaluated, SIZES[name], MODELS)]
    path = in_own_process(generated_file, "huge")
    return [name, *in_own_process(evaluated, str(path), MODELS_ON_THE_LARGEST)]


def main() -> None:
    """Print the table for the sizes named on the command line, or for all of them."""
    header = ["Ratings", "Users × items", "Loading", *MODELS, "Peak"]
    print_table(f"Evaluating {USERS:,} users", header, map(row, sys.argv[1:] or SIZES))


if __name__ == "__main__":
    main()
