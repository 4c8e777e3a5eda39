"""Paired comparisons: whether one model's lead over another could be chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from cfcore.evaluation.intervals import Estimate, bounds
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.obstacles import obstacle_to
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Floats

_ROUNDING = 1e-6  # Figures are single precision, so a smaller difference is none.
# A sample is looked at again as it grows, and each look is another chance of a false winner (Haybittle 1971).
_LEVEL, _LEVEL_ON_A_SAMPLE = 0.05, 0.001


@dataclass(frozen=True)
class Comparison:
    """`lead` is the `better` model's figure less the `worse` one's, with its interval from the same resamples.

    `can_tell` is False where an obstacle keeps the test from telling any models apart.
    """

    better: Result
    worse: Result
    segment: str
    lead: Estimate
    p: float
    corrected_p: float
    can_tell: bool

    @property
    def is_clear(self) -> bool:
        return self.can_tell and self.corrected_p < (
            _LEVEL_ON_A_SAMPLE if self.better.study.is_sample else _LEVEL
        )


def best_first(
    results: Sequence[Result], metric: Metric, segment: str, n: int
) -> list[tuple[Result, float]]:
    """The results that have a figure, with it."""
    measured = [
        (result, value)
        for result in results
        if (value := metric.value(result, segment, n)) is not None
    ]
    return sorted(measured, key=lambda pair: -metric.sign * pair[1])


def compare(results: Sequence[Result], metric: Metric, n: int) -> list[Comparison]:
    """Every two models in every segment. All are corrected together, since the best are picked from among them."""
    found = []
    for segment in results[0].study.segments:
        for (better, ahead), (worse, behind) in combinations(
            best_first(results, metric, segment, n), 2
        ):
            found.append(_compared(better, worse, ahead - behind, metric, segment, n))
    paired = [each for each in found if each]
    corrected = holm(np.array([each.p for each in paired]))
    return [replace(each, corrected_p=float(p)) for each, p in zip(paired, corrected, strict=True)]


def _compared(
    better: Result, worse: Result, lead: float, metric: Metric, segment: str, n: int
) -> Comparison | None:
    """Compare two results, with no correction yet. Return None if they cannot be paired."""
    measured = _lead(metric, better, worse, lead, segment, n)
    if measured is None:
        return None
    estimate, p = measured
    can_tell = obstacle_to(better.study, metric, n, segment) is None
    return Comparison(better, worse, segment, estimate, p, p, can_tell)


def _lead(
    metric: Metric, better: Result, worse: Result, lead: float, segment: str, n: int
) -> tuple[Estimate, float] | None:
    """The lead with its interval, and its two-sided p-value.

    That comes from Student's t with the bootstrap's standard error, since counting resamples could not go below
    0.002. Where the runs differ by more than the choice of users explains, their standard error is taken instead.
    """
    ahead, behind = (
        metric.resampled(each, better.study.segments[segment], n) for each in (better, worse)
    )
    if ahead is None or behind is None or ahead.shape != behind.shape:
        return None
    resampled = ahead - behind
    estimate, users = (
        Estimate(lead, *map(float, bounds(resampled))),
        better.study.user_count(segment),
    )
    if abs(lead) < _ROUNDING or users < 2:
        return estimate, 1.0
    by_run = np.subtract(
        *(np.asarray(metric.runs(each, segment))[:, n - 1] for each in (better, worse))
    )
    error = max(
        resampled.std(), by_run.std(ddof=1) / np.sqrt(len(by_run)) if len(by_run) > 1 else 0, 1e-12
    )
    return estimate, float(2 * stdtr(users - 1, -abs(lead) / float(error)))


def holm(p_values: Floats) -> Floats:
    """Holm (1979): of m p-values, the k-th smallest is multiplied by m − k + 1, and none falls below an earlier one."""
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(
        max=1
    )
    return corrected
