"""The contract of every model. Only `scores` is required, and `ranking` turns those into lists."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind, check_ratings
from cfcore.models.cost import Cost
from cfcore.models.explanation import Explanation, WorkedSimilarity
from cfcore.params import Settings
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import announce_fit, checkpoint
from cfcore.runtime.threads import in_blocks

SMALLER_DATA = "Raise the minimum ratings per user and item"
_BLOCK_CELLS = 4_000_000
_SHRINKAGE = 10


@dataclass(frozen=True)
class Queries:
    """Whom to score for. Each query carries its history, so users, visitors and what-if edits take one path.

    history  a row of ratings for each query
    users    each query's user position; a visitor has the first position beyond the known users
    events   for each entry of `history`, its number of events
    counts   for each entry of `history`, its plays or quantity
    hidden   a row for each query, of items that are not in its history but must never be listed
    """

    history: Rows
    users: Ints
    events: Floats
    counts: Floats
    hidden: Rows | None = None

    @staticmethod
    def of_users(data: Dataset, users: Ints) -> "Queries":
        entries = data.by_user.entries_of(users)
        return Queries(
            data.by_user.take(users),
            users.astype(np.int64),
            data.event_counts[entries],
            data.counts[entries],
        )

    @staticmethod
    def of_user(data: Dataset, user: int) -> "Queries":
        return Queries.of_users(data, np.array([user]))

    @staticmethod
    def of_profile(
        data: Dataset, ratings: Mapping[str, float], user: int | None = None
    ) -> "Queries":
        """One query from ratings by item id: a visitor's, or the edited history of a `user`."""
        by_position = dict(
            sorted((data.items.position(item), rating) for item, rating in ratings.items())
        )
        values = (
            np.ones(len(by_position))
            if data.implicit
            else np.array(list(by_position.values()), float)
        )
        check_ratings(values)
        history = Rows.of([0, len(values)], list(by_position), values, len(data.items))
        events, counts = np.ones((2, len(data.items)))
        if user is not None:
            known = Queries.of_user(data, user)
            events[known.history.columns], counts[known.history.columns] = (
                known.events,
                known.counts,
            )
        position = len(data.users) if user is None else user
        return Queries(
            history, np.array([position]), events[history.columns], counts[history.columns]
        )

    def hiding(self, items: Ints) -> "Queries":
        """Return this single query with items that must never be listed for it."""
        hidden = Rows.of([0, len(items)], items, np.ones(len(items)), self.history.width)
        return replace(self, hidden=hidden)

    def __len__(self) -> int:
        return len(self.users)

    def between(self, first: int, last: int) -> "Queries":
        span = slice(self.history.starts[first], self.history.starts[last])
        history = self.history.between(first, last)
        hidden = None if self.hidden is None else self.hidden.between(first, last)
        return Queries(
            history, self.users[first:last], self.events[span], self.counts[span], hidden
        )


