"""Paired comparisons, which tell whether one model's lead over another could be chance.

A segment is a group of the held-out items, such as "all" or "tail". A run is one repetition of the
test with its own seeds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
from scipy.special import stdtr

from cfcore.evaluation.intervals import Estimate, bounds
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.obstacles import obstacle_to
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Floats
from cfcore.runtime.threads import in_blocks

# Figures are in single precision, so a smaller difference is only rounding error.
_ROUNDING_ERROR = 1e-6
# A lead that is the same in every resample has no error, and must not be divided by zero.
_LEAST_STANDARD_ERROR = 1e-12
# A lead is clear when its corrected p-value is below this level.
_SIGNIFICANCE_LEVEL = 0.05
# A sample of users is looked at again as it grows, and each look is another chance of a false
# winner. So a sample must meet a stricter level (Haybittle 1971).
_SIGNIFICANCE_LEVEL_ON_A_SAMPLE = 0.001


@dataclass(frozen=True)
class Comparison:
    """Two models' results, compared by one metric on the same users.

    Attributes:
        better: The result with the better figure.
        worse: The other result.
        segment: The group of cases on which they are compared, such as "all" or "tail".
        lead: The better figure minus the worse one, with its 95% interval. It is negative for a
            metric where lower is better.
        p: The two-sided p-value of the lead.
        corrected_p: The p-value after Holm's correction for all comparisons made together.
        can_tell: False where an obstacle keeps the test from telling any models apart.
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
        """Whether the lead is statistically significant, in a test that can tell models apart."""
        if not self.can_tell:
            return False
        if self.better.study.is_sample:
            return self.corrected_p < _SIGNIFICANCE_LEVEL_ON_A_SAMPLE
        return self.corrected_p < _SIGNIFICANCE_LEVEL


def best_first(
    results: Sequence[Result], metric: Metric, segment: str, n: int
) -> list[tuple[Result, float]]:
    """Return each result with its value of the metric at list length `n`, the best first.

    Results that have no value in the segment are left out.
    """
    measured = []
    for result in results:
        value = metric.value(result, segment, n)
        if value is not None:
            measured.append((result, value))
    return sorted(measured, key=lambda pair: -metric.sign * pair[1])


def compare(results: Sequence[Result], metric: Metric, n: int) -> list[Comparison]:
    """Compare every two results in every segment, by a metric at list length `n`.

    All p-values are corrected together, since the winners are picked from among all of them. Within
    a segment, the best result's comparisons come first, starting with the runner-up.
    """
    _cache_estimates(results, metric, n)
    uncorrected = []
    for segment in results[0].study.segments:
        measured = best_first(results, metric, segment, n)
        for (better, better_value), (worse, worse_value) in combinations(measured, 2):
            lead = better_value - worse_value
            if comparison := _compare_pair(better, worse, lead, metric, segment, n):
                uncorrected.append(comparison)
    corrected_p_values = holm(np.array([comparison.p for comparison in uncorrected]))
    return [
        replace(comparison, corrected_p=float(corrected_p))
        for comparison, corrected_p in zip(uncorrected, corrected_p_values, strict=True)
    ]


def _cache_estimates(results: Sequence[Result], metric: Metric, n: int) -> None:
    """Cache each result's figure and resamples in each segment, working on all cores."""
    pairs = list(product(results, results[0].study.segments))

    def estimate(index: int, _: int) -> None:
        result, segment = pairs[index]
        metric.estimate(result, segment, n)

    in_blocks(estimate, len(pairs), 1)


def _compare_pair(
    better: Result, worse: Result, lead: float, metric: Metric, segment: str, n: int
) -> Comparison | None:
    """Return the comparison of two results whose figures differ by `lead`, without correction.

    The p-value comes from Student's t with the bootstrap's standard error, since counting
    resamples could not go below 0.002. Where the runs differ by more than the choice of users
    explains, their standard error is taken instead.

    Return None if the metric has no bootstrap resamples that pair up.
    """
    study = better.study
    better_resampled = metric.resampled(better, study.segments[segment], n)
    worse_resampled = metric.resampled(worse, study.segments[segment], n)
    if better_resampled is None or worse_resampled is None:
        return None
    if better_resampled.shape != worse_resampled.shape:
        return None
    resampled_leads = better_resampled - worse_resampled

    user_count = study.user_count(segment)
    if abs(lead) < _ROUNDING_ERROR or user_count < 2:
        p = 1.0
    else:
        error_between_runs = _error_between_runs(better, worse, metric, segment, n)
        standard_error = max(resampled_leads.std(), error_between_runs, _LEAST_STANDARD_ERROR)
        t_statistic = abs(lead) / float(standard_error)
        p = float(2 * stdtr(user_count - 1, -t_statistic))

    low, high = bounds(resampled_leads)
    return Comparison(
        better=better,
        worse=worse,
        segment=segment,
        lead=Estimate(lead, float(low), float(high)),
        p=p,
        corrected_p=p,
        can_tell=obstacle_to(study, metric, n, segment) is None,
    )


def _error_between_runs(
    better: Result, worse: Result, metric: Metric, segment: str, n: int
) -> float:
    """Return the standard error of one result's mean lead over the runs, or 0 for a single run."""
    better_by_run = np.asarray(metric.values_by_run(better, segment))[:, n - 1]
    worse_by_run = np.asarray(metric.values_by_run(worse, segment))[:, n - 1]
    leads = better_by_run - worse_by_run
    if len(leads) < 2:
        return 0.0
    standard_error: float = leads.std(ddof=1) / np.sqrt(len(leads))
    return standard_error


def holm(p_values: Floats) -> Floats:
    """Return the p-values, in their given order, corrected for multiple testing (Holm 1979).

    Of m p-values, the k-th smallest is multiplied by m − k + 1. None may then be below the one
    before it, or above 1.
    """
    ascending = np.argsort(p_values, kind="stable")
    multipliers = np.arange(len(p_values), 0, -1)
    corrected = np.empty(len(p_values))
    corrected[ascending] = np.maximum.accumulate(p_values[ascending] * multipliers).clip(max=1)
    return corrected
