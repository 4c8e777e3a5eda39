"""What every model is. Models only score: `ranking` leaves out seen items and takes the top N."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind, check_ratings
from cfcore.errors import InputError
from cfcore.models.explanation import Explanation
from cfcore.params import Settings
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.threads import in_blocks

VISITOR = -1
SMALLER_DATA = "Raise the minimum ratings per user and item"
_BLOCK_CELLS = 4_000_000


class Incomparable(InputError):
    """The model has no notion of neighbors of this kind."""


@dataclass(frozen=True)
class Queries:
    """Whom to score for. Each carries its history, so users, visitors and what-if edits take one path.

    `users` holds positions, or VISITOR; it only keeps a user from being their own neighbor.
    """

    history: Rows
    users: Ints

    @staticmethod
    def of_users(data: Dataset, users: Ints) -> "Queries":
        return Queries(data.by_user.take(users), users.astype(np.int64))

    @staticmethod
    def of_user(data: Dataset, user: int) -> "Queries":
        return Queries.of_users(data, np.array([user]))

    @staticmethod
    def of_profile(data: Dataset, ratings: Mapping[str, float], user: int = VISITOR) -> "Queries":
        """One query, from ratings by item id."""
        by_position = dict(sorted((data.items.position(item), rating) for item, rating in ratings.items()))
        values = np.ones(len(by_position)) if data.implicit else np.array(list(by_position.values()), float)
        check_ratings(values)
        return Queries(Rows.of([0, len(values)], list(by_position), values, len(data.items)), np.array([user]))

    def __len__(self) -> int:
        return len(self.users)

    @property
    def cache_key(self) -> tuple[bytes, ...]:
        return tuple(array.tobytes() for array in (*self.history[:3], self.users))

    def between(self, first: int, last: int) -> "Queries":
        return Queries(self.history.between(first, last), self.users[first:last])


class Model(ABC):
    """A fitted model. It is a light view: the heavy arrays are cached by the settings that shape them."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.notes: list[str] = []

    @property
    def block_size(self) -> int:
        """How many users to score at a time."""
        return max(1, min(_BLOCK_CELLS // len(self.data.items), 2048))

    def prepare(self) -> None:  # noqa: B027  # Most models have nothing left to do.
        """Do now, on all cores, whatever `scores` needs and was put off."""

    @abstractmethod
    def scores(self, queries: Queries) -> Floats:
        """A new float32 array of queries × items, unclipped."""

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """The score of each entry of `wanted`, which has a row of items for each query."""

        def score_block(first: int, last: int) -> Floats:
            pairs = wanted.between(first, last)
            return self.scores(queries.between(first, last))[pairs.owners, pairs.columns]

        self.prepare()
        return np.concatenate(in_blocks(score_block, len(queries), self.block_size, "Scoring"))

    @abstractmethod
    def explain(self, query: Queries, item: int) -> Explanation:
        """One query's score for one item, as terms that add up to it."""

    def closeness(self, kind: Kind, position: int) -> Floats:
        """How near each user or item is to this one, as the model sees it. 0 is unrelated."""
        raise Incomparable(f"This model does not compare {kind}s. Choose a neighborhood or a factor model.")

    def neighbors(self, kind: Kind, position: int, count: int) -> pd.DataFrame:
        """The nearest others, best first, indexed by position: `similarity`, `overlap` and `weight`."""
        closeness = self.closeness(kind, position)
        others = np.flatnonzero((closeness > 0) & (np.arange(len(closeness)) != position))
        nearest = others[np.argsort(-closeness[others], kind="stable")[:count]]
        rows = self.data.rows(kind)
        overlap = rows.take(nearest).overlaps(rows.row(position)[0])
        weight = closeness[nearest]
        return pd.DataFrame({"similarity": weight, "overlap": overlap, "weight": weight}, index=nearest)


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings, ABC):
    """A model's parameters. There is no unfitted model: settings fit to one."""

    @property
    def predicts_ratings(self) -> bool:
        """Whether scores are on the rating scale. Others have no RMSE and are never shown as stars."""
        return True

    @abstractmethod
    def fit(self, data: Dataset) -> Model: ...
