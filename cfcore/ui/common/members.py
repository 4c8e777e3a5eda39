"""The chart of what a blend has learned to rely on."""

import streamlit as st

from cfcore.reporting.charts.figures import Figure, axis, figure, named_rows
from cfcore.reporting.charts.style import BLUE, ORANGE
from cfcore.ui.framework import notices, plot, widgets
from cfcore.workflows.members import Members

# These are in pixels.
_ROW_HEIGHT = 36
_FRAME_HEIGHT = 80


def show(members: Members) -> None:
    """Show the share of each kind of evidence as a bar, and each member's share in a table."""
    is_blend = len(members.table) > 1
    if is_blend:
        plot.show(_shares(members), "members")
        notices.caption(
            "A blend scores the items that validation users went on to like above random ones. "
            "Each bar is a share of that lead. One below zero corrects the others."
        )
    notices.notes(members.notes)
    if is_blend:
        headings = {"member": "Member", "evidence": "Based on", "share": "Share"}
        percent = {"Share": st.column_config.NumberColumn(format="percent")}
        table = members.table[list(headings)].round(2).rename(columns=headings)
        widgets.table(table, rows=len(table), columns=percent)


def _shares(members: Members) -> Figure:
    """Return a figure with a bar for each kind of evidence, the largest share on top."""
    by_evidence = members.table.groupby("evidence")["share"].sum().sort_values(ascending=False)
    shares = by_evidence.tolist()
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
    x_axis = axis(
        "Share of the blend's lead over random items",
        tickformat=".0%",
        showgrid=True,
        zeroline=True,
    )
    y_axis = named_rows(by_evidence.index.tolist())
    chart = figure([bars], x_axis, y_axis, _FRAME_HEIGHT + _ROW_HEIGHT * len(shares))
    return chart | {"description": "What the blend relies on"}
