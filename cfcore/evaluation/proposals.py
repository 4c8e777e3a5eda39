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


class Proposer:
    """Proposes settings that have not been tried yet. Call `report` after each `propose`."""

    def __init__(self, start: ModelSpec, searched: list[Param], loss: float, seed: int) -> None:
        """`start` is the first trial's model, with what `auto` came to, and `loss` is how it did."""
        import optuna  # Slow to import, and needed nowhere else.

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        declared_order = list(start.settings.params())
        self._start = start
        self._searched = sorted(searched, key=lambda declared: declared_order.index(declared.name))
        self._ranges = {declared.name: _range_of(declared, start.implicit) for declared in searched}
        self._guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        self._random = optuna.samplers.RandomSampler(seed=(seed + 1) % 2**32)
        self._study = optuna.create_study(sampler=self._guided)
        self._asked: optuna.Trial | None = None

        resolved = start.with_values(start.auto)
        self._tried = {_effective(start), _effective(resolved)}
        values = _within_ranges(resolved, searched)
        ranges = {name: self._ranges[name] for name in values}
        self._study.add_trial(
            optuna.trial.create_trial(params=values, distributions=ranges, value=loss)
        )

    def propose(self) -> ModelSpec | None:
        """Return new settings to try, or None if none can be found."""
        from optuna.trial import TrialState

        for attempt in range(_ALL_ATTEMPTS):
            self._study.sampler = self._guided if attempt < _GUIDED_ATTEMPTS else self._random
            self._asked = self._study.ask()
            proposal = self._drawn_settings()
            if _effective(proposal) not in self._tried:
                self._tried.add(_effective(proposal))
                return proposal
            self._study.tell(
                self._asked, state=TrialState.FAIL
            )  # Samplers pass over failed trials.
        return None

    def report(self, loss: float) -> None:
        """Tell the sampler how the last proposal did. Lower is better."""
        assert self._asked is not None
        self._study.tell(self._asked, loss)

    def _drawn_settings(self) -> ModelSpec:
        """Draw values in the order of declaration. One that the earlier ones make pointless keeps its default."""
        spec = self._start
        for declared in reversed(self._searched):
            with suppress(InputError):  # A setting that is not searched depends on this one.
                spec = spec.without(declared.name).with_values({})
        for declared in self._searched:
            if declared.when(spec.settings):
                with suppress(InputError):  # It contradicts a setting that is not searched.
                    spec = spec.with_values({declared.name: self._drawn_value(declared)})
        return spec

    def _drawn_value(self, declared: Param) -> Value:
        """Draw one value. A fraction is rounded to two digits, so that it is easy to read and to type."""
        assert self._asked is not None
        if not declared.steps:
            return self._asked.suggest_categorical(
                declared.name, declared.options(self._start.implicit)
            )
        low, high = declared.steps[0], declared.steps[-1]
        number = self._asked.suggest_float(declared.name, low, high, log=_is_logarithmic(declared))
        return round(number) if declared.is_whole else float(f"{number:.2g}")


def _effective(spec: ModelSpec) -> ModelSettings:
    """Return a model's settings with the defaults for all that have no effect, so that equal models are equal."""
    return spec.shortened().settings


def _is_logarithmic(declared: Param) -> bool:
    """Return whether a parameter's usual steps span a factor of ten or more."""
    return 0 < 10 * declared.steps[0] <= declared.steps[-1]


def _range_of(declared: Param, implicit: bool) -> "BaseDistribution":
    """Return the values that a search may draw for a parameter, in Optuna's form."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    if not declared.steps:
        return CategoricalDistribution(declared.options(implicit))
    return FloatDistribution(declared.steps[0], declared.steps[-1], log=_is_logarithmic(declared))


def _within_ranges(spec: ModelSpec, searched: list[Param]) -> dict[str, Value]:
    """Return a model's values of the searched parameters. A number beyond its range counts as the end."""
    settings = spec.settings
    values: dict[str, Value] = {}
    for declared in searched:
        value = getattr(settings, declared.name)
        if not declared.when(settings):
            continue
        if declared.steps and value is not None:
            values[declared.name] = min(max(value, declared.steps[0]), declared.steps[-1])
        elif not declared.steps and value in declared.options(spec.implicit):
            values[declared.name] = value
    return values
