"""Models that rank items alike for everyone, or by chance: the yardsticks for the rest."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.splits import recent_popularity
from cfcore.models.base import Model, ModelSettings, Queries
from cfcore.models.biases import item_biases, user_biases
from cfcore.models.explanation import Explanation
from cfcore.params import seed_param
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.text import plural

UNRATED_ITEM = "The item has no training ratings."


class _Cellwise(Model):
    """A model whose scores are a formula of each (query, item) on its own."""

    is_personalized = False

    @abstractmethod
    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """The scores of `rows` (of the queries) and `items`, which broadcast against each other."""

    def scores(self, queries: Queries) -> Floats:
        rows, items = np.arange(len(queries))[:, None], np.arange(len(self.data.items))
        scores = np.empty((len(rows), len(items)), np.float32)
        scores[:] = self.cells(queries, rows, items)
        return scores

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        return self.cells(queries, wanted.row_indices, wanted.columns).astype(np.float32)


class PerItem(_Cellwise):
    def __init__(self, data: Dataset, values: Floats, label: str, formula: str) -> None:
        super().__init__(data)
        self.values, self.label, self.formula = values, label, formula

    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return self.values[items]

    def explain(self, query: Queries, item: int) -> Explanation:
        fallback = None if self.data.popularity[item] else UNRATED_ITEM
        return Explanation(self.formula, {self.label: float(self.values[item])}, fallback=fallback)


class UserCounts(PerItem):
    """Scores each item by its number of users in some `period`, such as "lately"."""

    def __init__(
        self, data: Dataset, counts: Ints, label: str, formula: str, period: str = ""
    ) -> None:
        super().__init__(data, counts.astype(float), label, formula)
        self.period = period

    def explain(self, query: Queries, item: int) -> Explanation:
        users = plural(int(self.values[item]), "user")
        verb = "chose" if self.data.implicit else "rated"
        reason = f"not personal; {users} {verb} it {self.period}".strip()
        return replace(super().explain(query, item), reason=reason)


def popular_items(data: Dataset, recent: bool) -> UserCounts:
    """Return the model of what is popular: in the newest tenth of the events if `recent`, else ever."""
    if recent:
        label = "Users in the newest tenth of the events"
        return UserCounts(data, recent_popularity(data), label, r"n_i^{\text{recent}}", "lately")
    return UserCounts(data, data.popularity, "Item's number of ratings", "n_i")


class _Baseline(_Cellwise):
    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return (self.data.mean + user_biases(self.data, queries.history))[rows] + item_biases(
            self.data
        )[items]

    def explain(self, query: Queries, item: int) -> Explanation:
        terms = {
            "Global mean": self.data.mean,
            "User bias": float(user_biases(self.data, query.history)[0]),
            "Item bias": float(item_biases(self.data)[item]),
        }
        return Explanation(
            r"\mu + b_u + b_i", terms, fallback=None if self.data.popularity[item] else UNRATED_ITEM
        )


class _Random(_Cellwise):
    def __init__(self, data: Dataset, seed: int) -> None:
        super().__init__(data)
        self.key = np.random.default_rng(seed).integers(2**64, dtype=np.uint64)

    def cells(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        # A hash of the pair, not a stream of draws, so that its score does not depend on what else is scored.
        bits = (queries.users[rows] << 32 | items).astype(np.uint64) ^ self.key
        for multiplier in np.array(
            [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
        ):
            bits = (bits ^ bits >> 31) * multiplier
        return np.asarray((bits >> 40) / 2**24)

    def explain(self, query: Queries, item: int) -> Explanation:
        draw = self.cells(query, np.array([0]), np.array([item]))[0]
        return Explanation(r"\text{uniform}(0, 1)", {"Random draw": float(draw)})


@dataclass(frozen=True, kw_only=True)
class MovieAvg(ModelSettings):
    predicts_ratings = True

    def fit(self, data: Dataset) -> Model:
        return PerItem(data, data.by_item.means(data.mean), "Item's mean rating", r"\bar r_i")


@dataclass(frozen=True, kw_only=True)
class TopPop(ModelSettings):
    def fit(self, data: Dataset) -> Model:
        return popular_items(data, recent=False)


@dataclass(frozen=True, kw_only=True)
class Baseline(ModelSettings):
    predicts_ratings = True

    def fit(self, data: Dataset) -> Model:
        return _Baseline(data)


@dataclass(frozen=True, kw_only=True)
class Random(ModelSettings):
    seed: int = seed_param()

    def fit(self, data: Dataset) -> Model:
        return _Random(data, self.seed)
