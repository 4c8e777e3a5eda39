"""Ratings, ready to compute with. An *id* is what a file says; a *position* is a row or a column."""

import hashlib
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfcore.arrays import Bools, Floats, Ints, Rows, frozen, starts_of
from cfcore.errors import InputError
from cfcore.work import in_blocks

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
        distinct = pd.Index(np.asarray(found), dtype="str")
        order = _id_order(distinct)
        blank = pd.Index([""] * len(distinct), dtype="str")
        return Axis(kind, distinct[order], blank, blank), np.argsort(order)[codes]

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
    by_text = ids.argsort()
    if not ids.str.fullmatch(r"[+-]?[0-9]{1,100}").all():
        return by_text
    texts = ids[by_text].str.removeprefix("+")
    if texts.str.len().max() < 19:
        return by_text[texts.astype("int64[pyarrow]").argsort(kind="stable")]
    return by_text[np.argsort(np.array([int(text) for text in texts], object), kind="stable")]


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
        kept = latest_of_each_pair(rows, columns, seconds)
        given = None if ratings is None else np.asarray(ratings, np.float64)
        values, items_rated = np.ones(len(kept)), np.empty(len(kept), np.uint32)
        kept_seconds = np.empty(0 if seconds is None else len(kept))

        def reorder(first: int, last: int) -> None:
            entries = kept[first:last]
            items_rated[first:last] = columns.take(entries)
            if given is not None:
                values[first:last] = given.take(entries) + 0.0  # Turns -0.0 into 0.0, for the digest's sake.
            if seconds is not None:
                kept_seconds[first:last] = seconds.take(entries)

        in_blocks(reorder, len(kept), 2**16)
        check_ratings(values)
        starts = starts_of(np.bincount(rows if len(kept) == len(rows) else rows[kept], minlength=len(users)))
        return Dataset(
            users,
            items,
            Rows.of(starts, items_rated, values, len(items)),
            None if seconds is None else frozen(kept_seconds),
            scale=(float(values.min()), float(values.max())),
            implicit=ratings is None,
        )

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


def latest_of_each_pair(rows: Ints, columns: Ints, times: Floats | None) -> Ints:
    """Which entries to keep, by row and then column: of repeats the latest by time, else the last."""
    pairs = np.multiply(rows, int(columns.max()) + 1, dtype=np.int64)
    pairs += columns
    if (pairs[1:] > pairs[:-1]).all():
        return np.arange(len(pairs))
    place_bits = len(pairs).bit_length()
    if int(pairs.max()).bit_length() + place_bits < 64:
        # Sorting numbers that end in their own place is ten times as fast as an argsort.
        ordered, order = pairs, np.arange(len(pairs))
        ordered <<= place_bits
        ordered |= order
        ordered.sort()
        np.bitwise_and(ordered, (1 << place_bits) - 1, out=order)
        ordered >>= place_bits
    else:
        order = np.argsort(pairs, kind="stable")
        ordered = pairs[order]
    is_last = np.append(ordered[1:] != ordered[:-1], True)
    if times is not None and not is_last.all():
        repeated = np.flatnonzero(~is_last | ~np.roll(is_last, 1))
        entries = order[repeated]
        order[repeated] = entries[np.lexsort((np.nan_to_num(times[entries], nan=-np.inf), ordered[repeated]))]
    return np.asarray(order if is_last.all() else order[is_last])
