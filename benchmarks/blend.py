"""The accuracy of `sequence` and `blend` on the public data sets, and the time that they take.

The command line may name the parts to run: "next", "time", "defaults" and "speed".
"""

import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.common import TEST_DATA, in_own_process, peak_gigabytes, print_table
from benchmarks.defaults import DATA_SETS
from benchmarks.generated import generated_file
from cfcore import api
from cfcore.data.recipe import Loaded
from cfcore.evaluation.ranks import rank_cases
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.base import ModelSettings
from cfcore.models.blend.members import members_for
from cfcore.models.registry import MODELS
from cfcore.runtime.cache import CACHE
from cfcore.workflows.setup import Setup
from cfcore.workflows.warm_up import warm_up

NEXT_ITEM_SETS = "amazon-beauty", "amazon-toys", "ml-1m-ordered"
BY_POSITION: dict[str, Any] = {"time": "position", "rating": "none"}
# Each data set's path in the folder of test data, with its options for reading.
ALL_SETS: dict[str, dict[str, Any]] = {
    **DATA_SETS,
    "yelp2018/train.txt.gz": {"layout": "lists"},
    **dict.fromkeys(NEXT_ITEM_SETS, BY_POSITION),
}
SINGLE_MODELS = "toppop", "item_knn", "nncosngbr_raw", "puresvd", "ease", "graph", "rp3beta", "ials"
SAMPLED_USERS = 5000
LIST_DEPTH = 50


def ndcg_cells(loaded: Loaded, models: list[str], **test: Any) -> list[str]:
    """Return each model's nDCG@10, with its hit rate@10 in brackets."""
    table = api.evaluate(loaded, models, **test).list_table()
    return [f"{row.ndcg:.4f} ({row.hit_rate:.3f})" for row in table.itertuples()]


def next_item_rows() -> Iterator[list[str]]:
    """Yield the figures of each next-item test."""
    sources = {name: (name, BY_POSITION) for name in NEXT_ITEM_SETS}
    sources["amazon-beauty, by day"] = "amazon-beauty", BY_POSITION | {"time": "day"}
    models = ["sequence", "blend", "blend:content=false"]
    for title, (name, options) in sources.items():
        loaded = api.load(TEST_DATA / name, **options)
        yield [title, *ndcg_cells(loaded, models, split="leave_last_out")]


def time_rows() -> Iterator[list[str]]:
    """Yield the figures of each test on a split by time."""
    tests: list[tuple[str, str, str, dict[str, Any]]] = [
        ("online-retail", "new products", "ease", {}),
        ("online-retail", "with repeats", "buy_again", {"repeats": "include"}),
        ("movietweetings", "any rating", "trending", {"relevant": 0}),
    ]
    for name, cases, rival, rules in tests:
        loaded = api.load(TEST_DATA / name)
        rival_cell, blend_cell = ndcg_cells(loaded, [rival, "blend"], split="time", **rules)
        yield [f"{name}, {cases}", f"{rival} {rival_cell}", blend_cell]


def default_row(name: str) -> list[str]:
    """Return the blend beside the best single model, under one data set's default set-up."""
    loaded = api.load(TEST_DATA / name, **ALL_SETS[name])
    timed = ["sequence", "sequence:half_life=none", "trending"] if loaded.data.has_times else []
    evaluation = api.evaluate(loaded, [*SINGLE_MODELS, *timed, "blend"], users=SAMPLED_USERS)
    cells = [name.partition("/")[0]]
    for metric in evaluation.default_metric, "ndcg":
        values = evaluation.metric_table(metric).set_index("model")["value_all"]
        blend = values.pop("blend")
        change = blend / values.max() - 1
        cells += [f"{values.idxmax()} {values.max():.3f}", f"{blend:.3f} ({change:+.1%})"]
    return cells


def seconds(study: Study, settings: ModelSettings) -> float:
    """Return how long it takes to fit and to test a model, with nothing of it cached."""
    CACHE.clear()
    _ = study.selections[0].split.folds
    start = time.perf_counter()
    rank_cases(study.selections[0], settings, LIST_DEPTH, seed=0, drawn=None)
    return time.perf_counter() - start


def speed_row(
    title: str, path: str, options: dict[str, Any], split: str, users: int | None = None
) -> list[str]:
    """Return the times of `sequence` and `blend` against their bounds, and the peak of memory.

    With `users`, only so many are tested.
    """
    warm_up()
    loaded = api.load(path, **options)
    study = Setup.of(loaded, split, None, Rules(users=users)).study
    knn, sequence, blend = (
        MODELS.parse(name, implicit=True).settings for name in ("item_knn", "sequence", "blend")
    )
    knn_seconds, sequence_seconds = (
        min(seconds(study, each) for _ in range(3)) for each in (knn, sequence)
    )
    blend_seconds = seconds(study, blend)
    peak = peak_gigabytes(os.getpid())
    train = study.folds[0].train.without_unused()
    members = members_for(train, study.split.splitter, repeats=False, with_content=True)
    member_seconds = sum(seconds(study, member.settings) for member in members)
    return [
        title,
        f"**{sequence_seconds / knn_seconds:.2f}×** {sequence_seconds:.2f} / {knn_seconds:.2f} s",
        f"**{blend_seconds / member_seconds:.2f}×** {blend_seconds:.1f} / {member_seconds:.1f} s",
        f"{peak:.1f} GB",
    ]


def speed_rows() -> Iterator[list[str]]:
    """Yield the times on four data sets, each from a process of its own."""
    for name in "amazon-beauty", "ml-1m-ordered":
        yield in_own_process(speed_row, name, str(TEST_DATA / name), BY_POSITION, "leave_last_out")
    yield in_own_process(speed_row, "online-retail", str(TEST_DATA / "online-retail"), {}, "time")
    shop = str(generated_file("dated-shop"))
    yield in_own_process(speed_row, "Shop", shop, {}, "time", SAMPLED_USERS)


def main() -> None:
    """Print the parts that the command line names, or all."""
    parts = sys.argv[1:] or ["next", "time", "defaults", "speed"]
    if "next" in parts:
        header = ["Data", "sequence", "blend", "blend without content"]
        print_table("The next item: nDCG@10 (hit rate@10)", header, next_item_rows())
    if "time" in parts:
        header = ["Data", "Single model", "blend"]
        print_table("A split by time: nDCG@10 (hit rate@10)", header, time_rows())
    if "defaults" in parts:
        header = ["Data", "Recall@10: best single", "blend", "nDCG@10: best single", "blend"]
        print_table("Under the default set-up", header, map(default_row, ALL_SETS))
    if "speed" in parts:
        header = ["Data", "sequence / item_knn", "blend / its members", "Peak"]
        print_table("Fitting and testing", header, speed_rows())


if __name__ == "__main__":
    main()
