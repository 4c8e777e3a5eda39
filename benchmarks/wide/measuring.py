"""Timing the features, and measuring the memory that each takes."""

import gc
import math
import os
import tempfile
import time
from collections.abc import Iterator, Sequence, Sized
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.common import peak_gigabytes
from benchmarks.wide.features import Feature, Work, features
from benchmarks.wide.inputs import Input
from cfcore.runtime.cache import CACHE
from cfcore.runtime.machine import GIGABYTE
from cfcore.runtime.memory import release_freed

_MOST_RUNS = 5
_SECONDS_FOR_RUNS = 2.0  # No further run of a feature starts after this long.
# Random splits differ a little in size, and CF Lab lists no neighbor with a weight of 0.
_LENGTH_TOLERANCE = 0.02


class Run(NamedTuple):
    """What one piece of work took.

    Attributes:
        seconds: The time on the clock.
        gigabytes: How far the process's peak of memory rose above what it held before.
        length: The length of the result, if it has one.
    """

    seconds: float
    gigabytes: float
    length: int | None = None


class Measured(NamedTuple):
    """The medians of one feature on one input.

    Attributes:
        run: CF Lab's time and memory.
        obvious_seconds: The time of the obvious way, if there is one.
        is_quadratic: Whether the work grows with the square of the input by its nature.
    """

    run: Run
    obvious_seconds: float | None = None
    is_quadratic: bool = False


def reset_peak(pid: int) -> float:
    """Let a process's peak of memory start anew, and return what it holds now, in GB."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # See proc(5).
    return psutil.Process(pid).memory_info().rss / GIGABYTE


def _run(work: Work) -> Run:
    """Do some work once, and return what it took."""
    gc.collect()
    release_freed()
    held_before = reset_peak(os.getpid())
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    length = len(result) if isinstance(result, Sized) else None
    return Run(seconds, peak_gigabytes(os.getpid()) - held_before, length)


def _run_afresh(feature: Feature) -> Run:
    """Empty the cache, prepare a feature, and return what its work then takes."""
    CACHE.clear()
    if feature.prepare:
        feature.prepare()
    return _run(feature.work)


def _measure(feature: Feature) -> Measured:
    """Run a feature in turns with the obvious way, and return the medians."""
    runs: list[Run] = []
    obvious_times = []
    deadline = time.perf_counter() + _SECONDS_FOR_RUNS
    while len(runs) < _MOST_RUNS and time.perf_counter() < deadline:
        runs.append(_run_afresh(feature))
        if feature.obvious_way:
            obvious_run = _run(feature.obvious_way)
            _check_lengths(feature.title, runs[-1].length, obvious_run.length)
            obvious_times.append(obvious_run.seconds)
    run = Run(median(run.seconds for run in runs), median(run.gigabytes for run in runs))
    return Measured(run, median(obvious_times) if obvious_times else None, feature.is_quadratic)


def _check_lengths(title: str, own: int | None, obvious: int | None) -> None:
    """Refuse to compare two ways whose results differ in their number of rows."""
    if own and obvious and not math.isclose(own, obvious, rel_tol=_LENGTH_TOLERANCE):
        raise RuntimeError(f"{title} gives {own:,} rows, and the obvious way {obvious:,}.")


def measure_features(
    small_folder: Path, large_folder: Path, wanted_words: Sequence[str]
) -> Iterator[tuple[str, Measured, Measured]]:
    """Yield each feature's title, and what it takes on the small and on the large input.

    If there are `wanted_words`, only the features whose title has one of them are run.
    """
    with tempfile.TemporaryDirectory() as small_out, tempfile.TemporaryDirectory() as large_out:
        small = Input(small_folder, Path(small_out)).prepared()
        large = Input(large_folder, Path(large_out)).prepared()
        for on_small, on_large in zip(features(small), features(large), strict=True):
            title = on_small.title
            if wanted_words and not any(word in title for word in wanted_words):
                continue
            _run_afresh(on_small)  # The first run also imports and compiles.
            yield title, _measure(on_small), _measure(on_large)
