"""Finding the files in paths, folders, uploads and archives, and reading each into tables."""

import gzip
import io
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import chardet
import pandas as pd

from cfcore.data.reading.formats.delimited import read_delimited
from cfcore.data.reading.formats.json_text import read_json
from cfcore.data.reading.formats.typed import read_parquet
from cfcore.data.reading.formats.workbooks import ZIP, read_workbook
from cfcore.data.reading.limits import MAX_FILES, MEGABYTE, check_size
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ENCODINGS, ReadOptions, UnclearError
from cfcore.errors import CancelledError, InputError
from cfcore.runtime.progress import checkpoint

_NO_DATA = re.compile(
    r"(?i)(^|/)(\.|__MACOSX|~\$|readme|licen[cs]e|checksums|thumbs\.db|desktop\.ini|_SUCCESS$)"
    r"|\.(md|pdf|docx?|html?|png|jpe?g|gif|sh|pl|py|r|ipynb|ya?ml|crc)$"
)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_REFUSED = {
    rb"\x80[\x02-\x05]": (
        "is a pickle, which can run code and is never read. Save it as Parquet or CSV"
    ),
    rb"(?s)BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": (
        "is packed. Unpack it first"
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)|%PDF": (
        "is a web page or a document. Save its table as CSV"
    ),
}
_JSON = re.compile(
    rb'\s*(?:(?://|```|#).*\n\s*){0,9}(\{\s*["\'}]|\[\s*[\[\]{]|\[\s*["\d][^\n]*\]\s*\n)'
)


@dataclass(frozen=True)
class File:
    """An uploaded file, which is held in memory with its name."""

    name: str
    content: bytes = field(repr=False)


Files: TypeAlias = Path | str | File | Sequence[File | Path]
Source: TypeAlias = Files | pd.DataFrame


def base_of(name: str) -> str:
    """Return a file's name in lower case, without its folders or the ending `.gz`."""
    return PurePosixPath(name).name.lower().removesuffix(".gz")


@dataclass(frozen=True)
class Member:
    """A file that has been found, and is opened only if it is needed.

    Attributes:
        name: Its name, with any folders inside its archive or source folder.
        size: Its size in bytes.
        load: A function that returns its bytes.
    """

    name: str
    size: int
    load: Callable[[], bytes]

    def content(self) -> bytes:
        """Return the file's bytes, unpacked if it is a gzip. A file over the limit is refused."""
        check_size(self.name, self.size)
        if not (content := self.load()).startswith(b"\x1f\x8b"):
            return content
        # A gzip does not declare its size reliably, so it is measured before any of it is kept.
        with gzip.open(io.BytesIO(content)) as stream:
            while stream.read(16 * MEGABYTE):
                checkpoint("Unpacking")
                check_size(self.name, stream.tell())
        return gzip.decompress(content)


