"""Under a memory cap, a large test runs within it, or is refused before the memory is spent."""

import sys

import numpy as np
import pandas as pd
import pytest

from tests.helpers import python

PROGRAM = """
import re, sys
from pathlib import Path
from cfcore import api
try:
    api.evaluate(api.load(sys.argv[1]), "toppop", split=sys.argv[2])
except ValueError as error:
    print("refused" if "GB of memory" in str(error) else error)
print(int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps the peak in /proc.")
@pytest.mark.parametrize("folds", [2, 20])
def test_k_fold_on_two_million_events_is_refused_within_the_cap(tmp_path, folds):
    random, size = np.random.default_rng(0), 2_000_000
    columns = {"user": (0, 100_000), "item": (0, 5000), "time": (1.6e9, 1.7e9)}
    pd.DataFrame({name: random.integers(*span, size) for name, span in columns.items()}).to_parquet(
        tmp_path / "log"
    )
    done = python("-c", PROGRAM, tmp_path / "log", f"kfold:folds={folds}", CFCORE_MEMORY_GB="1")
    outcome, peak = done.stdout.splitlines()
    assert outcome == "refused"
    assert float(peak) <= 1
