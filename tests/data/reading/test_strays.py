"""A value that is very rare and far from the others is left out and reported."""

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError
from tests.helpers import command, command_json
from tests.made_up import star_ratings

STARS = star_ratings()


def with_ratings(values):
    values = np.asarray(values, float)
    return pd.DataFrame(
        {"user": np.arange(len(values)) // 7, "item": np.arange(len(values)) % 11, "rating": values}
    )


def test_one_mistyped_rating_among_100_000_leaves_the_recall():
    clean = api.load("movielens-small").data.to_frame()
    mistyped = clean.copy()
    mistyped.loc[clean.index[clean["rating"] == 4][500], "rating"] = 10
    loaded = api.load(mistyped)
    assert (loaded.data.scale, loaded.reading.dropped) == ((0.5, 5), {"stray": 1})
    assert api.evaluate(loaded, "item_knn").table()["recall_all"][0] == pytest.approx(
        0.471, abs=0.03
    )


@pytest.mark.parametrize(
    ("common", "rare", "scale"),
    [
        ([1, 2, 3, 4, 5] * 200, [10], (1, 5)),
        ([1, 2, 3, 4, 5] * 200, [44, 55, 7, -3], (1, 5)),
        ([1, 2, 3, 4, 5] * 6, [44], (1, 5)),
        (list(range(80, 101)) * 50, [8.5, 900], (80, 100)),
        (np.linspace(-10, 10, 2000), [-41.5], (-10, 10)),
        ([1, 2, 3, 4, 5] * 2000, [6, 7, 8, 9, 10], (1, 6)),
        ([-1, 1] * 500, [3], (-1, 1)),
        # These are rare and real.
        (list(range(1, 11)) * 500, [0], (0, 10)),
        ([4, 5] * 1000, [1], (1, 5)),
        ([1] * 1000, [-1], (-1, 1)),
        ([1, 2, 3] * 300, [4], (1, 4)),
        ([1, 2, 2, 3] * 3, [5], (1, 5)),
        # These are far, and not very rare.
        ([1, 2, 3, 4, 5] * 200, [10] * 30, (1, 10)),
    ],
)
def test_which_values_are_strays(common, rare, scale):
    reading = api.load(with_ratings([*common, *rare])).reading
    strays = [value for value in rare if not scale[0] <= value <= scale[1]]
    assert (reading.data.scale, reading.dropped.get("stray", 0)) == (scale, len(strays))
    assert any("stray" in note for note in reading.notes) == bool(strays)


def test_the_command_reports_a_stray_and_a_stated_scale_keeps_it(tmp_path):
    STARS.assign(rating=STARS["rating"].mask(STARS.index == 3, 10)).to_csv(
        tmp_path / "r.csv", index=False
    )
    notes = command("inspect", tmp_path / "r.csv").stderr
    assert (
        "Left out 1 stray rating (10), off the scale of 1 to 5. "
        "If that is wrong, set the scale to 1,10." in notes
    )
    assert "Left out 1 as stray (line 5)" in notes
    facts = command_json("inspect", tmp_path / "r.csv", "--scale", "1,10")
    assert (facts["scale"], facts["ratings"]) == ([1, 10], len(STARS))


def test_a_stated_scale_holds_in_training_too():
    loaded = api.load(STARS, scale=(0, 10))
    assert loaded.split("holdout").fold().train.scale == (0, 10)
    assert api.load(STARS, scale="2,5").reading.dropped == {"stray": (STARS["rating"] == 1).sum()}


@pytest.mark.parametrize("scale", ["5", "5,1", "a,b", "1,2,3", "1,inf"])
def test_a_scale_needs_two_ends(scale):
    with pytest.raises(InputError, match="lowest and the highest"):
        api.load(STARS, scale=scale)


def test_a_stray_in_a_test_file_is_no_case_and_no_other_scale():
    train, test = STARS[STARS.index % 5 > 0], STARS[::5]
    mistyped = test.assign(
        rating=test["rating"].mask(test.index == test.index[test["rating"] < 5][0], 44)
    )
    cases = [
        api.evaluate(api.load(train), "toppop", test=each).as_json()["cases"]
        for each in (test, mistyped)
    ]
    assert cases[0] == cases[1]
    assert api.evaluate(api.load(train), "toppop", test=mistyped).notes == [
        "Left out 1 stray rating of the test file."
    ]


def test_a_list_of_items_without_votes_is_not_called_popular():
    loaded = api.load(STARS)
    disliked = api.recommend(loaded, "item_knn:similarity=cosine", profile={0: 1, 1: 1})
    assert "most popular" not in " ".join(disliked.attrs["notes"])
    assert "does not speak against" in disliked.attrs["notes"][0]


def test_a_stated_scale_can_go_back_to_auto():
    assert api.load(STARS, scale="auto").recipe.options == api.load(STARS).recipe.options
