"""One cache for the whole process, bounded in bytes, in which each result is computed once."""

import hashlib
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from inspect import unwrap
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from cfcore.runtime.machine import GIGABYTE, memory_limit
from cfcore.runtime.progress import Progress, current_progress, wait_for
from cfcore.runtime.threads import serial_blas

P = ParamSpec("P")
T = TypeVar("T")

_ENTRY_OVERHEAD = 1000  # The key and the bookkeeping, so that tiny results are bounded too.
_LEAST_SECONDS = (
    0.1  # Quicker results count as equally cheap, so that their size and their use decide.
)

# The cache may always hold this much, which is hundreds of ordinary fits on the bundled data.
_LEAST_BOUND = GIGABYTE
# The splits and fits of one line-up can take some tens of times the bytes of their data.
_BYTES_PER_DATA_BYTE = 40
# One model is often needed in three fits: on all data, on training data and for validation. The
# half is room for the smaller results around them.
_FITS_PER_MODEL = 3.5
# A result counts as in use for this long, so that a large fit outlasts a lunch break.
_IN_USE_SECONDS = 3600.0


def size_of(value: Any) -> int:
    """About how many bytes a result keeps alive. An object that is no plain container must state its `nbytes`."""
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage(deep=True).sum())
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, tuple | list | set):
        return sum(map(size_of, value))
    if is_dataclass(value):
        return sum(size_of(getattr(value, each.name)) for each in fields(value))
    if value is None or isinstance(value, int | float | str | bytes):
        return sys.getsizeof(value)
    raise TypeError(f"A {type(value).__name__} cannot be cached: give it an `nbytes`.")


def key_of(value: Any) -> Hashable:
    """What stands for a value in a cache key: its own `cache_key`, or else the keys of its parts."""
    if isinstance(value, type | str | int | float):
        return value
    if hasattr(value, "cache_key"):
        return cast(Hashable, value.cache_key)
    if isinstance(value, np.ndarray):
        return (
            value.dtype.str,
            value.shape,
            hashlib.sha256(np.ascontiguousarray(value).data).digest(),
        )
    if isinstance(value, dict):
        return key_of(list(value.items()))
    if isinstance(value, tuple | list):
        return tuple(map(key_of, value))
    if is_dataclass(value) and value.__class__.__eq__ is not object.__eq__:
        return cast(Hashable, type(value)), *(
            key_of(getattr(value, each.name)) for each in fields(value) if each.compare
        )
    return cast(Hashable, value)


def _data_bytes(inputs: Iterable[object]) -> int:
    """Return the size of the largest data set among `inputs`, or 0 if there is none.

    A data set is whatever states both its `cache_key` and its `nbytes`.
    """
    keyed = (each for each in inputs if hasattr(each, "cache_key"))
    return max((int(getattr(each, "nbytes", 0)) for each in keyed), default=0)


@dataclass
class _Entry:
    result: Any
    size: int
    worth: float  # The seconds that it took to compute, for each byte.
    demand: int  # The bound that suits this result and its data.
    priority: float = 0.0


class Cache:
    """Holds results up to `bound` bytes, and beside those the latest one that exceeds `capacity`.

    The bound follows the data and the results that are in use, and never exceeds the capacity.

    What goes first follows GreedyDual-Size (Cao and Irani 1997): a result's priority is its worth on top of the
    priority of the last one dropped before its latest use. So small, costly and recently used results stay.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._floor = 0.0
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, _Entry] = (
            OrderedDict()
        )  # The least recently used come first.
        self._running: dict[Hashable, tuple[threading.Event, Progress]] = {}
        # When each demand above the least bound was last made.
        self._demands: dict[int, float] = {}

    @property
    def bound(self) -> int:
        """Return the bytes that the cache may hold at present."""
        with self._lock:
            return self._bound()

    def get(self, key: Hashable, compute: Callable[[], T], inputs: Iterable[object] = ()) -> T:
        """Return the result for `key`, which `compute` makes from `inputs` if it is not here.

        Whoever asks while it is computed waits, and takes over if that fails.
        """
        while True:
            with self._lock:
                if key in self._entries:
                    return cast(T, self._use(key).result)
                if key not in self._running:
                    self._running[key] = threading.Event(), current_progress()
                    break
                ended, progress = self._running[key]
            wait_for(ended, progress)
        try:
            start = time.monotonic()
            with serial_blas:
                result = compute()
            self._store(key, result, time.monotonic() - start, _data_bytes(inputs))
            return result
        finally:
            with self._lock:
                self._running.pop(key)[0].set()

    def peek(self, key: Hashable) -> Any:
        """The result for `key` if it is here, and else None."""
        with self._lock:
            return self._use(key).result if key in self._entries else None

    def drop(self, size: float) -> None:
        """Let go of at least `size` bytes."""
        with self._lock:
            self._drop(size, list(self._entries))

    def clear(self) -> None:
        self.drop(self.size)

    def _use(self, key: Hashable) -> _Entry:
        entry = self._entries[key]
        entry.priority = self._floor + entry.worth
        self._entries.move_to_end(key)
        self._note_demand(entry.demand)
        return entry

    def _note_demand(self, demand: int) -> None:
        if demand > _LEAST_BOUND:
            self._demands[demand] = time.monotonic()

    def _bound(self) -> int:
        for demand, made_at in list(self._demands.items()):
            if time.monotonic() - made_at > _IN_USE_SECONDS:
                del self._demands[demand]
        return min(self.capacity, max(self._demands, default=_LEAST_BOUND))

    def _store(self, key: Hashable, result: object, seconds: float, data_bytes: int) -> None:
        for part in result if isinstance(result, tuple) else [result]:
            if isinstance(part, np.ndarray):
                part.setflags(write=False)
        size = size_of(result) + _ENTRY_OVERHEAD
        worth = max(seconds, _LEAST_SECONDS) / size
        demand = max(_BYTES_PER_DATA_BYTE * data_bytes, int(_FITS_PER_MODEL * size))
        with self._lock:
            self._note_demand(demand)
            if self.size + size > self._bound():
                self._make_room(size)
            self._entries[key] = _Entry(result, size, worth, demand)
            self.size += size
            self._use(key)

    def _make_room(self, size: int) -> None:
        oversized = [key for key, entry in self._entries.items() if entry.size > self.capacity]
        if size > self.capacity:
            self.size -= sum(self._entries.pop(key).size for key in oversized)
        else:
            ordinary = [key for key, entry in self._entries.items() if entry.size <= self.capacity]
            held = sum(self._entries[key].size for key in ordinary)
            self._drop(held + size - self._bound(), ordinary)

    def _drop(self, size: float, keys: list[Hashable]) -> None:
        goal = self.size - size
        for key in sorted(keys, key=lambda key: self._entries[key].priority) if size > 0 else []:
            entry = self._entries.pop(key)
            self._floor, self.size = max(self._floor, entry.priority), self.size - entry.size
            if self.size <= goal:
                return


CACHE = Cache(memory_limit() // 3)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Share a pure function's results between all callers with equal arguments."""

    @wraps(function)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        key = key_of((function, args, kwargs))
        return CACHE.get(key, lambda: function(*args, **kwargs), (*args, *kwargs.values()))

    return lookup


def if_known(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
    """What a `cached` function returns, if that takes no computing."""
    return cast(T | None, CACHE.peek(key_of((unwrap(function), args, kwargs))))
