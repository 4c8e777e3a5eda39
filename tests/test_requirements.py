"""What is installed: bounds where we rely on internals, and tested versions of everything."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
WITH_INTERNALS_IN_USE = "llvmlite", "numba", "plotly", "starlette", "streamlit", "threadpoolctl"


def parsed(lines):
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return {canonicalize_name(each.name): each for each in requirements}


def listed_in(name):
    return parsed((ROOT / name).read_text().splitlines())


@pytest.mark.parametrize("name", WITH_INTERNALS_IN_USE)
def test_a_package_whose_internals_we_use_has_an_upper_bound(name):
    assert "<" in {each.operator for each in listed_in("requirements.txt")[name].specifier}


def test_every_requirement_has_a_tested_version_that_meets_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = listed_in("requirements.txt") | parsed(project["optional-dependencies"]["dev"])
    tested = listed_in("constraints.txt")
    for name, requirement in wanted.items():
        [pin] = tested[name].specifier
        assert pin.operator == "=="
        assert pin.version in requirement.specifier, name


def test_the_tested_versions_name_no_place_to_get_them():
    assert [name for name, each in listed_in("constraints.txt").items() if each.url] == []
