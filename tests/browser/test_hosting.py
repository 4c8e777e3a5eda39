"""What `docs/hosting.md` promises, on a real server."""

import http.client
import os
import re
import sys
import urllib.request

import pytest

from tests.browser import driver

pytestmark = pytest.mark.slow

# The server, with stand-ins that leave a file where it would have used the network or the disk.
WATCHED = """
import pathlib, sys, tempfile
from streamlit import net_util
from cfcore.cli import main

folder = pathlib.Path(sys.argv.pop(1))
net_util._make_blocking_http_get = lambda *_, **__: (folder / "asked").touch()
net_util._internal_ip = "127.0.0.1"
tempfile.SpooledTemporaryFile.rollover = lambda _: (folder / "spooled").touch()
main()
"""
KEEP_SOCKETS = """
const Plain = WebSocket
window.sockets = []
window.WebSocket = class extends Plain { constructor(...all) { super(...all); sockets.push(this) } }
"""


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return tmp_path_factory.mktemp("traces")


@pytest.fixture(scope="module")
def server(traces):
    """It forgets a session as soon as the connection is lost, as it otherwise does after two minutes."""
    command = sys.executable, "-c", WATCHED, traces, "serve", "--no-browser", "--allow-host", "lab.test"
    with driver.server(command, env=os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "0"}) as started:
        yield started


@pytest.fixture
def ratings(tmp_path):
    """Over 1 MB."""
    rows = (f"customer {row // 40},product {row * 7 % 997},{1 + row * row % 5}\n" for row in range(60_000))
    (path := tmp_path / "mine.csv").write_text("user,item,rating\n" + "".join(rows))
    return path


@pytest.mark.parametrize(("origin", "status"), [("https://lab.test", 101), ("https://other.test", 403)])
def test_behind_a_proxy_the_origin_decides_and_nobody_outside_is_asked(server, traces, origin, status):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    connection.request(
        "GET", "/_stcore/stream", headers=upgrade | {"Origin": origin, "Sec-WebSocket-Key": "A" * 22 + "=="}
    )
    assert connection.getresponse().status == status
    assert not (traces / "asked").exists()


def test_uploads_stay_off_the_disk_and_streamlit_holds_no_copy(server, traces, open_tab, ratings):
    tab = open_tab(f"{server.url}/data?data=upload").upload("Ratings", ratings).upload("Ratings", ratings)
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

    tab.page.add_init_script(KEEP_SOCKETS)
    for _ in range(2):
        tab.page.reload()
        driver.expect(history).to_have_text(rated, use_inner_text=True)

    tab.rest().page.evaluate("sockets.at(-1).close()")
    tab.page.wait_for_function("sockets.length > 1 && sockets.at(-1).readyState == WebSocket.OPEN")
    assert "60,000" in tab.rest().go("Data").text
    driver.expect(tab.go("Recommend").main.locator(".ranked").first).to_have_text(rated, use_inner_text=True)

    assert "needs an upload" in driver.Tab(tab.page.context, tab.page.url).text
    tab.page.context.close()
