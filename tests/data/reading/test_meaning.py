"""Which column is what, and what the values mean. In the tables here, " | " ends a line."""

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read, read_test
from cfcore.errors import InputError
from tests.data.reading.questions import proposed

USUAL = {("a", "x", 5), ("a", "y", 3), ("b", "x", 4)}
PAIRS = {row[:2] for row in USUAL}


def file(text):
    return [File("data.csv", text.replace(" | ", "\n").encode())]


def reading(text, **options):
    return read(file(text), ReadOptions(**options))


def rows(data):
    return set(data.to_frame().itertuples(index=False, name=None))


def column_of(values, name="rating"):
    lines = (f'u{at // 3},i{at % 7},"{value}"' for at, value in enumerate(values))
    return " | ".join([f"user,item,{name}", *lines])


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "a,x,5 | a,y,3 | b,x,4",
        "5,a,x | 3,a,y | 4,b,x",
        "who,what,how | a,x,5 | a,y,3 | b,x,4",
        "what,user,how | x,a,5 | y,a,3 | x,b,4",
        "Book-Rating;ISBN;User-ID | 5;x;a | 3;y;a | 4;x;b",
        "별점,상품번호,고객ID | 5,x,a | 3,y,a | 4,x,b",
        "Name,Title,Stars (1-5) | a,x,5 | a,y,3 | b,x,4",
        "id,name,film,score | 1,a,x,5 | 2,a,y,3 | 3,b,x,4",
        "user,item,price,avg_rating,rating | a,x,9,1,5 | a,y,8,2,3 | b,x,9,1,4",
        ",0,1,2 | 0,a,x,5 | 1,a,y,3 | 2,b,x,4",
        '"user" "item" "rating" | "1" "a" "x" 5 | "2" "a" "y" 3 | "3" "b" "x" 4',
        "user,item,rating | a,x,5, | a,y,3, | b,x,4,",
        "sep=; | user;item;rating | a;x;5 | a;y;3 | b;x;4",
        "# made today, by me | # user,item,rating | a,x,5 | a,y,3 | b,x,4",
        "Ratings, March |  | a,x,5 | a,y,3 | b,x,4",
        "Exported by,Ann | Rows,3 | user,item,rating | a,x,5 | a,y,3 | b,x,4",
        "  a   x  5 | a \t y 3  | b x 4",
        "a x 5,0 | a y 3,0 | b x 4,0",
        'user, item, rating | a, "x", 5 | "a" , y , 3 | b, x, 4',
        "a,x,2024-01-05,5 | a,y,2024-01-06,3 | b,x,2024-01-07,4",
        "1700000000,a,x,5 | 1700000001,a,y,3 | 1700000002,b,x,4",
        "user,item,rating | a,x,5/5 | a,y,3 / 5 | b,x,4/5",
        "user,item,rating | a,x,5.0 out of 5 stars | a,y,3 stars | b,x,4점",
        "user,item,rating | a,x,★★★★★ | a,y,★★★☆☆ | b,x,４",
        ",x,y | a,5,3 | b,4,",
        "x,y | a,5,3 | b,4,NA",
        "movie,a,b | x,5,4 | y,3,-",
        "user,x,y,Average | a,5,3,4 | b,4,,4 | Total,9,3,8",
        "Timestamp,Your name,x,y | 2024-01-05 10:00,a,5,3 | 2024-01-05 11:00,b,4,",
        ",rating,rating | item,x,y | user,, | a,5,3 | b,4,",
        "Who,Films, | Name,x,y | a,5,3 | b,4,",
        "user,item,rating | a,x,5 | a,y,3 | b,x,4 | Total,,12",
        "user,item,rating | a,x,5 | user,item,rating | a,y,3 | b,x,4",
        "a,x,2 | a,x,5 | a,y,3 | b,x,4",
        "a,y,great | a,x,5 | a,y,3 | b,x,4",
        "a,y | a,x,5 | a,y,3 | b,x,4",
        "%%MatrixMarket matrix coordinate real general | 2 2 3 | a x 5 | a y 3 | b x 4",
        "Name,Alter,x,y | a,25,5,3 | b,31,4, | c,40,,",
    ],
)
def test_reads_with_no_options(text):
    result = reading(text)
    assert rows(result.data) == USUAL
    assert rows(read(file(text), result.preview.options).data) == USUAL


