"""Dot-and-interval charts as SVG, with a row for each model and a panel for each segment.

Sizes are in pixels.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cfcore.evaluation.intervals import Estimate
from cfcore.reporting.charts.svg import WIDTH, picture, safe, tag, ticks

_NAMES_WIDTH = 236
_NAME_INDENT = 6
_PANEL_INDENT = 8
# What a panel keeps free beside its scale: its indent, and room for each row's figure.
_BESIDE_SCALE = 76
_FIGURE_INSET = 14
_ROW_HEIGHT = 25
_TOP_MARGIN = 24
_BOTTOM_MARGIN = 20
# Text is placed by its baseline.
_HEADING_BASELINE = 15
_NAME_BASELINE = 17
_TICK_BASELINE = 14
_BASELINE_BELOW_MIDDLE = 4.5
_MOST_TICK_STEPS = 3.5

# How many characters fit.
_LONGEST_TITLE = 36
_LONGEST_HEADING = 34
_LONGEST_NAME = 30
_LONGEST_NAME_WITH_SETTINGS = 37
_SHORTEST_SETTINGS = 7
_LONGEST_TOOLTIP = 300


@dataclass(frozen=True)
class Dot:
    """One figure with its interval.

    Attributes:
        estimate: The figure and the ends of its interval, which are NaN if it has none.
        is_bold: Whether the figure is written in bold.
        is_filled: Whether the dot is a disc, and not a ring.
    """

    estimate: Estimate
    is_bold: bool = False
    is_filled: bool = True


@dataclass(frozen=True)
class DotRow:
    """One model's row.

    Attributes:
        name: The model's name.
        settings: Its settings, which follow the name in small print.
        colour: The colour of its dots.
        dots: Its dot in each panel, or None where it has no figure.
        is_highlighted: Whether the row is shaded, and its name bold.
    """

    name: str
    settings: str
    colour: str
    dots: Sequence[Dot | None]
    is_highlighted: bool = False


@dataclass(frozen=True)
class _Scale:
    """A panel that starts at `left` and is `width` wide, for values from `low` to `high`."""

    left: float
    width: float
    low: float
    high: float

    def x(self, value: float) -> float:
        """Return the horizontal position of a value in the picture."""
        share = (value - self.low) / (self.high - self.low)
        return self.left + _PANEL_INDENT + share * (self.width - _BESIDE_SCALE)


def dot_chart(
    title: str,
    headings: Sequence[str],
    rows: Sequence[DotRow],
    from_zero: bool,
    signed: bool = False,
) -> str:
    """Return an SVG picture with a panel for each heading, each on its own scale.

    Args:
        title: The text above the rows' names.
        headings: The text above each panel.
        rows: The rows, from the top.
        from_zero: Whether every scale includes zero.
        signed: Whether the figures are differences, which get a sign and a stronger line at zero.
    """
    panel_width = (WIDTH - _NAMES_WIDTH) / len(headings)
    bottom = _TOP_MARGIN + _ROW_HEIGHT * len(rows)
    elements = [_heading(safe(title, _LONGEST_TITLE), _NAME_INDENT)]
    for position, row in enumerate(rows):
        elements += _row_name(row, top=_TOP_MARGIN + _ROW_HEIGHT * position)
    for panel, heading in enumerate(headings):
        left = _NAMES_WIDTH + panel * panel_width
        dots = [row.dots[panel] for row in rows]
        scale = _Scale(left, panel_width, *_value_range(dots, from_zero))
        elements.append(_heading(safe(heading, _LONGEST_HEADING), left + _PANEL_INDENT))
        if any(dots):
            elements += _grid(scale, bottom, signed)
        for position, (row, dot) in enumerate(zip(rows, dots, strict=True)):
            y = _TOP_MARGIN + _ROW_HEIGHT * (position + 0.5)
            if dot:
                elements += _dot_with_interval(dot, row.colour, scale, y)
            elements.append(_written_figure(dot, scale, y, signed))
    return picture(title, bottom + _BOTTOM_MARGIN, elements)


def _heading(escaped_text: str, x: float) -> str:
    """Return bold text that starts at `x` in the top margin."""
    return tag("text", escaped_text, x=x, y=_HEADING_BASELINE, font_weight=600)


def _row_name(row: DotRow, top: int) -> Iterator[str]:
    """Yield a row's shading, if it is highlighted, and its name with the settings that fit."""
    if row.is_highlighted:
        yield tag(
            "rect", y=top, width=WIDTH, height=_ROW_HEIGHT, rx=5, fill=row.colour, opacity=0.13
        )
    content = safe(row.name, _LONGEST_NAME)
    room = _LONGEST_NAME_WITH_SETTINGS - len(row.name)
    if room >= _SHORTEST_SETTINGS:
        content += tag("tspan", f" {safe(row.settings, room)}", font_size=11, fill_opacity=0.7)
    content += tag("title", safe(f"{row.name} {row.settings}", _LONGEST_TOOLTIP))
    weight = 700 if row.is_highlighted else 400
    yield tag("text", content, x=_NAME_INDENT, y=top + _NAME_BASELINE, font_weight=weight)


def _value_range(dots: Sequence[Dot | None], from_zero: bool) -> tuple[float, float]:
    """Return the ends of a scale that holds these dots and their intervals, and is never empty."""
    values = [0.0] if from_zero else []
    for dot in dots:
        if dot:
            values += [value for value in dot.estimate if not math.isnan(value)]
    low = min(values, default=0)
    high = max(values, default=0)
    return low, high if high > low else low + 1


def _grid(scale: _Scale, bottom: int, marks_zero: bool) -> Iterator[str]:
    """Yield a panel's vertical grid lines, each with its value below it."""
    for value, text in ticks(scale.low, scale.high, _MOST_TICK_STEPS):
        x = scale.x(value)
        opacity = 0.6 if marks_zero and value == 0 else 0.14
        path = f"M{x:.1f} {_TOP_MARGIN}V{bottom}"
        yield tag("path", d=path, stroke="currentColor", opacity=opacity)
        y = bottom + _TICK_BASELINE
        yield tag("text", text, x=x, y=y, text_anchor="middle", font_size=11, opacity=0.7)


def _dot_with_interval(dot: Dot, colour: str, scale: _Scale, y: float) -> Iterator[str]:
    """Yield a line for a dot's interval, if it has one, and then the dot itself."""
    value, low, high = dot.estimate
    if not math.isnan(low):
        path = f"M{scale.x(low):.1f} {y}H{scale.x(high):.1f}"
        yield tag("path", d=path, stroke=colour, stroke_width=2.5)
    fill = colour if dot.is_filled else "none"
    yield tag("circle", cx=scale.x(value), cy=y, r=4, fill=fill, stroke=colour, stroke_width=2)


def _written_figure(dot: Dot | None, scale: _Scale, y: float, signed: bool) -> str:
    """Return a dot's value as text at the right edge of its panel, or "n/a" without a dot."""
    text = "n/a"
    if dot:
        number_format = "+z.3f" if signed else ".3f"
        text = format(dot.estimate.value, number_format).replace("-", "−")
    return tag(
        "text",
        text,
        x=scale.left + scale.width - _FIGURE_INSET,
        y=y + _BASELINE_BELOW_MIDDLE,
        text_anchor="end",
        font_weight=700 if dot and dot.is_bold else 400,
    )
