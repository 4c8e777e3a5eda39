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
from cfcore.models.ranking import UNRANKED, Ranker, hide, place_among
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.kernels import kernel


@dataclass(frozen=True)
class ListFacts:
    """What is known of lists that were made elsewhere.

    length           that of the longest list, beyond which nothing is known
    has_list         for each user of the data, whether the file has a list for them
    untrained_items  how many of the listed items have no training event
    """

    length: int
    has_list: Bools
    untrained_items: int


@dataclass(frozen=True)
class Ranks:
    """Where a model put the cases.

    places          cases × 3: how many negatives come before the case, how many tie with it, and how many there are
    lists           lists × depth: the top items, padded with -1; without columns where the negatives were drawn
    held_out_ahead  for each case, how many of its user's other held-out items come before it; 0 where the
                    negatives were drawn
    """

    places: Ints
    lists: Ints
    held_out_ahead: Ints
    notes: tuple[str, ...]
    is_personalized: bool
    outside: ListFacts | None = None  # Only for lists that were made elsewhere.

    @staticmethod
    def joined(parts: Sequence["Ranks"]) -> "Ranks":
        places, lists = (
            np.concatenate([each.places for each in parts]),
            np.concatenate([each.lists for each in parts]),
        )
        held_out_ahead = np.concatenate([each.held_out_ahead for each in parts])
        return replace(parts[0], places=places, lists=lists, held_out_ahead=held_out_ahead)

    def cut_to(self, length: int) -> "Ranks":
        """Return the ranks as they would be if every list ended after `length` items."""
        is_beyond = self.places[:, 0] + self.held_out_ahead >= length
        return replace(
            self, places=np.where(is_beyond[:, None], [UNRANKED, 0, UNRANKED], self.places)
        )

    @cached_property
    def cache_key(self) -> Hashable:
        return key_of((self.places, self.lists, self.held_out_ahead, self.outside))


@dataclass(frozen=True)
class RatingErrors:
    """For each held-out rating, its run, its user, and the clipped prediction less the rating."""

    runs: Ints
    users: Ints
    errors: Floats

    @cached_property
    def cache_key(self) -> Hashable:
        return key_of((self.runs, self.users, self.errors))


def rank_cases(
    selection: Selection, settings: ModelSettings, depth: int, seed: int, drawn: int | None
) -> Ranks:
    """Rank a run's cases among all their negatives, or among a draw of `drawn` of them."""
    # Runs with the same split and settings share their work, so the run's number is left out.
    return _ranks(replace(selection, run=0), settings, depth, seed, drawn)


@cached
def _ranks(
    selection: Selection, settings: ModelSettings, depth: int, seed: int, drawn: int | None
) -> Ranks:
    places: list[Ints] = []
    lists: list[Ints] = []
    ahead: list[Ints] = []
    for fold in selection.split.folds:
        model, cases = settings.fit(fold.train), selection.cases_in(fold)
        ranker = Ranker(model, selection.repeats, seed, selection.split.splitter.in_time)
        if drawn:
            rated = fold.test if selection.repeats else selection.split.data.by_user
            places.append(places_among_drawn(ranker, cases, rated, drawn))
            lists.append(np.empty((np.count_nonzero(cases.lengths), 0), np.int32))
            ahead.append(np.zeros(len(cases.columns), np.int32))
        else:
            fold_places, fold_lists, fold_ahead = _among_all(ranker, fold, cases, depth)
            places.append(fold_places)
            lists.append(fold_lists)
            ahead.append(fold_ahead)
    return Ranks(
        places=np.concatenate(places),
        lists=np.concatenate(lists),
        held_out_ahead=np.concatenate(ahead),
        notes=tuple(model.notes),
        is_personalized=model.is_personalized,
    )


def _among_all(ranker: Ranker, fold: Fold, cases: Rows, depth: int) -> tuple[Ints, Ints, Ints]:
    """Return one fold's `places`, `lists` and `held_out_ahead`, as `Ranks` describes them."""
    test_users = np.flatnonzero(cases.lengths)
    places, lists = (
        np.empty((len(cases.columns), 3), np.int64),
        np.empty((len(test_users), depth), np.int32),
    )
    ahead = np.empty(len(cases.columns), np.int32)
    # Users with about as many ratings share a block, which lets kNN's walks down the neighbors end early.
    order = np.argsort(-fold.train.by_user.lengths[test_users], kind="stable")

    def rank_block(first: int, last: int) -> None:
        users = test_users[order[first:last]]
        queries, own = Queries.of_users(fold.train, users), cases.take(users)
        scores = ranker.scores(queries)
        lists[order[first:last]] = ranker.top(queries, scores, depth)
        case_scores = scores[own.row_indices, own.columns]
        held_out = fold.test.take(users)
        ahead[cases.entries_of(users)] = _held_out_ahead(
            scores, fold.train.popularity, held_out, own
        )
        hide(scores, held_out)
        own_places = np.empty((len(case_scores), 3), np.int64)
        _find_places(scores, fold.train.popularity, own, case_scores, own_places)
        places[cases.entries_of(users)] = own_places

    ranker.in_blocks(rank_block, len(test_users), "Ranking")
    return places, lists, ahead


def _held_out_ahead(scores: Floats, popularity: Ints, held_out: Rows, cases: Rows) -> Ints:
    """Return, for each of the `cases`, how many entries of its row of `held_out` come before it."""
    rows = held_out.row_indices
    order = np.lexsort((-popularity[held_out.columns], -scores[rows, held_out.columns], rows))
    ahead = np.empty(len(order), np.int32)
    ahead[order] = np.arange(len(order)) - held_out.starts[rows]
    pairs = rows.astype(np.int64) << 32 | held_out.columns
    return ahead[np.searchsorted(pairs, cases.row_indices.astype(np.int64) << 32 | cases.columns)]


@kernel
def _find_places(
    scores: Floats, popularity: Ints, cases: Rows, case_scores: Floats, places: Ints
) -> None:
    for row in range(len(scores)):
        for at in range(cases.starts[row], cases.starts[row + 1]):
            place = place_among(
                case_scores[at], popularity[cases.columns[at]], scores[row], popularity
            )
            places[at, 0], places[at, 1], places[at, 2] = place


def rating_errors(selections: Sequence[Selection], settings: ModelSettings) -> RatingErrors | None:
    """Over all tested ratings, cases or not. None if there are only repeats, and those are excluded."""
    parts = [
        (np.full(len(users), selection.run), users, errors)
        for selection in selections
        for users, errors in _errors_by_fold(
            replace(selection, run=0), settings.for_run(selection.run)
        )
    ]
    return RatingErrors(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


@cached
def _errors_by_fold(selection: Selection, settings: ModelSettings) -> list[tuple[Ints, Floats]]:
    """Return the user and the error of each tested rating, for each fold that has any."""
    parts: list[tuple[Ints, Floats]] = []
    for fold in selection.split.folds:
        test = selection.ratings_in(fold)
        if len(users := np.flatnonzero(test.lengths)):
            predicted = settings.fit(fold.train).pair_scores(
                Queries.of_users(fold.train, users), test.take(users)
            )
            errors = predicted.astype(float).clip(*fold.train.scale) - test.values
            parts.append((test.row_indices, errors))
    return parts
