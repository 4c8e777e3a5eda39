"""What the server does for as long as it runs, apart from drawing pages."""

import asyncio
import gc
import itertools
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from cfcore.runtime import memory
from cfcore.ui.framework import internals
from cfcore.ui.framework.tabs import TABS
from cfcore.workflows.warm_up import warm_up

# Often enough to answer a shortage of memory before the system ends a process for it.
_HOUSEKEEPING_SECONDS = 5.0
# Tidying pauses all pages for about a tenth of a second, so it is done only once a minute.
_ROUNDS_PER_TIDYING = 12
# A browser that opens with the server has asked for its first page well within this time.
_FIRST_VISITOR_SECONDS = 20.0

HAS_DRAWN_A_PAGE = threading.Event()
# A visitor who reloads during an upload breaks it off. That is no fault, so nothing is logged.
EXCEPTION_HANDLERS = {ClientDisconnect: lambda request, error: Response(status_code=400)}


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Prepare the server before its first request, and run its background threads."""
    internals.apply_patches()
    has_stopped = threading.Event()
    event_loop = asyncio.get_running_loop()
    threading.Thread(target=_run_housekeeping, args=(event_loop, has_stopped), daemon=True).start()
    threading.Thread(target=_compile_kernels, daemon=True).start()
    if not st.get_option("server.headless"):
        # Streamlit opens a browser for a plain script, but not for an `st.App`. With a browser
        # that runs in the terminal, this call returns only when the visitor quits it.
        threading.Thread(target=webbrowser.open, args=(_own_address(),), daemon=True).start()
    try:
        yield
    finally:
        has_stopped.set()


def _own_address() -> str:
    """Return the address at which a browser on this machine finds the dashboard."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = st.get_option("browser.serverAddress")
    if ":" in host:  # An IPv6 address stands in brackets.
        host = f"[{host}]"
    port = st.get_option("server.port")
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{port}/{path}".removesuffix("/")


def _compile_kernels() -> None:
    """Compile all kernels, once the first page is drawn. The compiler would slow that page down."""
    HAS_DRAWN_A_PAGE.wait(_FIRST_VISITOR_SECONDS)
    warm_up()


def _run_housekeeping(event_loop: asyncio.AbstractEventLoop, has_stopped: threading.Event) -> None:
    """Forget the tabs that are gone, and give memory back, until the server stops."""
    for round_number in itertools.count(1):
        if has_stopped.wait(_HOUSEKEEPING_SECONDS):
            return
        if round_number % _ROUNDS_PER_TIDYING == 0:
            event_loop.call_soon_threadsafe(internals.free_ended_sessions)
            TABS.tidy()
            gc.collect()  # An ended session is a reference cycle that holds its last results.
        memory.release_memory()
