import pandas as pd
import pytest

from cfcore import api
from cfcore.data.statistics import activity_over_time
from tests.helpers import command_json, parsed

TOY_STORY, LION_KING, ALADDIN, PULP_FICTION, SAW = 1, 364, 588, 296, 8957


@pytest.fixture(scope="module")
def films():
    return api.load("movielens-small")


@pytest.mark.slow
@pytest.mark.parametrize("model", ["item_knn", "user_knn", "puresvd", "nncosngbr_raw"])
@pytest.mark.parametrize("more", [{}, {ALADDIN: 4, PULP_FICTION: 1}])
def test_a_visitor_gets_films_that_people_know(films, model, more):
    top = api.recommend(films, model, profile={TOY_STORY: 5, LION_KING: 5, ALADDIN: 5} | more)
    raters = films.data.to_frame()["item"].value_counts()
    assert raters[top["id"]].median() > 50


def test_ratings_that_are_all_alike_get_the_popular_list_from_pearson_and_a_hint(films):
    top = api.recommend(films, "user_knn", profile={TOY_STORY: 5, LION_KING: 5})
    assert top["label"][0] == "Forrest Gump (1994)"
    assert "Add a rating that differs" in " ".join(top.attrs["notes"])


def test_a_low_rating_counts_against_similar_items_or_the_reason_says_that_it_does_not(films):
    assert (
        not api.recommend(films, "item_knn", profile={SAW: 1})["label"].str.startswith("Saw").any()
    )
    first = api.recommend(films, "nncosngbr_raw", profile={SAW: 1}).iloc[0]
    assert first["label"] == "Saw II (2005)"
    assert (
        first["reason"]
        == "because you rated Saw (2004) ★1; this model takes even a low rating as interest"
    )


def test_an_entry_has_the_votes_and_the_stars_that_predict_explains(films):
    entry = api.recommend(films, "item_knn", user=15).iloc[3]
    found = api.predict(films, "item_knn", user=15, item=entry["id"])
    assert (entry["score"], entry["prediction"]) == pytest.approx(
        (found.votes.terms["value"].sum(), found.prediction)
    )
    assert (
        found.score == api.predict(films, "item_knn:rank_by=score", user=15, item=entry["id"]).score
    )


def test_filters_from_python_and_the_command(films):
    top = api.recommend(films, "puresvd:factors=20", user=15, genre="Western", tail_only=True)
    assert set(top["segment"]) == {"tail"}
    assert all(
        "Western" in films.data.items.genres[films.data.items.position(item)] for item in top["id"]
    )
    words = (
        "recommend movielens-small --model puresvd:factors=20 --user 15 --genre Western --tail-only"
    )
    assert [item["reason"] for item in command_json(*words.split())["items"]] == top[
        "reason"
    ].tolist()


def test_a_profile_is_filtered_like_the_data():
    likes = api.load("movielens-small", liked_from=4)
    top = api.recommend(likes, "item_knn", profile={PULP_FICTION: 1, TOY_STORY: 5})
    assert (
        top["score"].tolist()
        == api.recommend(likes, "item_knn", profile={TOY_STORY: 4})["score"].tolist()
    )
    assert top.attrs["notes"] == [
        "Only likes count here. The 1 item rated below 4 will not be recommended."
    ]


def test_activity_by_week():
    monday = pd.Timestamp("2024-01-01").timestamp()
    days = {"a,x": 0, "a,y": 6, "b,x": 7, "a,x,": 8, "b,x,": 200}
    data = parsed(
        " ".join(f"{pair.rstrip(',')},1,{monday + 86_400 * day}" for pair, day in days.items())
    )
    weeks = activity_over_time(data)
    assert (weeks.index[1], weeks.iloc[:2].to_numpy().tolist()) == (
        pd.Timestamp("2024-01-08"),
        [[2, 0], [1, 1]],
    )
    assert weeks.sum().tolist() == [3, 2]
