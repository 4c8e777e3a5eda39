"""A parameter is declared once. Validation, SPEC text, widgets, links and tuning ranges derive from that."""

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

# In a SPEC, a text with a comma, a space or a quote stands in double quotes, and its own are doubled.
_NEEDS_QUOTES = re.compile(r'[,"\s]')
_QUOTED = r'"(?:[^"]|"")*"'


@dataclass(frozen=True)
class Param:
    """One setting.

    choices          the words that it takes, each with its caption
    limits           the numbers that it takes, ends included; whole numbers where both ends are ints
    steps            the numbers that sliders and sweeps offer; a search stays between the first and the last
    parse            for free text, such as a date: checks it, and returns its usual spelling
    unset            the word that stands for None, such as `all`
    when             whether it has any effect, given the other settings
    on_implicit      the values that make sense without ratings; the first is then the default
    tunable          whether a search may change it
    needs_refit      whether it shapes what a model learns, and not just how that is scored
    affects          `stars` or `list`, if it shapes just that one in a model that has a score for each
    of_one_data_set  whether a value means nothing on other data
    is_seed          whether each further run takes another value
    """

    default: Value
    label: str
    help: str
    choices: Mapping[str, str] = field(default_factory=dict)
    limits: tuple[float, float] = (-math.inf, math.inf)
    steps: tuple[float, ...] = ()
    parse: Callable[[str], str] | None = None
    unset: str = ""
    when: Callable[[Any], bool] = lambda settings: True
    on_implicit: tuple[Value, ...] = ()
    tunable: bool = True
    needs_refit: bool = True
    affects: Literal["both", "stars", "list"] = "both"
    of_one_data_set: bool = False
    is_seed: bool = False
    name: str = ""

    @property
    def is_whole(self) -> bool:
        return all(isinstance(limit, int) for limit in self.limits)

    def options(self, implicit: bool) -> tuple[Value, ...]:
        """The values to offer."""
        if implicit and self.on_implicit:
            return self.on_implicit
        if isinstance(self.default, bool):
            return False, True
        return (*self.choices, *self.steps, *([None] if self.unset else []))

    def write(self, value: Value) -> str:
        if value is None:
            return self.unset
        if isinstance(value, bool):
            return str(value).lower()
        return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)

    def caption(self, value: Value) -> str:
        return self.choices.get(self.write(value), self.write(value))

    def read(self, text: str) -> Value:
        word = text.strip().lower()
        if self.unset and word == self.unset:
            return None
        if isinstance(self.default, bool):
            return self._one_of(word, ["true", "false"]) == "true"
        if self.parse:
            return self.parse(text.strip())
        return self._one_of(word, list(self.choices)) if self.choices else self._number(word)

    def default_for(self, implicit: bool) -> Value:
        return self.on_implicit[0] if implicit and self.on_implicit else self.default

    def read_for(self, implicit: bool, text: str) -> Value:
        value = self.read(text)
        if implicit and self.on_implicit and value not in self.on_implicit:
            usable = ", ".join(map(self.write, self.on_implicit))
            raise InputError(
                f"{self.name}={text} needs ratings, and this data is implicit. Use: {usable}."
            )
        return value

    def _one_of(self, word: str, words: list[str]) -> str:
        if word not in words:
            raise InputError(f"{self.name} cannot be '{word}'. Choose one of: {', '.join(words)}.")
        return word

    def _number(self, word: str) -> float:
        low, high = self.limits
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if (
            math.isfinite(value)
            and low <= value <= high
            and (value.is_integer() or not self.is_whole)
        ):
            return int(value) if self.is_whole else value
        kind = "a whole number" if self.is_whole else "a number"
        span = f" from {self.write(low)} to {self.write(high)}" if math.isfinite(low) else ""
        other = f", or '{self.unset}'" if self.unset else ""
        raise InputError(f"{self.name} cannot be '{word}'. Give {kind}{span}{other}.")


def param(default: T, label: str, help: str, **details: Any) -> T:
    """Declare a field of a `Settings` class. `Param` lists the details."""
    return field(default=default, metadata={"param": Param(default, label, help, **details)})  # type: ignore[arg-type]


def seed_param(label: str = "Seed", default: int = 0) -> int:
    return param(
        default,
        label,
        "The same seed gives the same result.",
        limits=(0, 2**32 - 1),
        tunable=False,
        is_seed=True,
    )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Values of declared parameters, checked on creation."""

    @classmethod
    @cache
    def params(cls) -> dict[str, Param]:
        declared = (each for each in fields(cls) if "param" in each.metadata)
        return {each.name: replace(each.metadata["param"], name=each.name) for each in declared}

    def __post_init__(self) -> None:
        for name, declared in self.params().items():
            object.__setattr__(self, name, declared.read(declared.write(getattr(self, name))))

    def active_params(self) -> list[Param]:
        return [declared for declared in self.params().values() if declared.when(self)]

    @property
    def has_seed(self) -> bool:
        """Whether something is drawn at random, so that further runs can differ."""
        return any(each.is_seed for each in self.params().values())

    def for_run(self, run: int) -> Self:
        """With the seed, if there is one, moved on by the number of the run."""
        seeds = {
            name: (getattr(self, name) + run) % 2**32
            for name, each in self.params().items()
            if each.is_seed
        }
        return replace(self, **seeds)

    def for_fit(self) -> Self:
        """With the defaults for all that needs no refit, so that settings which learn the same are equal."""
        return replace(
            self,
            **{name: each.default for name, each in self.params().items() if not each.needs_refit},
        )


S = TypeVar("S", bound=Settings, covariant=True)


@dataclass(frozen=True)
class Method(Generic[S]):
    """What a SPEC's name stands for: a settings class, and the defaults that a preset changes."""

    name: str
    title: str = field(compare=False)
    summary: str = field(compare=False)
    settings: type[S]
    preset: Mapping[str, Value] = field(default_factory=dict, compare=False)
    needs_ratings: bool = False
    needs_times: bool = False
    needs_repeats: bool = False

    def spec(self, implicit: bool = False) -> "Spec[S]":
        if implicit and self.needs_ratings:
            raise InputError(
                f"{self.name} needs ratings, and this data is implicit. Use a model such as item_knn or puresvd."
            )
        return Spec(self, (), implicit)


