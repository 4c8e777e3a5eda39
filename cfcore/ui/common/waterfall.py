"""One score as a waterfall of its terms. Places are shares of the width, so the picture fits any column."""

from html import escape

import numpy as np
import pandas as pd

from cfcore.models.explanation import Explanation
from cfcore.reporting.charts.style import BLUE, GREY, ORANGE
from cfcore.reporting.charts.svg import picture, safe, tag, ticks
from cfcore.text import number
from cfcore.ui.framework import links

_TERMS_SHOWN = 12
_ROW, _NAMES = 25, 40  # In pixels, and in percent of the width.


def _terms(
    explanation: Explanation, has_stars: bool, leads_on: bool
) -> tuple[list[str], list[float]]:
    """Their names as SVG, and their values. The small ones are one term, and a vote shows its rating and weight."""
    terms, votes = (
        explanation.terms().reindex(columns=["label", "rating", "weight", "value"]),
        explanation.votes,
    )
    last = len(terms) - len(explanation.end)
    if last > _TERMS_SHOWN + 1:
        small = terms[_TERMS_SHOWN:last]
        summed = pd.DataFrame(
            {"label": [f"{len(small):,} smaller terms"], "value": small["value"].sum()}
        )
        terms = pd.concat([terms[:_TERMS_SHOWN], summed, terms[last:]])
    names, voters = [], iter(votes.axis.ids[votes.largest_first] if votes else [])
    for label, rating, weight, _ in terms.to_numpy():
        if votes is None or pd.isna(weight):
            names.append(safe(label, 50))
            continue
        name = safe(label, 36) + tag("title", safe(label, 200))
        if leads_on:
            name = tag(
                "a", name, class_="lead", href=escape(links.address(votes.axis.kind, next(voters)))
            )
        names.append(f"{name}{f' ★{number(rating)}' * has_stars} · w {number(weight, 2)}")
    return names, terms["value"].tolist()


def waterfall(explanation: Explanation, result: str, has_stars: bool, leads_on: bool) -> str:
    """From the offset through the largest terms to the score, which is called `result`."""
    names, values = _terms(explanation, has_stars, leads_on)
    levels, has_offset, bottom = (
        np.cumsum([0, *values]),
        bool(explanation.start),
        _ROW * (len(values) + 1),
    )
    shown = levels[
        int(has_offset and len(values) > 1) :
    ]  # From 0, an offset would dwarf the votes.
    margin = 0.3 * (np.ptp(shown) if np.ptp(shown) > 1e-9 * np.abs(shown).max() else 1)
    low, high = shown.min() - margin, shown.max() + margin

    def x(value: float) -> str:
        return f"{_NAMES + (96 - _NAMES) * np.clip((value - low) / (high - low), 0, 1):.2f}%"

    parts = []
    for tick, text in ticks(low + margin / 3, high - margin / 3, 5):
        parts.append(
            tag("line", x1=x(tick), x2=x(tick), y2=bottom, stroke="currentColor", opacity=0.14)
        )
        parts.append(
            tag(
                "text",
                text,
                x=x(tick),
                y=bottom + 15,
                text_anchor="middle",
                font_size=12,
                opacity=0.7,
            )
        )
    steps = [
        *zip(levels, levels[1:], names, strict=False),
        (0, levels[-1], tag("tspan", result, font_weight=700)),
    ]
    for place, (start, end, name) in enumerate(steps):
        y, is_level = _ROW * (place + 0.5), place == len(values) or (has_offset and place == 0)
        colour, figure = (
            GREY if is_level else BLUE if end > start else ORANGE,
            number(end - start, 3),
        )
        parts.append(
            tag("rect", y=y - _ROW / 2, width="100%", height=_ROW, opacity=0.04 * (place % 2))
        )
        parts.append(tag("svg", tag("text", name, y=y + 4.5), width=f"{_NAMES - 1}%"))
        parts.append(
            tag("line", x1=x(start), x2=x(end), y1=y, y2=y, stroke=colour, stroke_width=18)
        )
        if place < len(values):
            parts.append(tag("line", x1=x(end), x2=x(end), y1=y - 9, y2=y + _ROW + 9, stroke=GREY))
        beside = {"dx": 5} if end >= start else {"dx": -5, "text_anchor": "end"}
        sign = "+" * bool(end > start and not is_level)
        parts.append(
            tag(
                "text",
                sign + figure.replace("-", "−"),
                x=x(end),
                y=y + 4.5,
                **beside,
                class_="term",
            )
        )
    return picture(f"{result}, term by term", bottom + 22, parts, is_scaled=False)
