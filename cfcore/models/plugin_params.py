"""A plug-in's parameters, read from the arguments of its constructor."""

import inspect
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from cfcore.errors import InputError
from cfcore.models.base import ModelSettings
from cfcore.params import Value, param, seed_param

_SEEDS = "seed", "random_state"


@dataclass(frozen=True)
class Argument:
    """`words` holds the constructor's own spelling of each choice, which a SPEC writes in lower case."""

    name: str
    declaration: Any
    words: dict[str, Any]

    def value(self, setting: Value) -> Any:
        return self.words.get(setting, setting) if isinstance(setting, str) else setting


def arguments_of(plugin: type) -> dict[str, Argument]:
    """By their names in a SPEC. Arguments that are no number, text or switch keep their defaults."""
    hints = get_type_hints(plugin.__init__, include_extras=True)  # type: ignore[misc]
    arguments = {}
    for name, argument in inspect.signature(plugin).parameters.items():
        if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            continue
        if argument.default is argument.empty:
            raise InputError(
                f"The argument {name} of the plug-in {plugin.__name__} needs a default."
            )
        if hasattr(ModelSettings, name.lower()):
            raise InputError(
                f"The plug-in {plugin.__name__} cannot have an argument called {name}. Rename it."
            )
        if declared := _declared(name, argument.default, hints.get(name)):
            arguments[name.lower()] = declared
    return arguments


def _declared(name: str, default: Any, hint: Any) -> Argument | None:
    hint, *extras = get_args(hint) if get_origin(hint) is Annotated else [hint]
    if get_origin(hint) in (Union, types.UnionType):
        hint = next(each for each in get_args(hint) if each is not type(None))
    kind = hint if hint in (bool, int, float, str) else type(default)
    label = name.replace("_", " ").capitalize()
    help = next(
        (extra for extra in extras if isinstance(extra, str)), f"The plug-in's argument {name}."
    )
    steps = next(
        (
            tuple(extra)
            for extra in extras
            if isinstance(extra, Sequence) and not isinstance(extra, str)
        ),
        (),
    )
    unset = "none" if default is None else ""
    if get_origin(hint) is Literal or (kind is str and steps):
        words = {str(word).lower(): word for word in (*(steps or get_args(hint)), default)}
        choices = {key: str(word) for key, word in words.items()}
        return Argument(name, param(str(default).lower(), label, help, choices=choices), words)
    if name in _SEEDS and (kind is int or default is None):
        return Argument(name, seed_param(default=default or 0), {})
    if kind in (int, float):
        limits = (-(10**12), 10**12) if kind is int else (-1e300, 1e300)
        details = {
            "limits": limits,
            "steps": tuple(sorted(steps)) or _steps_around(default, kind),
            "unset": unset,
        }
        return Argument(name, param(default, label, help, **details), {})
    if kind is bool:
        return Argument(name, param(bool(default), label, help), {})
    return (
        Argument(name, param(default, label, help, parse=str, unset=unset), {})
        if kind is str
        else None
    )


def _steps_around(default: float | None, kind: type) -> tuple[float, ...]:
    """From a quarter of the default to four times it. A default below 1 may be a share, so its steps stay below 1."""
    if not default or default < 0:
        return ()
    steps = (
        default * factor for factor in (0.25, 0.5, 1, 2, 4) if default >= 1 or default * factor < 1
    )
    return tuple(sorted({max(1, round(step)) if kind is int else step for step in steps}))
