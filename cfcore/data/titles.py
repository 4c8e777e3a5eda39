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
# A maker's name before a title, as in "Monty Python's Life of Brian". With fewer words on either side,
# the possessive is more likely part of the title, as in "Angela's Ashes" or "Bridget Jones's Diary".
_AFTER_MAKER = re.compile(r"\S+ \S+['’]s (\S+ \S+ .+)")

_Positions = dict[tuple[str, int | None], set[int]]


class Match(NamedTuple):
    """`doubt` is 0 for the same title and year, and grows with each allowance that had to be made."""

    doubt: int
    position: int


class TitleIndex:
    """Positions by title, for titles written like "Postman, The (Postino, Il) (1994)"."""

    def __init__(self, titles: Iterable[str]) -> None:
        # Each maps a title's key and year to the items that go by that title.
        self._main: _Positions = defaultdict(set)
        self._alternative: _Positions = defaultdict(set)
        self._partial: _Positions = defaultdict(set)
        self._any_year: dict[str, set[int]] = defaultdict(set)
        for position, title in enumerate(titles):
            whole, year = _without_year(title)
            name, alternatives = _without_brackets(whole)
            for index, names in (self._main, {whole, name}), (self._alternative, alternatives):
                for key in map(_key, names):
                    index[key, year].add(position)
                    self._any_year[key].add(position)
            for part in _PART_BREAK.split(name)[0], *_short_titles(name):
                self._partial[_key(part), year].add(position)

    def find(self, title: str, year: int | None = None) -> Match | None:
        """The one item that fits best, or None where none or several do."""
        if year is None:
            title, year = _without_year(title)
        if not _key(title):
            return None
        for doubt, positions in enumerate(self._candidates(title, year)):
            if positions:
                return Match(doubt, min(positions)) if len(positions) == 1 else None
        return None

    def _candidates(self, title: str, year: int | None) -> Iterator[set[int]]:
        """The items that fit, under ever looser readings of the title and the year."""
        key = _key(title)
        if year is None:
            yield self._any_year.get(key, set())
            return
        yield _lookup(self._main, [key], [year])
        yield _lookup(self._alternative, [key], [year])
        yield _lookup(self._partial, [key], [year]) | _lookup(
            self._main, map(_key, _short_titles(title)), [year]
        )
        # Sites differ by a year, between a festival and the release.
        for years in [year - 1, year + 1], [None]:
            yield _lookup(self._main, [key], years)
            yield _lookup(self._alternative, [key], years)


def _lookup(index: _Positions, keys: Iterable[str], years: Sequence[int | None]) -> set[int]:
    return {position for key in keys for year in years for position in index.get((key, year), ())}


def _short_titles(title: str) -> list[str]:
    """What a film of a series also goes by. One word is too little: two films of a year can share it."""
    series, *subtitles = _PART_BREAK.split(title)
    short = (
        [subtitles[-1]]
        if subtitles and " " in subtitles[-1] and not _NUMBERED.fullmatch(subtitles[-1])
        else []
    )
    if subtitles and _NUMBERED.fullmatch(subtitles[0]):
        short.append(series)
        if (
            len(subtitles) > 1
        ):  # "Star Wars: The Force Awakens" leaves out the number of its episode.
            short.append(f"{series}: {subtitles[-1]}")
    if after_maker := _AFTER_MAKER.fullmatch(title):
        short.append(after_maker[1])
    return short


def _without_brackets(title: str) -> tuple[str, set[str]]:
    """The title, and the alternative titles in brackets behind it."""
    alternatives = set()
    while (bracket := _LAST_BRACKET.search(title)) and bracket.start() > 0:
        title = title[: bracket.start()]
        alternatives.add(bracket[1])
    return title, alternatives


def title_key(title: str) -> tuple[str, int | None]:
    """What two spellings of one film's title and year have in common."""
    whole, year = _without_year(title)
    return _key(_without_brackets(whole)[0]), year


def _without_year(title: str) -> tuple[str, int | None]:
    year = _YEAR.search(title)
    return (title[: year.start()], int(year[1])) if year and year.start() > 0 else (title, None)


def _key(title: str) -> str:
    """Without case, accents, punctuation or an English article, and with any other article in front."""
    title = title.strip().casefold().replace("&", " and ").replace("’", "'")
    if moved := _ARTICLE_LAST.fullmatch(title):
        title = f"{moved[2]} {moved[1]}{moved[3] or ''}"
    if article := _ARTICLE_FIRST.match(title):
        title = title[article.end() :]
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", title))
