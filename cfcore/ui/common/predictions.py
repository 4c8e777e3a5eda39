"""One score with its reasons, and a user's scores beside their ratings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.models.explanation import Explanation
from cfcore.runtime.arrays import Floats, Ints
from cfcore.text import number, plural
from cfcore.ui.common import score_charts as charts
from cfcore.ui.common.waterfall import waterfall
from cfcore.ui.framework import links, notices, plot, widgets
from cfcore.workflows.queries import Queries

# The most unrated items that are listed beside the rated ones.
MOST_LISTED = 500
# The item to start with is one of this many popular ones.
_STARTING_CANDIDATES = 10
# A score that leaves the rating scale only beyond this decimal does so by rounding.
_TRUSTED_DECIMALS = 6


def starting_item(data: Dataset, rated: Ints) -> int:
    """Return the position of an item to start with, for a user who has `rated` some items.

    Among the most popular unrated items, it is the one with the lowest mean rating. For an item
    that everyone loves, every prediction would hit the top of the scale.
    """
    popular = most_active(data, "item")[: len(rated) + _STARTING_CANDIDATES]
    candidates = popular[~np.isin(popular, rated)][:_STARTING_CANDIDATES]

    def mean_rating(item: int) -> float:
        _, ratings = data.by_item.row(item)
        return float(ratings.mean())

    return int(min(candidates, key=mean_rating, default=0))


def explanation(
    data: Dataset,
    explained: Explanation,
    is_rating: bool,
    name: str = "waterfall",
    has_links: bool = True,
) -> None:
    """Show a score as a waterfall of its terms, and as the formula with this score's numbers.

    Args:
        data: The data that the score comes from.
        explained: The score's terms and formula.
        is_rating: Whether the score is a predicted rating.
        name: The chart's name, which tells it from others on the page.
        has_links: Whether voters link to their pages. That is right only for the sidebar's data.
    """
    if explained.fallback:
        notices.warning(f"Fallback: {explained.fallback}")
    score_name = "Prediction" if is_rating else "Score"
    figure = waterfall(explained, score_name, has_stars=not data.implicit, has_links=has_links)
    plot.show(figure, name)

    symbol = r"\hat r_{ui}" if is_rating else r"\text{score}"
    steps = number(explained.score)
    if explained.worked:
        steps = f"{explained.worked} = {steps}"
    st.latex(
        rf"\begin{{aligned}} {symbol} &= {explained.formula} \\[14pt] &= {steps} \end{{aligned}}"
    )
    low, high = data.scale
    if is_rating and not low <= round(explained.score, _TRUSTED_DECIMALS) <= high:
        st.caption(f"Shown as {np.clip(explained.score, low, high):.2f}, the end of the scale.")


def terms_table(explained: Explanation) -> None:
    """Show every term of a score in a table, in which each voter links to its neighbors."""
    terms = explained.terms().rename(columns={"label": "term", "value": "adds"})
    terms = terms.rename(columns=str.title)
    votes = explained.votes
    if not votes:
        widgets.table(terms, digits=4)
        return
    # The terms before and after the votes link to nothing.
    before = [None] * len(explained.start)
    after = [None] * len(explained.end)
    ids = [*before, *votes.axis.ids[votes.largest_first], *after]
    links.table(terms, votes.axis.kind, ids, "terms", digits=4, plain=["Rating"])


def beside_known(
    data: Dataset, query: Queries, scores: Floats, best: Ints, is_rating: bool
) -> None:
    """Show the scores of the items that one user rated, beside those of the best unrated ones.

    Args:
        data: The data that the scores come from.
        query: The user, with their history.
        scores: The user's score for every item.
        best: The positions of the unrated items to list, best first.
        is_rating: Whether the scores are predicted ratings, which are clipped to the scale.
    """
    rated, ratings = query.history.row(0)
    heading = "Predicted" if is_rating else "Score"
    digits = 2 if is_rating else 3
    if is_rating:
        scores = scores.clip(*data.scale)

    left, right = st.columns(2)
    with left:
        st.markdown(f"**Known: {plural(len(rated), 'item')}**")
        order = np.argsort(-ratings, kind="stable")
        columns = {"Rated": ratings[order], heading: scores[rated[order]]}
        if data.implicit:
            del columns["Rated"]
        _item_table(data, rated[order], columns, digits, "known")
    with right:
        st.markdown("**Not known, the highest first**")
        popularity = data.popularity[best]
        _item_table(
            data, best, {heading: scores[best], "Popularity": popularity}, digits, "unknown"
        )
    st.caption(
        "The model has seen the known ones, so it fits them better than it would new ones. "
        "Evaluate tests fairly."
    )
    if is_rating and not data.implicit:
        section = widgets.detail("Predicted against known, as a chart")
        if section.open:
            with section:
                pairs = charts.rating_pairs(
                    ratings, scores[rated], "Rated", "Predicted", data.scale
                )
                plot.show(pairs, "predicted-against-known")


def _item_table(
    data: Dataset, items: Ints, columns: Mapping[str, Floats | Ints], digits: int, name: str
) -> None:
    """Show the items at these positions with further columns. Each links to its prediction.

    `columns` maps a heading to a value for each item. Scores have `digits` decimals, and `name`
    tells the table from others on the page.
    """
    links.table(
        pd.DataFrame({"Item": data.items.names[items], **columns}),
        "item",
        data.items.ids[items],
        name,
        "predict",
        digits=digits,
        rows=8,
        plain=["Rated"],
        columns={"Item": st.column_config.TextColumn(width=220)},
    )
