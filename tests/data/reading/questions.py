"""Reading a source that must ask, in the way that its question proposes."""

from dataclasses import replace

import pytest

from cfcore.data.reading import ReadOptions, UnclearError, read

# Files that are modelled on real ones, the options that they need, and their
# numbers of users, items and pairs.
MODELLED_FILES = [
    ("join", {}, (11, 15, 82)),
    ("event-kinds.csv", {"keep": "event_type=purchase"}, (17, 17, 24)),
    ("cell-lists.tsv", {}, (15, 44, 127)),
    ("cell-lists.parquet", {}, (20, 24, 105)),
    ("restarting-index.csv", {}, (57, 3, 75)),
    ("lines-alone.csv", {"accept": True}, (60, 41, 67)),
    ("wide-facts.csv", {"values": "counts"}, (40, 6, 100)),
    ("two-headers.csv", {}, (25, 5, 106)),
    ("marker-strays.csv", {}, (39, 20, 140)),  # Its two strays are left out and reported.
    ("overall.csv", {"rating": "평점"}, (12, 8, 48)),
    ("spellings.csv", {"spellings": "merged"}, (20, 8, 80)),
    ("indented-stream.json", {}, (6, 6, 18)),
    ("enrolments.csv", {"accept": True}, (300, 5, 305)),
]


def proposed(source, about, **options):
    """Return the rows under the proposal of a source's one question, which is `about` an option."""
    given = ReadOptions(**options)
    with pytest.raises(UnclearError) as raised:
        read(source, given)
    assert raised.value.option == about
    data = read(source, replace(given, **raised.value.proposal)).data
    assert read(source, replace(given, accept=True)).data.digest == data.digest
    return set(data.to_frame().itertuples(index=False, name=None))
