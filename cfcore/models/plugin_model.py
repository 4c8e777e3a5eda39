"""The adapter from a plug-in, a plain class with `fit` and `scores`, to the contract of `base`."""

import gc
import inspect
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import InputError, UnsupportedError
from cfcore.models.base import Model, ModelSettings, Weights, learned
from cfcore.models.capabilities import Capabilities
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.neighbors import Closeness, ClosenessModel, VectorModel
from cfcore.models.plugin_params import Argument
from cfcore.models.queries import Queries, Subject
from cfcore.runtime.arrays import Floats, Ints, Rows

# Nothing is known about a plug-in's fit, so it is taken to be about as slow as that of iALS.
_FIT_NANOSECONDS_PER_RATING = 2000
_ROUNDING = 1e-5  # Parts that miss their score by less than this share of their size add up to it.

Shape = tuple[int | None, ...]  # The lengths of an array's axes, where None is any length.


@contextmanager
def blamed_on_plugin(name: str, file: str) -> Iterator[None]:
    """Turn whatever a plug-in raises into an `InputError` that names its last line that ran."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own_lines = [frame.lineno for frame in frames if frame.filename == file]
        # A syntax error has no frame in the file, but knows its line.
        line = own_lines[-1] if own_lines else getattr(error, "lineno", None)
        raise _failure(name, file, line, f"{type(error).__name__}: {error}") from error


def _failure(name: str, file: str, line: int | None, fault: str) -> InputError:
    """Return the error that tells a plug-in's author what went wrong, and where."""
    place = Path(file).name
    if line:
        place += f", line {line}"
    return InputError(f"The plug-in {name} failed in {place}: {fault}")


@dataclass(frozen=True, kw_only=True)
class PluginSettings(ModelSettings):
    """The settings of a plug-in. Each gets a subclass, with a field for each of its arguments.

    The names below start with an underscore, which keeps them apart from those arguments.

    Attributes:
        _class: The plug-in's own class.
        _name: What messages call it.
        _arguments: The arguments of its constructor, by their names in a SPEC.
        _lock: Held during each call, since a plug-in need not be thread-safe.
    """

    _class: ClassVar[type]
    _name: ClassVar[str]
    _arguments: ClassVar[dict[str, Argument]]
    _lock: ClassVar[threading.Lock]

    @property
    def capabilities(self) -> Capabilities:
        """What the plug-in can do, going by the optional methods that its class defines."""
        kinds: tuple[Kind, ...] = ("user", "item")
        vectors = tuple(kind for kind in kinds if self._defines(f"{kind}_vectors"))
        neighbors = vectors
        if self._defines("similarities") and "item" not in neighbors:
            neighbors = (*neighbors, "item")
        return Capabilities(
            explanations=self._defines("explain"),
            neighbors=neighbors,
            vectors=vectors,
            visitors=self._defines("scores"),
        )

    def fit_seconds(self, data: Dataset) -> float:
        """Return a guess at how long the fit takes, from the number of ratings alone."""
        return seconds_on_all_cores(_FIT_NANOSECONDS_PER_RATING * len(data))

    def fit(self, data: Dataset) -> Model:
        """Fit an instance of the plug-in, unless the cache has one, and return it as a `Model`."""
        return _PluginModel(data, self)

    def _defines(self, method: str) -> bool:
        """Return whether the plug-in's class has a method of this name."""
        return hasattr(self._class, method)

    def _takes(self, method: str, argument: str) -> bool:
        """Return whether one of the plug-in's methods names an argument after its first."""
        if not self._defines(method):
            return False
        names = list(inspect.signature(getattr(self._class, method)).parameters)
        return argument in names[2:]  # The first name is `self`.

    def _code_of(self, method: str) -> types.CodeType:
        """Return the code of one of the plug-in's methods, which knows its file and its line."""
        function = inspect.unwrap(getattr(self._class, method))
        # A compiled method has no code object, so one of this module stands in.
        return getattr(function, "__code__", _failure.__code__)

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        """Guard a call of a plug-in's method: let one run at a time, and blame errors on it."""
        with self._lock, blamed_on_plugin(self._name, self._code_of(method).co_filename):
            yield


def _scipy_copy(rows: Rows) -> "sparse.csr_array[Any]":
    """Return rows as a SciPy array that a plug-in is free to change."""
    return rows.to_scipy().copy()


@dataclass(frozen=True)
class _FittedPlugin:
    """A fitted instance of a plug-in, with the size that the cache needs to know."""

    instance: Any

    @property
    def nbytes(self) -> int:
        """The bytes of all that the instance refers to, except classes, modules and functions."""
        seen = set()
        waiting = [self.instance]
        total = 0
        while waiting:
            part = waiting.pop()
            if id(part) in seen or isinstance(part, type | types.ModuleType | types.FunctionType):
                continue
            seen.add(id(part))
            total += part.nbytes if isinstance(part, np.ndarray) else sys.getsizeof(part)
            waiting += gc.get_referents(part)
        return total


def _events_frame(data: Dataset) -> pd.DataFrame:
    """Return the events in time order: the positions `user` and `item`, `time` and `rating`.

    A time is in seconds since 1970, or a position. Unknown ones are NaN, and come first.
    """
    events = data.events
    columns = {
        "user": events.by_user.row_indices.astype(np.int64),
        "item": events.by_user.columns.astype(np.int64),
        "time": np.full(len(events), np.nan) if events.times is None else events.times,
        "rating": events.by_user.values,
    }
    frame = pd.DataFrame(columns)
    return frame.sort_values("time", na_position="first", kind="stable", ignore_index=True)


