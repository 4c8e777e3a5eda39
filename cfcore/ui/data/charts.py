"""Charts that describe a data set."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import zone_of
from cfcore.data.statistics import activity_over_time, most_active, rating_counts
from cfcore.reporting.charts.figures import Figure, Trace, axis, faded, figure, label
from cfcore.reporting.charts.style import BLUE, HEAD, TAIL, VIOLET
from cfcore.runtime.arrays import Ints
from cfcore.ui.framework import links

# The head and the tail are each drawn through at most this many items.
_POINTS_PER_SEGMENT = 250
# With up to this many items, each gets a marker.
_MOST_MARKED_ITEMS = 30
# With up to this many values on an axis, each gets a tick.
_MOST_TICKS = 11
# More distinct ratings than this are counted in bins, of which there are so many.
_MOST_RATING_BARS = 25
_RATING_BINS = 20
# The bins of users begin at 1, 2, 5, 10, 20, 50, … ratings.
_ACTIVITY_BIN_STARTS = np.array([step * 10**power for power in range(8) for step in (1, 2, 5)])
# This is in pixels.
_HISTOGRAM_HEIGHT = 270


def long_tail(data: Dataset, head_size: int) -> Figure:
    """Return a chart of each item's number of ratings, from the most popular item to the least.

    The first `head_size` items, the short head, have another colour than the long tail.
    """
    by_popularity = most_active(data, "item")
    item_count = len(by_popularity)
    tail_size = item_count - head_size
    traces = []
    if head_size:
        name = f"Short head ({head_size:,})"
        traces.append(_popularity_area(data, by_popularity, 1, head_size, name, HEAD))
    if tail_size:
        name = f"Long tail ({tail_size:,})"
        traces.append(_popularity_area(data, by_popularity, head_size + 1, item_count, name, TAIL))
    x_axis = axis("Items, from the most popular to the least", tickformat=",d")
    if item_count <= _MOST_TICKS:
        x_axis["dtick"] = 1
    end_of_head = {
        "type": "line",
        "x0": head_size + 0.5,
        "x1": head_size + 0.5,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": HEAD, "dash": "dot", "width": 1.5},
    }
    return figure(
        traces,
        x_axis,
        axis(data.noun.title(), rangemode="tozero"),
        height=300,
        showlegend=True,
        legend={"x": 0.99, "xanchor": "right", "y": 0.98, "font": {"size": 14}},
        shapes=[end_of_head],
    )


def _popularity_area(
    data: Dataset, by_popularity: Ints, first_rank: int, last_rank: int, name: str, colour: str
) -> Trace:
    """Return a filled curve of the number of ratings, over a range of ranks that count from 1.

    `by_popularity` has the positions of all items, the most popular first. The curve passes through
    a sample of them that thins out towards the tail. A click on one opens its neighbors.
    """
    spaced_ranks = np.geomspace(first_rank, last_rank, _POINTS_PER_SEGMENT)
    ranks = np.unique(spaced_ranks.round().astype(int))
    items = by_popularity[ranks - 1]
    return {
        "type": "scatter",
        "mode": "lines" if len(by_popularity) > _MOST_MARKED_ITEMS else "lines+markers",
        "name": name,
        "x": ranks,
        "y": data.popularity[items],
        "text": [label(text) for text in data.items.labels[items]],
        "hovertemplate": f"%{{text}}<br>rank %{{x:,}}: %{{y:,}} {data.noun}<extra></extra>",
        "fill": "tozeroy",
        "fillcolor": faded(colour, 0.35),
        "line": {"color": colour},
        **links.from_trace("neighbors", {"item": data.items.ids[items]}),
    }


def _bars(x: object, counts: object, **details: object) -> Trace:
    """Return blue bars of `counts` over `x`. `details` add or replace properties of the trace."""
    return {
        "type": "bar",
        "x": x,
        "y": counts,
        "marker": {"color": BLUE},
        "hovertemplate": "%{x}: %{y:,}<extra></extra>",
        **details,
    }


def rating_histogram(data: Dataset) -> Figure:
    """Return a bar chart of how often each rating was given. A fine scale is counted in bins."""
    values, counts = rating_counts(data)
    x_axis = axis("Rating")
    if len(values) <= _MOST_TICKS:
        x_axis["tickvals"] = values
    if len(values) > _MOST_RATING_BARS:
        counts, edges = np.histogram(values, _RATING_BINS, weights=counts)
        values = (edges[:-1] + edges[1:]) / 2
    bars = _bars(values, counts)
    return figure([bars], x_axis, axis("Ratings"), _HISTOGRAM_HEIGHT, "How people rate")


def user_activity(data: Dataset) -> Figure:
    """Return a bar chart of how many users have 1, 2–4, 5–9, 10–19, … ratings."""
    history_lengths = np.maximum(data.by_user.lengths, 1)
    bin_of_user = np.searchsorted(_ACTIVITY_BIN_STARTS, history_lengths, "right") - 1
    shown_bins = np.arange(bin_of_user.min(), bin_of_user.max() + 1)
    names = [_activity_bin_name(index) for index in shown_bins]
    user_counts = np.bincount(bin_of_user)[shown_bins]
    return figure(
        [_bars(names, user_counts)],
        axis(f"{data.noun.title()} per user", type="category", tickangle=0),
        axis("Users"),
        _HISTOGRAM_HEIGHT,
        "How active users are",
        margin={"l": 66, "r": 12, "t": 36, "b": 70},
    )


def _activity_bin_name(index: int) -> str:
    """Return the label of a bin of users: its lowest and highest count of ratings, on two lines."""
    if index == 0:
        return "1"
    lowest = _ACTIVITY_BIN_STARTS[index]
    highest = _ACTIVITY_BIN_STARTS[index + 1] - 1
    return f"{lowest}–<br>{highest}"


def over_time(data: Dataset) -> Figure:
    """Return a bar chart of the events in each period, with any repeats stacked on top."""
    activity = activity_over_time(data)
    period_starts = activity.index.astype("str").tolist()
    traces = [_bars(period_starts, activity["first"].to_numpy(), name="New to the user")]
    if data.events.has_repeats:
        repeats = activity["repeats"].to_numpy()
        traces.append(_bars(period_starts, repeats, name="Repeats", marker={"color": VIOLET}))
    return figure(
        traces,
        axis(type="date"),
        axis(data.noun.title()),
        height=290,
        title=f"Activity over time ({zone_of(data.utc_offset)})",
        legend_rows=1 if data.events.has_repeats else 0,
        barmode="stack",
        bargap=0.1,
    )
