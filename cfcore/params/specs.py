"""SPEC texts: what their names stand for, and how they are read and written."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from cfcore.errors import InputError
from cfcore.params.declarations import Param, Settings, Value
from cfcore.text import number

S = TypeVar("S", bound=Settings, covariant=True)

# In a SPEC, a text with a comma, a space or a quote is put in double quotes, and its own quotes
# are doubled.
_NEEDS_QUOTES = re.compile(r'[,"\s]')
_QUOTED = r'"(?:[^"]|"")*"'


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
