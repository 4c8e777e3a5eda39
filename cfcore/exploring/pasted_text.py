"""Splitting a small table that was typed or pasted into its cells.

The first line names the items, with or without a corner cell. Each further line has a person and
their ratings.
"""

import csv
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from cfcore.data.reading.names import is_named, plain
from cfcore.data.reading.parsing import is_blank
from cfcore.errors import InputError

Records = list[list[str]]

_SEPARATORS = "\t;,|"
_RULE = re.compile(r"[ |+:]*[-=][-= |+:]*")  # A drawn line, as Markdown has below the heading.
_WORD = re.compile(r'"[^"]*"|\S+')
_WORDS_FOR_PEOPLE = "who", "people", "names"  # These head the people, as the names of users do.


def records_of(text: str) -> Records:
    """Return the lines of a table as lists of cells. The first always starts with a corner cell.

    Tabs, semicolons, commas, Markdown's pipes or spaces part the cells. An `InputError` is raised
    if the text does not tell under which item a rating stands.
    """
    lines = unicodedata.normalize("NFC", text).splitlines()
    lines = [line for line in lines if line.strip() and not _RULE.fullmatch(line)]
    if not lines:
        return []
    separator = _separator_of(lines)
    if separator is None:
        return _spaced_records(lines)
    records = _piped_records(lines) if separator == "|" else _csv_records(lines, separator)
    records = [record for record in records if any(record)]
    if len(records) > 1:
        heading, *rows = records
        lacks_corner = heading[0] and max(map(len, rows)) == len(heading) + 1
        if lacks_corner:
            heading.insert(0, "")
    return records


def _separator_of(lines: list[str]) -> str | None:
    """Return the mark that parts the cells, or None if only spaces do."""
    body = "".join(lines[1:])
    # Names may hold the other marks, but the first in the heading follows the corner cell.
    marks = [mark for mark in lines[0] if mark in _SEPARATORS]
    return next((mark for mark in marks if mark in body or not body), None)


