"""Line charts in panels side by side. Pointing at a line reads it off, and pointing at the legend singles it out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfcore.reporting.charts.style import Look
from cfcore.reporting.charts.svg import WIDTH, picture, safe, tag, ticks
from cfcore.runtime.arrays import Floats, Ints

_LEFT, _GAP, _TOP, _BOTTOM, _LEGEND, _LEGEND_ROW = 64, 46, 56, 286, 348, 21
_MOST_READINGS = 50
_DASHES = {
    "dash": "9 6",
    "dot": "2.5 4",
    "dashdot": "9 4 2.5 4",
    "longdash": "15 6",
    "longdashdot": "15 5 2.5 5",
}
_SYMBOLS = {
    "square": "■",
    "diamond": "◆",
    "triangle-up": "▲",
    "x": "✕",
    "triangle-down": "▼",
    "cross": "✚",
    "star": "★",
}
_STYLE = """
.reading text { stroke: var(--st-background-color, white); stroke-width: 7; stroke-linejoin: round }
.reading:hover circle { opacity: 1 }
.reading:hover text { display: block; pointer-events: none; font-weight: 600; paint-order: stroke }
"""
Scale = Callable[[Any], Any]  # From values to pixels.


@dataclass(frozen=True)
class Line:
    """A line of one point is a marker. `reading` formats a point's `x` and `y`, and `band` is a low and a high y."""

    name: str
    look: Look
    x: Floats | Ints
    y: Floats
    reading: str
    width: float = 2
    opacity: float = 1
    band: tuple[Floats, Floats] | None = None


@dataclass(frozen=True)
class Panel:
    """`share` is its width beside the others'. Without an `x_title` it has no x axis."""

    heading: str
    x_title: str
    lines: Sequence[Line]
    x_from_zero: bool = False
    share: float = 1


def _span(values: Sequence[Floats | Ints], from_zero: bool) -> tuple[float, float]:
    known = np.concatenate([*values, [0] * (from_zero or not values)])
    low, high = float(known.min()), float(known.max())
    room = 0.04 * (high - low) or 1
    return low if from_zero else low - room, high + room


def _y_span(lines: Sequence[Line]) -> tuple[float, float]:
    return _span([line.band[1] if line.band else line.y for line in lines], from_zero=True)


def _scale(span: tuple[float, float], start: float, end: float) -> Scale:
    return lambda values: start + (values - span[0]) / (span[1] - span[0]) * (end - start)


def _points(x: Floats, y: Floats) -> str:
    return " ".join(map("{:.1f},{:.1f}".format, x.tolist(), y.tolist()))


def _stroke(line: Line, x: Floats, y: Floats) -> str:
    """The line through these pixels, or its marker in their middle."""
    if len(line.y) == 1:
        looks = {
            "fill": line.look.colour,
            "opacity": line.opacity,
            "font_size": 17,
            "text_anchor": "middle",
        }
        return tag(
            "text", _SYMBOLS.get(line.look.symbol, "●"), x=x.mean(), y=y.mean(), dy="0.3em", **looks
        )
    pen = {"stroke": line.look.colour, "stroke_dasharray": _DASHES.get(line.look.dash, "none")}
    return tag(
        "polyline",
        points=_points(x, y),
        fill="none",
        **pen,
        stroke_width=line.width,
        opacity=line.opacity,
    )


def _drawn(line: Line, number: int, x: Scale, y: Scale) -> str:
    content = _stroke(line, x(line.x), y(line.y))
    if line.band:
        outline = _points(
            x(np.append(line.x, line.x[::-1])), y(np.append(line.band[0], line.band[1][::-1]))
        )
        content += tag("polygon", points=outline, fill=line.look.colour, opacity=0.14)
    values = {
        "data_name": safe(line.name, 300),
        "data_y": " ".join(map("{:.8g}".format, line.y.tolist())),
    }
    return tag("g", content, class_=f"line line-{number}", **values)


