"""The files that are modelled on real ones read rightly by the command and by upload."""

import pytest

from cfcore.text import for_markdown
from tests.data.reading.questions import MODELLED_FILES
from tests.helpers import command, command_json
from tests.ui.conftest import visit as visit

# The controls that a visitor clicks or sets for each file that needs an answer.
CLICKS = {
    "event-kinds.csv": "Only purchase",
    "lines-alone.csv": "Read it this way",
    "wide-facts.csv": "Counts, such as plays or quantities",
    "enrolments.csv": "Read it this way",
}
SETTINGS = {
    "overall.csv": ("pending rating", "평점"),
    "spellings.csv": ("loaded spellings", "merged"),
}


@pytest.mark.parametrize(("name", "options", "expected"), MODELLED_FILES)
def test_by_the_command(shared, name, options, expected):
    words = []
    for option, value in options.items():
        flag = "--rating-column" if option == "rating" else f"--{option}"
        words += [flag] if value is True else [flag, value]
    facts = command_json("inspect", shared / "inputs" / "more" / name, *words)
    assert (facts["users"], facts["items"], facts["ratings"]) == expected


@pytest.mark.parametrize(("name", "expected"), [(name, size) for name, _, size in MODELLED_FILES])
def test_by_upload(visit, shared, name, expected):
    path = shared / "inputs" / "more" / name
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    tab = visit("data", data="toy").upload("Ratings", *files)
    if name in CLICKS:
        tab.click(for_markdown(CLICKS[name]))
    if name in SETTINGS:
        tab.set(*SETTINGS[name])
    assert list(tab.metrics.values())[:3] == list(map(str, expected))


def test_one_listeners_history_is_said_to_have_no_users(visit, shared):
    path = shared / "inputs" / "more" / "one-listener.json"
    assert "no column of users" in command("inspect", path).stderr
    assert "no column of users" in visit("data", data="toy").upload("Ratings", path).text
