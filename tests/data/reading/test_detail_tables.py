"""Titles, genres and other details, from the ratings and from tables beside them."""

import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, read
from cfcore.data.reading.formats.files import members_of, tables_in
from cfcore.data.reading.planning.details import described, title_among_details, title_choices

TITLES = ["Emma", "Dune", "Ulysses", "Beloved"]
AUTHORS = ["Austen", "Herbert", "Joyce", "Morrison"]
IDS = [11, 12, 13, 14]
RATINGS = pd.DataFrame(
    [(user, book, 1 + (user + book) % 5) for user in range(1, 9) for book in IDS],
    columns=["user_id", "book_id", "rating"],
)
TITLED = RATINGS.assign(title=RATINGS["book_id"].map(dict(zip(IDS, TITLES, strict=True))))


def file_of(name, columns, header=True, encoding="utf-8"):
    return File(name, pd.DataFrame(columns).to_csv(index=False, header=header).encode(encoding))


def table_of(file):
    return tables_in(members_of(file)[0], ReadOptions())[0]


def reading_of(ratings, *files):
    return read([file_of("ratings.csv", ratings), *files])


BY_AUTHOR = file_of("books.csv", {"book_id": IDS, "author": AUTHORS, "genre": "Novel"})
NAMED = file_of("titles.csv", {"book_id": IDS, "title": TITLES})


@pytest.mark.parametrize(("ratings", "files"), [(TITLED, []), (RATINGS, [NAMED])])
def test_a_guess_never_replaces_a_named_title(ratings, files):
    items = reading_of(ratings, *files, BY_AUTHOR).data.items
    assert items.titles.tolist() == TITLES
    assert items.details["author"].tolist() == AUTHORS
    assert items.genres.tolist() == ["Novel"] * 4


def test_a_guess_is_named_and_only_fills_the_gaps():
    few = file_of("a.csv", {"book_id": [12], "title": ["Dune"]})
    reading = reading_of(RATINGS, few, BY_AUTHOR)
    assert reading.data.items.titles.tolist() == ["Austen", "Dune", "Joyce", "Morrison"]
    assert "the titles are from 'author'" in reading.notes[-1]


def test_ids_that_are_titles_get_no_guess():
    names = ["Emma", "Little Women", "Moby Dick", "Dune"]
    ratings = RATINGS.replace({"book_id": dict(zip(IDS, names, strict=True))})
    items = reading_of(ratings, file_of("b.csv", {"book": names, "author": AUTHORS})).data.items
    assert sorted(items.labels) == sorted(names)


@pytest.mark.parametrize("header", [True, False])
def test_the_later_table_wins(header):
    titles = file_of("titles.csv", {"book_id": IDS, "title": TITLES}, header)
    corrections = file_of("corrections.csv", {"book_id": [11, 12], "title": ["E", "D"]}, header)
    reading = described(described(read(RATINGS), table_of(titles)), table_of(corrections))
    assert reading.data.items.titles.tolist() == ["E", "D", *TITLES[2:]]


@pytest.mark.parametrize("choice", ["Author", "author in books.csv"])
def test_a_chosen_column_gives_the_titles(choice):
    tables = [table_of(BY_AUTHOR), table_of(NAMED)]
    ratings = table_of(file_of("ratings.csv", TITLED))
    assert {"author in books.csv", "title in titles.csv"} <= set(title_choices(tables))
    for other in "title", "none", "3", "unknown", None:
        assert title_among_details(other, ratings, tables) is None
    reading = read(TITLED)
    for table in tables:
        reading = described(reading, table, title=title_among_details(choice, ratings, tables))
    assert reading.data.items.titles.tolist() == AUTHORS
    assert reading.preview.options.title == choice


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("count", [2, 5])
def test_a_file_with_one_genre_a_row_keeps_them_all(count, header):
    genres = ["War", "Drama", "Comedy", "Crime", "Epic"][:count]
    rows = pd.DataFrame([(book, genre) for genre in genres for book in IDS])
    file = file_of("genres.csv", rows.set_axis(["book_id", "genre"], axis="columns"), header)
    items = reading_of(TITLED, file).data.items
    assert items.genres.tolist() == ["|".join(genres)] * 4
    assert items.titles.tolist() == TITLES


@pytest.mark.parametrize("is_separate", [True, False])
def test_columns_beyond_the_limit_are_named(is_separate):
    facts = {f"fact{number}": [f"{number}{side}" for side in "aabb"] for number in range(32)}
    books = pd.DataFrame({"book_id": IDS, "title": TITLES, **facts, "genre": list("xyxy")})
    if is_separate:
        reading = reading_of(RATINGS, file_of("books.csv", books))
    else:
        reading = reading_of(RATINGS.merge(books))
    assert list(reading.data.items.details) == list(facts)[:30]
    assert reading.data.items.genres.tolist() == list("xyxy")
    assert any("At most 30" in note and "fact30, fact31" in note for note in reading.notes)


def test_the_encoding_of_a_table_of_details_is_noted():
    titles = ["Amélie à Montréal", "Crème brûlée", "Les Misérables", "Thérèse"]
    reading = reading_of(
        RATINGS, file_of("t.csv", {"book_id": IDS, "title": titles}, True, "cp1252")
    )
    assert reading.data.items.titles.tolist() == titles
    assert any("t.csv as cp1252" in note for note in reading.notes)
