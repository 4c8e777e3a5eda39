"""A plug-in's parameters, read from the arguments of its constructor."""

import inspect
import types
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from cfcore.errors import InputError
from cfcore.models.base import ModelSettings
from cfcore.params import Value, param, seed_param

_SEED_NAMES = ("seed", "random_state")
_PROMINENT_COUNT = 2  # No built-in model keeps more parameters in view.
# These limits only tell whole numbers from others: the plug-in must refuse what it cannot use.
_INT_LIMITS = (-(10**12), 10**12)
_FLOAT_LIMITS = (-1e300, 1e300)
_STEP_FACTORS = (0.25, 0.5, 1, 2, 4)  # The multiples of its default that a number is tuned over.


@dataclass(frozen=True)
class Argument:
    """One argument of a plug-in's constructor that is offered as a parameter.

    Attributes:
        name: Its name in the constructor. A SPEC has it in lower case.
        declaration: The dataclass field that `param` has made for it.
        spellings: For each choice as a SPEC writes it, the value that the constructor expects.
    """

    name: str
    declaration: Any
    spellings: dict[str, Any] = field(default_factory=dict)

    def value(self, setting: Value) -> Any:
        """Return what to pass to the constructor for a value of the parameter."""
        return self.spellings.get(setting, setting) if isinstance(setting, str) else setting


class _Annotation(NamedTuple):
    """What the type annotation of an argument says.

    Attributes:
        hint: The type without `Annotated` and `| None`, or None if there is no annotation.
        help: The first text in `Annotated`, if there is one.
        steps: The first other sequence in `Annotated`, which has the values to tune over.
    """

    hint: Any
    help: str | None
    steps: tuple[Any, ...]


def arguments_of(plugin: type) -> dict[str, Argument]:
    """Return the arguments of a plug-in's constructor that become parameters, by name in a SPEC.

    An argument that is no number, text or switch is left out, and keeps its default. The first two
    parameters, other than a seed, are the prominent ones.
    """
    hints = get_type_hints(plugin.__init__, include_extras=True)  # type: ignore[misc]
    arguments: dict[str, Argument] = {}
    for name, parameter in inspect.signature(plugin).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.default is parameter.empty:
            raise InputError(
                f"The argument {name} of the plug-in {plugin.__name__} needs a default."
            )
        if hasattr(ModelSettings, name.lower()):
            raise InputError(
                f"The plug-in {plugin.__name__} cannot have an argument called {name}. Rename it."
            )
        is_prominent = len(arguments.keys() - _SEED_NAMES) < _PROMINENT_COUNT
        annotation = _read_annotation(hints.get(name))
        if argument := _declare(name, parameter.default, annotation, is_prominent):
            arguments[name.lower()] = argument
    return arguments


def _read_annotation(hint: Any) -> _Annotation:
    """Split an annotation such as `Annotated[int | None, "Help.", (1, 2)]` into its parts."""
    extras: list[Any] = []
    if get_origin(hint) is Annotated:
        hint, *extras = get_args(hint)
    if get_origin(hint) in (Union, types.UnionType):
        hint = next(member for member in get_args(hint) if member is not type(None))
    texts = [extra for extra in extras if isinstance(extra, str)]
    sequences = [extra for extra in extras if isinstance(extra, Sequence) and extra not in texts]
    return _Annotation(
        hint=hint,
        help=texts[0] if texts else None,
        steps=tuple(sequences[0]) if sequences else (),
    )


def _declare(
    name: str, default: Any, annotation: _Annotation, is_prominent: bool
) -> Argument | None:
    """Return a constructor's argument as a parameter, or None if a SPEC cannot hold its type."""
    hint, help, steps = annotation
    value_type = hint if hint in (bool, int, float, str) else type(default)
    declare = partial(
        param,
        label=name.replace("_", " ").capitalize(),
        help=f"The plug-in's argument {name}." if help is None else help,
        is_prominent=is_prominent,
    )
    unset = "none" if default is None else ""

    if get_origin(hint) is Literal or (value_type is str and steps):
        options = (*(steps or get_args(hint)), default)
        spellings = {str(option).lower(): option for option in options}
        choices = {word: str(option) for word, option in spellings.items()}
        return Argument(name, declare(str(default).lower(), choices=choices), spellings)
    if name in _SEED_NAMES and (value_type is int or default is None):
        return Argument(name, seed_param(default=default or 0))
    if value_type in (int, float):
        limits = _INT_LIMITS if value_type is int else _FLOAT_LIMITS
        steps = tuple(sorted(steps)) or _steps_around(default, value_type)
        return Argument(name, declare(default, limits=limits, steps=steps, unset=unset))
    if value_type is bool:
        return Argument(name, declare(bool(default)))
    if value_type is str:
        return Argument(name, declare(default, parse=str, unset=unset))
    return None


def _steps_around(default: float | None, value_type: type) -> tuple[float, ...]:
    """Return values to tune over, from a quarter of a positive default to four times it."""
    if not default or default < 0:
        return ()
    steps = [default * factor for factor in _STEP_FACTORS]
    if default < 1:  # It may be a share, so its steps stay below 1 too.
        steps = [step for step in steps if step < 1]
    if value_type is int:
        steps = [max(1, round(step)) for step in steps]
    return tuple(sorted(set(steps)))
