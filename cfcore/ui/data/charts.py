"""Charts that describe a data set."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import zone_of
from cfcore.data.statistics import activity_over_time, rating_counts
from cfcore.reporting.charts.figures import Figure, Trace, axis, count_axis, figure
from cfcore.reporting.charts.style import BLUE, VIOLET

# With up to this many values on an axis, each gets a tick.
_MOST_TICKS = 11
# More distinct ratings than this are counted in bins, of which there are so many.
_MOST_RATING_BARS = 25
_RATING_BINS = 20
# The bins of users begin at 1, 2, 5, 10, 20, 50, … ratings.
_ACTIVITY_BIN_STARTS = np.array([step * 10**power for power in range(8) for step in (1, 2, 5)])
# This is in pixels.
_HISTOGRAM_HEIGHT = 270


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
    y_axis = count_axis("Ratings", counts.max())
    return figure([bars], x_axis, y_axis, _HISTOGRAM_HEIGHT, "Rating distribution")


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
        count_axis("Users", user_counts.max()),
        _HISTOGRAM_HEIGHT,
        "User activity",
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
    traces = [_bars(period_starts, activity["first"].to_numpy(), name="First time")]
    if data.events.has_repeats:
        repeats = activity["repeats"].to_numpy()
        traces.append(_bars(period_starts, repeats, name="Repeats", marker={"color": VIOLET}))
    return figure(
        traces,
        axis(type="date"),
        count_axis(data.noun.title(), activity[["first", "repeats"]].sum(axis=1).max()),
        height=290,
        title=f"Activity over time ({zone_of(data.utc_offset)})",
        legend_rows=1 if data.events.has_repeats else 0,
        barmode="stack",
        bargap=0.1,
    )
