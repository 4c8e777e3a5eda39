"""Small numbers beside the ratings of a wide table do not pass as items or users unasked."""

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read
from tests.data.reading.questions import proposed

random = np.random.default_rng(5)
NAMES = pd.Index([f"Kid {letter}" for letter in "abcdefghijklmnopqrst"], name="Name")
FILMS = ["Up", "Heat", "Alien", "Jaws", "Big", "Rocky"]
FULL = pd.DataFrame(random.integers(1, 6, (20, 6)), NAMES, FILMS)
STARS = FULL.where(random.random(FULL.shape) < 0.65)
SMALL = random.integers(0, 4, 20)


def csv(frame):
    return File("class.csv", frame.to_csv().encode())


def ratings_of(matrix):
    return {(*pair, rating) for pair, rating in matrix.stack().dropna().items()}


def rows(source, **options):
    frame = read(source, ReadOptions(**options)).data.to_frame()
    return set(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    ("matrix", "name", "values"),
    [
        (STARS, "Pets", SMALL),
        (STARS, "Max", STARS.max(axis="columns")),
        (FULL, "Siblings", SMALL),
        (FULL, "How many films\nin a week?", SMALL),
        (FULL, "Critics", SMALL + 5.3),
    ],
    ids=["full beside gaps", "maximum", "name", "question", "finer steps"],
)
def test_a_small_fact_is_a_question(matrix, name, values, is_first):
    table = matrix.copy()
    table.insert(0 if is_first else len(FILMS), name, values)
    assert proposed(csv(table), "missing_ids") == ratings_of(matrix)
    assert len(read(csv(table), ReadOptions(missing_ids="none", zeros="ratings")).data.items) == 7


def test_a_fact_about_the_items_is_no_user():
    table = STARS.rename_axis("Movie").assign(Year=1990 + SMALL, IMDb=SMALL + 5.3)
    assert proposed(csv(table), "missing_ids") == ratings_of(STARS.T)


def test_a_full_column_in_a_series_is_an_item():
    matrix = STARS.assign(Up=FULL["Up"]).set_axis([f"joke {n}" for n in range(6)], axis="columns")
    assert rows(csv(matrix)) == ratings_of(matrix)


def test_films_may_be_called_like_the_columns_of_a_profile():
    matrix = STARS.rename(columns={"Up": "Time", "Heat": "Class", "Big": "Stars"})
    assert proposed(csv(matrix), "layout") == ratings_of(matrix)


def test_many_columns_of_large_numbers_are_not_proposed_as_wide():
    columns = {name: random.integers(200, 260, 300) for name in "abcdefgh"}
    log = pd.DataFrame({"service": random.integers(0, 2, 300)} | columns)
    with pytest.raises(UnclearError) as raised:
        read(log)
    assert raised.value.proposal == {"layout": "long"}
