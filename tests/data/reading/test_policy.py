"""The reader goes on evidence, and otherwise asks. No column that matters is ignored in silence."""

import json

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.data.reading import File, ReadOptions, UnclearError, read, read_test
from cfcore.data.reading.types import NoUsersError
from cfcore.errors import InputError
from tests.data.reading.questions import MODELLED_FILES, proposed
from tests.helpers import command

random = np.random.default_rng(2)
ROWS = 300
USER, ITEM = np.divmod(random.choice(30 * 40, ROWS, replace=False), 40) + np.array([[1], [101]])
STARS = random.integers(1, 6, ROWS)
KINDS = random.choice(["view", "cart", "purchase", "remove_from_cart"], ROWS)
LOG = pd.DataFrame({"user": USER, "item": ITEM})
EVENTS = LOG.assign(event_type=KINDS)


def csv(frame, name="data.csv", **saving):
    return File(name, frame.to_csv(**{"index": False} | saving).encode())


def rows(source, **options):
    frame = read(source, ReadOptions(**options)).data.to_frame()
    return set(frame.itertuples(index=False, name=None))


def rows_of(frame):
    return set(frame.astype({"user": str, "item": str}).itertuples(index=False, name=None))


def question_of(source, **options):
    with pytest.raises(UnclearError) as raised:
        read(source, ReadOptions(**options))
    return raised.value


@pytest.mark.parametrize(("name", "options", "expected"), MODELLED_FILES)
def test_files_that_are_modelled_on_real_ones(shared, name, options, expected):
    path = shared / "inputs" / "more" / name
    data = read(path, ReadOptions(**options)).data
    assert (len(data.users), len(data.items), len(data)) == expected
    if options and "spellings" not in options:
        question_of(path)


@pytest.mark.parametrize(
    ("name", "values"),
    [("event_type", KINDS), ("step", KINDS), ("behavior_type", STARS), ("행동", KINDS)],
)
def test_event_types_are_a_question(name, values):
    question = question_of(csv(LOG.assign(**{name: values})))
    assert (question.option, name in str(question)) == ("keep", True)
    for choice in question.choices:
        kind = choice.partition("=")[2]
        expected = LOG[values.astype(str) == kind] if kind else LOG
        assert rows(csv(LOG.assign(**{name: values})), keep=choice) == rows_of(expected)


def test_a_type_that_describes_the_items_is_no_question():
    assert rows(csv(LOG.assign(type=np.where(ITEM % 2, "Play", "Film")))) == rows_of(LOG)


def test_weights_are_summed_for_each_pair_and_other_events_are_left_out():
    events = pd.concat([EVENTS, EVENTS[:100].assign(event_type="view")])
    weights = {"view": 1, "cart": 2.5, "purchase": 10}
    reading = read(csv(events), ReadOptions(weights="event_type=view:1,Cart:2.5,purchase:10"))
    weighted = events.assign(count=events["event_type"].map(weights)).dropna()
    expected = weighted.groupby(["user", "item"])["count"].sum()
    assert reading.data.implicit
    assert reading.data.counts.tolist() == expected.tolist()
    assert reading.dropped["filtered"] == (KINDS == "remove_from_cart").sum()
    assert read(csv(events), reading.preview.options).data.cache_key == reading.data.cache_key
    assert len(read_test(csv(events), reading).data) == len(expected)


@pytest.mark.parametrize(
    "weights",
    ["view:1", "event_type=view", "event_type=view:0", "event_type=view:1,VIEW:2", "kind=view:1"],
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match=r"weights cannot be|no column 'kind'"):
        rows(EVENTS, weights=weights)


def test_weights_are_saved_with_an_experiment(tmp_path):
    EVENTS.to_csv(log := tmp_path / "log.csv", index=False)
    saved = tmp_path / "saved.json"
    weights = "event_type=view:1,purchase:10"
    done = command("evaluate", log, "--model", "toppop", "--weights", weights, "--save", saved)
    assert done.exit_code == 0, done.stderr
    assert json.loads(saved.read_text())["data"]["options"]["weights"] == weights
    assert api.run(saved).data_matches


