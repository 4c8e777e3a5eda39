"""The options that go into reading, and the results and errors that come out of it."""

import csv
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields

import pandas as pd

from cfcore.data.dataset import LARGEST_RATING, Dataset
from cfcore.data.scales import Scale
from cfcore.errors import AmbiguityError, InputError

NONE = "none"
AUTO = "auto"
ROLES = "user", "item", "rating", "time", "title"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "::": "::"}
# Those that are detected. With more, Western titles are taken for Cyrillic or the like.
ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "cp949",
    "cp932",
    "gb18030",
)
LIST_LAYOUTS = "lists", "baskets"
CHOICES = {
    "layout": ("long", "wide", *LIST_LAYOUTS),
    "zeros": ("ratings", "unrated"),
    "dates": ("day-first", "month-first", "year-first"),
    "values": ("ratings", "counts"),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Whatever is left unset is worked out.

    Columns go by name, or by number from 1, and "none" says that there is no such column.
    `keep` and `drop` take one condition or several, each like "status=returned,cancelled".
    `scale` is the lowest and the highest real rating, like "1,5".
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
    scale: str | None = None
    dates: str | None = None
    values: str | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    missing_ids: str | None = None

    def __post_init__(self) -> None:
        for each in fields(self):
            given = getattr(self, each.name)
            object.__setattr__(
                self, each.name, each.default if given in (None, "") else _checked(each.name, given)
            )


def split_values(text: str | None) -> list[str]:
    """Split an option's text at its commas, except inside quotes. "none" gives no values."""
    lines = [] if text is None or text == NONE else text.splitlines()
    return [value.strip() for row in csv.reader(lines, skipinitialspace=True) for value in row]


def join_values(values: list[str]) -> str:
    """Join values into the text of an option, which `split_values` takes apart again."""
    quoted = ('"' + value.replace('"', '""') + '"' for value in values)
    needs_quotes = any(value in ("", NONE) or set(value) & set(',"') for value in values)
    return ",".join(quoted if needs_quotes else values) or NONE


def split_conditions(conditions: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """Split each condition, such as "status=returned,lost", into its column and its values.

    Nothing after the = stands for empty cells.
    """
    parts = (condition.partition("=") for condition in conditions if condition != NONE)
    return [(column.strip(), split_values(values) or [values]) for column, _, values in parts]


def parse_scale(text: str | None) -> Scale | None:
    """Return the two ends of a scale that is written like "1,5", or None for any other text."""
    try:
        low, high = map(float, split_values(text))
    except ValueError:
        return None
    return (low, high) if -LARGEST_RATING <= low < high <= LARGEST_RATING else None


def _checked(name: str, value: object) -> object:
    """Return a value in the form that the option `name` holds, or raise an `InputError`.

    Any value may come as text, since links and the command give everything so.
    """
    texts = list(map(str, value if isinstance(value, list | tuple) else [value]))
    text = texts[0] if len(texts) == 1 else join_values(texts)
    held: object = text
    if name in ("swap", "header"):
        held, is_valid, remedy = (
            text.lower() == "true",
            text.lower() in ("true", "false"),
            "Choose true or false",
        )
    elif name in ("keep", "drop"):
        held, remedy = tuple(texts), "Give a column and its values, as in status=returned,lost"
        is_valid = all(each == NONE or "=" in each[1:] for each in texts)
    elif name in ("not_rated", "missing_ids"):
        is_valid, remedy = (
            all(split_values(text)),
            "List values with commas between them, or say none",
        )
    elif name == "scale":
        held = None if text == AUTO else text
        is_valid = text == AUTO or parse_scale(text) is not None
        remedy = "Give the lowest and the highest rating, as in 1,5"
    elif name == "separator":
        held = mark = SEPARATORS.get(text.lower(), text.replace("\\t", "\t"))
        is_valid = len(mark) <= 3 and '"' not in mark and (mark.isprintable() or mark == "\t")
        remedy = f"Give a character, or: {', '.join(SEPARATORS)}"
    elif name == "encoding":
        is_valid, remedy = False, "Give one such as utf-8 or cp1252"
        with suppress(LookupError, ValueError):
            is_valid = bool("a".encode(text))
    else:
        is_valid, remedy = (
            text in CHOICES.get(name, [text]),
            f"Choose one of: {', '.join(CHOICES.get(name, []))}",
        )
    if not is_valid:
        raise InputError(f"{name} cannot be '{text}'. {remedy}.")
    return held


@dataclass(frozen=True, eq=False)
class Preview:
    """What the user is shown of a table, in order to check or correct how it is read.

    Attributes:
        table: The first rows, as text.
        options: The options as they were really used.
        sheets: The names of the workbook's sheets.
        reasons: For each role, why its column was taken.
        categories: The values of each column that has only a few.
    """

    table: pd.DataFrame
    options: ReadOptions
    sheets: tuple[str, ...] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Reading:
    """Data, with the account of how it was read.

    Attributes:
        data: The ratings.
        preview: The table's first rows, and the options that were used.
        notes: Sentences that tell the user about the guesses.
        rows: The number of pairs in the data, plus all the entries that were dropped.
        dropped: The number of entries that were left out for each reason.
        left_out: The file, line, reason and content of each of those entries.
        unread: The files of a folder or an archive that were passed over.
        total_count: The number of entries that only sum up others, such as a row of totals.
    """

    data: Dataset
    preview: Preview
    notes: tuple[str, ...]
    rows: int
    dropped: dict[str, int]
    left_out: pd.DataFrame
    unread: tuple[str, ...] = ()
    total_count: int = 0

    @property
    def stray_count(self) -> int:
        """The number of stray ratings that were left out."""
        return self.dropped.get("stray", 0)


class UnclearError(AmbiguityError):
    """Raised when a file does not tell how to read it. `preview` shows how far reading came."""

    preview: Preview | None = None


class NoUsersError(UnclearError):
    """Raised when a table does not say who chose what.

    If no `option` can mend that, the table is one person's profile.
    """
