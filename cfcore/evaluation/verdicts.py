"""Who wins on one metric: overall, in the head and in the tail, by how much, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from cfcore.evaluation.comparisons import Comparison, best_first, compare
from cfcore.evaluation.metrics.base import Mean, Metric
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.obstacles import Obstacle, obstacle_to
from cfcore.evaluation.study import Result, Study

UNSEEN_DIFFERENCE = 0.0005  # A smaller difference prints as 0.000.


@dataclass(frozen=True)
class Verdict:
    """The best result in a segment. `closest` compares it with the second, and `close` holds all that it does not
    clearly beat.

    `status` is one of: clear, close, tie, and untested (it is alone, or the metric has no interval).
    """

    segment: str
    leader: Result
    value: float
    closest: Comparison | None
    close: list[Result]

    @property
    def status(self) -> str:
        if self.closest is None:
            return "untested"
        if max(map(abs, self.closest.lead)) < UNSEEN_DIFFERENCE:
            return "tie"
        return "close" if self.close else "clear"


@dataclass(frozen=True)
class Standings:
    """Results, read by one metric at one N. Verdicts, tables and reports all come from here, so they agree.

    `missing` has the titles of the line-up's models that have no result: failed, stopped or not begun.
    `cut_to` is the length that all lists were cut to, where `Standings.of` had to do that.
    """

    results: Sequence[Result]
    metric: Metric
    n: int
    missing: Sequence[str] = ()
    cut_to: int | None = None

    @staticmethod
    def of(
        results: Sequence[Result], metric: Metric, n: int, missing: Sequence[str] = ()
    ) -> "Standings":
        """Return the standings, with all lists as short as the shortest that were made elsewhere.

        Full recall ranks a case without the user's other held-out items, so a model can find it
        beyond place N. A short list cannot, and would lose even to the model that made it.
        """
        lengths = [result.ranks.outside.length for result in results if result.ranks.outside]
        shortest = min((length for length in lengths if length >= n), default=None)
        if shortest is None or metric != RECALLS["full"]:
            return Standings(results, metric, n, missing)
        cut = [replace(result, ranks=result.ranks.cut_to(shortest)) for result in results]
        figures = [[metric.value(result, "all", n) for result in each] for each in (results, cut)]
        if figures[0] == figures[1]:
            return Standings(results, metric, n, missing)
        return Standings(cut, metric, n, missing, shortest)

    @property
    def study(self) -> Study:
        return self.results[0].study

    @property
    def label(self) -> str:
        name = self.metric.label(self.n)
        return f"{name} in lists of {self.cut_to:,}" if self.cut_to else name

    @property
    def too_short(self) -> list[Result]:
        """The lists made elsewhere that have no figure, because they end before N."""
        outside = (
            result
            for result in self.results
            if result.ranks.outside and result.ranks.outside.length < self.n
        )
        return list(outside) if self.metric.has_n else []

    @property
    def is_partial(self) -> bool:
        """Whether some of the models or some of the users are still missing."""
        return bool(self.missing or self.too_short) or self.study.is_sample

    @property
    def segments(self) -> list[str]:
        return list(self.study.segments) if self.metric.by_segment else ["all"]

    @property
    def sliced_metric(self) -> Mean:
        """The metric itself if it can be taken on some of the cases, and otherwise recall."""
        is_sliceable = isinstance(self.metric, Mean) and self.metric.by_segment
        return cast(Mean, self.metric) if is_sliceable else RECALLS[self.study.protocols[-1]]

    @property
    def protocol(self) -> str:
        """That of the recall curves which go with the metric."""
        return self.sliced_metric.protocol

    @cached_property
    def ordered(self) -> list[Result]:
        """The best first, and last those without a figure."""
        measured = [result for result, _ in best_first(self.results, self.metric, "all", self.n)]
        return measured + [
            result for result in self.results if not any(result is each for each in measured)
        ]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.results, self.metric, self.n)

    def between(self, one: Result, other: Result, segment: str = "all") -> Comparison | None:
        pair = {id(one), id(other)}
        return next(
            (
                c
                for c in self.comparisons
                if c.segment == segment and {id(c.better), id(c.worse)} == pair
            ),
            None,
        )

    def obstacle(self, segment: str = "all") -> Obstacle | None:
        """Return what keeps the test from telling the models apart in a segment, if anything does."""
        return obstacle_to(self.study, self.metric, self.n, segment)

    def verdict(self, segment: str = "all") -> Verdict | None:
        """Return who leads in a segment, or None where there is an obstacle or no result has a figure."""
        measured = best_first(self.results, self.metric, segment, self.n)
        if not measured or self.obstacle(segment):
            return None
        leader, value = measured[0]
        own = [
            each for each in self.comparisons if each.segment == segment and each.better is leader
        ]
        close = [each.worse for each in own if not each.is_clear]
        return Verdict(segment, leader, value, own[0] if own else None, close)
