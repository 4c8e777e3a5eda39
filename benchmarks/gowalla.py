"""The graph filter on Gowalla, with the split of LightGCN, beside the same formula in SciPy.

With the word `search`, it chooses `gamma` and the rest on validation data instead, and never opens
the test file.
"""

import os
import sys
import time
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from benchmarks.common import TEST_DATA, in_own_process, peak_gigabytes, print_table
from cfcore import api
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import MODELS
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.setup import Setup
from cfcore.workflows.warm_up import warm_up

FOLDER = TEST_DATA / "gowalla"
N = 20  # The list length of the published figures.
USERS_AT_ONCE = 1024  # The users that SciPy scores in one block.
PUBLISHED = "graph:factors=512,alpha=0.2,beta=0.4"
MEASURED = "graph:factors=0,beta=0.4", PUBLISHED, "graph:factors=512,alpha=0.1,beta=0.2,gamma=0.5"
# The alpha, beta and gamma that were tried: one grid, and then a second around its best.
TRIED = [
    *product([0.1, 0.2], [0.3, 0.4], [0.5, 0.75]),
    (0.1, 0.2, 0.25),
    (0.1, 0.3, 0.25),
    (0.1, 0.2, 0.5),
]


def training() -> Any:
    """Load the training file."""
    return api.load(FOLDER / "train.txt.gz", layout="lists")


def ours(model: str) -> tuple[float, float, float, float]:
    """Return a model's recall and nDCG, its seconds to fit and rank, and the peak in gigabytes."""
    warm_up()
    setup = Setup.of(training(), "holdout", FOLDER / "test.txt.gz", Rules())
    setup.study.split.fold()  # Neither side's time includes reading and splitting.
    start = time.perf_counter()
    evaluation = evaluate(setup, [MODELS.parse(model, implicit=True)])
    seconds = time.perf_counter() - start
    (row,) = evaluation.list_table(N).to_dict("records")
    return row["recall"], row["ndcg"], seconds, peak_gigabytes(os.getpid())


def with_scipy(
    factors: int = 512, alpha: float = 0.2, beta: float = 0.4
) -> tuple[float, float, float, float]:
    """Return the same four figures as `ours`, for the graph filter written in plain SciPy."""
    loaded = training()
    train, test, _ = loaded.split("holdout", loaded.read_test(FOLDER / "test.txt.gz").data).fold()
    pairs = train.by_user.to_scipy().astype(np.float32)
    held_out = test.to_scipy()

    start = time.perf_counter()
    activity = pairs.sum(axis=1)
    popularity = pairs.sum(axis=0)
    normalized = sparse.csr_array(
        sparse.diags_array(activity**-0.5) @ pairs @ sparse.diags_array(popularity**-0.5)
    )
    vectors: Any = np.ascontiguousarray(svds(normalized, factors, rng=0)[2].T)
    transposed = normalized.T.tocsr()
    signals = sparse.csr_array(pairs @ sparse.diags_array(popularity**-beta))
    hit_blocks = []
    for first in range(0, pairs.shape[0], USERS_AT_ONCE):
        block = signals[first : first + USERS_AT_ONCE]
        scores = (
            (block @ transposed @ normalized).toarray() + alpha * (block @ vectors) @ vectors.T
        ) * popularity**beta
        scores[block.nonzero()] = -np.inf
        top = np.argpartition(-scores, N, axis=1)[:, :N]
        best_first = np.argsort(-np.take_along_axis(scores, top, axis=1))
        top = np.take_along_axis(top, best_first, axis=1)
        users = first + np.arange(len(top))
        hit_blocks.append(held_out[users[:, None], top].toarray())
    seconds = time.perf_counter() - start

    hits = np.concatenate(hit_blocks)
    gains = 1 / np.log2(np.arange(N) + 2)
    ideal_gains = gains.cumsum()[np.minimum(test.lengths, N) - 1]
    ndcg = np.mean(hits @ gains / ideal_gains)
    recall = np.mean(hits.sum(axis=1) / test.lengths)
    return recall, ndcg, seconds, peak_gigabytes(os.getpid())


def search() -> None:
    """Print how the published settings and those in `TRIED` do on validation data."""
    specs = [PUBLISHED]
    for alpha, beta, gamma in TRIED:
        specs.append(f"graph:factors=512,alpha={alpha},beta={beta},gamma={gamma}")
    evaluation = api.evaluate(training(), specs, split="user_holdout:fraction=0.15", users=8000)
    rows = (
        [row["model"], f"{row['recall']:.4f}", f"{row['ndcg']:.4f}"]
        for row in evaluation.list_table(N).to_dict("records")
    )
    print_table("Gowalla, on validation data", ["Model", f"Recall@{N}", f"nDCG@{N}"], rows)


def measure() -> None:
    """Print the figures on the test file, for each model in `MEASURED` and for SciPy."""
    measured = {model: in_own_process(ours, model) for model in MEASURED}
    measured[f"{PUBLISHED} in SciPy"] = in_own_process(with_scipy)
    rows = (
        [model, f"{recall:.4f}", f"{ndcg:.4f}", f"{seconds:.0f} s", f"{peak:.2f} GB"]
        for model, (recall, ndcg, seconds, peak) in measured.items()
    )
    print_table("Gowalla", ["Model", f"Recall@{N}", f"nDCG@{N}", "Fit and rank", "Peak"], rows)


def main() -> None:
    """Run the search if the command line asks for it, and otherwise the measurement."""
    if sys.argv[1:] == ["search"]:
        search()
    else:
        measure()


if __name__ == "__main__":
    main()
