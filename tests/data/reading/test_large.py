"""Files large enough to be cut into blocks, against pandas as the oracle."""

import numpy as np
import pandas as pd
import pytest

from cfcore.data.reading import File, read

pytestmark = pytest.mark.slow

ROWS = 150_000


@pytest.fixture(scope="module")
def log():
    """With repeated pairs, and more users than one byte can number."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "user": random.integers(1, 2000, ROWS).astype(str),
            "item": random.integers(1, 900, ROWS).astype(str),
            "rating": random.integers(1, 11, ROWS) / 2,
            "time": random.permutation(ROWS) + 1_700_000_000,
        }
    )


def saved(frame, separator=",", end="\n"):
    return (
        frame.to_csv(index=False, header=separator == ",", lineterminator=end)
        .replace(",", separator)
        .encode()
    )


def assert_holds(reading, log):
    latest = log.sort_values("time").drop_duplicates(["user", "item"], keep="last")
    found = reading.data.to_frame().assign(time=reading.data.times)
    assert sorted(found.to_numpy().tolist()) == sorted(latest.to_numpy().tolist())
    assert reading.dropped == {"repeated": len(log) - len(latest)}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", [",", "::"])
def test_line_ends(log, separator, end):
    reading = read(File("log", f"A title{end}{end}".encode() + saved(log, separator, end)))
    assert_holds(reading, log)
    earlier = log.sort_values("time").duplicated(["user", "item"], keep="last").sort_index()
    assert list(reading.left_out["line"]) == list(np.flatnonzero(earlier) + 3 + (separator == ","))


@pytest.mark.parametrize("last", ["007", "-3", "3000000000", "Zoë", " 7 "])
def test_an_odd_id_in_the_last_row(log, last):
    text = saved(log.assign(user=[*log["user"][:-1], last]))
    assert_holds(read(File("log", text)), log.assign(user=[*log["user"][:-1], last.strip()]))


def test_dates_as_text(log):
    assert_holds(
        read(File("log", saved(log.assign(time=pd.to_datetime(log["time"], unit="s"))))), log
    )


def test_the_only_accent_comes_last(log):
    reading = read(File("log", saved(log) + "1,Amélie,4,1700000000\n".encode("cp1252")))
    assert "Amélie" in reading.data.items.ids
