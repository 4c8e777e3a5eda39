import csv
import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfcore.data.dataset import Dataset
from cfcore.data.profiles import read_profile, write_profile
from cfcore.data.reading import File, read
from cfcore.data.titles import TitleIndex
from cfcore.errors import InputError

TITLES = {
    "1": "Matrix, The (1999)",
    "2": "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "3": "Hamlet (1996)",
    "4": "Hamlet (1990)",
    "5": "Seven (a.k.a. Se7en) (1995)",
    "6": "Emma (1996)",
    "8": "Emma (1996)",
    "9": "(500) Days of Summer (2009)",
    "10": "Godfather: Part II, The (1974)",
    "11": "Fast & Furious (2009)",
    "=7": "'71 (2014)",
}


def films(scale=(0.5, 5), titles=TITLES):
    ids = list(titles) * 2
    users = ["a"] * len(titles) + ["b"] * len(titles)
    ratings = scale and [scale[0]] * len(titles) + [scale[1]] * len(titles)
    return Dataset.from_columns(users, ids, ratings).with_item_details(
        pd.DataFrame({"title": titles})
    )


def file(text):
    return File("profile.csv", text.encode())


@pytest.fixture(scope="module")
def movielens():
    return read(Path(__file__).parents[2] / "data" / "movielens-small").data


def letterboxd_export(entries):
    lines = [
        f"2022-06-30,{title},{year},https://example.org/film/{index},{stars}"
        for index, (title, year, stars) in enumerate(entries)
    ]
    return file("\n".join(["Date,Name,Year,Letterboxd URI,Rating", *lines]))


def imdb_export(entries):
    lines = [
        f"tt{index:07},{2 * stars:g},2022-06-30,{title},movie,6.5,{year}"
        for index, (title, year, stars) in enumerate(entries)
    ]
    header = "Const,Your Rating,Date Rated,Title,Title Type,IMDb Rating,Year"
    return file("\n".join([header, *lines]))


@pytest.mark.parametrize("export", [letterboxd_export, imdb_export])
def test_exports_on_movielens(movielens, export):
    entries = [
        ("The Usual Suspects", 1995, 3.5),  # MovieLens puts the article last.
        ("Léon: The Professional", 1994, 5),  # It has an accent, and other titles in brackets.
        ("Sabrina", 1954, 2),  # There is a remake of the same name.
        ("Fargo", 1996, 4),
        ("The Unfilmed Script", 2021, 1),
    ]
    profile = read_profile(export(entries), movielens)
    assert profile.ratings == {"50": 3.5, "293": 5, "915": 2, "608": 4}
    assert profile.unmatched == ("The Unfilmed Script (2021)",)


def test_accents_do_not_matter_on_movielens(movielens):
    profile = read_profile(
        letterboxd_export([("Rashômon", 1950, 4), ("Amélie", 2001, 2)]), movielens
    )
    assert profile.ratings == {"5291": 4, "4973": 2}


@pytest.mark.parametrize(
    ("title", "year", "item"),
    [
        ("The Matrix", 1999, "1"),
        ("the matrix", None, "1"),
        ("The Matrix", 2000, "1"),
        ("The Matrix", 2021, None),
        ("Amélie", 2001, "2"),
        ("Le Fabuleux Destin d’Amélie Poulain", 2001, "2"),
        ("Hamlet", 1990, "4"),
        ("Hamlet", None, None),
        ("Se7en", 1995, "5"),
        ("Emma", 1996, None),
        ("(500) Days of Summer", 2009, "9"),
        ("The Godfather Part II", 1974, "10"),
        ("Fast and Furious", 2009, "11"),
        ("", None, None),
    ],
)
def test_matching(title, year, item):
    match = TitleIndex(TITLES.values()).find(title, year)
    assert (match and list(TITLES)[match.position]) == item