def test_an_experiment_from_before_the_questions_runs_without_any(tmp_path):
    EVENTS.rename(columns={"user": "who"}).to_csv(log := tmp_path / "log.csv", index=False)
    saved = tmp_path / "saved.json"
    command("evaluate", log, "--model", "toppop", "--accept", "--keep", "none", "--save", saved)
    document = json.loads(saved.read_text()) | {"version": 2}
    document["data"]["options"] = {"keep": [], "drop": []}
    saved.write_text(json.dumps(document))
    assert api.run(saved).data_matches


def test_each_column_of_returns_is_asked_about_whatever_else_is_chosen():
    log = LOG.assign(
        status=np.where(STARS == 1, "wc-refunded", "wc-completed"),
        cancelled=np.where(STARS == 2, "yes", "no"),
        device=KINDS == "view",
    ).astype({"device": str})
    question = question_of(csv(log), keep="device=False", rating="none")
    assert list(question.choices) == ["status=wc-refunded", "cancelled=yes", "none"]
    question = question_of(csv(log), drop="status=wc-refunded")
    assert list(question.choices) == ["cancelled=yes", "none"]
    assert rows(csv(log), drop=["status=wc-refunded", "cancelled=yes"]) == rows_of(LOG[STARS > 2])


def test_a_status_in_unknown_words_is_a_question():
    question = question_of(csv(LOG.assign(order_status=np.where(STARS > 1, "geliefert", "storno"))))
    assert list(question.choices) == ["order_status=storno", "none"]


def test_a_second_rating_is_a_question():
    source = csv(LOG.assign(score=STARS, overall=6 - STARS))
    assert list(question_of(source).choices) == ["score", "overall", "none"]


def test_stars_beside_a_quantity_are_a_question():
    source = csv(LOG.assign(quantity=6 - STARS, satisfaction=STARS))
    assert list(question_of(source).choices) == ["quantity", "satisfaction", "none"]


def test_a_guest_called_0_leaves_the_product_0():
    log = pd.concat([LOG.assign(item=ITEM - 101), pd.DataFrame({"user": 0, "item": ITEM - 101})])
    answer = next(iter(question_of(csv(log)).choices))
    assert rows(csv(log), missing_ids=answer) == rows_of(LOG.assign(item=ITEM - 101))


@pytest.mark.parametrize("measure", ["msPlayed", "elapsed"])
def test_one_listeners_history_has_no_users(measure):
    plays = {"trackName": [f"Song {n}" for n in ITEM], measure: random.integers(0, 300_000, ROWS)}
    with pytest.raises(NoUsersError, match="no column of users"):
        read(csv(pd.DataFrame(plays)))


