"""Whom a model is asked about: a user of the data, that user with another history, or a visitor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.profiles import Profile, read_profile
from cfcore.data.reading import File
from cfcore.data.reading.table import listed
from cfcore.data.recipe import Loaded
from cfcore.errors import UnsupportedError
from cfcore.models.base import Task
from cfcore.models.queries import Queries
from cfcore.models.registry import ModelSpec, with_auto_values
from cfcore.models.scoring import Scorer, fit_scorer
from cfcore.runtime.cache import key_of
from cfcore.text import plural

_MOST_NAMED = 3  # The items that a note names, of those that the filters leave out.

__all__ = [
    "Queries",
    "check_can_score",
    "fitted_for",
    "imported_profile",
    "session_query",
    "visitor_query",
    "within_filters",
]


def within_filters(loaded: Loaded, ratings: Mapping[Any, float]) -> Profile:
    """Return a visitor's {item id: rating} as a profile, filtered as everyone else's ratings are.

    The profile's notes say what that leaves out.
    """
    items = loaded.unfiltered.items
    liked_from = loaded.filters.liked_from
    by_id = {str(items.ids[items.position(item)]): rating for item, rating in ratings.items()}
    disliked = []
    if liked_from is not None:
        disliked = [item for item, rating in by_id.items() if rating < liked_from]
    liked = {item: rating for item, rating in by_id.items() if item not in disliked}
    usable = {item: rating for item, rating in liked.items() if item in loaded.data.items.ids}
    notes = []
    if disliked:
        notes.append(
            f"Only likes count here. The {plural(len(disliked), 'item')} "
            f"rated below {liked_from:g} will not be recommended."
        )
    if len(usable) < len(liked):
        dropped = (items.labels[items.position(item)] for item in liked if item not in usable)
        notes.append(f"Left out by the filters: {listed(dropped, _MOST_NAMED)}.")
    return Profile(usable, notes=tuple(notes), disliked=tuple(disliked))


def visitor_query(loaded: Loaded, profile: Profile) -> Queries:
    """Return the query for a visitor, which hides what they rated too low to count as a like."""
    filtered = within_filters(loaded, profile.ratings)
    is_disliked = loaded.data.items.ids.isin([*profile.disliked, *filtered.disliked])
    query = Queries.of_profile(loaded.data, filtered.ratings, profile.times)
    return query.hiding(np.flatnonzero(is_disliked))


def session_query(loaded: Loaded, ids: Sequence[object]) -> tuple[Queries, list[str]]:
    """Return the query for a cart or a session, and notes on what the filters leave out of it.

    `ids` has the items in the order in which they were chosen. An id that is unknown is refused.
    """
    _, top_rating = loaded.unfiltered.scale
    notes = within_filters(loaded, dict.fromkeys(ids, top_rating)).notes
    items = loaded.unfiltered.items
    exact_ids = items.ids[[items.position(item) for item in ids]]
    positions = loaded.data.items.ids.get_indexer(exact_ids)
    return Queries.of_session(loaded.data, positions[positions >= 0].tolist()), list(notes)


def imported_profile(source: Path | File, loaded: Loaded) -> Profile:
    """Read a visitor's ratings from a file, with notes on what the filters will do to them."""
    profile = read_profile(source, loaded.unfiltered)
    filtered = within_filters(loaded, profile.ratings)
    notes = (*profile.notes, *filtered.notes)
    disliked = (*profile.disliked, *filtered.disliked)
    return replace(profile, notes=notes, disliked=disliked)


def check_can_score(data: Dataset, spec: ModelSpec, query: Queries) -> None:
    """Refuse a visitor or an edited history if the model knows only its training users."""
    if spec.settings.capabilities.visitors:
        return
    if query.user is None or key_of(query) != key_of(Queries.of_user(data, query.user)):
        raise UnsupportedError(
            f"{spec.title} cannot score a new or changed history: it knows only its training users."
        )


def fitted_for(
    data: Dataset, spec: ModelSpec, query: Queries | None = None, repeats: bool = False
) -> tuple[Scorer, ModelSpec]:
    """Return a fitted model as a scorer, and its SPEC with each "auto" setting resolved.

    If a query is given that the model cannot score, that is refused before the fit. `repeats` says
    whether lists may hold items of the history.
    """
    if query is not None:
        check_can_score(data, spec, query)
    scorer = fit_scorer(spec.settings, data, Task(repeats=repeats))
    return scorer, with_auto_values(spec, data)
