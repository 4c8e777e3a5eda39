"""The declaration of a parameter, and the classes of settings that are made of parameters."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, Literal, Self, TypeVar

from cfcore.errors import InputError
from cfcore.text import number

T = TypeVar("T")
Value = str | float | bool | None

_SEED_COUNT = 2**32  # NumPy's older generators, which many libraries use, take 32-bit seeds.


@dataclass(frozen=True)
class Param:
    """The declaration of one parameter.

    Attributes:
        default: The value where none is given.
        label: The caption of its widget.
        help: A sentence or two that explain it to users.
        choices: The words that it takes, each with its caption.
        groups: For many choices, {heading: {choice: a few words that describe it}}.
        limits: The lowest and the highest number that it takes. If both are ints, it takes only
            whole numbers.
        steps: The numbers that sliders and sweeps offer. A search stays between the first and the
            last.
        parse: For free text, such as a date, a function that checks the text and returns its usual
            spelling.
        unset: The word that stands for None, such as "all". Without one, None is not allowed.
        when: A function of all the settings, which returns whether this one has any effect.
        on_implicit: The only values that make sense on data without ratings. The first is the
            default there.
        tunable: Whether tuning may change it.
        needs_refit: Whether it shapes what a model learns, and not just how that is scored.
        affects: In a model that has one score for predicted ratings ("stars") and another for
            lists ("list"), which of them it shapes.
        is_prominent: Whether its widget is always in view, and not folded under "Advanced".
        is_extra: Whether it is an addition to the model as its authors wrote it. A search changes
            it only where it is named, and an export states it only where it is set.
        of_one_data_set: Whether a value means nothing on other data.
        is_seed: Whether each further run of a test takes another value.
        name: The name of its field, which `Settings.params` fills in.
    """

    default: Value
    label: str
    help: str
    choices: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    limits: tuple[float, float] = (-math.inf, math.inf)
    steps: tuple[float, ...] = ()
    parse: Callable[[str], str] | None = None
    unset: str = ""
    when: Callable[[Any], bool] = lambda settings: True
    on_implicit: tuple[Value, ...] = ()
    tunable: bool = True
    needs_refit: bool = True
    affects: Literal["both", "stars", "list"] = "both"
    is_prominent: bool = False
    is_extra: bool = False
    of_one_data_set: bool = False
    is_seed: bool = False
    name: str = ""

    @property
    def is_whole(self) -> bool:
        """Whether this parameter takes only whole numbers."""
        return all(isinstance(limit, int) for limit in self.limits)

    def options(self, implicit: bool) -> tuple[Value, ...]:
        """Return the values that a widget or a sweep offers, on data with or without ratings."""
        if implicit and self.on_implicit:
            return self.on_implicit
        if isinstance(self.default, bool):
            return False, True
        values: tuple[Value, ...] = (*self.choices, *self.steps)
        return (*values, None) if self.unset else values

    def slider(self, value: Value, auto: float | None = None) -> dict[str, str]:
        """Return the places of this parameter's slider from left to right, as {text: caption}.

        They are the `steps`, the present `value`, and None where that is allowed. If None means
        "auto", it stands at the number `auto` that it comes to, or first while that is unknown.
        Otherwise it means no limit, and stands last.
        """
        places: dict[Value, float] = {step: step for step in self.steps if step != auto}
        if value is not None:
            places[value] = float(value)
        if self.unset == "auto":
            places[None] = -math.inf if auto is None else auto
        elif self.unset:
            places[None] = math.inf
        ordered = sorted(places, key=places.__getitem__)
        return {self.write(step): self.rounded(step, auto) for step in ordered}

    def rounded(self, value: Value, auto: float | None = None) -> str:
        """Return a value's caption with few digits. `auto` is what None has come to, if known."""
        if value is None and auto is not None:
            return f"{number(auto)} (auto)"
        return number(value) if isinstance(value, float) else self.caption(value)

    def write(self, value: Value) -> str:
        """Return a value as the text that a SPEC has for it. `read` is the inverse."""
        if value is None:
            return self.unset
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float):
            return repr(float(value)).removesuffix(".0")
        return str(value)

    def caption(self, value: Value) -> str:
        """Return what a widget shows for a value: its caption if it has one, or else its text."""
        text = self.write(value)
        return self.choices.get(text, text)

    def read(self, text: str) -> Value:
        """Return the value that a text stands for, or raise an `InputError` if not allowed."""
        word = text.strip().lower()
        if self.unset and word == self.unset:
            return None
        if isinstance(self.default, bool):
            return self._read_choice(word, ["true", "false"]) == "true"
        if self.parse:
            return self.parse(text.strip())
        if self.choices:
            return self._read_choice(word, list(self.choices))
        return self._read_number(word)

    def default_for(self, implicit: bool) -> Value:
        """Return the default on data with ratings or, if `implicit`, on data without."""
        return self.on_implicit[0] if implicit and self.on_implicit else self.default

    def read_for(self, implicit: bool, text: str) -> Value:
        """Return a text's value as `read` does. If `implicit`, refuse one that needs ratings."""
        value = self.read(text)
        if implicit and self.on_implicit and value not in self.on_implicit:
            usable = ", ".join(map(self.write, self.on_implicit))
            raise InputError(
                f"{self.name}={text} needs ratings, and this data is implicit. Use: {usable}."
            )
        return value

    def _read_choice(self, word: str, allowed: list[str]) -> str:
        """Return a word if it is one of the `allowed`, and otherwise raise an `InputError`."""
        if word not in allowed:
            raise InputError(
                f"{self.name} cannot be '{word}'. Choose one of: {', '.join(allowed)}."
            )
        return word

    def _read_number(self, word: str) -> float:
        """Return a word as a number within the limits, or raise an `InputError` that gives them."""
        low, high = self.limits
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        is_within_limits = math.isfinite(value) and low <= value <= high
        if is_within_limits and not self.is_whole:
            return value
        if is_within_limits and value.is_integer():
            return int(value)
        wanted = "a whole number" if self.is_whole else "a number"
        if math.isfinite(low):
            wanted += f" from {self.write(low)} to {self.write(high)}"
        if self.unset:
            wanted += f", or '{self.unset}'"
        raise InputError(f"{self.name} cannot be '{word}'. Give {wanted}.")


