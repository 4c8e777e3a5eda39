"""Time and peak memory on generated ratings, from 100,000 to 10 million, and on a wide catalogue."""

import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.common import peak_gigabytes, print_table
from cfcore import api
from cfcore.workflows.warm_up import warm_up
from tests.browser import driver

MODELS = "toppop", "nncosngbr_raw", "corngbr", "user_knn", "puresvd"
SIZES = {
    "100K": ("synthetic:users=700,items=10000,sparsity=0.9857143", "exact"),
    "1M": ("synthetic:users=7000,items=10000,sparsity=0.9857143", "exact"),
    "10M": ("synthetic:users=70000,items=10000,sparsity=0.9857143", "exact"),
    "Wide": ("synthetic:users=200000,items=100000,sparsity=0.99995", "exact"),
    "Wide, drawn": ("synthetic:users=200000,items=100000,sparsity=0.99995", "drawn"),
}
PAGES = (
    "data",
    "neighbors",
    "predict",
    "recommend",
    "evaluate?models=toppop+puresvd&with_own=no",
    "tune?model=nncosngbr_raw&sweep=popularity_penalty",
)


def evaluated(source: str, sampling: str) -> list[str]:
    """In a process of its own, so that the peak is this size's alone."""
    warm_up()
    loaded, cells = api.load(source), []
    data = loaded.data
    for model in MODELS:
        start = time.perf_counter()
        api.evaluate(loaded, [model], sampling=sampling).table()
        cells.append(f"{time.perf_counter() - start:.1f} s")
    # The products that item and user similarities take: one for each two ratings of a user, or of an item.
    work = (f"{np.square(counts, dtype=float).sum():.1e}" for counts in (data.by_user.lengths, data.popularity))
    return [f"{len(data.users):,} × {len(data.items):,}", *work, *cells, f"{peak_gigabytes(os.getpid()):.2f} GB"]


def evaluation_rows(names: list[str]) -> Iterator[list[str]]:
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            yield [name, *process.submit(evaluated, *SIZES[name]).result()]


def page_rows(names: list[str]) -> Iterator[list[str]]:
    for name in names:
        with driver.server() as server, driver.chromium() as browser:
            cells = []
            for page in PAGES:
                start = time.perf_counter()
                tab = driver.Tab(
                    browser, f"{server.url}/{page}{'&' if '?' in page else '?'}data={SIZES[name][0]}", patience=1800
                )
                is_drawn = (
                    tab.main.locator(".js-plotly-plot, .ranked").count()
                    and not tab.main.get_by_test_id("stAlertContentError").count()
                )
                cells.append(f"{time.perf_counter() - start:.0f} s" if is_drawn else "failed")
                tab.page.close()
            yield [name, *cells, f"{peak_gigabytes(server.process.pid):.2f} GB"]


def main() -> None:
    names = sys.argv[1:] or list(SIZES)
    print_table(
        "Evaluating at scale", ["Ratings", "Users × items", "Σ n_u²", "Σ n_i²", *MODELS, "Peak"], evaluation_rows(names)
    )
    header = ["Ratings", *(page.partition("?")[0].title() for page in PAGES), "Peak"]
    print_table("The first view of each page", header, page_rows([name for name in names if name in ("10M", "Wide")]))


if __name__ == "__main__":
    main()
