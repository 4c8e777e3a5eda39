"""Lists in a cell are recognized, and each entry gets a row."""

import json
import random

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, ReadOptions, read
from cfcore.data.reading.cell_lists import exploded, holds_arrays, may_hold_lists
from cfcore.data.reading.column import Column
from cfcore.data.reading.formats.files import members_of, tables_in
from cfcore.data.reading.formats.typed import frame_table
from cfcore.data.reading.table import Table
from cfcore.errors import InputError

LISTS = [["a|b", "It's, 1"], [], ['say "é" 😀', "c\\d", "e"]]
FRAME = pd.DataFrame({"user": ["u", "v", "w"], "seen": LISTS, "stars": [[4, 5], [], [1, 2, 3]]})


def table_of(content):
    return tables_in(members_of(File("data", content))[0], ReadOptions())[0]


def as_csv(write):
    return table_of(FRAME.map(lambda c: write(c) if type(c) is list else c).to_csv().encode())


FORMS = {
    "DataFrame": lambda: frame_table("frame", FRAME),
    "Parquet": lambda: table_of(FRAME.to_parquet(row_group_size=2)),
    "JSON": lambda: table_of(FRAME.to_json(orient="records").encode()),
    "JSON Lines": lambda: table_of(FRAME.to_json(orient="records", lines=True).encode()),
    "Python's text": lambda: as_csv(repr),
    "JSON's text": lambda: as_csv(json.dumps),
    "NumPy's text": lambda: as_csv(lambda cell: str(np.array(cell))),
    "NumPy's scalars": lambda: as_csv(lambda cell: repr(list(np.array(cell)))),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_entry_of_an_array_gets_a_row(form):
    table = FORMS[form]()
    assert holds_arrays(table.find("seen"))
    assert not holds_arrays(table.find("user"))
    long = exploded(table, table.find("seen"))
    assert long.labels == table.labels
    assert list(long.lines) == list(table.lines.repeat([2, 1, 3]))
    assert list(long.find("user").by_row()) == list("uuvwww")
    assert list(long.find("seen").by_row()) == [*LISTS[0], "", *LISTS[2]]
    assert list(long.find("stars").by_row()) == ["4", "5", "", "1", "2", "3"]
    assert not holds_arrays(long.find("seen"))


def test_arrays_survive_taking_stacking_and_renaming():
    table = frame_table("frame", FRAME[["seen"]])
    text = Table.of("text", [Column.of(["[7, 8]", "x y"], "seen")], np.arange(2))
    both = Table.stacked([table, text]).with_columns(Table.stacked([table, text]).columns, ["a"])
    rows = np.array([0, 3, 4])
    both = both.take(rows, [both.columns[0].take(rows)])
    assert holds_arrays(both.samples[0])
    long = exploded(both, both.samples[0])
    assert list(long.columns[0].by_row()) == [*LISTS[0], "7", "8", "x y"]
    assert long.files == [("frame", 2), ("text", 3)]


def test_arrays_of_other_lengths_stay_whole():
    table = frame_table("frame", pd.DataFrame({"a": [[1, 2], None], "b": [["x"], ["y", "z"]]}))
    assert exploded(table, table.columns[0]).top(9) == [["1", "x"], ["2", "x"], ["", "y|z"]]


@pytest.mark.parametrize("separator", ["|", ";", ", ", " ", " / ", "+", "\n"])
def test_ids_with_a_separator(separator):
    chance = random.Random(0)
    lists = [[f"A{n}" for n in chance.sample(range(30), chance.randint(1, 5))] for _ in range(25)]
    stars = [separator.join("4" for _ in each) for each in lists]
    columns = [Column.of(map(separator.join, lists)), Column.of(stars)]
    table = Table.of("text", columns, np.arange(25))
    assert may_hold_lists(table.columns[0])
    assert exploded(table, table.columns[0]).top(200) == [[a, "4"] for e in lists for a in e]


@pytest.mark.parametrize(
    "cells",
    [
        [f"Film{n}, The" for n in range(30)],
        [f"{a} | {b} | {c}" for a in ("Shirt", "Hat") for b in ("Blue", "Red") for c in "SML"],
        [f"{a} {b}" for a in ("Lee", "Kim", "James") for b in ("Lee", "Kim", "James")],
        [f"{a},{b}" for a in range(5) for b in range(5)],
        [f"2024-03-0{n} 10:0{n}" for n in range(1, 9)],
        ["[REC] 2", "Up", "[1]"],
        ["[(1, 4.0), (2, 3.0)]"],
        ["", ""],
    ],
)
def test_lookalikes_are_no_lists(cells):
    assert not may_hold_lists(Column.of(cells))
    assert not holds_arrays(Column.of(cells))


def test_an_array_that_numpy_cut_short_is_refused():
    table = Table.of("text", [Column.of([str(np.arange(2000))], "items")], np.arange(1))
    with pytest.raises(InputError, match="cut short"):
        exploded(table, table.columns[0])


@pytest.mark.parametrize("form", ["Parquet", "JSON"])
def test_arrays_serve_as_genres(form):
    items = pd.DataFrame({"item": ["x", "y"], "genres": [["War", "Drama"], ["Comedy"]]})
    content = items.to_parquet() if form == "Parquet" else items.to_json(orient="records").encode()
    ratings = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": [1, 2, 3]})
    data = read(ratings, items=File("items", content)).data
    assert list(data.items.genres) == ["War|Drama", "Comedy"]
