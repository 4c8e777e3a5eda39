"""Paired comparisons: whether one model's lead over another could be chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from cfcore.evaluation.intervals import Estimate, bounds
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.obstacles import obstacle_to
from cfcore.evaluation.ranks import ListFacts
from cfcore.evaluation.study import Result
from cfcore.models.ranking import UNRANKED
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached

_ROUNDING = 1e-6  # Figures are single precision, so a smaller difference is none.
# A sample is looked at again as it grows, and each look is another chance of a false winner (Haybittle 1971).
_LEVEL, _LEVEL_ON_A_SAMPLE = 0.05, 0.001


@dataclass(frozen=True)
class Comparison:
    """`lead` is the `better` model's figure less the `worse` one's, with its interval from the same resamples.

    `can_tell` is False where an obstacle keeps the test from telling any models apart. `cut_to` is
    the length that a model's lists were cut to, where that was needed to match lists made elsewhere.
    """

    better: Result
    worse: Result
    segment: str
    lead: Estimate
    p: float
    corrected_p: float
    can_tell: bool
    cut_to: int | None

    def rival_of(self, result: Result) -> Result:
        """Return the one of the two that is not `result`."""
        return self.worse if result is self.better else self.better

    @property
    def is_clear(self) -> bool:
        return self.can_tell and self.corrected_p < (_LEVEL_ON_A_SAMPLE if self.better.study.is_sample else _LEVEL)


def best_first(results: Sequence[Result], metric: Metric, segment: str, n: int) -> list[tuple[Result, float]]:
    """The results that have a figure, with it."""
    measured = [(result, value) for result in results if (value := metric.value(result, segment, n)) is not None]
    return sorted(measured, key=lambda pair: -metric.sign * pair[1])


def compare(results: Sequence[Result], metric: Metric, n: int) -> list[Comparison]:
    """Every two models in every segment. All are corrected together, since the best are picked from among them."""
    found = []
    for segment in results[0].study.segments:
        measured = [result for result, _ in best_first(results, metric, segment, n)]
        found += [_compared(one, other, metric, segment, n) for one, other in combinations(measured, 2)]
    paired = [each for each in found if each]
    corrected = holm(np.array([each.p for each in paired]))
    return [replace(each, corrected_p=float(p)) for each, p in zip(paired, corrected, strict=True)]


def _compared(one: Result, other: Result, metric: Metric, segment: str, n: int) -> Comparison | None:
    """Compare two results that have a figure, with no correction yet. None if they cannot be paired."""
    matched = [_as_short_as(one, other), _as_short_as(other, one)]
    (ahead, high), (behind, low) = best_first(matched, metric, segment, n)
    measured = _lead(metric, ahead, behind, high - low, segment, n)
    if measured is None:
        return None
    lead, p = measured
    better, worse = (one, other) if ahead is matched[0] else (other, one)
    can_tell = obstacle_to(one.study, metric, n, segment) is None
    outside = one.ranks.outside or other.ranks.outside
    was_moved = metric.value(better, segment, n) != high or metric.value(worse, segment, n) != low
    cut_to = outside.length if outside and was_moved else None
    return Comparison(better, worse, segment, lead, p, p, can_tell, cut_to)


def _as_short_as(result: Result, rival: Result) -> Result:
    """Return a model's result as it would be with lists no longer than those of a rival from elsewhere.

    A case is ranked without the user's other held-out items, so a model can find it beyond place N.
    A short list cannot, and would lose even against the model that made it.
    """
    facts = rival.ranks.outside
    if facts is None or result.is_outside or facts.length > result.ranks.lists.shape[1]:
        return result
    places = _places_in_short_lists(result.without_head, facts)
    return replace(result, ranks=replace(result.ranks, places=places))


@cached
def _places_in_short_lists(result: Result, facts: ListFacts) -> Ints:
    """Return the `places` of the cases in the result's own lists, cut to the length of the rival's."""
    cases = result.study.cases
    held_out = result.study.split.fold().test
    lists = result.ranks.lists[:, : facts.length]
    pairs = cases.users[cases.first_of_list, None] << 32 | lists
    is_negative = ~np.isin(pairs, held_out.owners.astype(np.int64) << 32 | held_out.columns)
    found, columns = np.nonzero(lists[cases.lists] == cases.items[:, None])
    in_lists = np.tile([UNRANKED, 0, UNRANKED], (len(cases), 1))
    in_lists[found, 0] = is_negative.cumsum(axis=1)[cases.lists[found], columns]
    return np.where(facts.has_list[cases.users, None], in_lists, result.ranks.places)


def _lead(
    metric: Metric, better: Result, worse: Result, lead: float, segment: str, n: int
) -> tuple[Estimate, float] | None:
    """The lead with its interval, and its two-sided p-value.

    That comes from Student's t with the bootstrap's standard error, since counting resamples could not go below
    0.002. Where the runs differ by more than the choice of users explains, their standard error is taken instead.
    """
    ahead, behind = (metric.resampled(each, better.study.segments[segment], n) for each in (better, worse))
    if ahead is None or behind is None or ahead.shape != behind.shape:
        return None
    resampled = ahead - behind
    estimate, users = Estimate(lead, *map(float, bounds(resampled))), better.study.user_count(segment)
    if abs(lead) < _ROUNDING or users < 2:
        return estimate, 1.0
    by_run = np.subtract(*(np.asarray(metric.runs(each, segment))[:, n - 1] for each in (better, worse)))
    error = max(resampled.std(), by_run.std(ddof=1) / np.sqrt(len(by_run)) if len(by_run) > 1 else 0, 1e-12)
    return estimate, float(2 * stdtr(users - 1, -abs(lead) / float(error)))


def holm(p_values: Floats) -> Floats:
    """Holm (1979): of m p-values, the k-th smallest is multiplied by m − k + 1, and none falls below an earlier one."""
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
