"""Text with a separator, to a table."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cfcore.arrays import Bools, Ints
from cfcore.data.reading.column import Column
from cfcore.data.reading.header import TOP_ROWS, lacks_corner, skipped_notes, table_start, with_header
from cfcore.data.reading.limits import MEGABYTE, check_shape
from cfcore.data.reading.names import is_header
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ReadOptions, Unclear
from cfcore.errors import InputError
from cfcore.work import THREADS, in_blocks

# With more candidates, Western titles are taken for Cyrillic or the like.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp949", "cp932", "gb18030")
_STAND_IN = "\x1f"  # For separators of several bytes, which the parser does not take.
_BLOCK_START = r"^[0-9]+:$"
_DECIMAL = r" *-?\d+,\d+ *"

csv.field_size_limit(2**31 - 1)


def to_utf8(name: str, content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with plain line ends, and the encoding that it had."""
    if encoding is None and content.isascii() and b"\0" not in content:
        encoding = "utf-8"  # Spares the largest files a search that can have no other result.
    else:
        import chardet

        encoding = (
            encoding
            or chardet.detect(content, max_bytes=len(content), include_encodings=ENCODINGS, compat_names=False)[
                "encoding"
            ]
        )
        if encoding is None:
            raise InputError(f"{name} is not a table. Give CSV or other text, Excel, Parquet or JSON.")
        try:
            content = content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
        except UnicodeError:
            raise Unclear(
                f"{name} is not {encoding} text. Choose its encoding.",
                "encoding",
                {other: other for other in ("utf-8", "utf-16", "cp1252", "latin-1") if other != encoding},
            ) from None
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content, encoding


@dataclass(frozen=True)
class _Dialect:
    """With a `step` of 2 the delimiter is written twice, so every other field is none."""

    delimiter: str
    quoted: bool = False
    step: int = 1

    def rows(self, text: str) -> Iterator[tuple[list[str], int]]:
        """Each row, with the line that it ends on."""
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(io.StringIO(text), delimiter=self.delimiter, quoting=quoting)  # type: ignore[arg-type]
        return ((row[:: self.step], reader.line_num) for row in reader)


def read_delimited(name: str, text: bytes, options: ReadOptions) -> Table:
    line_count = _count(text, lambda part: part[2:] == ord("\n"))
    line_count += text[:2].count(b"\n") + (text[-1:] != b"\n")
    check_shape(name, line_count, 1)
    separator = options.separator or _separator(_top(text))
    text, dialect = _regular(text, separator)

    rows, ends = zip(*islice(dialect.rows(_top(text)), TOP_ROWS), strict=True)
    check_shape(name, 1, max(map(len, rows[:3])))
    in_blocks = len(rows[0]) == 1 and re.match(_BLOCK_START, rows[0][0])
    start = 0 if in_blocks else table_start(rows)
    first_line = ends[start - 1] + 1 if start else 1
    text = text.split(b"\n", first_line - 1)[-1]
    width = median_high([len(row) for row in rows[start:] if len(row) > 1] or [1])
    if not in_blocks and lacks_corner(rows[start:]):
        text = dialect.delimiter.encode() * dialect.step + text
    elif not in_blocks:
        width = len(rows[start]) if is_header(rows[start]) else max(len(rows[start]), width)
    check_shape(name, line_count, width)

    table = _parsed(name, text, width, dialect, first_line, line_count)
    table = replace(table, form=ReadOptions(separator=separator)).noting(*skipped_notes(rows[:start]))
    return _from_blocks(table) if in_blocks else with_header(table, options.header)


def _count(text: bytes, marks: Callable[[Ints], Bools]) -> int:
    """How many bytes `marks` picks. It gets pieces that fit the processor's cache, and that overlap by two."""
    codes = np.frombuffer(text, np.uint8)
    return int(sum(in_blocks(lambda first, last: np.count_nonzero(marks(codes[first : last + 2])), len(codes), 2**19)))


def _odd_colons(part: Ints) -> Bools:
    colons = part == ord(":")
    return np.asarray(colons[1:-1] & (colons[:-2] == colons[2:]))


def _top(text: bytes) -> str:
    """The first lines that hold something."""
    top = re.match(rb"(?:\n*[^\n]{1,4000000}\n?){1,%d}" % (2 * TOP_ROWS), memoryview(text)[: 8 * MEGABYTE])
    return bytes(top[0]).decode(errors="ignore") if top else "\n"


def _separator(top: str) -> str:
    """The one that splits most lines, and most evenly."""
    lines = [line for line in re.sub(r'(?<![^\s,;|])"[^"]*"', "q", top).split("\n") if line.strip()]
    lines = [line for line in lines if not re.match(_BLOCK_START + "|[#%][ %]", line)] or [""]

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


