"""Offering models from outside: registering a plug-in's class, and loading a file of them."""

import importlib.util
import inspect
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import make_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from cfcore.errors import InputError
from cfcore.models.base import ModelSettings
from cfcore.models.penalty import PENALTY, RankerSettings, penalty_param
from cfcore.models.plugin_model import PluginSettings, blamed_on_plugin
from cfcore.models.plugin_params import arguments_of
from cfcore.models.registry import BUILT_IN, MODELS
from cfcore.params import Method

Class = TypeVar("Class", bound=type)


@cache
def method_of(plugin: type, name: str = "") -> Method[ModelSettings]:
    """Return a plug-in's class as an entry for the registry, called `name` or as the class is."""
    name = name or plugin.__name__
    can_score = hasattr(plugin, "scores") or hasattr(plugin, "user_scores")
    if not hasattr(plugin, "fit") or not can_score:
        raise InputError(
            f"The plug-in {name} needs the method fit, and either scores or user_scores."
        )
    predicts_ratings = bool(getattr(plugin, "predicts_ratings", False))
    settings = _settings_class(plugin, name, predicts_ratings)
    summary = inspect.cleandoc(plugin.__doc__ or "A plug-in.").partition("\n")[0]
    return Method(name, name, summary, settings, needs_ratings=predicts_ratings)


def _settings_class(plugin: type, name: str, predicts_ratings: bool) -> type[ModelSettings]:
    """Make a plug-in's settings class, with a parameter for each argument of its constructor.

    It gets the popularity penalty too, unless it predicts ratings or has an argument of that name.
    """
    arguments = arguments_of(plugin)
    fields = [(key, Any, argument.declaration) for key, argument in arguments.items()]
    bases: list[type] = [PluginSettings]
    if not predicts_ratings and PENALTY not in arguments:
        fields.append((PENALTY, Any, penalty_param(is_extra=True)))
        bases.append(RankerSettings)
    class_attributes = {
        "_class": plugin,
        "_name": name,
        "_arguments": arguments,
        "_lock": threading.Lock(),
        "predicts_ratings": predicts_ratings,
    }
    return make_dataclass(
        plugin.__name__,
        fields,
        bases=tuple(bases),
        namespace=class_attributes,
        frozen=True,
        kw_only=True,
    )


def register(name: str) -> Callable[[Class], Class]:
    """Return a class decorator that offers a plug-in under this name, wherever a SPEC is taken."""
    is_one_word = isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name)
    if not is_one_word or MODELS.get(name.lower()) in BUILT_IN:
        raise InputError(
            f"A plug-in cannot be called {name!r}. Give one word that no built-in model has."
        )

    def add_to_registry(plugin: Class) -> Class:
        MODELS[name.lower()] = method_of(plugin, name.lower())
        return plugin

    return add_to_registry


def load_plugins(file: Path) -> None:
    """Run a Python file for the models that it registers, unless it has been run already."""
    _run_once(file.resolve())


@cache
def _run_once(path: Path) -> None:
    """Import the Python file at an absolute path, and refuse it if it registers no model."""
    spec = importlib.util.spec_from_file_location(f"cfcore_plugin_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no Python file {path.name} to load as a plug-in.")
    models_before = dict(MODELS)
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    sys.path.append(str(path.parent))  # It may import the files beside it, as a script can.
    with blamed_on_plugin(path.stem, str(path)):
        spec.loader.exec_module(module)
    if models_before == MODELS:
        raise InputError(
            f'{path.name} registers no model. Put @api.register("name") above its class.'
        )
