"""Who wins on one metric: overall, in the head and in the tail, by how much, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from cfcore.evaluation.comparisons import Comparison, best_first, compare
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.base import Mean, Metric
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.study import Result, Study

_UNSEEN = 0.0005  # A smaller difference prints as 0.000.


def can_tell(study: Study, segment: str) -> bool:
    return study.user_count(segment) >= MIN_USERS


@dataclass(frozen=True)
class Verdict:
    """The best result in a segment. `closest` compares it with the second, and `close` holds all that it does not
    clearly beat.

    `status` is one of: clear, close, tie, untested (it is alone, or the metric has no interval), too few (users).
    """

    segment: str
    leader: Result
    value: float
    closest: Comparison | None
    close: list[Result]

    @property
    def status(self) -> str:
        if not can_tell(self.leader.study, self.segment):
            return "too few"
        if self.closest is None:
            return "untested"
        if max(map(abs, self.closest.lead)) < _UNSEEN:
            return "tie"
        return "close" if self.close else "clear"


@dataclass(frozen=True)
class Standings:
    """Results, read by one metric at one N. Verdicts, tables and reports all come from here, so they agree."""

    results: Sequence[Result]
    metric: Metric
    n: int

    @property
    def study(self) -> Study:
        return self.results[0].study

    @property
    def label(self) -> str:
        return self.metric.label(self.n)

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
        return measured + [result for result in self.results if not any(result is each for each in measured)]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.results, self.metric, self.n)

    def between(self, one: Result, other: Result, segment: str = "all") -> Comparison | None:
        pair = {id(one), id(other)}
        return next((c for c in self.comparisons if c.segment == segment and {id(c.better), id(c.worse)} == pair), None)

    def verdict(self, segment: str = "all") -> Verdict | None:
        """None where no result has a figure."""
        if not (measured := best_first(self.results, self.metric, segment, self.n)):
            return None
        leader, value = measured[0]
        own = [each for each in self.comparisons if each.segment == segment and each.better is leader]
        return Verdict(
            segment, leader, value, own[0] if own else None, [each.worse for each in own if not each.is_clear]
        )
