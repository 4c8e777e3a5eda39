"""What every metric is, and how its interval comes about."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy import sparse

from cfcore.evaluation.intervals import Estimate, bounds, resampled_totals
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached

# What a metric reads, which decides the tables that it is in: ranks, lists or predicted ratings.
Family = Literal["recall", "list", "rating error"]


class MetricRows(NamedTuple):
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

    def by_run(self) -> list["MetricRows"]:
        """For each run that has something to average, with one row for each of its users."""
        keys = self.runs.astype(np.int64) * self.user_count + self.users
        is_there = np.bincount(keys) > 0
        entries = (
            np.ones(len(keys), np.float32),
            (np.cumsum(is_there) - 1)[keys],
            np.arange(len(keys) + 1),
        )
        owners = sparse.csc_array(entries, shape=(np.count_nonzero(is_there), len(keys)))
        runs, users = np.divmod(np.flatnonzero(is_there), self.user_count)
        parts = (
            np.split(each, np.flatnonzero(np.diff(runs)) + 1)
            for each in (runs, users, owners @ self.totals, owners @ self.weights)
        )
        return [
            MetricRows(run, user, self.user_count, *sums)
            for run, user, *sums in zip(*parts, strict=True)
            if sums[1].any()
        ]


class Curve(NamedTuple):
    """A metric at N = 1, 2, …, with its 95% band."""

    values: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Metric(ABC):
    """Where there is nothing to measure, a metric is None, never 0."""

    name: str
    title: str
    help: str

    family: ClassVar[Family] = "list"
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
        runs = (
            self.by_run(result, result.study.segments[segment])
            if self.applies(result, segment)
            else []
        )
        if not runs:
            return None
        values = np.array(runs)
        if result.ranks.outside:
            values[:, result.ranks.outside.length :] = np.nan
        return values

    def values(self, result: Result, segment: str = "all") -> Floats | None:
        """At N = 1..max_n, as the mean over the runs."""
        runs = self.runs(result, segment)
        return None if runs is None else np.asarray(runs.mean(axis=0))

    def value(self, result: Result, segment: str, n: int) -> float | None:
        values = self.values(result, segment)
        return None if values is None or np.isnan(values[n - 1]) else float(values[n - 1])

    def spread(self, result: Result, segment: str, n: int) -> float | None:
        """The standard deviation between runs, where there are several that can differ."""
        runs = self.runs(result, segment)
        if runs is None or len(runs) < 2 or not result.is_random:
            return None
        return float(runs[:, n - 1].std(ddof=1))

    def estimate(self, result: Result, segment: str, n: int) -> Estimate | None:
        """The value with its interval, whose ends are NaN for a metric without one."""
        if (value := self.value(result, segment, n)) is None:
            return None
        resampled = self.resampled(result, result.study.segments[segment], n)
        return (
            Estimate(value, np.nan, np.nan)
            if resampled is None
            else Estimate(value, *map(float, bounds(resampled)))
        )

    def resampled(self, result: Result, inside: Bools, n: int) -> Floats | None:
        """The value at N in each resample of the users. Only a mean has those."""
        return None


@dataclass(frozen=True)
class Mean(Metric):
    """A mean over cases, lists or ratings. Resampling their users gives its interval and paired comparisons."""

    @abstractmethod
    def sample(self, result: Result, inside: Bools) -> MetricRows | None:
        """The rows to average, where only the cases `inside` count."""

    def finish(self, means: Floats) -> Floats:
        return means

    def _read(self, result: Result) -> Result:
        """A metric that is taken by segment learns of the head through `inside` alone."""
        return result.without_head if self.by_segment else result

    @cached
    def _samples(self, result: Result, inside: Bools) -> list[MetricRows]:
        with result.study.memory_for_metrics():
            return sample.by_run() if (sample := self.sample(result, inside)) else []

    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        means = (
            run.totals.sum(axis=0, dtype=float) / run.weights.sum(axis=0)
            for run in self._samples(self._read(result), inside)
        )
        return [np.broadcast_to(self.finish(each), result.study.rules.max_n) for each in means]

    @cached
    def _resampled(self, result: Result, inside: Bools, first: int, last: int) -> Floats:
        """(N = first..last) × resamples. The runs share their users, so a resample draws the same for all of them."""
        seed, means = result.study.rules.seed, []
        for run in self._samples(result, inside):
            columns = (
                each[:, first - 1 : last] if each.shape[1] > 1 else each
                for each in (run.totals, run.weights)
            )
            totals, weights = (
                resampled_totals(each, run.users, run.user_count, seed) for each in columns
            )
            means.append(self.finish(totals / np.where(weights > 0, weights, np.nan)))
        mean = np.mean(means, axis=0)
        return np.asarray(
            mean[:, ~np.isnan(mean[-1])]
        )  # A resample that drew none of the rows has no mean.

    def resampled(self, result: Result, inside: Bools, n: int) -> Floats:
        return np.asarray(self._resampled(self._read(result), inside, n, n)[0])

    @cached
    def curve(self, result: Result, segment: str = "all") -> Curve | None:
        if (values := self.values(result, segment)) is None:
            return None
        with result.study.memory_for_metrics():
            ends = bounds(
                self._resampled(self._read(result), result.study.segments[segment], 1, len(values))
            )
        return Curve(values, *np.where(np.isnan(values), np.nan, ends))
