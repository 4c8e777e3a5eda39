"""The obvious ways to do CF Lab's work with NumPy, SciPy, pandas and Arrow.

They check no input and settle no ties. A function that makes a table returns it, so that its
length can be compared with CF Lab's.
"""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy import sparse
from scipy.sparse.linalg import svds

from benchmarks.wide.inputs import FACTORS, Input
from cfcore.data.axis import Axis, Kind
from cfcore.runtime.arrays import Bools, Floats, Ints

_LIST_LENGTH = 10
_BLOCK_CELLS = 4_000_000
_TEST_SHARE = 0.1
MIN_RATINGS = 20

Matrix = sparse.csr_array


def matrix_of(ratings: pd.DataFrame) -> pd.DataFrame:
    """Number the users and items, put the latest ratings into a sparse matrix, and return them."""
    latest = ratings.sort_values("time").drop_duplicates(["user", "item"], keep="last")
    users, _ = latest["user"].factorize(sort=True)
    items, _ = latest["item"].factorize(sort=True)
    Matrix((latest["rating"].to_numpy(), (users, items)))
    return latest


def read_files(source: Input) -> pd.DataFrame:
    """Read the CSV files of ratings and details, and return the ratings."""
    for kind in "user", "item":
        pd.read_csv(source.files / f"{kind}s.csv", index_col=kind)
    return matrix_of(pd.read_csv(source.files / "ratings.csv", parse_dates=["time"]))


def read_parquet(source: Input) -> pd.DataFrame:
    """Read the Parquet file of ratings, and return them."""
    return matrix_of(pd.read_parquet(source.folder / "ratings.parquet"))


def filtered(source: Input) -> pd.DataFrame:
    """Return the ratings that remain once every user and item has `MIN_RATINGS`."""
    ratings = source.frame
    while True:
        user_counts = ratings.groupby("user")["rating"].transform("size")
        item_counts = ratings.groupby("item")["rating"].transform("size")
        is_kept = np.minimum(user_counts, item_counts) >= MIN_RATINGS
        if is_kept.all():
            return matrix_of(ratings)
        ratings = ratings[is_kept]


def ratings_frame(source: Input) -> pd.DataFrame:
    """Return the entries of the matrix with their ids."""
    data = source.loaded.data
    entries = source.matrix.tocoo()
    users = data.users.ids[entries.row]
    return pd.DataFrame(
        {"user": users, "item": data.items.ids[entries.col], "rating": entries.data}
    )


def as_csv(table: pd.DataFrame) -> bytes:
    """Return a table as Arrow writes it."""
    content = io.BytesIO()
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), content)
    return content.getvalue()


def holdout(ratings: pd.DataFrame) -> pd.DataFrame:
    """Part the ratings at random, and return the training side."""
    is_test = np.random.default_rng(0).random(len(ratings)) < _TEST_SHARE
    return _training_side(ratings, is_test)


def time_split(ratings: pd.DataFrame) -> pd.DataFrame:
    """Part the ratings at a date, and return the training side."""
    is_test = ratings["time"] > ratings["time"].quantile(1 - _TEST_SHARE)
    return _training_side(ratings, is_test.to_numpy())


def last_out(ratings: pd.DataFrame) -> pd.DataFrame:
    """Hold out each user's last rating, and return the training side."""
    is_test = ratings["time"] == ratings.groupby("user")["time"].transform("max")
    return _training_side(ratings, is_test.to_numpy())


def _training_side(ratings: pd.DataFrame, is_test: Bools) -> pd.DataFrame:
    """Make both sides of a split, and return the one for training."""
    ratings[is_test].reset_index(drop=True)
    return ratings[~is_test].reset_index(drop=True)


def _top_table(rows: Axis, columns: Axis, scores_of: Callable[[slice], Floats]) -> pd.DataFrame:
    """Return the best columns of each row, given a function that scores a block of the rows."""
    block_size = _BLOCK_CELLS // len(columns)
    tops = []
    top_scores = []
    for first in range(0, len(rows), block_size):
        scores = scores_of(slice(first, min(first + block_size, len(rows))))
        top = np.argpartition(-scores, _LIST_LENGTH, axis=1)[:, :_LIST_LENGTH]
        order = np.argsort(-np.take_along_axis(scores, top, axis=1), axis=1)
        tops.append(np.take_along_axis(top, order, axis=1))
        top_scores.append(np.take_along_axis(scores, tops[-1], axis=1))
    owners = np.repeat(np.arange(len(rows)), _LIST_LENGTH)
    listed = np.concatenate(tops).ravel()
    return _list_table(rows, owners, columns, listed, np.concatenate(top_scores).ravel())


def _list_table(
    rows: Axis, owners: Ints, columns: Axis, listed: Ints, scores: Floats
) -> pd.DataFrame:
    """Return lists as a table with ids, ranks and labels. `owners` has each entry's row."""
    return pd.DataFrame(
        {
            "id": rows.ids[owners],
            "rank": np.arange(len(owners)) - np.searchsorted(owners, owners) + 1,
            "listed": columns.ids[listed],
            "label": columns.labels[listed],
            "score": scores,
        }
    )


