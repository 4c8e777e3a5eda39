"""The layout of figures that compare models in several panels, under one legend.

The panels stand side by side, and in a narrow frame one below the other. Sizes are in pixels.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from cfcore.reporting.charts.figures import (
    LEFT_MARGIN,
    RIGHT_MARGIN,
    Figure,
    Layout,
    Trace,
    axis,
    axis_suffix,
    chart_title,
    panel_heading,
    text_width,
)

_PANEL_HEIGHT = 230
_COMPACT_PANEL_HEIGHT = 150
_STACKED_PANEL_HEIGHT = 170
_TITLE_LINE_HEIGHT = 20
_TITLE_PADDING = 10
# The characters in one line of a title on a phone.
_NARROW_TITLE_LENGTH = 40
_ROOM_FOR_HEADING = 26
_ROOM_FOR_X_AXIS = 54
_LEGEND_ROW_HEIGHT = 20
_LEGEND_PADDING = 12
_LEGEND_SYMBOL_WIDTH = 45
# The legend gets room for the rows that it needs at these widths: a laptop's and a phone's.
# Where that is too little, Plotly takes the rest from the panels.
_USUAL_WIDTH = 880
_PHONE_WIDTH = 290
# The gap between two panels holds the right one's ticks. It is a share of the figure's width.
_GAP_SHARE = 0.06


@dataclass(frozen=True)
class Panel:
    """One panel of a figure.

    Attributes:
        heading: The text above it, already made safe for Plotly.
        x_axis: The layout of its x axis.
        traces: What it shows. Each trace has a `legendgroup`.
        relative_width: Its width in proportion to the other panels.
    """

    heading: str
    x_axis: Layout
    traces: Sequence[Trace]
    relative_width: float = 1


def comparison_figure(
    panels: Sequence[Panel],
    title: str,
    y_title: str,
    *,
    same_x: bool,
    same_y: bool,
    subject: str,
    hover_mode: str = "closest",
    is_compact: bool = False,
) -> Figure:
    """Return a figure of panels whose legend hides a model in all of them at once.

    Args:
        panels: The panels, from left to right.
        title: The text above all panels.
        y_title: What the y axes measure. They start at zero.
        same_x: Whether the panels share their x scale, also while zooming.
        same_y: Whether the panels share their y scale, also while zooming.
        subject: Any text. The zoom lasts from one figure to the next while this stays the same.
        hover_mode: Plotly's `hovermode`.
        is_compact: Whether the panels are low, and the title is left to the page.
    """
    traces = _traces_with_one_legend(panels)
    names = [trace["name"] for trace in traces if trace["showlegend"]]
    shown_title = "" if is_compact else title
    panel_height = _COMPACT_PANEL_HEIGHT if is_compact else _PANEL_HEIGHT
    beside = _side_by_side(panels, shown_title, names, panel_height)
    stacked = _stacked(panels, shown_title, names)
    for index, panel in enumerate(panels):
        suffix = axis_suffix(index)
        x_axis = panel.x_axis | {"anchor": f"y{suffix}"}
        y_axis = axis(y_title, rangemode="tozero", anchor=f"x{suffix}")
        if not panel.traces:
            # Plotly would give an empty panel a scale that means nothing.
            x_axis["visible"] = False
            y_axis["visible"] = False
        if index and same_x:
            x_axis["matches"] = "x"
        if index and same_y:
            y_axis["matches"] = "y"
        for layout in (beside, stacked):
            layout[f"xaxis{suffix}"] |= x_axis
            layout[f"yaxis{suffix}"] |= y_axis
        if index:
            beside[f"yaxis{suffix}"]["title"] = {"text": ""}
    common = {
        "font": {"size": 13},
        "showlegend": True,
        "hovermode": hover_mode,
        "hoverlabel": {"namelength": -1},  # Names are not cut short.
        "uirevision": f"{subject}, {same_x}, {same_y}",
    }
    return {
        "data": traces,
        "layout": common | beside,
        "narrow": stacked,
        "description": f"{y_title}. {title}",
    }


def _traces_with_one_legend(panels: Sequence[Panel]) -> list[Trace]:
    """Return all traces, each on its panel's axes, with one legend entry for each group."""
    traces = []
    groups_in_legend = set()
    for index, panel in enumerate(panels):
        axes = {"xaxis": f"x{axis_suffix(index)}", "yaxis": f"y{axis_suffix(index)}"}
        for trace in panel.traces:
            group = trace["legendgroup"]
            is_entry = trace.get("showlegend", True) and group not in groups_in_legend
            if is_entry:
                groups_in_legend.add(group)
            traces.append(trace | axes | {"showlegend": is_entry})
    return traces


