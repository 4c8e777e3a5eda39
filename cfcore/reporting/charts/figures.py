"""The parts from which all Plotly figures are built. Sizes are in pixels.

A figure is Plotly's JSON as a plain dictionary, because Plotly's own classes check each property,
which takes longer than drawing a page. Besides `data` and `layout`, it may have two keys that
`chart.js` reads: `narrow`, with entries that replace the layout's in a narrow frame, and
`description`, for those who cannot see it.
"""

from collections.abc import Sequence
from html import unescape
from typing import Any

from cfcore.reporting.charts.style import Look
from cfcore.text import for_chart, shortened

Figure = dict[str, Any]
Trace = dict[str, Any]
Layout = dict[str, Any]

LEFT_MARGIN = 66  # It holds a y axis with its ticks and its title.
RIGHT_MARGIN = 12
_TOP_MARGIN = 14
_BOTTOM_MARGIN = 30
_TITLE_HEIGHT = 22
_HEADING_HEIGHT = 20
_HEADING_LINE_HEIGHT = 17
_AXIS_TITLE_HEIGHT = 26
_LEGEND_ROW_HEIGHT = 26
_LEGEND_DISTANCE = 60
_ROW_NAME_PADDING = 16
# The mean width of a character in the font of ticks and legends.
_CHARACTER_WIDTH = 6.3
# The gap between two panels on a common y axis, as a share of the figure's width.
_PANEL_GAP = 0.024
# The most characters of a name in a legend, and in a tooltip.
_LONGEST_IN_LEGEND = 60
LONGEST_IN_TOOLTIP = 200
# On a longer axis, Plotly's own ticks are at least 1 apart.
_LARGEST_COUNT_WITH_EVERY_TICK = 7


def faded(colour: str, opacity: float) -> str:
    """Return a colour of the form "#rrggbb" with an opacity between 0 and 1."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def label(text: str, longest: int = 44) -> str:
    """Return users' text, cut to `longest` characters, in a form that Plotly shows as it is."""
    return for_chart(shortened(text, longest))


def text_width(text: str) -> int:
    """Estimate how many pixels a label takes. The font is the viewer's, so this is not exact."""
    return round(_CHARACTER_WIDTH * len(unescape(text)))


def chart_title(text: str) -> Layout:
    """Return the layout of a title in a figure's upper left corner."""
    return {"text": text, "font": {"size": 15}, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 6}}


def axis(title: str = "", **details: Any) -> Layout:
    """Return the layout of an axis. `details` are further properties of Plotly's axes."""
    return {
        "title": {"text": title, "font": {"size": 14}, "standoff": 12},
        "tickfont": {"size": 13},
        # Plotly would draw the chart again for each margin that it has to measure.
        "automargin": False,
        **details,
    }


def count_axis(title: str, largest: float, **details: Any) -> Layout:
    """Return the layout of an axis of whole numbers up to `largest`, with no ticks between them."""
    # The format never rounds, so no two ticks read the same, however far one zooms in.
    layout = axis(title, tickformat=",~f", **details)
    if largest <= _LARGEST_COUNT_WITH_EVERY_TICK:
        layout["dtick"] = 1
    return layout


def axis_suffix(index: int) -> str:
    """Return what Plotly appends to "x" or "y" for the axes of a panel: "", "2", "3" and so on."""
    return str(index + 1) if index else ""


def named_rows(names: Sequence[str], longest: int = 34) -> Layout:
    """Return a y axis that lists names from the top, each cut to `longest` characters.

    Traces refer to the rows as 0, 1, 2 and so on, so names that are cut alike stay apart.
    """
    return axis(
        range=[len(names) - 0.4, -0.6],
        showgrid=False,
        zeroline=False,
        tickvals=list(range(len(names))),
        ticktext=[label(name, longest) for name in names],
    )


