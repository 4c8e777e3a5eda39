"""A profile keeps when its items were rated."""

import pytest

from cfcore import api
from cfcore.data.dates import seconds_of
from cfcore.data.profiles import read_profile, write_profile
from cfcore.data.reading import File

MATRIX, HEAT, ALIEN = "2571", "6", "1214"


@pytest.fixture(scope="module")
def movies():
    return api.load("movielens-small")


def read(text, loaded):
    return read_profile(File("mine.csv", text.encode()), loaded.data)


@pytest.mark.parametrize(
    "text",
    [
        "Date,Name,Year,Letterboxd URI,Rating\n"
        "2024-03-15,The Matrix,1999,x,5\n"
        "2023-01-02,Heat,1995,x,4\n"
        ",Alien,1979,x,3",
        "Const,Your Rating,Date Rated,Title,Year,Release Date\n"
        "tt1,10,15/03/2024,The Matrix,1999,1999-03-31\n"
        "tt2,8,02/01/2023,Heat,1995,1995-12-15\n"
        "tt3,6,,Alien,1979,1979-05-25",
        "Title,My Rating,Date Read,Date Added,Exclusive Shelf\n"
        "The Matrix,5,2024/03/15,2020/01/01,read\n"
        "Heat (1995),4,,2023/01/02,read\n"
        "Alien,3,,,read",
    ],
    ids=["Letterboxd", "IMDb", "Goodreads"],
)
def test_an_import_keeps_its_dates(movies, text):
    profile = read(text, movies)
    assert profile.times == {MATRIX: seconds_of("2024-03-15"), HEAT: seconds_of("2023-01-02")}
    in_order = {item: profile.ratings[item] for item in (ALIEN, HEAT, MATRIX)}
    lists = [
        api.recommend(movies, "sequence", profile=each)
        for each in (profile, in_order, profile.ratings)
    ]
    assert lists[0]["score"].tolist() == lists[1]["score"].tolist() != lists[2]["score"].tolist()


def test_dates_that_could_be_read_in_two_ways_are_not_guessed(movies):
    profile = read("Title,Rating,Date\nThe Matrix,5,01/02/2024\nAlien,3,02/01/2024", movies)
    assert profile.times == {}
    assert "day or the month" in profile.notes[0]


def test_our_own_file_keeps_dates_positions_and_gaps(movies):
    ratings = {MATRIX: 5.0, HEAT: 4.0, ALIEN: 3.0}
    times = {MATRIX: 1_700_000_000.25, ALIEN: 2.0}
    profile = read(write_profile(ratings, movies.data, times), movies)
    assert (profile.ratings, profile.times, profile.notes) == (ratings, times, ())


def test_format_1_opens_with_its_rows_in_the_order_of_rating(movies):
    text = (
        "item,title,rating,scale_low,scale_high,cf_lab_profile\n"
        '2571,"Matrix, The (1999)",4.5,0.5,5.0,1\n'
        "6,Heat (1995),3,0.5,5.0,1\n"
    )
    profile = read(text, movies)
    assert (profile.ratings, profile.times) == ({MATRIX: 4.5, HEAT: 3}, {MATRIX: 1, HEAT: 2})


def test_a_diary_is_dated_by_when_a_film_was_watched(movies):
    text = "Date,Name,Year,Letterboxd URI,Rating,Watched Date\n2024-03-15,Heat,1995,x,4,2020-01-02"
    assert read(text, movies).times == {HEAT: seconds_of("2020-01-02")}


def test_a_date_that_cannot_be_read_is_named(movies):
    text = "Title,Rating,Date\nHeat (1995),4,last week\nAlien (1979),3,2020-01-02"
    profile = read(text, movies)
    assert profile.times == {ALIEN: seconds_of("2020-01-02")}
    assert "Ignored 1 unreadable date, such as 'last week'." in profile.notes
