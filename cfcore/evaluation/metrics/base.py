"""What every metric is, and how its interval comes about."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cfcore.evaluation.intervals import Estimate, bounds, resampled_totals
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached


class Sample(NamedTuple):
    """The rows that a metric averages, such as cases or lists. The mean is Σ totals / Σ weights.

    users       each row's user, as a number below `user_count`
    totals      rows × N, or rows × 1 where N plays no part
    weights     rows × N, or rows × 1
    """

    users: Ints
    user_count: int
    totals: Floats
    weights: Floats


class Curve(NamedTuple):
    """A metric at N = 1, 2, …, with its 95% band, and N × the resamples behind that."""

    values: Floats
    low: Floats
    high: Floats
    resampled: Floats

    def at(self, n: int) -> Estimate:
        return Estimate(float(self.values[n - 1]), float(self.low[n - 1]), float(self.high[n - 1]))


@dataclass(frozen=True)
class Metric(ABC):
    """Where there is nothing to measure, a metric is None, never 0."""

    name: str
    title: str
    help: str

    protocol: ClassVar[str] = "full"  # The protocol that a study must have for it.
    has_n: ClassVar[bool] = True
    by_segment: ClassVar[bool] = False  # Whether it can be taken on some of the cases.
    needs_ratings: ClassVar[bool] = False
    sign: ClassVar[int] = 1  # -1 where lower is better.

    def label(self, n: int) -> str:
        return f"{self.title}@{n}" if self.has_n else self.title

    @abstractmethod
    def values(self, result: Result, segment: str = "all") -> Floats | None:
        """At N = 1..max_n."""

    def value(self, result: Result, segment: str, n: int) -> float | None:
        values = self.values(result, segment)
        return None if values is None else float(values[n - 1])

    def curve(self, result: Result, segment: str = "all") -> Curve | None:
        """The values with their intervals. Only a mean has those."""
        return None


@dataclass(frozen=True)
class Mean(Metric):
    """A mean over cases, lists or ratings. Resampling their users gives its interval and paired comparisons."""

    @abstractmethod
    def sample(self, result: Result, inside: Bools) -> Sample | None:
        """The rows to average, where only the cases `inside` count."""

    def finish(self, means: Floats) -> Floats:
        return means

    def _sample_of(self, result: Result, segment: str) -> Sample | None:
        if self.protocol not in result.study.protocols or not (self.by_segment or segment == "all"):
            return None
        sample = self.sample(result, result.study.segments[segment])
        return sample if sample and sample.weights.any() else None

    @cached
    def values(self, result: Result, segment: str = "all") -> Floats | None:
        if not (sample := self._sample_of(result, segment)):
            return None
        means = sample.totals.sum(axis=0, dtype=float) / sample.weights.sum(axis=0)
        return np.broadcast_to(self.finish(means), result.study.rules.max_n)

    @cached
    def curve(self, result: Result, segment: str = "all") -> Curve | None:
        values, sample = self.values(result, segment), self._sample_of(result, segment)
        if values is None or sample is None:
            return None
        columns = np.hstack([sample.totals, sample.weights], dtype=np.float32)
        resampled = resampled_totals(columns, sample.users, sample.user_count, result.study.rules.seed)
        # A resample that drew none of the rows has no mean.
        totals, weights = np.split(resampled[:, resampled[-1] > 0], [sample.totals.shape[1]])
        means = np.broadcast_to(self.finish(totals / weights), (len(values), totals.shape[1]))
        low, high = bounds(means)
        return Curve(values, low, high, means)