def _csv_records(lines: list[str], separator: str) -> Records:
    """Split lines at a separator, except inside quotes."""
    stripped_lines = [line.strip(" ") for line in lines]
    try:
        records = list(csv.reader(stripped_lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"The table cannot be read: {error}.") from None
    return [[cell.strip() for cell in record] for record in records]


def _piped_records(lines: list[str]) -> Records:
    """Split the lines of a Markdown table, and drop its borders and its marks for bold text."""
    lines = [line.strip() for line in lines]
    if all(line.startswith("|") for line in lines):
        lines = [line[1:] for line in lines]
    if lines[0].endswith("|"):
        lines = [line.removesuffix("|") for line in lines]
    records = [re.split(r"(?<!\\)\|", line) for line in lines]
    return [[cell.strip(" \t*").replace("\\|", "|") for cell in record] for record in records]


class _Cell(NamedTuple):
    """Some text of a line, which reaches from the position `start` to just before `end`."""

    text: str
    start: int
    end: int

    def touches(self, following: "_Cell") -> bool:
        """Return whether no more than one space stands between this cell and a `following` one."""
        return following.start - self.end <= 1

    def joined(self, following: "_Cell") -> "_Cell":
        """Return one cell of this and a `following` one."""
        return _Cell(f"{self.text} {following.text}", self.start, following.end)


class _Row(NamedTuple):
    """The line of one person in a table that is parted by spaces."""

    person: _Cell
    ratings: list[_Cell]


def _spaced_records(lines: list[str]) -> Records:
    """Split a table in which spaces part the cells, but may also be in names or stand for gaps."""
    # A Korean letter is two columns wide in an editor, and one to a program that pads by length.
    by_length = _spaced_reading(lines, len)
    by_width = _spaced_reading(lines, _width_on_screen)
    reading = by_length or by_width
    if reading is None or by_width not in (None, reading):
        raise InputError(
            "The spaces do not tell which item each rating belongs to: a rating is left out, or a "
            "name has several words. Put ? in each gap and quotes around such names, "
            "or part the cells by commas or tabs."
        )
    return reading


def _width_on_screen(text: str) -> int:
    """Return how many columns a text takes in a font of fixed width."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _spaced_reading(lines: list[str], width: Callable[[str], int]) -> Records | None:
    """Return the cells of lines that are parted by spaces, or None if they are ambiguous.

    `width` measures a text, to find what stands below what.
    """
    words, *body = (_words(line.expandtabs(), width) for line in lines)
    rows = _rows(body)
    # Each word may name an item, or two spaces may part names that have several words.
    phrases = _phrases(words)
    headings = [phrases, words] if len(phrases) > 1 else [words]

    if all(len(row.ratings) == len(words) for row in rows):
        return _records(words, rows, _in_order(rows))
    for heading in headings:
        items = heading[1:] if _has_corner(heading, rows) else heading
        places = _places_below(items, rows)
        if places is not None:
            return _records(items, rows, places)

    # The heading is not above its columns, as when copying has lost its indentation.
    places = _places_in_columns(rows)
    column_count = len({place for row_places in places for place in row_places})
    # Without padding, ratings may stand below one another by chance.
    is_padded = any(len(_phrases([row.person, *row.ratings])) > 1 for row in rows)
    has_columns = is_padded and _are_aligned(rows, places)
    for heading in headings:
        items = heading[1:] if _is_corner_label(heading[0].text) else heading
        if has_columns and column_count == len(items):
            return _records(items, rows, places)
        if not has_columns and all(len(row.ratings) == len(items) for row in rows):
            return _records(items, rows, _in_order(rows))
    return None


def _words(line: str, width: Callable[[str], int]) -> list[_Cell]:
    """Return the words of a line with their positions. What stands in quotes is one word."""
    words = []
    position = 0
    previous_end = 0
    for match in _WORD.finditer(line):
        start = position + width(line[previous_end : match.start()])
        position = start + width(match[0])
        previous_end = match.end()
        words.append(_Cell(match[0].strip('"'), start, position))
    return words


def _phrases(words: list[_Cell]) -> list[_Cell]:
    """Join the words that only one space parts."""
    phrases = words[:1]
    for word in words[1:]:
        if phrases[-1].touches(word):
            phrases[-1] = phrases[-1].joined(word)
        else:
            phrases.append(word)
    return phrases


def _rows(lines: list[list[_Cell]]) -> list[_Row]:
    """Part the words of each line into a person's name and their ratings."""
    texts = pd.Series([word.text for line in lines for word in line], dtype="str")
    name_words = set(texts[texts.str.match(r"[^\W\d]") & ~is_blank(texts)])
    # In "User 1" and "User 2", the number is all that tells people apart.
    are_numbered = len(lines) > 1 and len({line[0].text for line in lines}) == 1
    rows = []
    for person, *rest in lines:
        if are_numbered and rest and person.touches(rest[0]):
            person = person.joined(rest.pop(0))
        while rest and person.touches(rest[0]) and rest[0].text in name_words:
            person = person.joined(rest.pop(0))
        rows.append(_Row(person, rest))
    return rows


def _is_corner_label(text: str) -> bool:
    """Return whether a heading's first cell names no item, as "Name", "-" or "user/item"."""
    is_split_corner = "\\" in text or is_named(text.partition("/")[0], "user")
    is_mark = not plain(text)
    is_word = is_named(text, "bare name") or plain(text) in _WORDS_FOR_PEOPLE
    return is_split_corner or is_mark or is_word


def _has_corner(heading: list[_Cell], rows: list[_Row]) -> bool:
    """Return whether the first cell of an aligned heading stands above the people."""
    if len(heading) == 1 or heading[0].start >= max(row.person.end for row in rows):
        return False
    return _is_corner_label(heading[0].text) or not heading[0].touches(heading[1])


def _places_below(items: list[_Cell], rows: list[_Row]) -> list[list[int]] | None:
    """Return for each rating the index of the item above it, or None if they are not aligned."""
    if any(row.person.end > items[0].start for row in rows):
        return None
    item_at: dict[int, int] = {}
    for index, item in enumerate(items):
        item_at |= dict.fromkeys(range(item.start, item.end), index)
    places: list[list[int]] = []
    for row in rows:
        places.append([])
        for rating in row.ratings:
            above = {item_at[at] for at in range(rating.start, rating.end) if at in item_at}
            if len(above) != 1:
                return None
            places[-1].append(above.pop())

    rated = {place for row_places in places for place in row_places}
    for index in range(1, len(items)):
        # A word that has no ratings below it may be part of its neighbor's name.
        if items[index - 1].touches(items[index]) and not {index - 1, index} <= rated:
            return None
    return places if _are_aligned(rows, places) else None


def _places_in_columns(rows: list[_Row]) -> list[list[int]]:
    """Return for each rating the index of its column. Columns are parted by blank strips."""
    filled = {at for row in rows for cell in row.ratings for at in range(cell.start, cell.end)}
    column_at = {}
    column = -1
    for position in sorted(filled):
        if position - 1 not in filled:
            column += 1
        column_at[position] = column
    return [[column_at[rating.start] for rating in row.ratings] for row in rows]


def _are_aligned(rows: list[_Row], places: list[list[int]]) -> bool:
    """Return whether the ratings at each place stand clear of the names and below one another."""
    names_end = max(row.person.end for row in rows)
    columns: dict[int, list[_Cell]] = {}
    for row, row_places in zip(rows, places, strict=True):
        for rating, place in zip(row.ratings, row_places, strict=True):
            columns.setdefault(place, []).append(rating)
    return all(
        names_end < max(cell.start for cell in cells) < min(cell.end for cell in cells)
        for cells in columns.values()
    )


def _in_order(rows: list[_Row]) -> list[list[int]]:
    """Return the places of ratings that leave no gaps: 0, 1, 2 and so on in each row."""
    return [list(range(len(row.ratings))) for row in rows]


def _records(items: list[_Cell], rows: list[_Row], places: list[list[int]]) -> Records:
    """Return the table with each rating under the item that `places` gives for it."""
    records = [["", *(item.text for item in items)]]
    for row, row_places in zip(rows, places, strict=True):
        cells = [""] * len(items)
        for rating, place in zip(row.ratings, row_places, strict=True):
            cells[place] = rating.text
        records.append([row.person.text, *cells])
    return records
