"""The charts zoom, hide lines, compare models and download, on the pages and in the report."""

import os
import re
from urllib.parse import parse_qsl, urlparse

import pandas as pd
import pytest

from tests.browser import driver
from tests.browser.driver import expect
from tests.browser.test_leads import SMALL, click_on
from tests.reporting.test_charts import AWKWARD, with_outside_lists

EVALUATE = f"evaluate?data={SMALL}&models=toppop+puresvd:factors=5&model=item_knn:shrinkage=0"
BUTTONS = ["Download as PNG", "Download as SVG", "Zoom", "Pan", "Reset the zoom"]


@pytest.fixture
def evaluate(server, open_tab):
    return open_tab(f"{server.url}/{EVALUATE}", height=1200)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text(with_outside_lists(AWKWARD).report(n=5), "utf-8")
    return file.as_uri()


def axis_range(chart, axis):
    return chart.evaluate("(chart, axis) => chart.layout[axis].range", axis)


def lines_per_panel(chart):
    # Where a band takes the place of a line, Plotly leaves that line behind with no width.
    drawn = ".js-line:not([style*='stroke-width: 0'])"
    return [panel.locator(drawn).count() for panel in chart.locator("g.subplot").all()]


def point_in_first_panel(chart, across, down):
    chart.scroll_into_view_if_needed()
    box = chart.locator(".nsewdrag").first.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def zoom_in(chart):
    mouse = chart.page.mouse
    mouse.move(*point_in_first_panel(chart, 0.25, 0.25))
    mouse.down()
    mouse.move(*point_in_first_panel(chart, 0.75, 0.75), steps=3)
    mouse.up()


def press(chart, title):
    chart.hover()
    chart.get_by_role("button", name=title, exact=True).click()


def download(chart, title):
    with chart.page.expect_download() as started:
        press(chart, title)
    return started.value.suggested_filename, started.value.path().read_bytes()


def toggle_in_legend(chart, name):
    chart.locator(".legend .traces").filter(has_text=name).locator(".legendtoggle").click()


def test_the_zoom_and_the_hidden_lines_survive_a_tweak(evaluate):
    chart = evaluate.chart("curves")
    assert lines_per_panel(chart) == [3, 3, 3]
    toggle_in_legend(chart, "TopPop")
    expect(chart.locator(".subplot .js-line")).to_have_count(6)
    assert lines_per_panel(chart) == [2, 2, 2]
    zoom_in(chart)
    zoomed = axis_range(chart, "xaxis"), axis_range(chart, "yaxis")
    assert 5 < zoomed[0][0] < zoomed[0][1] < 16
    assert axis_range(chart, "xaxis3") == pytest.approx(zoomed[0])

    before = evaluate.curves
    evaluate.slide("model.k", -3).click("95% bands")
    assert evaluate.curves != before
    assert (axis_range(chart, "xaxis"), axis_range(chart, "yaxis")) == zoomed
    # The previous curve has joined, without a band. TopPop's new band is hidden with its line.
    assert (lines_per_panel(chart), chart.locator(".subplot .js-fill").count()) == ([3, 3, 3], 6)

    evaluate.go("Data").go("Evaluate")
    assert axis_range(chart, "xaxis") == zoomed[0]
    press(chart, "Reset the zoom")
    assert axis_range(chart, "xaxis") == [1, 20]
    toggle_in_legend(chart, "TopPop")
    expect(chart.locator(".subplot .js-fill")).to_have_count(9)


def test_a_double_click_and_another_measure_undo_the_zoom(evaluate):
    chart = evaluate.chart("curves")
    zoom_in(chart)
    evaluate.rest().page.mouse.dblclick(*point_in_first_panel(chart, 0.5, 0.1), delay=30)
    evaluate.rest()
    assert axis_range(chart, "xaxis") == [1, 20]
    zoom_in(chart)
    evaluate.click("All items")
    assert axis_range(chart, "xaxis") == [1, 20]


def test_panels_share_a_scale_on_request(evaluate):
    chart = evaluate.chart("curves")
    assert axis_range(chart, "yaxis2") != axis_range(chart, "yaxis3")
    evaluate.control("common_scale").locator("label").first.click()
    evaluate.rest()
    assert axis_range(chart, "yaxis") == axis_range(chart, "yaxis2") == axis_range(chart, "yaxis3")
    assert axis_range(chart, "yaxis")[0] == 0


def test_pointing_at_an_n_compares_all_models_there(evaluate):
    chart = evaluate.chart("curves")
    evaluate.page.mouse.move(*point_in_first_panel(chart, 9 / 19, 0.5), steps=2)
    tooltip = chart.locator(".hoverlayer")
    expect(tooltip).to_contain_text("Sampled recall@10")
    for name, values in evaluate.curves[0].items():
        assert f"{name} : {values[9]:.3f}" in tooltip.text_content()


def test_a_chart_downloads_as_png_and_svg_and_has_no_other_way_out(evaluate):
    chart = evaluate.chart("curves")
    titles = [button.get_attribute("data-title") for button in chart.locator(".modebar-btn").all()]
    assert titles == BUTTONS
    name, png = download(chart, "Download as PNG")
    assert (name, png[:4]) == ("curves.png", b"\x89PNG")
    name, svg = download(chart, "Download as SVG")
    assert (name, b">TopPop<" in svg, b"Sampled protocol" in svg) == ("curves.svg", True, True)


