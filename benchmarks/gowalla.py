"""The graph filter on Gowalla, with the split of LightGCN: its figures, and its speed beside the same formula in SciPy.

With the word `search`, it chooses `gamma` and the rest on validation data instead, and never opens the test file.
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

FOLDER, N = TEST_DATA / "gowalla", 20
PUBLISHED = "graph:factors=512,alpha=0.2,beta=0.4"
MEASURED = "graph:factors=0,beta=0.4", PUBLISHED, "graph:factors=512,alpha=0.1,beta=0.2,gamma=0.5"
# The alpha, beta and gamma that were tried: one grid, and then a second around the best of the first.
TRIED = [
    *product([0.1, 0.2], [0.3, 0.4], [0.5, 0.75]),
    (0.1, 0.2, 0.25),
    (0.1, 0.3, 0.25),
    (0.1, 0.2, 0.5),
]


def training() -> Any:
    return api.load(FOLDER / "train.txt.gz", layout="lists")


def ours(model: str) -> tuple[float, float, float, float]:
    """Recall, nDCG, the seconds to fit and to rank, and the peak in gigabytes."""
    warm_up()
    setup = Setup.of(training(), "holdout", FOLDER / "test.txt.gz", Rules())
    setup.study.split.fold()  # Neither side's time includes reading and splitting.
    start = time.perf_counter()
    evaluation = evaluate(setup, [MODELS.parse(model, implicit=True)])
    seconds, (row,) = time.perf_counter() - start, evaluation.list_table(N).to_dict("records")
    return row["recall"], row["ndcg"], seconds, peak_gigabytes(os.getpid())


def with_scipy(
    factors: int = 512, alpha: float = 0.2, beta: float = 0.4
) -> tuple[float, float, float, float]:
    loaded = training()
    train, test, _ = loaded.split("holdout", loaded.read_test(FOLDER / "test.txt.gz").data).fold()
    pairs, held_out, start = (
        train.by_user.to_scipy().astype(np.float32),
        test.to_scipy(),
        time.perf_counter(),
    )
    of_users, of_items = pairs.sum(axis=1), pairs.sum(axis=0)
    normalized = sparse.csr_array(
        sparse.diags_array(of_users**-0.5) @ pairs @ sparse.diags_array(of_items**-0.5)
    )
    vectors: Any = np.ascontiguousarray(svds(normalized, factors, rng=0)[2].T)
    transposed = normalized.T.tocsr()
    signals, hits = sparse.csr_array(pairs @ sparse.diags_array(of_items**-beta)), []
    for first in range(0, pairs.shape[0], 1024):
        block = signals[first : first + 1024]
        scores = (
            (block @ transposed @ normalized).toarray() + alpha * (block @ vectors) @ vectors.T
        ) * of_items**beta
        scores[block.nonzero()] = -np.inf
        top = np.argpartition(-scores, N, axis=1)[:, :N]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, axis=1)), axis=1)
        hits.append(held_out[first + np.arange(len(top))[:, None], top].toarray())
    seconds, found, gains = (
        time.perf_counter() - start,
        np.concatenate(hits),
        1 / np.log2(np.arange(N) + 2),
    )
    ndcg = found @ gains / gains.cumsum()[np.minimum(test.lengths, N) - 1]
    return (
        np.mean(found.sum(axis=1) / test.lengths),
        ndcg.mean(),
        seconds,
        peak_gigabytes(os.getpid()),
    )


def search() -> None:
    specs = [PUBLISHED, *(f"graph:factors=512,alpha={a},beta={b},gamma={c}" for a, b, c in TRIED)]
    table = api.evaluate(
        training(), specs, split="user_holdout:fraction=0.15", users=8000
    ).list_table(N)
    rows = (
        [row["model"], f"{row['recall']:.4f}", f"{row['ndcg']:.4f}"]
        for row in table.to_dict("records")
    )
    print_table("Gowalla, on validation data", ["Model", f"Recall@{N}", f"nDCG@{N}"], rows)


def main() -> None:
    if sys.argv[1:] == ["search"]:
        return search()
    measured = {model: in_own_process(ours, model) for model in MEASURED}
    measured[f"{PUBLISHED} in SciPy"] = in_own_process(with_scipy)
    rows = (
        [model, f"{recall:.4f}", f"{ndcg:.4f}", f"{seconds:.0f} s", f"{peak:.2f} GB"]
        for model, (recall, ndcg, seconds, peak) in measured.items()
    )
    return print_table(
        "Gowalla", ["Model", f"Recall@{N}", f"nDCG@{N}", "Fit and rank", "Peak"], rows
    )


if __name__ == "__main__":
    main()
