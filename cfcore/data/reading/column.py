"""A column of text. Questions about it are answered on its distinct values, which are few."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.numbers import is_blank, parse_numbers
from cfcore.runtime.arrays import Bools, Floats, Ints, counted, frozen, gathered, in_pieces, starts_of
from cfcore.runtime.threads import in_blocks

# A column is of a kind if this share of its filled cells is, which leaves room for broken rows.
MOST = 0.7
NO_ROWS = frozen(np.empty(0, np.intp))
_BLOCK = 2**16
_EPOCHS = (470_000_000, 2_200_000_000), (470_000_000_000, 2_200_000_000_000), (19_850_000, 20_400_000)
_CLOCK = r"(?i)(오[전후] *)?([01]?\d|2[0-3]):[0-5]\d(:\d\d(\.\d+)?)? *([ap]m)?"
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
    def filled(text: str, rows: int) -> "Column":
        return Column(pa.chunked_array([pa.repeat(text, rows)]))

    @staticmethod
    def joined(columns: Iterable["Column"]) -> "Column":
        """One below the other."""
        return Column(pa.chunked_array([part for each in columns for part in each.cells.chunks], pa.string()))

    @staticmethod
    def side_by_side(columns: Iterable["Column"]) -> "Column":
        """Each row's cells, with spaces between."""
        return Column(pc.binary_join_element_wise(*(each.cells for each in columns), " ", null_handling="replace"))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def size(self) -> int:
        """The bytes in all cells."""
        return sum(chunk.view(pa.binary()).total_values_length for chunk in self.cells.chunks)

    def take(self, rows: Ints) -> "Column":
        return Column(self.cells.take(rows) if len(rows) else self.cells[:0])

    @cached_property
    def _encoded(self) -> tuple[Ints, "pd.Series[str]"]:
        if by_counting := self._encoded_by_counting():
            return by_counting
        cells = self.cells.fill_null("") if self.cells.null_count else self.cells
        size = max(_BLOCK, len(cells) // 4 + 1)
        # The chunks of one block share a dictionary. Those of all blocks are then merged into one.
        blocks = in_blocks(lambda first, last: cells[first:last].dictionary_encode().chunks, len(cells), size)
        found = [chunks[0].dictionary for chunks in blocks]
        merged = _tidied(pa.concat_arrays(found or [pa.array([], pa.string())])).dictionary_encode()
        codes = np.empty(len(cells), np.min_scalar_type(len(merged.dictionary)))
        recodings = np.split(merged.indices.to_numpy().astype(codes.dtype), starts_of(list(map(len, found)))[1:])

        def recode(first: int, last: int) -> None:
            recoding, chunks = recodings[first // size], blocks[first // size]
            np.concatenate([recoding.take(chunk.indices) for chunk in chunks], out=codes[first:last])

        in_blocks(recode, len(cells), size)
        return codes, pd.Series(merged.dictionary, dtype="str")

    def _encoded_by_counting(self) -> tuple[Ints, "pd.Series[str]"] | None:
        """The usual ids, small integers, need no hash table, which slows down as it outgrows the cache."""
        integers = self.integers
        if integers is None or len(self) < 1000 or self.extent[0] < 0 or self.extent[1] > len(self):
            return None
        counts = counted(integers, int(self.extent[1]) + 1)
        found = np.flatnonzero(counts)
        texts = pa.array(found).cast(pa.string())
        if np.asarray(pc.binary_length(texts)) @ counts[found] != self.size:
            return None  # Some are written in a longer way, such as 007.
        codes = gathered(np.cumsum(counts > 0) - 1, integers, np.min_scalar_type(len(texts)))
        return codes, pd.Series(texts, dtype="str")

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
        return counted(self.codes, len(self.texts))

    @cached_property
    def blank(self) -> Bools:
        return is_blank(self.texts)

    @property
    def blank_rows(self) -> int:
        return int(self.counts[self.blank].sum())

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

        def cast(kind: str) -> Ints:
            self.cells[:100].cast(kind)  # A cast that fails is slow, so fail on a few.
            return in_pieces(len(self), kind, lambda span: self.cells[span].cast(kind))

        for kind in () if self.cells.null_count else ("int32", "int64"):
            with suppress(pa.ArrowInvalid):
                return cast(kind)
        return None

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest number in a numeric column."""
        numbers = self.numbers if self.integers is None else self.integers
        return float(np.nanmin(numbers)), float(np.nanmax(numbers))

    @property
    def absent(self) -> Ints:
        """The rows that ended before this column."""
        return np.flatnonzero(self.cells.is_null()) if self.cells.null_count else NO_ROWS

    def holds(self, text: str) -> bool:
        return bool((self.texts == text).any())

    def rows_with(self, text: str) -> Ints:
        return self.rows_where(np.asarray(pc.equal(pa.array(self.texts), text)))

    def rows_where(self, marked: Bools) -> Ints:
        """The rows whose value is `marked`."""
        return np.flatnonzero(gathered(marked, self.codes)) if marked.any() else NO_ROWS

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

    @property
    def is_clock(self) -> bool:
        return not self.is_numeric and self.share_like(_CLOCK) > 0.99

    @property
    def has_fractions(self) -> bool:
        """Ids are never numbers like 4.5."""
        return self.integers is None and self.is_numeric and bool((self.numbers % 1 > 0).any())

    @cached_property
    def is_epoch(self) -> bool:
        """Whether it holds seconds or milliseconds since 1970, or days as in 20240301, from 1985 to 2040."""
        if not self.is_numeric or len(self) == 0:
            return False
        if any(low < self.extent[0] and self.extent[1] < high for low, high in _EPOCHS):
            return True
        numbers = self.numbers[~np.isnan(self.numbers)] if self.integers is None else self.integers
        within = (np.count_nonzero((numbers > low) & (numbers < high)) for low, high in _EPOCHS)
        return self.extent[1] > 1e7 and any(count >= MOST * len(numbers) for count in within)


def _tidied(texts: Any) -> Any:
    """Without padding, and with accents composed, since a Mac may write é as two characters."""
    texts = pc.utf8_trim_whitespace(texts)
    accented = pc.invert(pc.string_is_ascii(texts))
    if not accented.true_count:
        return texts
    composed = [unicodedata.normalize("NFC", text.strip("\ufeff")) for text in texts.filter(accented).to_pylist()]
    return pc.replace_with_mask(texts, accented, pa.array(composed, pa.string()))
