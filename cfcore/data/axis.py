"""The users or the items of a data set, with their ids, titles and other details.

An *id* is what a file calls a user or an item. A *position* is its row or column in the matrix.
"""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints, frozen

Kind = Literal["user", "item"]

_INT64_DIGITS = 18  # Every integer of this many digits fits in 64 bits.
_MOST_DIGITS = 100  # Longer ids are sorted as text, even if they are all digits.
_EXAMPLE_COUNT = 3  # An error's message shows this many ids.


@dataclass(frozen=True, eq=False)
class Axis:
    """The users or the items of a data set, sorted by id.

    Titles, genres and details are "" where they are unknown.

    Attributes:
        kind: Whether these are users or items.
        ids: The id at each position.
        titles: The title at each position.
        genres: The genres at each position, joined as in "Action|Comedy".
        details: A row for each position, and a column of text for anything else that is known,
            such as a country.
    """

    kind: Kind
    ids: "pd.Index[str]"
    titles: "pd.Index[str]"
    genres: "pd.Index[str]"
    details: pd.DataFrame

    @staticmethod
    def encode(kind: Kind, ids: ArrayLike) -> tuple["Axis", Ints]:
        """Return the axis of a column of ids that may repeat, and each entry's position on it."""
        codes, distinct = pd.factorize(pd.Series(ids))
        axis, positions = Axis.of_distinct(kind, distinct.astype("str"))
        return axis, positions[codes]

    @staticmethod
    def of_distinct(kind: Kind, ids: "pd.Index[str]") -> tuple["Axis", Ints]:
        """Return an axis of distinct ids, sorted and without details, and each id's position."""
        order = _id_order(ids)
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        blanks = pd.Index(pa.repeat(pa.scalar("", pa.large_string()), len(ids)), dtype="str")
        no_details = pd.DataFrame(index=pd.RangeIndex(len(ids)))
        axis = Axis(kind, ids[order], titles=blanks, genres=blanks, details=no_details)
        return axis, positions

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def labels(self) -> "pd.Index[str]":
        """The unique text to show for each position: its title, or its id if it has none.

        Labels that would be alike get their ids appended, as in "Emma (1996) [838]".
        """
        labels = self.titles.where(self.titles != "", self.ids)
        while not labels.is_unique:
            is_shared = labels.duplicated(keep=False)
            labels = labels.where(~is_shared, labels + " [" + self.ids + "]")
        return labels

    @cached_property
    def names(self) -> "pd.Index[str]":
        """The labels for use in a sentence or a list, where a bare id 17 becomes "User 17"."""
        is_bare_number = (self.titles == "") & self.labels.str.isdigit()
        return self.labels.where(~is_bare_number, f"{self.kind.title()} " + self.labels)

    @cached_property
    def hashes(self) -> Ints:
        """A hash of each id, to seed random draws that do not depend on the other ids."""
        return frozen(pd.util.hash_array(self.ids.to_numpy(object), categorize=False))

    @property
    def genre_entries(self) -> "pd.Series[str]":
        """The genres one by one, indexed by position. A position appears once for each genre."""
        genres = pd.Series(self.genres).str.split("|").explode().astype("str")
        return genres[genres != ""]

    def positions_of(self, ids: "pd.Index[str]") -> Ints:
        """Return the position of each id, or -1 for an unknown one.

        An id that is not found is tried again without the ".0" that a spreadsheet appends, and
        without the apostrophe that our own exports put in front.
        """
        codes, distinct = pd.factorize(ids)
        exact = self.ids.get_indexer(distinct)
        repaired = self.ids.get_indexer(distinct.str.replace(r"^'|\.0$", "", regex=True))
        return np.asarray(np.where(exact >= 0, exact, repaired)[codes])

    def position(self, id: object) -> int:
        """Return the position of one id, or raise an `InputError` if it is unknown."""
        text = unicodedata.normalize("NFC", str(id))
        if text not in self.ids:
            raise InputError(
                f"There is no {self.kind} '{id}'. Ids here look like: {self.example_ids}."
            )
        return int(cast(int, self.ids.get_loc(text)))

    @property
    def example_ids(self) -> str:
        """The first few ids, joined by commas, to show in a message what ids look like."""
        return ", ".join(self.ids[:_EXAMPLE_COUNT])

    @property
    def description(self) -> pd.DataFrame:
        """A frame of all that is known, indexed by id: the details, `title` and `genres`."""
        return self.details.assign(title=self.titles, genres=self.genres).set_axis(self.ids)

    def described(self, description: pd.DataFrame) -> "Axis":
        """Return the axis with the titles, genres and details of a frame that is indexed by id.

        The frame's values replace known ones. Where it has none, the known ones stay.
        """
        merged = self.description
        additions = description.reindex(self.ids).astype("str").fillna("")
        for name, values in additions.items():
            merged[name] = values.where(values != "", merged.get(name, ""))
        titles = pd.Index(merged.pop("title"))
        genres = pd.Index(merged.pop("genres"))
        return replace(self, titles=titles, genres=genres, details=merged.reset_index(drop=True))

    def take(self, positions: Ints) -> "Axis":
        """Return an axis of only the users or items at `positions`."""
        details = self.details.take(positions).reset_index(drop=True)
        return Axis(
            self.kind, self.ids[positions], self.titles[positions], self.genres[positions], details
        )


def _id_order(ids: "pd.Index[str]") -> Ints:
    """Return the indices that sort ids: as numbers if all are integers, and otherwise as text.

    Ids of equal value, such as 007 and 7, are in the order of their text.
    """
    texts = pa.array(ids)
    longest = pc.max(pc.binary_length(texts)).as_py()
    are_integers = pc.all(pc.match_substring_regex(texts, r"^[+-]?[0-9]+$")).as_py()
    if not are_integers or longest > _MOST_DIGITS:
        return np.asarray(pc.sort_indices(texts), np.int64)
    if longest > _INT64_DIGITS:
        keys = [(int(text), text) for text in ids]
        return np.array(sorted(range(len(ids)), key=keys.__getitem__))
    numbers = pc.ascii_ltrim(texts, "+").cast(pa.int64())
    table = pa.table({"number": numbers, "text": texts})
    order = pc.sort_indices(table, [("number", "ascending"), ("text", "ascending")])
    return np.asarray(order, np.int64)
