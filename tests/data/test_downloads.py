import pytest

from cfcore.data.downloads import DOWNLOADS, download, is_downloaded
from cfcore.data.reading import read
from cfcore.errors import Cancelled, InputError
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


@pytest.mark.parametrize("fault", ["refused", "cut off", "changed"])
def test_a_failure_leaves_nothing_and_names_the_way_round(site, fault):
    site.status = 503 if fault == "refused" else 200
    site.body = {"cut off": site.body[:50], "changed": site.body[::-1]}.get(fault, site.body)
    with pytest.raises(InputError, match=r"ml-1m\.zip with a browser"):
        download(NAME)
    assert list(site.cache.iterdir()) == []


def test_cancelling_leaves_nothing(site):
    progress = Progress()
    site.on_request = lambda: setattr(progress, "cancelled", True)
    with watched(progress), pytest.raises(Cancelled):
        download(NAME)
    assert (site.requests, list(site.cache.iterdir())) == (1, [])


def test_unknown_name():
    with pytest.raises(InputError, match="movielens-100k"):
        is_downloaded("movielens-5k")


def test_checksums_are_the_published_ones(shared):
    published = (shared / "data" / "README.md").read_text(encoding="utf-8")
    for each in DOWNLOADS.values():
        assert f"`{each.url.rpartition('/')[2].removesuffix('.zip')}` | `{each.md5}`" in published
