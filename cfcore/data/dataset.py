"""A data set of ratings or interactions, in the form that models compute with.

A *pair* is a user and an item that the user has rated. An *event* is one rating or interaction at
one time, so a pair can have several.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfcore.data.axis import Axis, Kind
from cfcore.data.dates import date_text, is_date
from cfcore.data.events import Column, Events
from cfcore.data.ordering import Ordering, sort_entries
from cfcore.errors import InputError
from cfcore.runtime.arrays import Array, Bools, Floats, Ints, Rows, frozen, starts_of

LARGEST_RATING = 1e15  # Scores are float32, which must hold sums of ratings.

_FLOAT_BYTES = 8
_ENTRY_BYTES = 4 + _FLOAT_BYTES  # An entry of a sparse matrix has a column and a value.
_FLAG_BYTES = 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Who rated what and when: all events, and the matrix of each pair's latest rating.

    Arrays with a value for each (user, item) pair are in the order of the entries of `by_user`.

    Attributes:
        users: The users, who are the rows of the matrix.
        items: The items, which are its columns.
        events: Every rating or interaction, including the repeats of a pair.
        scale: The lowest and the highest rating.
        implicit: Whether the data has only interactions, so that every rating is 1.
        has_stated_scale: Whether a person gave the scale, so that it does not follow the ratings.
        utc_offset: The seconds by which the clock of the data's times is ahead of UTC.
    """

    users: Axis
    items: Axis
    events: Events
    scale: tuple[float, float]
    implicit: bool
    has_stated_scale: bool = False
    utc_offset: int = 0

    @staticmethod
    def from_columns(
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        counts: ArrayLike | None = None,
    ) -> "Dataset":
        """Build a data set from clean columns of equal length, with an entry for each event.

        `users` and `items` hold ids, and may be categorical. Without `ratings` the data is
        implicit. `times` are seconds since 1970, and `counts` are plays or quantities.
        """
        user_axis, rows = Axis.encode("user", users)
        item_axis, columns = Axis.encode("item", items)
        return Dataset.from_positions(user_axis, item_axis, rows, columns, ratings, times, counts)

    @staticmethod
    def from_positions(
        users: Axis,
        items: Axis,
        rows: Ints,
        columns: Ints,
        ratings: ArrayLike | None,
        times: ArrayLike | None = None,
        counts: ArrayLike | None = None,
    ) -> "Dataset":
        """Build a data set from events in any order, whose users and items are already encoded.

        Args:
            users: The axis of users.
            items: The axis of items.
            rows: Each event's position on `users`.
            columns: Each event's position on `items`.
            ratings: Each event's rating, or None for implicit data.
            times: Each event's time, in seconds since 1970.
            counts: Each event's plays or quantity.
        """
        if len(rows) == 0:
            raise InputError("The data has no ratings.")
        seconds = _as_floats(times)
        order = sort_entries(rows, columns, seconds, len(users), len(items))
        return Dataset.from_ordering(
            users, items, order, _as_floats(ratings), seconds, _as_floats(counts)
        )

    @staticmethod
    def from_ordering(
        users: Axis, items: Axis, order: Ordering, ratings: Column, times: Column, counts: Column
    ) -> "Dataset":
        """Build a data set from a file's columns, and the `order` that sorts their entries.

        The scale runs from the lowest rating to the highest. Without ratings the data is implicit.
        """
        events = Events.of(order, len(items), ratings, times, counts)
        check_ratings(events.by_user.values)
        unscaled = Dataset(users, items, events, scale=(0, 0), implicit=ratings is None)
        return unscaled.with_own_scale()

    def with_own_scale(self) -> "Dataset":
        """Return the data with its lowest and highest rating as its scale, unless one is stated."""
        if self.has_stated_scale:
            return self
        ratings = self.by_user.values
        return replace(self, scale=(float(ratings.min()), float(ratings.max())))

    @cached_property
    def _latest(self) -> Events:
        """The last event of each (user, item) pair."""
        return self.events.latest()

    @property
    def by_user(self) -> Rows:
        """The matrix of each pair's latest rating, with a row for each user."""
        return self._latest.by_user

    @property
    def times(self) -> Floats | None:
        """Each pair's latest time in seconds since 1970, NaN if unknown, or None without times."""
        return self._latest.times

    @cached_property
    def has_times(self) -> bool:
        """Whether at least one rating has a time."""
        return self.times is not None and not np.isnan(self.times).all()

    @cached_property
    def has_dates(self) -> bool:
        """Whether the data has times that are real dates, and not positions such as 1, 2, 3."""
        if self.times is None or not self.has_times:
            return False
        return is_date(float(np.nanmax(self.times)))

    def time_text(self, time: float) -> str:
        """Return a time as a date on the data's clock or, if its times are positions, as one."""
        if not np.isfinite(time):
            return "the end"
        return date_text(time, self.utc_offset) if self.has_dates else f"position {time:,.15g}"

    @cached_property
    def is_dated_log(self) -> bool:
        """Whether this is implicit data with more than one date, such as a shop's orders."""
        if not self.implicit or not self.has_dates:
            return False
        times = np.asarray(self.events.times)
        return bool(np.nanmin(times) < np.nanmax(times))

    @cached_property
    def event_counts(self) -> Floats:
        """The number of events of each (user, item) pair."""
        return self.events.totals_by_pair(None)

    @cached_property
    def counts(self) -> Floats:
        """Each pair's plays or quantity where the data has those, else its number of events."""
        return self.events.totals_by_pair(self.events.counts)

    def __len__(self) -> int:
        return len(self.by_user.values)

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self):,} ratings, {len(self.users):,} users, "
            f"{len(self.items):,} items>"
        )

    @property
    def noun(self) -> str:
        """The word for what the data holds: "ratings" or "interactions"."""
        return "interactions" if self.implicit else "ratings"

    def axis(self, kind: Kind) -> Axis:
        """Return the ids, titles and details of the users or of the items, as `kind` says."""
        return self.users if kind == "user" else self.items

    def rows(self, kind: Kind) -> Rows:
        """Return the matrix of ratings with a row for each user, or with a row for each item."""
        return self.by_user if kind == "user" else self.by_item

    @cached_property
    def by_item(self) -> Rows:
        """The matrix of each pair's latest rating, with a row for each item."""
        return self.by_user.transposed()

    @property
    def nbytes(self) -> int:
        """About how many bytes the data takes, once its derived arrays have been computed."""
        event_bytes = _ENTRY_BYTES + _FLAG_BYTES  # The flag is `is_latest`.
        if self.events.times is not None:
            event_bytes += _FLOAT_BYTES
        if self.events.counts is not None:
            event_bytes += _FLOAT_BYTES
        pair_bytes = _ENTRY_BYTES  # Each pair is an entry of `by_item`.
        if self.events.has_repeats:
            # Each pair then has a copy of its latest event, and its `counts` and `event_counts`.
            pair_bytes += event_bytes + 2 * _FLOAT_BYTES
        text_bytes = 0
        for axis in self.users, self.items:
            # Twice the size leaves room for the labels and names that are made from the texts.
            text_bytes += 2 * int(axis.description.memory_usage().sum())
        return len(self.events) * event_bytes + len(self) * pair_bytes + text_bytes

    @cached_property
    def mean(self) -> float:
        """The mean of the pairs' latest ratings."""
        return float(self.by_user.values.mean())

    @cached_property
    def mean_square(self) -> float:
        """The mean of the squares of the pairs' latest ratings."""
        return float(np.square(self.by_user.values).mean())

    @property
    def sparsity(self) -> float:
        """The share of the users × items matrix that has no rating."""
        return 1 - len(self) / (len(self.users) * len(self.items))

    @cached_property
    def popularity(self) -> Ints:
        """Each item's number of ratings."""
        return frozen(np.bincount(self.by_user.columns, minlength=len(self.items)))

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of who rated what, and how.

        It does not depend on times, on titles, or on a file's format or order of rows.
        """
        ids = self.users.ids.tolist(), self.items.ids.tolist()
        digest = hashlib.sha256(repr(ids).encode())
        for array in self.by_user.starts, self.by_user.columns, self.by_user.values:
            digest.update(array.data)
        return digest.hexdigest()

    @cached_property
    def cache_key(self) -> str:
        """A hash of everything in the data, under which results that come from it are cached.

        Unlike `digest` it covers titles and times too, so that one visitor's never reach another.
        """
        facts = self.digest, self.scale, self.implicit, self.has_stated_scale, self.utc_offset
        key = hashlib.sha256(repr(facts).encode())
        for axis in self.users, self.items:
            texts = [(name, values.tolist()) for name, values in axis.description.items()]
            key.update(repr(texts).encode())
        arrays: list[Column] = [self.events.times, self.events.counts]
        if self.events.has_repeats:  # The digest covers only each pair's latest event.
            all_events = self.events.by_user
            arrays += [all_events.starts, all_events.columns, all_events.values]
        for array in arrays:
            key.update(b"none" if array is None else array.data)
        return key.hexdigest()

    def where(self, keep: Bools) -> "Dataset":
        """Return the data with only the pairs for which `keep` is true, and all their events.

        The users, the items and the scale stay as they are.
        """
        return self.where_events(self.per_event(keep))

    def where_events(self, keep: Bools) -> "Dataset":
        """Return the data with only the events for which `keep` is true.

        The users, the items and the scale stay as they are.
        """
        return replace(self, events=self.events.where(keep))

    def per_event(self, per_pair: Array) -> Array:
        """Turn an array with a value for each (user, item) pair into one for each event."""
        return cast(Array, per_pair[self.events.pairs]) if self.events.has_repeats else per_pair

    def without_unused(self) -> "Dataset":
        """Return the data without the users and items that have no rating. Positions change."""
        is_used_user = self.by_user.lengths > 0
        is_used_item = self.popularity > 0
        users = self.users.take(np.flatnonzero(is_used_user))
        items = self.items.take(np.flatnonzero(is_used_item))

        rows = self.events.by_user
        new_item_positions = np.cumsum(is_used_item) - 1
        starts = starts_of(rows.lengths[is_used_user])
        renumbered = Rows.of(starts, new_item_positions[rows.columns], rows.values, len(items))
        events = replace(self.events, by_user=renumbered)
        return replace(self, users=users, items=items, events=events)

    def with_item_details(self, details: pd.DataFrame) -> "Dataset":
        """Return the data with items' titles, genres and details from a frame indexed by id."""
        return replace(self, items=self.items.described(details))

    def with_user_details(self, details: pd.DataFrame) -> "Dataset":
        """Return the data with users' details from a frame that is indexed by id."""
        return replace(self, users=self.users.described(details))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each pair: the ids `user` and `item`, and `rating` unless implicit."""
        rows = self.by_user
        frame = pd.DataFrame(
            {"user": self.users.ids[rows.row_indices], "item": self.items.ids[rows.columns]}
        )
        return frame if self.implicit else frame.assign(rating=rows.values)


def check_ratings(values: Floats) -> None:
    """Refuse ratings that are too large to compute with."""
    if not -LARGEST_RATING <= values.min(initial=0) <= values.max(initial=0) <= LARGEST_RATING:
        raise InputError(
            "Ratings must be numbers between -1e15 and 1e15. Check which column holds them."
        )


def _as_floats(column: ArrayLike | None) -> Floats | None:
    """Return a column as an array of floats, or None if there is no column."""
    return None if column is None else np.asarray(column, float)
