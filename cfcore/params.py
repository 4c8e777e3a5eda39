"""Parameters, and the SPEC texts that give them values.

A parameter is declared once, with `param`. Validation, SPEC text, widgets, links and tuning ranges
all derive from that declaration. A SPEC is a text such as `item_knn:similarity=cosine,k=40`.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, Generic, Literal, Self, TypeVar

from cfcore.errors import InputError
from cfcore.text import number

T = TypeVar("T")
Value = str | float | bool | None

# In a SPEC, a text with a comma, a space or a quote is put in double quotes, and its own quotes
# are doubled.
_NEEDS_QUOTES = re.compile(r'[,"\s]')
_QUOTED = r'"(?:[^"]|"")*"'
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


S = TypeVar("S", bound=Settings, covariant=True)


@dataclass(frozen=True)
class Method(Generic[S]):
    """What the name in a SPEC stands for, such as a model or a split.

    Attributes:
        name: The word that a SPEC starts with.
        title: Its name for people.
        summary: One sentence that says what it does.
        settings: The class that declares its parameters.
        preset: The values that replace some of that class's defaults.
        needs_ratings: Whether it cannot work on implicit data.
        needs_times: Whether it cannot work without the time of each event.
        needs_dates: Whether those times must be real dates, and not just positions.
        needs_texts: Whether it cannot work without titles or other details of the items.
        needs_repeats: Whether it makes sense only where lists may hold what a user had before.
        group: The heading under which a menu lists it.
    """

    name: str
    title: str = field(compare=False)
    summary: str = field(compare=False)
    settings: type[S]
    preset: Mapping[str, Value] = field(default_factory=dict, compare=False)
    needs_ratings: bool = False
    needs_times: bool = False
    needs_repeats: bool = False
    needs_dates: bool = False
    needs_texts: bool = False
    group: str = field(default="Others", compare=False)

    def spec(self, implicit: bool = False) -> "Spec[S]":
        """Return this method's SPEC with no values given, such as plain `item_knn`.

        With `implicit`, for data without ratings, a method that needs ratings is refused.
        """
        if implicit and self.needs_ratings:
            raise InputError(
                f"{self.name} needs ratings, and this data is implicit. "
                "Use a model such as item_knn or puresvd."
            )
        return Spec(self, (), implicit)


@dataclass(frozen=True)
class Spec(Generic[S]):
    """A method with the values that were given for it, written `name:key=value,key=value`.

    Attributes:
        method: What the name stands for.
        given: The name and the value of each parameter that was given, in the order given.
        implicit: Whether it is for data without ratings, on which some defaults differ.
        auto: What the parameters that are left at `auto` came to on some data, once that is known.
    """

    method: Method[S]
    given: tuple[tuple[str, Value], ...]
    implicit: bool
    auto: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def settings(self) -> S:
        """A new settings object, with the given values and the defaults for the rest."""
        values = self._defaults() | dict(self.given)
        return self.method.settings(**values)

    @property
    def text(self) -> str:
        """The SPEC as text, with the given values alone."""
        return self._write(dict(self.given))

    @property
    def details(self) -> str:
        """The given values and those that `auto` came to, rounded: "k=20, auto shrinkage=100"."""
        given = [
            f"{name}={self._shown(name, value)}"
            for name, value in self.given
            if name not in self.auto
        ]
        automatic = [f"auto {name}={number(value)}" for name, value in self.auto.items()]
        return ", ".join(given + automatic)

    @property
    def title(self) -> str:
        """The name with all its `details`, for tables and messages: "PureSVD (factors=20)"."""
        return f"{self.method.title} ({self.details})" if self.details else self.method.title

    @property
    def full_text(self) -> str:
        """The SPEC as text with every value, so that new defaults cannot change its meaning."""
        return self._write(self.settings.by_name())

    def param(self, name: str) -> Param:
        """Return the parameter of this name, or raise an `InputError` that lists the known ones."""
        declared = self.method.settings.params()
        if name not in declared:
            known = f"It takes: {', '.join(declared)}." if declared else "It takes none."
            raise InputError(f"{self.method.name} has no setting '{name}'. {known}")
        return declared[name]

    def with_values(self, values: Mapping[str, Value]) -> "Spec[S]":
        """Return this SPEC with some values set, after checking them. They may be given as text."""
        given = dict(self.given)
        for name, value in values.items():
            declared = self.param(name)
            given[name] = declared.read_for(self.implicit, declared.write(value))
        changed = Spec(self.method, tuple(given.items()), self.implicit)
        _ = changed.settings  # Creating the settings refuses values that contradict each other.
        return changed

    def changed(self, name: str, text: str) -> "Spec[S]":
        """Return this SPEC with one value changed, and without those that then have no effect."""
        # The new value may contradict the ones that are about to go, so it is set without a check.
        unchecked = self.settings
        object.__setattr__(unchecked, name, self.param(name).read(text))
        inactive = [other for other, _ in self.given if not self.param(other).when(unchecked)]
        return self.without(*inactive).with_values({name: text}).shortened()

    def without(self, *names: str) -> "Spec[S]":
        """Return this SPEC with the defaults for the named parameters."""
        remaining = tuple((name, value) for name, value in self.given if name not in names)
        return Spec(self.method, remaining, self.implicit)

    def shortened(self) -> "Spec[S]":
        """Return the same SPEC without the values that are defaults or that have no effect."""
        settings = self.settings
        defaults = self._defaults()
        needed = []
        for declared in settings.active_params():
            value = getattr(settings, declared.name)
            if value != defaults[declared.name]:
                needed.append((declared.name, value))
        return replace(self, given=tuple(needed))

    def _defaults(self) -> dict[str, Value]:
        """Return {name: default} for this kind of data. The method's preset overrides those."""
        params = self.method.settings.params()
        defaults = {name: declared.default_for(self.implicit) for name, declared in params.items()}
        return defaults | dict(self.method.preset)

    def _shown(self, name: str, value: Value) -> str:
        """Return a value as a title has it: a number is rounded, and text is quoted if need be."""
        return number(value) if isinstance(value, float) else _quoted(self.param(name).write(value))

    def _write(self, values: Mapping[str, Value]) -> str:
        """Return the text `name:key=value,…` for this model, split or data set with `values`."""
        pairs = [
            f"{name}={_quoted(self.param(name).write(value))}" for name, value in values.items()
        ]
        return f"{self.method.name}:{','.join(pairs)}" if pairs else self.method.name