def test_in_order_lines_alone_each_order_is_a_user_unless_customers_may_be_there():
    lines = pd.DataFrame(
        {"order_id": USER, "product_id": ITEM, "price": ITEM / 7, "freight": STARS + 0.37}
    )
    assert proposed(csv(lines), "rating") == rows_of(LOG)
    assert "each order stands for one" in " ".join(read(csv(lines.drop(columns="freight"))).notes)
    assert "patron" in question_of(csv(lines.assign(patron=USER // 3))).choices


def test_items_before_users_are_not_read_in_silence():
    reviews = pd.DataFrame({"product": ITEM, "reviewer": np.arange(ROWS) + 500, "stars": STARS})
    assert question_of(csv(reviews, header=False)).option == "user"
    amazon = reviews.assign(
        product="B000000" + reviews["product"].astype(str),
        reviewer="A1B2C3D4E" + reviews["reviewer"].astype(str),
        time=1_500_000_000,
    )
    assert len(read(csv(amazon, header=False)).data.users) == ROWS


def test_a_bare_matrix_on_a_long_scale_is_wide():
    cells = random.integers(1, 22, (60, 12)) * (random.random((60, 12)) < 0.5)
    source = csv(pd.DataFrame(cells), header=False)
    assert len(rows(source, values="ratings", zeros="unrated")) == np.count_nonzero(cells)


def test_times_as_a_web_server_writes_them():
    data = read(csv(LOG.assign(time="23/Mar/2016:09:15:53 -0700"))).data
    assert data.times[0] == pd.Timestamp("2016-03-23 16:15:53Z").timestamp()


def test_an_index_that_starts_again_is_no_id():
    frame = pd.DataFrame({"who": USER, "what": ITEM, "평점": STARS}, np.arange(ROWS) % 70)
    with_empty_row = File("a.csv", csv(frame, index=True).content + b",,,\n")
    assert rows(with_empty_row) == rows_of(LOG.assign(rating=STARS))


def test_spellings_get_a_note_and_can_be_merged():
    log = pd.DataFrame({"user": list("abcd"), "item": ["Iced Tea", "icedtea", "Iced Tea", "Cola"]})
    reading = read(log)
    assert len(reading.data.items) == 3
    assert any("'icedtea' from 'Iced Tea'" in note for note in reading.notes)
    assert rows(log, spellings="merged") == rows_of(log.replace("icedtea", "Iced Tea"))


@pytest.mark.parametrize("write", [list, str, lambda items: "|".join(map(str, items))])
def test_lists_in_a_cell_give_a_row_for_each_item(write):
    lists = LOG.groupby("user")["item"].agg(list).map(write).reset_index().assign(shop="A")
    if write in (list, str):
        assert rows(lists) == rows(lists, layout="lists") == rows_of(LOG)
    else:
        assert proposed(csv(lists), "item_lists") == rows_of(LOG)


def test_a_question_prints_the_options_to_pass(tmp_path):
    frame = pd.DataFrame({"who": USER, "item": ITEM, "rating": STARS, "mood now": KINDS[::-1]})
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    flags = "--user-column who --item-column item --rating-column rating"
    assert (
        f"pass {flags}. Or else pass --user-column 'mood now'." in command("inspect", path).stderr
    )
    assert command("inspect", path, *flags.split()).exit_code == 0
    with pytest.raises(UnclearError, match="pass user='who', item='item', rating='rating'"):
        api.load(path)


def test_profiles_of_one_name_are_as_many_users():
    text = b"Title,Rating\nUp,5\nHeat,3\n"
    files = [File(name, text) for name in ("ratings.csv", "ratings.csv", "ratings (2).csv")]
    assert len(read(files).data.users) == 3


def test_the_later_file_of_titles_wins_and_another_column_can_be_chosen():
    books = pd.DataFrame({"item": range(101, 141)}).assign(title="Old", author="Someone")
    corrections = pd.DataFrame({"item": [101], "title": ["New"]})
    files = [csv(LOG), csv(books, "titles.csv"), csv(corrections, "corrections.csv")]
    assert read(files).data.items.titles[:2].tolist() == ["New", "Old"]
    assert read(files, ReadOptions(title="author")).data.items.titles[1] == "Someone"


def test_a_proposal_keeps_counts_as_counts():
    plays = np.ceil(random.lognormal(1, 1.5, ROWS))
    log = LOG.assign(item=np.arange(ROWS) + 500)
    assert proposed(csv(log.assign(plays=plays), header=False), "user") == rows_of(log)


@pytest.mark.parametrize(
    "others",
    [
        {"quantity": STARS, "risk_score": random.integers(0, 98, ROWS)},
        {"quantity": STARS, "rating": np.where(ITEM % 10, np.nan, 6 - STARS)},
        {"order_id": USER * 10 + ITEM % 3, "line": STARS},
    ],
)
def test_a_number_beside_purchases_is_no_rating_unasked(others):
    assert question_of(csv(LOG.assign(**others))).option == "rating"


@pytest.mark.parametrize("name", ["stock_quantity", "returned_quantity"])
def test_other_quantities_leave_out_no_purchase(name):
    assert rows(csv(LOG.assign(**{name: ITEM % 3}))) == rows_of(LOG)


def test_ids_among_many_columns_of_numbers_make_a_long_table():
    numbers = {f"cost {n}": random.integers(0, 900, ROWS) for n in range(8)}
    sales = pd.DataFrame({"transaction_id": range(ROWS), "product_id": ITEM, "customer_id": USER})
    assert rows(csv(sales.assign(**numbers))) == rows_of(LOG)


def test_facts_after_many_items_of_a_survey_are_no_items():
    matrix = LOG.assign(rating=STARS).pivot(index="user", columns="item", values="rating")
    facts = {name: ["Male", "Female"] * 15 for name in ("Gender", "a", "b", "c", "d")}
    assert rows(csv(matrix.assign(**facts), index=True)) == rows_of(LOG.assign(rating=STARS))


@pytest.mark.parametrize(
    ("name", "values", "answer"),
    [
        ("purchased", np.where(STARS > 2, "yes", "no"), "purchased=yes"),
        ("clicked", (STARS > 2).astype(int), "clicked=1"),
        ("cancelled_at", np.where(STARS > 2, "", "2024-03-01"), 'cancelled_at=""'),
    ],
)
def test_flags_and_dates_that_say_whether_a_row_counts_are_a_question(name, values, answer):
    source = csv(LOG.assign(**{name: values}, device="web", date="2024-02-01"))
    assert answer in question_of(source).choices
    assert {row[:2] for row in rows(source, keep=answer)} == rows_of(LOG[STARS > 2])


@pytest.mark.parametrize("form", ["{{{}}}", "{{'{}'}}"])
def test_sets_in_a_cell_are_lists(form):
    between = "', '" if "'" in form else ","
    sets = LOG.groupby("user")["item"].agg(lambda ids: form.format(between.join(map(str, ids))))
    assert rows(csv(sets.reset_index().assign(shop="A"))) == rows_of(LOG)


def test_further_columns_of_items_are_not_left_out_in_silence():
    assert "'item_2' seems to hold further" in str(question_of(csv(LOG.assign(item_2=ITEM[::-1]))))


def test_a_lasting_id_beside_one_for_each_order_is_proposed():
    log = pd.DataFrame(
        {"customer_id": USER * 10 + ITEM % 3, "customer_unique_id": USER, "product_id": ITEM}
    )
    assert proposed(csv(log), "user") == rows_of(LOG)


@pytest.mark.parametrize("other", [[], ["guest7"]])
def test_ids_that_were_saved_partly_as_floats_are_one(other):
    users = [f"{user}.0" if row % 2 else str(user) for row, user in enumerate(USER)]
    extra = pd.DataFrame({"user": other, "item": [101] * len(other)}).astype({"item": int})
    assert rows(csv(pd.concat([LOG.assign(user=users), extra]))) == rows_of(LOG) | rows_of(extra)


@pytest.mark.parametrize(
    ("separator", "written", "expected"),
    [
        (";", ["3", "12", "1.234"], [3, 12, 1234]),
        (";", ["3", "2,5", "1.234.567"], [3, 2.5, 1234567]),
        (",", ["3", "12", "1\u00a0200"], [3, 12, 1200]),
        (",", ["3", "12", "1.200"], [3, 12, 1200]),
        (",", ["3", "12", "1.234"], [3, 12, 1.234]),
        (";", ["3", "0.750", "1.200"], [3, 0.75, 1.2]),
    ],
)
def test_marks_between_thousands_in_counts(separator, written, expected):
    log = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "plays": written})
    assert read(csv(log, sep=separator)).data.counts.tolist() == pytest.approx(expected)


def test_ratings_with_three_decimals_have_no_thousands():
    log = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": ["3", "4.500", "2"]})
    assert read(csv(log, sep=";")).data.scale == (2, 4.5)


@pytest.mark.parametrize("separator", [" / ", "+", "\n", ", "])
def test_separated_ids_are_lists_under_a_plural_and_otherwise_a_question(separator):
    lists = LOG.groupby("user")["item"].agg(lambda ids: separator.join(map("P{}".format, ids)))
    expected = rows_of(LOG.assign(item=[f"P{item}" for item in ITEM]))
    table = lists.reset_index().assign(shop="A")
    assert proposed(csv(table), "item_lists") == expected
    assert rows(csv(table.rename(columns={"item": "products"}))) == expected
    assert rows(csv(lists.reset_index()), layout="lists") == expected


@pytest.mark.parametrize(
    "options",
    [{"keep": "event_type=cart"}, {"drop": "event_type=view"}, {"weights": "event_type=cart:2"}],
)
def test_a_test_file_needs_the_column_that_chose_the_rows(options):
    with pytest.raises(UnclearError, match="no column 'event_type'"):
        read_test(csv(LOG), read(csv(EVENTS), ReadOptions(**options)))


def test_the_question_on_statuses_is_about_the_kept_rows():
    log = EVENTS.assign(status=np.where((STARS == 1) & (KINDS != "cart"), "cancelled", "ok"))
    count = np.count_nonzero((STARS == 1) & (KINDS == "purchase"))
    assert str(question_of(csv(log), keep="event_type=purchase")).startswith(f"{count} rows have")
    assert rows(csv(log), keep="event_type=cart") == rows_of(LOG[KINDS == "cart"])


def test_a_bare_type_that_no_id_accounts_for_is_a_question():
    assert rows(csv(LOG.assign(type=STARS)), keep="type=1") == rows_of(LOG[STARS == 1])
    assert question_of(csv(LOG.assign(type=STARS))).option == "keep"


@pytest.mark.parametrize(
    "others",
    [
        {"payment": np.where(STARS > 2, "card", "cash")},
        {"itemInSession": STARS},
        {"num_items": STARS},
    ],
    ids=lambda others: ",".join(others),
)
def test_a_spare_column_of_known_name_is_no_question(others):
    assert rows(csv(LOG.assign(**others))) == rows_of(LOG)


def test_helpful_votes_are_no_second_rating_unless_they_are_stars():
    reviews = LOG.assign(overall=STARS, vote=random.integers(0, 30, ROWS))
    assert rows(csv(reviews)) == rows_of(LOG.assign(rating=STARS))
    assert question_of(csv(reviews.assign(vote=6 - STARS))).option == "rating"


def test_a_comment_is_no_rival_of_the_names():
    form = pd.DataFrame({"Name": [f"Kid {user}" for user in USER], "Movie": ITEM, "rating": STARS})
    source = csv(form.assign(Timestamp="2024-03-01", Comment=[f"Nice {n}" for n in range(ROWS)]))
    assert rows(source) == set(form.astype({"Movie": str}).itertuples(index=False, name=None))


def test_the_only_other_id_in_order_lines_is_the_item():
    lines = pd.DataFrame({"detail_id": range(ROWS), "order_id": USER, "pizza_id": ITEM})
    assert rows(csv(lines.assign(quantity=STARS))) == rows_of(LOG)


def test_tracks_of_one_title_are_told_apart_by_their_artists():
    tracks = [f"Song {item % 8}" for item in ITEM]
    artists = [f"Band {item // 8}" for item in ITEM]
    source = csv(pd.DataFrame({"user": USER, "artist": artists, "track": tracks}))
    songs = [f"{track} - {artist}" for track, artist in zip(tracks, artists, strict=True)]
    reading = read(source)
    assert rows(source) == rows_of(LOG.assign(item=songs))
    assert read(source, reading.preview.options).data.digest == reading.data.digest
    assert read_test(source, reading).data.digest == reading.data.digest
    assert rows(source, item="track") == rows_of(LOG.assign(item=tracks))


def test_an_id_that_its_order_fixes_keeps_orders_from_passing_as_users():
    lines = pd.DataFrame({"order_id": USER, "patron_id": USER // 3, "dish": ITEM})
    assert "patron_id" in question_of(csv(lines)).choices
