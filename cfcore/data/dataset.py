"""Ratings, ready to compute with. An *id* is what a file says; a *position* is a row or a column."""

import hashlib
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from cfcore.data.ordering import Ordering, latest_of_each_pair
from cfcore.errors import InputError
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows, frozen, gathered

Kind = Literal["user", "item"]


@dataclass(frozen=True, eq=False)
class Axis:
    """The users or the items, in id order. Titles and genres ("A|B") are "" where unknown."""

    kind: Kind
    ids: "pd.Index[str]"
    titles: "pd.Index[str]"
    genres: "pd.Index[str]"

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
        return Axis(kind, ids[order], blank, blank), positions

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
            ~((self.titles == "") & self.labels.str.isdigit()), f"{self.kind.title()} " + self.labels
        )

    def position(self, id: object) -> int:
        text = unicodedata.normalize("NFC", str(id))
        if text not in self.ids:
            raise InputError(f"There is no {self.kind} '{id}'. Ids here look like: {', '.join(self.ids[:3])}.")
        return int(self.ids.get_loc(text))  # type: ignore[arg-type]

    def described(self, details: pd.DataFrame) -> "Axis":
        """With the `title` and `genres` columns of a frame whose index holds distinct ids."""
        known = details.reindex(index=self.ids, columns=["title", "genres"]).astype("str").fillna("")
        return replace(self, titles=pd.Index(known["title"]), genres=pd.Index(known["genres"]))

    def take(self, positions: Ints) -> "Axis":
        return Axis(self.kind, self.ids[positions], self.titles[positions], self.genres[positions])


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
    return np.asarray(pc.sort_indices(by, [("number", "ascending"), ("text", "ascending")]), np.int64)


@dataclass(frozen=True, eq=False)
class Dataset:
    """One rating per (user, item). Implicit data holds ones.

    `times` are seconds since 1970 in the order of `by_user`, NaN where unknown.
    """

    users: Axis
    items: Axis
    by_user: Rows
    times: Floats | None
    scale: tuple[float, float]
    implicit: bool

    @staticmethod
    def from_columns(
        users: ArrayLike, items: ArrayLike, ratings: ArrayLike | None = None, times: ArrayLike | None = None
    ) -> "Dataset":
        """From clean columns of one length. Ids may be categorical; without ratings the data is implicit."""
        user_axis, rows = Axis.encode("user", users)
        item_axis, columns = Axis.encode("item", items)
        return Dataset.from_positions(user_axis, item_axis, rows, columns, ratings, times)

    @staticmethod
    def from_positions(
        users: Axis,
        items: Axis,
        rows: Ints,
        columns: Ints,
        ratings: ArrayLike | None,
        times: ArrayLike | None,
    ) -> "Dataset":
        if len(rows) == 0:
            raise InputError("The data has no ratings.")
        seconds = None if times is None else np.asarray(times, np.float64)
        order = latest_of_each_pair(rows, columns, seconds, len(users), len(items))
        # The sum turns -0.0 into 0.0, for the digest's sake.
        values = None if ratings is None else gathered(np.asarray(ratings, np.float64), order.entries) + 0.0
        return Dataset.in_order(
            users, items, order, values, None if seconds is None else gathered(seconds, order.entries)
        )

    @staticmethod
    def in_order(users: Axis, items: Axis, order: Ordering, ratings: Floats | None, times: Floats | None) -> "Dataset":
        """From ratings and times that are in `order` already."""
        values = np.ones(len(order.entries)) if ratings is None else ratings
        scale = float(values.min()), float(values.max())
        check_ratings(np.array(scale))
        by_user = Rows.of(order.starts, order.columns, values, len(items))
        return Dataset(users, items, by_user, None if times is None else frozen(times), scale, implicit=ratings is None)

    def __len__(self) -> int:
        return len(self.by_user.values)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} ratings, {len(self.users):,} users, {len(self.items):,} items>"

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
        texts = (part for axis in (self.users, self.items) for part in (axis.ids, axis.titles, axis.genres))
        return len(self) * (2 * 12 + 8 * (self.times is not None)) + 2 * sum(part.nbytes for part in texts)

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
        rest = self.digest, self.items.titles.tolist(), self.items.genres.tolist(), self.scale, self.implicit
        key = hashlib.sha256(repr(rest).encode())
        key.update(b"" if self.times is None else self.times.data)
        return key.hexdigest()

    def where(self, keep: Bools) -> "Dataset":
        """Only the ratings that `keep` marks, in the order of `by_user`, on the same axes and scale."""
        times = None if self.times is None else frozen(self.times[keep])
        return replace(self, by_user=self.by_user.where(keep), times=times)

    def with_item_details(self, details: pd.DataFrame) -> "Dataset":
        return replace(self, items=self.items.described(details))

    def to_frame(self) -> pd.DataFrame:
        rows = self.by_user
        frame = pd.DataFrame({"user": self.users.ids[rows.owners], "item": self.items.ids[rows.columns]})
        return frame if self.implicit else frame.assign(rating=rows.values)


def check_ratings(values: Floats) -> None:
    """Scores are float32, which must hold sums of ratings."""
    if not -1e15 <= values.min(initial=0) <= values.max(initial=0) <= 1e15:
        raise InputError("Ratings must be numbers between -1e15 and 1e15. Check which column holds them.")
