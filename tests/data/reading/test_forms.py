"""One table, saved in many ways, is always the same data."""

import codecs
import csv
import gzip
import io
import json
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from cfcore.data.reading import File, ReadOptions, UnclearError, limits, read
from cfcore.errors import CancelledError, InputError
from cfcore.runtime import memory
from cfcore.runtime.progress import Progress, watched

ROWS = [("007", "Amélie", 4.5), ("007", "Up", 3), ("9007199254740993", "Up", 5)]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
WIDE = FRAME.pivot(index="user", columns="item", values="rating")
CSV = FRAME.to_csv(index=False).encode()


def rows(data):
    return set(data.to_frame().itertuples(index=False, name=None))


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def old_workbook(lines):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, line in enumerate(lines):
        for column, cell in enumerate(line):
            sheet.write(row, column, cell)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


FORMS = {
    "gzip": gzip.compress(CSV),
    "zip": zipped({"d/x.csv": CSV, "__MACOSX/d/._x.csv": b"\0\5", "d/README": "Hello, you"}),
    "old Mac": CSV.replace(b"\n", b"\r"),
    "BOM": codecs.BOM_UTF8 + CSV,
    "Parquet": FRAME.to_parquet(),
    "wide Parquet": WIDE.to_parquet(),
    "Excel": workbook(
        Notes=[["By", "Ann"]], Data=[["A title"], [], *([None, *row] for row in [FRAME, *ROWS])]
    ),
    "Excel 97": old_workbook([["A title"], [], FRAME, *ROWS]),
    "JSON Lines": FRAME.to_json(orient="records", lines=True).encode(),
    "JSON with a remark": b"// ours\n" + FRAME.to_json(orient="records", lines=True).encode(),
    **{
        f"JSON {way}": FRAME.to_json(orient=way).encode()
        for way in ["records", "columns", "index", "split", "values", "table"]
    },
    "JSON lists": json.dumps(FRAME.to_dict("list")).encode(),
    "JSON by user": '{"007": {"Amélie": 4.5, "Up": 3}, "9007199254740993": {"Up": 5}}'.encode(),
    "JSON nested": """[{"user": {"id": "007"}, "item": "Amélie", "rating": "4.5"},
        {"user": {"id": "007"}, "item": "Up", "rating": 3},
        {"user": {"id": 9007199254740993}, "item": "Up", "rating": 5}]""".encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_form(form):
    assert rows(read([File("data", FORMS[form])]).data) == set(ROWS)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        WIDE,
        pd.DataFrame(ROWS),
        FRAME.astype("category"),
        FRAME.astype(object)[::-1],
        FRAME.set_index(["item", "user"]),
    ],
)
def test_data_frame(frame):
    assert rows(read(frame).data) == set(ROWS)


def test_data_frame_index_is_ids_only_in_a_wide_table():
    wide = pd.DataFrame([[5, None, 1], [None, 2, 3]], index=[17, 40], columns=[101, 102, 103])
    assert rows(read(wide).data) == {
        ("17", "101", 5),
        ("17", "103", 1),
        ("40", "102", 2),
        ("40", "103", 3),
    }
    pasted = pd.DataFrame(
        {"user": list("aab"), "item": list("xyx"), "shop": "one"}, index=[0, 1, 1]
    )
    assert rows(read(pasted).data) == {("a", "x"), ("a", "y"), ("b", "x")}


def test_data_frame_with_odd_types():
    frame = pd.DataFrame(
        {
            "user": [12345678901234.0, None, 17.0],
            "item": [1, "b", "c"],
            "rating": pd.Series([4.1, 2, 3], dtype="float32"),
            "time": pd.to_datetime(["2024-03-01 01:00+01:00", None, None]),
            "tags": [["a"], [], None],
        }
    )
    reading = read(frame)
    assert rows(reading.data) == {("12345678901234", "1", 4.1), ("17", "c", 3)}
    assert reading.data.times[1] == 1709251200
    assert reading.dropped == {"blank": 1}


