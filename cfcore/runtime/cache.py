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
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from cfcore.runtime.machine import GIGABYTE, memory_limit
from cfcore.runtime.progress import Progress, current_progress, wait_for
from cfcore.runtime.threads import serial_blas

P = ParamSpec("P")
T = TypeVar("T")

# Each entry counts this many bytes for its key and bookkeeping, so tiny results are bounded too.
_ENTRY_OVERHEAD = 1000
# Quicker results count as equally cheap, so that their size and their use decide.
_LEAST_SECONDS = 0.1
# The cache never holds more than a third of the memory limit, which leaves the rest for work.
_CAPACITY = memory_limit() // 3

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
    """Return about how many bytes a result keeps alive.

    An object that is neither a plain value nor a container must state its `nbytes`.
    """
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage(deep=True).sum())
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, tuple | list | set):
        return sum(map(size_of, value))
    if is_dataclass(value):
        return sum(size_of(getattr(value, field.name)) for field in fields(value))
    if value is None or isinstance(value, int | float | str | bytes):
        return sys.getsizeof(value)
    raise TypeError(f"A {type(value).__name__} cannot be cached: give it an `nbytes`.")


def key_of(value: Any) -> Hashable:
    """Return a hashable stand-in for a value, to use in a cache key.

    That is the value's own `cache_key` if it has one. An array stands for its contents, and a
    container or a dataclass for the keys of its parts. Anything else is its own key.
    """
    if isinstance(value, type | str | int | float):
        return value
    if hasattr(value, "cache_key"):
        return cast(Hashable, value.cache_key)
    if isinstance(value, np.ndarray):
        contents = np.packbits(value) if value.dtype == bool else np.ascontiguousarray(value)
        digest = hashlib.sha256(contents.data).digest()
        return value.dtype.str, value.shape, digest
    if isinstance(value, dict):
        return key_of(list(value.items()))
    if isinstance(value, tuple | list):
        return tuple(map(key_of, value))
    # A dataclass with eq=False is compared by identity, and so is its own key.
    if is_dataclass(value) and value.__class__.__eq__ is not object.__eq__:
        parts = [getattr(value, field.name) for field in fields(value) if field.compare]
        return cast(Hashable, type(value)), *map(key_of, parts)
    return cast(Hashable, value)


def _data_bytes(inputs: Iterable[object]) -> int:
    """Return the size of the largest data set among `inputs`, or 0 if there is none.

    A data set is whatever states both its `cache_key` and its `nbytes`.
    """
    keyed = (value for value in inputs if hasattr(value, "cache_key"))
    return max((int(getattr(value, "nbytes", 0)) for value in keyed), default=0)


@dataclass
class _Entry:
    """A result in the cache, with what decides how long it stays.

    Attributes:
        result: The value that was computed.
        size: The bytes that it keeps alive.
        worth: The seconds that it took to compute, for each byte.
        wanted_bound: The bound on the cache, in bytes, that suits this result and its data.
        priority: Entries with a lower priority are dropped first.
    """

    result: Any
    size: int
    worth: float
    wanted_bound: int
    priority: float = 0.0


class _Computation(NamedTuple):
    """A result that some thread is computing.

    Attributes:
        ended: An event that is set once the work has succeeded or failed.
        progress: The progress of the work, for other threads that wait for it.
    """

    ended: threading.Event
    progress: Progress


