"""An impatient visitor sees no error screen, loses nothing, and can always share the view.

`make impatient` runs long seeds. A seed fixes the visitor's draws but not the server's timing, so
a failure prints the actions that led to it.
"""

import os
import re
from contextlib import suppress
from urllib.parse import parse_qs, urlparse

import pandas as pd
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout

from tests.browser import driver
from tests.browser.driver import Tab, expect
from tests.browser.impatient.files import write_files
from tests.browser.impatient.visitor import PAGE_SCRIPT, Visitor

FIRST_SEED = int(os.environ.get("CFCORE_IMPATIENT_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("CFCORE_IMPATIENT_SEEDS", "2")))
ACTIONS = int(os.environ.get("CFCORE_IMPATIENT_ACTIONS", "40"))
# The address is checked after this many actions, and at the end.
ACTIONS_PER_CHECK = 100

# A small upload is read as slowly as a large one, so that clicks and Cancel can fall into that
# time. The server can make no connection, whichever button is hit.
STAND_INS = """
import sys, time
from cfcore.runtime.progress import checkpoint
from cfcore.ui.common import sources

read = sources.read

def read_slowly(*arguments):
    for step in range(12):
        checkpoint("Reading", step / 12)
        time.sleep(0.1)
    return read(*arguments)

def refuse_connections(event, arguments):
    is_lookup = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    if is_lookup or event == "socket.connect":
        raise OSError("This server makes no connections.")

sources.read = read_slowly
sys.addaudithook(refuse_connections)
"""
PROFILE_HEADER = "item,title,rating,scale_low,scale_high,cf_lab_profile\n"
# For each data set, a profile of items that no card offers, so that no random click changes it.
PROFILES = {
    "movielens-small": "5349,,3.5,0.5,5,1\n8961,,0.5,0.5,5,1\n",
    "upload": "P118,,1,,,1\nP119,,1,,,1\n",
}
# The keys of the controls that no address holds: search boxes, own ratings, and the choice of
# which model's settings are on show.
NOT_IN_THE_ADDRESS = re.compile(r"^own-item$|^rate-|^adjusted")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("files"))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """The file of the server's log."""
    return tmp_path_factory.mktemp("server") / "log.txt"


@pytest.fixture(scope="module")
def server(log):
    settings = {
        "CFCORE_MEMORY_GB": "4",
        "PYTHONUNBUFFERED": "1",
        "STREAMLIT_LOGGER_ENABLE_RICH": "0",
    }
    with log.open("a") as stream:
        options = {"env": os.environ | settings, "stdout": stream, "stderr": stream}
        with driver.server(driver.serve_with(STAND_INS), **options) as started:
            yield started


@pytest.fixture
def context(browser):
    context = browser.new_context(reduced_motion="reduce")
    context.add_init_script(path=PAGE_SCRIPT)
    yield context
    context.close()


def follow(tab, link):
    tab.page.evaluate("link => followLink(link)", link)
    return tab.rest()


def settle(tab):
    """Let the page finish: close what is open, restart what was cancelled, and drop a bad file."""
    app = tab.page.get_by_test_id("stApp")
    expect(app).to_have_attribute("data-test-connection-state", "CONNECTED")
    tab.page.wait_for_timeout(1100)  # A step in the history that was lost is sent again by then.
    tab.rest()
    tab.close_popover()
    for label in "Discard this file", "Start again":
        button = tab.main.get_by_role("button", name=label).first
        while button.count():
            with suppress(BrowserTimeout):  # A late answer has taken the button away.
                button.click(timeout=5000)
            tab.rest()


def counts(tab):
    """Return the numbers of users, items and ratings that the Data page gives for the upload."""
    follow(tab, "data?data=upload")
    return tab.main.get_by_test_id("stMetricValue").all_inner_texts()[:3]


def own_ratings(tab, data, folder):
    follow(tab, f"recommend?data={data}&for=me&first=toppop&second=toppop")
    assert (
        tab.main.get_by_test_id("stDownloadButton").filter(has_text="Download my ratings").count()
    )
    frame = pd.read_csv(tab.download("Download my ratings", folder), dtype={"item": str})
    return set(zip(frame["item"], frame["rating"], strict=True))


def give_ratings(tab, data, folder):
    """Import two ratings, and give a third on a card."""
    (folder / "given.csv").write_text(PROFILE_HEADER + PROFILES[data])
    follow(tab, f"recommend?data={data}&for=me&first=toppop&second=toppop")
    tab.main.locator("[class*='st-key-rate-']").first.locator("button").last.click()
    tab.rest().click("Import").upload("Letterboxd", folder / "given.csv").close_popover()


def open_again(tab):
    """Open the address in a new tab: a duplicate where the view needs the tab's workspace."""
    link = parse_qs(urlparse(tab.page.url).query)
    is_private = link.get("data") == ["upload"] or link.get("for") == ["me"]
    may_show_a_search = link.get("by") in (["search"], ["lineup"])
    if not (is_private or may_show_a_search or "test" in link or "lists" in link):
        return Tab(tab.page.context, tab.page.url)
    return Tab(tab.page.context, tab.page.url, session_storage=tab.session_storage)


def check_address(tab):
    """The new tab has fewer things open, so it may show less, but nothing that differs."""
    settle(tab)
    shown = tab.page.evaluate("currentView()")
    other = open_again(tab)
    reproduced = other.page.evaluate("currentView()")
    assert other.page.url == tab.page.url
    assert reproduced["controls"]
    for key, value in reproduced["controls"].items():
        if key in shown["controls"] and not NOT_IN_THE_ADDRESS.search(key):
            assert value == shown["controls"][key], key
    assert set(reproduced["headlines"]) <= set(shown["headlines"])
    other.page.close()


@pytest.mark.parametrize("data", PROFILES)
@pytest.mark.parametrize("seed", SEEDS)
def test_an_impatient_visitor(server, log, context, files, tmp_path, seed, data):
    log.write_text("")
    tab = Tab(context, f"{server.url}/data?data=upload").upload("Ratings", files.log)
    uploaded = counts(tab)
    give_ratings(tab, data, tmp_path)
    given = own_ratings(tab, data, tmp_path)
    assert len(uploaded) == len(given) == 3

    visitor = Visitor(tab, f"{seed} {data}", files, home=data)
    visitor.return_home()
    try:
        for done in range(1, ACTIONS + 1):
            visitor.act()
            assert visitor.errors == []
            if done % ACTIONS_PER_CHECK == 0 or done == ACTIONS:
                check_address(tab)
        assert counts(tab) == uploaded
        assert own_ratings(tab, data, tmp_path) >= given
    finally:
        print(*visitor.diary, log.read_text(), sep="\n")
        tab.page.screenshot(path=tmp_path / "end.png")
    assert visitor.errors == []
    assert not re.search("Traceback|Unexpected error", log.read_text())
    assert tab.outside_requests == []