@dataclass(frozen=True)
class Spec(Generic[S]):
    """A method with the values that were given for it, written `name:key=value,key=value`.

    `auto` holds what the settings left at `auto` came to on some data, once that is known.
    """

    method: Method[S]
    given: tuple[tuple[str, Value], ...]
    implicit: bool
    auto: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def settings(self) -> S:
        return self.method.settings(**self._defaults() | dict(self.given))

    @property
    def text(self) -> str:
        return self._write(dict(self.given))

    @property
    def details(self) -> str:
        """The given values, and those that `auto` came to."""
        given = [
            f"{name}={self.param(name).write(value)}"
            for name, value in self.given
            if name not in self.auto
        ]
        return ", ".join(
            [*given, *(f"auto {name}={number(value)}" for name, value in self.auto.items())]
        )

    @property
    def title(self) -> str:
        """For legends and sentences."""
        return f"{self.method.title} ({self.details})" if self.details else self.method.title

    @property
    def full_text(self) -> str:
        """With every setting spelled out, so that a change of defaults cannot change its meaning."""
        settings = self.settings
        return self._write({name: getattr(settings, name) for name in settings.params()})

    def param(self, name: str) -> Param:
        declared = self.method.settings.params()
        if name not in declared:
            known = f"It takes: {', '.join(declared)}." if declared else "It takes none."
            raise InputError(f"{self.method.name} has no setting '{name}'. {known}")
        return declared[name]

    def with_values(self, values: Mapping[str, Value]) -> "Spec[S]":
        """These settings with some changed. Values may be given as text."""
        given = dict(self.given)
        for name, value in values.items():
            declared = self.param(name)
            given[name] = declared.read_for(self.implicit, declared.write(value))
        changed = Spec(self.method, tuple(given.items()), self.implicit)
        _ = changed.settings  # Refuses values that contradict each other.
        return changed

    def changed(self, name: str, text: str) -> "Spec[S]":
        """With one value changed, and without those that the change leaves with no effect."""
        after = self.settings
        object.__setattr__(
            after, name, self.param(name).read(text)
        )  # Unchecked: it may contradict those.
        kept = tuple(pair for pair in self.given if self.param(pair[0]).when(after))
        return replace(self, given=kept).with_values({name: text}).shortened()

    def without(self, *names: str) -> "Spec[S]":
        """With the defaults for these parameters."""
        return Spec(
            self.method, tuple(pair for pair in self.given if pair[0] not in names), self.implicit
        )

    def shortened(self) -> "Spec[S]":
        """The same model in the fewest words: without defaults, and without settings that have no effect."""
        settings, defaults = self.settings, self._defaults()
        values = {
            declared.name: getattr(settings, declared.name) for declared in settings.active_params()
        }
        return replace(
            self, given=tuple(pair for pair in values.items() if pair[1] != defaults[pair[0]])
        )

    def _defaults(self) -> dict[str, Value]:
        return {
            name: declared.default_for(self.implicit)
            for name, declared in self.method.settings.params().items()
        } | dict(self.method.preset)

    def _write(self, values: Mapping[str, Value]) -> str:
        pairs = ",".join(
            f"{name}={_quoted(self.param(name).write(value))}" for name, value in values.items()
        )
        return f"{self.method.name}:{pairs}" if pairs else self.method.name


class Registry(dict[str, Method[S]]):
    """The methods of one kind, by name. `hint` ends the message about a name that it lacks."""

    def __init__(self, kind: str, methods: Iterable[Method[S]], hint: str = "") -> None:
        super().__init__({method.name: method for method in methods})
        self.kind, self.hint = kind, hint

    def parse(self, text: str, implicit: bool = False) -> Spec[S]:
        head, _, tail = text.partition(":")
        name = head.strip().lower()
        if name not in self:
            raise InputError(
                f"There is no {self.kind} '{name}'. Choose one of: {', '.join(self)}.{self.hint}"
            )
        spec = self[name].spec(implicit)
        values: dict[str, str] = {}
        last = ""
        for pair in filter(str.strip, re.findall(f"(?:{_QUOTED}|[^,])+", tail)):
            key, equals, value = (part.strip() for part in pair.partition("="))
            if not equals and last and spec.param(last).parse:
                # A shell takes the quotes off layers="128,64", so free text goes on after a comma.
                values[last] += f",{pair}"
            elif not equals or key.lower() in values:
                raise InputError(
                    f"Cannot read '{pair}' in '{text}'. Write each setting once, as key=value."
                )
            else:
                last = key.lower()
                values[last] = _unquoted(value)
        return spec.with_values(values)


def split_specs(text: str) -> list[str]:
    """Return the SPECs in a text that has spaces between them."""
    return re.findall(rf"(?:{_QUOTED}|\S)+", text)


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text
