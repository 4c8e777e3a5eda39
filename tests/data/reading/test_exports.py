"""Ratings among the other columns of shops, surveys and public data sets."""

import io
import json
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read
from tests.data.reading.questions import proposed

random = np.random.default_rng(0)
ROWS = 600
USER, ITEM = np.divmod(random.choice(40 * 50, ROWS, replace=False), 50) + np.ones((2, 1), int)
STARS = random.choice([1, 2, 3, 4, 5], ROWS, p=[0.05, 0.1, 0.25, 0.35, 0.25])
WHEN = pd.Series(pd.to_datetime(random.integers(1_500_000_000, 1_700_000_000, ROWS), unit="s"))
FEW = random.integers(1, 4, ROWS)
LONG = pd.DataFrame({"user": USER, "item": ITEM, "rating": STARS})
RATINGS = set(zip(map(str, USER), map(str, ITEM), STARS, strict=True))
PAIRS = {row[:2] for row in RATINGS}


def called(word, numbers):
    return [f"{word} {number}" for number in numbers]


def csv(columns, name="data.csv", **saving):
    return File(name, pd.DataFrame(columns).to_csv(**{"index": False} | saving).encode())


def rows(source, **options):
    return set(
        read(source, ReadOptions(**options)).data.to_frame().itertuples(index=False, name=None)
    )


def answered(source, answer, **options):
    with pytest.raises(UnclearError) as raised:
        read(source, ReadOptions(**options))
    assert answer in raised.value.choices
    return rows(source, **options, **{raised.value.option: answer})


@pytest.mark.parametrize(
    "others",
    [
        {"name": called("Person", USER), "gmap_id": ITEM},
        {"movie_title": ITEM, "content": called("Review", range(ROWS))},
        {"book_title": ITEM, "stock": FEW},
        {"artist": ITEM // 9, "track_name": ITEM},
        {"id": ITEM, "title": called("Film", ITEM % 45)},
        {"title": ITEM, "director_id": ITEM // 4},
        {"song": ITEM, "artist": ITEM // 9},
        {"product": ITEM, "stock": random.integers(0, 400, ROWS)},
        {"SKU": ITEM, "Item #": FEW},
        {"SKU": ITEM, "Item #": FEW, "Item Name": called("Mug", ITEM)},
        {"item_id": ITEM, "title": called("Headline", random.integers(0, 300, ROWS))},
    ],
    ids=lambda others: ",".join(others),
)
def test_the_item_among_other_names(others):
    assert rows(csv({"user": USER, **others, "rating": STARS})) == RATINGS


def test_a_headline_beside_an_unknown_id_is_no_item():
    frame = pd.DataFrame(
        {"user": USER, "listing_id": ITEM, "title": called("Nice", FEW), "rating": STARS}
    )
    assert proposed(csv(frame), "item") == RATINGS
    assert (
        answered(csv(frame.assign(title=called("Nice", np.arange(ROWS) % 97))), "listing_id")
        == RATINGS
    )


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"Qty": FEW, "Rate": ITEM * 12.5}, PAIRS),
        ({"quantity": FEW, "credit_score": 400 + USER}, PAIRS),
        ({"rating": 3 + ITEM / 40, "user_rating": STARS}, RATINGS),
        ({"product_rating": 3 + ITEM / 40, "review_rating": STARS}, RATINGS),
        ({"rating_x": 3 + ITEM / 40, "rating_y": STARS}, RATINGS),
        ({"level_0": range(ROWS)}, PAIRS),
    ],
)
def test_the_rating_among_other_numbers(others, expected):
    assert rows(csv({"user": USER, "item": ITEM, **others})) == expected


@pytest.mark.parametrize(
    "others",
    [
        {"rate": ITEM * 12.5},
        {"date": WHEN, "returned": STARS == 1},
        {"price": ITEM * 2, "installments": STARS + FEW},
    ],
    ids=lambda others: ",".join(others),
)
def test_numbers_that_may_be_no_ratings_are_a_question(others):
    assert answered(csv({"user": USER, "item": ITEM, **others}), "none") == PAIRS


