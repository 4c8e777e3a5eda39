"""Ratings, ready to compute with. An *id* is what a file says; a *position* is a row or a column."""

import hashlib
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from cfcore.data.dates import DAY
from cfcore.data.events import Column, Events
from cfcore.data.ordering import Ordering, sort_entries
from cfcore.errors import InputError
from cfcore.runtime.arrays import Array, Bools, Floats, Ints, Rows, frozen, starts_of

Kind = Literal["user", "item"]
LARGEST_RATING = 1e15  # Scores are float32, which must hold sums of ratings.


@dataclass(frozen=True, eq=False)
class Axis:
    """The users or the items, in id order.

    `details` has a row for each position, and a column of text for whatever else is known, such as a country.
    Titles, genres ("A|B") and details are "" where unknown.
    """

    kind: Kind
    ids: "pd.Index[str]"
    titles: "pd.Index[str]"
    genres: "pd.Index[str]"
    details: pd.DataFrame

    @staticmethod
    def encode(kind: Kind, ids: ArrayLike) -> tuple["Axis", Ints]:
        """The axis of the distinct `ids`, and the position of each given one."""
        codes, found = pd.factorize(pd.Series(ids))
        axis, positions = Axis.of_distinct(kind, found.astype("str"))
        return axis, positions[codes]

    @staticmethod
    def of_distinct(kind: Kind, ids: "pd.Index[str]") -> tuple["Axis", Ints]:
        order = _id_order(ids)
        blank = pd.Index(pa.repeat(pa.scalar("", pa.large_string()), len(ids)), dtype="str")
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        return Axis(
            kind, ids[order], blank, blank, pd.DataFrame(index=pd.RangeIndex(len(ids)))
        ), positions

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def labels(self) -> "pd.Index[str]":
        """What to show: the title, else the id. No two are alike."""
        labels = self.titles.where(self.titles != "", self.ids)
        while not labels.is_unique:
            labels = labels.where(~labels.duplicated(keep=False), labels + " [" + self.ids + "]")
        return labels

    @cached_property
    def names(self) -> "pd.Index[str]":
        """Labels for a sentence or a list, where a bare number needs to say what it is."""
        return self.labels.where(
            ~((self.titles == "") & self.labels.str.isdigit()),
            f"{self.kind.title()} " + self.labels,
        )

    @cached_property
    def hashes(self) -> Ints:
        """A number for each id that does not depend on the other ids. Draws are seeded with it."""
        return frozen(pd.util.hash_array(self.ids.to_numpy(object), categorize=False))

    @property
    def each_genre(self) -> "pd.Series[str]":
        """One entry for each genre of each, indexed by position."""
        genres = pd.Series(self.genres).str.split("|").explode().astype("str")
        return genres[genres != ""]

    def positions_of(self, ids: "pd.Index[str]") -> Ints:
        """-1 for an unknown id. A spreadsheet's 17.0 and the apostrophe of our own exports are allowed for."""
        codes, distinct = pd.factorize(ids)
        exact, mended = (
            self.ids.get_indexer(each)
            for each in (distinct, distinct.str.replace(r"^'|\.0$", "", regex=True))
        )
        return np.asarray(np.where(exact >= 0, exact, mended)[codes])

    def position(self, id: object) -> int:
        text = unicodedata.normalize("NFC", str(id))
        if text not in self.ids:
            raise InputError(
                f"There is no {self.kind} '{id}'. Ids here look like: {', '.join(self.ids[:3])}."
            )
        return int(self.ids.get_loc(text))  # type: ignore[arg-type]

    @property
    def description(self) -> pd.DataFrame:
        """All that is known, by id: the columns `title` and `genres`, and the details."""
        return self.details.assign(title=self.titles, genres=self.genres).set_axis(self.ids)

    def described(self, description: pd.DataFrame) -> "Axis":
        """With what a frame like `description` adds. Where it is silent, what was known stays."""
        known = self.description
        for name, values in description.reindex(self.ids).astype("str").fillna("").items():
            known[name] = values.where(values != "", known.get(name, ""))
        titles, genres = pd.Index(known.pop("title")), pd.Index(known.pop("genres"))
        return replace(self, titles=titles, genres=genres, details=known.reset_index(drop=True))

    def take(self, positions: Ints) -> "Axis":
        details = self.details.take(positions).reset_index(drop=True)
        return Axis(
            self.kind, self.ids[positions], self.titles[positions], self.genres[positions], details
        )


