"""Exports for other systems: everyone's lists and neighbors, a split, and a fitted model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from cfcore.api.inspecting import Id
from cfcore.api.models import ModelLike, spec_of
from cfcore.arguments import as_list, as_path, checks_keywords
from cfcore.data.axis import Kind
from cfcore.data.recipe import Loaded
from cfcore.data.statistics import HEAD_SHARE
from cfcore.errors import InputError
from cfcore.evaluation.rules import Rules
from cfcore.workflows import export as exporting
from cfcore.workflows import recommend as recommending
from cfcore.workflows.recommend import ListOptions
from cfcore.workflows.setup import Setup


@checks_keywords
def recommend_all(
    loaded: Loaded,
    model: ModelLike,
    *,
    n: int = 10,
    repeats: str = "exclude",
    genre: str | None = None,
    tail_only: bool = False,
    head_share: float = HEAD_SHARE,
    exclude: Id | Sequence[Id] = (),
) -> Iterator[pd.DataFrame]:
    """List the best items for every user, a few thousand users at a time.

    Args:
        loaded: The data, from `load`.
        model: A SPEC such as "ease", or a class of your own.
        n: How many items to list for each user.
        repeats: Whether to "exclude" or to "include" the items that a user already has.
        genre: List only the items of this genre.
        tail_only: Whether to leave out the short head.
        head_share: The share of all ratings that the short head holds.
        exclude: The id or the title of an item that is never listed, or several.

    Returns:
        Frames of `user`, `rank`, `item`, `label` and `score`, which `pd.concat` can join.

    Example:
        >>> len(pd.concat(api.recommend_all(api.load("movielens-small"), "toppop", n=5)))
        3355
    """
    options = ListOptions(
        n=n,
        repeats=repeats,
        genre=genre,
        tail_only=tail_only,
        head_share=head_share,
        exclude=as_list(exclude),
    )
    return recommending.recommend_all(loaded.data, spec_of(loaded, model), options)


@checks_keywords
def all_neighbors(
    loaded: Loaded,
    model: ModelLike,
    of: str = "items",
    n: int = 10,
    exclude: Id | Sequence[Id] = (),
) -> Iterator[pd.DataFrame]:
    """Find the neighbors of every item or of every user, a few thousand at a time.

    Args:
        loaded: The data, from `load`.
        model: A SPEC such as "item_knn", or a class of your own.
        of: Whether to compare "items" or "users".
        n: How many neighbors to list for each.
        exclude: The id or the title of an item to leave out, or several.

    Returns:
        Frames of `id`, `rank`, `neighbor`, `label` and `similarity`, which `pd.concat` can join.

    Example:
        >>> frames = api.all_neighbors(api.load("toy"), "user_knn:similarity=msd", "users", n=1)
        >>> len(pd.concat(frames))
        4
    """
    if of not in ("items", "users"):
        raise InputError(f"of cannot be '{of}'. Choose items or users.")
    kind: Kind = "item" if of == "items" else "user"
    options = ListOptions(n=n, exclude=as_list(exclude))
    return exporting.all_neighbors(loaded.data, spec_of(loaded, model), kind, options)


@checks_keywords
def split(loaded: Loaded, split: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make the split that `evaluate` makes, so that another system can train on the same data.

    Args:
        loaded: The data, from `load`.
        split: A split's SPEC. By default that is "time" for implicit data with dates, and
            otherwise "holdout".

    Returns:
        The training events and the test events. Each frame has `user`, `item` and, where the
        data has them, `rating`, `time` and `count`.

    Example:
        >>> train, test = api.split(api.load("movielens-small"), "holdout:fraction=0.2")
        >>> len(train), len(test)
        (80003, 20001)
    """
    return exporting.split_frames(Setup.of(loaded, split, None, Rules()))


@checks_keywords
def export(loaded: Loaded, model: ModelLike, folder: str | Path) -> list[Path]:
    """Fit a model on all the data, and write what it has learned.

    Args:
        loaded: The data, from `load`.
        model: The SPEC of a model with item weights or with vectors, or a class of your own.
        folder: The folder to write to. The files of an earlier export there are replaced.

    Returns:
        The paths of the Parquet tables and of `settings.json`, which says how they give a score.

    Example:
        >>> sorted(path.name for path in api.export(api.load("toy"), "ease", "model"))
        ['history.parquet', 'item_weights.parquet', 'items.parquet', 'settings.json']
    """
    return exporting.write_model(loaded, spec_of(loaded, model), as_path(folder))
