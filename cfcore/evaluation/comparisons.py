"""Paired comparisons: whether one model's lead over another could be chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from cfcore.evaluation.intervals import MIN_USERS, Estimate, bounds
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Floats

_ROUNDING = 1e-6  # Figures are single precision, so a smaller difference is none.


@dataclass(frozen=True)
class Comparison:
    """`lead` is the `better` model's figure less the `worse` one's, with its interval from the same resamples."""

    better: Result
    worse: Result
    segment: str
    lead: Estimate
    p: float
    corrected_p: float

    @property
    def can_tell(self) -> bool:
        return self.better.study.user_count(self.segment) >= MIN_USERS

    @property
    def is_clear(self) -> bool:
        return self.can_tell and self.corrected_p < 0.05


def compare(results: Sequence[Result], metric: Metric, n: int) -> list[Comparison]:
    """Every two models in every segment. All are corrected together, since the best are picked from among them."""
    found = []
    for segment in results[0].study.segments:
        curves = [(result, curve) for result in results if (curve := metric.curve(result, segment))]
        curves.sort(key=lambda pair: -metric.sign * pair[1].at(n).value)
        users = results[0].study.user_count(segment)
        for (better, ahead), (worse, behind) in combinations(curves, 2):
            lead, resampled = ahead.at(n).value - behind.at(n).value, ahead.resampled[n - 1] - behind.resampled[n - 1]
            estimate = Estimate(lead, *map(float, bounds(resampled)))
            found.append((better, worse, segment, estimate, _p_value(lead, resampled, users)))
    corrected = holm(np.array([row[-1] for row in found]))
    return [Comparison(*row, float(p)) for row, p in zip(found, corrected, strict=True)]


def _p_value(lead: float, resampled: Floats, users: int) -> float:
    """Two-sided, from Student's t with the bootstrap's standard error. Counting resamples could not go below 0.002."""
    if abs(lead) < _ROUNDING or users < 2:
        return 1.0
    return float(2 * stdtr(users - 1, -abs(lead) / max(float(resampled.std()), 1e-12)))


def holm(p_values: Floats) -> Floats:
    """Holm (1979): of m p-values, the k-th smallest is multiplied by m − k + 1, and none falls below an earlier one."""
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