def _id_order(ids: "pd.Index[str]") -> Ints:
    """By number where all are integers (`007` and `7` then by text), else by text."""
    texts = pa.array(ids)
    longest = pc.max(pc.binary_length(texts)).as_py()
    if not pc.all(pc.match_substring_regex(texts, r"^[+-]?[0-9]+$")).as_py() or longest > 100:
        return np.asarray(pc.sort_indices(texts), np.int64)
    if longest > 18:
        keys = [(int(text), text) for text in ids]
        return np.array(sorted(range(len(ids)), key=keys.__getitem__))
    by = pa.table({"number": pc.ascii_ltrim(texts, "+").cast(pa.int64()), "text": texts})
    return np.asarray(
        pc.sort_indices(by, [("number", "ascending"), ("text", "ascending")]), np.int64
    )


@dataclass(frozen=True, eq=False)
class Dataset:
    """Events, and the table that they come to: for each (user, item) pair, its latest rating.

    Implicit data has 1 for every rating. Arrays with a value for each pair are in the order of `by_user`.
    `has_stated_scale` says that a person gave the scale, so that it does not follow the ratings.
    `utc_offset` is how many seconds the clock of the data's times is ahead of UTC.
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
        """From clean columns of one length. Ids may be categorical; without ratings the data is implicit."""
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
        if len(rows) == 0:
            raise InputError("The data has no ratings.")
        stars, seconds, amounts = (
            None if each is None else np.asarray(each, float) for each in (ratings, times, counts)
        )
        order = sort_entries(rows, columns, seconds, len(users), len(items))
        return Dataset.from_ordering(users, items, order, stars, seconds, amounts)

    @staticmethod
    def from_ordering(
        users: Axis, items: Axis, order: Ordering, ratings: Column, times: Column, counts: Column
    ) -> "Dataset":
        """From the columns of a file's entries, and the `order` that sorts them."""
        events = Events.of(order, len(items), ratings, times, counts)
        check_ratings(events.by_user.values)
        return Dataset(users, items, events, (0, 0), implicit=ratings is None).with_own_scale()

    def with_own_scale(self) -> "Dataset":
        """Return the data with a scale from its lowest rating to its highest, unless one was stated."""
        if self.has_stated_scale:
            return self
        ratings = self.by_user.values
        return replace(self, scale=(float(ratings.min()), float(ratings.max())))

    @cached_property
    def _latest(self) -> Events:
        return self.events.latest()

    @property
    def by_user(self) -> Rows:
        return self._latest.by_user

    @property
    def times(self) -> Floats | None:
        """Each pair's latest time, in seconds since 1970, and NaN where that is unknown."""
        return self._latest.times

    @cached_property
    def has_times(self) -> bool:
        return self.times is not None and not np.isnan(self.times).all()

    @cached_property
    def has_dates(self) -> bool:
        """Whether the times are dates. Positions such as 1, 2, 3 would all fall in 1970."""
        return (
            self.times is not None and self.has_times and bool(np.nanmax(self.times) >= 365 * DAY)
        )

    @cached_property
    def is_dated_log(self) -> bool:
        """Whether this is implicit data with more than one date, such as a shop's orders."""
        if not self.implicit or not self.has_dates:
            return False
        times = np.asarray(self.events.times)
        return bool(np.nanmin(times) < np.nanmax(times))

    @cached_property
    def event_counts(self) -> Floats:
        """Each pair's number of events."""
        return self.events.totals_by_pair(None)

    @cached_property
    def counts(self) -> Floats:
        """Each pair's plays or quantity where the data has those, else its number of events."""
        return self.events.totals_by_pair(self.events.counts)

    def __len__(self) -> int:
        return len(self.by_user.values)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} ratings, {len(self.users):,} users, {len(self.items):,} items>"

    @property
    def noun(self) -> str:
        """The word for what the data holds."""
        return "interactions" if self.implicit else "ratings"

    def axis(self, kind: Kind) -> Axis:
        return self.users if kind == "user" else self.items

    def rows(self, kind: Kind) -> Rows:
        return self.by_user if kind == "user" else self.by_item

    @cached_property
    def by_item(self) -> Rows:
        return self.by_user.transposed()

    @property
    def nbytes(self) -> int:
        """With `by_item`, whether or not it has been asked for yet."""
        texts = sum(int(axis.description.memory_usage().sum()) for axis in (self.users, self.items))
        events = self.events
        per_event = 13 + 8 * (events.times is not None) + 8 * (events.counts is not None)
        per_pair = 12 + (per_event + 16 if events.has_repeats else 0)
        return len(events) * per_event + len(self) * per_pair + 2 * texts

    @cached_property
    def mean(self) -> float:
        return float(self.by_user.values.mean())

    @property
    def sparsity(self) -> float:
        return 1 - len(self) / (len(self.users) * len(self.items))

    @cached_property
    def popularity(self) -> Ints:
        """Each item's number of ratings."""
        return frozen(np.bincount(self.by_user.columns, minlength=len(self.items)))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of who rated what, and how. Row order, file format, times and titles do not enter."""
        digest = hashlib.sha256(repr((self.users.ids.tolist(), self.items.ids.tolist())).encode())
        for array in self.by_user[:3]:
            digest.update(array.data)
        return digest.hexdigest()

    @cached_property
    def cache_key(self) -> str:
        """Covers everything, so that one visitor's titles or times never reach another."""
        facts = self.digest, self.scale, self.implicit, self.has_stated_scale, self.utc_offset
        key = hashlib.sha256(repr(facts).encode())
        for axis in self.users, self.items:
            key.update(
                repr(
                    [(name, values.tolist()) for name, values in axis.description.items()]
                ).encode()
            )
        events = self.events
        for column in (
            events.times,
            events.counts,
            *(events.by_user[:3] if events.has_repeats else ()),
        ):
            key.update(b"none" if column is None else column.data)
        return key.hexdigest()

    def where(self, keep: Bools) -> "Dataset":
        """Only the pairs that `keep` marks, with all their events, on the same axes and scale."""
        return self.where_events(self.per_event(keep))

    def where_events(self, keep: Bools) -> "Dataset":
        """Only the events that `keep` marks, on the same axes and scale."""
        return replace(self, events=self.events.where(keep))

    def per_event(self, per_pair: Array) -> Array:
        """Repeat each pair's value for all its events."""
        return cast(Array, per_pair[self.events.pairs]) if self.events.has_repeats else per_pair

    def without_unused(self) -> "Dataset":
        """Without the users and the items that have no rating."""
        rows, has_user, has_item = (
            self.events.by_user,
            self.by_user.lengths > 0,
            self.popularity > 0,
        )
        users, items = (
            self.users.take(np.flatnonzero(has_user)),
            self.items.take(np.flatnonzero(has_item)),
        )
        columns = (np.cumsum(has_item) - 1)[rows.columns]
        renumbered = Rows.of(starts_of(rows.lengths[has_user]), columns, rows.values, len(items))
        return replace(
            self, users=users, items=items, events=replace(self.events, by_user=renumbered)
        )

    def with_item_details(self, details: pd.DataFrame) -> "Dataset":
        return replace(self, items=self.items.described(details))

    def with_user_details(self, details: pd.DataFrame) -> "Dataset":
        return replace(self, users=self.users.described(details))

    def to_frame(self) -> pd.DataFrame:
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
