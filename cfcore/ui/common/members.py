"""The chart of what a blend has learned to rely on."""

from cfcore.reporting.charts.figures import Figure, axis, figure, named_rows
from cfcore.reporting.charts.style import BLUE, ORANGE
from cfcore.ui.framework import notices, plot
from cfcore.workflows.members import Members

# These are in pixels.
_ROW_HEIGHT = 22
_FRAME_HEIGHT = 80


def show(members: Members) -> None:
    """Show each member's share as a bar, with a caption on how to read it."""
    if len(members.table) > 1:
        plot.show(_shares(members), "members")
        notices.caption(
            "A blend scores the items that validation users went on to like above random ones. "
            "Each bar is one member's share of that lead. One below zero corrects similar ones."
        )
    notices.notes(members.notes)


def _shares(members: Members) -> Figure:
    """Return a figure with a bar for each member's share, the largest on top."""
    shares = members.table["share"].tolist()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares,
        "y": list(range(len(shares))),
        "marker": {"color": [BLUE if share >= 0 else ORANGE for share in shares]},
        "texttemplate": "%{x:.0%}",
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    x_axis = axis("Share of the lead", tickformat=".0%", showgrid=True, zeroline=True)
    y_axis = named_rows(members.table["member"].tolist())
    chart = figure([bars], x_axis, y_axis, _FRAME_HEIGHT + _ROW_HEIGHT * len(shares))
    return chart | {"description": "What the blend relies on"}
