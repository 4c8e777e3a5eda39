"""One box finds and picks a user or an item."""

import pytest

from cfcore import api
from cfcore.workflows.search import search


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("wall-e", "WALL·E (2008)"),
        ("walle", "WALL·E (2008)"),
        ("spiderman", "Spider-Man (2002)"),
        ("spider man 2", "Spider-Man 2 (2004)"),
        ("Schindlers list", "Schindler's List (1993)"),
        ("schindler’s", "Schindler's List (1993)"),
        ("300", "300 (2007)"),
        ("Hamlet (1948)", "Hamlet (1948)"),
        ("item 356", "Forrest Gump (1994)"),
        ("*", "M*A*S*H (a.k.a. MASH) (1970)"),
    ],
)
def test_punctuation_does_not_hide_a_title(text, title):
    data = api.load("movielens-small").data
    assert data.items.labels[search(data, "item", text)[0]] == title


def test_a_user_is_found_by_the_name_that_the_pages_show(visit):
    tab = visit("predict", data="synthetic:users=13000,items=30,sparsity=0.8", model="toppop")
    assert "12348" not in tab.control("user").options
    assert tab.set("user", "User 12348").link["user"] == "12348"


def test_the_other_matches_lead_the_list_until_another_item_is_picked(visit):
    tab = visit("neighbors").set("item", "toy story")
    box = tab.control("item")
    assert (box.value, box.label) == ("Toy Story (1995)", "Item (4 matches)")
    assert all("Toy Story" in label for label in box.options[:4])
    assert tab.set("item", "Toy Story 3 (2010)").control("item").label == "Item (4 matches)"
    assert tab.set("item", "Fargo (1996)").control("item").label == "Item"


def test_the_same_search_works_again(visit):
    tab = visit("neighbors").set("item", "Toy Story").set("item", "Fargo (1996)")
    assert tab.set("item", "Toy Story").link["item"] == "1"
    assert tab.set("item", "Toy Story").control("item").value == "Toy Story (1995)"


def test_a_search_in_vain_says_so_and_keeps_the_item(visit):
    tab = visit("neighbors", item="1").set("item", "no such film")
    assert "No item matches 'no such film'" in tab.text
    assert tab.control("item").value == "Toy Story (1995)"
