"""A visitor's ratings stay with their items, and nothing that the browser sends is trusted."""

import json

import pytest

from cfcore.runtime.paths import SERVED_VARIABLE

ROWS = "a,1,Up,5\na,2,Heat,1\nb,1,Up,4\nb,3,Jaws,2\nc,2,Heat,3\nc,3,Jaws,4\n"


@pytest.fixture
def served(monkeypatch, tmp_path):
    path = tmp_path / "films.csv"
    write(path, ROWS)
    monkeypatch.setenv(SERVED_VARIABLE, str(path))
    return path


@pytest.fixture
def tab(visit, served):
    """A tab in which the visitor has given Up a 5 and Heat a 2."""
    tab = visit("recommend", **{"data": "file:films.csv", "for": "me"})
    return tab.set("rate 1", 5.0).set("rate 2", 2.0)


def write(path, rows):
    path.write_text(f"user,item,title,rating\n{rows}")


def history(tab):
    return [title for title in ("Up", "Heat", "Jaws") if f">{title}<" in tab.lists[0]]


def stored(tab):
    """Return what the browser is given to store."""
    [copy] = tab.components("ratings_backup")
    return copy


def test_ratings_outlast_a_new_row_in_a_served_file(tab, served):
    write(served, f"d,0,Alien,3\n{ROWS}")
    assert history(tab.run()) == ["Up", "Heat"]


@pytest.mark.parametrize("changed", ["2,Fargo", "9,Heat"])
def test_a_rating_is_set_aside_while_its_id_is_not_its_item(tab, served, changed):
    write(served, ROWS.replace("2,Heat", changed) + "d,1,Up,3\n")
    assert "1 item." in tab.run().lists[0]
    assert "Set aside 1 rating" in tab.text
    write(served, ROWS)
    assert history(tab.run()) == ["Up", "Heat"]


def test_ratings_stay_out_of_another_reading_of_the_same_ids(visit, served):
    served.write_text("user,item,rating\n1,1,5\n1,2,1\n2,1,4\n2,3,2\n3,2,3\n")
    tab = visit("recommend", **{"data": "file:films.csv", "for": "me"}).set("rate 1", 5.0)
    assert "1 item." in tab.lists[0]
    assert "0 items." in tab.go("data").click("Swap users and items").go("recommend").lists[0]


def test_the_browser_is_told_no_path_and_the_link_no_rating(tab, served):
    assert "Heat" in stored(tab)["text"]
    assert served.parent.name not in stored(tab)["text"]
    assert set(tab.link) == {"data", "digest", "for"}


def restored(copy, revision=0):
    from cfcore.ui.framework import workspace
    from cfcore.ui.shell import ratings_backup

    all_ratings = workspace.AllRatings(revision=revision)
    ratings_backup.restore(all_ratings, copy)
    return all_ratings.by_data


def test_odd_values_come_back_exactly_and_only_from_a_newer_copy():
    text = json.dumps(
        {"data": {"007": [1 / 3, "", 1.5], "한": [-2.5, "Up", None], "x": [4, "", 2]}}
    )
    expected = {"data": {"007": (1 / 3, "", 1.5), "한": (-2.5, "Up", None), "x": (4.0, "", 2.0)}}
    assert restored({"revision": 3, "text": text}, revision=2) == expected
    assert restored({"revision": 3, "text": text}, revision=3) == {}


@pytest.mark.parametrize(
    "entry",
    [
        '"b": [NaN, "", 1]',
        '"b": [1e999, "", 1]',
        f'"b": [{"9" * 5000}, "", 1]',
        '"b": ["5", "", 1]',
        '"b": [true, "", 1]',
        '"b": [5, null, 1]',
        '"b": [5, "", "today"]',
        '"b": [5, "", 1e12]',
        '"b": [5]',
        '"b": 5',
        r'"\ud800": [5, "", 1]',
    ],
    ids=lambda entry: entry[:20],
)
def test_a_malformed_rating_is_dropped_and_the_others_stay(entry):
    text = f'{{"data": {{"a": [4.5, "", 1], {entry}}}, "other": []}}'
    assert restored({"revision": 1, "text": text}) == {"data": {"a": (4.5, "", 1)}}


@pytest.mark.parametrize(
    "copy",
    [
        "text",
        {"revision": "1", "text": '{"data": {}}'},
        {"revision": 2**53, "text": '{"data": {}}'},
        {"revision": 1, "text": 7},
        {"revision": 1, "text": "[" * 100_000},
        {"revision": 1, "text": '{"data": {}}' + " " * 6_000_000},
    ],
    ids=range(6),
)
def test_a_malformed_copy_gives_no_ratings(copy):
    assert restored(copy) == {}


def test_a_rating_off_the_scale_is_brought_onto_it():
    from cfcore import api
    from cfcore.ui.common.own_ratings import OwnRatings
    from cfcore.ui.framework.workspace import AllRatings, Rating

    data = api.load("toy").data
    item = data.items.ids[0]
    all_ratings = AllRatings(
        {"toy": {item: Rating(1e300, "", None), "unknown": Rating(3.0, "", None)}}
    )
    assert OwnRatings(all_ratings, data, "toy", may_change=False).usable() == {item: 5.0}