def test_a_chart_follows_the_theme_and_the_width(evaluate):
    chart = evaluate.chart("curves")
    title = chart.locator(".gtitle")
    headline = evaluate.main.locator("h1").first
    light = headline.evaluate("text => getComputedStyle(text).color")
    expect(title).to_have_css("fill", light)
    evaluate.page.emulate_media(color_scheme="dark")
    expect(headline).not_to_have_css("color", light)
    expect(title).to_have_css("fill", headline.evaluate("text => getComputedStyle(text).color"))

    evaluate.page.set_viewport_size({"width": 390, "height": 800})
    evaluate.rest()
    panels = [panel.bounding_box() for panel in chart.locator(".nsewdrag").all()]
    assert len({panel["x"] for panel in panels}) == 1
    assert all(200 < panel["width"] < 390 - panel["x"] for panel in panels)


def test_a_swipe_over_a_chart_does_not_zoom_it(server, open_tab):
    tab = open_tab(f"{server.url}/{EVALUATE}", width=390, has_touch=True, is_mobile=True)
    chart = tab.chart("curves")
    zoom_in(chart)
    assert axis_range(chart, "xaxis") == [1, 20]


def test_plotly_is_loaded_once_from_under_the_base_path_and_kept(open_tab):
    with driver.server(env=os.environ | {"STREAMLIT_SERVER_BASE_URL_PATH": "lab/one"}) as server:
        tab = open_tab(f"{server.url}/lab/one/{EVALUATE}").go("Predict").go("Evaluate")
        assert tab.curves
        loaded = tab.page.evaluate("performance.getEntriesByType('resource').map(r => r.name)")
        (address,) = [name for name in loaded if re.search(r"/plotly-[\d.]+\.min\.js", name)]
        assert address.startswith(f"{server.url}/lab/one/plotly-")
        assert "immutable" in tab.page.request.get(address).headers["cache-control"]


def test_a_chart_says_when_plotly_is_missing_and_comes_with_the_next_tweak(server, open_tab):
    tab = open_tab(f"{server.url}/recommend?data={SMALL}")
    tab.page.route("**/plotly-*.min.js", lambda route: route.abort())
    assert "The chart could not be loaded" in tab.go("Predict").text
    tab.page.unroute("**/plotly-*.min.js")
    expect(tab.slide("model.k", -3).chart("waterfall")).to_be_visible()
    assert "could not be loaded" not in tab.text


def test_the_waterfall_links_by_name_and_by_bar_and_keeps_odd_names_text(
    server, open_tab, tmp_path
):
    items = ["plain", 'a&item=b"#c %41', AWKWARD]
    rows = [
        (f"u{user}", item, 1 + (user + position * user) % 5)
        for user in range(6)
        for position, item in enumerate(items)
    ]
    file = tmp_path / "odd.csv"
    pd.DataFrame(rows[1:], columns=["user", "item", "rating"]).to_csv(file, index=False)
    model = "item_knn:similarity=cosine,center=none"
    tab = open_tab(f"{server.url}/predict?data=upload&model={model}").upload("Ratings", file)
    chart = tab.select("user", "u0").select("item", "plain").chart("waterfall")
    names = chart.locator("a").all_text_contents()
    assert sorted(names) == sorted(items[1:])
    assert b"<a " not in download(chart, "Download as SVG")[1]

    for position, name in enumerate(names):
        for target in (chart.locator("a"), chart.locator(".waterfalllayer .point path")):
            link = dict(parse_qsl(urlparse(click_on(tab, target.nth(position)).page.url).query))
            assert (link["item"], link["model"]) == (name, model)
            assert f"Nearest to {name}" in tab.headline
            tab.back()


def test_the_waterfall_resets_its_zoom_to_the_score_on_show(server, open_tab):
    tab = open_tab(f"{server.url}/predict?data=toy&model=user_knn&user=Ann&item=Dune")
    chart = tab.chart("waterfall")
    zoom_in(chart)
    tab.select("user", "Dev")
    whole = axis_range(chart, "xaxis")
    assert whole == axis_range(open_tab(tab.page.url).chart("waterfall"), "xaxis")
    zoom_in(chart)
    assert axis_range(chart, "xaxis") != whole
    press(chart, "Reset the zoom")
    assert axis_range(chart, "xaxis") == whole


def test_the_report_draws_the_same_figures_offline(browser, report):
    page = browser.new_page(offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(report)
    chart = page.locator(".js-plotly-plot").first
    assert lines_per_panel(chart) == [2, 2, 2]
    assert chart.locator(".legendtext").all_text_contents()[1] == AWKWARD
    toggle_in_legend(chart, AWKWARD)
    expect(chart.locator(".subplot .js-line")).to_have_count(3)
    zoom_in(chart)
    assert axis_range(chart, "xaxis")[0] > 1
    assert download(chart, "Download as PNG")[0] == "recall.png"
    assert chart.locator(".modebar-btn").count() == len(BUTTONS)
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [report]
    assert errors == []
    page.close()


def test_the_reports_first_screen_reads_without_scripts(open_tab, report):
    page = open_tab(report, wait=False, java_script_enabled=False).page
    assert page.inner_text("h1").startswith("EASE is the best choice")
    assert AWKWARD in page.locator("svg").first.text_content()
    limits = page.get_by_text("Confirm the winner in a live test").bounding_box()
    assert limits["y"] + limits["height"] < 720
    assert "This chart needs JavaScript." in page.inner_text("body")
