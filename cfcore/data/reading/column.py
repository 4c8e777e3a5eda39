"""A column of text. Questions about it are answered on its distinct values, which are few."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.arrays import Bools, Floats, Ints
from cfcore.data.reading.numbers import is_blank, parse_numbers
from cfcore.work import in_blocks

# A column is of a kind if this share of its filled cells is, which leaves room for broken rows.
MOST = 0.7
_BLOCK = 2**16
_EPOCHS = (470_000_000, 2_200_000_000), (470_000_000_000, 2_200_000_000_000), (19_850_000, 20_400_000)
_DATE = (
    r"(?i)(\d{4}\s*[-/.년]\s*\d{1,2}\s*[-/.월]\s*\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}"
    r"|\d{1,2}[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9}\.? \d{1,2}, \d{4})([ T.,일].*)?"
)


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` is a chunked Arrow array of strings, null where a row ended before this column."""

    cells: Any

    @staticmethod
    def of(cells: Iterable[str | None]) -> "Column":
        return Column(pa.chunked_array([pa.array(list(cells), pa.string())]))

    @staticmethod
    def joined(columns: Iterable["Column"]) -> "Column":
        return Column(pa.chunked_array([part for each in columns for part in each.cells.chunks], pa.string()))

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Ints) -> "Column":
        return Column(self.cells.take(rows) if len(rows) else self.cells[:0])

    @cached_property
    def _encoded(self) -> tuple[Ints, "pd.Series[str]"]:
        if counted := self._encoded_by_counting():
            return counted
        cells = self.cells.fill_null("") if self.cells.null_count else self.cells
        parts = in_blocks(
            lambda a, b: cells[a:b].dictionary_encode().chunks, len(cells), max(_BLOCK, len(cells) // 4 + 1)
        )
        encoded = pa.chunked_array(chain.from_iterable(parts), pa.dictionary(pa.int32(), pa.string())).combine_chunks()
        texts = pd.Series(pc.utf8_trim_whitespace(encoded.dictionary), dtype="str")
        if (accented := ~texts.str.isascii()).any():
            texts[accented] = texts[accented].str.strip("\ufeff").str.normalize("NFC")
        codes = encoded.indices.to_numpy()
        if (texts != pd.Series(encoded.dictionary, dtype="str")).any():
            merged, distinct = pd.factorize(texts)
            return merged[codes], pd.Series(distinct, dtype="str")
        return codes, texts

    def _encoded_by_counting(self) -> tuple[Ints, "pd.Series[str]"] | None:
        """The usual ids, small integers, need no hash table, which slows down as it outgrows the cache."""
        integers = self.integers
        # Seen as unsigned, a negative number is too large.
        if integers is None or len(self) < 1000 or integers.view(np.uint64).max() > len(self):
            return None
        counts = np.bincount(integers)
        found = np.flatnonzero(counts)
        texts = pd.Series(pa.array(found).cast(pa.string()), dtype="str")
        if texts.str.len().to_numpy() @ counts[found] != pc.sum(pc.binary_length(self.cells)).as_py():
            return None  # Some are written in a longer way, such as 007.
        return (np.cumsum(counts > 0, dtype=np.int32) - 1).take(integers), texts

    @property
    def codes(self) -> Ints:
        """For each row, which of the `texts` it holds."""
        return self._encoded[0]

    @property
    def texts(self) -> "pd.Series[str]":
        """The distinct values, without padding. `counts`, `blank` and `numbers` are in this order."""
        return self._encoded[1]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def blank(self) -> Bools:
        return is_blank(self.texts)

    @cached_property
    def numbers(self) -> Floats:
        return parse_numbers(self.texts)

    @cached_property
    def ids(self) -> "pd.Series[str]":
        """The `texts`, with 17.0 mended to 17 if the whole column was saved as floats."""
        ids = self.texts
        if self.integers is not None:
            return ids
        if ids.str.fullmatch(r"(-?[0-9]+\.0+)?").all():
            ids = ids.str.replace(r"\.0+$", "", regex=True)
        elif ids.str.fullmatch(r"[0-9]\.[0-9]{18}e\+0[0-9]").all() and (self.numbers % 1 == 0).all():
            ids = pd.Series(self.numbers.astype(np.int64)).astype("str")  # As numpy.savetxt writes.
        return ids if ids is self.texts or ids.is_unique else self.texts

    @cached_property
    def integers(self) -> Ints | None:
        """Each row's value if all are integers. Spares time stamps the search for distinct values."""
        integers = np.empty(len(self), np.int64)

        def convert(first: int, last: int) -> None:
            integers[first:last] = self.cells[first:last].cast(pa.int64())

        if self.cells.null_count:
            return None
        try:
            convert(0, 100)  # A cast that fails is slow, so fail on a few.
            if len(self) > 4 * _BLOCK:
                in_blocks(convert, len(self), _BLOCK)
            else:
                convert(0, len(self))
        except pa.ArrowInvalid:
            return None
        return integers

    @property
    def absent(self) -> Bools:
        """The rows that ended before this column."""
        return np.asarray(self.cells.is_null()) if self.cells.null_count else np.zeros(len(self), np.bool_)

    def rows_with(self, text: str) -> Bools:
        return self.rows_where(np.asarray(self.texts == text))

    def rows_where(self, marked: Bools) -> Bools:
        """The rows whose value is `marked`."""
        return marked[self.codes] if marked.any() else np.zeros(len(self), np.bool_)

    def share(self, marked: Bools) -> float:
        """The share of the filled cells whose value is `marked`."""
        return float(self.counts[marked & ~self.blank].sum() / max(self.counts[~self.blank].sum(), 1))

    def share_like(self, pattern: str) -> float:
        return self.share(self.texts.str.fullmatch(pattern).to_numpy())

    @property
    def is_empty(self) -> bool:
        return self.integers is None and bool((self.texts == "").all())

    @cached_property
    def is_numeric(self) -> bool:
        return self.integers is not None or self.share(~np.isnan(self.numbers)) >= MOST

    @property
    def is_distinct(self) -> bool:
        return bool((self.counts[self.texts.to_numpy() != ""] == 1).all())

    @cached_property
    def is_date(self) -> bool:
        return not self.is_numeric and self.share_like(_DATE) >= MOST

    @cached_property
    def is_epoch(self) -> bool:
        """Whether it holds seconds or milliseconds since 1970, or days as in 20240301, from 1985 to 2040."""
        if not self.is_numeric:
            return False
        numbers = self.numbers[~np.isnan(self.numbers)] if self.integers is None else self.integers
        within = (np.count_nonzero((numbers > low) & (numbers < high)) for low, high in _EPOCHS)
        return any(count >= max(MOST * len(numbers), 1) for count in within)


def count_pairs(first: Column, second: Column) -> int:
    """How many distinct pairs of values two columns hold."""
    pairs = np.sort(first.codes.astype(np.int64) << 32 | second.codes)
    return int(np.count_nonzero(np.diff(pairs))) + 1
