"""Dot-and-interval charts: a row for each model, and a panel for each segment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cfcore.evaluation.intervals import Estimate
from cfcore.reporting.charts.svg import WIDTH, picture, safe, tag, ticks

_NAMES, _FIGURE, _ROW, _TOP, _BOTTOM = 236, 58, 25, 24, 20  # In pixels.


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


def _panel(
    rows: Sequence[Row], at: int, left: float, width: float, from_zero: bool, signed: bool
) -> Iterator[str]:
    dots, bottom = [row.dots[at] for row in rows], _TOP + _ROW * len(rows)
    ends = [end for dot in dots if dot for end in dot.estimate if not math.isnan(end)] + [
        0.0
    ] * from_zero
    low, high = min(ends, default=0), max(ends, default=0)
    high = high if high > low else low + 1

    def x(value: float) -> float:
        return left + 8 + (value - low) / (high - low) * (width - _FIGURE - 18)

    for tick, text in ticks(low, high, 3.5) if any(dots) else []:
        opacity = 0.6 if signed and tick == 0 else 0.14
        yield tag(
            "path", d=f"M{x(tick):.1f} {_TOP}V{bottom}", stroke="currentColor", opacity=opacity
        )
        yield tag(
            "text", text, x=x(tick), y=bottom + 14, text_anchor="middle", font_size=11, opacity=0.7
        )
    for place, (row, dot) in enumerate(zip(rows, dots, strict=True)):
        y, figure, weight = _TOP + _ROW * (place + 0.5), "n/a", 700 if dot and dot.strong else 400
        if dot:
            value, start, end = dot.estimate
            if not math.isnan(start):
                yield tag(
                    "path",
                    d=f"M{x(start):.1f} {y}H{x(end):.1f}",
                    stroke=row.colour,
                    stroke_width=2.5,
                )
            fill = row.colour if dot.filled else "none"
            yield tag(
                "circle", cx=x(value), cy=y, r=4, fill=fill, stroke=row.colour, stroke_width=2
            )
            figure = (f"{value:+z.3f}" if signed else f"{value:.3f}").replace("-", "−")
        yield tag(
            "text", figure, x=left + width - 14, y=y + 4.5, text_anchor="end", font_weight=weight
        )


def dot_chart(
    title: str, headings: Sequence[str], rows: Sequence[Row], from_zero: bool, signed: bool = False
) -> str:
    """A panel for each heading, each on its own scale. `signed` marks 0, for differences."""
    width, parts = (
        (WIDTH - _NAMES) / len(headings),
        [tag("text", safe(title, 36), x=6, y=15, font_weight=600)],
    )
    for place, row in enumerate(rows):
        top, room = _TOP + _ROW * place, 37 - len(row.name)
        if row.stands_out:
            parts.append(
                tag("rect", y=top, width=WIDTH, height=_ROW, rx=5, fill=row.colour, opacity=0.13)
            )
        details = tag("tspan", f" {safe(row.details, room)}", font_size=11, fill_opacity=0.7) * (
            room > 6
        )
        name = safe(row.name, 30) + details + tag("title", safe(f"{row.name} {row.details}", 300))
        parts.append(tag("text", name, x=6, y=top + 17, font_weight=700 if row.stands_out else 400))
    for at, heading in enumerate(headings):
        parts.append(
            tag("text", safe(heading, 34), x=_NAMES + at * width + 8, y=15, font_weight=600)
        )
        parts += _panel(rows, at, _NAMES + at * width, width, from_zero, signed)
    return picture(title, _TOP + _ROW * len(rows) + _BOTTOM, parts)
