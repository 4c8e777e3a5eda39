"""What tuning aims for, and what one trial comes to."""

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
    """A model's `value` for the goal, and its recall by segment. `problem` says why it could not run."""

    spec: ModelSpec
    value: float | None
    recall: Mapping[str, float | None]
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class Goal(Settings):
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
        "Whose cases count. Balanced is the geometric mean of the figures on all items and on the long tail.",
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
        return METRICS[self.metric]

    @property
    def title(self) -> str:
        segment = self.params()["segment"].caption(self.segment).lower()
        return self.measured.label(self.n) + (f" ({segment})" if self.measured.by_segment else "")

    def measure(self, result: Result) -> Trial:
        recalls = {
            segment: RECALLS[self.measured.protocol].value(result, segment, self.n)
            for segment in SEGMENTS
        }
        if self.segment != "balanced":
            return Trial(result.spec, self.measured.value(result, self.segment, self.n), recalls)
        overall, tail = (
            self.measured.value(result, segment, self.n) for segment in ("all", "tail")
        )
        return Trial(
            result.spec, None if overall is None or tail is None else sqrt(overall * tail), recalls
        )

    def loss(self, trial: Trial) -> float:
        """Lower is better, and a trial without a figure is worst."""
        return inf if trial.value is None else -self.measured.sign * trial.value

    def tunable(self, spec: ModelSpec) -> list[str]:
        """The parameters of a model that can move this goal."""
        settings = spec.settings
        stars_matter = self.measured.needs_ratings or settings.predictor in (None, settings)
        return [
            each.name
            for each in settings.active_params()
            if each.tunable
            and len(each.options(spec.implicit)) > 1
            and (stars_matter or each.affects != "stars")
        ]


def best_tradeoffs(trials: Iterable[Trial]) -> list[Trial]:
    """Those that no other beats on both the head and the tail, from the best head to the best tail."""
    points = [
        (head, tail, trial)
        for trial in trials
        if (head := trial.recall["head"]) is not None and (tail := trial.recall["tail"]) is not None
    ]
    front, best_tail = [], -1.0
    for _, tail, trial in sorted(points, key=lambda point: (-point[0], -point[1])):
        if tail > best_tail:
            front.append(trial)
            best_tail = tail
    return front
