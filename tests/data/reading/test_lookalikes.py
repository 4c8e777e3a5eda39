"""Files that look like another kind. In the tables here, " | " ends a line."""

import json

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read

USUAL = {("a", "x", 5), ("a", "y", 3), ("b", "x", 4)}
PAIRS = {row[:2] for row in USUAL}


def file(text):
    return File("data.csv", text.replace(" | ", "\n").encode())


def rows(text, **options):
    return set(
        read(file(text), ReadOptions(**options)).data.to_frame().itertuples(index=False, name=None)
    )


@pytest.mark.parametrize(
    "text",
    [
        "0 3 5 8 | 1 2 3 | 2 1 4 5 8 9 | 3 2 9 4",
        "1,101,102,103 | 2,102 | 3,101,104",
        "2 4 5 | 4 3 4 5 6 | 1 5 6 4 1 | 3 4 1",
        "1 101 102 103 | 2 102 103 104 | 3 101 104 105",
        "milk,bread,eggs | milk,eggs | bread,jam,milk,eggs | jam,bread",
        "ann,Up,Heat,Jaws | ben,Up,Jaws,Heat | cy,Up,Alien,Heat",
        "user,first,second,third | ann,Up,Heat, | ben,Heat,Jaws,Up | cy,Jaws,,",
        "user,items | ann,Up,Heat | ben,Heat | cy,Jaws,Up,Heat | di,Up",
        "user,items | ann,Up|Heat | ben,Heat | cy,Jaws|Up",
        'user,items | ann,"[1, 2]" | ben,[2]',
        "1 10:5 11:3 | 2 10:4 12:1 | 3 11:2 12:5",
    ],
)
def test_several_items_a_line_are_refused(text):
    with pytest.raises(UnclearError, match="several items"):
        rows(text)


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("lengths", [(3, 4), (4,), (6, 7)])
def test_lists_of_small_numbers_and_like_lengths_are_refused(lengths, numbered):
    random = np.random.default_rng(0)
    lists = (
        [at] * numbered + list(random.choice(60, random.choice(lengths), replace=False))
        for at in range(100)
    )
    with pytest.raises(UnclearError, match="several items"):
        rows(" | ".join(" ".join(map(str, each)) for each in lists))


@pytest.mark.slow
@pytest.mark.parametrize("items", [9, 40])
@pytest.mark.parametrize(
    "line", ["{order},{user},{item}", "{user},{order},{item}", "o{order},{user},{item}"]
)
def test_orders_are_neither_users_nor_items(line, items):
    random = np.random.default_rng(0)
    buyers = enumerate(random.integers(1, 60, 300))
    bought = [
        (order, user, item)
        for order, user in buyers
        for item in random.choice(items, 1 + order % 3, False) + 1
    ]
    text = " | ".join(
        line.format(order=order, user=user, item=item) for order, user, item in bought
    )
    with pytest.raises(UnclearError, match="No column is named as users") as raised:
        rows(text)
    user = f"column {line.split(',').index('{user}') + 1}"
    assert (raised.value.option, user in raised.value.choices) == ("user", True)
    with pytest.raises(UnclearError, match="No column is named as items") as raised:
        rows(text, user=user)
    assert "column 3" in raised.value.choices
    assert rows(text, user=user, item="column 3") == {
        (str(user), str(item)) for _, user, item in bought
    }


def test_a_table_that_looks_like_lists_can_be_read_as_told():
    assert rows("a,500,300 | b,400", layout="wide", values="ratings") == {
        ("a", "1", 500),
        ("a", "2", 300),
        ("b", "1", 400),
    }


def test_blank_ratings_make_no_lists():
    assert rows("1,1,2 | 1,2, | 2,1, | 2,3,1 | 3,2,3") == {
        ("1", "1", 2),
        ("2", "3", 1),
        ("3", "2", 3),
    }


@pytest.mark.parametrize(
    "text",
    [
        "user,item,opinion | a,x,like | a,y,dislike | b,x,like",
        "user,item,seen | a,x,ja | a,y,nein | b,x,nein",
        "user,item,mood,verdict | a,x,calm,좋아요 | a,y,calm,싫어요 | b,x,sad,좋아요",
        "a,x,yes | a,y,no | b,x,no",
    ],
)
def test_words_are_not_taken_for_implicit_data(text):
    with pytest.raises(UnclearError, match="replace the words with numbers") as raised:
        rows(text)
    assert rows(text, **raised.value.proposal) == PAIRS


