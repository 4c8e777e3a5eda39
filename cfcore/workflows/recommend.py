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
from cfcore.runtime.progress import announce_step, working_on
from cfcore.workflows.queries import Queries, fitted_for
from cfcore.workflows.reasons import reason

NO_HISTORY = "Nothing is rated yet, so these are the most popular items."
NO_HISTORY_IN_A_LOG = "Nothing is chosen yet, so these are the items that are popular now."
NO_EVIDENCE = "This history gives the model nothing to go on, so these are the most popular items."
ONLY_AGAINST = (
    "Nothing in this history speaks for any item, "
    "so these are the ones that it does not speak against."
)
_USERS_PER_CHUNK = 8192  # The lists that `recommend_all` holds at once.
_MOST_GENRES_NAMED = 30  # In the error about an unknown genre.


@dataclass(frozen=True, kw_only=True)
class ListOptions(Settings):
    """How long a list is, and what it may hold.

    Attributes:
        n: The number of items in a list.
        repeats: Whether to "exclude" or to "include" the items of the history.
        tail_only: Whether to leave out the short head.
        head_share: The share of all ratings that the short head holds.
        genre: The only genre to list, or None for all.
        exclude: The ids or titles of items that are never listed.
    """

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
        """Return for each item whether `tail_only`, `genre` and `exclude` let it be listed."""
        is_allowed = np.ones(len(data.items), bool)
        if self.tail_only:
            is_allowed &= ~short_head(data, self.head_share)
        if self.genre is not None:
            is_allowed &= _has_genre(data, self.genre)
        if len(self.exclude):
            is_allowed &= ~items_named(data.items, self.exclude).found
        return is_allowed


def _has_genre(data: Dataset, genre: str) -> Bools:
    """Return for each item whether it has a genre. A genre that no item has is refused."""
    genres = item_genres(data)
    if genre not in genres.cat.categories:
        known = ", ".join(genres.cat.categories[:_MOST_GENRES_NAMED]) or "none"
        raise InputError(f"No item has the genre '{genre}'. The genres here are: {known}.")
    return np.isin(np.arange(len(data.items)), genres.index[genres == genre])


@cached
def item_genres(data: Dataset) -> "pd.Series[Any]":
    """Return a categorical series with a row for each genre of each item, indexed by position."""
    return data.items.genre_entries.astype("category")


@dataclass(frozen=True)
class Recommendations:
    """One model's list for one query.

    Attributes:
        spec: The model, with what `auto` came to.
        table: A row for each item, indexed by position, the best first. It has `id`, `label`,
            `score`, `fallback`, `prediction`, `segment`, `repeat` and `reason`.
        short_reasons: Each row's reason as it suits a screen. The table has the whole ones.
        explanations: The terms of each row's score.
        fallback: Why the list is just the popular items, or None if it is the model's own.
        notes: The model's sentences about how the fit went.
    """

    spec: ModelSpec
    table: pd.DataFrame
    short_reasons: list[str]
    explanations: list[Explanation]
    fallback: str | None
    notes: list[str]


def _ranker(
    data: Dataset, spec: ModelSpec, options: ListOptions, query: Queries | None = None
) -> tuple[Ranker, ModelSpec]:
    """Fit a model, and return a ranker for it and its SPEC with each "auto" setting resolved.

    A model that does not suit the rule on repeats, or cannot score the query, is refused first.
    """
    includes_repeats = options.repeats == "include"
    check_repeats(spec, includes_repeats)
    scorer, spec = fitted_for(data, spec, query, includes_repeats)
    return Ranker(scorer, includes_repeats, in_time=data.is_dated_log), spec


def ranked_items(
    data: Dataset, spec: ModelSpec, query: Queries, options: ListOptions
) -> tuple[Ints, Floats]:
    """Return the item positions and the scores of a model's list for one query, without reasons."""
    ranker, _ = _ranker(data, spec, options, query)
    return _top(ranker, query, options)


def _top(ranker: Ranker, query: Queries, options: ListOptions) -> tuple[Ints, Floats]:
    """Return the positions and the scores of up to `options.n` best allowed items for one query."""
    items, scores = ranker.lists(query, options.n, options.allowed(ranker.data))
    is_filled = items >= 0  # A list that runs out of items is padded with −1.
    return items[is_filled], scores[is_filled]


