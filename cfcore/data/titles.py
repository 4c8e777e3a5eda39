"""Finding an item by the title and year that another site gives it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_YEAR = re.compile(r"\s*\((\d{4})(?:[-–/][^()]*)?\)\s*$")
_LAST_BRACKET = re.compile(r"\s*\((?:a\.?k\.?a\.? )?([^()]+)\)\s*$")
_ARTICLE_LAST = re.compile(
    r"(.+), (the|an?|l[aeo]s?|l'|il|el|i|gli|der|die|das|de[nt]?|une?|o|en)(:.*)?"
)
_ARTICLE_FIRST = re.compile(r"(the|an?) ")
_PART_BREAK = re.compile(r",? or[:,] |: | [-–—] ")
_NUMBERED = re.compile(r"(episode|part|chapter|vol(ume|\.)?) \S+", re.IGNORECASE)
# A maker's name may stand before a title, as in "Monty Python's Life of Brian". With fewer words on
# either side, the possessive is more likely part of the title, as in "Bridget Jones's Diary".
_AFTER_MAKER = re.compile(r"\S+ \S+['’]s (\S+ \S+ .+)")

# This maps a normalized title and a year to the positions of the items that go by that title.
_Positions = dict[tuple[str, int | None], set[int]]


class Match(NamedTuple):
    """An item that fits a title. Matches sort from the most certain to the least.

    Attributes:
        doubt: This is 0 for the same title and year, and grows with each allowance that was made.
        position: The item's position among the titles that were searched.
    """

    doubt: int
    position: int


class TitleIndex:
    """Finds items by title and year, among titles like "Postman, The (Postino, Il) (1994)".

    It knows each item by its main title, by the alternative titles in brackets, and by partial
    titles such as the part before a colon.
    """

    def __init__(self, titles: Iterable[str]) -> None:
        """Index the titles, which are given in the order of their items' positions."""
        self._main: _Positions = defaultdict(set)
        self._alternative: _Positions = defaultdict(set)
        self._partial: _Positions = defaultdict(set)
        self._any_year: dict[str, set[int]] = defaultdict(set)
        for position, title in enumerate(titles):
            self._add(title, position)

    def _add(self, title: str, position: int) -> None:
        """Enter one item under its main title, its alternative titles and its partial titles."""
        whole, year = _split_off_year(title)
        main, alternatives = _split_off_brackets(whole)
        for key in map(_key, {whole, main}):
            self._main[key, year].add(position)
            self._any_year[key].add(position)
        for key in map(_key, alternatives):
            self._alternative[key, year].add(position)
            self._any_year[key].add(position)
        first_part = _PART_BREAK.split(main)[0]
        for part in first_part, *_short_titles(main):
            self._partial[_key(part), year].add(position)

    def find(self, title: str, year: int | None = None) -> Match | None:
        """Return the one item that fits a title best, or None if none or several do.

        Without a `year`, one in brackets at the end of the title is used.
        """
        if year is None:
            title, year = _split_off_year(title)
        if not _key(title):
            return None
        for doubt, positions in enumerate(self._candidates(title, year)):
            if positions:
                return Match(doubt, min(positions)) if len(positions) == 1 else None
        return None

    def _candidates(self, title: str, year: int | None) -> Iterator[set[int]]:
        """Yield the sets of items that fit a title and year, from the strictest reading on."""
        key = _key(title)
        if year is None:
            yield self._any_year.get(key, set())
            return
        yield _lookup(self._main, [key], [year])
        yield _lookup(self._alternative, [key], [year])
        # Either the indexed title or the wanted one may be the shorter of the two.
        short_keys = map(_key, _short_titles(title))
        yield _lookup(self._partial, [key], [year]) | _lookup(self._main, short_keys, [year])
        # Sites differ by a year, between a festival and the release.
        near_years = [year - 1, year + 1]
        yield _lookup(self._main, [key], near_years)
        yield _lookup(self._alternative, [key], near_years)
        # An indexed title that has no year may be of any.
        yield _lookup(self._main, [key], [None])
        yield _lookup(self._alternative, [key], [None])


def _lookup(index: _Positions, keys: Iterable[str], years: Sequence[int | None]) -> set[int]:
    """Return the positions that an index has under any of the title keys in any of the years."""
    return {position for key in keys for year in years for position in index.get((key, year), ())}


def _short_titles(title: str) -> list[str]:
    """Return the shorter titles that a film also goes by.

    "Star Wars: Episode IV - A New Hope" gives "A New Hope", "Star Wars" and "Star Wars: A New
    Hope". "Monty Python's Life of Brian" gives "Life of Brian".
    """
    series, *subtitles = _PART_BREAK.split(title)
    short_titles = []
    if subtitles:
        last = subtitles[-1]
        # One word is too little, since two films of a year can share it.
        if " " in last and not _NUMBERED.fullmatch(last):
            short_titles.append(last)
        if _NUMBERED.fullmatch(subtitles[0]):
            short_titles.append(series)
            if len(subtitles) > 1:
                short_titles.append(f"{series}: {last}")
    if after_maker := _AFTER_MAKER.fullmatch(title):
        short_titles.append(after_maker[1])
    return short_titles


def _split_off_brackets(title: str) -> tuple[str, set[str]]:
    """Split a title like "Seven (a.k.a. Se7en)" into its main title and its alternative ones."""
    alternatives: set[str] = set()
    while True:
        bracket = _LAST_BRACKET.search(title)
        if bracket is None or bracket.start() == 0:
            return title, alternatives
        title = title[: bracket.start()]
        alternatives.add(bracket[1])


def title_key(title: str) -> tuple[str, int | None]:
    """Return a normalized main title and the year, which two spellings of one film both give."""
    whole, year = _split_off_year(title)
    main, _ = _split_off_brackets(whole)
    return _key(main), year


def _split_off_year(title: str) -> tuple[str, int | None]:
    """Split a title like "Heat (1995)" into the title and the year, which is None if missing."""
    year = _YEAR.search(title)
    if year is None or year.start() == 0:
        return title, None
    return title[: year.start()], int(year[1])


def _key(title: str) -> str:
    """Normalize a title for comparing, so that "Matrix, The" and "The Matrix" are both "matrix".

    Case, accents, spaces, punctuation and an English article are dropped. An article of another
    language is moved to the front.
    """
    title = title.strip().casefold().replace("&", " and ").replace("’", "'")
    if inverted := _ARTICLE_LAST.fullmatch(title):
        name, article, subtitle = inverted.groups(default="")
        title = f"{article} {name}{subtitle}"
    if english_article := _ARTICLE_FIRST.match(title):
        title = title[english_article.end() :]
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", title))