SERIES = [
    "Star Wars: Episode IV - A New Hope (1977)",
    "Star Wars: Episode V - The Empire Strikes Back (1980)",
    "Monty Python's Life of Brian (1979)",
    "Return of the Jedi (1983)",
    "Inception (2010)",
    "Up in the Air (2009)",
    "Bridget Jones's Diary (2001)",
    "Resident Evil: Extinction (2007)",
    "Kill Bill: Vol. 1 (2003)",
    "Kill Bill: The Whole Affair (2003)",
    "Dune (1983)",
    "Dune: Desert Planet (1984)",
]


@pytest.mark.parametrize(
    ("title", "year", "position"),
    [
        ("Star Wars", 1977, 0),
        ("The Empire Strikes Back", 1980, 1),
        ("Life of Brian", 1979, 2),
        ("Star Wars: Episode VI - Return of the Jedi", 1983, 3),
        ("Dune", 1984, 11),
        ("Star Wars", 1978, None),
        ("Star Wars", None, None),
        ("Inception: The Cobol Job", 2010, None),
        ("Up", 2009, None),
        ("Diary", 2001, None),
        ("Extinction", 2007, None),
        ("Kill Bill", 2003, None),
    ],
)
def test_series_titles_and_subtitles(title, year, position):
    match = TitleIndex(SERIES).find(title, year)
    assert (match and match.position) == position


def test_films_of_a_series_match_by_their_short_titles_on_movielens(movielens):
    entries = [
        ("The Phantom Menace", 1999, 1.5),
        ("Attack of the Clones", 2002, 2),
        ("Star Wars", 1977, 4),
        ("The Meaning of Life", 1983, 3),  # MovieLens puts "Monty Python's" first.
        ("Raiders of the Lost Ark", 1981, 3.5),  # MovieLens adds a longer title in brackets.
        ("The Godfather", 1972, 5),  # Its sequels start with the same words.
        ("Toy Story", 1995, 2.5),
    ]
    profile = read_profile(letterboxd_export(entries), movielens)
    assert profile.ratings == {
        "2628": 1.5,
        "5378": 2,
        "260": 4,
        "6807": 3,
        "1198": 3.5,
        "858": 5,
        "1": 2.5,
    }


def test_a_near_year_gives_way_to_the_exact_one_on_movielens(movielens):
    entries = [("Fargo", 1996, 2), ("Fargo", 1997, 5), ("Casino", 1995, 3.5)]
    profile = read_profile(letterboxd_export(entries), movielens)
    assert (profile.ratings, profile.unmatched) == ({"608": 2, "16": 3.5}, ("Fargo (1997)",))


@pytest.mark.parametrize("kind", ["Video Game", "videoGame", "TV Series", "TV Episode", "Short"])
@pytest.mark.parametrize("step", [1, -1])
def test_only_the_film_matches_the_film(kind, step):
    rows = ["10,The Matrix,1999,Movie", f"2,The Matrix,1999,{kind}"][::step]
    profile = read_profile(file("\n".join(["Your Rating,Title,Year,Title Type", *rows])), films())
    assert (profile.ratings, profile.unmatched) == ({"1": 5}, ("The Matrix (1999)",))


def test_a_rating_off_the_files_own_scale_is_reported_and_left_out():
    profile = read_profile(file(write_profile({"1": 45, "3": 4}, films())), films())
    assert profile.ratings == {"3": 4}
    assert profile.notes == (
        "Left out Matrix, The (1999) (line 2): its rating 45 is off the scale of 0.5 to 5.",
    )


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ((0.5, 5), {"1": 5, "3": 3.5, "4": 0.5}),
        ((1, 5), {"1": 5, "3": 3.5, "4": 1}),
        ((0, 10), {"1": 10, "3": 7, "4": 1}),
        ((-9, 9), {"1": 9, "3": 3, "4": -9}),
        (None, {"1": 1, "3": 1}),
    ],
)
def test_scales(scale, expected):
    imdb = "Your Rating,Title,Year\n10,The Matrix,1999\n7,Hamlet,1996\n1,Hamlet,1990\n"
    letterboxd = (
        "Name,Year,Rating\nThe Matrix,1999,5\nHamlet,1996,3.5\nHamlet,1990,0.5\nSeven,1995,\n"
    )
    for text in imdb, letterboxd:
        assert read_profile(file(text), films(scale)).ratings == expected


