"""Testing models in rounds, on a growing sample of users, so that a first result comes early.

The first round tests one block of users, and times each model on them. The later sample sizes are
extrapolated from that time. They never depend on the figures, and they at least double, so the
stricter significance level for samples covers every look at them.

A larger sample contains the smaller ones, whose ranks are cached, so all rounds together cost about
as much as the last.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from cfcore.errors import TooLongError
from cfcore.evaluation.cases import FIRST_CHUNK
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.study import Failure, Result, Study
from cfcore.evaluation.tuning import Tuner
from cfcore.models.registry import ModelSpec
from cfcore.runtime.progress import announce_step, may_start
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.setup import Setup

T = TypeVar("T")

# Up to this many tested users × items, all users are tested at once, whatever the clock says.
# MovieLens 1M has about half as many.
_SMALL_CELLS = 50_000_000
# A sample that all the models together rank within this time needs no smaller one before it.
_QUICK_SECONDS = 5.0
# Unless the rules ask for more users, a sample is taken only if it is ranked within this time.
_UNASKED_SECONDS = 30.0


@dataclass(frozen=True)
class Round(Generic[T]):
    """The results or the trials so far, on one sample of the users.

    Attributes:
        setup: The set-up, with the sample of users that the outcomes rest on.
        outcomes: The results or the trials.
        is_whole: Whether every model that may start has its outcome.
        seconds_for_all: About how long the same would take for all users.
        waiting: The models whose fits are too long to start unasked, with their seconds.
    """

    setup: Setup
    outcomes: list[T]
    is_whole: bool
    seconds_for_all: float
    waiting: dict[ModelSpec, float] = field(default_factory=dict)


def evaluation_rounds(
    setup: Setup, specs: Sequence[ModelSpec], with_errors: bool = True
) -> Iterator[Round[Result | Failure]]:
    """Test models on growing samples of users, a round each, and yield the outcomes so far.

    The first round is yielded after each model, the quickest first, and each later one when it is
    whole. Unless `with_errors`, no ratings are predicted, so the outcomes have no RMSE.
    """
    study = setup.study
    first = first_sample(setup)
    train = study.folds[0].train
    fit_seconds = {spec: len(study.folds) * spec.settings.fit_seconds(train) for spec in specs}
    seconds = {
        spec: fit_seconds[spec] + _user_count(first) * (study.seconds_per_user(spec) or 0)
        for spec in specs
    }
    order = sorted(specs, key=seconds.__getitem__)
    outcomes: dict[ModelSpec, Result | Failure] = {}
    waiting: dict[ModelSpec, float] = {}

    def round_so_far(sample: Setup, is_whole: bool) -> Round[Result | Failure]:
        finished = [outcomes[spec] for spec in specs if spec in outcomes]
        # The warnings fit models, so they are worked out here, where the work can be stopped.
        _ = Evaluation(sample, finished).warnings
        for_all = _seconds_for_all(setup, study, outcomes)
        return Round(sample, finished, is_whole, for_all, dict(waiting))

    for started_count, spec in enumerate(order, 1):
        queued = [later for later in order[started_count:] if may_start(fit_seconds[later])]
        announce_step(seconds[spec], sum(seconds[later] for later in queued))
        try:
            outcomes[spec] = first.study.attempt(spec, with_errors)
        except TooLongError as refusal:
            waiting[spec] = refusal.seconds
        yield round_so_far(first, is_whole=started_count == len(order))

    sample = first
    while True:
        working = [spec for spec, outcome in outcomes.items() if isinstance(outcome, Result)]
        larger = _next_sample(setup, sample, _total_pace(study, working))
        if larger is None or not working:
            return
        sample = larger
        for spec in working:
            outcomes[spec] = sample.study.attempt(spec, with_errors)
        yield round_so_far(sample, is_whole=True)


def first_attempt(setup: Setup, with_errors: bool, spec: ModelSpec) -> Result | Failure:
    """Test one model as the first of the `evaluation_rounds` would, which caches its ranks."""
    return first_sample(setup).study.attempt(spec, with_errors)


def trial_rounds(
    setup: Setup, count: int, run_trials: Callable[[Setup], Iterator[Trial]]
) -> Iterator[Round[Trial]]:
    """Run the same tuning trials on growing samples of users, and yield the trials so far.

    `run_trials` yields the same `count` trials for any sample. Each sample is one round. The first
    round is yielded after each trial, and each later one when it is whole.
    """
    validation = _validation_study(setup)
    sample = first_sample(setup)
    trials: list[Trial] = []

    def round_so_far() -> Round[Trial]:
        for_all = _seconds_for_all(setup, validation, _working_models(trials))
        return Round(sample, list(trials), len(trials) == count, for_all)

    began = time.monotonic()
    for trial in run_trials(sample):
        trials.append(trial)
        seconds_per_trial = (time.monotonic() - began) / len(trials)
        announce_step((count - len(trials)) * seconds_per_trial, 0)
        yield round_so_far()

    while working := _working_models(trials):
        larger = _next_sample(setup, sample, _total_pace(validation, working))
        if larger is None:
            return
        sample = larger
        trials = list(run_trials(sample))
        yield round_so_far()


def largest_sample(setup: Setup, specs: Sequence[ModelSpec]) -> Setup:
    """Return the set-up for a search, all of whose trials must test the same users.

    `specs` has a model for each trial. Each is timed on validation data, where the first trial of
    its search needs the same fit.
    """
    sample = first_sample(setup)
    if sample is setup or setup.study.rules.users:
        return setup
    working = list(specs)
    while True:
        validation = _validation_study(sample)
        outcomes = {spec: validation.attempt(spec) for spec in dict.fromkeys(working)}
        working = [spec for spec in working if isinstance(outcomes[spec], Result)]
        per_user = _total_pace(validation, working)
        if per_user is not None:
            return _planned_samples(setup, per_user)[-1]
        larger = _next_sample(setup, sample, per_user)
        if larger is None:
            return sample
        sample = larger


def _validation_study(setup: Setup) -> Study:
    """Return the validation split and rules on which tuning runs its trials, for any goal."""
    return Tuner(setup.study.split, setup.study.rules, Goal()).validation


def _working_models(trials: Iterable[Trial]) -> list[ModelSpec]:
    """Return the model of each trial that could run."""
    return [trial.spec for trial in trials if not trial.problem]


def _total_pace(study: Study, specs: Iterable[ModelSpec]) -> float | None:
    """Return the seconds that all these models take for one user, or None if one was not timed."""
    total = 0.0
    for spec in specs:
        seconds = study.seconds_per_user(spec)
        if seconds is None:
            return None
        total += seconds
    return total


def _seconds_for_all(setup: Setup, timed_in: Study, specs: Iterable[ModelSpec]) -> float:
    """Return the seconds to test these models on all users, at the pace measured in `timed_in`."""
    per_user = sum(timed_in.seconds_per_user(spec) or 0 for spec in specs)
    return per_user * int(setup.study.has_case.sum())


def _user_count(setup: Setup) -> int:
    """Return how many users a set-up tests: all with a held-out test item, or its sample."""
    with_case = int(setup.study.has_case.sum())
    return min(with_case, setup.study.rules.users or with_case)


def _with_sample(setup: Setup, size: int) -> Setup:
    """Return a set-up that tests a sample of this many users."""
    return setup.with_rules(replace(setup.study.rules, users=size))


def first_sample(setup: Setup) -> Setup:
    """Return the set-up of the first round: one block of users, or all of them on small data."""
    user_count = _user_count(setup)
    cells = user_count * len(setup.study.split.data.items)
    if user_count <= FIRST_CHUNK or cells <= _SMALL_CELLS:
        return setup
    return _with_sample(setup, FIRST_CHUNK)


def _sample_sizes(setup: Setup) -> list[int]:
    """Return the possible sample sizes: 1000, 2000, 4000, …, and last all that the rules allow."""
    sizes = []
    size = FIRST_CHUNK
    while size < _user_count(setup):
        sizes.append(size)
        size *= 2
    return [*sizes, setup.study.rules.users or len(setup.study.split.data.users)]


def _planned_samples(setup: Setup, per_user: float) -> list[Setup]:
    """Return the samples that are worth testing, smallest first, at this many seconds for a user.

    They end with the sample that the rules ask for, or else with the largest that is ranked within
    `_UNASKED_SECONDS`. There is always at least one.
    """
    user_count = _user_count(setup)
    if user_count * per_user <= _QUICK_SECONDS:
        return [setup]
    *smaller, largest = _sample_sizes(setup)
    # A size is skipped if the next one is quick too.
    sizes = [size for size in smaller if 2 * size * per_user > _QUICK_SECONDS]
    sizes.append(largest)
    if not setup.study.rules.users:
        affordable = [
            size for size in sizes if min(size, user_count) * per_user <= _UNASKED_SECONDS
        ]
        sizes = affordable or sizes[:1]
    return [_with_sample(setup, size) for size in sizes]


def _next_sample(setup: Setup, current: Setup, per_user: float | None) -> Setup | None:
    """Return the sample to test after the `current` one, or None if that was the last.

    `per_user` is the seconds for one user. Where compiling kernels has spoilt its measurement it is
    None, and the sample doubles, which gives new users to time. This also tells the progress bar
    how long the remaining rounds should take.
    """
    tested_count = _user_count(current)
    if tested_count == _user_count(setup):
        return None
    if per_user is None:
        size = next(size for size in _sample_sizes(setup) if size > tested_count)
        return _with_sample(setup, size)
    planned = _planned_samples(setup, per_user)
    later = [sample for sample in planned if _user_count(sample) > tested_count]
    if not later:
        return None
    next_count = _user_count(later[0])
    last_count = _user_count(later[-1])
    announce_step((next_count - tested_count) * per_user, (last_count - next_count) * per_user)
    return later[0]
