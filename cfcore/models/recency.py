"""Two baselines for a shop: what sells now, and what the customer bought before."""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import DAY
from cfcore.errors import InputError
from cfcore.models.base import Model, ModelSettings
from cfcore.models.capabilities import EXPLANATIONS_ONLY
from cfcore.models.decay import HistorySum
from cfcore.models.explanation import Explanation
from cfcore.models.queries import Queries
from cfcore.models.simple import UserCounts, popular_items
from cfcore.params import param
from cfcore.runtime.arrays import Floats
from cfcore.text import plural


@dataclass(frozen=True, kw_only=True)
class Trending(ModelSettings):
    """An item's score is its number of users in the last `days` before the data's newest event."""

    capabilities = EXPLANATIONS_ONLY

    days: float = param(
        14.0,
        "Days",
        "How far back from the newest event to count.",
        limits=(0.001, 1e6),
        steps=(1, 3, 7, 14, 30, 90, 365),
        is_prominent=True,
    )

    def fit(self, data: Dataset) -> Model:
        """Count each item's recent users. Data without times is refused."""
        if data.times is None or not data.has_times:
            raise InputError(
                "trending needs the time of each event, and this data has none. Use toppop."
            )
        if not data.has_dates:
            model = popular_items(data, recent=True)
            model.notes.append("The times are no dates, so it counts the newest tenth of them.")
            return model
        is_recent = data.times >= np.nanmax(data.times) - self.days * DAY
        user_counts = np.bincount(data.by_user.columns[is_recent], minlength=len(data.items))
        period = "in the last day" if self.days == 1 else f"in the last {self.days:g} days"
        return UserCounts(data, user_counts, f"Users {period}", r"n_i^{\text{recent}}", period)


@dataclass(frozen=True, kw_only=True)
class BuyAgain(HistorySum):
    """An item's score is the number of events that the user has had with it."""

    capabilities = EXPLANATIONS_ONLY

    def fit(self, data: Dataset) -> Model:
        """Return the model, which has nothing to learn: each query brings its own events."""
        return _BuyAgainModel(data)


class _BuyAgainModel(Model):
    """Scores each item of a history by its number of events, and all other items 0."""

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with each query's number of events with each item."""
        scores = np.zeros((len(queries), len(self.data.items)), np.float32)
        events = queries.weighted(queries.history.with_values(queries.events))
        scores[events.row_indices, events.columns] = events.values
        return scores

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the number of times that the user had the item, as the only term."""
        is_item = query.history.columns == item
        events = float(query.events[is_item].sum())
        score = float(query.weighted(query.history.with_values(query.events)).values[is_item].sum())
        fallback = None if events else "The user has not had this item before."
        terms = {"Times that the user had it": score}
        reason = f"because you had it {plural(int(events), 'time')}"
        return Explanation(r"\text{events}_{ui}", terms, fallback=fallback, reason=reason)
