"""The two inputs of the wide benchmark, which have text ids, times and details."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cfcore import api
from cfcore.data.dates import DAY, seconds_of
from cfcore.data.recipe import Loaded
from cfcore.data.synthetic import Synthetic, draw_ratings
from cfcore.runtime.arrays import Floats, Ints

# The large input has this many times the ratings, the users and the items of the small one.
GROWTH = 10
_RATINGS = 200_000
_USERS = 4_000
_ITEMS = 1_500
_DAYS = 1000
_VOCABULARY = 3000
_COUNTRIES = 20
_PROFILE_SHARE = 0.05  # The share of the items that the visitor's profile has.
FACTORS = 50
SVD = f"puresvd:factors={FACTORS}"


def input_folder(scale: int) -> Path:
    """Return the folder of the input that is `scale` times the small one, and write it if need be.

    Its folder `data` has the ratings with the details of items and users. Beside that are the
    ratings as Parquet, and a visitor's profile.
    """
    folder = Path(tempfile.gettempdir(), "cfcore-benchmarks", f"wide-{scale}")
    last_file = folder / "profile.csv"
    if last_file.exists():
        return folder
    (folder / "data").mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    sparsity = 1 - _RATINGS / _USERS / _ITEMS / scale
    shape = Synthetic(users=_USERS * scale, items=_ITEMS * scale, sparsity=sparsity)
    users, items, stars, item_groups = draw_ratings(shape)
    user_ids = _numbered("customer-", np.arange(shape.users) + 1)
    item_ids = _numbered("SKU-", np.arange(shape.items) + 1)
    seconds = seconds_of("2022-01-01") + random.integers(_DAYS * DAY, size=len(users))
    times = pd.to_datetime(seconds, unit="s")
    pairs = {"user": _numbered("customer-", users), "item": _numbered("SKU-", items)}
    ratings = pd.DataFrame({**pairs, "rating": stars, "time": times}).sort_values("time")
    ratings.to_csv(folder / "data" / "ratings.csv", index=False)
    ratings.to_parquet(folder / "ratings.parquet", index=False)

    first_words, second_words = random.integers(_VOCABULARY, size=(2, shape.items))
    names = _numbered("Word", first_words) + _numbered(", word", second_words)
    details = {"title": names + " (1999)", "genres": _numbered("Genre ", item_groups)}
    pd.DataFrame({"item": item_ids, **details}).to_csv(folder / "data" / "items.csv", index=False)
    countries = _numbered("Country ", random.integers(_COUNTRIES, size=shape.users))
    people = pd.DataFrame({"user": user_ids, "country": countries})
    people.to_csv(folder / "data" / "users.csv", index=False)

    seen = random.choice(shape.items, round(_PROFILE_SHARE * shape.items), replace=False)
    profile = {"Name": names[seen], "Year": 1999, "Letterboxd URI": "", "Rating": 4}
    pd.DataFrame({"Date": "2024-01-01", **profile}).to_csv(last_file, index=False)
    return folder


def _numbered(prefix: str, numbers: Ints) -> "pd.Index[str]":
    """Return a text for each number, which is that number after a prefix."""
    return prefix + pd.Index(numbers).astype("str")


@dataclass
class Input:
    """One input, in each form that a feature or its obvious rival starts from.

    Attributes:
        folder: The result of `input_folder`.
        out: A folder for whatever a feature writes.
    """

    folder: Path
    out: Path

    def prepared(self) -> "Input":
        """Make the forms that the obvious ways start from, so that no clock counts them."""
        _ = self.frame, self.matrix, self.item_vectors, self.item_weights
        return self

    @property
    def files(self) -> Path:
        """The folder with the CSV files of ratings, items and users."""
        return self.folder / "data"

    @cached_property
    def loaded(self) -> Loaded:
        """The data as CF Lab has read it."""
        return api.load(self.files)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The ratings as pandas reads them."""
        return pd.read_parquet(self.folder / "ratings.parquet")

    @cached_property
    def matrix(self) -> "sparse.csr_array[Any]":
        """The ratings as users × items."""
        starts, items, ratings, _ = self.loaded.data.by_user
        parts = ratings.astype(np.float32), items.astype(np.int32), starts.astype(np.int32)
        return sparse.csr_array(parts)

    @cached_property
    def item_vectors(self) -> Floats:
        """PureSVD's items × factors."""
        api.export(self.loaded, SVD, self.out)
        table = pd.read_parquet(self.out / "item_vectors.parquet")
        return np.ascontiguousarray(table.drop(columns="item"), np.float32)

    @cached_property
    def item_weights(self) -> "sparse.csr_array[Any]":
        """The sparse items × items weights of `rp3beta`."""
        api.export(self.loaded, "rp3beta", self.out)
        table = pd.read_parquet(self.out / "item_weights.parquet")
        ids = self.loaded.data.items.ids
        places = (
            ids.get_indexer(pd.Index(table["item"])),
            ids.get_indexer(pd.Index(table["target"])),
        )
        weights = table["weight"].to_numpy(np.float32)
        entries = sparse.coo_array((weights, places), shape=(len(ids), len(ids)))
        return entries.tocsr()

    @cached_property
    def lists(self) -> pd.DataFrame:
        """Ten items for every user."""
        return pd.concat(api.recommend_all(self.loaded, "toppop"), ignore_index=True)

    @cached_property
    def sides(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The training and the test ratings of a holdout."""
        return api.split(self.loaded)

    @cached_property
    def user(self) -> str:
        """The id of some user."""
        return self.loaded.data.users.ids[0]

    @cached_property
    def item(self) -> str:
        """The id of the most popular item."""
        data = self.loaded.data
        return data.items.ids[int(data.popularity.argmax())]
