"""Finding an item by the title and year that another site gives it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_YEAR = re.compile(r"\s*\((\d{4})(?:[-–/][^()]*)?\)\s*$")
_LAST_BRACKET = re.compile(r"\s*\((?:a\.?k\.?a\.? )?([^()]+)\)\s*$")
_ARTICLE_LAST = re.compile(r"(.+), (the|an?|l[aeo]s?|l'|il|el|i|gli|der|die|das|de[nt]?|une?|o|en)(:.*)?")
_ARTICLE_FIRST = re.compile(r"(the|an?) ")


class TitleIndex:
    """Positions by title, for titles written like "Postman, The (Postino, Il) (1994)"."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._known: dict[str, list[tuple[int, int | None, bool]]] = defaultdict(list)
        for position, title in enumerate(titles):
            name, year = _without_year(title)
            self._known[_key(name)].append((position, year, True))
            others = []
            while (bracket := _LAST_BRACKET.search(name)) and bracket.start() > 0:
                name = name[: bracket.start()]
                others.append(bracket[1])
            for other in [*others, name] if others else []:
                self._known[_key(other)].append((position, year, other is name))

    def find(self, title: str, year: int | None = None) -> int | None:
        """The one item that fits, or None where none or several do."""
        if year is None:
            title, year = _without_year(title)
        key = _key(title)
        namesakes = self._known.get(key, []) if key else []
        if year is None:
            return _only({position for position, _, _ in namesakes})
        # Sites differ by a year, between a festival and the release.
        for years in [year], [year - 1, year + 1], [None]:
            if fitting := [(position, is_main) for position, known, is_main in namesakes if known in years]:
                return _only({position for position, is_main in fitting if is_main} or set(dict(fitting)))
        return None


def _only(positions: set[int]) -> int | None:
    return positions.pop() if len(positions) == 1 else None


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
