"""The guides shop.md, research.md and demo.md in docs, followed in the browser as written."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

from tests.browser import driver
from tests.browser.test_charts import download
from tests.browser.test_lecture import press, set_rating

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
    assert "Blend is the best choice here" in tab.click("Count repeats too").text

    with zipfile.ZipFile(tab.click("Line-up").download("The split", tmp_path)) as split:
        best_sellers_by_quarter(pd.read_csv(split.open("train.csv"))).to_csv(
            tmp_path / "production.csv", index=False
        )
    tab.upload("Lists made elsewhere", tmp_path / "production.csv").close_popover()
    assert "Blend clearly beats production" in tab.text
    assert "probably seen the test" not in tab.text

    tab.click("Results by segment").select("slice_by", "Country (of the customer)")
    assert "of the tested customers get no hit" in tab.text
    assert "United Kingdom: " in click_row(tab, 0, 0).text
    assert "Held-out purchases" in click_row(tab, 1, 2).main.locator(".tested").inner_text()

    tab.click("Export").control("excluded").locator("textarea").fill("POST\nManual")
    assert "Leaving out 2 products" in tab.click("The model").popover.inner_text()
    lists = pd.read_csv(tab.close_popover().download("Everyone's top 10", tmp_path))
    assert len(lists) == 10 * 4339
    assert not lists["item"].isin(["POST", "M"]).any()
    tab.click("Export").select("exported", "EASE")
    similar = pd.read_csv(tab.download("Similar products", tmp_path))
    assert similar["id"].nunique() == 3665 - 2
    assert not similar[["id", "neighbor"]].isin(["POST", "M"]).any(axis=None)

    experiment = tab.download("Experiment", tmp_path)
    report = open_tab(tab.close_popover().download("Report", tmp_path).as_uri(), wait=False).page
    driver.expect(report.locator("g.subplot")).to_have_count(6)
    assert report.inner_text("h1").startswith("Blend is the best choice")
    limits = report.get_by_text("Confirm the winner in a live test").bounding_box()
    assert limits["y"] + limits["height"] < 720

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
        tab.go("Tune").click("Tune the line-up").click("Search options").slide("trials", -1)
        tab.close_popover().click("Tune them all")
        assert "leads: nDCG@10 is" in tab.headline
        tab.click("Send the winners to Evaluate").click("Random holdout").click(
            "Advanced test settings"
        ).slide("runs", 2).close_popover()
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
            tab.popover.locator("pre").inner_text(),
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


def test_a_lecturer_shows_playground_as_the_demo_says(server, open_tab):
    tab = open_tab(server.url).click("Present").await_steps()
    assert "(TopPop) gets 73% and 0.7%" in tab.headline

    def recall_in_tail(step):
        return float(re.search(r"([\d.]+)% from the long", tab.drag_to(step).release().headline)[1])

    assert max(recall_in_tail("1"), recall_in_tail("500")) < recall_in_tail("20")

    tab.select("slider", "Shrinkage").await_steps()
    assert recall_in_tail("0") < 2
    assert tab.main.locator(".live ol.neighbors").inner_text().count("2 in common") == 5

    tab.select("model", "PureSVD").await_steps()
    assert recall_in_tail("2") < recall_in_tail("50")


def test_a_lecturer_gives_the_lecture_as_the_demo_says(server, open_tab):
    """Each paragraph is a step of the lecture in docs/demo.md."""
    tab = open_tab(f"{server.url}/learn", color_scheme="dark").click("Present")
    assert not tab.sidebar.is_visible()

    def rows():
        return tab.main.locator(".lecture-table:not(:has(input)) tbody tr").all_inner_texts()

    def next_step():
        tab.main.locator("h1").click()  # A slider would keep the key.
        return press(tab, "PageDown")

    assert "Cleo by MSD" in tab.headline
    assert [figure[0] == "-" for figure in rows()[-1].split()[1:]] == [0, 0, 1, 0, 0]
    assert "Ben by MSD" in set_rating(tab, "Ben, Alien", "5").headline
    tab.click("Reset")

    next_step().select("alike", "Pearson")
    assert [row.split()[::4] for row in rows()] == [["Ben", "0.75"], ["Cleo", "0.60"]]

    assert "The Big Green, on 2 shared raters" in next_step().headline
    assert "Ghost, on 119 shared raters" in tab.slide("shrunk_by", 5).headline
    tab.click("See what shrinkage does to the lists")
    driver.expect(tab.main.locator(".live ol.neighbors li").first).to_contain_text("Ghost")
    assert "Ghost, on 119 shared raters" in tab.back().headline

    assert "off by 1.16" in next_step().headline
    assert "off by 0.11" in tab.slide("rank", 1).headline
    assert "18 numbers, for 17 known ratings" in tab.text

    assert "vote on 4%" in next_step().slide("kept", -3).headline
    assert "vote on 79%" in tab.slide("kept", 3).headline

    assert "a score of 2.1" in next_step().headline
    assert "leaves every gap at 0" in tab.slide("rank", 2).headline

    case = next_step().headline
    assert tab.click("Another case").headline != case

    assert "73% of the favourites in the short head, and 0.7%" in next_step().headline

    assert re.search("k = 20 finds the most.*lowest at k = 50", next_step().headline)

    assert re.search("finds 18%.*raw ratings 56%", next_step().headline)
    assert rows()[0].split()[-2] == "1"
    assert "NNCosNgbr raw's list" in tab.select("list_model", "NNCosNgbr raw").text
