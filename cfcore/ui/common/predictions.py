"""One score with its reasons, and a user's scores beside their ratings."""

from functools import partial
from typing import Any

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
from cfcore.ui.framework import links, notices, widgets
from cfcore.workflows.queries import Queries

MOST_LISTED = 500


def telling_item(data: Dataset, rated: Ints) -> int:
    """An item to start with: unrated, well known, and not so loved that every prediction hits the top."""
    popular = most_active(data, "item")[: len(rated) + 10]
    known = popular[~np.isin(popular, rated)][:10]
    return int(min(known, key=lambda item: data.by_item.row(item)[1].mean(), default=0))


def explanation(
    data: Dataset,
    explained: Explanation,
    is_rating: bool,
    name: str = "waterfall",
    leads_on: bool = True,
) -> None:
    """The waterfall, and the formula with this score's numbers. Only votes from the sidebar's data can lead on."""
    if explained.fallback:
        notices.warning(f"Fallback: {explained.fallback}")
    draw = partial(waterfall, explained, "Prediction" if is_rating else "Score", not data.implicit)
    widgets.picture(draw(leads_on), name)
    steps = " = ".join(filter(None, [explained.worked, f"{number(explained.score)}"]))
    symbol = r"\hat r_{ui}" if is_rating else r"\text{score}"
    st.latex(
        rf"\begin{{aligned}} {symbol} &= {explained.formula} \\[14pt] &= {steps} \end{{aligned}}"
    )
    low, high = data.scale
    if is_rating and not low <= round(explained.score, 6) <= high:
        st.caption(f"Shown as {np.clip(explained.score, low, high):.2f}, the end of the scale.")
    if leads_on:
        widgets.download("This chart", "waterfall.svg", partial(draw, leads_on=False))


def terms_table(explained: Explanation) -> None:
    terms = (
        explained.terms()
        .rename(columns={"label": "Term", "value": "Adds"})
        .rename(columns=str.title)
    )
    if votes := explained.votes:
        ids = [
            *[None] * len(explained.start),
            *votes.axis.ids[votes.largest_first],
            *[None] * len(explained.end),
        ]
        links.table(terms, votes.axis.kind, ids, "terms", digits=4, plain=["Rating"])
    else:
        widgets.table(terms, digits=4)


def beside_known(
    data: Dataset, query: Queries, scores: Floats, best: Ints, is_rating: bool
) -> None:
    """Show the scores of the rated items beside those of the `best` unrated ones."""
    rated, ratings = query.history.row(0)
    column = "Predicted" if is_rating else "Score"
    shown = scores.clip(*data.scale) if is_rating else scores

    def table(name: str, items: Ints, columns: dict[str, Floats | Ints]) -> None:
        frame = pd.DataFrame({"Item": data.items.names[items], **columns})
        looks: dict[str, Any] = {
            "rows": 8,
            "plain": ["Rated"],
            "columns": {"Item": st.column_config.TextColumn(width=220)},
        }
        links.table(
            frame,
            "item",
            data.items.ids[items],
            name,
            "predict",
            digits=2 if is_rating else 3,
            **looks,
        )

    (left, right), order = st.columns(2), np.argsort(-ratings, kind="stable")
    with left:
        st.markdown(f"**Known: {plural(len(rated), 'item')}**")
        table(
            "known",
            rated[order],
            ({} if data.implicit else {"Rated": ratings[order]}) | {column: shown[rated[order]]},
        )
    with right:
        st.markdown("**Not known, the highest first**")
        table("unknown", best, {column: shown[best], "Popularity": data.popularity[best]})
    st.caption(
        "The model has seen the known ones, so it fits them better than it would new ones. Evaluate tests fairly."
    )
    if (
        is_rating
        and not data.implicit
        and (more := widgets.detail("Predicted against known, as a chart")).open
    ):
        with more:
            widgets.chart(
                charts.rating_pairs(ratings, shown[rated], "Rated", "Predicted", data.scale),
                "predicted-against-known",
            )
