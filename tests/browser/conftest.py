import pytest

from tests.browser import driver
from tests.conftest import unavailable


@pytest.fixture(scope="session")
def browser():
    if not driver.CHROMIUM:
        unavailable("No Chromium on the PATH: install it, or set CFCORE_CHROMIUM.")
    # Without a graphics card, Chromium would spend much of the processor on emulating one.
    with driver.chromium("--disable-gpu") as launched:
        yield launched


@pytest.fixture(scope="module")
def server():
    with driver.server() as started:
        yield started


@pytest.fixture
def open_tab(browser):
    """Opens tabs, and holds each of them to asking nothing of the network."""
    tabs = []

    def open_tab(url, **options):
        tabs.append(driver.Tab(browser, url, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert [url for tab in tabs for url in tab.outside_requests] == []
