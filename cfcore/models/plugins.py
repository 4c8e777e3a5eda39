"""Models from outside: a plain class with `fit` and `scores`, adapted to the contract of `base`."""

import gc
import importlib.util
import inspect
import re
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, make_dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from scipy import sparse

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import InputError
from cfcore.models.base import Model, ModelSettings, Queries, learned
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.plugin_params import Argument, arguments_of
from cfcore.models.registry import BUILT_IN, MODELS
from cfcore.params import Method
from cfcore.runtime.arrays import Floats, Rows

Class = TypeVar("Class", bound=type)


@contextmanager
def _blamed_on(name: str, file: str) -> Iterator[None]:
    """Turn whatever a plug-in raises into a message with the last of its own lines that ran."""
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == file
        ]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        place = f"{Path(file).name}, line {line}" if line else Path(file).name
        raise InputError(
            f"The plug-in {name} failed in {place}: {type(error).__name__}: {error}"
        ) from error


@dataclass(frozen=True, kw_only=True)
class _PluginSettings(ModelSettings):
    """Each plug-in gets a subclass, with a field for each of its arguments."""

    _class: ClassVar[type]
    _name: ClassVar[str]
    _arguments: ClassVar[dict[str, Argument]]
    _lock: ClassVar[threading.Lock]

    def fit(self, data: Dataset) -> Model:
        return _PluginModel(data, self)

    @contextmanager
    def _running(self, method: str) -> Iterator[None]:
        """One call at a time, since a plug-in need not be thread-safe."""
        with self._lock, _blamed_on(self._name, _code_of(self._class, method).co_filename):
            yield


def _code_of(plugin: type, method: str) -> types.CodeType:
    function = inspect.unwrap(getattr(plugin, method))
    return getattr(function, "__code__", _code_of.__code__)


def _copy(rows: Rows) -> "sparse.csr_array[Any]":
    return rows.to_scipy().copy()


@dataclass(frozen=True)
class _Fitted:
    instance: Any

    @property
    def nbytes(self) -> int:
        """All that the instance refers to, short of code."""
        seen, waiting, total = set(), [self.instance], 0
        while waiting:
            part = waiting.pop()
            if id(part) not in seen and not isinstance(
                part, type | types.ModuleType | types.FunctionType
            ):
                seen.add(id(part))
                total += part.nbytes if isinstance(part, np.ndarray) else sys.getsizeof(part)
                waiting += gc.get_referents(part)
        return total


@learned
def _fitted(data: Dataset, settings: _PluginSettings) -> _Fitted:
    ids = {"user_ids": data.users.ids, "item_ids": data.items.ids}
    with settings._running("fit"):
        given = {
            each.name: each.value(getattr(settings, name))
            for name, each in settings._arguments.items()
        }
        instance = settings._class(**given)
        wanted = inspect.signature(instance.fit).parameters
        instance.fit(
            _copy(data.by_user),
            **{name: each.to_numpy(copy=True) for name, each in ids.items() if name in wanted},
        )
    return _Fitted(instance)


