"""Finding the files in paths, folders, uploads and archives, and reading each into tables."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import pandas as pd

from cfcore.data.reading.formats.delimited import read_delimited
from cfcore.data.reading.formats.encoding import as_utf8, encoding_of
from cfcore.data.reading.formats.json_text import read_json
from cfcore.data.reading.formats.typed import read_parquet
from cfcore.data.reading.formats.workbooks import ZIP, read_workbook
from cfcore.data.reading.limits import MAX_FILES, MEGABYTE, check_size
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.table import Table
from cfcore.errors import CancelledError, InputError
from cfcore.runtime.progress import checkpoint

# Hidden files, and those that come with data and hold none.
_NO_DATA = re.compile(
    r"(?i)(^|/)(\.|__MACOSX|~\$|readme|licen[cs]e|checksums|thumbs\.db|desktop\.ini|_SUCCESS$)"
    r"|\.(md|pdf|docx?|html?|png|jpe?g|gif|sh|pl|py|r|ipynb|ya?ml|crc)$"
)
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
# Text may start with PAR1 too, but Parquet has a NUL within this many bytes.
_PARQUET_PROBE = 1000
_UNPACKING_STEP = 16 * MEGABYTE  # A gzip's size is checked again after each such piece.
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# How each kind of file starts that is not read, and what is said of it.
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
# JSON starts with an object or with a list of rows, after at most a few lines of comments.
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
        content = self.load()
        if not content.startswith(_GZIP):
            return content
        # A gzip does not declare its size reliably, so it is measured before any of it is kept.
        with gzip.open(io.BytesIO(content)) as stream:
            while stream.read(_UNPACKING_STEP):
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

    They keep the order in which they were given, since a later file may correct an earlier one.
    Those within a folder or an archive are sorted by name.
    """
    members: list[Member] = []
    parts = [source] if isinstance(source, Path | str | File) else source
    for given in parts:
        part = given if isinstance(given, File) else Path(given).expanduser()
        with as_input_errors(part.name):
            found = sorted(_found_in(part), key=lambda member: member.name)
        for member in found:
            # Several archives may each hold a ratings.csv.
            if len(parts) > 1 and member.name != part.name:
                member = replace(member, name=f"{part.name}/{member.name}")
            members.append(member)
    if len(members) > MAX_FILES:
        raise InputError(f"There are more than {MAX_FILES:,} files. Give the ratings file itself.")
    members = [member for member in members if not _NO_DATA.search(member.name)] or members
    if not members:
        raise InputError(
            "There is no file to read. Give a file of ratings, or a folder or zip that holds one."
        )
    return members


def data_files_in(path: Path) -> list[Path]:
    """Return the files on disk that reading this file or folder may open."""
    if not path.is_dir():
        return [path]
    files = filter(Path.is_file, path.rglob("*"))
    return [file for file in files if not _NO_DATA.search(file.relative_to(path).as_posix())]


def _found_in(path: Path | File) -> list[Member]:
    """Return every file in an upload, a file or a folder, with zips replaced by their contents."""
    if isinstance(path, File):
        upload = Member(path.name, len(path.content), lambda: path.content)
        return _unzipped(upload) if path.content.startswith(ZIP) else [upload]
    if not path.exists():
        raise InputError(f"There is no file or folder '{path}'. Check the path.")
    is_folder = path.is_dir()
    entries = islice(path.rglob("*"), MAX_FILES + 1) if is_folder else [path]
    members = []
    for file in filter(Path.is_file, entries):
        name = file.relative_to(path).as_posix() if is_folder else file.name
        member = Member(name, file.stat().st_size, file.read_bytes)
        with file.open("rb") as stream:
            is_zip = stream.read(len(ZIP)) == ZIP
        members += _unzipped(member) if is_zip else [member]
    return members


def _unzipped(member: Member) -> list[Member]:
    """Return the files in a zip, and in the zips that it holds, as a zipped folder may.

    Going no deeper leaves no room for a zip that holds itself.
    """
    members = _files_of_zip(member)
    if members == [member]:
        return members
    inner_zips = [
        each
        for each in members
        if base_of(each.name).endswith(".zip") and not _NO_DATA.search(each.name)
    ]
    check_size(member.name, sum(each.size for each in inner_zips))
    found = []
    for each in members:
        found += _files_of_zip(each) if each in inner_zips else [each]
    return found


def _files_of_zip(member: Member) -> list[Member]:
    """Return the files in a zip. An office document, which is a zip too, stays one file."""
    archive = zipfile.ZipFile(io.BytesIO(member.content()))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return [member]

    def unzip(entry: zipfile.ZipInfo) -> bytes:
        """Return the bytes of one file in the archive, and never more than it declares."""
        # A bare read() would inflate past the declared size.
        return archive.open(entry).read(entry.file_size + 1)

    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    return [Member(entry.filename, entry.file_size, partial(unzip, entry)) for entry in entries]


def tables_in(
    member: Member, options: ReadOptions, legacy_encoding: str | None = None
) -> list[Table]:
    """Read a file into tables: one for each sheet of a workbook, and otherwise a single one.

    The content decides the format, since endings such as .dat and .xls say little. Unless the
    options name an encoding, text that is not Unicode is read in any `legacy_encoding`.
    """
    name = member.name
    with as_input_errors(name):
        content = member.content()
        if content.startswith(_PARQUET) and b"\0" in content[:_PARQUET_PROBE]:
            return [read_parquet(name, content)]
        if content.startswith((ZIP, _OLD_EXCEL)):
            return read_workbook(name, content, options)
        for start, refusal in _REFUSED.items():
            if re.match(start, content):
                raise InputError(f"{name} {refusal}.")
        encoding = options.encoding or encoding_of(name, content, legacy_encoding)
        content = as_utf8(name, content, encoding)
        if not re.search(rb"\S", content):
            raise InputError(f"{name} has no ratings: it is empty.")
        parse = read_json if _JSON.match(content) else read_delimited
        table = parse(name, content, options)
    if not encoding.lower().startswith(("utf-8", "utf8")):
        table = table.noting(
            f"Read {name} as {encoding} text. If letters look wrong, choose another encoding."
        )
    return [replace(table, form=replace(table.form, encoding=encoding))]
