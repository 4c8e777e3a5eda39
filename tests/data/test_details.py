"""What is known about users and items goes wherever they go."""

import pandas as pd

from cfcore.data.file_split import split_by_test_file
from cfcore.data.filters import Filters
from tests.helpers import parsed

COUNTRIES = pd.DataFrame({"country": {"a": "Peru", "c": "Fiji", "nobody": "Chad"}})
FILMS = pd.DataFrame({"title": {"x": "Up", "y": "Heat"}, "year": {"x": "2009", "y": "1995"}})


def described():
    return (
        parsed("a,x,1 b,x,2 b,y,3 c,x,4 c,y,5")
        .with_user_details(COUNTRIES)
        .with_item_details(FILMS)
    )


def test_details_have_a_row_for_each_position():
    data = described()
    assert data.users.details.to_dict("list") == {"country": ["Peru", "", "Fiji"]}
    assert data.items.details.to_dict("list") == {"year": ["2009", "1995"]}


def test_more_details_merge_with_those_known():
    more = pd.DataFrame({"title": {"x": "", "y": "Heat!"}, "genres": {"x": "Family"}})
    items = described().with_item_details(more).items
    assert (list(items.titles), list(items.genres)) == (["Up", "Heat!"], ["Family", ""])
    assert list(items.details["year"]) == ["2009", "1995"]


def test_details_survive_filters_and_test_files():
    assert list(Filters(min_user_ratings=2).apply(described()).users.details["country"]) == [
        "",
        "Fiji",
    ]
    test = parsed("d,w,3").with_user_details(pd.DataFrame({"country": {"d": "Mali"}}))
    whole = split_by_test_file(described(), test).data
    assert list(whole.users.details["country"]) == ["Peru", "", "Fiji", "Mali"]
    assert list(whole.items.details["year"]) == ["", "2009", "1995"]


def test_details_enter_the_cache_key_but_not_the_digest():
    data = described()
    moved = data.with_user_details(pd.DataFrame({"country": {"a": "Chile"}}))
    assert moved.digest == data.digest
    assert moved.cache_key != data.cache_key
