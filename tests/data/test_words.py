import pytest

from cfcore import api
from cfcore.data.reading import File, ReadOptions, read
from cfcore.data.words import Words


@pytest.mark.parametrize(
    ("lines", "options", "sentence"),
    [
        ("user,item,rating a,x,5 a,y,1", {}, "1 user rated 2 items on a scale of 1 to 5."),
        (
            "Member,Film,Stars,Date a,x,5,20240301 b,x,4,20240501",
            {},
            "2 members rated 1 film on a scale of 4 to 5, in 2024.",
        ),
        (
            "CustomerID,SKU,Date a,x,2010-12-01 a,x,2011-01-05",
            {},
            "1 customer bought 1 product, from 2010 to 2011.",
        ),
        ("listener,artist,plays a,x,30 b,y,2", {}, "2 listeners played 2 artists."),
        ("user,item,time a,x,1 a,y,2", {}, "1 user chose 2 items."),
        ("milk,jam,tea milk", {"layout": "baskets"}, "2 baskets held 3 items."),
        (
            "Member,Film,Stars a,x,5 b,x,4",
            {"swap": True},
            "1 user rated 2 items on a scale of 4 to 5.",
        ),
    ],
)
def test_the_reading_in_one_sentence(lines, options, sentence):
    reading = read(File("a.csv", lines.replace(" ", "\n").encode()), ReadOptions(**options))
    assert Words.of(reading.data, reading).sentence(reading.data) == sentence


def test_built_in_data_has_the_plain_words():
    assert api.load("toy").words == Words("user", "item", "rating")
    assert api.load("toy", liked_from=4).words.event == "interaction"
