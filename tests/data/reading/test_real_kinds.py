"""Files of kinds that were once misread, each with others of its kind."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, UnclearError, read, read_test
from cfcore.data.reading.types import NoUsersError
from tests.data.reading.samples import write_sample

random = np.random.default_rng(1)
ROWS = 300
USER, ITEM = np.divmod(random.choice(30 * 40, ROWS, replace=False), 40) + np.array([[1], [101]])
STARS = random.choice([1, 2, 3, 4, 5], ROWS, p=[0.05, 0.1, 0.25, 0.35, 0.25])
LONG = pd.DataFrame({"user": USER, "item": ITEM, "rating": STARS})
SHOP = pd.DataFrame({"customer": USER, "product": ITEM, "quantity": 6 - STARS})
RATINGS = set(zip(map(str, USER), map(str, ITEM), STARS, strict=True))
PAIRS = {row[:2] for row in RATINGS}
TITLES = pd.DataFrame({"item": range(101, 141), "title": [f"Film {n}" for n in range(101, 141)]})


def csv(frame, name="data.csv", **saving):
    return File(name, frame.to_csv(**{"index": False} | saving).encode())


def text(lines, name="data.txt"):
    return File(name, lines.replace(" | ", "\n").encode())


def rows(source, **options):
    return set(
        read(source, ReadOptions(**options)).data.to_frame().itertuples(index=False, name=None)
    )


def first_answer(source):
    """The reading that the first choice of the one question gives."""
    with pytest.raises(UnclearError) as raised:
        read(source)
    return read(source, ReadOptions(**{raised.value.option: next(iter(raised.value.choices))}))


def shape(data):
    return len(data.users), len(data.items), len(data)


@pytest.mark.parametrize(
    ("name", "expected", "scale", "is_titled"),
    [
        ("wide-zero-one.csv", (39, 15, 122), None, False),
        ("users-in-the-name", (6, 8, 24), (2, 10), True),
        ("sheets-export", (8, 6, 32), (1, 5), True),
        ("ratings-and-history", (6, 8, 24), (2, 10), False),
        ("shop-blank-sku.csv", (5, 5, 16), None, False),
        ("one-row-a-user.txt", (30, 11, 30), None, False),
        ("returns-by-sign.csv", (8, 6, 32), None, False),
        ("wide-same-name.csv", (4, 5, 16), (1, 5), False),
        ("count-column.tsv", (6, 8, 24), None, False),
    ],
)
def test_samples_that_need_no_options(tmp_path, name, expected, scale, is_titled):
    path = write_sample(tmp_path, name)
    uploads = [
        File(each.name, each.read_bytes()) for each in (path.iterdir() if path.is_dir() else [path])
    ]
    reading = read(path)
    data = reading.data
    assert (shape(data), None if data.implicit else data.scale) == (expected, scale)
    assert (data.items.titles != "").all() == is_titled
    assert (
        read(uploads).data.cache_key
        == read(uploads, reading.preview.options).data.cache_key
        == data.cache_key
    )


@pytest.mark.parametrize(
    ("name", "expected", "dropped"),
    [
        ("guests.csv", (8, 6, 32), {"blank": 14}),
        ("returns-by-status.csv", (8, 6, 27), {"filtered": 5}),
        ("adjacency.txt", (7, 9, 26), {}),
    ],
)
def test_samples_that_ask(tmp_path, name, expected, dropped):
    reading = first_answer(write_sample(tmp_path, name))
    assert (shape(reading.data), reading.dropped) == (expected, dropped)


def test_a_shops_log(shared):
    reading = read(shared / "data/online-retail")
    data = reading.data
    assert (shape(data), reading.rows) == ((4339, 3665, 266_802), 541_909)
    assert data.users.details["Country"][data.users.position(17850)] == "United Kingdom"
    assert data.items.titles[data.items.position(71053)] == "WHITE METAL LANTERN"


def test_a_benchmark_of_lists_with_its_test_file(shared):
    train = read(shared / "data/gowalla/train.txt.gz", ReadOptions(layout="lists"))
    assert shape(train.data) == (29_858, 40_981, 810_128)
    assert len(read_test(shared / "data/gowalla/test.txt.gz", train).data) == 217_242
    with pytest.raises(UnclearError, match="several items"):
        read(shared / "data/gowalla/train.txt.gz")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), ("TRUE", "FALSE"), ("Yes", "No"), ("Y", "N"), (1.0, 0.0)]
)
def test_a_matrix_of_yes_and_no_is_implicit(yes, no):
    matrix = pd.crosstab(USER, ITEM).map(lambda n: yes if n else no).rename_axis("user")
    assert rows(csv(matrix, index=True)) == PAIRS


@pytest.mark.parametrize("cells", [STARS, 20 * STARS, "x"])
def test_a_column_of_yes_and_no_beside_other_cells_is_no_item(cells):
    matrix = LONG.assign(rating=cells).pivot(index="user", columns="item", values="rating")
    with_answers = matrix.assign(newsletter=["yes", "no"] * 15)
    expected = rows(csv(matrix, index=True), accept=True)
    assert rows(csv(with_answers, index=True), accept=True) == expected


@pytest.mark.parametrize("index", [True, False])
def test_the_row_numbers_of_split_json_are_no_column(index):
    content = (
        LONG[::-1].set_axis(["a", "b", "c"], axis="columns").to_json(orient="split", index=index)
    )
    assert rows(File("data.json", content.encode()), user="1", item="2", rating="3") == RATINGS


@pytest.mark.parametrize(
    "frame", [LONG, LONG[::-1], LONG.pivot(index="user", columns="item", values="rating")[::-1]]
)
def test_json_in_pandas_split_form_keeps_its_row_labels(frame):
    assert rows(File("data.json", frame.to_json(orient="split").encode())) == RATINGS


@pytest.mark.parametrize("values", [np.ones(ROWS, int), 1 + STARS % 2])
def test_a_long_table_with_no_gaps_asks_about_its_zeros(values):
    full = (
        LONG.assign(rating=values)
        .set_index(["user", "item"])
        .unstack(fill_value=0)
        .stack()
        .reset_index()
    )
    with pytest.raises(UnclearError, match="are 0"):
        read(csv(full))
    assert {row[:2] for row in rows(csv(full), zeros="unrated")} == PAIRS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ratings", "titles"),
    [
        ("top-users.csv", "a.csv"),
        ("movies.csv", "ratings-titles.csv"),
        ("Film ratings - Sheet1.csv", "Film ratings - Sheet2.csv"),
        ("products.csv", "ratings.csv"),
    ],
)
@pytest.mark.parametrize("header", [True, False])
def test_content_outranks_the_names_of_files(ratings, titles, header):
    files = [csv(LONG, ratings, header=header), csv(TITLES, titles, header=header)]
    assert rows(files) == RATINGS
    assert read(files).data.items.titles[0] == "Film 101"


@pytest.mark.parametrize(
    "history", [LONG, LONG.assign(item=ITEM + 100)], ids=["same pairs", "other pairs"]
)
def test_a_history_of_ones_is_no_part_of_the_ratings(history):
    files = [csv(LONG, "b.csv"), csv(pd.concat([history, history[:9]]).assign(rating=1), "a.csv")]
    assert rows(files) == RATINGS
    assert "Not read: a.csv." in read(files).notes[0]


def test_files_that_disagree_on_their_pairs_are_refused():
    with pytest.raises(UnclearError, match="different values to the same pairs"):
        read([csv(LONG, "food.csv"), csv(LONG.assign(rating=6 - STARS), "service.csv")])


@pytest.mark.parametrize("blank", [0.2, 0.6, 0.95, 1])
def test_a_product_without_a_code_goes_by_its_name(blank):
    codes = np.where(40 * blank > ITEM - 101, "", "S" + ITEM.astype(str).astype(object))
    assert rows(csv(pd.DataFrame({"Email": USER, "SKU": codes, "Product name": ITEM}))) == PAIRS


@pytest.mark.parametrize(
    "line", ["{user} {item} 1 0", "{user} {item} 1", "{user} {item} 1 1700000{user:03}"]
)
def test_one_row_a_user(line):
    lines = " | ".join(
        line.format(user=user, item=item) for user, item in enumerate(ITEM[:50] - 100)
    )
    assert rows(text(lines)) == {
        (str(user), str(item)) for user, item in enumerate(ITEM[:50] - 100)
    }


@pytest.mark.parametrize("nobody", ["N/A", "guest", "Anonymous", "NULL", "-", "0"])
def test_guests_are_a_question(nobody):
    reading = first_answer(csv(pd.concat([SHOP, SHOP[:80].assign(customer=nobody)])))
    assert (len(reading.data), reading.dropped, reading.preview.options.missing_ids) == (
        ROWS,
        {"blank": 80},
        f"user:{nobody}",
    )


def test_missing_ids_as_told():
    source = csv(LONG.assign(user=np.where(USER == 1, "NA", USER.astype(str))))
    assert "NA" in read(source).data.users.ids
    assert rows(source, missing_ids="na,102") == {
        row for row in RATINGS if row[0] != "1" and row[1] != "102"
    }


@pytest.mark.parametrize("name", ["Pieces", "n", "Bottles"])
def test_returns_by_sign_are_no_ratings(name):
    amounts = pd.concat(
        [
            SHOP.assign(quantity=random.choice([1, 2, 6, 12, 24], ROWS)),
            SHOP[:30].assign(quantity=-2),
        ]
    )
    source = csv(amounts.rename(columns={"quantity": name}))
    reading = read(source)
    assert (reading.data.implicit, len(reading.data), reading.dropped) == (
        True,
        ROWS,
        {"marked": 30},
    )


@pytest.mark.parametrize(
    ("name", "done", "undone"),
    [
        ("status", "shipped", "Refunded"),
        ("state", "ok", "canceled"),
        ("returned", "no", "yes"),
        ("상태", "완료", "취소"),
    ],
)
def test_returns_by_status_are_a_question(name, done, undone):
    source = csv(SHOP.assign(**{name: [undone] * 20 + [done] * (ROWS - 20)}))
    assert first_answer(source).dropped == {"filtered": 20}
    assert rows(source, drop="none") == PAIRS


def test_rows_are_kept_and_dropped_by_their_values():
    frame = LONG.assign(
        city=np.where(USER < 10, "Lima, Peru", "Suva"), device=np.where(ITEM % 2, "phone", "")
    )
    expected = {row for row in RATINGS if int(row[0]) < 10 and int(row[1]) % 2}
    for source in csv(frame), frame:
        assert rows(source, keep='city="lima, peru",Oslo', drop=["device="]) == expected
        assert rows(source, keep=("rating=4,5",)) == {row for row in RATINGS if row[2] > 3}
    reading = read(csv(frame), ReadOptions(drop="city=Suva,Oslo"))
    assert "No row has Oslo in 'city'" in " ".join(reading.notes)
    assert len(read_test(csv(frame), reading).data) == len(reading.data)
    assert len(read_test(csv(LONG), reading).data) == ROWS
    with pytest.raises(UnclearError, match="no column 'town'"):
        rows(frame, drop="town=Suva")
    with pytest.raises(UnclearError, match="filtered out"):
        rows(frame, keep="city=Oslo")


def test_namesakes_in_a_wide_table_stay_apart():
    source = text("Name,Up,Heat,Jaws | Kit,5,3, | Lou,4,,2 | Kit,1,2,5 | Max,,4,3")
    assert {row for row in rows(source) if row[1] == "Up"} == {
        ("Kit", "Up", 5),
        ("Lou", "Up", 4),
        ("Kit (2)", "Up", 1),
    }


@pytest.mark.parametrize(
    "lines",
    [
        "a 1 2 3 | b 2 | c 1 3",
        "a,1,2,3 | b,2,, | c,1,3,",
        "# made today | a\t1 2 3 | b\t2 |  | c\t1 3",
        "user,items | a,1|2|3 | b,2 | c,1|3",
        'user,items | a,"[1, 2, 3]" | b,[2] | c,"[1, 3]"',
    ],
)
def test_lists(lines):
    assert rows(text(lines), layout="lists") == {
        tuple(pair) for pair in ["a1", "a2", "a3", "b2", "c1", "c3"]
    }


def test_lists_with_ratings_and_a_user_without_items():
    reading = read(text("1 10:5 11:3.5 | 2 | 3 10:1"), ReadOptions(layout="lists"))
    assert reading.data.to_frame().to_numpy().tolist() == [
        ["1", "10", 5],
        ["1", "11", 3.5],
        ["3", "10", 1],
    ]
    assert reading.left_out[["line", "reason"]].to_numpy().tolist() == [[2, "blank"]]


@pytest.mark.parametrize("header", ["", "Item 1,Item 2,Item 3 | "])
def test_baskets(header):
    source = text(
        header + 'whole milk,"jam, red",bread | whole milk | rye bread | bread,whole milk'
    )
    assert rows(source, layout="baskets") == {
        *(("1", item) for item in ("whole milk", "jam, red", "bread")),
        *[("2", "whole milk"), ("3", "rye bread"), ("4", "bread"), ("4", "whole milk")],
    }


def test_a_word_for_not_rated_is_a_question():
    source = csv(LONG.assign(rating=np.where(np.arange(ROWS) % 5, STARS.astype(str), "skipped")))
    with pytest.raises(UnclearError, match=r"Does 'skipped' mean not rated\?"):
        read(source)
    assert first_answer(source).dropped == {"marked": ROWS // 5}


def test_a_chosen_column_of_skewed_floats_is_ratings_with_every_digit():
    frame = LONG.assign(rating=random.lognormal(1, 1.5, ROWS)).rename(
        columns={"rating": "affinity"}
    )
    assert rows(frame, rating="affinity") == set(
        zip(map(str, USER), map(str, ITEM), frame["affinity"], strict=True)
    )


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "Иван"), ("big5", "陳小姐"), ("cp1252", "Zoë")]
)
def test_any_encoding_but_utf_8_is_named(encoding, name):
    lines = f"user,item,rating\n{name},Up,5\n"
    reading = read(File("a.csv", lines.encode(encoding)))
    assert f"as {reading.preview.options.encoding} text" in reading.notes[0]
    assert not read(File("a.csv", lines.encode("utf-8-sig"))).notes


def test_a_cut_off_parquet_file():
    with pytest.raises(ValueError, match="It is cut off"):
        read(File("a.parquet", LONG.to_parquet()[:-100]))


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, frame in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for line in [list(frame), *frame.to_numpy().tolist()]:
            sheet.append(line)
    book.save(saved := io.BytesIO())
    return File("book.xlsx", saved.getvalue())


def test_a_sheet_of_titles_is_used():
    reading = read(workbook(Titles=TITLES, Ratings=LONG))
    assert (len(reading.data), reading.data.items.titles[0]) == (ROWS, "Film 101")


def test_a_hidden_sheet_is_read_only_on_request():
    source = workbook(["Old"], Old=LONG[:50], New=LONG.set_axis(["who", "what", "how"], axis=1))
    assert rows(source) == RATINGS
    assert len(rows(source, sheet="Old")) == 50


def test_titles_with_some_ids_twice():
    assert (
        read([csv(LONG), csv(pd.concat([TITLES, TITLES[:15]]), "b.csv")]).data.items.titles[0]
        == "Film 101"
    )


def test_titles_stay_with_the_films_after_a_swap():
    # The files are in the form of MovieLens 100K. Users and films have the same ids.
    ratings = pd.DataFrame(
        {"user": USER, "item": ITEM - 100, "rating": STARS, "time": 890_000_000 + np.arange(ROWS)}
    )
    genre_flags = "|".join("0100000010000000000")
    films = [
        f"{n}|Film {n} (1990)|01-Jan-1990||http://example.org/{n}|{genre_flags}"
        for n in range(1, 41)
    ]
    jobs = ["baker", "pilot", "nurse"]
    people = [f"{n}|{30 + n}|{'MF'[n % 2]}|{jobs[n % 3]}|{40200 + 7 * n}" for n in range(1, 31)]
    files = [
        csv(ratings, "u.data", sep="\t", header=False),
        text("\n".join(films), "u.item"),
        text("\n".join(people), "u.user"),
    ]
    data = read(files, ReadOptions(swap=True)).data
    assert (data.users.titles[0], set(data.items.titles)) == ("Film 1 (1990)", {""})
    assert data.items.details.iloc[0].tolist() == ["31", "F", "pilot", "40207"]


def test_a_swap_that_mends_the_order_gives_the_items_their_titles():
    files = [csv(LONG[["item", "user", "rating"]], header=False), csv(TITLES, "b.csv")]
    assert read(files, ReadOptions(swap=True)).data.items.titles[0] == "Film 101"


def test_details_from_the_ratings_a_titles_file_and_a_users_file_merge():
    frame = LONG.assign(
        title=[f"Old {n}" for n in ITEM],
        country=np.where(USER % 2, "Peru", "Fiji"),
        device=STARS % 2,
    )
    items = [
        text("item,category,year | 101,Toys,1999 | 102,Food,2001", "a.csv"),
        csv(TITLES[1:3], "b.csv"),
    ]
    users = text("id,age | 1,30 | 2,41", "people.csv")
    data = read(csv(frame), items=items, users_file=users).data
    assert list(data.items.titles[:4]) == ["Old 101", "Film 102", "Film 103", "Old 104"]
    assert data.items.details[:2].to_dict("list") == {
        "category": ["Toys", "Food"],
        "year": ["1999", "2001"],
    }
    assert data.users.details[:3].to_dict("list") == {
        "country": ["Peru", "Fiji", "Peru"],
        "age": ["30", "41", ""],
    }
    assert read([csv(frame), *items, users]).data.cache_key == data.cache_key


def test_a_surveys_facts_describe_its_users():
    survey = LONG.pivot(index="user", columns="item", values="rating")
    survey.insert(0, "Gender", np.where(survey.index % 2, "f", "m"))
    assert list(read(csv(survey, index=True)).data.users.details["Gender"][:2]) == ["f", "m"]


@pytest.mark.parametrize("rows", [4, 40])
@pytest.mark.parametrize(
    "others",
    [
        {"author": [f"Writer {n % 3}" for n in range(40)], "avg_rating": np.arange(40) / 33 + 3},
        {"genres": ["Drama|War", "Comedy"] * 20},
        {"year": np.arange(40) + 1980, "publisher": ["Acme", "Bolt"] * 20},
        {},
    ],
)
def test_a_catalogue_is_no_ratings(others, rows):
    with pytest.raises(NoUsersError):
        read(csv(TITLES.assign(**others)[:rows]))


def test_json_lines_whose_later_records_have_more_keys():
    records = [
        {"user": n % 500, "item": n // 500} | ({"date": "2024-03-01"} if n > 20_500 else {})
        for n in range(21_000)
    ]
    data = read(File("a.jsonl", "\n".join(map(json.dumps, records)).encode())).data
    assert (len(data), np.isfinite(data.times).sum()) == (21_000, 499)