class Model(ABC):
    """A fitted model. Creating one is cheap, since the arrays that it has learned come from the cache.

    Beyond `scores`, it may have capabilities: explanations, neighbors, vectors. Those that it lacks return None.
    """

    is_personalized = True  # Whether its order of the items depends on the history.
    scores_visitors = (
        True  # Whether it can score any history, and not only those that it was fitted on.
    )
    closeness_title = "Learned weight"

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.notes: list[str] = []
        self._directions: dict[Kind, Floats | None] = {}

    @property
    def block_size(self) -> int:
        """How many users to score at a time."""
        return max(1, min(_BLOCK_CELLS // len(self.data.items), 2048))

    def prepare(self) -> None:  # noqa: B027  # Most models have nothing left to do.
        """Do now, on all cores, whatever `scores` needs and was put off."""

    @abstractmethod
    def scores(self, queries: Queries) -> Floats:
        """A new float32 array of queries × items, unclipped."""

    def lacks_scores(self, queries: Queries) -> Bools:
        """Return which queries the model has nothing to say about. They get the popular list."""
        return np.asarray((queries.history.lengths == 0) & self.is_personalized)

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """The score of each entry of `wanted`, which has a row of items for each query."""

        def score_block(first: int, last: int) -> Floats:
            pairs = wanted.between(first, last)
            return self.scores(queries.between(first, last))[pairs.row_indices, pairs.columns]

        self.prepare()
        return np.concatenate(in_blocks(score_block, len(queries), self.block_size, "Scoring"))

    def explain(self, query: Queries, item: int) -> Explanation | None:
        """One query's score for one item, as terms that add up to it."""
        return None

    def vectors(self, kind: Kind) -> Floats | None:
        """Users × factors, or items × factors."""
        return None

    def user_vector(self, query: Queries) -> Floats | None:
        """The factors of one history, which may be a visitor's."""
        return None

    def factorization(self, queries: Queries) -> tuple[Floats, Floats] | None:
        """Vectors of the queries and of the items, biases included, whose dot products are the scores."""
        return None

    def inputs(self, history: Rows) -> Rows | None:
        """What each rating counts as, where a score is Σ input × weight over the rated items."""
        return None

    def similarity(self, kind: Kind, first: int, second: int) -> WorkedSimilarity | None:
        """The formula behind the weight between two users or two items."""
        return None

    def similarity_to_user(self, query: Queries, user: int) -> WorkedSimilarity | None:
        """The same between a history and a user."""
        return None

    def closeness(self, kind: Kind, position: int) -> tuple[Floats, Floats] | None:
        """How similar each user or item is to this one, and its weight as a neighbor. 0 is unrelated.

        With vectors, the weight is their cosine × n / (n + 10): one that rests on n = 1 rating only copies its rater.
        """
        directions = self._directions_of(kind)
        return (
            None
            if directions is None
            else _cosines(directions, self.data.rows(kind).lengths, directions[position])
        )

    def _directions_of(self, kind: Kind) -> Floats | None:
        if kind not in self._directions:
            self._directions[kind] = _directions(self.vectors(kind), self.data.rows(kind).lengths)
        return self._directions[kind]

    def weights_between(self, kind: Kind, rows: Ints, columns: Ints) -> Floats | None:
        """Rows × columns: the weight of each of `columns` as a neighbor of each of `rows`."""
        weights = np.empty((len(rows), len(columns)), np.float32)
        for at, position in enumerate(rows):
            checkpoint("Comparing", at / len(rows))
            if (closeness := self.closeness(kind, position)) is None:
                return None
            weights[at] = closeness[1][columns]
        return weights

    def neighbors(self, kind: Kind, position: int, count: int) -> pd.DataFrame | None:
        """The nearest others, best first, indexed by position: `similarity`, `overlap` and `weight`."""
        if (closeness := self.closeness(kind, position)) is None:
            return None
        rows = self.data.rows(kind)
        return _nearest(rows, rows.row(position)[0], position, closeness, count)

    def similar_users(self, query: Queries, count: int) -> pd.DataFrame | None:
        """The same for a history, which may be a visitor's."""
        own, users = self.user_vector(query), self.data.by_user
        if own is None or (directions := self._directions_of("user")) is None:
            return None
        closeness = _cosines(directions, users.lengths, own / (np.linalg.norm(own) or 1))
        return _nearest(users, query.history.columns, int(query.users[0]), closeness, count)


def _cosines(directions: Floats, counts: Ints, own: Floats) -> tuple[Floats, Floats]:
    """With each of the `directions`, as they are and shrunk by the number of ratings behind it."""
    cosines = np.einsum("ij,j", directions, own).round(6)
    return cosines, cosines * (counts / (counts + _SHRINKAGE))


def _directions(vectors: Floats | None, counts: Ints) -> Floats | None:
    """The vectors at length 1. One that is 0 but for rounding, or has no rating behind it, stays 0."""
    if vectors is None:
        return None
    lengths = np.linalg.norm(vectors.astype(float), axis=1)
    lengths[(lengths <= 1e-6 * lengths.max()) | (counts == 0)] = np.inf
    return np.asarray(vectors / lengths[:, None])


def _nearest(
    rows: Rows, entries: Ints, myself: int, closeness: tuple[Floats, Floats], count: int
) -> pd.DataFrame:
    """The table of `Model.neighbors`, for a profile that has these `entries` and this `closeness` to the rows."""
    similarities, weights = closeness
    others = np.flatnonzero((weights > 0) & (np.arange(len(weights)) != myself))
    if len(others) > count:  # Sort only those that can make it.
        others = others[weights[others] >= np.partition(weights[others], -count)[-count]]
    nearest = others[np.argsort(-weights[others], kind="stable")[:count]]
    overlap = rows.take(nearest).overlaps(entries)
    return pd.DataFrame(
        {"similarity": similarities[nearest], "overlap": overlap, "weight": weights[nearest]},
        nearest,
    )


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings, ABC):
    """A model's parameters. `fit` makes the model from them, so there is no such thing as an unfitted model."""

    kind: ClassVar[Kind] = "item"  # What the model compares above all.

    @property
    def predicts_ratings(self) -> bool:
        """Whether the scores themselves are on the rating scale."""
        return False

    @property
    def predictor(self) -> "ModelSettings | None":
        """The settings whose scores are this model's predicted ratings, or None if it only ranks."""
        return self if self.predicts_ratings else None

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """What the parameters that are left at `auto` come to on this data."""
        return {}

    def cost(self, data: Dataset) -> Cost:
        """A rough estimate. A model that gives none counts as quick."""
        return Cost.of(data)

    @abstractmethod
    def fit(self, data: Dataset) -> Model: ...


S = TypeVar("S", bound=ModelSettings)
T = TypeVar("T")


def learned(learn: Callable[[Dataset, S], T]) -> Callable[[Dataset, S], T]:
    """Cache what a model learns. `learn` gets its `auto` values filled in, and runs again only for a refit."""

    @cached
    def remembered(data: Dataset, settings: S) -> T:
        announce_fit(settings.cost(data).fit)
        return learn(data, settings)

    return lambda data, settings: remembered(
        data, replace(settings, **settings.auto_values(data)).for_fit()
    )