def test_letterboxd_zip():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("diary.csv", "Name,Year,Rating\nHamlet,1990,1\n")
        archive.writestr("ratings.csv", "Name,Year,Rating\nHamlet,1996,4\n")
    assert read_profile(File("export.zip", packed.getvalue()), films()).ratings == {"3": 4}


def test_format_1_opens_in_every_release():
    profile = read_profile(Path(__file__).with_name("profile-format-1.csv"), films())
    assert (profile.ratings, profile.unmatched, profile.notes) == ({"1": 4.5, "=7": 2}, (), ())


texts = st.text("=+-@'\",; a1.0é\n", min_size=1, max_size=5).map(str.strip).filter(bool)


@pytest.mark.slow
@given(st.dictionaries(texts, st.tuples(texts, st.floats(-3, 7)), max_size=6))
def test_round_trip_is_exact_and_holds_no_formula(entries):
    data = films((-3, 7), {"other": ""} | {item: title for item, (title, _) in entries.items()})
    ratings = {item: rating for item, (_, rating) in entries.items()}
    text = write_profile(ratings, data)
    assert read_profile(file(text), data).ratings == ratings
    for row in csv.reader(io.StringIO(text)):
        for cell in row[:2]:
            assert not cell.startswith(tuple("=+-@")) or cell[1:].replace(".", "", 1).isdecimal()


def test_own_profile_on_other_data_goes_by_title():
    text = write_profile({"1": 4, "3": 2}, films())
    profile = read_profile(
        file(text), films((1, 10), {"1": "Up (2009)", "3": "Heat", "77": "The Matrix (1999)"})
    )
    assert (profile.ratings, profile.unmatched) == ({"77": 8}, ("Hamlet (1996)",))


