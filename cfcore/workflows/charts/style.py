"""One visual language. The colours follow Okabe and Ito, and read on light and dark alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import unescape
from typing import Any, NamedTuple

from cfcore.models.registry import ModelSpec
from cfcore.text import for_chart, shortened

# Plotly's JSON, as plain dictionaries: its own classes check each property, which takes longer than the rest of a page.
Figure = dict[str, Any]
Trace = dict[str, Any]

BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY, OLIVE, VIOLET = PALETTE = (
    "#2B83C6", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#8C8C8C", "#A89F1E", "#8E6FD8",
)  # fmt: skip
HEAD, TAIL = ORANGE, BLUE
SCALE = [[0, "#EAF2FA"], [1, "#4A9BDB"]]
# Without the button that would send a chart to Plotly's cloud.
CHART_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]]}
_DASHES = "solid", "dash", "dot", "dashdot", "longdash", "longdashdot"
_SYMBOLS = "circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star"
_SPARE_COLOURS = "#A0714F", "#E8548B", "#2FB8B8", "#7DB840", "#6C7FE0", "#C455D6", "#5F8F8F", "#D9A38A", "#B04A4A"
# A colour, and places in the lists of line styles and markers. Models that often meet have different colours.
_LOOKS = {
    "puresvd": (BLUE, 0, 0), "nncosngbr_raw": (GREEN, 0, 4), "nncosngbr": (SKY, 3, 3), "toppop": (ORANGE, 2, 6),
    "corngbr": (PINK, 1, 2), "svdpp": (VIOLET, 1, 7), "asysvd": (OLIVE, 4, 3), "movieavg": (GREY, 2, 5),
    "item_knn": (RED, 0, 0), "ease": (GREEN, 0, 7), "ials": (VIOLET, 0, 2), "rp3beta": (OLIVE, 0, 5),
    "user_knn": (RED, 0, 1), "mf": (SKY, 0, 4), "baseline": (GREY, 1, 1), "random": (GREY, 3, 4),
    "trending": (PINK, 1, 3), "buy_again": (VIOLET, 3, 1),
}  # fmt: skip


class Look(NamedTuple):
    colour: str
    dash: str
    symbol: str


def looks(specs: Iterable[ModelSpec]) -> list[Look]:
    """A model keeps its usual colour unless an earlier one has it. Variants also differ in line and marker."""
    seen: Counter[str] = Counter()
    found: list[Look] = []
    for number, spec in enumerate(specs):
        name, taken = spec.method.name, {look.colour for look in found}
        usual, dash, symbol = _LOOKS.get(name, (_SPARE_COLOURS[0], 0, number))
        colour = next((each for each in (usual, *_SPARE_COLOURS, *PALETTE) if each not in taken), usual)
        found.append(
            Look(colour, _DASHES[(dash + seen[name]) % len(_DASHES)], _SYMBOLS[(symbol + seen[name]) % len(_SYMBOLS)])
        )
        seen[name] += 1
    return found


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
    ticks: Trace = {"tickvals": list(range(len(names))), "ticktext": [label(name, longest) for name in names]}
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
        + max((20 + 17 * each["text"].count("<br>") for each in layout.get("annotations", [])), default=0),
        "b": 30 + 26 * bool(x["title"]["text"]) + 26 * legend_rows,
    }
    below = -60 / (height - margin["t"] - margin["b"])
    frame = {
        "template": {"layout": {}},  # Streamlit puts the theme here.
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "title": {"text": title, "font": {"size": 15}, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 6}},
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
    own_scales: bool = False,
    **details: Any,
) -> Figure:
    """Panels side by side, on common axes unless each is to have its `own_scales`."""
    gap = 0.06 if own_scales else 0.024
    width = (1 + gap) / len(columns)
    spans = [[at * width, min(1.0, (at + 1) * width - gap)] for at in range(len(columns))]
    traces = list(columns[0])
    others: dict[str, Any] = {}
    for number, (column, span) in enumerate(zip(columns[1:], spans[1:], strict=True), 2):
        own_y = f"y{number}" if own_scales else "y"
        traces += [trace | {"xaxis": f"x{number}", "yaxis": own_y} for trace in column]
        others[f"xaxis{number}"] = x | {"domain": span, "anchor": own_y} | ({} if own_scales else {"matches": "x"})
        if own_scales:
            others[f"yaxis{number}"] = y | {"anchor": f"x{number}", "title": {"text": ""}}
    place = {"xref": "paper", "yref": "paper", "y": 1, "xanchor": "center", "yanchor": "bottom", "showarrow": False}
    headings = [
        place | {"text": text, "x": sum(span) / 2, "font": {"size": 14}}
        for text, span in zip(titles, spans, strict=True)
    ]
    return figure(traces, x | {"domain": spans[0]}, y, annotations=headings, **others, **details)
