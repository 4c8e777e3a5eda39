"""One visual language. The colours follow Okabe and Ito, and read on light and dark alike."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from cfcore.models.registry import ModelSpec

BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY, OLIVE, VIOLET = PALETTE = (
    "#2B83C6", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#8C8C8C", "#A89F1E", "#8E6FD8",
)  # fmt: skip
HEAD, TAIL = ORANGE, BLUE
_DASHES = "solid", "dash", "dot", "dashdot", "longdash", "longdashdot"
_SYMBOLS = "circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star"
_SPARE_COLOURS = (
    "#A0714F",
    "#E8548B",
    "#2FB8B8",
    "#7DB840",
    "#6C7FE0",
    "#C455D6",
    "#5F8F8F",
    "#D9A38A",
    "#B04A4A",
)
# A colour, and places in the lists of line styles and markers. Models that often meet have different colours.
_LOOKS = {
    "puresvd": (BLUE, 0, 0), "nncosngbr_raw": (GREEN, 0, 4), "nncosngbr": (SKY, 3, 3), "toppop": (ORANGE, 2, 6),
    "corngbr": (PINK, 1, 2), "svdpp": (VIOLET, 1, 7), "asysvd": (OLIVE, 4, 3), "movieavg": (GREY, 2, 5),
    "item_knn": (RED, 0, 0), "ease": (GREEN, 0, 7), "ials": (VIOLET, 0, 2), "rp3beta": (OLIVE, 0, 5),
    "user_knn": (RED, 0, 1), "mf": (SKY, 0, 4), "baseline": (GREY, 1, 1), "random": (GREY, 3, 4),
    "trending": (PINK, 1, 3), "buy_again": (VIOLET, 3, 1),
}  # fmt: skip


class Look(NamedTuple):
    colour: str
    dash: str
    symbol: str


def looks(specs: Iterable[ModelSpec]) -> list[Look]:
    """A model keeps its usual colour unless an earlier one has it. Variants also differ in line and marker."""
    seen: Counter[str] = Counter()
    found: list[Look] = []
    for number, spec in enumerate(specs):
        name, taken = spec.method.name, {look.colour for look in found}
        usual, dash, symbol = _LOOKS.get(name, (_SPARE_COLOURS[0], 0, number))
        colour = next(
            (each for each in (usual, *_SPARE_COLOURS, *PALETTE) if each not in taken), usual
        )
        found.append(
            Look(
                colour,
                _DASHES[(dash + seen[name]) % len(_DASHES)],
                _SYMBOLS[(symbol + seen[name]) % len(_SYMBOLS)],
            )
        )
        seen[name] += 1
    return found
