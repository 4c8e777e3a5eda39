"""The changes to Streamlit and Starlette for which they have no setting.

They rest on internals, so `requirements.txt` bounds both packages, and each has a test.
"""

import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.state import SafeSessionState, SessionState
from streamlit.runtime.websocket_session_manager import WebsocketSessionManager

# A run that keeps an outdated button on show for longer than this is rare, and each download that
# is kept holds on to its results.
_DOWNLOAD_GRACE_SECONDS = 60.0


def apply() -> None:
    """Make all the changes. Call this once, before the server takes a request."""
    _ask_nobody_for_the_address()
    _keep_uploads_off_the_disk()
    _keep_outdated_downloads()
    _resume_without_old_messages()
    _lock_session_state_across_runs()


def _ask_nobody_for_the_address() -> None:
    """To judge an unknown Origin, Streamlit would ask a web service for this machine's address."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def _keep_uploads_off_the_disk() -> None:
    """Uploads of over 1 MB would pass through a temporary file. A limit of 0 stands for none."""
    MultiPartParser.spool_max_size = 0


def _keep_outdated_downloads() -> None:
    """Let a download button work for a while after a new run of its page has begun.

    The browser still shows the button, but Streamlit would forget how to make its file as soon as
    any tab's run ends.
    """
    drop = MediaFileManager._drop_deferred_id
    outdated_at: dict[str, float] = {}

    def drop_after_grace(self: MediaFileManager, file_id: str) -> None:
        now = time.monotonic()
        if now - outdated_at.setdefault(file_id, now) > _DOWNLOAD_GRACE_SECONDS:
            del outdated_at[file_id]
            drop(self, file_id)

    MediaFileManager._drop_deferred_id = drop_after_grace  # type: ignore[method-assign]


def _resume_without_old_messages() -> None:
    """Drop what a session had yet to send when its connection was lost.

    The messages just before those may never have arrived, and a browser that meets such a gap
    shows a blank page. It asks for a new run in any case.
    """
    connect = WebsocketSessionManager.connect_session

    def connect_afresh(self: WebsocketSessionManager, *args: Any, **kwargs: Any) -> str:
        session_id = connect(self, *args, **kwargs)
        connected = self.get_active_session_info(session_id)
        if connected:
            connected.session.flush_browser_queue()
        return session_id

    WebsocketSessionManager.connect_session = connect_afresh  # type: ignore[method-assign]


def _lock_session_state_across_runs() -> None:
    """Give all runs of a session one lock on its state, where Streamlit gives each its own.

    A click starts a new run while the old one may still be ending. Both change the same
    dictionaries, and either can then fail with "dictionary changed size during iteration".
    """
    initialize = SafeSessionState.__init__
    locks: WeakValueDictionary[int, threading.RLock] = WeakValueDictionary()

    def initialize_with_shared_lock(
        self: SafeSessionState, state: SessionState, yield_callback: Callable[[], None]
    ) -> None:
        initialize(self, state, yield_callback)
        # Whoever holds a lock holds its state too, so no other state can have the same id.
        object.__setattr__(self, "_lock", locks.setdefault(id(state), self._lock))

    SafeSessionState.__init__ = initialize_with_shared_lock  # type: ignore[method-assign]