class Registry(dict[str, Method[S]]):
    """The methods of one kind, by name.

    Attributes:
        kind: What messages call one of the methods, such as "model".
        hint: The end of the message about an unknown name.
    """

    def __init__(self, kind: str, methods: Iterable[Method[S]], hint: str = "") -> None:
        super().__init__({method.name: method for method in methods})
        self.kind = kind
        self.hint = hint

    def parse(self, text: str, implicit: bool = False) -> Spec[S]:
        """Return the SPEC that a text such as `name:key=value,key=value` stands for."""
        name, _, pairs = text.partition(":")
        name = name.strip().lower()
        if name not in self:
            raise InputError(
                f"There is no {self.kind} '{name}'. Choose one of: {', '.join(self)}.{self.hint}"
            )
        spec = self[name].spec(implicit)
        values: dict[str, str] = {}
        last_key = ""
        for pair in re.findall(f"(?:{_QUOTED}|[^,])+", pairs):
            if not pair.strip():
                continue
            key, equals, value = (part.strip() for part in pair.partition("="))
            if not equals and last_key and spec.param(last_key).parse:
                # A shell takes the quotes off layers="128,64", so free text goes on after a comma.
                values[last_key] += f",{pair}"
            elif not equals or key.lower() in values:
                raise InputError(
                    f"Cannot read '{pair}' in '{text}'. Write each setting once, as key=value."
                )
            else:
                last_key = key.lower()
                values[last_key] = _unquoted(value)
        return spec.with_values(values)


def split_specs(text: str) -> list[str]:
    """Return the SPECs in a text that has spaces between them. Spaces in quotes do not count."""
    return re.findall(rf"(?:{_QUOTED}|\S)+", text)


def _quoted(text: str) -> str:
    """Return a value's text for a SPEC, in quotes if it has a comma, a space or a quote."""
    if not _NEEDS_QUOTES.search(text):
        return text
    escaped = text.replace('"', '""')
    return f'"{escaped}"'


def _unquoted(text: str) -> str:
    """Return a value's text from a SPEC without its quotes, if it has any."""
    if not re.fullmatch(_QUOTED, text):
        return text
    return text[1:-1].replace('""', '"')
