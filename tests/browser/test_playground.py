"""Playground's slider is live, and every page's first screen is short and whole."""

import os
from urllib.parse import parse_qs, urlparse

import pytest

from cfcore import api
from cfcore.ui.framework.navigation import PAGES
from tests.browser import driver
from tests.browser.driver import expect
from tests.browser.test_server import AWKWARD, write_awkward_ratings

WORDS_ON_SCREEN = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    let count = 0;
    while (texts.nextNode()) {
        range.selectNodeContents(texts.currentNode);
        const {top, width} = range.getBoundingClientRect();
        const parent = texts.currentNode.parentElement;
        const isIcon = parent.closest("[data-testid=stIconMaterial], .katex-mathml");
        if (!width || top >= innerHeight || isIcon || !parent.checkVisibility()) continue;
        const pieces = texts.currentNode.data.split(/\\s+/);
        count += pieces.filter(piece => /[\\p{L}\\d]/u.test(piece)).length;
    }
    return count;
}"""
COUNT_MESSAGES = """() => {
    window.sent = 0;
    const socket = sockets.at(-1);
    const send = socket.send.bind(socket);
    socket.send = message => (sent++, send(message));
}"""


def model_in_link(tab):
    return parse_qs(urlparse(tab.page.url).query).get("model", [""])[0]


def legend(tab):
    return tab.main.locator(".legendtext").all_text_contents()


def drawn_lines(tab):
    return tab.main.locator(".scatterlayer .js-line").evaluate_all(
        "lines => lines.map(line => line.getAttribute('d'))"
    )


def titles(tab, part):
    return tab.main.locator(f".live ol.{part} .title").all_inner_texts()


def bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


def test_dragging_redraws_everything_without_the_server_and_a_release_sets_the_link(
    server, open_tab
):
    loaded = api.load("movielens-small")
    tab = open_tab(f"{server.url}/?user=98").await_steps()
    before = titles(tab, "list")
    sent = []
    tab.page.on("request", lambda request: sent.append(request.url))
    tab.page.evaluate(COUNT_MESSAGES)

    tab.drag_to("2")
    expected = api.recommend(loaded, "item_knn:k=2", user=98)["label"][:5].tolist()
    assert titles(tab, "list") == expected != before
    assert len(titles(tab, "neighbors")) == 2
    assert tab.headline.startswith("Item-based kNN (k = 2) gets")
    assert legend(tab)[2:] == ["Before: Item-based kNN (k = 40)", "At the slider"]
    dragged = drawn_lines(tab)
    marks = tab.main.locator(".live ol.list .mark").all_inner_texts()
    assert [mark == "new" for mark in marks] == [title not in before for title in expected]
    assert (sent, tab.page.evaluate("sent"), model_in_link(tab)) == ([], 0, "")

    assert model_in_link(tab.release()) == "item_knn:k=2"
    assert legend(tab)[2:] == ["Before: Item-based kNN (k = 40)", "Item-based kNN (k = 2)"]
    assert drawn_lines(tab) == dragged
    assert "Before: Item-based kNN (k = 40)" in legend(tab.click("Precision"))
    assert drawn_lines(tab) != dragged
    tab.back()
    assert tab.back().headline.startswith("Item-based kNN (k = 40) gets")
    assert tab.live_slider.get_attribute("aria-valuetext") == "40"


def test_a_step_that_is_not_ready_says_so_and_shows_no_other_steps_figures(server, open_tab):
    tab = open_tab(f"{server.url}/data")
    tab.page.route("**/prepared/**", lambda route: route.abort())
    tab.go("Playground").drag_to("5")
    assert "= 5 is not ready yet" in tab.headline
    assert titles(tab, "list") == titles(tab, "neighbors") == []
    assert legend(tab) == ["TopPop", "PureSVD", "Before: Item-based kNN (k = 40)"]
    assert tab.release().headline.startswith("Item-based kNN (k = 5) gets")


def test_quick_keys_end_on_the_last_step_and_another_similarity_leaves_a_ghost(server, open_tab):
    tab = open_tab(server.url)
    for _ in range(4):
        tab.live_slider.press("ArrowLeft")
    expect(tab.main.locator("h1")).to_contain_text("(k = 5) gets")
    assert model_in_link(tab.rest()) == "item_knn:k=5"
    assert tab.live_slider.get_attribute("aria-valuetext") == "5"
    assert legend(tab.select("model.similarity", "Cosine"))[2:] == [
        "Before: Item-based kNN (k = 5)",
        "Item-based kNN (Cosine, k = 5)",
    ]


def test_users_text_stays_text(server, open_tab, tmp_path):
    write_awkward_ratings(tmp_path / "a.csv")
    tab = open_tab(f"{server.url}/?data=upload&model=item_knn:similarity=cosine")
    tab.upload("Ratings", tmp_path / "a.csv")
    assert len(set(titles(tab, "neighbors")) & set(AWKWARD)) == 5
    assert not tab.main.locator(".live :is(img, b)").count()


def test_steps_are_served_under_a_base_path_and_only_to_who_knows_their_address(open_tab):
    with driver.server(env=os.environ | {"STREAMLIT_SERVER_BASE_URL_PATH": "lab"}) as server:
        tab = open_tab(f"{server.url}/lab/playground?data=toy").await_steps()
        assert tab.page.request.get(f"{server.url}/lab/prepared/guess?task=5").status == 404


@pytest.mark.parametrize("page", ["playground", "evaluate"])
def test_the_curves_and_their_legend_fit_the_first_screen(server, open_tab, page):
    tab = open_tab(f"{server.url}/{page}")
    assert bottom(tab.main.locator(".js-plotly-plot .legend")) <= 720
    if page == "playground":
        assert all(bottom(rows) <= 720 for rows in tab.main.locator(".live ol").all())


def test_every_page_opens_with_one_heading_and_at_most_300_words(server, open_tab):
    tab = open_tab(server.url)
    for page in PAGES:
        tab.go(page.title())
        assert tab.main.locator("h1").count() == 1, page
        assert 20 < tab.page.evaluate(WORDS_ON_SCREEN) <= 300, page


def test_present_enlarges_text_and_charts_and_hides_secondary_controls(server, open_tab):
    tab = open_tab(f"{server.url}/evaluate?models=toppop")

    def sizes():
        texts = tab.main.locator("h1"), tab.main.locator(".legendtext").first
        return [
            text.evaluate("text => parseFloat(getComputedStyle(text).fontSize)") for text in texts
        ]

    usual = sizes()
    assert tab.control("head_share").is_visible()
    tab.click("Present")
    assert sizes() == pytest.approx([1.25 * size for size in usual])
    assert not tab.control("head_share").is_visible()
    assert bottom(tab.main.locator(".js-plotly-plot .legend")) <= 720
    assert "present=yes" in tab.go("Playground").page.url


def test_a_drag_that_ends_where_it_began_does_not_hold_the_slider(server, open_tab):
    tab = open_tab(server.url).await_steps().drag_to("5").release().drag_to("20")
    tab.page.mouse.move(*tab.point_on_slider("5"))
    assert tab.release().back().headline.startswith("Item-based kNN (k = 40) gets")
