"""Scoring a model once, for every metric.

A case is a held-out item that a user liked, and its negatives are the items that its user has
neither in training nor in the test. A run is one repetition of the test.

Each case's place among its negatives is kept, so that N, the head share and the protocol can change
without scoring again.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfcore.data.folds import Fold
from cfcore.evaluation.cases import FIRST_CHUNK, Selection
from cfcore.evaluation.negatives import places_among_drawn
from cfcore.evaluation.pace import Stopwatch, record_pace
from cfcore.models.base import ModelSettings
from cfcore.models.queries import Queries
from cfcore.models.ranking import UNRANKED, Ranker, hide, place_among
from cfcore.models.scoring import fit_scorer
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached, key_of
from cfcore.runtime.kernels import kernel
from cfcore.runtime.progress import current_progress


@dataclass(frozen=True)
class ListFacts:
    """What is known of lists that were made elsewhere.

    Attributes:
        length: The length of the longest list, beyond which nothing is known.
        has_list: For each user of the data, whether the file has a list for them.
        untrained_items: How many of the listed items have no training event.
    """

    length: int
    has_list: Bools
    untrained_items: int


@dataclass(frozen=True)
class Ranks:
    """Where a model put the cases.

    Attributes:
        places: Cases × 3: how many negatives come before the case, how many tie with it, and how
            many there are.
        lists: A row of the top items for each tested user of each fold, padded with -1. It has no
            columns where the negatives were drawn.
        held_out_ahead: For each case, how many of its user's other held-out items come before it.
            It is 0 where the negatives were drawn.
        notes: Sentences for the user about how the fit went.
        is_personalized: Whether the model's order of the items depends on the history.
        outside: Facts about lists that were made elsewhere, and None for a model.
    """

    places: Ints
    lists: Ints
    held_out_ahead: Ints
    notes: tuple[str, ...]
    is_personalized: bool
    outside: ListFacts | None = None

    @staticmethod
    def joined(parts: Sequence["Ranks"]) -> "Ranks":
        """Return one model's ranks for several groups of tested users, laid end to end."""
        return replace(
            parts[0],
            places=np.concatenate([part.places for part in parts]),
            lists=np.concatenate([part.lists for part in parts]),
            held_out_ahead=np.concatenate([part.held_out_ahead for part in parts]),
        )

    def cut_to(self, length: int) -> "Ranks":
        """Return the ranks as they would be if every list ended after `length` items.

        A case beyond the end becomes unranked.
        """
        is_beyond = self.places[:, 0] + self.held_out_ahead >= length
        return replace(
            self, places=np.where(is_beyond[:, None], [UNRANKED, 0, UNRANKED], self.places)
        )

    @cached_property
    def cache_key(self) -> Hashable:
        """What stands for these ranks in the cache's keys."""
        return key_of((self.places, self.lists, self.held_out_ahead, self.outside))


@dataclass(frozen=True)
class RatingErrors:
    """How far a model's predictions are from the tested ratings.

    Attributes:
        runs: The run of each rating.
        users: The position of its user.
        errors: The prediction, clipped to the training scale, less the rating.
    """

    runs: Ints
    users: Ints
    errors: Floats

    @cached_property
    def cache_key(self) -> Hashable:
        """What stands for these errors in the cache's keys."""
        return key_of((self.runs, self.users, self.errors))


def rank_cases(
    selection: Selection, settings: ModelSettings, depth: int, seed: int, drawn: int | None
) -> Ranks:
    """Rank a run's cases among all their negatives, or among a draw of `drawn` of them.

    The users' lists are kept to the length `depth`. `seed` settles the draws and the ties.
    """
    # Runs with the same split and settings share their work, so the run's number is left out.
    return _ranks(replace(selection, run=0), settings, depth, seed, drawn)


@cached
def _ranks(
    selection: Selection, settings: ModelSettings, depth: int, seed: int, drawn: int | None
) -> Ranks:
    """Fit a model in each fold, and rank the selected cases as `rank_cases` describes.

    On a sample of the users, it also records how long the ranking takes.
    """
    parts = []
    stopwatch = Stopwatch()
    for index, fold in enumerate(selection.split.folds):
        scorer = fit_scorer(settings, fold.train, selection.task)
        ranker = Ranker(scorer, selection.repeats, seed, selection.split.splitter.in_time)
        cases = selection.cases_in(fold)
        if not drawn:
            scorer.prepare()  # That is a part of the fit, so it comes before the timing.
        with stopwatch.timing(int(np.count_nonzero(cases.lengths))):
            if drawn:
                rated = fold.test if selection.repeats else selection.split.pairs_up_to(index)
                parts.append(_among_drawn(ranker, rated, cases, drawn))
            else:
                parts.append(_among_all(ranker, fold, cases, depth))
    # Background work pauses for requests, so its time says nothing about the model.
    if selection.users is not None and not current_progress().is_background:
        is_full_block = bool(np.count_nonzero(selection.users) >= FIRST_CHUNK)
        # An export names the model with the values that `auto` came to.
        resolved = replace(settings, **settings.auto_values(fold.train))
        for timed in (settings, resolved):
            record_pace(selection.split.data, timed, drawn, stopwatch, is_full_block)
    places, lists, held_out_ahead = map(np.concatenate, zip(*parts, strict=True))
    return Ranks(places, lists, held_out_ahead, tuple(scorer.notes), scorer.model.is_personalized)


