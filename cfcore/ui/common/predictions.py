"""One score with its reasons, and a user's scores beside their ratings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.models.explanation import Explanation
from cfcore.models.registry import ModelSpec
from cfcore.runtime.arrays import Floats, Ints
from cfcore.text import number, plural
from cfcore.ui.common import score_charts as charts
from cfcore.ui.common.waterfall import Voters, waterfall
from cfcore.ui.framework import choices, links, notices, plot, widgets
from cfcore.workflows.queries import Queries

# The most unrated items that are listed beside the rated ones.
MOST_LISTED = 500
# The item to start with is one of this many popular ones.
_STARTING_CANDIDATES = 10
# A score is rounded to this many decimals before it is judged to be off the rating scale.
_TRUSTED_DECIMALS = 6
_SHOWN_DIGITS = 3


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


def weight_name(spec: ModelSpec) -> str:
    """Return what the weight of a vote is called under a model: "similarity" or "weight"."""
    return "similarity" if spec.settings.capabilities.similarity_measure else "weight"


def explanation(
    data: Dataset,
    explained: Explanation,
    is_rating: bool,
    name: str = "waterfall",
    weight_name: str = "similarity",
    link_changes: Mapping[str, str | None] | None = None,
) -> None:
    """Show a score as a waterfall of its terms, and as the formula with this score's numbers.

    Args:
        data: The data that the score comes from.
        explained: The score's terms and formula.
        is_rating: Whether the score is a predicted rating.
        name: The chart's name, which tells it from others on the page.
        weight_name: What the weight of a vote is called.
        link_changes: The URL parameters that make a voter's link lead to the score's model, if that
            is not the sidebar's.
    """
    if explained.fallback:
        notices.warning(f"Fallback: {explained.fallback}")
    score_name = "Prediction" if is_rating else "Score"
    voters = Voters(not data.implicit, weight_name, link_changes or {})
    plot.show(waterfall(explained, score_name, voters), name)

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
    if explained.parts:
        _show_member(data, explained, f"{name}-member", link_changes)


def _show_member(
    data: Dataset, blended: Explanation, name: str, link_changes: Mapping[str, str | None] | None
) -> None:
    """Show a drop-down of a blend's members, and the terms of the chosen one's own score."""
    member = widgets.select(choices.MEMBER, {label: label for label in blended.parts})
    part = blended.parts[member]
    notices.caption(
        f"{member} gives a score of {number(part.score, _SHOWN_DIGITS)}. "
        f"Its learned curve turns that into the term {number(blended.end[member], _SHOWN_DIGITS)}."
    )
    explanation(data, part, False, name, "weight", link_changes)


def terms_table(explained: Explanation, weight_name: str) -> None:
    """Show every term of a score in a table, in which each voter links to its neighbors.

    `weight_name` is what the weight of a vote is called.
    """
    headings = {
        "label": "Term",
        "value": "Adds",
        "rating": "Rating",
        "deviation": "Adjusted rating",
        "weight": weight_name.title(),
    }
    terms = explained.terms().rename(columns=headings)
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
        st.markdown(f"**In the history: {plural(len(rated), 'item')}**")
        order = np.argsort(-ratings, kind="stable")
        columns = {"Actual": ratings[order], heading: scores[rated[order]]}
        if data.implicit:
            del columns["Actual"]
        _item_table(data, rated[order], columns, digits, "known")
    with right:
        st.markdown("**Other items, the highest first**")
        popularity = data.popularity[best]
        _item_table(
            data, best, {heading: scores[best], "Popularity": popularity}, digits, "unknown"
        )
    st.caption(
        "The model has learned from the history, so it fits that better than it would new items. "
        "Evaluate tests it on items that it has not seen."
    )
    if is_rating and not data.implicit:
        section = widgets.detail("Predicted against actual ratings, as a chart")
        if section.open:
            with section:
                pairs = charts.rating_pairs(
                    ratings, scores[rated], "Actual rating", "Predicted rating", data.scale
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
        plain=["Actual"],
        columns={"Item": st.column_config.TextColumn(width=220)},
    )
