"""The time from the change of a control to the finished chart, in Chromium.

Each change alternates with the same kind of change on a bare page, which only redraws one chart.
Every value is new to the server, except in the rows that go back.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, cycle, repeat
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser

from benchmarks.common import MOVIELENS_1M, ROOT, print_table
from cfcore import api
from cfcore.models.knn.similarity import MEASURES
from cfcore.models.registry import MODELS
from tests.browser import driver
from tests.browser.driver import Tab

ROUNDS = 5
_REST_MILLISECONDS = 2000
_UNUSED_SHRINKAGES = count(101)
# On Playground, the chart counts once the model's own curve is in it, and the list is there.
_TIME_OF_FIRST_CHART = """() => {
    const isWaiting = document.querySelector('.live') && !document.querySelector('.live ol.list');
    return document.querySelector('.js-plotly-plot .trace') && !isWaiting && performance.now();
}"""
# The clock starts at the input event, and stops at the frame after the last change to the page's
# content. A chart's frame is marked as busy until Plotly has drawn, and that mark is a change too.
_START_CLOCK = """eventTypes => {
    window.watcher?.disconnect();
    window.started = window.finished = 0;
    const start = event => window.started ||= event.timeStamp;
    for (const type of eventTypes)
        document.addEventListener(type, start, {capture: true, once: true});

    const stop = () => window.finished = performance.now();
    const stopAfterNextFrame = () => requestAnimationFrame(() => setTimeout(stop));
    const content = '.plot, .js-plotly-plot, .picture, .scene, .live, [data-testid=stHtml]';
    const counts = ({attributeName, target}) => attributeName == 'data-test-script-state'
        || (target.closest ? target : target.parentElement)?.closest(content);
    window.watcher = new MutationObserver(changes => changes.some(counts) && stopAfterNextFrame());
    const everything = {subtree: true, childList: true, attributes: true, characterData: true};
    window.watcher.observe(document.body, everything);
}"""

# The list of neighbors is drawn after the map. This notes the frame after it has first changed.
_WATCH_NEIGHBORS = """() => {
    const shown = () => document.querySelector('.short-list')?.textContent;
    const before = shown();
    const watcher = new MutationObserver(() => {
        if (!shown() || shown() == before) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => window.neighborsShown = performance.now()));
    });
    window.neighborsShown = 0;
    watcher.observe(document.body, {subtree: true, childList: true, characterData: true});
}"""


class Timing(NamedTuple):
    """How long one change took.

    Attributes:
        milliseconds: The time from the input event to the finished page.
        control: The kind of control that was used: "dropdown", "slider" or "switch".
            For a page that was opened, it is "opening".
    """

    milliseconds: float
    control: str


# A function that changes one control in a tab, to another value at each call.
Change = Callable[[Tab], Timing]
# A function that times a change in a tab, and returns the text for a table's cell.
Measure = Callable[[Change, Tab], str]


def _timed(
    tab: Tab,
    control: str,
    act: Callable[[], object],
    events: Sequence[str] = ("keydown", "pointerup"),
) -> Timing:
    """Call `act`, which uses a control of this kind, and time the page until it is at rest.

    The clock starts at the first of the browser's `events`.
    """
    tab.page.evaluate(_START_CLOCK, list(events))
    act()
    tab.page.wait_for_function("window.finished > window.started", polling=100)
    tab.rest()
    return Timing(float(tab.page.evaluate("window.finished - window.started")), control)


def pick(key: str, options: Iterator[str]) -> Change:
    """Return a change that picks a drop-down's next option, or searches a picker for it."""

    def change(tab: Tab) -> Timing:
        option = tab.find_option(key, next(options))
        option.hover()
        return _timed(tab, "dropdown", option.click)

    return change


def step(key: str, *directions: str) -> Change:
    """Return a change that moves a slider by these arrow keys in turn, or else to the right."""
    arrow_keys = cycle(directions or ["ArrowRight"])

    def change(tab: Tab) -> Timing:
        slider = tab.control(key).get_by_role("slider")
        return _timed(tab, "slider", lambda: slider.press(next(arrow_keys)))

    return change


def after_rest(change: Change) -> Change:
    """Return a change that is made only after the page has been idle for two seconds."""

    def rested_change(tab: Tab) -> Timing:
        tab.page.wait_for_timeout(_REST_MILLISECONDS)
        return change(tab)

    return rested_change


