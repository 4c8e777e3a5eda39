"""Ordinary data that happens to fit a rule is read as it is meant, or is a question."""

import json

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read


def csv(frame, name="log.csv", sep=","):
    return File(name, frame.to_csv(index=False, sep=sep).encode())


def log_of(heading, items):
    """Return a log in which each of ten users has all items but one."""
    rows = [(f"u{n}", item) for n in range(10) for item in np.delete(items, n % len(items))]
    return pd.DataFrame(rows, columns=["user", heading])


def pairs(source, **options):
    frame = read(source, ReadOptions(**options)).data.to_frame()
    return set(zip(frame["user"], frame["item"], strict=True))


def pairs_in(frame, user, item):
    return set(zip(frame[user], frame[item], strict=True))


def question_of(source):
    with pytest.raises(UnclearError) as raised:
        read(source)
    return raised.value


@pytest.mark.parametrize(
    "items",
    [
        ["Sock/Black/White", "Sock/White/Black", "Sock/Red", "Cap/Red/Black", "Cap/White"],
        ["Burger + Fries", "Fries + Coke", "Burger", "Coke", "Coke + Cookie"],
        ["Love, Simon", "Eat, Pray, Love", "Up", "Love, Rosie", "Peace, Love, War"],
    ],
)
def test_joined_words_under_a_plural_are_a_question(items):
    log = log_of("products", items)
    assert question_of(csv(log)).option == "item_lists"
    assert pairs(csv(log), item_lists=False) == pairs_in(log, "user", "products")


@pytest.mark.parametrize(
    "items",
    [
        ["AC/DC", "Face/Off", "Florence + the Machine", "Galaxy S9+", "Galaxy S9", "USB-C 2/3 m"],
        ["2.0", "2", "Up", "Heat", "Robot"],
        ["250", "250.0", "250.00", "401", "E11.9"],
    ],
)
def test_titles_and_codes_stay_as_written(items):
    log = log_of("products", items)
    assert pairs(csv(log)) == pairs_in(log, "user", "products")


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"quantity": ["3", "2", "1.200"]}, [3, 2, 1.2]),
        ({"hours": ["3", "12", "1.125"]}, [3, 12, 1.125]),
        ({"quantity": ["3", "250", "1.200"]}, [3, 250, 1200]),
        ({"quantity": ["3", "250", "1.200"], "price": ["3.99", "2", "3.99"]}, [3, 250, 1.2]),
        ({"quantity": ["3", "2", "1.200"], "price": ["3,99", "2", "3,99"]}, [3, 2, 1200]),
    ],
)
def test_an_amount_has_thousands_only_on_evidence(separator, columns, expected):
    log = pd.DataFrame({"user": list("aab"), "item": list("xyx"), **columns})
    assert read(csv(log, sep=separator)).data.counts.tolist() == pytest.approx(expected)


def test_a_round_thousand_is_not_merged_with_the_count_that_it_starts_with():
    log = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "plays": ["1", "250", "1.000"]})
    reading = read(csv(log, sep=";"))
    assert reading.data.counts.tolist() == [1, 250, 1000]
    assert "Took the dot in counts such as 1.000 to mark thousands." in reading.notes


def test_the_thousandth_user_of_a_german_export_is_not_the_first():
    users = [*map(str, range(1, 1000)), "1.000"]
    log = pd.DataFrame({"user": users, "item": list("xy") * 500})
    assert len(read(csv(log, sep=";")).data.users) == 1000


def test_ids_with_three_zero_decimals_are_merged_where_no_dot_can_mark_thousands():
    log = pd.DataFrame({"user": ["1", "1.000", "1234.000"], "item": list("xyx")})
    assert read(csv(log, sep=";")).data.users.ids.tolist() == ["1", "1234"]


ORDERS = pd.DataFrame({"id": range(1, 31), "customer": [f"c{n % 12}" for n in range(30)]})
LINES = pd.DataFrame(
    {"product": [f"p{n % 17}" for n in range(100)], "parent_id": [1 + n % 25 for n in range(100)]}
)
BOUGHT = pairs_in(LINES.merge(ORDERS, left_on="parent_id", right_on="id"), "customer", "product")


def test_a_key_that_only_shares_serial_numbers_is_a_question():
    source = [csv(ORDERS, "a.csv"), csv(LINES, "b.csv")]
    question = question_of(source)
    assert (question.option, list(question.choices)) == ("join", ["first", "none"])
    assert pairs(source, join="first") == BOUGHT