def _readings(line: Line, x: Scale, y: Scale) -> Iterator[str]:
    name, step = safe(line.name, 60), -(-len(line.y) // _MOST_READINGS)
    for a, b in zip(
        line.x[step - 1 :: step].tolist(), line.y[step - 1 :: step].tolist(), strict=True
    ):
        left, top, anchor = x(a), y(b), ("start", "middle", "end")[int(3 * x(a) / WIDTH)]
        yield (
            f'<g class="reading"><circle cx="{left:.1f}" cy="{top:.1f}" r="6" fill="{line.look.colour}" opacity="0"/>'
            f'<text x="{left:.0f}" y="{top - 13:.0f}" text-anchor="{anchor}" display="none">'
            f"{name}: {line.reading.format(x=a, y=b)}</text></g>"
        )


def _axes(
    panel: Panel,
    x_span: tuple[float, float],
    y_span: tuple[float, float],
    left: float,
    right: float,
) -> str:
    x, y, middle = _scale(x_span, left, right), _scale(y_span, _BOTTOM, _TOP), (left + right) / 2
    parts = [tag("text", safe(panel.x_title, 60), x=middle, y=_BOTTOM + 37, text_anchor="middle")]
    for tick, text in ticks(*y_span, 6) if panel.lines else []:
        parts.append(
            tag(
                "path",
                d=f"M{left:.1f} {y(tick):.1f}H{right:.1f}",
                stroke="currentColor",
                opacity=0.2,
            )
        )
        parts.append(tag("text", text, x=left - 6, y=y(tick) + 4, text_anchor="end", font_size=12))
    for tick, text in ticks(*x_span, 5) if panel.lines and panel.x_title else []:
        if tick % 1 == 0 or panel.lines[0].x.dtype.kind == "f":
            parts.append(
                tag("text", text, x=x(tick), y=_BOTTOM + 17, text_anchor="middle", font_size=12)
            )
    heading = tag(
        "text",
        safe(panel.heading, 40),
        x=middle,
        y=_TOP - 12,
        text_anchor="middle",
        font_weight=600,
    )
    return heading + tag("g", "".join(parts), opacity=0.7)


def _legend(lines: Sequence[Line]) -> tuple[list[str], int]:
    """Its entries, in as many rows as they need, and where those end."""
    entries, left, top = [], 6.0, _LEGEND
    for number, line in enumerate(lines):
        width = 50 + 7 * min(len(line.name), 60)  # About: the font is the viewer's.
        left, top = (6, top + _LEGEND_ROW) if left + width > WIDTH else (left, top)
        sample = _stroke(line, np.array([left, left + 30]), np.array([top - 4.5, top - 4.5]))
        entries.append(
            tag(
                "g",
                sample + tag("text", safe(line.name, 60), x=left + 36, y=top),
                class_=f"key-{number}",
            )
        )
        entries.append(
            tag(
                "style",
                f"svg:has(.key-{number}:hover) .line:not(.line-{number}) {{ opacity: 0.12 }}",
            )
        )
        left += width
    return entries, top + 10


def line_chart(title: str, y_title: str, panels: Sequence[Panel], own_scales: bool) -> str:
    """Lines of one name share an entry of the legend."""
    lines = [line for panel in panels for line in panel.lines]
    by_name = {line.name: line for line in lines}
    unit = (WIDTH - 8 - _LEFT - _GAP * (len(panels) - 1)) / sum(panel.share for panel in panels)
    parts = [
        tag("style", _STYLE),
        tag("text", safe(title, 120), x=6, y=16, font_size=15, font_weight=600),
    ]
    upright = f"translate(16 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
    parts.append(
        tag("text", safe(y_title, 40), transform=upright, text_anchor="middle", opacity=0.7)
    )
    left, readings = float(_LEFT), list[str]()
    for panel in panels:
        right, scaled = left + unit * panel.share, panel.lines if own_scales else lines
        x_span = _span(
            [line.x for line in (scaled if panel.x_from_zero else panel.lines)], panel.x_from_zero
        )
        x, y = _scale(x_span, left, right), _scale(y_span := _y_span(scaled), _BOTTOM, _TOP)
        drawn = "".join(_drawn(line, list(by_name).index(line.name), x, y) for line in panel.lines)
        parts.append(tag("g", _axes(panel, x_span, y_span, left, right) + drawn, class_="panel"))
        readings += [reading for line in panel.lines for reading in _readings(line, x, y)]
        left = right + _GAP
    legend, height = _legend(list(by_name.values()))
    return picture(f"{y_title}. {title}", height, [*parts, *legend, *readings])
