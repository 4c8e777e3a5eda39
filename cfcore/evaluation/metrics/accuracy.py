"""How well a model finds the cases, and how well it predicts ratings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cfcore.evaluation.hits import hit_chances
from cfcore.evaluation.metrics.base import Mean, MetricRows
from cfcore.evaluation.ranks import Ranks
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached

_ALL_NEGATIVES = 2**31


def mean_of_rows(result: Result, cases: Ints, values: Floats) -> MetricRows:
    """Rows of equal weight, each belonging to the user of one of `cases`."""
    runs, numbers = result.study.cases.runs, result.study.cases.user_numbers
    return MetricRows(
        runs[cases],
        numbers[cases],
        int(numbers.max(initial=-1)) + 1,
        values,
        np.ones((len(values), 1)),
    )


@cached
def _chances(ranks: Ranks, negatives: int, depth: int) -> Floats:
    return hit_chances(ranks.places, negatives, depth)


@dataclass(frozen=True)
class FullRecall(Mean):
    """The share of the cases that are among the top N of their negatives (Cremonesi, Koren and Turrin 2010)."""

    family = "recall"
    by_segment = True

    def sample(self, result: Result, inside: Bools) -> MetricRows:
        study = result.study
        negatives = study.rules.negatives if self.protocol == "sampled" else _ALL_NEGATIVES
        cases = np.flatnonzero(inside)
        return mean_of_rows(
            result, cases, _chances(result.ranks, negatives, study.rules.max_n).take(cases, axis=0)
        )


@dataclass(frozen=True)
class SampledRecall(FullRecall):
    protocol = "sampled"


@dataclass(frozen=True)
class ListAccuracy(Mean):
    """A mean over the lists that should hold a case.

    `formula` takes `hits`, lists × places with 1 where a case stands, and `cases`, lists × 1 with each list's
    number of cases. It returns lists × N.
    """

    formula: Callable[[Floats, Ints], Floats]

    by_segment = True

    def sample(self, result: Result, inside: Bools) -> MetricRows:
        cases, lists = result.study.cases, result.ranks.lists[:, : result.study.rules.max_n]
        owners = cases.lists[inside]
        found, places = np.nonzero(lists[owners] == cases.items[inside, None])
        hits = np.zeros(lists.shape)
        hits[owners[found], places] = 1
        counts = np.bincount(owners, minlength=len(lists))
        tested = np.flatnonzero(counts)
        return mean_of_rows(
            result, cases.first_of_list[tested], self.formula(hits[tested], counts[tested, None])
        )


def _places(hits: Floats) -> Ints:
    return np.arange(1, hits.shape[1] + 1)


def precision(hits: Floats, cases: Ints) -> Floats:
    return np.asarray(hits.cumsum(axis=1) / _places(hits))


def recall(hits: Floats, cases: Ints) -> Floats:
    return np.asarray(hits.cumsum(axis=1) / cases)


def ndcg(hits: Floats, cases: Ints) -> Floats:
    """Σ 1 / log₂(place + 1) over the hits, divided by the best possible (Järvelin and Kekäläinen 2002)."""
    gains = 1 / np.log2(_places(hits) + 1)
    return np.asarray(
        (hits * gains).cumsum(axis=1) / gains.cumsum()[np.minimum(_places(hits), cases) - 1]
    )


def average_precision(hits: Floats, cases: Ints) -> Floats:
    """Σ the precision at each hit, divided by min(N, cases)."""
    return np.asarray(
        (hits * hits.cumsum(axis=1) / _places(hits)).cumsum(axis=1)
        / np.minimum(_places(hits), cases)
    )


def any_hit(hits: Floats, cases: Ints) -> Floats:
    return np.maximum.accumulate(hits, axis=1)


def reciprocal_rank(hits: Floats, cases: Ints) -> Floats:
    """1 / the place of the first hit, and 0 without one."""
    return np.maximum.accumulate(hits / _places(hits), axis=1)


@dataclass(frozen=True)
class RatingError(Mean):
    """(mean of |prediction − rating|^power)^(1 / power), over all held-out ratings."""

    power: int

    family = "rating error"
    protocol = "sampled"
    has_n = False
    needs_ratings = True
    sign = -1

    def sample(self, result: Result, inside: Bools) -> MetricRows | None:
        if result.errors is None:
            return None
        users, numbers = np.unique(result.errors.users, return_inverse=True)
        sizes = np.abs(result.errors.errors[:, None]) ** self.power
        return MetricRows(result.errors.runs, numbers, len(users), sizes, np.ones_like(sizes))

    def finish(self, means: Floats) -> Floats:
        return means ** (1 / self.power)
