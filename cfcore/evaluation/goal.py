"""The goal of tuning, which is the figure to improve, and the outcome of one trial."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf, sqrt

from cfcore.errors import InputError
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.evaluation.study import Result
from cfcore.models.registry import ModelSpec
from cfcore.params import Settings, param
from cfcore.text import capitalized


@dataclass(frozen=True)
class Trial:
    """How one setting of a model did.

    Attributes:
        spec: The model with its settings.
        value: Its figure for the goal, or None if it has none.
        recall: Its recall in each segment, or None for a segment without cases.
        problem: Why it could not run, or else an empty text.
    """

    spec: ModelSpec
    value: float | None
    recall: Mapping[str, float | None]
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class Goal(Settings):
    """The figure that tuning tries to improve: a metric, in a segment, at a list length."""

    metric: str = param(
        "recall",
        "Metric",
        "What the best settings are best at.",
        choices={name: capitalized(metric.title) for name, metric in METRICS.items()},
        on_implicit=tuple(name for name, metric in METRICS.items() if not metric.needs_ratings),
    )
    segment: str = param(
        "all",
        "Segment",
        "Whose cases count. "
        "Balanced is the geometric mean of the figures on all items and on the long tail.",
        choices=SEGMENTS | {"balanced": "Balanced"},
        when=lambda goal: goal.measured.by_segment,
    )
    n: int = param(
        10,
        "List length (N)",
        "The metric is taken at this N.",
        limits=(1, 1000),
        steps=(1, 5, 10, 20),
        when=lambda goal: goal.measured.has_n,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.segment != "all" and not self.measured.by_segment:
            raise InputError(
                f"{self.metric} covers all items. Choose a recall to tune for a segment."
            )

    @property
    def measured(self) -> Metric:
        """The metric that the parameter `metric` names."""
        return METRICS[self.metric]

    @property
    def title(self) -> str:
        """The goal in a few words, with its segment in brackets if the metric has segments."""
        label = self.measured.label(self.n)
        if not self.measured.by_segment:
            return label
        segment = self.params()["segment"].caption(self.segment).lower()
        return f"{label} ({segment})"

    def measure(self, result: Result) -> Trial:
        """Return a model's result as a trial, with its figure for this goal and its recalls."""
        recall = RECALLS[self.measured.protocol]
        recalls = {segment: recall.value(result, segment, self.n) for segment in SEGMENTS}
        return Trial(result.spec, self._value(result), recalls)

    def _value(self, result: Result) -> float | None:
        """Return a result's figure for this goal, or None if a segment that it needs has none."""
        if self.segment != "balanced":
            return self.measured.value(result, self.segment, self.n)
        overall = self.measured.value(result, "all", self.n)
        tail = self.measured.value(result, "tail", self.n)
        if overall is None or tail is None:
            return None
        return sqrt(overall * tail)

    def loss(self, trial: Trial) -> float:
        """Return a trial's figure signed so that lower is better, or infinity without one."""
        return inf if trial.value is None else -self.measured.sign * trial.value

    def tunable(self, spec: ModelSpec) -> list[str]:
        """Return the names of a model's parameters that can change the metric being tuned for."""
        settings = spec.settings
        has_one_score = settings.predictor in (None, settings)
        # A parameter that changes only the predicted ratings cannot move a metric of the lists.
        ratings_matter = self.measured.needs_ratings or has_one_score
        names = []
        for declared in settings.active_params():
            has_choice = declared.tunable and len(declared.options(spec.implicit)) > 1
            if has_choice and (ratings_matter or declared.affects != "stars"):
                names.append(declared.name)
        return names


def best_tradeoffs(trials: Iterable[Trial]) -> list[Trial]:
    """Return the trials that no other beats on both head and tail recall, the best head first."""
    points = []
    for trial in trials:
        head = trial.recall["head"]
        tail = trial.recall["tail"]
        if head is not None and tail is not None:
            points.append((head, tail, trial))
    points.sort(key=lambda point: point[:2], reverse=True)
    front = []
    best_tail = -inf
    for _, tail, trial in points:
        if tail > best_tail:
            front.append(trial)
            best_tail = tail
    return front