class Cache:
    """A thread-safe store of computed results, which is bounded in bytes.

    It holds results up to `bound` bytes, and beside those the latest one that exceeds `capacity`.
    The bound follows the data and the results that are in use.

    Eviction follows GreedyDual-Size (Cao and Irani 1997): a result's priority is its worth on top
    of the priority of the last one dropped before its latest use. So small, costly and recently
    used results stay.

    Attributes:
        capacity: The most bytes that the bound may grow to.
        size: The bytes that the cache holds at present.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        # The highest priority that a dropped entry has had.
        self._floor = 0.0
        self._lock = threading.Lock()
        # The least recently used come first.
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._running: dict[Hashable, _Computation] = {}
        # This maps each wanted cache size above the least bound to when it was last wanted.
        self._wanted_bounds: dict[int, float] = {}

    @property
    def bound(self) -> int:
        """The bytes that the cache may hold at present."""
        with self._lock:
            return self._bound()

    def get(self, key: Hashable, compute: Callable[[], T], inputs: Iterable[object] = ()) -> T:
        """Return the result for `key`, and first call `compute` to make it if it is not cached.

        A thread that asks while another computes it waits, and takes over if the other fails.
        `inputs` are what the result is made from: a large data set among them raises the bound.
        """
        while True:
            with self._lock:
                if key in self._entries:
                    return cast(T, self._use(key).result)
                if key not in self._running:
                    self._running[key] = _Computation(threading.Event(), current_progress())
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
                self._running.pop(key).ended.set()

    def peek(self, key: Hashable) -> Any:
        """Return the result for `key` if it is cached, and otherwise None. This counts as a use."""
        with self._lock:
            return self._use(key).result if key in self._entries else None

    def drop(self, size: float) -> None:
        """Drop the results of lowest priority, until `size` bytes are freed or none is left."""
        with self._lock:
            self._drop(size, list(self._entries))

    def clear(self) -> None:
        """Drop all results."""
        self.drop(self.size)

    def _use(self, key: Hashable) -> _Entry:
        """Return an entry, and mark it as just used so that it stays longer.

        The caller holds the lock.
        """
        entry = self._entries[key]
        entry.priority = self._floor + entry.worth
        self._entries.move_to_end(key)
        self._note_wanted_bound(entry.wanted_bound)
        return entry

    def _note_wanted_bound(self, wanted_bound: int) -> None:
        """Record that a result in use calls for a cache of `wanted_bound` bytes, if large."""
        if wanted_bound > _LEAST_BOUND:
            self._wanted_bounds[wanted_bound] = time.monotonic()

    def _bound(self) -> int:
        """Return the bytes that the cache may hold: the largest wanted size, up to the capacity.

        Sizes that no result has called for lately are forgotten. The caller holds the lock.
        """
        for wanted_bound, made_at in list(self._wanted_bounds.items()):
            if time.monotonic() - made_at > _IN_USE_SECONDS:
                del self._wanted_bounds[wanted_bound]
        return min(self.capacity, max(self._wanted_bounds, default=_LEAST_BOUND))

    def _store(self, key: Hashable, result: object, seconds: float, data_bytes: int) -> None:
        """Add a result, and drop others if the cache would grow beyond its bound.

        Arrays are made read-only, since all callers share them. `seconds` is how long the result
        took to compute, and `data_bytes` is the size of the data set that it came from.
        """
        parts = result if isinstance(result, tuple) else (result,)
        for part in parts:
            if isinstance(part, np.ndarray):
                part.setflags(write=False)
        size = size_of(result) + _ENTRY_OVERHEAD
        worth = max(seconds, _LEAST_SECONDS) / size
        wanted_bound = max(_BYTES_PER_DATA_BYTE * data_bytes, int(_FITS_PER_MODEL * size))
        with self._lock:
            self._note_wanted_bound(wanted_bound)
            if self.size + size > self._bound():
                self._make_room(size)
            self._entries[key] = _Entry(result, size, worth, wanted_bound)
            self.size += size
            self._use(key)

    def _make_room(self, size: int) -> None:
        """Drop entries so that a new result of `size` bytes fits. The caller holds the lock.

        One result that exceeds the whole capacity may stay beside the ordinary ones. So such a
        result replaces only the last of its kind, and an ordinary one only ordinary ones.
        """
        if size > self.capacity:
            oversized = [key for key, entry in self._entries.items() if entry.size > self.capacity]
            for key in oversized:
                self.size -= self._entries.pop(key).size
        else:
            ordinary = [key for key, entry in self._entries.items() if entry.size <= self.capacity]
            ordinary_bytes = sum(self._entries[key].size for key in ordinary)
            self._drop(ordinary_bytes + size - self._bound(), ordinary)

    def _drop(self, size: float, keys: list[Hashable]) -> None:
        """Drop entries among `keys`, lowest priority first, until `size` bytes are freed.

        The caller holds the lock.
        """
        if size <= 0:
            return
        target_size = self.size - size
        for key in sorted(keys, key=lambda key: self._entries[key].priority):
            entry = self._entries.pop(key)
            self._floor = max(self._floor, entry.priority)
            self.size -= entry.size
            if self.size <= target_size:
                return


CACHE = Cache(_CAPACITY)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Make a pure function share its results between all callers with equal arguments."""

    @wraps(function)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        """Return the function's cached result for these arguments, computing it if need be."""
        key = key_of((function, args, kwargs))
        return CACHE.get(key, lambda: function(*args, **kwargs), (*args, *kwargs.values()))

    return lookup


def if_cached(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
    """Return what a `cached` function has cached for these arguments, or None. Nothing is run."""
    return cast(T | None, CACHE.peek(key_of((unwrap(function), args, kwargs))))
