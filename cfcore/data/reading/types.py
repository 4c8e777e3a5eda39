"""What goes into reading, and what comes out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError, Question

NONE = "none"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "::": "::"}
CHOICES = {
    "layout": ("long", "wide"),
    "zeros": ("ratings", "unrated"),
    "dates": ("day-first", "month-first", "year-first"),
    "values": ("ratings", "counts"),
}


@dataclass(frozen=True)
class File:
    """An upload."""

    name: str
    content: bytes = field(repr=False)


Source: TypeAlias = Path | str | pd.DataFrame | File | Sequence[File | Path]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Whatever is left unset is worked out.

    Columns go by name, or by number from 1, and "none" says that there is no such column.
    """

    user: str | None = None
    item: str | None = None
    rating: str | None = None
    time: str | None = None
    title: str | None = None
    swap: bool = False
    layout: str | None = None
    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    zeros: str | None = None
    not_rated: str | None = None
    dates: str | None = None
    values: str | None = None

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            object.__setattr__(self, name, _checked(name, getattr(self, name)))
        _ = self.markers

    @property
    def markers(self) -> tuple[float | str, ...]:
        """What `not_rated` lists: numbers, and words in lower case."""
        if self.not_rated in (None, NONE):
            return ()
        words = [word.strip().lower() for word in str(self.not_rated).replace("−", "-").split(",")]
        if not all(words):
            raise InputError(f"not_rated cannot be '{self.not_rated}'. List markers, as in -1,99, or say none.")
        numbers = pd.to_numeric(pd.Series(words), errors="coerce").astype(float)
        return tuple(n if math.isfinite(n) else word for n, word in zip(numbers, words, strict=True))


def _checked(name: str, value: object) -> str | bool | None:
    if value is None or value == "":
        return False if name == "swap" else None
    text = str(value)
    if name in ("swap", "header"):
        if text.lower() not in ("true", "false"):
            raise InputError(f"{name} cannot be '{text}'. Choose true or false.")
        return text.lower() == "true"
    if name in CHOICES and text not in CHOICES[name]:
        raise InputError(f"{name} cannot be '{text}'. Choose one of: {', '.join(CHOICES[name])}.")
    if name == "separator":
        text = SEPARATORS.get(text.lower(), text.replace("\\t", "\t"))
        if len(text) > 3 or set(text) & set('"\r\n\0') or (not text.isprintable() and text != "\t"):
            raise InputError(f"separator cannot be '{text}'. Give a character, or: {', '.join(SEPARATORS)}.")
    if name == "encoding":
        try:
            "a".encode(text)
        except (LookupError, ValueError):
            raise InputError(f"There is no encoding '{text}'. Give one such as utf-8 or cp1252.") from None
    return text


@dataclass(frozen=True, eq=False)
class Preview:
    """The first rows as text, and the options as they were really used."""

    table: pd.DataFrame
    options: ReadOptions
    sheets: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    """Data, with the account of how it was read. `rows` is the ratings kept plus all that was `dropped`."""

    data: Dataset
    preview: Preview
    notes: tuple[str, ...]
    rows: int
    dropped: dict[str, int]
    left_out: pd.DataFrame


class Unclear(Question):
    """The file does not tell how to read it. `choices` are values for `option`, each with a caption."""

    def __init__(
        self,
        message: str,
        option: str | None = None,
        choices: Mapping[str, str] | None = None,
        preview: Preview | None = None,
    ) -> None:
        super().__init__(message, option, choices)
        self.preview = preview
