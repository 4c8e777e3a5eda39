"""How a text parts its fields: the separator, and what its quotes mean."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.encoding import with_newlines

BLOCK_START = r"^[0-9]+:$"
_STAND_IN = "\x1f"  # For separators of several bytes, which the parser does not take.
_DECIMAL = r" *-?\d+,\d+ *"

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = False

    @property
    def delimiter(self) -> str:
        """The one byte that parsers get for the separator."""
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def delimited(self, text: bytes) -> bytes:
        return text if self.delimiter == self.separator else text.replace(self.separator.encode(), _STAND_IN.encode())

    def rows(self, text: str) -> Iterator[tuple[list[str], int]]:
        """Each row, with the line that it ends on."""
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        lines = io.StringIO(text.replace(self.separator, self.delimiter))
        reader = csv.reader(lines, delimiter=self.delimiter, quoting=quoting)  # type: ignore[arg-type]
        return ((row, reader.line_num) for row in reader)


def separator_of(top: str) -> str:
    """The one that splits most lines, and most evenly."""
    lines = [line for line in re.sub(r'(?<![^\s,;|])"[^"]*"', "q", top).split("\n") if line.strip()]
    lines = [line for line in lines if not re.match(BLOCK_START + "|[#%][ %]", line)] or [""]

    def fit(separator: str) -> float:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return (counts.total() + max(counts.values(), default=0)) / (2 * len(lines))

    # Of equals the earlier wins: commas are common inside values, and tabs are not.
    best = max(["\t", "::", ";", "|", ","], key=fit)
    if best in "|;" and fit(",") == fit(best):  # Such as a last column of genres.
        fields = [field for line in lines for field in line.split(best) if not re.fullmatch(_DECIMAL, field)]
        if len(re.findall(",(?! )", " ".join(fields))) > sum(line.count(best) for line in lines):
            return ","
    words = [line.split() for line in lines]
    has_decimal_commas = best == "," and all(
        len(row) > 2 and all("," not in word or re.fullmatch(_DECIMAL, word) for word in row) for row in words
    )
    if np.mean([len(row) > 1 for row in words]) > 0.5 and (fit(best) < 0.4 or has_decimal_commas):
        return " "
    return best if fit(best) else ","


def as_strict_csv(text: bytes, separator: str) -> tuple[bytes, Dialect]:
    """The text as strict CSV, and its dialect."""
    plain, quoted = Dialect(separator), Dialect(separator, quoted=True)
    if separator != " " and b'"' not in text:
        return text, plain
    text = plain.delimited(with_newlines(text))  # The patterns below know one line end, and separators of one byte.
    if separator == " " and _matches(text, r"(?m)\t|  |^ | $"):
        text = re.sub(rb'(?m)("[^"\n]*")|(?<![^\n ]) +| +$', rb"\1", text.replace(b"\t", b" "))
    if b'"' not in text:
        return text, plain
    mark = f"\\x{ord(plain.delimiter):02x}"
    enclosed = '"[^"]*(?:""[^"]*)*"'
    field = f'(?:{enclosed}| *(?:[^ "{mark}\\n][^{mark}\\n]*)?)'
    # Often only the header has quotes, and what follows the last one needs no look.
    if _matches(memoryview(text)[: text.rindex(b'"') + 2], f"^{field}(?:[{mark}\\n]{field})*$"):
        return text, quoted
    # Some field starts with a quote that does not enclose it, as in "Weird Al" Yankovic.
    if separator not in (",", ";") and _matches(text, f'(?:^|[{mark}\\n])"[^"]*(?:$|"[^ "{mark}\\n]|" +[^ ])'):
        return text, plain

    def mended(match: re.Match[bytes]) -> bytes:
        return match[1] or b'"' + match[2].replace(b'"', b'""') + b'"'

    pad = "" if separator == " " else " *"
    opened = f'(?<![^{mark}\\n]){pad}(?:({enclosed}){pad}(?![^{mark}\\n])|("[^{mark}\\n]*))'
    return re.sub(opened.encode(), mended, text), quoted


def _matches(text: bytes | memoryview, pattern: str) -> bool:
    """A search in linear time, whatever the text, and without a copy of it."""
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(text)])
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())
