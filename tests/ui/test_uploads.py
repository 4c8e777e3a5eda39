"""People's files on the pages."""

import json
import re
from pathlib import Path

import pytest

from cfcore.models.registry import MODELS
from cfcore.text import for_markdown
from cfcore.ui.framework import navigation
from tests.data.reading.samples import SAMPLES
from tests.made_up import shop_log

PAGES = [page for page in navigation.PAGES if page != "learn"]  # Learn has its own data.
VIEWS = [
    *[("view", name) for name in ("user", "lists", "factors", "table", "item")],
    *[("show", "graph"), ("show", "compare"), ("show", "pair"), ("part", "all")],
    *[("plot", "rmse"), ("plot", "precision"), ("for", "me"), ("for", "user")],
]
LIKE_CLEAN = [
    "atomic.inter",
    "broken-rows.csv",
    "clean.csv",
    "excel-europe.csv",
    "excel-korean.csv",
    "excel-unicode.txt",
    "netflix-blocks.txt",
    "pandas-export.csv",
    "purchases.csv",
    "reviews.jsonl",
    "unrated-marker.csv",
    "wide.csv",
    "wide.xlsx",
]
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
# What a page may say in place of a result on such data.
EXPECTED = {
    "neighbors": "No other .* has a positive similarity",
    "playground": "leaves no ratings for training",
    "evaluate": "leaves no ratings for training",
    "tune": "leaves no ratings for training|it has no such cases",
}


def csv(rows, header="user,item,rating"):
    return "ratings.csv", f"{header}\n{rows}\n".encode()


def sample(name):
    """Return the name and the content of each file of a made-up sample."""
    content = SAMPLES[name]
    return sorted(content.items()) if isinstance(content, dict) else [(name, content)]


@pytest.mark.parametrize("name", LIKE_CLEAN)
def test_sample_files_load_by_upload(visit, name):
    metrics = visit("data", data="toy").upload("Ratings", *sample(name)).metrics
    count = metrics.get("Ratings") or metrics["Interactions"]
    assert (metrics["Users"], metrics["Items"], count) == ("4", "5", "12")
    other_means = {"purchases.csv": None, "netflix-blocks.txt": "3.42"}
    assert metrics.get("Mean rating") == other_means.get(name, "3.25")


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


def test_a_bad_file_leaves_the_loaded_data_in_place(visit):
    tab = visit("data").upload("Ratings", *sample("clean.csv"))
    tab.upload("Ratings", *sample("header-only.csv"))
    assert "no ratings" in tab.app.error[0].value
    assert tab.metrics["Ratings"] == "12"
    assert not tab.click("Discard this file").app.error
    assert tab.set("data", "toy").set("data", "upload").metrics["Ratings"] == "12"


def test_an_unclear_file_asks_and_takes_the_answer(visit):
    rows = "\n".join(
        f"u{user},i{item},{(user + item) % 6}" for user in range(10) for item in range(12)
    )
    tab = visit("data", data="toy").upload("Ratings", csv(rows))
    assert "are 0" in tab.app.info[0].value
    assert tab.metrics["Ratings"] == "17"
    tab.control("answer unrated").click()
    assert tab.run().metrics["Ratings"] == "100"
    assert tab.set("loaded zeros", "ratings").metrics["Ratings"] == "120"


def test_the_mapping_can_be_changed(visit):
    tab = visit("data").upload("Ratings", *sample("broken-rows.csv"))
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
        tab.go("predict").set("model", model)
        for page in PAGES:
            tab.go(page)
            app = tab.app
            messages = [box.value.replace("\\", "") for box in (*app.error, *app.info)]
            has_result = tab.charts or tab.pictures or tab.lists or tab.scenes or app.dataframe
            has_result = has_result or any(live["view"] for live in tab.components("live_slider"))
            assert has_result or tab.neighbors or messages, page
            for message in messages:
                assert page in EXPECTED and re.search(EXPECTED[page], message), (page, message)
            for key, view in VIEWS:
                if tab.has(key):
                    tab.set(key, view)


def test_implicit_data_offers_nothing_that_needs_stars(visit):
    counts = shop_log().groupby(["customer", "product"])["quantity"].sum()
    tab = visit("predict", model="svdpp").upload(
        "Ratings", ("orders.csv", counts.to_csv().encode())
    )
    assert "svdpp needs ratings" in tab.text
    offered = {title for group in tab.menu("model").values() for title in group}
    assert not {"SVD++", "CorNgbr", "MovieAvg"} & offered
    assert MODELS["ials"].title in offered
    assert tab.menu("model.similarity") == {"Classic": ["Cosine", "Jaccard"]}
    assert not any(map(tab.has, ["model.center", "model.combine", "liked_from"]))
    assert "★" not in "".join(tab.go("recommend").lists)
    assert "RMSE" not in tab.go("evaluate").open("All figures").table("Model")
    assert not tab.has("relevant")


