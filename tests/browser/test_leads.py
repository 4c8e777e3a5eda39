"""Clicks lead on, Back returns, and users' text stays text on the way."""

from urllib.parse import parse_qsl, urlparse

import pandas as pd
import pytest

pytestmark = pytest.mark.slow
SMALL = "synthetic:users=200,items=200,sparsity=0.8"


def choices(tab):
    return dict(parse_qsl(urlparse(tab.page.url).query))


def click_on(tab, element):
    """Plotly listens on a layer above its bars, and takes a click only where the pointer rested."""
    box = element.bounding_box()
    for step in (-1, 0):
        tab.page.mouse.move(box["x"] + box["width"] / 2 + step, box["y"] + box["height"] / 2)
        tab.page.wait_for_timeout(200)
    tab.page.mouse.down()
    tab.page.mouse.up()
    return tab.rest()


def test_back_leaves_from_the_root_address(server, open_tab):
    tab = open_tab(server.url)
    assert "long tail" in tab.headline
    tab.page.go_back()
    assert tab.page.url == "about:blank"


def test_a_jump_of_several_steps_back_restores_that_view(server, open_tab):
    tab = open_tab(f"{server.url}/neighbors?item=1")
    address, headline = tab.page.url, tab.headline
    tab.go("Predict").select("model", "PureSVD").search("item", "chinatown")
    assert tab.back(3).headline == headline
    assert tab.page.url == address


def test_names_bars_and_the_graph_lead_on_and_back_returns(server, open_tab):
    tab = open_tab(f"{server.url}/neighbors?data=toy&model=user_knn:similarity=msd&user=Ann")
    assert "Nearest to Cleo" in tab.click("Cleo").headline
    assert "Nearest to Ann" in tab.back().headline
    assert "Nearest to Ben" in tab.click("Ben").headline
    assert "Nearest to Dev" in tab.click("Graph").click_in_scene("Dev").headline
    assert "Dev would give Brazil" in tab.click("Predictions").headline
    assert choices(tab)["model"] == "user_knn:similarity=msd"
    assert (
        "Nearest to Cleo"
        in click_on(tab, tab.chart("waterfall").locator("a").filter(has_text="Cleo")).headline
    )
    assert "Nearest to Ann" in tab.back(5).headline

    tab.go("Explore").click("Table").click("Popularity")  # Ann is second, and Brazil third.
    assert (
        "Ann would give Brazil"
        in click_on(tab, tab.control("chart table").locator(".heatmap-label").nth(7)).headline
    )


def test_the_map_keeps_its_zoom_while_one_clicks_through_it(server, open_tab):
    tab = open_tab(f"{server.url}/explore?data={SMALL}&item=7")
    before = tab.point_in_scene("9")
    tab.page.mouse.move(*before)
    tab.page.mouse.wheel(0, -400)
    tab.rest().click_in_scene("9")
    assert choices(tab)["item"] == "9"
    assert tab.main.locator(".short-list > b").inner_text() == "Item 9"
    assert tab.main.locator(".scene").evaluate("frame => frame.picture.view.zoom") > 2
    assert tab.back().main.locator(".short-list > b").inner_text() == "Item 7"


def test_odd_ids_stay_text_in_charts_and_links(server, open_tab, tmp_path):
    items = ["<b>bold</b>", 'a&item=b"#c', "</script><i>x</i>", "$x$ %{y} **z**"]
    rows = [
        (f"<u>{user}</u>", item, 1 + (user + at * user) % 5)
        for user in range(6)
        for at, item in enumerate(items)
    ]
    pd.DataFrame(rows[1:], columns=["user", "item", "rating"]).to_csv(
        tmp_path / "odd.csv", index=False
    )
    tab = open_tab(f"{server.url}/explore?model=item_knn:similarity=cosine").click(
        "Upload your own"
    )
    tab.upload("Ratings", tmp_path / "odd.csv")
    for item in items:
        assert tab.click_in_scene(item).main.locator(".short-list > b").inner_text() == item
    tab.main.get_by_role("link", name=items[1]).click()
    assert choices(tab.rest())["item"] == items[1]
    for view in ("Lists on the map", "Factors", "Table"):
        assert (
            not tab.click(view)
            .main.locator("u, i, b:text-is('bold'), tspan:text-is('bold')")
            .count()
        )
    assert "<b>bold</b>" in tab.text
    assert f"Nearest to {items[1]}" in tab.go("Neighbors").headline
    assert "<b>bold</b>" in tab.go("Recommend").text


def test_the_menu_fits_on_one_line(server, open_tab):
    links = open_tab(f"{server.url}/data?data=toy").control("navigation").get_by_role("link").all()
    assert len(links) == 9
    assert len({link.bounding_box()["y"] for link in links}) == 1
