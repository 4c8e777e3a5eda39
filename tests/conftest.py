import hashlib
import io
import os
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from cfcore.data.downloads import DOWNLOADS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Whatever needs the public data, a page or a browser is slow."""
    for item in items:
        if "shared" in item.fixturenames or item.path.parent.name in ("ui", "browser"):
            item.add_marker(pytest.mark.slow)


def unavailable(reason):
    """Skip a test that lacks something, except in CI, where everything must run."""
    if os.environ.get("CFCORE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder with the public data sets (`data/`) and the sample files (`inputs/`)."""
    folder = Path(
        os.environ.get("CFCORE_TEST_DATA", Path(__file__).parents[2] / "shared")
    ).resolve()
    if not (folder / "data").is_dir():
        unavailable(f"No test data in {folder}: set CFCORE_TEST_DATA.")
    return folder


@pytest.fixture
def site(monkeypatch, tmp_path):
    """A server on loopback that stands in for GroupLens, and an empty cache."""
    name = "movielens-1m"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "1::7::5::978300760\n2::7::3::978300761\n")
    content = packed.getvalue()
    site = SimpleNamespace(
        status=200, body=content, requests=0, on_request=lambda: None, cache=tmp_path
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests += 1
            site.on_request()
            self.send_response(site.status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(site.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/ml-1m.zip"
        monkeypatch.setitem(
            DOWNLOADS, name, replace(DOWNLOADS[name], url=url, md5=hashlib.md5(content).hexdigest())
        )
        monkeypatch.setenv("CFCORE_CACHE_DIR", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield site
        server.shutdown()