def _among_drawn(ranker: Ranker, rated: Rows, cases: Rows, drawn: int) -> tuple[Ints, Ints, Ints]:
    """Return one fold's `places`, `lists` and `held_out_ahead` with `drawn` negatives a case.

    The negatives are drawn from outside the user's row of `rated`. Only they are scored, so the
    lists are empty and no held-out item is ahead.
    """
    places = places_among_drawn(ranker, cases, rated, drawn)
    lists = np.empty((np.count_nonzero(cases.lengths), 0), np.int32)
    return places, lists, np.zeros(len(cases.columns), np.int32)


def _among_all(ranker: Ranker, fold: Fold, cases: Rows, depth: int) -> tuple[Ints, Ints, Ints]:
    """Return one fold's `places`, `lists` and `held_out_ahead`, as `Ranks` describes them."""
    popularity = fold.train.popularity
    test_users = np.flatnonzero(cases.lengths)
    places = np.empty((len(cases.columns), 3), np.int64)
    lists = np.empty((len(test_users), depth), np.int32)
    ahead = np.empty(len(cases.columns), np.int32)
    # Users with about as many ratings share a block, which lets kNN's search for voters end early.
    order = np.argsort(-fold.train.by_user.lengths[test_users], kind="stable")

    def rank_block(first: int, last: int) -> None:
        users = test_users[order[first:last]]
        queries = Queries.of_users(fold.train, users)
        scores = ranker.scores(queries)
        lists[order[first:last]] = ranker.top(queries, scores, depth)

        block_cases = cases.take(users)
        case_indices = cases.entries_of(users)
        case_scores = scores[block_cases.row_indices, block_cases.columns]
        held_out = fold.test.take(users)
        ahead[case_indices] = _held_out_ahead(scores, popularity, held_out, block_cases)

        hide(scores, held_out)  # What is left are the negatives.
        block_places = np.empty((len(case_scores), 3), np.int64)
        _find_places(scores, popularity, block_cases, case_scores, block_places)
        places[case_indices] = block_places

    ranker.in_blocks(rank_block, len(test_users), "Ranking")
    return places, lists, ahead


def _held_out_ahead(scores: Floats, popularity: Ints, held_out: Rows, cases: Rows) -> Ints:
    """Return, for each of the `cases`, how many entries of its row of `held_out` come before it.

    `scores`, `held_out` and `cases` have the same users as rows, and every case is held out. The
    columns are items.
    """
    rows = held_out.row_indices
    order = np.lexsort((-popularity[held_out.columns], -scores[rows, held_out.columns], rows))
    ahead = np.empty(len(order), np.int32)
    ahead[order] = np.arange(len(order)) - held_out.starts[rows]
    case_entries = np.searchsorted(_pair_codes(held_out), _pair_codes(cases))
    return ahead[case_entries]


def _pair_codes(rows: Rows) -> Ints:
    """Return a number for each entry, which sorts by its row and then by its column."""
    return (rows.row_indices.astype(np.int64) << 32) | rows.columns


@kernel
def _find_places(
    scores: Floats, popularity: Ints, cases: Rows, case_scores: Floats, places: Ints
) -> None:
    """Fill each case's row of `places`, as `Ranks` describes it, from its user's row of `scores`.

    `scores` and `cases` are users × items. In those scores all but the negatives are NaN, so each
    case's own is given in `case_scores`.
    """
    for row in range(len(scores)):
        for case in range(cases.starts[row], cases.starts[row + 1]):
            case_popularity = popularity[cases.columns[case]]
            place = place_among(case_scores[case], case_popularity, scores[row], popularity)
            places[case, 0], places[case, 1], places[case, 2] = place


def rating_errors(selections: Sequence[Selection], settings: ModelSettings) -> RatingErrors | None:
    """Return a model's errors on all the tested ratings, whether they are high or low.

    This is None if no rating is tested, as when all are repeats and those are excluded.
    """
    runs = []
    users = []
    errors = []
    for selection in selections:
        # Runs with the same split and settings share their work, so the run's number is left out.
        folds = _errors_by_fold(replace(selection, run=0), settings.for_run(selection.run))
        for fold_users, fold_errors in folds:
            runs.append(np.full(len(fold_users), selection.run))
            users.append(fold_users)
            errors.append(fold_errors)
    if not errors:
        return None
    return RatingErrors(np.concatenate(runs), np.concatenate(users), np.concatenate(errors))


@cached
def _errors_by_fold(selection: Selection, settings: ModelSettings) -> list[tuple[Ints, Floats]]:
    """Return the user and the error of each tested rating, for each fold that has any."""
    parts: list[tuple[Ints, Floats]] = []
    for fold in selection.split.folds:
        test = selection.ratings_in(fold)
        users = np.flatnonzero(test.lengths)
        if not len(users):
            continue
        scorer = fit_scorer(settings, fold.train)
        predicted = scorer.pair_scores(Queries.of_users(fold.train, users), test.take(users))
        errors = predicted.astype(float).clip(*fold.train.scale) - test.values
        parts.append((test.row_indices, errors))
    return parts
