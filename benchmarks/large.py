"""The dashboard in Chromium, on 31 million ratings and on a shop with 100,000 items.

All settings are the defaults. Waits are set against the time that loading the large file takes, and
changes against the bare page.
"""

import sys
import time
from collections.abc import Callable, Iterator

from playwright.sync_api import Browser

from benchmarks.browser import Change, beside_bare_page, flip, pick, step
from benchmarks.common import peak_gigabytes, print_table
from benchmarks.generated import generated_file
from cfcore import api
from cfcore.workflows.warm_up import warm_up
from tests.browser import driver
from tests.browser.driver import Tab


def _approve_every_fit(tab: Tab) -> None:
    """Approve each fit that the page asks about."""
    while tab.main.get_by_role("button", name="Fit it").count():
        tab.click("Fit it")


def rows(
    name: str, browser: Browser, cell: Callable[[Change, Tab], str], loading: float
) -> Iterator[list[str]]:
    """Walk through the pages on the generated file `name`, and yield a table row for each step.

    `cell` times a change in a tab, and `loading` is the seconds that waits are set against.
    """

    def since(start: float) -> str:
        seconds = time.perf_counter() - start
        return f"**{seconds / loading:.1f}×** {seconds:.1f} s"

    with driver.server([*driver.SERVE, "--data", generated_file(name)]) as server:
        tab = Tab(browser, f"{server.url}/data?data=file:{name}.csv", patience=1200)
        start = time.perf_counter()
        tab.control("navigation").get_by_role("link", name="Evaluate").click()
        tab.main.locator(".st-key-chart-curves").wait_for()
        tab.main.locator(".subplot .js-line").first.wait_for(state="attached")
        yield ["Evaluate: first curves", since(start)]
        tab.main.get_by_text("The test is still running").wait_for(state="detached")
        yield ["Evaluate: every model that starts unasked", since(start)]
        tab.rest()
        yield ["Evaluate: the last unasked round", since(start)]
        notes = tab.main.locator(".st-key-sample, .st-key-waiting").get_by_test_id(
            "stCaptionContainer"
        )
        yield ["Evaluate says", " ".join(notes.all_inner_texts())]
        yield ["Evaluate: another N", cell(step("at"), tab)]
        move_head_share = step("head_share", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
        yield ["Evaluate: another head share", cell(move_head_share, tab)]
        yield [
            "Evaluate: another protocol",
            cell(flip("protocol", "All items", "1,000 random items"), tab),
        ]

        start = time.perf_counter()
        _approve_every_fit(tab.go("Recommend"))
        yield ["Recommend: its fits", since(start)]
        ids = map(str, range(5001, 6000))
        yield ["Recommend: another user", cell(pick("user", ids), tab)]
        _approve_every_fit(tab.go("Predict"))
        yield ["Predict: another user", cell(pick("user", ids), tab)]
        yield ["Predict: another item", cell(pick("item", ids), tab)]
        _approve_every_fit(tab.go("Neighbors"))
        yield ["Neighbors: another item", cell(pick("item", ids), tab)]

        start = time.perf_counter()
        _approve_every_fit(tab.go("Playground"))
        yield ["Playground: its first step", since(start)]
        for caption in "1", "75":  # A k above 100 needs another search, which waits for a click.
            tab.main.locator(".live-slider .ready").get_by_text(caption, exact=True).wait_for()
        yield ["Playground: its steps up to k = 75", since(start)]
        yield ["The server's peak", f"{peak_gigabytes(server.process.pid):.1f} GB"]
        tab.page.close()


def main() -> None:
    """Print a table for each file named on the command line, or for both."""
    warm_up()
    path = generated_file("large")
    start = time.perf_counter()
    api.load(path)
    loading = time.perf_counter() - start
    with driver.chromium() as browser, beside_bare_page(browser) as cell:
        for name in sys.argv[1:] or ["large", "shop"]:
            title = f"{name.title()}, where loading Large takes {loading:.1f} s"
            print_table(title, ["Step", "Measured"], rows(name, browser, cell, loading))


if __name__ == "__main__":
    main()
