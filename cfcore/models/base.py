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

SMALLER_DATA = "Raise the minimum ratings per user and item"
_BLOCK_CELLS = 4_000_000


class Incomparable(InputError):
    """The model has no notion of neighbors of this kind."""


@dataclass(frozen=True)
class Queries:
    """Whom to score for. Each query carries its history, so users, visitors and what-if edits take one path.

    history  a row of ratings for each query
    users    each query's user position; a visitor has the first position beyond the known users
    events   for each entry of `history`, its number of events
    counts   for each entry of `history`, its plays or quantity
    """

    history: Rows
    users: Ints
    events: Floats
    counts: Floats

    @staticmethod
    def of_users(data: Dataset, users: Ints) -> "Queries":
        entries = data.by_user.entries_of(users)
        return Queries(
            data.by_user.take(users), users.astype(np.int64), data.event_counts[entries], data.counts[entries]
        )

    @staticmethod
    def of_user(data: Dataset, user: int) -> "Queries":
        return Queries.of_users(data, np.array([user]))

    @staticmethod
    def of_profile(data: Dataset, ratings: Mapping[str, float], user: int | None = None) -> "Queries":
        """One query from ratings by item id: a visitor's, or the edited history of a `user`."""
        by_position = dict(sorted((data.items.position(item), rating) for item, rating in ratings.items()))
        values = np.ones(len(by_position)) if data.implicit else np.array(list(by_position.values()), float)
        check_ratings(values)
        history = Rows.of([0, len(values)], list(by_position), values, len(data.items))
        events, counts = np.ones((2, len(data.items)))
        if user is not None:
            known = Queries.of_user(data, user)
            events[known.history.columns], counts[known.history.columns] = known.events, known.counts
        position = len(data.users) if user is None else user
        return Queries(history, np.array([position]), events[history.columns], counts[history.columns])

    def __len__(self) -> int:
        return len(self.users)

    @property
    def cache_key(self) -> tuple[bytes, ...]:
        return tuple(array.tobytes() for array in (*self.history[:3], self.users))

    def between(self, first: int, last: int) -> "Queries":
        span = slice(self.history.starts[first], self.history.starts[last])
        return Queries(self.history.between(first, last), self.users[first:last], self.events[span], self.counts[span])


class Model(ABC):
    """A fitted model. It is a light view: the heavy arrays are cached by the settings that shape them."""

    is_personalized = True  # Whether its order of the items depends on the history.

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

    def trust(self, kind: Kind) -> Floats:
        """For each user or item, the factor from 0 to 1 that turns its closeness into its weight as a neighbor."""
        return np.ones(len(self.data.axis(kind)))

    def neighbors(self, kind: Kind, position: int, count: int) -> pd.DataFrame:
        """The nearest others, best first, indexed by position: `similarity`, `overlap` and `weight`."""
        closeness = self.closeness(kind, position)
        weights = closeness * self.trust(kind)
        others = np.flatnonzero((weights > 0) & (np.arange(len(closeness)) != position))
        nearest = others[np.argsort(-weights[others], kind="stable")[:count]]
        rows = self.data.rows(kind)
        overlap = rows.take(nearest).overlaps(rows.row(position)[0])
        return pd.DataFrame({"similarity": closeness[nearest], "overlap": overlap, "weight": weights[nearest]}, nearest)


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings, ABC):
    """A model's parameters. There is no unfitted model: settings fit to one."""

    @property
    def predicts_ratings(self) -> bool:
        """Whether the scores themselves are on the rating scale."""
        return True

    @property
    def predictor(self) -> "ModelSettings | None":
        """The settings whose scores are this model's predicted ratings, or None if it only ranks."""
        return self if self.predicts_ratings else None

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """What the parameters that are left at `auto` come to on this data."""
        return {}

    @abstractmethod
    def fit(self, data: Dataset) -> Model: ...
