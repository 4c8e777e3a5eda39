"""The changes to Streamlit that no browser can show at will. They run in a process of their own."""

from tests.helpers import python

TWO_RUNS = """
import threading
from streamlit.runtime.state import SafeSessionState, SessionState
from cfcore.ui import patches

patches.apply()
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
from cfcore.ui import patches
import weakref

patches.apply()
clock = SimpleNamespace(now=0)
patches.time = SimpleNamespace(monotonic=lambda: clock.now)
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
