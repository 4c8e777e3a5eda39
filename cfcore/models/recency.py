"""Two yardsticks for a shop: what sells now, and what the customer bought before."""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import DAY
from cfcore.errors import InputError
from cfcore.models.base import Model, ModelSettings, Queries
from cfcore.models.explanation import Explanation
from cfcore.models.simple import UserCounts
from cfcore.params import param
from cfcore.runtime.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Trending(ModelSettings):
    """score(u, i) = the number of users with an event for i in the last `days` up to the newest event."""

    days: float = param(
        14.0,
        "Days",
        "How far back from the newest event to count.",
        limits=(0.001, 1e6),
        steps=(1, 3, 7, 14, 30, 90, 365),
    )

    def fit(self, data: Dataset) -> Model:
        if data.times is None or not data.has_times:
            raise InputError(
                "trending needs the time of each event, and this data has none. Use toppop."
            )
        is_recent = data.times >= np.nanmax(data.times) - self.days * DAY
        users = np.bincount(data.by_user.columns[is_recent], minlength=len(data.items))
        period = f"in the last {self.days:g} days"
        return UserCounts(data, users, f"Users {period}", r"n_i^{\text{recent}}", period)


@dataclass(frozen=True, kw_only=True)
class BuyAgain(ModelSettings):
    """score(u, i) = u's number of events with i."""

    def fit(self, data: Dataset) -> Model:
        return _OwnEvents(data)


class _OwnEvents(Model):
    def scores(self, queries: Queries) -> Floats:
        scores = np.zeros((len(queries), len(self.data.items)), np.float32)
        scores[queries.history.row_indices, queries.history.columns] = queries.events
        return scores

    def explain(self, query: Queries, item: int) -> Explanation:
        events = float(query.events[query.history.columns == item].sum())
        fallback = None if events else "The user has not had this item before."
        return Explanation(
            r"\text{events}_{ui}", {"Times that the user had it": events}, fallback=fallback
        )