def test_stars_of_unknown_name_among_other_columns_are_proposed():
    source = csv({"user": USER, "item": ITEM, "price": ITEM * 2, "opinion": STARS})
    assert proposed(source, "rating") == RATINGS


def test_one_rating_for_a_whole_order_wins_over_the_quantity():
    source = csv(LONG.assign(rating=1 + USER % 5, quantity=FEW))
    assert rows(source) == {(user, item, 1 + int(user) % 5) for user, item in PAIRS}


def test_ratings_of_aspects_make_no_survey():
    aspects = {
        name: pd.Series(STARS).sample(frac=0.8, random_state=len(name))
        for name in ("a", "bb", "ccc", "dddd")
    }
    source = csv(
        LONG.rename(columns={"item": "dish"}).assign(**aspects, text=called("Review", range(ROWS)))
    )
    assert proposed(source, "item") == RATINGS


def test_items_that_each_have_one_user():
    lessons = pd.concat([LONG.assign(item=USER * 100 + ITEM)] * 2).rename(columns={"item": "tutor"})
    assert len(proposed(csv(lessons), "item")) == ROWS


def test_a_category_in_the_place_of_the_rating():
    assert rows(csv({"u": USER, "i": ITEM, "c": ITEM % 6 + 1, "r": STARS}, header=False)) == RATINGS


