"""Writing tables as CSV, in which a spreadsheet finds no formulas.

Arrow's functions format whole columns at once. Its own CSV writer is not used, because that puts
every id in quotes, which tools such as `cut` and `awk` do not take off.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.text import with_apostrophes

_TEXT = pa.large_string()
_NEEDS_QUOTES = '[,"\r\n]'


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Return a frame as CSV, with an apostrophe before each cell that would be a formula."""
    columns = [_cells(column) for _, column in frame.items()]
    lines = pc.binary_join_element_wise(*columns, pa.scalar(",", _TEXT), null_handling="replace")
    if header:
        headings = _joined(_text_cells(pd.Series(frame.columns)), ",")
        lines = pa.concat_arrays([pa.array([headings], _TEXT), lines])
    after_last_line = pa.array([""], _TEXT)
    return _joined(pa.concat_arrays([lines, after_last_line]), "\r\n")


def csv_chunks(frames: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Return one CSV file in pieces, one for each frame. Only the first piece has the header."""
    return (to_csv(frame, header=index == 0) for index, frame in enumerate(frames))


def _joined(texts: pa.Array, separator: str) -> str:
    """Return an array of texts as one text, with a separator between them."""
    one_list = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    return str(pc.binary_join(one_list, pa.scalar(separator, _TEXT))[0].as_py())


def _cells(column: "pd.Series[Any]") -> pa.Array:
    """Return the text of each cell of a column, or null where a value is missing."""
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(_TEXT)
    if column.dtype.kind == "M":
        return _time_cells(column)
    return _text_cells(column)


def _time_cells(times: "pd.Series[pd.Timestamp]") -> pa.Array:
    """Return times in the form of ISO 8601, without a part that is 0 in all of them."""
    known = times.dropna()
    if times.dt.tz is None and known.eq(known.dt.normalize()).all():
        return pa.array(times).cast(pa.date32()).cast(_TEXT)
    if known.eq(known.dt.floor("s")).all():
        times = times.dt.as_unit("s")
    return pa.array(times).cast(_TEXT)


def _text_cells(column: "pd.Series[Any]") -> pa.Array:
    """Return values as text that is no formula, in quotes where CSV needs them."""
    # Ids and titles repeat, so each distinct one is looked at only once.
    codes, distinct = column.astype("str").factorize()
    texts = with_apostrophes(pd.Series(distinct))
    quoted = '"' + texts.str.replace('"', '""') + '"'
    texts = texts.mask(texts.str.contains(_NEEDS_QUOTES), quoted)
    cells = pa.chunked_array(pa.array(texts, _TEXT)).combine_chunks()
    return cells.take(pa.array(codes, mask=codes < 0))
