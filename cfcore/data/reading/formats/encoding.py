"""Detecting the encoding of a text file, and converting it to UTF-8."""

import io
import sys

import chardet

from cfcore.data.reading.limits import MEGABYTE
from cfcore.data.reading.options import ENCODINGS
from cfcore.data.reading.types import UnclearError

_USUAL_ENCODINGS = "utf-8", "utf-16", "cp1252", "latin-1"


def encoding_of(name: str, content: bytes, legacy_encoding: str | None = None) -> str:
    """Detect the encoding of a text file, or raise an `UnclearError` if it seems not to be text.

    Unicode shows in the bytes, whereas any other encoding is a guess. `legacy_encoding`, if it is
    given, takes the place of such a guess.
    """
    # Every byte is examined, for the only accent may come last.
    detected = chardet.detect(
        content, max_bytes=sys.maxsize, include_encodings=ENCODINGS, compat_names=False
    )
    found = detected["encoding"]
    if found == "ascii":
        return "utf-8"
    if found and found.startswith("utf"):
        return found
    guess = legacy_encoding or found
    if guess is None:
        message = (
            f"{name} is not a table, or is text with many control characters. "
            "Give CSV, Excel, Parquet or JSON."
        )
        raise UnclearError(message, "encoding", {"utf-8": "It is text"})
    return guess


def as_utf8(name: str, content: bytes, encoding: str) -> bytes:
    """Convert text from its encoding to UTF-8, with plain line ends.

    A byte order mark is removed, and so are the NULs that pad some exports.
    """
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    recoded = io.BytesIO()
    try:
        while text := stream.read(MEGABYTE):
            recoded.write(text.removeprefix("\ufeff").encode().replace(b"\0", b""))
    except UnicodeError:
        others = {other: other for other in _USUAL_ENCODINGS if other != encoding}
        message = f"{name} is not {encoding} text, or is cut off. Choose its encoding."
        raise UnclearError(message, "encoding", others) from None
    return recoded.getvalue()