def test_own_profile_of_implicit_data():
    text = write_profile({"1": 1}, films(None))
    assert read_profile(file(text), films(None)).ratings == {"1": 1}
    assert read_profile(file(text), films()).ratings == {"1": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,item,rating\na,1,5\n", "not a profile"),
        ("Name,Year,Rating\nHamlet,1996,8\n", "Line 2 .* from 0.5 to 5"),
        ("Name,Year,Rating\nHamlet,1996,good\n", "Line 2"),
        ("item,title,rating,scale_low,scale_high,cf_lab_profile\n1,,4,1,5,3\n", "Update CF Lab"),
        ("item,title,rating,scale_low,scale_high,cf_lab_profile\n1,,4,5,1,1\n", "one scale"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_profile(file(text), films())


def goodreads_export():
    """Ten books with the ids 70 to 79. Three have the rating 0, which means unrated."""
    lines = ["Book Id,Title,Author,ISBN,My Rating,Average Rating,Date Added,Exclusive Shelf"]
    for index, stars in enumerate([0, 4, 1, 5, 0, 3, 2, 4, 0, 5]):
        isbn = f'"=""00123400{index:02}"""'
        lines.append(
            f"{70 + index},Novel {index},Novelist {index % 4},{isbn},{stars},"
            f"4.{index}2,2021/09/{10 + index},read"
        )
    return file("\n".join(lines))


def test_a_shelf_of_books_is_a_profile():
    shelf = goodreads_export()
    with pytest.raises(InputError, match="These are one person's ratings") as raised:
        read(shelf)
    assert not raised.value.choices

    # The ids 70 and 71 are other books here than on the shelf.
    titled = films((1, 5), {"70": "Novel 3", "a": "Novel 0", "b": "Novel 6", "71": "Another"})
    by_title = read_profile(shelf, titled)
    assert by_title.ratings == {"70": 5, "b": 2}
    assert "Left out 3 rows without a rating." in by_title.notes

    untitled = films((1, 5), {"75": "", "0012340007": ""})
    assert read_profile(shelf, untitled).ratings == {"75": 3, "0012340007": 4}


@pytest.mark.parametrize(
    "text",
    [
        "Title,Authors,Read Status,Star Rating\nThe Matrix,Lana,read,4.5\nSeven,Andy,read,3\n"
        "Heat,Mike,to-read,\n",
        "series_title,series_type,my_score\nThe Matrix,TV,9\nSeven,TV,6\nHeat,TV,0\n",
        'Title,Author,My Rating\n"The Matrix (Matrix, #1)",Lana,4.5\nSeven,Andy,3\n',
        "film,stars\nThe Matrix,4.5\nSeven,3\n",
    ],
)
def test_another_sites_export_is_a_profile(text):
    with pytest.raises(InputError, match="one person's ratings"):
        read(file(text))
    assert read_profile(file(text), films()).ratings == {"1": 4.5, "5": 3}


def pooled(*files):
    reading = read(list(files))
    assert read(list(files), reading.preview.options).data.cache_key == reading.data.cache_key
    return reading.data, {tuple(row) for row in reading.data.to_frame().to_numpy()}


def test_kept_profiles_are_one_data_set_with_a_user_for_each_file():
    kept = {
        "ann.csv": {"6": 5, "8": 1, "=7": 2},
        "ben.csv": {"6": 4.5},
        "cy.csv": {"1": 3, "3": 45},
    }
    data, rows = pooled(
        *(File(name, write_profile(each, films()).encode()) for name, each in kept.items())
    )
    assert rows == {
        ("ann", "6", 5),
        ("ann", "8", 1),
        ("ann", "=7", 2),
        ("ben", "6", 4.5),
        ("cy", "1", 3),
    }
    assert data.items.titles[data.items.position("=7")] == "'71 (2014)"


def test_profiles_of_one_name_and_of_implicit_data():
    data, rows = pooled(*(file(write_profile({item: 1}, films(None))) for item in "13"))
    assert (data.implicit, rows) == (True, {("profile", "1"), ("profile (2)", "3")})


def test_profiles_from_different_sites_meet_by_title_and_on_one_scale():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(
            "ratings.csv",
            "Name,Year,Letterboxd URI,Rating\nThe Matrix,1999,a,3.5\nHamlet,1990,b,2\n",
        )
        archive.writestr(
            "diary.csv",
            "Name,Year,Letterboxd URI,Rating,Watched Date\nHamlet,1990,b,1,2024-01-05\n",
        )
        archive.writestr("watched.csv", "Name,Year,Letterboxd URI\nHeat,1995,c\n")
    _, rows = pooled(
        File("ann.csv", write_profile({"1": 5, "3": 4}, films()).encode()),
        File(
            "ben.csv", b"Const,Your Rating,Title,Year\ntt1,8,The Matrix,1999\ntt2,2,Hamlet,1996\n"
        ),
        File("cy.zip", packed.getvalue()),
    )
    assert rows == {
        *(
            (user, "Matrix, The (1999)", stars)
            for user, stars in [("ann", 5), ("ben", 4), ("cy", 3.5)]
        ),
        *[("ann", "Hamlet (1996)", 4), ("ben", "Hamlet (1996)", 1), ("cy", "Hamlet (1990)", 2)],
    }


def test_files_of_one_kind_share_a_scale():
    _, rows = pooled(
        File("ann.csv", b"film,stars\nUp,9\nHeat,4\n"),
        File("ben.csv", b"film,stars\nUp,5\nHeat,2\n"),
    )
    assert rows == {("ann", "Up", 9), ("ann", "Heat", 4), ("ben", "Up", 5), ("ben", "Heat", 2)}
