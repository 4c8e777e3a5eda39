"""Array types, and the sparse rows that every kernel reads."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

from cfcore.runtime.threads import in_blocks

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])

_PIECE_LENGTH = 2**17  # This many elements fit the processor's cache.


def frozen(array: Array) -> Array:
    """Make an array read-only, so that browser tabs can share it, and return it."""
    array.setflags(write=False)
    return array


def starts_of(lengths: ArrayLike) -> Ints:
    """Return where runs of these lengths start when laid end to end, and where the last ends.

    For example, the lengths [2, 0, 3] give [0, 2, 2, 5].
    """
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def indices_of_runs(starts: Ints, lengths: Ints) -> Ints:
    """Return the indices that some runs of an array cover, one run after the other.

    For example, the starts [5, 1] and the lengths [2, 3] give [5, 6, 1, 2, 3].
    """
    result_starts = starts_of(lengths)
    shifts = starts - result_starts[:-1]
    return np.arange(result_starts[-1]) + np.repeat(shifts, lengths)


def are_among(
    texts: "pd.Index[str] | pd.Series[str]", others: "pd.Index[str] | pd.Series[str]"
) -> Bools:
    """Return for each text whether it is one of `others`.

    Pandas' `isin` converts the others one by one in Python, which takes seconds for a catalogue.
    """
    text_type = pa.large_string()
    return np.asarray(pc.is_in(pa.array(texts, text_type), pa.array(others, text_type)), bool)


def in_pieces(count: int, dtype: DTypeLike, piece: Callable[[slice], ArrayLike]) -> NDArray[Any]:
    """Compute a long array piece by piece on all cores, so that its temporaries stay small.

    Args:
        count: The length of the result.
        dtype: The type of its elements.
        piece: A function that is given a slice of the result, and returns the values for it.
    """
    # Arrow's allocator reuses what the parser has freed, whereas numpy's asks the system for new
    # pages each time.
    buffer = pa.allocate_buffer(count * np.dtype(dtype).itemsize)
    result = np.frombuffer(buffer, dtype)

    def fill(first: int, last: int) -> None:
        """Compute the piece from `first` up to `last`, and store it in the result."""
        result[first:last] = piece(slice(first, last))

    in_blocks(fill, count, _PIECE_LENGTH)
    return result


def gathered(values: NDArray[Any], places: Ints, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Return `values[places]`, computed on all cores and converted to `dtype` if one is given."""
    return in_pieces(len(places), dtype or values.dtype, lambda span: values.take(places[span]))


class Rows(NamedTuple):
    """A matrix of compressed sparse rows (CSR), in which a stored zero is a value like any other.

    Build one with `Rows.of`: one set of dtypes means one compilation of each kernel, and unsigned
    positions spare numba its check for negative indices.

    Attributes:
        starts: Row r has the entries from `starts[r]` up to `starts[r + 1]`.
        columns: The column of each entry.
        values: The value of each entry.
        width: The number of columns in the matrix.
    """

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @staticmethod
    def of(starts: ArrayLike, columns: ArrayLike, values: ArrayLike, width: int) -> "Rows":
        """Return read-only rows with the dtypes that kernels expect, copying only if need be."""
        return Rows(
            frozen(np.ascontiguousarray(starts, np.uint32).view()),
            frozen(np.ascontiguousarray(columns, np.uint32).view()),
            frozen(np.ascontiguousarray(values, np.float64).view()),
            int(width),
        )

    @staticmethod
    def stacked(parts: Sequence["Rows"], width: int) -> "Rows":
        """Return one matrix with the rows of all `parts`, which have this width."""
        if not parts:
            return Rows.of([0], [], [], width)
        starts = starts_of(np.concatenate([part.lengths for part in parts]))
        columns = np.concatenate([part.columns for part in parts])
        return Rows.of(starts, columns, np.concatenate([part.values for part in parts]), width)

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        """The number of entries in each row."""
        return np.diff(self.starts).astype(np.int64)

    @property
    def row_indices(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.uint32), self.lengths)

    def row(self, position: int) -> tuple[Ints, Floats]:
        """Return the columns and the values of the entries in one row."""
        span = slice(self.starts[position], self.starts[position + 1])
        return self.columns[span], self.values[span]

    def repeat_per_entry(self, per_row: Floats) -> Floats:
        """Turn an array with a number for each row into one with that number for each entry."""
        return np.repeat(per_row, self.lengths)

    def sums(self) -> Floats:
        """Return the sum of each row's values, which is 0 for a row without entries."""
        sums = np.zeros(self.height)
        # reduceat would give an empty row the first value of the next row.
        has_entries = self.lengths > 0
        starts = self.starts[:-1][has_entries].astype(np.int64)
        sums[has_entries] = np.add.reduceat(self.values, starts)
        return sums

    def means(self, empty: float) -> Floats:
        """Return the mean of each row's stored values, or `empty` for a row without entries."""
        lengths = self.lengths
        return np.where(lengths > 0, self.sums() / np.maximum(lengths, 1), empty)

    def overlaps(self, columns: Ints) -> Ints:
        """Return, for each row, how many of its entries lie in one of the given `columns`."""
        is_shared = np.isin(self.columns, columns)
        return self.with_values(is_shared).sums().astype(int)

    def with_values(self, values: ArrayLike) -> "Rows":
        """Return rows with entries in the same places, which hold `values` instead."""
        return Rows.of(self.starts, self.columns, values, self.width)

    def where(self, keep: Bools) -> "Rows":
        """Return a matrix of the same shape with only the entries for which `keep` is true."""
        # A row starts after as many entries as are kept in the rows before it.
        starts = starts_of(keep)[self.starts]
        return Rows.of(starts, self.columns[keep], self.values[keep], self.width)

    def entries_of(self, positions: Ints) -> Ints:
        """Return the indices into `columns` and `values` of the given rows' entries, row by row."""
        source_starts = self.starts[positions].astype(np.int64)
        lengths = self.starts[positions + 1] - source_starts
        return indices_of_runs(source_starts, lengths)

    def take(self, positions: Ints) -> "Rows":
        """Return a matrix of the rows at `positions`, in that order."""
        lengths = self.starts[positions + 1] - self.starts[positions]
        entries = self.entries_of(positions)
        return Rows.of(starts_of(lengths), self.columns[entries], self.values[entries], self.width)

    def between(self, first: int, last: int) -> "Rows":
        """Return the rows from `first` up to but not including `last`, sharing their entries."""
        span = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return Rows.of(starts, self.columns[span], self.values[span], self.width)

    def transposed(self) -> "Rows":
        """Return the transpose, which has a row for each column of this matrix."""
        by_column = self.to_scipy().tocsc()
        return Rows.of(by_column.indptr, by_column.indices, by_column.data, self.height)

    def times(self, right: "Rows") -> "Rows":
        """Return the product of this matrix and another. A row's columns come in any order."""
        product = self.to_scipy() @ right.to_scipy()
        return Rows.of(product.indptr, product.indices, product.data, right.width)

    def to_scipy(self) -> "sparse.csr_array[Any]":
        """Return the matrix as a SciPy CSR array that shares its memory."""
        columns = self.columns.view(np.int32)
        starts = self.starts.view(np.int32)
        return sparse.csr_array((self.values, columns, starts), shape=(self.height, self.width))
