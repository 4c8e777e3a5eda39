"""The peers' side of `peers.py`, run in their own environment.

Each line on standard input names a piece of work. The answer is its seconds, and its result is saved beside the
data. A piece is a function that prepares its input untimed, and returns what to time and how to read the outcome.
"""

import io
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import svds

Work = tuple[Callable[[], Any], Callable[[Any], Any]]
FOLDER, THREADS = Path(sys.argv[1]), int(sys.argv[2])


def ratings() -> Any:
    return sparse.csr_matrix(sparse.load_npz(FOLDER / "train.npz"), dtype=np.float32)


def frames() -> tuple[pd.DataFrame, pd.DataFrame]:
    return pd.read_csv(FOLDER / "train.csv"), pd.read_csv(FOLDER / "test.csv")


def row_sums(matrix: Any) -> Any:
    return np.asarray(matrix.sum(axis=1)).ravel()


def neighbors(library: str, kind: str) -> Work:
    """Both count a profile as its own neighbor, so they are asked for 101."""
    from implicit.nearest_neighbours import CosineRecommender
    from similaripy import cosine

    profiles = ratings() if kind == "user" else ratings().T.tocsr()
    by_entry = profiles.T.tocsr()

    def with_implicit() -> Any:
        model = CosineRecommender(K=101, num_threads=THREADS)
        model.fit(by_entry, show_progress=False)
        return model.similarity

    with_similaripy = partial(cosine, profiles, k=101, verbose=False, num_threads=THREADS)
    return (
        with_implicit if library == "implicit" else with_similaripy,
        lambda found: row_sums(found) - found.diagonal(),
    )


def top_ten(library: str) -> Work:
    from implicit.nearest_neighbours import ItemItemRecommender, NearestNeighboursScorer
    from similaripy import dot_product

    seen, weights = (
        ratings(),
        sparse.csr_matrix(sparse.load_npz(FOLDER / "neighbors.npz").T, dtype=np.float32),
    )
    if library == "similaripy":
        return partial(
            dot_product, seen, weights, k=10, filter_cols=seen, verbose=False, num_threads=THREADS
        ), row_sums
    model, seen = ItemItemRecommender(num_threads=THREADS), seen.astype(float)
    model.similarity = weights.astype(float)
    model.scorer = NearestNeighboursScorer(model.similarity)
    return partial(model.recommend, np.arange(seen.shape[0]), seen, N=10), lambda found: found[
        1
    ].sum(axis=1)


def surprise_model(name: str) -> Work:
    import surprise

    train, test = frames()
    trainset = surprise.Dataset.load_from_df(
        train, surprise.Reader(rating_scale=(1, 5))
    ).build_full_trainset()
    pairs, means = (
        list(test.itertuples(index=False, name=None)),
        partial(surprise.KNNWithMeans, k=40, verbose=False),
    )
    model = {
        "item": means(sim_options={"name": "pearson", "user_based": False}),
        "user": means(sim_options={"name": "msd", "user_based": True}),
        "svdpp": surprise.SVDpp(n_factors=20, n_epochs=20, cache_ratings=True, random_state=0),
    }[name]
    return lambda: model.fit(trainset).test(pairs), lambda found: [each.est for each in found]


def lenskit_knn(kind: str) -> Work:
    """User by user: its batch runner fails on users whose results differ in type."""
    from lenskit import predict
    from lenskit.data import ItemList, from_interactions_df
    from lenskit.knn import ItemKNNScorer, UserKNNScorer
    from lenskit.pipeline import predict_pipeline

    train, test = frames()
    dataset = from_interactions_df(train.rename(columns={"user": "user_id", "item": "item_id"}))
    wanted = [
        (user, ItemList(item_ids=items.to_numpy())) for user, items in test.groupby("user")["item"]
    ]

    def run() -> Any:
        pipeline = predict_pipeline(
            (ItemKNNScorer if kind == "item" else UserKNNScorer)(k=40), fallback=False
        )
        pipeline.train(dataset)
        return [predict(pipeline, user, items).scores() for user, items in wanted]

    return run, lambda found: np.concatenate(found).clip(1, 5)


def pure_svd(factors: str) -> Work:
    return partial(svds, ratings(), int(factors), rng=0), lambda found: found[2].T


def ease() -> Work:
    from irspack import DenseSLIMRecommender

    return DenseSLIMRecommender(ratings(), reg=10000).learn, lambda model: model.W


def ials(library: str) -> Work:
    """Confidence 1 + 2r/5, regularization 30 and three conjugate-gradient steps, as in ours."""
    from implicit.cpu.als import AlternatingLeastSquares
    from irspack import IALSRecommender
    from threadpoolctl import threadpool_limits

    extra = ratings() * 0.4
    if library == "irspack":
        shape = {
            "n_components": 64,
            "train_epochs": 15,
            "alpha0": 1,
            "reg": 30,
            "nu": 0,
            "loss_type": "ORIGINAL",
        }
        return lambda: IALSRecommender(
            extra, n_threads=THREADS, **shape
        ).learn(), lambda model: model.get_item_embedding()
    extra.data += 1

    def run() -> Any:
        with threadpool_limits(1, "blas"):  # As implicit advises.
            model = AlternatingLeastSquares(
                64, 30, iterations=15, num_threads=THREADS, random_state=0
            )
            model.fit(extra, show_progress=False)
        return model

    return run, lambda model: model.item_factors


def main() -> None:
    warnings.simplefilter("ignore")
    pieces: list[Callable[..., Work]] = [
        neighbors,
        top_ten,
        surprise_model,
        lenskit_knn,
        pure_svd,
        ease,
        ials,
    ]
    for line in sys.stdin:
        name, *arguments = line.split()
        with redirect_stdout(io.StringIO()):  # Their progress bars.
            run, read = next(piece for piece in pieces if piece.__name__ == name)(*arguments)
            start = time.perf_counter()
            outcome = run()
            seconds = time.perf_counter() - start
            np.save(FOLDER / "result.npy", np.asarray(read(outcome)))
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
