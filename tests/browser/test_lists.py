"""Recommend and the picker, where only a browser can tell."""

import pytest

from tests.browser.test_leads import SMALL, choices, click_on

pytestmark = pytest.mark.slow

_WORDS_IN_VIEW = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    let count = 0;
    while (walker.nextNode()) {
        const text = walker.currentNode;
        const range = document.createRange();
        range.selectNode(text);
        const box = range.getBoundingClientRect();
        const isIcon = text.parentElement.closest("[data-testid=stIconMaterial]");
        if (text.parentElement.checkVisibility() && !isIcon && box.height && box.top < innerHeight)
            count += text.data.split(/\\s+/).filter(Boolean).length;
    }
    return count;
}"""


@pytest.mark.parametrize(
    "page", ["recommend", "recommend?user=200", "recommend?for=me", "neighbors", "predict"]
)
def test_the_first_screen_has_at_most_300_words(server, open_tab, page):
    assert 100 < open_tab(f"{server.url}/{page}").page.evaluate(_WORDS_IN_VIEW) <= 300


def test_a_title_is_found_again_after_following_a_link(server, open_tab):
    tab = open_tab(f"{server.url}/neighbors").search("item", "Toy Story")
    assert "Nearest to Toy Story 2" in tab.click("Toy Story 2 (1999)").headline
    assert "Nearest to Toy Story (1995)" in tab.search("item", "Toy Story").headline


def test_cards_stay_in_place_whatever_their_titles(server, open_tab):
    tab = open_tab(f"{server.url}/recommend?for=me")
    buttons = tab.main.locator("[class*='st-key-rate-']")
    before = [each.bounding_box() for each in buttons.all()]
    buttons.first.get_by_text("5").click()
    tab.rest().search("own item", "lord of the rings")
    assert [each.bounding_box() for each in buttons.all()] == before


def test_an_explanation_survives_back_and_a_reload_and_the_sidebar_a_detour(server, open_tab):
    tab = open_tab(f"{server.url}/recommend?data={SMALL}&model=item_knn:k=20")
    title = tab.main.locator(".ranked").last.locator(".title").first.inner_text()
    entry = f"PureSVD, 1. {title}"

    def click_first_name():
        name = tab.chart("why").locator("a").first
        name.scroll_into_view_if_needed()
        return click_on(tab, name)

    tab.select("why", entry)
    assert choices(click_first_name())["model"] == "puresvd"
    assert tab.back().control("why").locator("input").input_value() == entry
    tab.page.reload()
    tab.rest()
    assert choices(click_first_name().go("Recommend"))["model"] == "item_knn:k=20"
    assert "Item-based kNN" in tab.sidebar.inner_text()
    assert ("Nearest to" in tab.back().headline, choices(tab)["model"]) == (True, "puresvd")
    assert choices(tab.go("Predict").click("Lists"))["model"] == "item_knn:k=20"
    assert " scores " in tab.back().headline
