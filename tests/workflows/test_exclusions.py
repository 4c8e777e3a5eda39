"""What is left out stays out, however it is named, and so does what the visitor disliked."""

import io

import pandas as pd
import pytest

from cfcore import api
from tests.helpers import command, command_json
from tests.made_up import shop_log

TITLES = {"p0": "POSTAGE", "p4": "Red  Mug ", "p8": "RED MUG"}
SHOP = shop_log().assign(title=lambda log: log["product"].map(TITLES))


@pytest.mark.parametrize("header", ["", "title\n"])
def test_the_lines_of_an_exclusion_file_are_whole_titles(tmp_path, header):
    lines = [
        "Shawshank Redemption, The (1994)",
        "10,000 BC (2008)",
        '"Silence of the Lambs, The (1991)"',
        "356",
    ]
    (tmp_path / "out.txt").write_text(header + "\n".join(lines))
    words = "recommend", "movielens-small", "--model=toppop", "--user=1", "-n", 200
    everything = {item["id"] for item in command_json(*words)["items"]}
    kept = {item["id"] for item in command_json(*words, "--exclude", tmp_path / "out.txt")["items"]}
    assert "10" in kept
    assert everything - kept == {"318", "593", "356"}


@pytest.mark.parametrize(
    ("exclude", "gone"),
    [
        ("p12", {"p12"}),
        ("postage", {"p0"}),
        (["red mug", "P12"], {"p4", "p8", "p12"}),
        (pd.Series(["p0"]), {"p0"}),
    ],
)
def test_items_are_excluded_by_id_or_by_title(exclude, gone):
    loaded = api.load(SHOP)
    listed = api.recommend(loaded, "toppop", profile={}, n=500, exclude=exclude)
    assert set(loaded.data.items.ids) - set(listed["id"]) == gone


def test_a_number_is_one_id_and_an_unknown_name_gets_a_note():
    loaded = api.load("movielens-small")
    for exclude in 356, "356":
        assert "356" not in api.recommend(loaded, "toppop", user=1, exclude=exclude)["id"].tolist()
    assert api.recommend(loaded, "toppop", user=1, exclude="nope").attrs["notes"] == [
        "No item to exclude: nope."
    ]


def test_an_excluded_item_is_nobodys_neighbor(tmp_path):
    SHOP.to_csv(tmp_path / "shop.csv", index=False)
    (tmp_path / "out.txt").write_text("postage\n")
    words = "neighbors", tmp_path / "shop.csv", "--model=item_knn", "--all=items"
    longer = pd.read_csv(io.StringIO(command(*words, "-n", 6).stdout))
    found = pd.read_csv(
        io.StringIO(command(*words, "-n", 5, "--exclude", tmp_path / "out.txt").stdout)
    )
    assert "p0" in longer["neighbor"].tolist()
    expected = (
        longer[(longer[["id", "neighbor"]] != "p0").all(axis="columns")].groupby("id").head(5)
    )
    assert (
        found[["id", "neighbor"]].to_numpy().tolist()
        == expected[["id", "neighbor"]].to_numpy().tolist()
    )


def test_with_likes_alone_a_film_rated_low_is_not_recommended():
    loaded = api.load("movielens-small", liked_from=4)
    disliked = api.recommend(loaded, "item_knn", profile={260: 5})["id"].tolist()
    found = api.recommend(loaded, "item_knn", profile={260: 5} | dict.fromkeys(disliked, 1))
    assert (len(found), set(found["id"]) & set(disliked)) == (10, set())
    assert found.attrs["notes"] == [
        "Only likes count here. The 10 items rated below 4 will not be recommended."
    ]


@pytest.mark.parametrize("options", [["--liked-from", 4], ["--rating-column", "none"]])
def test_an_imported_dislike_is_not_recommended(tmp_path, options):
    rows = [
        (user, film, 5)
        for user in range(5)
        for film in ["Alien", "Heat", "Up", "Dune"][: 2 + user % 3]
    ]
    rows += [(5, "Alien", 1), (5, "Heat", 4)]
    pd.DataFrame(rows, columns=["user", "movie", "rating"]).to_csv(
        tmp_path / "films.csv", index=False
    )
    (tmp_path / "mine.csv").write_text("Name,Year,Rating\nAlien,1979,5\nHeat,1995,1\n")
    words = (
        "recommend",
        tmp_path / "films.csv",
        *options,
        "--model=toppop",
        "--profile",
        tmp_path / "mine.csv",
    )
    assert [item["id"] for item in command_json(*words)["items"]] == ["Up", "Dune"]