def _items_frame(data: Dataset) -> pd.DataFrame:
    """Return a row for each item's position, with its `title`, its `genres` and its details."""
    description = data.items.description.reset_index(drop=True)
    return description[["title", "genres", *data.items.details]].copy()


# What a plug-in's `fit` gets beside the ratings, if it has an argument of that name.
_FIT_EXTRAS: dict[str, Callable[[Dataset], object]] = {
    "user_ids": lambda data: data.users.ids.to_numpy(copy=True),
    "item_ids": lambda data: data.items.ids.to_numpy(copy=True),
    "events": _events_frame,
    "items": _items_frame,
}


@learned
def _fit_plugin(data: Dataset, settings: PluginSettings) -> _FittedPlugin:
    """Create a plug-in's instance, and fit it on copies of the ratings and of all it names."""
    values = {
        argument.name: argument.value(getattr(settings, name))
        for name, argument in settings._arguments.items()
    }
    extras = {
        name: make(data) for name, make in _FIT_EXTRAS.items() if settings._takes("fit", name)
    }
    with settings._calling("fit"):
        instance = settings._class(**values)
        instance.fit(_scipy_copy(data.by_user), **extras)
    return _FittedPlugin(instance)


def _fault_in(array: Floats, shape: Shape) -> str | None:
    """Return in a few words what is wrong with a plug-in's answer, or None if it can be used."""
    has_shape = array.ndim == len(shape) and all(
        wanted in (None, actual) for wanted, actual in zip(shape, array.shape, strict=True)
    )
    if not has_shape:
        return f"the shape {array.shape}, where {shape} is needed".replace("None", "any")
    return "NaN" if np.isnan(array).any() else None


class _PluginModel(VectorModel):
    """A fitted plug-in. It passes copies to the plug-in's methods, and checks their answers."""

    def __init__(self, data: Dataset, settings: PluginSettings) -> None:
        super().__init__(data)
        self.settings = settings
        self.instance = _fit_plugin(data, settings).instance
        self.is_personalized = getattr(self.instance, "personalized", True)
        if settings._defines("similarities"):
            self.weight_title = "The plug-in's similarity"
        else:
            self.weight_title = "Cosine between the plug-in's vectors"

    def _call(self, method: str, shape: Shape, *arguments: object, **extras: object) -> Floats:
        """Call one of the plug-in's methods, and return its answer as a new float32 array.

        An answer that has NaN, or that does not have this shape, is refused.
        """
        settings = self.settings
        if not settings._defines(method):
            raise UnsupportedError(f"The plug-in {settings._name} has no method {method}.")
        with settings._calling(method):
            answer = getattr(self.instance, method)(*arguments, **extras)
            if hasattr(answer, "toarray"):
                answer = answer.toarray()
            array: Floats = np.array(answer, np.float32, order="C")
        if fault := _fault_in(array, shape):
            code = settings._code_of(method)
            problem = f"{method} returned {fault}."
            raise _failure(settings._name, code.co_filename, code.co_firstlineno, problem)
        # Infinities become the largest numbers, which JSON can hold.
        return np.nan_to_num(array, copy=False)

    def _extras(self, method: str, queries: Queries) -> dict[str, Ints]:
        """Return the `ages` of the histories' entries by name, if a method asks for them."""
        return {"ages": queries.ages.copy()} if self.settings._takes(method, "ages") else {}

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items from the plug-in's `scores`, or else from its `user_scores`."""
        shape = (len(queries), len(self.data.items))
        if self.settings._defines("scores") or queries.users is None:
            history = _scipy_copy(queries.history)
            return self._call("scores", shape, history, **self._extras("scores", queries))
        return self._call("user_scores", shape, queries.users.copy())

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return what the plug-in says that each rated item adds, and a term for any rest."""
        history = query.history
        shape = (len(self.data.items),)
        extras = self._extras("explain", query)
        parts = self._call("explain", shape, _scipy_copy(history), int(item), **extras)
        rated_parts = parts[history.columns].astype(float)
        formula = r"\sum_j \text{part}_{ji}"
        inputs = np.ones(len(rated_parts))
        explanation = from_rated_items(formula, self.data, history, inputs, rated_parts)
        rest = float(self.scores(query)[0, item]) - explanation.score
        if abs(rest) <= _ROUNDING * np.abs(rated_parts).sum():
            return explanation
        return replace(explanation, start={}, end={"The rest": rest}, fallback=None)

    def vectors(self, kind: Kind) -> Floats:
        """Return the plug-in's `user_vectors` or its `item_vectors`."""
        return self._call(f"{kind}_vectors", (len(self.data.axis(kind)), None))

    def _has_similarities(self, kind: Kind) -> bool:
        """Return whether the plug-in itself says how similar its users, or its items, are."""
        return kind == "item" and self.settings._defines("similarities")

    def neighbor_weights(self, kind: Kind, positions: Ints) -> Weights:
        """Return the plug-in's `similarities` to some items, or else the cosines of its vectors."""
        if not self._has_similarities(kind):
            return super().neighbor_weights(kind, positions)
        shape = (len(self.data.items),)
        return np.array([self._call("similarities", shape, item) for item in positions.tolist()])

    def closeness(self, kind: Kind, subject: Subject) -> Closeness:
        """Return the plug-in's `similarities` to an item, or else the cosines of its vectors."""
        if self._has_similarities(kind):
            return ClosenessModel.closeness(self, kind, subject)
        return super().closeness(kind, subject)
