"""Twenty tabs on one server, all changing settings before any has its answer. Then each list is checked."""

import time
from collections.abc import Iterator

from playwright.sync_api import Browser

from benchmarks.common import MOVIELENS_1M, peak_gigabytes, print_table
from cfcore import api
from tests.browser import driver

TABS = 20
SIMILARITIES = {
    "Cosine": "cosine",
    "Jaccard": "jaccard",
    "Mean squared difference": "msd",
    "Centered cosine": "centered_cosine",
}


def rounds(browser: Browser, server: driver.Server) -> Iterator[list[object]]:
    loaded, titles = api.load(MOVIELENS_1M), list(SIMILARITIES)
    users = loaded.data.users.ids[:TABS].tolist()
    tabs = [
        driver.Tab(
            browser, f"{server.url}/recommend?data=file:ml-1m&model=item_knn:combine=sum&user={user}", wait=False
        )
        for user in users
    ]
    for turn in range(3):
        start, picked = time.perf_counter(), [titles[(turn + seat) % len(titles)] for seat in range(TABS)]
        for tab, title in zip(tabs, picked, strict=True):
            tab.find_option("model.similarity", title).click()
        shown = [tab.rest().main.locator(".ranked").last.locator(".title").all_text_contents() for tab in tabs]
        seconds = time.perf_counter() - start
        right = 0
        for user, title, listed in zip(users, picked, shown, strict=True):
            expected = api.recommend(loaded, f"item_knn:combine=sum,similarity={SIMILARITIES[title]}", user=user)[
                "label"
            ]
            right += listed == [f"{place}. {label}" for place, label in enumerate(expected, 1)]
        yield [
            f"Recommend, change {turn + 1}",
            f"{right} of {TABS}",
            f"{seconds:.0f} s",
            f"{peak_gigabytes(server.process.pid):.2f} GB",
        ]
    start, sizes = time.perf_counter(), [10 * (1 + seat % 5) for seat in range(TABS)]
    for tab, size in zip(tabs, sizes, strict=True):
        tab.page.goto(f"{server.url}/evaluate?data=file:ml-1m&models=toppop+puresvd&model=nncosngbr:k={size}")
    drawn = [
        [line for line in tab.rest().traces("recall-sampled") if line["mode"] == "lines"][2]["y"][9] for tab in tabs
    ]
    seconds = time.perf_counter() - start
    recalls = [api.evaluate(loaded, [f"nncosngbr:k={size}"]).table()["recall_all"][0] for size in sizes]
    right = sum(abs(a - b) < 1e-6 for a, b in zip(drawn, recalls, strict=True))
    yield ["Evaluate", f"{right} of {TABS}", f"{seconds:.0f} s", f"{peak_gigabytes(server.process.pid):.2f} GB"]


def main() -> None:
    with driver.server([*driver.SERVE, "--data", MOVIELENS_1M]) as server, driver.chromium() as browser:
        print_table(
            "A class on MovieLens 1M",
            ["Round", "Right", "Until all are checked", "Server's peak"],
            rounds(browser, server),
        )


if __name__ == "__main__":
    main()