def _regular(text: bytes, separator: str) -> tuple[bytes, _Dialect]:
    """The text as strict CSV, and its dialect."""
    # Where colons come only in twos, the text need not be rewritten.
    if separator == "::" and b'"' not in text and not _count(text, _odd_colons):
        return text, _Dialect(":", step=2)
    delimiter = separator if len(separator.encode()) == 1 else _STAND_IN
    if delimiter != separator:
        text = text.replace(separator.encode(), delimiter.encode())
    if separator == " " and _matches(text, r"(?m)\t|  |^ | $"):
        text = re.sub(rb'(?m)("[^"\n]*")|(?<![^\n ]) +| +$', rb"\1", text.replace(b"\t", b" "))
    if b'"' not in text:
        return text, _Dialect(delimiter)
    mark = f"\\x{ord(delimiter):02x}"
    enclosed = '"[^"]*(?:""[^"]*)*"'
    field = f'(?:{enclosed}| *(?:[^ "{mark}\\n][^{mark}\\n]*)?)'
    if _matches(text, f"^{field}(?:[{mark}\\n]{field})*$"):
        return text, _Dialect(delimiter, quoted=True)
    # Some field starts with a quote that does not enclose it, as in "Weird Al" Yankovic.
    if separator not in (",", ";") and _matches(text, f'(?:^|[{mark}\\n])"[^"]*(?:$|"[^ "{mark}\\n]|" +[^ ])'):
        return text, _Dialect(delimiter)

    def mended(match: re.Match[bytes]) -> bytes:
        return match[1] or b'"' + match[2].replace(b'"', b'""') + b'"'

    pad = "" if separator == " " else " *"
    quoted = f'(?<![^{mark}\\n]){pad}(?:({enclosed}){pad}(?![^{mark}\\n])|("[^{mark}\\n]*))'
    return re.sub(quoted.encode(), mended, text), _Dialect(delimiter, quoted=True)


def _matches(text: bytes, pattern: str) -> bool:
    """A search in linear time, whatever the text."""
    return bool(pc.match_substring_regex(pa.scalar(text, pa.large_binary()), pattern).as_py())


def _split(text: bytes, width: int, dialect: _Dialect) -> tuple[Any, dict[int, str]]:
    """An Arrow table of the rows that have `width` fields, and the other rows by their places."""
    names = [str(at) for at in range((width - 1) * dialect.step + 1)]
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    def parse(carefully: bool) -> Any:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=names,
                use_threads=THREADS > 1 and not carefully,
                block_size=(16 if carefully or width > 100 else 1) * MEGABYTE,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=dialect.quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside if carefully else None,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names[:: dialect.step],
                check_utf8=False,
            ),
        )

    try:
        return parse(carefully=False), ragged
    except pa.ArrowInvalid:  # Only a serial parser knows the places of ragged rows.
        return parse(carefully=True), ragged


def _parsed(name: str, text: bytes, width: int, dialect: _Dialect, first_line: int, last_line: int) -> Table:
    parsed, ragged = _split(text if text.endswith(b"\n") else text + b"\n", width, dialect)
    count = len(parsed) + len(ragged)
    columns = [Column(cells) for cells in parsed.columns]
    broken = np.zeros(count, np.bool_)
    if ragged:
        check_shape(name, len(ragged), width, cell_bytes=100)
        rows = [next(dialect.rows(row))[0] for row in ragged.values()]
        for at, row in zip(ragged, rows, strict=True):
            if "".join(row[width:]).strip():
                broken[at] = True
                row[width - 1] = (dialect.delimiter * dialect.step).join(row[width - 1 :])
        is_ragged = np.zeros(count, np.bool_)
        is_ragged[list(ragged)] = True
        order = np.where(is_ragged, len(parsed) + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
        columns = [
            Column.joined([column, Column.of(row[at] if at < len(row) else None for row in rows)]).take(order)
            for at, column in enumerate(columns)
        ]
    lines = np.arange(first_line, first_line + count)
    if lines[-1] != last_line:
        breaks = sum(np.asarray(pc.count_substring(each.cells, "\n").fill_null(0)) for each in columns)
        lines += np.cumsum(breaks) - breaks
    return replace(Table.of(name, columns, None, lines), broken=broken)


def _from_blocks(table: Table) -> Table:
    """The Netflix Prize form: a line `item:`, then that item's rows of `user,rating,date`."""
    first = table.columns[0]
    starts = first.texts.str.match(_BLOCK_START).to_numpy()[first.codes]
    items = Column(pc.utf8_rtrim(first.cells.filter(starts), ":"))
    rows = np.flatnonzero(~starts)
    columns = [column.take(rows) for column in table.columns[:3]]
    others = ["rating", "date"] if len(columns) > 2 or not columns[-1].is_date else ["date"]
    return replace(
        table,
        columns=[items.take(np.cumsum(starts)[rows] - 1), *columns],
        header=["item", "user", *others][: len(columns) + 1],
        lines=table.lines[rows],
        broken=table.broken[rows],
        files=[(table.name, len(rows))],
    )
