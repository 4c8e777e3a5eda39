"""Writing tables as CSV, in which a spreadsheet finds no formulas.

Arrow's functions format whole columns at once. Its own CSV writer is not used, because that puts
every id in quotes, which tools such as `cut` and `awk` do not take off.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.runtime.threads import in_blocks
from cfcore.text import with_apostrophes

_TEXT = pa.large_string()
_LINE_END = "\r\n"
_ROWS_IN_A_BLOCK = 16_384  # The text of so many rows fits the processor's cache.
_NEEDS_QUOTES = '[,"\r\n]'


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Return a frame as CSV, with an apostrophe before each cell that would be a formula.

    The frame needs at least two columns. With one, an empty cell would be a blank line, which
    readers skip.
    """
    columns = [_writable(column) for _, column in frame.items()]

    def write_block(first: int, last: int) -> str:
        return _lines([column[first:last] for column in columns])

    blocks = in_blocks(write_block, len(frame), _ROWS_IN_A_BLOCK, "Writing CSV")
    if header:
        headings = _writable_text(pd.Series(frame.columns, dtype="str").fillna(""))
        blocks.insert(0, ",".join(headings.to_pylist()) + _LINE_END)
    return "".join(blocks)


def csv_chunks(frames: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Return one CSV file in pieces, one for each frame. Only the first piece has the header."""
    return (to_csv(frame, header=index == 0) for index, frame in enumerate(frames))


def _lines(columns: Sequence[pa.Array]) -> str:
    """Return the lines of CSV for some `_writable` columns. A missing value is an empty cell."""
    cells = [column.cast(_TEXT) for column in columns]
    lines = pc.binary_join_element_wise(*cells, pa.scalar(",", _TEXT), null_handling="replace")
    one_list = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    text = pc.binary_join(one_list, pa.scalar(_LINE_END, _TEXT))[0]
    return str(text.as_py()) + _LINE_END


def _writable(column: "pd.Series[Any]") -> pa.Array:
    """Convert a column to an Arrow array. Casting that to text gives the cells of the file."""
    if column.dtype.kind in "iuf":
        return _as_array(column)
    if column.dtype.kind == "M":
        return _writable_times(column)
    return _writable_text(column)


def _writable_times(times: "pd.Series[pd.Timestamp]") -> pa.Array:
    """Return times without the fraction of a second, or the time of day, if that is 0 in all."""
    known = times.dropna()
    if times.dt.tz is None and known.eq(known.dt.normalize()).all():
        return _as_array(times).cast(pa.date32())
    if not (known.dt.microsecond.any() or known.dt.nanosecond.any()):
        return _as_array(times.dt.as_unit("s"))
    return _as_array(times)


def _writable_text(column: "pd.Series[Any]") -> pa.Array:
    """Return values as text that is no formula, in quotes where CSV needs them."""
    # Ids and titles repeat, so each distinct one is looked at only once.
    codes, distinct = column.astype("str").factorize()
    texts = with_apostrophes(pd.Series(distinct))
    quoted = '"' + texts.str.replace('"', '""') + '"'
    texts = texts.mask(texts.str.contains(_NEEDS_QUOTES), quoted)
    return pa.DictionaryArray.from_arrays(codes, _as_array(texts), mask=codes < 0)


def _as_array(column: "pd.Series[Any]") -> pa.Array:
    """Return a column as an array of Arrow's that is in one piece, with null for NaN."""
    values = pa.array(column)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
