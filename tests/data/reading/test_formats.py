"""JSON Lines, streams of JSON, MIND, surveys, and the order and the encodings of several files."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, read
from cfcore.data.reading.formats import json_arrow, json_text
from cfcore.data.reading.formats.files import members_of, tables_in


def table_of(text):
    return tables_in(members_of(File("data", text.encode()))[0], ReadOptions())[0]


def triples(data):
    return set(data.to_frame().iloc[:, :3].itertuples(index=False, name=None))


def cells_of(table):
    return table.names, table.top(99), list(table.lines), list(table.broken)


FIRST = '{"user": 1, "item": "007", "rating": 4.50}'
SUITED_LINES = [
    '{"user": 9007199254740993, "item": "é\\u00e9", "rating": 4}',
    '{"user": 123456789012345678901234567890, "item": "a", "rating": 1e0}',
    '{"user": null, "item": null, "rating": null, "new": true}',
    '{"user": 2, "item": "a", "rating": 3, "at": "2024-03-01T10:00:00+09:00"}',
    '{"user": 2, "item": "a", "rating": 3, "style": {"size": {"eu": 1.10}, "tags": ["x", "y"]}}',
    '{"user": 2, "item": "\\"rating\\": 9", "rating": 3, "\\ud3c9\\uc810": 2.0}',
    "",
]
OTHER_LINES = [
    '{"user": "u", "item": 7, "rating": "4"}',
    '{"user": "007", "item": "a", "rating": "4.0"}',
    '{"user": 2, "item": "a", "rat',
    '{"user": 2, "item": "a"} {"user": 3, "item": "a"}',
    '{"shop": {"rating": 1.5}, "user": 2, "item": "a", "rating": 3}',
    '{"user": 2, "items": ["a", "b"]}',
    '{"user": 2, "item": "a", "rating": 3, "tags": [{"id": 1}]}',
    '{"user": 2, "item": "a", "rating": 3, "seen": [123456789012345678901234567890]}',
    "null",
]


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
@pytest.mark.parametrize("line", SUITED_LINES + OTHER_LINES)
def test_arrow_reads_json_lines_as_python_does(monkeypatch, line, batch_rows):
    text = "\n".join([FIRST, FIRST, line, FIRST, FIRST])
    with monkeypatch.context() as patch:
        patch.setattr(json_arrow.LinesParser, "columns", lambda *_: None)
        expected = cells_of(table_of(text))
    monkeypatch.setattr(json_text, "_BATCH_ROWS", batch_rows)
    if line in SUITED_LINES and batch_rows > 1:
        monkeypatch.setattr(json_text, "flattened", None)
    assert cells_of(table_of(text)) == expected


def test_json_lines_keep_digits_and_report_broken_lines():
    table = table_of("\n".join([FIRST, SUITED_LINES[1], "", "{oops", FIRST]))
    assert table.top(2) == [["1", "007", "4.50"], ["123456789012345678901234567890", "a", "1e0"]]
    assert list(table.lines[table.broken]) == [4]


@pytest.mark.parametrize("between", ["\n", "", ",\n"])
def test_a_stream_of_indented_objects(between):
    rows = [("a", "x", 5), ("a", "y", 3), ("b", "x", 1)]
    records = [dict(zip(["user", "item", "rating"], row, strict=True)) for row in rows]
    text = between.join(json.dumps(record, indent=2) for record in records)
    assert triples(read(File("a.json", text.encode())).data) == set(rows)
    assert list(table_of(text).lines) == ([1, 6, 11] if between else [1, 5, 9])


def test_mind_behaviors():
    text = (
        "1\tU1\t11/12/2019 1:00:00 PM\tN1 N2\tN5-0 N6-1 N7-0\n"
        "2\tU2\t11/11/2019 9:00:00 AM\t\tN5-1 N6-1\n"
        "3\tU1\t11/12/2019 2:00:00 PM\tN1 N2\tN7-1 N8-0\n"
    )
    reading = read(File("behaviors.tsv", text.encode()))
    data = reading.data
    pairs = data.to_frame().iloc[:, :2].sum(axis="columns")
    assert list(pairs) == ["U1N1", "U1N2", "U1N6", "U1N7", "U2N5", "U2N6"]
    assert data.implicit
    assert reading.dropped == {}
    assert np.isnan(data.times[:2]).all()
    assert data.times[2] == pd.Timestamp("2019-11-12 13:00").timestamp()
    assert "MIND" in reading.notes[0]


FILMS = ["Up", "Heat - Part 2", "Alien", "Jaws"]
SURVEYS = {
    "SurveyMonkey": (
        [
            ["Respondent ID", "Collector ID", "Seen any?", "Rate each film", "", "", ""],
            ["", "", "Response", *FILMS],
        ],
        ["7", "Yes"],
    ),
    "SurveyMonkey with one question": (
        [["Respondent ID", "Rate each film", "", "", ""], ["", *FILMS]],
        [],
    ),
    "Qualtrics": (
        [
            ["ResponseId", "Status", "Finished", "Q1_1", "Q1_2", "Q1_3", "Q1_4"],
            ["Response ID", "Response Type", "Finished", *(f"Rate, please - {f}" for f in FILMS)],
            [json.dumps({"ImportId": f"QID{number}"}) for number in range(7)],
        ],
        ["0", "1"],
    ),
}
SURVEYS["Qualtrics without ids"] = SURVEYS["Qualtrics"][0][:2], ["0", "1"]


@pytest.mark.parametrize("tool", SURVEYS)
def test_a_survey_with_several_header_rows(tool):
    header, extras = SURVEYS[tool]
    chance = random.Random(0)
    answers = {f"R_{n}": [chance.choice([1, 2, 3, 4, 5, ""]) for _ in FILMS] for n in range(20)}
    text = io.StringIO()
    csv.writer(text).writerows(header + [[user, *extras, *row] for user, row in answers.items()])
    reading = read(File("survey.csv", text.getvalue().encode()))
    assert triples(reading.data) == {
        (user, film, stars)
        for user, row in answers.items()
        for film, stars in zip(FILMS, row, strict=True)
        if stars
    }
    assert reading.dropped == {}


RATINGS = File("ratings.csv", b"user,item,rating\na,1,5\na,2,3\nb,1,4\n")


def test_the_file_that_was_given_later_wins():
    titles = File("titles.csv", b"item,title\n1,Upp\n2,Heat\n")
    corrections = File("corrections.csv", b"item,title\n1,Up\n2,Heat\n")
    assert read([RATINGS, titles, corrections]).data.items.titles[0] == "Up"
    assert read(RATINGS, items=[titles, corrections]).data.items.titles[0] == "Up"
    assert read(RATINGS, items=[corrections, titles]).data.items.titles[0] == "Upp"


def test_the_order_of_parts_does_not_change_the_ratings():
    more = File("more.csv", b"user,item,rating\nc,2,1\na,3,2\n")
    assert read([RATINGS, more]).data.digest == read([more, RATINGS]).data.digest


def test_profiles_of_one_name_are_two_users():
    names = ["ratings.csv", "kit.csv", "ratings.csv"]
    files = [
        File(name, f"title,rating\nUp,{stars}\nHeat,4\n".encode())
        for stars, name in enumerate(names, 1)
    ]
    assert len(read(files).data.users) == 3


def test_a_legacy_encoding_is_named_and_leaves_unicode_alone():
    text = "item,title\n1,Брат\n2,Сталкер\n"
    for encoding in "cp1251", "utf-8":
        (member,) = members_of(File("titles.csv", text.encode(encoding)))
        (table,) = tables_in(member, ReadOptions(), legacy_encoding="cp1251")
        assert table.top(1) == [["1", "Брат"]]
        assert any("cp1251" in note for note in table.notes) == (encoding == "cp1251")


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("cell-lists.tsv", (15, 44, 127)),
        ("indented-stream.json", (6, 6, 18)),
        ("two-headers.csv", (25, 5, 106)),
    ],
)
def test_shared_inputs(shared, name, sizes):
    data = read(shared / "inputs" / "more" / name).data
    assert (len(data.users), len(data.items), len(data)) == sizes