FILMS = csv("a,1,5\na,2,1\nb,1,4\nb,3,2\nc,1,3\nd,2,2")
CATALOGUE = (
    "books.csv",
    b"book_id,title,author,avg_rating\n1,Emma,Austen,3.91\n2,Ulysses,Joyce,3.72\n3,Dubliners,Joyce,4.1\n",
)


def titles(tab):
    options = tab.go("predict").control("item").options
    tab.go("data")
    return sorted(options)


def test_an_upload_opens_with_its_reading_in_one_sentence(visit):
    tab = visit("data", data="toy").upload("Ratings", *sample("shop-blank-sku.csv"))
    assert "5 customers bought 5 products, in 2023." in tab.text
    assert (
        "customers from “Email”, products from “Lineitem name”, counts from “Lineitem quantity”"
        in tab.text
    )
    assert "16 kept, 8 merged as repeats" in tab.text


@pytest.mark.parametrize(
    ("name", "answer", "counts"),
    [
        ("wide-zero-one.csv", None, ["39", "15", "122"]),
        ("users-in-the-name", None, ["6", "8", "24"]),
        ("sheets-export", None, ["8", "6", "32"]),
        ("ratings-and-history", None, ["6", "8", "24"]),
        ("one-row-a-user.txt", None, ["30", "11", "30"]),
        ("returns-by-sign.csv", None, ["8", "6", "32"]),
        ("wide-same-name.csv", None, ["4", "5", "16"]),
        ("count-column.tsv", None, ["6", "8", "24"]),
        ("guests.csv", "The user is unknown", ["8", "6", "32"]),
        ("returns-by-status.csv", "Leave out cancelled, returned (status)", ["8", "6", "27"]),
        ("adjacency.txt", "A user and then their items", ["7", "9", "26"]),
    ],
)
def test_real_kinds_load_by_upload_and_again_from_their_link(visit, name, answer, counts):
    files = sample(name)
    tab = visit("data", data="toy").upload("Ratings", *files)
    tab = tab.click(for_markdown(answer)) if answer else tab
    assert list(tab.metrics.values())[:3] == counts
    assert visit("data", **tab.link).upload("Ratings", *files).metrics == tab.metrics


def test_rows_and_missing_ids_are_chosen_on_the_page(visit):
    tab = visit("data").upload("Ratings", *sample("returns-by-status.csv")).click("Keep them all")
    assert tab.metrics["Interactions"] == "32"
    assert (
        tab.set("loaded keep", ["status = returned", "status = cancelled"]).metrics["Interactions"]
        == "5"
    )
    assert json.loads(tab.link["read"])["keep"] == ["status=returned,cancelled"]
    tab.set("loaded keep", []).set("loaded drop", ["status = cancelled"])
    assert "31 kept, 1 filtered out" in tab.text
    tab = (
        visit("data")
        .upload("Ratings", csv("guest,x,1\na,x,2\nb,y,3"))
        .set("loaded missing_ids", "guest")
    )
    assert tab.metrics["Users"] == "2"


@pytest.mark.parametrize("option", [{"swap": True}, {"rating": "rating"}])
def test_options_belong_to_the_file_that_they_were_chosen_for(visit, option):
    other = csv("p,1,5\np,2,1\nq,3,4", "member,film,stars")
    first = visit("data").upload("Ratings", FILMS)
    link = (first.click("Swap users and items") if "swap" in option else first).link | {
        "read": json.dumps(option)
    }
    reloaded = visit("data", **link).upload("Ratings", other)
    assert "2 members rated 3 films" in reloaded.text
    assert "read" not in reloaded.link

    back = first.upload("Ratings", other)
    back.app.query_params.update(link)
    assert "2 members rated 3 films" in back.run().text
    assert not back.app.error


def test_a_catalogue_in_the_same_box_is_taken_as_the_titles(visit):
    tab = visit("data").upload("Ratings", FILMS).upload("Ratings", CATALOGUE)
    assert (tab.metrics["Ratings"], titles(tab)) == ("6", ["Dubliners", "Emma", "Ulysses"])
    assert "as a catalogue does" in visit("data").upload("Ratings", CATALOGUE).text


