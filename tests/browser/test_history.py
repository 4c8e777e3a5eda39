"""The browser's history stays intact on a slow connection, and a reload keeps a search."""

import pytest

from tests.browser import driver
from tests.browser.driver import expect

pytestmark = pytest.mark.slow
SMALL = "synthetic:users=200,items=200,sparsity=0.8"
QUICK_STEPS_BACK = """async ([count, pause]) => {
    for (let step = 0; step < count; step++) {
        history.back();
        await new Promise(resolve => setTimeout(resolve, pause));
    }
}"""
BACK_SOON_AFTER_A_CLICK = (
    "addEventListener('click', () => setTimeout(() => history.back(), 700), true)"
)
FOLLOW_TWICE_AND_LOSE_THE_SECOND = """link => {
    followLink(link);
    sockets.at(-1).send = () => {};
    followLink(link);
}"""
SLOW_TO_NAME_THE_PAGE = """
import time
from cfcore.ui.framework import navigation

current_page = navigation.current_page

def current_page_after_a_while():
    time.sleep(2)
    return current_page()

navigation.current_page = current_page_after_a_while
"""
ENTRIES = "navigation.entries().map(entry => entry.url)"


def view(tab):
    return tab.page.url, tab.headline


@pytest.mark.parametrize("pause", [60, 120])
def test_quick_steps_back_leave_the_history_intact(server, open_tab, pause):
    tab = open_tab(f"{server.url}/data?data=toy")
    views = [view(tab)]
    views.append(view(tab.go("Explore")))
    views.append(view(tab.click("Table")))
    views.append(view(tab.go("Neighbors")))
    views.append(view(tab.go("Predict")))
    entries = tab.page.evaluate(ENTRIES)

    tab.delay_answers(100)
    tab.page.evaluate(QUICK_STEPS_BACK, [4, pause])
    assert view(tab.rest()) == views[0]
    assert tab.page.evaluate(ENTRIES) == entries
    for expected in views[1:]:
        assert view(tab.back(-1)) == expected


def test_the_late_answer_to_a_click_leaves_the_earlier_entry_alone(server, open_tab):
    tab = open_tab(f"{server.url}/data?data=toy")
    first = view(tab)
    tab.go("Explore")
    entries = tab.page.evaluate(ENTRIES)
    tab.delay_answers(1500)
    tab.page.evaluate(BACK_SOON_AFTER_A_CLICK)
    tab.main.get_by_text("Factors", exact=True).click()
    expect(tab.main.locator("h1")).to_have_text(first[1])
    assert view(tab.rest()) == first
    assert tab.page.evaluate(ENTRIES) == entries


def test_a_link_is_corrected_in_place_and_the_next_choice_is_a_new_entry(server, open_tab):
    tab = open_tab(f"{server.url}/data?data=toy")
    tab.page.evaluate("followLink('explore?data=toy&view=nothing')")
    tab.rest().click("Table")
    assert tab.page.evaluate(ENTRIES)[-3:] == [
        f"{server.url}/{address}"
        for address in ("data?data=toy", "explore?data=toy", "explore?data=toy&view=table")
    ]


@pytest.mark.parametrize(
    ("way", "button"), [("search", "Start the search"), ("lineup", "Tune them all")]
)
def test_a_searchs_result_survives_a_reload(server, open_tab, way, button):
    link = f"data={SMALL}&by={way}&models=toppop&model=rp3beta&trials=10"
    tab = open_tab(f"{server.url}/tune?{link}").click(button)
    headline = tab.headline
    assert "on validation data" in headline
    tab.page.reload()
    expect(tab.main.locator("h1")).to_have_text(headline)
    assert "model=rp3beta%3A" in tab.rest().click("Use the winner").page.url


def test_a_step_back_while_the_connection_is_down_is_not_lost(server, open_tab):
    tab = open_tab(f"{server.url}/predict?data=toy&user=Ann").select("user", "Dev")
    tab.page.evaluate("sockets.at(-1).close(), history.back()")
    driver.expect(tab.main.locator("h1")).to_contain_text("Ann would give", timeout=30_000)
    assert "user=Ann" in tab.rest().page.url


def test_a_late_answer_that_was_kept_out_of_the_address_is_made_up_for(server, open_tab):
    tab = open_tab(f"{server.url}/data?data=toy")
    link = "explore?data=toy&view=nothing"
    tab.page.evaluate(FOLLOW_TWICE_AND_LOSE_THE_SECOND, link)
    expect(tab.main.get_by_text("Factors", exact=True)).to_be_visible()
    assert tab.rest().page.url == f"{server.url}/{link}"
    # Opening the filters changes no choice, so Streamlit has no news for the address.
    tab.page.evaluate("dispatchEvent(new Event('input')), delete sockets.at(-1).send")
    tab.click("Filters")
    assert tab.page.url == f"{server.url}/explore?data=toy"


def test_a_reload_keeps_its_page_on_a_busy_server(open_tab):
    with driver.server(driver.serve_with(SLOW_TO_NAME_THE_PAGE)) as busy_server:
        address = f"{busy_server.url}/data?data=toy"
        tab = open_tab(address)
        tab.page.reload()
        assert tab.rest().page.url == address