@pytest.mark.parametrize(
    "text",
    [
        "a,x | a,y | b,x",
        "user,item | a,x | user,item | a,y | b,x",
        "a,x,2024-01-05 | a,y,2024-01-06 | b,x,2024-01-07",
        "a,x,1700000000 | a,y,1700000001 | b,x,1700000002",
        "InvoiceNo,StockCode,Quantity,UnitPrice,CustomerID"
        " | 1,x,2,1,a | 1,y,1,2,a | 2,x,3,1,b | 3,y,-1,2,b",
        "customer,product,price | a,x,3 | a,y,4 | b,x,5",
        "user,song,plays | a,x,99 | a,y,1 | b,x,2 | b,y,0",
        "Name,x,y | a,✓,✓ | b,X,",
    ],
)
def test_implicit(text):
    data = reading(text).data
    assert data.implicit
    assert rows(data) == PAIRS


@pytest.mark.parametrize(
    ("text", "about", "expected"),
    [
        ("user,item,price,opinion | a,x,9,5 | a,y,8,3 | b,x,9,4", "rating", USUAL),
        ("a,x,5,A;B | a,y,3,A;C | b,x,4,A;B", "user", USUAL),
        ("a,x,352 | a,y,40 | b,x,12", "values", PAIRS),
    ],
)
def test_without_evidence_the_right_reading_is_proposed(text, about, expected):
    assert proposed(file(text), about) == expected


@pytest.mark.parametrize(
    "ids",
    [
        ["NA", "null", "None", "nan", "-", "?"],
        ["007", "7", "07", "+7", "0x7"],
        ["1e5", "100000", "1E5"],
        ["1.0", "1", "1.10", "1.1"],
        ["9007199254740993", "9007199254740992", "123456789012345678901234567890"],
        ["Total", "Mean", "user", "TRUE", "=1+1", "#1"],
    ],
)
def test_ids_stay_as_written(ids):
    expected = {(user, item, 1 + len(user + item) % 5) for user in ids for item in ids}
    lines = [",".join(map(str, row)) for row in sorted(expected)]
    assert rows(reading(" | ".join(["who_id,item_id,rating", *lines])).data) == expected


def test_many_small_integer_ids_keep_their_zeros():
    lines = [
        f"{user},{item},3" for user in range(40) for item in ["7", "007", *map(str, range(10, 40))]
    ]
    assert list(reading(" | ".join(lines)).data.items.ids[:2]) == ["007", "7"]


def test_accents_typed_in_two_ways_are_one_id():
    assert list(reading("user,item,rating | Zoe\u0308,x,1 | Zo\xeb,y,2").data.users.ids) == [
        "Zo\xeb"
    ]


def test_numeric_columns_in_another_order():
    expected = {
        (str(user), str(item), 1 + user * item % 5)
        for user in range(20, 30)
        for item in range(40, 60)
    }
    text = " | ".join(f"{rating},{user},{item}" for user, item, rating in sorted(expected))
    assert proposed(file(text), "user") == expected


@pytest.mark.parametrize(
    ("header", "line", "implicit", "about"),
    [
        ("", "{user},{item},{stars},{other},17000{at:05}", False, "user"),
        ("", "{at},{user},{item},{stars}", False, None),
        (",p,q,r", "{at},{user},{item},{stars}", False, "layout"),
        ("0,1,2", "{user},{item},{stars}", False, None),
        ("", "{user:.18e} {item:.18e} {stars:.18e}", False, None),
        ("user,item,rating", "{user:.2f},{item:.6f},{stars}", False, None),
        (
            "a,b,review_time,score,c,d,review_profilename,beer_beerid",
            "{other},1,17000{at:05},{stars},2,3,{user},{item}",
            False,
            None,
        ),
        ("", "{user},{item},play,1{hours},0", True, None),
        ("", "{user},{item},1", True, None),
        ("user,item,alter", "{user},{item},2{user}", True, None),
    ],
)
def test_long_tables_of_numbers_are_not_taken_for_wide_ones(header, line, implicit, about):
    pairs = [
        (user, item) for user in range(1, 21) for item in range(1, 61) if (user + item) % 3 == 0
    ]
    lines, expected = [header], set()
    for at, (user, item) in enumerate(pairs):
        stars = 1 + at % 7 % 5
        lines.append(
            line.format(
                at=at, hours=at**2 / 10, user=user, item=item, stars=stars, other=1 + at % 9 % 4
            )
        )
        expected.add((str(user), str(item), stars)[: 2 if implicit else 3])
    source = file(" | ".join(lines))
    assert (proposed(source, about) if about else rows(read(source).data)) == expected


