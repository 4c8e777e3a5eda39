"""Downloading MovieLens from the page, against a server on loopback."""

import time

import pytest

from cfcore.data import downloads
from cfcore.runtime.cache import CACHE


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("refusal", "status 503"), ("hang", "did not answer"), ("checksum", "not the expected one")],
)
def test_a_failed_download_says_why_and_can_be_tried_again(visit, site, monkeypatch, fault, cause):
    CACHE.clear()
    monkeypatch.setattr(downloads, "_TIMEOUT_SECONDS", 0.5)
    good = dict(vars(site))
    faults = {
        "refusal": {"status": 503},
        "hang": {"on_request": lambda: time.sleep(0.7)},
        "checksum": {"body": site.body[::-1]},
    }
    vars(site).update(faults[fault])
    tab = visit("data", data="movielens-1m")
    assert site.requests == 0
    assert cause in tab.click("Download from GroupLens").text
    vars(site).update(good)
    assert tab.click("Try again").metrics["Ratings"] == "2"
    CACHE.clear()
