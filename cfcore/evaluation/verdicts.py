"""Who wins on one metric: overall, in the head and in the tail, by how much, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cfcore.evaluation.comparisons import Comparison, best_first, compare
from cfcore.evaluation.metrics.base import Mean, Metric
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.obstacles import Obstacle, obstacle_to
from cfcore.evaluation.study import Result, Study

SMALLEST_PRINTED_DIFFERENCE = 0.0005  # A smaller difference prints as 0.000.


@dataclass(frozen=True)
class Verdict:
    """The best result in one segment of the cases, and how sure its lead is.

    Attributes:
        segment: The group of cases, such as "all" or "tail".
        leader: The result with the best figure.
        value: The leader's figure.
        against_runner_up: The leader's comparison with the runner-up, or None if there is none.
        not_clearly_beaten: The results that the leader does not clearly beat, the best first.
    """

    segment: str
    leader: Result
    value: float
    against_runner_up: Comparison | None
    not_clearly_beaten: list[Result]

    @property
    def status(self) -> str:
        """How the leader compares with the other results, in one word.

        It is "clear" if it clearly beats them all, and "close" if not. It is "tie" if its lead and
        both ends of that lead's interval are too small to print. It is "untested" if it is alone,
        or the metric has no interval.
        """
        if self.against_runner_up is None:
            return "untested"
        lead = self.against_runner_up.lead
        if max(abs(lead.value), abs(lead.low), abs(lead.high)) < SMALLEST_PRINTED_DIFFERENCE:
            return "tie"
        return "close" if self.not_clearly_beaten else "clear"


@dataclass(frozen=True)
class Standings:
    """Several models' results, read by one metric at one list length.

    Verdicts, tables and reports all come from here, so they agree.

    Attributes:
        results: The results, which are all from one study.
        metric: The metric that orders them.
        n: The list length at which the metric is taken.
        missing: The titles of the chosen models that have no result: failed, stopped or not begun.
        cut_to: The length that all lists were cut to, where `Standings.of` had to do that.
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
        """Return standings that are fair to lists that were made elsewhere and read from a file.

        Full recall ranks a case without the user's other held-out items, so a model can find it
        beyond place N. A short list cannot, and would lose even to the model that made it. So all
        lists are cut to the shortest such length that reaches `n`, if that changes any figure.
        """
        uncut = Standings(results, metric, n, missing)
        lengths = [result.ranks.outside.length for result in results if result.ranks.outside]
        shortest = min((length for length in lengths if length >= n), default=None)
        if shortest is None or metric != RECALLS["full"]:
            return uncut
        cut_results = [replace(result, ranks=result.ranks.cut_to(shortest)) for result in results]
        uncut_values = [metric.value(result, "all", n) for result in results]
        cut_values = [metric.value(result, "all", n) for result in cut_results]
        if cut_values == uncut_values:
            return uncut
        return Standings(cut_results, metric, n, missing, cut_to=shortest)

    @property
    def study(self) -> Study:
        """The split and the rules that all the results share."""
        return self.results[0].study

    @property
    def label(self) -> str:
        """The metric's name as people read it, with the length that the lists were cut to."""
        name = self.metric.label(self.n)
        return f"{name} in lists of {self.cut_to:,}" if self.cut_to else name

    @property
    def too_short(self) -> list[Result]:
        """The results of lists from files that have no figure, being shorter than `n`."""
        if not self.metric.has_n:
            return []
        return [
            result
            for result in self.results
            if result.ranks.outside and result.ranks.outside.length < self.n
        ]

    @property
    def is_partial(self) -> bool:
        """Whether some of the models have no figure, or only a sample of the users was tested."""
        return bool(self.missing or self.too_short) or self.study.is_sample

    @property
    def segments(self) -> list[str]:
        """The names of the segments on which the metric can be taken, such as "all" and "tail"."""
        return list(self.study.segments) if self.metric.by_segment else ["all"]

    @property
    def sliced_metric(self) -> Mean:
        """The metric for groups of held-out items: this one if it suits them, and else recall.

        The recall is the full one where the study has that.
        """
        if isinstance(self.metric, Mean) and self.metric.by_segment:
            return self.metric
        return RECALLS[self.study.protocols[-1]]

    @property
    def protocol(self) -> str:
        """The protocol, "sampled" or "full", of the recall curves that go with the metric."""
        return self.sliced_metric.protocol

    @cached_property
    def ordered(self) -> list[Result]:
        """All results, from the best on all cases to the worst, and then those without a figure."""
        measured = [result for result, _ in best_first(self.results, self.metric, "all", self.n)]
        # Results hold arrays, so they are told apart by identity.
        measured_ids = {id(result) for result in measured}
        unmeasured = [result for result in self.results if id(result) not in measured_ids]
        return measured + unmeasured

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """The paired comparisons of every two results in every segment."""
        return compare(self.results, self.metric, self.n)

    def between(self, one: Result, other: Result, segment: str = "all") -> Comparison | None:
        """Return the comparison of two results in a segment, whichever leads, or None."""
        wanted_pair = {id(one), id(other)}
        for comparison in self.comparisons:
            pair = {id(comparison.better), id(comparison.worse)}
            if comparison.segment == segment and pair == wanted_pair:
                return comparison
        return None

    def obstacle(self, segment: str = "all") -> Obstacle | None:
        """Return what keeps the test from telling the models apart in a segment, or None."""
        return obstacle_to(self.study, self.metric, self.n, segment)

    def verdict(self, segment: str = "all") -> Verdict | None:
        """Return which result leads in a segment, and which others it does not clearly beat.

        Return None if no result has a figure, or if the test cannot tell models apart.
        """
        measured = best_first(self.results, self.metric, segment, self.n)
        if not measured or self.obstacle(segment):
            return None
        leader, value = measured[0]
        # These are in the order of the other results' figures, so the runner-up comes first.
        with_leader = [
            comparison
            for comparison in self.comparisons
            if comparison.segment == segment and comparison.better is leader
        ]
        closest = with_leader[0] if with_leader else None
        close = [comparison.worse for comparison in with_leader if not comparison.is_clear]
        return Verdict(segment, leader, value, closest, close)
