"""The browser's copy of a visitor's own ratings, from which they return after a server restart.

The copy lies in the tab's session storage. Both sides know its revision, and the higher one wins.
Whatever the browser sends is untrusted: all that is not a well-formed rating is dropped.
"""

import json
import math
from pathlib import Path
from typing import Any

import streamlit as st

from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.workspace import AllRatings, Rating

_SCRIPT = (Path(__file__).parent / "ratings_backup.js").read_text("utf-8")
# Browsers give a site about five million characters of session storage, so no real copy is longer.
_MOST_CHARACTERS = 6_000_000
# The largest whole number that JavaScript holds exactly.
_HIGHEST_REVISION = 2**53 - 1
# In seconds since 1970, this is the year 5138. A profile's file could not hold much later dates.
_LATEST_TIME = 1e11


def exchange() -> None:
    """Give the browser the ratings to store, or take its copy if that is newer."""
    all_ratings = workspace().ratings
    server_copy = {"revision": all_ratings.revision, "text": json.dumps(all_ratings.by_data)}
    backup = st.components.v2.component("ratings_backup", js=_SCRIPT)
    answer = backup(key="ratings backup", data=server_copy, on_copy_change=lambda: None)
    restore(all_ratings, answer.get("copy"))


def restore(all_ratings: AllRatings, copy: object) -> None:
    """Replace the ratings with those of the browser's copy, if it has a higher revision."""
    if not isinstance(copy, dict):
        return
    revision = copy.get("revision")
    if isinstance(revision, int) and all_ratings.revision < revision <= _HIGHEST_REVISION:
        all_ratings.by_data = _parse(copy.get("text"))
        all_ratings.revision = revision


def _parse(text: object) -> dict[str, dict[str, Rating]]:
    """Return the well-formed ratings in a copy's text, by data set and item id."""
    if not isinstance(text, str) or len(text) > _MOST_CHARACTERS:
        return {}
    try:
        by_data = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(by_data, dict):
        return {}
    return {
        key: _well_formed_ratings(entries)
        for key, entries in by_data.items()
        if isinstance(entries, dict)
    }


def _well_formed_ratings(entries: dict[str, Any]) -> dict[str, Rating]:
    """Return the ratings among one data set's entries from the browser, and drop anything else."""
    return {item: Rating(*entry) for item, entry in entries.items() if _is_rating(item, entry)}


def _is_rating(item: str, entry: object) -> bool:
    """Return whether an entry is a number, a title and a time, under an id of valid text."""
    match entry:
        case [float(value), str(), float() | None as time]:
            return math.isfinite(value) and abs(time or 0) < _LATEST_TIME and _is_unicode(item)
        case _:
            return False


def _is_unicode(text: str) -> bool:
    """Return whether a text has no lone surrogate. JSON allows those, and an index does not."""
    return not any("\ud800" <= character <= "\udfff" for character in text)
