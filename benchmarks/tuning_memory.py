"""The server's memory during half an hour of tuning on the bundled data and on Online Retail."""

import itertools
import sys
import time
from collections.abc import Iterator

import psutil

from benchmarks.common import TEST_DATA, peak_gigabytes, print_table
from benchmarks.light_client import visiting
from tests.browser import driver

_MINUTES = 30
_DATA_SETS = ("movielens-small", "file:online-retail")
_MODELS = ("ease", "item_knn", "puresvd", "rp3beta", "ials", "user_knn", "graph")
# Each way to tune, with the button that starts it. A sweep starts by itself.
_WAYS = {"sweep": "Fit it", "search": "Start the search"}


def _links() -> Iterator[dict[str, str]]:
    """Yield the choices in a link to Tune for each model, data set and way to tune, without end.

    Each round has another seed for the split, so that its fits are new.
    """
    for seed in itertools.count():
        for model, data, way in itertools.product(_MODELS, _DATA_SETS, _WAYS):
            link = {"data": data, "model": model, "by": way, "trials": "10", "minutes": "1"}
            yield link | {"split": f"holdout:seed={seed}"}


def rows(minutes: float) -> Iterator[list[str]]:
    """Tune in one tab after another for `minutes`, and yield a row of the server's memory for each.

    A row has the minutes so far, what was tuned, the memory held, and its peak.
    """
    with driver.server([*driver.SERVE, "--data", TEST_DATA / "online-retail"]) as server:
        process = psutil.Process(server.process.pid)
        start = time.monotonic()
        for link in _links():
            with visiting(server.url, "tune", link) as client:
                client.click(_WAYS[link["by"]])
                if not any("in the test on" in text.body for text in client.of_kind("markdown")):
                    raise RuntimeError(f"Tuning named no winner for {link}.")
            minutes_spent = (time.monotonic() - start) / 60
            yield [
                f"{minutes_spent:.1f}",
                f"{link['by']} of {link['model']} on {link['data']}",
                f"{process.memory_info().rss / 1e9:.2f} GB",
                f"{peak_gigabytes(process.pid):.2f} GB",
            ]
            if minutes_spent >= minutes:
                return


def main() -> None:
    """Print the table, for as many minutes as the first argument says, or for half an hour."""
    minutes = float(sys.argv[1]) if len(sys.argv) > 1 else _MINUTES
    print_table("Memory while tuning", ["Minutes", "After the", "Held", "Peak"], rows(minutes))


if __name__ == "__main__":
    main()
