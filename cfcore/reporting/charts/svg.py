"""What the SVG pictures share. One such picture serves the page, the report and a paper.

A browser also draws them several times as fast as Plotly's charts, which Streamlit has it draw twice.
"""

import math
import re
from collections.abc import Iterable, Iterator
from html import escape

from cfcore.text import shortened

WIDTH = 900  # In pixels, as are all sizes here.


def safe(text: str, longest: int) -> str:
    """Users' text as the content of a tag or an attribute. XML has no way to write a control character."""
    return escape(re.sub(r"[\x00-\x1f]", " ", shortened(text, longest)))


def tag(name: str, content: str = "", **attributes: object) -> str:
    """`text_anchor` stands for `text-anchor`, and `class_` for `class`."""
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{content}</{name}>"


def ticks(low: float, high: float, most: float) -> Iterator[tuple[float, str]]:
    """Round numbers between the two, at most about `most` steps apart, each with its text."""
    unit = 10 ** math.floor(math.log10((high - low) / most))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= most)
    for at in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1):
        yield step * at, f"{step * at:.4g}".replace("-", "−")


def picture(title: str, height: int, parts: Iterable[str], is_scaled: bool = True) -> str:
    """`title` is for those who cannot see it. It is scaled from WIDTH as a whole, or else only its width gives way."""
    size: dict[str, object] = (
        {"viewBox": f"0 0 {WIDTH} {height}"} if is_scaled else {"width": "100%", "height": height}
    )
    text = {"font_family": "sans-serif", "font_size": 13.5, "fill": "currentColor"}
    return tag(
        "svg",
        "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        aria_label=safe(title, 200),
        **size,
        **text,
    )
