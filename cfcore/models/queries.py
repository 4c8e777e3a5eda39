"""Whom a model scores for: users of the data, those users with edited histories, or visitors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfcore.data.dataset import Dataset, check_ratings
from cfcore.data.moments import UNDATED, ages_in, is_newest_of_item
from cfcore.runtime.arrays import Floats, Ints, Rows


@dataclass(frozen=True)
class Queries:
    """One or more people to score items for.

    Each query carries its history, so known users, visitors and what-if edits take one path.

    Attributes:
        history: A row of ratings for each query, with a column for each item.
        users: Each query's position among the data's users, or None if the queries are visitors.
        events: For each entry of `history`, its number of events.
        counts: For each entry of `history`, its plays or its quantity.
        timeline: The time of each of those events, as `data.moments` describes it, or None if
            nothing is known of their order.
        hidden: A row for each query, of items that are not in its history but must never be listed.
        weights: For each entry of `history`, how much it counts in a sum over the history. With
            None, each counts once. A stage of `scoring` sets them.
    """

    history: Rows
    users: Ints | None
    events: Floats
    counts: Floats
    timeline: Rows | None = None
    hidden: Rows | None = None
    weights: Floats | None = None

    @staticmethod
    def of_users(data: Dataset, users: Ints) -> "Queries":
        """Return a query for each of these user positions, with the history that the data has."""
        entries = data.by_user.entries_of(users)
        timeline = data.events.timeline
        return Queries(
            history=data.by_user.take(users),
            users=users.astype(np.int64),
            events=data.event_counts[entries],
            counts=data.counts[entries],
            timeline=None if timeline is None else timeline.take(users),
        )

    @staticmethod
    def of_user(data: Dataset, user: int) -> "Queries":
        """Return the single query for the user at this position."""
        return Queries.of_users(data, np.array([user]))

    @staticmethod
    def of_visitors(history: Rows) -> "Queries":
        """Return a visitor's query for each row of ratings. Each rating counts as one event.

        A visitor is someone who is not among the data's users. `history` is visitors × items.
        """
        ones = np.ones(len(history.values))
        return Queries(history, users=None, events=ones, counts=ones)

    @staticmethod
    def of_single_items(data: Dataset, items: Ints) -> "Queries":
        """Return a visitor's query for each of these items, with that item alone in its history.

        The item has the rating that is furthest from 0, so no model takes it as nothing.
        """
        ratings = np.full(len(items), max(data.scale, key=abs) or 1.0)
        starts = np.arange(len(items) + 1)
        return Queries.of_visitors(Rows.of(starts, items, ratings, len(data.items)))

    @staticmethod
    def of_profile(
        data: Dataset, ratings: Mapping[str, float], times: Mapping[str, float] | None = None
    ) -> "Queries":
        """Return the single query for a visitor's ratings, which are given by item id.

        `times` has the times of those that have one. Without it, they were rated in their order.
        """
        if times is None:
            times = {item: place for place, item in enumerate(ratings)}
        events = [
            (data.items.position(item), times.get(item, UNDATED), rating)
            for item, rating in ratings.items()
        ]
        return Queries._of_events(data, events)

    @staticmethod
    def of_session(data: Dataset, items: Sequence[int]) -> "Queries":
        """Return the single query for a visitor who chose the items at these positions in turn.

        An item may come several times. It counts as rated with the top of the scale.
        """
        _, top_rating = data.scale
        events = [(item, float(place), top_rating) for place, item in enumerate(items)]
        return Queries._of_events(data, events)

    @staticmethod
    def _of_events(data: Dataset, events: Sequence[tuple[int, float, float]]) -> "Queries":
        """Return the single query for a visitor's events, each an item, a time and a rating."""
        items, times, ratings = np.array(sorted(events), float).reshape(-1, 3).T
        if data.implicit:
            ratings = np.ones(len(ratings))
        check_ratings(ratings)
        timeline = Rows.of([0, len(items)], items, times, len(data.items))
        history = timeline.with_values(ratings).where(is_newest_of_item(timeline))
        event_counts = np.unique(items, return_counts=True)[1].astype(float)
        return Queries(history, None, event_counts, event_counts, timeline)

    def __len__(self) -> int:
        return self.history.height

    @property
    def user(self) -> int | None:
        """The position of a single query's user, or None for a visitor."""
        return None if self.users is None else int(self.users[0])

    @cached_property
    def ages(self) -> Ints:
        """For each entry of `history`, how many moments older it is than its query's newest."""
        if self.timeline is None:
            return np.zeros(len(self.history.values), np.int64)
        return ages_in(self.timeline)

    @property
    def times(self) -> Floats:
        """For each entry of `history`, the time of its newest event, or -inf if that is unknown."""
        if self.timeline is None:
            return np.full(len(self.history.values), UNDATED)
        return self.timeline.values[is_newest_of_item(self.timeline)]

    def weighted(self, inputs: Rows) -> Rows:
        """Return a model's `inputs`, one for each entry of `history`, times their `weights`."""
        return inputs if self.weights is None else inputs.with_values(inputs.values * self.weights)

    def with_weights(self, weights: Floats) -> "Queries":
        """Return the same queries, in which each entry of the history counts by its weight."""
        weighted = replace(self, weights=weights)
        if "ages" in vars(self):  # They have been worked out, and need not be again.
            vars(weighted)["ages"] = self.ages
        return weighted

    def hiding(self, items: Ints) -> "Queries":
        """Return this single query with items that must never be listed for it."""
        hidden = Rows.of([0, len(items)], items, np.ones(len(items)), self.history.width)
        return replace(self, hidden=hidden)

    def with_rating(self, item: int, rating: float) -> "Queries":
        """Return this single query with another rating of one of its items, at the same time."""
        ratings = np.where(self.history.columns == item, rating, self.history.values)
        return replace(self, history=self.history.with_values(ratings))

    def without(self, item: int) -> "Queries":
        """Return this single query as if it had never had the item at this position."""
        is_kept = self.history.columns != item
        timeline = self.timeline
        return replace(
            self,
            history=self.history.where(is_kept),
            events=self.events[is_kept],
            counts=self.counts[is_kept],
            timeline=None if timeline is None else timeline.where(timeline.columns != item),
        )

    def between(self, first: int, last: int) -> "Queries":
        """Return the queries from `first` up to, but not including, `last`."""
        entries = slice(self.history.starts[first], self.history.starts[last])
        return Queries(
            history=self.history.between(first, last),
            users=None if self.users is None else self.users[first:last],
            events=self.events[entries],
            counts=self.counts[entries],
            timeline=None if self.timeline is None else self.timeline.between(first, last),
            hidden=None if self.hidden is None else self.hidden.between(first, last),
            weights=None if self.weights is None else self.weights[entries],
        )


# Whose neighbors are sought: the position of a user or an item, or a single query with its history.
Subject = int | Queries


def position_of_subject(subject: Subject) -> int | None:
    """Return the position of the user or the item that a subject is, or None for a visitor.

    The subject, whose neighbors are sought, is a position or one person's history. A visitor is
    someone who is not among the data's users.
    """
    return subject.user if isinstance(subject, Queries) else subject
