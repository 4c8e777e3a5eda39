"""Paths, folders, uploads, zips and gzips, as plain named files."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from cfcore.data.reading.limits import MAX_FILES, MAX_UPLOAD_MB, MEGABYTE, check_size
from cfcore.data.reading.types import File
from cfcore.errors import Cancelled, InputError
from cfcore.runtime.progress import checkpoint

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
_NO_DATA = re.compile(
    r"(^|/)(\.|__MACOSX|~\$|readme|licen[cs]e|checksums|thumbs\.db|desktop\.ini)"
    r"|\.(md|pdf|docx?|html?|png|jpe?g|gif|sh|pl|py|r|ipynb|ya?ml|crc)$|(^|/)_SUCCESS$",
    re.IGNORECASE,
)
_GZIP_STEP = 16 * MEGABYTE


def base_of(name: str) -> str:
    """The name in lower case, without folders or `.gz`."""
    return PurePosixPath(name).name.lower().removesuffix(".gz")


@dataclass(frozen=True)
class Member:
    """A file that has been found, and is opened only if it is needed."""

    name: str
    size: int
    load: Callable[[], bytes]

    @property
    def base(self) -> str:
        return base_of(self.name)

    def content(self) -> bytes:
        check_size(self.name, self.size)
        content = self.load()
        return _gunzip(self.name, content) if content.startswith(GZIP) else content


@contextmanager
def as_input_errors(name: str) -> Iterator[None]:
    """Parsers of zips, workbooks and the like fail on damaged files in more ways than they document."""
    try:
        yield
    except (InputError, Cancelled):
        raise
    except MemoryError:
        raise InputError(f"There is too little memory to read {name}. Use a part of the data.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Check the file.") from error
    except Exception as error:
        raise InputError(f"Cannot read {name}: it may be damaged or cut off ({error}). Save it anew.") from error


def members_of(source: Path | str | File | Sequence[File | Path]) -> list[Member]:
    """The files in `source`, by name, so that the order of an upload does not matter."""
    members: list[Member] = []
    for part in [source] if isinstance(source, Path | str | File) else source:
        with as_input_errors(part.name if isinstance(part, File) else str(part)):
            members += _uploaded(part) if isinstance(part, File) else _stored(Path(part).expanduser())
    if len(members) > MAX_FILES:
        raise InputError(f"There are more than {MAX_FILES:,} files. Give the ratings file itself.")
    members = [member for member in members if not _NO_DATA.search(member.name)] or members
    if not members:
        raise InputError("There is no file to read. Give a file of ratings, or a folder or zip that holds one.")
    return sorted(members, key=lambda member: member.name)


def _uploaded(file: File) -> list[Member]:
    if len(file.content) > MAX_UPLOAD_MB * MEGABYTE:
        raise InputError(
            f"{file.name} is over the upload limit of {MAX_UPLOAD_MB} MB. "
            "Zip it, or start the app with: cfcore serve --data FILE"
        )
    return _opened(Member(file.name, len(file.content), lambda: file.content), file.content[:4])


def _stored(path: Path) -> list[Member]:
    if not path.exists():
        raise InputError(f"There is no file or folder '{path}'. Check the path.")
    if path.is_dir():
        found = {each.relative_to(path).as_posix(): each for each in islice(path.rglob("*"), MAX_FILES + 1)}
    else:
        found = {path.name: path}
    members = []
    for name, each in found.items():
        if each.is_file():
            with each.open("rb") as stream:
                members += _opened(Member(name, each.stat().st_size, each.read_bytes), stream.read(4))
    return members


def _opened(member: Member, start: bytes, is_inner: bool = False) -> list[Member]:
    """The files in a zip. Anything else, office documents included, is one file."""
    if start != ZIP:
        return [member]
    archive = zipfile.ZipFile(io.BytesIO(member.content()))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return [member]
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    members = [Member(entry.filename, entry.file_size, partial(_unzip, archive, entry)) for entry in entries]
    # A zipped folder may hold zips. Going no deeper leaves no room for a zip that holds itself.
    inner = [each for each in members if each.base.endswith(".zip") and not _NO_DATA.search(each.name)]
    if is_inner or not inner:
        return members
    check_size(member.name, sum(each.size for each in inner))
    return [found for each in members for found in (_opened(each, ZIP, True) if each in inner else [each])]


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        # A bare read() would inflate everything, even past the size that the zip declares.
        return stream.read(entry.file_size + 1)


def _gunzip(name: str, packed: bytes) -> bytes:
    """A gzip does not declare its size reliably, so a large one is measured before any of it is kept."""
    with gzip.open(io.BytesIO(packed)) as stream:
        content = stream.read(_GZIP_STEP)
        size = len(content)
        while step := len(stream.read(_GZIP_STEP)):
            checkpoint("Unpacking")
            check_size(name, size := size + step)
    return content if size == len(content) else gzip.decompress(packed)
