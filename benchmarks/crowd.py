"""Fifty visitors on one server with 4 GB. Some upload, some fit large models, and the rest then ask for small things.

Each visitor's list is checked against the engine's own.
"""

import html
import os
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.common import peak_gigabytes, print_table
from benchmarks.light_client import visiting
from cfcore import api
from cfcore.workflows.warm_up import warm_up
from tests.browser import driver


@dataclass(frozen=True)
class Visitor:
    group: str
    data: str | Path
    model: str
    user: str
    arrives: float = 0  # Seconds after the first.


class Visit(NamedTuple):
    listed: list[str]
    seconds: float
    has_waited: bool


def visitors(folder: Path) -> Iterator[Visitor]:
    for seat in range(10):
        ratings = api.load(f"synthetic:users=10000,items=5000,sparsity=0.98,seed={seat}").data
        ratings.to_frame().to_csv(path := folder / f"{seat}.csv", index=False)
        yield Visitor("Upload a million ratings, and fit item kNN", path, "item_knn", "7")
    for seat in range(10):
        yield Visitor(
            "Fit EASE on 9,000 items",
            "movielens-small",
            f"ease:regularization={2000 + 100 * seat}",
            "7",
        )
    for seat in range(30):
        yield Visitor(
            "Ask for a quick list meanwhile",
            "movielens-small",
            "user_knn",
            str(seat + 1),
            1 + seat / 6,
        )


def visit(url: str, visitor: Visitor) -> Visit:
    time.sleep(visitor.arrives)
    start, data = time.perf_counter(), "upload" if isinstance(visitor.data, Path) else visitor.data
    link = {
        "data": data,
        "first": "toppop",
        "second": "toppop",
        "model": visitor.model,
        "user": visitor.user,
    }
    with visiting(url, "recommend", link) as client:
        if isinstance(visitor.data, Path):
            client.upload("Ratings", visitor.data)
        while client.click("Fit it"):
            pass
        last = [each.body for each in client.of_kind("html") if 'class="ranked"' in each.body][-1:]
        titles = re.findall(r'class="title"[^>]*>(.*?)</', "".join(last))
        listed = [html.unescape(title).partition(". ")[2] for title in titles]
        return Visit(
            listed,
            time.perf_counter() - start,
            any("Waiting for memory" in each for each in client.progress),
        )


def is_right(visitor: Visitor, listed: list[str]) -> bool:
    loaded = api.load(visitor.data)
    ids, items = api.recommend(loaded, visitor.model, user=visitor.user)["id"], loaded.data.items
    return listed == [items.names[items.position(id)] for id in ids]


def main() -> None:
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        crowd = list(visitors(Path(folder)))
        with (
            driver.server(env=os.environ | {"CFCORE_MEMORY_GB": "4"}) as server,
            ThreadPoolExecutor(50) as pool,
        ):
            visit(server.url, Visitor("The first", "movielens-small", "user_knn", "99"))
            visits = dict(
                zip(crowd, pool.map(lambda visitor: visit(server.url, visitor), crowd), strict=True)
            )
            peak = peak_gigabytes(server.process.pid)
        rows = []
        for group in dict.fromkeys(visitor.group for visitor in crowd):
            own = {visitor: made for visitor, made in visits.items() if visitor.group == group}
            right = sum(is_right(visitor, made.listed) for visitor, made in own.items())
            seconds, waits = (
                [made.seconds for made in own.values()],
                sum(made.has_waited for made in own.values()),
            )
            rows.append(
                [
                    group,
                    f"{right} of {len(own)}",
                    waits,
                    f"{median(seconds):.1f} s",
                    f"{max(seconds):.1f} s",
                ]
            )
    header = ["Visitors", "Right", "Told to wait for memory", "Median", "Slowest"]
    print_table(f"Fifty visitors, with a peak of {peak:.2f} GB", header, rows)


if __name__ == "__main__":
    main()
