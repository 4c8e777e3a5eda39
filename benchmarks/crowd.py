"""Fifty visitors on one server with 4 GB.

Some upload ratings, some fit large models, and the rest meanwhile ask for small things. Each
visitor's list is checked against the engine's own.
"""

import html
import os
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.common import peak_gigabytes, print_table
from benchmarks.light_client import LightClient, visiting
from cfcore import api
from cfcore.workflows.warm_up import warm_up
from tests.browser import driver

_SERVER_GIGABYTES = 4
_UPLOADING_VISITORS = 10
_FITTING_VISITORS = 10
_QUICK_VISITORS = 30
# The quick visitors start after this many seconds, when the heavy work is under way.
_QUICK_DELAY_SECONDS = 1
_QUICK_ARRIVALS_PER_SECOND = 6


@dataclass(frozen=True)
class Visitor:
    """Someone who opens the Recommend page for one list.

    Attributes:
        group: What they do, which is the row of the table that counts them.
        data: The name of a data set, or the path of a file that they upload.
        model: The SPEC of the model that makes the list.
        user: The id of the user whom the list is for.
        arrives: The seconds between the start and their arrival.
    """

    group: str
    data: str | Path
    model: str
    user: str
    arrives: float = 0


class Visit(NamedTuple):
    """What one visitor got.

    Attributes:
        listed: The names of the recommended items, in order.
        seconds: The time from their arrival until the list was shown.
        has_waited: Whether they were told to wait for memory.
    """

    listed: list[str]
    seconds: float
    has_waited: bool


def visitors(folder: Path) -> Iterator[Visitor]:
    """Yield all visitors, and write the files that some of them upload into `folder`."""
    for number in range(_UPLOADING_VISITORS):
        ratings = api.load(f"synthetic:users=10000,items=5000,sparsity=0.98,seed={number}").data
        path = folder / f"{number}.csv"
        ratings.to_frame().to_csv(path, index=False)
        yield Visitor("Upload a million ratings, and fit item kNN", path, "item_knn", user="7")
    for number in range(_FITTING_VISITORS):
        # Each has other settings, so that none can use another's fit.
        model = f"ease:regularization={2000 + 100 * number}"
        yield Visitor("Fit EASE on 9,000 items", "movielens-small", model, user="7")
    for number in range(_QUICK_VISITORS):
        yield Visitor(
            group="Ask for a quick list meanwhile",
            data="movielens-small",
            model="user_knn",
            user=str(number + 1),
            arrives=_QUICK_DELAY_SECONDS + number / _QUICK_ARRIVALS_PER_SECOND,
        )


def visit(url: str, visitor: Visitor) -> Visit:
    """Wait for a visitor's arrival, get their list from the server at `url`, and time that."""
    time.sleep(visitor.arrives)
    start = time.perf_counter()
    link = {
        "data": "upload" if isinstance(visitor.data, Path) else visitor.data,
        "first": "toppop",
        "second": "toppop",
        "model": visitor.model,
        "user": visitor.user,
    }
    with visiting(url, "recommend", link) as client:
        if isinstance(visitor.data, Path):
            client.upload("Ratings", visitor.data)
        while client.click("Fit it"):  # A slow fit must be confirmed.
            pass
        listed = _last_list(client)
        seconds = time.perf_counter() - start
        has_waited = any("Waiting for memory" in text for text in client.progress)
        return Visit(listed, seconds, has_waited)


def _last_list(client: LightClient) -> list[str]:
    """Return the items' names in the last ranked list on the client's page, if it has one."""
    lists = [element.body for element in client.of_kind("html") if 'class="ranked"' in element.body]
    if not lists:
        return []
    titles = re.findall(r'class="title"[^>]*>(.*?)</', lists[-1])
    # A title starts with its rank, as in "1. Toy Story".
    return [html.unescape(title).partition(". ")[2] for title in titles]


def is_right(visitor: Visitor, listed: list[str]) -> bool:
    """Return whether the names that a visitor saw are those that the Python API recommends."""
    loaded = api.load(visitor.data)
    items = loaded.data.items
    item_ids = api.recommend(loaded, visitor.model, user=visitor.user)["id"]
    return listed == [items.names[items.position(item_id)] for item_id in item_ids]


def _group_row(group: str, all_visits: dict[Visitor, Visit]) -> list[object]:
    """Return the table's row for one group of visitors: right lists, waits, and times."""
    visits = {visitor: outcome for visitor, outcome in all_visits.items() if visitor.group == group}
    right_count = sum(is_right(visitor, outcome.listed) for visitor, outcome in visits.items())
    wait_count = sum(outcome.has_waited for outcome in visits.values())
    seconds = [outcome.seconds for outcome in visits.values()]
    return [
        group,
        f"{right_count} of {len(visits)}",
        wait_count,
        f"{median(seconds):.1f} s",
        f"{max(seconds):.1f} s",
    ]


def main() -> None:
    """Start a server, send all visitors to it at once, and print how each group fared."""
    warm_up()
    environment = os.environ | {"CFCORE_MEMORY_GB": str(_SERVER_GIGABYTES)}
    with tempfile.TemporaryDirectory() as folder:
        crowd = list(visitors(Path(folder)))
        with driver.server(env=environment) as server, ThreadPoolExecutor(len(crowd)) as pool:
            # An untimed visit keeps the server's start out of the figures.
            visit(server.url, Visitor("The first", "movielens-small", "user_knn", user="99"))
            outcomes = pool.map(partial(visit, server.url), crowd)
            visits = dict(zip(crowd, outcomes, strict=True))
            peak = peak_gigabytes(server.process.pid)
        groups = dict.fromkeys(visitor.group for visitor in crowd)
        rows = [_group_row(group, visits) for group in groups]
    header = ["Visitors", "Right", "Told to wait for memory", "Median", "Slowest"]
    print_table(f"Fifty visitors, with a peak of {peak:.2f} GB", header, rows)


if __name__ == "__main__":
    main()
