"""Reading text with a separator, such as CSV, into a table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cfcore.data.reading.column import Column
from cfcore.data.reading.formats import header
from cfcore.data.reading.limits import MEGABYTE, check_memory, check_shape
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import LIST_LAYOUTS, ReadOptions
from cfcore.runtime.threads import THREADS

ITEM_AND_RATING = r"([^:]+):([0-9]+(?:\.[0-9]+)?)"
# Of equals the earlier wins: commas are common inside values, and tabs are not.
_SEPARATORS = "\t", "::", ";", "|", ","
_STAND_IN = "\x1f"  # For separators of several bytes, which the parsers do not take.
_PYTHON_CELL_BYTES = 150

csv.field_size_limit(2**31 - 1)


class _Dialect(NamedTuple):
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
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=quoting,  # type: ignore[arg-type]
        )
        return ((row, reader.line_num) for row in reader)


def read_delimited(name: str, text: bytes, options: ReadOptions) -> Table:
    """Parse UTF-8 text into a table, and work out its separator, first row and header."""
    text = text if text.endswith(b"\n") else text + b"\n"
    check_shape(
        name, line_count := int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))), 1
    )
    text, dialect = _as_strict_csv(
        name, text, options.separator or _separator_of(text, options.layout in LIST_LAYOUTS)
    )
    if options.layout in LIST_LAYOUTS:
        return _read_lists(name, text, dialect, options)
    rows, ends = zip(*islice(dialect.rows(text[: 8 * MEGABYTE]), header.TOP_ROWS), strict=True)
    is_blocks = re.match(header.BLOCK_START, dialect.separator.join(rows[0]))
    start, notes = (0, []) if is_blocks else header.table_start(rows)
    skipped = ends[start - 1] if start else 0
    text = text.split(b"\n", skipped)[-1]
    width = median_high([len(row) for row in rows[start:] if len(row) > 1] or [1])
    if not is_blocks and header.lacks_corner(rows[start:]):
        text = dialect.delimiter.encode() + text
    elif not is_blocks:
        width = len(rows[start]) if is_header(rows[start]) else max(len(rows[start]), width)
    check_shape(name, line_count, width)

    columns, broken = _split(name, text, width, dialect)
    lines = np.arange(len(broken), dtype=np.int32) + (skipped + 1)
    if lines[-1] != line_count:  # Some cells hold line breaks.
        breaks = sum(
            np.asarray(pc.count_substring(each.cells, "\n").fill_null(0)) for each in columns
        )
        lines += np.cumsum(breaks) - breaks
    table = replace(
        Table.of(name, columns, lines), broken=broken, form=ReadOptions(separator=dialect.separator)
    )
    return header.without_quirks(table) or header.with_header(table.noting(*notes), options.header)


def _separator_of(text: bytes, is_ragged: bool) -> str:
    """Guess the separator: the one that splits most of the first lines, and most evenly.

    `is_ragged` says that the lines are lists, which differ in length.
    """
    top = (
        text[: 8 * MEGABYTE].lstrip(b"\n").split(b"\n", 2 * header.TOP_ROWS)[: 2 * header.TOP_ROWS]
    )
    lines = re.sub(r'(?<![^\s,;|])"[^"]*"', "q", b"\n".join(top).decode(errors="ignore")).split(
        "\n"
    )
    lines = [
        line
        for line in lines
        if line.strip() and not re.match(header.BLOCK_START + "|[#%][ %]", line)
    ] or [""]

    def fit(separator: str) -> float:
        """Score a separator from 0 to 1, by how many lines have it, and how many equally often."""
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return (counts.total() + max(counts.values(), default=0)) / (2 * len(lines))

    best = max(_SEPARATORS, key=fit)
    commas = len(
        re.findall(
            ",(?! )", re.sub(r"(?m)(^|(?<=[|;])) *-?\d+,\d+ *(?=[|;]|$)", "", "\n".join(lines))
        )
    )
    if best in "|;" and fit(",") == fit(best) and commas > "".join(lines).count(best):
        return ","  # The other stands inside a value, as in a last column of genres.
    # Spaces part the fields where nothing else does, or where the only commas are decimal ones.
    is_spaced = np.mean([len(line.split()) > 1 for line in lines]) > 0.5
    are_decimals = best == "," and all(
        re.fullmatch(r"([^\s,]+\s+){2,}(-?\d+,\d+)?[^,]*", line) for line in lines
    )
    if is_spaced and (fit(best) < (0.1 if is_ragged else 0.4) or are_decimals):
        return " "
    return best if fit(best) else ","


def _as_strict_csv(name: str, text: bytes, separator: str) -> tuple[bytes, _Dialect]:
    """Rewrite text so that a strict CSV parser takes it, and return it with its dialect.

    A long separator becomes one byte, runs of separating spaces become one, and stray quotes are
    escaped.
    """
    delimiter = separator if len(separator.encode()) == 1 else _STAND_IN
    plain, quoted = (
        _Dialect(separator, delimiter, quoted=False),
        _Dialect(separator, delimiter, quoted=True),
    )
    if delimiter != separator:
        text = pc.replace_substring(
            pa.scalar(text, pa.large_binary()), separator, delimiter
        ).as_py()

    def holds(pattern: str) -> bool:  # Arrow searches in linear time, whatever the text.
        """Return whether a regular expression matches anywhere in the text."""
        return bool(pc.match_substring_regex(pa.scalar(text, pa.large_binary()), pattern).as_py())

    if separator == " " and holds(r"(?m)\t|  |^ | $"):
        check_memory(
            name, _PYTHON_CELL_BYTES * (text.count(b" ") + text.count(b"\t") + text.count(b'"'))
        )
        text = re.sub(rb'(?m)("[^"\n]*")|(?<![^\n ]) +| +$', rb"\1", text.replace(b"\t", b" "))
    if b'"' not in text:
        return text, plain
    mark = f"\\x{ord(delimiter):02x}"
    enclosed = '"[^"]*(?:""[^"]*)*"'
    field = f'(?:{enclosed}| *(?:[^ "{mark}\\n][^{mark}\\n]*)?)'
    if holds(f"^{field}(?:[{mark}\\n]{field})*$"):
        return text, quoted
    # Some field starts with a quote that does not enclose it, as in "Weird Al" Yankovic.
    if separator not in (",", ";") and holds(
        f'(?:^|[{mark}\\n])"[^"]*(?:$|"[^ "{mark}\\n]|" +[^ ])'
    ):
        return text, plain
    check_memory(name, _PYTHON_CELL_BYTES * text.count(b'"'))
    pad = "" if separator == " " else " *"
    opened = f'(?<![^{mark}\\n]){pad}(?:({enclosed}){pad}(?![^{mark}\\n])|("[^{mark}\\n]*))'
    return re.sub(
        opened.encode(), lambda m: m[1] or b'"' + m[2].replace(b'"', b'""') + b'"', text
    ), quoted


def _split(name: str, text: bytes, width: int, dialect: _Dialect) -> tuple[list[Column], Any]:
    """Parse text into `width` columns. Return them, and which rows have too many fields.

    The excess fields of a long row are joined into its last column. A short row is padded with
    null.
    """
    with suppress(pa.ArrowInvalid):
        columns = _columns(text, width, dialect)
        return columns, np.zeros(len(columns[0]), np.bool_)
    # Rows of another width are split one by one, so they are counted before any is kept.
    places, texts = list[int](), list[str]()
    _columns(text, width, dialect, lambda row: places.append(row.number - 1))
    check_shape(name, len(places), width + 2, _PYTHON_CELL_BYTES)
    columns = _columns(text, width, dialect, lambda row: texts.append(row.text))
    rows = [row for row, _ in dialect.rows("\n".join(texts).encode())]
    is_ragged, broken = np.zeros((2, len(columns[0]) + len(places)), np.bool_)
    is_ragged[places], broken[places] = True, [bool("".join(row[width:]).strip()) for row in rows]
    for row in (row for row, at in zip(rows, places, strict=True) if broken[at]):
        row[width - 1] = dialect.separator.join(row[width - 1 :])
    order = np.where(is_ragged, len(columns[0]) + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
    ragged = (Column.of(row[at] if at < len(row) else None for row in rows) for at in range(width))
    return [Column.stacked(both).take(order) for both in zip(columns, ragged, strict=True)], broken


def _columns(
    text: bytes, width: int, dialect: _Dialect, aside: Callable[[Any], None] | None = None
) -> list[Column]:
    """Parse text into `width` columns of strings with Arrow.

    A row of another width raises an error, unless there is an `aside` function: the row is then
    passed to that, and skipped. In that case parsing uses one core, since only then are rows
    numbered.
    """
    names, block = [str(at) for at in range(width)], (16 if aside or width > 100 else 1) * MEGABYTE
    reading = pyarrow.csv.ReadOptions(
        column_names=names, use_threads=THREADS > 1 and not aside, block_size=block
    )
    handler = {"invalid_row_handler": lambda row: aside(row) or "skip"} if aside else {}
    quotes = {"newlines_in_values": True} if dialect.quoted else {"quote_char": False}
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.delimiter, ignore_empty_lines=False, **quotes, **handler
    )
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), check_utf8=False
    )
    return list(
        map(Column, pyarrow.csv.read_csv(pa.BufferReader(text), reading, parsing, as_text).columns)
    )


def _read_lists(name: str, text: bytes, dialect: _Dialect, options: ReadOptions) -> Table:
    """Read lines that list several items into a table with one user and item a row.

    Baskets have no user, so they are numbered from 1. Entries like `item:4` also give ratings.
    """
    check_shape(
        name,
        sum(text.count(mark.encode()) for mark in {dialect.delimiter, *"\n |;,"}),
        1,
        _PYTHON_CELL_BYTES,
    )
    rows = [
        (row, line)
        for row, line in dialect.rows(text)
        if "".join(row).strip() and not row[0].startswith(header.REMARK)
    ]
    is_heading = any(
        is_named(row[0].rstrip("_ 1"), "user", "item", "basket") for row, _ in rows[:1]
    )
    rows = rows[(has_header := is_heading if options.header is None else options.header) :]
    if options.layout == "baskets":
        rows = [([str(number), *row], line) for number, (row, line) in enumerate(rows, 1)]
    lists = _items_of([row[1:] for row, _ in rows])
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    columns = [
        Column.of(row[0] for row, _ in rows).take(owners),
        items := Column.of(i for each in lists for i in each),
    ]
    if items.share_like(ITEM_AND_RATING) == 1:
        parts = items.texts.str.extract(ITEM_AND_RATING).fillna("")
        columns[1:] = (Column.of(items.by_row(parts[at])) for at in parts)
    table = Table.of(name, [], np.array([line for _, line in rows], np.int64)[owners])
    form = ReadOptions(layout=options.layout, header=has_header, separator=dialect.separator)
    return replace(
        table.with_columns(columns, ["user", "item", "rating"][: len(columns)]), form=form
    )


def _items_of(rows: list[list[str]]) -> list[list[str]]:
    """Return each line's items from its cells, and split lists that stand in a single cell.

    A user without items keeps a blank entry, so that the report has every line.
    """
    if max(map(len, rows), default=0) <= 1:  # The list is in one cell: Up|Heat, [1, 2] or 1 2 3.
        rows = [
            re.split(r"""['"]?[|;,] *['"]?|(?<=\d) +(?=\d)""", "".join(row).strip("[]'\" "))
            for row in rows
        ]
    return [[item for item in row if item.strip()] or [""] for row in rows]