@pytest.mark.parametrize("header", ["", "user,item,rating | "])
def test_decimal_commas_between_commas_are_refused(header):
    with pytest.raises(UnclearError):
        reading(
            header + " | ".join(f"u{at % 9},i{at},{'4,5' if at % 3 else '3'}" for at in range(60))
        )


def test_a_list_of_titles_is_no_ratings():
    with pytest.raises(UnclearError, match="users"):
        reading("movieId,title,genres | 1,Up,Comedy | 2,Heat,Crime")


def test_films_with_numbers_for_titles():
    assert list(reading("Who,1917,2012,300,Up | a,5,4,2,1 | b,1,2,3,2").data.items.ids) == [
        "1917",
        "2012",
        "300",
        "Up",
    ]


@pytest.mark.parametrize("corner", ["", "user", "Student", "Who"])
def test_wide_table_with_numbers_for_ids(corner):
    data = reading(f"{corner},101,102,103 | 1,5,,3 | 2,,4,4 | 3,1,2,").data
    assert rows(data) >= {("1", "101", 5), ("3", "102", 2)}
    assert len(data) == 6


def test_bare_matrix():
    assert rows(reading("5,,3,,1 | ,4,,2, | 5,1,,,").data) >= {
        ("1", "1", 5),
        ("2", "4", 2),
        ("3", "2", 1),
    }


@pytest.mark.parametrize(
    ("values", "scale", "marked"),
    [
        ([-1, 1, 5, 10], (1, 10), 1),
        ([-1, 1, 1, -1], (-1, 1), 0),
        ([-2, -1, 0, 1, 2], (-2, 2), 0),
        ([-1, 0, 1], (-1, 1), 0),
        ([-1, 0.2, 0.5, 1], (-1, 1), 0),
        ([99, -9.5, -1, 0, 7.25], (-9.5, 7.25), 1),
        ([99, 40, 75, 100], (40, 100), 0),
        ([999, 99, 40, 75, 100], (40, 100), 1),
        ([99, 1, 2], (1, 99), 0),
        ([0, 0, 1, 2, 3], (0, 3), 0),
        ([0] * 9 + [1] * 9, (0, 1), 0),
        ([1, 9000, 4000, 1, 2, 700], (1, 9000), 0),
        (["4,5", "1,125", 3], (1.125, 4.5), 0),
        (["1,200", 800, 950], (800, 1200), 0),
    ],
)
def test_scale_and_markers(values, scale, marked):
    result = reading(column_of(values))
    assert (result.data.scale, result.dropped.get("marked", 0)) == (scale, marked)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("draw", "implicit"),
    [
        (lambda random: np.ceil(random.lognormal(2, 0.8, 300)), True),
        (lambda random: random.lognormal(1, 1, 300).round(1) + 0.1, True),
        (lambda random: random.choice(5, 300, p=[0.45, 0.1, 0.1, 0.1, 0.25]) + 1, False),
    ],
    ids=["plays", "hours", "complaints"],
)
def test_unnamed_values_go_by_their_shape(draw, implicit, seed):
    assert reading(column_of(draw(np.random.default_rng(seed)), name="v")).data.implicit == implicit


@pytest.mark.parametrize("top", [20, 100])
def test_unnamed_values_on_a_long_scale_are_proposed_as_ratings(top):
    text = column_of(np.random.default_rng(0).integers(1, top + 1, 300), name="v")
    assert proposed(file(text), "values") == rows(reading(text, values="ratings").data)


def test_one_slip_does_not_turn_ratings_into_counts():
    result = reading(column_of([1, 2, 3, 4, 5, 444], name="v"))
    assert not result.data.implicit
    assert any("444" in note for note in result.notes)