def test_details_merge_and_a_file_can_be_removed(visit):
    tab = visit("data").upload(
        "Ratings", csv("a,1,Up,5\na,2,Heat,1\nb,1,Up,4", "user,item,title,rating")
    )
    tab.upload("Titles", ("genres.csv", b"item,genres\n1,Family\n2,Crime\n"))
    assert titles(tab) == ["Heat", "Up"]
    tab.upload(
        "Titles",
        ("one.csv", b"item,title\n2,Heat II\n"),
        ("people.csv", b"user,country\na,Peru\nb,Fiji\n"),
    )
    assert "Kept the users' country." in tab.text
    assert titles(tab) == ["Heat II", "Up"]
    assert titles(tab.click("Remove one\\.csv")) == ["Heat", "Up"]


def test_one_persons_export_is_offered_as_a_profile(visit):
    films = [
        ("Jaws", 1975),
        ("Alien", 1979),
        ("Fargo", 1996),
        ("Shrek", 2001),
        ("Unseen Fog", 2020),
    ]
    rows = [
        f"2023-02-1{index},{title},{year},https://example.org/f{index},{5 - index / 2}"
        for index, (title, year) in enumerate(films)
    ]
    export = csv("\n".join(rows), "Date,Name,Year,Letterboxd URI,Rating")
    tab = visit("data").upload("Ratings", export)
    assert "These are one person's ratings" in tab.text
    assert "Imported 4 ratings" in tab.click("Use them as your own ratings").text


def test_a_class_pools_its_profiles(visit):
    profiles = [*sample("profile-imdb.csv"), *sample("profile-letterboxd.csv")]
    assert list(visit("data").upload("Ratings", *profiles).metrics.values())[:3] == ["2", "5", "10"]


def test_an_experiment_keeps_its_rows_and_missing_ids(visit):
    name = "returns-by-status.csv"
    saved = json.loads((Path(__file__).parents[1] / "samples/experiment-v1.json").read_text())
    saved["data"] |= {"sources": [name], "filters": {}}
    saved["data"]["options"] = {"drop": ["status=returned"], "missing_ids": "44"}
    saved["models"] = [{"model": "toppop", "settings": {}}]
    tab = visit("data").upload("Ratings", FILMS).go("evaluate")
    tab.upload("Open a saved experiment", ("saved.json", json.dumps(saved).encode()))
    tab.go("data").upload("Ratings", *sample(name))
    assert "24 kept, 4 blank, 4 filtered out" in tab.text


def test_proposed_columns_are_shown_and_one_click_confirms_them(visit):
    rows = "\n".join(f"p{n % 5},i{n % 7},{1 + n % 4},t{n % 3}" for n in range(30))
    tab = visit("data", data="toy").upload("Ratings", csv(rows, "patron,item,rating,mood"))
    assert "No column is named as users" in tab.app.info[0].value
    assert "patron → user" in tab.app.dataframe[0].value
    assert list(tab.click("Read it this way").metrics.values())[:3] == ["5", "7", "30"]


def test_answers_about_rows_add_up_and_outlast_another_encoding(visit):
    kinds = ["view,paid", "purchase,paid", "purchase,refunded"]
    rows = "\n".join(f"p{n % 5},i{n % 7},{kinds[n % 3]}" for n in range(30))
    tab = visit("data", data="toy").upload("Ratings", csv(rows, "user,item,event,status"))
    tab = tab.click("Only purchase").click(for_markdown("Leave out refunded (status)"))
    assert tab.metrics["Interactions"] == "10"
    assert tab.set("loaded encoding", "cp1252").metrics["Interactions"] == "10"
    tab.set("loaded keep", []).set("loaded weights", "event=view:1,purchase:5")
    assert tab.metrics["Interactions"] == "20"


@pytest.mark.parametrize(
    "file", [csv("1,5\n2,3\n1,4", "item,rating"), csv("a~1~5\nb~2~3", "user~item~rating")]
)
def test_ratings_that_cannot_be_read_are_not_taken_for_details(visit, file):
    tab = visit("data").upload("Ratings", FILMS).upload("Ratings", ("new.csv", file[1]))
    assert "has no column of users" in tab.text + " ".join(each.value for each in tab.app.error)
    assert tab.metrics["Ratings"] == "6"


def test_the_page_shows_a_join(visit):
    orders = "orders.csv", b"order_id,customer_id\n1,a\n2,b\n"
    lines = "lines.csv", b"order_id,product_id\n1,x\n1,y\n2,x\n3,z\n"
    text = visit("data").upload("Ratings", orders, lines).text.replace("\\", "")
    assert "Joined lines.csv to orders.csv by 'order_id'" in text
    assert "3 kept, 1 without a partner in the join" in text
