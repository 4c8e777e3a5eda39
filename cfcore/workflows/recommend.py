"""Top-N lists with their reasons, for one query or for everyone."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.item_names import items_named
from cfcore.data.reading.table import listed
from cfcore.data.statistics import HEAD_SHARE, short_head
from cfcore.errors import InputError
from cfcore.models.explanation import Explanation
from cfcore.models.ranking import Ranker
from cfcore.models.registry import ModelSpec, check_repeats
from cfcore.models.scoring import fit_scorer
from cfcore.params import Settings, param
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import expect, working_on
from cfcore.workflows.queries import Queries, fitted_for
from cfcore.workflows.reasons import reason

NO_HISTORY = "Nothing is rated yet, so these are the most popular items."
NO_HISTORY_IN_A_LOG = "Nothing is chosen yet, so these are the items that are popular now."
NO_LEAD = "This history gives the model nothing to go on, so these are the most popular items."
ONLY_AGAINST = "Nothing in this history speaks for any item, so these are the ones that it does not speak against."
_USERS_PER_CHUNK = 8192


@dataclass(frozen=True, kw_only=True)
class ListOptions(Settings):
    """How long a list is, and what it may hold. `exclude` has ids or titles."""

    n: int = param(10, "List length", "How many items each model lists.", limits=(1, 10**6))
    repeats: str = param(
        "exclude",
        "Repeats",
        "Whether to list the history too.",
        choices={"exclude": "", "include": ""},
    )
    tail_only: bool = param(False, "Long tail only", "Leave out the short head.")
    head_share: float = param(
        HEAD_SHARE, "Head share", "The share of the ratings in the head.", limits=(0.0, 1.0)
    )
    genre: str | None = None
    exclude: Sequence[object] = ()

    def notes(self, data: Dataset) -> list[str]:
        """Return a note on the names in `exclude` that fit no item, if there are any."""
        unknown = items_named(data.items, self.exclude).unknown
        return [f"No item to exclude: {listed(unknown)}."] if unknown else []

    def allowed(self, data: Dataset) -> Bools:
        allowed = (
            ~short_head(data, self.head_share) if self.tail_only else np.ones(len(data.items), bool)
        )
        if self.genre is not None:
            genres = item_genres(data)
            if self.genre not in genres.cat.categories:
                known = ", ".join(genres.cat.categories[:30]) or "none"
                raise InputError(
                    f"No item has the genre '{self.genre}'. The genres here are: {known}."
                )
            allowed &= np.isin(np.arange(len(allowed)), genres.index[genres == self.genre])
        return allowed & ~items_named(data.items, self.exclude).found


@cached
def item_genres(data: Dataset) -> "pd.Series[Any]":
    return data.items.each_genre.astype("category")


@dataclass(frozen=True)
class Recommendations:
    """One model's list. `table` is indexed by item position, and `fallback` says if it is just the popular one."""

    spec: ModelSpec
    table: pd.DataFrame
    explanations: list[Explanation]
    fallback: str | None
    notes: list[str]


def _ranker(
    data: Dataset, spec: ModelSpec, rules: ListOptions, query: Queries | None = None
) -> tuple[Ranker, ModelSpec]:
    check_repeats(spec, rules.repeats == "include")
    scorer, spec = fitted_for(data, spec, query)
    return Ranker(scorer, rules.repeats == "include", in_time=data.is_dated_log), spec


def ranked_items(
    data: Dataset, spec: ModelSpec, query: Queries, rules: ListOptions
) -> tuple[Ints, Floats]:
    """Just the positions and the scores of a list."""
    return _top(_ranker(data, spec, rules, query)[0], query, rules)


def _top(ranker: Ranker, query: Queries, rules: ListOptions) -> tuple[Ints, Floats]:
    items, scores = ranker.lists(query, rules.n, rules.allowed(ranker.data))
    return items[items >= 0], scores[items >= 0]


def recommend(
    data: Dataset, spec: ModelSpec, query: Queries, rules: ListOptions
) -> Recommendations:
    ranker, spec = _ranker(data, spec, rules, query)
    items, scores = _top(ranker, query, rules)
    fallback = None
    scorer = ranker.scorer.source_for(query)
    if ranker.scorer.model.lacks_scores(query)[0]:
        fallback = NO_HISTORY_IN_A_LOG if data.is_dated_log else NO_HISTORY
    explanations = [scorer.explain(query, item) for item in items]
    stars = np.full(len(items), np.nan)
    if (predictor := spec.settings.predictor) and not fallback and len(items):
        wanted = Rows.of([0, len(items)], items, stars, len(data.items))
        predicted = fit_scorer(predictor, data).pair_scores(query, wanted)
        stars = predicted.astype(float).clip(*data.scale)
    columns = {
        "id": data.items.ids[items],
        "label": data.items.labels[items],
        "score": scores.astype(float),
        "fallback": [fallback or explained.fallback for explained in explanations],
        "prediction": stars,
        "segment": np.where(short_head(data, rules.head_share)[items], "head", "tail"),
        "repeat": np.isin(items, query.history.columns),
        "reason": [reason(scorer, query, *each) for each in zip(items, explanations, strict=True)],
    }
    if not fallback and scorer.model.is_personalized and len(items) > 1 and not scores.any():
        fallback = _why_all_scores_are_zero(ranker, query)
    return Recommendations(
        spec, pd.DataFrame(columns).set_axis(items), explanations, fallback, scorer.notes
    )


def _why_all_scores_are_zero(ranker: Ranker, query: Queries) -> str:
    """Return a caption for a list in which no item has a score, so that only popularity orders it."""
    if (ranker.scores(query) < 0).any():
        return ONLY_AGAINST
    is_flat = not ranker.data.implicit and len(set(query.history.values)) == 1
    return f"{NO_LEAD} Add a rating that differs from the others." if is_flat else NO_LEAD


def recommend_all(data: Dataset, spec: ModelSpec, rules: ListOptions) -> Iterator[pd.DataFrame]:
    """Every user's list, a few thousand users at a time."""
    ranker, allowed = _ranker(data, spec, rules)[0], rules.allowed(data)
    ranker.scorer.prepare()
    began = time.monotonic()
    for first in range(0, len(data.users), _USERS_PER_CHUNK):
        users = np.arange(first, min(first + _USERS_PER_CHUNK, len(data.users)))
        working_on(f"{first:,} of {len(data.users):,} lists")
        if first:
            per_user = (time.monotonic() - began) / first
            later_count = len(data.users) - first - len(users)
            expect(len(users) * per_user, later_count * per_user)
        top, scores = ranker.lists(Queries.of_users(data, users), rules.n, allowed)
        rows, places = np.nonzero(top >= 0)
        named = {
            "item": data.items.ids[top[rows, places]],
            "label": data.items.labels[top[rows, places]],
        }
        yield pd.DataFrame(
            {
                "user": data.users.ids[users[rows]],
                "rank": places + 1,
                **named,
                "score": scores[rows, places],
            }
        )
