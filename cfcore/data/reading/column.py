"""One column of a table, and a sample of it with the facts that planning goes by."""

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.limits import check_memory
from cfcore.data.reading.names import is_named
from cfcore.data.reading.parsing import (
    USUAL_MARKERS,
    is_blank,
    parse_numbers,
    seconds_of_dates,
    seconds_of_numbers,
    shared_utc_offset,
)
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.threads import in_blocks
from cfcore.text import without_apostrophes

_RUNS, _RUN_LENGTH = 20, 500
# A column is of a kind if this share of its filled cells is, which leaves room for broken rows.
MOST = 0.7
NO = "(?i:no)|N"
# From 1985 to 2040: seconds and milliseconds since 1970, and days as in 20240301.
_EPOCHS = (470e6, 2200e6), (470e9, 2200e9), (19_850_000, 20_400_000)
_CLOCK = r"(?i)(오[전후] *)?([01]?\d|2[0-3]):[0-5]\d(:\d\d(\.\d+)?)? *([ap]m)?"
_DATE = (
    r"(?i)(\d{4}\s*[-/.년]\s*\d{1,2}\s*[-/.월]\s*\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}"
    r"|\d{1,2}[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9}\.? \d{1,2}, \d{4})([ T.,일].*)?"
)


@dataclass(eq=False)
class Column:
    """One column of a table, whose facts are worked out on its distinct values, which are few.

    Attributes:
        cells: A chunked Arrow array of text, numbers or times. Text is null where a row ended
            early.
        name: The name that the header gives it, or "".
        label: A name to show and to choose it by, which no other column of its table has.
    """

    cells: Any
    name: str = ""
    label: str = ""

    @staticmethod
    def of(cells: Iterable[str | None], name: str = "") -> "Column":
        """Return a column of the given texts."""
        return Column(pa.chunked_array([pa.array(list(cells), pa.string())]), name)

    @staticmethod
    def stacked(columns: Sequence["Column"]) -> "Column":
        """Return columns one below the other, named as the first. Mixed types become text."""
        is_mixed = len({column.cells.type for column in columns}) > 1
        parts = [as_text(column.cells) if is_mixed else column.cells for column in columns]
        cells = pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
        return Column(cells, columns[0].name, columns[0].label)

    @staticmethod
    def joined(columns: Sequence["Column"], between: str) -> "Column":
        """Return a column in which each row's cells are joined into one text by `between`."""
        cells = pc.binary_join_element_wise(
            *(as_text(each.cells) for each in columns), between, null_handling="skip"
        )
        return Column(cells, columns[0].name, columns[0].label)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Ints) -> "Column":
        """Return a column of only the given rows, in that order."""
        return Column(self.cells.take(rows) if len(rows) else self.cells[:0], self.name, self.label)

    def is_named(self, *kinds: str) -> bool:
        """Return whether the column's name fits any of the kinds, such as "user" or "rating"."""
        return is_named(self.name, *kinds)

    @cached_property
    def _encoded(self) -> tuple[Ints, Any]:
        """Each row's index among the distinct values, and those values. Text is tidied first."""
        is_text = self.cells.type == pa.string()
        cells = self.cells.fill_null("") if is_text else self.cells
        size = max(
            2**16, len(self) // 4 + 1 if is_text else len(self)
        )  # Text is slow to hash, so cores share it.
        blocks = in_blocks(
            lambda a, b: cells[a:b].dictionary_encode("encode").combine_chunks(),
            len(self) or 1,
            size,
        )
        check_memory(
            "so many different values", 130 * sum(len(block.dictionary) for block in blocks)
        )  # A hash table.
        encoded = pa.concat_arrays(blocks)
        check_memory(
            "so many different values",
            180 * len(encoded.dictionary) + 6 * encoded.dictionary.nbytes,
        )
        if not is_text:
            return encoded.indices.to_numpy(), encoded.dictionary
        tidied = _tidied(encoded.dictionary).dictionary_encode()
        return tidied.indices.take(encoded.indices).to_numpy(), tidied.dictionary

    @property
    def codes(self) -> Ints:
        """For each row, the index of the distinct value that it holds."""
        return self._encoded[0]

    @property
    def distinct(self) -> int:
        """The number of distinct values."""
        return len(self._encoded[1])

    @cached_property
    def texts(self) -> "pd.Series[str]":
        """The distinct values as text, without padding.

        `counts`, `blank`, `numbers` and `ids` are in the same order.
        """
        return pd.Series(as_text(self._encoded[1]), dtype="str")

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that have each distinct value."""
        return np.bincount(self.codes, minlength=self.distinct)

    @cached_property
    def blank(self) -> Bools:
        """Whether each distinct value is empty or stands for no value, as "n/a" does."""
        return (
            is_blank(self.texts)
            if self.cells.type == pa.string()
            else np.asarray(self._encoded[1].is_null())
        )

    @cached_property
    def numbers(self) -> Floats:
        """Each distinct value as a number, or NaN if it is no finite number."""
        numbers = (
            np.asarray(self._encoded[1])
            if self.cells.type == pa.float64()
            else parse_numbers(self.texts)
        )
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def ids(self) -> "pd.Series[str]":
        """The distinct values as ids, with the changes undone that saving a file makes.

        The apostrophe that protects a formula in CSV is dropped, and 17.0 becomes 17 if the whole
        column was saved as floats.
        """
        are_floats = self.like(
            r"-?[0-9]+\.0+|[0-9]\.[0-9]{18}e\+0[0-9]"
        )  # The second is numpy.savetxt's way.
        if (
            not are_floats.any()
            or not (are_floats | self.blank).all()
            or (self.numbers % 1 > 0).any()
        ):
            return without_apostrophes(self.texts)
        mended = self.texts.str.replace(r"\.0+$", "", regex=True)
        mended = mended.mask(
            self.like(".*e.*") & are_floats, pd.Series(as_text(pa.array(self.numbers)), dtype="str")
        )
        return mended if mended.is_unique else self.texts

    def seconds(self, order: str | None) -> Floats:
        """Return each row's time in seconds since 1970, or NaN if it cannot be read.

        `order`, such as "day-first", says how to read dates like 01/02/03. Nearly all times differ,
        so the usual forms are converted without first finding the distinct values.
        """
        if pa.types.is_timestamp(self.cells.type):
            return (
                np.asarray(
                    self.cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64()), np.float64
                )
                / 10**6
            )
        if self.cells.type != pa.string():
            return seconds_of_numbers(np.asarray(self.cells, np.float64))
        for kind in pa.int64(), pa.timestamp("us"):
            with suppress(pa.ArrowInvalid):
                self.cells[:100].cast(
                    kind
                )  # Try the first values alone: Arrow takes long to reject a whole column.
                return Column(self.cells.cast(kind)).seconds(order)
        is_numeric = self.share(np.isfinite(self.numbers)) >= MOST
        return (
            seconds_of_numbers(self.numbers) if is_numeric else seconds_of_dates(self.texts, order)
        )[self.codes]

    @property
    def utc_offset(self) -> int:
        """The seconds by which the times are ahead of UTC if all agree, and otherwise 0."""
        if pa.types.is_timestamp(self.cells.type) and self.cells.type.tz:
            on_the_clock = pc.local_timestamp(self.cells)
            offsets = pc.unique(
                pc.seconds_between(self.cells.cast(on_the_clock.type), on_the_clock)
            ).drop_null()
            return int(offsets[0].as_py()) if len(offsets) == 1 else 0
        # Few logs state an offset, so the sample is asked before every distinct time is.
        if not shared_utc_offset(self.sample.texts[~self.sample.blank]):
            return 0
        return shared_utc_offset(self.texts[~self.blank])

    def by_row(self, per_value: "pd.Series[str] | None" = None) -> "pd.Series[str]":
        """Return each row's id, or its entry of `per_value`, which has one per distinct value."""
        return (
            (self.ids if per_value is None else per_value).take(self.codes).reset_index(drop=True)
        )

    def like(self, pattern: str) -> Bools:
        """Return whether each distinct value matches a regular expression in full."""
        return np.array(pc.match_substring_regex(pa.array(self.texts), f"^(?:{pattern})$"))

    def among(self, values: Sequence[str]) -> Bools:
        """Return whether each distinct value is one of `values`, in upper or lower case."""
        wanted = [value.lower() for value in values]
        return np.asarray(self.texts.str.lower().isin(wanted) | self.ids.str.lower().isin(wanted))

    def rows_where(self, marked: Bools) -> Ints:
        """Return the indices of the rows whose distinct value is true in `marked`."""
        return np.flatnonzero(marked[self.codes] if marked.any() else [])

    def rows_with(self, text: str) -> Ints:
        """Return the indices of the rows that hold exactly this text."""
        return self.rows_where(np.asarray(self.texts == text))

    def share(self, marked: Bools) -> float:
        """Return the share of the filled cells whose distinct value is true in `marked`."""
        return float(
            self.counts[marked & ~self.blank].sum() / max(self.counts[~self.blank].sum(), 1)
        )

    def share_like(self, pattern: str) -> float:
        """Return the share of the filled cells that match a regular expression in full."""
        return self.share(self.like(pattern))

    @cached_property
    def sample(self) -> "Sample":
        """A sample of the column's rows, with the facts that planning judges it by."""
        return Sample(self)


