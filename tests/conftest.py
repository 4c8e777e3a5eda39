import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip a test that lacks something, except in CI, where everything must run."""
    if os.environ.get("CFCORE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder with the public data sets (`data/`) and the sample files (`inputs/`)."""
    folder = Path(os.environ.get("CFCORE_TEST_DATA", Path(__file__).parents[2] / "shared")).resolve()
    if not (folder / "data").is_dir():
        unavailable(f"No test data in {folder}: set CFCORE_TEST_DATA.")
    return folder
