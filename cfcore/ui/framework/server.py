"""What the server does once as it starts, before it takes any request."""

import gc
import itertools
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit import cli_util
from streamlit.web.server import server_util

from cfcore.runtime import memory
from cfcore.ui.framework import internals
from cfcore.ui.framework.workspace import TABS

# Often enough to answer a shortage of memory before the system ends a process for it.
_HOUSEKEEPING_SECONDS = 5.0
# Tidying pauses all pages for about a tenth of a second, so it is done only once a minute.
_ROUNDS_PER_TIDYING = 12


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Prepare the server, and keep house for as long as it runs."""
    internals.apply()
    has_stopped = threading.Event()
    threading.Thread(target=_keep_house, args=(has_stopped,), daemon=True).start()
    if not st.get_option("server.headless"):
        # Streamlit opens a browser for a plain script, but not for an `st.App`.
        cli_util.open_browser(server_util.get_url(st.get_option("browser.serverAddress")))
    try:
        yield
    finally:
        has_stopped.set()


def _keep_house(has_stopped: threading.Event) -> None:
    """Forget the tabs that are gone, and give memory back, until the server stops."""
    for round_number in itertools.count(1):
        if has_stopped.wait(_HOUSEKEEPING_SECONDS):
            return
        if round_number % _ROUNDS_PER_TIDYING == 0:
            TABS.tidy()
            gc.collect()  # An ended session is a reference cycle that holds its last results.
        memory.give_back()
