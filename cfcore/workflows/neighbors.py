"""Who, or what, is nearest, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import UnsupportedError
from cfcore.models.base import Model
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.workflows.queries import Queries, fitted_for

Subject = (
    int | Queries
)  # Whose neighbors: the position of a user or an item, or a visitor's history.
CENTER = -1


@dataclass(frozen=True)
class Neighbors:
    """`table` is indexed by position, best first: `id`, `label`, `similarity`, `raw_similarity` and `overlap`."""

    spec: ModelSpec
    measure: str
    table: pd.DataFrame
    notes: list[str]


def nearest(data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject, count: int) -> Neighbors:
    model, spec = fitted_for(data, spec, subject if isinstance(subject, Queries) else None)
    found = (
        model.similar_users(subject, count)
        if isinstance(subject, Queries)
        else model.neighbors(kind, subject, count)
    )
    if found is None:
        raise compares_none(spec, kind)
    axis, found = (
        data.axis(kind),
        found.rename(columns={"weight": "similarity", "similarity": "raw_similarity"}),
    )
    named = found.assign(id=axis.ids[found.index], label=axis.labels[found.index])
    table = named[["id", "label", "similarity", "raw_similarity", "overlap"]]
    return Neighbors(spec, model.closeness_title, table, model.notes)


def nearest_allowed(
    model: Model, kind: Kind, position: int, count: int, is_allowed: Bools
) -> pd.DataFrame | None:
    """Return the table of `Model.neighbors`, with only the users or items that `is_allowed` marks."""
    barred = len(is_allowed) - np.count_nonzero(is_allowed)
    found = model.neighbors(kind, position, count + int(barred))
    if found is None or not barred:
        return found
    return found[is_allowed[found.index]].head(count)


def compares_none(spec: ModelSpec, kind: Kind) -> UnsupportedError:
    return UnsupportedError(
        f"{spec.method.title} does not compare {kind}s. Choose a neighborhood or a factor model."
    )


def with_similarity(spec: ModelSpec) -> ModelSpec:
    """The model itself if it has a similarity to choose, and otherwise item kNN."""
    return (
        spec if "similarity" in spec.settings.params() else MODELS["item_knn"].spec(spec.implicit)
    )


def by_similarity(
    data: Dataset,
    spec: ModelSpec,
    kind: Kind,
    subject: Subject,
    similarities: Sequence[str],
    count: int,
) -> dict[str, Neighbors]:
    specs = {name: with_similarity(spec).changed("similarity", name) for name in similarities}
    return {name: nearest(data, each, kind, subject, count) for name, each in specs.items()}


def like_minded(data: Dataset, spec: ModelSpec, query: Queries, count: int) -> Neighbors:
    """The nearest users by the model or, if that compares no users, by kNN's default similarity."""
    try:
        return nearest(data, spec, "user", query, count)
    except UnsupportedError:
        return nearest(data, with_similarity(spec), "user", query, count)


def two_steps(
    data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject, near: int, far: int
) -> pd.DataFrame:
    """The `near` nearest and the `far` nearest of each of them, as edges: `source`, `target` and `weight`.

    Both ends are positions, but the subject's is `CENTER`. Its own edges come first, the strongest leading.
    """

    def edges(source: int, of: Subject, count: int) -> pd.DataFrame:
        weights = nearest(data, spec, kind, of, count).table["similarity"]
        return pd.DataFrame(
            {"source": source, "target": weights.index, "weight": weights.to_numpy()}
        )

    first = edges(CENTER, subject, near).query("weight > 0")
    second = [
        edges(position, position, far + 1).query("weight > 0") for position in first["target"]
    ]
    own = len(data.users) if isinstance(subject, Queries) else subject
    return pd.concat(
        [first, *(each[each["target"] != own].head(far) for each in second)], ignore_index=True
    )


@dataclass(frozen=True)
class Pair:
    """The entries that two users or items share, each one's ratings of them, and the formula if the model has one."""

    shared: Ints
    first: Floats
    second: Floats
    worked: WorkedSimilarity | None


def pair(data: Dataset, spec: ModelSpec, kind: Kind, first: Subject, second: int) -> Pair:
    model, rows = spec.settings.fit(data), data.rows(kind)
    if isinstance(first, Queries):
        (columns_a, a), worked = first.history.row(0), model.similarity_to_user(first, second)
    else:
        (columns_a, a), worked = rows.row(first), model.similarity(kind, first, second)
    columns_b, b = rows.row(second)
    shared, in_a, in_b = np.intersect1d(
        columns_a, columns_b, assume_unique=True, return_indices=True
    )
    return Pair(shared, a[in_a], b[in_b], worked)
