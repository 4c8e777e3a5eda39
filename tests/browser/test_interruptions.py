"""A click during an upload, a dropped connection and a restart of the server lose nothing."""

import io
import json
import time
from contextlib import contextmanager

import pandas as pd
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser import driver
from tests.browser.driver import expect

# Files switch the stand-ins. Reading goes on for as long as `hold` exists, and with `slow` for long
# enough to show its progress. `expire` makes the server forget the tabs that are away, once.
STAND_INS = """
import pathlib, threading, time
from cfcore.runtime.progress import checkpoint
from cfcore.ui.common import sources
from cfcore.ui.framework import tabs

folder = pathlib.Path({folder!r})
read = sources.read

def read_when_let(*arguments):
    if (folder / "slow").exists():
        time.sleep(1)
    while (folder / "hold").exists():
        checkpoint("Held up", 0.5)
        time.sleep(0.05)
    return read(*arguments)

def expire_when_asked():
    while True:
        time.sleep(0.05)
        if (folder / "expire").exists():
            usual = tabs.AWAY_SECONDS
            tabs.AWAY_SECONDS = 0
            tabs.TABS.tidy()
            tabs.AWAY_SECONDS = usual
            (folder / "expire").unlink()

sources.read = read_when_let
threading.Thread(target=expire_when_asked, daemon=True).start()
"""
# An import gives ratings that no card offers.
ODD_RATINGS = {"film 1": 3.5, "film 2": 4.125}
# How long to wait for what takes no computing, in milliseconds.
SOON = 30_000


@pytest.fixture(scope="module")
def switches(tmp_path_factory):
    return tmp_path_factory.mktemp("switches")


@pytest.fixture(scope="module")
def server(switches):
    with driver.server(driver.serve_with(STAND_INS.format(folder=str(switches)))) as started:
        yield started


@pytest.fixture
def hold(switches):
    (switches / "hold").touch()
    yield switches / "hold"
    (switches / "hold").unlink(missing_ok=True)


def write_ratings(path, users=9):
    pairs = ((user, item) for user in range(users) for item in range(8) if (user + item) % 3)
    rows = (f"user {user},film {item},{1 + (user + 2 * item) % 5}\n" for user, item in pairs)
    path.write_text("user,item,rating\n" + "".join(rows))
    return path


def start_upload(tab, path):
    tab.sidebar.locator("input[type=file]").set_input_files(path)
    expect(tab.main).to_contain_text("Held up")


def import_ratings(tab, folder):
    rows = "".join(f"{item},,{rating},1,5,1\n" for item, rating in ODD_RATINGS.items())
    path = folder / "profile.csv"
    path.write_text(f"item,title,rating,scale_low,scale_high,cf_lab_profile\n{rows}")
    tab.click("Import").upload("Letterboxd", path).close_popover()


def downloaded_ratings(tab):
    """Return the visitor's ratings, as a single click on the download gives them."""
    with tab.page.expect_download(timeout=SOON) as started:
        tab.main.get_by_role("button", name="Download my ratings").first.click(timeout=SOON)
    frame = pd.read_csv(io.BytesIO(started.value.path().read_bytes()))
    return dict(zip(frame["item"], frame["rating"], strict=True))


@contextmanager
def running_page(server, page, session="unknown"):
    """Connect without a browser, to a session if there is one of that id, and ask for a page."""
    request = BackMsg()
    request.rerun_script.page_name = page
    address = f"{server.url.replace('http', 'ws')}/_stcore/stream"
    with connect(address, subprotocols=["streamlit", "none", session], proxy=None) as socket:
        socket.send(request.SerializeToString())
        yield socket


def receive(socket):
    return ForwardMsg.FromString(socket.recv(240, decode=False))


def test_a_click_works_while_an_upload_is_read(server, open_tab, hold, tmp_path):
    tab = open_tab(f"{server.url}/data?data=toy")
    start_upload(tab, write_ratings(tmp_path / "mine.csv"))
    tab.sidebar.get_by_text("Filters").click()
    tab.page.wait_for_timeout(1000)  # The click arrives while the file is still being read.
    hold.unlink()
    assert "9 users rated 8 items" in tab.rest().text
    assert tab.control("min_user_ratings").is_visible()


def test_a_cancelled_upload_is_not_loaded_even_after_a_reload(server, open_tab, hold, tmp_path):
    tab = open_tab(f"{server.url}/data?data=toy")
    start_upload(tab, write_ratings(tmp_path / "mine.csv"))
    assert "Cancelled" in tab.click("Cancel").text
    hold.unlink()
    tab.page.reload()
    expect(tab.main).to_contain_text("Cancelled")
    assert "9 users" not in tab.rest().text
    assert "9 users rated 8 items" in tab.click("Start again").text


def test_a_second_upload_replaces_one_that_is_being_read(server, open_tab, hold, tmp_path):
    tab = open_tab(f"{server.url}/data?data=upload")
    start_upload(tab, write_ratings(tmp_path / "first.csv"))
    with tab.page.expect_response("**/upload_file/**"):
        start_upload(tab, write_ratings(tmp_path / "second.csv", users=12))
    hold.unlink()
    expect(tab.main).to_contain_text("12 users rated 8 items", timeout=SOON)


