"""The peers' side of `peers.py`, run in their own environment.

Its arguments are the folder with the data, and the number of threads. Each line on standard input
names a piece of work: a function of this module, and its arguments. The answer is a line with the
seconds that the work took, and its result is saved in the folder as result.npy.
"""

import io
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import svds

FOLDER = Path(sys.argv[1])
THREADS = int(sys.argv[2])

# These settings must be the same as those that `peers.py` gives our own models.
SCALE = (1, 5)
STORED_NEIGHBORS = 100
VOTING_NEIGHBORS = 40
LIST_LENGTH = 10
SVDPP_FACTORS = 20
SVDPP_EPOCHS = 20
EASE_REGULARIZATION = 10_000
IALS_FACTORS = 64
IALS_EPOCHS = 15
IALS_REGULARIZATION = 30
IALS_CONFIDENCE_PER_STAR = 0.4  # A rating r has the confidence 1 + 2r/5.


class Work(NamedTuple):
    """A piece of work whose input is ready.

    Attributes:
        run: The function to time.
        read: A function that turns what `run` returned into numbers that can be compared with ours.
    """

    run: Callable[[], Any]
    read: Callable[[Any], Any]


def ratings() -> Any:
    """Return the training ratings as a sparse matrix of users × items."""
    return sparse.csr_matrix(sparse.load_npz(FOLDER / "train.npz"), dtype=np.float32)


def frames() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training and the test ratings as tables of user, item and rating."""
    return pd.read_csv(FOLDER / "train.csv"), pd.read_csv(FOLDER / "test.csv")


def row_sums(matrix: Any) -> Any:
    """Return the sum of each row of a sparse matrix, as a flat array."""
    return np.asarray(matrix.sum(axis=1)).ravel()


def neighbors(library: str, kind: str) -> Work:
    """Prepare to find every user's or every item's nearest neighbors by cosine.

    The result is each one's sum of similarities to its neighbors.

    Args:
        library: "implicit" or "similaripy".
        kind: "user" or "item".
    """
    from implicit.nearest_neighbours import CosineRecommender
    from similaripy import cosine

    profiles = ratings() if kind == "user" else ratings().T.tocsr()
    profiles_as_columns = profiles.T.tocsr()
    count = STORED_NEIGHBORS + 1  # Both libraries count a profile as its own neighbor.

    def with_implicit() -> Any:
        """Return the sparse matrix of similarities that implicit finds."""
        model = CosineRecommender(K=count, num_threads=THREADS)
        model.fit(profiles_as_columns, show_progress=False)
        return model.similarity

    def sums_without_self(similarities: Any) -> Any:
        """Return each row's sum of similarities, without the one to itself."""
        return row_sums(similarities) - similarities.diagonal()

    if library == "implicit":
        return Work(with_implicit, sums_without_self)
    with_similaripy = partial(cosine, profiles, k=count, verbose=False, num_threads=THREADS)
    return Work(with_similaripy, sums_without_self)


def top_ten(library: str) -> Work:
    """Prepare to list every user's ten best unrated items, from saved similarities between items.

    `library` is "implicit" or "similaripy". The result is the sum of the scores in each list.
    """
    from implicit.nearest_neighbours import ItemItemRecommender, NearestNeighboursScorer
    from similaripy import dot_product

    histories = ratings()
    weights = sparse.csr_matrix(sparse.load_npz(FOLDER / "neighbors.npz").T, dtype=np.float32)
    if library == "similaripy":
        with_similaripy = partial(
            dot_product,
            histories,
            weights,
            k=LIST_LENGTH,
            filter_cols=histories,
            verbose=False,
            num_threads=THREADS,
        )
        return Work(with_similaripy, row_sums)

    def score_sums(lists: Any) -> Any:
        """Return the sum of each list's scores, from implicit's pair of items and scores."""
        _items, scores = lists
        return scores.sum(axis=1)

    histories = histories.astype(float)
    model = ItemItemRecommender(num_threads=THREADS)
    model.similarity = weights.astype(float)
    model.scorer = NearestNeighboursScorer(model.similarity)
    all_users = np.arange(histories.shape[0])
    return Work(partial(model.recommend, all_users, histories, N=LIST_LENGTH), score_sums)


