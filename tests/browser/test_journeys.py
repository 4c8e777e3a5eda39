"""Three people use the dashboard from start to finish."""

import json
import subprocess
import sys
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.data.synthetic import Synthetic, generate
from tests.browser import driver
from tests.browser.test_lecture import set_rating

LETTERBOXD_EXPORT = """Date,Name,Year,Letterboxd URI,Rating
2023-03-01,Fargo,1996,https://example.org/a,4
2023-03-02,Léon: The Professional,1994,https://example.org/b,4.5
2023-03-03,Chinatown,1974,https://example.org/c,3.5
2023-03-04,A Film Nobody Made,2022,https://example.org/d,1
"""


@pytest.mark.slow
def test_a_student_on_first_contact(server, open_tab, tmp_path):
    tab = open_tab(server.url)
    assert "Popularity (TopPop) gets 73% and 0.7%" in tab.await_steps().headline
    tab.click("New to this? Start the lecture")
    assert "Cleo by MSD" in tab.text

    # Ben's Alien goes from 3 to 5, so his MSD with Ann rises from 1/4 to 3/8, past Cleo's 4/13.
    assert "Ben by MSD" in set_rating(tab, "Ben, Alien", "5").headline
    assert "4.00 by the plain" in tab.click("Next: Predicting a rating").select("votes", "2").text
    assert "Ben,5,2,1,3" in unquote(tab.page.url)
    assert "With 2 factors" in tab.click("4 · Matrix factorization").slide("rank", 1).headline
    assert "no neighbor can vote" in tab.click("Next: Sparsity").headline
    case = tab.click("7 · The top-N test").headline
    assert tab.click("Another case").headline != case
    assert "TopPop finds" in tab.click("Next: The long tail").headline

    assert "most popular items" in tab.go("Recommend").click("Yourself").text
    tab.search("own item", "toy story").control("rate 1").get_by_text("5").click()
    assert "you liked Toy Story" in tab.rest().text
    assert "predicted ★" not in tab.text
    tab.main.locator(".ranked").nth(1).locator("summary").first.click()
    assert "predicted ★" in tab.text
    assert "You would give" in tab.click("Prediction").headline
    tab.back()
    export = tmp_path / "letterboxd.csv"
    export.write_text(LETTERBOXD_EXPORT, "utf-8")
    tab.click("Import").upload("Letterboxd", export).close_popover()
    assert "Not found: A Film Nobody Made" in tab.text
    kept = tab.download("Download my ratings", tmp_path)
    later = open_tab(tab.page.url).click("Import").upload("Letterboxd", kept)
    assert (
        later.main.locator(".ranked").all_inner_texts()
        == tab.main.locator(".ranked").all_inner_texts()
    )


@pytest.mark.slow
def test_a_lecturer_looks_closer_and_hands_out_the_view(server, open_tab):
    tab = open_tab(f"{server.url}/neighbors", color_scheme="dark")
    tab.search("item", "star wars new hope").select("model.similarity", "Cosine")
    assert "Empire Strikes Back" in tab.headline
    assert "Pearson similarity" in tab.back().text
    tab.main.locator(".neighbors td:nth-child(3) a").nth(1).click()
    with tab.rest().page.expect_download() as image:
        tab.chart("shared-ratings").hover()
        tab.chart("shared-ratings").locator(".modebar-btn").first.click()
    assert image.value.suggested_filename == "shared-ratings.png"
    second = api.neighbors(api.load("movielens-small"), "item_knn", item=260)["label"][1]
    assert f"b: {second[:20]}" in tab.text

    tab.go("Predict").select("user", "15").search("item", "chinatown")
    assert "User 15 would give Chinatown" in tab.headline
    tab.go("Recommend").select("user", "98").click("What if…").select(
        "edit", "Titanic (1997): 5"
    ).close_popover()
    assert "▲" in tab.main.locator(".ranked").last.inner_text()
    with driver.server() as fresh:
        assert (
            open_tab(tab.page.url.replace(server.url, fresh.url), color_scheme="dark").text
            == tab.text
        )

    tab.go("Learn").click("10 · Predicting or ranking").click("Repeat the 2010 study")
    assert "fraction=0.014" in unquote(tab.page.url)
    assert "/evaluate" in tab.page.url


def test_an_analyst_with_a_purchase_log(server, open_tab, tmp_path):
    bought = generate(Synthetic(users=400, items=300, sparsity=0.93)).to_frame()
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        np.random.default_rng(0).integers(300, size=len(bought)), "D"
    )
    log = pd.DataFrame(
        {
            "OrderDate": days,
            "CustomerID": "C" + bought["user"],
            "ProductID": "SKU-" + bought["item"],
        }
    )
    log.assign(Quantity=bought["rating"].astype(int)).to_csv(
        tmp_path / "orders.csv", sep=";", index=False
    )

    tab = open_tab(f"{server.url}/data").click("Upload your own")
    tab.upload("Ratings", tmp_path / "orders.csv")
    assert "This data is implicit" in tab.text
    assert "because you chose SKU-" in tab.go("Recommend").main.text_content()
    stranger = open_tab(tab.page.url)
    assert "needs an upload" in stranger.text
    assert "SKU-" not in stranger.page.content()

    assert "Cut in time, testing from 2024-" in tab.go("Evaluate").text
    # Two factors are too few, so the search has something to improve.
    tab.go("Tune").select("model", "PureSVD").click("Search settings").slide("model.factors", 1)
    tab.click("Search options").slide("trials", -1).close_popover().click("Start the search")
    assert "in the test on a cut in time" in tab.text
    tab.click("Use the winner").go("Evaluate").click("Export")

    table, experiment = (
        pd.read_csv(tab.download("Table", tmp_path)),
        tab.download("Experiment", tmp_path),
    )
    rerun = json.loads(
        subprocess.check_output([sys.executable, "-m", "cfcore", "run", experiment, "--json"])
    )
    assert rerun["data_matches"]
    assert [model["full"]["tail"]["recall"][9] for model in rerun["models"]] == pytest.approx(
        table["value_tail"], abs=1e-6
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", tab.popover.locator("pre").inner_text()], cwd=tmp_path, text=True
    )
    assert all(f"{recall:.6f}" in printed for recall in table["value_all"])
    assert set(pd.read_csv(tab.download("Per-user metrics", tmp_path))["model"]) == set(
        table["model"]
    )
    lists = pd.read_csv(tab.close_popover().download("Everyone's top 10", tmp_path))
    assert len(lists) == 10 * log["CustomerID"].nunique()

    report = open_tab(tab.download("Report", tmp_path).as_uri(), wait=False).page
    driver.expect(report.locator("g.subplot")).to_have_count(6)
    assert "SHA-256 of the ratings" in report.inner_text("body")

    reopened = (
        open_tab(f"{server.url}/evaluate?data=toy")
        .click("Random holdout")
        .upload("Open a saved", experiment)
    )
    reopened.upload("Ratings", tmp_path / "orders.csv")
    assert "data differs" not in reopened.text
    drawn = [
        sorted(y for name, y in panel.items() if not name.startswith("Before: "))
        for panel in tab.curves
    ]
    assert [sorted(panel.values()) for panel in reopened.curves] == drawn != []
    log[1:].to_csv(tmp_path / "orders.csv", index=False)
    changed = (
        open_tab(f"{server.url}/evaluate?data=toy")
        .click("Random holdout")
        .upload("Open a saved", experiment)
    )
    assert "data differs" in changed.upload("Ratings", tmp_path / "orders.csv").text
