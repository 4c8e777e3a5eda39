"""From files to one table of ratings, and perhaps one of titles."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.delimited import read_delimited
from cfcore.data.reading.encoding import ENCODINGS, to_utf8
from cfcore.data.reading.files import ZIP, Member, as_input_errors, base_of
from cfcore.data.reading.limits import check_shape, check_size
from cfcore.data.reading.names import is_id, is_named, named, names_pairs, plain
from cfcore.data.reading.records import read_json, read_parquet
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import ReadOptions, Unclear
from cfcore.data.reading.workbooks import read_workbook
from cfcore.errors import InputError
from cfcore.runtime.progress import checkpoint

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_OTHER_ARCHIVE = re.compile(rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]", re.DOTALL)
_JSON = re.compile(rb'\s*(?:(?://|```|#).*\n\s*){0,9}(\{\s*["\'}]|\[\s*[\[\]{]|\[\s*["\d][^\n]*\]\s*\n)')

_RATINGS = re.compile(r"(.*[-_ ])?ratings?\b.*|ratings?_.*|u\.data|user_artists\.dat|.*\.inter")
_TITLES = re.compile(r"(.*[-_ ])?(movies|films|items|titles|artists|products|books|anime)\.\w+|.*\.item")
_SIDE_TABLES = re.compile(
    r"(.*[-_])?(users|tags|links|friends|trust)\.\w+|genome-.*|user_tagged.*|.*\.(user|info|genre|occupation|kg|link)"
)
_SUBSETS = re.compile(r"(.*[-_. ])?(train|base|test|probe|valid|validation|qualifying|small|sample)\b.*")


def read_table(member: Member, options: ReadOptions) -> Table:
    """One file, of whatever form. Its content decides, since names such as .dat and .xls say little."""
    name = member.name
    with as_input_errors(name):
        content = member.content()
        if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
            return read_parquet(name, content)
        if content.startswith((ZIP, _OLD_EXCEL)):
            return read_workbook(name, content, options)
        if _PICKLE.match(content) or member.base.endswith((".pkl", ".pickle")):
            raise InputError(f"{name} is a pickle, which can run code and is never read. Save it as Parquet or CSV.")
        if _OTHER_ARCHIVE.match(content):
            raise InputError(f"{name} is neither a zip nor a gzip. Unpack it first.")
        text, encoding = to_utf8(name, content, options.encoding)
        del content
        if not re.search(rb"\S", text):
            raise InputError(f"{name} has no ratings: it is empty.")
        if re.match(rb"\s*<(\?xml|!doctype|html|table)|%PDF", text, re.IGNORECASE):
            raise InputError(f"{name} is a web page or a document, not a table. Save the table as CSV or .xlsx.")
        table = read_json(name, text, options.header) if _JSON.match(text) else read_delimited(name, text, options)
        return replace(table, form=replace(table.form, encoding=encoding))


def read_titles_table(member: Member, options: ReadOptions) -> Table:
    """The options describe the ratings, so only an encoding that would never be detected carries over."""
    own = ReadOptions(encoding=None if options.encoding in ENCODINGS else options.encoding)
    try:
        return read_table(member, own)
    except Unclear as unclear:
        if unclear.option != "header":
            raise
        # Names read as a row do no harm here: they are the title of an item that nobody rated.
        return read_table(member, replace(own, header=False))


def read_tables(members: Sequence[Member], options: ReadOptions) -> tuple[Table, Table | None]:
    """The ratings and the titles among some files."""
    wanted = [member for member in members if member.size and not _SIDE_TABLES.fullmatch(member.base)] or members
    catalogues = [each for each in wanted if _TITLES.fullmatch(each.base) and not _is_main(each.name)]
    titles = [read_titles_table(each, options) for each in catalogues] if len(catalogues) < len(wanted) else []
    titles = [table for table in titles if not _names_users(table)]
    wanted = [member for member in wanted if member.name not in {table.name for table in titles}]
    subsets = [member for member in wanted if _SUBSETS.fullmatch(member.base)]
    tables = _read_each([member for member in wanted if member not in subsets], options)
    if subsets and all(map(_holds_titles, tables)):
        tables += _read_each(subsets, options)
    if not titles and len(tables) > 1 and len(found := list(filter(_holds_titles, tables))) < len(tables):
        titles = found
    parts = _parts([table for table in tables if table not in titles])
    ratings = _joined(parts)
    if len(members) > 1:
        read = [table.name for table in parts]
        used = {*read, *(table.name for table in titles[:1])}
        unread = [member.name for member in members if member.name not in used]
        ratings = ratings.noting(
            f"Read the ratings from {listed(read)}." + (f" Not read: {listed(unread)}." if unread else "")
        )
    return ratings, titles[0] if titles else None


def _is_main(name: str) -> bool:
    return bool(_RATINGS.fullmatch(base_of(name)))


def _read_each(members: Sequence[Member], options: ReadOptions) -> list[Table]:
    """Those that are called ratings first. Beside such a file, another that cannot be read is passed over."""
    check_size("the data", sum(member.size for member in members))
    tables: list[Table] = []
    for member in sorted(members, key=lambda member: not _is_main(member.name)):
        checkpoint(f"Reading {member.name}", 0.4 * len(tables) / len(members))
        try:
            tables.append(_with_partitions(read_table(member, options)))
        except InputError:
            if _is_main(member.name) or not (tables and _is_main(tables[0].name)):
                raise
    return tables


def _parts(tables: Sequence[Table]) -> list[Table]:
    """The tables of ratings. Beside a file that is called so, or that names users and items, others may differ."""
    required = [table for table in tables if _is_main(table.name)]
    if not required and any(names_pairs(table.written) for table in tables):
        required = [table for table in tables if names_pairs(table.written) or not table.header]
        required.sort(key=lambda table: not table.header)
    first, *others = required or tables
    if unlike := [table.name for table in others if _order_like(table, first) is None]:
        raise InputError(
            f"{first.name} and {unlike[0]} have different columns, so they are not parts of one table. "
            "Give the ratings file alone, or with its titles file."
        )
    return [first, *(table for table in tables if table is not first and _order_like(table, first) is not None)]


def _with_partitions(table: Table) -> Table:
    """Spark and Arrow keep a column in the names of folders, as in rating=5/part-0.parquet."""
    for name, value in re.findall(r"([^/=]+)=([^/]*)/", table.name) if table.header else []:
        if name not in table.written and is_named(name, "user", "item", "rating", "count", "time"):
            text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            table = replace(
                table, columns=[*table.columns, Column.filled(text, len(table))], header=[*table.written, name]
            )
    return table


def _names_users(table: Table) -> bool:
    return bool(named(table.written, "user"))


def _holds_titles(table: Table) -> bool:
    """Whether a table lists each id once, with some text."""
    if len(table.columns) < 2 or _names_users(table) or _is_main(table.name):
        return False
    if table.header:
        has_key = any(len(column.texts) > 0.95 * len(table) for column in table.columns[:3])
        return has_key and any(
            at > 0 or any(map(is_id, table.written)) or named(table.written, "item")
            for at in named(table.written, "title")
        )
    ids, *others = table.columns
    return len(table) > 1 and not any(column.is_numeric for column in others) and ids.is_distinct


def _order_like(table: Table, first: Table) -> list[int] | None:
    """Where the columns of `first` are in `table`, if both are parts of one table."""
    if len(table.columns) != len(first.columns) or (table.header and not first.header):
        return None
    if not table.header or table.written == first.written:
        return list(range(len(table.columns)))
    names, wanted = list(map(plain, table.written)), list(map(plain, first.written))
    return [names.index(name) for name in wanted] if sorted(set(names)) == sorted(wanted) else None


def _joined(parts: Sequence[Table]) -> Table:
    first = parts[0]
    if len(parts) == 1:
        return first
    check_shape("the data", sum(map(len, parts)), len(first.columns))
    ordered = [[part.columns[at] for at in _order_like(part, first) or []] for part in parts]

    def shared(option: str) -> object:
        """Each part is read in its own way where they differ."""
        values = {getattr(part.form, option) for part in parts}
        return values.pop() if len(values) == 1 else None

    return replace(
        first,
        columns=[Column.joined(columns) for columns in zip(*ordered, strict=True)],
        lines=np.concatenate([part.lines for part in parts]),
        broken=np.concatenate([part.broken for part in parts]),
        files=[file for part in parts for file in part.files],
        form=ReadOptions(**{name: shared(name) for name in ("header", "encoding", "separator", "sheet")}),  # type: ignore[arg-type]
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )
