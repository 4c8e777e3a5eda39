"""Scoring a model once. Each case's place among its rivals is kept, so that N, the head share and the
protocol can change without scoring again."""

from typing import NamedTuple

import numpy as np

from cfcore.data.splits import Fold, Split
from cfcore.evaluation.cases import are_cases
from cfcore.models.base import ModelSettings, Queries
from cfcore.models.ranking import Ranker, hide, place_among
from cfcore.runtime.arrays import Floats, Ints, Rows, starts_of
from cfcore.runtime.cache import cached
from cfcore.runtime.kernels import kernel
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks, taking_turns

_PAIRS_AT_ONCE = 5_000_000


class Draw(NamedTuple):
    negatives: int
    seed: int


class Ranks(NamedTuple):
    """places  per case: how many rivals score higher, how many tie, and how many there are
    lists   per panelist: their top items, padded with -1; no columns where rivals were drawn
    """

    places: Ints
    lists: Ints
    notes: tuple[str, ...]
    is_personalized: bool


@cached
@taking_turns()
def rank_cases(
    split: Split, relevant: float, repeats: bool, seed: int, settings: ModelSettings, depth: int, draw: Draw | None
) -> Ranks:
    places: list[Ints] = []
    lists: list[Ints] = []
    for index in range(split.fold_count):
        fold = split.fold(index)
        model, cases = settings.fit(fold.train), fold.test.where(are_cases(fold, relevant, repeats))
        ranker = Ranker(model, repeats, seed)
        if draw:
            places.append(_among_drawn(ranker, cases, fold.test if repeats else split.data.by_user, draw))
            lists.append(np.empty((np.count_nonzero(cases.lengths), 0), np.int32))
        else:
            fold_places, fold_lists = _among_all(ranker, fold, cases, depth)
            places.append(fold_places)
            lists.append(fold_lists)
    return Ranks(np.concatenate(places), np.concatenate(lists), tuple(model.notes), model.is_personalized)


def _among_all(ranker: Ranker, fold: Fold, cases: Rows, depth: int) -> tuple[Ints, Ints]:
    panelists = np.flatnonzero(cases.lengths)
    places, lists = np.empty((len(cases.columns), 3), np.int64), np.empty((len(panelists), depth), np.int32)
    # Users of like activity share a block, which lets neighborhood walks end early.
    order = np.argsort(-fold.train.by_user.lengths[panelists], kind="stable")

    def rank_block(first: int, last: int) -> None:
        users = panelists[order[first:last]]
        queries, own = Queries.of_users(fold.train, users), cases.take(users)
        scores = ranker.scores(queries)
        lists[order[first:last]] = ranker.top(queries, scores, depth)
        case_scores = scores[own.owners, own.columns]
        hide(scores, fold.test.take(users))
        _count_rivals(scores, fold.train.popularity, own, case_scores, cases.starts[users].astype(np.int64), places)

    ranker.model.prepare()
    in_blocks(rank_block, len(panelists), ranker.model.block_size, "Ranking")
    return places, lists


@kernel
def _count_rivals(
    scores: Floats, popularity: Ints, cases: Rows, case_scores: Floats, firsts: Ints, places: Ints
) -> None:
    for row in range(len(scores)):
        for case in range(cases.starts[row], cases.starts[row + 1]):
            at = firsts[row] + case - cases.starts[row]
            place = place_among(case_scores[case], popularity[cases.columns[case]], scores[row], popularity)
            places[at, 0], places[at, 1], places[at, 2] = place


def _among_drawn(ranker: Ranker, cases: Rows, rated: Rows, draw: Draw) -> Ints:
    train = ranker.model.data
    places = np.empty((len(cases.columns), 3), np.int64)
    owners, at_once = (
        cases.owners.astype(np.int64),
        max(1, _PAIRS_AT_ONCE // min(draw.negatives + 1, cases.width)),
    )
    for first in range(0, len(owners), at_once):
        checkpoint("Drawing rivals", first / len(owners))
        span = slice(first, first + at_once)
        starts, items = draw_rivals(rated, owners[span], cases.columns[span], draw)
        users, first_cases = np.unique(owners[span], return_index=True)
        wanted = Rows.of(np.append(starts[first_cases], len(items)), items, np.zeros(len(items)), cases.width)
        _count_drawn(
            ranker.pair_scores(Queries.of_users(train, users), wanted), train.popularity[items], starts, places[span]
        )
    return places


def draw_rivals(rated: Rows, users: Ints, items: Ints, draw: Draw) -> tuple[Ints, Ints]:
    """For each case, its item and then its drawn rivals, end to end; and where each case starts."""
    starts = starts_of(1 + np.minimum(draw.negatives, rated.width - rated.lengths[users]))
    drawn = np.empty(starts[-1], np.uint32)
    users, items = users.astype(np.int64), items.astype(np.int64)
    in_blocks(lambda a, b: _draw(rated, users[a:b], items[a:b], draw.seed, starts[a:], drawn), len(users), 512)
    return starts, drawn


@kernel
def _draw(rated: Rows, users: Ints, items: Ints, seed: int, starts: Ints, drawn: Ints) -> None:
    taken_by = np.full(rated.width, -1, np.int32)
    for case in range(len(users)):
        # Seeded by the case alone: every model, and every way of cutting the work, gets the same draw.
        np.random.seed((seed * 2654435761 + users[case] * rated.width + items[case]) % 2**32)  # noqa: NPY002
        for p in range(rated.starts[users[case]], rated.starts[users[case] + 1]):
            taken_by[rated.columns[p]] = case
        drawn[starts[case]] = items[case]
        for at in range(starts[case] + 1, starts[case + 1]):
            item = items[case]
            while taken_by[item] == case:
                item = np.random.randint(rated.width)  # noqa: NPY002
            taken_by[item], drawn[at] = case, item


@kernel
def _count_drawn(scores: Floats, popularity: Ints, starts: Ints, places: Ints) -> None:
    for case in range(len(places)):
        own, end = starts[case], starts[case + 1]
        place = place_among(scores[own], popularity[own], scores[own + 1 : end], popularity[own + 1 : end])
        places[case, 0], places[case, 1], places[case, 2] = place


@cached
@taking_turns()
def rating_errors(split: Split, repeats: bool, settings: ModelSettings) -> tuple[float, float] | tuple[None, None]:
    """RMSE and MAE of the clipped predictions, over all held-out ratings."""
    errors = []
    for index in range(split.fold_count):
        train, test, is_repeat = split.fold(index)
        test = test.where(repeats | ~is_repeat)
        if not len(test.values):
            return None, None
        users = np.flatnonzero(test.lengths)
        predicted = settings.fit(train).pair_scores(Queries.of_users(train, users), test.take(users))
        errors.append(predicted.astype(float).clip(*split.data.scale) - test.values)
    error = np.concatenate(errors)
    return float(np.sqrt(np.mean(error**2))), float(np.abs(error).mean())
