"""The two jobs of docs/shop.md and docs/research.md, done in the browser as written."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

from tests.browser import driver
from tests.browser.test_charts import download

EXAMPLE = Path(__file__).parents[2] / "examples" / "nmf.py"


def click_row(tab, table, row):
    grid = tab.main.get_by_test_id("stDataFrame").nth(table)
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    tab.page.mouse.click(box["x"] + 60, box["y"] + 35 * (row + 1.5), delay=80)
    return tab.rest()


def best_sellers_by_quarter(train):
    """A stand-in for the system in production."""
    best = train[train["time"] > "2011-08-20"]["item"].value_counts().index[:60]
    ranked = pd.DataFrame({"StockCode": best, "Rank": range(1, 61)})
    return pd.DataFrame({"CustomerID": train["user"].unique()}).merge(ranked, how="cross")


def test_a_shop_chooses_a_recommender_and_hands_it_over(server, open_tab, shared, tmp_path):
    orders = shared / "data" / "online-retail" / "orders.csv.gz"
    tab = open_tab(server.url).click("Upload your own").upload("Ratings", orders).go("Evaluate")
    assert "Split by time" in tab.text
    assert "Cut in time, testing from 2011-11-" in tab.text
    assert "Buy again is the best choice here" in tab.click("Count repeats too").text

    with zipfile.ZipFile(tab.click("Line-up").download("The split", tmp_path)) as split:
        best_sellers_by_quarter(pd.read_csv(split.open("train.csv"))).to_csv(
            tmp_path / "production.csv", index=False
        )
    tab.upload("Lists made elsewhere", tmp_path / "production.csv").close_popover()
    assert "Buy again clearly beats production" in tab.text
    assert "probably seen the test" not in tab.text

    tab.click("Results by segment").select("slice_by", "Country (of the customer)")
    assert "of the tested customers get no hit" in tab.text
    assert "United Kingdom: " in click_row(tab, 0, 0).text
    assert "Held-out purchases" in click_row(tab, 1, 2).main.locator(".tested").inner_text()

    tab.click("Export").control("excluded").locator("textarea").fill("POST\nManual")
    assert "Leaving out 2 products" in tab.click("The model").text
    lists = pd.read_csv(tab.download("Everyone's top 10", tmp_path))
    assert len(lists) == 10 * 4339
    assert not lists["item"].isin(["POST", "M"]).any()
    tab.select("exported", "EASE")
    similar = pd.read_csv(tab.download("Similar products", tmp_path))
    assert similar["id"].nunique() == 3665 - 2
    assert not similar[["id", "neighbor"]].isin(["POST", "M"]).any(axis=None)

    report = open_tab(tab.download("Report", tmp_path).as_uri(), wait=False).page
    driver.expect(report.locator("g.subplot")).to_have_count(6)
    assert report.inner_text("h1").startswith("Buy again is the best choice")
    limits = report.get_by_text("Confirm the winner in a live test").bounding_box()
    assert limits["y"] + limits["height"] < 720

    experiment = tab.download("Experiment", tmp_path)
    later = (
        open_tab(f"{server.url}/evaluate?data=toy")
        .click("Random holdout")
        .upload("Open a saved", experiment)
    )
    later.upload("Ratings", orders).click("Line-up").upload(
        "Lists made elsewhere", tmp_path / "production.csv"
    )
    assert "data differs" not in later.text
    assert (
        [list(panel.values()) for panel in later.curves]
        == [list(panel.values()) for panel in tab.curves]
        != []
    )


def test_a_researcher_puts_a_model_beside_tuned_baselines(open_tab, tmp_path):
    link = "data=synthetic:users=400,items=300,sparsity=0.9&models=toppop+puresvd+ease"
    with driver.server([*driver.SERVE, "--plugin", EXAMPLE]) as server:
        tab = (
            open_tab(f"{server.url}/evaluate?{link}")
            .select("model", "nmf")
            .select("measure", "nDCG")
        )
        tab.go("Tune").click("The whole line-up").slide("trials", -1).click("Tune them all")
        assert "nDCG@10 (all items) on validation data" in tab.text
        tab.click("Send the winners to Evaluate").click("Random holdout").click("Advanced").slide(
            "runs", 2
        ).close_popover()
        assert "over 3 runs" in tab.text
        assert "Against " in tab.click("Significance").text
        assert b">nDCG</text>" in download(tab.chart("curves"), "Download as SVG")[1]
        tab.click("Export")
        latex, table = (
            tab.download("LaTeX", tmp_path).read_text(),
            pd.read_csv(tab.download("Table", tmp_path)),
        )
        experiment, snippet = (
            tab.download("Experiment", tmp_path),
            tab.main.locator("pre").inner_text(),
        )
    assert [model.partition(":")[0] for model in table["model"]] == [
        "toppop",
        "puresvd",
        "ease",
        "nmf",
    ]
    best = table.loc[table["value_all"].idxmax()]
    assert rf"\textbf{{{best['value_all']:.3f}}} $\pm$ {best['spread_all']:.3f}" in latex
    assert "runs=3" in snippet
    rerun = subprocess.check_output(
        [sys.executable, "-m", "cfcore", "run", experiment, "--plugin", EXAMPLE, "--json"]
    )
    assert [round(model["lists"]["ndcg"][9], 6) for model in json.loads(rerun)["models"]][
        -1
    ] == round(table["value_all"][3], 6)
