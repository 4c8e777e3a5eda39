"""One visual language. The colours follow Okabe and Ito, and read on light and dark alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import unescape
from typing import Any, NamedTuple, TypeAlias

from plotly import graph_objects

from cfcore.models.registry import MODELS, ModelSpec
from cfcore.text import for_chart, shortened

Figure: TypeAlias = Any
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
# A colour, and places in the lists of line styles and markers. Models that share a colour differ in both.
_LOOKS = {
    "puresvd": (BLUE, 0, 0), "nncosngbr_raw": (GREEN, 0, 4), "nncosngbr": (GREEN, 3, 3), "toppop": (ORANGE, 2, 6),
    "corngbr": (PINK, 0, 2), "svdpp": (VIOLET, 1, 7), "asysvd": (OLIVE, 4, 3), "movieavg": (GREY, 2, 5),
    "item_knn": (RED, 3, 0), "ease": (RED, 0, 7), "ials": (VIOLET, 0, 2), "rp3beta": (OLIVE, 0, 5),
    "user_knn": (PINK, 1, 1), "mf": (SKY, 0, 4), "baseline": (GREY, 1, 1), "random": (GREY, 3, 4),
}  # fmt: skip


class Look(NamedTuple):
    colour: str
    dash: str
    symbol: str


def looks(specs: Iterable[ModelSpec]) -> list[Look]:
    """A model keeps its colour everywhere. Its variants take the next line style and marker."""
    seen: Counter[str] = Counter()
    found = []
    for spec in specs:
        name = spec.method.name
        number = list(MODELS).index(name)
        colour, dash, symbol = _LOOKS.get(name, (PALETTE[number % len(PALETTE)], number, number))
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
        "r": 66 if "yaxis2" in layout else 12,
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
    # Plotly's checking of each property takes several times as long as the rest of a page.
    return graph_objects.Figure(list(traces), frame | layout, _validate=False)


def panels(
    columns: Sequence[Sequence[Trace]], titles: Sequence[str], x: dict[str, Any], y: dict[str, Any], **details: Any
) -> Figure:
    """Panels side by side on common axes."""
    width = 1 / len(columns)
    spans = [[at * width + 0.012, (at + 1) * width - 0.012] for at in range(len(columns))]
    traces = [trace | {"xaxis": f"x{at + 1}" if at else "x"} for at, column in enumerate(columns) for trace in column]
    others: dict[str, Any] = {
        f"xaxis{at + 1}": x | {"domain": span, "matches": "x", "anchor": "y"} for at, span in enumerate(spans) if at
    }
    place = {"xref": "paper", "yref": "paper", "y": 1, "xanchor": "center", "yanchor": "bottom", "showarrow": False}
    headings = [
        place | {"text": text, "x": sum(span) / 2, "font": {"size": 14}}
        for text, span in zip(titles, spans, strict=True)
    ]
    return figure(traces, x | {"domain": spans[0]}, y, annotations=headings, **others, **details)