def test_several_sheets_are_a_question():
    source = [File("b.xlsx", workbook(May=[list(FRAME), ROWS[0]], June=[list(FRAME), *ROWS[1:]]))]
    with pytest.raises(UnclearError) as raised:
        read(source)
    assert (raised.value.option, list(raised.value.choices)) == ("sheet", ["May", "June", "all"])
    reading = read(source, ReadOptions(sheet="June"))
    assert (rows(reading.data), reading.preview.sheets) == (set(ROWS[1:]), ("May", "June"))


def test_any_encoding_can_be_chosen():
    source = [File("a.csv", "user,item,rating\nИван,Брат,5".encode("cp1251"))]
    assert rows(read(source, ReadOptions(encoding="cp1251")).data) == {("Иван", "Брат", 5)}


def test_a_file_cut_inside_a_letter_is_refused():
    with pytest.raises(InputError, match="cut off"):
        read(File("log", "rating,user,item\n5,Zoë,Léon\n4,Zoë,Amé".encode()[:-1]))


def test_text_with_many_control_characters_is_a_question():
    source = File("a.csv", b"user,item\na,x\x1by\n")
    with pytest.raises(UnclearError, match="control characters") as raised:
        read(source)
    assert rows(read(source, ReadOptions(encoding=next(iter(raised.value.choices)))).data) == {
        ("a", "x\x1by")
    }


@pytest.mark.parametrize("item", ["Heat", "Léon"])
def test_nul_is_padding(item):
    reading = read(File("a.csv", f"user,item,rating\nAnn,{item}\0,5\nBen,{item},4\n".encode()))
    assert (rows(reading.data), reading.preview.options.encoding) == (
        {("Ann", item, 5), ("Ben", item, 4)},
        "utf-8",
    )


def test_accents_are_no_ascii():
    with pytest.raises(UnclearError, match="not ascii"):
        read(File("log", CSV), ReadOptions(encoding="ascii"))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "items", "dropped"), [("1:2:3::5", [], {"unreadable": 1}), ("1::a:b::5", ["a:b"], {})]
)
def test_a_single_colon_parts_nothing(end, line, items, dropped):
    reading = read(
        File("log", end.join(["1::7::5", "1::8::3", "2::7::4", "2::8::1", line, ""]).encode())
    )
    assert (list(reading.data.items.ids), reading.dropped) == (["7", "8", *items], dropped)


def test_parts_of_one_table_with_titles():
    files = [
        File("b.tsv", b"Rating\tItem\tUser\n3\t2\ta\nbad\t1\tb\n"),
        File("catalog.csv", b'id,name,year,genre\n1,Up,2009,"Family, Comedy"\n2,Tom &amp; Jo,,\n'),
        File("a.csv", b"user,item,rating\na,1,5\n"),
    ]
    reading = read(files)
    assert rows(reading.data) == {("a", "1", 5), ("a", "2", 3)}
    assert list(reading.data.items.titles) == ["Up (2009)", "Tom & Jo"]
    assert list(reading.data.items.genres) == ["Family|Comedy", ""]
    assert reading.left_out[["file", "line"]].to_numpy().tolist() == [["b.tsv", 3]]
    beside = read([*files, File("c.csv", b"user,city\na,Oslo\n"), File("d.csv", b"")])
    assert (beside.data.digest, list(beside.data.users.details["city"])) == (
        reading.data.digest,
        ["Oslo"],
    )
    assert "Not read: d.csv." in beside.notes[0]
    with pytest.raises(InputError, match="different columns"):
        read([*files, File("c.csv", b"user,item,plays\na,1,30\n")])


