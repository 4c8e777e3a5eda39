"""A profile's rows find their items by id if they are ids, and by title if they are titles."""

import pandas as pd
import pytest

from cfcore import api


def matched(tmp_path, loaded, text):
    (tmp_path / "mine.csv").write_text(text)
    profile = api.load_profile(tmp_path / "mine.csv", loaded)
    return list(profile.ratings), list(profile.unmatched)


def catalogue(ids, titles=None):
    rows = [
        (user, id, title, 1 + user)
        for id, title in zip(ids, titles or ids, strict=True)
        for user in range(5)
    ]
    frame = pd.DataFrame(rows, columns=["user", "item", "title", "rating"])
    return api.load(frame if titles else frame.drop(columns="title"))


@pytest.mark.parametrize("column", ["item", "product", "product_id", "StockCode"])
def test_product_ids_match_on_data_with_titles(tmp_path, column):
    shop = catalogue(["22423", "85123A", "47566"], ["CAKESTAND", "LANTERN", "BUNTING"])
    assert matched(tmp_path, shop, f"{column},rating\n22423,5\n85123A,4\n999,3\n") == (
        ["22423", "85123A"],
        ["999"],
    )


def test_a_title_that_is_a_number_is_no_id(tmp_path):
    letterboxd = (
        "Date,Name,Year,Letterboxd URI,Rating\n2024-01-01,1917,2019,x,5\n2024-01-01,300,2006,y,4\n"
    )
    assert matched(tmp_path, catalogue(["300", "1917", "5"]), letterboxd) == (
        [],
        ["1917 (2019)", "300 (2006)"],
    )
    assert matched(tmp_path, catalogue(["300", "Heat", "Up"]), letterboxd)[0] == ["300"]
    assert (
        matched(tmp_path, catalogue(["300", "1917", "5"]), "film,rating\n300,5\nHeat,4\nUp,3\n")[0]
        == []
    )
    titled = catalogue(["300", "7", "8"], ["Quiz Show (1994)", "300 (2006)", "Heat (1995)"])
    assert matched(tmp_path, titled, "movie,rating\n300,5\nHeat,4\n")[0] == ["7", "8"]


def test_short_titles_and_series_match(tmp_path):
    rows = [
        ("Dr. Strangelove", 1964, "Movie"),
        ("Star Wars: The Force Awakens", 2015, "Movie"),
        ("Band of Brothers", 2001, "TV Mini Series"),
        ("Fargo", 1997, "TV Series"),
        ("Toy Story", 1995, "Video Game"),
    ]
    lines = [f"tt{at},8,{title},{kind},{year}\n" for at, (title, year, kind) in enumerate(rows)]
    titles = [
        "Dr. Strangelove or: How I Learned to Stop Worrying and Love the Bomb (1964)",
        "Star Wars: Episode VII - The Force Awakens (2015)",
        "Band of Brothers (2001)",
        "Fargo (1996)",
        "Toy Story (1995)",
    ]
    text = "Const,Your Rating,Title,Title Type,Year\n" + "".join(lines)
    found = matched(tmp_path, catalogue(list("12345"), titles), text)
    assert found == (["1", "2", "3"], ["Fargo (1997)", "Toy Story (1995)"])
