"""Our uses of Streamlit's internals are in one module, and each has a test.

Those that need a real server are tested in `tests/browser`:

- the address lookup, the disk, `release_uploads` and `free_ended_sessions`, in `test_hosting.py`
- `is_history_navigation`, by every test that goes Back or follows a link

The patches are tested in a process of their own.
"""

import ast
from pathlib import Path

from cfcore.ui.framework import internals
from tests.helpers import python

SOURCE = Path(internals.__file__).parents[2]

TWO_RUNS = """
import threading
from streamlit.runtime.state import SafeSessionState, SessionState
from cfcore.ui.framework import internals

internals.apply_patches()
state = SessionState()
old, new, other = (SafeSessionState(each, lambda: None) for each in (state, state, SessionState()))

def has_to_wait(run, seconds):
    writing = threading.Thread(target=run.__setitem__, args=("key", 1), daemon=True)
    writing.start()
    writing.join(seconds)
    return writing.is_alive()

with old.query_params():  # This holds the old run's lock.
    print(has_to_wait(new, 1), has_to_wait(other, 60))
"""
OUTDATED_DOWNLOAD = """
from types import SimpleNamespace
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from cfcore.ui.framework import internals
import weakref

internals.apply_patches()
clock = SimpleNamespace(now=0)
internals.time = SimpleNamespace(monotonic=lambda: clock.now)
manager = MediaFileManager(MemoryMediaFileStorage("/media"))
make = lambda: "content"
manager.add_deferred(make, None, "a place")
make = weakref.ref(make)
manager.clear_session_refs()
for clock.now in 0, 30, 90:
    manager.remove_orphaned_files()
    print(make() is not None)
"""


def test_two_runs_of_a_session_take_turns_and_other_sessions_do_not_wait():
    assert python("-c", TWO_RUNS).stdout.split() == ["True", "False"]


def test_an_outdated_download_is_kept_for_a_minute_and_then_freed():
    assert python("-c", OUTDATED_DOWNLOAD).stdout.split() == ["True", "True", "False"]


RECONNECT = """
import asyncio
from unittest.mock import MagicMock
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.memory_session_storage import MemorySessionStorage
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.websocket_session_manager import WebsocketSessionManager
from cfcore.ui.framework import internals

async def messages_after_a_reconnect():
    manager = WebsocketSessionManager(MemorySessionStorage(), MagicMock(), MagicMock(), None)
    arguments = MagicMock(), ScriptData("app.py"), {}
    session_id = manager.connect_session(*arguments)
    session = manager.get_session_info(session_id).session
    manager.disconnect_session(session_id)
    session._enqueue_forward_msg(ForwardMsg(script_finished=0))
    assert manager.connect_session(*arguments, existing_session_id=session_id) == session_id
    return len(session.flush_browser_queue())

print(asyncio.run(messages_after_a_reconnect()))
internals.apply_patches()
print(asyncio.run(messages_after_a_reconnect()))
"""


def test_a_resumed_session_sends_nothing_from_before_the_gap():
    assert python("-c", RECONNECT).stdout.split() == ["1", "0"]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_other_module_imports_an_undocumented_part():
    documented = "streamlit.typing.", "starlette.routing.", "starlette.responses."
    documented += ("starlette.requests.",)
    importers = {
        path.name
        for path in SOURCE.rglob("*.py")
        for module in imported_modules(path)
        if module.startswith(("streamlit.", "starlette.")) and not module.startswith(documented)
    }
    assert importers == {"internals.py"}


def test_pages_keep_no_state_of_their_own_in_streamlit():
    users = {
        path.relative_to(SOURCE / "ui").as_posix()
        for path in (SOURCE / "ui").rglob("*.py")
        if "session_state." in path.read_text("utf-8")
        or "session_state[" in path.read_text("utf-8")
    }
    assert users == {"framework/session.py", "framework/widgets.py"}
    for path in (SOURCE / "ui").rglob("*.py"):
        if path.parent.name != "framework":
            assert "cfcore.ui.framework.session" not in set(imported_modules(path)), path
