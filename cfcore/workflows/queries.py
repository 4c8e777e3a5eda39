"""Whom a model is asked about: a user of the data, that user with another history, or a visitor."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cfcore.data.dataset import Dataset
from cfcore.data.profiles import Profile, read_profile
from cfcore.data.reading import File
from cfcore.data.recipe import Loaded
from cfcore.errors import Unsupported
from cfcore.models.base import Model, Queries
from cfcore.models.registry import ModelSpec, with_auto_values
from cfcore.runtime.cache import key_of

__all__ = ["Queries", "fitted_for", "imported_profile", "within_filters"]


def within_filters(loaded: Loaded, ratings: Mapping[Any, float]) -> Profile:
    """A visitor's ratings, filtered as everyone else's are. The notes name what that leaves out."""
    items, liked_from = loaded.unfiltered.items, loaded.filters.liked_from
    by_id = {str(items.ids[items.position(item)]): rating for item, rating in ratings.items()}
    disliked = [item for item, rating in by_id.items() if liked_from is not None and rating < liked_from]
    dropped = [item for item in by_id if item not in disliked and item not in loaded.data.items.ids]
    causes = {f"Rated below {liked_from or 0:g}, so no like": disliked, "Left out by the filters": dropped}
    notes = tuple(
        f"{cause}: {'; '.join(items.labels[items.position(item)] for item in ids)}."
        for cause, ids in causes.items()
        if ids
    )
    return Profile({item: rating for item, rating in by_id.items() if item not in {*disliked, *dropped}}, notes=notes)


def imported_profile(source: Path | File, loaded: Loaded) -> Profile:
    read = read_profile(source, loaded.unfiltered)
    kept = within_filters(loaded, read.ratings)
    return replace(read, ratings=kept.ratings, notes=(*read.notes, *kept.notes))


def fitted_for(data: Dataset, spec: ModelSpec, query: Queries | None = None) -> tuple[Model, ModelSpec]:
    """The fitted model, if it can score the query, and its SPEC with what `auto` came to."""
    model = spec.settings.fit(data)
    if query and not model.scores_visitors:
        user = int(query.users[0])
        if user == len(data.users) or key_of(query) != key_of(Queries.of_user(data, user)):
            raise Unsupported(f"{spec.title} cannot score a new or changed history: it knows only its training users.")
    return model, with_auto_values(spec, data)
