"""How long each model takes to rank the items for one user, as measured on a sample of the users.

The first measurement on a full block of users is kept, and later ones are ignored. So the sample
sizes that follow from it stay the same, and their cached ranks are found again.
"""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

from cfcore.data.dataset import Dataset
from cfcore.models.base import ModelSettings
from cfcore.runtime.cache import key_of
from cfcore.runtime.kernels import watch_compiler

# Paces are not in the cache, which may drop them at any time. This many take a few megabytes.
_MOST_PACES = 10_000


@dataclass
class Stopwatch:
    """Adds up the time that ranking takes.

    Attributes:
        seconds: The time so far.
        user_count: The number of users who were ranked in that time, counted anew in each fold.
        was_disturbed: Whether kernels were compiled or loaded meanwhile, in any thread. The time
            then says little about the model.
    """

    seconds: float = 0.0
    user_count: int = 0
    was_disturbed: bool = False

    @contextmanager
    def timing(self, user_count: int) -> Iterator[None]:
        """Time the work inside, which ranks the items for this many users."""
        with watch_compiler() as compiler:
            start = perf_counter()
            yield
            self.seconds += perf_counter() - start
        self.user_count += user_count
        if compiler.was_active:
            self.was_disturbed = True


@dataclass(frozen=True)
class _Pace:
    """One measurement, which is final if it rests on a full block of users."""

    seconds_per_user: float
    is_final: bool


_paces: dict[Hashable, _Pace] = {}  # The oldest come first.
_lock = threading.Lock()


def record_pace(
    data: Dataset, settings: ModelSettings, drawn: int | None, stopwatch: Stopwatch, is_final: bool
) -> None:
    """Keep what a stopwatch has measured, unless it was disturbed or a final pace is known.

    Args:
        data: The whole data set, on some split of which the model was tested.
        settings: The model that was timed.
        drawn: The number of negatives that were scored for each case, or None if all items were.
        stopwatch: The measurement.
        is_final: Whether it rests on enough users that no later one should replace it.
    """
    if stopwatch.was_disturbed or not stopwatch.user_count:
        return
    key = key_of((data, settings, drawn))
    with _lock:
        if key in _paces and _paces[key].is_final:
            return
        _paces[key] = _Pace(stopwatch.seconds / stopwatch.user_count, is_final)
        if len(_paces) > _MOST_PACES:
            del _paces[next(iter(_paces))]


def known_pace(data: Dataset, settings: ModelSettings, drawn: int | None = None) -> float | None:
    """Return the seconds that a model took for one user of this data, or None if it was not timed.

    `drawn` is the number of negatives that are scored for each case, or None if all items are.
    """
    pace = _paces.get(key_of((data, settings, drawn)))
    return None if pace is None else pace.seconds_per_user
