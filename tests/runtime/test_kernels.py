"""Compiled code: Ctrl-C, and the cache of compiled kernels. Each takes a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cfcore
from tests.helpers import python

INTERRUPTED = """
import signal
from cfcore import api
from cfcore.runtime.cache import CACHE

ratings = api.load("synthetic:users=600,items=900")
models = ["item_knn", "user_knn", "corngbr", "puresvd:factors=5"]
for model in models:
    api.recommend(ratings, model, user=1)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for attempt in range(80):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001 + attempt / 2000, 0.5)
        while True:
            CACHE.clear()
            api.recommend(ratings, models[attempt % 4], user=1)
    except KeyboardInterrupt:
        signal.setitimer(signal.ITIMER_REAL, 0)
print(*(len(api.recommend(ratings, model, user=1)) for model in models))
"""
BEST_WEIGHT = """
import numpy as np
from cfcore.models.knn.weighing import DOT, NeighborSearch, neighbor_lists
from cfcore.models.knn.keys import unpack
from cfcore.runtime.arrays import Rows

rows = Rows.of([0, 1, 2], [0, 0], [1, 3], 1)
search = NeighborSearch(rows.transposed(), np.ones(2), DOT, 0.0, 1, False, 0.0)
print(unpack(neighbor_lists(search, rows, np.ones(2), np.arange(2), 1).keys)[1][0])
"""


@pytest.mark.slow
def test_ctrl_c_raises_keyboard_interrupt_and_spoils_nothing():
    done = python("-c", INTERRUPTED)
    assert (done.returncode, done.stdout) == (0, "10 10 10 10\n"), done.stderr


@pytest.fixture
def install(tmp_path):
    """Runs code on a copy of the package."""
    shutil.copytree(
        Path(cfcore.__file__).parent,
        tmp_path / "cfcore",
        ignore=shutil.ignore_patterns("__pycache__"),
    )

    def run(code, **settings):
        environment = {
            name: text for name, text in os.environ.items() if name != "NUMBA_CACHE_DIR"
        } | settings
        return subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True
        )

    return run


@pytest.mark.slow
def test_a_change_to_one_kernel_renews_those_in_other_files(install, tmp_path):
    assert install(BEST_WEIGHT) == "3.0\n"
    assert list(tmp_path.rglob("weighing*.nbi"))
    keys = tmp_path / "cfcore/models/knn/keys.py"
    keys.write_text(keys.read_text().replace("abs(weight)", "abs(2 * weight)"))
    assert install(BEST_WEIGHT) == "6.0\n"


@pytest.mark.slow
def test_kernels_run_where_no_folder_can_be_written_to(install, tmp_path):
    # A file in the place of each cache folder makes it unwritable, even to root.
    for package in list(tmp_path.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    assert install(BEST_WEIGHT, HOME=str(home), XDG_CACHE_HOME=str(home / "cache")) == "3.0\n"
    assert not list(tmp_path.rglob("*.nbi"))
