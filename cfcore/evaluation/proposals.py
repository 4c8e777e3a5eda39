"""Where a search looks next. Optuna's TPE sampler learns that from the trials so far."""

from contextlib import suppress
from typing import TYPE_CHECKING

from cfcore.errors import InputError
from cfcore.models.base import ModelSettings
from cfcore.models.registry import ModelSpec
from cfcore.params import Param, Value

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

_RANDOM_TRIALS = 6  # TPE needs a few trials before it has anything to learn from.
# TPE tends to propose its best setting again. After this many repeats, the proposals are random.
_GUIDED_ATTEMPTS = 3
_ALL_ATTEMPTS = 200  # After this many repeats, the settings count as used up.
_SEED_LIMIT = 2**32  # Optuna's samplers take only seeds below this.
# A range whose ends differ by this factor or more is searched on a logarithmic scale.
_LOGARITHMIC_FROM = 10


class Proposer:
    """A source of model settings that have not been tried yet, guided by how earlier ones did.

    Call `report` after each `propose`.

    Args:
        start: The first trial's model, with what its `auto` settings came to.
        searched: The parameters to vary. All others keep their values from `start`.
        loss: How the first trial did. Lower is better.
        seed: The seed of the proposals.
    """

    def __init__(self, start: ModelSpec, searched: list[Param], loss: float, seed: int) -> None:
        import optuna  # It is slow to import, and needed nowhere else.

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        declared_order = list(start.settings.params())
        self._start = start
        self._searched = sorted(searched, key=lambda param: declared_order.index(param.name))
        self._guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        self._random = optuna.samplers.RandomSampler(seed=(seed + 1) % _SEED_LIMIT)
        self._study = optuna.create_study(sampler=self._guided)
        self._open_trial: optuna.Trial | None = None

        # The first trial was not proposed by Optuna, which must be told of it to learn from it.
        resolved = start.with_values(start.auto)
        self._tried = {_effective(start), _effective(resolved)}
        values = _within_ranges(resolved, searched)
        ranges = {name: _range_of(start.param(name), start.implicit) for name in values}
        first_trial = optuna.trial.create_trial(params=values, distributions=ranges, value=loss)
        self._study.add_trial(first_trial)

    def propose(self) -> ModelSpec | None:
        """Return a model with settings that have not been tried, or None if none can be found."""
        from optuna.trial import TrialState

        for attempt in range(_ALL_ATTEMPTS):
            self._study.sampler = self._guided if attempt < _GUIDED_ATTEMPTS else self._random
            self._open_trial = self._study.ask()
            proposal = self._drawn_settings()
            settings = _effective(proposal)
            if settings not in self._tried:
                self._tried.add(settings)
                return proposal
            # A repeat is closed as a failure, since samplers pass over failed trials.
            self._study.tell(self._open_trial, state=TrialState.FAIL)
        return None

    def report(self, loss: float) -> None:
        """Tell the sampler how the last proposal did. Lower is better."""
        assert self._open_trial is not None
        self._study.tell(self._open_trial, loss)

    def _drawn_settings(self) -> ModelSpec:
        """Return the starting model with a newly drawn value for each searched parameter.

        Values are drawn in the order of declaration. A parameter keeps its default if the earlier
        values leave it without effect, or if its drawn value contradicts another setting.
        """
        spec = self._start
        # First reset the searched parameters to their defaults.
        for param in reversed(self._searched):
            with suppress(InputError):  # A setting that is not searched depends on this one.
                spec = spec.without(param.name).with_values({})
        for param in self._searched:
            if param.when(spec.settings):
                with suppress(InputError):  # It contradicts a setting that is not searched.
                    spec = spec.with_values({param.name: self._drawn_value(param)})
        return spec

    def _drawn_value(self, param: Param) -> Value:
        """Return the sampler's value for one parameter: a choice, or a number within its steps.

        A fraction is rounded to two significant digits, so that it is easy to read and to type.
        """
        trial = self._open_trial
        assert trial is not None
        if not param.steps:
            return trial.suggest_categorical(param.name, param.options(self._start.implicit))
        number = trial.suggest_float(
            param.name, low=param.steps[0], high=param.steps[-1], log=_is_logarithmic(param)
        )
        return round(number) if param.is_whole else float(f"{number:.2g}")


def _effective(spec: ModelSpec) -> ModelSettings:
    """Return a model's settings, with the default in place of each value that has no effect.

    Two models that behave alike then have equal settings.
    """
    return spec.shortened().settings


def _is_logarithmic(param: Param) -> bool:
    """Return whether a parameter's usual steps are positive, and span a factor of ten or more."""
    lowest = param.steps[0]
    highest = param.steps[-1]
    return lowest > 0 and highest >= _LOGARITHMIC_FROM * lowest


def _range_of(param: Param, implicit: bool) -> "BaseDistribution":
    """Return the values that a search may draw for a parameter, in Optuna's form.

    `implicit` says whether the data has no ratings, which rules out some choices.
    """
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    if not param.steps:
        return CategoricalDistribution(param.options(implicit))
    return FloatDistribution(param.steps[0], param.steps[-1], log=_is_logarithmic(param))


def _within_ranges(spec: ModelSpec, searched: list[Param]) -> dict[str, Value]:
    """Return a model's values of the searched parameters, as a search could have drawn them.

    A number beyond the searched range becomes the nearest end. A value that has no effect, or that
    a search never draws, is left out.
    """
    settings = spec.settings
    values: dict[str, Value] = {}
    for param in searched:
        if not param.when(settings):
            continue
        value = getattr(settings, param.name)
        if param.steps and value is not None:
            values[param.name] = min(max(value, param.steps[0]), param.steps[-1])
        elif not param.steps and value in param.options(spec.implicit):
            values[param.name] = value
    return values
