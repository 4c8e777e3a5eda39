"""Lists of paths in environment variables."""

import os
from pathlib import Path

import pytest

from cfcore.runtime.paths import paths_in, set_paths

VARIABLE = "CFCORE_SOME_PATHS"


def test_any_file_name_comes_back_as_it_was_set(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")
    paths = [Path("d/grades:public.csv"), Path("a;b.csv"), Path('[2024] "é".csv')]
    set_paths(VARIABLE, paths)
    assert paths_in(VARIABLE) == paths


@pytest.mark.parametrize("names", [[], ["a.csv", "d/b"], ["[2024]/a.csv"], ["[2024]"], ["2024"]])
def test_paths_can_be_joined_as_in_path(monkeypatch, names):
    monkeypatch.setenv(VARIABLE, os.pathsep.join(names))
    assert paths_in(VARIABLE) == [Path(name) for name in names]