def test_words_in_a_rating_column_are_named_as_the_cause():
    with pytest.raises(UnclearError, match="ratings are words"):
        rows("user,item,rating | a,x,good | a,y,bad")


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"customer,product,{name} | a,x,1 | a,y,3 | b,x,2"
            for name in (
                "Qty Ordered",
                "units_sold",
                "n_plays",
                "Preis",
                "shipping",
                "add_to_cart_order",
                "store",
                "sales_channel",
            )
        ),
        "Name,Email,Lineitem quantity,Lineitem name | #1,a,1,x | #1,a,2,y | #2,b,5,x",
    ],
)
def test_shop_logs_are_implicit(text):
    assert rows(text) == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        "user,item,kind | a,x,view | a,y,addtocart | b,x,purchase",
        "user,item,colour | a,x,red | a,y,blue | b,x,red",
        "a,x,purchase,1 | a,x,play,0.5 | a,y,purchase,1 | b,x,purchase,1 | b,x,play,17.2",
    ],
)
def test_logs_with_a_column_of_kinds_ask(text):
    with pytest.raises(UnclearError):
        rows(text)
    assert rows(text, accept=True, keep="none", rating="none") == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        "оценка,фильм,пользователь | 5,x,a | 3,y,a | 4,x,b",
        "boek,gebruiker,cijfer | x,a,5 | y,a,3 | x,b,4",
        json.dumps({"a": [["x", 5], ["y", 3]], "b": [["x", 4]]}),
        json.dumps(
            [{"user": "a", "ratings": {"x": 5, "y": 3}}, {"user": "b", "ratings": {"x": 4}}]
        ),
    ],
)
def test_ratings(text):
    assert rows(text) == USUAL


def test_json_lists_of_items():
    assert (
        rows(json.dumps([{"user": "a", "items": ["x", "y"]}, {"user": "b", "items": ["x"]}]))
        == PAIRS
    )


def test_a_verdict_wins_over_hours_played():
    assert rows("app_id,hours,is_recommended,user_id | x,3.5,true,a | y,90,false,a") == {
        ("a", "x", 1),
        ("a", "y", 0),
    }


def test_years_are_no_users():
    with pytest.raises(UnclearError, match="column of users"):
        rows("title,rating,year | Up,5,2009 | Heat,3,1995")


def test_a_rating_between_small_ids_is_a_question():
    meant = {
        (str(user), str(item), 1 + user * item % 3) for user in range(1, 5) for item in range(1, 9)
    }
    text = " | ".join(f"{user},{rating},{item}" for user, item, rating in sorted(meant))
    with pytest.raises(UnclearError, match="would come several times"):
        rows(text)
    assert rows(text, rating="column 2") == meant


def test_large_numbers_may_be_ids():
    text = "7000,142,2442 | 7000,142,2390 | 7001,219,2312"
    with pytest.raises(UnclearError, match="no name says what they are"):
        rows(text)
    assert rows(text, user="2", item="3", rating="none") == {
        ("142", "2442"),
        ("142", "2390"),
        ("219", "2312"),
    }


def test_times_in_the_first_column_before_a_rating():
    meant = {(f"u{at % 3}", f"i{at}", 1 + at % 5) for at in range(12)}
    lines = (
        f"{1_700_000_000 + at},{user},{rating},{item}"
        for at, (user, item, rating) in enumerate(sorted(meant))
    )
    assert rows(" | ".join(lines)) == meant


def test_days_as_numbers_are_no_ratings():
    data = read(file("a,x,20240301 | a,y,20240302 | b,x,20240302")).data
    assert data.implicit
    assert data.times[0] == pd.Timestamp("2024-03-01", tz="UTC").timestamp()


def test_netflix_titles_keep_their_commas():
    titles = file(
        "1,2003,Yes, Sir | 2,2004,Lock | 3,NULL,One, Two, Three | 4,1994,Up | 5,1995,Heat"
    )
    items = read(file("a,1,5 | a,2,3 | b,3,4 | b,1,4"), items=titles).data.items
    assert list(items.titles) == ["Yes, Sir (2003)", "Lock (2004)", "One, Two, Three"]
    assert set(items.genres) == {""}
