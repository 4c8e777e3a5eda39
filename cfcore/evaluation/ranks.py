"""Scoring a model once. Each case's place among its negatives is kept, so that N, the head share and the
protocol can change without scoring again."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfcore.data.splits import Fold
from cfcore.evaluation.cases import Selection
from cfcore.evaluation.negatives import places_among_drawn
from cfcore.models.base import ModelSettings, Queries
from cfcore.models.ranking import Ranker, hide, place_among
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.kernels import kernel


@dataclass(frozen=True)
class Ranks:
    """Where a model put the cases.

    places  cases × 3: how many negatives come before the case, how many tie with it, and how many there are
    lists   lists × depth: the top items, padded with -1; without columns where the negatives were drawn
    """

    places: Ints
    lists: Ints
    notes: tuple[str, ...]
    is_personalized: bool
    length: int | None = None  # Of lists made elsewhere, beyond which nothing is known.

    @staticmethod
    def joined(parts: Sequence["Ranks"]) -> "Ranks":
        places, lists = np.concatenate([each.places for each in parts]), np.concatenate([each.lists for each in parts])
        return replace(parts[0], places=places, lists=lists)

    @cached_property
    def cache_key(self) -> Hashable:
        return key_of((self.places, self.lists, self.length))


@dataclass(frozen=True)
class RatingErrors:
    """For each held-out rating, its run, its user, and the clipped prediction less the rating."""

    runs: Ints
    users: Ints
    errors: Floats

    @cached_property
    def cache_key(self) -> Hashable:
        return key_of((self.runs, self.users, self.errors))


@cached
def rank_cases(selection: Selection, settings: ModelSettings, depth: int, seed: int, drawn: int | None) -> Ranks:
    """Among all negatives, or among a draw of `drawn` of them."""
    places: list[Ints] = []
    lists: list[Ints] = []
    for fold in selection.split.folds:
        model, cases = settings.fit(fold.train), selection.cases_in(fold)
        ranker = Ranker(model, selection.repeats, seed)
        if drawn:
            rated = fold.test if selection.repeats else selection.split.data.by_user
            places.append(places_among_drawn(ranker, cases, rated, drawn))
            lists.append(np.empty((np.count_nonzero(cases.lengths), 0), np.int32))
        else:
            fold_places, fold_lists = _among_all(ranker, fold, cases, depth)
            places.append(fold_places)
            lists.append(fold_lists)
    return Ranks(np.concatenate(places), np.concatenate(lists), tuple(model.notes), model.is_personalized)


def _among_all(ranker: Ranker, fold: Fold, cases: Rows, depth: int) -> tuple[Ints, Ints]:
    test_users = np.flatnonzero(cases.lengths)
    places, lists = np.empty((len(cases.columns), 3), np.int64), np.empty((len(test_users), depth), np.int32)
    # Users with about as many ratings share a block, which lets kNN's walks down the neighbors end early.
    order = np.argsort(-fold.train.by_user.lengths[test_users], kind="stable")

    def rank_block(first: int, last: int) -> None:
        users = test_users[order[first:last]]
        queries, own = Queries.of_users(fold.train, users), cases.take(users)
        scores = ranker.scores(queries)
        lists[order[first:last]] = ranker.top(queries, scores, depth)
        case_scores = scores[own.owners, own.columns]
        hide(scores, fold.test.take(users))
        own_places = np.empty((len(case_scores), 3), np.int64)
        _find_places(scores, fold.train.popularity, own, case_scores, own_places)
        places[cases.entries_of(users)] = own_places

    ranker.in_blocks(rank_block, len(test_users), "Ranking")
    return places, lists


@kernel
def _find_places(scores: Floats, popularity: Ints, cases: Rows, case_scores: Floats, places: Ints) -> None:
    for row in range(len(scores)):
        for at in range(cases.starts[row], cases.starts[row + 1]):
            place = place_among(case_scores[at], popularity[cases.columns[at]], scores[row], popularity)
            places[at, 0], places[at, 1], places[at, 2] = place


def rating_errors(selections: Sequence[Selection], settings: ModelSettings) -> RatingErrors | None:
    """Over all tested ratings, cases or not. None if there are only repeats, and those are excluded."""
    parts = [part for each in selections for part in _errors_by_fold(each, settings.for_run(each.run))]
    return RatingErrors(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


@cached
def _errors_by_fold(selection: Selection, settings: ModelSettings) -> list[tuple[Ints, Ints, Floats]]:
    parts: list[tuple[Ints, Ints, Floats]] = []
    for fold in selection.split.folds:
        test = selection.ratings_in(fold)
        if len(users := np.flatnonzero(test.lengths)):
            predicted = settings.fit(fold.train).pair_scores(Queries.of_users(fold.train, users), test.take(users))
            errors = predicted.astype(float).clip(*selection.split.data.scale) - test.values
            parts.append((np.full(len(errors), selection.run), test.owners, errors))
    return parts
