"""The record of the requests that people are waiting for, to which background work gives way."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

# A request is urgent for this long. After that it is a long job, such as a search, which must not
# hold up every visitor's background work until it ends.
_URGENT_SECONDS = 5.0

# When each running request began, by an object that stands for it.
_started_at: dict[object, float] = {}


@contextmanager
def serving_request() -> Iterator[None]:
    """Mark the work in a `with` block as something that a person is waiting for."""
    request = object()
    _started_at[request] = time.monotonic()
    try:
        yield
    finally:
        del _started_at[request]


def has_urgent_request() -> bool:
    """Return whether some thread is serving a request that began only a moment ago."""
    start_times = list(_started_at.values())
    return any(time.monotonic() - start < _URGENT_SECONDS for start in start_times)