def surprise_model(name: str) -> Work:
    """Prepare to fit one of Surprise's models and predict the test ratings, which are the result.

    `name` is "item" or "user" for that kind of kNN, or "svdpp".
    """
    import surprise

    train, test = frames()
    dataset = surprise.Dataset.load_from_df(train, surprise.Reader(rating_scale=SCALE))
    trainset = dataset.build_full_trainset()
    test_rows = list(test.itertuples(index=False, name=None))
    knn = partial(surprise.KNNWithMeans, k=VOTING_NEIGHBORS, verbose=False)
    models = {
        "item": knn(sim_options={"name": "pearson", "user_based": False}),
        "user": knn(sim_options={"name": "msd", "user_based": True}),
        "svdpp": surprise.SVDpp(
            n_factors=SVDPP_FACTORS, n_epochs=SVDPP_EPOCHS, cache_ratings=True, random_state=0
        ),
    }
    return Work(
        run=lambda: models[name].fit(trainset).test(test_rows),
        read=lambda predictions: [prediction.est for prediction in predictions],
    )


def lenskit_knn(kind: str) -> Work:
    """Prepare to fit LensKit's "item" or "user" kNN and predict the test ratings, as the result."""
    from lenskit import predict
    from lenskit.data import ItemList, from_interactions_df
    from lenskit.knn import ItemKNNScorer, UserKNNScorer
    from lenskit.pipeline import predict_pipeline

    train, test = frames()
    dataset = from_interactions_df(train.rename(columns={"user": "user_id", "item": "item_id"}))
    test_items = [
        (user, ItemList(item_ids=items.to_numpy())) for user, items in test.groupby("user")["item"]
    ]
    scorer_class = ItemKNNScorer if kind == "item" else UserKNNScorer

    def fit_and_predict() -> Any:
        """Fit the model, and return an array of predicted ratings for each test user."""
        pipeline = predict_pipeline(scorer_class(k=VOTING_NEIGHBORS), fallback=False)
        pipeline.train(dataset)
        # It goes user by user, since the batch runner fails on users whose results differ in type.
        return [predict(pipeline, user, items).scores() for user, items in test_items]

    return Work(fit_and_predict, read=lambda by_user: np.concatenate(by_user).clip(*SCALE))


def pure_svd(factors: str) -> Work:
    """Prepare SciPy's truncated SVD of the ratings. The result is the items × factors matrix."""

    def item_vectors(decomposition: Any) -> Any:
        """Return the right singular vectors as columns."""
        _left, _singular_values, right = decomposition
        return right.T

    return Work(partial(svds, ratings(), int(factors), rng=0), item_vectors)


def ease() -> Work:
    """Prepare to fit irspack's EASE. The result is its matrix of weights between items."""
    from irspack import DenseSLIMRecommender

    model = DenseSLIMRecommender(ratings(), reg=EASE_REGULARIZATION)
    return Work(model.learn, read=lambda fitted: fitted.W)


def ials(library: str) -> Work:
    """Prepare to fit iALS with "irspack" or "implicit". The result is the items' vectors.

    Both libraries take three conjugate-gradient steps by default, as our model does.
    """
    if library == "irspack":
        return _irspack_ials()
    return _implicit_ials()


def _irspack_ials() -> Work:
    """Prepare to fit irspack's iALS, which takes each rating's confidence beyond the basic 1."""
    from irspack import IALSRecommender

    extra_confidence = ratings() * IALS_CONFIDENCE_PER_STAR

    def fit() -> Any:
        """Return the fitted model."""
        model = IALSRecommender(
            extra_confidence,
            n_threads=THREADS,
            n_components=IALS_FACTORS,
            train_epochs=IALS_EPOCHS,
            alpha0=1,
            reg=IALS_REGULARIZATION,
            nu=0,
            loss_type="ORIGINAL",
        )
        return model.learn()

    return Work(fit, read=lambda model: model.get_item_embedding())


def _implicit_ials() -> Work:
    """Prepare to fit implicit's iALS, which takes each rating's whole confidence."""
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    confidence = ratings() * IALS_CONFIDENCE_PER_STAR
    confidence.data += 1

    def fit() -> Any:
        """Return the fitted model. BLAS gets one thread meanwhile, as implicit advises."""
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(
                IALS_FACTORS,
                IALS_REGULARIZATION,
                iterations=IALS_EPOCHS,
                num_threads=THREADS,
                random_state=0,
            )
            model.fit(confidence, show_progress=False)
        return model

    return Work(fit, read=lambda model: model.item_factors)


PIECES: dict[str, Callable[..., Work]] = {
    "neighbors": neighbors,
    "top_ten": top_ten,
    "surprise_model": surprise_model,
    "lenskit_knn": lenskit_knn,
    "pure_svd": pure_svd,
    "ease": ease,
    "ials": ials,
}


def main() -> None:
    """Do the piece of work that each input line names, save its result, and print its seconds."""
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        name, *arguments = line.split()
        with redirect_stdout(io.StringIO()):  # The libraries' progress bars are no answer.
            work = PIECES[name](*arguments)
            start = time.perf_counter()
            outcome = work.run()
            seconds = time.perf_counter() - start
            np.save(FOLDER / "result.npy", np.asarray(work.read(outcome)))
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
