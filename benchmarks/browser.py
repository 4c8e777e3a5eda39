"""From the change of a control to the finished chart, in Chromium, beside a page that only redraws one chart.

Each change alternates with the same kind of change on the bare page. Every value is new to the server, except in
the rows that go back.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, cycle
from statistics import median

from playwright.sync_api import Browser

from benchmarks.common import MOVIELENS_1M, ROOT, print_table
from cfcore import api
from cfcore.models.knn.similarity import MEASURES
from tests.browser import driver
from tests.browser.driver import Tab

ROUNDS = 5
# The clock starts at the input event, and stops at the frame after the last change to the page's content.
_WATCH = """() => {
    window.watcher?.disconnect();
    window.started = window.finished = 0;
    for (const type of ['keydown', 'pointerup'])
        document.addEventListener(type, event => window.started ||= event.timeStamp, {capture: true, once: true});
    const mark = () => requestAnimationFrame(() => setTimeout(() => window.finished = performance.now()));
    const content = '.js-plotly-plot, .picture, .scene, [data-testid=stHtml]';
    const counts = ({attributeName, target}) =>
        attributeName == 'data-test-script-state' || (target.closest ? target : target.parentElement)?.closest(content);
    window.watcher = new MutationObserver(changes => changes.some(counts) && mark());
    window.watcher.observe(document.body, {subtree: true, childList: true, attributes: true, characterData: true});
}"""
Change = Callable[
    [Tab], tuple[float, str]
]  # The milliseconds, and the kind of control that was used.


def _timed(tab: Tab, act: Callable[[], object]) -> float:
    tab.page.evaluate(_WATCH)
    act()
    tab.page.wait_for_function("window.finished > window.started", polling=100)
    return float(tab.rest().page.evaluate("window.finished - window.started"))


def pick(key: str, options: Iterator[str]) -> Change:
    """Through the search box where there is one."""

    def change(tab: Tab) -> tuple[float, str]:
        if (box := tab.control(f"{key} search").locator("input")).count():
            box.fill(next(options))
            return _timed(tab, lambda: box.press("Enter")), "search"
        option = tab.find_option(key, next(options))
        option.hover()
        return _timed(tab, option.click), "dropdown"

    return change


def step(key: str, *directions: str) -> Change:
    keys = cycle(directions or ["ArrowRight"])
    return lambda tab: (
        _timed(tab, lambda: tab.control(key).get_by_role("slider").press(next(keys))),
        "slider",
    )


def flip(key: str, *labels: str) -> Change:
    targets = cycle(labels)
    return lambda tab: (
        _timed(tab, tab.control(key).get_by_text(next(targets), exact=True).click),
        "switch",
    )


def click_on_map(ids: Iterator[str]) -> Change:
    def change(tab: Tab) -> tuple[float, str]:
        x, y = tab.point_in_scene(next(ids))
        return _timed(tab, lambda: tab.page.mouse.click(x, y)), "switch"

    return change


def changes(source: str) -> Iterator[tuple[str, str, Change]]:
    """The page, what changes, and how."""
    data = api.load(source).data
    users, items = (
        iter(data.users.labels[100:]),
        iter(data.items.labels[(-data.popularity).argsort()[5:]]),
    )
    similarities = [MEASURES[name].title for name in list(MEASURES)[3:]]
    yield (
        "explore",
        "a click on the map",
        click_on_map(iter(data.items.ids[(-data.popularity).argsort()[50::50]])),
    )
    yield "explore", "another item", pick("item", items)
    yield "explore?map=lists", "another user's lists", pick("user", users)
    yield "neighbors", "another item", pick("item", items)
    yield "neighbors?kind=user", "another user", pick("user", users)
    yield "neighbors", "another k", step("model.k")
    yield "neighbors", "another similarity", pick("model.similarity", iter(similarities))
    for page in ("predict", "recommend"):
        yield page, "another user", pick("user", users)
        yield page, "another k", step("model.k")
    yield "predict", "another item", pick("item", items)
    yield (
        "recommend",
        "back to an earlier similarity",
        _revisit("model.similarity", "Cosine", "Pearson"),
    )
    yield "evaluate", "another N", step("at")
    yield "evaluate?head_share=0.1", "another head share", step("head_share")
    yield "evaluate", "sampled against full", flip("protocol", "Full", "Sampled")
    yield "evaluate", "back to an earlier model", _revisit("model", "EASE", "Item kNN")


def _revisit(key: str, other: str, first: str) -> Change:
    return lambda tab: pick(key, iter([first]))(tab.select(key, other))


@contextmanager
def beside_bare_page(browser: Browser) -> Iterator[Callable[[Change, Tab], str]]:
    """Gives a function that times a change in turns with the bare page, and returns the cell for a table."""
    yardsticks = {
        "dropdown": pick("dropdown", (str(number % 30 + 10) for number in count())),
        "search": pick("typed", cycle(["a", "bb"])),
        "slider": step("slider", "ArrowRight", "ArrowLeft"),
        "switch": flip("switch", "100", "0"),
    }

    def both(change: Change, tab: Tab) -> tuple[float, float]:
        taken, control = change(tab)
        return taken, yardsticks[control](bare)[0]

    def cell(change: Change, tab: Tab) -> str:
        ours, theirs = map(median, zip(*[both(change, tab) for _ in range(ROUNDS)], strict=True))
        return f"**{ours / theirs:.1f}×** {ours:.0f} / {theirs:.0f} ms"

    # Started in the project's folder, the bare page gets the same server settings.
    command = (
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "benchmarks/bare_page.py",
        "--server.headless",
        "true",
    )
    with driver.server(command, "--server.port", cwd=ROOT) as server:
        bare = Tab(browser, server.url)
        yield cell


def rows(browser: Browser, url: str, cell: Callable[[Change, Tab], str]) -> Iterator[list[str]]:
    sources = {"movielens-small": "movielens-small", "file:ml-1m": str(MOVIELENS_1M)}
    for alike in zip(*map(changes, sources.values()), strict=True):
        page, what, _ = alike[0]
        title = f"{page.partition('?')[0].title()}: {what}"
        if not any(word in title for word in sys.argv[1:] or [""]):
            continue
        cells = []
        for name, (*_, change) in zip(sources, alike, strict=True):
            tab = Tab(browser, f"{url}/{page}{'&' if '?' in page else '?'}data={name}")
            cells.append(cell(change, tab))
            tab.page.close()
        yield [title, *cells]


def main() -> None:
    with (
        driver.server([*driver.SERVE, "--data", MOVIELENS_1M]) as server,
        driver.chromium() as browser,
        beside_bare_page(browser) as cell,
    ):
        print_table(
            "In the browser",
            ["Change", "movielens-small", "MovieLens 1M"],
            rows(browser, server.url, cell),
        )


if __name__ == "__main__":
    main()
