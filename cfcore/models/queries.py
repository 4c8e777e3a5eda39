"""Whom a model scores for: users of the data, those users with edited histories, or visitors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset, check_ratings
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
        hidden: A row for each query, of items that are not in its history but must never be listed.
    """

    history: Rows
    users: Ints | None
    events: Floats
    counts: Floats
    hidden: Rows | None = None

    @staticmethod
    def of_users(data: Dataset, users: Ints) -> "Queries":
        """Return a query for each of these user positions, with the history that the data has."""
        entries = data.by_user.entries_of(users)
        return Queries(
            history=data.by_user.take(users),
            users=users.astype(np.int64),
            events=data.event_counts[entries],
            counts=data.counts[entries],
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
    def of_profile(
        data: Dataset, ratings: Mapping[str, float], user: int | None = None
    ) -> "Queries":
        """Return the single query for some ratings, which are given by item id.

        They are a visitor's, or else the edited history of the user at the position `user`. That
        user's items keep their numbers of events and their counts.
        """
        pairs = sorted((data.items.position(item), rating) for item, rating in ratings.items())
        by_position = dict(pairs)
        if data.implicit:
            values = np.ones(len(by_position))
        else:
            values = np.array(list(by_position.values()), float)
        check_ratings(values)
        history = Rows.of([0, len(values)], list(by_position), values, len(data.items))
        if user is None:
            return Queries.of_visitors(history)

        unedited = Queries.of_user(data, user)
        events = np.ones(len(data.items))
        events[unedited.history.columns] = unedited.events
        counts = np.ones(len(data.items))
        counts[unedited.history.columns] = unedited.counts
        return Queries(history, unedited.users, events[history.columns], counts[history.columns])

    def __len__(self) -> int:
        return self.history.height

    @property
    def user(self) -> int | None:
        """The position of a single query's user, or None for a visitor."""
        return None if self.users is None else int(self.users[0])

    def hiding(self, items: Ints) -> "Queries":
        """Return this single query with items that must never be listed for it."""
        hidden = Rows.of([0, len(items)], items, np.ones(len(items)), self.history.width)
        return replace(self, hidden=hidden)

    def between(self, first: int, last: int) -> "Queries":
        """Return the queries from `first` up to, but not including, `last`."""
        entries = slice(self.history.starts[first], self.history.starts[last])
        return Queries(
            history=self.history.between(first, last),
            users=None if self.users is None else self.users[first:last],
            events=self.events[entries],
            counts=self.counts[entries],
            hidden=None if self.hidden is None else self.hidden.between(first, last),
        )


# Whose neighbors are sought: the position of a user or an item, or a single query with its history.
Subject = int | Queries


def position_of_subject(subject: Subject) -> int | None:
    """Return the position of the user or the item that a subject is, or None for a visitor.

    The subject, whose neighbors are sought, is a position or one person's history. A visitor is
    someone who is not among the data's users.
    """
    return subject.user if isinstance(subject, Queries) else subject