def test_columns_without_names_are_not_picked_from_the_middle():
    listens = {
        "user": USER,
        "time": WHEN,
        "artist": called("Band", ITEM // 4),
        "track": called("Track", ITEM),
    }
    with pytest.raises(UnclearError, match="choose the columns"):
        read(csv(listens | {"title": called("Song", ITEM)}, header=False))


def test_a_latitude_in_the_place_of_the_item():
    source = csv(
        {"u": USER, "t": WHEN, "lat": 30 + ITEM / 97, "lon": -97 - ITEM / 91, "i": ITEM},
        header=False,
    )
    assert rows(source) == PAIRS


def test_ratings_with_labels():
    assert (
        rows(csv(LONG.assign(rating=[f"{n} - So so" if n < 5 else "5 (loved it)" for n in STARS])))
        == RATINGS
    )


@pytest.mark.parametrize(
    ("others", "unit"),
    [
        ({"release_date": [f"{1950 + n}-01-01" for n in ITEM], "watch_date": WHEN}, "s"),
        ({"account_date": [f"{1950 + n}-01-01" for n in USER], "order_date": WHEN}, "s"),
        ({"cancel_date": WHEN.where(STARS == 1), "order_date": WHEN}, "s"),
        ({"Date": WHEN.dt.date, "Time": WHEN.dt.time}, "s"),
        ({"date": WHEN.dt.date, "watch_time": [f"{n}:11" for n in FEW]}, "D"),
        ({"작성일": WHEN.dt.strftime("%y.%m.%d.")}, "D"),
        ({"date": WHEN.dt.strftime("%y/%m/%d")}, "D"),
        ({"date": WHEN.dt.strftime("%d/%m/%y")}, "D"),
        ({"date": WHEN.dt.strftime("%m/%d/%y")}, "D"),
        ({"date": WHEN.dt.strftime("%Y%m%d%H%M")}, "min"),
        ({"date": WHEN.dt.to_period("D")}, "D"),
    ],
)
def test_the_time_of_the_rating(others, unit):
    frame = LONG.assign(**others)
    expected = WHEN[frame.sort_values(["user", "item"]).index].dt.floor(unit)
    for source in frame, csv(frame):
        assert list(pd.to_datetime(read(source).data.times, unit="s")) == list(expected)


def test_a_few_dates_that_may_start_with_the_year_are_a_question():
    source = csv({"user": ["a", "b"], "item": "x", "date": ["23.11.02", "23.11.14"]})
    with pytest.raises(UnclearError, match="day or the year first"):
        read(source)
    assert (
        read(source, ReadOptions(dates="year-first")).data.times[0]
        == pd.Timestamp("2023-11-02").timestamp()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M:%S UTC", "%a %b %d %H:%M:%S +0000 %Y", "%b %d, %Y %I:%M %p"]
)
def test_more_dates_than_are_read_one_by_one(form):
    seconds = 1_500_000_000 + 3660 * np.arange(25_000)
    source = csv(
        {
            "user": "a",
            "item": range(25_000),
            "time": pd.to_datetime(seconds, unit="s").strftime(form),
        }
    )
    assert np.array_equal(read(source).data.times, seconds)


PEOPLE = called("Pupil", range(30))
FILMS = pd.DataFrame(
    random.integers(1, 6, (30, 6)), columns=["Up", "Heat", "Class", "No", "Her", "Mean Girls"]
)
FILMS = FILMS.astype("Int64").mask(random.random(FILMS.shape) < 0.3)
NUMBERS = list(range(1, 31))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "users"),
    [
        ({"이름": PEOPLE, "학년": FEW[:30]}, {}, PEOPLE),
        ({"반": FEW[:30], "번호": NUMBERS, "이름": PEOPLE}, {}, PEOPLE),
        ({"Name": PEOPLE, "How old?": [None, *range(20, 49)]}, {}, PEOPLE),
        (
            {"Name": PEOPLE},
            {"Average rating": FILMS.mean(axis=1), "# rated": FILMS.count(axis=1)},
            PEOPLE,
        ),
        ({"Timestamp": WHEN[:30], "Gender": ["f", "m"] * 15}, {}, NUMBERS),
        ({"Timestamp": WHEN[:30]}, {"Remarks": ["Fun", *[""] * 29]}, NUMBERS),
        ({"id": NUMBERS}, {"comment": called("Remark", np.arange(30) % 20)}, NUMBERS),
        ({"Timestamp": WHEN[:30], "Student ID": range(1001, 1031)}, {}, range(1001, 1031)),
        ({"Timestamp": WHEN[:30], "Score": "0 / 0", "Name": PEOPLE}, {}, PEOPLE),
        ({"ID": NUMBERS, "Start time": WHEN[:30], "Email": "anonymous", "Name": ""}, {}, NUMBERS),
        (
            {
                "First name": ["Pupil"] * 15 + ["Guest"] * 15,
                "Last name": [f"L{n % 20}" for n in range(30)],
            },
            {},
            [f"{'Pupil' if n < 15 else 'Guest'} L{n % 20}" for n in range(30)],
        ),
    ],
)
@pytest.mark.parametrize("unseen", ["", "Haven't seen it", "안 봤음"])
def test_class_surveys(before, after, users, unseen):
    survey = pd.concat([pd.DataFrame(before), FILMS.astype(object).fillna(unseen)], axis=1).assign(
        **after
    )
    expected = {
        (str(users[at]), film, rating) for (at, film), rating in FILMS.stack().dropna().items()
    }
    assert rows(csv(survey)) == expected


@pytest.mark.parametrize(
    ("above", "corner", "total"),
    [
        ("", "user", "All"),
        ("Sum of rating,Column Labels" + "," * 50 + "\n", "Row Labels", "Grand Total"),
    ],
)
def test_pivot_tables(above, corner, total):
    pivot = LONG.pivot_table(
        "rating", "user", "item", margins=True, margins_name=total
    ).rename_axis(corner)
    assert rows(File("pivot.csv", (above + pivot.to_csv()).encode())) == RATINGS


def test_merged_cells_count_in_each_row():
    LONG.set_index(["user", "item"]).sort_index().to_excel(saved := io.BytesIO())
    assert rows(File("a.xlsx", saved.getvalue())) == RATINGS


def test_a_header_merged_over_two_rows_stays_a_header():
    book = openpyxl.Workbook()
    for line in ["Name", 101, 102, 103], [], ["a", 5, None, 1], ["b", None, 2, 3]:
        book.active.append(line)
    for letter in "ABCD":
        book.active.merge_cells(f"{letter}1:{letter}2")
    book.save(saved := io.BytesIO())
    assert rows(File("a.xlsx", saved.getvalue())) == {
        ("a", "101", 5),
        ("a", "103", 1),
        ("b", "102", 2),
        ("b", "103", 3),
    }


