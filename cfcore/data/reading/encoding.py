"""Bytes, to text in UTF-8."""

import codecs
import sys

from cfcore.data.reading.types import Unclear

# With more candidates, Western titles are taken for Cyrillic or the like.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp949", "cp932", "gb18030")


def to_utf8(name: str, content: bytes, chosen: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that it had."""
    import chardet

    if chosen:
        return _recoded(name, content, chosen), chosen
    # Every byte is examined, for one accent may come last. A limit of len(content) would copy it twice.
    found = chardet.detect(content, max_bytes=sys.maxsize, include_encodings=ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise Unclear(
            f"{name} is not a table, or is text with many control characters. "
            "Give CSV or other text, Excel, Parquet or JSON.",
            "encoding",
            {"utf-8": "It is text"},
        )
    is_ascii = found["encoding"] == "ascii"
    if is_ascii and found["confidence"] == 1:  # With a NUL in it, chardet is less sure.
        return content, "utf-8"
    encoding = "utf-8" if is_ascii else found["encoding"]
    return _recoded(name, content, encoding), encoding


def _recoded(name: str, content: bytes, encoding: str) -> bytes:
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
    except UnicodeError:
        raise Unclear(
            f"{name} is not {encoding} text, or is cut off. Choose its encoding.",
            "encoding",
            {other: other for other in ("utf-8", "utf-16", "cp1252", "latin-1") if other != encoding},
        ) from None


def with_newlines(text: bytes) -> bytes:
    """With the line ends of Windows and old Macs made plain."""
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
