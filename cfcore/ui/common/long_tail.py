"""How the ratings are spread over the items: a short head, and a long tail."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active, short_head
from cfcore.evaluation.rules import Rules
from cfcore.reporting.charts.figures import Figure, Trace, count_axis, faded, figure, label
from cfcore.reporting.charts.style import HEAD, TAIL
from cfcore.runtime.arrays import Ints
from cfcore.ui.framework import links, notices, plot, state

# The head and the tail are each drawn through at most this many items.
_POINTS_PER_SEGMENT = 250
# With up to this many items, each gets a marker.
_MOST_MARKED_ITEMS = 30
# A smaller share is shown with a decimal, since it could round to 0%.
_ONE_PERCENT = 0.01


def show(data: Dataset) -> None:
    """Say how large a share of the ratings the most popular items hold, above a chart of it."""
    is_in_head = short_head(data, state.settings(Rules, data.implicit).head_share)
    head_size = int(is_in_head.sum())
    share_of_items = is_in_head.mean()
    share_of_ratings = data.popularity[is_in_head].sum() / len(data)
    decimals = 0 if share_of_items >= _ONE_PERCENT else 1
    noun = "item" if head_size == 1 else "items"
    verb = "holds" if head_size == 1 else "hold"
    notices.conclusion(
        f"{head_size:,} {noun}, {share_of_items:.{decimals}%} of the catalogue, "
        f"{verb} {share_of_ratings:.0%} of the {data.noun}."
    )
    plot.show(_chart(data, head_size), "long-tail")


def _chart(data: Dataset, head_size: int) -> Figure:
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
        count_axis("Items, from the most popular to the least", item_count),
        count_axis(data.noun.title(), data.popularity.max(), rangemode="tozero"),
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
