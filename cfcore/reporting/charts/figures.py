"""What the Plotly figures share.

They are Plotly's JSON as plain dictionaries: its own classes check each property, which takes longer than a page.
"""

from collections.abc import Sequence
from html import unescape
from typing import Any

from cfcore.reporting.charts.style import Look
from cfcore.text import for_chart, shortened

Figure = dict[str, Any]
Trace = dict[str, Any]


def faded(colour: str, opacity: float) -> str:
    return "rgba({}, {}, {}, {})".format(*bytes.fromhex(colour[1:]), opacity)


def label(text: str, longest: int = 44) -> str:
    return for_chart(shortened(text, longest))


def axis(title: str = "", **details: Any) -> dict[str, Any]:
    # Margins are given, not measured: Plotly draws a chart again for each margin that it has to find.
    return {
        "title": {"text": title, "font": {"size": 14}, "standoff": 12},
        "tickfont": {"size": 13},
        "automargin": False,
        **details,
    }


def named_rows(names: Sequence[str], longest: int = 34) -> dict[str, Any]:
    """A y axis that lists names from the top. Rows go by number, so that names which shorten alike stay apart."""
    ticks: Trace = {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, longest) for name in names],
    }
    return axis(range=[len(names) - 0.4, -0.6], showgrid=False, zeroline=False, **ticks)


def figure(
    traces: Sequence[Trace],
    x: dict[str, Any],
    y: dict[str, Any],
    height: int = 320,
    title: str = "",
    legend_rows: int = 0,
    **layout: Any,
) -> Figure:
    """`legend_rows` is the room for a legend below. It grows by itself where that is too little."""
    longest = max((len(unescape(text)) for text in y.get("ticktext", [])), default=0)
    margin = {
        "l": 16 + round(6.3 * longest) if longest else 66,
        "r": 66 if "overlaying" in layout.get("yaxis2", {}) else 12,
        "t": 14
        + 22 * bool(title)
        + max(
            (20 + 17 * each["text"].count("<br>") for each in layout.get("annotations", [])),
            default=0,
        ),
        "b": 30 + 26 * bool(x["title"]["text"]) + 26 * legend_rows,
    }
    below = -60 / (height - margin["t"] - margin["b"])
    frame = {
        "template": {"layout": {}},  # Streamlit puts the theme here.
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "title": {
            "text": title,
            "font": {"size": 15},
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 6},
        },
        "margin": margin,
        "showlegend": legend_rows > 0,
        "legend": {
            "orientation": "h",
            "x": 1 if longest else 0,
            "xanchor": "right" if longest else "left",
            "y": below,
            "yanchor": "top",
            "font": {"size": 13},
        },
        "font": {"size": 13},
    }
    return {"data": list(traces), "layout": frame | layout}


def panels(
    columns: Sequence[Sequence[Trace]],
    titles: Sequence[str],
    x: dict[str, Any],
    y: dict[str, Any],
    **details: Any,
) -> Figure:
    """Panels side by side, on common axes."""
    gap = 0.024
    width = (1 + gap) / len(columns)
    spans = [[at * width, min(1.0, (at + 1) * width - gap)] for at in range(len(columns))]
    traces = list(columns[0])
    others: dict[str, Any] = {}
    for number, (column, span) in enumerate(zip(columns[1:], spans[1:], strict=True), 2):
        traces += [trace | {"xaxis": f"x{number}"} for trace in column]
        others[f"xaxis{number}"] = x | {"domain": span, "anchor": "y", "matches": "x"}
    place = {
        "xref": "paper",
        "yref": "paper",
        "y": 1,
        "xanchor": "center",
        "yanchor": "bottom",
        "showarrow": False,
    }
    headings = [
        place | {"text": text, "x": sum(span) / 2, "font": {"size": 14}}
        for text, span in zip(titles, spans, strict=True)
    ]
    return figure(traces, x | {"domain": spans[0]}, y, annotations=headings, **others, **details)


def line(
    name: str,
    look: Look,
    x: object,
    y: object,
    hover: str,
    markers: bool = False,
    **details: object,
) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers" if markers else "lines",
        "name": label(name, 60),
        "x": x,
        "y": y,
        "line": {"color": look.colour, "dash": look.dash, "width": 2.5},
        "marker": {"symbol": look.symbol, "size": 8},
        "hovertemplate": f"{label(name, 200)}<br>{hover}<extra></extra>",
        **details,
    }
