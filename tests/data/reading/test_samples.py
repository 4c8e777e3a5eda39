"""The made-up sample files and the public data sets are read as what they hold."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, read, read_test
from cfcore.errors import InputError
from tests.data.reading.samples import write_sample

BUNDLED = Path(__file__).parents[3] / "data"
SETS = {
    # ratings, users, items, scale, dropped, and an item with its title and genres
    "ml-1m": (1_000_209, 6040, 3706, (1, 5), {}, ("73", "Misérables, Les (1995)", "Drama|Musical")),
    "ml-100k": (
        100_000,
        943,
        1682,
        (1, 5),
        {},
        ("2", "GoldenEye (1995)", "Action|Adventure|Thriller"),
    ),
    "ml-latest-small": (
        100_836,
        610,
        9724,
        (0.5, 5),
        {},
        ("3", "Grumpier Old Men (1995)", "Comedy|Romance"),
    ),
    "movietweetings": (
        100_000,
        16_554,
        10_506,
        (0, 10),
        {},
        ("0004936", "The Bank (1915)", "Comedy|Short"),
    ),
    "filmtrust": (35_494, 1508, 2071, (0.5, 4), {"repeated": 3}, ("1", "", "")),
    "lastfm-2k": (92_834, 1892, 17_632, (1, 1), {}, ("2", "Diary of Dreams", "")),
    "jester": (
        1_810_455,
        24_983,
        100,
        (-9.95, 10),
        {"marked": 24_983 * 100 - 1_810_455},
        ("100", "", ""),
    ),
}


def shape(data):
    return len(data), len(data.users), len(data.items)


@pytest.mark.parametrize(
    ("name", "mean", "dropped"),
    [
        ("clean.csv", 3.25, {}),
        ("excel-europe.csv", 3.25, {}),
        ("excel-unicode.txt", 3.25, {}),
        ("excel-korean.csv", 3.25, {}),
        ("wide.csv", 3.25, {}),
        ("wide.xlsx", 3.25, {}),
        ("reviews.jsonl", 3.25, {}),
        ("atomic.inter", 3.25, {}),
        ("pandas-export.csv", 3.25, {}),
        ("unrated-marker.csv", 3.25, {"marked": 3}),
        ("netflix-blocks.txt", 41 / 12, {}),
        ("purchases.csv", 1, {"repeated": 1, "blank": 1}),
        ("broken-rows.csv", 3.25, {"unreadable": 3}),
    ],
)
def test_sample(tmp_path, name, mean, dropped):
    path = write_sample(tmp_path, name)
    reading = read(path)
    assert shape(reading.data) == (12, 4, 5)
    assert reading.data.mean == pytest.approx(mean)
    assert reading.data.implicit == (name == "purchases.csv")
    assert (reading.dropped, reading.rows) == (dropped, 12 + sum(dropped.values()))
    again = read([File(name, path.read_bytes())], reading.preview.options)
    assert again.data.cache_key == reading.data.cache_key
    assert again.preview.options == reading.preview.options


def test_sample_details(tmp_path):
    def sample(name):
        return read(write_sample(tmp_path, name))

    for name in "excel-europe.csv", "excel-unicode.txt", "wide.csv", "wide.xlsx":
        assert sample(name).data.digest == sample("clean.csv").data.digest
    assert set(pd.to_datetime(sample("excel-europe.csv").data.times, unit="s").month) == {3}
    assert "겨울밤" in sample("excel-korean.csv").data.items.ids
    assert list(sample("pandas-export.csv").data.users.ids) == ["1", "2", "3", "4"]
    assert list(sample("broken-rows.csv").left_out["line"]) == [14, 15, 16]
    assert sample("purchases.csv").left_out[["line", "reason"]].to_numpy().tolist() == [
        [2, "repeated"],
        [15, "blank"],
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("header-only.csv", "has no ratings"),
        ("profile-imdb.csv", "profile"),
        ("profile-letterboxd.csv", "profile"),
    ],
)
def test_refused_samples(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read(write_sample(tmp_path, name))


@pytest.mark.parametrize("name", SETS)
def test_public_set_as_folder_zip_and_upload(shared, name):
    *counts, scale, dropped, (item, title, genres) = SETS[name]
    folder = shared / "data" / name
    reading = read(folder)
    data = reading.data
    assert (list(shape(data)), data.scale, reading.dropped) == (counts, scale, dropped)
    assert data.implicit == (name == "lastfm-2k")
    at = data.items.position(item)
    assert (data.items.titles[at], data.items.genres[at]) == (title, genres)
    assert not data.items.titles.str.contains("&#").any()

    files = [File(path.name, path.read_bytes()) for path in folder.iterdir()]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in files:
            archive.writestr(f"{name}/{file.name}", file.content)
    for source in files, [File("all.zip", packed.getvalue())]:
        assert read(source).data.cache_key == data.cache_key


def test_official_fold(shared):
    folder = shared / "data" / "ml-100k"
    test = read_test(folder / "u1.test", read(folder / "u1.base")).data.to_frame().astype(float)
    assert np.array_equal(test.to_numpy(), np.loadtxt(folder / "u1.test")[:, :3])


def test_bundled_data():
    assert shape(read(BUNDLED / "toy.csv").data)[1:] == (4, 5)
    data = read(BUNDLED / "movielens-small").data
    assert shape(data) == (100_004, 671, 9066)
    assert data.items.labels[0] == "Toy Story (1995)"