def test_two_scales_in_one_column_are_not_mixed():
    assert reading(column_of([3, "4/5", "8/10"])).dropped == {"unreadable": 2}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "option", "sizes"),
    [
        (column_of([0] * 6 + [1, 2, 3]), "zeros", {"ratings": 9, "unrated": 3}),
        (
            column_of([3, 12, 45, 2, 8, 7, 88, 5, 19, 4, 6, 0, 23], "v"),
            "values",
            {"counts": 12, "ratings": 13},
        ),
        (
            column_of([1] * 12 + [2] * 5 + [3, 3, 4, 6], "v"),
            "values",
            {"counts": 21, "ratings": 21},
        ),
        (column_of([-1, 0, 1, 2, 3, 4, 5]), "not_rated", {"-1": 6, "none": 7}),
        ("who,what | ann,up | bob,heat", "header", {"true": 2, "false": 3}),
        (
            "user,item,food,service | a,x,1,2 | a,y,3, | b,x,2,2",
            "rating",
            {"food": 3, "service": 2, "none": 3},
        ),
        ("p,q,r | 1,2,3 | 2,2,4 | 1,2,5", "layout", {"long": 2, "wide": 9}),
        (
            "user,item,date | a,x,01/02/2024 | a,y,02/01/2024",
            "dates",
            {"day-first": 2, "month-first": 2},
        ),
    ],
)
def test_asks_where_the_data_cannot_tell(text, option, sizes):
    with pytest.raises(UnclearError) as raised:
        reading(text)
    assert raised.value.option == option
    assert len(raised.value.preview.table) > 1
    assert {
        choice: len(reading(text, **{option: choice}).data) for choice in raised.value.choices
    } == sizes


@pytest.mark.parametrize(
    ("bad", "good", "stops"), [(21, 100, True), (20, 10, False), (21, 400, False)]
)
def test_many_unreadable_rows_stop_the_reading(bad, good, stops):
    text = column_of(["great"] * bad + [3] * good)
    if stops:
        with pytest.raises(UnclearError, match=r"21 of 121 rows .* line 2") as raised:
            reading(text)
        assert raised.value.preview.options.rating == "rating"
    else:
        assert reading(text).dropped["unreadable"] == bad


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1709287200", "2024-03-01 10:00"),
        ("1709287200000", "2024-03-01 10:00"),
        ("20240301", "2024-03-01"),
        ("45352", "2024-03-01"),
        ("2024-03-01T11:00:00+01:00", "2024-03-01 10:00"),
        ("01.03.2024 10:00", "2024-03-01 10:00"),
        ("25/3/24", "2024-03-25"),
        ("3/25/2024 1:30 PM", "2024-03-25 13:30"),
        ("2024. 3. 1. 오후 3:00:00", "2024-03-01 15:00"),
        ("2024년 3월 1일", "2024-03-01"),
        ("2024/03/01 7:00:00 PM GMT+9", "2024-03-01 10:00"),
        ("2024/03/01 7:00:00 오후 GMT+9", "2024-03-01 10:00"),
        ("Fri Mar 01 2024 05:00:00 GMT-0500 (Eastern Standard Time)", "2024-03-01 10:00"),
        ("March 1, 2024", "2024-03-01"),
        ("01-Mar-2024", "2024-03-01"),
    ],
)
def test_times(written, meant):
    times = reading(f"user;item;rating;date | a;x;4;{written} | a;y;3;").data.times
    assert times[0] == pd.Timestamp(meant, tz="UTC").timestamp()
    assert pd.isna(times[1])


def test_iso_times_throughout():
    times = reading("user,item,date | a,x,2024-03-01 | a,y,2024-03-01 10:00:00.5").data.times
    assert list(times) == [1709251200, 1709287200.5]


def test_the_latest_repeat_wins():
    result = reading("user,item,rating,time | a,x,5,2024-02-01 | a,x,2,2024-01-01 | a,x,1,soon")
    assert rows(result.data) == {("a", "x", 5)}
    assert list(result.left_out["line"]) == [3, 4]


def test_report_gives_true_lines():
    text = 'Title |  | user,item,rating,review | a,x,5,"one\ntwo" |  | '
    text += 'a,y,bad, | b | b,y,,"\n" | b,z,1,,more | b,x,4'
    result = reading(text)
    assert rows(result.data) == {("a", "x", 5), ("b", "x", 4)}
    assert result.left_out[["line", "reason"]].to_numpy().tolist() == [
        [7, "unreadable"],
        [8, "unreadable"],
        [9, "blank"],
        [11, "unreadable"],
    ]
    assert result.left_out["content"].iloc[-1] == "b, z, 1, ,more"
    assert result.rows == 6


@pytest.mark.parametrize("separator", ["\t", ",", "::"])
def test_stray_quotes_swallow_nothing(separator):
    items = ['"Weird Al" Yankovic', '"Open', "Plain", 'a "b" c']
    text = " | ".join(
        separator.join(row) for row in [("user", "item", "rating"), *(("a", i, "3") for i in items)]
    )
    assert set(reading(text).data.items.ids) == set(items)


