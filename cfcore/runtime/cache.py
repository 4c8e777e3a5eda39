"""One cache for the whole process, bounded in bytes, in which each result is computed once."""

import hashlib
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from cfcore.runtime.memory import GIGABYTE, memory_limit
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import serial_blas

P = ParamSpec("P")
T = TypeVar("T")

_ENTRY_OVERHEAD = 1000  # The key and the bookkeeping, so that tiny results are bounded too.


def size_of(value: Any) -> int:
    """About how many bytes a result keeps alive. An object that is no plain container must state its `nbytes`."""
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage(deep=True).sum())
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    if is_dataclass(value):
        return sum(size_of(getattr(value, each.name)) for each in fields(value))
    if value is None or isinstance(value, int | float | str | bytes):
        return sys.getsizeof(value)
    raise TypeError(f"A {type(value).__name__} cannot be cached: give it an `nbytes`.")


def key_of(value: Any) -> Hashable:
    """What stands for a value in a cache key: its own `cache_key`, or else the keys of its parts."""
    if isinstance(value, type):
        return value
    if hasattr(value, "cache_key"):
        return cast(Hashable, value.cache_key)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, dict):
        return key_of(list(value.items()))
    if isinstance(value, tuple | list):
        return tuple(map(key_of, value))
    if is_dataclass(value) and value.__class__.__eq__ is not object.__eq__:
        return cast(Hashable, type(value)), *(
            key_of(getattr(value, each.name)) for each in fields(value) if each.compare
        )
    return cast(Hashable, value)


class Cache:
    """Drops the least recently used results once they exceed `capacity` bytes, but never the newest."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._lock = threading.Lock()
        self._results: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._running: dict[Hashable, threading.Event] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result for `key`. Whoever asks while it is computed waits, and takes over if that fails."""
        while True:
            with self._lock:
                if key in self._results:
                    self._results.move_to_end(key)
                    return cast(T, self._results[key][0])
                running = self._running.get(key)
                if running is None:
                    self._running[key] = threading.Event()
                    break
            running.wait(0.1)
            checkpoint()
        try:
            with serial_blas:
                result = compute()
            self._store(key, result)
            return result
        finally:
            with self._lock:
                self._running.pop(key).set()

    def clear(self) -> None:
        with self._lock:
            self._results.clear()
            self.size = 0

    def _store(self, key: Hashable, result: object) -> None:
        for part in result if isinstance(result, tuple) else [result]:
            if isinstance(part, np.ndarray):
                part.setflags(write=False)
        size = size_of(result) + _ENTRY_OVERHEAD
        with self._lock:
            self._results[key] = result, size
            self.size += size
            while self.size > self.capacity and len(self._results) > 1:
                self.size -= self._results.popitem(last=False)[1][1]


CACHE = Cache(min(int(1.5 * GIGABYTE), memory_limit() // 3))


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Share a pure function's results between all callers with equal arguments."""

    @wraps(function)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        return CACHE.get(key_of((function, args, kwargs)), lambda: function(*args, **kwargs))

    return lookup
