"""A log keeps its own clock, and a time that only says "missing" is missing."""

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.data.statistics import activity_over_time

HOURS = pd.date_range("2024-05-31", periods=48, freq="h")


def log(times):
    return pd.DataFrame({"user": np.arange(48) % 6, "item": np.arange(48) // 2, "time": times})


@pytest.mark.parametrize(
    ("times", "zone"),
    [
        (HOURS.strftime("%Y-%m-%dT%H:%M:%S+09:00"), "UTC+09:00"),
        (HOURS.strftime("%Y-%m-%d %H:%M:%S -0330"), "UTC-03:30"),
        (HOURS.strftime("%Y/%m/%d %I:%M:%S %p GMT+9"), "UTC+09:00"),
        (HOURS.tz_localize("Asia/Seoul"), "UTC+09:00"),
        (HOURS.strftime("%Y-%m-%dT%H:%M:%SZ"), "UTC"),
        (HOURS.strftime("%Y-%m-%d %H:%M"), "UTC"),
    ],
)
def test_a_cut_at_a_date_is_at_the_logs_own_midnight(times, zone):
    loaded = api.load(log(times))
    train, test = api.split(loaded, "time:at=2024-06-01")
    assert (len(train), len(test), test["time"].min().hour) == (24, 24, 0)
    evaluation = api.evaluate(loaded, "toppop", split="time:at=2024-06-01")
    assert f"testing from 2024-06-01 on ({zone})" in evaluation.setup.description
    assert activity_over_time(loaded.data).sum(axis="columns").tolist() == [24, 24]


def test_a_cut_that_names_a_zone_keeps_it():
    loaded = api.load(log(HOURS.tz_localize("Asia/Seoul")))
    assert len(api.split(loaded, "time:at=2024-06-01T00:00Z")[0]) == 24 + 9


def test_a_log_with_several_offsets_is_in_utc():
    times = [
        *HOURS[:24].strftime("%Y-%m-%dT%H:%M+01:00"),
        *HOURS[24:].strftime("%Y-%m-%dT%H:%M+02:00"),
    ]
    assert len(api.split(api.load(log(times)), "time:at=2024-06-01")[0]) == 24 + 2


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("missing", [np.iinfo(np.int64).min, np.iinfo(np.int64).max])
def test_the_ends_of_int64_are_missing_times(missing, unit, as_text):
    numbers = HOURS.as_unit(unit).astype("int64").to_numpy(copy=True)
    numbers[5] = missing
    data = api.load(log(numbers.astype(str) if as_text else numbers)).data
    assert np.isnan(data.times).sum() == 1
    assert activity_over_time(data).to_numpy().sum() == 47
