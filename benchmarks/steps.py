"""The cost of all steps of k on Playground, against that of evaluating one k from nothing."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.common import MOVIELENS_1M, print_table
from cfcore import api
from cfcore.evaluation.rules import Rules
from cfcore.exploring.playground import LISTED, Question, whole_step
from cfcore.models.registry import DEFAULT_MODEL, MODELS
from cfcore.runtime.cache import CACHE
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions
from cfcore.workflows.setup import Setup

ROUNDS = 3
MODEL = MODELS.parse(DEFAULT_MODEL)


def all_steps(setup: Setup) -> None:
    """Work out the curves, the neighbors and the list at every step of k."""
    data = setup.loaded.data
    item = int(data.popularity.argmax())
    question = Question(setup, item, Queries.of_user(data, 0), ListOptions(n=LISTED))
    for text in MODEL.param("k").slider(None):
        whole_step(question, MODEL.changed("k", text))


def seconds(setup: Setup, work: Callable[[], object]) -> float:
    """Return the median time of some work, with nothing cached but the two reference models."""
    times = []
    for _ in range(1 + ROUNDS):  # The first round loads the kernels.
        CACHE.clear()
        for name in "toppop", "puresvd":
            setup.study.run(MODELS.parse(name))
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def row(title: str, source: str) -> list[str]:
    """Return one data set's row: both times, and their ratio."""
    setup = Setup.of(api.load(source), None, None, Rules())
    one = seconds(setup, lambda: evaluate(setup, [MODEL]).table())
    every = seconds(setup, partial(all_steps, setup))
    return [title, f"{one:.2f} s", f"{every:.2f} s", f"**{every / one:.1f}×**"]


def main() -> None:
    """Print the table for both data sets."""
    sources = {"movielens-small": "movielens-small", "MovieLens 1M": str(MOVIELENS_1M)}
    rows = (row(title, source) for title, source in sources.items())
    print_table("All steps of k", ["Data", "Evaluating one", "All steps", "Ratio"], rows)


if __name__ == "__main__":
    main()