def _side_by_side(
    panels: Sequence[Panel], title: str, legend_names: Sequence[str], panel_height: int
) -> Layout:
    """Return the layout that places the panels, with their headings, from left to right."""
    title_lines = [title] if title else []
    layout = _frame(title_lines, panel_height, _legend_rows(legend_names, _USUAL_WIDTH))
    gaps = _GAP_SHARE * (len(panels) - 1)
    unit = (1 - gaps) / sum(panel.relative_width for panel in panels)
    left = 0.0
    for index, panel in enumerate(panels):
        right = min(1.0, left + unit * panel.relative_width)
        _place(layout, index, panel.heading, [left, right], [0, 1])
        left = right + _GAP_SHARE
    return layout


def _stacked(panels: Sequence[Panel], title: str, legend_names: Sequence[str]) -> Layout:
    """Return the layout that places the panels, with their headings, from top to bottom."""
    gap = _ROOM_FOR_X_AXIS + _ROOM_FOR_HEADING
    step = _STACKED_PANEL_HEIGHT + gap
    height = step * len(panels) - gap
    title_lines = textwrap.wrap(title, _NARROW_TITLE_LENGTH)
    layout = _frame(title_lines, height, _legend_rows(legend_names, _PHONE_WIDTH))
    for index, panel in enumerate(panels):
        top = height - index * step
        bottom = top - _STACKED_PANEL_HEIGHT
        _place(layout, index, panel.heading, [0, 1], [bottom / height, top / height])
    return layout


def _frame(title_lines: Sequence[str], panels_height: int, legend_rows: int) -> Layout:
    """Return a layout with the title above the panels, and room for the legend below them."""
    top = _ROOM_FOR_HEADING
    if title_lines:
        top += _TITLE_PADDING + _TITLE_LINE_HEIGHT * len(title_lines)
    bottom = _ROOM_FOR_X_AXIS + _LEGEND_PADDING + _LEGEND_ROW_HEIGHT * legend_rows
    height = top + panels_height + bottom
    # Plotly misplaces a title of several lines that hangs from the top, so it goes by its baseline.
    first_baseline = {"y": 1 - _TITLE_LINE_HEIGHT / height, "yanchor": "bottom", "pad": {}}
    return {
        "title": chart_title("<br>".join(title_lines)) | first_baseline,
        "height": height,
        "margin": {"l": LEFT_MARGIN, "r": RIGHT_MARGIN, "t": top, "b": bottom},
        "legend": {
            "orientation": "h",
            "traceorder": "normal",
            "x": 0,
            "y": -_ROOM_FOR_X_AXIS / panels_height,
            "yanchor": "top",
            "font": {"size": 13},
        },
        "annotations": [],
    }


def _legend_rows(names: Sequence[str], width: int) -> int:
    """Estimate how many rows a legend with these names takes in a frame of this width."""
    entry_widths = [_LEGEND_SYMBOL_WIDTH + text_width(name) for name in names]
    if sum(entry_widths) <= width:
        return 1
    # Once the entries wrap, Plotly makes each as wide as the widest.
    columns = max(1, width // max(entry_widths))
    return math.ceil(len(names) / columns)


def _place(
    layout: Layout, index: int, heading: str, across: Sequence[float], up: Sequence[float]
) -> None:
    """Add the axes and the heading of the panel with this index to a layout.

    `across` and `up` are where the panel starts and ends, as shares of the room for all panels.
    """
    layout[f"xaxis{axis_suffix(index)}"] = {"domain": across}
    layout[f"yaxis{axis_suffix(index)}"] = {"domain": up}
    layout["annotations"].append(panel_heading(f"<b>{heading}</b>", sum(across) / 2, up[1]))
