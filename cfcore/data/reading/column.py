"""One column of a table, and a sample of it with the facts that planning goes by."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.cells import (
    TEXT_LISTS,
    WHOLE_FLOAT,
    as_text,
    encoded,
    without_zero_decimals,
    zone_offset,
)
from cfcore.data.reading.names import is_named
from cfcore.data.reading.parsing import (
    USUAL_MARKERS,
    is_blank,
    parse_numbers,
    seconds_of_dates,
    seconds_of_numbers,
    shared_utc_offset,
)
from cfcore.data.scales import MOST_STARS
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.text import without_apostrophes

# A column is of a kind if this share of its filled cells is, which leaves room for broken rows.
MOST = 0.7
NO = "(?i:no)|N"  # The pattern of the answer "no".

# A sample has about this many runs of rows. Runs keep the repeats of a sorted column visible.
_RUNS = 20
_RUN_LENGTH = 500
# numpy.savetxt writes 17 as 1.700000000000000000e+01.
_SAVETXT_FLOAT = r"[0-9]\.[0-9]{18}e\+0[0-9]"
# Arrow takes long to reject a whole column, so a conversion is tried on this many cells first.
_TRIAL_CELLS = 100
# From 1985 to 2040: seconds and milliseconds since 1970, and days as in 20240301.
_EPOCHS = (470e6, 2200e6), (470e9, 2200e9), (19_850_000, 20_400_000)
_CLOCK = r"(?i)(오[전후] *)?([01]?\d|2[0-3]):[0-5]\d(:\d\d(\.\d+)?)? *([ap]m)?"
_DATE = (
    r"(?i)(\d{4}\s*[-/.년]\s*\d{1,2}\s*[-/.월]\s*\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}"
    r"|\d{1,2}[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9}\.? \d{1,2}, \d{4})([ T.,일].*)?"
)
_NEARLY_ALL = 0.99  # Only a rare broken row may differ.
_FEW_ROWS = 5  # So few rows show no pattern.
_MAGNITUDE_QUANTILE = 0.9  # The other tenth leaves room for mistyped values.
_UNLABELED_SHARE = 0.1  # A few rows of a wide table, such as totals, may lack their label.
_PROSE_LENGTH = 100  # Texts of this many characters are too long to group by.


@dataclass(eq=False)
class Column:
    """One column of a table, whose facts are worked out on its distinct values, which are few.

    Attributes:
        cells: A chunked Arrow array of text, numbers or times. Text is null where a row ended
            early.
        name: The name that the header gives it, or "".
        label: A name to show and to choose it by, which no other column of its table has.
        arrays: If the file stores arrays in this column, a chunked Arrow array with their exact
            entries as text. It is null in rows that hold no array. In `cells`, the entries are
            joined by "|".
    """

    cells: Any
    name: str = ""
    label: str = ""
    arrays: Any = None

    @staticmethod
    def of(cells: Iterable[str | None], name: str = "") -> "Column":
        """Return a column of the given texts."""
        return Column(pa.chunked_array([pa.array(list(cells), pa.string())]), name)

    @staticmethod
    def of_arrays(arrays: Any, name: str = "") -> "Column":
        """Return a column for a chunked Arrow array whose cells are lists of text."""
        return Column(pc.binary_join(arrays, "|").fill_null(""), name, arrays=arrays)

    @staticmethod
    def stacked(columns: Sequence["Column"]) -> "Column":
        """Return columns one below the other, named as the first. Mixed types become text."""
        parts = [column.cells for column in columns]
        if len({part.type for part in parts}) > 1:
            parts = [as_text(part) for part in parts]
        arrays = None
        if any(column.arrays is not None for column in columns):
            arrays = _chained([column._arrays_or_nulls() for column in columns])
        return Column(_chained(parts), columns[0].name, columns[0].label, arrays)

    @staticmethod
    def joined(columns: Sequence["Column"], between: str) -> "Column":
        """Return a column in which each row's cells are joined into one text by `between`."""
        texts = [as_text(column.cells) for column in columns]
        cells = pc.binary_join_element_wise(*texts, between, null_handling="skip")
        return Column(cells, columns[0].name, columns[0].label)

    def __len__(self) -> int:
        return len(self.cells)

    def _arrays_or_nulls(self) -> Any:
        """Return `arrays`, or a null for each row if the column has none."""
        if self.arrays is None:
            return pa.chunked_array([pa.nulls(len(self), TEXT_LISTS)])
        return self.arrays

    def take(self, rows: Ints) -> "Column":
        """Return a column of only the given rows, in that order."""
        if len(rows) == 0:
            return self.slice(0, 0)
        arrays = None if self.arrays is None else self.arrays.take(rows)
        return Column(self.cells.take(rows), self.name, self.label, arrays)

    def slice(self, start: int, stop: int | None = None) -> "Column":
        """Return a column of the rows from `start` up to `stop`, without copying them."""
        arrays = None if self.arrays is None else self.arrays[start:stop]
        return Column(self.cells[start:stop], self.name, self.label, arrays)

    def is_named(self, *kinds: str) -> bool:
        """Return whether the column's name fits any of the kinds, such as "user" or "rating"."""
        return is_named(self.name, *kinds)

    @cached_property
    def _encoded(self) -> tuple[Ints, Any]:
        """Each row's index among the distinct values, and those values."""
        return encoded(self.cells)

    @property
    def _values(self) -> Any:
        """The distinct values, as an Arrow array of the cells' type."""
        return self._encoded[1]

    @property
    def codes(self) -> Ints:
        """For each row, the index of the distinct value that it holds."""
        return self._encoded[0]

    @property
    def distinct(self) -> int:
        """The number of distinct values."""
        return len(self._values)

    @cached_property
    def texts(self) -> "pd.Series[str]":
        """The distinct values as text, without padding.

        `counts`, `blank`, `numbers` and `ids` are in the same order.
        """
        return pd.Series(as_text(self._values), dtype="str")

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that have each distinct value."""
        return np.bincount(self.codes, minlength=self.distinct)

    @cached_property
    def blank(self) -> Bools:
        """Whether each distinct value is empty or stands for no value, as "n/a" does."""
        if self.cells.type == pa.string():
            return is_blank(self.texts)
        return np.asarray(self._values.is_null())

    @cached_property
    def numbers(self) -> Floats:
        """Each distinct value as a number, or NaN if it is no finite number."""
        if self.cells.type == pa.float64():
            numbers = np.asarray(self._values)
        else:
            numbers = parse_numbers(self.texts)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def ids(self) -> "pd.Series[str]":
        """The distinct values as ids, with the changes undone that saving a file makes.

        The apostrophe that protects a formula in CSV is dropped, and 17.0 becomes 17 if the column
        holds only whole numbers. This only respells values, and never merges two of them.
        """
        are_floats = self.like(f"{WHOLE_FLOAT}|{_SAVETXT_FLOAT}")
        is_all_whole = are_floats.any() and (are_floats | self.blank | self.like(r"\d+")).all()
        if not is_all_whole or (self.numbers % 1 > 0).any():
            return without_apostrophes(self.texts)
        mended = pd.Series(without_zero_decimals(pa.array(self.texts)), dtype="str")
        integers = pd.Series(as_text(pa.array(self.numbers)), dtype="str")
        mended = mended.mask(self.like(_SAVETXT_FLOAT), integers)
        return mended if mended.is_unique else self.texts

    def seconds(self, order: str | None) -> Floats:
        """Return each row's time in seconds since 1970, or NaN if it cannot be read.

        `order`, such as "day-first", says how to read dates like 01/02/03. Nearly all times differ,
        so the usual forms are converted without first finding the distinct values.
        """
        if pa.types.is_timestamp(self.cells.type):
            microseconds = self.cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
            return np.asarray(microseconds, np.float64) / 10**6
        if self.cells.type != pa.string():
            return seconds_of_numbers(np.asarray(self.cells, np.float64))
        for kind in pa.int64(), pa.timestamp("us"):
            with suppress(pa.ArrowInvalid):
                self.cells[:_TRIAL_CELLS].cast(kind)
                return Column(self.cells.cast(kind)).seconds(order)
        if self.share(np.isfinite(self.numbers)) >= MOST:
            return seconds_of_numbers(self.numbers)[self.codes]
        return seconds_of_dates(self.texts, order)[self.codes]

    @property
    def utc_offset(self) -> int:
        """The seconds by which the times are ahead of UTC if all agree, and otherwise 0."""
        if pa.types.is_timestamp(self.cells.type) and self.cells.type.tz:
            return zone_offset(self.cells)
        # Few logs state an offset, so the sample is asked before every distinct time is.
        if not shared_utc_offset(self.sample.texts[~self.sample.blank]):
            return 0
        return shared_utc_offset(self.texts[~self.blank])

    def by_row(self, per_value: "pd.Series[str] | None" = None) -> "pd.Series[str]":
        """Return each row's id, or its entry of `per_value`, which has one per distinct value."""
        if per_value is None:
            per_value = self.ids
        return per_value.take(self.codes).reset_index(drop=True)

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
        filled_count = self.counts[~self.blank].sum()
        marked_count = self.counts[marked & ~self.blank].sum()
        return float(marked_count / max(filled_count, 1))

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
        step = max(len(whole) // _RUNS, _RUN_LENGTH)
        starts = range(0, len(whole) + 1, step)
        runs = Column.stacked([whole.slice(start, start + _RUN_LENGTH) for start in starts])
        super().__init__(runs.cells, whole.name, whole.label, runs.arrays)
        self.whole = whole

    @cached_property
    def distinct_share(self) -> float:
        """The number of distinct values divided by that of rows, which is 1 if none repeats."""
        return self.distinct / max(len(self), 1)

    @cached_property
    def is_unique(self) -> bool:
        """Whether no value repeats, except the empty one."""
        return bool((self.counts[~self.like("")] == 1).all())

    @cached_property
    def blank_share(self) -> float:
        """The share of the rows that have no value."""
        return float(self.counts[self.blank].sum() / max(len(self), 1))

    @cached_property
    def is_empty(self) -> bool:
        """Whether every cell of the whole column is empty."""
        return self.distinct <= 1 and len(self.whole.rows_with("")) == len(self.whole)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of the filled cells are numbers."""
        return self.share(np.isfinite(self.numbers)) >= MOST

    @cached_property
    def is_whole(self) -> bool:
        """Whether every cell is a whole number."""
        return bool((self.numbers % 1 == 0).all())

    @cached_property
    def has_fractions(self) -> bool:
        """Whether the column is numeric, and some of its numbers are not whole."""
        return self.is_numeric and bool((self.numbers % 1 > 0).any())

    @cached_property
    def magnitude(self) -> float:
        """The 90th percentile of the absolute values, or infinity if the column is not numeric.

        Markers for "not rated", such as 99, count as 0.
        """
        if not self.is_numeric:
            return np.inf
        is_number = np.isfinite(self.numbers)
        is_marker = np.isin(self.numbers, USUAL_MARKERS)
        sizes = np.where(is_marker, 0, np.abs(self.numbers))
        sizes_by_row = sizes[is_number].repeat(self.counts[is_number])
        return float(np.quantile(sizes_by_row, _MAGNITUDE_QUANTILE, method="inverted_cdf"))

    @cached_property
    def fits_star_scale(self) -> bool:
        """Whether at least nine in ten numbers are as small as stars, which go up to 10."""
        return self.magnitude <= MOST_STARS

    @cached_property
    def holds_stars(self) -> bool:
        """Whether the numbers are those of a scale with whole or half steps."""
        return self.fits_star_scale and not (self.numbers % 0.5 > 0).any()

    @cached_property
    def holds_ticks(self) -> bool:
        """Whether every filled cell is a cross or a check mark."""
        return self.share_like("[xX✓✔]") == 1

    @cached_property
    def holds_answers(self) -> bool:
        """Whether every filled cell says yes or no."""
        return self.share_like(f"(?i:yes)|Y|{NO}") == 1

    @cached_property
    def is_date(self) -> bool:
        """Whether most of the filled cells are written dates."""
        return not self.is_numeric and self.share_like(_DATE) >= MOST

    @cached_property
    def is_clock(self) -> bool:
        """Whether the filled cells are times of day without a date."""
        return not self.is_numeric and self.share_like(_CLOCK) > _NEARLY_ALL

    @cached_property
    def is_epoch(self) -> bool:
        """Whether most of the filled cells are recent Unix times, or dates such as 20240301."""
        in_ranges = [(self.numbers > low) & (self.numbers < high) for low, high in _EPOCHS]
        return any(self.share(in_range) >= MOST for in_range in in_ranges)

    @cached_property
    def could_be_row_ids(self) -> bool:
        """Whether it could hold a wide table's row ids: few are blank, and most are distinct."""
        allowed_blanks = max(_UNLABELED_SHARE * len(self), 1)
        return self.distinct_share > 0.5 and bool(self.counts[self.blank].sum() <= allowed_blanks)

    @cached_property
    def could_be_item_column(self) -> bool:
        """Whether it could be one item's column in a wide table."""
        is_half_numbers = self.share(np.isfinite(self.numbers)) >= 0.5
        if is_half_numbers and not self.is_epoch:
            return True
        return bool(self.blank.all()) or self.holds_ticks

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some cells are blank, or hold a number that often means "not rated"."""
        return bool((self.blank | np.isin(self.numbers, (0, *USUAL_MARKERS))).any())

    @cached_property
    def is_fact(self) -> bool:
        """Whether it could be a detail to group by, which prose and web addresses are not."""
        is_prose = self.texts.str.len().to_numpy() >= _PROSE_LENGTH
        return not self.is_empty and self.share(is_prose | self.like("https?:.*")) < 0.5

    @cached_property
    def is_words(self) -> bool:
        """Whether it holds text that is neither numbers nor dates."""
        return not (self.is_numeric or self.is_date or self.blank.all())

    def describes(self, owner: Column, slips: float = 0) -> bool:
        """Return whether each id in `owner` keeps one value in this column, as a user keeps an age.

        `slips` is the share of conflicting values to tolerate. The answer is False if too few ids
        repeat to tell, or if the column is constant.
        """
        is_filled = ~self.blank[self.codes] & ~owner.blank[owner.codes]
        owner_codes = owner.codes[is_filled]
        owner_count = int(np.count_nonzero(np.bincount(owner_codes)))
        repeats = len(owner_codes) - owner_count
        if self.distinct <= 1 or repeats <= _FEW_ROWS:
            return False
        conflicts = count_pairs(self.codes[is_filled], owner_codes) - owner_count
        return conflicts <= slips * min(owner_count, repeats)


def count_pairs(first: Ints, second: Ints) -> int:
    """Return how many distinct pairs two arrays of codes make, taken element by element."""
    pairs = np.sort(first.astype(np.int64) << 32 | second)
    return int(np.count_nonzero(np.diff(pairs, prepend=-1)))


def _chained(parts: Sequence[Any]) -> Any:
    """Return chunked Arrow arrays of one type as a single one, without copying them."""
    chunks = [chunk for part in parts for chunk in part.chunks]
    return pa.chunked_array(chunks, parts[0].type)
