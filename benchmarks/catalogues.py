"""EASE on large catalogues: what it finds, and the time and memory that it takes."""

import os
import time
from pathlib import Path
from typing import Any

from benchmarks.common import MOVIELENS_1M, TEST_DATA, in_own_process, peak_gigabytes, print_table
from benchmarks.generated import generated_file
from cfcore import api
from cfcore.api.evaluation import Evaluation
from cfcore.models.registry import MODELS
from cfcore.workflows.warm_up import warm_up

_N = 20  # The list length of the published figures.
_RIVAL = "graph:factors=512"
_LISTED_USERS = 1000


def _cells(evaluation: Evaluation) -> list[str]:
    """Return each model's recall and nDCG."""
    return [f"{row.recall:.4f} / {row.ndcg:.4f}" for row in evaluation.list_table(_N).itertuples()]


def _lightgcn_row(name: str) -> list[str]:
    """Return the figures of `ease` and `graph` on one of LightGCN's splits."""
    loaded = api.load(TEST_DATA / name / "train.txt.gz", layout="lists")
    evaluation = api.evaluate(loaded, ["ease", "graph"], test=TEST_DATA / name / "test.txt.gz")
    return [name, *_cells(evaluation), ""]


def _movielens_row() -> list[str]:
    """Return the figures of sparse EASE, `graph` and dense EASE on MovieLens 1M without stars."""
    loaded = api.load(MOVIELENS_1M, rating="none")
    models = ["ease:neighbors=300", "graph", "ease"]
    return ["ml-1m", *_cells(api.evaluate(loaded, models, split="holdout"))]


def _cost_row(title: str, path: Path, options: dict[str, Any], model: str) -> list[str]:
    """Return the seconds of a model's fit, and the peak once it has also been tested."""
    warm_up()
    loaded = api.load(path, **options)
    train = loaded.split("holdout", None).fold().train
    start = time.perf_counter()
    MODELS.parse(model, train.implicit).settings.fit(train)
    seconds = time.perf_counter() - start
    api.evaluate(loaded, [model], split="holdout", users=_LISTED_USERS)
    return [title, model, f"{seconds:.1f} s", f"{peak_gigabytes(os.getpid()):.1f} GB"]


def main() -> None:
    """Print the table of accuracy, and that of time and memory."""
    rows = [_movielens_row(), *map(_lightgcn_row, ["yelp2018", "gowalla"])]
    headings = ["Data", "Sparse `ease`", "`graph`", "Dense `ease`"]
    print_table(f"Recall@{_N} / nDCG@{_N}", headings, rows)

    gowalla = "Gowalla", TEST_DATA / "gowalla" / "train.txt.gz", {"layout": "lists"}
    fits = [
        (*gowalla, "ease"),
        (*gowalla, _RIVAL),
        ("Shop", generated_file("shop"), {}, "ease"),
        ("Large", generated_file("large"), {}, "ease"),
    ]
    costs = (in_own_process(_cost_row, *fit) for fit in fits)
    print_table("Fitting on nine tenths", ["Data", "Model", "Fit", "Peak"], costs)


if __name__ == "__main__":
    main()