def drag(*captions: str) -> Change:
    """Return a change that drags Playground's slider to the next of these steps, and holds it."""
    next_captions = cycle(captions)

    def change(tab: Tab) -> Timing:
        tab.await_steps()
        tab.page.mouse.move(
            *tab.point_on_slider(tab.live_slider.get_attribute("aria-valuetext") or "")
        )
        tab.page.mouse.down()
        x, y = tab.point_on_slider(next(next_captions))
        timing = _timed(tab, "slider", lambda: tab.page.mouse.move(x, y), ["pointermove"])
        tab.release()
        return timing

    return change


def _start_afresh(tab: Tab, model: str) -> None:
    """Turn Evaluate to the named kNN model with a shrinkage for which nothing is cached."""
    spec = f"{model}:shrinkage={next(_UNUSED_SHRINKAGES)}"
    tab.page.evaluate("model => followChanges('evaluate', {model})", spec)
    tab.rest().page.wait_for_timeout(_REST_MILLISECONDS)


def unprepared_similarity() -> Change:
    """Return a change that picks a similarity which was not prepared, being far from Pearson."""
    variants = "centered_cosine", "adjusted_cosine", "pearson_baseline"
    pick_next = pick("model.similarity", cycle(MEASURES[name].title for name in variants))

    def change(tab: Tab) -> Timing:
        _start_afresh(tab, "item_knn")
        return pick_next(tab)

    return change


def jump(model: str) -> Change:
    """Return a change that clicks a k of a kNN model, so far away that it was not prepared."""
    k_steps = list(MODELS[model].spec().param("k").slider(None))
    far_steps = cycle(["5", "100", "10", "200", "3"])

    def change(tab: Tab) -> Timing:
        _start_afresh(tab, model)
        box = tab.control("model.k").get_by_role("group").bounding_box()
        assert box
        share = k_steps.index(next(far_steps)) / (len(k_steps) - 1)
        x = box["x"] + share * box["width"]
        y = box["y"] + box["height"] / 2
        return _timed(tab, "slider", lambda: tab.page.mouse.click(x, y))

    return change


def reopen(tab: Tab) -> Timing:
    """Open a tab's address anew in a browser that has nothing cached, and time the first chart."""
    browser = tab.page.context.browser
    assert browser
    new_tab = Tab(browser, tab.page.url, wait=False)
    milliseconds = new_tab.page.wait_for_function(_TIME_OF_FIRST_CHART).json_value()
    new_tab.page.close()
    return Timing(milliseconds, "opening")


def flip(key: str, *labels: str) -> Change:
    """Return a change that presses the buttons of a switch with these labels in turn."""
    next_labels = cycle(labels)

    def change(tab: Tab) -> Timing:
        button = tab.control(key).get_by_text(next(next_labels), exact=True)
        return _timed(tab, "switch", button.click)

    return change


def click_on_map(ids: Iterator[str]) -> Change:
    """Return a change that clicks the map's point with the next of these ids."""

    def change(tab: Tab) -> Timing:
        x, y = tab.point_in_scene(next(ids))
        return _timed(tab, "switch", lambda: tab.page.mouse.click(x, y))

    return change


def until_new_neighbors(change: Change) -> Change:
    """Return a change on the map that is timed until the old map shows the new neighbors."""

    def watched_change(tab: Tab) -> Timing:
        tab.page.evaluate(_WATCH_NEIGHBORS)
        control = change(tab).control
        milliseconds = tab.page.evaluate("window.neighborsShown - window.started")
        assert milliseconds > 0, "The neighbors have not changed."
        return Timing(milliseconds, control)

    return watched_change


def _new_similarities() -> Iterator[str]:
    """Return the titles of five similarities, none of which a page starts with."""
    return iter([MEASURES[name].title for name in list(MEASURES)[3:]])


def _revisit(key: str, other: str, first: str) -> Change:
    """Return a change that picks `other` in a drop-down, and times only the way back to `first`."""
    go_back = pick(key, repeat(first))

    def change(tab: Tab) -> Timing:
        tab.select(key, other)
        return go_back(tab)

    return change


