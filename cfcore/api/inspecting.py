"""One model's view of one user or item: neighbors, a prediction and a list."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cfcore.api.models import ModelLike, spec_of
from cfcore.arguments import as_list, checks_keywords
from cfcore.data.axis import Kind
from cfcore.data.profiles import Profile
from cfcore.data.recipe import Loaded
from cfcore.data.statistics import HEAD_SHARE
from cfcore.errors import InputError
from cfcore.models.registry import ModelSpec
from cfcore.workflows import predict as predicting
from cfcore.workflows import recommend as recommending
from cfcore.workflows.members import members_of
from cfcore.workflows.neighbors import nearest
from cfcore.workflows.predict import Prediction
from cfcore.workflows.queries import Queries, session_query, visitor_query, within_filters
from cfcore.workflows.recommend import ListOptions
from cfcore.workflows.search import position_of

Id = str | int  # Ids are text, and the number 15 finds "15".
ProfileLike = Mapping[Any, float] | Profile  # Ratings by item id, or what `load_profile` returns.


@checks_keywords
def neighbors(
    loaded: Loaded,
    model: ModelLike,
    *,
    user: Id | None = None,
    item: Id | None = None,
    n: int = 10,
) -> pd.DataFrame:
    """Find the users that are nearest to a user, or the items that are nearest to an item.

    Args:
        loaded: The data, from `load`.
        model: A SPEC such as "item_knn:similarity=cosine", or a class of your own.
        user: The id of a user. Give either this or `item`.
        item: The id of an item.
        n: How many neighbors to list.

    Returns:
        A row for each neighbor, the nearest first: `id`, `label`, `similarity` (after shrinkage),
        `raw_similarity`, and `overlap`, the number of ratings that the two share.

    Example:
        >>> ratings = api.load("movielens-small")
        >>> api.neighbors(ratings, "item_knn:similarity=cosine", item=260, n=2)["id"].tolist()
        ['1196', '1210']
    """
    if (user is None) == (item is None):
        raise InputError("Give either a user or an item.")
    kind: Kind = "item" if user is None else "user"
    position = position_of(loaded, kind, item if user is None else user)
    count = ListOptions(n=n).n  # This refuses an n that is no positive whole number.
    closest = nearest(loaded.data, spec_of(loaded, model), kind, position, count)
    return _with_notes(closest.table, closest.spec, closest.notes)


@checks_keywords
def predict(
    loaded: Loaded,
    model: ModelLike,
    *,
    user: Id | None = None,
    profile: ProfileLike | None = None,
    history: Id | Sequence[Id] | None = None,
    item: Id,
    repeats: str = "exclude",
) -> Prediction:
    """Score one item for one person, and explain the score as terms that add up to it.

    Args:
        loaded: The data, from `load`.
        model: A SPEC such as "user_knn:k=5", or a class of your own.
        user: The id of a user of the data. Give one of this, `profile` and `history`.
        profile: Someone else's ratings by item id, oldest first, or what `load_profile` returns.
        history: The ids of the items in a cart or a session, oldest first.
        item: The id of the item to score.
        repeats: With "include", a blend scores as it does for lists that may hold the history.

    Returns:
        The `score`, the `prediction` (the score clipped to the scale, or None for a model that
        only ranks), a frame of `terms`, the number of `voters`, and any `fallback`. For kNN,
        `votes` has the same for the score that its lists follow. For a blend, `members` has the
        terms of each member's own score.

    Example:
        >>> found = api.predict(api.load("toy"), "baseline", user="Ann", item="Dune")
        >>> found.terms["label"].tolist()
        ['Global mean', 'User bias', 'Item bias']
    """
    query, notes = _query(loaded, user, profile, history)
    position = position_of(loaded, "item", item)
    includes_repeats = _includes_repeats(repeats)
    spec = spec_of(loaded, model)
    found = predicting.predict(loaded.data, spec, query, position, includes_repeats)
    return replace(found, notes=[*notes, *found.notes])


@checks_keywords
def recommend(
    loaded: Loaded,
    model: ModelLike,
    *,
    user: Id | None = None,
    profile: ProfileLike | None = None,
    history: Id | Sequence[Id] | None = None,
    n: int = 10,
    repeats: str = "exclude",
    genre: str | None = None,
    tail_only: bool = False,
    head_share: float = HEAD_SHARE,
    exclude: Id | Sequence[Id] = (),
) -> pd.DataFrame:
    """List the best items for one person, each with its reason.

    Args:
        loaded: The data, from `load`.
        model: A SPEC such as "puresvd:factors=20", or a class of your own.
        user: The id of a user of the data. Give one of this, `profile` and `history`.
        profile: Someone else's ratings by item id, oldest first, or what `load_profile` returns.
        history: The ids of the items in a cart or a session, oldest first.
        n: How many items to list.
        repeats: Whether to "exclude" or to "include" the items that the person already has.
        genre: List only the items of this genre.
        tail_only: Whether to leave out the short head.
        head_share: The share of all ratings that the short head holds.
        exclude: The id or the title of an item that is never listed, or several.

    Returns:
        A row for each item, the best first: `id`, `label`, `score`, `fallback`, `prediction`,
        `segment`, `repeat` and `reason`. The frame's `attrs` has the `model` and any `notes`.

    Example:
        >>> ratings = api.load("movielens-small")
        >>> api.recommend(ratings, "toppop", profile={356: 5}, n=1)["label"].tolist()
        ['Pulp Fiction (1994)']
    """
    query, notes = _query(loaded, user, profile, history)
    options = ListOptions(
        n=n,
        repeats=repeats,
        genre=genre,
        tail_only=tail_only,
        head_share=head_share,
        exclude=as_list(exclude),
    )
    top = recommending.recommend(loaded.data, spec_of(loaded, model), query, options)
    notes += options.notes(loaded.data)
    if top.fallback:
        notes.append(top.fallback)
    return _with_notes(top.table, top.spec, notes + top.notes)


@checks_keywords
def members(
    loaded: Loaded, model: ModelLike = "blend", *, repeats: str = "exclude"
) -> pd.DataFrame:
    """Show what a blend has learned to rely on for this data.

    Args:
        loaded: The data, from `load`.
        model: The SPEC of a blend, such as "blend:add=puresvd".
        repeats: Whether its lists "exclude" or "include" the items that a person already has.

    Returns:
        A row for each `member`, the most relied on first, with the `evidence` that it goes by. Its
        `lift` is how much higher its term is for a held-out item than for a random one, and `share`
        is its part of all lifts. Its term for a score s is a·asinh(s / p) + b·asinh(s / 2q). The
        frame's `attrs` has any `notes`.

    Example:
        >>> api.members(api.load("toy"))["member"].tolist()  # It has too few users to learn from.
        ['EASE']
    """
    spec = spec_of(loaded, model)
    found = members_of(loaded.data, spec, _includes_repeats(repeats))
    return _with_notes(found.table, spec, found.notes)


def _query(
    loaded: Loaded, user: Id | None, profile: ProfileLike | None, history: Id | Sequence[Id] | None
) -> tuple[Queries, list[str]]:
    """Return the query for one person, and notes on what the filters leave out of it."""
    if sum(given is not None for given in (user, profile, history)) != 1:
        raise InputError("Give either a user or a profile or a history.")
    if history is not None:
        return session_query(loaded, as_list(history))
    if profile is None:
        return Queries.of_user(loaded.data, position_of(loaded, "user", user)), []
    if not isinstance(profile, Profile):
        profile = Profile(dict(profile))
    notes = within_filters(loaded, profile.ratings).notes
    return visitor_query(loaded, profile), list(notes)


def _includes_repeats(repeats: str) -> bool:
    """Return whether the argument `repeats` is "include". An unknown word is refused."""
    return ListOptions(repeats=repeats).repeats == "include"


def _with_notes(table: pd.DataFrame, spec: ModelSpec, notes: Sequence[str]) -> pd.DataFrame:
    """Return a table with rows numbered from 0, and the model and the notes in its `attrs`."""
    table = table.reset_index(drop=True)
    table.attrs = {"model": spec.title, "notes": list(notes)}
    return table
