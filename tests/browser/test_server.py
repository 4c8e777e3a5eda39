"""The served app: deep links, safe defaults, users' text, and the installed package."""

import http.client
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.browser import driver
from tests.data.reading.samples import write_sample

ROOT = Path(__file__).parents[2]
AWKWARD = [
    "M*A*S*H *",
    "![x](http://127.0.0.2:9/a.png)",
    "<img src=x><b>bold</b>",
    "=1+1",
    ":red[r] :smile: $a$ -> `b`",
    "%{x} &amp; www.example.org",
]


def listening_addresses(server):
    return {
        each.laddr.ip
        for each in psutil.Process(server.process.pid).net_connections()
        if each.status == "LISTEN"
    }


def test_from_a_deep_link_and_an_upload_to_the_published_curves(open_tab, shared):
    folder = shared / "data" / "ml-1m"
    with driver.server() as fresh:
        tab = open_tab(f"{fresh.url}/evaluate?data=upload&test=upload")
        assert "needs an upload" in tab.text
        tab.upload("Ratings", folder / "ratings.csv.gz", folder / "movies.dat")
        tab.control("setup").get_by_role("button").first.click()
        tab.rest().upload("Test file", folder / "probe.csv").close_popover()
        tab.click("Line-up").click("Cremonesi et al. (2010)").close_popover()
        assert "3,188 held-out" in tab.text
        assert "The short head is the 233 most popular" in tab.text
        drawn = tab.curves
    published = {
        "MovieAvg": (0.0568, 0.0946, 0.0223),
        "TopPop": (0.2759, 0.5745, 0.0028),
        "CorNgbr": (0.1825, 0.2828, 0.0908),
        "NNCosNgbr": (0.2559, 0.3510, 0.1689),
        "NNCosNgbr raw": (0.4629, 0.7231, 0.2248),
        "PureSVD (factors = 50)": (0.5318, 0.7383, 0.3428),
        "PureSVD (factors = 150)": (0.4025, 0.4028, 0.4022),
    }
    for name, recalls in published.items():
        assert [panel[name][9] for panel in drawn] == pytest.approx(recalls, abs=0.003), name


def write_awkward_ratings(file):
    """Write ratings in which each of the awkward names is a user, and also an item."""
    rows = [
        (user, item, 1 + (a * b + a + b) % 5)
        for a, user in enumerate(AWKWARD)
        for b, item in enumerate(AWKWARD)
        if a != b
    ]
    pd.DataFrame(rows, columns=["user", "item", "rating"]).to_csv(file, index=False)


def test_users_text_stays_text(server, open_tab, tmp_path):
    write_awkward_ratings(tmp_path / "*a* <b>.csv")
    tab = open_tab(f"{server.url}/predict?data=upload&model=item_knn:similarity=cosine").upload(
        "Ratings", tmp_path / "*a* <b>.csv"
    )
    markup = (
        "img, b, del, .katex-error, a[href^='http://www'], "
        "h1 :is(em, strong, a, .katex, [style*=color])"
    )
    for text in AWKWARD:
        tab.select("user", text).select("item", text)
        assert f"{text} would give {text} a" in tab.headline
        ticks = tab.chart("waterfall").locator("a").all_text_contents()
        assert all(
            any(tick.startswith(other[:24]) for tick in ticks) for other in AWKWARD if other != text
        )
        assert not tab.main.locator(markup).count()
    for page in ("Data", "Neighbors", "Recommend"):
        assert not tab.go(page).main.locator(markup).count()
    assert not tab.click("History and scores").main.locator(markup).count()
    assert all(text in tab.text for text in AWKWARD)
    exported = tab.select("user", "=1+1").download("Download lists", tmp_path)
    assert set(pd.read_csv(exported)["item"]) == {"'=1+1"}


def test_a_second_upload_replaces_the_first(server, open_tab, tmp_path):
    tab = open_tab(f"{server.url}/data?data=upload").upload(
        "Ratings", write_sample(tmp_path, "clean.csv")
    )
    second = write_sample(tmp_path, "excel-korean.csv")
    tab.upload("Ratings", second).go("Predict")
    assert tab.control("data").locator("input").input_value() == "excel-korean.csv (uploaded)"
    users = pd.read_csv(second, encoding="cp949")["사용자"]
    assert any(user in tab.headline for user in users)