class _PluginModel(Model):
    closeness_title = "Cosine between the plug-in's vectors"

    def __init__(self, data: Dataset, settings: _PluginSettings) -> None:
        super().__init__(data)
        self.settings, self.instance = settings, _fitted(data, settings).instance
        self.scores_visitors = hasattr(self.instance, "scores")
        self.is_personalized = getattr(self.instance, "personalized", True)
        if hasattr(self.instance, "similarities"):
            self.closeness_title = "The plug-in's similarity"

    def _ask(self, method: str, shape: tuple[int | None, ...], *arguments: object) -> Floats | None:
        """A method's answer as an array of our own, or None without that method. In `shape`, None is any length."""
        if not hasattr(self.instance, method):
            return None
        with self.settings._running(method):
            answer = getattr(self.instance, method)(*arguments)
            array: Floats = np.array(
                answer.toarray() if hasattr(answer, "toarray") else answer, np.float32, order="C"
            )
        fits = array.ndim == len(shape) and all(
            size in (None, real) for size, real in zip(shape, array.shape, strict=True)
        )
        if not fits or np.isnan(array).any():
            code = _code_of(self.settings._class, method)
            fault = (
                "NaN"
                if fits
                else f"the shape {array.shape}, where {shape} is needed".replace("None", "any")
            )
            place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}"
            raise InputError(
                f"The plug-in {self.settings._name} failed in {place}: {method} returned {fault}."
            )
        return np.nan_to_num(
            array, copy=False
        )  # Infinities become the largest numbers, which JSON can hold.

    def scores(self, queries: Queries) -> Floats:
        method, whom = (
            ("scores", _copy(queries.history))
            if self.scores_visitors
            else ("user_scores", queries.users.copy())
        )
        scores = self._ask(method, (len(queries), len(self.data.items)), whom)
        assert scores is not None
        return scores

    def explain(self, query: Queries, item: int) -> Explanation | None:
        history = query.history
        if (
            parts := self._ask("explain", (len(self.data.items),), _copy(history), int(item))
        ) is None:
            return None
        added = parts[history.columns].astype(float)
        explained = from_rated_items(
            r"\sum_j \text{part}_{ji}", self.data, history, np.ones(len(added)), added
        )
        rest = float(self.scores(query)[0, item]) - explained.score
        is_rounding = abs(rest) <= 1e-5 * np.abs(added).sum()
        return (
            explained
            if is_rounding
            else Explanation(explained.formula, {}, explained.votes, {"The rest": rest})
        )

    def vectors(self, kind: Kind) -> Floats | None:
        return self._ask(f"{kind}_vectors", (len(self.data.axis(kind)), None))

    def closeness(self, kind: Kind, position: int) -> tuple[Floats, Floats] | None:
        own = (
            self._ask("similarities", (len(self.data.items),), int(position))
            if kind == "item"
            else None
        )
        return (
            super().closeness(kind, position)
            if own is None
            else (own.astype(float), own.astype(float))
        )


@cache
def method_of(plugin: type, name: str = "") -> Method[ModelSettings]:
    """What a SPEC's name stands for. Without a `name`, that is the class's."""
    name = name or plugin.__name__
    if not hasattr(plugin, "fit") or not (
        hasattr(plugin, "scores") or hasattr(plugin, "user_scores")
    ):
        raise InputError(
            f"The plug-in {name} needs the method fit, and either scores or user_scores."
        )
    arguments = arguments_of(plugin)
    shared = {"_class": plugin, "_name": name, "_arguments": arguments, "_lock": threading.Lock()}
    predicts_ratings = bool(getattr(plugin, "predicts_ratings", False))
    settings = make_dataclass(
        plugin.__name__,
        [(key, Any, argument.declaration) for key, argument in arguments.items()],
        bases=(_PluginSettings,),
        namespace=shared | {"predicts_ratings": predicts_ratings},
        frozen=True,
        kw_only=True,
    )
    summary = inspect.cleandoc(plugin.__doc__ or "A plug-in.").partition("\n")[0]
    return Method(name, name, summary, settings, needs_ratings=predicts_ratings)


def register(name: str) -> Callable[[Class], Class]:
    """A class decorator that offers a plug-in under this name, wherever a SPEC is taken."""
    if (
        not isinstance(name, str)
        or not re.fullmatch(r"[A-Za-z][\w-]*", name)
        or MODELS.get(name.lower()) in BUILT_IN
    ):
        raise InputError(
            f"A plug-in cannot be called {name!r}. Give one word that no built-in model has."
        )

    def add(plugin: Class) -> Class:
        MODELS[name.lower()] = method_of(plugin, name.lower())
        return plugin

    return add


def load_plugins(file: str | Path) -> None:
    """Run a Python file, once, for the models that it registers."""
    _load(Path(file).expanduser().resolve())


@cache
def _load(path: Path) -> None:
    spec = importlib.util.spec_from_file_location(f"cfcore_plugin_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no Python file {path.name} to load as a plug-in.")
    before, module = dict(MODELS), importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    sys.path.append(str(path.parent))  # It may import the files beside it, as a script can.
    with _blamed_on(path.stem, str(path)):
        spec.loader.exec_module(module)
    if before == MODELS:
        raise InputError(
            f'{path.name} registers no model. Put @api.register("name") above its class.'
        )
