"""Charts that describe a data set."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import zone_of
from cfcore.data.statistics import activity_over_time, most_active, rating_counts
from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label
from cfcore.reporting.charts.style import BLUE, HEAD, TAIL, VIOLET
from cfcore.ui.framework import links


def long_tail(data: Dataset, head_items: int) -> Figure:
    order = most_active(data, "item")

    def area(first: int, last: int, name: str, colour: str) -> Trace:
        ranks = np.unique(np.geomspace(first, last, 250).round().astype(int))
        items = order[ranks - 1]
        return {
            "type": "scatter",
            "mode": "lines" if len(order) > 30 else "lines+markers",
            "name": name,
            "x": ranks,
            "y": data.popularity[items],
            "text": [label(text) for text in data.items.labels[items]],
            "hovertemplate": f"%{{text}}<br>rank %{{x:,}}: %{{y:,}} {data.noun}<extra></extra>",
            "fill": "tozeroy",
            "fillcolor": faded(colour, 0.35),
            "line": {"color": colour},
        } | links.from_trace("neighbors", {"item": data.items.ids[items]})

    traces = [area(1, head_items, f"Short head ({head_items:,})", HEAD)] if head_items else []
    if head_items < len(order):
        traces.append(
            area(head_items + 1, len(order), f"Long tail ({len(order) - head_items:,})", TAIL)
        )
    border = {
        "type": "line",
        "x0": head_items + 0.5,
        "x1": head_items + 0.5,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
    }
    return figure(
        traces,
        axis(
            "Items, from the most popular to the least",
            tickformat=",d",
            **({"dtick": 1} if len(order) < 12 else {}),
        ),
        axis(data.noun.title(), rangemode="tozero"),
        height=300,
        showlegend=True,
        legend={"x": 0.99, "xanchor": "right", "y": 0.98, "font": {"size": 14}},
        shapes=[border | {"line": {"color": HEAD, "dash": "dot", "width": 1.5}}],
    )


def _bars(x: object, y: object, **details: object) -> Trace:
    return {
        "type": "bar",
        "x": x,
        "y": y,
        "marker": {"color": BLUE},
        "hovertemplate": "%{x}: %{y:,}<extra></extra>",
        **details,
    }


def rating_histogram(data: Dataset) -> Figure:
    values, counts = rating_counts(data)
    ticks = {"tickvals": values} if len(values) <= 11 else {}
    if len(values) > 25:
        counts, edges = np.histogram(values, 20, weights=counts)
        values = (edges[:-1] + edges[1:]) / 2
    return figure(
        [_bars(values, counts)], axis("Rating", **ticks), axis("Ratings"), 270, "How people rate"
    )


def user_activity(data: Dataset) -> Figure:
    counts = data.by_user.lengths
    lows = np.array([step * 10**power for power in range(8) for step in (1, 2, 5)])
    bins = np.searchsorted(lows, np.maximum(counts, 1), "right") - 1
    used = np.arange(bins.min(), bins.max() + 1)
    names = [f"{lows[at]}–<br>{lows[at + 1] - 1}" if at else "1" for at in used]
    return figure(
        [_bars(names, np.bincount(bins)[used])],
        axis(f"{data.noun.title()} per user", type="category", tickangle=0),
        axis("Users"),
        270,
        "How active users are",
        margin={"l": 66, "r": 12, "t": 36, "b": 70},
    )


def over_time(data: Dataset) -> Figure:
    activity, has_repeats = activity_over_time(data), data.events.has_repeats
    starts = activity.index.astype("str").tolist()
    traces = [_bars(starts, activity["first"].to_numpy(), name="New to the user")]
    if has_repeats:
        traces.append(
            _bars(starts, activity["repeats"].to_numpy(), name="Repeats", marker={"color": VIOLET})
        )
    title = f"Activity over time ({zone_of(data.utc_offset)})"
    y = axis(data.noun.title())
    return figure(
        traces, axis(type="date"), y, 290, title, int(has_repeats), barmode="stack", bargap=0.1
    )