def test_labels_that_stand_only_in_their_first_row_are_refused():
    grouped = LONG.sort_values("user").astype(str)
    with pytest.raises(UnclearError, match="same as above"):
        read(csv(grouped.assign(user=grouped["user"].mask(grouped["user"].duplicated(), ""))))


def test_json_columns_with_unknown_names():
    content = LONG.set_axis(["source", "target", "weight"], axis=1).to_json()
    assert proposed(File("a.json", content.encode()), "user") == RATINGS


def test_json_where_everyone_rated_everything():
    ratings = {
        user: {str(item): 1 + item * len(user) % 5 for item in range(60)}
        for user in ("Al", "Bea", "Cleo")
    }
    assert rows(File("a.json", json.dumps(ratings).encode())) == {
        (user, *pair) for user in ratings for pair in ratings[user].items()
    }


def test_parquet_with_lists_in_several_row_groups():
    assert (
        rows(File("a", LONG.assign(tags=[["a", "b"]] * ROWS).to_parquet(row_group_size=50)))
        == RATINGS
    )


def test_a_partition_of_unknown_name_is_no_rating(tmp_path):
    LONG.rename(columns={"rating": "bucket"}).to_parquet(
        tmp_path, partition_cols=["bucket"], index=False
    )
    assert rows(tmp_path) == PAIRS


@pytest.mark.parametrize("name", ["ratings.csv", "all.csv"])
def test_a_test_file_beside_the_ratings_stays_out(name):
    frame = LONG.set_axis(["name", "movie", "rating"], axis=1)
    assert rows([csv(frame, name), csv(frame.assign(movie=ITEM + 100), "test.csv")]) == RATINGS


def test_parquet_in_parts_and_in_partitions(tmp_path):
    assert rows([File("1", LONG[:200].to_parquet()), File("2", LONG[200:].to_parquet())]) == RATINGS
    LONG.to_parquet(tmp_path, partition_cols=["rating"], index=False)
    assert rows(tmp_path) == RATINGS


def test_uuids_are_read_as_they_are_written():
    ids = [uuid.UUID(int=int(user)) for user in USER]
    table = pa.table(
        {"user": pa.array([each.bytes for each in ids], pa.uuid()), "item": ITEM, "rating": STARS}
    )
    pyarrow.parquet.write_table(table, saved := io.BytesIO())
    assert (
        rows(File("a", saved.getvalue()))
        == rows(LONG.assign(user=ids))
        == rows(csv(LONG.assign(user=ids)))
    )


def test_a_database_null_among_numbers_is_an_id_and_is_pointed_out():
    reading = read(csv(LONG.assign(user=np.where(USER == 1, "NULL", USER.astype(str)))))
    assert "NULL" in reading.data.users.ids
    assert any("'NULL'" in note for note in reading.notes)


IDS = list(range(1, 81))
TITLES = called("Film", IDS)


@pytest.mark.parametrize(
    ("name", "titles"),
    [
        ("train.csv", csv({"item_id": IDS, "title": TITLES}, "info.csv")),
        ("interactions.csv", csv({"name": TITLES, "id": IDS}, "recipes.csv")),
        ("ratings.csv", csv({"nr": IDS, "title": TITLES}, "movies.csv", index=True)),
        (
            "ratings.csv",
            csv({"tconst": IDS, "titleType": "movie", "primaryTitle": TITLES}, "movies.csv"),
        ),
        (
            "ratings.csv",
            csv({"item_id": IDS, "author": called("Author", IDS), "book": TITLES}, "books.csv"),
        ),
    ],
)
def test_titles_beside_the_ratings(name, titles):
    items = read([csv(LONG, name), titles]).data.items
    assert list(items.titles) == called("Film", range(1, 51))
