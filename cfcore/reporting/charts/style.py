"""The colours, line styles and markers of all charts.

The colours follow Okabe and Ito, and read on light and dark backgrounds alike.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cfcore.models.registry import ModelSpec

BLUE = "#2B83C6"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
SKY = "#56B4E9"
PINK = "#CC79A7"
GREY = "#8C8C8C"
OLIVE = "#A89F1E"
VIOLET = "#8E6FD8"
PALETTE = BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY, OLIVE, VIOLET
HEAD = ORANGE
TAIL = BLUE

_DASHES = "solid", "dash", "dot", "dashdot", "longdash", "longdashdot"
_SYMBOLS = "circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star"
# For models that have no usual colour, or whose usual colour is taken.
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


class Look(NamedTuple):
    """How a model is drawn.

    Attributes:
        colour: Its colour, as "#rrggbb".
        dash: Plotly's name for the style of its line.
        symbol: Plotly's name for its marker.
    """

    colour: str
    dash: str
    symbol: str


# Models that often meet in one chart have different colours.
_USUAL_LOOKS = {
    "puresvd": Look(BLUE, "solid", "circle"),
    "nncosngbr_raw": Look(GREEN, "solid", "x"),
    "nncosngbr": Look(SKY, "dashdot", "triangle-up"),
    "toppop": Look(ORANGE, "dot", "cross"),
    "corngbr": Look(PINK, "dash", "diamond"),
    "svdpp": Look(VIOLET, "dash", "star"),
    "asysvd": Look(OLIVE, "longdash", "triangle-up"),
    "movieavg": Look(GREY, "dot", "triangle-down"),
    "item_knn": Look(RED, "solid", "circle"),
    "ease": Look(GREEN, "solid", "star"),
    "ials": Look(VIOLET, "solid", "diamond"),
    "rp3beta": Look(OLIVE, "solid", "triangle-down"),
    "user_knn": Look(RED, "solid", "square"),
    "mf": Look(SKY, "solid", "x"),
    "baseline": Look(GREY, "dash", "square"),
    "random": Look(GREY, "dashdot", "x"),
    "trending": Look(PINK, "dash", "triangle-up"),
    "sequence": Look(OLIVE, "dash", "triangle-up"),
    "content": Look(SKY, "dot", "diamond"),
    "blend": Look("#C455D6", "solid", "square"),
    "buy_again": Look(VIOLET, "dashdot", "square"),
}


def looks(specs: Iterable[ModelSpec]) -> list[Look]:
    """Return a look for each of the models in one chart.

    A model keeps its usual colour unless an earlier one has taken it. Further variants of one
    model also get the next line style and the next marker.
    """
    variants_so_far: Counter[str] = Counter()
    chosen: list[Look] = []
    for position, spec in enumerate(specs):
        name = spec.method.name
        spare_look = Look(_SPARE_COLOURS[0], "solid", _SYMBOLS[position % len(_SYMBOLS)])
        usual = _USUAL_LOOKS.get(name, spare_look)
        taken = {look.colour for look in chosen}
        candidates = usual.colour, *_SPARE_COLOURS, *PALETTE
        colour = next((colour for colour in candidates if colour not in taken), usual.colour)
        dash = _steps_after(usual.dash, variants_so_far[name], _DASHES)
        symbol = _steps_after(usual.symbol, variants_so_far[name], _SYMBOLS)
        chosen.append(Look(colour, dash, symbol))
        variants_so_far[name] += 1
    return chosen


def _steps_after(start: str, steps: int, cycle: Sequence[str]) -> str:
    """Return the entry that comes so many steps after `start`, going round at the end."""
    return cycle[(cycle.index(start) + steps) % len(cycle)]
