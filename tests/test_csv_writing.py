import io

import numpy as np
import pandas as pd
import pytest

from cfcore.csv_writing import csv_chunks, to_csv


@pytest.mark.parametrize("seed", range(10))
def test_text_and_whole_numbers_are_written_as_pandas_writes_them(seed):
    random = np.random.default_rng(seed)
    pieces = ["a", "é", ",", '"', "\n", "\r\n", " ", ";", "7", "名"]
    texts = ["x" + "".join(random.choice(pieces, random.integers(4))) for _ in range(40)]
    frame = pd.DataFrame(
        {
            'a "b", c': texts,
            "gaps": pd.Series(texts).where(random.random(40) < 0.5),
            "mixed": pd.Series([1, "one", None, 2.5] * 10, dtype=object),
            "count": random.integers(-(10**12), 10**12, 40),
            "some": pd.array([1, None] * 20, "Int64"),
            "flag": random.random(40) < 0.5,
        }
    )
    frame = pd.concat([frame, frame.iloc[3:9]])  # Its text then lies in several pieces.
    assert to_csv(frame) == frame.to_csv(index=False, lineterminator="\r\n")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fractions_come_back_exactly(dtype):
    random = np.random.default_rng(0)
    values = (random.normal(size=200) * 10.0 ** random.integers(-20, 20, 200)).astype(dtype)
    values[:4] = np.nan, 4, -np.inf, 0.1
    text = to_csv(pd.DataFrame({"id": "x", "value": values}))
    assert text.splitlines()[1:5] == ["x,", "x,4", "x,-inf", "x,0.1"]
    back = pd.read_csv(io.StringIO(text))
    np.testing.assert_array_equal(back["value"].astype(dtype), values)


@pytest.mark.parametrize(
    "written",
    ["2024-03-01", "2024-03-01 10:20:30", "2024-03-01 10:20:30.000001", "2024-03-01 00:00:00+0530"],
)
def test_a_time_has_the_parts_that_it_needs(written):
    times = pd.to_datetime(pd.Series([written, None])).dt.as_unit("us")
    assert to_csv(pd.DataFrame({"time": times, "n": 1})) == f"time,n\r\n{written},1\r\n,1\r\n"


def test_only_the_first_chunk_has_the_header_even_if_it_is_empty():
    frame = pd.DataFrame({"id": ["a", "b"], "n": [1, 2]})
    chunks = csv_chunks([frame[:0], frame[:1], frame[:0], frame[1:]])
    assert list(chunks) == ["id,n\r\n", "a,1\r\n", "", "b,2\r\n"]


def test_a_time_in_the_hour_that_autumn_repeats_keeps_its_offset():
    times = pd.DatetimeIndex(["2020-10-25 00:30", "2020-10-25 01:30"], tz="UTC")
    text = to_csv(pd.DataFrame({"time": times.tz_convert("Europe/Berlin")}))
    assert text.split("\r\n")[1:3] == ["2020-10-25 02:30:00+0200", "2020-10-25 02:30:00+0100"]


def test_a_missing_heading_is_an_empty_cell():
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", None, 7])
    assert to_csv(frame) == "a,,7\r\n1,2,3\r\n"