@pytest.mark.parametrize(
    "files",
    [
        {
            "ratings.dat": "1::7::5::978300760\n",
            "movies.dat": "7::Up: Again (2009)::Comedy\n",
            "users.dat": "1::F::1::10::48067\n",
            "tags.dat": "1::7::fun::978300760\n",
            "r1.train": "2::7::1::978300760\n",
            "allbut.pl": "#!perl",
            "README.html": "<html>",
        },
        {
            "u.data": "1\t7\t5\t978300760\n",
            "u.item": "7|Up: Again (2009)|01-Jan-2009||http://x|0|0|0|0|0|1" + "|0" * 13,
            "ua.base": "2\t7\t1\t978300760\n",
            "u.genre": "unknown|0\n",
            "u.info": "943 users\n",
            "mku.sh": "#!sh",
        },
        {
            "m.inter": "user_id:token\titem_id:token\trating:float\n1\t7\t5\n",
            "m.user": "user_id:token\tage:token\n1\t3\n",
            "m.item": "item_id:token\tmovie_title:token_seq\trelease_year:token\tclass:token_seq\n"
            "7\tUp: Again\t2009\tComedy\n",
        },
    ],
)
def test_archives_as_they_are_shipped(files):
    data = read([File("a.zip", zipped({f"ml/{name}": text for name, text in files.items()}))]).data
    assert rows(data) == {("1", "7", 5)}
    assert (data.items.titles[0], data.items.genres[0]) == ("Up: Again (2009)", "Comedy")


def test_titles_file():
    ratings = [File("r.txt", b"1:\n5,4,2005-01-17\n2:\n5,3,2005-01-18\n")]
    titles = File("t.csv", b"1,2003,Dinosaur Planet\n2,1994,Eat, Drink\n3,1997,Character\n")
    assert list(read(ratings, items=titles).data.items.titles) == [
        "Dinosaur Planet (2003)",
        "Eat, Drink (1994)",
    ]
    with pytest.raises(InputError, match="No id in"):
        read(ratings, items=File("t.csv", b"id,title\n8,Up\n"))


def test_titles_file_of_words_alone():
    data = read(
        [File("r.csv", b"user,item\na,up\n")], items=File("t.csv", b"up,Up\nher,Her\n")
    ).data
    assert list(data.items.titles) == ["Up"]