class Sample(Column):
    """Runs of rows from all over the column `whole`, with facts about their values.

    Planning judges samples, so that its cost does not grow with the number of rows.
    """

    def __init__(self, whole: Column) -> None:
        firsts = range(0, len(whole) + 1, max(len(whole) // _RUNS, _RUN_LENGTH))
        runs = Column.stacked(
            [Column(whole.cells[first : first + _RUN_LENGTH]) for first in firsts]
        )
        super().__init__(runs.cells, whole.name, whole.label)
        self.whole = whole
        numbers, finite = self.numbers, np.isfinite(self.numbers)
        self.variety = self.distinct / max(len(self), 1)
        self.is_unique = bool((self.counts[~self.like("")] == 1).all())
        self.blank_share = self.counts[self.blank].sum() / max(len(self), 1)
        self.is_empty = self.distinct <= 1 and len(whole.rows_with("")) == len(whole)
        self.is_numeric = self.share(finite) >= MOST
        self.is_whole = bool((numbers % 1 == 0).all())
        self.has_fractions = self.is_numeric and bool((numbers % 1 > 0).any())
        self.has_steps = finite.sum() > 2 or len(self) <= 5
        # Nine in ten of its numbers are at most this far from 0, which leaves room for markers and
        # slips.
        sizes = np.where(np.isin(numbers, USUAL_MARKERS), 0, np.abs(numbers))[finite].repeat(
            self.counts[finite]
        )
        self.reach = (
            float(np.quantile(sizes, 0.9, method="inverted_cdf")) if self.is_numeric else np.inf
        )
        self.is_scale = self.reach <= 10
        self.holds_stars = self.is_scale and not (numbers % 0.5 > 0).any()
        self.holds_ticks, self.holds_answers = (
            self.share_like("[xX✓✔]") == 1,
            self.share_like(f"(?i:yes)|Y|{NO}") == 1,
        )
        self.is_date = not self.is_numeric and self.share_like(_DATE) >= MOST
        self.is_clock = not self.is_numeric and self.share_like(_CLOCK) > 0.99
        self.is_epoch = any(
            self.share((numbers > low) & (numbers < high)) >= MOST for low, high in _EPOCHS
        )
        self.labels_rows = self.variety > 0.5 and self.blank_share * len(self) <= max(
            len(self) / 10, 1
        )
        # Whether it could be one item's column in a wide table, and whether some of its cells are
        # no ratings.
        self.holds_cells = (
            (self.share(finite) >= 0.5 and not self.is_epoch)
            or self.blank.all()
            or self.holds_ticks
        )
        self.has_gaps = bool((self.blank | np.isin(numbers, (0, *USUAL_MARKERS))).any())
        is_long = (
            self.texts.str.len().to_numpy() >= 100
        )  # Such texts, and addresses, are no details to group by.
        self.is_fact = not self.is_empty and self.share(self.like("https?:.*") | is_long) < 0.5
        self.is_words = not (self.is_numeric or self.is_date or self.blank.all())

    def describes(self, owner: "Column", slips: float = 0) -> bool:
        """Return whether each id in `owner` keeps one value in this column, as a user keeps an age.

        A share of `slips` may conflict. Too few repeated ids, or a constant column, give False.
        """
        filled = ~self.blank[self.codes] & ~owner.blank[owner.codes]
        owners = np.count_nonzero(np.bincount(owner.codes[filled]))
        again, conflicts = (
            filled.sum() - owners,
            count_pairs(self.codes[filled], owner.codes[filled]) - owners,
        )
        return bool(self.distinct > 1 and again > 5 and conflicts <= slips * min(owners, again))


def count_pairs(first: Ints, second: Ints) -> int:
    """Return how many distinct pairs two arrays of codes make, taken element by element."""
    return int(
        np.count_nonzero(np.diff(np.sort(first.astype(np.int64) << 32 | second), prepend=-1))
    )


def as_text(cells: Any) -> Any:
    """Convert an Arrow array to text, with whole floats as integers. Text is returned as it is."""
    if pa.types.is_string(cells.type):
        return cells
    text = cells.cast(pa.string())
    if pa.types.is_floating(cells.type):  # Arrow writes 1e+10, which is no way to write an id.
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        text = pc.if_else(is_whole, cells.cast(pa.int64(), safe=False).cast(pa.string()), text)
    return text.fill_null("")


def _tidied(texts: Any) -> Any:
    """Strip Arrow texts and compose their accents, since a Mac may write é as two characters."""
    texts = pc.utf8_trim_whitespace(texts)
    accented = pc.invert(pc.string_is_ascii(texts))
    composed = [
        unicodedata.normalize("NFC", text.strip("\ufeff"))
        for text in texts.filter(accented).to_pylist()
    ]
    return pc.replace_with_mask(texts, accented, pa.array(composed, pa.string()))
