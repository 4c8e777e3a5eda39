"""Writing SVG by hand, for the dot charts, which must show without a script."""

import math
import re
from collections.abc import Iterable, Iterator
from html import escape

from cfcore.text import shortened

# The width that a picture is drawn at, in pixels. A browser scales it to the room that it has.
WIDTH = 900
_LONGEST_TITLE = 200
# A tick that rounding puts just beyond the end of an axis still counts.
_ROUNDING = 1e-9


def safe(text: str, longest: int) -> str:
    """Return users' text, cut to `longest` characters, as the content of a tag or an attribute."""
    # XML has no way to write a control character.
    return escape(re.sub(r"[\x00-\x1f]", " ", shortened(text, longest)))


def tag(name: str, content: str = "", **attributes: object) -> str:
    """Return an SVG element. Neither the content nor the attributes are escaped.

    An underscore in an attribute's name stands for a hyphen, and floats get two decimals.
    """
    written = []
    for attribute, value in attributes.items():
        rounded = round(value, 2) if isinstance(value, float) else value
        written.append(f' {attribute.replace("_", "-")}="{rounded}"')
    return f"<{name}{''.join(written)}>{content}</{name}>"


def ticks(low: float, high: float, most_steps: float) -> Iterator[tuple[float, str]]:
    """Yield evenly spaced round numbers between `low` and `high`, each with its label.

    Their spacing is 1, 2 or 5 times a power of ten: the smallest that fits into the range at
    most `most_steps` times.
    """
    span = high - low
    power_of_ten = 10 ** math.floor(math.log10(span / most_steps))
    spacings = (power_of_ten * factor for factor in (1, 2, 5, 10))
    step = next(spacing for spacing in spacings if span / spacing <= most_steps)
    first = math.ceil(low / step)
    last = math.floor(high / step + _ROUNDING)
    for multiple in range(first, last + 1):
        value = step * multiple
        yield value, f"{value:.4g}".replace("-", "−")


def picture(title: str, height: int, elements: Iterable[str]) -> str:
    """Return a whole SVG picture of these elements. `title` is for those who cannot see it."""
    return tag(
        "svg",
        "".join(elements),
        xmlns="http://www.w3.org/2000/svg",
        aria_label=safe(title, _LONGEST_TITLE),
        viewBox=f"0 0 {WIDTH} {height}",
        font_family="sans-serif",
        font_size=13.5,
        fill="currentColor",
    )
