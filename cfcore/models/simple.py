"""Baselines that rank items alike for everyone, or by chance."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.time_splits import recent_popularity
from cfcore.models.base import Model, ModelSettings
from cfcore.models.biases import item_biases, user_biases
from cfcore.models.capabilities import EXPLANATIONS_ONLY
from cfcore.models.explanation import Explanation
from cfcore.models.queries import Queries
from cfcore.params import seed_param
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.text import plural

UNRATED_ITEM = "The item has no training ratings."
# The multipliers of the generator SplitMix64, which mix the bits of a number well.
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)
_DRAWN_BITS = 24  # A float32 holds this many exactly.


class _Cellwise(Model):
    """A model whose score is a formula that can be worked out for each query and item alone."""

    is_personalized = False

    @abstractmethod
    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Return the scores of the queries at `rows` for `items`. The two arrays are broadcast."""

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, by working out the formula for every cell."""
        rows = np.arange(len(queries))[:, None]
        items = np.arange(len(self.data.items))
        scores = np.empty((len(rows), len(items)), np.float32)
        scores[:] = self.cells(queries, rows, items)
        return scores

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, working out the formula for those alone."""
        return self.cells(queries, wanted.row_indices, wanted.columns).astype(np.float32)


class PerItem(_Cellwise):
    """A model that gives everyone the same score for an item.

    Attributes:
        values: Each item's score.
        label: What an explanation calls the score.
        formula: The score's formula in LaTeX.
    """

    def __init__(self, data: Dataset, values: Floats, label: str, formula: str) -> None:
        super().__init__(data)
        self.values = values
        self.label = label
        self.formula = formula

    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Return the scores of the `items`, which are the same for every query."""
        return self.values[items]

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the item's score as the only term."""
        fallback = None if self.data.popularity[item] else UNRATED_ITEM
        return Explanation(self.formula, {self.label: float(self.values[item])}, fallback=fallback)


class UserCounts(PerItem):
    """A model that scores each item by its number of users in some `period`, such as "lately"."""

    def __init__(
        self, data: Dataset, counts: Ints, label: str, formula: str, period: str = ""
    ) -> None:
        super().__init__(data, counts.astype(float), label, formula)
        self.period = period

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the item's number of users as the only term, and in words as the reason."""
        users = plural(int(self.values[item]), "user")
        verb = "chose" if self.data.implicit else "rated"
        reason = f"not personal; {users} {verb} it {self.period}".strip()
        return replace(super().explain(query, item), reason=reason)


def popular_items(data: Dataset, recent: bool) -> UserCounts:
    """Return the model of popularity: in the newest tenth of the events if `recent`, else ever."""
    if recent:
        label = "Users in the newest tenth of the events"
        return UserCounts(data, recent_popularity(data), label, r"n_i^{\text{recent}}", "lately")
    return UserCounts(data, data.popularity, "Item's number of ratings", "n_i")


class _BaselineModel(_Cellwise):
    """Predicts a rating as the global mean plus the user's bias and the item's."""

    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Return μ + b_u + b_i for the queries at `rows` and the `items`."""
        user_levels = self.data.mean + user_biases(self.data, queries.history)
        return user_levels[rows] + item_biases(self.data)[items]

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the global mean and the two biases as terms."""
        terms = {
            "Global mean": self.data.mean,
            "User bias": float(user_biases(self.data, query.history)[0]),
            "Item bias": float(item_biases(self.data)[item]),
        }
        fallback = None if self.data.popularity[item] else UNRATED_ITEM
        return Explanation(r"\mu + b_u + b_i", terms, fallback=fallback)


class _RandomModel(_Cellwise):
    """Scores each pair of a user and an item by a seeded draw between 0 and 1."""

    def __init__(self, data: Dataset, seed: int) -> None:
        super().__init__(data)
        self.key = np.random.default_rng(seed).integers(2**64, dtype=np.uint64)

    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Return the draws of the queries at `rows` for the `items`.

        A draw is a hash of the pair, so it does not depend on what else is scored.
        """
        # Each user has a stream of draws, and all visitors share one more.
        streams = queries.users
        if streams is None:
            streams = np.full(len(queries), len(self.data.users), np.int64)
        pairs = (streams[rows] << 32) | items
        bits = pairs.astype(np.uint64) ^ self.key
        for mixer in _MIXERS:
            bits = (bits ^ (bits >> 31)) * mixer
        return np.asarray((bits >> (64 - _DRAWN_BITS)) / 2**_DRAWN_BITS)

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the draw as the only term."""
        draw = self.cells(query, np.array([0]), np.array([item]))[0]
        return Explanation(r"\text{uniform}(0, 1)", {"Random draw": float(draw)})


@dataclass(frozen=True, kw_only=True)
class MovieAvg(ModelSettings):
    """An item's score is its mean rating."""

    capabilities = EXPLANATIONS_ONLY
    predicts_ratings = True

    def fit(self, data: Dataset) -> Model:
        """Take each item's mean rating, or the global mean for an item without ratings."""
        return PerItem(data, data.by_item.means(data.mean), "Item's mean rating", r"\bar r_i")


@dataclass(frozen=True, kw_only=True)
class TopPop(ModelSettings):
    """An item's score is its number of ratings."""

    capabilities = EXPLANATIONS_ONLY

    def fit(self, data: Dataset) -> Model:
        """Count each item's ratings."""
        return popular_items(data, recent=False)


@dataclass(frozen=True, kw_only=True)
class Baseline(ModelSettings):
    """A score is the global mean plus a bias for the user and one for the item."""

    capabilities = EXPLANATIONS_ONLY
    predicts_ratings = True

    def fit(self, data: Dataset) -> Model:
        """Return the model, which works out the biases when it is first asked for a score."""
        return _BaselineModel(data)


@dataclass(frozen=True, kw_only=True)
class Random(ModelSettings):
    """A score is a random draw, which shows what chance alone achieves."""

    capabilities = EXPLANATIONS_ONLY

    seed: int = seed_param()

    def fit(self, data: Dataset) -> Model:
        """Return the model whose draws follow from the seed."""
        return _RandomModel(data, self.seed)
