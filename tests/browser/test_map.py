"""The map's marks, labels and zoom, and charts that must stay readable."""

from itertools import combinations
from urllib.parse import parse_qsl, urlparse

import pytest

from cfcore import api
from tests.browser import driver

pytestmark = pytest.mark.slow
SMALL = "synthetic:users=200,items=200,sparsity=0.8"
PHONE = {"width": 390, "height": 800, "has_touch": True, "is_mobile": True}
LISTS = f"explore?data={SMALL}&map=lists&models=toppop+puresvd:factors=5+ease&model=rp3beta"
MARKS = """frame => frame.picture.dots.filter(dot => dot.layer.role !== "background").map(dot => ({
    left: dot.left - dot.size, top: dot.top - dot.size, width: 2 * dot.size, height: 2 * dot.size,
    model: dot.layer.changes.model, id: dot.layer.ids[dot.at],
}))"""
LABELS = """frame => frame.picture.boxes.filter(box => box.text).map(
    ({left, top, width, height}) => ({left, top, width, height})
)"""


def in_scene(tab, script):
    return tab.main.locator(".scene").evaluate(script)


def zoom_of(tab):
    return in_scene(tab, "frame => frame.picture.view")


def overlap(a, b):
    return all(
        a[start] < b[start] + b[size] and b[start] < a[start] + a[size]
        for start, size in (("left", "width"), ("top", "height"))
    )


@pytest.mark.parametrize("address", [LISTS, f"explore?data={SMALL}"])
def test_no_label_covers_a_mark(server, open_tab, address):
    tab = open_tab(f"{server.url}/{address}")
    marks, labels = in_scene(tab, MARKS), in_scene(tab, LABELS)
    assert len(marks) > 10 and labels
    assert not any(overlap(mark, label) for mark in marks for label in labels)


def test_every_mark_of_a_list_can_be_seen_and_explains_its_own_model(server, open_tab):
    tab = open_tab(f"{server.url}/{LISTS}")
    marks = [mark for mark in in_scene(tab, MARKS) if mark["model"]]
    assert len({mark["id"] for mark in marks}) < len(marks) == 40
    assert not any(overlap(a, b) for a, b in combinations(marks, 2))
    mark = next(mark for mark in marks if mark["model"] == "ease")
    middle = {"x": mark["left"] + mark["width"] / 2, "y": mark["top"] + mark["height"] / 2}
    tab.main.locator(".scene canvas").click(position=middle)
    address = urlparse(tab.rest().page.url)
    link = dict(parse_qsl(address.query))
    assert (address.path, link["model"], link["item"]) == ("/predict", "ease", mark["id"])


def test_the_zoom_survives_back_from_another_page(server, open_tab):
    tab = open_tab(f"{server.url}/explore?data={SMALL}&item=7")
    tab.page.mouse.move(*tab.point_in_scene("9"))
    tab.page.mouse.wheel(0, -600)
    view = zoom_of(tab.rest())
    assert view["zoom"] > 2
    assert zoom_of(tab.go("Data").back()) == view


def test_two_fingers_zoom_the_map(server, open_tab):
    tab = open_tab(f"{server.url}/explore?data={SMALL}", **PHONE)
    tab.main.locator(".scene").scroll_into_view_if_needed()
    box = tab.main.locator(".scene").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    address = tab.page.url
    browser = tab.page.context.new_cdp_session(tab.page)

    def touch(kind, *offsets):
        points = [{"x": x, "y": y + offset, "id": at} for at, offset in enumerate(offsets)]
        browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch("touchStart", -30, 30)
    for offset in range(40, 100, 10):
        touch("touchMove", -offset, offset)
    touch("touchEnd")
    assert zoom_of(tab.rest())["zoom"] == pytest.approx(3, rel=0.1)
    assert tab.page.url == address


def test_the_maps_text_grows_under_present(server, open_tab):
    tab = open_tab(f"{server.url}/explore?data={SMALL}")
    usual = in_scene(tab, LABELS)[0]
    presented = in_scene(tab.click("Present"), LABELS)[0]
    assert presented["width"] == pytest.approx(1.25 * usual["width"], rel=0.05)


def test_the_frontier_has_most_of_a_phones_width(server, open_tab):
    tab = open_tab(f"{server.url}/tune?data={SMALL}&by=frontier", **PHONE)
    plot = tab.chart("frontier").locator(".nsewdrag").bounding_box()
    assert min(plot["width"], plot["height"]) > 250


def test_axes_of_counts_have_whole_and_distinct_ticks(server, open_tab):
    tab = open_tab(f"{server.url}/data?data=toy")
    for name, ticks in ("long-tail", "x"), ("long-tail", "y"), ("user-activity", "y"):
        texts = tab.chart(name).locator(f".{ticks}tick").all_text_contents()
        assert len(set(texts)) == len(texts) > 1
        assert all(text.isdigit() for text in texts)


# The server lays out no map for as long as a file exists.
HELD_LAYOUT = """
import pathlib, time
from cfcore.exploring import maps
embed = maps._embed
def held_embed(*arguments):
    while pathlib.Path({hold!r}).exists():
        time.sleep(0.05)
    return embed(*arguments)
maps._embed = held_embed
"""


def test_the_old_map_has_the_new_neighbors_until_the_new_map_is_ready(open_tab, tmp_path):
    hold = tmp_path / "hold"
    loaded = api.load(SMALL)
    nearest = api.neighbors(loaded, "item_knn:similarity=jaccard", item=7)["id"]
    with driver.server(driver.serve_with(HELD_LAYOUT.format(hold=str(hold)))) as server:
        tab = open_tab(f"{server.url}/explore?data={SMALL}&item=7")
        old_place = tab.point_in_scene("9")
        old_headline = tab.headline
        hold.touch()
        tab.find_option("model.similarity", "Jaccard").click()
        note = tab.main.get_by_text("The points still lie where")
        note.wait_for()
        tab.main.locator("h1", has_text=f"Item {nearest[0]} and Item {nearest[1]}.").wait_for()
        assert tab.headline != old_headline
        assert tab.point_in_scene("9") == pytest.approx(old_place, abs=20)
        hold.unlink()
        note.wait_for(state="detached")
        assert tab.rest().point_in_scene("9") != pytest.approx(old_place, abs=20)
