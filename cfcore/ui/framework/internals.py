"""Every use of a part of Streamlit or Starlette that they do not document.

No other module imports such a part. `requirements.txt` has an upper bound on both packages, and
each use here has a test that fails if the part changes: see `tests/ui/test_internals.py`.
"""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime import Runtime
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SafeSessionState, SessionState
from streamlit.runtime.websocket_session_manager import WebsocketSessionManager
from streamlit.typing import UploadedFile

# The type of a place on the page, such as `st.container` and `st.empty` return.
Container: TypeAlias = DeltaGenerator

# A run that keeps an outdated button on show for longer than this is rare, and each download that
# is kept holds on to its results.
_DOWNLOAD_GRACE_SECONDS = 60.0


def is_history_navigation() -> bool:
    """Return whether the page is being drawn because of the browser's Back or Forward."""
    run = get_script_run_ctx()
    return run is not None and run.is_history_navigation


def release_uploads(uploads: Iterable[UploadedFile]) -> None:
    """Delete Streamlit's copies of uploads, which it would hold for as long as the session."""
    run = get_script_run_ctx()
    if run and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        for upload in uploads:
            run.uploaded_file_mgr.remove_file(run.session_id, upload.file_id)


def free_ended_sessions() -> None:
    """Let go of the sessions that can no longer be resumed, and of their downloads.

    Streamlit does so only when another tab leaves, so an idle server would hold their results.
    Call this in the server's event loop, since its store of sessions has no lock.
    """
    runtime = Runtime.instance()
    storage: Any = runtime._session_mgr._session_storage  # type: ignore[attr-defined]
    storage._cache.expire()
    runtime.media_file_mgr.remove_orphaned_files()


def apply_patches() -> None:
    """Make the changes for which there is no setting. Call this before the first request."""
    _disable_ip_lookups()
    _keep_uploads_off_the_disk()
    _keep_outdated_downloads()
    _resume_without_old_messages()
    _lock_session_state_across_runs()


def _disable_ip_lookups() -> None:
    """Keep Streamlit from asking a web service for this machine's address.

    It would do so to judge a request from an unknown Origin.
    """
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def _keep_uploads_off_the_disk() -> None:
    """Keep uploads in memory. Those of over 1 MB would pass through a temporary file."""
    # A limit of 0 stands for no limit.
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
