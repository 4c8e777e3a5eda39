"""People's files on the pages."""

import pytest

from cfcore.models.registry import MODELS

PAGES = ["data", "neighbors", "predict", "recommend", "evaluate", "tune"]
VIEWS = [("show", "compare"), ("show", "pair"), ("part", "all"), ("plot", "rmse"), ("plot", "precision"), ("for", "me")]
LIKE_CLEAN = """atomic.inter broken-rows.csv clean.csv excel-europe.csv excel-korean.csv excel-unicode.txt
netflix-blocks.txt pandas-export.csv purchases.csv reviews.jsonl unrated-marker.csv wide.csv wide.xlsx"""
ODD = {
    "one rating": "a,x,3",
    "one user": "a,x,1\na,y,5\na,z,3",
    "one item": "a,x,1\nb,x,5\nc,x,3",
    "all equal": "a,x,3\na,y,3\nb,x,3\nb,y,3\nc,x,3\nc,z,3",
    "all zero": "a,x,0\na,y,0\nb,x,0\nb,z,0",
    "no overlap": "a,x,1\nb,y,5\nc,z,3",
    "all rated": "a,x,1\na,y,5\nb,x,2\nb,y,4",
    "votes": "a,x,-1\na,y,1\nb,x,1\nb,z,-1\nc,y,1\nc,z,1",
}


def csv(rows, header="user,item,rating"):
    return "ratings.csv", f"{header}\n{rows}\n".encode()


@pytest.mark.parametrize("name", LIKE_CLEAN.split())
def test_sample_files_load_by_upload(visit, shared, name):
    metrics = visit("data", data="toy").upload("Ratings", shared / "inputs" / name).metrics
    assert (metrics["Users"], metrics["Items"], metrics.get("Ratings") or metrics["Interactions"]) == ("4", "5", "12")
    assert metrics.get("Mean rating") == {"purchases.csv": None, "netflix-blocks.txt": "3.42"}.get(name, "3.25")


@pytest.mark.parametrize(
    ("folder", "counts"),
    [
        ("ml-1m", ["6,040", "3,706", "1,000,209"]),
        ("ml-100k", ["943", "1,682", "100,000"]),
        ("ml-latest-small", ["610", "9,724", "100,836"]),
        ("movietweetings", ["16,554", "10,506", "100,000"]),
        ("filmtrust", ["1,508", "2,071", "35,494"]),
        ("lastfm-2k", ["1,892", "17,632", "92,834"]),
        ("jester", ["24,983", "100", "1,810,455"]),
    ],
)
def test_public_data_loads_by_upload(visit, shared, folder, counts):
    tab = visit("data", data="toy").upload("Ratings", *sorted((shared / "data" / folder).iterdir()))
    assert list(tab.metrics.values())[:3] == counts
    assert "Nearest to" in tab.go("neighbors").text


def test_a_bad_file_leaves_the_loaded_data_in_place(visit, shared):
    tab = visit("data").upload("Ratings", shared / "inputs" / "clean.csv")
    tab.upload("Ratings", shared / "inputs" / "header-only.csv")
    assert "no ratings" in tab.app.error[0].value
    assert tab.metrics["Ratings"] == "12"
    assert not tab.click("Discard this file").app.error
    assert tab.set("data", "toy").set("data", "upload").metrics["Ratings"] == "12"


def test_an_unclear_file_asks_and_takes_the_answer(visit):
    rows = "\n".join(f"u{user},i{item},{(user + item) % 6}" for user in range(10) for item in range(12))
    tab = visit("data", data="toy").upload("Ratings", csv(rows))
    assert tab.app.error
    assert tab.metrics["Ratings"] == "17"
    tab.control("answer unrated").click()
    assert tab.run().metrics["Ratings"] == "100"
    assert tab.set("loaded zeros", "ratings").metrics["Ratings"] == "120"


def test_the_mapping_can_be_changed(visit, shared):
    tab = visit("data").upload("Ratings", shared / "inputs" / "broken-rows.csv")
    assert "12 kept, 3 unreadable" in tab.text
    assert tab.table("reason")["line"].tolist() == [14, 15, 16]
    assert tab.click("Swap users and items").metrics["Users"] == "5"
    assert "Interactions" in tab.set("loaded rating", "none").metrics


def test_titles_can_be_added_and_equal_ones_stay_distinct(visit):
    tab = visit("data").upload("Ratings", csv("a,1,5\na,2,1\nb,1,4\nb,2,2\nc,1,3"))
    tab.upload("Titles", ("films.csv", b"item,title\n1,Hamlet\n2,Hamlet\n")).go("predict")
    assert tab.control("item").options == ["Hamlet [1]", "Hamlet [2]"]
    assert "Hamlet [2]" in tab.set("item", "2").text


@pytest.mark.parametrize("name", ODD)
def test_odd_data_gives_a_result_or_a_message_on_every_page(visit, name):
    tab = visit("data").upload("Ratings", csv(ODD[name]))
    assert tab.link["data"] == "upload"
    for model in ("item_knn", "puresvd", "svdpp"):
        tab.go("data").set("model", model)
        for page in PAGES:
            tab.go(page)
            assert tab.charts or tab.lists or tab.app.dataframe or tab.app.error or tab.app.info, page
            for key, view in VIEWS:
                if tab.has(key):
                    tab.set(key, view)


def test_implicit_data_offers_nothing_that_needs_stars(visit, shared):
    tab = visit("data", model="svdpp").upload("Ratings", shared / "data" / "lastfm-2k" / "user_artists.dat")
    assert "svdpp needs ratings" in tab.text
    assert not {"SVD++", "CorNgbr", "MovieAvg"} & set(tab.control("model").options)
    assert MODELS["ials"].title in tab.control("model").options
    assert tab.control("model.similarity").options == ["Cosine", "Jaccard"]
    assert not any(map(tab.has, ["model.center", "model.combine", "liked_from"]))
    assert "★" not in "".join(tab.go("recommend").lists)
    assert "RMSE" not in tab.go("evaluate").table("Model")
    assert not tab.has("relevant")
