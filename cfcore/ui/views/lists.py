"""Top-N lists with their reasons."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
import streamlit as st

from cfcore.arrays import Bools, Floats, Ints
from cfcore.data.dataset import Dataset
from cfcore.models.base import Model, Queries
from cfcore.models.explanation import Explanation
from cfcore.models.factors import FactorModel
from cfcore.models.recommend import recommend
from cfcore.models.registry import ModelSpec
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
    was = np.flatnonzero(earlier == item)
    return (
        "new"
        if not len(was)
        else f"▲ {was[0] - place}"
        if was[0] > place
        else f"▼ {place - was[0]}"
        if was[0] < place
        else ""
    )


def show(data: Dataset, listing: Listing, head: Bools) -> None:
    entries = []
    for place, (item, explained, reason) in enumerate(
        zip(listing.items, listing.explanations, listing.reasons, strict=True)
    ):
        score = (
            f"★ {stars(data, listing.scores[place])}"
            if listing.is_rating
            else f"score {number(listing.scores[place], 3)}"
        )
        voters = (
            ""
            if explained.voters is None or not hasattr(listing.spec.settings, "min_neighbors")
            else f" · {plural(explained.voters, 'voter')}"
        )
        entries.append(
            _entry(
                f"{place + 1}. {data.items.names[item]}",
                head[item],
                score + voters,
                reason,
                _move(listing.earlier, item, place),
            )
        )
    notices.caption(
        listing.fallback or f"{int((~head[listing.items]).sum())} of {len(listing.items)} from the long tail."
    )
    for note in [
        *(["With " + listing.spec.text.partition(":")[2].replace(",", ", ")] if listing.spec.given else []),
        *listing.notes,
    ]:
        notices.caption(note)
    _show(entries)
    if listing.earlier is not None and len(gone := np.setdiff1d(listing.earlier[: len(listing.items)], listing.items)):
        notices.caption(f"Dropped out: {'; '.join(data.items.names[gone])}")
