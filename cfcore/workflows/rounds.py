"""An answer first, and then a better one: the same work in rounds, on a sample of the users that doubles.

A larger sample contains the smaller ones, whose ranks are cached, so all rounds together cost no more than the last.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Generic, TypeVar

from cfcore.errors import TooLongError
from cfcore.evaluation.cases import FIRST_CHUNK
from cfcore.evaluation.study import Failure, Result
from cfcore.models.cost import Cost
from cfcore.models.registry import ModelSpec
from cfcore.runtime.progress import expect, may_start
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.setup import Setup

T = TypeVar("T")

# How long ranking may be expected to take, for all models together: in the first round, and in all unasked ones.
_FIRST_SECONDS, _UNASKED_SECONDS = 5.0, 30.0


@dataclass(frozen=True)
class Round(Generic[T]):
    """What is known so far, from the sample that `setup` has.

    is_whole         whether every model that may start has its outcome
    seconds_for_all  about how long the same would take for all users
    waiting          the models whose fits are too long to start unasked, with their seconds
    """

    setup: Setup
    outcomes: list[T]
    is_whole: bool
    seconds_for_all: float
    waiting: dict[ModelSpec, float] = field(default_factory=dict)


def _cost(setup: Setup, spec: ModelSpec) -> Cost:
    folds = setup.study.folds
    fit, per_user = spec.settings.cost(folds[0].train)
    return Cost(fit * len(folds), per_user * len(folds))


def _user_count(setup: Setup) -> int:
    return int(min(setup.study.has_case.sum(), setup.study.rules.users or float("inf")))


def samples(setup: Setup, per_user: float) -> list[Setup]:
    """The set-up of each round. They end at the sample that the rules ask for, or else where the time is spent."""
    rules, total = setup.study.rules, _user_count(setup)
    if total <= FIRST_CHUNK or total * per_user <= _FIRST_SECONDS:
        return [setup]
    sizes = [size for power in range(32) if (size := FIRST_CHUNK << power) < total]
    sizes = [size for size in sizes if 2 * size * per_user > _FIRST_SECONDS]
    sizes.append(rules.users or len(setup.loaded.data.users))
    allowed = [
        size for size in sizes if rules.users or min(size, total) * per_user <= _UNASKED_SECONDS
    ]
    return [setup.with_rules(replace(rules, users=size)) for size in allowed or sizes[:1]]


def largest_sample(setup: Setup, specs: Sequence[ModelSpec]) -> Setup:
    """For a search, all of whose trials must have the same users."""
    return samples(setup, sum(_cost(setup, spec).per_user for spec in specs))[-1]


def evaluation_rounds(
    setup: Setup, specs: Sequence[ModelSpec]
) -> Iterator[Round[Result | Failure]]:
    """The first round comes model by model, the cheapest first, and each later one when it is whole."""
    costs = {spec: _cost(setup, spec) for spec in specs}
    first, refining = _first_sample(
        setup, sum(cost.per_user for cost in costs.values() if may_start(cost.fit))
    )
    seconds = {spec: cost.fit + _user_count(first) * cost.per_user for spec, cost in costs.items()}
    order = sorted(specs, key=seconds.__getitem__)
    outcomes: dict[ModelSpec, Result | Failure] = {}
    waiting: dict[ModelSpec, float] = {}

    def so_far(sample: Setup, is_whole: bool) -> Round[Result | Failure]:
        known = [outcomes[spec] for spec in specs if spec in outcomes]
        _ = Evaluation(
            sample, known
        ).warnings  # They fit models, so it happens here, where it can be stopped.
        per_user = sum(costs[spec].per_user for spec in outcomes)
        return Round(sample, known, is_whole, per_user * setup.study.has_case.sum(), dict(waiting))

    for at, spec in enumerate(order, 1):
        starting = [later for later in order[at:] if may_start(costs[later].fit)]
        expect(seconds[spec], sum(seconds[later] for later in starting) + refining)
        try:
            outcomes[spec] = first.study.attempt(spec)
        except TooLongError as fit:
            waiting[spec] = fit.seconds
        yield so_far(first, at == len(order))

    running = [spec for spec, outcome in outcomes.items() if isinstance(outcome, Result)]
    for sample in _later_samples(setup, first, sum(costs[spec].per_user for spec in running)):
        outcomes |= {spec: sample.study.attempt(spec) for spec in running}
        yield so_far(sample, True)


def trial_rounds(
    setup: Setup, specs: Sequence[ModelSpec], trials: Callable[[Setup], Iterator[T]]
) -> Iterator[Round[T]]:
    """The same for `trials` in a fixed order, one for each of the `specs`, whose settings may differ from them."""
    per_user = sum(_cost(setup, spec).per_user for spec in specs)
    (first, refining), for_all = (
        _first_sample(setup, per_user),
        per_user * setup.study.has_case.sum(),
    )
    began, known = time.monotonic(), list[T]()
    for trial in trials(first):
        known.append(trial)
        left = len(specs) - len(known)
        expect(left * (time.monotonic() - began) / len(known), refining)
        yield Round(first, list(known), left == 0, for_all)
    for sample in _later_samples(setup, first, per_user):
        yield Round(sample, list(trials(sample)), True, for_all)


def _first_sample(setup: Setup, per_user: float) -> tuple[Setup, float]:
    """With the seconds that the later ones should take."""
    planned = samples(setup, per_user)
    return planned[0], (_user_count(planned[-1]) - _user_count(planned[0])) * per_user


def _later_samples(setup: Setup, first: Setup, per_user: float) -> Iterator[Setup]:
    """Those after the `first`, each with its estimate given as it begins."""
    later = [
        sample for sample in samples(setup, per_user) if _user_count(sample) > _user_count(first)
    ]
    for before, sample in pairwise([first, *later]):
        done, size, last = map(_user_count, (before, sample, later[-1]))
        expect((size - done) * per_user, (last - size) * per_user)
        yield sample
