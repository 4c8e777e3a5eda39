"""Learn in a browser: one screen for each step, a presenter's keys, the table, and a phone."""

from urllib.parse import parse_qs, urlencode, urlparse

import pytest

from cfcore.ui.learn.page import STEPS
from tests.browser.test_playground import WORDS_ON_SCREEN

PHONE = {"width": 390, "height": 800, "has_touch": True, "is_mobile": True}
OVERFLOW = "box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
}"""


def in_link(tab, name):
    return parse_qs(urlparse(tab.page.url).query).get(name, [""])[0]


def cell(tab, name):
    return tab.main.get_by_label(name, exact=True)


def set_rating(tab, name, rating):
    cell(tab, name).fill(rating)
    return press(tab, "Enter")


def press(tab, key):
    tab.page.keyboard.press(key)
    return tab.rest()


def each_step(tab):
    """Press Next through the lecture, and yield each step's name while it is on show."""
    first, *others = STEPS
    yield first
    for name in others:
        tab.click(f"Next: {STEPS[name].title}")
        yield name


@pytest.mark.parametrize("present", ["no", "yes"])
def test_each_step_fits_one_screen(server, open_tab, present):
    tab = open_tab(f"{server.url}/learn?present={present}")
    for name in each_step(tab):
        assert tab.main.evaluate(OVERFLOW) == [0, 0], name
        assert tab.page.evaluate(WORDS_ON_SCREEN) <= 300, name


def test_the_keys_move_through_the_steps_only_while_presenting(server, open_tab):
    tab = open_tab(f"{server.url}/learn?step=1")
    assert in_link(press(tab, "ArrowRight"), "step") == "1"
    tab.click("Present")
    keys = "PageUp", "ArrowRight", "PageDown", "ArrowDown", "ArrowLeft", "PageUp", "ArrowUp"
    steps = [in_link(press(tab, key), "step") for key in keys]
    assert steps == ["1", "2", "shrinkage", "factors", "shrinkage", "2", "1"]

    cell(tab, "Ann, Alien").click()
    assert in_link(press(tab, "ArrowRight"), "step") == "1"
    assert in_link(press(tab.select("alike", "Pearson"), "PageDown"), "step") == "2"
    press(tab, "PageDown").slide("shrunk_by", 1)
    assert (in_link(tab, "step"), in_link(tab, "shrunk_by")) == ("shrinkage", "5")

    tab.go("Data")
    page_down = "new KeyboardEvent('keydown', {key: 'PageDown', cancelable: true})"
    assert tab.page.evaluate(f"document.body.dispatchEvent({page_down})"), "Learn took the key."


@pytest.mark.parametrize("delay", [0, 150])
def test_every_edit_stays_however_quickly_it_follows_the_last(server, open_tab, delay):
    tab = open_tab(f"{server.url}/learn")
    cell(tab, "Ben, Alien").click()
    for key in ["5", "Tab", "4", ".", "5", "Tab", "?", "Tab", "1", "Tab", "2"]:
        tab.page.keyboard.press(key, delay=delay)
    tab.click("Next: Predicting a rating")
    assert "Ben,5,4.5,,1,2\n" in in_link(tab, "table")
    assert cell(tab, "Ben, Casablanca").input_value() == ""
    assert cell(tab.click("Reset"), "Ben, Alien").input_value() == "3"
    assert cell(tab.back(), "Ben, Alien").input_value() == "5"


def test_pasted_cells_replace_ratings_and_a_word_is_refused(server, open_tab):
    tab = open_tab(f"{server.url}/learn")
    cell(tab, "Ann, Alien").evaluate(PASTE, "?\t1\r\n2\tgood\r\n")
    assert "'good', in the row of Ben, is no rating" in tab.rest().text
    assert "Ann,,1,2,,1\nBen,2,2,1,3," in in_link(tab, "table")
    assert cell(tab, "Ben, Brazil").input_value() == "2"


def test_korean_names_are_whole(server, open_tab):
    table = ",기생충,올드보이\n김민준,5,\n이서연,4,2\n박지후,1,5"
    tab = open_tab(f"{server.url}/learn?{urlencode({'table': table})}")
    names = tab.main.locator(".lecture-table tbody th")
    assert names.all_inner_texts() == ["김민준", "이서연", "박지후", "이서연", "박지후"]
    assert [name.evaluate(OVERFLOW) for name in names.all()] == [[0, 0]] * 5


def test_on_a_phone_each_step_opens_at_its_top_and_is_no_wider_than_the_screen(server, open_tab):
    tab = open_tab(f"{server.url}/learn", **PHONE)
    for name in each_step(tab):
        assert tab.main.evaluate("box => box.scrollTop") == 0, name
        for box in [tab.main, *tab.main.locator(".lecture-table, .plot").all()]:
            assert box.evaluate(OVERFLOW)[0] == 0, name
            assert box.bounding_box()["width"] > 300, name
        tab.main.evaluate("box => box.scrollTo(0, box.scrollHeight)")


def test_on_a_phone_the_long_tail_is_in_view_and_a_swipe_over_it_scrolls(server, open_tab):
    tab = open_tab(f"{server.url}/learn?step=5", **PHONE)
    chart = tab.chart("head-and-tail")
    figure = chart.get_by_text("0.7%", exact=True).bounding_box()
    assert figure["y"] < tab.control("lecture footer").bounding_box()["y"]

    touch = tab.page.context.new_cdp_session(tab.page)
    for kind, rise in [("touchStart", 0), *(("touchMove", 20 * step) for step in range(1, 8))]:
        point = {"x": 250, "y": figure["y"] + 60 - rise}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert tab.rest().main.evaluate("box => box.scrollTop") > 50
    assert chart.evaluate("chart => chart.layout.xaxis.range[0]") == 0