def test_lines_may_have_a_key_both_with_and_without_its_zeros():
    keys = [f"{key:06}" if row % 2 else str(key) for row, key in enumerate(LINES["parent_id"])]
    lines = LINES[["product"]].assign(order_id=keys)
    source = [csv(ORDERS, "a.csv"), csv(lines, "b.csv")]
    assert pairs(source) == BOUGHT
    assert any("Without a partner: 5 rows of a.csv." in note for note in read(source).notes)


PLAYS = pd.DataFrame(
    [(f"u{n % 7}", f"Song {n % 50}", f"Band {n % 10}") for n in range(200)],
    columns=["user", "track", "artist"],
)
COVER = pd.DataFrame([("u0", "Song 0", "Other")], columns=PLAYS.columns)


def test_a_single_title_with_two_artists_is_two_items():
    log = pd.concat([PLAYS, COVER])
    log_of_songs = log.assign(song=log["track"] + " - " + log["artist"])
    assert pairs(csv(log)) == pairs_in(log_of_songs, "user", "song")


@pytest.mark.parametrize("other", ["", PLAYS["artist"].str.upper()], ids=["empty", "upper case"])
def test_an_artist_who_is_missing_or_in_another_case_is_no_second_one(other):
    log = PLAYS.assign(artist=PLAYS["artist"].mask(PLAYS.index < 50, other))
    assert pairs(csv(log)) == pairs_in(log, "user", "track")


def test_namesakes_among_tracks_that_often_lack_their_artist_are_a_question():
    log = pd.concat([PLAYS.assign(artist=PLAYS["artist"].mask(PLAYS.index < 50, "")), COVER])
    assert question_of(csv(log)).option == "item"
    assert pairs(csv(log), item="track") == pairs_in(log, "user", "track")


@pytest.mark.parametrize(
    ("user", "item", "others", "role"),
    [
        ("user", "track_name", {"artists": [{"id": "a"}, {"id": "b"}]}, "item"),
        ("user", "title", {"rating": 4, "similar": [{"title": "a"}, {"title": "b"}]}, "item"),
        ("author", "product", {"rating": 4, "comments": [{"user": "a"}, {"user": "b"}]}, "user"),
    ],
)
def test_records_beside_a_column_that_could_hold_the_ids_are_a_question(user, item, others, role):
    log = PLAYS[["user", "track"]].set_axis([user, item], axis="columns")
    lines = [json.dumps(row | others) for row in log.to_dict("records")]
    source = File("log.jsonl", "\n".join(lines).encode())
    label = user if role == "user" else item
    question = question_of(source)
    assert (question.option, next(iter(question.choices))) == (role, label)
    assert pairs(source, **{role: label}) == pairs_in(log, user, item)


def test_unpaid_rows_are_a_question():
    log = PLAYS[["user", "track"]].assign(payment=np.where(PLAYS.index % 9, "paid", "unpaid"))
    assert question_of(csv(log)).option == "drop"
    kept = log[log["payment"] == "paid"]
    assert pairs(csv(log), drop="payment=unpaid") == pairs_in(kept, "user", "track")


def test_the_rows_own_id_is_not_proposed_as_the_item_of_a_short_table():
    log = pd.DataFrame(
        {"rental_id": range(11, 23), "user": list("abc" * 4), "car_id": [8, 2, 31, 47] * 3}
    )
    assert pairs(csv(log), accept=True) == pairs_in(log.astype(str), "user", "car_id")


def test_the_rows_own_id_is_not_proposed_as_the_item_if_a_row_comes_twice():
    log = pd.DataFrame({"rental_id": [*range(1000, 1199), 1000], "user": PLAYS["user"]})
    log["car_id"] = [f"car{n % 199 % 23}" for n in range(200)]
    assert pairs(csv(log), accept=True) == pairs_in(log, "user", "car_id")


def test_a_row_for_each_artist_of_a_duet_is_a_question():
    is_duet = PLAYS["track"] == PLAYS["track"].iloc[0]
    log = pd.concat([PLAYS, PLAYS[is_duet].assign(artist="A guest")]).sort_index(kind="stable")
    assert "a row for each of its artists" in str(question_of(csv(log)))
    assert pairs(csv(log), item="track") == pairs_in(PLAYS, "user", "track")


def test_rentals_beside_wishes_are_a_question_under_any_heading():
    log = PLAYS[["user", "track"]].assign(
        method=np.resize(["rent", "rent", "wishlist"], len(PLAYS))
    )
    assert question_of(csv(log)).option == "keep"