def changes(source: str) -> Iterator[tuple[str, str, Change]]:
    """Yield each row for one data set: the page's address, what changes, and the change."""
    data = api.load(source).data
    by_popularity = (-data.popularity).argsort()
    users = iter(data.users.labels[100:])
    items = iter(data.items.labels[by_popularity[5:]])
    items_on_map = iter(data.items.ids[by_popularity[50::50]])
    yield "playground", "dragging the slider", drag("50", "20", "200", "5", "75")
    yield "playground", "opening it", reopen
    yield "explore", "a click on the map", click_on_map(items_on_map)
    yield "explore", "another item", pick("item", items)
    on_old_map = until_new_neighbors(pick("model.similarity", _new_similarities()))
    yield "explore", "another similarity, on the old map", on_old_map
    yield "explore?map=lists", "another user's lists", pick("user", users)
    yield "neighbors", "another item", pick("item", items)
    yield "neighbors?kind=user", "another user", pick("user", users)
    yield "neighbors", "another k", step("model.k")
    yield "neighbors", "another similarity", pick("model.similarity", _new_similarities())
    for page in ("predict", "recommend"):
        yield page, "another user", pick("user", users)
        yield page, "another k", step("model.k")
    yield "predict", "another item", pick("item", items)
    back_to_pearson = _revisit("model.similarity", "Cosine", "Pearson")
    yield "recommend", "back to an earlier similarity", back_to_pearson
    yield "evaluate?model=item_knn:k=5", "the next k, after a rest", after_rest(step("model.k"))
    next_factors = after_rest(step("model.factors"))
    yield "evaluate?model=puresvd:factors=20", "the next factor count, after a rest", next_factors
    yield "evaluate", "a k that was not prepared, item-based", jump("item_knn")
    yield "evaluate", "a k that was not prepared, user-based", jump("user_knn")
    next_similarity = after_rest(pick("model.similarity", _new_similarities()))
    yield "evaluate", "the next similarity, after a rest", next_similarity
    yield "evaluate", "a similarity that was not prepared", unprepared_similarity()
    yield "evaluate", "another N", step("at")
    yield "evaluate?head_share=0.1", "another head share", step("head_share")
    yield "evaluate", "sampled against full", flip("protocol", "All items", "1,000 random items")
    yield "evaluate", "back to an earlier model", _revisit("model", "EASE", "Item-based kNN")


@contextmanager
def beside_bare_page(browser: Browser) -> Iterator[Measure]:
    """Serve the bare page, and give a function that times a change in turns with that page."""
    baselines = {
        "dropdown": pick("dropdown", cycle(map(str, range(10, 40)))),
        "slider": step("slider", "ArrowRight", "ArrowLeft"),
        "switch": flip("switch", "100", "0"),
        "opening": reopen,
    }

    def measure(change: Change, tab: Tab) -> str:
        """Return the ratio of the median times of the change and the bare page, and both times."""
        own_times = []
        bare_times = []
        for _ in range(ROUNDS):
            timing = change(tab)
            own_times.append(timing.milliseconds)
            bare_times.append(baselines[timing.control](bare_tab).milliseconds)
        own = median(own_times)
        bare = median(bare_times)
        return f"**{own / bare:.2g}×** {own:.0f} / {bare:.0f} ms"

    # Started in the project's folder, the bare page gets the same server settings.
    streamlit = [sys.executable, "-m", "streamlit"]
    command = [*streamlit, "run", "benchmarks/bare_page.py", "--server.headless", "true"]
    with driver.server(command, "--server.port", cwd=ROOT) as server:
        bare_tab = Tab(browser, server.url)
        yield measure


def rows(browser: Browser, url: str, measure: Measure) -> Iterator[list[str]]:
    """Yield the title of each change, with its cell for each data set.

    If the command line has words, only the changes whose title has one of them are timed.
    """
    sources = {"movielens-small": "movielens-small", "file:ml-1m": str(MOVIELENS_1M)}
    wanted_words = sys.argv[1:]
    for on_each_source in zip(*map(changes, sources.values()), strict=True):
        address, what, _ = on_each_source[0]
        page, _, query = address.partition("?")
        title = f"{page.title()}: {what}"
        if wanted_words and not any(word in title for word in wanted_words):
            continue
        separator = "&" if query else "?"
        cells = []
        for name, (*_, change) in zip(sources, on_each_source, strict=True):
            tab = Tab(browser, f"{url}/{address}{separator}data={name}")
            cells.append(measure(change, tab))
            tab.page.close()
        yield [title, *cells]


def main() -> None:
    """Time the changes on both data sets, and print the table."""
    with (
        driver.server([*driver.SERVE, "--data", MOVIELENS_1M]) as server,
        driver.chromium() as browser,
        beside_bare_page(browser) as measure,
    ):
        headings = ["Change", "movielens-small", "MovieLens 1M"]
        print_table("In the browser", headings, rows(browser, server.url, measure))


if __name__ == "__main__":
    main()
