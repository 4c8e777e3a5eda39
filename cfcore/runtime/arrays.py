"""Array types, and the sparse rows that every kernel reads."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

from cfcore.runtime.threads import in_blocks

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])

_PIECE = 2**17  # Elements that fit the processor's cache.


def frozen(array: Array) -> Array:
    """Make an array read-only, so that browser tabs can share it."""
    array.setflags(write=False)
    return array


def starts_of(lengths: ArrayLike) -> Ints:
    """Where runs of these lengths start when laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def in_pieces(count: int, dtype: DTypeLike, piece: Callable[[slice], ArrayLike]) -> NDArray[Any]:
    """An array worked out piece by piece on all cores, with no long arrays in between."""
    # Arrow's allocator reuses what the parser has freed, where numpy's asks the system for new pages each time.
    whole = np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)

    def fill(first: int, last: int) -> None:
        whole[first:last] = piece(slice(first, last))

    in_blocks(fill, count, _PIECE)
    return whole


def gathered(values: NDArray[Any], places: Ints, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`values[places]`, on all cores."""
    return in_pieces(len(places), dtype or values.dtype, lambda span: values.take(places[span]))


class Rows(NamedTuple):
    """Compressed sparse rows in which a stored zero is a value like any other.

    Build them with `Rows.of`: one set of dtypes means one compilation of each kernel, and unsigned
    positions spare numba its check for negative indices.
    """

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @staticmethod
    def of(starts: ArrayLike, columns: ArrayLike, values: ArrayLike, width: int) -> "Rows":
        return Rows(
            frozen(np.ascontiguousarray(starts, np.uint32).view()),
            frozen(np.ascontiguousarray(columns, np.uint32).view()),
            frozen(np.ascontiguousarray(values, np.float64).view()),
            int(width),
        )

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts).astype(np.int64)

    @property
    def row_indices(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.uint32), self.lengths)

    def row(self, position: int) -> tuple[Ints, Floats]:
        span = slice(self.starts[position], self.starts[position + 1])
        return self.columns[span], self.values[span]

    def repeat_per_entry(self, per_row: Floats) -> Floats:
        """Repeat each row's number for all its entries."""
        return np.repeat(per_row, self.lengths)

    def sums(self) -> Floats:
        sums, filled = np.zeros(self.height), self.lengths > 0
        sums[filled] = np.add.reduceat(self.values, self.starts[:-1][filled].astype(np.int64))
        return sums

    def means(self, empty: float) -> Floats:
        return np.where(self.lengths > 0, self.sums() / np.maximum(self.lengths, 1), empty)

    def overlaps(self, columns: Ints) -> Ints:
        """How many of `columns` each row has."""
        return self.with_values(np.isin(self.columns, columns)).sums().astype(int)

    def with_values(self, values: ArrayLike) -> "Rows":
        return Rows.of(self.starts, self.columns, values, self.width)

    def where(self, keep: Bools) -> "Rows":
        """Only the entries that `keep` marks."""
        return Rows.of(
            starts_of(keep)[self.starts], self.columns[keep], self.values[keep], self.width
        )

    def entries_of(self, positions: Ints) -> Ints:
        """Where the entries of the rows at `positions` lie in `columns` and `values`."""
        first = self.starts[positions].astype(np.int64)
        lengths = self.starts[positions + 1] - first
        starts = starts_of(lengths)
        return np.arange(starts[-1]) + np.repeat(first - starts[:-1], lengths)

    def take(self, positions: Ints) -> "Rows":
        """The rows at `positions`, in that order."""
        starts, entries = (
            starts_of(self.starts[positions + 1] - self.starts[positions]),
            self.entries_of(positions),
        )
        return Rows.of(starts, self.columns[entries], self.values[entries], self.width)

    def between(self, first: int, last: int) -> "Rows":
        """The rows from `first` up to `last`, without a copy."""
        span = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return Rows.of(starts, self.columns[span], self.values[span], self.width)

    def transposed(self) -> "Rows":
        flipped = self.to_scipy().tocsc()
        return Rows.of(flipped.indptr, flipped.indices, flipped.data, self.height)

    def to_scipy(self) -> "sparse.csr_array[Any]":
        parts = self.values, self.columns.view(np.int32), self.starts.view(np.int32)
        return sparse.csr_array(parts, shape=(self.height, self.width))
