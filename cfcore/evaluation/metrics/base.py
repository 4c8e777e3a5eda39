"""The base classes of all metrics, which give them their values, intervals and curves.

A case is a held-out item that a user liked. A segment is a named group of cases, such as "all" or
"tail". N is the length of a list, and a run is one repetition of the test with its own seeds. A
protocol ranks a case among all unrated items ("full") or among some ("sampled").
"""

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

    Attributes:
        runs: Each row's run.
        users: Each row's user, as a number below `user_count`.
        user_count: The number of users that a bootstrap resample draws from.
        totals: What each row adds to the numerator: rows × N, or rows × 1 where N plays no part.
        weights: What each row adds to the denominator: rows × N, or rows × 1.
    """

    runs: Ints
    users: Ints
    user_count: int
    totals: Floats
    weights: Floats

    def by_run(self) -> list["MetricRows"]:
        """Return the rows of each run apart, added up to one row for each of its users.

        A run whose weights are all zero has nothing to average, and is left out.
        """
        summed = self._summed_by_run_and_user()
        run_starts = np.flatnonzero(np.diff(summed.runs)) + 1
        parts = zip(
            np.split(summed.runs, run_starts),
            np.split(summed.users, run_starts),
            np.split(summed.totals, run_starts),
            np.split(summed.weights, run_starts),
            strict=True,
        )
        return [
            MetricRows(runs, users, self.user_count, totals, weights)
            for runs, users, totals, weights in parts
            if weights.any()
        ]

    def _summed_by_run_and_user(self) -> "MetricRows":
        """Return one row of sums for each pair of a run and a user, ordered by run."""
        pair_keys = self.runs.astype(np.int64) * self.user_count + self.users
        is_key_used = np.bincount(pair_keys) > 0
        pair_of_row = (np.cumsum(is_key_used) - 1)[pair_keys]
        # This matrix of pairs × rows has a single 1 in each column, so a product adds up the rows.
        row_count = len(pair_keys)
        membership = sparse.csc_array(
            (np.ones(row_count, np.float32), pair_of_row, np.arange(row_count + 1)),
            shape=(np.count_nonzero(is_key_used), row_count),
        )
        runs, users = np.divmod(np.flatnonzero(is_key_used), self.user_count)
        totals = membership @ self.totals
        weights = membership @ self.weights
        return MetricRows(runs, users, self.user_count, totals, weights)


class Curve(NamedTuple):
    """A metric's values at N = 1, 2, …, with the low and the high ends of their 95% intervals."""

    values: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Metric(ABC):
    """A measure of a model's result. Where there is nothing to measure, it is None, never 0.

    Attributes:
        name: The name that `--metric`, links and files use.
        title: The name that people read.
        help: A sentence that says what it measures.
        family: What it reads, which decides the tables that it is in.
        protocol: The protocol that a result must have for it: "full" or "sampled".
        has_n: Whether it depends on the length of the list.
        by_segment: Whether it can be taken on just some of the cases.
        needs_ratings: Whether it means nothing on implicit data.
        sign: 1 where higher is better, and -1 where lower is.
    """

    name: str
    title: str
    help: str

    family: ClassVar[Family] = "list"
    protocol: ClassVar[str] = "full"
    has_n: ClassVar[bool] = True
    by_segment: ClassVar[bool] = False
    needs_ratings: ClassVar[bool] = False
    sign: ClassVar[int] = 1

    def label(self, n: int) -> str:
        """Return the title, with the list length where that matters, as in "nDCG@10" or "RMSE"."""
        return f"{self.title}@{n}" if self.has_n else self.title

    @abstractmethod
    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        """Return each run's values at N = 1..max_n, counting only the cases marked `inside`."""

    def applies(self, result: Result, segment: str) -> bool:
        """Return whether this metric can be taken on the segment, with the result's protocols."""
        suits_segment = self.by_segment or segment == "all"
        return self.protocol in result.protocols and suits_segment

    @cached
    def values_by_run(self, result: Result, segment: str = "all") -> Floats | None:
        """Return the values in a segment as runs × N, or None if there is nothing to measure.

        Lists that were made elsewhere have NaN where N is beyond their length.
        """
        if not self.applies(result, segment):
            return None
        runs = self.by_run(result, result.study.segments[segment])
        if not runs:
            return None
        values = np.array(runs)
        if result.ranks.outside:
            values[:, result.ranks.outside.length :] = np.nan
        return values

    def values(self, result: Result, segment: str = "all") -> Floats | None:
        """Return the mean over the runs at each N from 1, or None if there are no values."""
        runs = self.values_by_run(result, segment)
        if runs is None:
            return None
        return np.asarray(runs.mean(axis=0))

    def value(self, result: Result, segment: str, n: int) -> float | None:
        """Return the mean over the runs at list length `n`, or None if there is no value."""
        values = self.values(result, segment)
        if values is None or np.isnan(values[n - 1]):
            return None
        return float(values[n - 1])

    def spread(self, result: Result, segment: str, n: int) -> float | None:
        """Return the standard deviation between the runs at list length `n`.

        Return None unless there are several runs that can differ.
        """
        runs = self.values_by_run(result, segment)
        if runs is None or len(runs) < 2 or not result.is_random:
            return None
        return float(runs[:, n - 1].std(ddof=1))

    def estimate(self, result: Result, segment: str, n: int) -> Estimate | None:
        """Return the value at list length `n` with its 95% interval, or None if there is no value.

        The interval's ends are NaN for a metric that cannot be resampled.
        """
        value = self.value(result, segment, n)
        if value is None:
            return None
        resampled = self.resampled(result, result.study.segments[segment], n)
        if resampled is None:
            return Estimate(value, np.nan, np.nan)
        low, high = bounds(resampled)
        return Estimate(value, float(low), float(high))

    def resampled(self, result: Result, inside: Bools, n: int) -> Floats | None:
        """Return the value at list length `n` in each bootstrap resample of the users.

        Only a `Mean` can be resampled, so this default returns None.
        """
        return None