def recommend(
    data: Dataset, spec: ModelSpec, query: Queries, options: ListOptions
) -> Recommendations:
    """Return a model's list for one query, with each item's reason and any predicted rating."""
    ranker, spec = _ranker(data, spec, options, query)
    items, scores = _top(ranker, query, options)
    scorer = ranker.scorer.source_for(query)
    explanations = [scorer.explain(query, item) for item in items]
    if ranker.scorer.model.lacks_scores(query)[0]:
        fallback = NO_HISTORY_IN_A_LOG if data.is_dated_log else NO_HISTORY
        stars = np.full(len(items), np.nan)
    else:
        fallback = None
        stars = _predicted_ratings(data, spec, query, items)
    reasons = [
        reason(scorer, query, item, explained)
        for item, explained in zip(items, explanations, strict=True)
    ]
    columns = {
        "id": data.items.ids[items],
        "label": data.items.labels[items],
        "score": scores.astype(float),
        "fallback": [fallback or explained.fallback for explained in explanations],
        "prediction": stars,
        "segment": np.where(short_head(data, options.head_share)[items], "head", "tail"),
        "repeat": np.isin(items, query.history.columns),
        "reason": [each.whole for each in reasons],
    }
    table = pd.DataFrame(columns).set_axis(items)
    all_scores_are_zero = len(items) > 1 and not scores.any()
    if not fallback and scorer.model.is_personalized and all_scores_are_zero:
        fallback = _why_all_scores_are_zero(ranker, query)
    short_reasons = [each.short for each in reasons]
    return Recommendations(spec, table, short_reasons, explanations, fallback, scorer.notes)


def _predicted_ratings(data: Dataset, spec: ModelSpec, query: Queries, items: Ints) -> Floats:
    """Return a query's predicted ratings of some items, or NaNs from a model that only ranks."""
    unknown = np.full(len(items), np.nan)
    predictor = spec.settings.predictor
    if predictor is None or not len(items):
        return unknown
    wanted = Rows.of([0, len(items)], items, unknown, len(data.items))
    predicted = fit_scorer(predictor, data).pair_scores(query, wanted)
    return predicted.astype(float).clip(*data.scale)


def _why_all_scores_are_zero(ranker: Ranker, query: Queries) -> str:
    """Return a caption for a list in which every score is 0, so that only popularity orders it."""
    if (ranker.scores(query) < 0).any():
        return ONLY_AGAINST
    are_ratings_equal = not ranker.data.implicit and len(set(query.history.values)) == 1
    if are_ratings_equal:
        return f"{NO_EVIDENCE} Add a rating that differs from the others."
    return NO_EVIDENCE


def recommend_all(data: Dataset, spec: ModelSpec, options: ListOptions) -> Iterator[pd.DataFrame]:
    """Yield every user's list, a few thousand users at a time, and report the progress.

    The columns are `user`, `rank`, `item`, `label` and `score`.
    """
    ranker, _ = _ranker(data, spec, options)
    is_allowed = options.allowed(data)
    ranker.scorer.prepare()  # Before the clock starts, so that it measures only the lists.
    began = time.monotonic()
    for first in range(0, len(data.users), _USERS_PER_CHUNK):
        users = np.arange(first, min(first + _USERS_PER_CHUNK, len(data.users)))
        working_on(f"{first:,} of {len(data.users):,} lists")
        if first:
            seconds_per_user = (time.monotonic() - began) / first
            later_count = len(data.users) - first - len(users)
            announce_step(len(users) * seconds_per_user, later_count * seconds_per_user)
        top, scores = ranker.lists(Queries.of_users(data, users), options.n, is_allowed)
        rows, places = np.nonzero(top >= 0)
        items = top[rows, places]
        yield pd.DataFrame(
            {
                "user": data.users.ids[users[rows]],
                "rank": places + 1,
                "item": data.items.ids[items],
                "label": data.items.labels[items],
                "score": scores[rows, places],
            }
        )
