import time

import pytest
import requests

from cfcore.data import downloads
from cfcore.data.downloads import DOWNLOADS, download, is_downloaded
from cfcore.data.reading import read
from cfcore.errors import CancelledError, InputError
from cfcore.runtime.progress import Progress, watched

NAME = "movielens-1m"


def test_downloads_once_with_progress(site):
    assert not is_downloaded(NAME)
    with watched(progress := Progress()):
        path = download(NAME)
    assert (progress.stage, progress.fraction) == ("Downloading MovieLens 1M", 1)
    assert is_downloaded(NAME)
    assert read(path).data.mean == 4
    assert (download(NAME), site.requests) == (path, 1)


def test_a_damaged_copy_is_fetched_again(site):
    download(NAME).write_bytes(b"damaged")
    assert download(NAME).read_bytes() == site.body


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("refused", "refused, with status 503"),
        ("cut off", "broke off"),
        ("changed", "not the expected one"),
        ("hang", "did not answer"),
        ("full disk", r"cannot be saved on this computer \(No space left"),
        ("bad certificate", "certificate could not be verified"),
    ],
)
def test_a_failure_leaves_nothing_and_names_its_cause_and_the_way_round(
    site, monkeypatch, fault, cause
):
    def raising(error):
        def fail(*_, **__):
            raise error

        return fail

    site.status = 503 if fault == "refused" else 200
    site.body = {"cut off": site.body[:50], "changed": site.body[::-1]}.get(fault, site.body)
    if fault == "hang":
        monkeypatch.setattr(downloads, "_TIMEOUT_SECONDS", 0.05)
        site.on_request = lambda: time.sleep(0.5)
    elif fault == "full disk":
        monkeypatch.setattr(
            "pooch.downloaders.open", raising(OSError(28, "No space left on device")), raising=False
        )
    elif fault == "bad certificate":
        monkeypatch.setattr("requests.get", raising(requests.exceptions.SSLError()))
    with pytest.raises(InputError, match=rf"{cause}.*ml-1m\.zip with a browser"):
        download(NAME)
    assert list(site.cache.iterdir()) == []


def test_cancelling_leaves_nothing(site):
    progress = Progress()
    site.on_request = lambda: setattr(progress, "cancelled", True)
    with watched(progress), pytest.raises(CancelledError):
        download(NAME)
    assert (site.requests, list(site.cache.iterdir())) == (1, [])


def test_unknown_name():
    with pytest.raises(InputError, match="movielens-100k"):
        is_downloaded("movielens-5k")


def test_checksums_are_the_published_ones(shared):
    published = (shared / "data" / "README.md").read_text(encoding="utf-8")
    for each in DOWNLOADS.values():
        assert f"`{each.url.rpartition('/')[2].removesuffix('.zip')}` | `{each.md5}`" in published
