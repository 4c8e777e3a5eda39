"""What `docs/hosting.md` promises, on a real server."""

import http.client
import os
import re
import signal
import sys
import time
import urllib.request

import pytest

from cfcore.runtime.paths import APP_FOLDER
from tests.browser import driver

pytestmark = pytest.mark.slow

# The server, with stand-ins that leave a file where it would have used the network or the disk.
WATCHED = """
import pathlib, sys, tempfile
from streamlit import net_util

folder = pathlib.Path(sys.argv.pop(1))
net_util._make_blocking_http_get = lambda *_, **__: (folder / "asked").touch()
net_util._internal_ip = "127.0.0.1"
tempfile.SpooledTemporaryFile.rollover = lambda _: (folder / "spooled").touch()
"""
AS_COMMAND = WATCHED + "from cfcore.cli import main; main()"
AS_STREAMLIT = WATCHED + "from streamlit.web.cli import main; main()"


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return tmp_path_factory.mktemp("traces")


@pytest.fixture(scope="module")
def server(traces):
    """It forgets a session as soon as the connection is lost, and not after two minutes."""
    command = (
        sys.executable,
        "-c",
        AS_COMMAND,
        traces,
        "serve",
        "--no-browser",
        "--allow-host",
        "lab.test",
    )
    with driver.server(
        command, env=os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "0"}
    ) as started:
        yield started


@pytest.fixture
def ratings(tmp_path):
    """Over 1 MB."""
    rows = (
        f"customer {row // 40},product {row * 7 % 997},{1 + row * row % 5}\n"
        for row in range(60_000)
    )
    (path := tmp_path / "mine.csv").write_text("user,item,rating\n" + "".join(rows))
    return path


def handshake(server, origin):
    """Return the status with which the server answers a WebSocket from this Origin."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers = upgrade | {"Origin": origin, "Sec-WebSocket-Key": "A" * 22 + "=="}
    connection.request("GET", "/_stcore/stream", headers=headers)
    return connection.getresponse().status


@pytest.mark.parametrize(
    ("origin", "status"), [("https://lab.test", 101), ("https://other.test", 403)]
)
def test_behind_a_proxy_the_origin_decides_and_nobody_outside_is_asked(
    server, traces, origin, status
):
    assert handshake(server, origin) == status
    assert not (traces / "asked").exists()


def test_streamlit_run_asks_nobody_outside_even_before_the_first_page(tmp_path):
    options = "run", "app.py", "--server.headless", "true"
    command = sys.executable, "-c", AS_STREAMLIT, tmp_path, *options
    with driver.server(command, "--server.port", cwd=APP_FOLDER) as plain:
        assert handshake(plain, "https://other.test") == 403
    assert not (tmp_path / "asked").exists()


def test_the_command_opens_a_browser_on_its_own_address(tmp_path):
    stand_in = f"""
import pathlib, webbrowser
webbrowser.open = pathlib.Path({str(tmp_path / "opened")!r}).write_text
"""
    command = [word for word in driver.serve_with(stand_in) if word != "--no-browser"]
    with driver.server(command) as started:
        assert handshake(started, started.url) == 101
        # The browser is opened by another thread, a moment after the server has begun to answer.
        opened = tmp_path / "opened"
        deadline = time.monotonic() + 30
        while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert opened.read_text() == started.url


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process.")
def test_ctrl_c_ends_the_command_without_an_error():
    with driver.server() as started:
        assert handshake(started, started.url) == 101
        started.process.send_signal(signal.SIGINT)
        assert started.process.wait(120) == 0


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no colon in a file name.")
def test_a_colon_in_a_served_path_serves_only_the_named_file(open_tab, tmp_path):
    (tmp_path / "grades").mkdir()
    (tmp_path / "grades" / "secret.csv").write_text("user,item,rating\na,x,1\n")
    (tmp_path / "grades:public.csv").write_text("user,item,rating\na,x,1\na,y,5\nb,x,2\n")
    with driver.server([*driver.SERVE, "--data", tmp_path / "grades:public.csv"]) as started:
        tab = open_tab(f"{started.url}/data?data=file:grades:public.csv")
        assert "2 users rated 2 items" in tab.text
        tab.control("data").locator("input").fill("on the server")
        offered = tab.page.get_by_role("option").filter(has_text="on the server")
        driver.expect(offered).to_have_text(["grades:public.csv (on the server)"])


def test_an_idle_server_gives_memory_back_when_the_machine_runs_short(tmp_path):
    stand_ins = f"""
import pathlib, psutil, weakref, numpy as np
from cfcore.runtime.cache import CACHE

