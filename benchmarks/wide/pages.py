"""Timing the first view of each page in Chromium."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.common import peak_gigabytes
from benchmarks.wide.measuring import Measured, Run, reset_peak
from tests.browser import driver
from tests.browser.driver import Tab

# Each view is opened in this order on one server, so it may use what earlier ones have fitted.
_VIEWS = {
    "Data": "data?",
    "Learn": "learn?",
    "Neighbors": "neighbors?",
    "Predict": "predict?",
    "Recommend": "recommend?",
    "Playground": "playground?",
    "Explore: items": "explore?",
    "Explore: users": "explore?map=user&",
    "Explore: lists": "explore?map=lists&",
    "Explore: factors": "explore?view=factors&",
    "Explore: table": "explore?view=table&",
    "Evaluate": "evaluate?",
    "Tune": "tune?",
}
# These views fit a model that has a weight for each pair of items with a user in common.
_QUADRATIC_VIEWS = "Recommend", "Playground", "Explore: lists", "Evaluate", "Tune"
_SECONDS_TO_WARM_UP = 15  # A new server loads its kernels after the first page.


def _first_views(browser: Browser, files: Path) -> list[Run]:
    """Start a server with some data, and return what each view takes until its page is at rest."""
    runs = []
    with driver.server([*driver.SERVE, "--data", files]) as server:
        Tab(browser, f"{server.url}/data?data=toy").page.close()
        time.sleep(_SECONDS_TO_WARM_UP)
        for address in _VIEWS.values():
            held_before = reset_peak(server.process.pid)
            start = time.perf_counter()
            tab = Tab(browser, f"{server.url}/{address}data=file:{files.name}")
            seconds = time.perf_counter() - start
            rise = peak_gigabytes(server.process.pid) - held_before
            runs.append(Run(seconds, max(rise, 0)))
            tab.page.close()
    return runs


def measure_pages(
    small_folder: Path, large_folder: Path, wanted_words: Sequence[str]
) -> Iterator[tuple[str, Measured, Measured]]:
    """Yield each view's title, and what it takes on the small and on the large input.

    If there are `wanted_words`, the pages are timed only if "pages" is one of them.
    """
    if wanted_words and "pages" not in wanted_words:
        return
    with driver.chromium() as browser:
        small_runs = _first_views(browser, small_folder / "data")
        large_runs = _first_views(browser, large_folder / "data")
    for title, small, large in zip(_VIEWS, small_runs, large_runs, strict=True):
        is_quadratic = title in _QUADRATIC_VIEWS
        yield f"Page {title}", Measured(small), Measured(large, is_quadratic=is_quadratic)
