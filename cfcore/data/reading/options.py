"""The options that say how to read a table, and the small notations that their values use."""

import csv
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from cfcore.data.dataset import LARGEST_RATING
from cfcore.data.scales import Scale
from cfcore.errors import InputError

NONE = "none"
AUTO = "auto"
ALL_SHEETS = "all"  # The option `sheet` then reads all sheets, unless one is itself called "all".
ROLES = "user", "item", "rating", "time", "title"
SWITCHES = "swap", "header", "item_lists", "accept"
CONDITIONS = "keep", "drop"  # These options hold any number of conditions.
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "::": "::"}
# Detection chooses among these encodings. With more, it takes Western titles for Cyrillic.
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
    "spellings": ("apart", "merged"),
    "join": ("first", "last", NONE),
}
_LONGEST_SEPARATOR = 3


class Weights(NamedTuple):
    """The weight of each value in a `column` of event types."""

    column: str
    by_value: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Whatever is left unset is worked out. `api.load` explains each option.

    Columns go by name, or by number from 1, and "none" says that there is no such column.
    `keep` and `drop` take one condition or several, each like "status=returned,cancelled".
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
    weights: str | None = None
    item_lists: bool | None = None
    spellings: str | None = None
    join: str | None = None
    accept: bool = False

    def __post_init__(self) -> None:
        for option in fields(self):
            given = getattr(self, option.name)
            value = option.default if given in (None, "") else _checked(option.name, given)
            object.__setattr__(self, option.name, value)
        if self.weights and self.rating not in (None, NONE):
            raise InputError("Weights take the place of ratings. Give one of the two.")

    @property
    def columns_of_conditions(self) -> list[str]:
        """The labels of the columns by which `keep`, `drop` and `weights` choose rows."""
        conditions = (*self.keep, *self.drop, *filter(None, [self.weights]))
        return [label for label, _ in split_conditions(conditions)]

    @property
    def weights_by_value(self) -> Weights | None:
        """The column and the weights that the option `weights` gives, or None if it is unset."""
        return _parse_weights(self.weights) if self.weights else None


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


def missing_ids_of(text: str | None, role: str) -> list[str] | None:
    """Return the ids that the option `missing_ids` lists for "user" or "item".

    An id is for both, unless it starts with its role, as in "user:0". The result is None if the
    option says nothing about this role.
    """
    other_prefix = "item:" if role == "user" else "user:"
    entries = [entry for entry in split_values(text) if not entry.startswith(other_prefix)]
    if not entries and text != NONE:
        return None
    return [entry.removeprefix(f"{role}:") for entry in entries]


def with_missing_ids(text: str | None, role: str, ids: Sequence[str]) -> str:
    """Return the option `missing_ids` with further `ids` for "user" or "item".

    Without any, the result says that this role has no missing ids.
    """
    earlier = split_values(text)
    if not earlier and not ids:
        return NONE
    return join_values([*earlier, *(f"{role}:{each}" for each in ids or [""])])


def parse_scale(text: str | None) -> Scale | None:
    """Return the two ends of a scale that is written like "1,5", or None for any other text."""
    try:
        low, high = map(float, split_values(text))
    except ValueError:
        return None
    return (low, high) if -LARGEST_RATING <= low < high <= LARGEST_RATING else None


def _parse_weights(text: str) -> Weights | None:
    """Return weights that are written like "event=view:1,cart:3", or None for any other text."""
    column, _, entries = text.partition("=")
    by_value = {}
    for entry in split_values(entries):
        value, colon, number = entry.rpartition(":")
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not colon or not 0 < weight <= LARGEST_RATING or value.strip().lower() in by_value:
            return None
        by_value[value.strip().lower()] = weight
    return Weights(column.strip(), by_value) if column.strip() and by_value else None


def _checked(name: str, value: object) -> object:
    """Return a value in the form that the option `name` holds, or raise an `InputError`.

    Any value may come as text, since links and the command give everything so.
    """
    texts = [str(each) for each in value] if isinstance(value, list | tuple) else [str(value)]
    text = texts[0] if len(texts) == 1 else join_values(texts)
    if name == "separator":
        text = SEPARATORS.get(text.lower(), text.replace("\\t", "\t"))
    is_valid, remedy = _rule_of(name)
    if not all(map(is_valid, texts if name in CONDITIONS else [text])):
        raise InputError(f"{name} cannot be '{text}'. {remedy}.")
    if name in CONDITIONS:
        return tuple(texts)
    if name in SWITCHES:
        return text.lower() == "true"
    means_unset = (name, text) in (("scale", AUTO), ("weights", NONE))
    return None if means_unset else text


def _rule_of(name: str) -> tuple[Callable[[str], bool], str]:
    """Return the test that an option's value must pass, and advice for one that fails."""
    if name in SWITCHES:
        return lambda text: text.lower() in ("true", "false"), "Choose true or false"
    if name in CONDITIONS:
        remedy = "Give a column and its values, as in status=returned,lost"
        return lambda text: text == NONE or "=" in text[1:], remedy
    if name in CHOICES:
        return lambda text: text in CHOICES[name], f"Choose one of: {', '.join(CHOICES[name])}"
    if name in ("not_rated", "missing_ids"):
        remedy = "List values with commas between them, or say none"
        return lambda text: all(split_values(text)), remedy
    if name == "scale":
        remedy = "Give the lowest and the highest rating, as in 1,5"
        return lambda text: text == AUTO or parse_scale(text) is not None, remedy
    if name == "weights":
        remedy = "Give a column, and each value once with a weight above 0: event=view:1,buy:5"
        return lambda text: text == NONE or _parse_weights(text) is not None, remedy
    if name == "separator":
        return _is_separator, f"Give a character, or: {', '.join(SEPARATORS)}"
    if name == "encoding":
        return _is_encoding, "Give one such as utf-8 or cp1252"
    return lambda text: True, ""


def _is_separator(text: str) -> bool:
    """Return whether a text can stand between the fields of a line."""
    is_visible = text.isprintable() or text == "\t"
    return len(text) <= _LONGEST_SEPARATOR and '"' not in text and is_visible


def _is_encoding(name: str) -> bool:
    """Return whether Python knows a text encoding of this name."""
    try:
        return bool("a".encode(name))
    except (LookupError, ValueError):
        return False