def figure(
    traces: Sequence[Trace],
    x: Layout,
    y: Layout,
    height: int = 320,
    title: str = "",
    legend_rows: int = 0,
    **layout: Any,
) -> Figure:
    """Return a figure with margins that fit its titles and labels.

    Args:
        traces: What is drawn.
        x: The x axis, from `axis`.
        y: The y axis, from `axis` or `named_rows`.
        height: The height of the whole figure.
        title: The text above it.
        legend_rows: The room for a legend below it, which grows by itself where that is too
            little. With 0 there is no legend.
        **layout: Further properties of Plotly's layout. They replace those that are set here.
    """
    names_width = max(map(text_width, y.get("ticktext", [])), default=0)
    has_right_axis = "overlaying" in layout.get("yaxis2", {})
    top = _top_margin(title, layout.get("annotations", []))
    bottom = _BOTTOM_MARGIN + _LEGEND_ROW_HEIGHT * legend_rows
    if x["title"]["text"]:
        bottom += _AXIS_TITLE_HEIGHT
    defaults = {
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "title": chart_title(title),
        "margin": {
            "l": _ROW_NAME_PADDING + names_width if names_width else LEFT_MARGIN,
            "r": LEFT_MARGIN if has_right_axis else RIGHT_MARGIN,
            "t": top,
            "b": bottom,
        },
        "showlegend": legend_rows > 0,
        "legend": {
            "orientation": "h",
            # Beside long names the plot is narrow, so the legend extends to the left from its end.
            "x": 1 if names_width else 0,
            "xanchor": "right" if names_width else "left",
            "y": -_LEGEND_DISTANCE / (height - top - bottom),
            "yanchor": "top",
            "font": {"size": 13},
        },
        "font": {"size": 13},
    }
    return {"data": list(traces), "layout": defaults | layout}


def _top_margin(title: str, headings: Sequence[Layout]) -> int:
    """Return the room that a figure's title and its panels' headings take above the plot."""
    margin = _TOP_MARGIN
    if title:
        margin += _TITLE_HEIGHT
    if headings:
        line_breaks = max(heading["text"].count("<br>") for heading in headings)
        margin += _HEADING_HEIGHT + _HEADING_LINE_HEIGHT * line_breaks
    return margin


def panels(
    columns: Sequence[Sequence[Trace]], titles: Sequence[str], x: Layout, y: Layout, **details: Any
) -> Figure:
    """Return a figure of panels side by side, which share one y axis and the scale of `x`.

    `columns` has each panel's traces and `titles` its heading. `details` are passed to `figure`.
    """
    step = (1 + _PANEL_GAP) / len(columns)
    traces = []
    headings = []
    x_axes: Layout = {}
    for index, (column, title) in enumerate(zip(columns, titles, strict=True)):
        domain = [index * step, min(1.0, (index + 1) * step - _PANEL_GAP)]
        headings.append(panel_heading(title, sum(domain) / 2))
        suffix = axis_suffix(index)
        x_axes[f"xaxis{suffix}"] = x | {"domain": domain}
        if index:
            x_axes[f"xaxis{suffix}"] |= {"anchor": "y", "matches": "x"}
        traces += [trace | {"xaxis": f"x{suffix}"} for trace in column]
    first_x_axis = x_axes.pop("xaxis")
    return figure(traces, first_x_axis, y, annotations=headings, **x_axes, **details)


def panel_heading(text: str, middle: float, top: float = 1) -> Layout:
    """Return the annotation that stands above a panel.

    `middle` and `top` locate the panel, as shares of the width and the height of all panels.
    """
    return {
        "text": text,
        "font": {"size": 14},
        "xref": "paper",
        "x": middle,
        "xanchor": "center",
        "yref": "paper",
        "y": top,
        "yanchor": "bottom",
        "showarrow": False,
    }


def line(
    name: str,
    look: Look,
    x: object,
    y: object,
    hover: str,
    markers: bool = False,
    **details: object,
) -> Trace:
    """Return the trace of a line through the points at `x` and `y`.

    `name` may be users' text. `hover` is a Plotly template for the tooltip, below the name.
    `details` are further properties of Plotly's scatter traces.
    """
    return {
        "type": "scatter",
        "mode": "lines+markers" if markers else "lines",
        "name": label(name, _LONGEST_IN_LEGEND),
        "x": x,
        "y": y,
        "line": {"color": look.colour, "dash": look.dash, "width": 2.5},
        "marker": {"symbol": look.symbol, "size": 8},
        "hovertemplate": f"{label(name, LONGEST_IN_TOOLTIP)}<br>{hover}<extra></extra>",
        **details,
    }
