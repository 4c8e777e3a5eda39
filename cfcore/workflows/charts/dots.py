"""Dot-and-interval charts, drawn as SVG: the same picture serves the page, the report and a paper."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from cfcore.evaluation.intervals import Estimate
from cfcore.text import shortened

_WIDTH, _NAMES, _FIGURE, _ROW, _TOP, _BOTTOM = 900, 236, 58, 25, 24, 20  # In pixels.


@dataclass(frozen=True)
class Dot:
    """A `strong` dot has its figure in bold, and one that is not `filled` is a ring."""

    estimate: Estimate
    strong: bool = False
    filled: bool = True


@dataclass(frozen=True)
class Row:
    """`dots` has one entry for each panel."""

    name: str
    details: str
    colour: str
    dots: Sequence[Dot | None]
    stands_out: bool = False


def _text(x: float, y: float, content: str, **style: object) -> str:
    attributes = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in style.items())
    return f'<text x="{x:.1f}" y="{y:.1f}"{attributes}>{content}</text>'


def _safe(text: str, longest: int) -> str:
    return escape(re.sub(r"[\x00-\x1f]", " ", shortened(text, longest)))


def _ticks(low: float, high: float) -> list[float]:
    """Two to four round numbers between the two."""
    unit = 10 ** math.floor(math.log10((high - low) / 3.5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 3.5)
    return [step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _panel(rows: Sequence[Row], at: int, left: float, width: float, from_zero: bool, signed: bool) -> Iterator[str]:
    dots, bottom = [row.dots[at] for row in rows], _TOP + _ROW * len(rows)
    ends = [end for dot in dots if dot for end in dot.estimate if not math.isnan(end)] + [0.0] * from_zero
    low, high = min(ends, default=0), max(ends, default=0)
    high = high if high > low else low + 1

    def x(value: float) -> float:
        return left + 8 + (value - low) / (high - low) * (width - _FIGURE - 18)

    for tick in _ticks(low, high) if any(dots) else []:
        opacity = 0.6 if signed and tick == 0 else 0.14
        yield f'<path d="M{x(tick):.1f} {_TOP}V{bottom}" stroke="currentColor" opacity="{opacity}"/>'
        yield _text(
            x(tick), bottom + 14, f"{tick:.4g}".replace("-", "−"), text_anchor="middle", font_size=11, opacity=0.7
        )
    for place, (row, dot) in enumerate(zip(rows, dots, strict=True)):
        y, figure = _TOP + _ROW * (place + 0.5), "n/a"
        if dot:
            value, start, end = dot.estimate
            if not math.isnan(start):
                yield f'<path d="M{x(start):.1f} {y}H{x(end):.1f}" stroke="{row.colour}" stroke-width="2.5"/>'
            fill = row.colour if dot.filled else "none"
            yield f'<circle cx="{x(value):.1f}" cy="{y}" r="4" fill="{fill}" stroke="{row.colour}" stroke-width="2"/>'
            figure = (f"{value:+z.3f}" if signed else f"{value:.3f}").replace("-", "−")
        yield _text(
            left + width - 14, y + 4.5, figure, text_anchor="end", font_weight=700 if dot and dot.strong else 400
        )


def dot_chart(title: str, headings: Sequence[str], rows: Sequence[Row], from_zero: bool, signed: bool = False) -> str:
    """A panel for each heading, each on its own scale. `signed` marks 0, for differences."""
    height, width = _TOP + _ROW * len(rows) + _BOTTOM, (_WIDTH - _NAMES) / len(headings)
    parts = [f"<title>{_safe(title, 200)}</title>", _text(6, 15, _safe(title, 36), font_weight=600)]
    for place, row in enumerate(rows):
        top, name = _TOP + _ROW * place, _safe(row.name, 30)
        if row.stands_out:
            parts.append(
                f'<rect y="{top}" width="{_WIDTH}" height="{_ROW}" rx="5" fill="{row.colour}" opacity="0.13"/>'
            )
        room = 37 - len(row.name)
        details = f'<tspan font-size="11" fill-opacity="0.7"> {_safe(row.details, room)}</tspan>' * (room > 6)
        whole = f"<title>{_safe(f'{row.name} {row.details}', 300)}</title>"
        parts.append(_text(6, top + 17, name + details + whole, font_weight=700 if row.stands_out else 400))
    for at, heading in enumerate(headings):
        parts.append(_text(_NAMES + at * width + 8, 15, _safe(heading, 34), font_weight=600))
        parts += _panel(rows, at, _NAMES + at * width, width, from_zero, signed)
    frame = f'viewBox="0 0 {_WIDTH} {height}" role="img" font-family="sans-serif" font-size="13.5" fill="currentColor"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(parts)}</svg>'
