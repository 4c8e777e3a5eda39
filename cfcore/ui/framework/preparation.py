"""Work that the browser asks for while its page is idle, so that the next tweak is ready.

A page makes an *offer* of named tasks. Its script asks for them one by one, over HTTP, so the page
need not run again. The browser chooses the order, and the work ends when it stops asking. A task
runs as background work, which gives way to every request and never starts a long fit.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cfcore.errors import InputError, TooLongError, detached
from cfcore.runtime.cache import key_of
from cfcore.text import duration
from cfcore.ui.framework import session
from cfcore.ui.framework.background import Job, Offer

# It defines the function `prepared`, with which a component's script asks for a task.
SCRIPT = (Path(__file__).parent / "preparation.js").read_text("utf-8")

# A request for a task is answered after this long at the latest, if only with its progress.
_ANSWER_SECONDS = 1.0
_POLL_SECONDS = 0.005


# The offers by their tokens. Each lasts for as long as its session holds it.
_offers: WeakValueDictionary[str, Offer] = WeakValueDictionary()


def offer(key: object, tasks: Mapping[str, Callable[[], object]]) -> str:
    """Offer tasks to the browser in place of any earlier ones, and return their address.

    Each task returns something that JSON can hold, and makes no Streamlit calls. The address and
    the finished work stay the same for as long as `key` does.
    """
    records = session.current()
    hashable_key = key_of(key)
    if records.offer is None or records.offer.key != hashable_key:
        if records.offer:
            _offers.pop(records.offer.token, None)
            records.offer.abandon()
        records.offer = Offer(hashable_key, tasks)
        _offers[records.offer.token] = records.offer
    return f"prepared/{records.offer.token}"


def _state_of(job: Job[object]) -> dict[str, Any]:
    """Return what the browser is told about a task: its result, its problem, or its progress."""
    if not job.done.is_set() or job.was_abandoned:
        return {"progress": job.progress.text}
    if isinstance(job.failure, TooLongError):
        return {"problem": f"It needs a fit of about {duration(job.failure.seconds)}."}
    if isinstance(job.failure, InputError):
        return {"problem": str(job.failure)}
    if job.failure:
        raise detached(job.failure)
    return {"result": job.items[0]}


async def _answer(request: Request) -> Response:
    """Answer a request for a task, as soon as that is done or else after a second."""
    token = request.path_params["token"]
    offered = _offers.get(token)
    job = offered.job(request.query_params.get("task", "")) if offered else None
    if job is None:
        return Response(status_code=404)
    answer_by = time.monotonic() + _ANSWER_SECONDS
    while token in _offers and not job.wait(0) and time.monotonic() < answer_by:
        await asyncio.sleep(_POLL_SECONDS)
    return JSONResponse(_state_of(job), headers={"Cache-Control": "no-store"})


# Streamlit does not put routes under its `server.baseUrlPath`, so this is served below any path.
ROUTES = [
    Route("/prepared/{token}", _answer),
    Route("/{base_path:path}/prepared/{token}", _answer),
]