def test_title_column():
    data = read(
        [File("a.csv", b"user,movieId,title,rating\na,1,Hamlet,5\na,2,Hamlet,4\nb,1,,3\n")]
    ).data
    assert list(data.items.labels) == ["Hamlet [1]", "Hamlet [2]"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no ratings"),
        (b"one\ntwo\n1\n", "users"),
        (pickle.dumps(FRAME), "pickle"),
        (gzip.compress(CSV)[:-12], "damaged"),
        (zipped({"a.csv": CSV})[:-30], "damaged"),
        (FRAME.to_parquet()[:200], "not a table|damaged"),
        (b'[{"user": "a", "item"', "not valid JSON"),
        (b"[]", "no ratings"),
        (b"{}", "no ratings"),
        (b"{'user': 'a', 'item': 'x'}", "not valid JSON"),
        (b"<!DOCTYPE html><p>Not found, sorry", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a table"),
        (b"a," * 60_000 + b"\n", "limit is 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        read([File("data.csv", content)])


@pytest.mark.parametrize("frame", [pd.DataFrame(), FRAME[:0]])
def test_empty_data_frame(frame):
    with pytest.raises(InputError, match="no ratings"):
        read(frame)


def test_missing_path_and_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read(tmp_path / "nothing.csv")
    with pytest.raises(InputError, match="no file to read"):
        read(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped({"a.csv": content})])
def test_unpacked_size_is_limited(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 17)
    with pytest.raises(InputError, match="limit of 17 MB"):
        read([File("bomb", pack(b"a,b,1\n" * 3_000_000))])


@pytest.mark.parametrize(
    "content", [CSV, FORMS["Parquet"], FORMS["JSON Lines"], FORMS["Excel"]], ids=range(4)
)
def test_rows_are_limited(monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        read([File("data", content)])


def test_rows_that_could_be_parsed_but_not_sorted_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 40_000_000)
    with pytest.raises(InputError, match="Reading 500,000 rows"):
        read(File("a.csv", b"a,b,1\n" * 500_000))


def test_a_text_that_parquet_stores_once_counts_in_every_row():
    numbers = np.arange(100_000)
    review = pa.DictionaryArray.from_arrays(numbers * 0, ["x" * 100_000])
    table = pa.table({"user": numbers, "item": numbers, "review": review})
    pyarrow.parquet.write_table(table, saved := io.BytesIO(), store_schema=False)
    with pytest.raises(InputError, match="limit of 2,500 MB"):
        read(File("a.parquet", saved.getvalue()))


def test_a_sheet_with_a_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(saved := io.BytesIO())
    with pytest.raises(InputError, match="stray cells"):
        read([File("a.xlsx", saved.getvalue())])


def test_reading_can_be_cancelled():
    with watched(Progress(cancelled=True)), pytest.raises(CancelledError):
        read([File("a.csv", CSV)])


ids = st.one_of(
    st.text("abZé한 ,;|\"'0.-", min_size=1, max_size=6).map(str.strip).filter(bool),
    st.sampled_from(["NA", "null", "007", "7", "1e5", "12345678901234567890"]),
)
stars = st.integers(1, 10).map(lambda halves: halves / 2)


def tables(users, items):
    return st.dictionaries(st.tuples(users, items), stars, min_size=1, max_size=25)


def saved(lines, separator, **dialect):
    csv.writer(text := io.StringIO(), delimiter=separator, **dialect).writerows(lines)
    return text.getvalue()


@pytest.mark.slow
@settings(max_examples=80)
@given(
    ratings=tables(
        # Many rows of the user 0 are a question about guests.
        ids.filter(lambda text: text not in ("0.0", "0", "-1")),
        ids.filter(lambda text: text != "0.0"),
    ),
    order=st.permutations(range(4)),
    separator=st.sampled_from(",;\t|"),
    dialect=st.fixed_dictionaries(
        {
            "lineterminator": st.sampled_from(["\n", "\r\n"]),
            "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from([[], [["Our ratings"], []]]),
    decimal=st.sampled_from(".,"),
)
def test_random_tables_in_random_dialects(
    ratings, order, separator, dialect, encoding, above, decimal
):
    lines = [["User ID", "MOVIE", " rating ", "remark"]]
    lines += [
        [*pair, str(rating).replace(".", decimal), "so,\nso"] for pair, rating in ratings.items()
    ]
    text = saved([*above, *([line[at] for at in order] for line in lines)], separator, **dialect)
    reading = read([File("a.csv", text.encode(encoding))])
    assert rows(reading.data) == {(*pair, rating) for pair, rating in ratings.items()}
    assert reading.dropped == {}


@pytest.mark.slow
@settings(max_examples=60)
@given(
    ratings=tables(st.integers(1, 30).map(str), st.integers(1, 3000).map(str)),
    separator=st.sampled_from([",", ";", "\t", "|", " ", "::"]),
    time=st.sampled_from([[], ["978300760"], ["2024-03-01"]]),
)
def test_random_tables_without_a_header(ratings, separator, time):
    text = "\n".join(
        separator.join([*pair, f"{rating:g}", *time]) for pair, rating in ratings.items()
    )
    assert rows(read([File("a.dat", text.encode())]).data) == {
        (*pair, rating) for pair, rating in ratings.items()
    }


@pytest.mark.slow
@given(
    tables(
        st.sampled_from(["Ann", "Bo", "7", "NA"]),
        st.sampled_from(["Up", "1917", "Heat", "A, B", "Her"]),
    )
)
def test_random_wide_tables(ratings):
    items = ["Up", "1917", "Heat", "A, B", "Her"]
    users = dict.fromkeys(user for user, _ in ratings)
    text = saved(
        [
            ["user", *items],
            *([user, *(ratings.get((user, item), "") for item in items)] for user in users),
        ],
        ",",
    )
    assert rows(read([File("a.csv", text.encode())]).data) == {
        (*pair, rating) for pair, rating in ratings.items()
    }


@pytest.mark.slow
@settings(max_examples=100)
@given(
    st.lists(
        st.sampled_from(
            [
                *',,,;\t\n\n\n\r" :{[',
                "::",
                "user",
                "item",
                "a",
                "1",
                "0",
                "4.5",
                "99",
                "é",
                "1/2/24",
            ]
        )
    )
)
def test_any_text_is_read_or_refused_with_a_reason(parts):
    try:
        reading = read([File("a.csv", "".join(parts).encode())])
    except InputError as error:
        assert error.__cause__ is None
    else:
        assert reading.rows == len(reading.data) + sum(reading.dropped.values())