def test_a_quote_closed_lines_later_is_refused():
    with pytest.raises(InputError, match="quote on line 2"):
        reading('user,item,rating | a,"Open,3 | b,x,4 | c,12",5')


def test_options_override_guesses():
    text = "user,item,rating,other | x,a,1,5 | y,a,1,3 | x,b,1,4 | y,b,1,skip"
    assert rows(reading(text, swap=True, rating="4").data) == USUAL
    assert reading(text, user="ITEM", item="1", rating="other", not_rated="skip").dropped == {
        "marked": 1
    }
    assert reading(text, rating="none").data.implicit
    assert reading(text, values="counts").data.implicit
    assert reading("a,x,352 | a,y,40 | b,x,12", values="ratings").data.scale == (12, 352)
    assert reading(column_of([-1, 1, 2, 3]), not_rated="none").data.scale == (-1, 3)
    assert rows(reading("a~x~5 | a~y~3 | b~x~4", separator="~").data) == USUAL


def test_preview_shows_what_was_used():
    preview = reading("Stars;Film;Film;Member;Movie name | 5;x;x;a;Up").preview
    assert list(preview.table) == [
        "Stars",
        "Film (column 2)",
        "Film (column 3)",
        "Member",
        "Movie name",
    ]
    assert preview.options == ReadOptions(
        user="Member",
        item="Film (column 2)",
        rating="Stars",
        time="none",
        title="Movie name",
        layout="long",
        header=True,
        encoding="utf-8",
        separator=";",
        zeros="ratings",
        not_rated="none",
        values="ratings",
    )


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "tall"},
        {"encoding": "hex"},
        {"separator": '"'},
        {"header": "maybe"},
        {"not_rated": ","},
        {"user": "9"},
        {"user": "none"},
        {"user": "1", "item": "1"},
        {"encoding": "utf-32"},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError):
        reading("a,x,5 | a,y,3 | b,x,4", **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ratings", "options", "test", "expected"),
    [
        ("x,a,5 | y,a,3 | x,b,4", {"swap": True}, "y,b,2", {("b", "y", 2)}),
        ("x,a,5 | y,a,3 | x,b,4", {"swap": True}, "item,user,rating | y,b,2", {("b", "y", 2)}),
        ("user,item,rating | x,a,5", {"swap": True}, "score,movie,member | 2,b,y", {("b", "y", 2)}),
        ("item,user,rating | x,a,5 | y,b,1", {}, "y,a,2", {("a", "y", 2)}),
        ("p,q,r | x,a,5 | y,a,1", {"user": "q", "item": "p"}, "r,p,q | 2,y,b", {("b", "y", 2)}),
        ("a,x,352 | a,y,40 | b,x,12", {"values": "counts"}, "b,y,2 | b,z,0", {("b", "y")}),
        ("a,x | a,y | b,x", {}, "b,y", {("b", "y")}),
        (
            "a,x,5 | a,y,3 | b,x,4",
            {},
            "a,p,352 | a,q,40 | b,p,12",
            {("a", "p", 352), ("a", "q", 40), ("b", "p", 12)},
        ),
        ("a,x,5 | a,y,3 | b,x,0", {"zeros": "unrated"}, "b,y,2 | b,z,0", {("b", "y", 2)}),
        ("a,x,5 | a,y,3 | b,x,4", {}, "b,y,2 | b,z,-1", {("b", "y", 2)}),
        (
            "a,x,-2 | a,y,2 | b,x,0",
            {},
            "b,p,-1 | b,q,1 | b,r,1.5 | b,s,2",
            {("b", "p", -1), ("b", "q", 1), ("b", "r", 1.5), ("b", "s", 2)},
        ),
        (",x,y | a,5,3 | b,4,", {}, "b,y,2", {("b", "y", 2)}),
        ("movie,a,b | x,5,4 | y,3,", {}, "user,item,rating | b,y,2", {("b", "y", 2)}),
    ],
)
def test_a_test_file_means_what_its_ratings_do(ratings, options, test, expected):
    assert rows(read_test(file(test), reading(ratings, **options)).data) == expected


def test_a_test_file_needs_ratings_if_the_data_has_them():
    with pytest.raises(InputError, match="no rating column"):
        read_test(file("user,item | a,x"), reading("a,x,5"))
