"""Top-N lists with their reasons."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.models.base import Model, Queries
from cfcore.models.explanation import Explanation
from cfcore.models.factors.base import FactorModel
from cfcore.models.knn.settings import Knn
from cfcore.models.recommend import recommend
from cfcore.models.registry import ModelSpec
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.text import number
from cfcore.ui import notices
from cfcore.ui.charts.style import shortened
from cfcore.ui.views.predictions import plural, stars

_TRACKED = 1000  # How far down the earlier list an item is looked for.


@dataclass(frozen=True)
class Listing:
    """One model's list. `earlier` is the list before a what-if, where there is one."""

    spec: ModelSpec
    items: Ints
    scores: Floats
    fallback: str | None
    notes: list[str]
    explanations: list[Explanation]
    reasons: list[str]
    earlier: Ints | None

    @property
    def is_rating(self) -> bool:
        return self.spec.settings.predicts_ratings and not self.fallback


def make_listing(
    data: Dataset, spec: ModelSpec, query: Queries, before: Queries | None, count: int, allowed: Bools
) -> Listing:
    model = spec.settings.fit(data)
    top = recommend(model, query, count, allowed)
    explanations = [top.model.explain(query, item) for item in top.items]
    reasons = [
        _reason(top.model, query, item, explained) for item, explained in zip(top.items, explanations, strict=True)
    ]
    earlier = recommend(model, before, _TRACKED, allowed).items if before else None
    return Listing(spec, top.items, top.scores, top.fallback, top.model.notes, explanations, reasons, earlier)


def _reason(model: Model, query: Queries, item: int, explained: Explanation) -> str:
    data, votes = model.data, explained.votes
    verb = "chose" if data.implicit else "rated"
    if explained.fallback:
        return f"Fallback: {explained.fallback}"
    if votes and abs(explained.score) <= 1e-6 * np.abs(votes.deviations).max():
        return "nothing speaks for or against it"
    if votes:
        strongest = np.argsort(-votes.values, kind="stable")[:2]
        strongest = strongest[(votes.values[strongest] > 0) | (np.arange(len(strongest)) == 0)]
        labels = " and ".join(shortened(name, 42) for name in votes.axis.names[votes.positions[strongest]])
        return (
            f"because you {verb} {labels}"
            if votes.axis.kind == "item"
            else f"because users like you {verb} it: {labels}"
        )
    if isinstance(model, FactorModel):
        rated, ratings = query.history.row(0)
        liked = rated[ratings >= ratings.mean() - 1e-9]
        nearest = liked[
            (model.item_vectors[liked, : model.factors] @ model.item_vectors[item, : model.factors]).argmax()
        ]
        return f"nearest of your favourites in factor space: {data.items.names[nearest]}"
    return f"not personal; {plural(int(data.popularity[item]), 'user')} {verb} it"


def _entry(title: str, in_head: bool, facts: str, reason: str = "", move: str = "") -> str:
    segment = "head" if in_head else "tail"
    tags = f'<span class="tag {segment}">{segment}</span>' + (f'<span class="tag moved">{move}</span>' if move else "")
    return (
        f'<li><div class="title">{escape(title)}</div><div class="facts">{tags}{escape(facts)}</div>'
        f'<div class="reason">{escape(reason)}</div></li>'
    )


def _show(entries: Iterable[str]) -> None:
    st.html(f'<ol class="ranked">{"".join(entries)}</ol>')


def history(data: Dataset, query: Queries, head: Bools, count: int) -> None:
    rated, ratings = query.history.row(0)
    order = np.lexsort((-data.popularity[rated], -ratings))[: 2 * count]
    st.caption(
        f"The top {len(order)} of {len(rated):,}." if len(order) < len(rated) else f"{plural(len(rated), 'item')}."
    )
    _show(
        _entry(data.items.names[rated[at]], head[rated[at]], "" if data.implicit else f"★ {ratings[at]:g}")
        for at in order
    )


def _move(earlier: Ints | None, item: int, place: int) -> str:
    if earlier is None:
        return ""
    if item not in earlier:
        return "new"
    rise = int(np.flatnonzero(earlier == item)[0]) - place
    return f"{'▲' if rise > 0 else '▼'} {abs(rise)}" if rise else ""


def _facts(data: Dataset, listing: Listing, place: int) -> str:
    score, voters = listing.scores[place], listing.explanations[place].voters
    shown = f"★ {stars(data, score)}" if listing.is_rating else f"score {number(score, 3)}"
    has_voters = voters is not None and isinstance(listing.spec.settings, Knn)
    return f"{shown} · {plural(voters or 0, 'voter')}" if has_voters else shown


def show(data: Dataset, listing: Listing, head: Bools) -> None:
    items = listing.items
    notices.caption(listing.fallback or f"{np.count_nonzero(~head[items])} of {len(items)} from the long tail.")
    if listing.spec.given:
        notices.caption("With " + listing.spec.text.partition(":")[2].replace(",", ", "))
    for note in listing.notes:
        notices.caption(note)
    _show(
        _entry(
            f"{place + 1}. {data.items.names[item]}",
            head[item],
            _facts(data, listing, place),
            listing.reasons[place],
            _move(listing.earlier, item, place),
        )
        for place, item in enumerate(items)
    )
    if listing.earlier is not None and len(gone := np.setdiff1d(listing.earlier[: len(items)], items)):
        notices.caption(f"Dropped out: {'; '.join(data.items.names[gone])}")
