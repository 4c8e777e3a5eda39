"""Choices survive page switches, and the URL restores them."""

import pytest

from cfcore.runtime.paths import SERVED_VARIABLE
from cfcore.ui.framework.choices import DECLARED

# Four people have each rated three of four films.
RATINGS = "user,item,rating\n" + "".join(
    f"{user},{film},{1 + (row + 2 * column) % 5}\n"
    for row, user in enumerate(["Zoë", "Ivo", "Kim", "Lea"])
    for column, film in enumerate(["Fargo", "Up", "Dune", "Ran"])
    if row != column
)


def test_choices_survive_page_switches_and_a_new_tab(visit):
    tab = (
        visit("predict")
        .set("data", "toy")
        .set("model", "user_knn")
        .set("model.k", "2")
        .set("user", "Dev")
    )
    tab.set("min_item_ratings", "3").set("item", "Brazil")
    shown = tab.text
    assert "Dev would give Brazil" in shown
    assert tab.go("data").go("learn").go("predict").text == shown
    assert visit("predict", **tab.link).text == shown


def test_controls_without_effect_are_hidden(visit):
    tab = visit("predict", data="toy", model="item_knn:negative=keep")
    assert not tab.has("model.like")
    assert not tab.set("model.rank_by", "score").has("model.popularity_penalty")
    assert tab.set("model.similarity", "jaccard").has("model.like")
    assert tab.set("model.combine", "sum").has("model.popularity_penalty")
    tab.set("model.popularity_penalty", "0.2").set("model.combine", "weighted").set(
        "model.center", "none"
    )
    assert not tab.has("model.negative")
    assert tab.link["model"] == "item_knn:similarity=jaccard,center=none"
    assert not tab.app.warning


@pytest.mark.parametrize(
    ("page", "name", "value"),
    [
        ("data", "data", "/etc/passwd"),
        ("data", "data", "file:/etc/passwd"),
        ("data", "data", "synthetic:users=-1"),
        ("data", "min_user_ratings", "many"),
        ("neighbors", "model", "gone"),
        ("neighbors", "model", "item_knn:k=0"),
        ("neighbors", "similarities", "cosine nonsense"),
        ("predict", "user", "Nobody"),
        ("recommend", "top", "1e9"),
        ("evaluate", "models", "toppop gone"),
        ("evaluate", "split", "holdout:fraction=7"),
        ("evaluate", "split", "time"),
        ("evaluate", "at", "99"),
        ("tune", "metric", "luck"),
        ("learn", "step", "6"),
    ],
)
def test_an_edited_link_gives_a_message_and_the_default(visit, page, name, value):
    link = {"data": "toy", "show": "compare", name: value}
    tab = visit(page, **link)
    assert f"{DECLARED[name].label} went back to its default" in tab.text
    assert tab.link.get(name) != value
    assert not tab.app.error


def test_a_link_that_needs_an_upload_says_so_and_resumes_after_it(visit):
    file = "ratings.csv", RATINGS.encode()
    first = (
        visit("data")
        .upload("Ratings", file)
        .click("Swap users and items")
        .go("predict")
        .set("user", "Up")
    )
    second = visit("predict", **first.link)
    assert "needs an upload" in second.text
    assert "Zoë" not in second.text
    assert second.upload("Ratings", file).text == first.text
    other_ratings = RATINGS.replace("Up", "Jaws")
    other = visit("data", **first.link).upload("Ratings", ("other.csv", other_ratings.encode()))
    assert "not the data that the link was made with" in other.text


def test_served_files_are_offered_by_name_alone(visit, tmp_path, monkeypatch):
    (tmp_path / "clean.csv").write_text(RATINGS, "utf-8")
    monkeypatch.setenv(SERVED_VARIABLE, str(tmp_path / "clean.csv"))
    tab = visit("data").set("data", "file:clean.csv")
    assert tab.metrics["Ratings"] == "12"
    assert str(tmp_path) not in tab.text + str(tab.link)
    assert visit("data", **tab.link).metrics == tab.metrics


def test_a_download_waits_for_the_visitor_and_can_be_tried_again(visit, site):
    tab = visit("data", data="movielens-1m")
    assert "for research use" in tab.text
    assert site.requests == 0
    site.status = 503
    assert "upload the zip" in tab.click("Download from GroupLens").text
    assert not list(site.cache.iterdir())
    site.status = 200
    assert tab.click("Try again").metrics["Ratings"] == "2"


def test_other_data_resets_just_the_choices_that_belong_to_one_data_set(visit):
    tab = visit(
        "predict",
        data="toy",
        user="Ann",
        min_item_ratings="2",
        relevant="4",
        model="toppop",
        max_n="5",
        bogus="1",
    )
    assert tab.set("data", "synthetic").link == {
        "data": "synthetic",
        "model": "toppop",
        "max_n": "5",
    }