freed = pathlib.Path({str(tmp_path / "freed")!r})
weakref.finalize(CACHE.get("a fit", lambda: np.empty(200_000_000, np.uint8)), freed.touch)
short = psutil.virtual_memory()._replace(available=1_000_000)
psutil.virtual_memory = lambda: short
"""
    with driver.server(driver.serve_with(stand_ins)):
        for _ in range(600):
            if (tmp_path / "freed").exists():
                break
            time.sleep(0.1)
        assert (tmp_path / "freed").exists()


def test_uploads_stay_off_the_disk_and_streamlit_holds_no_copy(server, traces, open_tab, ratings):
    tab = (
        open_tab(f"{server.url}/data?data=upload")
        .upload("Ratings", ratings)
        .upload("Ratings", ratings)
    )
    assert "60,000" in tab.text
    assert not (traces / "spooled").exists()
    metrics = urllib.request.urlopen(f"{server.url}/_stcore/metrics").read().decode()
    assert "cache_memory_bytes" in metrics
    assert not re.search(r"UploadedFileManager.*} [1-9]", metrics)


def test_an_upload_and_own_ratings_stay_with_their_tab_and_with_no_other(server, browser, ratings):
    tab = driver.Tab(browser.new_context(), f"{server.url}/recommend?data=upload&for=me")
    tab.upload("Ratings", ratings)
    tab.main.locator("[class*='st-key-rate-']").first.get_by_text("5", exact=True).click()
    history = tab.rest().main.locator(".ranked").first
    rated = history.inner_text()
    assert "product" in rated

    for _ in range(2):
        tab.page.reload()
        driver.expect(history).to_have_text(rated, use_inner_text=True)

    assert "60,000" in tab.rest().reconnect().go("Data").text
    driver.expect(tab.go("Recommend").main.locator(".ranked").first).to_have_text(
        rated, use_inner_text=True
    )

    assert "needs an upload" in driver.Tab(tab.page.context, tab.page.url).text
    tab.page.context.close()


def test_a_duplicated_tab_goes_its_own_way_and_keeps_it_after_a_reload(server, browser, tmp_path):
    (tmp_path / "two.csv").write_text("user,item,rating\na,x,1\na,y,5\nb,x,2\n")
    (tmp_path / "three.csv").write_text("user,item,rating\na,x,1\nb,y,5\nc,x,2\nc,y,3\n")
    original = driver.Tab(browser.new_context(), f"{server.url}/data?data=upload")
    original.upload("Ratings", tmp_path / "two.csv")
    # A window that a page opens starts with a copy of its session storage, as a duplicate does.
    with original.page.context.expect_page() as opened:
        original.page.evaluate("open(location.href)")
    duplicate = opened.value
    driver.expect(duplicate.get_by_test_id("stMain")).to_contain_text("2 users rated")
    uploader = duplicate.get_by_test_id("stSidebar").locator("input[type=file]")
    uploader.set_input_files(tmp_path / "three.csv")
    driver.expect(duplicate.get_by_test_id("stMain")).to_contain_text("3 users rated")

    for page, text in (original.page, "2 users rated"), (duplicate, "3 users rated"):
        page.reload()
        driver.expect(page.get_by_test_id("stMain")).to_contain_text(text, timeout=60_000)
    original.page.context.close()


def test_an_idle_server_frees_the_session_of_a_closed_tab(browser, tmp_path):
    stand_ins = f"""
import pathlib, weakref
from cfcore.ui.framework import session
from cfcore.ui.shell import server

server._HOUSEKEEPING_SECONDS = 1
server._ROUNDS_PER_TIDYING = 1
freed = pathlib.Path({str(tmp_path / "freed")!r})
make_session = session.Session

def make_watched_session():
    made = make_session()
    weakref.finalize(made, freed.touch).atexit = False
    return made

session.Session = make_watched_session
"""
    settings = os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "2"}
    with driver.server(driver.serve_with(stand_ins), env=settings) as started:
        tab = driver.Tab(browser, f"{started.url}/data?data=toy")
        # Streamlit's loop refers to the session that it served last, so that must be another one.
        idle_tab = driver.Tab(browser, f"{started.url}/data?data=toy")
        assert not (tmp_path / "freed").exists()
        tab.page.close()
        for _ in range(600):
            if (tmp_path / "freed").exists():
                break
            time.sleep(0.1)
        assert (tmp_path / "freed").exists()
        idle_tab.page.close()


def test_an_upload_that_breaks_off_leaves_no_traceback(browser, ratings, tmp_path):
    log = tmp_path / "log.txt"
    with log.open("w") as stream, driver.server(stdout=stream, stderr=stream) as started:
        tab = driver.Tab(browser, f"{started.url}/data?data=upload")
        tab.page.route("**/upload_file/**", lambda route: route.abort())
        with tab.page.expect_request("**/upload_file/**") as upload:
            tab.sidebar.locator("input[type=file]").set_input_files(ratings)
        cookies = (f"{each['name']}={each['value']}" for each in tab.page.context.cookies())
        headers = upload.value.headers | {"cookie": "; ".join(cookies), "content-length": "9999"}

        # The browser's request is sent again, but it ends before its body.
        connection = http.client.HTTPConnection(started.url.removeprefix("http://"))
        connection.request("PUT", upload.value.url.removeprefix(started.url), headers=headers)
        connection.close()
        assert tab.select("data", "Toy table (4 × 5)").headline
        tab.page.close()
    assert "Traceback" not in log.read_text()