def param(default: T, label: str, help: str, **details: Any) -> T:
    """Declare a field of a `Settings` class as a parameter. The `details` are fields of `Param`."""
    declared = Param(default, label, help, **details)  # type: ignore[arg-type]
    return field(default=default, metadata={"param": declared})


def seed_param(label: str = "Seed", default: int = 0) -> int:
    """Declare a field of a `Settings` class as the seed of its random draws."""
    return param(
        default,
        label,
        "The same seed gives the same result.",
        limits=(0, _SEED_COUNT - 1),
        tunable=False,
        is_seed=True,
    )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of each dataclass whose fields are parameters. Creating one checks its values."""

    @classmethod
    @cache
    def params(cls) -> dict[str, Param]:
        """Return the parameters by name, in the order of their declaration."""
        return {
            attribute.name: replace(attribute.metadata["param"], name=attribute.name)
            for attribute in fields(cls)
            if "param" in attribute.metadata
        }

    def __post_init__(self) -> None:
        # Writing a value and reading it back checks it, and gives equal values one type.
        for name, declared in self.params().items():
            text = declared.write(getattr(self, name))
            object.__setattr__(self, name, declared.read(text))

    def by_name(self) -> dict[str, Value]:
        """Return the value of each parameter."""
        return {name: getattr(self, name) for name in self.params()}

    def active_params(self) -> list[Param]:
        """Return the parameters that have an effect, given the values of the others."""
        return [declared for declared in self.params().values() if declared.when(self)]

    @property
    def has_seed(self) -> bool:
        """Whether something is drawn at random, so that repetitions of a test can differ."""
        return any(declared.is_seed for declared in self.params().values())

    def for_run(self, run: int) -> Self:
        """Return these settings with `run`, a test's repetition number, added to any seed."""
        seeds = {
            name: (getattr(self, name) + run) % _SEED_COUNT
            for name, declared in self.params().items()
            if declared.is_seed
        }
        return replace(self, **seeds)

    def for_fit(self) -> Self:
        """Return these settings with the default for each parameter that needs no refit.

        Settings that learn the same are then equal, and share one fit in the cache.
        """
        defaults = {
            name: declared.default
            for name, declared in self.params().items()
            if not declared.needs_refit
        }
        return replace(self, **defaults)