def test_a_model_of_the_line_up_can_be_changed_twice(server, open_tab):
    tab = open_tab(f"{server.url}/evaluate?models=puresvd:factors=50&model=toppop").click("Line-up")
    tab.select("adjusted", "PureSVD").slide("adjusted.factors", -1).slide("adjusted.factors", -1)
    assert "puresvd%3Afactors%3D20" in tab.page.url


def test_looking_into_popovers_changes_nothing(server, open_tab):
    tab = open_tab(f"{server.url}/evaluate?models=toppop&data=movielens-small").click("All items")
    tab.click("Random holdout").close_popover().click("Line-up").close_popover()
    tab.click("1,000 random items")
    assert tab.page.url.partition("?")[2] == "models=toppop&data=movielens-small&protocol=sampled"


def test_every_control_of_one_choice_shows_it(server, open_tab):
    tab = open_tab(f"{server.url}/predict").select("user", "15").go("Recommend")
    assert tab.control("user").locator("input").input_value() == "15"
    tab.click("Line-up").close_popover().slide("model.k", 1).select("user", "16")
    assert "k%3D50" in tab.page.url
    assert "50" in tab.control("model.k").inner_text()


def test_what_is_open_stays_open_when_its_label_changes(server, open_tab):
    tab = open_tab(f"{server.url}/evaluate?data=synthetic:users=200,items=200,sparsity=0.8")
    assert "Filters (on)" in tab.click("Filters").slide("min_user_ratings", 1).sidebar.inner_text()
    assert tab.control("min_item_ratings").is_visible()
    tab.click("Random holdout").select("split", "K-fold")
    assert "K-fold" in tab.control("setup").inner_text()
    assert tab.control("split.folds").is_visible()


def test_cancel_stops_the_processor(server, open_tab):
    tab = open_tab(
        f"{server.url}/evaluate?models=toppop&model=svdpp:factors=300,epochs=1000", wait=False
    )
    driver.expect(tab.main).to_contain_text("Learning factors")
    driver.expect(tab.chart("curves")).to_contain_text("TopPop")
    assert "Stopped" in tab.click("Stop here").text
    assert "Personalization" not in tab.text
    assert "TopPop has sampled recall@10" in tab.text  # What was finished is kept.
    process = psutil.Process(server.process.pid)
    assert any(process.cpu_percent(0.5) < 20 for _ in range(20))


def test_streamlit_run_is_as_safe_as_the_command(open_tab):
    command = sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless", "true"
    with driver.server(command, "--server.port", cwd=ROOT) as plain:
        assert "Nearest to" in open_tab(f"{plain.url}/neighbors").text
        assert listening_addresses(plain) == {"127.0.0.1"}


@pytest.mark.parametrize(("options", "status"), [([], 403), (["--allow-host", "lab.test"], 101)])
def test_other_host_names_are_refused_unless_allowed(options, status):
    with driver.server([*driver.SERVE, *options]) as started:
        connection = http.client.HTTPConnection(started.url.removeprefix("http://"))
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
        connection.request(
            "GET",
            "/_stcore/stream",
            headers=upgrade | {"Host": "lab.test", "Sec-WebSocket-Key": "A" * 22 + "=="},
        )
        assert connection.getresponse().status == status


def test_the_wheel_serves_from_any_folder_even_when_read_only(open_tab, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"cfcore"}
    # A file in the place of each cache folder makes the install read-only, even to root.
    for package in list(site.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    with driver.server(cwd=tmp_path, env=environment) as installed:
        tab = open_tab(installed.url)
        assert "Item-based kNN (k = 40) gets" in tab.headline
        assert "Nearest to" in tab.go("Neighbors").text
        assert listening_addresses(installed) == {"127.0.0.1"}
    if sys.platform == "linux":
        assert list((tmp_path / "cache").rglob("weighing*.nbi"))