def _lists(source: Input, scores_of: "Callable[[Matrix[Any]], Floats]") -> pd.DataFrame:
    """Return every user's list of new items, given a function that scores some histories."""

    def scores_of_new(users: slice) -> Floats:
        histories = source.matrix[users]
        scores = scores_of(histories)
        scores[histories.nonzero()] = -np.inf
        return scores

    return _top_table(source.loaded.data.users, source.loaded.data.items, scores_of_new)


def factor_lists(source: Input) -> pd.DataFrame:
    """Return every user's list by the item vectors."""
    vectors = source.item_vectors
    return _lists(source, lambda histories: histories @ vectors @ vectors.T)


def weight_lists(source: Input) -> pd.DataFrame:
    """Return every user's list by the sparse item weights."""
    return _lists(source, lambda histories: (histories @ source.item_weights).toarray())


def _unit_profiles(source: Input, kind: Kind) -> "Matrix[Any]":
    """Return the ratings of each user, or each item, at length 1."""
    profiles = source.matrix if kind == "user" else source.matrix.T.tocsr()
    lengths = np.sqrt(profiles.multiply(profiles).sum(axis=1))
    return Matrix(profiles.multiply(1 / lengths[:, None]))


def cosine_neighbors(source: Input, kind: Kind) -> pd.DataFrame:
    """Return the nearest of every user, or every item, by the cosine between their ratings."""
    profiles = _unit_profiles(source, kind)
    transposed = profiles.T.tocsr()

    def cosines(block: slice) -> Floats:
        products = (profiles[block] @ transposed).toarray()
        np.fill_diagonal(products[:, block], 0)
        return np.asarray(products)

    axis = source.loaded.data.axis(kind)
    return _top_table(axis, axis, cosines)


def neighbors_of_one(source: Input) -> pd.DataFrame:
    """Return the nearest of one item by the cosine between their ratings."""
    items = source.loaded.data.items
    profiles = _unit_profiles(source, "item")
    cosines = profiles @ profiles[[items.position(source.item)]].toarray()[0]
    nearest = np.argsort(-cosines)[1 : _LIST_LENGTH + 1]
    return pd.DataFrame({"id": items.ids[nearest], "similarity": cosines[nearest]})


def factor_neighbors(source: Input, kind: Kind) -> pd.DataFrame:
    """Return the nearest of every user, or every item, by the cosine between their vectors."""
    vectors = source.item_vectors if kind == "item" else source.matrix @ source.item_vectors
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def cosines(block: slice) -> Floats:
        products = directions[block] @ directions.T
        np.fill_diagonal(products[:, block], 0)
        return np.asarray(products)

    axis = source.loaded.data.axis(kind)
    return _top_table(axis, axis, cosines)


def weight_neighbors(source: Input) -> pd.DataFrame:
    """Return the items to which each item has its largest sparse weights."""
    weights = source.item_weights
    best = []
    for first, last in zip(weights.indptr, weights.indptr[1:], strict=False):
        best.append(first + np.argsort(-weights.data[first:last])[:_LIST_LENGTH])
    entries = np.concatenate(best)
    owners = np.searchsorted(weights.indptr, entries, side="right") - 1
    items = source.loaded.data.items
    return _list_table(items, owners, items, weights.indices[entries], weights.data[entries])


def svd_list(source: Input) -> Ints:
    """Fit PureSVD, and return one user's list."""
    _, _, factors = svds(source.matrix, FACTORS, rng=0)
    history = source.matrix[[0]].toarray()[0]
    scores = np.where(history == 0, history @ factors.T @ factors, -np.inf)
    return np.argsort(-scores)[:_LIST_LENGTH]


def export_vectors(source: Input) -> None:
    """Write the vectors of users and items, and the histories, as Parquet."""
    data = source.loaded.data
    user_vectors = source.matrix @ source.item_vectors
    for axis, vectors in (data.users, user_vectors), (data.items, source.item_vectors):
        table = pd.DataFrame(vectors, axis.ids).add_prefix("f")
        table.to_parquet(source.out / f"{axis.kind}s.parquet")
    ratings_frame(source).to_parquet(source.out / "history.parquet")


def export_weights(source: Input) -> None:
    """Write the sparse item weights, and the histories, as Parquet."""
    ids = source.loaded.data.items.ids
    entries = source.item_weights.tocoo()
    columns = {"item": ids[entries.row], "target": ids[entries.col], "weight": entries.data}
    pd.DataFrame(columns).to_parquet(source.out / "weights.parquet")
    ratings_frame(source).to_parquet(source.out / "history.parquet")


def split_command(source: Input) -> None:
    """Read the files, and write both sides of a holdout as CSV."""
    ratings = read_files(source)
    is_test = np.random.default_rng(0).random(len(ratings)) < _TEST_SHARE
    (source.out / "train.csv").write_bytes(as_csv(ratings[~is_test]))
    (source.out / "test.csv").write_bytes(as_csv(ratings[is_test]))


def neighbors_command(source: Input, kind: Kind) -> None:
    """Read the files, and write everyone's neighbors by cosine as CSV."""
    read_files(source)
    as_csv(cosine_neighbors(source, kind))


def lists_command(source: Input) -> None:
    """Read the files, fit PureSVD, and write everyone's list as CSV."""
    read_files(source)
    svds(source.matrix, FACTORS, rng=0)
    as_csv(factor_lists(source))
