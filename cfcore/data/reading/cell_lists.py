"""Recognizing columns whose cells list several values, and giving each value a row of its own.

A list is an array of Parquet, a DataFrame or JSON, text in brackets such as `[1, 2]`, or text with
a separator such as `Up|Heat`.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.cells import TEXT_LISTS, as_text, lengths_of, lists_like
from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.limits import check_memory, check_shape
from cfcore.data.reading.table import Table
from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints, starts_of

# In a tie the earlier separator wins, since titles hold spaces and commas more often than bars.
_SEPARATORS = "|", "\n", ";", ",", "、", "/", "+", " "
# A separator that fewer of the cells have than this is taken for a part of some title.
_SEPARATED_SHARE = 0.2
_NEARLY_ALL = 0.9  # The rest leaves room for broken rows.
# In true lists, at least this share of the entries also occur at another position in another list.
_MOVING_SHARE = 0.25
_JUDGED_ENTRIES = 50_000  # So many are ample evidence, however long the lists are.

# A list of lists, tuples or objects is no list of values. Braces hold Python's sets and SQL's
# arrays, but also a single UUID, which has neither quotes nor commas.
_BRACKETED = r"""(?s)\[\s*([^\s\[({].*)?\]|\{(\d*|[^{}:]*[,'"][^{}:]*)\}"""
_QUOTED = r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\""""
# NumPy 2 writes the members of a Python list as np.int64(7) and np.str_('a').
_NUMPY_SCALAR = r"""\bnp\.\w+\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^()]*)\)"""
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\[\\'"nrt]""")
_CODE = r"\S*\d\S*"
_SPACED_CODES = rf"{_CODE}(\s+{_CODE})*"
_END_OF_ENTRY = "\x1f"  # No id holds this control character.


def holds_arrays(column: Column) -> bool:
    """Return whether a column's file stores arrays in it, or nearly all cells are in brackets."""
    if column.arrays is not None:
        return True
    return _sample_of(column).share_like(_BRACKETED) >= _NEARLY_ALL


def may_hold_lists(column: Column) -> bool:
    """Return whether many cells look like several ids with a separator between them."""
    return separator_of_ids(column) is not None


def lists_codes(column: Column) -> bool:
    """Return whether a column's cells list codes such as P17, which are no parts of a title."""
    separator = separator_of_ids(column)
    if separator is None:
        return False
    entries = _places_of_entries(separator, _sample_of(column))["entry"]
    return bool(entries.str.fullmatch(_CODE).mean() >= _NEARLY_ALL)


def separator_of_ids(column: Column) -> str | None:
    """Return the separator that parts many cells of a column into several ids, or None.

    Ids come again in other cells and at other places. The parts of "Matrix, The" or of
    "Shirt | Blue | XL" keep their place.
    """
    sample = _sample_of(column)
    if not sample.is_words:
        return None
    shares = {each: _moving_share(each, sample) for each in _usual_separators(sample)}
    fitting = [each for each, share in shares.items() if share >= _MOVING_SHARE]
    # Spaces also stand around the other separators, so they count only by themselves.
    marks = [each for each in fitting if each != " "]
    return max(marks or fitting, key=lambda each: shares[each], default=None)


def exploded(table: Table, column: Column) -> Table:
    """Return a table with a row for each entry of the lists in one of its columns.

    Other columns whose lists have the same lengths in every row, such as ratings or times, are
    taken apart too. An empty list leaves one blank entry, so that the report has every row.
    """
    if isinstance(column, Sample):
        column = column.whole
    separator = None if holds_arrays(column) else _separator_to_split_at(column.sample)
    lists = _lists_in(column, separator)
    lengths = lengths_of(lists)
    row_counts = np.maximum(lengths, 1)
    check_shape(table.name, int(row_counts.sum()), len(table.columns))
    rows = np.repeat(np.arange(len(table)), row_counts)
    columns = []
    for each in table.columns:
        own_lists = lists if each is column else _lists_alongside(each, lengths, separator)
        if own_lists is None:
            columns.append(take_if_it_fits(each, rows, table.name))
        else:
            columns.append(Column(_entries_of(own_lists), each.name, each.label))
    return table.take(rows, columns)


def _sample_of(column: Column) -> Sample:
    """Return a column's sample, or the column itself if it is one."""
    return column if isinstance(column, Sample) else column.sample


def _share_with(separator: str, sample: Sample) -> float:
    """Return the share of a sample's filled cells that hold a separator."""
    return sample.share(sample.texts.str.contains(separator, regex=False).to_numpy())


def _usual_separators(sample: Sample) -> list[str]:
    """Return the separators that many of a sample's cells hold."""
    return [each for each in _SEPARATORS if _share_with(each, sample) >= _SEPARATED_SHARE]


def _separator_to_split_at(sample: Sample) -> str:
    """Return the separator of a column that is known to hold lists, even if few are long."""
    if separator := separator_of_ids(sample):
        return separator
    usual = _usual_separators(sample)
    # Many titles have spaces, so those lose to any other mark unless they stand between codes.
    if usual == [" "] and sample.share_like(_SPACED_CODES) < _NEARLY_ALL:
        usual = []
    present = [each for each in _SEPARATORS if _share_with(each, sample) > 0]
    return (usual or present or _SEPARATORS)[0]


def _moving_share(separator: str, sample: Sample) -> float:
    """Split cells at a separator, and return the share of entries that occur at several positions.

    "Heat" moves between `Up|Heat` and `Heat|Jaws`. "XL" is always last in `Shirt|Blue|XL`.
    """
    places = _places_of_entries(separator, sample)
    # The words of titles move about too, so only codes count as ids between spaces.
    if separator == " " and places["entry"].str.contains(r"\d").mean() < _NEARLY_ALL:
        return 0
    place_counts = places.groupby("entry")[["from start", "from end"]].transform("nunique")
    return float((place_counts > 1).all(axis="columns").mean())


def _places_of_entries(separator: str, sample: Sample) -> pd.DataFrame:
    """Split a sample's cells at a separator, and return a row for each of the first pieces.

    A row has the piece as `entry`, and its place in its cell `from start` and `from end`.
    """
    lists = _split_at(separator, pa.array(sample.texts[~sample.blank], pa.string()))
    lengths = lengths_of(lists)
    list_indices = np.asarray(pc.list_parent_indices(lists)[:_JUDGED_ENTRIES])
    entries = pc.utf8_trim_whitespace(pc.list_flatten(lists)[:_JUDGED_ENTRIES])
    from_start = np.arange(len(list_indices)) - starts_of(lengths)[list_indices]
    return pd.DataFrame(
        {
            "entry": pd.Series(entries, dtype="str"),
            "from start": from_start,
            "from end": lengths[list_indices] - from_start,
        }
    )


def _lists_alongside(column: Column, lengths: Ints, separator: str | None) -> Any:
    """Return a column's lists if they have the given length in every row, and otherwise None."""
    if holds_arrays(column):
        lists = _lists_in(column, None)
    elif separator and _share_with(separator, column.sample) > 0:
        lists = _lists_in(column, separator)
    else:
        return None
    return lists if np.array_equal(lengths_of(lists), lengths) else None


def _lists_in(column: Column, separator: str | None) -> Any:
    """Return a column's cells as chunked Arrow lists.

    They are split at the `separator`. With None, they are stored arrays or text in brackets.
    """
    if column.arrays is not None and column.arrays.null_count == 0:
        return column.arrays
    texts = pc.utf8_trim_whitespace(as_text(column.cells).fill_null(""))
    if separator:
        return _split_at(separator, texts)
    if column.arrays is None:
        return _parsed_arrays(texts, column.label)
    other_texts = pc.if_else(column.arrays.is_null(), texts, "")
    return pc.coalesce(column.arrays, _parsed_arrays(other_texts, column.label))


def _split_at(separator: str, texts: Any) -> Any:
    """Split Arrow texts into lists. An empty text gives a null list."""
    texts = pc.utf8_trim(texts, f"{separator} ")
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    if separator == " ":
        return pc.utf8_split_whitespace(texts)
    return pc.split_pattern(texts, separator)


def _parsed_arrays(texts: Any, label: str) -> Any:
    """Parse chunked Arrow texts that are arrays as Python, JSON or NumPy writes them.

    A text without brackets is a list of one. `label` names the column in an error.
    """
    is_array = pc.match_substring_regex(texts, f"^(?:{_BRACKETED})$")
    insides = pc.if_else(is_array, pc.utf8_slice_codeunits(texts, 1, -1), "")
    insides = pc.utf8_trim_whitespace(insides)
    if _occurs(r"\bnp\.", insides):
        insides = pc.replace_substring_regex(insides, _NUMPY_SCALAR, r"\1")
    has_quotes = _occurs("['\"]", insides)
    unquoted = pc.replace_substring_regex(insides, _QUOTED, "q") if has_quotes else insides
    if _occurs(r"[\s,]\.\.\.[\s,]", unquoted):
        raise InputError(
            f"Some lists in the column '{label}' were cut short with '...' when they were saved. "
            "Save them in full, as Parquet does."
        )
    separator = "," if _occurs(",", unquoted) else " "
    split = _split_quoted if has_quotes else _split_at
    lists = split(separator, insides)
    single_values = _split_at(_END_OF_ENTRY, pc.if_else(is_array, "", texts))
    return pc.coalesce(lists, single_values)


def _occurs(pattern: str, texts: Any) -> bool:
    """Return whether a regular expression matches anywhere in any of some Arrow texts."""
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _split_quoted(separator: str, texts: Any) -> Any:
    """Split chunked Arrow texts at the separators outside quotes, and take the quotes off."""
    bare = r"([^,]+)" if separator == "," else r"(\S+)"
    entry = rf"\s*(?:{_QUOTED}|{bare})\s*,?"
    marked = pc.replace_substring_regex(texts, entry, rf"\1\2\3{_END_OF_ENTRY}")
    marked = pc.if_else(pc.equal(marked, ""), None, pc.utf8_slice_codeunits(marked, 0, -1))
    lists = pc.split_pattern(marked, _END_OF_ENTRY)
    chunks = [lists_like(chunk, _unescaped(chunk.flatten())) for chunk in lists.chunks]
    return pa.chunked_array(chunks, TEXT_LISTS)


def _unescaped(entries: Any) -> Any:
    """Replace the backslash escapes of Python and JSON in Arrow texts by what they stand for."""

    def character(escape: re.Match[str]) -> str:
        """Decode one escape. JSON writes a rare character as a pair of UTF-16 surrogates."""
        decoded = escape[0].encode().decode("unicode_escape")
        return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    has_escapes = pc.match_substring(entries, "\\")
    texts = [_ESCAPE.sub(character, text) for text in entries.filter(has_escapes).to_pylist()]
    return pc.replace_with_mask(entries, has_escapes, pa.array(texts, pa.string()))


def _entries_of(lists: Any) -> Any:
    """Return the entries of chunked Arrow lists in order, with a blank for each empty list."""
    is_empty = pa.array(lengths_of(lists) == 0)
    filled = pc.if_else(is_empty, pa.scalar([""], TEXT_LISTS), lists)
    return pc.list_flatten(filled)


def take_if_it_fits(column: Column, rows: Ints, name: str) -> Column:
    """Return the given rows of a column of the file `name`, if so many copies fit in memory."""
    stored = column.cells.nbytes
    if column.arrays is not None:
        stored += column.arrays.nbytes
    check_memory(name, stored * len(rows) / max(len(column), 1))
    return column.take(rows)