def test_titles_are_read_alone_and_then_with_the_ratings(server, open_tab, switches, tmp_path):
    tab = open_tab(f"{server.url}/neighbors?data=upload")
    tab.upload("Ratings", write_ratings(tmp_path / "mine.csv"))
    titles = tmp_path / "titles.csv"
    titles.write_text("item,title\n" + "".join(f"film {at},Rocky {at}\n" for at in range(8)))
    (switches / "slow").touch()
    try:
        assert "Rocky" in tab.upload("Ratings", titles).headline
    finally:
        (switches / "slow").unlink()


def test_a_download_works_while_its_page_is_busy(server, open_tab, switches, tmp_path):
    tab = open_tab(f"{server.url}/recommend?data=upload&for=me")
    tab.upload("Ratings", write_ratings(tmp_path / "mine.csv"))
    import_ratings(tab, tmp_path)
    (switches / "hold").touch()
    try:
        start_upload(tab, write_ratings(tmp_path / "second.csv", users=12))
        open_tab(f"{server.url}/data?data=toy")  # The end of any tab's run makes Streamlit tidy.
        assert downloaded_ratings(tab) == ODD_RATINGS
    finally:
        (switches / "hold").unlink()


def test_an_idle_tab_is_not_away_once_its_connection_is_back(server, open_tab, switches, tmp_path):
    tab = open_tab(f"{server.url}/recommend?data=upload&for=me")
    tab.upload("Ratings", write_ratings(tmp_path / "mine.csv"))
    import_ratings(tab, tmp_path)
    tab.reconnect()
    (switches / "expire").touch()
    while (switches / "expire").exists():
        tab.page.wait_for_timeout(50)
    assert "9 users rated 8 items" in tab.go("Data").text
    assert downloaded_ratings(tab.go("Recommend")) == ODD_RATINGS


def test_a_resumed_session_sends_nothing_of_the_run_that_was_cut_off(server):
    """A browser that gets the end of a run without its middle goes blank."""
    with running_page(server, "evaluate") as socket:
        session = receive(socket).new_session.initialize.session_id
    time.sleep(3)  # The run that was cut off leaves its last messages in the queue.
    with running_page(server, "evaluate", session) as socket:
        assert receive(socket).new_session.initialize.session_id == session


def test_the_browser_is_asked_to_cache_no_message(server):
    """After quick clicks, the server could refer to one that the browser has just dropped."""
    with running_page(server, "recommend") as socket:
        messages = [receive(socket)]
        while not messages[-1].HasField("script_finished"):
            messages.append(receive(socket))
    assert max(message.ByteSize() for message in messages) > 10_000  # Streamlit's threshold.
    assert not any(message.metadata.cacheable for message in messages)


def test_the_first_download_and_click_after_a_long_drop_work(server, open_tab, tmp_path):
    tab = open_tab(f"{server.url}/recommend?data=upload&for=me")
    tab.upload("Ratings", write_ratings(tmp_path / "mine.csv"))
    import_ratings(tab, tmp_path)
    tab.reconnect(is_long=True)
    expect(tab.main).to_contain_text("★ 3.5")
    assert downloaded_ratings(tab.rest()) == ODD_RATINGS
    tab.reconnect(is_long=True)
    expect(tab.main).to_contain_text("★ 3.5")
    assert "for=user" in tab.rest().click("A user").page.url


def test_own_ratings_outlast_restarts_and_stay_with_their_data(open_tab, tmp_path):
    served = write_ratings(tmp_path / "served.csv")
    other = write_ratings(tmp_path / "other.csv", users=12)
    command = [*driver.SERVE, "--data", served, "--data", other]
    with driver.server(command) as first:
        tab = open_tab(f"{first.url}/recommend?data=file:served.csv&for=me")
        import_ratings(tab, tmp_path)
        # The browser has now reported a copy once, and that report is about to be outdated.
        tab.page.reload()
        expect(tab.main).to_contain_text("★ 3.5")
        card = tab.rest().main.locator("[class*='st-key-rate-']").first
        card.get_by_text("5", exact=True).click()
        given = downloaded_ratings(tab.rest())
        assert len(given) == 3
        count = tab.page.evaluate("sockets.length")
    write_ratings(served, users=10)
    with driver.server(command, port=first.port):
        assert downloaded_ratings(tab.await_socket_after(count)) == given
        assert "film" not in tab.page.url
        assert "★ 3.5" not in open_tab(tab.page.url).main.locator(".ranked").first.inner_text()
        tab.select("data", "other.csv (on the server)")
        assert "0 items" in tab.text


@pytest.mark.parametrize("copy", ["{", "null", json.dumps({"revision": 7, "text": "[1]"})])
def test_a_damaged_copy_in_the_browser_gives_way_to_new_ratings(server, open_tab, tmp_path, copy):
    tab = open_tab(f"{server.url}/recommend?data=upload&for=me")
    tab.page.evaluate("copy => sessionStorage.setItem('cfcore ratings', copy)", copy)
    tab.page.reload()
    tab.rest().upload("Ratings", write_ratings(tmp_path / "mine.csv"))
    import_ratings(tab, tmp_path)
    assert "4.125" in tab.page.evaluate("sessionStorage.getItem('cfcore ratings')")
