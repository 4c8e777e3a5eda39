"""Working out how the fields of a text are separated and quoted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.formats.header import TOP_ROWS
from cfcore.data.reading.formats.known import BLOCK_START
from cfcore.data.reading.limits import MEGABYTE, check_memory

TOP_BYTES = 8 * MEGABYTE  # This holds the first rows even of the widest table.
PYTHON_CELL_BYTES = 150  # A cell takes this much memory as a Python string in a list.

# In a tie the earlier separator wins: commas are common inside values, and tabs are not.
_SEPARATORS = "\t", "::", ";", "|", ","
_STAND_IN = "\x1f"  # This replaces a separator of several bytes, which the parsers do not take.
_JUDGED_LINES = 2 * TOP_ROWS  # At least half of these belong to the table.
# A separator that fits worse than this loses to spaces. Lists differ in length, so they fit worse.
_LEAST_FIT = 0.4
_LEAST_FIT_OF_LISTS = 0.1
_QUOTED_FIELD = r'(?<![^\s,;|])"[^"]*"'
_DECIMAL_FIELD = r"(?m)(^|(?<=[|;])) *-?\d+,\d+ *(?=[|;]|$)"  # A field such as 4,5.
_SPACED_WITH_DECIMAL = r"([^\s,]+\s+){2,}(-?\d+,\d+)?[^,]*"  # A line such as "7 12 4,5".
_ENCLOSED = '"[^"]*(?:""[^"]*)*"'  # A field in quotes, in which each quote is doubled.

# Python's default limit of 128 KB would refuse a long review or list.
csv.field_size_limit(2**31 - 1)


class Dialect(NamedTuple):
    """How a text's fields are separated and quoted.

    Attributes:
        separator: What stands between the fields in the file.
        delimiter: The single byte that stands for the separator in the text to parse.
        quoted: Whether double quotes enclose fields.
    """

    separator: str
    delimiter: str
    quoted: bool

    def rows(self, text: bytes) -> Iterator[tuple[list[str], int]]:
        """Parse the text, and return the cells of each row with the line that it ends on."""
        lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", errors="ignore")
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=self.delimiter, quoting=quoting)
        return ((row, reader.line_num) for row in reader)


def separator_of(text: bytes, is_ragged: bool) -> str:
    """Guess the separator: the one that splits most of the first lines, and most evenly.

    `is_ragged` says that the lines are lists, which differ in length.
    """
    lines = _first_lines(text)
    fits = {separator: _fit(separator, lines) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda separator: fits[separator])
    if best in ("|", ";") and fits[","] == fits[best]:
        # The rarer mark stands inside a value, as in a last column of genres.
        top = "\n".join(lines)
        if _count_separating_commas(top) > top.count(best):
            return ","
    # Spaces part the fields where nothing else does, or where the only commas are decimal ones.
    is_spaced = sum(len(line.split()) > 1 for line in lines) > len(lines) / 2
    least_fit = _LEAST_FIT_OF_LISTS if is_ragged else _LEAST_FIT
    are_decimals = best == "," and all(re.fullmatch(_SPACED_WITH_DECIMAL, line) for line in lines)
    if is_spaced and (fits[best] < least_fit or are_decimals):
        return " "
    return best if fits[best] else ","


def _first_lines(text: bytes) -> list[str]:
    """Return a text's first lines that could be rows, with a letter in place of quoted fields."""
    first_lines = text[:TOP_BYTES].lstrip(b"\n").split(b"\n", _JUDGED_LINES)[:_JUDGED_LINES]
    top = b"\n".join(first_lines).decode(errors="ignore")
    lines = re.sub(_QUOTED_FIELD, "q", top).split("\n")
    no_row = re.compile(f"{BLOCK_START}|[#%][ %]")
    return [line for line in lines if line.strip() and not no_row.match(line)] or [""]


def _fit(separator: str, lines: list[str]) -> float:
    """Score a separator from 0 to 1, by how many lines have it, and how many equally often."""
    counts = Counter(line.count(separator) for line in lines if separator in line)
    equal_lines = max(counts.values(), default=0)
    return (counts.total() + equal_lines) / (2 * len(lines))


def _count_separating_commas(text: str) -> int:
    """Count the commas that are neither decimal ones nor followed by a space, as in prose."""
    without_decimals = re.sub(_DECIMAL_FIELD, "", text)
    return len(re.findall(",(?! )", without_decimals))


def as_strict_csv(name: str, text: bytes, separator: str) -> tuple[bytes, Dialect]:
    """Rewrite text so that a strict CSV parser takes it, and return it with its dialect.

    A long separator becomes one byte, runs of separating spaces become one, and stray quotes are
    escaped.
    """
    delimiter = separator
    if len(separator.encode()) > 1:
        delimiter = _STAND_IN
        text = pc.replace_substring(_as_scalar(text), separator, delimiter).as_py()
    if separator == " " and _matches(text, r"(?m)\t|  |^ | $"):
        text = _with_single_spaces(name, text)
    plain = Dialect(separator, delimiter, quoted=False)
    quoted = Dialect(separator, delimiter, quoted=True)
    if b'"' not in text:
        return text, plain
    ends = f"\\x{ord(delimiter):02x}\\n"  # These end a field, as written in a character class.
    field = f'(?:{_ENCLOSED}| *(?:[^ "{ends}][^{ends}]*)?)'
    if _matches(text, f"^{field}(?:[{ends}]{field})*$"):
        return text, quoted
    # Some field starts with a quote that does not enclose it, as in "Weird Al" Yankovic.
    stray_quote = f'(?:^|[{ends}])"[^"]*(?:$|"[^ "{ends}]|" +[^ ])'
    if separator not in (",", ";") and _matches(text, stray_quote):
        return text, plain
    return _with_quotes_escaped(name, text, ends, may_be_padded=separator != " "), quoted


def _as_scalar(text: bytes) -> "pa.Scalar":
    """Return a text as a single Arrow value."""
    return pa.scalar(text, pa.large_binary())


def _matches(text: bytes, pattern: str) -> bool:
    """Return whether a regular expression matches in a text, which Arrow tells in linear time."""
    return bool(pc.match_substring_regex(_as_scalar(text), pattern).as_py())


def _with_single_spaces(name: str, text: bytes) -> bytes:
    """Return a text with one space between its fields, and none at the ends of its lines."""
    match_count = text.count(b" ") + text.count(b"\t") + text.count(b'"')
    check_memory(name, PYTHON_CELL_BYTES * match_count)
    quoted_or_padding = rb'(?m)("[^"\n]*")|(?<![^\n ]) +| +$'
    return re.sub(quoted_or_padding, rb"\1", text.replace(b"\t", b" "))


def _with_quotes_escaped(name: str, text: bytes, ends: str, may_be_padded: bool) -> bytes:
    """Return a text in which each field that starts with a quote is rightly enclosed in quotes.

    `ends` are the characters that end a field, and `may_be_padded` allows spaces around one.
    """
    check_memory(name, PYTHON_CELL_BYTES * text.count(b'"'))
    pad = " *" if may_be_padded else ""
    enclosed_field = f"(?P<enclosed>{_ENCLOSED}){pad}(?![^{ends}])"
    stray_field = f'(?P<stray>"[^{ends}]*)'
    pattern = f"(?<![^{ends}]){pad}(?:{enclosed_field}|{stray_field})"

    def enclosed(field: re.Match[bytes]) -> bytes:
        """Return a matched field in quotes, without its padding."""
        return field["enclosed"] or b'"' + field["stray"].replace(b'"', b'""') + b'"'

    return re.sub(pattern.encode(), enclosed, text)