@contextmanager
def as_input_errors(name: str) -> Iterator[None]:
    """Turn any unexpected error in a `with` block into an `InputError` about the file `name`.

    Parsers of zips, workbooks and the like fail on damaged files in more ways than they document.
    """
    try:
        yield
    except (InputError, CancelledError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"it may be damaged or cut off ({error})"
        raise InputError(
            f"Cannot read {name}: {cause}. Check the file, or save it anew."
        ) from error


def members_of(source: Files) -> list[Member]:
    """Return the files in `source` that may hold data, with folders and zips opened.

    They are sorted by name, so that the order of an upload does not matter.
    """
    members: list[Member] = []
    parts = [source] if isinstance(source, Path | str | File) else source
    for part in (each if isinstance(each, File) else Path(each).expanduser() for each in parts):
        with as_input_errors(part.name):
            found = _found_in(part)
        # Several archives may each hold a ratings.csv.
        inside = [each for each in found if len(parts) > 1 and each.name != part.name]
        members += [replace(each, name=f"{part.name}/{each.name}") for each in inside] or found
    if len(members) > MAX_FILES:
        raise InputError(f"There are more than {MAX_FILES:,} files. Give the ratings file itself.")
    members = [member for member in members if not _NO_DATA.search(member.name)] or members
    if not members:
        raise InputError(
            "There is no file to read. Give a file of ratings, or a folder or zip that holds one."
        )
    return sorted(members, key=lambda member: member.name)


def data_files_in(path: Path) -> list[Path]:
    """Return the files on disk that reading this file or folder may open."""
    if not path.is_dir():
        return [path]
    files = filter(Path.is_file, path.rglob("*"))
    return [file for file in files if not _NO_DATA.search(file.relative_to(path).as_posix())]


def _found_in(path: Path | File) -> list[Member]:
    """Return every file in an upload, a file or a folder, with zips replaced by their contents."""
    if isinstance(path, File):
        return _opened(Member(path.name, len(path.content), lambda: path.content), path.content[:4])
    if not path.exists():
        raise InputError(f"There is no file or folder '{path}'. Check the path.")
    members = []
    for each in filter(
        Path.is_file, islice(path.rglob("*"), MAX_FILES + 1) if path.is_dir() else [path]
    ):
        name = each.relative_to(path).as_posix() if path.is_dir() else each.name
        with each.open("rb") as stream:
            members += _opened(Member(name, each.stat().st_size, each.read_bytes), stream.read(4))
    return members


def _opened(member: Member, start: bytes, is_inner: bool = False) -> list[Member]:
    """Return the files in a zip. Anything else, office documents included, is returned as one file.

    `start` is the member's first four bytes, and `is_inner` says that it came from another zip.
    """
    if start != ZIP:
        return [member]
    archive = zipfile.ZipFile(io.BytesIO(member.content()))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return [member]
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]

    def unzip(entry: zipfile.ZipInfo) -> bytes:
        """Return the bytes of one file in the archive, and never more than it declares."""
        return archive.open(entry).read(
            entry.file_size + 1
        )  # A bare read() would inflate past the declared size.

    members = [Member(entry.filename, entry.file_size, partial(unzip, entry)) for entry in entries]
    # A zipped folder may hold zips. Going no deeper leaves no room for a zip that holds itself.
    inner = [
        each
        for each in members
        if base_of(each.name).endswith(".zip") and not _NO_DATA.search(each.name)
    ]
    if is_inner or not inner:
        return members
    check_size(member.name, sum(each.size for each in inner))
    return [
        found
        for each in members
        for found in (_opened(each, ZIP, True) if each in inner else [each])
    ]


def tables_in(member: Member, options: ReadOptions) -> list[Table]:
    """Read a file into tables: one for each sheet of a workbook, and otherwise a single one.

    The content decides the format, since endings such as .dat and .xls say little.
    """
    name = member.name
    with as_input_errors(name):
        content = member.content()
        if content.startswith(b"PAR1") and b"\0" in content[:1000]:
            return [read_parquet(name, content)]
        if content.startswith((ZIP, _OLD_EXCEL)):
            return read_workbook(name, content, options)
        for start, refusal in _REFUSED.items():
            if re.match(start, content):
                raise InputError(f"{name} {refusal}.")
        encoding = options.encoding or _encoding_of(name, content)
        content = _as_utf8(name, content, encoding)
        if not re.search(rb"\S", content):
            raise InputError(f"{name} has no ratings: it is empty.")
        table = (read_json if _JSON.match(content) else read_delimited)(name, content, options)
    if not encoding.lower().startswith(("utf-8", "utf8")):
        table = table.noting(
            f"Read {name} as {encoding} text. If letters look wrong, choose another encoding."
        )
    return [replace(table, form=replace(table.form, encoding=encoding))]


def _encoding_of(name: str, content: bytes) -> str:
    """Detect the encoding of a text file, or raise an `UnclearError` if it seems not to be text."""
    # Every byte is examined, for the only accent may come last.
    found = chardet.detect(
        content, max_bytes=sys.maxsize, include_encodings=ENCODINGS, compat_names=False
    )["encoding"]
    if found is None:
        message = (
            f"{name} is not a table, or is text with many control characters. "
            "Give CSV, Excel, Parquet or JSON."
        )
        raise UnclearError(message, "encoding", {"utf-8": "It is text"})
    return "utf-8" if found == "ascii" else found


def _as_utf8(name: str, content: bytes, encoding: str) -> bytes:
    """Convert text from its encoding to UTF-8, with plain line ends.

    A byte order mark is removed, and so are the NULs that pad some exports.
    """
    stream, recoded = io.TextIOWrapper(io.BytesIO(content), encoding), io.BytesIO()
    try:
        while text := stream.read(MEGABYTE):
            recoded.write(text.removeprefix("\ufeff").encode().replace(b"\0", b""))
    except UnicodeError:
        others = {
            other: other for other in ("utf-8", "utf-16", "cp1252", "latin-1") if other != encoding
        }
        message = f"{name} is not {encoding} text, or is cut off. Choose its encoding."
        raise UnclearError(message, "encoding", others) from None
    return recoded.getvalue()