@dataclass(frozen=True)
class Mean(Metric):
    """A metric that is a mean over cases, lists or ratings.

    A subclass supplies the rows. Resampling their users gives its intervals and paired comparisons.
    """

    @abstractmethod
    def sample(self, result: Result, inside: Bools) -> MetricRows | None:
        """Return the rows to average, counting only the cases marked `inside`, or None."""

    def finish(self, means: Floats) -> Floats:
        """Turn the means of the rows into the metric's values, which by default are the same."""
        return means

    def _cacheable(self, result: Result) -> Result:
        """Return the result without its `head_share`, if this metric does not read that.

        A metric that is taken by segment learns which items are in the short head from its mask of
        cases alone. So its cached work can be shared between all values of `head_share`.
        """
        return result.without_head if self.by_segment else result

    @cached
    def _rows_by_run(self, result: Result, inside: Bools) -> list[MetricRows]:
        """Return each run's rows for the cases marked `inside`, added up to one row a user."""
        with result.study.memory_for_metrics():
            rows = self.sample(result, inside)
            return [] if rows is None else rows.by_run()

    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        """Return each run's values at N = 1..max_n, counting only the cases marked `inside`."""
        runs = []
        for rows in self._rows_by_run(self._cacheable(result), inside):
            # "ij->j" sums each column.
            means = np.einsum("ij->j", rows.totals, dtype=float) / rows.weights.sum(axis=0)
            # A metric that does not depend on N has one value, which then stands for every N.
            runs.append(np.broadcast_to(self.finish(means), result.study.rules.max_n))
        return runs

    @cached
    def _resampled(self, result: Result, inside: Bools, first_n: int, last_n: int) -> Floats:
        """Return the values in each bootstrap resample of the users, averaged over the runs.

        The result has a row for each N from `first_n` to `last_n`, and a column for each resample.
        Only the cases marked `inside` count. A resample draws the same users for all runs.
        """
        seed = result.study.rules.seed
        values_by_run = []
        for rows in self._rows_by_run(result, inside):
            totals = _columns_for(rows.totals, first_n, last_n)
            weights = _columns_for(rows.weights, first_n, last_n)
            numerators = resampled_totals(totals, rows.users, rows.user_count, seed)
            denominators = _resampled_weights(weights, rows.users, rows.user_count, seed)
            means = numerators / np.where(denominators > 0, denominators, np.nan)
            values_by_run.append(self.finish(means))
        values = np.mean(values_by_run, axis=0)
        # A resample that drew none of the rows has no mean, and is left out.
        has_mean = ~np.isnan(values[-1])
        return np.asarray(values[:, has_mean])

    def resampled(self, result: Result, inside: Bools, n: int) -> Floats:
        """Return the value at list length `n` in each bootstrap resample of the users.

        Only the cases marked `inside` count.
        """
        return np.asarray(self._resampled(self._cacheable(result), inside, n, n)[0])

    @cached
    def curve(self, result: Result, segment: str = "all") -> Curve | None:
        """Return the values at every N with their 95% intervals, or None if there are no values."""
        values = self.values(result, segment)
        if values is None:
            return None
        inside = result.study.segments[segment]
        with result.study.memory_for_metrics():
            ends = bounds(self._resampled(self._cacheable(result), inside, 1, len(values)))
        low, high = np.where(np.isnan(values), np.nan, ends)
        return Curve(values, low, high)


# All models have the same weights, such as each user's number of cases, so they share this result.
_resampled_weights = cached(resampled_totals)


def _columns_for(values: Floats, first_n: int, last_n: int) -> Floats:
    """Return the columns for N = `first_n`..`last_n` of rows × N. A single column serves all N.

    Column 0 is for the list length N = 1, and `last_n` is included.
    """
    if values.shape[1] > 1:
        return values[:, first_n - 1 : last_n]
    return values


def equally_weighted_rows(result: Result, case_indices: Ints, values: Floats) -> MetricRows:
    """Return `values`, which is rows × N, as rows for a metric to average with equal weights.

    Each row belongs to the run and the user of the case that `case_indices` names for it.
    """
    cases = result.study.cases
    return MetricRows(
        runs=cases.runs[case_indices],
        users=cases.user_numbers[case_indices],
        user_count=int(cases.user_numbers.max(initial=-1)) + 1,
        totals=values,
        weights=np.ones((len(values), 1)),
    )
