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

    runs        each row's run
    users       each row's user, as a number below `user_count`
    totals      rows × N, or rows × 1 where N plays no part
    weights     rows × N, or rows × 1
    """

    runs: Ints
    users: Ints
    user_count: int
    totals: Floats
    weights: Floats

    def by_run(self) -> list["Sample"]:
        """Without the runs that have nothing to average."""
        parts = (self.runs == run for run in np.unique(self.runs))
        samples = (
            Sample(self.runs[at], self.users[at], self.user_count, self.totals[at], self.weights[at]) for at in parts
        )
        return [sample for sample in samples if sample.weights.any()]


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
    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        """For each run, the values at N = 1..max_n where only the cases `inside` count."""

    def applies(self, result: Result, segment: str) -> bool:
        return self.protocol in result.protocols and (self.by_segment or segment == "all")

    @cached
    def runs(self, result: Result, segment: str = "all") -> Floats | None:
        """Runs × N, with NaN beyond the length of lists that were made elsewhere."""
        with result.study.memory_for_metrics():
            runs = self.by_run(result, result.study.segments[segment]) if self.applies(result, segment) else []
        if not runs:
            return None
        values = np.array(runs)
        values[:, result.ranks.length or values.shape[1] :] = np.nan
        return values

    def values(self, result: Result, segment: str = "all") -> Floats | None:
        """At N = 1..max_n, as the mean over the runs."""
        runs = self.runs(result, segment)
        return None if runs is None else np.asarray(runs.mean(axis=0))

    def value(self, result: Result, segment: str, n: int) -> float | None:
        values = self.values(result, segment)
        return None if values is None or np.isnan(values[n - 1]) else float(values[n - 1])

    def spread(self, result: Result, segment: str, n: int) -> float | None:
        """The standard deviation between runs, where there are several."""
        runs = self.runs(result, segment)
        return None if runs is None or len(runs) < 2 else float(runs[:, n - 1].std(ddof=1))

    def estimate(self, result: Result, segment: str, n: int) -> Estimate | None:
        """The value with its interval, whose ends are NaN for a metric without one."""
        if (value := self.value(result, segment, n)) is None:
            return None
        curve = self.curve(result, segment)
        return curve.at(n) if curve else Estimate(value, np.nan, np.nan)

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

    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        sample, longest = self.sample(result, inside), result.study.rules.max_n
        means = (
            [run.totals.sum(axis=0, dtype=float) / run.weights.sum(axis=0) for run in sample.by_run()] if sample else []
        )
        return [np.broadcast_to(self.finish(each), longest) for each in means]

    def resampled(self, result: Result, inside: Bools) -> Floats:
        """N × resamples. The runs share their users, so each resample draws the same users for all of them."""
        sample, means = self.sample(result, inside), []
        for run in sample.by_run() if sample else []:
            columns = np.hstack([run.totals, run.weights], dtype=np.float32)
            resampled = resampled_totals(columns, run.users, run.user_count, result.study.rules.seed)
            totals, weights = np.split(resampled, [run.totals.shape[1]])
            means.append(self.finish(totals / np.where(weights > 0, weights, np.nan)))
        mean = np.mean(means, axis=0)
        # A resample that drew none of the rows has no mean.
        return np.broadcast_to(drawn := mean[:, ~np.isnan(mean[-1])], (result.study.rules.max_n, drawn.shape[1]))

    @cached
    def curve(self, result: Result, segment: str = "all") -> Curve | None:
        if (values := self.values(result, segment)) is None:
            return None
        with result.study.memory_for_metrics():
            resampled = self.resampled(result, result.study.segments[segment])
        low, high = np.where(np.isnan(values), np.nan, bounds(resampled))
        return Curve(values, low, high, resampled)
