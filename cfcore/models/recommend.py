"""Top-N lists, for one query or for everyone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.errors import InputError
from cfcore.models.base import Model, Queries
from cfcore.models.ranking import Ranker
from cfcore.models.simple import TopPop
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.threads import in_blocks

NO_HISTORY = "Nothing is rated yet, so these are the most popular items."
_USERS_PER_CHUNK = 8192


@dataclass(frozen=True)
class Recommendations:
    """Item positions and their scores, best first. `model` is the one that really scored them."""

    items: Ints
    scores: Floats
    model: Model
    fallback: str | None


def _top(ranker: Ranker, queries: Queries, count: int, allowed: Bools | None = None) -> tuple[Ints, Floats]:
    if count < 1:
        raise InputError("A list needs at least one item.")
    scores = ranker.scores(queries)
    if allowed is not None:
        scores[:, ~allowed] = np.nan
    top = ranker.top(queries, scores, min(count, scores.shape[1]))
    return top, np.take_along_axis(scores, top, axis=1)


def recommend(
    model: Model, query: Queries, count: int = 10, allowed: Bools | None = None, repeats: bool = False
) -> Recommendations:
    """The best items for one query, among those `allowed`. The list is short where few are left."""
    ranker = Ranker(model, repeats)
    items, scores = _top(ranker, query, count, allowed)
    scorer, fallback = (TopPop().fit(model.data), NO_HISTORY) if ranker.falls_back(query)[0] else (model, None)
    return Recommendations(items[items >= 0], scores[items >= 0], scorer, fallback)


def top_lists(model: Model, users: Ints, count: int, repeats: bool = False) -> tuple[Ints, Floats]:
    """Known users' lists as users × count positions, padded with -1, and their scores."""
    model.prepare()
    blocks = in_blocks(
        lambda first, last: _top(Ranker(model, repeats), Queries.of_users(model.data, users[first:last]), count),
        len(users),
        model.block_size,
        "Recommending",
    )
    items, scores = zip(*blocks, strict=True)
    return np.concatenate(items), np.concatenate(scores)


def recommend_all(model: Model, count: int = 10, repeats: bool = False) -> Iterator[pd.DataFrame]:
    """Every user's list, a few thousand users at a time."""
    data = model.data
    for first in range(0, len(data.users), _USERS_PER_CHUNK):
        users = np.arange(first, min(first + _USERS_PER_CHUNK, len(data.users)))
        items, scores = top_lists(model, users, count, repeats)
        rows, places = np.nonzero(items >= 0)
        yield pd.DataFrame(
            {
                "user": data.users.ids[users[rows]],
                "rank": places + 1,
                "item": data.items.ids[items[rows, places]],
                "label": data.items.labels[items[rows, places]],
                "score": scores[rows, places],
            }
        )
